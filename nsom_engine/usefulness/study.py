"""What both experiments need: the rows to work on, the methods to try, and their settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nsom_engine.errors import SettingsError
from nsom_engine.methods import METHODS
from nsom_engine.preparing.categories import Categories
from nsom_engine.preparing.columns import numbers_in
from nsom_engine.preparing.survey import survey
from nsom_engine.progress import Progress
from nsom_engine.settings import Role, Settings
from nsom_engine.support.arrays import Floats, Integers
from nsom_engine.support.requiring import require_choice, require_whole

BASELINE = "mean"
_MOST_ROWS = 30_000


class Quiet(Progress):
    """For a run inside an experiment: it shows nothing, and stops when the experiment does."""

    def __init__(self, outer: Progress) -> None:
        super().__init__()
        self._outer = outer

    def check(self) -> None:
        self._outer.check()


def with_baseline(methods: Sequence[str]) -> list[str]:
    """The column mean first, and each method once."""
    for method in methods:
        require_choice("A method to compare", method, tuple(METHODS))
    return list(dict.fromkeys((BASELINE, *methods)))


def titles_of(methods: Sequence[str]) -> tuple[str, ...]:
    return tuple(METHODS[method].title for method in methods)


@dataclass(frozen=True)
class Study:
    frame: pd.DataFrame
    """Oldest first if it has dates, and only a sample if it is long."""
    settings: Settings
    """With every column's role fixed, so that all folds and shares read the columns alike."""
    in_time: bool
    categories: dict[int, Categories]
    target: int | None

    @classmethod
    def of(cls, frame: pd.DataFrame, settings: Settings, target: int | None) -> "Study":
        """With a target, only the rows in which it is known."""
        if frame.empty:
            raise SettingsError("The table is empty, so there is nothing to compare.")
        settings = replace(settings, past_only=False)
        # Dates put the rows in order even if the sheet is filled as a table.
        layout = "auto" if settings.layout == "table" else settings.layout
        surveyed = survey(frame, replace(settings, layout=layout))
        rows = surveyed.order
        if target is not None:
            require_whole("target, a column's position,", target, 0, frame.shape[1] - 1)
            if surveyed.roles[target] not in (Role.NUMBER, Role.USED, Role.CATEGORY):
                raise SettingsError(
                    f"The target must hold numbers or categories, and {frame.columns[target]} "
                    "does not. Choose another column."
                )
            rows = rows[~np.isnan(surveyed.codes.get(target, surveyed.values[:, target])[rows])]
        if len(rows) > _MOST_ROWS:
            random = np.random.default_rng(settings.seed)
            rows = rows[np.sort(random.choice(len(rows), _MOST_ROWS, replace=False))]
        if settings.distrusted:
            doubted = np.zeros(frame.shape, bool)
            doubted[tuple(np.transpose(list(settings.distrusted)))] = True
            frame = frame.mask(doubted)
        fixed = replace(settings, roles=dict(enumerate(surveyed.roles)), distrusted=frozenset())
        return cls(frame.iloc[rows], fixed, surveyed.is_panel, surveyed.categories, target)

    def columns(self, *roles: Role) -> Integers:
        """Those with one of these roles, but never the target."""
        chosen = [j for j, role in self.settings.roles.items() if role in roles]
        return np.array([j for j in chosen if j != self.target], np.intp)

    def numbers(self, frame: pd.DataFrame, columns: Integers) -> Floats:
        """With a category as its code, and NaN for anything unusable."""
        made = np.full((len(frame), len(columns)), np.nan)
        for place, j in enumerate(columns.tolist()):
            read = self.categories[j].codes if j in self.categories else numbers_in
            made[:, place] = read(frame.iloc[:, j])
        return np.where(np.isinf(made), np.nan, made)

    def settings_for(self, method: str) -> Settings:
        """The method is kept from the target, even as a guide to its number of clusters."""
        clusters, roles = self.settings.clusters.suited_to(method), dict(self.settings.roles)
        if self.target is not None:
            roles[self.target] = Role.IGNORED
            if clusters.criterion == "target" and clusters.target == self.target:
                clusters = replace(clusters, criterion="validation")
        return replace(self.settings, method=method, clusters=clusters, roles=roles)
