"""Methods compared: their errors on hidden cells or in a model, and a blend's weights."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph as pg

from nsom_engine.reading.units import Unit
from nsom_engine.report.plot_data import ranked_errors, span_of
from nsom_engine.report.wording import method_use
from nsom_engine.results.evidence import MemberWeight, Ranking
from nsom_engine.results.summary import error_text
from nsom_engine.support.arrays import Floats
from nsom_engine.support.wording import counted, plain_number
from nsom_gui.common.theme import theme
from nsom_gui.plots.plot import Plot
from nsom_gui.plots.style import DASHED, NO_LINE, SOLID, Style, group_style

if TYPE_CHECKING:
    from nsom_engine.usefulness import Comparison, ShareCurves


_ROOM_FOR_FIGURES = 1.45
_PADDING, _LEAST_SHARE_FOR_BARS = 10, 0.4
_FEWEST_PLACES = 3
_MOST_MEMBERS = 13
_FEW_POINTS, _MOST_POINTS = 60, 20_000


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


def draw_ranking(plot: Plot, ranking: Ranking, unit: Unit) -> None:
    colours, cells = theme().colours, counted(len(ranking.truth), "known cell")
    explanation = f"Each method estimated {cells} that were hidden from it. Shorter is better. "
    explanation += "The typical error is the root mean square"
    explanation += "." if ranking.one_unit else ", in standard deviations (SD) of each column."
    axis, errors = ranked_errors(ranking, unit)
    plot.begin("The methods, best first", axis, "", explanation)
    others = colours.tint(colours.muted, 0.5).name()
    bars = [
        Bar(
            score.title,
            error,
            error_text(ranking, score, unit.write_in_column),
            colours.blue if score is ranking.used else others,
            method_use(score is ranking.used),
            f"{score.title}: {error_text(ranking, score, unit.write_in_column)}",
        )
        for score, error in zip(ranking.scores, errors, strict=True)
    ]
    draw_bars(plot, bars)


def draw_weights(plot: Plot, weights: Sequence[MemberWeight]) -> None:
    explanation = "Each member’s weight in the blend, averaged over the cells that were filled."
    plot.begin("What the fills are made of", "Weight (%)", "", explanation)
    members = sorted(weights, key=lambda member: -member.weight)
    if len(members) > _MOST_MEMBERS:
        rest = members[_MOST_MEMBERS - 1 :]
        named = "\n".join(f"{member.title}: {member.weight:.1%}" for member in rest)
        total = sum(member.weight for member in rest)
        members[_MOST_MEMBERS - 1 :] = [MemberWeight(f"{len(rest)} others", named, total)]
    bars = [
        Bar(
            member.title,
            100 * member.weight,
            "under 1%" if 0 < member.weight < 0.005 else f"{member.weight:.0%}",
            theme().colours.green,
            "A member of the blend",
            f"{member.title}: {member.weight:.1%}\n{member.description}",
        )
        for member in members
    ]
    draw_bars(plot, bars)


def draw_estimates(
    plot: Plot,
    title: str,
    unit: Unit,
    truth: Floats,
    estimates: Floats,
    describe_cell: Callable[[int], str],
    usual: Sequence[float] = (),
) -> None:
    """`describe_cell` takes a position in `truth`.

    The axes take in the `usual` values too, or a lone cell's miss would always look huge.
    """
    colours = theme().colours
    explanation = "Each dot is a known cell that was hidden. The nearer the line, the better."
    plot.begin(title, unit.name_axis("Hidden value"), unit.name_axis("Estimate"), explanation)
    truth, estimates = unit.scale * truth, unit.scale * estimates
    step, name = ceil(len(truth) / _MOST_POINTS), counted(len(truth), "hidden cell")
    if step > 1:
        truth, estimates = truth[::step], estimates[::step]
        name = f"{len(truth):,} of {name}"
    is_few = len(truth) <= _FEW_POINTS
    dots = Style(colours.blue, NO_LINE, "o", size=7 if is_few else 4, opacity=1 if is_few else 0.5)
    plot.draw(truth, estimates, dots, name)
    low, high = span_of(np.concatenate([truth, estimates, unit.scale * np.array(usual)]))
    plot.draw([low, high], [low, high], Style(colours.muted, DASHED, width=1), "Exactly right")
    plot.view.setRange(xRange=(low, high), yRange=(low, high), padding=0.05)

    def describe(x: float, y: float) -> str:
        distances = np.hypot(truth - x, estimates - y)
        nearest = int(distances.argmin())
        return describe_cell(step * nearest) if distances[nearest] < 0.04 * (high - low) else ""

    plot.describe = describe


def draw_comparison(plot: Plot, title: str, comparison: Comparison) -> None:
    colours, scores = theme().colours, comparison.scores
    folds = counted(scores.shape[1], "trial")
    explanation = (
        f"Gradient-boosted trees, cross-validated in {folds}. Shorter is better. Each method "
        "learns from the training rows alone, and never sees the target."
    )
    plot.begin(title, comparison.measure, "", explanation)
    baseline = scores[comparison.baseline]
    bars = []
    for at in np.argsort(scores.mean(axis=1), kind="stable"):
        name, mean, spread = comparison.titles[at], scores[at].mean(), scores[at].std()
        is_better = _is_clearly_below(scores[at], baseline)
        colour = colours.blue if is_better else colours.tint(colours.muted, 0.5).name()
        kind = "Clearly better than the mean" if is_better else "Not clearly better"
        tip = f"{name}: {plain_number(mean)} ± {plain_number(spread)} over {folds}"
        bars.append(Bar(name, mean, plain_number(mean), colour, kind, tip, spread))
    draw_bars(plot, bars)
    plot.legend.add("Spread (±1 SD)", Style(colours.text))
    line = Style(colours.red, DASHED)
    plot.rule((float(baseline.mean()), 0), 90, line).setZValue(1)
    plot.legend.add("Mean fill", line)
    helps = any(_is_clearly_below(each, baseline) for each in scores)
    plot.remark("Yes: shorter is better" if helps else "No more than a mean fill does")


def _is_clearly_below(scores: Floats, baseline: Floats) -> bool:
    """By two standard errors. The folds are the same for both, so they are compared in pairs."""
    gains = baseline - scores
    return len(gains) > 1 and bool(gains.mean() > 2 * gains.std(ddof=1) / np.sqrt(len(gains)))


def draw_share_curves(plot: Plot, title: str, curves: ShareCurves) -> None:
    explanation = "Known cells are hidden at random, and estimated. Lower is better."
    plot.begin(title, "Share of known cells hidden (%)", curves.measure, explanation)
    shares = 100 * np.asarray(curves.shares, dtype=float)
    for place, (name, errors) in enumerate(zip(curves.titles, curves.errors, strict=True)):
        plot.draw(shares, errors, replace(group_style(place, 0), line=SOLID, opacity=1), name)
    plot.view.setRange(xRange=span_of(shares), yRange=span_of(curves.errors.ravel()), padding=0.07)

    def describe(x: float, _: float) -> str:
        at = np.abs(shares - x).argmin()
        errors = zip(curves.titles, curves.errors[:, at], strict=True)
        lines = (f"{name}: {plain_number(error)}" for name, error in errors)
        return "\n".join((f"{shares[at]:.0f}% hidden", *lines))

    plot.describe = describe
