"""What must happen to a sheet's formulas when a fill takes the place of one."""

from html import unescape

from nsom_engine.progress import Progress
from nsom_engine.reading.addresses import SHEET_COLUMNS, SHEET_ROWS, column_letters, position_of
from nsom_engine.reading.references import with_relative_parts
from nsom_engine.support.arrays import Integers
from nsom_engine.writing.sheet_xml import SheetXml, attribute


def shifted(formula: str, down: int, across: int) -> str:
    """The formula as it reads when copied to another cell."""
    return with_relative_parts(
        formula,
        lambda row: str((row + down) % SHEET_ROWS + 1),
        lambda column: column_letters((column + across) % SHEET_COLUMNS),
    )


class Formulas:
    """A shared formula is spelled out in one cell, from which its other cells derive theirs."""

    def __init__(self, sheet: SheetXml, progress: Progress) -> None:
        self._sheet = sheet
        self._shared: dict[bytes, tuple[int, int, str]] = {}
        self._lost: set[bytes] = set()
        self.blocks: list[tuple[tuple[int, int], tuple[int, int]]] = []
        """The ranges of array formulas and data tables, of which no single cell can be changed."""
        for row, span in sheet.spans.items():
            progress.check()
            if sheet.xml.find(b" ref=", *span) < 0:
                continue
            for column, cell in sheet.cells(row).items():
                if (found := sheet.formula.search(cell)) and (area := attribute(found[0], b"ref")):
                    if attribute(found[0], b"t") == b"shared":
                        index = attribute(found[0], b"si") or b""
                        self._shared[index] = row, column, (found[1] or b"").decode()
                    elif b":" in area:
                        first, last = map(position_of, area.decode().split(":"))
                        self.blocks.append((first, last))

    def text(self, cell: bytes, row: int, column: int) -> str | None:
        """The cell's formula as a user would see it."""
        spelled = self._spelled(cell, row, column)
        return None if spelled is None else "=" + unescape(spelled)

    def rows_to_spell_out(self, by_row: dict[int, Integers], columns: Integers) -> list[int]:
        """The rows that may derive formulas from a cell that is filled."""
        self._lost = {
            index
            for index, (row, column, _) in self._shared.items()
            if row in by_row and column in columns[by_row[row]]
        }
        spans = self._sheet.spans.items() if self._lost else ()
        return [row for row, span in spans if self._sheet.xml.find(b" si=", *span) >= 0]

    def spelled_out(self, cell: bytes, row: int, column: int) -> bytes:
        """The cell with a formula of its own, if the one that it shared is gone."""
        found, p = self._sheet.formula.search(cell), self._sheet.prefix
        if not found or attribute(found[0], b"si") not in self._lost:
            return cell
        own = b"<%sf>%s</%sf>" % (p, (self._spelled(cell, row, column) or "").encode(), p)
        return cell[: found.start()] + own + cell[found.end() :]

    def _spelled(self, cell: bytes, row: int, column: int) -> str | None:
        if not (found := self._sheet.formula.search(cell)):
            return None
        if found[1] or (index := attribute(found[0], b"si")) not in self._shared:
            return (found[1] or b"").decode()
        top, left, formula = self._shared[index]
        return shifted(formula, row - top, column - left)
