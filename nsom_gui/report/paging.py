"""Cuts the report's parts into strips, and deals the strips onto pages.

Qt's own paging parts a heading from its text, and cuts through the rows of a table.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from PySide6.QtGui import QFont, QTextDocument, QTextTable

from nsom_gui.report.markup import STYLE, WIDTH

_ROOM_ABOVE = {0: 7, 1: 0, 2: 22, 3: 12}
"""By the level of heading."""
_ABOVE_A_CELLS_TEXT = 3
_TALLEST_KEPT_WHOLE = 200


@dataclass(frozen=True)
class Strip:
    text: QTextDocument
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


def strips_of(part: str, font: QFont, follows_heading: bool) -> list[Strip]:
    text = QTextDocument()
    text.setDefaultFont(font)
    text.setUseDesignMetrics(True)
    text.setDocumentMargin(0)
    text.setIndentWidth(20)
    text.setDefaultStyleSheet(STYLE)
    text.setTextWidth(WIDTH)
    text.setHtml(f"<body>{part}</body>")
    level = text.begin().blockFormat().headingLevel()
    spans = list(pairwise(_edges(text)))
    is_short = spans[-1][1] - spans[0][0] <= _TALLEST_KEPT_WHOLE
    introduces = level > 0 or (follows_heading and part.startswith("<p>"))
    header = Strip(text, *spans[0]) if "<thead>" in part else None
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


def dealt(strips: Iterable[Strip], height: float) -> list[Page]:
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
    if page and page[-1][1].text is strip.text and page[-1][1].bottom == strip.top:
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
