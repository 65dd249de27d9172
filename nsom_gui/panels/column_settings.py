"""What the chosen columns are for and what they measure: guesses that the user can change."""

from collections.abc import Iterable

from PySide6.QtWidgets import QLineEdit, QWidget

from nsom_engine.captions import QUANTITIES, limit_text
from nsom_engine.data.rhythms import Rhythm
from nsom_engine.reading.notation import Notation, typed_number
from nsom_engine.settings import Bounds, Quantity, Role
from nsom_gui.common.widgets import Dropdown, ElidedLabel, Form, column, emphasised, label, row
from nsom_gui.common.words import role_choices
from nsom_gui.document.document import Document

_OPEN: Bounds = (None, None)


class BoundsField(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._columns: tuple[int, ...] = ()
        self.lowest, self.highest = QLineEdit(), QLineEdit()
        for field, name in ((self.lowest, "Lowest fill"), (self.highest, "Highest fill")):
            field.setAccessibleName(name)
            field.editingFinished.connect(self._on_typed)
        self.problem = label(look="problem", wrap=True)
        ends = row(self.lowest, label("to"), self.highest)
        self.setLayout(column(ends, self.problem, spacing=2))
        for signal in (
            document.selection_changed,
            document.sheet_changed,
            document.settings_changed,
        ):
            signal.connect(self._show_bounds)

    def _show_bounds(self) -> None:
        document = self._document
        self._columns = columns = document.selection.columns
        every = {document.settings.bounds.get(each, _OPEN) for each in columns}
        shared = next(iter(every)) if len(every) == 1 else _OPEN
        for field, end in zip((self.lowest, self.highest), shared, strict=True):
            field.setPlaceholderText("Mixed" if len(every) > 1 else "None")
            field.setText("" if end is None else limit_text(end, self._notation))
        self.problem.hide()

    @property
    def _notation(self) -> Notation:
        return self._document.sheet.notation(self._columns[0])

    def _on_typed(self) -> None:
        fields = self.lowest, self.highest
        if not self._columns or not any(field.isModified() for field in fields):
            return
        try:
            lowest, highest = (self._typed(field.text()) for field in fields)
        except ValueError:
            self._refuse(f"Not used. Type a number, such as {limit_text(0.5, self._notation)}.")
            return
        if lowest is not None and highest is not None and lowest > highest:
            self._refuse("Not used. Put the lower limit first.")
            return
        bounds = None if (lowest, highest) == _OPEN else (lowest, highest)
        self._document.set_for_columns("bounds", self._columns, bounds)
        self._show_bounds()

    def _typed(self, text: str) -> float | None:
        is_in_percent = self._document.sheet.percent[self._columns[0]]
        return typed_number(text, self._notation, is_in_percent) if text.strip() else None

    def _refuse(self, advice: str) -> None:
        self.problem.setText(advice)
        self.problem.show()


_ROLE_TIP = "What the column is for. Select several columns to change them together."
_QUANTITY_TIP = (
    "What the numbers measure, which decides how they are filled. A rate may cross zero, counts "
    "get whole numbers, and codes and scales get only values that occur."
)
_BOUNDS_TIP = (
    "Bounds: no fill goes below the first number or above the second. Type them as they appear "
    "in the sheet. Reported values never change."
)
_COVERS_TIP = (
    "This series reports less often than the sheet. If each figure covers the whole time since the "
    "last, a new column beside it gets estimates for each row, which make up that figure."
)


class ColumnSettings(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.title = emphasised(ElidedLabel())
        self.role = Dropdown("Role")
        self.quantity = Dropdown("Holds")
        self._form = Form()
        self._form.add("Role", _ROLE_TIP, self.role)
        self._form.add("Holds", _QUANTITY_TIP, self.quantity)
        self.covers = Dropdown("Covers")
        self._form.add("Covers", _COVERS_TIP, self.covers)
        self.bounds = BoundsField(document)
        self._form.add("Limits", _BOUNDS_TIP, self.bounds)
        for field in (self.role, self.quantity, self.covers):
            field.setPlaceholderText("Mixed")
        self.setLayout(column(self.title, self._form))
        self.role.chosen.connect(self._on_role)
        self.quantity.chosen.connect(self._on_quantity)
        self.covers.chosen.connect(self._on_covers)
        for signal in (document.sheet_changed, document.survey_changed, document.selection_changed):
            signal.connect(self._refresh)
        document.settings_changed.connect(self._refresh)
        # A reading that was cancelled or refused leaves the role as it was.
        document.tasks.busy_changed.connect(self._refresh)

    def _on_role(self, role: Role) -> None:
        self._document.set_role(self._document.selection.columns, role)

    def _on_quantity(self, quantity: Quantity | None) -> None:
        self._document.set_for_columns("quantities", self._document.selection.columns, quantity)

    def _on_covers(self, periods: int | None) -> None:
        self._document.set_for_columns("covers", self._document.selection.columns, periods)

    def _refresh(self) -> None:
        document, columns = self._document, self._document.selection.columns
        if not columns:
            return
        survey, chosen = document.survey, document.settings.quantities
        name = document.column_name(columns[0])
        self.title.say(f"Column: {name}" if len(columns) == 1 else f"{len(columns):,} columns")
        roles = {survey.roles[each] for each in columns}
        self.role.offer(role_choices(roles))
        self.role.show_value(_shared(roles))
        # A role may need a new reading, which would stop the work under way.
        self.role.setEnabled(not document.tasks.is_busy)

        is_guessed = not any(each in chosen for each in columns)
        guess = _shared(survey.quantities[each] for each in columns) if is_guessed else _MIXED
        automatic = f"{QUANTITIES[guess]} (guess)" if isinstance(guess, Quantity) else "Automatic"
        self.quantity.offer({None: automatic, **QUANTITIES})
        self.quantity.show_value(_shared(chosen.get(each) for each in columns))
        self._form.setRowVisible(self.quantity, any(map(document.holds_numbers, columns)))
        rhythm = _shared(survey.rhythms.get(each) for each in columns)
        if isinstance(rhythm, Rhythm):
            self.covers.offer({None: "Not known: leave blank", **rhythm.answers})
        self.covers.show_value(_shared(document.settings.covers.get(each) for each in columns))
        self._form.setRowVisible(self.covers, isinstance(rhythm, Rhythm))
        self._form.setRowVisible(self.bounds, roles == {Role.NUMBER})


_MIXED = object()


def _shared(values: Iterable[object]) -> object:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else _MIXED
