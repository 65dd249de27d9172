"""Moves a method's numbers and evidence from the job's rows and columns to the frame's."""

from dataclasses import dataclass, replace

import numpy as np

from nsom_engine.data.domain import Limits
from nsom_engine.data.encoding import Coding, likeliest, with_commonest
from nsom_engine.data.survey import Survey
from nsom_engine.job import Job
from nsom_engine.results.evidence import Ballot, Evidence, MapEvidence, Ranking, Score
from nsom_engine.results.fills import Chances
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.scaling import Scaling


class Decoder:
    """`numbers` are always for the job's wanted cells, row by row."""

    def __init__(self, surveyed: Survey, job: Job, coding: Coding, limits: Limits) -> None:
        self._places = places = surveyed.filled
        self._coding, self.limits = coding, limits.for_columns(places.columns)
        self._varies = np.isin(np.arange(len(coding.lowest)), coding.sources)[places.columns]
        job_columns = np.searchsorted(coding.sources, np.arange(len(coding.lowest)))
        cells = surveyed.places_in_rows[places.rows] * len(coding.sources)
        cells += job_columns[places.columns]
        self._firsts = np.zeros(len(cells), np.intp)
        self._firsts[self._varies] = np.searchsorted(
            np.flatnonzero(job.wanted), cells[self._varies]
        )
        self._categories = np.unique(coding.sources[coding.indicators]).tolist()

    def values(self, numbers: Floats, random: np.random.Generator | None = None) -> Floats:
        """A category gets its likeliest value or, with `random`, one drawn by its chance."""
        values = self._coding.lowest[self._places.columns]
        values[self._varies] = numbers[self._firsts[self._varies]]
        for column in self._categories:
            codes, chances = self._indicators(numbers, column)
            values[self._places.in_column(column)] = codes[likeliest(chances, random)]
        return self.limits.bounded(values)

    def chances(self, numbers: Floats) -> dict[int, Chances]:
        found = {}
        for column in self._categories:
            codes, chances = self._indicators(numbers, column)
            shares = with_commonest(chances)
            shares /= shares.sum(axis=1, keepdims=True)
            found[column] = Chances(codes, shares.astype(np.float32))
        return found

    def _indicators(self, numbers: Floats, column: int) -> tuple[Integers, Floats]:
        codes = self._coding.codes[self._coding.sources == column]
        firsts = self._firsts[self._places.in_column(column)]
        return np.append(0, codes), numbers[firsts[:, None] + np.arange(len(codes))]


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
            ballot=evidence.ballot and self._ballot(evidence.ballot),
            clusters=evidence.clusters and evidence.clusters.placed(self.rows, self.columns),
            ranking=evidence.ranking and self._ranking(evidence.ranking),
        )

    def _ranking(self, ranking: Ranking) -> Ranking:
        scores = {score.title: self._score(score) for score in ranking.scores}
        return replace(
            ranking,
            rows=self.rows[ranking.rows],
            columns=self.columns[ranking.columns],
            scores=tuple(scores.values()),
            used=scores[ranking.used.title],
            mean=scores[ranking.mean.title],
            no_better_than_mean=self.columns[ranking.no_better_than_mean],
        )

    def _score(self, score: Score) -> Score:
        return replace(score, column_errors=self._by_column(score.column_errors))

    def _ballot(self, ballot: Ballot) -> Ballot:
        kept = ~self.indicators[ballot.columns] if self.indicators.any() else slice(None)
        return replace(
            ballot,
            rows=_narrow(self.rows[ballot.rows[kept]]),
            columns=_narrow(self.columns[ballot.columns[kept]]),
            estimates=ballot.estimates[kept],
            scaling=Scaling(*map(self._by_column, vars(ballot.scaling).values())),
            sets=_narrow(ballot.sets[kept]),
        )

    def _by_column(self, values: Floats) -> Floats:
        placed = np.full(self.shape[1], np.nan)
        placed[self.columns] = values
        return placed


def _narrow(positions: Integers) -> Integers:
    """A ballot is kept for every fill, and only looked up in."""
    return positions.astype(np.min_scalar_type(positions.max(initial=0)))


def _placed_map(map_: MapEvidence, samples: Integers, components: Integers) -> MapEvidence:
    return replace(map_, samples=samples[map_.samples], components=components[map_.components])
