"""Lays the report out on numbered pages, in short steps on the window's thread.

Qt's own paging parts a heading from its text, and cuts through the rows of a table.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

from PySide6.QtCore import QBuffer, QLocale, QMarginsF, QRectF, Qt
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QFont,
    QPageSize,
    QPainter,
    QPdfWriter,
    QTextDocument,
    QTextTable,
)
from PySide6.QtSvg import QSvgRenderer

from nsom_engine import __version__
from nsom_engine.report.blocks import WIDTH, Block, FigureRow, Heading, Paragraph, Report, Table
from nsom_engine.report.html import STYLE, html_of
from nsom_engine.support.progress import Progress
from nsom_gui.common.plain_text import one_line
from nsom_gui.common.theme import LIGHT

if TYPE_CHECKING:
    from nsom_gui.report.reporter import MainThreadInvoker

_ROOM_ABOVE = {0: 7, 1: 0, 2: 22, 3: 12}
"""By the level of heading."""
_ABOVE_A_CELLS_TEXT = 3
_TALLEST_KEPT_WHOLE = 200
_ROOM_ABOVE_FIGURES = 12
_PIXELS_TO_AN_INCH = 96
_TOP, _BOTTOM, _FOOTER = 60, 72, 50
_ROOM_FOR_PAGE_NUMBER = 120


def render_pdf(invoker: "MainThreadInvoker", report: Report, progress: Progress) -> bytes:
    """For a worker to call."""
    progress.begin("Laying out the pages", until=1)
    pages = invoker.call(partial(PdfPages, report.title), progress)
    try:
        for block in report.blocks:
            invoker.call(partial(pages.add, block), progress)
        steps = invoker.call(pages.paint_steps, progress)
        for step in steps:
            invoker.call(step, progress)
            progress.advance(1 / len(steps))
        return invoker.call(pages.close, progress)
    finally:
        invoker.post(pages.close)


@dataclass(frozen=True)
class Strip:
    """A part of a block that no page break may cut."""

    content: QTextDocument | FigureRow
    top: float
    bottom: float
    room_above: float = 0
    holds_next: bool = False
    header: "Strip | None" = None
    """Of its table, to repeat if a page starts here."""

    @property
    def height(self) -> float:
        return self.bottom - self.top


Page = list[tuple[float, Strip]]
"""Each strip, with how far down it is."""


def strips_of(block: Block, font: QFont, follows_heading: bool) -> list[Strip]:
    if isinstance(block, FigureRow):
        return [Strip(block, 0, max(each.height for each in block.figures), _ROOM_ABOVE_FIGURES)]
    if not (markup := html_of(block)):
        return []
    text = QTextDocument()
    text.setDefaultFont(font)
    text.setUseDesignMetrics(True)
    text.setDocumentMargin(0)
    text.setIndentWidth(20)
    text.setDefaultStyleSheet(STYLE)
    text.setTextWidth(WIDTH)
    text.setHtml(f"<body>{markup}</body>")
    level = block.level if isinstance(block, Heading) else 0
    spans = list(pairwise(_edges(text)))
    is_short = spans[-1][1] - spans[0][0] <= _TALLEST_KEPT_WHOLE
    introduces = level > 0 or (follows_heading and isinstance(block, Paragraph) and not block.look)
    header = Strip(text, *spans[0]) if isinstance(block, Table) else None
    last = len(spans) - 1
    return [
        Strip(
            text,
            top,
            bottom,
            room_above=0 if at else _ROOM_ABOVE[level],
            holds_next=introduces if at == last else is_short or at in (0, 1, last - 1),
            header=header if at else None,
        )
        for at, (top, bottom) in enumerate(spans)
    ]


def paginate(strips: Iterable[Strip], height: float) -> list[Page]:
    pages: list[Page] = [[]]
    down = 0.0
    for group in _kept_together(strips):
        needed = sum(strip.room_above + strip.height for strip in group)
        for strip in group:
            # A group that is taller than a page has to be parted after all.
            reach = needed if strip is group[0] and needed < height else strip.height
            if pages[-1] and down + reach > height:
                pages.append([(0, strip.header)] if strip.header else [])
                down = strip.header.height if strip.header else 0
            down += strip.room_above if pages[-1] else 0
            _place(strip, down, pages[-1])
            down += strip.height
    return pages


def _place(strip: Strip, down: float, page: Page) -> None:
    """Strips that were neighbours are joined again, and so painted at once."""
    if page and page[-1][1].content is strip.content and page[-1][1].bottom == strip.top:
        down, above = page.pop()
        strip = replace(above, bottom=strip.bottom)
    page.append((down, strip))


def _kept_together(strips: Iterable[Strip]) -> Iterator[list[Strip]]:
    group = []
    for strip in strips:
        group.append(strip)
        if not strip.holds_next:
            yield group
            group = []
    yield group


def _edges(text: QTextDocument) -> list[float]:
    """Where it may be cut: at its ends, and between a table's rows or a list's items."""
    layout, end = text.documentLayout(), text.size().height()
    for frame in text.rootFrame().childFrames():
        if isinstance(frame, QTextTable):
            cells = (frame.cellAt(row, 0).firstCursorPosition() for row in range(frame.rows()))
            tops = [layout.blockBoundingRect(cell.block()).top() for cell in cells]
            tops[0] = min(tops[0], layout.frameBoundingRect(frame).top() + _ABOVE_A_CELLS_TEXT)
            return [*(top - _ABOVE_A_CELLS_TEXT for top in tops), end]
    blocks = map(text.findBlockByNumber, range(text.blockCount()))
    areas = [layout.blockBoundingRect(block) for block in blocks]
    return [*(area.top() for area in areas), areas[-1].bottom()]


class PdfPages:
    """For the window's thread alone. `close` must be called, whatever happens."""

    def __init__(self, title: str) -> None:
        self._title, self._buffer = one_line(title), QBuffer()
        self._buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        self._writer = writer = QPdfWriter(self._buffer)
        is_american = QLocale().measurementSystem() == QLocale.MeasurementSystem.ImperialUSSystem
        paper = QPageSize.PageSizeId.Letter if is_american else QPageSize.PageSizeId.A4
        writer.setPageSize(QPageSize(paper))
        writer.setPageMargins(QMarginsF())
        writer.setResolution(_PIXELS_TO_AN_INCH)
        writer.setTitle(self._title)
        writer.setCreator(f"NSOM {__version__}")
        self._height = writer.height() - _TOP - _BOTTOM
        self._font = QFont()
        self._font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        self._font.setPixelSize(12)
        self._painter = QPainter()
        self._strips: list[Strip] = []
        self._follows_heading = False

    def add(self, block: Block) -> None:
        if isinstance(block, Heading) and block.level == 2 and self._strips:
            self._strips[-1] = replace(self._strips[-1], holds_next=False)
        self._strips += strips_of(block, self._font, self._follows_heading)
        self._follows_heading = isinstance(block, Heading)

    def paint_steps(self) -> list[Callable[[], None]]:
        """The steps that paint what was added."""
        pages = paginate(self._strips, self._height)
        steps: list[Callable[[], None]] = []
        for number, page in enumerate(pages, 1):
            steps.append(self._turn_page)
            steps += (partial(self._paint_strip, strip, _TOP + down) for down, strip in page)
            steps.append(partial(self._paint_footer, f"Page {number} of {len(pages)}"))
        return steps

    def close(self) -> bytes:
        if self._painter.isActive():
            self._painter.end()
        self._strips = []
        return bytes(self._buffer.data().data())

    def _turn_page(self) -> None:
        painter = self._painter
        if painter.isActive():
            self._writer.newPage()
        else:
            painter.begin(self._writer)
            painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
            painter.translate((self._writer.width() - WIDTH) / 2, 0)

    def _paint_strip(self, strip: Strip, down: float) -> None:
        if isinstance(strip.content, FigureRow):
            self._paint_figures(strip.content, down)
            return
        painter, area = self._painter, QRectF(0, strip.top, WIDTH, strip.height)
        context = QAbstractTextDocumentLayout.PaintContext()
        context.clip = area.adjusted(0, 1, 0, -1)  # or the neighbours' text would be there, unseen
        painter.save()
        painter.translate(0, down - strip.top)
        painter.setClipRect(area)
        strip.content.documentLayout().draw(painter, context)
        painter.restore()

    def _paint_figures(self, row: FigureRow, down: float) -> None:
        left = 0
        self._painter.setFont(self._font)
        for each in row.figures:
            area = QRectF(left, down, each.width, each.height)
            QSvgRenderer(each.svg.encode()).render(self._painter, area)
            left += each.width

    def _paint_footer(self, number: str) -> None:
        painter, font = self._painter, QFont(self._font)
        font.setPixelSize(10)
        painter.setFont(font)
        painter.setPen(LIGHT.muted)
        area = QRectF(0, self._writer.height() - _FOOTER, WIDTH, 20)
        room = WIDTH - _ROOM_FOR_PAGE_NUMBER
        title = painter.fontMetrics().elidedText(self._title, Qt.TextElideMode.ElideMiddle, room)
        painter.drawText(area, Qt.AlignmentFlag.AlignLeft, title)
        painter.drawText(area, Qt.AlignmentFlag.AlignRight, number)
