"""The figures of the sheet itself: its gaps, its series, their distributions and correlations."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from nsom_engine.data.status import Status
from nsom_engine.report import svg
from nsom_engine.report.blocks import WIDTH, Figure
from nsom_engine.report.chart import HALF_WIDTH, Axis, Chart, ColourScale
from nsom_engine.report.context import Context, Outcome
from nsom_engine.report.gap_picture import GapGrid, Stretch, picture_of
from nsom_engine.report.plot_data import average_correlation, tally_of
from nsom_engine.report.svg import BLUE, GREEN, MUTED, ORANGE, PURPLE, TEXT, WHITE, Style, tint
from nsom_engine.report.traces import isolated, steps_around, trace_of
from nsom_engine.report.wording import AXIS_NAMES, column_nouns, fills_legend, row_nouns
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.wording import counted, shortened

_OUTCOMES = {
    Outcome.REPORTED: ("Reported", Style(tint(BLUE, 0.13), "square")),
    Outcome.BLANK: ("Left blank", Style(tint(MUTED, 0.55), "square")),
    Outcome.FILLED: ("Filled", Style(ORANGE, "diamond")),
    Outcome.LATE: ("Assumed late", Style(PURPLE, "down")),
    Outcome.EARLIER: ("Earlier fill", Style("#7a5000", "up")),
    Outcome.FORMULA: ("Formula", Style(BLUE, "star")),
    Outcome.STRAY: ("Stray text", Style("#3fa5de", "plus")),
    Outcome.REJECTED: ("Rejected", Style(TEXT, "cross")),
    Outcome.BY_HAND: ("Set by hand", Style(GREEN, "square")),
}
_MOST_BLOCKS = 400, 1000
_MOST_NAMED = 14, 12
_ROOM_FOR_COUNTS = 26, 50
_MOST_BARS_APART = 60
_PIXELS_FOR_MARKERS = 8
_MOST_ROWS_DRAWN = 400
_MOST_WITH_NUMBERS = 8


def gaps(context: Context) -> Figure:
    outcomes = np.zeros(max(Status) + 1, np.uint8)
    outcomes[list(Status)] = [Outcome.of(each) for each in Status]
    grid, survey = GapGrid.of(outcomes[context.status], context.status), context.survey
    height, width = grid.marks.shape
    rows, columns = (
        Stretch.seen(0, count, count, most)
        for count, most in zip((height, width), _MOST_BLOCKS, strict=True)
    )
    down, across = (
        range(ceil(count / most) // 2, count, ceil(count / most))
        for count, most in zip((height, width), _MOST_NAMED, strict=True)
    )
    room = max(0.75 * WIDTH / len(across) - 4, 76 * (width > _MOST_NAMED[1]))
    names = [(at, svg.elided(context.name(at), room)) for at in across]
    labels = [(at, context.sheet.row_label(at)) for at in down]
    # The last block may be part empty, but is drawn as large as the others.
    bottom, right = (len(each.starts) * each.step - 0.5 for each in (rows, columns))
    cells = rows.step * columns.step
    chart = Chart(
        "Where the gaps are",
        Axis(column_nouns(survey)[0].capitalize(), -0.5, right, names),
        Axis(row_nouns(survey)[0].capitalize(), bottom, -0.5, labels),
        (WIDTH, 320),
        f"A dot is {cells:,} cells, and is coloured if any is a gap" * (cells > 1),
        margins=_ROOM_FOR_COUNTS,
    )
    inks = {int(outcome): svg.rgb(style.colour) for outcome, (_, style) in _OUTCOMES.items()}
    chart.draw_pixels(picture_of(grid, rows, columns, inks, context.progress))
    pixels = min((chart.right - chart.left) / width, (chart.bottom - chart.top) / height)
    for outcome in map(Outcome, np.flatnonzero(grid.counts).tolist()):
        caption, style = _OUTCOMES[outcome]
        chart.add_to_legend(f"{caption} {grid.counts[outcome]:,}", replace(style, size=9))
        if pixels >= _PIXELS_FOR_MARKERS and outcome > Outcome.BLANK:
            y, x = np.nonzero(grid.marks == outcome)
            chart.draw(x, y, replace(style, colour=WHITE, size=5))
    if grid.by_row.any():
        _draw_counts(chart, grid, rows, columns)
    return chart.figure()


def _draw_counts(chart: Chart, grid: GapGrid, rows: Stretch, columns: Stretch) -> None:
    """Bars for the gaps in each column and row. One for several is as long as the longest."""

    def bars(stretch: Stretch, counts: Integers, longest: int) -> tuple[Floats, Floats, Floats]:
        most = stretch.most(counts)
        inset = 0.05 * stretch.step * (len(most) <= _MOST_BARS_APART)
        starts = stretch.starts[most > 0].astype(float) - 0.5
        lengths = np.maximum(longest * most[most > 0] / counts.max(), 1)
        return starts + inset, starts + stretch.step - inset, lengths

    style, top, right = Style(tint(MUTED, 0.8)), chart.top - 3, chart.right + 3
    starts, ends, lengths = bars(columns, grid.by_column, 20)
    base = np.full(len(starts), float(top))
    chart.parts.append(
        svg.boxes(chart.across(starts), top - lengths, chart.across(ends), base, style)
    )
    starts, ends, lengths = bars(rows, grid.by_row, 36)
    base = np.full(len(starts), right)
    chart.parts += [
        svg.boxes(base, chart.down(starts), right + lengths, chart.down(ends), style),
        svg.text(chart.left - 5, top - 17, counted(int(grid.by_column.max()), "gap"), "end"),
        svg.text(WIDTH - 1, chart.top - 9, counted(int(grid.by_row.max()), "gap"), "end"),
    ]


def series(context: Context, column: int) -> Figure:
    survey, result, unit = context.survey, context.result, context.unit(column)
    whole = trace_of(context.sheet, survey, result, column)
    trace = whole.most_filled(_MOST_ROWS_DRAWN)  # all of a long series would be a smear of ink
    x, length = trace.x, counted(len(whole.x), *row_nouns(survey))
    values, lower, upper = (unit.scale * each for each in (trace.values, trace.lower, trace.upper))
    up = unit.name_axis(AXIS_NAMES.get(survey.quantities[column], "Value"))
    chart = Chart(
        context.name(column),
        Axis.of_numbers("Row", x, 0.02) if survey.index.dates is None else Axis.of_dates(x),
        Axis.of_numbers(up, [values, lower, upper], 0.07),
        (WIDTH, 190),
        f"The most filled {len(x)} of {length}" * (trace is not whole),
    )
    ranged = np.isfinite(lower) & np.isfinite(upper)
    half = (np.nanmax(x) - np.nanmin(x) or 1) / 330
    chart.draw_boxes(
        (x[ranged] - half, x[ranged] + half),
        (lower[ranged], upper[ranged]),
        Style(tint(ORANGE, 0.4)),
        f"{100 * result.settings.coverage:g}% range",
    )
    chart.draw(x, unit.scale * trace.reported, Style(BLUE, line_width=1.3), "Reported")
    alone = isolated(trace.is_reported)
    chart.draw(x[alone], values[alone], Style(BLUE, "dot", 4))
    drawn = fills_legend(result.draw_seed is not None)
    for cells, style, name in (
        (trace.is_filled, Style(ORANGE, "diamond", is_hollow=True), drawn),
        (trace.is_by_hand, Style(GREEN, "square", 7), "Set by hand"),
    ):
        chart.draw(*steps_around(x, values, cells), Style(style.colour, line_width=1, dashes="3 2"))
        chart.draw(x[cells], values[cells], style, name)
    return chart.figure()


def distribution(context: Context, column: int) -> Figure | None:
    """None if nothing was reported."""
    tally, label = tally_of(context.sheet, context.survey, context.result, column)
    if tally is None:
        return None
    groups = [("Reported", tally.reported, Style(tint(BLUE, 0.6)))]
    if tally.filled.any():
        name = fills_legend(context.result.draw_seed is not None)
        groups.append((name, tally.filled, Style(ORANGE, is_hollow=True)))
    x = Axis.of_numbers(label, tally.centres[[0, -1]] + np.array([-0.6, 0.6]) * tally.width, 0)
    if tally.has_named_ticks:
        names = [svg.elided(each, 0.85 * HALF_WIDTH / len(tally.names) - 4) for each in tally.names]
        x = replace(x, ticks=list(zip(tally.centres.tolist(), names, strict=True)))
    tallest = max(100 * counts.max() / counts.sum() for _, counts, _ in groups)
    y = Axis.of_numbers("Share of cells (%)", (0, 1.06 * tallest), 0)
    chart = Chart(context.name(column), x, y, (HALF_WIDTH, 190))
    for place, (name, counts, style) in enumerate(groups):
        centres, width, shares = tally.bars(counts, place, len(groups))
        sides = centres - width / 2, centres + width / 2
        chart.draw_boxes(sides, (0, shares), style, f"{name}: {counts.sum():,}")
    return chart.figure()


def correlations(title: str, matrix: Floats, names: Sequence[str], width: int) -> Figure:
    count = len(names)
    x = Axis.of_names("The same series, in the sheet’s order", range(1, count + 1))
    if count <= _MOST_WITH_NUMBERS:
        x = Axis.of_names(x.label, [svg.elided(name, 0.6 * width / count - 4) for name in names])
    else:
        x = replace(x, ticks=x.ticks[(step := 5 * ceil(count / 40)) - 1 :: step])
    y = Axis.of_names("", [shortened(name, 16) for name in names], is_reversed=True)
    scale = ColourScale("Correlation", svg.DIVERGING, -1, 1)
    chart = Chart(title, x, y, (width, 240), average_correlation(matrix), scale)
    chart.draw_grid(matrix)
    for down, across in np.argwhere(np.isfinite(matrix) & (count <= _MOST_WITH_NUMBERS)).tolist():
        value = matrix[down, across]
        chart.write(across, down, f"{value:z.2f}", ink=WHITE if abs(value) > 0.75 else TEXT)
    if np.isnan(matrix).any():
        chart.add_to_legend("Too few dates in common", Style(MUTED, "square", 9, is_hollow=True))
    return chart.figure()
