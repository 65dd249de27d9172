"""The containers of workbooks: a zip package's parts, an xls file's streams, binary records."""

import io
import posixpath
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import unquote

import numpy as np
from lxml import etree

from nsom_engine.reading.cells.addresses import address
from nsom_engine.support.progress import Progress

Element = etree._Element

TABLE_NAME = "NSOM_table"
"""A defined name that points to the completed sheet of an export."""

FAULTS = (zipfile.BadZipFile, zlib.error, etree.XMLSyntaxError, KeyError, OSError, EOFError)
"""What reading a damaged part raises."""

_PIECE = 1 << 22
_SHEETS = "{*}sheets/{*}sheet"

# The built-in formats that bear on how a number is shown (ECMA-376 part 1, 18.8.30).
_BUILT_IN_FORMATS = {1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%"}


class Package:
    def __init__(self, data: bytes) -> None:
        self._data, self.archive = data, zipfile.ZipFile(io.BytesIO(data))
        if any("\\" in entry.orig_filename for entry in self.archive.infolist()):
            self._data = with_parts(self.archive, {})
            self.archive = zipfile.ZipFile(io.BytesIO(self._data))
        # Part names are case-insensitive.
        self._names = {name.lower(): name for name in self.archive.namelist()}
        self.workbook_part = self.related("", "officeDocument") or "xl/workbook.xml"

    def readable(self, replaced: dict[str, bytes] | None = None) -> bytes:
        """The file for the workbook reader, which refuses a sheet that has no part."""
        parts, book = dict(replaced or {}), self.parse(self.workbook_part)
        if partless := [sheet for sheet in book.iterfind(_SHEETS) if not _relation_id(sheet)]:
            for sheet in partless:
                next(sheet.iterancestors()).remove(sheet)
            parts[self.workbook_part] = etree.tostring(book)
        return with_parts(self.archive, parts) if parts else self._data

    def parse(self, part: str) -> Element:
        parser = etree.XMLParser(resolve_entities=False, huge_tree=True)
        return etree.fromstring(self.archive.read(part), parser)

    def read(self, part: str, progress: Progress) -> bytes:
        content = io.BytesIO()
        with self.archive.open(part) as stream:
            while piece := stream.read(_PIECE):
                progress.check()
                content.write(piece)
        return content.getvalue()

    def relations_part(self, part: str) -> str:
        folder, name = posixpath.split(part)
        path = posixpath.join(folder, "_rels", name + ".rels")
        return self._names.get(path.lower(), path)

    def target(self, part: str, relation: Element) -> str:
        target = unquote(relation.get("Target", "")).replace("\\", "/")
        path = posixpath.join("/", posixpath.dirname(part), target)
        path = posixpath.normpath(path).lstrip("/")
        return self._names.get(path.lower(), path)

    def related(self, part: str, kind: str) -> str | None:
        """The part of the given kind, such as "styles", that `part` refers to."""
        return next(iter(self.all_related(part, kind)), None)

    def all_related(self, part: str, kind: str) -> list[str]:
        if self.relations_part(part).lower() not in self._names:
            return []
        relations = self.parse(self.relations_part(part))
        targets = [
            self.target(part, r) for r in relations if r.get("Type", "").endswith("/" + kind)
        ]
        return [target for target in targets if target.lower() in self._names]

    @cached_property
    def targets(self) -> dict[str, str]:
        """The parts that the workbook refers to, by the relation's id."""
        book = self.workbook_part
        relations = self.parse(self.relations_part(book))
        return {relation.get("Id", ""): self.target(book, relation) for relation in relations}

    @cached_property
    def sheet_parts(self) -> dict[str, str]:
        """By sheet name, in the workbook's order. An old macro module is a sheet with no part."""
        return {
            sheet.get("name", ""): self.targets[relation]
            for sheet in self.parse(self.workbook_part).iterfind(_SHEETS)
            if (relation := _relation_id(sheet)) in self.targets
        }

    @property
    def table_sheet(self) -> str | None:
        """The sheet that was filled, if this workbook is an export."""
        mark = self.parse(self.workbook_part).findtext(f".//{{*}}definedName[@name='{TABLE_NAME}']")
        name = (mark or "").rpartition("!")[0]
        return name[1:-1].replace("''", "'") if name.startswith("'") else name or None

    @cached_property
    def number_formats(self) -> list[str]:
        """The format code of each cell style."""
        part = self.related(self.workbook_part, "styles")
        if part is None:
            return []
        styles = self.parse(part)
        codes = _BUILT_IN_FORMATS | {
            int(entry.get("numFmtId", "0")): entry.get("formatCode", "")
            for entry in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        styled = styles.iterfind("{*}cellXfs/{*}xf")
        return [codes.get(int(style.get("numFmtId", "0")), "") for style in styled]

    def number_format(self, sheet_xml: bytes, row: int, column: int) -> str:
        found = sheet_xml.find(b' r="%s"' % address(row, column).encode())
        if found < 0:
            return ""
        tag = sheet_xml[sheet_xml.rfind(b"<", 0, found) : sheet_xml.find(b">", found)]
        match = re.search(rb'\ss="(\d+)"', tag)
        style = int(match[1]) if match else 0
        try:
            return self.number_formats[style]
        except (*FAULTS, IndexError, ValueError):  # The values are sound without their styles.
            return ""


def _relation_id(sheet: Element) -> str:
    return next((str(value) for key, value in sheet.items() if str(key).endswith("}id")), "")


def with_parts(archive: zipfile.ZipFile, parts: dict[str, bytes]) -> bytes:
    """An uncompressed copy of an archive with some parts replaced, and slashes in its names."""
    with zipfile.ZipFile(output := io.BytesIO(), "w") as copy:
        for name in archive.namelist():
            content = parts[name] if name in parts else archive.read(name)
            copy.writestr(name.replace("\\", "/"), content)
    return output.getvalue()


def tag_prefix(sheet_xml: bytes) -> bytes:
    """What comes before each tag's name: usually nothing, but some programs write "x:"."""
    match = re.search(rb"<(\w+:)?sheetData[\s/>]", sheet_xml)
    return (match[1] or b"") if match else b""


_HEADER = struct.Struct("<30xH12xII4xIIxxxxII")
_ENTRY = struct.Struct("<64sH50xII4x")
_LISTED_IN_HEADER = slice(76, 512)
_SMALL_SECTOR = 64


def stream_of(data: bytes, name: str) -> bytes:
    """Empty if there is none of that name."""
    shift, table_count, directory, cutoff, small_table, more, more_count = _HEADER.unpack_from(data)
    size = 1 << shift
    sectors = memoryview(data)[size:]
    # The table that chains the sectors lies in sectors too, and so does the rest of their list.
    listed = _numbers(data[_LISTED_IN_HEADER])
    for _ in range(min(more_count, len(data) // size)):
        *further, more = _numbers(_joined(sectors, size, [more]))
        listed += further
    table = _numbers(_joined(sectors, size, listed[:table_count]))

    def read(first: int) -> bytes:
        return _joined(sectors, size, _chain(table, first))

    entries = list(_ENTRY.iter_unpack(read(directory)))
    for title, length, first, total in entries:
        if title[: length - 2].decode("utf-16-le", "replace").lower() == name.lower():
            if total >= cutoff:
                return read(first)[:total]
            chain = _chain(_numbers(read(small_table)), first)
            return _joined(memoryview(read(entries[0][2])), _SMALL_SECTOR, chain)[:total]
    return b""


def _numbers(data: bytes) -> list[int]:
    numbers: list[int] = np.frombuffer(data, "<u4").tolist()
    return numbers


def _chain(table: list[int], at: int) -> list[int]:
    chain: list[int] = []
    while at < len(table) and len(chain) < len(table):
        chain.append(at)
        at = table[at]
    return chain


def _joined(sectors: memoryview, size: int, numbers: list[int]) -> bytes:
    return b"".join(sectors[number * size : (number + 1) * size] for number in numbers)


Records = Iterator[tuple[int, bytes]]
"""Each one's type and body."""

XLS_START, XLS_END = 0x809, 0x00A
# Runs of plain cells, which are passed over without a look at each.
_XLS_PLAIN = re.compile(
    rb"(?:\x03\x02\x0e\0.{14}|(?:\x7e\x02|\xfd\0)\x0a\0.{10}|\x01\x02\x06\0.{6})*+", re.S
)
_XLSB_PLAIN = re.compile(rb"(?:\x05\x10.{16}|[\x02\x07]\x0c.{12}|\x01\x08.{8})*+", re.S)


def xls_records(stream: bytes, at: int, depth: int = 0) -> Records:
    """Of the part that starts here, but for plain cells; from a depth of 1, of later parts too."""
    while at + 4 <= len(stream):
        kind, length = struct.unpack_from("<HH", stream, at)
        depth += (kind == XLS_START) - (kind == XLS_END)  # A chart is a part within a part.
        if not depth:
            return
        yield kind, stream[at + 4 : at + 4 + length]
        at = _past(_XLS_PLAIN, stream, at + 4 + length)


def xlsb_records(part: bytes) -> Records:
    """All but plain cells."""
    at = 0
    while at < len(part):
        kind, at = _varint(part, at)
        length, at = _varint(part, at)
        yield kind, part[at : at + length]
        at = _past(_XLSB_PLAIN, part, at + length)


def _past(plain: re.Pattern[bytes], stream: bytes, at: int) -> int:
    return run.end() if (run := plain.match(stream, at)) else at


def _varint(part: bytes, at: int) -> tuple[int, int]:
    """A number written seven bits to the byte, and where it ends."""
    number = 0
    for count, byte in enumerate(part[at : at + 4]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return number, at + count + 1
    raise ValueError("a record is cut short")
