"""The command line's flags that speak of one column, which they name."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from nsom_engine.errors import SettingsError
from nsom_engine.settings import Bounds, Quantity, Role, Settings

if TYPE_CHECKING:
    from nsom_engine.reading import Sheet

Value = TypeVar("Value")
_EVERY_COLUMN = "all"


def add_column_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(
        "columns", f"COLUMN is a column's name, or {_EVERY_COLUMN}. Each flag can be repeated."
    )

    def add(flag: str, form: str, parse: Callable[[str], object], text: str) -> None:
        def pair(word: str) -> tuple[str, object]:
            try:
                name, value = word.rsplit("=", 1)
                return name, parse(value)
            except ValueError:
                raise ArgumentTypeError(f"give COLUMN={form} ({text}); not {word!r}") from None

        group.add_argument(
            flag, metavar=f"COLUMN={form}", type=pair, action="append", default=[], help=text
        )

    add("--kind", "KIND", Quantity, f"what it holds: {', '.join(Quantity)}")
    add("--bounds", "LOW:HIGH", _bounds, "the range of its fills; either end may be left out")
    add("--covers", "MONTHS", int, "1 or 3, for a return that is reported every third month")
    add("--distrust", "ROW", str, "treat that cell as missing; ROW is its date or its number")


def with_columns(
    settings: Settings, arguments: Namespace, sheet: "Sheet", roles: Mapping[int, Role]
) -> Settings:
    """The flags add to what `settings` already says of its columns."""
    names = [str(name) for name in sheet.frame.columns]

    def positions(name: str) -> list[int]:
        places = [place for place, other in enumerate(names) if other == name]
        if not places and name != _EVERY_COLUMN:
            raise SettingsError(f"The sheet has no column named {name!r}.")
        return places or list(range(len(names)))

    def by_position(pairs: list[tuple[str, Value]]) -> dict[int, Value]:
        return {place: value for name, value in pairs for place in positions(name)}

    cells = [(_row(sheet, row), j) for name, row in arguments.distrust for j in positions(name)]
    return replace(
        settings,
        roles=roles,
        percent=sheet.percent_columns,
        quantities={**settings.quantities, **by_position(arguments.kind)},
        bounds={**settings.bounds, **by_position(arguments.bounds)},
        covers={**settings.covers, **by_position(arguments.covers)},
        distrusted=settings.distrusted | frozenset(cells),
    )


def _bounds(text: str) -> Bounds:
    lowest, highest = (float(end) if end else None for end in text.split(":"))
    return lowest, highest


def _row(sheet: "Sheet", label: str) -> int:
    rows = [row for row in range(len(sheet.frame)) if sheet.row_label(row) == label]
    if len(rows) != 1:
        found = f"{len(rows)} rows" if rows else "no row"
        raise SettingsError(f"The sheet has {found} {label!r}; its first is {sheet.row_label(0)}.")
    return rows[0]
