"""The regressions of a forward selection, on columns that have gaps and a few wrong values."""

import numpy as np

from nsom_engine.support.arrays import Floats, Integers, Mask

SPARE_ROWS = 5
VIOLATING_SHARE, ROWS_FOR_A_VIOLATION = 0.03, 15
_EXTREME = 3
_TREND_DEGREE = 3


def without_extremes(values: Floats) -> Floats:
    """One mistyped value would outweigh all others in a fit."""
    low, high = np.nanquantile(values, [0.05, 0.95], axis=0, method="nearest")
    reach = np.where(high > low, _EXTREME * (high - low), np.inf)
    return np.where((values < low - reach) | (values > high + reach), np.nan, values)


def least_squares(cells: Floats) -> tuple[Floats, Floats, Floats]:
    """Of the first column on a constant and the others: a basis, the slopes and the errors."""
    design = cells.copy()
    design[:, 0] = 1
    basis, sizes, turn = np.linalg.svd(design, full_matrices=False)
    rank = np.count_nonzero(sizes > 1e-10 * sizes[0])
    basis = basis[:, :rank]
    along = cells[:, 0] @ basis
    return basis, along / sizes[:rank] @ turn[:rank], cells[:, 0] - basis @ along


def trimmed_fit(cells: Floats) -> tuple[Integers, Floats, Floats, Floats]:
    """The rows that are kept, and the fit to them. A few that lie far off are left out."""
    kept, fit = np.arange(len(cells)), least_squares(cells)
    spare = int(max(VIOLATING_SHARE * len(cells), len(cells) >= ROWS_FOR_A_VIOLATION))
    while spare and cells.shape[1] > 1:
        # What leaving out each row would take from the sum of squares.
        drops = fit[2] ** 2 / (1 - (fit[0] ** 2).sum(axis=1)).clip(1e-12)
        worst = np.argsort(-drops)[:spare]
        worst = worst[drops[worst] > max(10 * np.mean(fit[2] ** 2), 1e-18)]
        if not worst.size:
            break
        kept, spare = np.delete(kept, worst), spare - len(worst)
        fit = least_squares(cells[kept])
    return kept, *fit


def own_spreads(cells: Floats, places: Integers) -> Floats:
    """Of what neither the other columns nor a smooth trend down the rows explain of each column."""
    trend = np.vander((places - places.mean()) / np.ptp(places), _TREND_DEGREE + 1)
    left = cells - trend @ np.linalg.lstsq(trend, cells)[0]
    _, sizes, turn = np.linalg.svd(left, full_matrices=False)
    precisions = ((turn.T / sizes.clip(1e-150)) ** 2).sum(axis=1)
    spreads: Floats = (precisions * (len(cells) - _TREND_DEGREE - cells.shape[1])) ** -0.5
    return spreads


def gains_of(basis: Floats, errors: Floats, cells: Floats, known: Mask) -> Floats:
    """The share of the errors' variance that each column explains, in the rows that it has."""
    size, present = basis.shape[1], known.T.astype(float)
    products = (basis[:, :, None] * basis[:, None, :]).reshape(len(basis), -1)
    grams = (present @ products).reshape(-1, size, size) + 1e-12 * np.eye(size)
    sides = np.stack((cells.T @ basis, present @ (basis * errors[:, None])), axis=2)
    slopes = np.linalg.solve(grams, sides)
    own = (cells.T - slopes[:, :, 0] @ basis.T) * present
    left = (errors - slopes[:, :, 1] @ basis.T) * present
    squares = (own**2).sum(axis=1), (left**2).sum(axis=1)
    shares = (own * left).sum(axis=1) ** 2 / (squares[0] * squares[1]).clip(1e-300)
    spare = present.sum(axis=1) - size
    is_usable = (spare > SPARE_ROWS) & (squares[0] > 1e-14) & (squares[1] > 1e-18)
    return np.where(is_usable, 1 - (1 - shares) * spare / (spare - 1).clip(1), 0)
