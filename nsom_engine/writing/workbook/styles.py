"""Changes to a workbook's stylesheet, with the helpers that keep a part's elements in order."""

import copy
from functools import cache

from lxml import etree

from nsom_engine.reading.containers import Element
from nsom_engine.writing.fills import HIGHLIGHTS

# Excel refuses a part whose children are out of order (ECMA-376, CT_Workbook and CT_Stylesheet).
_ORDERS = {
    "workbook": "fileVersion fileSharing workbookPr AlternateContent revisionPtr "
    "workbookProtection bookViews sheets functionGroups externalReferences definedNames calcPr",
    "styleSheet": "numFmts fonts fills borders cellStyleXfs cellXfs cellStyles",
}


def add(parent: Element, name: str, /, **attributes: str) -> Element:
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, name), attributes)


def section(root: Element, name: str) -> Element:
    """The child with this name, added in its proper place if there is none."""
    if (found := root.find("{*}" + name)) is not None:
        return found
    order = _ORDERS[etree.QName(root).localname].split()
    earlier = [root.find("{*}" + other) for other in order[: order.index(name)]]
    position = max((root.index(child) + 1 for child in earlier if child is not None), default=0)
    root.insert(position, new := add(root, name))
    return new


_IDS = 'numFmtId="0" fontId="0" fillId="0" borderId="0"'
# A cell without a style has the first entry of each list, so ours must never come first.
# Excel keeps the first two fills for itself, whatever the file says.
_FIRST_ENTRIES = {
    "fonts": '<font><sz val="11"/><name val="Calibri"/></font>',
    "fills": '<fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill>',
    "borders": "<border/>",
    "cellStyleXfs": f"<xf {_IDS}/>",
    "cellXfs": f"<xf {_IDS}/>",
    "cellStyles": '<cellStyle name="Normal" xfId="0" builtinId="0"/>',
}


class StyleEditor:
    def __init__(self, styles: Element) -> None:
        self._styles, namespace = styles, etree.QName(styles).namespace or ""
        for name, first in _FIRST_ENTRIES.items():
            entries = section(styles, name)
            required = list(etree.fromstring(f'<list xmlns="{namespace}">{first}</list>'))
            for entry in required[len(entries) :]:
                _append(entries, entry)
        self._formats = section(styles, "cellXfs")
        self._positions = cache(self._find_positions)
        self._fill = cache(self._find_fill)
        self.highlighted = cache(self._find_highlighted)

    def bold(self) -> int:
        font = copy.deepcopy(section(self._styles, "fonts")[0])
        for weight in font.findall("{*}b"):
            font.remove(weight)
        font.insert(0, add(font, "b"))
        style = copy.deepcopy(self._formats[0])
        style.set("fontId", str(self._position("fonts", font)))
        style.set("applyFont", "1")
        return self._position("cellXfs", style)

    def _find_highlighted(self, style: int, numbers_like: int, kind: int) -> int:
        """A style like the first, with the number format of the second and the highlight."""
        new = copy.deepcopy(self._format(style))
        code = self._format(numbers_like).get("numFmtId", "0")
        wanted = {"numFmtId": code, "fillId": str(self._fill(kind))}
        if all(new.get(name) == value for name, value in wanted.items()):
            return style
        for name, value in (wanted | {"applyFill": "1", "applyNumberFormat": "1"}).items():
            new.set(name, value)
        return self._position("cellXfs", new)

    def unhighlighted(self, style: int, model: int) -> int:
        """The style with the background of `model` in place of ours, if it has ours."""
        if not self._is_highlighted(style):
            return style
        new = copy.deepcopy(self._format(style))
        new.set(
            "fillId", "0" if self._is_highlighted(model) else self._format(model).get("fillId", "0")
        )
        return self._position("cellXfs", new)

    def _is_highlighted(self, style: int) -> bool:
        fills = section(self._styles, "fills").findall("{*}*")
        at = int(self._format(style).get("fillId", "0"))
        return 1 < at < len(fills) and any(_is_highlight(fills[at], kind) for kind in HIGHLIGHTS)

    def _format(self, style: int) -> Element:
        return self._formats[style if style < len(self._formats) else 0]

    def _find_fill(self, kind: int) -> int:
        fills, colour = section(self._styles, "fills"), "FF" + HIGHLIGHTS[kind]
        for position, fill in enumerate(fills.findall("{*}*")):
            if position > 1 and _is_highlight(fill, kind):
                return position
        add(
            add(fill := add(fills, "fill"), "patternFill", patternType="solid"),
            "fgColor",
            rgb=colour,
        )
        return _append(fills, fill)

    def _position(self, name: str, entry: Element) -> int:
        positions = self._positions(name)
        if (key := _content(entry)) not in positions:
            positions[key] = _append(section(self._styles, name), entry)
        return positions[key]

    def _find_positions(self, name: str) -> dict[object, int]:
        entries = section(self._styles, name).findall("{*}*")
        return {_content(entry): position for position, entry in enumerate(entries)}


def _is_highlight(fill: Element, kind: int) -> bool:
    # A spreadsheet program adds a second colour when it saves, which a solid fill never shows.
    colour = fill.find("{*}patternFill[@patternType='solid']/{*}fgColor")
    return (
        colour is not None
        and colour.get("rgb") == "FF" + HIGHLIGHTS[kind]
        and not colour.get("tint")
    )


def _content(entry: Element) -> object:
    return entry.tag, frozenset(entry.items()), tuple(map(_content, entry))


def _append(entries: Element, entry: Element) -> int:
    entries.append(entry)
    entries.set("count", str(total := len(entries.findall("{*}*"))))
    return total - 1
