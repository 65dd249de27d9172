"""From a method's numbers for its wanted cells to a value for each filled cell of the frame."""

import numpy as np

from nsom_engine.job import Job
from nsom_engine.preparing.coding import Coding, likeliest, with_commonest
from nsom_engine.preparing.limits import Limits
from nsom_engine.preparing.survey import Survey
from nsom_engine.results.fills import Chances
from nsom_engine.support.arrays import Floats, Integers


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
