"""A legend below a plot, where it hides no data. It wraps, and its text is plain."""

from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from nsom_gui.common.plain_text import one_line
from nsom_gui.plots.style import NO_LINE, Style

_GAP = 14
_SAMPLE_GAP = 5


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._styles: dict[str, Style] = {}
        self._places: list[QRectF] = []
        self._arrange()

    @property
    def names(self) -> list[str]:
        return list(self._styles)

    def add(self, name: str, style: Style) -> None:
        """The first style given for a name stands for all."""
        self._styles.setdefault(one_line(name), style)
        self._arrange()

    def keep_only(self, names: list[str]) -> None:
        self._styles = {name: self._styles[name] for name in names}
        self._arrange()

    def clear(self) -> None:
        self._styles.clear()
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._arrange()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint(painter)

    def paint(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for (name, style), place in zip(self._styles.items(), self._places, strict=True):
            sample = QRectF(place.x(), place.y(), _sample_width(style), place.height())
            style.paint_sample(painter, sample)
            words = place.adjusted(sample.width() + _SAMPLE_GAP, 0, 0, 0)
            shown = self.fontMetrics().elidedText(
                name, Qt.TextElideMode.ElideMiddle, int(words.width()) + 2
            )
            painter.drawText(words.adjusted(0, 0, 3, 0), Qt.AlignmentFlag.AlignVCenter, shown)

    def _arrange(self) -> None:
        metrics, room = self.fontMetrics(), self.width()
        line_height = metrics.height() + 2
        x = y = 0
        self._places = []
        for name, style in self._styles.items():
            width = min(_sample_width(style) + _SAMPLE_GAP + metrics.horizontalAdvance(name), room)
            if x and x + width > room:
                x, y = 0, y + line_height
            self._places.append(QRectF(x, y, width, line_height))
            x += width + _GAP
        self.setFixedHeight(y + line_height)
        self.setAccessibleName("Legend: " + "; ".join(self._styles))
        self.update()


def _sample_width(style: Style) -> int:
    return 14 if style.line == NO_LINE else 26
