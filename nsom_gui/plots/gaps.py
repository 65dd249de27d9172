"""The whole sheet as one image, laid out as the sheet is, with its gaps counted at the sides."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor

from nsom_engine.results.corrections import Cell
from nsom_engine.support.arrays import Codes, Floats, Integers
from nsom_engine.support.progress import Progress
from nsom_engine.support.wording import counted
from nsom_gui.common.plain_text import shortened
from nsom_gui.common.theme import theme
from nsom_gui.common.words import column_nouns, row_nouns
from nsom_gui.document.contents import Contents
from nsom_gui.document.marks import CAPTIONS, Mark
from nsom_gui.plots.plot import Plot
from nsom_gui.plots.style import NO_LINE, Style, hand_set_style, rejected_style

FAINTEST = 0.5
"""The strength of a block's colour when a single one of its many cells has the mark."""
_PIXELS_TO_A_BLOCK = 2
_MOST_ENLARGED = 50

Colour = tuple[int, int, int]


@dataclass(frozen=True, eq=False)
class GapGrid:
    """A mark for each cell; 0 for a reported one."""

    marks: Codes
    counts: Integers
    """By mark."""
    by_row: Integers
    """The cells that were not reported."""
    by_column: Integers

    @classmethod
    def of(cls, marks: Codes) -> "GapGrid":
        gaps = marks != 0
        counts = np.bincount(marks[gaps], minlength=1)
        counts[0] = marks.size - counts.sum()
        return cls(marks, counts, gaps.sum(axis=1), gaps.sum(axis=0))


@dataclass(frozen=True)
class Stretch:
    """Some rows or some columns, in blocks of `step`."""

    first: int
    end: int
    step: int

    @classmethod
    def seen(cls, low: float, high: float, count: int, pixels: float) -> "Stretch":
        """Cell `i` is centred on `i`. Blocks stay put as the view moves, or they would shimmer."""
        crowding = min(high - low, count) / max(pixels, 1)
        step = 1 if crowding <= 1 else ceil(_PIXELS_TO_A_BLOCK * crowding)
        first = int(np.clip(low + 0.5, 0, count - 1)) // step * step
        return cls(first, int(np.clip(ceil((high + 0.5) / step) * step, first + 1, count)), step)

    @property
    def cells(self) -> slice:
        return slice(self.first, self.end)

    @property
    def starts(self) -> Integers:
        """Of the blocks, counted from `first`."""
        return np.arange(0, self.end - self.first, self.step)

    @property
    def sizes(self) -> Integers:
        return np.diff(self.starts, append=self.end - self.first)

    def most(self, counts: Integers) -> Integers:
        return np.maximum.reduceat(counts[self.cells], self.starts)


def picture_of(
    grid: GapGrid, rows: Stretch, columns: Stretch, inks: Mapping[int, Colour], progress: Progress
) -> Codes:
    """Red, green and blue for each block. Later marks in `inks` are laid over earlier ones."""
    marks, sizes = grid.marks[rows.cells, columns.cells], np.outer(rows.sizes, columns.sizes)
    picture: Floats = np.full((*sizes.shape, 3), inks[0], dtype=float)
    for mark, ink in inks.items():
        if mark == 0 or mark >= len(grid.counts) or not grid.counts[mark]:
            continue
        progress.check()
        counts = np.add.reduceat(marks == mark, rows.starts, axis=0, dtype=np.int32)
        shares = np.add.reduceat(counts, columns.starts, axis=1) / sizes
        if rows.step * columns.step > 1:
            shares = _with_lone_blocks_enlarged(shares, int(rows.step > 1), int(columns.step > 1))
        strength = np.where(shares > 0, FAINTEST + (1 - FAINTEST) * shares, 0)
        picture += strength[..., None] * (np.array(ink) - picture)
    return picture.round().astype(np.uint8)


def _with_lone_blocks_enlarged(shares: Floats, tall: int, wide: int) -> Floats:
    """A speck of two pixels is easily missed. Where there are many, they are seen as they are.

    It grows only along a reduced axis: along the other, it would mark a neighbour that has no gap.
    """
    held = np.pad(shares > 0, 1)
    rows, columns = np.nonzero(shares)
    around = sum(held[rows + down, columns + across] for down, across in np.ndindex(3, 3))
    lone = np.column_stack([rows, columns])[around == 1]
    for row, column in lone if len(lone) <= _MOST_ENLARGED else ():
        top, left = max(row - tall, 0), max(column - wide, 0)
        shares[top : row + tall + 1, left : column + wide + 1] = shares[row, column]
    return shares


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
    return GapGrid.of(marks)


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
        Mark.EARLIER: marked(colours.orange, "s"),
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
