"""The earlier fills that a new file reports, as the columns of a table. Nothing here uses Qt."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from nsom_engine.support.progress import Progress

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from nsom_engine.projects import CarriedOver, Revision
    from nsom_gui.document.origin import Opened

_YES_OR_NO = {True: "Yes", False: "No", None: ""}


@dataclass(frozen=True)
class Field:
    caption: str
    tip: str
    order: NDArray[Any]
    """What the column is sorted by."""
    write: Callable[[int], str]


class RevisionList:
    """It keeps nothing of the earlier project, which may be large."""

    def __init__(self, carried: CarriedOver, opened: Opened) -> None:
        from nsom_engine.projects import revisions_summary

        self.opened, self.revisions, self.notes = opened, carried.revisions, carried.notes
        self.earlier_name = carried.earlier.sheet.name
        result = carried.earlier.result
        self.summary = (
            revisions_summary(carried)
            if result
            else f"{self.earlier_name} had not been filled, so there is nothing to compare."
        )
        self.fields = self._fields((result or carried.earlier).settings.coverage)

    def as_text(self, rows: list[int], progress: Progress) -> str:
        """Separated by tabs, to paste into a spreadsheet."""
        from nsom_engine.writing.plain_csv import formula_safe

        def cell(field: Field, at: int) -> str:
            text = " ".join(field.write(at).split())
            is_number = field.order.dtype.kind == "f" and field.order[at] == field.order[at]
            text = text if is_number else formula_safe(text)
            return '"{}"'.format(text.replace('"', '""')) if '"' in text else text

        lines = ["\t".join(field.caption for field in self.fields)]
        for at in rows:
            progress.check()
            lines.append("\t".join(cell(field, at) for field in self.fields))
        return "\n".join(lines) + "\n"

    def _fields(self, coverage: float) -> list[Field]:
        import numpy as np

        sheet, revisions = self.opened.sheet, self.revisions
        names = [str(name) for name in sheet.frame.columns]
        is_dated = sheet.frame.index.dtype.kind == "M"

        def words(caption: str, tip: str, of: Callable[[Revision], str]) -> Field:
            texts = np.array([of(each) for each in revisions], object)
            return Field(caption, tip, texts, texts.__getitem__)

        def values(caption: str, tip: str, of: Callable[[Revision], float | str | None]) -> Field:
            def write(at: int) -> str:
                value, each = of(revisions[at]), revisions[at]
                return "" if value is None else sheet.display(each.row, each.column, value)

            numbers = (np.nan if isinstance(each, str) else each for each in map(of, revisions))
            return Field(caption, tip, np.array(list(numbers), float), write)

        rows = np.array([each.row for each in revisions], float)
        misses = np.abs(np.array([each.error for each in revisions], float))
        of_range = f"The range that should hold the true value {100 * coverage:g}% of the time."
        fields = [
            words("Series" if is_dated else "Column", "", lambda each: names[each.column]),
            Field(
                "Date" if is_dated else "Row", "", rows, lambda at: sheet.row_label(int(rows[at]))
            ),
            values("Filled", f"The fill in {self.earlier_name}.", lambda each: each.filled),
            values("Reported", f"The value in {sheet.name}.", lambda each: each.reported),
            Field(
                "Off by", "The fill less the reported value; sorted by size.", misses, self._miss
            ),
        ]
        if any(each.interval for each in revisions):
            fields += [
                values("Range from", of_range, lambda each: each.interval and each.interval[0]),
                values("Range to", of_range, lambda each: each.interval and each.interval[1]),
                words("In range", of_range, lambda each: _YES_OR_NO[each.is_inside]),
            ]
        if any(each.was_set_by_hand for each in revisions):
            fields.append(words("Set by hand", "", lambda each: "Yes" * each.was_set_by_hand))
        return fields

    def _miss(self, at: int) -> str:
        revision, opened = self.revisions[at], self.opened
        if revision.error is None:
            return "right" if revision.filled == revision.reported else "wrong"
        return opened.sheet.show(revision.error, revision.column)
