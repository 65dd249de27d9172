"""The application's icon, as each system wants it."""

from pathlib import Path

from contents import ROOT
from PIL import Image
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

DRAWING = ROOT / "resources" / "icons" / "nsom.svg"
SIZES = (16, 24, 32, 48, 64, 128, 256)
_LARGEST_ON_MACOS = 1024


def write_png(size: int, path: Path) -> None:
    _picture(size).save(path)


def write_ico(path: Path) -> None:
    *smaller, largest = map(_picture, SIZES)
    largest.save(path, sizes=[(size, size) for size in SIZES], append_images=smaller)


def write_icns(path: Path) -> None:
    _picture(_LARGEST_ON_MACOS).save(path)


def _picture(size: int) -> "Image.Image":
    drawing = DRAWING.with_stem("nsom-small") if size == SIZES[0] else DRAWING
    image = QImage(size, size, QImage.Format.Format_RGBA8888)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(drawing)).render(painter)
    return Image.frombytes("RGBA", (size, size), bytes(image.constBits()))
