"""The open sheet, with its legend and a line on the cell under the cursor."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from nsom_gui.document import Document
from nsom_gui.plain_text import shortened
from nsom_gui.sheet.legend import MarkLegend
from nsom_gui.sheet.view import SheetView
from nsom_gui.widgets import ElidedLabel, column, row

_LONGEST_LINE = 600


class SheetPane(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._is_choosing = False
        self.view = SheetView("Sheet")
        self.legend = MarkLegend(self.view)
        self.cell_line = ElidedLabel(look="muted")
        self.cell_line.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        footer = row(self.legend, self.cell_line, spacing=12, margins=(4, 2, 10, 2))
        self.setLayout(column(self.view, footer, spacing=0))
        for signal in (document.sheet_changed, document.survey_changed, document.result_changed):
            signal.connect(self._show_contents)
        document.selection_changed.connect(self._show_selection)
        self.view.chosen.connect(self._on_chosen)

    def offer(self, commands: object) -> None:
        pass

    def _show_contents(self) -> None:
        self.view.show_contents(self._document.contents)
        self.legend.refresh()
        self._show_selection()

    def _show_selection(self) -> None:
        selection = self._document.selection
        if not self._is_choosing:
            self.view.follow(selection.columns, selection.row)
        self._describe_cell()

    def _on_chosen(self) -> None:
        if (current := self.view.currentIndex()).isValid():
            self._is_choosing = True
            self._document.select(self.view.chosen_columns, current.row())
            self._is_choosing = False

    def _describe_cell(self) -> None:
        current, contents = self.view.currentIndex(), self.view.contents
        if contents is None or not current.isValid():
            self.cell_line.say("")
            return
        cell = current.row(), current.column()
        place = shortened(contents.place(*cell), 60)
        self.cell_line.say(shortened(f"{place}: {contents.explanation(*cell)}", _LONGEST_LINE))
