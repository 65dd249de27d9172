"""The icons, drawn in the theme's ink."""

from importlib.resources import files

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from nsom_gui.common.theme import theme


def icon(name: str) -> QIcon:
    colours = theme().colours
    made = QIcon()
    faint = colours.tint(colours.muted, 0.65).name()
    for mode, ink in ((QIcon.Mode.Normal, colours.text), (QIcon.Mode.Disabled, faint)):
        for size in (18, 36, 54):
            made.addPixmap(_rendered(name, size, ink), mode)
    return made


def application_icon() -> QIcon:
    made = QIcon()
    # The nine cells would blur at the size of a title bar.
    made.addPixmap(_rendered("nsom-small", 16))
    for size in (24, 32, 48, 64, 128, 256):
        made.addPixmap(_rendered("nsom", size))
    return made


def _rendered(name: str, size: int, ink: str = "black") -> QPixmap:
    drawing = files("nsom_resources").joinpath("icons", f"{name}.svg").read_text("utf-8")
    pixmap = QPixmap(size, size)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(QByteArray(drawing.replace("currentColor", ink).encode())).render(painter)
    return pixmap
