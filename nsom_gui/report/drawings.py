"""The report's plots, which know of no selection."""

from collections.abc import Callable
from dataclasses import fields

import numpy as np

from nsom_engine.results.evidence import MapEvidence, Ranking
from nsom_engine.support.wording import counted
from nsom_gui.common.theme import theme
from nsom_gui.common.words import MapWords, row_nouns
from nsom_gui.panels.distributions import tally_of
from nsom_gui.panels.series import AXIS_NAMES
from nsom_gui.panels.traces import Trace, trace_of
from nsom_gui.plots.distribution import draw_shares
from nsom_gui.plots.gaps import GapPlot, Stretch, block_inks, grid_of, picture_of
from nsom_gui.plots.maps import draw_distances
from nsom_gui.plots.plot import Plot, span_of
from nsom_gui.plots.ranking import draw_estimates, hidden_cells
from nsom_gui.plots.series import draw_fills, draw_hand_set, draw_intervals, draw_reported
from nsom_gui.plots.style import Style
from nsom_gui.report.offscreen import Drawing, Easel, lay_out
from nsom_gui.report.subject import Subject

_MOST_BLOCKS = 500, 1400
_MOST_ROWS_DRAWN = 400


def gaps_overview(subject: Subject, easel: Easel) -> Callable[[GapPlot], None]:
    """All that is slow is done here, and not in the drawing."""
    progress = easel.progress
    grid, inks = grid_of(subject.contents, progress), easel.in_light(block_inks)
    rows, columns = (
        Stretch.seen(0, count, count, most)
        for count, most in zip(grid.marks.shape, _MOST_BLOCKS, strict=True)
    )
    picture = picture_of(grid, rows, columns, inks, progress)

    def draw(plot: GapPlot) -> None:
        plot.show_grid(grid, subject.contents)
        plot.show_picture(picture, rows, columns)
        for _ in range(2):  # The names fit the view, which then fits the names.
            lay_out(plot)
            plot.fit_to_view()
        plot.remark(
            "A dot is coloured if any of its cells is a gap" * (rows.step * columns.step > 1)
        )

    return draw


def draw_series(plot: Plot, subject: Subject, column: int) -> None:
    survey, result, colours = subject.survey, subject.result, theme().colours
    trace, unit = trace_of(subject.sheet, survey, result, column), subject.unit(column)
    if (length := len(trace.x)) > _MOST_ROWS_DRAWN:
        trace = _most_filled_stretch(trace)
    values, lower, upper = (unit.scale * each for each in (trace.values, trace.lower, trace.upper))
    up = unit.name_axis(AXIS_NAMES.get(survey.quantities[column], "Value"))
    by_date = survey.index.dates is not None
    plot.begin(subject.name(column), "Date" if by_date else "Row", up, by_date=by_date)
    if len(trace.x) < length:
        plot.remark(f"The most filled {len(trace.x)} of {counted(length, *row_nouns(survey))}")
    reported = unit.scale * trace.reported
    draw_reported(plot, trace.x, reported, Style(colours.blue), "Reported", True)
    fills = Style(colours.orange)
    draw_fills(plot, trace.x, values, trace.is_filled, fills, subject.fills_name, True)
    name = f"{100 * result.settings.coverage:g}% range"
    draw_intervals(plot, trace.x, lower, upper, colours.orange, name)
    draw_hand_set(plot, trace.x, values, trace.is_by_hand, True)
    plot.view.setXRange(*span_of(trace.x), padding=0.02)
    plot.view.setYRange(*span_of(np.concatenate([values, lower, upper])), padding=0.07)


def _most_filled_stretch(trace: Trace) -> Trace:
    """All of a long series would be a smear of ink."""
    counts = np.convolve(trace.is_filled, np.ones(_MOST_ROWS_DRAWN), "valid")
    fullest = np.flatnonzero(counts == counts.max())
    start = int(fullest[len(fullest) // 2])
    rows = slice(start, start + _MOST_ROWS_DRAWN)
    return Trace(*(getattr(trace, each.name)[rows] for each in fields(trace)))


def draw_hidden_cells(plot: Plot, subject: Subject, ranking: Ranking) -> None:
    unit, truth, estimates = hidden_cells(ranking, subject.survey, subject.unit())
    draw_estimates(plot, "Estimates of hidden cells", unit, truth, estimates, str)


def draw_map(plot: Plot, map_: MapEvidence, words: MapWords) -> None:
    draw_distances(plot, map_, words)
    plot.title.say(words.title("groups"))


def distribution(subject: Subject, column: int) -> Drawing:
    """Counted here, and not in the drawing."""
    tally, across = tally_of(subject.sheet, subject.survey, subject.result, column)

    def draw(plot: Plot) -> None:
        if tally is None:
            plot.say(subject.name(column), "Nothing was reported in this column.")
        else:
            plot.begin(subject.name(column), across, "Share of cells (%)")
            draw_shares(plot, tally, subject.fills_name, theme().colours.orange)

    return draw
