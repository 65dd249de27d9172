"""The ranges of a worksheet that a pivot table, a query or a filter rules over."""

import re
from collections.abc import Iterator

from nsom_engine.reading.addresses import position_of
from nsom_engine.reading.grid import Span
from nsom_engine.reading.package import Element, Package
from nsom_engine.writing.listing import SHEET_COLUMNS, SHEET_ROWS
from nsom_engine.writing.package_editor import is_true
from nsom_engine.writing.sheet_xml import SheetXml, attribute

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
