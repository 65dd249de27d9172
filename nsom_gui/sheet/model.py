"""A sheet's contents as Qt's table views want them."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from nsom_gui.faults import guarded
from nsom_gui.plain_text import as_tooltip, shortened
from nsom_gui.sheet.contents import Contents

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()

# Looking an enum up in `data` takes longer than all the rest of a repaint.
_DISPLAY = int(Qt.ItemDataRole.DisplayRole)
_TOOLTIP = int(Qt.ItemDataRole.ToolTipRole)
_SPOKEN = int(Qt.ItemDataRole.AccessibleTextRole)
_ACROSS = Qt.Orientation.Horizontal
_LONGEST_TOOLTIP = 600


class SheetModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.contents: Contents | None = None
        self._height = self._width = 0

    def show(self, contents: Contents | None) -> bool:
        """Says whether it is another sheet. If not, the views keep their place and selection."""
        if contents and self.contents and contents.sheet is self.contents.sheet:
            self._update(contents)
            return False
        self.beginResetModel()
        self.contents = contents
        self._height = len(contents.sheet.frame) if contents else 0
        self._width = contents.width if contents else 0
        self.endResetModel()
        return True

    def _update(self, contents: Contents) -> None:
        if self.contents and self.contents.added == contents.added:
            self.contents = contents
            return
        own = contents.sheet.frame.shape[1]
        if self._width > own:
            self.beginRemoveColumns(ROOT, own, self._width - 1)
            self._width = own
            self.endRemoveColumns()
        self.contents = contents
        if contents.added:
            self.beginInsertColumns(ROOT, own, contents.width - 1)
            self._width = contents.width
            self.endInsertColumns()

    def rowCount(self, parent: Index = ROOT) -> int:
        return self._height

    def columnCount(self, parent: Index = ROOT) -> int:
        return self._width

    @guarded
    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if self.contents is None or role not in (_DISPLAY, _TOOLTIP, _SPOKEN):
            return None
        cell = index.row(), index.column()
        if role == _DISPLAY:
            return self.contents.text(*cell)
        words = f"{self.contents.place(*cell)}: {self.contents.explanation(*cell)}"
        if role == _SPOKEN:
            return words
        return as_tooltip(shortened(words, _LONGEST_TOOLTIP)) if self.contents.mark(*cell) else None

    @guarded
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if self.contents is None or role not in (_DISPLAY, _TOOLTIP):
            return None
        is_across = orientation == _ACROSS
        text = self.contents.name(section) if is_across else self.contents.sheet.row_label(section)
        return text if role == _DISPLAY else as_tooltip(shortened(text, _LONGEST_TOOLTIP))
