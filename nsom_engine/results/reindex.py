"""Moves a method's evidence from the job's rows and columns to the frame's."""

from dataclasses import dataclass, replace

import numpy as np

from nsom_engine.results.evidence import Evidence, MapEvidence, MemberPredictions, Ranking, Score
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.scaling import Scaling


@dataclass(frozen=True)
class FramePositions:
    rows: Integers
    """The frame position of each of the job's rows."""
    columns: Integers
    indicators: Mask
    """The job's columns that stand for a category, and have no place of their own."""
    shape: tuple[int, int]

    @classmethod
    def of_rows(cls, rows: Integers, shape: tuple[int, int]) -> "FramePositions":
        return cls(rows, np.arange(shape[1]), np.zeros(shape[1], bool), shape)

    def evidence(self, evidence: Evidence) -> Evidence:
        scaling = evidence.map_scaling
        return replace(
            evidence,
            l_map=evidence.l_map and _placed_map(evidence.l_map, self.columns, self.rows),
            x_map=evidence.x_map and _placed_map(evidence.x_map, self.rows, self.columns),
            map_scaling=scaling
            and replace(scaling, spread=np.where(self.indicators, np.nan, scaling.spread)),
            predictions=evidence.predictions and self._predictions(evidence.predictions),
            clusters=evidence.clusters and evidence.clusters.placed(self.rows, self.columns),
            ranking=evidence.ranking and self._ranking(evidence.ranking),
            categories={
                column: replace(trial, rows=self.rows[trial.rows])
                for column, trial in evidence.categories.items()
            },
        )

    def _ranking(self, ranking: Ranking) -> Ranking:
        scores = {score.id: self._score(score) for score in ranking.scores}
        return replace(
            ranking,
            rows=self.rows[ranking.rows],
            columns=self.columns[ranking.columns],
            scores=tuple(scores.values()),
            used=scores[ranking.used.id],
            mean=scores[ranking.mean.id],
            no_better_than_mean=self.columns[ranking.no_better_than_mean],
        )

    def _score(self, score: Score) -> Score:
        return replace(score, column_errors=self._by_column(score.column_errors))

    def _predictions(self, predictions: MemberPredictions) -> MemberPredictions:
        kept = ~self.indicators[predictions.columns] if self.indicators.any() else slice(None)
        return replace(
            predictions,
            rows=_narrow(self.rows[predictions.rows[kept]]),
            columns=_narrow(self.columns[predictions.columns[kept]]),
            estimates=predictions.estimates[kept],
            scaling=Scaling(*map(self._by_column, vars(predictions.scaling).values())),
            sets=_narrow(predictions.sets[kept]),
        )

    def _by_column(self, values: Floats) -> Floats:
        placed = np.full(self.shape[1], np.nan)
        placed[self.columns] = values
        return placed


def _narrow(positions: Integers) -> Integers:
    """Predictions are kept for every fill, and only looked up in."""
    return positions.astype(np.min_scalar_type(positions.max(initial=0)))


def _placed_map(map_: MapEvidence, samples: Integers, components: Integers) -> MapEvidence:
    return replace(map_, samples=samples[map_.samples], components=components[map_.components])
