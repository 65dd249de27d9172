"""The open sheet, with its bar, its legend and a line on the cell under the cursor."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from nsom_engine.report.wording import column_nouns
from nsom_engine.support.wording import shortened
from nsom_gui.common.widgets import ElidedLabel, button, column, label, row, with_look, with_tip
from nsom_gui.document.document import Document
from nsom_gui.document.marks import is_gap
from nsom_gui.sheet.bar import SheetBar, SheetMenus
from nsom_gui.sheet.clipboard import plain_texts
from nsom_gui.sheet.commands import SheetCommands
from nsom_gui.sheet.editor import CellEditor
from nsom_gui.sheet.edits import Edits
from nsom_gui.sheet.legend import MarkLegend
from nsom_gui.sheet.model import RowSort
from nsom_gui.sheet.view import SheetView


class MessageBar(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.words = label(wrap=True)
        self.words.setMinimumWidth(1)
        self._stays = False
        close = button("✕", self.hide, "flat")
        close.setAccessibleName("Close this remark")
        layout = row(self.words, close, margins=(10, 2, 4, 2))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        with_look(self, "note").hide()

    @property
    def text(self) -> str:
        return "" if self.isHidden() else self.words.text()

    def say(self, text: str, look: str = "note", stays: bool = False) -> None:
        """One that stays is not put away when the cursor moves."""
        self._stays = stays
        self.words.setText(text)
        with_look(self, look).show()

    def put_away(self) -> None:
        if not self._stays:
            self.hide()


_LONGEST_LINE = 600


class SheetPane(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._commands: SheetCommands | None = None
        self._is_choosing = False
        self.bar, self.view, self.remark = SheetBar(), SheetView("Sheet"), MessageBar()
        self.editor, self.edits = CellEditor(self.view), Edits(document, self.view)
        self.legend = MarkLegend(self.view)
        self.way_back = with_tip(
            button("", self._show_as_in_file, "link"), "Show the whole sheet, in the file’s order."
        )
        self.cell_line = ElidedLabel(look="muted")
        self.cell_line.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        footer = row(self.legend, self.way_back, self.cell_line, spacing=8, margins=(4, 2, 10, 2))
        self.cell_line.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        footer.setStretchFactor(self.cell_line, 1)
        self.setLayout(column(self.bar, self.view, self.remark, footer, spacing=0))
        document.result_changed.connect(self._leave_original)
        for signal in (document.sheet_changed, document.survey_changed, document.result_changed):
            signal.connect(self._show_contents)
        document.sheet_changed.connect(self._on_sheet)
        document.selection_changed.connect(self._show_selection)
        document.selection_changed.connect(self._put_remark_away)
        document.work_changed.connect(self.remark.hide)
        document.cautioned.connect(partial(self.remark.say, look="caution", stays=True))
        self.edits.done.connect(self.remark.say)
        self.edits.refused.connect(self._refuse)
        self.view.chosen.connect(self._on_chosen)
        self.view.typed.connect(self.type_over)
        self.view.doubleClicked.connect(lambda: self.type_over())
        self.bar.looks.changed.connect(lambda: self.show_look(self.bar.looks.value))
        self.bar.found.connect(lambda at: document.select((at,), document.selection.row))
        self.bar.not_found.connect(lambda text: self._refuse(f"No name has “{shortened(text)}”."))
        self.bar.left.connect(self.view.setFocus)

    def offer(self, commands: SheetCommands) -> None:
        self._commands = commands
        self.bar.offer(commands)
        SheetMenus(self._document, self.view, commands)
        self._show_ordering()

    def show_look(self, key: str) -> None:
        self.editor.cancel()
        self.bar.looks.show_value(key)
        self._show_contents()

    def arrange(self, **changes: Any) -> None:
        """Takes fields of `Ordering` by name."""
        view = self.view
        view.show_contents(view.contents, replace(view.sheet_model.ordering, **changes))
        if view.current_cell is None:
            view.go_to(view.sheet_model.index(max(view.rowAt(0), 0), 0))
        self._on_chosen()
        self._show_ordering()

    def toggle_only_gaps(self) -> None:
        self.arrange(only_gaps=not self.view.sheet_model.ordering.only_gaps, revealed=frozenset())
        if not len(self.view.sheet_model.columns):
            self.arrange(only_gaps=False)
            self._refuse(f"No {column_nouns(self._document.survey)[0]} has a gap to fill.")

    def sort_rows(self, is_descending: bool) -> None:
        if self.view.contents and (cell := self.view.current_cell):
            self.arrange(rows_by=RowSort.of(self.view.contents, cell[1], is_descending))
            self.view.go_to(self.view.currentIndex().siblingAtRow(0))

    def unsort(self) -> None:
        self.arrange(rows_by=None, columns_by="file")

    def go_to_gap(self, step: int) -> None:
        if not self.view.go_to_next(is_gap, step):
            self._refuse("There is no gap to fill.")

    def type_over(self, typed: str = "") -> None:
        if (cell := self.view.current_cell) is None:
            return
        if reason := self.edits.refusal_to_type(cell):
            self._refuse(reason)
            return
        if self.bar.looks.value == "original":
            self.show_look("filled")
        text = typed or plain_texts(self._document.contents, np.array(cell[:1]), cell[1])[0]
        self.editor.begin(text, bool(typed), partial(self.edits.enter, cell))

    def _refuse(self, reason: str) -> None:
        self.remark.say(reason, "caution")

    def _show_as_in_file(self) -> None:
        self.arrange(rows_by=None, columns_by="file", only_gaps=False)

    def _leave_original(self) -> None:
        """Or a run, or a paste, would seem to have done nothing."""
        if self.bar.looks.value == "original":
            self.bar.looks.show_value("filled")

    def _on_sheet(self) -> None:
        names = list(map(str, self._document.sheet.frame.columns))
        self.bar.list_names(names, column_nouns(self._document.survey)[0])
        self.bar.finder.clear()

    def _show_contents(self) -> None:
        contents, look = self._document.contents, self.bar.looks.value
        self.view.painter.shows_heat = look == "heat"
        self.view.show_contents(contents.original if look == "original" else contents)
        self.legend.refresh()
        self._show_selection()
        self._show_ordering()

    def _show_ordering(self) -> None:
        model, commands = self.view.sheet_model, self._commands
        ordering, words = model.ordering, ["Sorted"] * model.ordering.is_sorted
        if ordering.only_gaps and model.contents:
            words.append(f"{len(model.columns):,} of {model.contents.width:,} shown")
        self.way_back.setText(f"{', '.join(words)} ✕")
        self.way_back.setVisible(bool(words))
        if commands:
            commands.only_gaps.setChecked(ordering.only_gaps)
            commands.looks[self.bar.looks.value].setChecked(True)

    def _show_selection(self) -> None:
        selection, view = self._document.selection, self.view
        ordering = view.sheet_model.ordering
        if self._is_choosing:
            view.highlight_rows(())
        else:
            if hidden := set(selection.columns).difference(view.sheet_model.columns.tolist()):
                revealed = ordering.revealed | hidden
                view.show_contents(view.contents, replace(ordering, revealed=revealed))
                self._show_ordering()
            view.follow(selection.columns, selection.row)
            view.highlight_rows(selection.rows)
        self._describe_cell()

    def _on_chosen(self) -> None:
        if cell := self.view.current_cell:
            self._is_choosing = True
            self._document.select(self.view.chosen_columns, cell[0])
            self._is_choosing = False
            self._describe_cell()
        self._put_remark_away()

    def _put_remark_away(self) -> None:
        if not self.view.is_moving_on:
            self.remark.put_away()

    def _describe_cell(self) -> None:
        cell, contents = self.view.current_cell, self._document.contents
        if cell is None:
            self.cell_line.say("")
            return
        place = shortened(contents.place(*cell), 60)
        story = shortened(contents.explanation(*cell), _LONGEST_LINE)
        self.cell_line.say(f"{place}: {story}", brief=story)
