"""Keeps near-identical series from flattering a test."""

import numpy as np

from nsom_engine.job import Cells, Job
from nsom_engine.preparing.twins import twin_pairs
from nsom_engine.support.arrays import Integers, Mask
from nsom_engine.validation.masks import KEPT_PER_COLUMN


class TwinHider:
    """Hides a series' twins along with it, as often as they share its real gaps."""

    def __init__(self, job: Job, observed: Mask, rows: Integers | slice = slice(None)) -> None:
        """`observed` is of the job's `rows`."""
        pairs = twin_pairs(job.values[rows], job.paths) if job.is_panel else []
        self._observed = observed
        self._pairs = [*pairs, *((second, first) for first, second in pairs)]
        if not pairs:
            return
        (own, twin), wanted = np.array(self._pairs).T, job.wanted[rows]
        gaps = wanted.sum(axis=0)[own]
        shared = np.array([(wanted[:, a] & ~observed[:, b]).sum() for a, b in self._pairs])
        # A twin's own gaps fall on hidden cells too, so only what is beyond chance is added.
        by_chance = gaps * (wanted.sum(axis=0) / (wanted | observed).sum(axis=0).clip(1))[twin]
        beyond, room = shared - by_chance, gaps - by_chance
        usual = beyond.sum() / room.sum() if room.sum() > 0 else 1
        self._shares = np.where(gaps > 0, beyond / room.clip(1e-9), usual)

    def widened(self, cells: Cells, random: np.random.Generator) -> Cells:
        if not self._pairs:
            return cells
        chosen = np.zeros_like(self._observed)
        chosen[cells] = True
        extra, luck = np.zeros_like(chosen), random.random(chosen.shape)
        for (own, twin), share in zip(self._pairs, self._shares, strict=True):
            extra[:, twin] |= chosen[:, own] & (luck[:, own] < share)
        extra &= self._observed & ~chosen
        spare = (self._observed & ~chosen).sum(axis=0) - KEPT_PER_COLUMN
        columns, rows = np.nonzero((chosen | (extra & (extra.cumsum(axis=0) <= spare))).T)
        return rows, columns
