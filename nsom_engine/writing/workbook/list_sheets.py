"""NSOM's own sheets in a copy: one list of fills, and no mask that is out of date.

An earlier sheet is rewritten and never removed, as names, views and formulas may refer to it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from nsom_engine.reading.cells.addresses import address
from nsom_engine.reading.containers import Element
from nsom_engine.reading.fill_list import has_additions
from nsom_engine.reading.formats.workbooks import FILLS_SHEET, MASK_SHEET, Workbook
from nsom_engine.reading.formulas.xml import has_formulas
from nsom_engine.reading.source import Source
from nsom_engine.support.progress import Progress
from nsom_engine.writing.fills import ExportedFills, Value
from nsom_engine.writing.listing import column_widths, headings
from nsom_engine.writing.workbook.package_editor import PackageEditor, relations_of
from nsom_engine.writing.workbook.sheet_xml import new_sheet, spans_of
from nsom_engine.writing.workbook.styles import add

_ANNOTATED = "Earlier fills with notes"
_NOT_ANNOTATIONS = {"table", "printerSettings"}
_NO_MASK = f"This copy has no mask. The sheet {FILLS_SHEET} lists the fills."


def empty_mask(editor: PackageEditor, progress: Progress) -> list[str]:
    """Returns a note if there was a mask."""
    part = editor.package.sheet_parts.get(MASK_SHEET)
    if not part or len(re.findall(rb"</(?:\w+:)?row>", editor.content(part, progress))) < 2:
        return []
    editor.replace_sheet(MASK_SHEET, new_sheet(editor.namespace, [60], [(_NO_MASK,)], 0))
    return [f"The sheet {MASK_SHEET} is emptied, as it marked the fills of an earlier export."]


def keep_annotated(
    editor: PackageEditor, source: Source, pages: dict[str, str], progress: Progress
) -> tuple[list[str], list[str]]:
    """Sets aside the earlier lists that the user has added to. Returns the others, and notes.

    `pages` gives each list's name in the copy, by its name in the source.
    """
    plain, notes = [], []
    for name_in_source, name in pages.items():
        part = editor.package.sheet_parts[name]
        kinds = {r.get("Type", "").rpartition("/")[2] for r in relations_of(editor.package, part)}
        if (
            kinds - _NOT_ANNOTATIONS
            or has_formulas(editor.content(part, progress))
            or has_additions(Workbook(source, progress).grid(name_in_source))
        ):
            editor.rename_sheet(name, new := editor.free_name(_ANNOTATED), progress)
            notes.append(
                f"You have added to the earlier list of fills, so it is kept as the sheet {new}."
            )
        else:
            plain.append(name)
    return plain, notes


def put_list(
    editor: PackageEditor,
    fills: ExportedFills,
    pages: Iterable[Iterator[tuple[Value, ...]]],
    earlier: Sequence[str],
) -> None:
    """The pages take the place of the `earlier` sheets, and any left over keep only a header."""
    bold, titles = editor.styles.bold(), tuple(headings(fills))
    for rows, name in zip_longest(pages, earlier):
        xml = new_sheet(editor.namespace, column_widths(fills), rows or [titles], bold)
        if name is None:
            editor.add_sheet(editor.free_name(FILLS_SHEET), xml)
        else:
            # The settings may reach further down than the list, each row of which has a date.
            tables = dict(_resized_tables(editor, name, titles, xml.count(b'<c r="B')))
            editor.replace_sheet(name, _with_tables(xml, tables), tables)


def _resized_tables(
    editor: PackageEditor, name: str, titles: tuple[str, ...], height: int
) -> Iterator[tuple[str, str]]:
    """The id and type of the relation to each table that the user has made of the earlier list."""
    package, part = editor.package, editor.package.sheet_parts[name]
    for relation in relations_of(package, part):
        if (kind := relation.get("Type", "")).endswith("/table"):
            table = package.parse(target := package.target(part, relation))
            for (top, left), (_, right) in spans_of(table.get("ref", "")):
                if not top and right < len(titles):
                    own = titles[left : right + 1]
                    _resize(table, f"{address(0, left)}:{address(max(height - 1, 1), right)}", own)
                    editor.parts[target] = table
                    yield relation.get("Id", ""), kind


def _resize(table: Element, area: str, titles: tuple[str, ...]) -> None:
    """Excel refuses a table whose columns are not named as its header's cells are."""
    for column, title in zip(table.iterfind("{*}tableColumns/{*}*"), titles, strict=True):
        column.set("name", title)
    for stale in (*table.findall("{*}autoFilter"), *table.findall("{*}sortState")):
        table.remove(stale)
    table.attrib.update({"ref": area, "totalsRowCount": "0"})
    table.insert(0, add(table, "autoFilter", ref=area))


def _with_tables(xml: bytes, tables: dict[str, str]) -> bytes:
    links = "".join(
        f'<tablePart xmlns:r="{kind.removesuffix("/table")}" r:id="{link}"/>'
        for link, kind in tables.items()
    )
    ending = f"<tableParts>{links}</tableParts></worksheet>".encode()
    return xml.removesuffix(b"</worksheet>") + ending if links else xml
