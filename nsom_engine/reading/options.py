"""Every guess that reading makes, so that a user can overrule it or be asked. Light to import."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from nsom_engine.settings import Role
from nsom_engine.support.errors import ReadError, SettingsError, require_choice, require_whole


class Layout(StrEnum):
    DOWN = "down"
    ACROSS = "across"
    LONG = "long"
    YEAR_BY_MONTH = "year-by-month"
    TABLE = "table"

    @property
    def label(self) -> str:
        return _LAYOUT_LABELS[self]


_LAYOUT_LABELS = {
    Layout.DOWN: "dates down the rows",
    Layout.ACROSS: "dates across the columns",
    Layout.LONG: "one line for each date and series",
    Layout.YEAR_BY_MONTH: "a grid of years by months",
    Layout.TABLE: "a table without dates",
}

EDITION = 2
DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}


@dataclass(frozen=True)
class ReadOptions:
    """`None` means guess. Rows and columns of the file count from 1, as in a spreadsheet."""

    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    """One character. A space stands for any run of spaces."""
    header_rows: tuple[int, ...] | None = None
    """The rows whose cells are joined into column names; empty if there are none."""
    first_row: int | None = None
    """The first row of data, below the header."""
    last_row: int | None = None
    first_column: int | None = None
    last_column: int | None = None
    layout: Layout | None = None
    date_columns: tuple[int, ...] | None = None
    """Usually one; several where the year, month, day or time have a column each."""
    name_columns: tuple[int, ...] | None = None
    """The columns that name the series, in layouts where a row belongs to one series."""
    decimal: str | None = None
    """ "." or ",". It stays None in a file whose columns differ."""
    day_first: bool | None = None
    percent: bool | None = None
    """Whether returns written without a % sign are in percent. It never changes a value."""
    missing: tuple[str, ...] | None = None
    """Codes and words that mark a gap, such as "-99.99", besides the usual words."""
    not_missing: tuple[str, ...] = ()
    """Usual words, such as "-", that do not mark a gap in this file."""
    roles: Mapping[int, Role] = field(default_factory=dict)
    """By position in `Sheet.frame`, from 0; columns not listed are guessed."""
    add_absent: bool = False
    """Add the periods that the file skips, and the lines that a long layout lacks."""
    earlier_fills: bool = True
    """Tell the fills of an earlier export from reported values, by the list that came with it."""
    edition: int = EDITION
    """Of the reader's rules. A format 1 project holds no table, so it is read by edition 1."""

    def __post_init__(self) -> None:
        # Lists and plain strings, as JSON and callers give them, become the declared types.
        for name in ("header_rows", "date_columns", "name_columns", "missing", "not_missing"):
            value = getattr(self, name)
            if value is not None:
                items = (value,) if isinstance(value, str | int | float) else tuple(value)
                is_text = name.endswith("missing")
                object.__setattr__(self, name, tuple(map(str, items)) if is_text else items)
        if self.layout is not None:
            require_choice("layout", self.layout, tuple(Layout))
            object.__setattr__(self, "layout", Layout(self.layout))
        for role in self.roles.values():
            require_choice("A column's role", role, tuple(Role))
        object.__setattr__(self, "roles", {int(at): Role(r) for at, r in self.roles.items()})
        self._check_positions()
        self._check_notation()

    def _check_positions(self) -> None:
        for name in ("header_rows", "date_columns", "name_columns"):
            for number in getattr(self, name) or ():
                require_whole(name, number, 1)
        for first, last in (("first_row", "last_row"), ("first_column", "last_column")):
            if getattr(self, first) is not None:
                require_whole(first, getattr(self, first), 1)
            if getattr(self, last) is not None:
                require_whole(last, getattr(self, last), getattr(self, first) or 1)

    def _check_notation(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise SettingsError(f'The decimal mark must be "." or ","; it is {self.decimal!r}.')
        mark = self.delimiter
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n'):
            raise SettingsError(f"The delimiter must be one character, such as ; and not {mark!r}.")
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except LookupError:
                raise SettingsError(
                    f"There is no encoding called {self.encoding!r}. Try utf-8 or cp1252."
                ) from None


class Ambiguous(ReadError):
    """Read again with the `ReadOptions` field named by `option` set to one of `choices`."""

    def __init__(self, message: str, option: str, choices: tuple[tuple[object, str], ...]) -> None:
        super().__init__(message)
        self.option = option
        self.choices = choices
        """A value and a plain label for each reading."""
