"""Finds the learners that are worth further folds."""

import numpy as np

from pyweka_meta.data.arrays import Bools, Floats, encode_one_hot
from pyweka_meta.meta.combiners.shrunk_average import minimize_on_simplex
from pyweka_meta.meta.level_one import LevelOne
from pyweka_meta.metrics.base import Metric

#: No learner is dropped on fewer test rows.
_MIN_ROW_COUNT = 100
#: The number of standard errors by which a learner must trail the best.
_Z_LIMIT = 2.0
#: A learner with more weight than this in the best mixture stays, however weak it is alone.
_MIN_WEIGHT = 0.02


def _find_candidates(losses: Floats, weights: Floats) -> Bools:
    """Return which columns of row ``losses`` are not significantly worse than the best.

    ``weights`` has sum 1.
    """
    differences = losses - losses[:, [(weights @ losses).argmin()]]
    means = weights @ differences
    is_candidate: Bools = means <= _Z_LIMIT * np.sqrt(weights**2 @ (differences - means) ** 2)
    return is_candidate


def find_useful_learners(level_one: LevelOne, metric: Metric) -> Bools:
    """Return which learners may be the best, or improve the best mixture by squared error.

    A learner may be the best by its squared error or by the row losses of the bound ``metric``.
    """
    data = level_one.data
    if len(data) < _MIN_ROW_COUNT or not data.known_weight:
        return np.ones(len(level_one.names), bool)
    if data.class_count:
        targets = encode_one_hot(data.class_indices, data.class_count)
        residuals = level_one.distributions - targets[:, None]
    else:
        residuals = level_one.fill_missing_predictions() - data.y[:, None, None]
        residuals /= np.abs(residuals).max() or 1
    weights = data.weights / data.weights.sum()
    products = np.einsum("nic,njc->ij", residuals * weights[:, None, None], residuals)
    variances = products.diagonal()
    ridge = 2 * variances.min() / len(data) + 1e-9 * variances + 1e-30
    is_useful = minimize_on_simplex(products + np.diag(ridge)) > _MIN_WEIGHT
    is_useful |= _find_candidates(np.square(residuals).sum(2), weights)
    surrogate = metric.get_surrogate(data)
    losses = [surrogate.compute_row_losses(data, o) for o in level_one.get_scored_outputs(metric)]
    scaled = np.nan_to_num(np.column_stack(losses))
    is_useful |= _find_candidates(scaled / (np.abs(scaled).max() or 1), weights)
    is_useful[level_one.find_best_learner(metric)] = True
    return is_useful
