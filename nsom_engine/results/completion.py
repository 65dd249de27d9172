"""The result of a run."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd

from nsom_engine.data.status import Status
from nsom_engine.data.survey import Survey, count_statuses, filled_cells
from nsom_engine.results.corrections import Corrections, corrected_status, refusal
from nsom_engine.results.evidence import Evidence
from nsom_engine.results.fills import Fills
from nsom_engine.results.restoring import with_corrections, with_fills
from nsom_engine.settings import Settings
from nsom_engine.support.arrays import Codes, Floats
from nsom_engine.support.errors import NsomError, SettingsError, require_whole
from nsom_engine.support.progress import Progress

Drawn = tuple[Floats, dict[int, pd.Series]]
"""A value for each filled cell, and the monthly estimates of quarterly reporters."""


class Sampler(Protocol):
    """A draw fits models, which is the work of a layer above this one."""

    def draw(self, result: "Completion", seed: int, progress: Progress) -> Drawn: ...


@dataclass(frozen=True, eq=False)
class Completion:
    """Every table here has the shape, labels and order of the frame that was given."""

    frame: pd.DataFrame
    added: dict[int, pd.Series]
    """By the position of a quarterly reporter, the monthly estimates to put beside it."""
    status: Codes
    """A `Status` for each cell."""
    survey: Survey
    settings: Settings
    seconds: float
    fills: Fills = field(repr=False)
    """The run's best estimates for `survey.filled`, whatever was drawn or corrected since."""
    sampler: Sampler = field(repr=False)
    kept_draws: dict[int, Drawn] = field(repr=False)
    """The draw of the settings' seed, once it is made. A project stores it."""
    draw_seed: int | None = None
    """Set if `frame` is a draw and not the best estimate."""
    corrections: Corrections = field(default_factory=dict, repr=False)
    _before: "Completion | None" = field(default=None, repr=False)

    @property
    def given(self) -> pd.DataFrame:
        return self.survey.dataset.frame

    @cached_property
    def evidence(self) -> Evidence:
        evidence = self.fills.evidence
        if not (evidence.ranking and evidence.categories):
            return evidence
        right = {column: shares[0] for column, shares in self.category_shares.items()}
        right = evidence.ranking.categories_right | right  # codes have only the ranking's
        return replace(evidence, ranking=replace(evidence.ranking, categories_right=right))

    @cached_property
    def category_shares(self) -> dict[int, tuple[float, float]]:
        """By column, how often the method and the commonest category were right when tested."""
        trials, codes = self.fills.evidence.categories, self.survey.codes
        return {column: trial.shares_right(codes[column]) for column, trial in trials.items()}

    @property
    def notes(self) -> tuple[str, ...]:
        """Cautions about this run, as plain text."""
        return self.fills.notes

    @property
    def uncorrected(self) -> "Completion":
        return self._before or self

    def draw(self, seed: int) -> pd.DataFrame:
        """A completed frame with the fills' noise put back."""
        return self.drawn(seed).frame

    def drawn(self, seed: int, progress: Progress | None = None) -> "Completion":
        """This result with that draw as its `frame`, ready to show or to write."""
        require_whole("seed", seed, 0)
        values, added = self.kept_draws.get(seed) or self._new_draw(seed, progress or Progress())
        if seed == self.settings.seed:
            self.kept_draws[seed] = values, added
        frame = with_fills(self.given, values, self.survey.filled, self.survey.categories)
        drawn = replace(self.uncorrected, frame=frame, added=added, draw_seed=seed)
        return drawn.corrected(self.corrections)

    def corrected(self, corrections: Corrections) -> "Completion":
        """With these cells set by hand, or blank for None, in place of any earlier corrections."""
        before = self.uncorrected
        if not corrections:
            return before
        for cell, correction in corrections.items():
            if reason := refusal(self.survey, cell, correction):
                raise SettingsError(f"Cell {cell} cannot be corrected. {reason}")
        return replace(
            before,
            frame=with_corrections(before.frame, corrections),
            status=corrected_status(before.status, corrections),
            corrections=dict(corrections),
            _before=before,
        )

    def intervals(self, column: int) -> tuple[Floats, Floats]:
        """One column of `lower` and of `upper`, without the cost of the whole tables."""
        ends, own = np.full((2, len(self.status)), np.nan), self.survey.filled.in_column(column)
        if column not in self.survey.categories:
            ends[:, self.survey.filled.rows[own]] = self.fills.lower[own], self.fills.upper[own]
            ends[:, self.status[:, column] != self.survey.status[:, column]] = np.nan
        return ends[0], ends[1]

    @cached_property
    def estimate(self) -> pd.DataFrame:
        """The best estimates, before counts and yes/no columns are rounded."""
        surveyed = self.survey
        frame = with_fills(self.given, self.fills.estimates, surveyed.filled, surveyed.categories)
        return with_corrections(frame, self.corrections)

    @cached_property
    def lower(self) -> pd.DataFrame:
        """With `upper`, each numeric fill's interval; NaN in every other cell."""
        return self._ends(0)

    @cached_property
    def upper(self) -> pd.DataFrame:
        return self._ends(1)

    @cached_property
    def filled(self) -> pd.DataFrame:
        return pd.DataFrame(filled_cells(self.status), self.frame.index, self.frame.columns)

    @cached_property
    def reasons(self) -> pd.DataFrame:
        """Why each cell was filled or left blank; empty text for a reported one."""
        words = np.full(max(Status) + 1, "", dtype=object)
        for status in list(Status)[1:]:
            words[status] = status.reason
        return pd.DataFrame(words[self.status], self.frame.index, self.frame.columns)

    @cached_property
    def counts(self) -> dict[Status, int]:
        if self._before is None:
            return count_statuses(self.status)
        cells = tuple(np.array(list(self.corrections)).T)
        counts = Counter(self._before.counts)
        counts.subtract(count_statuses(self._before.status[cells]))
        counts.update(count_statuses(self.status[cells]))
        return dict(sorted((+counts).items()))

    def _new_draw(self, seed: int, progress: Progress) -> Drawn:
        if self.fills.spread is None and (self.fills.lower != self.fills.upper).any():
            raise NsomError(
                "What a draw is made from was not kept with these fills. Fill the gaps again."
            )
        return self.sampler.draw(self, seed, progress)

    def _ends(self, end: int) -> pd.DataFrame:
        values = np.empty(self.status.shape, order="F")
        for column in range(self.frame.shape[1]):
            values[:, column] = self.intervals(column)[end]
        return pd.DataFrame(values, self.frame.index, self.frame.columns, copy=False)
