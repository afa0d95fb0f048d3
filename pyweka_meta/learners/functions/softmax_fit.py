"""The multinomial log loss, and Newton's method to minimize it."""

from collections.abc import Callable

import numpy as np

from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.runtime.parallel import limit_blas_threads

#: Maps a point to the value, the gradient, and a function that computes the Hessian.
type Objective = Callable[[Floats], tuple[float, Floats, Callable[[], Floats]]]


def compute_softmax_loss(
    scores: Floats, class_indices: Ints, weights: Floats
) -> tuple[float, Floats]:
    """Return the weighted sum of the log losses of ``scores``, and the probabilities.

    ``scores`` and the probabilities have shape (rows, classes).
    """
    scores = scores - scores.max(1, keepdims=True)
    exponentials = np.exp(scores)
    totals = exponentials.sum(1)
    loss = weights @ (np.log(totals) - scores[np.arange(len(class_indices)), class_indices])
    return float(loss), exponentials / totals[:, None]


@limit_blas_threads()
def optimize_newton(
    objective: Objective, start: Floats, max_steps: int, tolerance: float
) -> Floats:
    """Return the minimum of a convex ``objective``, by Newton steps with backtracking.

    The search ends when a step's expected decrease is at most ``tolerance``.
    """
    point, (value, gradient, compute_hessian) = start, objective(start)
    for _ in range(max_steps):
        hessian = compute_hessian()
        hessian[np.diag_indices(len(point))] += 1e-13 * np.trace(hessian) / len(point) + 1e-100
        step = np.linalg.solve(hessian, gradient)
        expected_decrease = gradient @ step
        if not expected_decrease > tolerance:
            break
        for step_size in 0.5 ** np.arange(30):
            trial = objective(point - step_size * step)
            if trial[0] <= value - 1e-4 * step_size * expected_decrease:
                break
        else:
            break
        point, (value, gradient, compute_hessian) = point - step_size * step, trial
    return point
