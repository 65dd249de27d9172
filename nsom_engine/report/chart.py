"""What every figure has: a title, labelled axes, and a legend or a colour bar."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil, floor, isfinite, log10

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nsom_engine.report import svg
from nsom_engine.report.blocks import WIDTH, Figure
from nsom_engine.report.plot_data import span_of, tick_labels
from nsom_engine.report.svg import LINE, MUTED, TEXT, WHITE, Style, elided, text_width
from nsom_engine.support.arrays import Codes, Floats

HALF_WIDTH = WIDTH // 2 - 1
_TITLE_SIZE, _LINE_HEIGHT = 11, 14
_ABOVE, _BELOW, _COLOUR_BAR = 34, 34, 62
_SHARE_FOR_NAMES = 0.42
_MOST_TICKS, _MOST_DATES = 6, 8
_DATE_STEPS = (
    *((f"{n}s", n, "%Y-%m-%d %H:%M:%S") for n in (1, 10)),
    *((f"{n}min", 60 * n, "%Y-%m-%d %H:%M") for n in (1, 5, 15, 60, 180, 720)),
    *((f"{n}D", 86_400 * n, "%Y-%m-%d") for n in (1, 2, 7, 14)),
    *((step, 2_630_000 * n, "%Y-%m") for step, n in (("MS", 1), ("QS", 3), ("2QS", 6))),
    *((f"{n}YS", 31_560_000 * n, "%Y") for n in (1, 2, 5, 10, 20, 50, 100, 500, 2000)),
)
"""A pandas frequency, its length in seconds, and how its ticks are written."""


@dataclass(frozen=True)
class Axis:
    label: str
    start: float
    """At the left or the bottom."""
    end: float
    ticks: Sequence[tuple[float, str]]

    @classmethod
    def of_numbers(cls, label: str, values: ArrayLike, padding: float = 0.05) -> "Axis":
        low, high = span_of(np.asarray(values, dtype=float))
        room = padding * high - padding * low
        low, high = low - room, high + room
        if not isfinite(least := (high - low) / _MOST_TICKS) or not least:
            return cls(label, *span_of(np.asarray(values, dtype=float)), ())
        power = 10.0 ** floor(log10(least))
        step = next(each * power for each in (1, 2, 5, 10, 20) if each * power >= least)
        places = [step * each for each in range(ceil(low / step), floor(high / step) + 1)]
        return cls(label, low, high, list(zip(places, tick_labels(places, step), strict=True)))

    @classmethod
    def of_dates(cls, seconds: Floats) -> "Axis":
        """Since 1970."""
        low, high = span_of(seconds)
        step, _, form = next(each for each in _DATE_STEPS if (high - low) / each[1] < _MOST_DATES)
        first, last = (pd.Timestamp(np.datetime64(int(each), "s")) for each in (low, high))
        start = first.normalize() if step.endswith(("D", "S")) else first.ceil(step)
        dates = pd.date_range(start, last, freq=step, unit="s")
        ticks = zip(dates.to_numpy().astype(float).tolist(), dates.strftime(form), strict=True)
        room = 0.02 * (high - low)
        return cls("Date", low - room, high + room, [each for each in ticks if each[0] >= low])

    @classmethod
    def of_counts(cls, label: str, counts: Sequence[int]) -> "Axis":
        """They rise."""
        return cls(label, counts[0] - 0.5, counts[-1] + 0.5, [(each, str(each)) for each in counts])

    @classmethod
    def of_names(cls, label: str, names: Sequence[object], is_reversed: bool = False) -> "Axis":
        """Name `i` is centred on `i`."""
        start, end = (-0.5, len(names) - 0.5)[:: -1 if is_reversed else 1]
        return cls(label, start, end, list(enumerate(map(str, names))))

    def shares(self, values: ArrayLike) -> Floats:
        # Halved, so that the widest span does not overflow.
        halves: Floats = np.atleast_1d(np.asarray(values, dtype=float)) / 2
        return (halves - self.start / 2) / (self.end / 2 - self.start / 2)


@dataclass(frozen=True)
class ColourScale:
    label: str
    colours: Sequence[str]
    low: float
    high: float


class Chart:
    """Takes the data's coordinates. The legend is added below `size`."""

    def __init__(
        self,
        title: str,
        x: Axis,
        y: Axis,
        size: tuple[int, int] = (HALF_WIDTH, 220),
        remark: str = "",
        scale: ColourScale | None = None,
        margins: tuple[int, int] = (0, 0),
    ) -> None:
        """`margins` are left free above and to the right."""
        self._title, self._remark, self._size, self._scale = title, remark, size, scale
        width, height = size
        self.top, self.bottom = _ABOVE + margins[0], height - _BELOW
        lines = (self.bottom - self.top) // (svg.FONT_SIZE + 1)
        ticks = y.ticks[:: max(ceil(len(y.ticks) / lines), 1)]
        self._y = replace(y, ticks=[(at, elided(n, _SHARE_FOR_NAMES * width)) for at, n in ticks])
        names = max((text_width(name) for _, name in self._y.ticks), default=0)
        self._x, self.left = x, names + 8 + _LINE_HEIGHT * bool(y.label)
        self.right = width - 12 - margins[1] - _COLOUR_BAR * (scale is not None)
        self.parts: list[str] = []
        self._legend: list[tuple[str, Style]] = []

    def across(self, x: ArrayLike) -> Floats:
        return self.left + self._x.shares(x) * (self.right - self.left)

    def down(self, y: ArrayLike) -> Floats:
        return self.bottom + self._y.shares(y) * (self.top - self.bottom)

    def draw(self, x: ArrayLike, y: ArrayLike, style: Style, name: str = "") -> None:
        """NaN breaks a line. With nothing to draw, the legend gets no entry."""
        if drawn := _marks(self.across(x), self.down(y), style):
            self.parts.append(drawn)
            self.add_to_legend(name, style)

    def draw_boxes(
        self,
        x: tuple[ArrayLike, ArrayLike],
        y: tuple[ArrayLike, ArrayLike],
        style: Style,
        name: str,
    ) -> None:
        sides = self.across(x[0]), self.down(y[1]), self.across(x[1]), self.down(y[0])
        left, top, right, bottom = np.broadcast_arrays(*sides)
        if drawn := svg.boxes(left, top, right, bottom, style):
            self.parts.append(drawn)
            self.add_to_legend(name, replace(style, marker="square", size=9))

    def draw_pixels(self, pixels: Codes) -> None:
        """They fill the axes, with the first row at the top."""
        width, height = self.right - self.left, self.bottom - self.top
        self.parts.append(svg.image(pixels, self.left, self.top, width, height))

    def draw_grid(self, grid: Floats) -> None:
        """In the colours of the chart's scale. Cell `[i, j]` is centred on x = j, y = i."""
        scale = self._scale
        assert scale is not None
        pixels = svg.shades((grid - scale.low) / (scale.high - scale.low), scale.colours)
        self.draw_pixels(pixels if self._y.start > self._y.end else pixels[::-1])

    def write(
        self, x: float, y: float, words: str, anchor: str = "middle", ink: str = TEXT
    ) -> None:
        nudge = 3 * (anchor == "start")
        self.parts.append(svg.text(self.across(x)[0] + nudge, self.down(y)[0], words, anchor, ink))

    def add_to_legend(self, name: str, style: Style) -> None:
        if name:
            self._legend.append((name, style))

    def figure(self) -> Figure:
        width = self._size[0]
        heading = elided(self._title, width - 12, 1.12 * _TITLE_SIZE)
        legend, height = self._draw_legend()
        parts = (
            svg.text(
                0, 9, heading, ink=TEXT, more=f' font-size="{_TITLE_SIZE}" font-weight="bold"'
            ),
            svg.text(0, 22, elided(self._remark, width - 12)),
            *self.parts,
            *self._draw_axes(),
            *self._draw_colour_bar(),
            *legend,
        )
        return Figure(self._title, width, height, svg.document(self._title, width, height, parts))

    def _draw_axes(self) -> list[str]:
        left, right, top, bottom = self.left, self.right, self.top, self.bottom
        lines = [f"M{left:.1f} {top}V{bottom}H{right:.1f}"]
        parts = [
            svg.text((left + right) / 2, bottom + 25, elided(self._x.label, right), "middle"),
            svg.upright_text(6, (top + bottom) / 2, self._y.label),
        ]
        for at, name in self._y.ticks:
            lines.append(f"M{left:.1f} {(y := self.down(at)[0]):.1f}h-3")
            parts.append(svg.text(left - 5, y, name, "end"))
        for x, name in self._x_ticks():
            lines.append(f"M{x:.1f} {bottom}v3")
            half = text_width(name) / 2
            parts.append(
                svg.text(min(max(x, half), self._size[0] - half), bottom + 11, name, "middle")
            )
        return [f'<path d="{"".join(lines)}" fill="none" stroke="{svg.tint(MUTED, 0.6)}"/>', *parts]

    def _x_ticks(self) -> list[tuple[float, str]]:
        """Every nth, so that none touch."""
        places = self.across([at for at, _ in self._x.ticks]).tolist()
        ticks = [(x, name) for x, (_, name) in zip(places, self._x.ticks, strict=True)]
        for step in range(1, len(ticks)):
            if all(
                abs(b[0] - a[0]) >= text_width(a[1] + b[1]) / 2 + 4
                for a, b in pairwise(ticks[::step])
            ):
                return ticks[::step]
        return ticks[:1]

    def _draw_colour_bar(self) -> list[str]:
        if (scale := self._scale) is None:
            return []
        left, height = self.right + 8, self.bottom - self.top
        ramp = svg.shades(np.linspace(1, 0, 64)[:, None], scale.colours)
        axis = Axis.of_numbers(scale.label, (scale.low, scale.high), 0)
        return [
            svg.image(ramp, left, self.top, 9, height),
            *(
                svg.text(left + 12, self.bottom - height * axis.shares(at)[0], n)
                for at, n in axis.ticks
            ),
            svg.upright_text(left + 53, self.top + height / 2, scale.label),
        ]

    def _draw_legend(self) -> tuple[list[str], int]:
        """With the height of the whole figure."""
        (width, height), parts = self._size, []
        x, y = 0.0, height + 6
        for name, style in self._legend:
            sample = 22 if style.line_width else 12
            name = elided(name, width - sample - 12)
            if x and x + sample + 4 + text_width(name) > width - 4:
                x, y = 0, y + _LINE_HEIGHT
            ends, level = np.array([x, x + sample]), np.full(2, float(y))
            parts += [
                _marks(ends, level, replace(style, marker="")),
                _marks(ends[:1] + sample / 2, level[:1], _as_sample(style)),
                svg.text(x + sample + 4, y, name, ink=TEXT),
            ]
            x += sample + 14 + text_width(name)
        return parts, y + 10 if parts else height


def _marks(x: Floats, y: Floats, style: Style) -> str:
    joined = svg.line(x, y, style) if style.line_width else ""
    return joined + (svg.markers(x, y, style) if style.marker else "")


def _as_sample(style: Style) -> Style:
    colour = LINE if style.colour == WHITE else style.colour
    return replace(style, colour=colour, line_width=0, size=min(max(style.size, 6), 9), opacity=1)
