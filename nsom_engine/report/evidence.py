"""The sections that show how far the fills can be trusted."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import starmap

import numpy as np

from nsom_engine.data.survey import filled_cells
from nsom_engine.imputation.cautions import TOO_LITTLE_TO_VALIDATE
from nsom_engine.report import data_figures, model_figures
from nsom_engine.report.blocks import WIDTH, Block, FigureRow, Heading, Paragraph, Table, cut_short
from nsom_engine.report.chart import HALF_WIDTH
from nsom_engine.report.context import Context
from nsom_engine.report.plot_data import profile_names
from nsom_engine.report.wording import (
    CORRELATION_PLOTS,
    ONLY_CATEGORIES_TESTED,
    RISK_MEASURES,
    column_nouns,
    map_names,
    map_words,
    method_use,
    row_nouns,
)
from nsom_engine.results.summary import column_verdict, error_text
from nsom_engine.risk import Risk, risk_of
from nsom_engine.support.wording import counted

_SERIES_LISTED, _SERIES_DRAWN, _COLUMNS_DRAWN = 30, 3, 6
_MOST_CORRELATED = 150
_NEEDING_A_ROW_EACH = range(4, 9)
"""The matrices that are small enough to show their numbers, and too large to at half width."""
_CALMER = "Best estimates make a series look calmer than it was."


def validation(context: Context) -> Iterator[Block]:
    yield Heading("How well the method tested")
    if (ranking := context.result.evidence.ranking) is None:
        is_tested = bool(context.result.category_shares)
        yield Paragraph(ONLY_CATEGORIES_TESTED if is_tested else TOO_LITTLE_TO_VALIDATE)
        return
    unit = context.unit()
    yield Paragraph(
        f"NSOM hid {counted(len(ranking.truth), 'known cell')}, estimated them with each method, "
        "and compared. The typical error is the root mean square of the misses"
        + ("." if ranking.one_unit else ", in standard deviations (SD) of each column.")
        + " The test is of best estimates, not of draws." * (context.result.draw_seed is not None)
    )
    rows = [
        (
            f"{place}. {score.title}",
            method_use(score is ranking.used),
            error_text(ranking, score, unit.write_in_column),
        )
        for place, score in enumerate(ranking.scores, 1)
    ]
    yield Table(("Method, best first", "", "Typical error"), rows, text_columns=(0, 1))
    hidden = model_figures.hidden_cells(ranking, context.survey, unit)
    yield FigureRow((model_figures.methods(ranking, unit), hidden))


def most_filled(context: Context) -> Iterator[Block]:
    survey, result = context.survey, context.result
    gaps = np.diff(survey.filled.starts)
    most = [at for at in np.argsort(-gaps, kind="stable")[:_SERIES_LISTED].tolist() if gaps[at]]
    if not most:
        return
    nouns, filled = column_nouns(survey), filled_cells(result.status).sum(axis=0)
    yield Heading(f"The {nouns[1]} with the most fills")
    if series := [each for each in most if survey.index.has_time and each not in survey.categories]:
        yield from (FigureRow([data_figures.series(context, at)]) for at in series[:_SERIES_DRAWN])
    else:
        drawn = (data_figures.distribution(context, at) for at in most[:_COLUMNS_DRAWN])
        figures = list(filter(None, drawn))
        yield from (FigureRow(figures[at : at + 2]) for at in range(0, len(figures), 2))
    rows = [
        (
            context.name(at),
            f"{filled[at]:,}",
            f"{filled[at] / len(survey.status):.1%}",
            column_verdict(result, at, context.unit(at).write)
            or "None of its cells was hidden for the test",
        )
        for at in most
    ]
    captions = nouns[0].capitalize(), "Fills", f"Of all {row_nouns(survey)[1]}", "How it tested"
    yield Table(captions, rows, text_columns=(0, 3))
    yield from cut_short(len(most), int(np.count_nonzero(filled)), f"{nouns[1]} with fills")


def maps(context: Context) -> Iterator[Block]:
    evidence, survey = context.result.evidence, context.survey
    if evidence.l_map and evidence.x_map:
        yield Heading("The maps")
        yield Paragraph(
            f"One self-organizing map groups similar {column_nouns(survey)[1]}, and the other "
            f"similar {row_nouns(survey)[1]}. "
            "Dark areas are alike, and light ridges part different groups."
        )
        both = (evidence.l_map, map_words(survey, True)), (evidence.x_map, map_words(survey, False))
        yield FigureRow(list(starmap(model_figures.map_distances, both)))
    if search := evidence.search:
        figures = model_figures.size_curves, model_figures.size_surface
        yield FigureRow([each(search, map_names(survey)) for each in figures])


def clusters(context: Context) -> Iterator[Block]:
    if (found := context.result.evidence.clusters) is None:
        return
    nouns, count = row_nouns(context.survey), counted(len(found.profiles), "cluster")
    names = list(profile_names(found, context.survey, context.name))
    yield Heading("The clusters")
    yield Paragraph(f"The fills come from {count} of similar {nouns[1]}.")
    yield FigureRow(
        (model_figures.cluster_rows(found, nouns), model_figures.cluster_profiles(found, names))
    )
    if found.search:
        yield FigureRow([model_figures.cluster_counts(found.search)])


def risk(context: Context) -> Iterator[Block]:
    result, progress = context.result, context.progress
    with np.errstate(over="ignore"):
        before, after = (
            risk_of(context.survey, fills, result.settings.percent, progress)
            for fills in (None, result)
        )
    if not (count := len(before.columns)):
        return
    names = [context.name(each, 30) for each in before.columns.tolist()]
    order = np.argsort(-after.share_filled, kind="stable")
    yield Heading("Risk before and after")
    yield Paragraph(
        "Each figure is from the reported cells alone, then (→) with the fills. A blank never "
        "counts as a zero return. The worst fall is the maximum drawdown, and persistence is the "
        "autocorrelation. " + _CALMER * (result.draw_seed is None)
    )
    yield _risk_table(names, before, after, order[:_SERIES_LISTED].tolist())
    yield from cut_short(_SERIES_LISTED, count, "series", "They are the most filled.")
    if count < 2:
        return
    kept, is_wide = np.sort(order[:_MOST_CORRELATED]), count in _NEEDING_A_ROW_EACH
    figures = [
        data_figures.correlations(
            title,
            replace(each, returns=each.returns[:, kept]).correlations(progress),
            [names[at] for at in kept],
            WIDTH if is_wide else HALF_WIDTH,
        )
        for each, (title, _) in zip((before, after), CORRELATION_PLOTS, strict=True)
    ]
    yield from map(FigureRow, ([each] for each in figures) if is_wide else [figures])
    if len(kept) < count:
        yield Paragraph(f"The plots show the {len(kept)} most filled series.", "aside")


def _risk_table(names: Sequence[str], before: Risk, after: Risk, places: Sequence[int]) -> Table:
    def change(measure: str, at: int) -> str:
        values = (getattr(each, measure)[at] for each in (before, after))
        return " → ".join(map(RISK_MEASURES[measure].text, values))

    rows = [
        (names[at], f"{after.share_filled[at]:.1%}", *(change(each, at) for each in RISK_MEASURES))
        for at in places
    ]
    return Table(("Series", "Filled", *(each.caption for each in RISK_MEASURES.values())), rows)
