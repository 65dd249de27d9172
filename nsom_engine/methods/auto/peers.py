"""Which series are alike: their closeness on L-SOMs."""

import numpy as np

from nsom_engine.som.pair import Axis, Trainer
from nsom_engine.support.arrays import Floats, Singles
from nsom_engine.support.threads import Context

_TRAINER = Trainer("online", epochs=6, bootstrap=None)
_SIDES = (0.45, 0.63, 0.82, 1)
"""As shares of the side that gives each series one unit."""
_REACH = 0.15
_MOST_ROWS = 2000


def closeness_on_maps(shocks: Floats, context: Context) -> Floats:
    """Series × series, from 0 to 1: the neighbourhood weight between their units, over maps."""
    samples = Axis.L.samples(thinned(shocks))
    closeness = np.zeros((samples.count, samples.count))
    for share in _SIDES:
        side = max(round(share * samples.count**0.5), 2)
        rows, columns = np.divmod(
            _TRAINER.plain(samples, side, context.branch(side)).best_units, side
        )
        steps = np.arange(side)
        pull = np.exp(-0.5 * (np.subtract.outer(steps, steps) / (_REACH * side)) ** 2)
        closeness += pull[rows][:, rows] * pull[columns][:, columns]
    return closeness / len(_SIDES)


def thinned(shocks: Floats) -> Singles:
    """Enough rows to tell which series are alike."""
    return shocks[:: -(-len(shocks) // _MOST_ROWS)].astype(np.float32)
