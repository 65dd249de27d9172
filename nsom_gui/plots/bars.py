"""Named bars, each with its figure at its end."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyqtgraph as pg

from nsom_gui.common.theme import theme
from nsom_gui.plots.plot import Plot
from nsom_gui.plots.style import NO_LINE, Style

_ROOM_FOR_FIGURES = 1.45
_PADDING, _LEAST_SHARE_FOR_BARS = 10, 0.4
_FEWEST_PLACES = 3


@dataclass(frozen=True)
class Bar:
    name: str
    length: float
    figure: str
    colour: str
    kind: str
    """What its colour stands for, in the legend."""
    tip: str
    spread: float = 0
    """How far a whisker reaches on either side of its end."""


def draw_bars(plot: Plot, bars: Sequence[Bar]) -> None:
    """The first is on top."""
    places = [-place for place in range(len(bars))]
    plot.item.addItem(
        pg.BarGraphItem(
            x0=0,
            y=places,
            height=0.62,
            width=[bar.length for bar in bars],
            brushes=[bar.colour for bar in bars],
            pen=pg.mkPen(None),
        )
    )
    for place, bar in zip(places, bars, strict=True):
        if bar.spread:
            ends = [bar.length - bar.spread, bar.length + bar.spread]
            plot.draw(ends, [place, place], Style(theme().colours.text))
        plot.write(bar.length + bar.spread, place, bar.figure, (0, 0.5), theme().colours.text)
        plot.legend.add(bar.kind, Style(bar.colour, NO_LINE, "s", size=11))
    plot.name_rows([bar.name for bar in bars], places)
    longest = max(bar.length + bar.spread for bar in bars) or 1
    lowest = 0.5 - max(len(bars), _FEWEST_PLACES)
    metrics = plot.fontMetrics()
    figures = max(metrics.horizontalAdvance(bar.figure) for bar in bars) + _PADDING
    pixels = plot.width() - plot.item.getAxis("left").maximumWidth() - _PADDING
    room = max(_ROOM_FOR_FIGURES, 1 / max(1 - figures / max(pixels, 1), _LEAST_SHARE_FOR_BARS))
    plot.view.setRange(xRange=(0, longest * room), yRange=(lowest, 0.5), padding=0)
    tips = dict(zip(places, (bar.tip for bar in bars), strict=True))
    plot.describe = lambda _, y: tips.get(round(y), "")
