"""A worksheet's XML, taken apart only as far as the rows that change, and its special ranges.

A tree of the whole sheet would take gigabytes at 30,000 × 400, and its rows and cells cannot
nest, so they are found by their tags.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from xml.sax.saxutils import escape

from nsom_engine.reading.cells.addresses import (
    SHEET_COLUMNS,
    SHEET_ROWS,
    address,
    column_position,
    position_of,
)
from nsom_engine.reading.cells.grid import Span
from nsom_engine.reading.containers import Element, Package, tag_prefix
from nsom_engine.support.progress import Progress
from nsom_engine.writing.fills import Value
from nsom_engine.writing.workbook.package_editor import is_true

Row = dict[int, bytes]
"""Each cell's XML, by column."""

_LONGEST_TEXT = 32_767
# XML cannot hold most control characters, so a workbook spells them _xHHHH_ (ECMA-376, ST_Xstring).
_UNSPEAKABLE = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def attribute(xml: bytes, name: bytes) -> bytes | None:
    """Of the first tag."""
    match = re.search(rb"""\s%s=["']([^"']*)""" % name, xml[: xml.find(b">")])
    return match[1] if match else None


def without_attribute(xml: bytes, name: bytes) -> bytes:
    end = xml.find(b">")
    return re.sub(rb"""\s%s=["'][^"']*["']""" % name, b"", xml[:end]) + xml[end:]


def style_of(cell: bytes) -> int:
    return int(attribute(cell, b"s") or 0)


def cell_xml(row: int, column: int, value: Value, style: int = 0, prefix: bytes = b"") -> bytes:
    """Text is stored as text, so it is never run as a formula."""
    p = prefix.decode()
    start = f'<{p}c r="{address(row, column)}"' + (f' s="{style}"' if style else "")
    if not isinstance(value, str):
        return f"{start}><{p}v>{repr(value).removesuffix('.0')}</{p}v></{p}c>".encode()
    if not value:
        return f"{start}/>".encode()
    text = _UNSPEAKABLE.sub(lambda m: f"_x{ord(m[0]):04X}_", escape(value[:_LONGEST_TEXT]))
    space = "" if value == value.strip() else ' xml:space="preserve"'
    return f'{start} t="inlineStr"><{p}is><{p}t{space}>{text}</{p}t></{p}is></{p}c>'.encode()


def new_sheet(
    namespace: str, widths: Iterable[int], rows: Iterable[tuple[Value, ...]], bold: int
) -> bytes:
    """A plain list under a frozen header."""
    columns = "".join(
        f'<col min="{n}" max="{n}" width="{width}" customWidth="1"/>'
        for n, width in enumerate(widths, 1)
    )
    pieces = [
        f'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n<worksheet xmlns="{namespace}">'
        '<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" '
        'activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
        f"<cols>{columns}</cols><sheetData>".encode()
    ]
    for row, values in enumerate(rows):
        cells = [cell_xml(row, at, v, 0 if row else bold) for at, v in enumerate(values) if v != ""]
        pieces.append(b'<row r="%d">%s</row>' % (row + 1, b"".join(cells)))
    return b"".join([*pieces, b"</sheetData></worksheet>"])


class SheetXml:
    def __init__(self, xml: bytes, progress: Progress) -> None:
        self.xml = xml
        self.prefix = p = tag_prefix(xml)
        self._cell = re.compile(
            rb"""(<%sc\b(?:[^>]*?\sr=["']([A-Z]+))?[^>]*?(?:/>|>.*?</%sc>))""" % (p, p), re.S
        )
        self.formula = re.compile(rb"<%sf\b[^>]*?(?:/>|>([^<]*)</%sf>)" % (p, p))
        self.start = xml.index(b">", xml.index(b"<%ssheetData" % p)) + 1
        self.stop = xml.rindex(b"</%ssheetData>" % p)
        self.spans: dict[int, tuple[int, int]] = {}
        """Where each row's XML lies."""
        opening, closing = b"<%srow" % p, b"</%srow>" % p
        row, end = -1, self.start
        while (start := xml.find(opening, end, self.stop)) >= 0:
            progress.check()
            end = xml.index(b">", start) + 1
            row = int(attribute(xml[start:end], b"r") or row + 2) - 1
            if xml[end - 2 : end] != b"/>":
                end = xml.index(closing, end) + len(closing)
            self.spans[row] = start, end

    def row_xml(self, row: int) -> bytes:
        return self.xml[slice(*self.spans.get(row, (0, 0)))]

    def cells(self, row: int) -> Row:
        cells, column = {}, -1
        for cell, letters in self._cell.findall(self.row_xml(row)):
            column = column_position(letters.decode()) if letters else column + 1
            cells[column] = cell if letters else self.moved(cell, row, column)
        return cells

    def moved(self, cell: bytes, row: int, column: int) -> bytes:
        return self._with_attribute(cell, b"r", address(row, column))

    def styled(self, cell: bytes, style: int) -> bytes:
        return self._with_attribute(cell, b"s", str(style))

    def _with_attribute(self, cell: bytes, name: bytes, value: str) -> bytes:
        cell, tag = without_attribute(cell, name), len(self.prefix) + 2
        return b'%s %s="%s"%s' % (cell[:tag], name, value.encode(), cell[tag:])

    def is_hidden(self, row: int) -> bool:
        return attribute(self.row_xml(row), b"hidden") in (b"1", b"true")

    def joined(self, row: int, cells: Row, model: int, shown: bool = False) -> bytes:
        """A row with these cells, and the height and style of the row `model`."""
        source, p = self.row_xml(model), self.prefix
        tag = without_attribute(without_attribute(source[: source.find(b">") + 1], b"r"), b"spans")
        tag = without_attribute(tag, b"hidden") if shown else tag
        kept = tag[len(p) + 4 :].rstrip(b"/>")
        content = b"".join(cells[column] for column in sorted(cells))
        return b'<%srow r="%d"%s>%s</%srow>' % (p, row + 1, kept, content, p)

    def columns_with(self, inserted: dict[int, int]) -> bytes:
        """The columns' widths, styles and hiding, with new ones that are each like a model.

        `inserted` gives the model's old position by the new column's position, in rising order.
        """
        p, looks = self.prefix, [b""] * SHEET_COLUMNS
        for tag in re.findall(rb"<%scol\s[^>]*>" % p, self.xml[: self.start]):
            first, last = (int(attribute(tag, end) or 0) for end in (b"min", b"max"))
            look = without_attribute(without_attribute(tag, b"min"), b"max")
            for column in range(max(first - 1, 0), min(last, SHEET_COLUMNS)):
                looks[column] = look[len(p) + 4 :].rstrip(b"/>")
        for position, look in [(at, looks[model]) for at, model in inserted.items()]:
            looks.insert(position, look)
        tags, last = b"", 0
        for look, run in groupby(looks[:SHEET_COLUMNS]):
            first, last = last + 1, last + len(list(run))
            tags += look and b'<%scol min="%d" max="%d"%s/>' % (p, first, last, look)
        return tags and b"<%scols>%s</%scols>" % (p, tags, p)

    def with_rows(self, rows: dict[int, bytes]) -> bytes:
        """The sheet with these rows replaced or added."""
        ordered = [rows.get(row) or self.row_xml(row) for row in sorted({*self.spans, *rows})]
        return b"".join([self.xml[: self.start], *ordered, self.xml[self.stop :]])


_WHOLE_SHEET = (0, 0), (SHEET_ROWS - 1, SHEET_COLUMNS - 1)
_AREA = re.compile(r"(?:^|!)\$?([A-Z]+)\$?(\d+)(?::\$?([A-Z]+)\$?(\d+))?$")


class SheetRanges:
    def __init__(self, package: Package, name: str) -> None:
        self._package, self._part = package, package.sheet_parts[name]
        book = package.parse(package.workbook_part)
        position = [sheet.get("name") for sheet in book.iterfind("{*}sheets/{*}sheet")].index(name)
        own = book.iterfind(f"{{*}}definedNames/{{*}}definedName[@localSheetId='{position}']")
        self._names = {_bare(entry.get("name", "")): entry.text or "" for entry in own}

    def refreshed(self) -> Iterator[tuple[str, Span]]:
        """What the spreadsheet program writes anew at each refresh, and what a user calls it."""
        for pivot in self._attached("pivotTable"):
            for location in pivot.iterfind("{*}location"):
                yield from (("a pivot table", span) for span in spans_of(location.get("ref", "")))
        queries = [
            table.get("ref", "")
            for table in self._attached("table")
            if table.get("tableType", "worksheet") != "worksheet"
        ]
        for cells in self._attached("tableSingleCells"):
            queries += [cell.get("r", "") for cell in cells.iterfind("{*}singleXmlCell")]
        spans = [span for area in queries for span in spans_of(area)]
        # A query outside a table has its range in a defined name like its own.
        for query in self._attached("queryTable"):
            area = self._names.get(_bare(query.get("name", "")))
            spans += [_WHOLE_SHEET] if area is None else spans_of(area)
        yield from (("a query's range", span) for span in spans)

    def filtered_rows(self, sheet: SheetXml) -> list[range]:
        """Those under the heading of each filter that has a condition."""
        areas = [
            table.get("ref", "")
            for table in self._attached("table")
            if table.find("{*}autoFilter/{*}filterColumn/{*}*") is not None
        ]
        p = sheet.prefix
        # A custom view keeps a filter that is not in force.
        after = sheet.xml[sheet.stop :].partition(b"<%scustomSheetViews" % p)[0]
        if own := re.search(rb"<%sautoFilter\b[^>]*>\s*<%sfilterColumn" % (p, p), after):
            areas.append((attribute(own[0], b"ref") or b"").decode())
        properties = re.search(rb"<%ssheetPr\b[^>]*>" % p, sheet.xml[: sheet.start])
        if properties and is_true((attribute(properties[0], b"filterMode") or b"").decode()):
            # An advanced filter leaves only this flag and this name.
            areas.append(self._names.get(_bare("_xlnm._FilterDatabase"), ""))
        spans = (span for area in areas for span in spans_of(area))
        return [range(top + 1, bottom + 1) for (top, _), (bottom, _) in spans]

    def _attached(self, kind: str) -> Iterator[Element]:
        return map(self._package.parse, self._package.all_related(self._part, kind))


def spans_of(area: str) -> list[Span]:
    """The one range that B2:D9 or Data!$B$2 stands for, or none, as for #REF!."""
    if not (found := _AREA.search(area)):
        return []
    first = found[1] + found[2]
    return [(position_of(first), position_of(found[3] + found[4] if found[3] else first))]


def _bare(name: str) -> str:
    """A defined name has an underscore for each character that it may not hold."""
    return re.sub(r"[\W_]", "", name).lower()
