"""Colours, text, markers and images, in the part of SVG that Qt draws as a browser does.

That part has no style sheets, clipping or baseline alignment. The hues are Okabe and Ito's.
"""

import re
import struct
import zlib
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from math import ceil
from unicodedata import east_asian_width

import numpy as np

from nsom_engine.support.arrays import Codes, Floats

TEXT, MUTED, LINE, WHITE = "#1b2128", "#5a6470", "#d6dae0", "#ffffff"
BLUE, ORANGE, GREEN, PURPLE = "#0072b2", "#d98e00", "#009e73", "#b8578f"
GROUP_COLOURS = (BLUE, ORANGE, GREEN, PURPLE, "#3fa5de", "#d55e00")
SEQUENTIAL = (
    "#440154",
    "#46327e",
    "#365c8d",
    "#277f8e",
    "#1fa187",
    "#4ac16d",
    "#a0da39",
    "#fde725",
)
"""Viridis."""
DIVERGING = ("#b2182b", "#ef8a62", "#e6e4e4", "#67a9cf", "#2166ac")
"""Red is below, as a loss is in a spreadsheet. The middle is grey, since white means unknown."""
FONT_SIZE = 10

_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_IMAGE_PIXELS_TO_A_POINT = 2
_STAR = [(1.3 if step % 2 else 0.55) * np.exp(1j * np.pi * (step / 5 - 0.7)) for step in range(10)]
_OUTLINES: dict[str, Sequence[complex]] = {
    "square": (-0.9 - 0.9j, 0.9 - 0.9j, 0.9 + 0.9j, -0.9 + 0.9j),
    "diamond": (-1.2j, 1, 1.2j, -1),
    "up": (-1.1j, 1.1 + 0.9j, -1.1 + 0.9j),
    "down": (1.1j, 1.1 - 0.9j, -1.1 - 0.9j),
    "cross": (0, -1 - 1j, 1 + 1j, 0, 1 - 1j, -1 + 1j),
    "plus": (0, -1.1, 1.1, 0, -1.1j, 1.1j),
    "star": _STAR,
}


@dataclass(frozen=True)
class Style:
    colour: str
    marker: str = ""
    """ "dot", or one of `_OUTLINES`."""
    size: float = 6
    line_width: float = 0
    dashes: str = ""
    is_hollow: bool = False
    opacity: float = 1


def rgb(colour: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(colour[1:])
    return red, green, blue


def tint(colour: str, strength: float) -> str:
    return "#" + bytes(round(255 + strength * (part - 255)) for part in rgb(colour)).hex()


def shades(shares: Floats, colours: Sequence[str]) -> Codes:
    """Red, green and blue for each share from 0 to 1. NaN is white."""
    stops = np.linspace(0, 1, len(colours))
    parts = [np.interp(shares, stops, part) for part in zip(*map(rgb, colours), strict=True)]
    pixels: Codes = np.nan_to_num(np.stack(parts, axis=-1), nan=255).round().astype(np.uint8)
    return pixels


def text_width(words: str, size: float = FONT_SIZE) -> float:
    """A generous guess, since the reader's own font is used."""

    def ems(letter: str) -> float:
        if east_asian_width(letter) in "WF" or letter in "MWmw%@…":
            return 1
        return 0.36 if letter in " .,:;'’()-fijlrtI" else 0.7 if letter.isupper() else 0.62

    return size * sum(map(ems, words))


def elided(words: str, room: float, size: float = FONT_SIZE) -> str:
    """The middle goes, since names often differ only at their ends."""
    words = shown = " ".join(words.split())
    kept = min(len(words), int(3 * room / size))
    while text_width(shown, size) > room and kept > 2:
        kept -= 1
        shown = f"{words[: kept - kept // 3]}…{words[len(words) - kept // 3 :]}"
    return shown


def escaped(words: str) -> str:
    return escape(_NOT_XML.sub(" ", words))


def text(
    x: float, y: float, words: str, anchor: str = "start", ink: str = MUTED, more: str = ""
) -> str:
    """`y` is the middle of the line."""
    if not words:
        return ""
    place = f'x="{x:.1f}" y="{y + 0.35 * FONT_SIZE:.1f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{ink}"{more}>{escaped(words)}</text>'


def upright_text(x: float, y: float, words: str) -> str:
    return text(x, y, words, "middle", more=f' transform="rotate(-90 {x:.1f} {y:.1f})"')


def line(x: Floats, y: Floats, style: Style) -> str:
    """NaN breaks it."""
    known = np.isfinite(x) & np.isfinite(y)
    moves = np.where(np.append(False, known[:-1]), "L", "M")
    steps = "".join(f"{moves[at]}{x[at]:.1f} {y[at]:.1f}" for at in np.flatnonzero(known))
    dashes = f' stroke-dasharray="{style.dashes}"' if style.dashes else ""
    pen = f'stroke="{style.colour}" stroke-width="{style.line_width}" stroke-linejoin="round"'
    return f'<path d="{steps}" fill="none" {pen}{dashes}/>' if steps else ""


def markers(x: Floats, y: Floats, style: Style) -> str:
    """Of those that would cover each other, one is drawn, which bounds the size."""
    points = np.column_stack([x, y])[np.isfinite(x) & np.isfinite(y)]
    points = points[np.unique((points / (style.size / 2)).round(), axis=0, return_index=True)[1]]
    if style.marker == "dot":
        shape, start = "h.1", 0j
        look = f'fill="none" stroke-width="{style.size}" stroke-linecap="round"'
    else:
        corners = style.size / 2 * np.array(_OUTLINES[style.marker], complex)
        steps = " ".join(f"{each.real:.1f} {each.imag:.1f}" for each in np.diff(corners))
        shape, start = f"l{steps}z", corners[0]
        fill = WHITE if style.is_hollow else style.colour
        weight = 1.2 if style.is_hollow or style.marker in ("cross", "plus") else 0.3
        look = f'fill="{fill}" stroke-width="{weight}" stroke-linejoin="round"'
    path = "".join(f"M{a + start.real:.1f} {b + start.imag:.1f}{shape}" for a, b in points)
    faint = f' opacity="{style.opacity}"' if style.opacity < 1 else ""
    return f'<path d="{path}" stroke="{style.colour}" {look}{faint}/>' if path else ""


def boxes(left: Floats, top: Floats, right: Floats, bottom: Floats, style: Style) -> str:
    sides = zip(left, top, right, bottom, strict=True)
    path = "".join(f"M{a:.1f} {b:.1f}H{c:.1f}V{d:.1f}H{a:.1f}z" for a, b, c, d in sides)
    look = f'fill="{style.colour}"'
    if style.is_hollow:
        look += f' fill-opacity="0.2" stroke="{style.colour}" stroke-width="1.2"'
    return f'<path d="{path}" {look}/>' if path else ""


def image(pixels: Codes, left: float, top: float, width: float, height: float) -> str:
    """Rows × columns × RGB. It is enlarged here, because a viewer would blur it."""
    for axis, points in enumerate((height, width)):
        times = ceil(_IMAGE_PIXELS_TO_A_POINT * points / pixels.shape[axis])
        pixels = pixels.repeat(times if pixels.shape[axis] < points else 1, axis)
    place = f'x="{left:.1f}" y="{top:.1f}" width="{width:.1f}" height="{height:.1f}"'
    source = f"data:image/png;base64,{b64encode(_png(pixels)).decode()}"
    return f'<image {place} preserveAspectRatio="none" xlink:href="{source}"/>'


def _png(pixels: Codes) -> bytes:
    def chunk(content: bytes) -> bytes:
        length, check = (struct.pack(">I", n) for n in (len(content) - 4, zlib.crc32(content)))
        return length + content + check

    height, width, _ = pixels.shape
    # Filter 2 stores each row as its difference from the one above.
    changes = np.diff(pixels.reshape(height, -1), axis=0, prepend=np.uint8(0))
    rows = np.pad(changes, ((0, 0), (1, 0)), constant_values=2)
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    parts = header, b"IDAT" + zlib.compress(rows.tobytes()), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts))


def document(title: str, width: int, height: int, parts: Sequence[str]) -> str:
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'role="img" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="sans-serif" font-size="{FONT_SIZE}">'
        f"<title>{escaped(title)}</title>{''.join(parts)}</svg>"
    )
