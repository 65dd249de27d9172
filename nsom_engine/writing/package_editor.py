"""Changes to a workbook's own parts: its styles, its list of sheets and its calculation."""

import copy
import io
import posixpath
import zipfile
from functools import cache
from itertools import count

from lxml import etree

from nsom_engine.progress import Progress
from nsom_engine.reading.package import TABLE_NAME, Element, Package
from nsom_engine.writing.listing import HIGHLIGHTS

_TYPES_PART = "[Content_Types].xml"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"
_LONGEST_NAME = 31
_PIECE = 1 << 20
_LARGE = 1 << 25

# Excel refuses a part whose children are out of order (ECMA-376, CT_Workbook and CT_Stylesheet).
_ORDERS = {
    "workbook": "fileVersion fileSharing workbookPr AlternateContent revisionPtr "
    "workbookProtection bookViews sheets functionGroups externalReferences definedNames calcPr",
    "styleSheet": "numFmts fonts fills borders cellStyleXfs cellXfs",
}
_PLAIN_STYLES = (
    '<styleSheet xmlns="{}"><fonts><font><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills><fill><patternFill patternType="none"/></fill></fills><borders><border/></borders>'
    '<cellStyleXfs><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)


def _add(parent: Element, name: str, /, **attributes: str) -> Element:
    return etree.SubElement(parent, f"{{{etree.QName(parent).namespace}}}{name}", attributes)


def _section(root: Element, name: str) -> Element:
    """The child with this name, added in its proper place if there is none."""
    if (found := root.find("{*}" + name)) is not None:
        return found
    order = _ORDERS[etree.QName(root).localname].split()
    earlier = [root.find("{*}" + other) for other in order[: order.index(name)]]
    position = max((root.index(child) + 1 for child in earlier if child is not None), default=0)
    root.insert(position, section := _add(root, name))
    return section


def _appended(section: Element, entry: Element) -> int:
    section.append(entry)
    section.set("count", str(total := len(section.findall("{*}*"))))
    return total - 1


class PackageEditor:
    """Parts that are not touched here go into the copy byte for byte."""

    def __init__(self, package: Package) -> None:
        self.package = package
        self.parts: dict[str, bytes | Element | None] = {}
        """New content by part name; None removes a part."""
        self._book = self._tree(package.workbook_part)
        self._relations = self._tree(package.relations_part(package.workbook_part))
        self._types = self._tree(_TYPES_PART)
        self.namespace = str(etree.QName(self._book).namespace)
        if styles_part := package.related(package.workbook_part, "styles"):
            self._styles = self._tree(styles_part)
        else:
            self._styles = etree.fromstring(_PLAIN_STYLES.format(self.namespace))
            self._add_part("styles", "styles", self._styles)
        self._formats = _section(self._styles, "cellXfs")
        if not len(self._formats):
            _appended(self._formats, _add(self._formats, "xf", numFmtId="0", fontId="0"))
        self._highlights: dict[tuple[int, int, int], int] = {}
        self._fill = cache(self._add_fill)

    def highlighted(self, style: int, numbers_like: int, kind: int) -> int:
        """A style like the first, with the number format of the second and the highlight."""
        if (style, numbers_like, kind) not in self._highlights:
            new = copy.deepcopy(self._format(style))
            new.set("numFmtId", self._format(numbers_like).get("numFmtId", "0"))
            fill = self._fill(kind)
            for name, value in (("fillId", fill), ("applyFill", 1), ("applyNumberFormat", 1)):
                new.set(name, str(value))
            self._highlights[style, numbers_like, kind] = _appended(self._formats, new)
        return self._highlights[style, numbers_like, kind]

    def add_bold_style(self) -> int:
        fonts = _section(self._styles, "fonts")
        font = copy.deepcopy(fonts[0]) if len(fonts) else _add(fonts, "font")
        if font.find("{*}b") is None:
            font.insert(0, _add(font, "b"))
        bold = str(_appended(fonts, font))
        return _appended(
            self._formats, _add(self._formats, "xf", numFmtId="0", fontId=bold, applyFont="1")
        )

    def free_name(self, stem: str, ending: str = "") -> str:
        taken = {sheet.get("name", "").lower() for sheet in _section(self._book, "sheets")}
        endings = (ending + f" {number}" * (number > 1) for number in count(1))
        names = (stem[: _LONGEST_NAME - len(end)] + end for end in endings)
        return next(name for name in names if name.lower() not in taken)

    def add_sheet(self, name: str, xml: bytes, in_front: bool = False) -> None:
        """It goes last, because names and views refer to sheets by position."""
        sheets = _section(self._book, "sheets")
        number = max(int(sheet.get("sheetId", "0")) for sheet in sheets) + 1
        link = next(key for key in sheets[0].attrib if str(key).endswith("}id"))
        relation = self._add_part("worksheets/sheet", "worksheet", xml)
        _add(sheets, "sheet", name=name, sheetId=str(number)).set(link, relation)
        views = _section(self._book, "bookViews")
        view = views[0] if len(views) else _add(views, "workbookView")
        if in_front:
            view.set("activeTab", str(len(sheets) - 1))

    def mark_table_sheet(self, name: str) -> None:
        """So that the copy reopens on the sheet that was filled."""
        names = _section(self._book, "definedNames")
        for earlier in names.findall(f"{{*}}definedName[@name='{TABLE_NAME}']"):
            names.remove(earlier)
        quoted = name.replace("'", "''")
        _add(names, "definedName", name=TABLE_NAME, hidden="1").text = f"'{quoted}'!$A$1"

    def recalculate_on_load(self) -> None:
        _section(self._book, "calcPr").set("fullCalcOnLoad", "1")

    def drop_calculation_chain(self) -> None:
        """Excel rebuilds this list of formula cells if it is missing, but rejects a wrong one."""
        if part := self.package.related(self.package.workbook_part, "calcChain"):
            self.parts[part] = None
            for root, key in ((self._relations, "Type"), (self._types, "ContentType")):
                for entry in [entry for entry in root if "calcChain" in entry.get(key, "")]:
                    root.remove(entry)

    def to_bytes(self, progress: Progress) -> bytes:
        for entry in self._types:  # A template's copy is an ordinary workbook.
            kind = entry.get("ContentType", "")
            entry.set("ContentType", kind.replace(".template.m", ".sheet.m"))
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
            for name in dict.fromkeys([*self.package.archive.namelist(), *self.parts]):
                content = (
                    self.parts[name] if name in self.parts else self.package.read(name, progress)
                )
                if content is None:
                    continue
                if not isinstance(content, bytes):
                    content = etree.tostring(
                        content, encoding="UTF-8", xml_declaration=True, standalone=True
                    )
                archive.compresslevel = 1 if len(content) > _LARGE else None
                with archive.open(name, "w", force_zip64=len(content) >= 1 << 31) as stream:
                    for start in range(0, len(content), _PIECE):
                        progress.check()
                        stream.write(content[start : start + _PIECE])
        return output.getvalue()

    def _tree(self, part: str) -> Element:
        tree = self.parts[part] = self.package.parse(part)
        return tree

    def _format(self, style: int) -> Element:
        return self._formats[style if style < len(self._formats) else 0]

    def _add_fill(self, kind: int) -> int:
        fills = _section(self._styles, "fills")
        # Excel keeps the first two fills for itself, whatever the file says.
        for pattern in ("none", "gray125")[len(fills) :]:
            _add(_add(fills, "fill"), "patternFill", patternType=pattern)
        solid = _add(fill := _add(fills, "fill"), "patternFill", patternType="solid")
        _add(solid, "fgColor", rgb="FF" + HIGHLIGHTS[kind])
        return _appended(fills, fill)

    def _add_part(self, stem: str, kind: str, content: bytes | Element) -> str:
        """Returns the id by which the workbook refers to it."""
        folder = posixpath.dirname(self.package.workbook_part)
        taken = {name.lower() for name in (*self.package.archive.namelist(), *self.parts)}
        targets = (f"{stem}{number or ''}.xml" for number in count(kind == "worksheet"))
        target = next(t for t in targets if posixpath.join(folder, t).lower() not in taken)
        self.parts[part := posixpath.join(folder, target)] = content
        _add(self._types, "Override", PartName="/" + part, ContentType=_TYPE.format(kind))
        ids = {relation.get("Id") for relation in self._relations}
        new_id = next(name for number in count(1) if (name := f"rId{number}") not in ids)
        kinds = (relation.get("Type", "") for relation in self._relations)
        base = next(known for known in kinds if known.endswith("/worksheet")).rpartition("/")[0]
        _add(self._relations, "Relationship", Id=new_id, Type=f"{base}/{kind}", Target=target)
        return new_id
