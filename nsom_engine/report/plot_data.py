"""What the report's figures and the window's plots both compute before they draw."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import floor, log10

import numpy as np
import pandas as pd

from nsom_engine.data.columns import numbers_in
from nsom_engine.data.status import Status
from nsom_engine.data.survey import Survey, filled_cells
from nsom_engine.reading import Sheet
from nsom_engine.reading.units import Unit, shared_unit
from nsom_engine.results.completion import Completion
from nsom_engine.results.evidence import ClusterEvidence, CountSearch, Ranking, SizeSearch
from nsom_engine.settings import NUMERIC_ROLES, Quantity
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.scaling import Scaling
from nsom_engine.support.wording import plain_number, shortened

SCALED = Unit("SD")
_MOST_ROWS_FOR_SPREAD = 2000
_MOST_DECIMALS = 7
_LARGEST_WRITTEN_OUT = 1e12
_FEWEST_BINS, _MOST_BINS = 8, 30
_MOST_CATEGORIES = 10
_TAIL = 0.005
_MOST_COLOURED = 11
_MOST_PROFILED = 12
_LARGEST_SHADE = 2.5


def span_of(values: Floats) -> tuple[float, float]:
    """The range of the finite values, widened if it would be empty."""
    known = values[np.isfinite(values)]
    low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 1.0)
    return (low, high) if high > low else (low, low + (abs(low) or 1))


def tick_labels(values: list[float], spacing: float) -> list[str]:
    decimals = max(0, -floor(log10(spacing) + 1e-9))
    if decimals > _MOST_DECIMALS or max(map(abs, values), default=0) >= _LARGEST_WRITTEN_OUT:
        return [f"{value:.4g}" for value in values]
    return [f"{value:z,.{decimals}f}" for value in values]


@dataclass(frozen=True)
class Tally:
    centres: Floats
    width: float
    names: list[str]
    reported: Integers
    filled: Integers
    has_named_ticks: bool = False

    def bars(self, counts: Integers, place: int, groups: int) -> tuple[Floats, float, Floats]:
        """The centres, width and heights in percent, for one of the `groups` that are drawn."""
        # A histogram's bins are too narrow to share, so the fills lie over the reported values.
        is_shared, held = self.has_named_ticks, counts > 0
        width = self.width * (0.7 / groups if is_shared else 0.97)
        centres = self.centres[held] + is_shared * width * (place - (groups - 1) / 2)
        return centres, 0.92 * width, 100 * counts[held] / counts.sum()


def tally_of(
    sheet: Sheet, survey: Survey, result: Completion | None, at: int
) -> tuple[Tally | None, str]:
    """With the name of its axis. Values set by hand are neither reported nor NSOM's fills."""
    reported = sheet.frame.iloc[survey.status[:, at] == Status.OBSERVED, at]
    fills = reported[:0]
    if result is not None:
        status = result.status[:, at]
        is_filled = filled_cells(status) & filled_cells(survey.status[:, at])
        fills = result.frame.iloc[is_filled & (status != Status.FILLED_BY_HAND), at]
    if survey.roles[at] not in NUMERIC_ROLES:
        return tally_categories(reported, fills) if len(reported) else None, "Category"
    unit = shared_unit(sheet, survey, [at])
    is_whole = survey.quantities[at] in (Quantity.COUNT, Quantity.YES_NO)
    numbers = [unit.scale * numbers_in(each) for each in (reported, fills)]
    known, filled = (each[np.isfinite(each)] for each in numbers)
    return tally_numbers(known, filled, is_whole) if known.size else None, unit.name_axis("Value")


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


def hidden_cells(ranking: Ranking, survey: Survey, unit: Unit) -> tuple[Unit, Floats, Floats]:
    """The truth and the estimates in `unit`, or in standard deviations if the columns' differ."""
    truth, estimates = ranking.truth, ranking.used.estimates
    if ranking.one_unit:
        return unit, truth, estimates
    values = survey.values[:: len(survey.values) // _MOST_ROWS_FOR_SPREAD + 1]
    scaling = Scaling.of(values).for_columns(ranking.columns)
    truth, estimates = ((each - scaling.centre) / scaling.spread for each in (truth, estimates))
    return SCALED, truth, estimates


def ranked_errors(ranking: Ranking, unit: Unit) -> tuple[str, list[float]]:
    """The name of their axis, and each method's error."""
    if not ranking.one_unit:
        return SCALED.name_axis("Typical error"), [each.scaled_error for each in ranking.scores]
    axis = unit.name_axis("Typical error") + " (sheet’s unit)" * (not unit.sign)
    return axis, [unit.scale * each.error for each in ranking.scores]


def surface_levels(surface: Floats) -> tuple[float, float]:
    """The few worst sizes would otherwise take most of the colours."""
    low, high = span_of(surface)
    tried = surface[np.isfinite(surface)]
    usual = float(np.quantile(tried, 0.9)) if tried.size else high
    return low, usual if usual > low else high


def chosen_place(search: SizeSearch) -> tuple[int, int] | None:
    if search.chosen is None:
        return None
    l_side, x_side = search.chosen
    return (
        int(np.abs(search.l_sides - l_side).argmin()),
        int(np.abs(search.x_sides - x_side).argmin()),
    )


def counts_tried(search: CountSearch) -> tuple[Integers, Floats]:
    """The numbers of clusters, rising, and their scores."""
    tried = np.flatnonzero(np.isfinite(search.scores))
    tried = tried[np.argsort(search.counts[tried])]
    return search.counts[tried], search.scores[tried]


def largest_clusters(clusters: ClusterEvidence) -> Integers:
    """Those that get a colour of their own."""
    return np.sort(np.argsort(-np.bincount(clusters.labels), kind="stable")[:_MOST_COLOURED])


def top_profiles(clusters: ClusterEvidence) -> tuple[Integers, float]:
    """The profiles that part the clusters most, that one last, and the reach of their colours."""
    sizes = np.bincount(clusters.labels, minlength=len(clusters.profiles))
    # By size, or a cluster of one odd row would decide what is shown.
    parting = sizes @ np.nan_to_num(clusters.profiles) ** 2
    shown = np.argsort(-parting, kind="stable")[:_MOST_PROFILED][::-1]
    return shown, min(span_of(np.abs(clusters.profiles[:, shown]))[1], _LARGEST_SHADE)


def profile_names(
    clusters: ClusterEvidence, survey: Survey, column_name: Callable[[int], str]
) -> Iterator[str]:
    """A category has a profile for each value but the commonest, in order of frequency."""
    categories = survey.categories
    seen: Counter[int] = Counter()
    for each in clusters.columns.tolist():
        name = shortened(column_name(each), 60)
        seen[each] += 1
        yield f"{name}: {categories[each].values[seen[each]]}" if each in categories else name


def average_correlation(matrix: Floats, is_sample: bool = False) -> str:
    """In words; empty if no pair was measured."""
    pairs = matrix[np.triu_indices(len(matrix), 1)]
    if not np.isfinite(pairs).any():
        return ""
    return f"Average {'about ' * is_sample}{np.nanmean(pairs):z.2f}"
