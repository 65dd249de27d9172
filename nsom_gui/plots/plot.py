"""What every plot has: a title, labelled axes, a legend, the theme's colours and a tooltip."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QSizePolicy, QStackedLayout, QToolTip

from nsom_engine.support.arrays import Floats
from nsom_gui.common.plain_text import as_html, as_tooltip
from nsom_gui.common.theme import theme
from nsom_gui.common.widgets import ElidedLabel, column, emphasised, label, row
from nsom_gui.plots.axes import Axis, FixedViewBox, KeyedWidget, TooltipKeeper
from nsom_gui.plots.dense import LongLine, PointCloud
from nsom_gui.plots.saving import PlotSaver
from nsom_gui.plots.style import NO_LINE, SOLID, Legend, Style

# Qt takes seconds to draw a long line that is wide, dashed or smoothed.
_MOST_POINTS_DRAWN_FINELY = 1500
_MOST_TICKS = 10
_REACH_OF_POINTER = 0.04
_MOST_CELLS_ALONG = 700


class Plot(KeyedWidget):
    clicked = Signal(float, float)
    double_clicked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.title = emphasised(ElidedLabel())
        self.aside = ElidedLabel(look="muted")
        self.aside.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.legend = Legend()
        self.describe: Callable[[float, float], str] | None = None
        """Gives the tooltip for a point, in the plot's coordinates."""
        self.message = label(look="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._colour_bar: Any = None
        self._marks: list[Any] = []
        self._names_without_marks: list[str] | None = None
        self._pages = QStackedLayout()
        self.setLayout(column(row(self.title, self.aside), self._pages, self.legend, spacing=2))
        # Only now, or the layout would show it as a window of its own for a moment.
        self._pages.addWidget(self.message)
        self.saver = PlotSaver(self, self.title.text)

    @cached_property
    def canvas(self) -> Any:
        """Made when first needed: most plots are out of sight when a sheet opens."""
        axes = {side: Axis(side) for side in ("bottom", "left")}
        canvas = pg.PlotWidget(
            enableMenu=False, axisItems=axes, viewBox=FixedViewBox(enableMenu=False)
        )
        canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        canvas.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        canvas.setMinimumSize(140, 90)
        canvas.getPlotItem().layout.setContentsMargins(1, 7, 8, 3)
        canvas.hideButtons()
        canvas.setMouseEnabled(False, False)
        canvas.disableAutoRange()
        canvas.scene().sigMouseMoved.connect(self._on_hover)
        canvas.scene().sigMouseClicked.connect(self._on_click)
        canvas.viewport().installEventFilter(TooltipKeeper(canvas))
        self._pages.addWidget(canvas)
        return canvas

    @cached_property
    def _spare_colour_bar(self) -> Any:
        """Kept from one drawing to the next: making one takes longer than the rest of a map."""
        bar = pg.ColorBarItem(width=12, interactive=False, colorMapMenu=False)
        bar.layout.setContentsMargins(8, 0, 0, 0)
        return bar

    @property
    def item(self) -> Any:
        return self.canvas.getPlotItem()

    @property
    def view(self) -> Any:
        return self.item.getViewBox()

    @property
    def is_drawn(self) -> bool:
        return self._pages.currentWidget() is not self.message

    def begin(
        self, title: str, across: str, up: str, explanation: str = "", by_date: bool = False
    ) -> None:
        """Clear the plot for a new drawing. `explanation` is the title's tooltip."""
        self.item.getAxis("bottom").shows_dates = by_date
        self._clear(title, explanation)
        self._pages.setCurrentWidget(self.canvas)
        self.canvas.setBackground(theme().colours.base)
        for side, words in (("bottom", across), ("left", up)):
            self.dress(self.item.getAxis(side), words)

    def say(self, title: str, message: str) -> None:
        """Show why there is nothing to draw."""
        self._clear(title)
        self.message.setText(message)
        self._pages.setCurrentWidget(self.message)

    def remark(self, text: str) -> None:
        """A few words beside the title."""
        self.aside.say(text)
        self.aside.setVisible(bool(text))

    def draw(self, x: ArrayLike, y: ArrayLike, style: Style, name: str = "") -> None:
        """NaN breaks a line. With nothing to draw, the legend gets no entry."""
        xs, ys = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
        known = np.isfinite(xs) & np.isfinite(ys)
        if not known.any():
            return
        is_fine = int(known.sum()) <= _MOST_POINTS_DRAWN_FINELY
        if style.line != NO_LINE:
            pen = style.pen
            if not is_fine:
                pen.setWidth(1)
                pen.setStyle(SOLID)
            if is_fine or not (np.diff(xs) >= 0).all():
                line = pg.PlotCurveItem(xs, ys, pen=pen, connect="finite", antialias=is_fine)
            else:
                line = LongLine(xs, ys, pen)
            self._add(line, style)
        if style.symbol and is_fine:
            looks = {"symbol": style.symbol, "pen": style.outline, "brush": style.brush}
            dots = pg.ScatterPlotItem(
                xs[known], ys[known], size=style.size, antialias=True, **looks
            )
            self._add(dots, style)
        elif style.symbol:
            style = replace(style, symbol="s", size=max(style.size // 2, 2), is_hollow=False)
            pen = replace(style, width=style.size, line=SOLID).pen
            self._add(PointCloud(xs[known], ys[known], pen), style)
        if name:
            self.legend.add(name, style)

    def rule(self, through: tuple[float, float], angle: float, style: Style) -> Any:
        """An endless line behind the data, which does not stretch the axes."""
        line = pg.InfiniteLine(through, angle, style.pen)
        line.setZValue(-1)
        self.item.addItem(line, ignoreBounds=True)
        return line

    def write(self, x: float, y: float, text: str, anchor: tuple[float, float], ink: str) -> None:
        words = pg.TextItem(color=ink, anchor=anchor)
        words.setPlainText(text)
        words.setPos(x, y)
        self.item.addItem(words, ignoreBounds=True)

    def draw_grid(
        self, grid: Floats, colour_map: Any, meaning: str, levels: tuple[float, float]
    ) -> None:
        """Cell `[i, j]` is centred on x = j, y = i. NaN is left clear."""
        shown = thinned(grid)
        shades = (np.nan_to_num(shown, nan=levels[0]) - levels[0]) / (levels[1] - levels[0])
        table = colour_map.getLookupTable(nPts=256, alpha=True)
        colours = table[np.rint(255 * shades.clip(0, 1)).astype(np.uint8)]
        colours[np.isnan(shown), 3] = 0
        image = pg.ImageItem(colours, levels=(0, 255), axisOrder="row-major")
        image.setRect(QRectF(-0.5, -0.5, grid.shape[1], grid.shape[0]))
        image.setZValue(-2)
        self.item.addItem(image)
        bar = self._spare_colour_bar
        bar.setColorMap(colour_map)
        bar.setLevels(levels)
        self.dress(bar.axis, meaning)
        self.item.layout.addItem(bar, 2, 3)
        self._colour_bar = bar
        self.frame_grid(*grid.shape)

    def frame_grid(self, rows: int, columns: int) -> None:
        self.view.setRange(xRange=(-0.5, columns - 0.5), yRange=(-0.5, rows - 0.5), padding=0)

    def outline_cell(self, row: ArrayLike, column: ArrayLike, ink: str) -> None:
        """One cell or several. Two-toned, so that it shows on any colour."""
        x = np.add.outer(column, 0.5 * np.array([-1, 1, 1, -1, -1, np.nan])).ravel()
        y = np.add.outer(row, 0.5 * np.array([-1, -1, 1, 1, -1, np.nan])).ravel()
        self.draw(x, y, Style(theme().colours.base, width=5))
        self.draw(x, y, Style(ink, width=2.5))

    @contextmanager
    def marking(self) -> Iterator[None]:
        """What is drawn within replaces the last such marks, and the rest need not be redrawn."""
        for item in self._marks:
            self.item.removeItem(item)
        if self._names_without_marks is not None:
            self.legend.keep_only(self._names_without_marks)
        self._names_without_marks, count = self.legend.names, len(self.item.items)
        yield
        self._marks = self.item.items[count:]

    def name_ticks(
        self, side: str, names: Sequence[object], at: Sequence[float] | None = None
    ) -> None:
        """Label the positions `at` (0, 1, 2... by default), or as many of them as will fit."""
        ticks = list(zip(at or range(len(names)), map(str, names), strict=True))
        self.item.getAxis(side).setTicks([ticks[:: ceil(len(ticks) / _MOST_TICKS)], []])

    def name_rows(self, names: Sequence[str], at: Sequence[float]) -> None:
        """Words up the left side, which is made wide enough for them."""
        axis = self.item.getAxis("left")
        axis.setTicks([list(zip(at, names, strict=True)), []])
        axis.setTextPen(theme().colours.text)
        room = 14 + self.fontMetrics().height() * bool(axis.labelText)
        axis.setWidth(max(map(self.fontMetrics().horizontalAdvance, names), default=0) + room)

    def _add(self, item: Any, style: Style) -> None:
        item.setZValue(-0.5 if style.is_behind else 0)
        # Every plot sets its own range, so pyqtgraph need not measure the data.
        self.item.addItem(item, ignoreBounds=True)

    def _clear(self, title: str, explanation: str = "") -> None:
        self.item.clear()
        self.legend.clear()
        self.describe, self._marks, self._names_without_marks = None, [], None
        self.title.say(title, explanation)
        self.remark("")
        self.setAccessibleName(title)
        self.setAccessibleDescription(explanation)
        self.canvas.setAccessibleName(title)
        if self._colour_bar is not None:
            self.item.layout.removeItem(self._colour_bar)
            self.canvas.scene().removeItem(self._colour_bar)
            self._colour_bar = None

    def dress(self, axis: Any, words: str) -> None:
        colours = theme().colours
        # Switching the prefix off is not enough: 0.6 would still be labelled 600.
        axis.setSIPrefixEnableRanges(((np.inf, np.inf),))
        axis.enableAutoSIPrefix(False)
        axis.setPen(colours.tint(colours.muted, 0.6))
        axis.setTextPen(colours.muted)
        axis.setStyle(tickLength=4, maxTickLevel=1, tickTextOffset=3)
        axis.setTicks(None)
        if axis.orientation == "bottom":
            axis.setHeight(2 * self.fontMetrics().height() + 7)
        else:
            axis.setWidth(None)
        axis.setLabel(as_html(words), color=colours.muted)

    def _point_at(self, position: QPointF) -> QPointF | None:
        is_inside = self.view.sceneBoundingRect().contains(position)
        return self.view.mapSceneToView(position) if is_inside else None

    def _on_hover(self, position: QPointF) -> None:
        point = self._point_at(position)
        text = self.describe(point.x(), point.y()) if self.describe and point is not None else ""
        QToolTip.showText(QCursor.pos(), as_tooltip(text), self.canvas)

    def _on_click(self, event: Any) -> None:
        point = self._point_at(event.scenePos())
        if point is None or event.button() != Qt.MouseButton.LeftButton:
            return
        if event.double():
            self.double_clicked.emit()
        else:
            self.take_keys()
            self.clicked.emit(point.x(), point.y())


def thinned(grid: Floats) -> Floats:
    """Evenly spaced cells of a grid that has more of them than a plot has pixels."""
    down, across = (ceil(size / _MOST_CELLS_ALONG) for size in grid.shape)
    return grid[down // 2 :: down, across // 2 :: across]


def nearest_point(plot: Plot, points: Floats, x: float, y: float) -> int | None:
    """None if no point is near on the screen."""
    spans = np.ptp(plot.view.viewRange(), axis=1)
    distances = np.nan_to_num(np.hypot(*((points - (x, y)) / spans).T), nan=np.inf)
    return int(distances.argmin()) if distances.min(initial=1) < _REACH_OF_POINTER else None
