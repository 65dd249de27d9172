"""Conditional means and covariances of the gaps, from a precision matrix.

A row with m gaps among N columns costs m³, not N³.
"""

import numpy as np

from nsom_engine.arrays import Floats, Integers
from nsom_engine.compiling import helper, kernel


@helper
def _invert(matrix: Floats) -> float:
    """Invert a positive definite matrix in place, and give its log determinant.

    For the small matrices met here, LAPACK's overhead would exceed the work.
    """
    size, log_determinant = len(matrix), 0.0
    pivot_row = np.empty(size)
    for k in range(size):
        pivot = matrix[k, k]
        log_determinant += np.log(pivot)
        matrix[k, k] = 1
        for j in range(size):
            pivot_row[j] = matrix[k, j] / pivot
        for i in range(size):
            factor = matrix[i, k]
            matrix[i, k] = 0
            for j in range(size):
                matrix[i, j] -= factor * pivot_row[j]
        for j in range(size):
            matrix[k, j] = pivot_row[j]
    return log_determinant


@helper
def _gather(
    block: Floats, full: Floats, left: Floats, rows: Integers, right: Floats, columns: Integers
) -> None:
    """Add `diag(left) @ full @ diag(right)`, at some rows and columns, to `block`."""
    for i in range(len(rows)):
        a = np.uintp(rows[i])
        if left[a] != 0:
            for j in range(len(columns)):
                b = np.uintp(columns[j])
                block[i, j] += left[a] * full[a, b] * right[b]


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
    """The reverse of `_gather`, times `factor`."""
    for i in range(len(rows)):
        a = np.uintp(rows[i])
        if left[a] != 0:
            for j in range(len(columns)):
                b = np.uintp(columns[j])
                full[a, b] += factor * left[a] * block[i, j] * right[b]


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
    "f8[:, ::1], f8[:, :, ::1], intp[::1], f8[:, ::1], f8[:, ::1], intp[::1], intp[::1],"
    "f8[:, :, ::1]"
)
def condition_chain(
    pressure: Floats,
    precisions: Floats,
    eras: Integers,
    lead: Floats,
    carry: Floats,
    starts: Integers,
    gaps: Integers,
    uncertainty: Floats,
) -> tuple[Floats, Floats]:
    """Condition all the gaps of a panel at once, where each row may depend on the one before.

    Row t's shock `lead[t] * x[t] - carry[t] * x[t - 1]` is Gaussian with precision
    `precisions[eras[t]]`. Row t lacks the columns `gaps[starts[t]:starts[t + 1]]`. The gaps' joint
    precision is then block tridiagonal, and is solved exactly by one pass each way.

    `pressure` (rows × columns) is the gradient of the log likelihood at the present fills. Gives
    the step from those fills to the conditional means, and their variances. Adds the shocks'
    conditional covariance to `uncertainty` (eras × columns × columns).
    """
    count = len(pressure)
    own_at, link_at = np.zeros(count + 1, np.intp), np.zeros(count + 1, np.intp)
    linked = np.zeros(count + 1, np.bool_)  # whether row t's gaps are tied to those of row t - 1
    for t in range(count):
        size = starts[t + 1] - starts[t]
        before = gaps[starts[max(t - 1, 0)] : starts[t]]
        for a in before:
            linked[t] |= size > 0 and carry[t, a] != 0
        own_at[t + 1] = own_at[t] + size * size
        link_at[t + 1] = link_at[t] + linked[t] * len(before) * size
    owns, links, steps = np.empty(own_at[-1]), np.empty(link_at[-1]), np.empty(len(gaps))

    for t in range(count):
        here, step = gaps[starts[t] : starts[t + 1]], steps[starts[t] : starts[t + 1]]
        own = _block(owns, own_at, t, len(here), len(here))
        own[:] = 0
        _gather(own, precisions[eras[t]], lead[t], here, lead[t], here)
        if t + 1 < count:
            _gather(own, precisions[eras[t + 1]], carry[t + 1], here, carry[t + 1], here)
        for i, a in enumerate(here):
            step[i] = pressure[t, a]
        if linked[t]:
            before = gaps[starts[t - 1] : starts[t]]
            coupling = np.zeros((len(before), len(here)))
            _gather(coupling, precisions[eras[t]], carry[t], before, lead[t], here)
            link = _block(links, link_at, t, len(before), len(here))
            np.dot(_block(owns, own_at, t - 1, len(before), len(before)), coupling, link)
            _add(own, -1, np.dot(coupling.T, link))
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
            _add(own, 1, np.dot(cross, link.T))
            _scatter(uncertainty[eras[t + 1]], -2, cross, carry[t + 1], here, lead[t + 1], after)
        for i in range(len(here)):
            variances[starts[t] + i] = own[i, i]
        _scatter(uncertainty[eras[t]], 1, own, lead[t], here, lead[t], here)
        if t + 1 < count:
            _scatter(uncertainty[eras[t + 1]], 1, own, carry[t + 1], here, carry[t + 1], here)
    for era in uncertainty:
        for i in range(len(era)):
            for j in range(i):
                era[i, j] = era[j, i] = (era[i, j] + era[j, i]) / 2
    return steps, variances
