"""Conditional means and covariances of the gaps, from a precision matrix.

A row with m gaps among N columns costs m³, not N³.
"""

import numpy as np

from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.compiling import helper, kernel


@helper
def _invert(matrix: Floats) -> None:
    """Invert a positive definite matrix in place, two pivots at a time.

    For the small matrices met here, LAPACK's overhead would exceed the work.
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
def condition_chain(
    pressure: Floats,
    precisions: Floats,
    eras: Integers,
    weights: Floats,
    carry: Floats,
    starts: Integers,
    gaps: Integers,
    uncertainty: Floats,
) -> tuple[Floats, Floats]:
    """Condition all the gaps of a panel at once, where each row may depend on the one before.

    Row t's shock `x[t] - carry * x[t - 1]` is Gaussian with precision `weights[t] *
    precisions[eras[t]]`. Row t lacks the columns `gaps[starts[t]:starts[t + 1]]`. The gaps' joint
    precision is then block tridiagonal, and is solved exactly by one pass each way.

    `pressure` (rows × columns) is the gradient of the log likelihood at the present fills. Gives
    the step from those fills to the conditional means, and their variances. Adds the weighted
    shocks' conditional covariance to the symmetric part of `uncertainty` (eras × columns ×
    columns).
    """
    count, ones = len(pressure), np.ones(len(carry))
    own_at, link_at = np.zeros(count + 1, np.intp), np.zeros(count + 1, np.intp)
    linked = np.zeros(count + 1, np.bool_)  # whether row t's gaps are tied to those of row t - 1
    for t in range(count):
        size = starts[t + 1] - starts[t]
        before = gaps[starts[max(t - 1, 0)] : starts[t]]
        for a in before:
            linked[t] |= size > 0 and carry[a] != 0
        own_at[t + 1] = own_at[t] + size * size
        link_at[t + 1] = link_at[t] + linked[t] * len(before) * size
    owns, links, steps = np.empty(own_at[-1]), np.empty(link_at[-1]), np.empty(len(gaps))

    for t in range(count):
        here, step = gaps[starts[t] : starts[t + 1]], steps[starts[t] : starts[t + 1]]
        own = _block(owns, own_at, t, len(here), len(here))
        own[:] = 0
        _gather(own, weights[t], precisions[eras[t]], ones, here, ones, here)
        if t + 1 < count:
            _gather(own, weights[t + 1], precisions[eras[t + 1]], carry, here, carry, here)
        for i, a in enumerate(here):
            step[i] = pressure[t, a]
        if linked[t]:
            before = gaps[starts[t - 1] : starts[t]]
            coupling = np.zeros((len(before), len(here)))
            _gather(coupling, weights[t], precisions[eras[t]], carry, before, ones, here)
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
            _scatter(uncertainty[eras[t + 1]], -2 * weights[t + 1], cross, carry, here, ones, after)
        for i in range(len(here)):
            variances[starts[t] + i] = own[i, i]
        _scatter(uncertainty[eras[t]], weights[t], own, ones, here, ones, here)
        if t + 1 < count:
            _scatter(uncertainty[eras[t + 1]], weights[t + 1], own, carry, here, carry, here)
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
    """For stretch s, the inverse of `covariances[eras[s]]` on the columns `alive[s]`; else 0."""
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
def explained_doubt(
    precisions: Floats, doubts: Floats, counts: Floats, eras: Integers, alive: Mask, totals: Floats
) -> None:
    """Add `n M − M U M` to each stretch's era, from its count n, precision M and doubt U."""
    ones, in_doubt = np.ones(alive.shape[1]), np.empty(alive.shape[1], np.bool_)
    for s in range(len(alive)):
        for j in range(len(ones)):
            in_doubt[j] = alive[s, j] and doubts[s, j, j] != 0
        here, gappy = _living(alive[s]), _living(in_doubt)
        _add(totals[eras[s]], counts[s], precisions[s])
        if len(gappy):
            links, doubt = np.zeros((len(gappy), len(here))), np.zeros((len(gappy), len(gappy)))
            _gather(links, 1.0, precisions[s], ones, gappy, ones, here)
            _gather(doubt, 1.0, doubts[s], ones, gappy, ones, gappy)
            unexplained = np.dot(links.T, np.dot(doubt, links))
            _scatter(totals[eras[s]], -1.0, unexplained, ones, here, ones, here)


@kernel("f8[:, ::1], b1[:, ::1], f8[::1]")
def carried_on(changes: Floats, cells: Mask, carry: Floats) -> Floats:
    """`x[t] = changes[t] + carry * x[t - 1]` in `cells`, and 0 in the others and in row 0."""
    totals = np.zeros(changes.shape)
    for t in range(1, len(changes)):
        for j in range(len(carry)):
            totals[t, j] = cells[t, j] * (changes[t, j] + carry[j] * totals[t - 1, j])
    return totals
