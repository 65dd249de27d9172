"""How well a table's lines make a grid of dates by series, and what that reading would cost."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from nsom_engine.data.row_index import YEARLY, frequency_of
from nsom_engine.data.time_axis import names_an_attribute
from nsom_engine.reading.cells.grid import Grid
from nsom_engine.reading.cells.shapes import Kind
from nsom_engine.reading.layouts.headers import Labels, combined
from nsom_engine.reading.layouts.long import aligned, number_columns
from nsom_engine.reading.layouts.weighing import DECISIVE, Evidence
from nsom_engine.reading.options import Ambiguous, Layout
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.wording import listed, quoted, some

_RETURN = re.compile(
    r"(?i)(?<![a-z])(?:ret[sx]?|ror|navs?|perf|mtd)(?![a-z])|return|rendite|perform"
)
_SECURITY = re.compile(r"(?i)fund|fonds|ticker|symbol|security|isin|cusip|sedol|permno|portfolio")
_REMARK = re.compile(r"(?i)flag|status|note|comment|remark|source|unit|quality|estimate")
_LINES_SAMPLED, _SERIES_SAMPLED, _COLUMNS_SAMPLED = 20_000, 200, 40

# Merit is counted in doublings of a series' length, which is what the reading has to offer.
_MOST_GAIN = 5
_RETURNS_GAIN = 4
_HOLES, _CLASHES, _UNDATED, _UNFILLED = 12, 30, 30, 15
"""For a share of 1."""
_MOST_UNFILLED = 3
"""Past sixteen years, a blank at a series' end is more likely a late start than a gap."""
_DROPPED, _CONSTANT = float(_MOST_GAIN), 1.5
"""For each column. No length of series makes up for one that says something about each line."""


def weigh_long(
    grid: Grid,
    rows: Integers,
    dates: pd.DatetimeIndex,
    title: str,
    names: dict[int, str],
    keys: list[Labels],
    lost: float,
) -> Evidence:
    """`lost` is the share of the rows of numbers that have no date."""
    if names_an_attribute(title):
        return Evidence(-DECISIVE)
    groups = combined(keys, len(rows))
    gain = min(np.log2(len(rows) / (groups.max() + 1)), _MOST_GAIN) - 1
    periods, distinct = pd.factorize(aligned(dates, groups), sort=True)
    frequency = frequency_of(pd.DatetimeIndex(distinct))
    is_frequent = frequency is not None and frequency.days < YEARLY.days
    sample = _sample(groups, periods)
    rows, groups, periods = rows[sample], groups[sample], periods[sample]

    key_names = [names[key.column] for key in keys]
    others = [c for c in names if c not in {key.column for key in keys}][:_COLUMNS_SAMPLED]
    numeric = number_columns(grid, rows, others)
    cells = {c: grid.numbers[rows, c] if c in numeric else _codes(grid, rows, c) for c in others}
    constant = [c for c in others if _is_fixed_by(groups, cells[c])]
    measures = [c for c in numeric if c not in constant] or numeric
    has_returns = any(_RETURN.search(names[c]) for c in measures) or (
        is_frequent and len(measures) <= 3 and any(_are_returns(cells[c]) for c in measures)
    )

    costs: dict[str, float] = defaultdict(float)
    holes = "there would be many holes"
    costs[holes] = _HOLES * _broken_steps(groups, periods) / (3 if has_returns else 1)
    clashes = _clashes(groups, periods, [cells[c] for c in measures])
    costs["many dates would be repeated"] = _CLASHES * clashes / (3 if has_returns else 1)
    costs["rows without such a date would be left out"] = 0 if has_returns else _UNDATED * lost
    # A fund's blanks before its launch are no gaps, and what describes it is no measure.
    if has_returns or any(map(_SECURITY.search, key_names)):
        gain += _RETURNS_GAIN if has_returns else 1
    else:
        losses = {
            c: _CONSTANT if c in constant else _DROPPED
            for c in others
            if c not in measures and not _REMARK.search(names[c])
            if not _adds_nothing(cells[c], groups, periods, c in constant)
        }
        # What describes a subject matters less, the more often the subject is measured.
        losses = {c: 0.5 if is_frequent and c in constant else cost for c, cost in losses.items()}
        has_gaps = [c for c in losses if c not in numeric and 0 < np.isnan(cells[c]).mean() < 0.3]
        losses |= dict.fromkeys(has_gaps, _MOST_GAIN)
        # A subject's number that has gaps would be laid out as a series of one value.
        codes = [c for c in numeric if c not in measures and 0 < np.isnan(cells[c]).mean() < 0.3]
        if codes and not is_frequent:
            which = some(codes, lambda column: quoted(names[column]))
            costs[f"{which} would be a series that never changes"] = _DROPPED
            losses = {c: cost for c, cost in losses.items() if c not in codes}
        if losses:
            which = some(losses, lambda column: quoted(names[column]))
            costs[f"{which} would be lost"] = min(sum(losses.values()), max(losses.values()) * 2)
        unfilled = _unfilled(groups, periods, [cells[c] for c in measures])
        costs["blanks would stay unfilled"] = (
            0
            if is_frequent
            else min(_UNFILLED * unfilled, _MOST_UNFILLED) + bool(unfilled and losses)
        )
    worst, each = max(costs, key=costs.__getitem__), listed(map(quoted, key_names))
    reason = worst if costs[worst] else "each would be too short"
    question = Ambiguous(
        f"The lines could be separate records, or a series for each {each} that lacks many dates.",
        "layout",
        ((Layout.TABLE, "separate records"), (Layout.LONG, "series over time")),
    )
    return Evidence(
        gain + is_frequent - sum(costs.values()),
        f"Read as a table, and not as a series over {quoted(title)} for each {each}: {reason}.",
        question if costs[holes] > 0.9 * sum(costs.values()) > 1 else None,
    )


def _sample(groups: Integers, periods: Integers) -> Integers:
    """The latest lines of some series, by series and then by date."""
    chosen = np.flatnonzero(groups % max(1, (groups.max() + 1) // _SERIES_SAMPLED) == 0)
    if len(chosen) > _LINES_SAMPLED:
        chosen = chosen[np.argpartition(periods[chosen], -_LINES_SAMPLED)[-_LINES_SAMPLED:]]
    return chosen[np.lexsort((periods[chosen], groups[chosen]))]


def _codes(grid: Grid, rows: Integers, column: int) -> Floats:
    codes = pd.factorize(grid.series(rows, column))[0]
    return np.where(grid.kinds[rows, column] == Kind.EMPTY, np.nan, codes)


def _is_fixed_by(key: Integers, cells: Floats) -> bool:
    """Whether lines with the same key have the same value, but for a slip or two."""
    known = np.flatnonzero(~np.isnan(cells))
    known = known[np.argsort(key[known], kind="stable")]
    changes = (cells[known][1:] != cells[known][:-1])[np.diff(key[known]) == 0]
    return bool(changes.size and changes.mean() <= 0.03)


def _adds_nothing(cells: Floats, groups: Integers, periods: Integers, is_constant: bool) -> bool:
    """A column that is the same throughout, or another name for the series or for the date."""
    distinct = len(np.unique(cells[~np.isnan(cells)]))
    if distinct <= 1 or (is_constant and distinct == len(np.unique(groups))):
        return True
    return not is_constant and _is_fixed_by(periods, cells)


def _are_returns(values: Floats) -> bool:
    values = values[np.isfinite(values)]
    is_small = values.size > 2 and np.median(abs(values)) < 10 and (values % 1).any()
    return bool(is_small and 0.1 < np.mean(values < 0) < 0.7)


def _broken_steps(groups: Integers, periods: Integers) -> float:
    """The share of a series' steps that skip a date, unless that is its own slower rhythm."""
    steps = np.diff(periods)
    within = (np.diff(groups) == 0) & (steps > 0)
    if not within.any():
        return 0.0
    own, series = pd.Series(steps[within]), groups[1:][within]
    is_usual = abs(own / own.groupby(series).transform("median") - 1) <= 0.2
    by_series = is_usual.groupby(series)
    has_rhythm = (by_series.transform("mean") >= 0.8) & (by_series.transform("size") > 2)
    return float(((own > 1) & ~has_rhythm).mean())


def _clashes(groups: Integers, periods: Integers, measures: list[Floats]) -> float:
    """The share of lines that give a series other values for a date, but for one correction."""
    is_repeat = (np.diff(groups) == 0) & (np.diff(periods) == 0)
    differs = np.zeros(len(is_repeat), bool)
    for values in measures:
        differs |= abs(np.diff(values)) > 0
    return max(0, int(np.count_nonzero(is_repeat & differs)) - 1) / len(groups)


def _unfilled(groups: Integers, periods: Integers, measures: list[Floats]) -> float:
    """The share of the file's blanks that would count as before a series' start or past its end."""
    blanks = left = 0
    for values in measures:
        is_blank = np.isnan(values)
        reported = pd.Series(np.where(is_blank, np.nan, periods)).groupby(groups)
        first, last = reported.transform("min"), reported.transform("max")
        is_alive = (periods > first) & (periods < last)
        blanks, left = blanks + int(is_blank.sum()), left + int((is_blank & ~is_alive).sum())
    return left / max(blanks, 1)
