"""The lowest and highest fill of the chosen columns, typed as the sheet shows its numbers."""

from math import isfinite

from PySide6.QtWidgets import QLineEdit, QWidget

from nsom_engine.reading.notation import Notation
from nsom_engine.settings import Bounds
from nsom_gui.common.widgets import column, label, row
from nsom_gui.model.document import Document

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
            field.setText("" if end is None else _written(end, self._notation))
        self.problem.hide()

    @property
    def _notation(self) -> Notation:
        return self._document.sheet.notation(self._columns[0])

    def _on_typed(self) -> None:
        fields = self.lowest, self.highest
        if not self._columns or not any(field.isModified() for field in fields):
            return
        try:
            lowest, highest = (_parsed(field.text(), self._notation) for field in fields)
        except ValueError:
            self._refuse(f"Not used. Type a number, such as {_written(0.5, self._notation)}.")
            return
        if lowest is not None and highest is not None and lowest > highest:
            self._refuse("Not used. Put the lower limit first.")
            return
        bounds = None if (lowest, highest) == _OPEN else (lowest, highest)
        self._document.set_for_columns("bounds", self._columns, bounds)
        self._show_bounds()

    def _refuse(self, advice: str) -> None:
        self.problem.setText(advice)
        self.problem.show()


def bounds_in_words(bounds: Bounds, notation: Notation) -> str:
    return " to ".join("none" if end is None else _written(end, notation) for end in bounds)


def _written(number: float, notation: Notation) -> str:
    digits = f"{number * (100 if notation.percent else 1):.12g}"
    return digits.replace(".", notation.mark) + "%" * notation.percent


def _parsed(text: str, notation: Notation) -> float | None:
    if not (digits := "".join(text.split()).replace("−", "-")):
        return None
    whole, mark, fraction = digits.removesuffix("%").partition(notation.mark)
    first, *groups = whole.split("," if notation.mark == "." else ".")
    # Or 1,5 would pass for 15.
    if any(len(group) != 3 for group in groups):
        raise ValueError(text)
    number = float("".join((first, *groups)) + "." * bool(mark) + fraction)
    if not isfinite(number):
        raise ValueError(text)
    return number / 100 if notation.percent else number
