"""A column's reported values and its fills, as shares that fall in each bin or category."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyqtgraph as pg

from nsom_engine.results.summary import plain_number
from nsom_engine.support.arrays import Floats, Integers
from nsom_gui.common.plain_text import shortened
from nsom_gui.common.theme import theme
from nsom_gui.plots.plot import Plot, span_of
from nsom_gui.plots.style import NO_LINE, Style

_FEWEST_BINS, _MOST_BINS = 8, 30
_MOST_CATEGORIES = 10
_TAIL = 0.005


@dataclass(frozen=True)
class Tally:
    centres: Floats
    width: float
    names: list[str]
    reported: Integers
    filled: Integers
    has_named_ticks: bool = False


def tally_numbers(reported: Floats, filled: Floats, is_whole: bool) -> Tally:
    every = np.concatenate([reported, filled])
    # The end bins take in the far tails, which would squeeze all else into one bar.
    low, high = span_of(np.quantile(every, [_TAIL, 1 - _TAIL], method="nearest"))
    bins = int(np.clip(np.sqrt(len(reported)), _FEWEST_BINS, _MOST_BINS))
    width = (high - low) / bins
    if is_whole:
        width = float(np.ceil((high - low + 1) / _MOST_BINS))
        low, bins = low - 0.5, int(np.ceil((high - low + 1) / width))
    starts = low + width * np.arange(bins)
    inset = 0.5 if is_whole else 0
    ends = [(plain_number(each + inset), plain_number(each + width - inset)) for each in starts]
    names = [first if first == last else f"{first} to {last}" for first, last in ends]
    if every.min() < low:
        names[0] = f"{ends[0][1]} or less"
    if every.max() > max(high, starts[-1] + width):
        names[-1] = f"{ends[-1][0]} or more"
    places = (np.searchsorted(starts[1:], each, side="right") for each in (reported, filled))
    ours, theirs = (np.bincount(each, minlength=bins) for each in places)
    is_few = is_whole and width == 1 and bins <= _MOST_CATEGORIES
    return Tally(starts + width / 2, width, names, ours, theirs, is_few)


def tally_categories(reported: "pd.Series[str]", filled: "pd.Series[str]") -> Tally:
    """The commonest first."""
    common = reported.value_counts()
    names = [str(each) for each in common.index]
    counts = [common.to_numpy(), filled.value_counts().reindex(common.index, fill_value=0)]
    kept = np.arange(min(len(names), _MOST_CATEGORIES))
    if len(names) > _MOST_CATEGORIES:
        names[_MOST_CATEGORIES - 1 :] = [f"{len(names) - _MOST_CATEGORIES + 1:,} others"]
    ours, theirs = (np.add.reduceat(np.asarray(each, dtype=int), kept) for each in counts)
    return Tally(kept.astype(float), 1, names, ours, theirs, True)


def draw_shares(plot: Plot, tally: Tally, fills_name: str, fills_ink: str) -> None:
    """Fills are outlined, as they are in the Series panel."""
    pale = theme().colours.tint(theme().colours.blue, 0.6).name()
    groups = {"Reported": (tally.reported, Style(pale, NO_LINE, "s", size=11))}
    if tally.filled.any():
        groups[fills_name] = tally.filled, Style(fills_ink, NO_LINE, "s", size=11, is_hollow=True)
    # A histogram's bins are too narrow to share, so the fills are laid over the reported values.
    is_shared = tally.has_named_ticks
    width = tally.width * (0.7 / len(groups) if is_shared else 0.97)
    tallest = 0.0
    for place, (name, (counts, style)) in enumerate(groups.items()):
        held = counts > 0
        shares = 100 * counts[held] / counts.sum()
        x = tally.centres[held] + is_shared * width * (place - (len(groups) - 1) / 2)
        brush = replace(style, is_hollow=False, opacity=0.25).brush if place else style.brush
        looks = {"pen": style.outline, "brush": brush}
        plot.item.addItem(pg.BarGraphItem(x=x, width=0.92 * width, height=shares, **looks))
        plot.legend.add(f"{name}: {counts.sum():,}", style)
        tallest = max(tallest, float(shares.max()))
    if tally.has_named_ticks:
        room = plot.width() // (len(tally.names) * plot.fontMetrics().horizontalAdvance("0")) - 2
        names = [shortened(name, max(room, 6)) for name in tally.names]
        plot.name_ticks("bottom", names, tally.centres.tolist())
    edges = tally.centres[0] - 0.6 * tally.width, tally.centres[-1] + 0.6 * tally.width
    plot.view.setRange(xRange=edges, yRange=(0, 1.06 * tallest), padding=0)

    def describe(x: float, _: float) -> str:
        at = int(np.abs(tally.centres - x).argmin())
        lines = (
            f"{name}: {counts[at]:,} ({counts[at] / counts.sum():.0%})"
            for name, (counts, _) in groups.items()
        )
        return "\n".join((shortened(tally.names[at], 200), *lines))

    plot.describe = describe
