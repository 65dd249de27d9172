"""The field that lies over a cell while the user types its value."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit

from nsom_gui.common.faults import guarded
from nsom_gui.sheet.view import SheetView

_KEY, _HELD = Qt.Key, Qt.KeyboardModifier
_ENTER = (_KEY.Key_Return, _KEY.Key_Enter)
_MOVES: dict[int, tuple[int, int]] = {
    _KEY.Key_Return: (1, 0),
    _KEY.Key_Enter: (1, 0),
    _KEY.Key_Down: (1, 0),
    _KEY.Key_Up: (-1, 0),
    _KEY.Key_Tab: (0, 1),
    _KEY.Key_Backtab: (0, -1),
}
_SIDEWAYS: dict[int, tuple[int, int]] = {_KEY.Key_Left: (0, -1), _KEY.Key_Right: (0, 1)}
_AWAY_FOR_A_MOMENT = Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason

Enter = Callable[[str, bool], bool]
"""Takes the text and whether it is for the whole selection. Says whether it could be read."""


class CellEditor(QLineEdit):
    """Unlike a delegate's editor, it stays open when its text cannot be read."""

    def __init__(self, view: SheetView) -> None:
        super().__init__(view.viewport())
        self._view = view
        self._enter: Enter | None = None
        self._moves = _MOVES
        self.setAccessibleName("Your own value")
        self.hide()
        view.sheet_model.modelAboutToBeReset.connect(self.cancel)

    def begin(self, text: str, is_typed: bool, enter: Enter) -> None:
        """After a typed letter the arrow keys leave the cell, as in a spreadsheet."""
        view = self._view
        view.scrollTo(view.currentIndex())
        self._enter, self._moves = enter, _MOVES | _SIDEWAYS if is_typed else _MOVES
        self.setGeometry(view.visualRect(view.currentIndex()).adjusted(-1, -2, 1, 2))
        self.setText(text)
        self.setModified(is_typed)
        if not is_typed:
            self.selectAll()
        self.show()
        self.setFocus()

    def cancel(self) -> None:
        self._enter = None
        if self.hasFocus():
            self._view.setFocus()
        self.hide()

    def finish(self, for_selection: bool = False) -> bool:
        enter, self._enter = self._enter, None
        is_new = self.isModified() or for_selection
        if enter and is_new and not enter(self.text(), for_selection):
            self._enter = enter
            self.selectAll()
            return False
        self.cancel()
        return True

    @guarded
    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() in (*self._moves, _KEY.Key_Escape):
            # Taken from the window's shortcuts, and Tab from the chain of focus.
            event.accept()
            if event.type() == QEvent.Type.KeyPress:
                self._on_key(event)
            return True
        return super().event(event)

    @guarded
    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() not in _AWAY_FOR_A_MOMENT and not self.finish():
            self.cancel()

    def _on_key(self, event: QKeyEvent) -> None:
        if event.key() == _KEY.Key_Escape:
            self.cancel()
        elif event.key() in _ENTER and event.modifiers() & _HELD.ControlModifier:
            self.finish(for_selection=True)
        elif self.finish():
            self._view.move_cursor(*self._moves[event.key()])
