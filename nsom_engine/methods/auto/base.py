"""The protocol of a member of the blend: what it is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil
from typing import ClassVar, Protocol, TypeVar, cast

import numpy as np

from nsom_engine.data.gaps import Cells, without
from nsom_engine.data.row_index import RowIndex
from nsom_engine.job import Job
from nsom_engine.settings import Effort
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.threads import Context

Shared = TypeVar("Shared")

_CELLS_IN_ONE_FOLD, _CELLS_FOR_HALF_THE_FOLDS = 12_000, 500_000
_TALL_ROWS_PER_COLUMN, _TALL_WIDTHS = 50, (10, 40)
_TABLE_SHARE_OF_TALL = 0.6


@dataclass(frozen=True)
class Member(ABC):
    """One way to estimate cells. It joins the blend by a line in `members.MEMBERS`."""

    id: str
    """Projects store it, so it never changes."""
    title: str
    description: str
    signals_error: ClassVar[bool] = True
    """Whether intervals widen where it disagrees with the other members."""
    is_stacked: ClassVar[bool] = True
    """If not, it counts only in a column that falls back on it."""
    is_fallback: ClassVar[bool] = False
    """Whether a column in which it clearly beats the blend moves toward it."""

    @abstractmethod
    def suits(self, task: "Task") -> bool:
        """Whether it takes part. `task.members` is not known yet."""

    @abstractmethod
    def predict(self, task: "Task") -> "Predictions":
        """`task.cross_validated` runs it on each fold; `task.shared` shares a fit with others."""

    def row_predictor(self, task: "Task") -> "RowPredictor | None":
        """What it learnt from a table. Without one, it is left out of an `Imputer`."""
        return None


class RowPredictor(Protocol):
    """It can be pickled. Members that share a fit give the same one, and it is asked once."""

    def predict(self, values: Floats, cells: Cells, context: Context) -> dict[str, Floats]:
        """By member id, for some gaps of rows that it has not seen."""


@dataclass(frozen=True)
class Predictions:
    """One member's, in the sheet's units. NaN throughout a column of which it can say nothing."""

    out_of_fold: Floats
    """For the cells of all folds in order, each made without that fold."""
    final: Floats
    """For the wanted cells."""


@dataclass(frozen=True)
class Budget:
    fewest_folds: int
    most_folds: int
    trees: int
    """In each forest, over all folds."""
    every_regression: bool

    def folds(self, cells: int, has_time: bool) -> int:
        """A small sheet needs more folds to hide enough cells. A table's also give its models."""
        if has_time and cells >= _CELLS_FOR_HALF_THE_FOLDS:
            return ceil(self.fewest_folds / 2)
        needed = ceil(self.fewest_folds * _CELLS_IN_ONE_FOLD / cells)
        return min(max(needed, self.fewest_folds), self.most_folds)


BUDGETS: dict[Effort, Budget] = {
    "quick": Budget(1, 2, trees=12, every_regression=False),
    "normal": Budget(2, 6, trees=40, every_regression=True),
    "thorough": Budget(5, 15, trees=200, every_regression=True),
}


@dataclass(eq=False)
class Task:
    """Values are in the sheet's units, with NaN for gaps and for outliers."""

    job: Job
    rows: Integers
    """Those that members learn from: a window of a large panel, a sample of a long table."""
    learning: Floats
    """The values of `rows`."""
    folds: list[Cells]
    """The cells of `learning` to hide in turn. There are none if the sheet is too small."""
    ordered: Mask
    """The columns of a table in which a row is like its neighbours."""
    spanning: Mask
    """The columns of a table that span orders of magnitude, and are given in logarithms."""
    members: list[Member] = field(default_factory=list)
    """Those that suit it."""
    _shared: dict[object, object] = field(default_factory=dict)

    @property
    def values(self) -> Floats:
        return self.job.values

    @property
    def index(self) -> RowIndex:
        """Of `values`."""
        return self.job.index

    @property
    def wanted(self) -> Cells:
        return self.job.gaps

    @property
    def budget(self) -> Budget:
        return BUDGETS[self.job.settings.effort]

    @property
    def learns_from_all(self) -> bool:
        return len(self.learning) == len(self.values)

    @property
    def table_share(self) -> float:
        """Of the work. A tall panel has rows enough for a table's members as well as its own."""
        (length, width), (narrowest, widest) = self.values.shape, _TALL_WIDTHS
        is_tall = length >= _TALL_ROWS_PER_COLUMN * max(width, narrowest) and width <= widest
        return _TABLE_SHARE_OF_TALL * (is_tall and bool(self.folds)) if self.index.has_time else 1

    @cached_property
    def hidden(self) -> Cells:
        rows, columns = np.hstack(self.folds)
        return rows, columns

    @cached_property
    def scored(self) -> Mask:
        """Of the `hidden` cells, one that several folds hide counts only once."""
        places = np.ravel_multi_index(self.hidden, self.learning.shape)
        return np.isin(np.arange(len(places)), np.unique(places, return_index=True)[1])

    def shared(self, fit: Callable[["Task"], Shared]) -> Shared:
        """`fit(self)`, made once however many members ask. Call it from the run's own thread."""
        if fit not in self._shared:
            self._shared[fit] = fit(self)
        return cast("Shared", self._shared[fit])

    def cross_validated(
        self, member: Member, estimate: Callable[[Floats, RowIndex, Cells, Context], Floats]
    ) -> Predictions:
        """`estimate` gives some gaps of the values that it is shown, and never sees a fold."""
        context, index = self.job.context.branch("member", member.id), self.index.take(self.rows)
        by_fold = context.each(
            lambda cells, inner: estimate(without(self.learning, cells), index, cells, inner),
            self.folds,
        )
        out_of_fold = np.concatenate([np.empty(0), *by_fold])
        final = estimate(self.values, self.index, self.wanted, context.branch("final"))
        return Predictions(out_of_fold, final)
