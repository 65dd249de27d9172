"""Finds the columns of numbers that take only a few values, and whether those have an order.

Values have no order if neighbouring ones are no more alike, in the other columns, than any two.
With m the mean of another column for each value, that is von Neumann's ratio, near 1 for a shuffle:

    ratio = mean((m[i + 1] − m[i])²) / (2 variance(m))

Sampling noise is taken out of both parts, and each is summed over the columns.
"""

import numpy as np

from nsom_engine.settings import Quantity
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.scaling import Scaling

_MOST_POINTS, _MOST_UNEVEN_POINTS, _MOST_CODES = 12, 25, 100
_ROWS_PER_POINT, _ROWS_PER_UNEVEN_POINT = 4, 8
_WELL_SEEN = 10
_FIRST_LOOK = 150
_YEARS = 1800, 2100

_MOST_ROWS, _MOST_PEERS = 3000, 30
_FEWEST_ROWS_OF_A_VALUE = 4
_LEAST_F, _LEAST_EXPLAINED = 8, 0.15
_LARGEST_DEVIATION = 3
_ROWS_PER_SPELL, _STANDARD_ERRORS = 2, 2.5
_FEWEST_FOR_A_TREND, _LARGEST_RATIO_OF_A_TREND = 8, 0.2


def discrete_quantities(values: Floats, has_time: bool) -> dict[int, Quantity]:
    """The codes and scales, by column. Yes/no columns are neither."""
    found: dict[int, Quantity] = {}
    sample, peers = values[:: len(values) // _MOST_ROWS + 1], None
    for j, column in enumerate(values.T):
        first = sample[np.isfinite(sample[:, j]), j][:_FIRST_LOOK]
        if len(np.unique(first)) > min(_MOST_CODES, 0.7 * len(first)):
            continue
        points, counts = np.unique(column[np.isfinite(column)], return_counts=True)
        if not 2 <= len(points) <= _MOST_CODES or np.isin(points, (0, 1)).all():
            continue
        is_whole = bool((points == np.rint(points)).all())
        if _is_scale(points, counts, is_whole):
            found[j] = Quantity.SCALE
        # A year, and a figure that is repeated until the next is published, have an order.
        are_years = _YEARS[0] <= points[0] and points[-1] <= _YEARS[1]
        is_few = j in found or (_is_closed(counts) and not has_time)
        may_be_code = is_whole and len(points) > 2 and is_few and not are_years
        if may_be_code and not _moves_in_steps(column, points, has_time):
            columns, standard = peers = peers or _peers(sample)
            if _is_unordered(sample[:, j], standard[:, columns != j]):
                found[j] = Quantity.CODE
    return found


def _is_scale(points: Floats, counts: Integers, is_whole: bool) -> bool:
    """A count that thins out may take a value that it has not yet shown."""
    is_repeated = counts.min() > 1 and counts.sum() >= _ROWS_PER_POINT * len(points)
    if len(points) <= _MOST_POINTS and is_repeated:
        return True
    between_well_seen = np.minimum(counts[:-1], counts[1:]) >= _WELL_SEEN
    is_uneven = not is_whole or bool((np.diff(points)[between_well_seen] > 1).any())
    return is_uneven and len(points) <= _MOST_UNEVEN_POINTS and _is_closed(counts)


def _is_closed(counts: Integers) -> bool:
    """Values seen only once show how likely a new one is (Good, 1953)."""
    is_repeated = counts.sum() >= _ROWS_PER_UNEVEN_POINT * len(counts)
    return bool(is_repeated and 4 * np.count_nonzero(counts == 1) <= len(counts))


def _moves_in_steps(column: Floats, points: Floats, has_time: bool) -> bool:
    """Whether it holds each value for a spell and then goes to a near one, as a list price does.

    Other series then differ from spell to spell, which says nothing against its order.
    """
    steps = np.diff(points.searchsorted(column[np.isfinite(column)]))
    moves, count = steps[steps != 0], len(points)
    if _ROWS_PER_SPELL * len(moves) > len(steps):
        return False
    if has_time and len(moves) < count:  # no value comes back, as a code's would
        return True
    # The distance between two ranks that are picked at random.
    usual, spread = (count + 1) / 3, np.sqrt((count + 1) * (count - 2) / 18)
    # A table that is sorted by a code takes small steps too, but only one way.
    ways = [np.abs(moves)] if has_time else [moves[moves > 0], -moves[moves < 0]]
    return all(
        way.size and usual - way.mean() > max(usual / 3, _STANDARD_ERRORS * spread / way.size**0.5)
        for way in ways
    )


def _peers(sample: Floats) -> tuple[Integers, Floats]:
    """Some columns, standardised. Not those of two values, which may mark one point of a scale."""
    lowest, highest = np.fmin.reduce(sample, axis=0), np.fmax.reduce(sample, axis=0)
    columns = np.flatnonzero(((sample > lowest) & (sample < highest)).any(axis=0))
    columns = columns[:: len(columns) // _MOST_PEERS + 1]
    if not columns.size:
        return columns, sample[:, columns]
    standard = Scaling.of(sample[:, columns]).standardise(sample[:, columns])
    return columns, standard.clip(-_LARGEST_DEVIATION, _LARGEST_DEVIATION)


def _is_unordered(column: Floats, peers: Floats) -> bool:
    points, counts = np.unique(column[np.isfinite(column)], return_counts=True)
    members = (points[counts >= _FEWEST_ROWS_OF_A_VALUE, None] == column).astype(float)
    if (count := len(members)) < 3:
        return False
    filled, sizes = np.nan_to_num(peers).astype(float), members @ ~np.isnan(peers)
    usable = sizes.min(axis=0) > 1
    filled, sizes = filled[:, usable], sizes[:, usable]
    means, rows = members @ filled / sizes, sizes.sum(axis=0)
    within = (members @ filled**2 - sizes * means**2).sum(axis=0).clip(1e-9)
    between = (sizes * (means - (sizes * means).sum(axis=0) / rows) ** 2).sum(axis=0)
    variance = within / (rows - count)
    telling = (between / (count - 1) > _LEAST_F * variance) & (
        between > _LEAST_EXPLAINED * (between + within)
    )
    means, noise = means[:, telling], (variance / sizes)[:, telling]
    steps = (np.diff(means, axis=0) ** 2 - noise[1:] - noise[:-1]).mean(axis=0)
    spreads = 2 * (means.var(axis=0, ddof=1) - noise.mean(axis=0))
    if count >= _FEWEST_FOR_A_TREND and (steps < _LARGEST_RATIO_OF_A_TREND * spreads).any():
        return False  # so many would not fall in line by chance
    # Means that only rise or fall give at most count / (2 (count − 1)).
    return bool(steps.sum() > spreads.sum() * (count / (2 * count - 2) + 0.1) > 0)
