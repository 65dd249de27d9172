"""What the pipeline asks of a way to fill: from the whole sheet, or from the past only."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

from nsom_engine.data.domain import Limits
from nsom_engine.data.encoding import Coding
from nsom_engine.data.survey import Survey, filled_cells
from nsom_engine.job import Estimate, Job
from nsom_engine.results.evidence import CategoryTrial, Evidence, Ranking
from nsom_engine.results.fills import Chances, Spread
from nsom_engine.results.reindex import FramePositions
from nsom_engine.settings import Quantity, Settings
from nsom_engine.support.arrays import Floats
from nsom_engine.support.threads import Context
from nsom_engine.validation.ranking import rank

Draw = Callable[[Context], Floats]
"""Gives a value for each filled cell, with its noise put back."""


class Scheme(ABC):
    """Arrays that it gives have one value for each filled cell, within that cell's limits."""

    def __init__(self, surveyed: Survey, settings: Settings, context: Context) -> None:
        self.survey, self.settings, self.context = surveyed, settings, context

    @abstractmethod
    def run(self, method: Callable[..., Any]) -> tuple[Estimate, Spread] | None:
        """What the method made, and the distribution of each fill. None if all are certain."""

    @abstractmethod
    def best(self, spread: Spread | None) -> tuple[Floats, Floats]:
        """The best estimates, before and after rounding."""

    @abstractmethod
    def interval(self, spread: Spread, tail: float) -> tuple[Floats, Floats]:
        """The ends that leave the probability `tail` on each side."""

    @abstractmethod
    def sampler(self, spread: Spread) -> Draw:
        """Does the work that all draws share."""

    def chances(self, spread: Spread) -> dict[int, Chances]:
        return {}

    def cells(self) -> Floats:
        """What is learnt from, in the frame's columns and with the oldest row first."""
        return self.survey.cells(self.settings.covers)

    @property
    def coded_as(self) -> tuple[Quantity, ...]:
        """The quantities that decide how the columns are encoded."""
        return () if self.survey.structures is None else self.survey.filled_as

    @property
    def coding(self) -> Coding:
        return self._encoded[0]

    @property
    def job(self) -> Job:
        return self._encoded[1]

    @cached_property
    def limits(self) -> Limits:
        """As the whole sheet shows them."""
        surveyed, settings, types = self.survey, self.settings, self.survey.dataset.whole_types
        return Limits.of(
            surveyed.values, surveyed.filled_as, settings.bounds, types, settings.percent
        )

    def own_trials(self) -> dict[int, CategoryTrial]:
        """For the columns that the method's own fills are not used for."""
        return {}

    def evidence(self, estimate: Estimate) -> Evidence:
        """With its trial ranked, and at the frame's positions."""
        job, surveyed = self.job, self.survey
        if (origins := self.coding.origins).any():
            job, estimate = replace(job, values=job.values + origins), _moved(estimate, origins)
        ranking = rank(job, estimate.trial) if estimate.trial else None
        own = self.own_trials()
        ranking = ranking and with_trials(ranking, own)
        trials = {
            j: t for j, t in (estimate.evidence.categories | own).items() if j in surveyed.codes
        }
        frame = FramePositions(surveyed.rows, job.sources, job.indicators, surveyed.values.shape)
        return frame.evidence(replace(estimate.evidence, ranking=ranking, categories=trials))

    @cached_property
    def _encoded(self) -> tuple[Coding, Job]:
        surveyed, cells = self.survey, self.cells()
        coding = Coding.of(cells, surveyed.categories, self.coded_as)
        self.context.progress.check()
        job = Job(
            coding.encode(cells),
            filled_cells(surveyed.status[surveyed.rows]).take(coding.sources, axis=1),
            surveyed.index_of_rows,
            coding.quantities(surveyed.filled_as),
            self.settings,
            self.context,
            coding.sources,
            coding.indicators,
        )
        self.context.progress.check()
        return coding, job


def with_trials(ranking: Ranking, trials: dict[int, CategoryTrial]) -> Ranking:
    right = {column: float(trial.seems_right.mean()) for column, trial in trials.items()}
    return replace(ranking, categories_right=ranking.categories_right | right)


def _moved(estimate: Estimate, origins: Floats) -> Estimate:
    """With its trial and its evidence back at the sheet's own zero."""
    trial, evidence = estimate.trial, estimate.evidence
    if trial:
        moved = {name: made + origins[trial.cells[1]] for name, made in trial.estimates.items()}
        trial = replace(trial, estimates=moved)
    if scaling := evidence.map_scaling:
        evidence = replace(evidence, map_scaling=replace(scaling, centre=scaling.centre + origins))
    if predictions := evidence.predictions:
        scaling = replace(predictions.scaling, centre=predictions.scaling.centre + origins)
        evidence = replace(evidence, predictions=replace(predictions, scaling=scaling))
    return replace(estimate, trial=trial, evidence=evidence)
