"""Finds the numbers that stand for a gap: the usual ones, and any that the evidence gives away."""

import re
from typing import NamedTuple

import numpy as np

from nsom_engine.reading.cells.grid import plain
from nsom_engine.reading.options import EDITION
from nsom_engine.support.arrays import Floats, Integers, Mask

# Each with the share of it that a column's real values must stay within. A round code is a
# likelier real value than -99.99, and a positive one is likelier still.
_CODES = {
    **dict.fromkeys((-99.99, -999.99, -9999.99, -99.999, -999.999, -99999.99), 0.95),
    **dict.fromkeys((-99.9, -999.9, -9999.9, -9999.0, -99999.0, -999999.0, -9999999.0), 0.7),
    **dict.fromkeys((-99.0, -999.0), 0.6),
    **dict.fromkeys((999.0, 999.9, 999.99, 9999.0, 9999.9, 9999.99, 99999.0, 999999.0), 0.12),
}
_NINES = re.compile(r"-9|-?(?:9{2,}|9+\.9+)|-0\.99+|-(?:7{3,}|8{3,})")
_ROUND = re.compile(r"-\d0*")
_MOST_CANDIDATES = 200
_LEAST_PILE = 5
_SAMPLED = 2000


def guess_codes(
    values: Floats, is_number: Mask, not_missing: tuple[str, ...], edition: int = EDITION
) -> tuple[str, ...]:
    ends = np.array([end.reduce(values, axis=0, initial=np.nan) for end in (np.fmin, np.fmax)])
    codes = _usual_codes(values, is_number, ends)
    if edition >= 2:
        ends[:, ~is_number] = np.nan
        for code in _candidates(ends):
            if _is_code(code, values, ends, codes):
                codes.append(code)
    spared = [number_of(code) for code in not_missing]
    return tuple(plain(code) for code in sorted(codes) if code not in spared)


def _usual_codes(values: Floats, is_number: Mask, ends: Floats) -> list[float]:
    """Those that lie far beyond the other values, in most columns where they occur."""
    votes: dict[float, int] = {}
    for column in np.flatnonzero(is_number & np.isin(ends, list(_CODES)).any(axis=0)):
        cells = values[np.isfinite(values[:, column]), column]
        is_code = np.isin(cells, list(_CODES))
        real = cells[~is_code]
        for code in np.unique(cells[is_code]).tolist():
            is_apart = bool((real / code < _CODES[code]).all())
            if code > 0:
                is_apart &= int(np.count_nonzero(cells == code)) > 1 and len(np.unique(real)) > 3
            elif _CODES[code] < 0.9 and real.size and real.min() < 0:
                is_apart &= bool(np.quantile(np.abs(real), 0.9) < -code * _CODES[code])
            votes[code] = votes.get(code, 0) + (1 if is_apart else -1)
    return [code for code in votes if votes[code] > 0]


def _candidates(ends: Floats) -> list[float]:
    """The columns' extremes that are all nines, or negative and shared, and lastly -1."""
    numbers, counts = np.unique(ends[np.isfinite(ends)], return_counts=True)
    found = [
        number
        for at in np.argsort(-counts, kind="stable").tolist()
        if (number := float(numbers[at])) not in (*_CODES, -1)
        and ((number < 0 and counts[at] > 1) or _NINES.fullmatch(plain(number)))
    ]
    return [*found[:_MOST_CANDIDATES], -1.0]


class _Evidence(NamedTuple):
    """Of one column in which a number is the least or the greatest, and could not be real."""

    rows: Integers
    distance: float
    """From the other values, in ranges of theirs."""
    is_varied: bool
    has_fractions: bool


def _evidence(code: float, values: Floats, ends: Floats, known: list[float]) -> list[_Evidence]:
    """A code applies to the whole sheet, so there is none if it could be real in any column."""
    found = []
    for column in np.flatnonzero((ends == code).any(axis=0)):
        cells = values[:, column]
        real = cells[np.isfinite(cells) & (cells != code) & ~np.isin(cells, known)]
        if not real.size or counts_rows(cells):
            continue
        low, high, rows = real.min(), real.max(), np.flatnonzero(cells == code)
        distance = max(low - code, code - high) / (high - low) if high > low else 0
        is_total_loss = code in (-1, -100) and low < 0
        is_refund = code % 1 and 2 * np.count_nonzero(real == -code) >= len(rows)
        is_apart = code < 0 <= low or distance > (3 if code < 0 else 5)
        if is_total_loss or is_refund or not is_apart:
            return []
        distinct = np.unique(real[:: max(1, len(real) // _SAMPLED)])
        # Beside a few values, such as -1 beside 0 and 1, any distance is chance.
        is_varied = len(distinct) > 3
        has_fractions = np.count_nonzero(distinct % 1) > 10
        found.append(_Evidence(rows, distance * is_varied, is_varied, bool(has_fractions)))
    return found


def _is_code(code: float, values: Floats, ends: Floats, known: list[float]) -> bool:
    if not (columns := _evidence(code, values, ends, known)):
        return False
    counts, is_varied = [len(c.rows) for c in columns], any(c.is_varied for c in columns)
    is_repeated, is_shared = max(counts) > 1, len(columns) > 1
    is_far = any(column.distance > 3 for column in columns)
    if _NINES.fullmatch(plain(code)):
        is_long = code < 0 and plain(code).count("9") > 1 + (code <= -1) and is_varied
        is_sure = (is_repeated and is_far) or (is_long and (is_repeated or is_far))
        is_sure |= (
            code < 0 and is_varied and ((is_repeated and is_shared) or max(counts) >= _LEAST_PILE)
        )
    elif _ROUND.fullmatch(plain(code)):
        # Measurements that could fall below zero would not all land on one round number.
        is_pile = any(c.has_fractions and len(c.rows) >= _LEAST_PILE for c in columns)
        is_sure = is_repeated and is_shared and (is_far or is_pile)
        if known and is_varied and len(rows := columns[0].rows[:_SAMPLED]) >= _LEAST_PILE:
            beside = np.isin(values[rows], known).any(axis=1).mean()
            anywhere = np.isin(values[:: max(1, len(values) // 200)], known).any(axis=1).mean()
            is_sure |= beside > 0.9 and anywhere < 0.6
    else:
        is_sure = min(counts) > 1 and sum(column.distance > 10 for column in columns) > 1
    spanning = np.flatnonzero((ends[0] < code) & (code < ends[1])) if is_sure else ()
    others = (values[:, column] for column in spanning)
    return bool(is_sure) and all(counts_rows(cells) or code not in cells for cells in others)


def counts_rows(cells: Floats) -> bool:
    """Respondent 99 is no gap, whatever 99 means among the answers."""
    return len(cells) > 2 and bool((np.diff(cells) == 1).all())


def number_of(code: str) -> float | None:
    try:
        return float(code.replace(",", ".").replace("−", "-").removesuffix("%"))
    except ValueError:
        return None
