"""The report's plots, which know of no selection."""

from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from nsom_engine.cells import Status
from nsom_engine.cluster_evidence import ClusterEvidence
from nsom_engine.completion import filled_cells
from nsom_engine.evidence import Ranking
from nsom_engine.preparing.columns import numbers_in
from nsom_engine.scaling import Scaling
from nsom_engine.settings import Quantity
from nsom_gui.panels.traces import trace_of
from nsom_gui.plots.distribution import draw_shares, tally_categories, tally_numbers
from nsom_gui.plots.gap_picture import Stretch, picture_of
from nsom_gui.plots.gaps import GapPlot, block_inks, grid_of
from nsom_gui.plots.plot import Plot, span_of
from nsom_gui.plots.ranking import SCALED, draw_estimates
from nsom_gui.plots.series import draw_fills, draw_hand_set, draw_intervals, draw_reported
from nsom_gui.plots.style import Style
from nsom_gui.report.easel import Drawing, Easel, lay_out
from nsom_gui.report.subject import Subject
from nsom_gui.theme import theme

_MOST_BLOCKS = 150, 400
_AXIS_NAMES = {Quantity.RETURN: "Return", Quantity.LEVEL: "NAV or price", Quantity.COUNT: "Count"}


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


def profile_names(clusters: ClusterEvidence, subject: Subject) -> Iterator[str]:
    categories = subject.survey.categories
    seen: Counter[int] = Counter()
    for each in clusters.columns.tolist():
        name = subject.name(each)
        seen[each] += 1
        yield f"{name}: {categories[each].values[seen[each]]}" if each in categories else name


def draw_series(plot: Plot, subject: Subject, column: int) -> None:
    survey, result, colours = subject.survey, subject.result, theme().colours
    trace, unit = trace_of(subject.sheet, survey, result, column), subject.unit(column)
    values, lower, upper = (unit.scale * each for each in (trace.values, trace.lower, trace.upper))
    up = unit.name_axis(_AXIS_NAMES.get(survey.quantities[column], "Value"))
    by_date = survey.dates is not None
    plot.begin(subject.name(column), "Date" if by_date else "Row", up, by_date=by_date)
    reported = unit.scale * trace.reported
    draw_reported(plot, trace.x, reported, Style(colours.blue), "Reported", True)
    fills = Style(colours.orange)
    draw_fills(plot, trace.x, values, trace.is_filled, fills, subject.fills_name, True)
    name = f"{100 * result.settings.coverage:g}% range"
    draw_intervals(plot, trace.x, lower, upper, colours.orange, name)
    draw_hand_set(plot, trace.x, values, trace.is_by_hand, True)
    plot.view.setXRange(*span_of(trace.x), padding=0.02)
    plot.view.setYRange(*span_of(np.concatenate([values, lower, upper])), padding=0.07)


def draw_hidden_cells(plot: Plot, subject: Subject, ranking: Ranking) -> None:
    truth, estimates, unit = ranking.truth, ranking.used.estimates, subject.unit()
    if not ranking.one_unit:
        values = subject.survey.values
        scaling = Scaling.of(values[:: len(values) // 2000 + 1])
        scaling, unit = scaling.for_columns(ranking.columns), SCALED
        truth, estimates = ((v - scaling.centre) / scaling.spread for v in (truth, estimates))
    draw_estimates(plot, "Estimates of hidden cells", unit, truth, estimates, str)


def distribution(subject: Subject, at: int) -> Drawing:
    survey, result, name = subject.survey, subject.result, subject.name(at)
    reported = subject.sheet.frame.iloc[survey.status[:, at] == Status.OBSERVED, at]
    fills = result.frame.iloc[filled_cells(result.status[:, at]), at]
    if at in survey.categories:
        across, tally = "Category", tally_categories(reported, fills)
    else:
        unit = subject.unit(at)
        across = unit.name_axis("Value")
        numbers = [unit.scale * numbers_in(each) for each in (reported, fills)]
        known, filled = (each[np.isfinite(each)] for each in numbers)
        tally = tally_numbers(
            known, filled, survey.quantities[at] in (Quantity.COUNT, Quantity.YES_NO)
        )

    def draw(plot: Plot) -> None:
        plot.begin(name, across, "Share of cells (%)")
        draw_shares(plot, tally, subject.fills_name, theme().colours.orange)

    return draw
