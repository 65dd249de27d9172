"""The figures of the evidence: the ranking, the maps and their sizes, and the clusters."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nsom_engine.data.survey import Survey
from nsom_engine.reading.units import Unit
from nsom_engine.report import plot_data, svg
from nsom_engine.report.blocks import WIDTH, Figure
from nsom_engine.report.chart import HALF_WIDTH, Axis, Chart, ColourScale
from nsom_engine.report.svg import BLUE, GREEN, MUTED, PURPLE, TEXT, Style, tint
from nsom_engine.report.wording import SEARCH_ERROR, MapWords, method_use
from nsom_engine.results.evidence import (
    ClusterEvidence,
    CountSearch,
    MapEvidence,
    Ranking,
    SizeSearch,
)
from nsom_engine.results.summary import error_text
from nsom_engine.som.nesting import hits, u_matrix
from nsom_engine.support.wording import counted, shortened

_TALL = HALF_WIDTH, 250
_ROOM_FOR_NUMBERS = 1.45
_FEW_POINTS = 60
_CHOSEN = Style(TEXT, "star", 11)
# No diamond, which means a fill.
_GROUP_MARKERS = ("dot", "square", "up", "cross", "down", "plus")


def methods(ranking: Ranking, unit: Unit) -> Figure:
    label, errors = plot_data.ranked_errors(ranking, unit)
    x = Axis.of_numbers(label, np.append(0, errors) * _ROOM_FOR_NUMBERS, 0)
    y = Axis.of_names("", [each.title for each in ranking.scores], is_reversed=True)
    chart = Chart("The methods, best first", x, y, (HALF_WIDTH, max(220, 70 + 12 * len(errors))))
    for is_used, colour in ((True, BLUE), (False, tint(MUTED, 0.5))):
        places = np.flatnonzero([(each is ranking.used) == is_used for each in ranking.scores])
        ends = 0, np.nan_to_num(errors)[places]
        chart.draw_boxes(ends, (places - 0.3, places + 0.3), Style(colour), method_use(is_used))
    for place, (score, error) in enumerate(zip(ranking.scores, errors, strict=True)):
        chart.write(error, place, error_text(ranking, score, unit.write_in_column), "start")
    return chart.figure()


def hidden_cells(ranking: Ranking, survey: Survey, sheet_unit: Unit) -> Figure:
    unit, truth, estimates = plot_data.hidden_cells(ranking, survey, sheet_unit)
    both = unit.scale * np.array([truth, estimates])
    x, y = (Axis.of_numbers(unit.name_axis(each), both) for each in ("Hidden value", "Estimate"))
    chart = Chart("Estimates of hidden cells", x, y)
    dots = (
        Style(BLUE, "dot", 5) if len(truth) <= _FEW_POINTS else Style(BLUE, "dot", 3, opacity=0.7)
    )
    chart.draw(both[0], both[1], dots, counted(len(truth), "hidden cell"))
    ends = plot_data.span_of(both)
    chart.draw(ends, ends, Style(MUTED, line_width=1, dashes="4 3"), "Exactly right")
    return chart.figure()


def map_distances(map_: MapEvidence, words: MapWords) -> Figure:
    grid, units = u_matrix(map_.codebook, map_.side), range(1, map_.side + 1)
    scale = ColourScale("Distance (SD)", svg.SEQUENTIAL, *plot_data.span_of(grid))
    x, y = (Axis.of_names(each, units) for each in ("Unit’s column", "Unit’s row"))
    chart = Chart(words.title("groups"), x, y, _TALL, scale=scale)
    chart.draw_grid(grid)
    rows, columns = np.nonzero(hits(map_.best_units, map_.side))
    dots = Style(TEXT, "square", 4.5 if map_.side < 12 else 3, is_hollow=True)
    chart.draw(columns, rows, dots, f"Holds {words.members}")
    return chart.figure()


def size_curves(search: SizeSearch, names: tuple[str, str]) -> Figure:
    by_series, by_dates = map(str.capitalize, names)
    curves = (
        (f"{by_series} (L-SOM)", search.l_sides, search.l_errors, PURPLE, "square", "4 3"),
        (f"{by_dates} (X-SOM)", search.x_sides, search.x_errors, GREEN, "up", "1 2"),
        ("Both", search.l_sides, np.fmin.reduce(search.surface, axis=1), BLUE, "dot", ""),
    )
    sides = np.union1d(search.l_sides, search.x_sides).tolist()
    chart = Chart(
        "Error for each size of map",
        Axis.of_counts("Side of the map (units)", sides),
        Axis.of_numbers(SEARCH_ERROR, np.concatenate([each[2] for each in curves]), 0.1),
    )
    for name, own_sides, errors, colour, marker, dashes in curves:
        tried = np.isfinite(errors)
        chart.draw(own_sides[tried], errors[tried], Style(colour, marker, 5, 1.3, dashes), name)
    if (chosen := plot_data.chosen_place(search)) is not None:
        chart.draw(search.l_sides[chosen[0]], search.surface[chosen], _CHOSEN, "Chosen")
    return chart.figure()


def size_surface(search: SizeSearch, names: tuple[str, str]) -> Figure:
    levels = plot_data.surface_levels(search.surface)
    chart = Chart(
        "Error for each pair of sizes",
        Axis.of_names(f"Side of the {names[0]}", search.l_sides.tolist()),
        Axis.of_names(f"Side of the {names[1]}", search.x_sides.tolist()),
        remark="Lighter is better",
        scale=ColourScale(SEARCH_ERROR, svg.SEQUENTIAL[::-1], *levels),
    )
    chart.draw_grid(search.surface.T)
    if search.chosen and (chosen := plot_data.chosen_place(search)) is not None:
        name = "Chosen: {0} {2} × {2}, {1} {3} × {3}".format(*names, *search.chosen)
        chart.draw(*chosen, replace(_CHOSEN, is_hollow=True), name)
    return chart.figure()


def cluster_rows(clusters: ClusterEvidence, nouns: tuple[str, str]) -> Figure:
    (x, y), labels = clusters.points.T, clusters.labels
    chart = Chart(
        f"{counted(len(labels), *nouns)} by cluster",
        Axis.of_numbers("Main direction of difference", x),
        Axis.of_numbers("Second direction", y),
        _TALL,
    )
    coloured, inks = plot_data.largest_clusters(clusters), svg.GROUP_COLOURS
    rest = ~np.isin(labels, coloured)
    chart.draw(x[rest], y[rest], Style(MUTED, "dot", 3, opacity=0.5), "Smaller clusters")
    for place, label in enumerate(coloured):
        marker = _GROUP_MARKERS[(place + place // len(inks)) % len(_GROUP_MARKERS)]
        style = Style(inks[place % len(inks)], marker, 5 if len(labels) <= 400 else 3.5)
        chart.draw(x[labels == label], y[labels == label], style, f"Cluster {label + 1}")
    return chart.figure()


def cluster_profiles(clusters: ClusterEvidence, names: Sequence[str]) -> Figure:
    shown, reach = plot_data.top_profiles(clusters)
    chart = Chart(
        "What sets the clusters apart",
        Axis.of_names("Cluster", range(1, len(clusters.profiles) + 1)),
        Axis.of_names("", [shortened(names[each], 22) for each in shown]),
        _TALL,
        f"The top {len(shown)} of {len(names):,}" * (len(shown) < len(names)),
        ColourScale("From mean (SD)", svg.DIVERGING, -reach, reach),
    )
    chart.draw_grid(clusters.profiles[:, shown].T)
    return chart.figure()


def cluster_counts(search: CountSearch) -> Figure:
    counts, scores = plot_data.counts_tried(search)
    chart = Chart(
        "The score for each number of clusters",
        Axis.of_counts("Number of clusters", sorted(search.counts.tolist())),
        Axis.of_numbers(search.measure, scores, 0.1),
        (WIDTH, 240),
        "Lower is better",
    )
    chart.draw(counts, scores, Style(BLUE, "dot", 5, 1.3), "Tried")
    is_chosen = counts == search.chosen
    chart.draw(counts[is_chosen], scores[is_chosen], _CHOSEN, f"Chosen: {search.chosen}")
    return chart.figure()
