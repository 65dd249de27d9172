"""Lays the report out on numbered pages. Each public method is one short step."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QBuffer, QLocale, QMarginsF, QRectF, Qt
from PySide6.QtGui import QAbstractTextDocumentLayout, QFont, QPageSize, QPainter, QPdfWriter

from nsom_engine import __version__
from nsom_gui.common.plain_text import one_line
from nsom_gui.common.theme import LIGHT
from nsom_gui.report.markup import WIDTH
from nsom_gui.report.paging import Strip, dealt, strips_of

_PIXELS_TO_AN_INCH = 96
_TOP, _BOTTOM, _FOOTER = 60, 72, 50
_ROOM_FOR_PAGE_NUMBER = 120


class Pages:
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

    def add(self, part: str) -> None:
        if part.startswith("<h2") and self._strips:
            self._strips[-1] = replace(self._strips[-1], holds_next=False)
        self._strips += strips_of(part, self._font, self._follows_heading)
        self._follows_heading = part.startswith("<h")

    def painting(self) -> list[Callable[[], None]]:
        """The steps that paint what was added."""
        pages = dealt(self._strips, self._height)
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
        painter, area = self._painter, QRectF(0, strip.top, WIDTH, strip.height)
        context = QAbstractTextDocumentLayout.PaintContext()
        context.clip = area.adjusted(0, 1, 0, -1)  # or the neighbours' text would be there, unseen
        painter.save()
        painter.translate(0, down - strip.top)
        painter.setClipRect(area)
        strip.text.documentLayout().draw(painter, context)
        painter.restore()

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
