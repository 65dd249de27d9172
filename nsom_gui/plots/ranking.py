"""The test on hidden known cells: the methods ranked, the estimates, and a blend's weights."""

from collections.abc import Callable, Sequence
from math import ceil

import numpy as np

from nsom_engine.preparing.survey import Survey
from nsom_engine.reading.units import Unit
from nsom_engine.results.evidence import MemberWeight, Ranking
from nsom_engine.results.summary import error_text
from nsom_engine.support.arrays import Floats
from nsom_engine.support.scaling import Scaling
from nsom_engine.support.wording import counted
from nsom_gui.common.theme import theme
from nsom_gui.plots.bars import Bar, draw_bars
from nsom_gui.plots.plot import Plot, span_of
from nsom_gui.plots.style import DASHED, NO_LINE, Style

SCALED = Unit("SD")
_MOST_MEMBERS = 13
_FEW_POINTS, _MOST_POINTS = 60, 20_000
_MOST_ROWS_FOR_SPREAD = 2000


def draw_ranking(plot: Plot, ranking: Ranking, unit: Unit) -> None:
    colours, cells = theme().colours, counted(len(ranking.truth), "known cell")
    explanation = f"Each method estimated {cells} that were hidden from it. Shorter is better. "
    explanation += "The typical error is the root mean square"
    explanation += "." if ranking.one_unit else ", in standard deviations (SD) of each column."
    axis = (unit if ranking.one_unit else SCALED).name_axis("Typical error")
    axis += "" if unit.sign or not ranking.one_unit else " (sheet’s unit)"
    plot.begin("The methods, best first", axis, "", explanation)
    others = colours.tint(colours.muted, 0.5).name()
    bars = [
        Bar(
            score.title,
            unit.scale * score.error if ranking.one_unit else score.scaled_error,
            error_text(ranking, score, unit.write_in_column),
            colours.blue if score is ranking.used else others,
            "Used for the fills" if score is ranking.used else "For comparison",
            f"{score.title}: {error_text(ranking, score, unit.write_in_column)}",
        )
        for score in ranking.scores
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


def hidden_cells(ranking: Ranking, survey: Survey, unit: Unit) -> tuple[Unit, Floats, Floats]:
    """The truth and the estimates in `unit`, or in standard deviations if the columns' differ."""
    truth, estimates = ranking.truth, ranking.used.estimates
    if ranking.one_unit:
        return unit, truth, estimates
    values = survey.values[:: len(survey.values) // _MOST_ROWS_FOR_SPREAD + 1]
    scaling = Scaling.of(values).for_columns(ranking.columns)
    truth, estimates = ((each - scaling.centre) / scaling.spread for each in (truth, estimates))
    return SCALED, truth, estimates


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
