"""Cells as tab-separated text, to and from a spreadsheet."""

import csv
import io
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from nsom_engine.data.status import Status
from nsom_engine.reading.notation import bare
from nsom_engine.results.corrections import Correction, refusal
from nsom_engine.settings import Cell
from nsom_engine.support.arrays import Integers
from nsom_engine.support.errors import SettingsError
from nsom_engine.support.progress import Progress
from nsom_engine.support.wording import counted
from nsom_engine.writing.plain_csv import formula_safe, formula_safe_unless_figure
from nsom_gui.document.contents import Contents
from nsom_gui.document.marks import Mark
from nsom_gui.sheet.entering import is_gap_word, read_entry
from nsom_gui.sheet.pasted_block import placed
from nsom_gui.sheet.selection import SelectedCells, require_few

MOST_CELLS_COPIED = 2_000_000
_MOST_CELLS_PASTED = 100_000
_REPORTED = "reported, and never overwritten"


def copied(contents: Contents, choice: SelectedCells, progress: Progress) -> str:
    """Whole columns come with their names, and with their dates."""
    sheet, rows = contents.sheet, choice.rows
    is_whole = len(rows) == len(sheet.frame) > 1 and bool(choice.chosen.all())
    columns = []
    for at, column in enumerate(choice.columns.tolist()):
        progress.check()
        texts = map(formula_safe_unless_figure, plain_texts(contents, rows, column))
        texts_chosen = zip(texts, choice.chosen[:, at].tolist(), strict=True)
        cells = [text if is_chosen else "" for text, is_chosen in texts_chosen]
        columns.append([formula_safe(contents.name(column))] * is_whole + cells)
    if is_whole and sheet.dates is not None:
        columns.insert(0, ["Date", *sheet.dates[rows].strftime(sheet.date_format)])
    text = io.StringIO()
    for line in zip(*columns, strict=True):
        # The writer would put quotes for a lone blank.
        if line == ("",):
            text.write("\n")
        else:
            csv.writer(text, delimiter="\t", lineterminator="\n").writerow(line)
    return text.getvalue()


def plain_texts(contents: Contents, rows: Integers, column: int) -> list[str]:
    """Reported and hand-set numbers have all their digits; fills have those of an export."""
    sheet, marks = contents.sheet, contents.marks(rows, column)
    if column in sheet.texts:
        texts: list[str] = contents.texts(column).take(rows).fillna("").tolist()
        return texts
    notation = sheet.notation(contents.added.get(column, column))
    is_fill = np.isin(marks, (Mark.FILLED, Mark.LATE)).tolist()
    numbers = np.where(marks == Mark.OUT_OF_DATE, np.nan, contents.numbers(column)[rows]).tolist()
    texts = [
        "" if math.isnan(number) else bare(notation, notation.rounded(number) if fill else number)
        for number, fill in zip(numbers, is_fill, strict=True)
    ]
    for at in np.flatnonzero(marks == Mark.STRAY).tolist():
        texts[at] = sheet.display(rows[at], column)
    return texts


@dataclass
class Entries:
    """What can be taken of some typed or pasted text, and why the rest cannot."""

    contents: Contents
    values: dict[Cell, Correction] = field(default_factory=dict)
    skipped: Counter[str] = field(default_factory=Counter)

    def add(self, entries: Iterable[tuple[Cell | str, str]]) -> None:
        """In place of a cell, a text may come with the reason why it has none."""
        contents, survey = self.contents, self.contents.survey
        read: dict[tuple[int, str], Correction] = {}
        for cell, text in entries:
            if isinstance(cell, str):
                self.skipped[cell] += bool(text.strip())
            elif cell[1] in contents.added:
                self.skipped["in an added column of estimates"] += 1
            elif survey.status[cell] == Status.OBSERVED:
                self.skipped[_REPORTED] += bool(text.strip())
            elif is_gap_word(text) and not (text.strip() and cell[1] in survey.categories):
                self.skipped["blank in what you pasted"] += 1
            else:
                key = cell[1], text
                try:
                    if key not in read:
                        read[key] = read_entry(contents.sheet, survey, *key)
                except SettingsError:
                    self.skipped["not a value that the column takes"] += 1
                    continue
                if refusal(survey, cell, read[key]):
                    self.skipped["holding text, which is never overwritten"] += 1
                else:
                    self.values[cell] = read[key]
        require_few(len(self.values))

    def add_to_all(self, choice: SelectedCells, text: str) -> None:
        cells = choice.cells(choice.where(self.contents.survey.status, _is_free))
        self.skipped[_REPORTED] += choice.count - len(cells)
        self.add((cell, text) for cell in cells)

    @property
    def summary(self) -> str:
        count = len(self.values)
        words = f"Set {counted(count, 'cell')} by hand." if count else "Nothing was changed."
        reasons = "; ".join(f"{count:,} {why}" for why, count in self.skipped.items() if count)
        return f"{words} Skipped: {reasons}." if reasons else words


def pasted(
    contents: Contents, text: str, choice: SelectedCells, rows: Integers, columns: Integers
) -> Entries:
    """`rows` and `columns` are those in view from the selection's corner on.

    One value goes into every selected cell. A block with names or dates is placed by those.
    """
    require_few(text.count("\t") + text.count("\n"), _MOST_CELLS_PASTED)
    try:
        lines = [line or [""] for line in csv.reader(io.StringIO(text, None), delimiter="\t")]
    except csv.Error:
        raise SettingsError("The clipboard does not hold cells of a spreadsheet.") from None
    entries = Entries(contents)
    if len(lines) == 1 and len(lines[0]) == 1:
        entries.add_to_all(choice, lines[0][0])
    else:
        entries.add(placed(contents, lines, rows.tolist(), columns.tolist()))
    return entries


def _is_free(status: np.ndarray) -> np.ndarray:
    return np.asarray(status != Status.OBSERVED)
