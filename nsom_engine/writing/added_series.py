"""How a new series of monthly estimates is named in a copy of the file."""

from dataclasses import dataclass

from nsom_engine.errors import WriteError
from nsom_engine.reading.options import Layout
from nsom_engine.reading.vocabulary import tidy_name
from nsom_engine.writing.fills import ExportedFills


@dataclass(frozen=True)
class NewField:
    """A column, or a row if the file's periods run across."""

    model: int
    """The reporter's field, which it follows and whose look it takes."""
    labels: dict[int, str]
    """By the source's line."""

    @property
    def before(self) -> int:
        return self.model + 1


def has_own_lines(fills: ExportedFills) -> bool:
    """Whether a series is a set of lines in this file, rather than a field of every line."""
    return fills.sheet.arrangement.layout in (Layout.LONG, Layout.YEAR_BY_MONTH)


def new_field(fills: ExportedFills, reporter: int) -> NewField:
    arrangement, options = fills.sheet.arrangement, fills.sheet.options
    grid, model = arrangement.grid, int(arrangement.places(0, reporter)[1])
    naming = options.name_columns if grid.transposed else options.header_rows
    texts = {at - 1: grid.text(at - 1, model - arrangement.name_shift) for at in naming or ()}
    return NewField(model, _renamed(texts, fills, reporter))


def line_labels(fills: ExportedFills, reporter: int) -> dict[int, str]:
    """By field, the name that the lines of a reporter's new series have in place of its own."""
    arrangement, naming = fills.sheet.arrangement, fills.sheet.options.name_columns
    if not naming or arrangement.groups is None:
        raise WriteError(
            f"{fills.sheet.name} has no place for the name of a new series. "
            "Save a clean table instead."
        )
    lines = arrangement.group_lines[arrangement.groups[reporter]].tolist()
    spelled = dict(zip(arrangement.group_columns, lines, strict=True))
    texts = {at - 1: arrangement.grid.text(spelled[at - 1], at - 1) for at in naming}
    return {at: text for at, text in _renamed(texts, fills, reporter).items() if text != texts[at]}


def _renamed(texts: dict[int, str], fills: ExportedFills, reporter: int) -> dict[int, str]:
    """The parts of the reporter's name, of which the last now ends as the new name does."""
    parts = {at: tidy_name(text) for at, text in texts.items() if text}
    own, new = str(fills.sheet.frame.columns[reporter]), fills.added[reporter]
    if not parts:
        return dict.fromkeys(list(texts)[-1:], new)
    last, is_whole = max(parts), " ".join(parts.values()) == own and len(parts) == 1
    ending = new.removeprefix(own) if new.startswith(own) else f" {new}"
    return parts | {last: new if is_whole else parts[last] + ending}
