"""Adding to the XML of a workbook's own parts."""

from lxml import etree

from nsom_engine.reading.package import Element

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
