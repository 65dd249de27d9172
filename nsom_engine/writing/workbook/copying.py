"""A copy of a workbook in which only the filled cells differ, checked by reading it back."""

import re
from collections.abc import Sequence

import numpy as np

from nsom_engine.reading.cells.addresses import address
from nsom_engine.reading.cells.grid import Grid
from nsom_engine.reading.cells.shapes import Kind
from nsom_engine.reading.containers import FAULTS, Package
from nsom_engine.reading.formats.workbooks import Workbook
from nsom_engine.reading.formulas.references import Place
from nsom_engine.reading.source import Format, Source
from nsom_engine.support.arrays import Integers, Mask
from nsom_engine.support.errors import ReadError, WriteError
from nsom_engine.support.progress import Progress
from nsom_engine.support.wording import some
from nsom_engine.writing.cell_mapping import Placement
from nsom_engine.writing.date_formatting import DateSpelling
from nsom_engine.writing.fills import ExportedFills
from nsom_engine.writing.listing import entries, listing_pages
from nsom_engine.writing.workbook.formulas import arrange_recalculation
from nsom_engine.writing.workbook.list_sheets import empty_mask, keep_annotated, put_list
from nsom_engine.writing.workbook.package_editor import PackageEditor
from nsom_engine.writing.workbook.sheet_filling import SheetFiller
from nsom_engine.writing.workbook.to_xlsx import FROM_A_GAP, as_xlsx

_SELECTED = re.compile(rb"""\stabSelected=["'](?:1|true)["']""")
_UNSIGNED = "The copy has no digital signature, as the original's does not hold for changed cells."
_FAILURE = "The copy did not read back as it should, so nothing was saved. Save a clean table."


def workbook_copy(placement: Placement, progress: Progress) -> tuple[bytes, tuple[str, ...]]:
    """The copy, and what the user should know about it."""
    name = placement.fills.sheet.name
    try:
        return _copy(placement, progress)
    except (*FAULTS, ValueError, NotImplementedError) as error:
        # Opening reads only the values, and a copy reads every part.
        raise WriteError(
            f"{name} is damaged in a part that a copy needs ({error}). Save a clean table instead."
        ) from error


def _copy(placement: Placement, progress: Progress) -> tuple[bytes, tuple[str, ...]]:
    fills, sheet = placement.fills, placement.fills.sheet
    pages = {page: page for page in sheet.earlier.pages}
    data, name = sheet.source.data, str(sheet.options.sheet)
    is_converted = sheet.source.format not in (Format.XLSX, Format.XLSM)
    stale, in_copy = _from_gaps(placement) if is_converted else ([], [])
    if is_converted:
        data, names = as_xlsx(sheet.source, name, set(stale), progress)
        name, pages = names[name], {page: names[page] for page in pages}
    editor = PackageEditor(Package(data))
    filler = SheetFiller(placement, editor, name, progress)
    if obstacle := filler.obstacle():
        name, notes = _on_new_sheet(editor, filler, name, obstacle, progress)
    else:
        editor.parts[editor.package.sheet_parts[name]] = filler.in_place()
        notes = arrange_recalculation(editor, progress) if len(fills.rows) else []
        if filler.replaced:
            editor.drop_calculation_chain()
    if stale:
        notes.append(
            f'The copy has no formulas, so it reads "{FROM_A_GAP}" where a result depended on a '
            f"gap: {some(in_copy, lambda cell: address(*cell))}. To keep them, fill an xlsx file."
        )
    editor.mark_table_sheet(name)
    earlier, set_aside = keep_annotated(editor, sheet.source, pages, progress)
    notes += set_aside + empty_mask(editor, progress)
    if editor.drop_signatures():
        notes.append(_UNSIGNED)

    listed = entries(fills, placement.listed_cells, progress, filler.replaced)
    put_list(editor, fills, listing_pages(fills, listed, name, tuple(notes)), earlier)
    copy = editor.to_bytes(progress)
    withheld = filler.withheld + in_copy
    del editor, filler
    verify(copy, name, placement, progress, withheld)
    return copy, tuple(notes)


def _from_gaps(placement: Placement) -> tuple[list[Place], list[Place]]:
    """The formulas whose results depend on a gap: in the source, and in the completed sheet."""
    if (mask := placement.fills.sheet.from_gaps) is None:
        return [], []
    grid, turn = placement.arrangement.grid, -1 if placement.is_across else 1
    lines, fields = placement.arrangement.places(*np.nonzero(mask))
    moved = placement.moved(grid.height)[lines], placement.moved_fields(grid.width)[fields]
    before, after = (np.transpose(cells[::turn]).tolist() for cells in ((lines, fields), moved))
    return list(map(tuple, before)), list(map(tuple, after))


def _on_new_sheet(
    editor: PackageEditor, filler: SheetFiller, source: str, obstacle: str, progress: Progress
) -> tuple[str, list[str]]:
    """The new sheet's name, and notes. It is as hidden as its source."""
    name, state = editor.free_name(source, " filled"), editor.state(source)
    if is_shown := state == "visible":
        _deselect_sheets(editor, progress)
    editor.add_sheet(name, filler.on_new_sheet(selected=is_shown), is_shown, state)
    notes = [
        f"The completed table is on the new{'' if is_shown else ' hidden'} sheet {name}, because "
        f"{obstacle}. The sheet {source} still has its gaps."
    ]
    if filler.drops_formulas:
        notes.append(
            f"In place of some formulas, {name} has the values that they had before filling."
        )
    if filler.withheld:
        notes.append(
            f"Formulas that depend on a gap or on the table, and cannot be moved to {name}, are "
            f"named there in words: {some(filler.withheld, lambda cell: address(*cell))}."
        )
    if filler.moves_formulas:
        notes += arrange_recalculation(editor, progress)
    if filler.shows_filtered_rows:
        notes.append(
            f"The sheet {name} has no filter, so it shows the rows that were filtered out."
        )
    return name, notes


def _deselect_sheets(editor: PackageEditor, progress: Progress) -> None:
    """With two sheets selected, Excel would apply the user's next edit to both."""
    package = editor.package
    for part in editor.sheet_parts:
        with package.archive.open(part) as stream:
            is_selected = _SELECTED.search(stream.read(1 << 14))
        if is_selected:
            editor.parts[part] = _SELECTED.sub(b"", package.read(part, progress), count=1)


def verify(
    copy: bytes, name: str, placement: Placement, progress: Progress, withheld: Sequence[Place] = ()
) -> None:
    """`name` is that of the completed sheet, and `withheld` its cells that have lost a formula."""
    try:
        edition = placement.arrangement.grid.edition
        after = Workbook(Source.from_bytes(copy, "The copy"), progress, edition).grid(name)
    except ReadError as error:
        raise WriteError(f"{_FAILURE} ({error})") from error
    after = after.transpose() if placement.is_across else after
    blanked = np.array(withheld, np.intp).reshape(-1, 2).T[:: -1 if placement.is_across else 1]
    if not (
        _has_fills(after, placement)
        and _has_numbers(after, placement, blanked)
        and _has_dates(after, placement, blanked)
    ):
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
    if not ((lines < after.height) & (columns < after.width)).all():
        return False
    is_text = _written_as_text(fills)
    texts = [text.strip() for text in fills.all_texts(np.flatnonzero(is_text))]
    found = [text.strip() for text in after.texts(lines[is_text], columns[is_text])]
    numbers = after.numbers[lines[~is_text], columns[~is_text]]
    return found == texts and np.array_equal(numbers, fills.numbers[~is_text])


def _has_numbers(after: Grid, placement: Placement, withheld: Integers) -> bool:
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
        tuple(withheld),
    ):
        expected[changed] = found[changed]
    return np.array_equal(expected, found, equal_nan=True)


def _has_dates(after: Grid, placement: Placement, withheld: Integers) -> bool:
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
    is_filled[placement.lines, placement.columns] = is_filled[*withheld] = True
    # A workbook's midnight reads as its day alone.
    found, wanted = (
        np.array([text.removesuffix(" 00:00:00") for text in each], object)
        for each in (after.texts(*cells.T), texts)
    )
    is_same = found == wanted
    return bool((is_same | is_filled[*cells.T]).all())
