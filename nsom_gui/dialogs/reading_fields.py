"""A field for each of the reader's guesses. An empty or automatic one shows what was guessed."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from nsom_engine.reading.cells.addresses import column_letters, column_position
from nsom_engine.reading.options import DELIMITERS, Layout, ReadOptions
from nsom_engine.support.errors import SettingsError
from nsom_gui.common.widgets import Dropdown, Form, emphasised, label
from nsom_gui.common.words import yes_or_no

_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (cp1252)",
    "cp1250": "Central European (cp1250)",
    "cp1251": "Cyrillic (cp1251)",
    "cp1253": "Greek (cp1253)",
    "cp1254": "Turkish (cp1254)",
    "mac-roman": "Mac Roman",
    "cp932": "Japanese (cp932)",
    "gb18030": "Chinese (GB18030)",
    "big5": "Chinese (Big5)",
    "cp949": "Korean (cp949)",
}


def _row(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text) or not int(text):
        raise ValueError("a row’s number, such as 4")
    return int(text)


def _column(text: str) -> int:
    if re.fullmatch(r"[A-Za-z]{1,3}", text):
        return column_position(text) + 1
    if not re.fullmatch(r"[0-9]{1,9}", text) or not int(text):
        raise ValueError("a column’s letter, such as B")
    return int(text)


def _letters(column: int) -> str:
    return column_letters(column - 1)


@dataclass(frozen=True)
class _Typed:
    caption: str
    tip: str
    read: Callable[[str], Any]
    write: Callable[[Any], str] = str
    separator: str = ""
    """Parts the items, in a field that holds several."""

    def value(self, text: str) -> Any:
        if not (text := text.strip()):
            return None
        if not self.separator:
            return self.read(text)
        items = [] if text.lower() == "none" else map(str.strip, text.split(self.separator))
        return tuple(self.read(item) for item in items if item)

    def text(self, value: Any) -> str:
        if value is None or not self.separator:
            return "" if value is None else self.write(value)
        return f"{self.separator} ".join(map(self.write, value)) or "none"


@dataclass(frozen=True)
class _Picked:
    caption: str
    tip: str
    choices: Mapping[Any, str]

    def text(self, value: Any) -> str:
        return self.choices.get(value, str(value))


_SECTIONS: dict[str, dict[str, _Typed | _Picked]] = {
    "The file": {
        "sheet": _Picked("Sheet", "The workbook’s sheet.", {}),
        "encoding": _Picked("Encoding", "Change it if names show odd letters.", _ENCODINGS),
        "delimiter": _Picked(
            "Separated by", "The delimiter.", {k: v.capitalize() for k, v in DELIMITERS.items()}
        ),
    },
    "The table": {
        "layout": _Picked("Layout", "", {each: each.label.capitalize() for each in Layout}),
        "header_rows": _Typed("Heading rows", "As in 4, or 1, 2, or none.", _row, str, ","),
        "first_row": _Typed("First row", "Of the data, below the headings.", _row),
        "last_row": _Typed("Last row", "Of the data, above totals and footnotes.", _row),
        "first_column": _Typed("First column", "Its letter in the file.", _column, _letters),
        "last_column": _Typed("Last column", "Its letter in the file.", _column, _letters),
        "date_columns": _Typed(
            "Dates in", "A column, or A, B for a year and a month.", _column, _letters, ","
        ),
        "name_columns": _Typed(
            "Names in", "The columns that name each row’s series.", _column, _letters, ","
        ),
    },
    "Numbers and dates": {
        "decimal": _Picked("Decimal mark", "", {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}),
        "day_first": _Picked("Date order", "", {True: "Day first", False: "Month first"}),
        "percent": _Picked(
            "Returns",
            "The unit of returns written without a % sign. It never changes a value.",
            {True: "1.2 is 1.2%", False: "0.012 is 1.2%"},
        ),
        "missing": _Typed(
            "Marks a gap", "Codes besides NA and the like, as in -99.99; tbc", str, str, ";"
        ),
        "not_missing": _Typed(
            "Is not a gap", "Usual marks that are no gap in this file, as in -; NA", str, str, ";"
        ),
    },
}
_FIELDS = {name: field for fields in _SECTIONS.values() for name, field in fields.items()}
_SWITCHES = {
    "add_absent": "Add the periods or lines that the file skips",
    "earlier_fills": "Tell earlier fills from reported values",
}


def options_in_words(options: ReadOptions) -> Iterator[tuple[str, str]]:
    """Those that have a value, as the fields show them."""
    for name, field in _FIELDS.items():
        value = getattr(options, name)
        if value is None or (value == () and name in ("missing", "not_missing", "name_columns")):
            continue
        yield field.caption, field.text(value)
    yield from ((text, yes_or_no(getattr(options, name))) for name, text in _SWITCHES.items())


class ReadingFields(QWidget):
    edited = Signal(str)
    """The name of the option."""

    def __init__(self) -> None:
        super().__init__()
        self.picked: dict[str, Dropdown] = {}
        self.typed: dict[str, QLineEdit] = {}
        self._sheet_names: tuple[str, ...] = ()
        self._form = Form()
        self._titles = {title: emphasised(label(title)) for title in _SECTIONS}
        for title, fields in _SECTIONS.items():
            self._titles[title].setContentsMargins(0, 6, 0, 0)
            self._form.addRow(self._titles[title])
            for name, field in fields.items():
                self._form.add(field.caption, field.tip, self._widget(name, field))
        self.switches = {name: QCheckBox(text) for name, text in _SWITCHES.items()}
        for name, box in self.switches.items():
            box.clicked.connect(lambda _=False, name=name: self.edited.emit(name))
            self._form.addRow(box)
        self.setLayout(self._form)

    def values(self) -> dict[str, Any]:
        """The fields of `ReadOptions`. Raises `SettingsError` for one that makes no sense."""
        values = {name: box.value for name, box in self.picked.items()}
        for name, field in _FIELDS.items():
            if isinstance(field, _Typed):
                try:
                    values[name] = field.value(self.typed[name].text())
                except ValueError as wanted:
                    raise SettingsError(f"“{field.caption}” takes {wanted}.") from None
        values["not_missing"] = values["not_missing"] or ()
        return values | {name: box.isChecked() for name, box in self.switches.items()}

    def show_choices(self, options: ReadOptions) -> None:
        for name, field in _FIELDS.items():
            value = getattr(options, name)
            if isinstance(field, _Typed):
                self.typed[name].setText(
                    field.text(value) if value != () or name != "not_missing" else ""
                )
            else:
                self._offer(name, field, value, None)
        for name, box in self.switches.items():
            box.setChecked(getattr(options, name))

    def show_guesses(self, resolved: ReadOptions) -> None:
        for name, field in _FIELDS.items():
            guess = getattr(resolved, name)
            if isinstance(field, _Typed):
                text = field.text(guess) if not self.typed[name].text() else ""
                self.typed[name].setPlaceholderText(f"{text} (guess)" if text else "Automatic")
            else:
                self._offer(name, field, self.picked[name].value, guess)

    def show_kind(self, is_text: bool, sheet_names: tuple[str, ...]) -> None:
        """Hide what does not apply to this kind of file."""
        self._sheet_names = sheet_names
        self._form.setRowVisible(self.picked["sheet"], len(sheet_names) > 1)
        for name in ("encoding", "delimiter"):
            self._form.setRowVisible(self.picked[name], is_text)
        self._form.setRowVisible(self._titles["The file"], is_text or len(sheet_names) > 1)

    def _offer(self, name: str, field: _Picked, chosen: Any, guess: Any) -> None:
        choices = {each: each for each in self._sheet_names} if name == "sheet" else field.choices
        if chosen is not None and chosen not in choices:
            choices = {**choices, chosen: str(chosen)}
        is_guessed = chosen is None and guess is not None
        automatic = f"{choices.get(guess, guess)} (guess)" if is_guessed else "Automatic"
        self.picked[name].offer({None: automatic, **choices})
        self.picked[name].show_value(chosen)

    def _widget(self, name: str, field: _Typed | _Picked) -> QWidget:
        if isinstance(field, _Picked):
            box = self.picked[name] = Dropdown(field.caption)
            box.chosen.connect(lambda: self.edited.emit(name))
            return box
        line = self.typed[name] = QLineEdit(placeholderText="Automatic")
        line.textEdited.connect(lambda: self.edited.emit(name))
        return line
