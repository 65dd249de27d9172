"""A copy of a workbook in which only the filled cells differ, checked by reading it back."""

import re

import numpy as np
from python_calamine import CellError

from nsom_engine.errors import ReadError, WriteError
from nsom_engine.progress import Progress
from nsom_engine.reading.grid import Grid
from nsom_engine.reading.package import FAULTS, Package
from nsom_engine.reading.shapes import Kind
from nsom_engine.reading.source import Format, Source
from nsom_engine.reading.workbooks import FILLS_SHEET, Workbook
from nsom_engine.writing.composing import composing, require_sheet_size
from nsom_engine.writing.date_spelling import DateSpelling
from nsom_engine.writing.listing import column_widths, entries, listing_pages
from nsom_engine.writing.package_editor import PackageEditor
from nsom_engine.writing.placing import Placement
from nsom_engine.writing.sheet_filling import SheetFiller
from nsom_engine.writing.sheet_xml import new_sheet

_LONGEST_NAME = 31
_SELECTED = re.compile(rb"""\stabSelected=["'](?:1|true)["']""")


def workbook_copy(placement: Placement, progress: Progress) -> bytes:
    try:
        return _copy(placement, progress)
    except (*FAULTS, ValueError, NotImplementedError) as error:
        # Opening reads only the values, and a copy reads every part.
        raise WriteError(
            f"{placement.fills.sheet.name} is damaged in a part that a copy needs ({error}). "
            "Save a clean table instead."
        ) from error


def _copy(placement: Placement, progress: Progress) -> bytes:
    fills, source = placement.fills, placement.fills.sheet.source
    name = str(fills.sheet.options.sheet)
    if source.format in (Format.XLSX, Format.XLSM):
        package = Package(source.data)
    else:
        data, name = _as_xlsx(source, name, progress)
        package = Package(data)
    editor, part = PackageEditor(package), package.sheet_parts[name]
    filler = SheetFiller(placement, editor, package.read(part, progress), progress)
    if filler.fits_in_place:
        editor.parts[part] = filler.in_place()
        editor.recalculate_on_load()
        if filler.replaced:
            editor.drop_calculation_chain()
    else:
        name = editor.free_name(name, " filled")
        _deselect_sheets(editor, progress)
        editor.add_sheet(name, filler.on_new_sheet(), in_front=True)
    editor.mark_table_sheet(name)

    bold = editor.add_bold_style()
    listed = entries(fills, placement.listed_cells, progress, filler.replaced)
    for rows in listing_pages(fills, listed, name):
        xml = new_sheet(editor.namespace, column_widths(fills), rows, bold)
        editor.add_sheet(editor.free_name(FILLS_SHEET), xml)
    copy = editor.to_bytes(progress)
    del editor, filler
    _verify(copy, name, placement, progress)
    return copy


def _deselect_sheets(editor: PackageEditor, progress: Progress) -> None:
    """With two sheets selected, Excel would apply the user's next edit to both."""
    package = editor.package
    for part in package.sheet_parts.values():
        with package.archive.open(part) as stream:
            is_selected = _SELECTED.search(stream.read(1 << 14))
        if is_selected:
            editor.parts[part] = _SELECTED.sub(b"", package.read(part, progress), count=1)


def _as_xlsx(source: Source, table_sheet: str, progress: Progress) -> tuple[bytes, str]:
    """The values of an xls or ods workbook at their own addresses, and the table's sheet there."""
    book = Workbook(source, progress)
    names: dict[str, str] = {}
    with composing() as (composer, output):
        for number, name in enumerate(book.sheet_names, 1):
            allowed = re.sub(r"[\[\]:*?/\\]", " ", name)[:_LONGEST_NAME].strip("'")
            is_free = allowed.lower() not in map(str.lower, names.values())
            names[name] = allowed if is_free else f"{allowed[:25]} ({number})"
            page = composer.book.add_worksheet(names[name])
            page.set_column(0, 255, 12)
            if name == table_sheet:
                page.activate()
            elif name in book.hidden_names:
                page.hide()
            for row, left, values in book.values(name):
                progress.check()
                require_sheet_size(row + 1, left + len(values))
                for column, value in enumerate(values, left):
                    composer.put(
                        page, row, column, value.value if isinstance(value, CellError) else value
                    )
    return output.getvalue(), names[table_sheet]


def _verify(copy: bytes, name: str, placement: Placement, progress: Progress) -> None:
    fills, before = placement.fills, placement.arrangement.grid
    failure = "The copy did not read back as it should, so nothing was saved. Save a clean table."
    try:
        after = Workbook(Source.from_bytes(copy, "The copy"), progress).grid(name)
    except ReadError as error:
        raise WriteError(f"{failure} ({error})") from error
    after = after.transpose() if placement.is_across else after
    moved = np.ix_(placement.moved(before.height), placement.moved_fields(before.width))
    shape = (
        max(after.height, before.height + len(placement.new_lines)),
        max(after.width, before.width + len(placement.new_fields)),
    )
    expected, found = np.full(shape, np.nan), np.full(shape, np.nan)
    expected[moved] = before.numbers
    found[: after.height, : after.width] = after.numbers
    for inserted in (np.s_[list(placement.inserted), :], np.s_[:, list(placement.inserted_fields)]):
        expected[inserted] = found[inserted]

    # Numbers kept as text are rounded and may be in percent, so for them any number will do.
    placed = np.flatnonzero(placement.lines >= 0)
    cells = placement.lines[placed], placement.columns[placed]
    values = fills.numbers[placed]
    is_text = np.array([fills.sheet.notation(j).is_text for j in range(fills.sheet.frame.shape[1])])
    is_loose = np.isnan(values) | (is_text[fills.columns[placed]] & ~np.isnan(found[cells]))
    expected[cells] = np.where(is_loose, found[cells], values)
    if not (np.array_equal(expected, found, equal_nan=True) and _has_dates(after, placement)):
        raise WriteError(failure)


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
    return bool((cells < after.kinds.shape).all()) and after.texts(*cells.T).tolist() == texts
