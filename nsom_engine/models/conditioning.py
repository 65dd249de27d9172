"""Gaussian conditioning in information form: the E-step of `state_space`.

With the innovations e[t] = x[t] − phi * x[t − 1] − mean, of precision w[t] P[t], and
F = diag(phi), the precision Q of all the gaps is block tridiagonal. At the gaps' rows and columns:

    Q[t, t] = w[t] P[t] + w[t + 1] F P[t + 1] F        Q[t − 1, t] = −w[t] F P[t]
    steps = inverse(Q) gradient                        variances = diagonal(inverse(Q))

Block elimination forward and substitution back solve it, as a Kalman smoother would. A row with m
gaps among N columns costs m³, not N³.
"""

import numpy as np

from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.compiling import helper, kernel


@helper
def _invert(matrix: Floats) -> None:
    """Invert a positive definite matrix in place, two pivots at a time.

    For the small matrices met here, LAPACK's overhead would exceed the work. The inverters of
    `student_mixture` and `full_gaussians` are speed variants of this one, kept apart on purpose.
    """
    size = len(matrix)
    upper, lower = np.empty(size), np.empty(size)
    for k in range(0, size, 2):
        # An odd last pivot is paired with a 1 that stands outside the matrix.
        paired, n = k + 1 < size, min(k + 1, size - 1)
        a, b, d = matrix[k, k], matrix[k, n] * paired, matrix[n, n] if paired else 1.0
        scale = 1 / (a * d - b * b)
        matrix[n, k] = matrix[k, n] = 0
        matrix[n, n] = matrix[k, k] = 1
        for j in range(size):
            lower[j] = (a * matrix[n, j] - b * matrix[k, j]) * scale * paired
            upper[j] = (d * matrix[k, j] - b * matrix[n, j]) * scale
        for i in range(size):
            first, second = matrix[i, k], matrix[i, n]
            matrix[i, k] = matrix[i, n] = 0
            for j in range(size):
                matrix[i, j] -= first * upper[j] + second * lower[j]
        for j in range(size):
            matrix[n, j] = lower[j]
        for j in range(size):
            matrix[k, j] = upper[j]


@helper
def _gather(
    block: Floats,
    factor: float,
    full: Floats,
    left: Floats,
    rows: Integers,
    right: Floats,
    columns: Integers,
) -> None:
    """Add `factor * diag(left) @ full @ diag(right)`, at some rows and columns, to `block`."""
    for i in range(len(rows)):
        a = np.uintp(rows[i])
        size = factor * left[a]
        if size != 0:
            for j in range(len(columns)):
                b = np.uintp(columns[j])
                block[i, j] += size * full[a, b] * right[b]


@helper
def _scatter(
    full: Floats,
    factor: float,
    block: Floats,
    left: Floats,
    rows: Integers,
    right: Floats,
    columns: Integers,
) -> None:
    """The reverse of `_gather`."""
    for i in range(len(rows)):
        a = np.uintp(rows[i])
        size = factor * left[a]
        if size != 0:
            for j in range(len(columns)):
                b = np.uintp(columns[j])
                full[a, b] += size * block[i, j] * right[b]


@helper
def _add(total: Floats, factor: float, matrix: Floats) -> None:
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            total[i, j] += factor * matrix[i, j]


@helper
def _add_product(total: Floats, matrix: Floats, vector: Floats) -> None:
    for i in range(matrix.shape[0]):
        product = 0.0
        for j in range(matrix.shape[1]):
            product += matrix[i, j] * vector[j]
        total[i] += product


@helper
def _block(memory: Floats, at: Integers, t: int, rows: int, columns: int) -> Floats:
    return memory[at[t] : at[t + 1]].reshape(rows, columns)


@kernel(
    "f8[:, ::1], f8[:, :, ::1], intp[::1], f8[::1], f8[::1], intp[::1], intp[::1],f8[:, :, ::1]"
)
def condition_gaps(
    gradient: Floats,
    precisions: Floats,
    eras: Integers,
    weights: Floats,
    phi: Floats,
    starts: Integers,
    gaps: Integers,
    conditional_cov: Floats,
) -> tuple[Floats, Floats]:
    """Condition all the gaps of a panel at once, where each row may depend on the one before.

    Row t has the precision `weights[t] * precisions[eras[t]]`, and lacks the columns
    `gaps[starts[t]:starts[t + 1]]`.

    `gradient` (rows × columns) is the gradient of the log likelihood at the present fills. Gives
    the step from those fills to the conditional means, and their variances. Adds the weighted
    innovations' conditional covariance to the symmetric part of `conditional_cov` (eras ×
    columns × columns).
    """
    count, ones = len(gradient), np.ones(len(phi))
    own_at, link_at = np.zeros(count + 1, np.intp), np.zeros(count + 1, np.intp)
    linked = np.zeros(count + 1, np.bool_)  # whether row t's gaps are tied to those of row t - 1
    for t in range(count):
        size = starts[t + 1] - starts[t]
        before = gaps[starts[max(t - 1, 0)] : starts[t]]
        for a in before:
            linked[t] |= size > 0 and phi[a] != 0
        own_at[t + 1] = own_at[t] + size * size
        link_at[t + 1] = link_at[t] + linked[t] * len(before) * size
    owns, links, steps = np.empty(own_at[-1]), np.empty(link_at[-1]), np.empty(len(gaps))

    for t in range(count):
        here, step = gaps[starts[t] : starts[t + 1]], steps[starts[t] : starts[t + 1]]
        own = _block(owns, own_at, t, len(here), len(here))
        own[:] = 0
        _gather(own, weights[t], precisions[eras[t]], ones, here, ones, here)
        if t + 1 < count:
            _gather(own, weights[t + 1], precisions[eras[t + 1]], phi, here, phi, here)
        for i, a in enumerate(here):
            step[i] = gradient[t, a]
        if linked[t]:
            before = gaps[starts[t - 1] : starts[t]]
            coupling = np.zeros((len(before), len(here)))
            _gather(coupling, weights[t], precisions[eras[t]], phi, before, ones, here)
            link = _block(links, link_at, t, len(before), len(here))
            np.dot(_block(owns, own_at, t - 1, len(before), len(before)), coupling, link)
            _add(own, -1.0, np.dot(coupling.T, link))
            _add_product(step, coupling.T, steps[starts[t - 1] : starts[t]])
        _invert(own)
        pushed = step.copy()
        step[:] = 0
        _add_product(step, own, pushed)

    variances = np.empty(len(gaps))
    for t in range(count - 1, -1, -1):
        here, step = gaps[starts[t] : starts[t + 1]], steps[starts[t] : starts[t + 1]]
        own = _block(owns, own_at, t, len(here), len(here))
        if linked[t + 1]:
            after = gaps[starts[t + 1] : starts[t + 2]]
            link = _block(links, link_at, t + 1, len(here), len(after))
            _add_product(step, link, steps[starts[t + 1] : starts[t + 2]])
            cross = np.dot(link, _block(owns, own_at, t + 1, len(after), len(after)))
            _add(own, 1.0, np.dot(cross, link.T))
            _scatter(
                conditional_cov[eras[t + 1]], -2 * weights[t + 1], cross, phi, here, ones, after
            )
        for i in range(len(here)):
            variances[starts[t] + i] = own[i, i]
        _scatter(conditional_cov[eras[t]], weights[t], own, ones, here, ones, here)
        if t + 1 < count:
            _scatter(conditional_cov[eras[t + 1]], weights[t + 1], own, phi, here, phi, here)
    return steps, variances


@helper
def _living(alive: Mask) -> Integers:
    columns, count = np.empty(len(alive), np.intp), 0
    for j in range(len(alive)):
        columns[count] = j
        count += alive[j]
    return columns[:count]


@kernel("f8[:, :, ::1], intp[::1], b1[:, ::1]")
def marginal_precisions(covariances: Floats, eras: Integers, alive: Mask) -> Floats:
    """For segment s, the inverse of `covariances[eras[s]]` on the columns `alive[s]`; else 0."""
    count, width = alive.shape
    precisions, ones = np.zeros((count, width, width)), np.ones(width)
    for s in range(count):
        here = _living(alive[s])
        block = np.zeros((len(here), len(here)))
        _gather(block, 1.0, covariances[eras[s]], ones, here, ones, here)
        _invert(block)
        _scatter(precisions[s], 1.0, block, ones, here, ones, here)
    return precisions


@kernel("f8[:, :, ::1], f8[:, :, ::1], f8[::1], intp[::1], b1[:, ::1], f8[:, :, ::1]")
def add_explained_covariance(
    precisions: Floats,
    conditional_covs: Floats,
    counts: Floats,
    eras: Integers,
    alive: Mask,
    totals: Floats,
) -> None:
    """Add `n M − M U M` to each segment's era, from its count n, precision M and covariance U."""
    ones, is_uncertain = np.ones(alive.shape[1]), np.empty(alive.shape[1], np.bool_)
    for s in range(len(alive)):
        for j in range(len(ones)):
            is_uncertain[j] = alive[s, j] and conditional_covs[s, j, j] != 0
        here, gappy = _living(alive[s]), _living(is_uncertain)
        _add(totals[eras[s]], counts[s], precisions[s])
        if len(gappy):
            links, conditional_cov = (
                np.zeros((len(gappy), len(here))),
                np.zeros((len(gappy), len(gappy))),
            )
            _gather(links, 1.0, precisions[s], ones, gappy, ones, here)
            _gather(conditional_cov, 1.0, conditional_covs[s], ones, gappy, ones, gappy)
            unexplained = np.dot(links.T, np.dot(conditional_cov, links))
            _scatter(totals[eras[s]], -1.0, unexplained, ones, here, ones, here)


@kernel("f8[:, ::1], b1[:, ::1], f8[::1]")
def ar_recursion(changes: Floats, cells: Mask, phi: Floats) -> Floats:
    """`x[t] = changes[t] + phi * x[t - 1]` in `cells`, and 0 in the others and in row 0."""
    totals = np.zeros(changes.shape)
    for t in range(1, len(changes)):
        for j in range(len(phi)):
            totals[t, j] = cells[t, j] * (changes[t, j] + phi[j] * totals[t - 1, j])
    return totals
