"""Changes to a workbook's own parts: its list of sheets, its calculation and its signature."""

import io
import posixpath
import re
import zipfile
from collections.abc import Callable, Collection
from itertools import count

from lxml import etree

from nsom_engine.reading.containers import TABLE_NAME, Element, Package
from nsom_engine.support.progress import Progress
from nsom_engine.writing.workbook.new_workbook import free_sheet_name
from nsom_engine.writing.workbook.styles import StyleEditor, add, section

_TYPES_PART = "[Content_Types].xml"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"
_PIECE = 1 << 20
_LARGE = 1 << 25


def is_true(value: str) -> bool:
    return value in ("1", "true")


def relations_of(package: Package, part: str) -> list[Element]:
    name = package.relations_part(part)
    return package.parse(name).findall("{*}*") if name in package.archive.NameToInfo else []


class PackageEditor:
    """Parts that are not touched here go into the copy byte for byte."""

    def __init__(self, package: Package) -> None:
        self.package = package
        self.parts: dict[str, bytes | Element] = {}
        """New content by part name."""
        self._book = self._tree(package.workbook_part)
        self._relations = self._tree(package.relations_part(package.workbook_part))
        self._types = self._tree(_TYPES_PART)
        self.namespace = str(etree.QName(self._book).namespace)
        if styles_part := package.related(package.workbook_part, "styles"):
            styles = self._tree(styles_part)
        else:
            styles = etree.fromstring(f'<styleSheet xmlns="{self.namespace}"/>')
            self._add_part("styles", "styles", styles)
        self.styles = StyleEditor(styles)
        self._sheets = section(self._book, "sheets")
        self._has_cut = False

    @property
    def sheet_parts(self) -> list[str]:
        """Of the source's sheets."""
        present = self.package.archive.NameToInfo
        return [part for part in self.package.sheet_parts.values() if part in present]

    @property
    def defined_names(self) -> list[tuple[str, str]]:
        """Each name with its formula."""
        entries = self._book.iterfind("{*}definedNames/{*}definedName")
        return [(entry.get("name", ""), entry.text or "") for entry in entries]

    @property
    def calculation(self) -> dict[str, str]:
        """The workbook's settings for it."""
        entries = self._book.iterfind("{*}calcPr")
        return {str(key): str(value) for entry in entries for key, value in entry.items()}

    def content(self, part: str, progress: Progress) -> bytes:
        """As it will be in the copy."""
        content = self.parts.get(part)
        if content is None:
            return self.package.read(part, progress)
        if isinstance(content, bytes):
            return content
        return etree.tostring(content, encoding="UTF-8", xml_declaration=True, standalone=True)

    def state(self, name: str) -> str:
        """Whether a sheet is "visible", "hidden" or "veryHidden"."""
        return next(s for s in self._sheets if s.get("name") == name).get("state", "visible")

    def free_name(self, stem: str, ending: str = "") -> str:
        return free_sheet_name(stem, (sheet.get("name", "") for sheet in self._sheets), ending)

    def add_sheet(
        self, name: str, xml: bytes, in_front: bool = False, state: str = "visible"
    ) -> None:
        """It goes last, because names and views refer to sheets by position."""
        sheets = self._sheets
        number = max(int(sheet.get("sheetId", "0")) for sheet in sheets) + 1
        link = next(key for sheet in sheets for key in sheet.attrib if str(key).endswith("}id"))
        relation = self._add_part("worksheets/sheet", "worksheet", xml)
        add(sheets, "sheet", name=name, sheetId=str(number), state=state).set(link, relation)
        view = self._view()
        if in_front:
            view.set("activeTab", str(len(sheets) - 1))

    def replace_sheet(self, name: str, xml: bytes, kept: Collection[str] = ()) -> None:
        """It keeps its name and position. Of what is attached to it, the ids in `kept` stay."""
        self.parts[part := self.package.sheet_parts[name]] = xml
        self._view()
        self._cut(part, lambda relation: relation.get("Id") not in kept)
        self.drop_calculation_chain()

    def rename_sheet(self, name: str, new: str, progress: Progress) -> None:
        """Formulas and names follow it. Both names have a space, and no character to escape."""
        next(sheet for sheet in self._sheets if sheet.get("name") == name).set("name", new)
        for entry in self._book.iterfind("{*}definedNames/{*}definedName"):
            entry.text = (entry.text or "").replace(f"'{name}'!", f"'{new}'!")
        reference = re.compile(rb"('|&apos;)%s\1!" % re.escape(name.encode()))
        charts = [part for part in self.package.archive.namelist() if "/charts/chart" in part]
        for part in (*self.sheet_parts, *charts):
            xml, count = reference.subn(f"'{new}'!".encode(), self.content(part, progress))
            if count:
                self.parts[part] = xml

    def mark_table_sheet(self, name: str) -> None:
        """So that the copy reopens on the sheet that was filled."""
        names = section(self._book, "definedNames")
        for earlier in names.findall(f"{{*}}definedName[@name='{TABLE_NAME}']"):
            names.remove(earlier)
        quoted = name.replace("'", "''")
        add(names, "definedName", name=TABLE_NAME, hidden="1").text = f"'{quoted}'!$A$1"

    def recalculate_on_load(self) -> None:
        section(self._book, "calcPr").set("fullCalcOnLoad", "1")

    def drop_calculation_chain(self) -> None:
        """Excel rebuilds this list of formula cells if it is missing, but rejects a wrong one."""
        self._cut(self.package.workbook_part, lambda r: r.get("Type", "").endswith("/calcChain"))

    def drop_signatures(self) -> bool:
        """Whether the workbook was signed. The signature of its macros covers only them."""
        for entry in list(self._types):
            if "digital-signature" in entry.get("ContentType", ""):
                self._types.remove(entry)
        return self._cut("", lambda relation: "/digital-signature/" in relation.get("Type", ""))

    def to_bytes(self, progress: Progress) -> bytes:
        dropped = self._orphans() if self._has_cut else set()
        names = {"/" + part.lower().replace("\\", "/") for part in dropped}
        for entry in [entry for entry in self._types if entry.get("PartName", "").lower() in names]:
            self._types.remove(entry)
        for entry in self._types:  # A template's copy is an ordinary workbook.
            kind = entry.get("ContentType", "")
            entry.set("ContentType", kind.replace(".template.m", ".sheet.m"))
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
            for name in dict.fromkeys([*self.package.archive.namelist(), *self.parts]):
                if name in dropped:
                    continue
                content = self.content(name, progress)
                archive.compresslevel = 1 if len(content) > _LARGE else None
                with archive.open(name, "w", force_zip64=len(content) >= 1 << 31) as stream:
                    for start in range(0, len(content), _PIECE):
                        progress.check()
                        stream.write(content[start : start + _PIECE])
        return output.getvalue()

    def _tree(self, part: str) -> Element:
        tree = self.parts.get(part)
        if tree is None or isinstance(tree, bytes):
            tree = self.parts[part] = self.package.parse(part)
        return tree

    def _view(self) -> Element:
        """Which every sheet that is written here refers to."""
        views = section(self._book, "bookViews")
        return views[0] if len(views) else add(views, "workbookView")

    def _cut(self, part: str, is_unwanted: Callable[[Element], bool]) -> bool:
        """Removes relations of a part, and says whether there were any."""
        if not any(map(is_unwanted, relations_of(self.package, part))):
            return False
        relations = self._tree(self.package.relations_part(part))
        for relation in list(filter(is_unwanted, relations)):
            relations.remove(relation)
        self._has_cut = True
        return True

    def _orphans(self) -> set[str]:
        """The parts that only the removed relations led to."""
        lost = self._reachable({}) - self._reachable(self.parts)
        return lost | set(map(self.package.relations_part, lost))

    def _reachable(self, edited: dict[str, bytes | Element]) -> set[str]:
        package, found, waiting = self.package, {""}, [""]
        while waiting:
            part = waiting.pop()
            tree = edited.get(package.relations_part(part))
            relations = tree if isinstance(tree, Element) else relations_of(package, part)
            targets = {package.target(part, relation) for relation in relations}
            waiting += targets - found
            found |= targets
        return found

    def _add_part(self, stem: str, kind: str, content: bytes | Element) -> str:
        """Returns the id by which the workbook refers to it."""
        folder = posixpath.dirname(self.package.workbook_part)
        taken = {name.lower() for name in (*self.package.archive.namelist(), *self.parts)}
        targets = (f"{stem}{number or ''}.xml" for number in count(kind == "worksheet"))
        target = next(t for t in targets if posixpath.join(folder, t).lower() not in taken)
        self.parts[part := posixpath.join(folder, target)] = content
        add(self._types, "Override", PartName="/" + part, ContentType=_TYPE.format(kind))
        ids = {relation.get("Id") for relation in self._relations}
        new_id = next(name for number in count(1) if (name := f"rId{number}") not in ids)
        kinds = (relation.get("Type", "") for relation in self._relations)
        base = next(known for known in kinds if known.endswith("/worksheet")).rpartition("/")[0]
        add(self._relations, "Relationship", Id=new_id, Type=f"{base}/{kind}", Target=target)
        return new_id
