"""Any plot as a picture, with its title and legend: a PNG, an SVG or the clipboard."""

import ctypes
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph as pg
import shiboken6
from PySide6.QtCore import QBuffer, QLineF, QObject, QPoint, QRect, QRectF, Qt
from PySide6.QtGui import (
    QAction,
    QGuiApplication,
    QImage,
    QImageWriter,
    QPaintDevice,
    QPainter,
    QPainterPath,
    QPen,
    QRegion,
)
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QGraphicsView, QMenu, QWidget

from nsom_engine.support.errors import WriteError
from nsom_engine.support.permissions import Permissions
from nsom_engine.support.progress import Progress
from nsom_engine.writing.atomic import require_writable, write_all
from nsom_gui.common.messages import choose_place, tell
from nsom_gui.common.plain_text import one_line
from nsom_gui.common.theme import theme
from nsom_gui.plots.style import Legend

_MOST_POINTS_JOINED = 300
_FEWEST_PIXELS_ACROSS = 900
_PIXELS_TO_A_POINT = 3
_MARGIN = 8
_LONGEST_NAME = 60
_KINDS = {".png": "PNG picture", ".svg": "SVG drawing"}


class FinePainter(QPainter):
    """A plot's pens count the screen's pixels. This keeps their weight where pixels are finer."""

    def __init__(self, device: QPaintDevice) -> None:
        super().__init__(device)
        screen = QGuiApplication.primaryScreen()
        self._finer = device.devicePixelRatioF() / screen.devicePixelRatio()

    def setPen(self, pen: Any) -> None:
        if isinstance(pen, QPen) and pen.isCosmetic():
            pen = QPen(pen)
            pen.setWidthF((pen.widthF() or 1) * self._finer)
        super().setPen(pen)

    def drawPath(self, path: QPainterPath) -> None:
        if (
            path.elementCount() <= _MOST_POINTS_JOINED
            or self.brush().style() != Qt.BrushStyle.NoBrush
        ):
            super().drawPath(path)
            return
        # Qt takes seconds over a wide line that turns back on itself a thousand times.
        lines = [
            QLineF(*ends) for part in path.toSubpathPolygons() for ends in pairwise(part.toList())
        ]
        super().drawLines(lines)


class SvgPainter(FinePainter):
    """Writes shapes in the page's coordinates and not the data's, and grids as large pictures.

    Many viewers would stretch a line's width with the data, and blur a grid. And Qt writes six
    digits, which are too few for a date.
    """

    def drawPath(self, path: QPainterPath) -> None:
        pen, placed = self.pen(), self.transform().map(path)
        pen.setCosmetic(False)
        self.save()
        self.resetTransform()
        self.setPen(pen)
        QPainter.drawPath(self, placed)
        self.restore()

    def drawLine(self, *ends: Any) -> None:
        self.drawLines([QLineF(*ends)])

    def drawLines(self, lines: Any, count: int | None = None) -> None:
        path = QPainterPath()
        for line in _listed(QLineF, lines, count):
            path.moveTo(line.p1())
            path.lineTo(line.p2())
        self.drawPath(path)

    def drawRects(self, boxes: Any, count: int | None = None) -> None:
        path = QPainterPath()
        for box in _listed(QRectF, boxes, count):
            path.addRect(box)
        self.drawPath(path)

    def drawImage(self, area: QRectF, image: QImage) -> None:  # type: ignore[override]
        sides = image.width(), image.height()
        across, down = (side * max(_FEWEST_PIXELS_ACROSS // side, 1) for side in sides)
        super().drawImage(area, image.scaled(across, down))


def _listed(kind: type, shapes: Any, count: int | None) -> list[Any]:
    """With a `count`, `shapes` is the first of an array in memory. Each is four numbers."""
    if not count:
        return shapes if count is None else []
    memory = ctypes.string_at(shiboken6.getCppPointer(shapes)[0], 32 * count)
    return [kind(*each) for each in np.frombuffer(memory).reshape(-1, 4).tolist()]


class PlotSaver(QObject):
    folder: Path | None = None
    """That of the file last opened or saved."""
    permissions: Permissions | None = None
    """Those of the open sheet's file."""

    def __init__(self, widget: QWidget, title: Callable[[], str]) -> None:
        super().__init__(widget)
        self._widget, self._title = widget, title
        self.copy = QAction("&Copy the plot", self)
        self.copy.triggered.connect(self._copy)
        self.saves = {suffix: QAction(f"Save as &{suffix[1:].upper()}…", self) for suffix in _KINDS}
        for suffix, action in self.saves.items():
            action.triggered.connect(lambda _=False, suffix=suffix: self._choose_place(suffix))
        # The keyboard's way to a context menu is through the focus.
        if widget.focusPolicy() == Qt.FocusPolicy.NoFocus:
            widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        widget.customContextMenuRequested.connect(self._show_menu)

    def save(self, path: Path) -> None:
        is_drawing = path.suffix.lower() == ".svg"
        content = as_svg(self._widget, self._title()) if is_drawing else png(as_image(self._widget))
        try:
            require_writable(path)
            write_all({path: content}, PlotSaver.permissions, Progress())
        except WriteError as error:
            tell(self._widget.window(), "The plot could not be saved.", str(error))
        else:
            PlotSaver.folder = path.parent

    def _show_menu(self, point: QPoint) -> None:
        menu = QMenu(self._widget)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        is_drawn = any(isinstance(part, QGraphicsView) for part in _parts(self._widget))
        for action in (self.copy, *self.saves.values()):
            action.setEnabled(is_drawn)
            menu.addAction(action)
        menu.popup(self._widget.mapToGlobal(point))

    def _copy(self) -> None:
        QApplication.clipboard().setImage(as_image(self._widget))

    def _choose_place(self, suffix: str) -> None:
        name = one_line(re.sub(r"[^\w%&(),’-]", " ", self._title()))[:_LONGEST_NAME].strip()
        path = (self.folder or Path.home()) / f"{name or 'Plot'}{suffix}"
        kinds = {suffix: _KINDS[suffix], **_KINDS}
        choose_place(self._widget.window(), "Save the plot", path, kinds, self.save)


def as_image(widget: QWidget) -> QImage:
    """Sharp enough to print."""
    size = (widget.rect().adjusted(0, 0, 2 * _MARGIN, 2 * _MARGIN)).size()
    image = QImage(size * _PIXELS_TO_A_POINT, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_PIXELS_TO_A_POINT)
    _paint(widget, FinePainter(image))
    image.setDevicePixelRatio(1)
    # So that a document into which it is pasted shows it at the size that it has on the screen.
    image.setDotsPerMeterX(image.dotsPerMeterX() * _PIXELS_TO_A_POINT)
    image.setDotsPerMeterY(image.dotsPerMeterY() * _PIXELS_TO_A_POINT)
    return image


def png(image: QImage) -> bytes:
    buffer = QBuffer()
    QImageWriter(buffer, b"png").write(image)
    return bytes(buffer.data().data())


def as_svg(widget: QWidget, title: str) -> bytes:
    # Not pyqtgraph's exporter, which crashes. Only version 1.1 clips the data to the axes.
    buffer, drawing = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    area = widget.rect().adjusted(0, 0, 2 * _MARGIN, 2 * _MARGIN)
    drawing.setOutputDevice(buffer)
    drawing.setResolution(widget.logicalDpiX())
    drawing.setSize(area.size())
    drawing.setViewBox(area)
    drawing.setTitle(title)
    drawing.setDescription("A plot from NSOM")
    _paint(widget, SvgPainter(drawing))
    return bytes(buffer.data().data())


def _paint(widget: QWidget, painter: QPainter) -> None:
    with painter:
        whole = widget.rect().adjusted(0, 0, 2 * _MARGIN, 2 * _MARGIN)
        painter.fillRect(whole, theme().colours.base)
        for part in _parts(widget):
            corner = part.mapTo(widget, QPoint()) + QPoint(_MARGIN, _MARGIN)
            if isinstance(part, QGraphicsView):
                _paint_scene(part, painter, corner)
            elif isinstance(part, Legend):
                _paint_legend(part, painter, corner)
            else:
                part.render(painter, corner, QRegion(), QWidget.RenderFlag.DrawChildren)


def _paint_legend(legend: Legend, painter: QPainter, corner: QPoint) -> None:
    painter.save()
    painter.translate(corner)
    painter.setFont(legend.font())
    painter.setPen(theme().colours.text)
    legend.paint(painter)
    painter.restore()


def _paint_scene(view: QGraphicsView, painter: QPainter, corner: QPoint) -> None:
    # Out of export mode, pyqtgraph stamps its dots from small pictures made for the screen.
    items: list[Any] = [item for item in view.scene().items() if hasattr(item, "setExportMode")]
    for item in items:
        item.setExportMode(True, {"antialias": True})
    try:
        source = view.viewport().rect()
        view.scene().prepareForPaint()  # type: ignore[attr-defined]
        view.scene().render(
            painter, QRectF(QRect(corner, source.size())), view.mapToScene(source).boundingRect()
        )
    finally:
        for item in items:
            item.setExportMode(False)
    for axis in view.scene().items():
        if isinstance(axis, pg.AxisItem) and axis.isVisible():
            _paint_axis_lines(axis, view, painter, corner)


def _paint_axis_lines(axis: Any, view: QGraphicsView, painter: QPainter, corner: QPoint) -> None:
    """An axis replays a recording, whose lines would be as fine as a hair."""
    painter.save()
    painter.translate(corner)
    painter.setTransform(axis.sceneTransform() * view.viewportTransform(), True)
    if (parts := axis.generateDrawSpecs(painter)) is not None:
        line, ticks, _ = parts
        axis.drawPicture(painter, line, ticks, [])
    painter.restore()


def _parts(widget: QWidget) -> Iterator[QWidget]:
    """The innermost widgets that show."""
    inner = [
        each
        for each in widget.children()
        if isinstance(each, QWidget) and not each.isHidden() and not each.isWindow()
    ]
    if isinstance(widget, QGraphicsView) or not inner:
        yield widget
    else:
        for each in inner:
            yield from _parts(each)
