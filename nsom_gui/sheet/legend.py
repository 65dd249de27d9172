"""Names the marks that the sheet holds, and counts them. A click goes to the next such cell."""

from functools import partial

import numpy as np
from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap, QResizeEvent
from PySide6.QtWidgets import QWidget

from nsom_gui.common.faults import guarded
from nsom_gui.common.theme import theme
from nsom_gui.common.widgets import button, label, row, with_tip
from nsom_gui.document.marks import CAPTIONS, Mark, MarkPainter
from nsom_gui.sheet.painting import heat_colours
from nsom_gui.sheet.view import SheetView

_SAMPLE, _SPACING = QSize(24, 15), 2
_FORMS = (" {name}  {count:,}", " {name}", " {count:,}")
_ABOUT_HEAT = "Within each column: about zero for returns, and about the median for the rest."


class MarkLegend(QWidget):
    def __init__(self, view: SheetView) -> None:
        super().__init__()
        self._view = view
        self.buttons = {mark: button("", partial(self._go_to, mark), "flat") for mark in CAPTIONS}
        self._counts: dict[Mark, int] = {}
        self._full_width = 0
        for mark, each in self.buttons.items():
            each.setIconSize(_SAMPLE)
            each.setAccessibleName(CAPTIONS[mark])
        self._ramp = label()
        self.scale = with_tip(QWidget(), _ABOUT_HEAT)
        self.scale.setLayout(row(label("Low"), self._ramp, label("High"), 6, margins=(6, 0, 0, 0)))
        self.scale.hide()
        self.setLayout(row(self.scale, *self.buttons.values(), spacing=_SPACING))
        self.setMinimumWidth(1)
        theme().changed.connect(self._draw_samples)
        self._draw_samples()

    def refresh(self) -> None:
        counts = self._view.contents.counts if self._view.contents else {}
        self._counts = {mark: counts.get(mark, 0) for mark in CAPTIONS}
        self.scale.setVisible(self._view.painter.shows_heat)
        for mark, each in self.buttons.items():
            with_tip(each, f"{CAPTIONS[mark]}: {self._counts[mark]:,}. Go to the next such cell.")
            each.setVisible(bool(self._counts[mark]))
        self._full_width = self._write(_FORMS[0])
        self.updateGeometry()
        self._fit()

    def sizeHint(self) -> QSize:
        return QSize(self._full_width, super().sizeHint().height())

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        """Where room is short the counts go, and then the names."""
        for form in _FORMS:
            if self._write(form) <= self.width():
                return

    def _write(self, form: str) -> int:
        """Gives the width that this takes."""
        for mark, count in self._counts.items():
            self.buttons[mark].setText(form.format(name=CAPTIONS[mark], count=count))
        parts = (self.scale, *self.buttons.values())
        return sum(each.sizeHint().width() + _SPACING for each in parts if not each.isHidden())

    def _go_to(self, mark: Mark) -> None:
        self._view.go_to_next(lambda marks: np.equal(marks, mark))

    def _draw_samples(self) -> None:
        colours = heat_colours(theme().colours)
        ramp = QPixmap(2 * len(colours), _SAMPLE.height())
        with QPainter(ramp) as painter:
            for at, colour in enumerate(colours):
                painter.fillRect(2 * at, 0, 2, ramp.height(), colour)
        self._ramp.setPixmap(ramp)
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
