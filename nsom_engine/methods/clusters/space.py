"""Between the sheet's units and those in which rows are compared."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.preparing.warping import Warp
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.scaling import Scaling

_BELIEVABLE_RANGES = 5


@dataclass(frozen=True)
class Space:
    scaling: Scaling
    warp: Warp
    weights: Floats
    """Of each column in a distance. In standard deviations, a rare category would outweigh all."""

    @classmethod
    def of(cls, values: Floats, indicators: Mask) -> "Space":
        scaling = Scaling.of(values)
        return cls(scaling, Warp.of(values), np.where(indicators, scaling.spread, 1))

    def place(self, values: Floats) -> Floats:
        """A value far outside the range that was learnt from is taken for a gap."""
        lowest, highest = self.warp.lowest, self.warp.highest
        with np.errstate(over="ignore"):
            margin = _BELIEVABLE_RANGES * (highest - lowest)
            believable = (values >= lowest - margin) & (values <= highest + margin)
        return self.warp.apply(np.where(believable, values, np.nan)) * self.weights

    def restore(self, columns: Integers, means: Floats, variances: Floats) -> Floats:
        weights = self.weights[columns]
        return self.warp.restore(columns, means / weights, variances / weights**2)
