"""A model's error after each method, and each method's error as more cells are hidden."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from nsom_engine.results.summary import plain_number
from nsom_engine.support.arrays import Floats
from nsom_engine.support.wording import counted
from nsom_gui.common.theme import theme
from nsom_gui.plots.bars import Bar, draw_bars
from nsom_gui.plots.plot import Plot, span_of
from nsom_gui.plots.style import DASHED, SOLID, Style, group_style

if TYPE_CHECKING:
    from nsom_engine.usefulness import Comparison, ShareCurves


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
    helps = any(bar.colour == colours.blue for bar in bars)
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
