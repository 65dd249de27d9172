"""Chooses the rows to learn from and the known cells to hide, shaped like the real gaps."""

from collections.abc import Callable
from math import ceil

import numpy as np

from nsom_engine.data.gaps import Cells, without
from nsom_engine.job import Job, Trial
from nsom_engine.models.correlation import twin_pairs
from nsom_engine.models.patches import widened
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.scaling import Scaling
from nsom_engine.validation.ranking import baseline_estimates

KEPT_PER_COLUMN = 3
"""A column always keeps enough cells to have a mean and a spread."""
_FEWEST_SPARE_CELLS = 40

MOST_ROWS = 8000
_FEWEST_OF_EACH = 200
_PANEL_CELLS, _FEWEST_PANEL_ROWS = 1_000_000, 1500
# Shares of the known cells in one fold: enough to learn from, yet leaving the sheet much as it is.
_LEAST_SHARE, _MOST_SHARE = 0.08, 0.15
_MOST_OF_A_COLUMN = 0.6
_MOST_GROWTH = 0.25
_FEWEST_CELLS = 8
_HOSTS_TRIED = 6
_MOST_HOST_ROWS = 0.3
_MOST_HIDDEN = 200_000
_LARGEST_LEAN, _STANDARD_ERRORS = 3, 4
_ROWS_IN_A_RUN, _RUNS_BEYOND_CHANCE, _MOST_SHIFTS = 200, 0.2, 30


def can_validate(observed: Mask) -> bool:
    spare = np.maximum(observed.sum(axis=0) - KEPT_PER_COLUMN, 0)
    return bool(spare.sum() >= _FEWEST_SPARE_CELLS)


def hide_at_random(observed: Mask, count: int, random: np.random.Generator) -> Cells:
    """`count` observed cells, or fewer if that would leave a column too few."""
    places = np.flatnonzero(observed.T)
    chosen = np.sort(random.choice(places, min(count, len(places)), replace=False))
    columns, rows = np.divmod(chosen, len(observed))
    place_in_column = np.arange(len(columns)) - np.searchsorted(columns, columns)
    allowed = place_in_column < observed.sum(axis=0)[columns] - KEPT_PER_COLUMN
    return rows[allowed], columns[allowed]


def share_of(observed: Mask, share: float) -> int:
    return max(round(share * np.count_nonzero(observed)), 1)


def learning_window(known: Mask, wanted: Mask) -> Integers:
    """Of a large panel, the rows around its middle gap: enough of them to show every series."""
    length = max(_PANEL_CELLS // known.shape[1], _FEWEST_PANEL_ROWS)
    if len(known) <= 3 * length:
        return np.arange(len(known))
    gaps = wanted.sum(axis=1).cumsum()
    middle = int(np.searchsorted(gaps, gaps[-1] / 2))
    start = int(np.clip(middle - length // 2, 0, len(known) - length))
    needed = np.minimum(known.sum(axis=0), _FEWEST_OF_EACH)
    rows = widened(slice(start, start + length), 0, known, needed)
    return np.arange(rows.start, rows.stop)


def learning_rows(
    known: Mask, random: np.random.Generator, most: int = MOST_ROWS, in_runs: bool = False
) -> Integers:
    """A random sample, topped up so that it misses no sparse column and no rare kind of gap."""
    if len(known) <= most:
        return np.arange(len(known))
    order = random.permutation(len(known))
    if in_runs:
        order = np.argsort(order[np.arange(len(known)) // _ROWS_IN_A_RUN], kind="stable")
    chosen = [order[:most]]
    for marks in (known, ~known):
        for j in np.flatnonzero(marks[order[:most]].sum(axis=0) < _FEWEST_OF_EACH):
            chosen.append(order[marks[:, j][order]][:_FEWEST_OF_EACH])
    return np.unique(np.concatenate(chosen))


def panel_folds(
    observed: Mask, wanted: Mask, count: int, random: np.random.Generator
) -> list[Cells]:
    """Folds take turns to keep the gaps in their own series and to give them to others.

    An inner gap moves in time. A late start or an early end grows in its own series, and keeps its
    dates in another.
    """
    (length, width), known = observed.shape, observed.sum(axis=0)
    columns, rows = np.nonzero(wanted.T)
    first, last = observed.argmax(axis=0), length - 1 - observed[::-1].argmax(axis=0)
    beyond = rows - rows.clip(first[columns], last[columns])
    is_inner, runs = beyond == 0, run_numbers((rows, columns))
    mirrored = rows - 2 * beyond + np.sign(beyond)
    can_grow = np.abs(beyond) <= _MOST_GROWTH * known[columns]
    copies = ceil(_LEAST_SHARE * known.sum() / len(rows))
    in_own_columns = max(_MOST_SHARE * length // wanted.sum(axis=0).max(), 1)
    kept_share = _MOST_SHARE * observed.size / len(rows)

    def fold(is_own_turn: bool) -> Cells:
        moved_rows = (rows + random.integers(1, max(length, 2), (copies, 1))) % length
        moved_rows[0, ~is_inner] = (mirrored if is_own_turn else rows)[~is_inner]
        moved = (columns + random.integers(width, size=(copies, 1))) % width
        stays = is_own_turn & (np.arange(copies)[:, None] < in_own_columns)
        moved_columns = np.where(stays, columns, random.permutation(width)[moved])
        kept = (random.random(runs[-1] + 1) < kept_share)[runs] & (can_grow | (not is_own_turn))
        hidden = np.zeros_like(observed)
        hidden[moved_rows[:, kept], moved_columns[:, kept]] = True
        return _allowed(hidden, observed, random)

    return [fold(number % 2 == 0) for number in range(count)]


def table_folds(
    observed: Mask,
    wanted: Mask,
    count: int,
    random: np.random.Generator,
    proneness: Floats | None = None,
) -> list[Cells]:
    """A row's gaps are copied to a host: of a few rows, the fullest or the most alike."""
    gappy = np.flatnonzero(wanted.any(axis=1))

    def fold(rows: Integers) -> Cells:
        donors = random.choice(gappy, ceil(min(_MOST_HOST_ROWS * len(observed), len(rows))))
        hosts = random.choice(rows, (_HOSTS_TRIED, len(donors)))
        costs = np.array([(~observed[tried] & observed[donors]).sum(axis=1) for tried in hosts])
        if proneness is not None:
            costs = costs / costs.max(initial=1) + np.abs(proneness[hosts] - proneness[donors])
        hidden = np.zeros_like(observed)
        hidden[hosts[costs.argmin(axis=0), np.arange(len(donors))]] = wanted[donors]
        return _allowed(hidden, observed, random)

    return [fold(rows) for rows in np.array_split(random.permutation(len(observed)), count)]


def gap_proneness(values: Floats, wanted: Mask) -> Floats | None:
    """How far each row's values lean toward those of the rows with gaps. None if none do."""
    standard, gaps = Scaling.of(values).standardise(values).astype(float), wanted.sum(axis=1)
    known = ~np.isnan(standard)
    standard = np.nan_to_num(standard).clip(-_LARGEST_LEAN, _LARGEST_LEAN)
    excess = np.where(known, gaps[:, None] - gaps @ known / known.sum(axis=0).clip(1), 0)
    products = standard * excess
    scores = products.sum(axis=0) / (np.linalg.norm(products, axis=0) + 1e-9)
    if not (is_clear := np.abs(scores) > _STANDARD_ERRORS).any():
        return None
    leans: Floats = standard @ (scores * is_clear)
    return leans / float(leans.std())


def come_in_runs(wanted: Mask) -> bool:
    """Whether a gap follows another in its column far more often than by chance."""
    gaps = wanted.sum(axis=0)
    beyond_chance = np.count_nonzero(wanted[1:] & wanted[:-1]) - (gaps**2).sum() / len(wanted)
    return bool(beyond_chance > _RUNS_BEYOND_CHANCE * gaps.sum())


def shifted_folds(
    observed: Mask, wanted: Mask, count: int, random: np.random.Generator
) -> list[Cells]:
    """All gaps move down together, which keeps their columns, their runs and their rows' shapes."""
    copies = int(np.clip(_MOST_SHARE * len(wanted) / wanted.sum(axis=0).max(), 1, _MOST_SHIFTS))

    def fold() -> Cells:
        hidden = np.zeros_like(observed)
        for shift in random.integers(1, len(wanted), copies):
            hidden |= np.roll(wanted, shift, axis=0)
        return _allowed(hidden, observed, random)

    return [fold() for _ in range(count)]


def run_numbers(cells: Cells) -> Integers:
    """Cells that follow each other in one column share a number."""
    rows, columns = cells
    is_first: Mask = (np.diff(rows, prepend=-2) != 1) | (np.diff(columns, prepend=-1) != 0)
    return np.cumsum(is_first, dtype=np.intp) - 1


def _allowed(hidden: Mask, observed: Mask, random: np.random.Generator) -> Cells:
    """Column by column. Where the shapes find too few known cells, scattered ones serve."""
    hidden &= observed
    known = observed.sum(axis=0)
    most = np.minimum(_MOST_OF_A_COLUMN * known, known - KEPT_PER_COLUMN)
    columns, rows = np.nonzero((hidden & (hidden.cumsum(axis=0) <= most)).T)
    if len(rows) < _FEWEST_CELLS:
        count = max(round(_LEAST_SHARE * known.sum()), _FEWEST_CELLS)
        return hide_at_random(observed, count, random)
    return rows, columns


class TwinHider:
    """Hides a series' twins along with it, as often as they share its real gaps."""

    def __init__(self, job: Job, observed: Mask, rows: Integers | slice = slice(None)) -> None:
        """`observed` is of the job's `rows`."""
        pairs = twin_pairs(job.values[rows], job.levels) if job.index.has_time else []
        self._observed = observed
        self._pairs = [*pairs, *((second, first) for first, second in pairs)]
        if not pairs:
            return
        (own, twin), wanted = np.array(self._pairs).T, job.wanted[rows]
        gaps = wanted.sum(axis=0)[own]
        shared = np.array([(wanted[:, a] & ~observed[:, b]).sum() for a, b in self._pairs])
        # A twin's own gaps fall on hidden cells too, so only what is beyond chance is added.
        by_chance = gaps * (wanted.sum(axis=0) / (wanted | observed).sum(axis=0).clip(1))[twin]
        beyond, room = shared - by_chance, gaps - by_chance
        usual = beyond.sum() / room.sum() if room.sum() > 0 else 1
        self._shares = np.where(gaps > 0, beyond / room.clip(1e-9), usual)

    def widened(self, cells: Cells, random: np.random.Generator) -> Cells:
        if not self._pairs:
            return cells
        chosen = np.zeros_like(self._observed)
        chosen[cells] = True
        extra, luck = np.zeros_like(chosen), random.random(chosen.shape)
        for (own, twin), share in zip(self._pairs, self._shares, strict=True):
            extra[:, twin] |= chosen[:, own] & (luck[:, own] < share)
        extra &= self._observed & ~chosen
        spare = (self._observed & ~chosen).sum(axis=0) - KEPT_PER_COLUMN
        columns, rows = np.nonzero((chosen | (extra & (extra.cumsum(axis=0) <= spare))).T)
        return rows, columns


def trial_of(
    job: Job, estimate: Callable[[Floats, Cells], Floats], in_runs: bool = False
) -> Trial | None:
    """Tests `estimate`, which gives some cells of the values it is shown, and the baselines."""
    if (cells := held_out_cells(job, in_runs)) is None:
        return None
    visible = without(job.values, cells)
    rivals = baseline_estimates(visible, job.index.time, cells)
    return Trial(cells, {**rivals, job.method: estimate(visible, cells)})


def held_out_cells(job: Job, in_runs: bool = False) -> Cells | None:
    """Scattered, as in the paper, unless errors depend on the length of a gap, as a NAV's do."""
    observed, random = job.known_numbers(), job.context.branch("test").random()
    if not can_validate(observed):
        return None
    if job.levels.any():
        cells = panel_folds(observed, job.wanted, 1, random)[0]
    elif in_runs:
        cells = shifted_folds(observed, job.wanted, 1, random)[0]
    else:
        count = min(share_of(observed, job.settings.maps.test_share), _MOST_HIDDEN)
        cells = hide_at_random(observed, count, random)
    return TwinHider(job, observed).widened(cells, random)
