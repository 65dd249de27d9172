"""The list of reasons for a fill. Its peers and dates are links to their cells."""

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import (
    QFrame,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from nsom_gui.common.faults import guarded
from nsom_gui.common.plain_text import as_tooltip, shortened
from nsom_gui.common.theme import theme
from nsom_gui.panels.cell.reasons import Line, Section
from nsom_gui.sheet.model import Index

_SHARE = Qt.ItemDataRole.UserRole
_GAP_ABOVE_HEADING, _PADDING = 9, 9
_LONGEST_VALUE = 14


class _ShareBars(QStyledItemDelegate):
    @guarded
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if share := index.data(_SHARE):
            colours, bar = theme().colours, QRectF(option.rect).adjusted(4, 2, 0, -2)
            bar.setLeft(bar.right() - share * bar.width())
            painter.fillRect(bar, colours.tint(colours.green, 0.3))
        super().paint(painter, option, index)


class ReasonList(QTreeWidget):
    followed = Signal(object)
    """The cell that a line leads to."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Line] = []
        self.setAccessibleName("The reasons for this fill")
        self.setColumnCount(3)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setAllColumnsShowFocus(True)
        self.setMouseTracking(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.setVerticalScrollMode(QTreeWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegateForColumn(2, _ShareBars(self))
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.itemClicked.connect(self._follow)
        self.itemActivated.connect(self._follow)
        self.itemEntered.connect(self._point_at)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def show_sections(self, sections: list[Section]) -> None:
        scrolled = self.verticalScrollBar().value()
        self.clear()
        self.lines = []
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if sections else Qt.FocusPolicy.NoFocus)
        for heading, lines in sections:
            self._add(heading, is_heading=True)
            for line in lines:
                self._add(line, is_heading=False)
        for column in (1, 2):
            texts = (self._texts(line)[column] for line in self.lines)
            widest = max(map(self.fontMetrics().horizontalAdvance, texts), default=0)
            self.setColumnWidth(column, widest + _PADDING)
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)

    @staticmethod
    def _texts(line: Line) -> list[str]:
        return [shortened(line.name, 80), shortened(line.value, _LONGEST_VALUE), line.figure]

    def _add(self, line: Line, is_heading: bool) -> None:
        colours, item = theme().colours, QTreeWidgetItem(self, self._texts(line))
        self.lines.append(line)
        height = self.fontMetrics().height() + 2 + _GAP_ABOVE_HEADING * is_heading
        level = Qt.AlignmentFlag.AlignBottom if is_heading else Qt.AlignmentFlag.AlignVCenter
        for column in range(3):
            side = Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
            item.setData(column, Qt.ItemDataRole.TextAlignmentRole, side | level)
            item.setSizeHint(column, QSize(0, height))
            item.setToolTip(column, as_tooltip(line.tip[:800]))
            if is_heading and column:
                item.setForeground(column, QColor(colours.muted))
        item.setData(2, _SHARE, line.share)
        font = self.font()
        font.setBold(is_heading)
        item.setFont(0, font)
        if line.leads_to is not None:
            item.setForeground(0, QColor(colours.accent))
            item.setData(0, Qt.ItemDataRole.AccessibleDescriptionRole, "Enter goes to its cell")

    def _target(self, item: QTreeWidgetItem) -> tuple[int, int] | None:
        return self.lines[self.indexOfTopLevelItem(item)].leads_to

    def _follow(self, item: QTreeWidgetItem) -> None:
        if (cell := self._target(item)) is not None:
            self.followed.emit(cell)

    def _point_at(self, item: QTreeWidgetItem) -> None:
        shapes = Qt.CursorShape
        self.viewport().setCursor(
            shapes.PointingHandCursor if self._target(item) else shapes.ArrowCursor
        )
