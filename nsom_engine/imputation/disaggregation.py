"""Temporal disaggregation: splits a figure into the periods that compound, or add up, to it.

The cumulative sum of log(1 + return) is a level that is known at each figure's date. `PanelModel`
fills it beside its peers, and the periods are the differences.
"""

import numpy as np
import pandas as pd

from nsom_engine.data.encoding import Coding
from nsom_engine.data.outliers import outlier_cells
from nsom_engine.data.rhythms import Rhythm, periods_of
from nsom_engine.data.row_index import MONTHLY, WEEKLY
from nsom_engine.data.survey import Survey
from nsom_engine.models.correlation import correlations_with
from nsom_engine.models.covariance import sparse
from nsom_engine.models.panel import PanelModel
from nsom_engine.settings import Quantity, Settings
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.errors import SettingsError
from nsom_engine.support.threads import Context

_MOST_PEERS = 40
_PENALTY, _ROUNDS = 0.01, 60
_LEAST_GROWTH = 1e-9
_LONG_WEEKEND = 4


def monthly_columns(
    frame: pd.DataFrame,
    surveyed: Survey,
    settings: Settings,
    context: Context,
    seed: int | None = None,
) -> dict[int, pd.Series]:
    """For each column whose figures cover several periods, the column to add beside it.

    With a `seed`, the periods are drawn with their noise put back.
    """
    added = {}
    for column in sorted(j for j, periods in settings.covers.items() if periods > 1):
        name, rhythm = frame.columns[column], surveyed.rhythms.get(column)
        if rhythm is None:
            raise SettingsError(f"{name} does not report on a slower rhythm than its sheet.")
        if settings.covers[column] != rhythm.length:
            raise SettingsError(
                f"{name} reports {rhythm.every}, so covers takes 1 or {rhythm.length} for it."
            )
        figures, estimates = surveyed.values[surveyed.rows, column], np.full(len(frame), np.nan)
        if rhythm.compounds:
            unit = 100 if column in settings.percent else 1
            if (figures / unit < -1).any():
                raise SettingsError(f"{name} loses over 100%. Is it in percent?")
            logs = np.log((1 + figures / unit).clip(_LEAST_GROWTH))
            parts = unit * np.expm1(_split(logs, column, surveyed, settings, context, seed))
        else:
            parts = _split(figures, column, surveyed, settings, context, seed)
        estimates[surveyed.rows] = parts
        title = f"{name} ({rhythm.period.name} estimate)"
        added[column] = pd.Series(estimates, frame.index, name=title)
    return added


def _split(
    figures: Floats,
    column: int,
    surveyed: Survey,
    settings: Settings,
    context: Context,
    seed: int | None,
) -> Floats:
    """The figures' running sum is known now and then, and is filled like any NAV."""
    is_figure = surveyed.stretches[surveyed.rows, column] & ~np.isnan(figures)
    starts, ends = _spans(np.flatnonzero(is_figure), surveyed.rhythms[column], surveyed)
    parts = np.full(len(figures), np.nan)
    if not ends.size:
        return parts
    sums, lengths = figures[ends], ends + 1 - starts
    covered = np.concatenate([*map(np.arange, starts, ends + 1)])
    even = np.full(len(figures), sums.mean() / lengths.mean())
    even[covered] = np.repeat(sums / lengths, lengths)
    # Row 0 stands before the sheet's first period. It is shifted below zero to stay a plain sum.
    total, pinned = np.append(0, even.cumsum()), np.concatenate((ends + 1, starts))
    level = np.full(len(total), np.nan)
    level[pinned] = total[pinned] - total.max() - 1

    cells = surveyed.cells(settings.covers)
    coding = Coding.of(cells, surveyed.categories)
    peers = coding.encode(cells)
    levels = np.array([q == Quantity.LEVEL for q in coding.quantities(surveyed.filled_as)], bool)
    peers[outlier_cells(peers, levels)] = np.nan
    chosen = _most_similar(peers, levels, covered, lengths, sums)
    values = np.column_stack((level, np.vstack((np.full(len(chosen), np.nan), peers[:, chosen]))))
    levels = np.append(True, levels[chosen])
    fit = PanelModel(values, levels, levels, context.branch("quarters", column))
    # With most periods unknown, strong shrinkage would feed on itself round after round.
    model = fit.fit_em(fit.model, sparse(_PENALTY, fading=0), _ROUNDS)
    fills = model.fills
    if seed is not None:
        fills = fills + model.drawn(context.branch("draw", seed, column).random())[0]
    parts[covered] = np.diff(fit.transform.restore(fills)[:, 0])[covered]
    return parts


def _spans(ends: Integers, rhythm: Rhythm, surveyed: Survey) -> tuple[Integers, Integers]:
    """The first and last row of each figure whose periods each have a row."""
    days = np.asarray(surveyed.index_of_rows.time)
    # A figure starts after the one before it, or else where the calendar puts that one.
    previous = np.append(-1, ends)[:-1]
    beats = (days[ends] - days[previous]) / rhythm.days
    follows = (previous >= 0) & (np.abs(beats - 1) < 0.5)
    if rhythm.slack:
        dates = pd.DatetimeIndex(surveyed.index_of_rows.dates)[ends]  # type: ignore[arg-type]
        due = days[ends] - (dates - _one_beat_before(dates, rhythm)).days.to_numpy()
        starts = np.where(follows, previous + 1, np.searchsorted(days, due, "right"))
        is_whole = follows | (days[0] - due <= max(rhythm.period.days, _LONG_WEEKEND))
    else:
        starts = np.where(follows, previous + 1, ends + 1 - rhythm.length)
        breaks = np.append(0, np.cumsum(np.diff(periods_of(days, rhythm.period)) != 1))
        is_whole = (starts >= 0) & (breaks[starts.clip(0)] == breaks[ends])
    return starts[is_whole], ends[is_whole]


def _one_beat_before(dates: pd.DatetimeIndex, rhythm: Rhythm) -> pd.DatetimeIndex:
    if rhythm.unit == WEEKLY:
        return dates - pd.Timedelta(days=rhythm.days)
    earlier = dates - pd.DateOffset(months=round(rhythm.days / MONTHLY.days))
    is_month_end = np.asarray(dates.days_in_month - dates.day) < max(
        rhythm.period.days, _LONG_WEEKEND
    )
    return earlier.where(~is_month_end, earlier + pd.offsets.MonthEnd(0))


def _most_similar(
    peers: Floats, levels: Mask, covered: Integers, lengths: Integers, sums: Floats
) -> Integers:
    moves = np.where(levels, np.diff(peers, axis=0, prepend=np.nan), peers)[covered]
    # Over many periods, nearly every peer has a gap, which must not rule it out.
    firsts, is_known = lengths.cumsum() - lengths, ~np.isnan(moves)
    totals = np.add.reduceat(np.where(is_known, moves, 0), firsts)
    totals[np.add.reduceat(is_known, firsts, dtype=np.intp) < 0.75 * lengths[:, None]] = np.nan
    similarity = correlations_with(sums, totals)
    return np.argsort(-np.abs(np.nan_to_num(similarity)), kind="stable")[:_MOST_PEERS]
