"""Checks that a workbook's copy holds every fill that is listed, and the source's own values."""

import numpy as np

from nsom_engine.errors import ReadError, WriteError
from nsom_engine.progress import Progress
from nsom_engine.reading.grid import Grid
from nsom_engine.reading.shapes import Kind
from nsom_engine.reading.source import Source
from nsom_engine.reading.workbooks import Workbook
from nsom_engine.support.arrays import Mask
from nsom_engine.writing.date_spelling import DateSpelling
from nsom_engine.writing.fills import ExportedFills
from nsom_engine.writing.placing import Placement

_FAILURE = "The copy did not read back as it should, so nothing was saved. Save a clean table."


def verify(copy: bytes, name: str, placement: Placement, progress: Progress) -> None:
    """`name` is that of the completed sheet."""
    try:
        after = Workbook(Source.from_bytes(copy, "The copy"), progress).grid(name)
    except ReadError as error:
        raise WriteError(f"{_FAILURE} ({error})") from error
    after = after.transpose() if placement.is_across else after
    if not all(check(after, placement) for check in (_has_fills, _has_numbers, _has_dates)):
        raise WriteError(_FAILURE)


def _written_as_text(fills: ExportedFills) -> Mask:
    """Categories, and numbers in a column that keeps its numbers as text."""
    is_text = np.zeros(fills.sheet.frame.shape[1], bool)
    for column in np.unique(fills.columns).tolist():
        is_text[column] = fills.sheet.notation(column).is_text
    found: Mask = is_text[fills.columns] | np.isnan(fills.numbers)
    return found


def _has_fills(after: Grid, placement: Placement) -> bool:
    fills, lines, columns = placement.fills, placement.lines, placement.columns
    if not ((lines >= 0) & (lines < after.height) & (columns < after.width)).all():
        return False
    is_text = _written_as_text(fills)
    texts = [text.strip() for text in fills.all_texts(np.flatnonzero(is_text))]
    found = [text.strip() for text in after.texts(lines[is_text], columns[is_text])]
    numbers = after.numbers[lines[~is_text], columns[~is_text]]
    return found == texts and np.array_equal(numbers, fills.numbers[~is_text])


def _has_numbers(after: Grid, placement: Placement) -> bool:
    """Outside the fills and what was inserted."""
    before = placement.arrangement.grid
    moved = np.ix_(placement.moved(before.height), placement.moved_fields(before.width))
    shape = (
        max(after.height, before.height + len(placement.new_lines)),
        max(after.width, before.width + len(placement.new_fields)),
    )
    expected, found = np.full(shape, np.nan), np.full(shape, np.nan)
    expected[moved] = before.numbers
    found[: after.height, : after.width] = after.numbers
    for changed in (
        np.s_[list(placement.inserted), :],
        np.s_[:, list(placement.inserted_fields)],
        (placement.lines, placement.columns),
    ):
        expected[changed] = found[changed]
    return np.array_equal(expected, found, equal_nan=True)


def _has_dates(after: Grid, placement: Placement) -> bool:
    before = placement.arrangement.grid
    lines, columns = np.nonzero(before.kinds == Kind.DATE)
    texts = before.texts(lines, columns).tolist()
    places = list(
        zip(placement.moved(before.height)[lines].tolist(), columns.tolist(), strict=True)
    )
    spelling = DateSpelling(placement.arrangement) if placement.new_lines else None
    for position, line in placement.inserted.items():
        for column, text in spelling.texts(line).items() if spelling else ():
            if before.kinds[line.model, column] == Kind.DATE:
                places.append((position, column))
                texts.append(text)
    cells = np.array(places, np.intp).reshape(-1, 2)
    cells[:, 1] = placement.moved_fields(before.width)[cells[:, 1]]
    if not (cells < after.kinds.shape).all():
        return False
    is_filled = np.zeros(after.kinds.shape, bool)
    is_filled[placement.lines, placement.columns] = True
    is_same = after.texts(*cells.T) == np.array(texts, object)
    return bool((is_same | is_filled[*cells.T]).all())
