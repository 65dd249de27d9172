"""How uncertain the cells of an equation are when several are blank at once.

A method sizes its errors on hidden cells, most of which the equation solves. Its ranges are then
too narrow for the cells that it does not.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from nsom_engine.support.arrays import Floats, Integers, Mask

_MOST_COLUMNS = 30
_SPARE_ROWS, _ROWS_PER_PEER = 6, 8
_LEAST_SIZE = 0.01
_RIDGE = 1e-9
_TAIL = 0.8


@dataclass(frozen=True, eq=False)
class JointErrors:
    precisions: Floats
    """In standard units, of the errors of a regression on other columns and of adjacent rows."""
    scales: Floats
    score: float
    """How many standard deviations an interval reaches."""
    growth: tuple[Floats, Floats]
    """Rows' sizes, from the least, and how many times the usual error each has."""

    @classmethod
    def of(cls, sample: Floats, own: Integers, coverage: float) -> "JointErrors | None":
        """Of the columns `own`. None if too few rows are complete in them."""
        scales = np.nanstd(sample, axis=0)
        cells = (sample - np.nanmean(sample, axis=0)) / scales
        is_complete = ~np.isnan(cells[:, own]).any(axis=1)
        cells = np.nan_to_num(cells[is_complete])
        if len(own) > _MOST_COLUMNS or len(cells) < len(own) + _SPARE_ROWS:
            return None
        others, cells = np.delete(cells, own, axis=1), cells[:, own]
        best = np.argsort(-np.abs(cells.T @ others).max(axis=0))[: len(cells) // _ROWS_PER_PEER]
        design = np.column_stack((np.ones(len(cells)), others[:, best]))
        errors = cells - design @ np.linalg.lstsq(design, cells)[0], np.diff(cells, 2, axis=0) / 2
        precisions = np.array([_precision(each) for each in errors])
        sizes = np.abs(sample[:, own][is_complete]).sum(axis=1)
        growth = _growth(sizes, errors[0], precisions[0])
        return cls(precisions, scales[own], float(ndtri((1 + coverage) / 2)), growth)

    def roots(self, is_unknown: Mask, cells: Floats) -> Floats:
        """By row, a Cholesky factor of the covariance of the unknown cells given the rest.

        `cells` has the fills too.
        """
        both = is_unknown[:, :, None] & is_unknown[:, None, :]
        identity = np.eye(len(self.scales))
        covariances = np.linalg.inv(np.where(both, self.precisions[:, None], identity)) * both
        better = np.trace(covariances, axis1=2, axis2=3).argmin(axis=0)
        chosen = covariances[better, np.arange(len(both))]
        sizes = 1e-6 * chosen.max(axis=(1, 2), keepdims=True) + _RIDGE
        roots: Floats = np.linalg.cholesky(chosen + sizes * identity) * self.scales[:, None]
        roots *= np.interp(np.abs(cells).sum(axis=1), *self.growth)[:, None, None]
        return roots


def _growth(sizes: Floats, errors: Floats, precision: Floats) -> tuple[Floats, Floats]:
    """The parts of a large total are less certain: a power law, fitted as if two were blank."""
    pairs = np.column_stack((first := np.arange(len(precision)), np.roll(first, 1)))
    inverses = np.linalg.pinv(precision[pairs[:, :, None], pairs[:, None, :]], rtol=0)
    misses = np.abs(np.einsum("pj,rpj->rp", inverses[:, 0], (errors @ precision)[:, pairs]))
    misses = (misses / misses.mean(axis=0).clip(_RIDGE)).clip(_RIDGE)
    sizes = sizes.clip(_LEAST_SIZE * sizes.mean())
    logs = np.log(sizes) - np.log(sizes).mean()
    power = np.clip(logs @ np.log(misses.mean(axis=1)) / (logs @ logs + 1), 0, 1)
    times = np.exp(power * logs)
    times *= np.quantile(misses / times[:, None], _TAIL) / np.quantile(misses, _TAIL)
    return np.sort(sizes), np.sort(times)


def _precision(errors: Floats) -> Floats:
    """At the size of the usual error, which a few very large rows must not set."""
    usual = np.quantile(np.abs(errors), _TAIL, axis=0) / ndtri((1 + _TAIL) / 2)
    share = np.median(usual / errors.std(axis=0).clip(_RIDGE)).clip(max=1)
    covariance = share**2 * errors.T @ errors / len(errors)
    return np.asarray(np.linalg.inv(covariance + _RIDGE * np.eye(len(covariance))), float)
