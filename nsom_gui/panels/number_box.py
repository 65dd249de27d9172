"""A field for a setting that is a whole number or a share."""

from dataclasses import dataclass

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QDoubleSpinBox


@dataclass(frozen=True)
class Number:
    caption: str
    tip: str
    least: float
    most: float
    when_unset: str = ""
    """Shown at 0, which then stands for None."""
    is_share: bool = False

    def in_words(self, setting: float | None) -> tuple[str, str]:
        if setting is None:
            return self.caption, self.when_unset
        return self.caption, f"{100 * setting:g}%" if self.is_share else str(setting)


class NumberBox(QDoubleSpinBox):
    def __init__(self, number: Number) -> None:
        super().__init__()
        self._number = number
        self.setDecimals(int(number.is_share))
        self.setRange(number.least, number.most)
        self.setSuffix("%" if number.is_share else "")
        self.setSpecialValueText(number.when_unset)
        self.setKeyboardTracking(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("Automatic") + 30)

    @property
    def setting(self) -> float | None:
        if self._number.is_share:
            return round(self.value() / 100, 4)
        return None if self._number.when_unset and not self.value() else int(self.value())

    def show_setting(self, value: float | None) -> None:
        with QSignalBlocker(self):
            self.setValue((value or 0) * (100 if self._number.is_share else 1))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()
