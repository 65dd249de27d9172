"""Names the marks that the sheet holds, and counts them. A click goes to the next such cell."""

from functools import partial

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QWidget

from nsom_gui.sheet.marks import CAPTIONS, Mark, MarkPainter
from nsom_gui.sheet.view import SheetView
from nsom_gui.theme import theme
from nsom_gui.widgets import button, row, with_tip

_SAMPLE = QSize(24, 15)


class MarkLegend(QWidget):
    def __init__(self, view: SheetView) -> None:
        super().__init__()
        self._view = view
        self.buttons = {mark: button("", partial(self._go_to, mark), "flat") for mark in CAPTIONS}
        for each in self.buttons.values():
            with_tip(each, "Go to the next such cell").setIconSize(_SAMPLE)
        self.setLayout(row(*self.buttons.values(), spacing=2))
        theme().changed.connect(self._draw_samples)
        self._draw_samples()

    def refresh(self) -> None:
        counts = self._view.contents.counts if self._view.contents else {}
        for mark, each in self.buttons.items():
            each.setText(f" {CAPTIONS[mark]}  {counts.get(mark, 0):,}")
            each.setVisible(bool(counts.get(mark)))

    def _go_to(self, mark: Mark) -> None:
        view, current = self._view, self._view.currentIndex()
        start = current.row(), max(current.column(), 0)
        if view.contents and (cell := view.contents.next_marked(mark, *start)):
            view.setCurrentIndex(view.sheet_model.index(*cell))
            view.scrollTo(view.currentIndex())

    def _draw_samples(self) -> None:
        marks, area = MarkPainter(theme().colours), QRect(0, 0, _SAMPLE.width(), _SAMPLE.height())
        for mark, each in self.buttons.items():
            samples = QIcon()
            for scale in (1, 2, 3):
                sample = QPixmap(_SAMPLE * scale)
                sample.setDevicePixelRatio(scale)
                with QPainter(sample) as painter:
                    marks.paint(painter, area, mark)
                    painter.setPen(theme().colours.line)
                    painter.setBrush(Qt.BrushStyle.NoBrush)
                    painter.drawRect(area.adjusted(0, 0, -1, -1))
                samples.addPixmap(sample)
            each.setIcon(samples)
