"""A field for each of the reader's guesses. An empty or automatic one shows what was guessed."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from nsom_engine.captions import ChoiceField
from nsom_engine.reading.captions import FIELDS, SWITCHES, TypedField
from nsom_engine.reading.options import ReadOptions
from nsom_engine.support.errors import SettingsError
from nsom_gui.common.widgets import Dropdown, Form, emphasised, label

_TITLES = {"sheet": "The file", "layout": "The table", "decimal": "Numbers and dates"}
"""Of the form's sections, by the option that comes first in each."""


class ReadingFields(QWidget):
    edited = Signal(str)
    """The name of the option."""

    def __init__(self) -> None:
        super().__init__()
        self.picked: dict[str, Dropdown] = {}
        self.typed: dict[str, QLineEdit] = {}
        self._sheet_names: tuple[str, ...] = ()
        self._form = Form()
        self._titles = {name: emphasised(label(title)) for name, title in _TITLES.items()}
        for name, field in FIELDS.items():
            if title := self._titles.get(name):
                title.setContentsMargins(0, 6, 0, 0)
                self._form.addRow(title)
            self._form.add(field.caption, field.tip, self._widget(name, field))
        self.switches = {name: QCheckBox(each.caption) for name, each in SWITCHES.items()}
        for name, box in self.switches.items():
            box.clicked.connect(lambda _=False, name=name: self.edited.emit(name))
            self._form.addRow(box)
        self.setLayout(self._form)

    def values(self) -> dict[str, Any]:
        """The fields of `ReadOptions`. Raises `SettingsError` for one that makes no sense."""
        values = {name: box.value for name, box in self.picked.items()}
        for name, field in FIELDS.items():
            if isinstance(field, TypedField):
                try:
                    values[name] = field.value(self.typed[name].text())
                except ValueError as wanted:
                    raise SettingsError(f"“{field.caption}” takes {wanted}.") from None
        values["not_missing"] = values["not_missing"] or ()
        return values | {name: box.isChecked() for name, box in self.switches.items()}

    def show_choices(self, options: ReadOptions) -> None:
        for name, field in FIELDS.items():
            value = getattr(options, name)
            if isinstance(field, TypedField):
                self.typed[name].setText(
                    field.text(value) if value != () or name != "not_missing" else ""
                )
            else:
                self._offer(name, field, value, None)
        for name, box in self.switches.items():
            box.setChecked(getattr(options, name))

    def show_guesses(self, resolved: ReadOptions) -> None:
        for name, field in FIELDS.items():
            guess = getattr(resolved, name)
            if isinstance(field, TypedField):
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
        self._form.setRowVisible(self._titles["sheet"], is_text or len(sheet_names) > 1)

    def _offer(self, name: str, field: ChoiceField, chosen: Any, guess: Any) -> None:
        choices = {each: each for each in self._sheet_names} if name == "sheet" else field.choices
        if chosen is not None and chosen not in choices:
            choices = {**choices, chosen: str(chosen)}
        is_guessed = chosen is None and guess is not None
        automatic = f"{choices.get(guess, guess)} (guess)" if is_guessed else "Automatic"
        self.picked[name].offer({None: automatic, **choices})
        self.picked[name].show_value(chosen)

    def _widget(self, name: str, field: TypedField | ChoiceField) -> QWidget:
        if isinstance(field, ChoiceField):
            box = self.picked[name] = Dropdown(field.caption)
            box.chosen.connect(lambda: self.edited.emit(name))
            return box
        line = self.typed[name] = QLineEdit(placeholderText="Automatic")
        line.textEdited.connect(lambda: self.edited.emit(name))
        return line
