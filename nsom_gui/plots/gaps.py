"""The whole sheet as one image, laid out as the sheet is, with its gaps counted at the sides."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor

from nsom_engine.report.gap_picture import Colour, GapGrid, Stretch
from nsom_engine.report.wording import column_nouns, row_nouns
from nsom_engine.settings import Cell
from nsom_engine.support.arrays import Codes, Integers
from nsom_engine.support.progress import Progress
from nsom_engine.support.wording import counted, shortened
from nsom_gui.common.theme import theme
from nsom_gui.document.contents import Contents
from nsom_gui.document.marks import CAPTIONS, Mark
from nsom_gui.plots.plot import Plot
from nsom_gui.plots.style import NO_LINE, Style, hand_set_style, rejected_style

_PIXELS_FOR_SYMBOLS = 8
_FEWEST_IN_VIEW = 10
_TALLY_HEIGHT, _TALLY_WIDTH = 30, 56
_NAME_IN_DIGITS, _NAME_GAP, _NAMES_MEASURED = (7, 14), 10, 20
_MOST_BARS_APART = 60
_HOW_TO_USE = (
    "Click a cell to select it. Scroll to zoom, or scroll over an axis to zoom along it. Drag to "
    "move, and double-click to see all. The arrow keys, +, − and 0 do the same."
)


def grid_of(contents: Contents, progress: Progress) -> GapGrid:
    marks = np.empty(contents.sheet.frame.shape, np.uint8, order="F")
    for column in range(marks.shape[1]):
        progress.check()
        marks[:, column] = contents.marks(slice(None), column)
    return GapGrid.of(marks, contents.survey.status)


def _styles() -> dict[Mark, Style]:
    """The ground's colour and the symbol of each mark, with those that matter most last."""
    colours = theme().colours

    def marked(colour: str, symbol: str) -> Style:
        return Style(colour, NO_LINE, symbol, size=9)

    return {
        Mark.NONE: marked(colours.tint(colours.blue, 0.13).name(), "s"),
        Mark.BLANK: marked(colours.tint(colours.muted, 0.55).name(), "s"),
        Mark.OUT_OF_DATE: marked(colours.muted, "d"),
        Mark.FILLED: marked(colours.orange, "d"),
        Mark.LATE: marked(colours.purple, "t"),
        Mark.MISSING: marked(colours.red, "t1"),
        Mark.EARLIER: marked(colours.sky, "s"),
        Mark.FORMULA: marked(colours.blue, "star"),
        Mark.STRAY: marked(colours.blue, "+"),
        Mark.REJECTED: rejected_style(),
        Mark.BY_HAND: hand_set_style(),
    }


def block_inks() -> dict[int, Colour]:
    inks = {mark: QColor(style.colour) for mark, style in _styles().items()}
    return {mark: (ink.red(), ink.green(), ink.blue()) for mark, ink in inks.items()}


class GapPlot(Plot):
    def __init__(self) -> None:
        super().__init__()
        self.grid: GapGrid | None = None
        self.tallies: dict[str, Any] = {}
        """The bars beside the image, by the side that they are on."""
        self._names: tuple[Callable[[int], str], Callable[[int], str]] = (str, str)
        self._image: Any = None
        self._sides: dict[str, tuple[Any, Any]] = {}

    def show_grid(self, grid: GapGrid, contents: Contents) -> None:
        """The view stays as it is, if the sheet has the same size."""
        survey, (height, width) = contents.survey, grid.marks.shape
        down, across = (nouns(survey)[0].capitalize() for nouns in (row_nouns, column_nouns))
        self.begin("Where the gaps are", across, down, _HOW_TO_USE)
        if self._image is None:
            self._build()
        self.item.addItem(self._image)
        for mark, style in _styles().items():
            if mark < len(grid.counts) and (count := grid.counts[mark]):
                name = f"{CAPTIONS.get(mark, 'Reported')} {count:,}"
                self.legend.add(name, replace(style, size=11))
        is_new = self.grid is None or self.grid.marks.shape != grid.marks.shape
        self.grid, self._names = grid, (contents.sheet.row_label, contents.name)
        ends = {"xMin": -0.5, "xMax": width - 0.5, "yMin": -0.5, "yMax": height - 0.5}
        fewest_rows, fewest = (min(count, _FEWEST_IN_VIEW) for count in (height, width))
        self.view.setLimits(minXRange=fewest, minYRange=fewest_rows, **ends)
        if is_new:
            self._image.clear()
            self.frame_grid(height, width)

    def stretches(self) -> tuple[Stretch, Stretch]:
        """The rows and the columns in view."""
        assert self.grid is not None
        (height, width), (across, down) = self.grid.marks.shape, self.view.viewRange()
        return (
            Stretch.seen(down[0], down[1], height, self.view.height()),
            Stretch.seen(across[0], across[1], width, self.view.width()),
        )

    def show_picture(self, picture: Codes, rows: Stretch, columns: Stretch) -> None:
        self._image.setImage(picture, levels=(0, 255))
        height, width = picture.shape[0] * rows.step, picture.shape[1] * columns.step
        self._image.setRect(QRectF(columns.first - 0.5, rows.first - 0.5, width, height))

    def fit_to_view(self) -> None:
        """The names, the counts and the symbols, which all depend on what is in view."""
        assert self.grid is not None
        rows, columns = self.stretches()
        self._name_axes(rows, columns)
        self._tally("top", columns, self.grid.by_column)
        self._tally("right", rows, self.grid.by_row)
        self._draw_symbols(self.grid, rows, columns)
        if (cells := rows.step * columns.step) > 1:
            self.remark(f"A dot is {counted(cells, 'cell')}, and is coloured if any is a gap")

    def mark_selection(
        self, rows: Sequence[int], columns: Sequence[int], cell: Cell | None
    ) -> None:
        """Arrows at the edges, which hide no cell, and a frame round the current one."""
        ink, ((left, _), (_, bottom)) = theme().colours.accent, self.view.viewRange()
        across, down = self.view.viewPixelSize()
        arrow = Style(ink, NO_LINE, "t1", size=9)
        self.draw(columns, np.full(len(columns), bottom - 4 * down), arrow)
        self.draw(np.full(len(rows), left + 4 * across), rows, replace(arrow, symbol="t2"))
        if cell is None:
            return
        x = cell[1] + max(0.5, 5 * across) * np.array([-1, 1, 1, -1, -1])
        y = cell[0] + max(0.5, 5 * down) * np.array([-1, -1, 1, 1, -1])
        self.draw(x, y, Style(ink, width=2))
        self.legend.add("Selected", Style(ink, NO_LINE, "s", size=11, is_hollow=True))

    def _build(self) -> None:
        self._image = pg.ImageItem(axisOrder="row-major")
        self._image.setZValue(-2)
        self.view.invertY(True)
        layout = self.item.layout
        for side, edge, place, axis_place in (
            ("top", "left", (1, 1), (1, 0)),
            ("right", "bottom", (2, 2), (3, 2)),
        ):
            layout.removeItem(self.item.getAxis(side))
            box = pg.ViewBox(enableMouse=False, enableMenu=False, invertY=side == "right")
            axis = pg.AxisItem(edge, linkView=box)
            layout.addItem(box, *place)
            layout.addItem(axis, *axis_place)
            self.tallies[side] = pg.BarGraphItem(x=[], height=[], width=1)
            box.addItem(self.tallies[side], ignoreBounds=True)
            self._sides[side] = box, axis
        layout.setRowFixedHeight(1, _TALLY_HEIGHT)
        layout.setColumnFixedWidth(2, _TALLY_WIDTH)
        layout.setRowSpacing(1, 4)
        layout.setColumnSpacing(1, 4)

    def _tally(self, side: str, stretch: Stretch, counts: Integers) -> None:
        """A bar for several rows is as long as the one with the most gaps."""
        (box, axis), colours = self._sides[side], theme().colours
        most, lengths = max(int(counts.max()), 1), stretch.most(counts)
        starts = (stretch.first + stretch.starts - 0.5)[lengths > 0]
        breadth = stretch.step * (0.9 if len(lengths) <= _MOST_BARS_APART else 1)
        ends = starts + breadth, np.maximum(lengths[lengths > 0], most / 20)
        along, up = ("x", "y") if side == "top" else ("y", "x")
        shape = {f"{along}0": starts, f"{along}1": ends[0], f"{up}0": 0 * starts, f"{up}1": ends[1]}
        ink = colours.tint(colours.muted, 0.8)
        unset = dict.fromkeys(("x", "height", "width"))
        self.tallies[side].setVisible(starts.size > 0)
        if starts.size:
            self.tallies[side].setOpts(pen=pg.mkPen(None), brush=ink, **unset, **shape)
        seen = self.view.viewRange()[side == "right"]
        box.setRange(**{f"{along}Range": seen, f"{up}Range": (0, 1.6 * most)}, padding=0)
        self.dress(axis, "Gaps")
        axis.showLabel(side == "right")
        words = counted(most, "gap") if side == "top" else f"{most:,}"
        axis.setTicks([[(most, words)] if counts.any() else [], []])
        if side == "top":
            axis.setWidth(self.item.getAxis("left").width())

    def _name_axes(self, rows: Stretch, columns: Stretch) -> None:
        metrics, (row_name, column_name) = self.fontMetrics(), self._names

        def spaced(stretch: Stretch, pixels: float, room: float) -> range:
            step = max(ceil((stretch.end - stretch.first) * room / max(pixels, 1)), 1)
            return range(stretch.first // step * step + step // 2, stretch.end, step)

        down = spaced(rows, self.view.height(), 1.5 * metrics.height())
        self.item.getAxis("left").setTicks([[(at, row_name(at)) for at in down], []])
        widest = max(map(metrics.horizontalAdvance, (row_name(rows.end - 1), "00,000 gaps")))
        self.item.getAxis("left").setWidth(widest + metrics.height() + 2)
        some = (*spaced(columns, _NAMES_MEASURED, 1), columns.first)
        room = max(metrics.horizontalAdvance(shortened(column_name(at))) for at in some)
        narrowest, widest = (digits * metrics.horizontalAdvance("0") for digits in _NAME_IN_DIGITS)
        each = self.view.width() / (columns.end - columns.first)
        # Every name is shown, cut short if need be, while there is room to make it out.
        room = int(each - _NAME_GAP) if each - _NAME_GAP >= narrowest else min(room + 1, widest)
        ticks = [
            (at, metrics.elidedText(shortened(column_name(at)), Qt.TextElideMode.ElideMiddle, room))
            for at in spaced(columns, self.view.width(), room + _NAME_GAP - 1)
        ]
        self.item.getAxis("bottom").setTicks([ticks, []])

    def _draw_symbols(self, grid: GapGrid, rows: Stretch, columns: Stretch) -> None:
        """Where there is room, the marks differ by more than colour."""
        if max(self.view.viewPixelSize()) * _PIXELS_FOR_SYMBOLS > 1:
            return
        marks = grid.marks[rows.cells, columns.cells]
        for mark, style in _styles().items():
            if mark not in (Mark.NONE, Mark.BLANK):
                down, across = np.nonzero(marks == mark)
                style = replace(style, colour=theme().colours.base, size=7)
                self.draw(across + columns.first, down + rows.first, style)
