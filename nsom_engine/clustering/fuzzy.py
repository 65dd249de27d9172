"""Fuzzy c-means on the observed cells."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.clustering.centres import Centres, seeds
from nsom_engine.clustering.clusters import softened
from nsom_engine.clustering.diagonal import Powers
from nsom_engine.progress import Progress
from nsom_engine.som.samples import Samples
from nsom_engine.support.arrays import Floats
from nsom_engine.support.parallel import Context

_ROUNDS = 25
_SETTLED = 0.01
"""In standard deviations."""
_NEAREST = 1e-3
_WIDEST_FOR_USUAL_FUZZINESS = 4


def fuzzifier(width: int) -> float:
    """The usual 2 draws every centre of a wide table to the middle, so it falls with the width."""
    return 1 + min(_WIDEST_FOR_USUAL_FUZZINESS / width, 1)


def _weights(powers: Powers, centres: Floats) -> Floats:
    """Centres × rows: u ^ m, where a membership u is proportional to distance ^ (−2 / (m − 1))."""
    squares = powers.distances(centres, np.ones_like(centres)) + _NEAREST
    power = fuzzifier(powers.width)
    return softened(np.log(squares) / (1 - power))[1] ** power


@dataclass(frozen=True)
class FuzzyCentres(Centres):
    def memberships(self, values: Floats, progress: Progress) -> Floats:
        weights = _weights(Powers(values), self.centres.astype(float))
        shares: Floats = weights / weights.sum(axis=0)
        return shares.T


def c_means(samples: Samples, count: int, context: Context) -> Centres:
    powers = Powers(samples.values.astype(float))
    centres = seeds(samples, count, context).astype(float)
    for _ in range(_ROUNDS):
        context.progress.check()
        before, centres = centres, powers.moments(_weights(powers, centres))[1]
        if np.abs(centres - before).max() < _SETTLED:
            break
    return FuzzyCentres.around(samples, centres.astype(np.float32))
