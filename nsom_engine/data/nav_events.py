"""A NAV's splits and distributions, and values that look mistyped."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from nsom_engine.data.assumptions import Assumption, Structure
from nsom_engine.data.domain import guess_quantities
from nsom_engine.data.outliers import mistyped_cells, navs_below_zero, spikes_in
from nsom_engine.data.row_index import Frequency
from nsom_engine.data.splits import FEWEST_STEPS, LEAP, MOST_LEAPS, MOST_PEERS, Nav, Peers
from nsom_engine.data.survey import Survey
from nsom_engine.settings import Assumed, Bounds, Cell, Quantity, Settings
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.wording import counted, date_text, some

_UNMEASURED = (Quantity.COUNT, Quantity.YES_NO, Quantity.CODE, Quantity.SCALE)
_HISTORY = 250
_TIMES_USUAL_STEP = 4


@dataclass(frozen=True, eq=False)
class NavEvents:
    """A method sees each NAV in one unit throughout, and sees no mistyped value."""

    assumptions: tuple[Assumption, ...]
    factors: dict[int, Floats]
    """By column, what each row's value is multiplied by to bring it to that unit."""
    hidden: dict[int, Integers]
    """By column, the rows that are not learnt from."""
    splits: frozenset[tuple[int, int]]
    """The first reported cell after each split."""
    bounds: Mapping[int, Bounds]

    def for_learning(self, values: Floats) -> Floats:
        if not (self.factors or self.hidden):
            return values
        values = values.copy(order="F")
        for column in {*self.factors, *self.hidden}:
            values[:, column] = self.adjusted(values[:, column], column)
        return values

    def adjusted(self, series: Floats, column: int) -> Floats:
        adjusted: Floats = series * self.factors.get(column, 1.0)
        adjusted[self.hidden.get(column, [])] = np.nan
        return adjusted

    def impose(self, surveyed: Survey, fills: Floats) -> Floats:
        fills = fills.copy() if self.factors else fills
        for column, factors in self.factors.items():
            own = surveyed.filled.in_column(column)
            values = fills[own] / factors[surveyed.filled.rows[own]]
            values = values.round() if surveyed.dataset.whole_types[column] else values
            lowest, highest = self.bounds.get(column, (None, None))
            fills[own] = values.clip(lowest or 0, np.inf if highest is None else highest)
        return fills

    def impose_interval(
        self, surveyed: Survey, fills: Floats, lower: Floats, upper: Floats
    ) -> tuple[Floats, Floats]:
        return self.impose(surveyed, lower), self.impose(surveyed, upper)


@dataclass(frozen=True)
class _Split:
    before: int
    after: int
    ratio: float
    """The new units for each old one."""


@dataclass
class _Found:
    """In one column. Rows count from the oldest."""

    mistyped: list[int] = field(default_factory=list)
    splits: list[_Split] = field(default_factory=list)
    paid: tuple[Frequency, dict[int, float]] | None = None
    doubted: list[int] = field(default_factory=list)
    """From the past only: leaps that the next report bore out."""


def measured_columns(surveyed: Survey) -> Mask:
    """Those in which a value can be too far out."""
    return ~np.isin(surveyed.quantities, _UNMEASURED) & ~np.isnan(surveyed.values).all(axis=0)


def nav_events_of(surveyed: Survey) -> NavEvents | None:
    return next((s for s in surveyed.structures or () if isinstance(s, NavEvents)), None)


def in_unit_of(surveyed: Survey, cell: Cell, estimate: float) -> float:
    """A method's own estimate, as the cell would report it."""
    events = nav_events_of(surveyed)
    factors = events.factors.get(cell[1]) if events else None
    return float(estimate if factors is None else estimate / factors[cell[0]])


def times_of(surveyed: Survey) -> Floats:
    """Of the rows, oldest first."""
    index = surveyed.index
    return index.order.astype(float) if index.time is None else index.time[index.order]


def find_nav_events(surveyed: Survey, settings: Settings) -> list[Structure]:
    order, values = surveyed.index.order, surveyed.values
    if not (values.size and order.size):
        return []
    if not np.array_equal(order, np.arange(len(values))):
        values = values.T.take(order, axis=1).T
    if settings.past_only:
        found = dict(_from_past(values, times_of(surveyed), settings))
    else:
        found = dict(_all(values, surveyed))
    assumptions, factors, hidden, splits = [], {}, {}, set()
    for column, events in sorted(found.items()):
        rows = events.doubted
        if events.splits or events.paid:
            text = _about_splits(surveyed, column, events)
            assumptions.append(Assumption(column, Assumed.SPLIT, text))
            if (column, Assumed.SPLIT) not in settings.overruled:
                factors[column] = np.ones(len(surveyed.values))
                factors[column][order] = _factors(events, len(order), settings.past_only)
                splits |= {(int(order[split.after]), column) for split in events.splits}
        if events.mistyped:
            text = _about_mistyped(surveyed, column, events.mistyped)
            assumptions.append(Assumption(column, Assumed.TYPO, text))
            if (column, Assumed.TYPO) not in settings.overruled:
                rows = rows + events.mistyped
        if rows:
            hidden[column] = order[rows]
    if not (assumptions or hidden):
        return []
    return [NavEvents(tuple(assumptions), factors, hidden, frozenset(splits), settings.bounds)]


def _factors(events: _Found, length: int, past_only: bool) -> Floats:
    """A split's date is unknown within a gap, so the old unit lasts until a report has the new."""
    changes = np.ones(length)
    for split in events.splits:
        changes[split.after] *= split.ratio
    for row, drop in events.paid[1].items() if events.paid else ():
        changes[row] *= np.exp(drop)
    factors = changes.cumprod()
    # A floor that is learnt in the smallest unit holds in all, but the past cannot know it.
    return factors if past_only else factors / factors.max()


def _all(values: Floats, surveyed: Survey) -> Iterator[tuple[int, _Found]]:
    measured, index = measured_columns(surveyed), surveyed.index
    navs = measured & (np.array(surveyed.quantities, object) == Quantity.LEVEL) & index.has_time
    mistyped = np.zeros(values.shape, bool, order="F")
    if measured.any():
        judged = values if measured.all() else values[:, measured]
        mistyped[:, measured] = mistyped_cells(judged, navs[measured])
    for column in navs_below_zero(values, may_be_navs(surveyed)):
        mistyped[:, column] |= values[:, column] < 0
    peers = Peers.of(values, np.flatnonzero(navs))
    times = times_of(surveyed)
    for column in np.flatnonzero(navs | mistyped.any(axis=0)).tolist():
        found, series, wrong = _Found(), values[:, column], mistyped[:, column]
        if navs[column] and len(rows := np.flatnonzero(series > 0)) > FEWEST_STEPS:
            spikes = spikes_in(times[rows], logs := np.log(series[rows]))
            if spikes[-1] and _is_no_slip(Nav(column, rows, logs, peers).ratio_at(len(rows) - 2)):
                spikes[-1] = wrong[rows[-1]] = False
            wrong[rows[spikes]] = True
            if (kept := ~wrong[rows]).sum() > FEWEST_STEPS:
                rows = rows[kept]
                nav = Nav(column, rows, logs[kept], peers)
                found.splits = [_Split(rows[i], rows[i + 1], r) for i, r in nav.splits().items()]
                found.paid = None if index.dates is None else nav.distributions(times)
        found.mistyped = np.flatnonzero(wrong).tolist()
        if found.mistyped or found.splits or found.paid:
            yield column, found


def may_be_navs(surveyed: Survey) -> Mask:
    is_rate = np.array(surveyed.quantities, object) == Quantity.RATE
    may_be: Mask = measured_columns(surveyed) & ~is_rate & surveyed.index.has_time
    return may_be


def _is_no_slip(ratio: float | None) -> bool:
    """Until another report bears it out, a power of ten is a slipped decimal point."""
    return ratio is not None and not np.isclose(np.log10(ratio), np.log10(ratio).round())


def _from_past(values: Floats, times: Floats, settings: Settings) -> Iterator[tuple[int, _Found]]:
    """Each leap is judged on the rows up to it, even as to which columns are NAVs."""
    for column, series in enumerate(values.T):
        rows = np.flatnonzero(np.logical_and.accumulate(~(series <= 0)) & (series > 0))
        sizes = np.abs(np.diff(logs := np.log(series[rows])))
        usual = sizes.clip(max=LEAP).cumsum() / np.arange(1, len(sizes) + 1)
        leaps = np.flatnonzero(sizes[1:] > np.maximum(LEAP, _TIMES_USUAL_STEP * usual[:-1])) + 2
        found, trusted = _Found(), np.ones(len(rows), bool)
        for at in leaps[leaps > FEWEST_STEPS][:MOST_LEAPS].tolist():
            past = np.flatnonzero(trusted[:at])[-_HISTORY:]
            if not trusted[at - 1] or not _navs_in(values[rows[past]], [column], settings).size:
                continue
            so_far = np.append(past, at)
            ratio = _latest_ratio(values, column, rows[so_far], settings)
            if spikes_in(times[rows[so_far]], logs[so_far])[-1] and not _is_no_slip(ratio):
                trusted[at], at = False, at + 1
                if at == len(rows) or sizes[at - 1] > LEAP:
                    found.mistyped.append(rows[at - 1])
                    continue
                found.doubted.append(rows[at - 1])
                ratio = _latest_ratio(values, column, rows[np.append(past, at)], settings)
            if ratio:
                found.splits.append(_Split(rows[past[-1]], rows[at], ratio))
        if found.mistyped or found.splits or found.doubted:
            yield column, found


def _latest_ratio(values: Floats, column: int, rows: Integers, settings: Settings) -> float | None:
    known = values[rows[0] : rows[-1] + 1]
    reporting = np.flatnonzero(known[-1] > 0)[:MOST_PEERS].tolist()
    peers = Peers.of(known, _navs_in(known, reporting, settings))
    return Nav(column, rows - rows[0], np.log(values[rows, column]), peers).ratio_at(len(rows) - 2)


def _navs_in(values: Floats, columns: list[int], settings: Settings) -> Integers:
    guesses = zip(columns, guess_quantities(values[:, columns], has_time=True), strict=True)
    navs = [j for j, guess in guesses if settings.quantities.get(j, guess) == Quantity.LEVEL]
    return np.array(navs, np.intp)


def _about_splits(surveyed: Survey, column: int, events: _Found) -> str:
    def describe(split: _Split) -> str:
        terms = (3, 2) if split.ratio == 1.5 else (max(split.ratio, 1), max(1 / split.ratio, 1))
        kind = f"a {terms[0]:.0f}:{terms[1]:.0f} {'split' if split.ratio > 1 else 'reverse split'}"
        before, after = (_label(surveyed, row) for row in (split.before, split.after))
        return f"{kind} between {before} and {after}"

    parts = [f"had {some(events.splits, describe)}"] if events.splits else []
    if events.paid:
        rhythm, drops = events.paid
        share = -np.expm1(-np.median(list(drops.values())))
        payments = counted(len(drops), f"{rhythm.name} distribution")
        parts.append(f"paid {payments} of about {share:.1%}")
    name = surveyed.dataset.frame.columns[column]
    return f"{name} seems to have {' and '.join(parts)}: no gain or loss is counted for that."


def _about_mistyped(surveyed: Survey, column: int, rows: list[int]) -> str:
    name = surveyed.dataset.frame.columns[column]
    at = "in" if surveyed.index.dates is None else "on"
    where = some(rows, lambda row: _label(surveyed, row))
    return f"{name} looks mistyped {at} {where}: kept as reported, but not used for fills."


def _label(surveyed: Survey, row: int) -> str:
    position, dates = surveyed.index.order[row], surveyed.index.dates
    return f"row {position + 1}" if dates is None else date_text(dates[position])
