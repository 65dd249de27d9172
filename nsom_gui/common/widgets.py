"""Small widgets that the whole window shares. Their text is always plain."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QComboBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStyledItemDelegate,
    QVBoxLayout,
    QWidget,
)

from nsom_gui.common.plain_text import as_caption, as_tooltip, one_line

Widget = TypeVar("Widget", bound=QWidget)
Box = TypeVar("Box", bound=QBoxLayout)

STRETCH = None
"""Among the parts of a row or column, the place that takes the spare room."""
Part = QWidget | QLayout | int | None
Margins = tuple[int, int, int, int]


def with_look(widget: Widget, look: str) -> Widget:
    """`look` names a rule of the theme's style sheet."""
    is_restyled = widget.property("look") not in (None, look)
    widget.setProperty("look", look)
    if is_restyled:
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.update()
    return widget


def with_tip(widget: Widget, tip: str) -> Widget:
    widget.setToolTip(as_tooltip(tip))
    return widget


def emphasised(widget: Widget, scale: float = 1) -> Widget:
    font = widget.font()
    font.setBold(True)
    font.setPointSizeF(font.pointSizeF() * scale)
    widget.setFont(font)
    return widget


def label(text: str = "", look: str = "", wrap: bool = False) -> QLabel:
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setWordWrap(wrap)
    return with_look(made, look)


def button(text: str, on_click: Callable[[], object], look: str = "") -> QPushButton:
    made = QPushButton(as_caption(text))
    made.setAutoDefault(True)  # so that Enter presses it, as well as Space
    made.clicked.connect(lambda: on_click())
    if look in ("link", "flat"):
        made.setCursor(Qt.CursorShape.PointingHandCursor)
        made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return with_look(made, look)


def row(*parts: Part, spacing: int = 6, margins: Margins = (0, 0, 0, 0)) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing, margins)


def column(*parts: Part, spacing: int = 6, margins: Margins = (0, 0, 0, 0)) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margins)


def _filled(box: Box, parts: Iterable[Part], spacing: int, margins: Margins) -> Box:
    box.setSpacing(spacing)
    box.setContentsMargins(*margins)
    for part in parts:
        if part is STRETCH:
            box.addStretch(1)
        elif isinstance(part, int):
            box.addSpacing(part)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box


def framed(layout: QLayout, look: str = "") -> QFrame:
    frame = QFrame()
    frame.setLayout(layout)
    return with_look(frame, look)


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidget(content)
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return area


def empty_out(layout: QLayout) -> None:
    while (item := layout.takeAt(0)) is not None:
        if (widget := item.widget()) is not None:
            widget.hide()
            widget.deleteLater()


class Form(QFormLayout):
    """Fields with their captions, laid out alike on every platform."""

    def __init__(self) -> None:
        super().__init__()
        self.setContentsMargins(0, 0, 0, 0)
        self.setVerticalSpacing(5)
        self.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    def add(self, caption: str, tip: str, field: QWidget) -> None:
        words = with_tip(label(caption), tip)
        # So that short captions line up from one form to the next.
        words.setMinimumWidth(
            max(7 * words.fontMetrics().horizontalAdvance("0"), words.sizeHint().width())
        )
        field.setAccessibleName(caption)
        self.addRow(words, with_tip(field, tip))


class ElidedLabel(QLabel):
    """One line that gives way when there is no room, and has all of its text in the tooltip."""

    def __init__(self, text: str = "", look: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        with_look(self, look)
        self.say(text)

    def say(self, text: str, detail: str = "", brief: str = "") -> None:
        """`brief` stands in for a text that does not fit."""
        self._brief = one_line(brief)
        self.setText(one_line(text))
        self.setToolTip(as_tooltip("\n".join(filter(None, (text, detail)))))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area, metrics = self.contentsRect(), self.fontMetrics()
        is_brief = self._brief and metrics.horizontalAdvance(self.text()) > area.width()
        text = self._brief if is_brief else self.text()
        shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, area.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment(), shown)


class Dropdown(QComboBox):
    """Holds Python values, which Qt's own item data would turn into plain strings and lists."""

    chosen = Signal(object)
    """Sent when the user chooses, and not when the program does."""

    def __init__(self, name: str, choices: Mapping[Any, str] | None = None, tip: str = "") -> None:
        super().__init__()
        self._values: list[Any] = []
        self._offered: list[tuple[Any, str]] = []
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(8)
        # Fusion's own pop-up draws its items as a menu's, where & would mark a shortcut.
        self.setItemDelegate(QStyledItemDelegate(self))
        self.setMaxVisibleItems(18)
        with_tip(self, tip)
        self.offer(choices or {})
        self.currentIndexChanged.connect(self._on_changed)

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()] if self.currentIndex() >= 0 else None

    def offer(self, choices: Mapping[Any, str]) -> None:
        if list(choices.items()) == self._offered:
            return
        self._offered, self._values = list(choices.items()), list(choices)
        with QSignalBlocker(self):
            self.clear()
            self.addItems([one_line(text) for text in choices.values()])

    def explain(self, tips: Iterable[str]) -> None:
        for place, tip in enumerate(tips):
            self.setItemData(place, as_tooltip(tip), Qt.ItemDataRole.ToolTipRole)

    def show_value(self, value: object) -> None:
        with QSignalBlocker(self):
            self.setCurrentIndex(self._values.index(value) if value in self._values else -1)

    def showPopup(self) -> None:
        needed = (
            self.view().sizeHintForColumn(0) + self.view().verticalScrollBar().sizeHint().width()
        )
        self.view().setMinimumWidth(min(needed + 8, self.screen().size().width() // 2))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Scrolling a panel must not change the setting that passes under the pointer.
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()

    def _on_changed(self) -> None:
        self.chosen.emit(self.value)


class Choices(QWidget):
    """A row of buttons of which one is down."""

    changed = Signal()

    def __init__(self, choices: Mapping[str, tuple[str, str]]) -> None:
        """Each choice has a caption and a tooltip."""
        super().__init__()
        self.buttons = {
            key: with_tip(QPushButton(text), tip) for key, (text, tip) in choices.items()
        }
        self._group = QButtonGroup(self)
        for each in self.buttons.values():
            with_look(each, "choice").setCheckable(True)
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self._group.addButton(each)
        self._group.buttons()[0].setChecked(True)
        self._group.buttonClicked.connect(self._on_clicked)
        self.setLayout(row(*self.buttons.values(), spacing=3))
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    @property
    def value(self) -> str:
        return next(key for key, each in self.buttons.items() if each.isChecked())

    def show_value(self, key: str) -> None:
        self.buttons[key].setChecked(True)
        self._keep_focus_on_choice()

    def _on_clicked(self) -> None:
        self._keep_focus_on_choice()
        self.changed.emit()

    def _keep_focus_on_choice(self) -> None:
        """Or two buttons would look chosen."""
        if any(each.hasFocus() for each in self.buttons.values()):
            self.buttons[self.value].setFocus()
