"""The formulas, defined names and tables of xlsx and ods files."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from html import unescape
from itertools import product

from lxml import etree

from nsom_engine.reading import limits
from nsom_engine.reading.cells.addresses import column_position, position_of
from nsom_engine.reading.cells.grid import Span
from nsom_engine.reading.containers import Element, Package, tag_prefix
from nsom_engine.reading.formulas.references import BookFormulas, Formula, Place, Table
from nsom_engine.support.progress import Progress

_ATTRIBUTE = re.compile(rb"""([\w:]+)=["']([^"']*)""")
_ADDRESS = re.compile(rb"""\sr=["']([A-Z]*)(\d+)""")
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
# A reference is in square brackets, and a dot ends its sheet's name (OpenFormula, 5.8).
_ODS_REFERENCE = re.compile(r""""[^"]*"|\[((?:'[^']*'|[^\]'])*)\]""")
_ODS_CORNER = re.compile(r"\$?((?:'[^']*')+|[^.:']*)\.([$A-Z0-9]+)")


def has_formulas(sheet_xml: bytes) -> bool:
    p = tag_prefix(sheet_xml)
    return b"</%sf>" % p in sheet_xml or b"<%sf " % p in sheet_xml or b"<%sf/" % p in sheet_xml


def xlsx_formulas(data: bytes, sheets: list[str], progress: Progress) -> BookFormulas:
    package = Package(data)
    book, parts = package.parse(package.workbook_part), package.sheet_parts
    scopes = {
        str(at): s.get("name", "") for at, s in enumerate(book.iterfind("{*}sheets/{*}sheet"))
    }
    names = {}
    for name in book.iterfind("{*}definedNames/{*}definedName"):
        scope = scopes.get(name.get("localSheetId", ""), "")
        names[scope.lower(), name.get("name", "").lower()] = name.text or "", (0, 0)
    tables = {}
    for sheet, part in parts.items():
        for table in map(package.parse, package.all_related(part, "table")):
            titles = (each.get("name", "") for each in table.iterfind("{*}*/{*}tableColumn"))
            tables[table.get("displayName", "").lower()] = Table(
                sheet,
                _span(table.get("ref", "")),
                int(table.get("headerRowCount", "1")),
                int(table.get("totalsRowCount", "0")),
                [_ESCAPE.sub(lambda m: chr(int(m[1], 16)), title).lower() for title in titles],
            )
    return BookFormulas(
        lambda sheet: _xlsx_cells(package.read(parts[sheet], progress)), names, tables
    )


def _span(reference: str) -> Span:
    corners = reference.replace("$", "").split(":")
    return position_of(corners[0]), position_of(corners[-1])


def _xlsx_cells(xml: bytes) -> Iterator[Formula]:
    p = tag_prefix(xml)
    formula = re.compile(rb"<%sf(\s[^>]*?)?(?:/>|>([^<]*))" % p)
    places, opening = _Places(xml, p), b"<%sc" % p
    shared: dict[bytes, tuple[str, Place]] = {}
    for match in formula.finditer(xml, 0, xml.rfind(b"</%ssheetData>" % p)):
        row, column = places.at(xml.rfind(opening, 0, match.start()), match.start())
        text = unescape(match[2].decode(errors="replace")) if match[2] else ""
        given = dict(_ATTRIBUTE.findall(match[1])) if match[1] else {}
        kind = given.get(b"t")
        if kind == b"shared":
            if text:
                shared[given[b"si"]] = text, (row, column)
            text, origin = shared.get(given[b"si"], ("", (row, column)))
            yield row, column, text, origin, False
        elif kind == b"array" and b"ref" in given:
            yield from _array(_span(given[b"ref"].decode()), text)
        else:
            yield row, column, text, None, False


class _Places:
    """A row or cell may leave out its address, and then follows the one before it."""

    def __init__(self, xml: bytes, prefix: bytes) -> None:
        self._xml, self._done, self._row, self._column = xml, 0, -1, -1
        self._tag = re.compile(rb"<%s(row|c)(?=[\s/>])[^>]*" % prefix)

    def at(self, start: int, stop: int) -> Place:
        """Of the cell whose tag lies between these positions. Cells are asked for in order."""
        if found := _ADDRESS.search(self._xml, start, stop):
            self._row, self._column = int(found[2]) - 1, column_position(found[1].decode())
        else:
            for tag in self._tag.finditer(self._xml, self._done, stop):
                found = _ADDRESS.search(tag[0])
                if tag[1] == b"row":
                    self._row, self._column = int(found[2]) - 1 if found else self._row + 1, -1
                else:
                    self._column = column_position(found[1].decode()) if found else self._column + 1
        self._done = stop
        return self._row, self._column


def _array(span: Span, text: str) -> Iterator[Formula]:
    """Only the first cell of an array formula or a spill says that it has a formula."""
    return ((row, column, text, span[0], True) for row, column in _cells_in(span))


def _cells_in(span: Span) -> Iterator[Place]:
    (top, left), (bottom, right) = span
    limits.require_cells("A formula's range", bottom - top + 1, right - left + 1)
    return product(range(top, bottom + 1), range(left, right + 1))


def ods_formulas(data: bytes, sheets: list[str], progress: Progress) -> BookFormulas:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        xml = archive.read("content.xml")
    found: dict[str, list[Formula]] = defaultdict(list)
    book = BookFormulas(found.__getitem__)
    if b":formula=" not in xml:
        return book
    tags = [_TABLE + tag for tag in ("table-row", "named-range", "named-expression")]
    rows: dict[str, int] = defaultdict(int)
    for _, element in etree.iterparse(
        io.BytesIO(xml), tag=tags, resolve_entities=False, huge_tree=True
    ):
        progress.check()
        tables = list(element.iterancestors(_TABLE + "table"))
        sheet = tables[0].get(_TABLE + "name", "") if tables else ""
        if element.tag == tags[0]:
            height = int(element.get(_TABLE + "number-rows-repeated", "1"))
            found[sheet] += _ods_cells(element, rows[sheet], height)
            rows[sheet] += height
        else:
            cells = element.get(_TABLE + "cell-range-address")
            text = f"[{cells}]" if cells else element.get(_TABLE + "expression", "")
            base = element.get(_TABLE + "base-cell-address", "A1").rpartition(".")[2]
            key = sheet.lower(), element.get(_TABLE + "name", "").lower()
            book.names[key] = _as_in_xlsx(text), _span(base)[0]
        element.clear()
    return book


def _ods_cells(element: Element, row: int, height: int) -> Iterator[Formula]:
    column = 0
    for cell in element:
        width = int(cell.get(_TABLE + "number-columns-repeated", "1"))
        if formula := cell.get(_TABLE + "formula"):
            text = _as_in_xlsx(formula.partition("=")[2])
            down = int(cell.get(_TABLE + "number-matrix-rows-spanned", height))
            across = int(cell.get(_TABLE + "number-matrix-columns-spanned", width))
            if down == across == 1:
                yield row, column, text, None, False
            else:
                yield from _array(((row, column), (row + down - 1, column + across - 1)), text)
        column += width


def _as_in_xlsx(formula: str) -> str:
    formula = formula.replace("$$", "")  # which may mark a name
    return _ODS_REFERENCE.sub(lambda m: m[0] if m[1] is None else _ods_reference(m[1]), formula)


def _ods_reference(reference: str) -> str:
    if "'#" in reference:  # It starts with another file's name.
        return "[1]Sheet!A1"
    corners = _ODS_CORNER.findall(reference)
    names = [name[1:-1] if name.startswith("'") else name for name, _ in corners if name]
    sheets = ":".join(dict.fromkeys(names))
    return (f"'{sheets}'!" if sheets else "") + ":".join(cell for _, cell in corners)
