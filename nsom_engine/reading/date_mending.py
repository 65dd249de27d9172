"""Dates that do not fit their column, put right where the dates around them leave no doubt."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nsom_engine.preparing.dates import ParsedDates, Stamps, every_reading

_MOST_MENDED = 1000
_MONTH = np.timedelta64(27, "D")


def mended(parsed: ParsedDates, texts: "pd.Series[str]") -> ParsedDates:
    stamps = parsed.dates.to_numpy(copy=True)
    notes = _unswap(stamps, texts) if parsed.day_first is not None else ()
    if not notes and not parsed.dates.hasnans:
        return parsed
    known = np.flatnonzero(~np.isnat(stamps))
    odd = np.flatnonzero(np.isnat(stamps) & (texts != "").to_numpy())
    if 0 < len(odd) <= _MOST_MENDED and len(known) > 2:
        steps = np.diff(stamps[known]) / np.diff(known)
        if step := np.sort(steps)[len(steps) // 2]:
            readings = every_reading(texts.take(odd).tolist(), months=abs(step) >= _MONTH)
            for at, choices in zip(odd.tolist(), readings, strict=True):
                fitting = {date for date in choices if _fits(date, at, stamps, known, step)}
                if len(fitting) == 1:
                    stamps[at] = fitting.pop()
    return replace(parsed, dates=pd.DatetimeIndex(stamps), notes=notes)


def _fits(
    date: np.datetime64, at: int, stamps: Stamps, known: np.ndarray, step: np.ndarray
) -> bool:
    """Whether the date is in order with its neighbours, and about as far off as its row is."""
    place = int(np.searchsorted(known, at))
    for neighbour in known[max(0, place - 1) : place + 1]:
        steps = (date - stamps[neighbour]) / step * np.sign(at - neighbour)
        if not 0.5 < steps < 5 * abs(at - neighbour):
            return False
    return True


def _unswap(stamps: Stamps, texts: "pd.Series[str]") -> tuple[str, ...]:
    """Opened in another country's Excel, 05/03 becomes the wrong date and 13/03 stays text."""
    converted = texts.str.match(r"\d{4}-").to_numpy(bool) & ~np.isnat(stamps)
    dates = pd.DatetimeIndex(stamps[converted])
    if not converted.any() or (dates.day > 12).any():
        return ()
    parts = pd.DataFrame({"year": dates.year, "month": dates.day, "day": dates.month})
    swapped = stamps.copy()
    swapped[converted] = pd.to_datetime(parts).to_numpy() + (dates - dates.normalize()).to_numpy()
    if 3 * _reversals(swapped) >= _reversals(stamps):
        return ()
    stamps[:] = swapped
    return (
        "A spreadsheet program has swapped the day and month of the dates up to the 12th. "
        "They are read the right way round.",
    )


def _reversals(stamps: Stamps) -> int:
    steps = np.diff(stamps[~np.isnat(stamps)]).astype(np.int64)
    return int(min((steps < 0).sum(), (steps > 0).sum()))
