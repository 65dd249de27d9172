"""Every guess about a file, beside a preview that follows each change."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QSize, Qt, QTimer
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFrame,
    QHeaderView,
    QStackedWidget,
    QTableView,
    QTabWidget,
    QWidget,
)

from nsom_engine.reading import Source
from nsom_engine.reading.cells.addresses import column_letters
from nsom_engine.reading.cells.grid import Grid
from nsom_engine.reading.options import Ambiguous, ReadOptions
from nsom_engine.settings import Role
from nsom_engine.support.errors import NsomError
from nsom_engine.support.wording import shortened
from nsom_gui.common.faults import guarded
from nsom_gui.common.plain_text import as_window_title
from nsom_gui.common.tables import ROOT, Index
from nsom_gui.common.widgets import (
    STRETCH,
    Dropdown,
    button,
    column,
    emphasised,
    empty_out,
    framed,
    label,
    row,
    scrolling,
)
from nsom_gui.common.words import role_choices
from nsom_gui.dialogs.reading_fields import ReadingFields
from nsom_gui.document.contents import Contents
from nsom_gui.document.document import READING, Document
from nsom_gui.document.origin import Opened, Origin, answers_to
from nsom_gui.sheet.legend import MarkLegend
from nsom_gui.sheet.view import SheetView

_DISPLAY = int(Qt.ItemDataRole.DisplayRole)


class _Cells(QAbstractTableModel):
    grid: Grid | None = None

    def rowCount(self, parent: Index = ROOT) -> int:
        return self.grid.height if self.grid else 0

    def columnCount(self, parent: Index = ROOT) -> int:
        return self.grid.width if self.grid else 0

    @guarded
    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if self.grid is None or role != _DISPLAY:
            return None
        return shortened(self.grid.text(index.row(), index.column()), 200)

    @guarded
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role != _DISPLAY:
            return None
        is_across = orientation == Qt.Orientation.Horizontal
        return column_letters(section) if is_across else str(section + 1)


class FileView(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self._cells = _Cells(self)
        self.setModel(self._cells)
        self.setAccessibleName("The file itself")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)

    def show_file(self, source: Source | None, sheet_name: str | None) -> None:
        """Shows what the reader has already parsed, which it does even for a file it refuses."""
        grids = dict(source.grids) if source else {}
        grid = grids.get(sheet_name) or next(reversed(grids.values()), None)
        if grid is not self._cells.grid:
            self._cells.beginResetModel()
            self._cells.grid = grid
            self._cells.endResetModel()

    def keyboardSearch(self, search: str) -> None:
        """Qt would go through a whole column in search of the letter typed."""


_MILLISECONDS_TO_FINISH_TYPING = 250
_USUAL_SIZE = QSize(1120, 660)
_FIELDS_WIDTH_IN_DIGITS = 46
_MOST_NOTES = 4
# Roles go by position, so they mean nothing once the columns are other columns.
_MOVE_THE_COLUMNS = ("delimiter", "layout", "first_column", "date_columns", "name_columns")


class ReadingOptionsDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        document: Document,
        origin: Origin,
        options: ReadOptions,
        show: Callable[[Opened], None],
    ) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(as_window_title(f"Reading options for {origin.name}"))
        self._document, self._origin, self._show = document, origin, show
        self._roles = dict(options.roles)
        self._before = document.opened if document.has_sheet else None
        self._first_options = options
        self.previewed: Opened | None = None
        """The reading that matches the fields, once there is one."""
        self._timer = QTimer(self, singleShot=True, interval=_MILLISECONDS_TO_FINISH_TYPING)
        self._timer.timeout.connect(self._read)

        self.fields = ReadingFields()
        self.fields.edited.connect(self._on_edited)
        choices = scrolling(framed(column(self.fields, STRETCH, margins=(0, 0, 10, 0))))
        choices.setFixedWidth(_FIELDS_WIDTH_IN_DIGITS * self.fontMetrics().horizontalAdvance("0"))
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.use_button = self.buttons.addButton(
            "Read it this way", self.buttons.ButtonRole.AcceptRole
        )
        self.use_button.setDefault(True)
        self.buttons.accepted.connect(self._use)
        self.buttons.rejected.connect(self.reject)
        self.finished.connect(self._stop)
        self.reset_button = button("Guess everything again", self._reset, "link")
        self.loss = label(look="muted")
        foot = row(self.reset_button, STRETCH, self.loss, self.buttons, spacing=12)
        self.setLayout(column(row(choices, self._preview()), foot, margins=(12, 10, 12, 10)))
        self.resize(_USUAL_SIZE.boundedTo(self.screen().availableSize() * 0.9))

        source = origin.source
        self._is_text = source is None or source.format == "text"
        self.fields.show_kind(self._is_text, origin.sheet_names)
        self.fields.show_choices(options)
        self._await_reading()
        self._read()

    def _preview(self) -> QWidget:
        self.summary = emphasised(label(wrap=True))
        self.notes = label(look="muted", wrap=True)
        self.view = SheetView("Preview")
        self.view.chosen.connect(self._show_role)
        self.legend = MarkLegend(self.view)
        self.role = Dropdown("Role of the selected columns")
        self.role.setMinimumContentsLength(14)
        self.role.chosen.connect(self._on_role)
        below = row(
            self.legend, STRETCH, label("Selected column:"), self.role, margins=(0, 4, 0, 0)
        )
        self.problem = label(wrap=True)
        self._answers = row()
        trouble = column(STRETCH, self.problem, row(self._answers, STRETCH), STRETCH, spacing=12)
        trouble.setContentsMargins(40, 0, 40, 0)
        self._pages = QStackedWidget()
        self._pages.addWidget(framed(column(self.view, below, spacing=0)))
        self._pages.addWidget(framed(trouble, "paper"))
        self.file_view = FileView()
        self.tabs = QTabWidget()
        self.tabs.addTab(self._pages, "As read")
        self.tabs.addTab(self.file_view, "The file itself")
        return framed(column(self.summary, self.notes, self.tabs, spacing=4, margins=(6, 6, 0, 0)))

    def _on_edited(self, name: str) -> None:
        if name == "sheet":
            self._reset(self.fields.picked["sheet"].value)
            return
        if name in _MOVE_THE_COLUMNS:
            self._roles.clear()
        self._await_reading()
        self._timer.start(_MILLISECONDS_TO_FINISH_TYPING if name in self.fields.typed else 0)

    def _on_role(self, role: Role) -> None:
        self._roles |= dict.fromkeys(self.view.chosen_columns, role)
        self._on_edited("roles")

    def _reset(self, sheet: str | None = None) -> None:
        self._roles.clear()
        self.fields.show_choices(ReadOptions(sheet=sheet))
        self._on_edited("")

    def _answer(self, options: ReadOptions) -> None:
        self.fields.show_choices(options)
        self._on_edited("")

    def _await_reading(self) -> None:
        self._document.previews.cancel()
        self.previewed = None
        self.use_button.setEnabled(False)
        self.summary.setText("Reading…")

    def _read(self) -> None:
        try:
            options = ReadOptions(**self.fields.values(), roles=self._roles)
        except NsomError as error:
            self._show_problem(self._first_options, error)
            return
        self._document.previews.start(
            READING,
            partial(Opened.read, self._origin, options, self._before),
            self._show_reading,
            partial(self._show_problem, options),
        )

    def _show_reading(self, opened: Opened) -> None:
        self.previewed, sheet = opened, opened.sheet
        self.summary.setText(sheet.summary)
        notes = [shortened(note, 200) for note in sheet.notes[:_MOST_NOTES]]
        self.notes.setText("\n".join(notes))
        self.notes.setVisible(bool(notes))
        self.fields.show_kind(self._is_text, sheet.sheet_names)
        self.fields.show_guesses(sheet.options)
        columns = tuple(each for each in self.view.chosen_columns if each < sheet.frame.shape[1])
        self.view.show_contents(Contents(sheet, opened.survey))
        self.view.follow(columns or (0,), None)
        self._show_role()
        self.legend.refresh()
        self.file_view.show_file(sheet.source, sheet.options.sheet)
        self._pages.setCurrentIndex(0)
        self.use_button.setEnabled(True)
        loses_fills = self._document.completion is not None and not self._is_unchanged(opened)
        self.loss.setText("The gaps will need filling again." if loses_fills else "")

    def _show_problem(self, options: ReadOptions, error: Exception) -> None:
        if not isinstance(error, NsomError):
            self._document.failed.emit("The preview could not be made", error)
        self.summary.setText("The file cannot be read this way.")
        self.notes.hide()
        self.problem.setText(str(error))
        empty_out(self._answers)
        if isinstance(error, Ambiguous):
            self.summary.setText("The file can be read in two ways.")
            for words, answered in answers_to(error, options).items():
                self._answers.addWidget(button(words, partial(self._answer, answered)))
        self.file_view.show_file(self._origin.source, options.sheet)
        self._pages.setCurrentIndex(1)

    def _show_role(self) -> None:
        if (contents := self.view.contents) is not None:
            roles = {contents.survey.roles[each] for each in self.view.chosen_columns}
            self.role.offer(role_choices(roles))
            self.role.show_value(roles.pop() if len(roles) == 1 else None)

    def _is_unchanged(self, opened: Opened) -> bool:
        is_same_file = self._before is not None and self._before.origin is self._origin
        return is_same_file and opened.options == self._first_options

    def _use(self) -> None:
        if self.previewed is not None and not self._is_unchanged(self.previewed):
            self._show(self.previewed)
        self.accept()

    def _stop(self) -> None:
        self._timer.stop()
        self._document.previews.cancel()
