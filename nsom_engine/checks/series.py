"""Series that are in another unit than the rest, or are nearly the same as another."""

from collections.abc import Iterator

import numpy as np

from nsom_engine.checks.finding import CheckedSheet, Finding, Kind
from nsom_engine.models.correlation import twin_pairs
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.scaling import column_quantiles
from nsom_engine.support.wording import listed

_FEWEST_VALUES = 6
_SHORTEST_SPAN = 3
_LEAST_FACTOR, _MOST_FACTOR = 25, 400
_DIVIDE = 0.15
"""Returns in decimals are usually smaller than this, and those in percent larger."""
_LEAST_LOSSES = 0.1
_CLEAR_FACTOR = 5
_TIMES_LARGE, _LARGE_SHARE = 10, 0.9
_MOST_LARGE = 2.5
_LEAST_ODD_CELL = 0.4


def percents_within_series(checked: CheckedSheet) -> Iterator[Finding]:
    columns, usual = _usual_sizes(checked)
    in_percent = bool(2 * np.count_nonzero(usual > _DIVIDE) > len(usual))
    for column in columns.tolist():
        rows, values = checked.series(column)
        rows, sizes = rows[values != 0], np.abs(values[values != 0])
        if not sizes.min() < _DIVIDE < sizes.max():
            continue
        for larger in (not in_percent, in_percent):
            if (span := _odd_span(sizes, larger)) is not None:
                yield _about_span(checked, rows[span], column, larger)
                break
        else:
            if (multiples := _oddness(sizes)).any():
                odd, others = rows[multiples > 0], columns != column
                peers = np.abs(checked.values[np.ix_(odd, columns[others])]) / usual[others]
                odd = odd[multiples[multiples > 0] > _TIMES_LARGE * _turbulence(peers)]
                if odd.size:
                    yield _about_cells(checked, odd, column)


def columns_in_another_unit(checked: CheckedSheet) -> Iterator[Finding]:
    """Only where the returns fall into two clear groups: economic series come in every size."""
    columns, sizes = _usual_sizes(checked)
    large = sizes > _DIVIDE
    if large.all() or not large.any():
        return
    factor = np.median(sizes[large]) / np.median(sizes[~large])
    is_clear = sizes[large].min() > _CLEAR_FACTOR * sizes[~large].max()
    if is_clear and _LEAST_FACTOR <= factor <= _MOST_FACTOR:
        larger = bool(2 * large.sum() <= len(large))
        odd = columns[large == larger]
        verb = "is" if len(odd) == 1 else "are"
        text = f"{listed(checked.names[odd])} {verb} {_unlike('the other returns', larger)}"
        yield checked.about_columns(Kind.PERCENT, text, odd)


def _usual_sizes(checked: CheckedSheet) -> tuple[Integers, Floats]:
    """Of the returns that rise and fall: a money fund's follow interest rates to any size."""
    sizes = {}
    for column in np.flatnonzero(checked.returns).tolist():
        _, values = checked.series(column)
        values = values[values != 0]
        if len(values) >= _FEWEST_VALUES and np.mean(values < 0) >= _LEAST_LOSSES:
            sizes[column] = np.median(np.abs(values))
    return np.array(list(sizes), np.intp), np.array(list(sizes.values()))


def _odd_span(sizes: Floats, larger: bool) -> slice | None:
    """The span that is most clearly about 100 times larger, or smaller, than the rest."""
    logs = np.log(sizes) if larger else -np.log(sizes)
    span = _best_span(logs - (np.log(_DIVIDE) if larger else -np.log(_DIVIDE)))
    for _ in range(2):
        inside, outside = logs[span], np.delete(logs, span)
        if len(inside) < _SHORTEST_SPAN or len(outside) < _FEWEST_VALUES:
            return None
        high, low = np.median(inside), np.median(outside)
        found, span = span, _best_span(logs - (high + low) / 2)
    # A few small returns in a row are chance; a few huge ones are not.
    is_long = larger or len(inside) >= _FEWEST_VALUES
    decimals, percents = np.exp((low, high) if larger else (-high, -low))
    in_range = _LEAST_FACTOR <= percents / decimals <= _MOST_FACTOR
    return found if is_long and in_range and decimals < _DIVIDE < percents else None


def _best_span(scores: Floats) -> slice:
    """The one with the highest sum. A flat month or two does not break it."""
    totals = np.append(0, scores.clip(-1, 2).cumsum())
    stop = int((totals - np.minimum.accumulate(totals)).argmax())
    return slice(int(totals[: stop + 1].argmin()), stop)


def _oddness(sizes: Floats) -> Floats:
    """As multiples of a large return, those that would be ordinary as percents; otherwise 0."""
    large = np.quantile(sizes, _LARGE_SHARE, method="lower")
    fits = (sizes > _LEAST_ODD_CELL) & (sizes / 100 < _MOST_LARGE * large) & (large < _DIVIDE)
    return np.where(fits & (sizes > _TIMES_LARGE * large), sizes / large, 0)


def _turbulence(peers: Floats) -> Floats:
    """How much larger than a large return each row's are. `peers` are in usual sizes."""
    if not peers.size:
        return np.ones(len(peers))
    return np.fmax(column_quantiles(peers.T, 0.5) / _MOST_LARGE, 1)


def _about_span(checked: CheckedSheet, rows: Integers, column: int, larger: bool) -> Finding:
    when = checked.between(rows[0], rows[-1])
    text = f"{checked.names[column]} {when} is {_unlike('at other times', larger)}"
    return checked.claim(Kind.PERCENT, text, rows, column)


def _about_cells(checked: CheckedSheet, rows: Integers, column: int) -> Finding:
    values = listed(checked.figure(value, column) for value in checked.values[rows, column])
    guess = "it may be a percent" if len(rows) == 1 else "they may be percents"
    text = f"{checked.names[column]} is {values} {checked.at(rows)}: {guess} among decimals."
    return checked.claim(Kind.PERCENT, text, rows, column)


def _unlike(others: str, larger: bool) -> str:
    if larger:
        return f"about 100 times as large as {others}: perhaps percents among decimals."
    return f"about a hundredth as large as {others}: perhaps decimals among percents."


def twin_groups(checked: CheckedSheet) -> Iterator[Finding]:
    # Series that step once a year move together only because they step on the same day.
    values = checked.values
    steps = 2 * (values[1:] == values[:-1]).sum(axis=0) > (~np.isnan(values)).sum(axis=0)
    columns = np.flatnonzero(checked.measured & ~(steps & checked.survey.index.has_time))
    if not (pairs := list(twin_pairs(values[:, columns], checked.navs[columns]))):
        return
    from scipy.cluster.hierarchy import DisjointSet  # slow to import

    groups = DisjointSet(range(len(columns)))
    for first, second in pairs:
        groups.merge(first, second)
    for group in groups.subsets():
        if len(group) > 1:
            twins = columns[sorted(group)]
            text = (
                f"{listed(checked.names[twins])} move almost identically: "
                "they may be versions of one series."
            )
            yield checked.about_columns(Kind.TWINS, text, twins)
