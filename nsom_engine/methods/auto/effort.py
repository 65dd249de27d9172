"""What each level of effort spends."""

from dataclasses import dataclass
from math import ceil

from nsom_engine.settings import Effort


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


_CELLS_IN_ONE_FOLD, _CELLS_FOR_HALF_THE_FOLDS = 12_000, 500_000
BUDGETS: dict[Effort, Budget] = {
    "quick": Budget(1, 2, trees=12, every_regression=False),
    "normal": Budget(2, 6, trees=40, every_regression=True),
    "thorough": Budget(5, 15, trees=200, every_regression=True),
}
