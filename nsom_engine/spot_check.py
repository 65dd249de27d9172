"""The user's own test: reported cells are hidden, filled, and compared with the truth."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from nsom_engine.data.columns import numbers_in
from nsom_engine.data.dataset import Dataset
from nsom_engine.data.status import Status
from nsom_engine.models.interpolation import interpolate_columns
from nsom_engine.results.completion import Completion
from nsom_engine.results.summary import NumberFormat, rival_text
from nsom_engine.settings import Cell, Settings
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.errors import SettingsError
from nsom_engine.support.progress import Progress
from nsom_engine.support.wording import counted, plain_number

_FEW = 10


@dataclass(frozen=True)
class Numbers:
    """One value for each hidden number."""

    rows: Integers
    columns: Integers
    truth: Floats
    estimates: Floats
    lower: Floats
    upper: Floats
    means: Floats
    spreads: Floats
    """With `means`, of what stayed in view in the cell's column."""
    medians: Floats
    lines: Floats
    """Straight lines in time or, in a table, in row order."""

    @property
    def inside(self) -> Mask:
        return (self.lower <= self.truth) & (self.truth <= self.upper)


@dataclass(frozen=True)
class Guess:
    """Of a hidden category."""

    cell: Cell
    truth: object
    estimate: object
    commonest: object


@dataclass(frozen=True)
class SpotCheck:
    numbers: Numbers
    categories: tuple[Guess, ...]
    untested: int
    """Cells that had nothing left to be estimated from, or whose column is not filled."""
    coverage: float
    one_unit: bool
    """Whether the errors of the columns can be pooled as they are."""

    def verdict(self, in_unit: NumberFormat = plain_number) -> str:
        parts = [self._on_numbers(in_unit)] if len(self.numbers.truth) else []
        if guesses := self.categories:
            right = sum(each.estimate == each.truth for each in guesses)
            usual = sum(each.commonest == each.truth for each in guesses)
            parts.append(
                f"Categories right: {right:,} of {len(guesses):,}, against {usual:,} with each "
                "column’s commonest."
            )
        return " ".join(parts)

    @property
    def cautions(self) -> str:
        words = []
        if len(self.numbers.truth) + len(self.categories) < _FEW:
            words.append("So few cells can be lucky or unlucky: select more for a firmer answer.")
        if self.untested:
            cells = counted(self.untested, "other cell")
            words.append(f"{cells} could not be estimated from what was left.")
        return " ".join(words)

    def _on_numbers(self, in_unit: NumberFormat) -> str:
        numbers = self.numbers
        scales = 1 if self.one_unit else numbers.spreads

        def typical(each: Floats) -> float:
            return float(np.hypot.reduce(np.abs(each - numbers.truth) / scales) / len(each) ** 0.5)

        rivals = {"mean": numbers.means, "median": numbers.medians, "interpolate": numbers.lines}
        best = min(rivals, key=lambda rival: typical(rivals[rival]))
        error, plain = typical(numbers.estimates), typical(rivals[best])
        write = in_unit if self.one_unit else "{:.3g} SD".format
        return (
            f"Typical error {write(error)}, against {write(plain)} with {rival_text(best)}. "
            f"The {100 * self.coverage:g}% range held {numbers.inside.sum():,} of "
            f"{len(numbers.truth):,}."
        )


def spot_check(
    dataset: Dataset,
    cells: Collection[Cell],
    settings: Settings,
    progress: Progress | None = None,
) -> SpotCheck:
    from nsom_engine.imputation.pipeline import complete  # the window imports this before numba

    hiding = replace(settings, distrusted=settings.distrusted | set(cells))
    result = complete(dataset, hiding, progress)
    by_column: dict[int, list[int]] = {}
    for row, column in sorted(set(cells)):
        if result.status[row, column] == Status.FILLED_DISTRUSTED:
            by_column.setdefault(column, []).append(row)
    categories, parts, guesses = result.survey.categories, [np.empty((10, 0))], []
    for column, rows in sorted(by_column.items()):
        if column in categories:
            truth, estimates = (
                each.iloc[rows, column].tolist() for each in (result.given, result.frame)
            )
            guesses += [
                Guess((row, column), was, estimate, categories[column].values[0])
                for row, was, estimate in zip(rows, truth, estimates, strict=True)
            ]
        else:
            parts.append(_compared(result, rows, column))
    table = np.hstack(parts)
    table = table[:, np.isfinite(table[2])]
    numbers = Numbers(table[0].astype(np.intp), table[1].astype(np.intp), *table[2:])
    if not (tested := len(numbers.truth) + len(guesses)):
        raise SettingsError(
            "With these cells hidden, there is nothing to estimate them from. "
            "Select only a part of each column."
        )
    ranking = result.evidence.ranking
    one_unit = len(set(numbers.columns.tolist())) == 1 or bool(ranking and ranking.one_unit)
    return SpotCheck(numbers, tuple(guesses), len(set(cells)) - tested, settings.coverage, one_unit)


def _compared(result: Completion, rows: list[int], column: int) -> Floats:
    """The fields of `Numbers`, one to a row."""
    truth, estimates = (numbers_in(each.iloc[:, column]) for each in (result.given, result.frame))
    own = (each[rows] for each in (truth, estimates, *result.intervals(column)))
    seen = result.survey.values[:, column]
    order, time = result.survey.rows, result.survey.index_of_rows.time
    lines, ordered = np.full(len(seen), np.nanmean(seen)), seen[order, None]
    lines[order] = interpolate_columns(ordered, ~np.isnan(ordered), time)[:, 0]
    simple = np.nanmean(seen), np.nanstd(seen) or 1, np.nanmedian(seen), lines[rows]
    return np.array(np.broadcast_arrays(rows, column, *own, *simple), float)
