"""ShrunkAverage, the combiner for a numeric class."""

import numpy as np

from pyweka_meta.core.capabilities import NUMERIC_TARGET, Capabilities
from pyweka_meta.core.options import Number
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.meta.combiner import Combiner, WeightedMean
from pyweka_meta.meta.level_one import LevelOne
from pyweka_meta.metrics.base import MetricOption, bind_metric

#: The rounds of iteratively reweighted least squares, for a loss other than the squared error.
_REWEIGHTING_ROUNDS = 10


def minimize_on_simplex(matrix: Floats) -> Floats:
    """Return the non-negative ``x`` with sum 1 that minimizes ``x @ matrix @ x``.

    ``matrix`` is positive definite. Lawson and Hanson's active set method minimizes
    ``b @ matrix @ b / 2 - sum(b)`` over ``b >= 0``, whose solution is proportional to ``x``.
    """
    size = len(matrix)
    solution = np.zeros(size)
    for _ in range(3 * size):
        is_free = solution > 0
        slopes = np.where(is_free, 0, 1 - matrix @ solution)
        if slopes.max() <= 1e-10:
            break
        is_free[slopes.argmax()] = True
        while True:
            target = np.zeros(size)
            submatrix = matrix[np.ix_(is_free, is_free)]
            target[is_free] = np.linalg.solve(submatrix, np.ones(len(submatrix)))
            blocking = np.flatnonzero(target < 0)
            if not len(blocking):
                break
            steps = solution[blocking] / (solution[blocking] - target[blocking])
            solution += steps.min() * (target - solution)
            is_free[blocking[steps.argmin()]] = False
        solution = target
    return solution / solution.sum()


@register_scheme("pyweka_meta.ShrunkAverage")
class ShrunkAverage(Combiner):
    """Non-negative weights with sum 1, shrunk towards the plain mean (after Breiman, 1996).

    The weights ``a`` minimize ``sum(residual ** 2) + ridge * s2 * sum((a - 1 / learners) ** 2)``,
    where ``s2`` is the best learner's mean squared error.
    """

    capabilities = Capabilities(targets=NUMERIC_TARGET)

    ridge = Number("-R", 10.0, "The strength of the shrinkage, in rows.", low=0)
    metric = MetricOption("The loss that the weights minimize. Default: the squared error.")

    def _solve_weights(self, residuals: Floats, row_weights: Floats) -> Floats:
        products = np.einsum("i,ij,ik->jk", row_weights, residuals, residuals)
        variances = products.diagonal()
        ridge = self.ridge * variances.min() / np.count_nonzero(row_weights)
        # The second term keeps the matrix definite if learners are equal or exact.
        return minimize_on_simplex(products + np.diag(ridge + 1e-10 * variances + 1e-30))

    def learn_combination(self, level_one: LevelOne) -> WeightedMean:
        data, learner_count = level_one.data, len(level_one.names)
        loss = bind_metric(self.metric, data).get_surrogate(data)
        title, weights = "Weighted mean of the predictions", np.ones(learner_count) / learner_count
        if not data.known_weight:
            return WeightedMean(title, level_one.names, weights)
        residuals = level_one.fill_missing_predictions()[:, :, 0] - data.y[:, None]
        scale = np.abs(residuals).max() or 1.0
        row_weights = data.weights / data.weights.sum()
        weights = self._solve_weights(residuals / scale, row_weights)
        for _ in range(0 if self.metric is None else _REWEIGHTING_ROUNDS):
            sizes = np.abs(residuals @ weights)
            sizes = np.maximum(sizes, 0.1 * sizes.mean())
            losses = loss.compute_row_losses(data, (data.y + sizes)[:, None])
            if not np.all(losses > 0):
                break
            reweighted = row_weights * losses / sizes**2
            weights = self._solve_weights(residuals / scale, reweighted / reweighted.sum())
        return WeightedMean(title, level_one.names, weights)
