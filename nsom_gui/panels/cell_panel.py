"""Explains the current cell. The words come at once, and the reasons from a worker."""

from functools import partial
from numbers import Real

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from nsom_engine.explaining import Explanation, explain
from nsom_engine.report.plot_data import span_of
from nsom_engine.settings import Cell, Quantity
from nsom_engine.support.arrays import Floats
from nsom_engine.support.wording import shortened
from nsom_gui.common.faults import guarded
from nsom_gui.common.plain_text import as_caption
from nsom_gui.common.tasks import Derived
from nsom_gui.common.theme import theme
from nsom_gui.common.widgets import (
    ElidedLabel,
    button,
    column,
    emphasised,
    label,
    row,
    with_look,
    with_tip,
)
from nsom_gui.document.document import Document
from nsom_gui.panels.cell_actions import CellActions
from nsom_gui.panels.cell_reasons import Line, ReasonList, sections_of
from nsom_gui.panels.cell_summary import CellSummary, summary_of
from nsom_gui.panels.panel import Panel
from nsom_gui.plots.style import NO_LINE, Style, hand_set_style

_BINS, _BARS_HEIGHT, _TRACK_HEIGHT, _INSET = 32, 22, 14, 7
_TAIL = 0.01
_NARROWEST_IN_DIGITS = 30
_MILLISECONDS_OF_PATIENCE = 150
_NEAR_ROWS = 12


class Strip(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(_BARS_HEIGHT + _TRACK_HEIGHT + self.fontMetrics().height())
        self.setAccessibleName("The value among the column’s reported values")
        with_tip(self, "The grey bars show how the reported values around this cell are spread.")
        self.ends = 0.0, 1.0
        self.captions = "", ""
        self.interval: tuple[float, float] | None = None
        self.marks: list[tuple[float, Style]] = []
        self._heights: Floats = np.zeros(_BINS)

    def show_values(
        self,
        reported: Floats,
        interval: tuple[float, float] | None,
        marks: list[tuple[float, Style]],
    ) -> None:
        usual = np.quantile(reported, [_TAIL, 1 - _TAIL], method="nearest") if reported.size else ()
        self.ends = span_of(np.array([*usual, *(interval or ()), *(at for at, _ in marks)]))
        bins = np.floor(self._share(reported) * (_BINS - 1e-9))
        counts = np.bincount(bins[(bins >= 0) & (bins < _BINS)].astype(int), minlength=_BINS)
        self._heights = counts / max(counts.max(), 1)
        self.interval, self.marks = interval, marks
        self.update()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        colours, room = theme().colours, self.width() - 2 * _INSET
        middle = _BARS_HEIGHT + _TRACK_HEIGHT / 2 + 1

        def across(value: float) -> float:
            return _INSET + room * float(self._share(np.array(value)))

        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for at, height in enumerate(_BARS_HEIGHT * self._heights):
                bar = QRectF(
                    _INSET + at * room / _BINS, _BARS_HEIGHT - height, room / _BINS - 1, height
                )
                painter.fillRect(bar, colours.tint(colours.muted, 0.35))
            painter.fillRect(QRectF(_INSET, middle - 0.5, room, 1), QColor(colours.line))
            if self.interval is not None:
                left, right = map(across, self.interval)
                band = QRectF(left, middle - 4, max(right - left, 1), 8)
                painter.fillRect(band, colours.tint(colours.orange, 0.5))
            for value, style in self.marks:
                centre = QPointF(across(value), middle)
                style.paint_sample(painter, QRectF(centre, centre))
            painter.setPen(QColor(colours.muted))
            sides = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight
            area = self.rect().adjusted(_INSET, 0, -_INSET, 0)
            for side, caption in zip(sides, self.captions, strict=True):
                painter.drawText(area, side | Qt.AlignmentFlag.AlignBottom, caption)

    def _share(self, values: Floats) -> Floats:
        low, high = self.ends
        with np.errstate(all="ignore"):
            return np.nan_to_num((values - low) / (high - low))


# The last cell's reasons stay this long, so that the list does not blink between two fills.


class CellPanel(Panel):
    dismissed = Signal()

    def __init__(self, document: Document) -> None:
        changes = document.selection_changed, document.survey_changed
        super().__init__(document, *changes, document.findings.arrived)
        self.setAccessibleName("Cell")
        self.setMinimumWidth(_NARROWEST_IN_DIGITS * self.fontMetrics().horizontalAdvance("0"))
        self.name, self.place = emphasised(ElidedLabel()), ElidedLabel(look="muted")
        self.headline, self.state = emphasised(ElidedLabel(), 1.7), ElidedLabel()
        self.range, self.strip = ElidedLabel(), Strip()
        self.words = label(look="muted", wrap=True)
        self.words.setMinimumWidth(1)
        self.words.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.reasons, self.actions_bar = ReasonList(), CellActions(document)
        self.reasons.followed.connect(self._follow)
        self.back = button("", self._go_back, "link")
        self.back.setMinimumWidth(1)
        self.hide_button = with_tip(button("×", self.dismissed.emit, "flat"), "Hide the Cell panel")
        self.hide_button.setAccessibleName("Hide the Cell panel")
        self._detour: tuple[Cell, Cell] | None = None
        self._explanation: Derived[Explanation] = Derived(self)
        self._explanation.arrived.connect(self.refresh)
        self._explanation.failed.connect(
            partial(document.failed.emit, "The fill could not be explained")
        )
        document.sheet_changed.connect(self._start_afresh)
        self._patience = QTimer(self, singleShot=True, interval=_MILLISECONDS_OF_PATIENCE)
        self._patience.timeout.connect(partial(self._say_in_list, "Finding the reasons…"))

        above = column(row(self.name, self.hide_button), self.place, 4, spacing=1)
        for part in (self.headline, self.state, self.range, self.strip):
            above.addWidget(part)
        above.addSpacing(4)
        above.addWidget(self.words)
        above.setContentsMargins(3, 0, 0, 0)
        whole = column(above, spacing=4, margins=(8, 6, 8, 8))
        whole.addWidget(self.reasons, 1)
        whole.addWidget(self.back)
        whole.addWidget(self.actions_bar)
        self.set_content(whole)

    def draw(self) -> None:
        document, selection = self.document, self.document.selection
        if selection.row is None or selection.column is None:
            self.say("Select a cell to see what it holds, and why.")
            return
        self.say("")
        cell = selection.row, selection.column
        story = summary_of(document, cell)
        self._name_cell(cell)
        with_look(self.headline, "muted" if story.is_faded else "").say(story.headline)
        self.state.say(story.state)
        self.words.setText("\n".join(story.sentences))
        self._draw_range(cell, story)
        self._draw_reasons(cell, story)
        self.actions_bar.offer(cell)
        if self._detour is not None and self._detour[1] != cell:
            self._detour = None
        if self._detour is not None:
            origin = shortened(document.contents.place(*self._detour[0]), 28)
            self.back.setText(as_caption(f"← Back to {origin}"))
        self.back.setVisible(self._detour is not None)

    def _name_cell(self, cell: Cell) -> None:
        name, address = self.document.contents.row_name(cell[0]), self.document.sheet.address(*cell)
        self.name.say(shortened(self.document.column_name(cell[1]), 300))
        self.place.say(
            name[:1].upper() + name[1:] + f", cell {address} of the file" * bool(address)
        )

    def _draw_range(self, cell: Cell, story: CellSummary) -> None:
        document, colours = self.document, theme().colours
        self.range.setVisible(story.interval is not None)
        if story.interval is not None:
            lower, upper = (document.sheet.show(end, cell[1]) for end in story.interval)
            share = f"{100 * document.settings.coverage:g}%"
            meaning = f"The prediction interval: it should hold the true value {share} of the time."
            self.range.say(f"{share} range: {lower} to {upper}", meaning)
        styles = [Style(colours.orange, NO_LINE, "d", size=12, is_hollow=True)] * 2
        if cell in document.contents.own:
            styles = [Style(colours.muted, NO_LINE, "d", size=9, is_hollow=True), hand_set_style()]
        elif story.estimate is None:
            styles[1] = Style(colours.blue, NO_LINE, "o", size=9)
        elif story.estimate != story.value:
            styles[0] = Style(colours.muted, NO_LINE, "d", size=9, is_hollow=True)
        marks = [
            (float(value), style)
            for value, style in zip((story.estimate, story.value), styles, strict=True)
            if isinstance(value, Real) and np.isfinite(float(value))
        ]
        has_picture = bool(marks) and document.holds_numbers(cell[1])
        self.strip.setVisible(has_picture)
        if has_picture:
            self.strip.show_values(self._reported_around(cell), story.interval, marks)
            low, high = (
                shortened(document.sheet.show(end, cell[1]), 14) for end in self.strip.ends
            )
            self.strip.captions = low, high

    def _reported_around(self, cell: Cell) -> Floats:
        """A NAV is compared with its neighbours in time, since years away it was elsewhere."""
        survey = self.document.survey
        values: Floats = survey.values[:, cell[1]]
        if survey.index.has_time and survey.quantities[cell[1]] in (Quantity.LEVEL, Quantity.RATE):
            values = values[max(cell[0] - _NEAR_ROWS, 0) : cell[0] + _NEAR_ROWS + 1]
        return values[np.isfinite(values)]

    def _draw_reasons(self, cell: Cell, story: CellSummary) -> None:
        best, derived = self.document.results.best, self._explanation
        if best is None or story.estimate is None:
            self._patience.stop()
            self.reasons.show_sections([])
            return
        # One at a time, or a held arrow key would start a thread for every cell that it passes.
        is_busy = derived.tasks.is_busy
        found = None if is_busy else derived.ask((best, cell), partial(explain, best, *cell))
        if found is not None:
            self._patience.stop()
            self.reasons.show_sections(sections_of(self.document, cell, found))
        elif not derived.tasks.is_busy:
            self._patience.stop()
            self._say_in_list("No reasons were found.")
        elif not self._patience.isActive():
            self._patience.start()

    def _say_in_list(self, words: str) -> None:
        self.reasons.show_sections([(Line(""), [Line(words)])])

    def _follow(self, cell: Cell) -> None:
        now = self.document.selection
        if now.row is not None and now.column is not None and cell != (now.row, now.column):
            self._detour = (now.row, now.column), cell
            self.document.select((cell[1],), cell[0])

    def _go_back(self) -> None:
        if self._detour is not None:
            row, column = self._detour[0]
            self.document.select((column,), row)

    def _start_afresh(self) -> None:
        self._detour = None
        self._explanation.forget()
        self.reasons.show_sections([])
