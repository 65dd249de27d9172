"""The reasons for a fill: the members' estimates, and the peers and dates that link to cells."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isfinite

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

from nsom_engine.data.nav_events import in_unit_of
from nsom_engine.explaining import Explanation, MapVotes, Peer, SimilarRow, Vote
from nsom_engine.report.wording import column_nouns, row_nouns
from nsom_engine.settings import Cell, Quantity
from nsom_engine.support.wording import shortened
from nsom_gui.common.faults import guarded
from nsom_gui.common.plain_text import as_tooltip
from nsom_gui.common.tables import Index
from nsom_gui.common.theme import theme
from nsom_gui.document.document import Document

_MOST_NAMED = 5
_LEAST_WEIGHT = 0.0005
_LARGEST_WITH_DECIMALS = 100
_SHARE = Qt.ItemDataRole.UserRole
_GAP_ABOVE_HEADING, _PADDING = 9, 9
_LONGEST_VALUE = 14


@dataclass(frozen=True)
class Line:
    name: str
    value: str = ""
    figure: str = ""
    tip: str = ""
    share: float = 0
    """Drawn as a bar behind the figure."""
    leads_to: Cell | None = None


Section = tuple[Line, list[Line]]
"""A heading and its lines."""


def sections_of(document: Document, cell: Cell, found: Explanation) -> list[Section]:
    writer = _Writer(document, cell)
    sections = [
        writer.chances(found.chances),
        writer.votes(found.votes),
        writer.maps(found.maps, is_member=bool(found.votes)),
        writer.peers(found.peers),
        writer.similar_rows(found.similar_rows),
    ]
    return [section for section in sections if section[1]]


def _percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


@dataclass(frozen=True)
class _Writer:
    document: Document
    cell: Cell

    def chances(self, chances: tuple[tuple[str, float], ...]) -> Section:
        tip = "How likely each category is, given the rest of the row."
        lines = [Line(name, "", _percent(share), name, share) for name, share in chances]
        if len(lines) > _MOST_NAMED + 1:
            rest = lines[_MOST_NAMED:]
            share = sum(each.share for each in rest)
            lines[_MOST_NAMED:] = [Line(f"{len(rest):,} others", "", _percent(share), "", share)]
        return Line("Categories", "", "Chance", tip), lines

    def votes(self, votes: tuple[Vote, ...]) -> Section:
        tip = "The members of the blend. The fill is their weighted sum, before bounds or rounding."
        counted = [vote for vote in votes if vote.weight >= _LEAST_WEIGHT]
        lines = [
            self._estimate(each.title, each.estimate, each.weight, each.description)
            for each in counted
        ]
        if unheard := votes[len(counted) :]:
            named = "\n".join(f"{each.title}: {self._shown(each.estimate)}" for each in unheard)
            lines.append(Line(f"{len(unheard)} more", "", "0%", f"Given no weight here:\n{named}"))
        return Line("The blend", "Says", "Weight", tip), lines

    def maps(self, maps: MapVotes | None, is_member: bool) -> Section:
        tip = "What the two self-organizing maps make of this cell."
        tip += " Their weights here are against each other, not in the blend." * is_member
        return Line("The maps", "Says", "Weight", tip), list(self._map_lines(maps)) if maps else []

    def peers(self, peers: tuple[Peer, ...]) -> Section:
        survey, row = self.document.survey, self.cell[0]
        tip = (
            f"The {column_nouns(survey)[1]} that tell most about this one, and what they reported "
            "here. The weights are those of a regression that stands in for the method."
        )
        lines = []
        for peer in peers:
            name, cell = self.document.column_name(peer.column), (row, peer.column)
            value, detail = self._reported(cell, peer.change)
            detail = f"{name}: {detail}\nCorrelation with this one: {peer.correlation:z.2f}"
            lines.append(Line(name, value, _percent(peer.share), detail, peer.share, cell))
        heading = "Peers" if survey.index.has_time else "Related"
        return Line(
            heading, "That date" if survey.index.dates is not None else "Here", "Weight", tip
        ), lines

    def similar_rows(self, rows: tuple[SimilarRow, ...]) -> Section:
        survey, column = self.document.survey, self.cell[1]
        ours, others = column_nouns(survey)
        tip = (
            f"Where the other {others} were most like they are here, and what this {ours} reported "
            "there. The distance is in standard deviations: smaller is more alike."
        )
        lines = []
        for each in rows:
            name, cell = self.document.contents.row_name(each.row), (each.row, column)
            value, detail = self._reported(cell, each.change)
            name = name[:1].upper() + name[1:]
            lines.append(Line(name, value, f"{each.distance:.2f}", f"{name}: {detail}", 0, cell))
        return Line(f"Similar {row_nouns(survey)[1]}", "It had", "Apart", tip), lines

    def _map_lines(self, maps: MapVotes) -> Iterator[Line]:
        survey = self.document.survey
        for term, nouns, estimate, weight in zip(
            ("L-SOM", "X-SOM"),
            (column_nouns(survey), row_nouns(survey)),
            (maps.l_som, maps.x_som),
            (maps.l_weight, 1 - maps.l_weight),
            strict=True,
        ):
            tip = f"The {term}’s estimate, from a group of similar {nouns[1]}."
            yield self._estimate(f"{nouns[1].capitalize()} ({term})", estimate, weight, tip)
        yield Line("Both blended", self._shown(maps.nested), "", "The Nested SOM’s estimate.")

    def _estimate(self, name: str, estimate: float, weight: float, tip: str) -> Line:
        return Line(name, self._shown(estimate), _percent(weight), f"{name}\n{tip}", weight)

    def _shown(self, number: float) -> str:
        if not isfinite(number):
            return "–"
        number = in_unit_of(self.document.survey, self.cell, number)
        # Rounded as the sheet is, the estimates of a count would all look the same.
        if self.document.survey.quantities[self.cell[1]] in (
            Quantity.COUNT,
            Quantity.YES_NO,
            Quantity.SCALE,
        ):
            return f"{number:z,.2f}" if abs(number) < _LARGEST_WITH_DECIMALS else f"{number:,.0f}"
        return self.document.sheet.show(number, self.cell[1])

    def _reported(self, cell: Cell, change: float | None) -> tuple[str, str]:
        """In brief, and in full. A NAV's level says little, so its change comes first."""
        text = self.document.sheet.display(*cell)
        if change is None:
            return text, text
        return f"{change:+z.2%}", f"{text}, a change of {change:+z.2%}"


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
