"""A copy of a workbook in which only the filled cells differ, checked by reading it back."""

import re

from nsom_engine.errors import WriteError
from nsom_engine.progress import Progress
from nsom_engine.reading.package import FAULTS, Package
from nsom_engine.reading.source import Format
from nsom_engine.support.wording import counted
from nsom_engine.writing.converting import as_xlsx
from nsom_engine.writing.listing import entries, listing_pages
from nsom_engine.writing.own_sheets import empty_mask, put_list
from nsom_engine.writing.package_editor import PackageEditor
from nsom_engine.writing.placing import Placement
from nsom_engine.writing.reading_back import verify
from nsom_engine.writing.recalculation import arrange_recalculation
from nsom_engine.writing.sheet_filling import SheetFiller

_SELECTED = re.compile(rb"""\stabSelected=["'](?:1|true)["']""")
_UNSIGNED = "The copy has no digital signature, as the original's does not hold for changed cells."


def workbook_copy(placement: Placement, progress: Progress) -> tuple[bytes, tuple[str, ...]]:
    """The copy, and what the user should know about it."""
    name = placement.fills.sheet.name
    if unplaced := int((placement.lines < 0).sum()):
        raise WriteError(
            f"{name} has no cell for {counted(unplaced, 'fill')}, so nothing was saved. "
            "Save a clean table instead."
        )
    try:
        return _copy(placement, progress)
    except (*FAULTS, ValueError, NotImplementedError) as error:
        # Opening reads only the values, and a copy reads every part.
        raise WriteError(
            f"{name} is damaged in a part that a copy needs ({error}). Save a clean table instead."
        ) from error


def _copy(placement: Placement, progress: Progress) -> tuple[bytes, tuple[str, ...]]:
    fills, sheet = placement.fills, placement.fills.sheet
    data, name, earlier = sheet.source.data, str(sheet.options.sheet), sheet.earlier.pages
    if sheet.source.format not in (Format.XLSX, Format.XLSM):
        data, names = as_xlsx(sheet.source, name, progress)
        name, earlier = names[name], tuple(names[page] for page in earlier)
    editor = PackageEditor(Package(data))
    filler = SheetFiller(placement, editor, name, progress)
    if obstacle := filler.obstacle():
        name, notes = _on_new_sheet(editor, filler, name, obstacle, progress)
    else:
        editor.parts[editor.package.sheet_parts[name]] = filler.in_place()
        notes = arrange_recalculation(editor, progress) if len(fills.rows) else []
        if filler.replaced:
            editor.drop_calculation_chain()
    editor.mark_table_sheet(name)
    notes += empty_mask(editor, progress)
    if editor.drop_signatures():
        notes.append(_UNSIGNED)

    listed = entries(fills, placement.listed_cells, progress, filler.replaced)
    put_list(editor, fills, listing_pages(fills, listed, name, tuple(notes)), earlier)
    copy = editor.to_bytes(progress)
    del editor, filler
    verify(copy, name, placement, progress)
    return copy, tuple(notes)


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
        notes.append(f"In place of formulas, {name} has the values that they had before filling.")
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
