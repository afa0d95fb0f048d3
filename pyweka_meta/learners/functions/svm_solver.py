"""Solves the dual problem of a support vector machine.

libsvm would do, but importing scikit-learn takes twice as long as Weka's whole run on a small file.
"""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyweka_meta.data.arrays import Floats
from pyweka_meta.filters.matrices import Matrix, to_csr_arrays
from pyweka_meta.kernels.svm_solver import estimate_linear_coefficients, optimize_working_set
from pyweka_meta.learners.functions.svm_kernels import KernelFunction
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.parallel import limit_blas_threads

#: Each iteration optimizes this many coefficients, so memory is linear in the row count.
_WORKING_SET_SIZE = 256

type _Indices = NDArray[np.intp]


class DualSolution(NamedTuple):
    """The function ``K @ coefficients + bias``, with one coefficient for each row."""

    coefficients: Floats
    bias: float
    evaluation_count: int


def _find_smallest(keys: Floats, count: int) -> _Indices:
    """Return ``argsort(keys, stable=True)[:count]`` without sorting all keys."""
    candidates = np.flatnonzero(keys <= np.partition(keys, count)[count])
    return candidates[np.argsort(keys[candidates], stable=True)[:count]]


def _select_working_set(up_gradient: Floats, down_gradient: Floats, free: _Indices) -> _Indices:
    """Return the indices with the largest KKT violations, plus some of ``free``.

    Keeping the previous iteration's free coefficients prevents oscillation.
    """
    if len(up_gradient) <= _WORKING_SET_SIZE:
        return np.arange(len(up_gradient))
    free = free[:: len(free) // (_WORKING_SET_SIZE // 2) + 1]
    count = (_WORKING_SET_SIZE - len(free)) // 2
    violators = _find_smallest(-up_gradient, count), _find_smallest(down_gradient, count)
    return np.unique(np.concatenate([free, *violators]))


def _estimate_coefficients(
    x: Matrix, targets: Floats, lower: Floats, upper: Floats, tolerance: float
) -> Floats:
    """Return feasible coefficients near the optimum for the linear kernel."""
    coefficients = estimate_linear_coefficients(
        *to_csr_arrays(x), x.mean(0), targets, lower, upper, tolerance / 2, 500 * len(targets)
    )
    if not np.isfinite(coefficients).all():
        return np.zeros(len(targets))
    # The sum must be 0. The free coefficients are the first to absorb the excess.
    excess = coefficients.sum()
    order = np.argsort((coefficients == lower) | (coefficients == upper), stable=True)
    slack = np.abs(coefficients - (lower if excess > 0 else upper))[order]
    coefficients[order] -= np.sign(excess) * np.clip(abs(excess) - slack.cumsum() + slack, 0, slack)
    return np.clip(coefficients, lower, upper)


@limit_blas_threads()
@np.errstate(over="ignore", invalid="ignore")
def solve_svm_dual(
    x: Matrix,
    targets: Floats,
    lower: Floats,
    upper: Floats,
    kernel: KernelFunction,
    tolerance: float,
    warm_start: bool,
) -> DualSolution:
    """Maximize ``targets @ a - a @ K @ a / 2`` subject to ``sum(a) == 0``, within bounds.

    Parameters
    ----------
    x : matrix of shape (rows, columns)
    targets, lower, upper : ndarray of shape (rows,) or (2 * rows,)
        Regression has two coefficients for each row: i and ``rows + i``. The result adds them.
    kernel : KernelFunction
    tolerance : float
        The largest KKT violation that may remain.
    warm_start : bool
        Whether a linear problem starts from a coordinate descent estimate, which is faster for
        many rows and for sparse ones.
    """
    row_count, evaluation_count = x.shape[0], 0
    coefficients, gradient = np.zeros(len(targets)), targets.copy()
    # Both are views with one row for each copy of x.
    coefficients_by_row = coefficients.reshape(-1, row_count)
    gradient_by_row = gradient.reshape(-1, row_count)
    if warm_start and kernel.is_linear and x.shape[1]:
        coefficients[:] = _estimate_coefficients(x, targets, lower, upper, tolerance)
        gradient_by_row -= kernel.compute_expansion(x, x, coefficients_by_row.sum(0))
    free = np.flatnonzero((lower < coefficients) & (coefficients < upper))
    for _ in range(2000 + len(targets)):
        up_gradient = np.where(coefficients < upper, gradient, -np.inf)
        down_gradient = np.where(coefficients > lower, gradient, np.inf)
        violation = up_gradient.max() - down_gradient.min()
        if violation <= tolerance:
            break
        indices = _select_working_set(up_gradient, down_gradient, free)
        block, updated = x[indices % row_count], coefficients[indices]
        is_complete = len(indices) == len(targets)
        optimize_working_set(
            kernel.compute_gram(block, block),
            gradient[indices],
            updated,
            lower[indices],
            upper[indices],
            tolerance if is_complete else max(tolerance, violation / 10),
        )
        steps = updated - coefficients[indices]
        moved = np.flatnonzero(steps)
        gradient_by_row -= kernel.compute_expansion(x, block[moved], steps[moved])
        if not len(moved) or not np.isfinite(gradient).all():
            raise InputError("the kernel's values overflow; normalize with -N 0, or lower -E")
        evaluation_count += len(indices) ** 2 + (0 if kernel.is_linear else row_count * len(moved))
        coefficients[indices] = updated
        free = indices[(lower[indices] < updated) & (updated < upper[indices])]
    else:
        message = (
            f"the support vector solver stopped at a violation of {violation:.3g}, above its "
            f"tolerance {tolerance:g}; normalize with -N 0, or lower -C"
        )
        warnings.warn(message, stacklevel=1)
    bias = float(up_gradient.max() + down_gradient.min()) / 2
    return DualSolution(coefficients_by_row.sum(0), bias, evaluation_count)
