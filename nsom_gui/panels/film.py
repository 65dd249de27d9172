"""A play button and a slider, to step through the maps' training."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QSlider, QWidget

from nsom_gui.common.faults import guarded
from nsom_gui.common.widgets import button, label, row

_MILLISECONDS_TO_A_FRAME = 220


class FilmControls(QWidget):
    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.play = button("Play", self._toggle)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Step of the training")
        self.slider.setPageStep(5)
        self.slider.valueChanged.connect(self._on_moved)
        self.slider.actionTriggered.connect(self.pause)
        self.step = label(look="muted")
        self.step.setMinimumWidth(self.fontMetrics().horizontalAdvance("Step 00 of 00"))
        self.timer = QTimer(self, interval=_MILLISECONDS_TO_A_FRAME)
        self.timer.timeout.connect(self._advance)
        self.setLayout(row(self.play, self.slider, self.step, spacing=10))

    def load(self, frames: int) -> None:
        """Rests on the last frame, which is the trained map."""
        self.pause()
        self.slider.setRange(0, frames - 1)
        self.slider.setValue(frames - 1)
        self.play.setEnabled(frames > 1)
        self._on_moved()

    def frame_of(self, frames: int) -> int:
        """The two maps' films may differ in length."""
        return round((frames - 1) * self.slider.value() / max(self.slider.maximum(), 1))

    def pause(self) -> None:
        self.timer.stop()
        self.play.setText("Play")

    @guarded
    def hideEvent(self, event: QHideEvent) -> None:
        self.pause()

    def _toggle(self) -> None:
        if self.timer.isActive():
            self.pause()
            return
        if self.slider.value() == self.slider.maximum():
            self.slider.setValue(0)
        self.play.setText("Pause")
        self.timer.start()

    def _advance(self) -> None:
        self.slider.setValue(self.slider.value() + 1)
        if self.slider.value() == self.slider.maximum():
            self.pause()

    def _on_moved(self) -> None:
        self.step.setText(f"Step {self.slider.value() + 1} of {self.slider.maximum() + 1}")
        self.moved.emit()
