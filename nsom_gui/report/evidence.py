"""The parts of the report that show how far the fills can be trusted."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from nsom_engine.data.survey import filled_cells
from nsom_engine.imputation.cautions import TOO_LITTLE_TO_VALIDATE
from nsom_engine.results.summary import error_text
from nsom_engine.risk import Risk, risk_of
from nsom_engine.support.wording import counted
from nsom_gui.common.words import column_nouns, map_names, map_words, row_nouns
from nsom_gui.panels.clusters import profile_names
from nsom_gui.panels.risk import MATRICES, MEASURES
from nsom_gui.plots.clusters import draw_counts, draw_profiles, draw_rows
from nsom_gui.plots.grids import draw_correlations
from nsom_gui.plots.ranking import draw_ranking
from nsom_gui.plots.search import draw_curves, draw_surface
from nsom_gui.report import drawings, markup
from nsom_gui.report.offscreen import Easel
from nsom_gui.report.subject import MOST_SERIES_LISTED, Subject

_SERIES_DRAWN, _COLUMNS_DRAWN = 3, 6
_MOST_CORRELATED = 150
_NEEDING_A_ROW_EACH = range(4, 9)
"""The matrices that are small enough to show their figures, and too large to at half width."""
_CALMER = "Best estimates make a series look calmer than it was."


def validation(subject: Subject, easel: Easel) -> Iterator[str]:
    yield markup.heading("How well the method tested")
    if (ranking := subject.result.evidence.ranking) is None:
        yield markup.paragraph(TOO_LITTLE_TO_VALIDATE)
        return
    unit = subject.unit()
    yield markup.paragraph(
        f"NSOM hid {counted(len(ranking.truth), 'known cell')}, estimated them with each method, "
        "and compared. The typical error is the root mean square of the misses"
        + ("." if ranking.one_unit else ", in standard deviations (SD) of each column.")
        + " The test is of best estimates, not of draws." * (subject.result.draw_seed is not None)
    )
    rows = (
        (
            f"{place}. {score.title}",
            "Used for the fills" if score is ranking.used else "For comparison",
            error_text(ranking, score, unit.write_in_column),
        )
        for place, score in enumerate(ranking.scores, 1)
    )
    yield markup.table(("Method, best first", "", "Typical error"), rows, words=(0, 1))
    yield easel.row(
        partial(draw_ranking, ranking=ranking, unit=unit),
        partial(drawings.draw_hidden_cells, subject=subject, ranking=ranking),
    )


def the_fills(subject: Subject, easel: Easel) -> Iterator[str]:
    if not (most := list(subject.verdicts)):
        return
    survey, nouns = subject.survey, column_nouns(subject.survey)
    filled = filled_cells(subject.result.status).sum(axis=0)
    yield markup.heading(f"The {nouns[1]} with the most fills")
    series = [each for each in most if survey.index.has_time and each not in survey.categories]
    for column in series[:_SERIES_DRAWN]:
        yield easel.row(partial(drawings.draw_series, subject=subject, column=column), height=200)
    spread = [] if series else most[:_COLUMNS_DRAWN]
    tallies = [drawings.distribution(subject, column) for column in spread]
    for start in range(0, len(tallies), 2):
        yield easel.row(*tallies[start : start + 2], height=200)
    rows = (
        (subject.name(each), f"{filled[each]:,}", f"{filled[each] / len(survey.status):.1%}", words)
        for each, verdict in subject.verdicts.items()
        for words in [verdict or "None of its cells was hidden for the test"]
    )
    captions = nouns[0].capitalize(), "Fills", f"Of all {row_nouns(survey)[1]}", "How it tested"
    yield markup.table(captions, rows, words=(0, 3))
    yield markup.cut_short(len(most), int(np.count_nonzero(filled)), f"{nouns[1]} with fills")


def groups(subject: Subject, easel: Easel) -> Iterator[str]:
    evidence, survey = subject.result.evidence, subject.survey
    columns, rows = column_nouns(survey)[1], row_nouns(survey)[1]
    if evidence.l_map and evidence.x_map:
        yield markup.heading("The maps")
        yield markup.paragraph(
            f"One self-organizing map groups similar {columns}, and the other similar {rows}. "
            "Dark areas are alike, and light ridges part different groups."
        )
        yield easel.row(
            partial(drawings.draw_map, map_=evidence.l_map, words=map_words(survey, True)),
            partial(drawings.draw_map, map_=evidence.x_map, words=map_words(survey, False)),
            height=260,
        )
    if search := evidence.search:
        both = draw_curves, draw_surface
        yield easel.row(*(partial(each, search=search, names=map_names(survey)) for each in both))
    if clusters := evidence.clusters:
        found = counted(len(clusters.profiles), "cluster")
        names = list(profile_names(clusters, survey, subject.name))
        yield markup.heading("The clusters")
        yield markup.paragraph(f"The fills come from {found} of similar {rows}.")
        yield easel.row(
            lambda plot: draw_rows(plot, clusters, row_nouns(survey), None, str),
            partial(draw_profiles, clusters=clusters, names=names),
            height=270,
        )
        if clusters.search:
            yield easel.row(partial(draw_counts, clusters=clusters), height=240)


def risk(subject: Subject, easel: Easel) -> Iterator[str]:
    result, risks = subject.result, []
    for fills in (None, result):
        with np.errstate(over="ignore"):
            risks.append(risk_of(subject.survey, fills, result.settings.percent, easel.progress))
    if not (count := len(risks[0].columns)):
        return
    names = [subject.name(each, 30) for each in risks[0].columns.tolist()]
    order = np.argsort(-risks[1].share_filled, kind="stable")
    yield markup.heading("Risk before and after")
    yield markup.paragraph(
        "Each figure is from the reported cells alone, then (→) with the fills. A blank never "
        "counts as a zero return. The worst fall is the maximum drawdown, and persistence is the "
        "autocorrelation. " + _CALMER * (result.draw_seed is None)
    )
    yield _risk_table(names, risks[0], risks[1], order[:MOST_SERIES_LISTED].tolist())
    yield markup.cut_short(MOST_SERIES_LISTED, count, "series", "They are the most filled.")
    if count < 2:
        return
    kept = np.sort(order[:_MOST_CORRELATED])
    matrices = [
        partial(
            draw_correlations,
            title=title,
            explanation="",
            matrix=replace(each, returns=each.returns[:, kept]).correlations(easel.progress),
            names=[names[at] for at in kept],
        )
        for each, (title, _) in zip(risks, MATRICES, strict=True)
    ]
    if count in _NEEDING_A_ROW_EACH:
        yield from (easel.row(each, height=220) for each in matrices)
    else:
        yield easel.row(*matrices, height=250)
    if len(kept) < count:
        yield markup.paragraph(f"The plots show the {len(kept)} most filled series.", "aside")


def _risk_table(names: Sequence[str], before: Risk, after: Risk, places: Sequence[int]) -> str:
    def change(measure: str, at: int) -> str:
        values = (getattr(each, measure)[at] for each in (before, after))
        return " → ".join(
            format(v, MEASURES[measure][2]) if np.isfinite(v) else "–" for v in values
        )

    rows = (
        (names[at], f"{after.share_filled[at]:.1%}", *(change(each, at) for each in MEASURES))
        for at in places
    )
    return markup.table(("Series", "Filled", *(caption for caption, *_ in MEASURES.values())), rows)
