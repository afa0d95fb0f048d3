"""LMT's split on the working responses of LogitBoost."""

import math
from typing import NamedTuple

import numpy as np

from pyweka_meta.data.arrays import TOLERANCE, Floats, Ints

MIN_BRANCH_ROWS = 2
MIN_REDUCTION = 1e-4
#: Reductions within this fraction of each other are tied, so rounding does not choose the split.
_TIE_TOLERANCE = 1e-11


class Split(NamedTuple):
    """A test of one feature. A nominal one has a branch per label, and a threshold of NaN."""

    attribute: int
    threshold: float


def _compute_explained(sums: Floats) -> Floats:
    """Return the sum over the classes of (sum of u z)**2 / (sum of u), from shape (2, classes, n)."""
    products, weights = sums
    result: Floats = (products**2 / np.where(weights > 0, weights, math.inf)).sum(0)
    return result


def _find_threshold(column: Floats, terms: Floats) -> tuple[float, float] | None:
    """Return the best midpoint and the sum of squares that it explains, if its branches suffice."""
    order = column.argsort(kind="stable")
    values, terms = column[order], terms.take(order, 2)
    cuts = np.flatnonzero(np.diff(values) >= TOLERANCE)
    if not len(cuts):
        return None
    left = terms.cumsum(2).take(cuts, 2)
    right = terms[:, :, ::-1].cumsum(2).take(len(values) - 2 - cuts, 2)
    explained = _compute_explained(left) + _compute_explained(right)
    best = int(np.argmax(explained >= explained.max() * (1 - _TIE_TOLERANCE)))
    cut = cuts[best]
    if min(cut + 1, len(values) - cut - 1) < MIN_BRANCH_ROWS:
        return None
    return float(values[cut] + values[cut + 1]) / 2, float(explained[best])


def find_residual_split(
    values: Floats, arity: Ints, responses: Floats, weights: Floats
) -> Split | None:
    """Return the split that most reduces the weighted sum of squares of the ``responses``.

    Parameters
    ----------
    values : ndarray of shape (rows, features)
        Without missing values.
    arity : ndarray of shape (features,)
    responses, weights : ndarrays of shape (classes, rows)
    """
    terms = np.array([weights * responses, weights])
    best_split = None
    best_explained = float(_compute_explained(terms.sum(2, keepdims=True))[0]) + MIN_REDUCTION
    for attribute, column in enumerate(values.T):
        if arity[attribute]:
            labels = column.astype(np.intp)
            if np.count_nonzero(np.bincount(labels) >= MIN_BRANCH_ROWS) < 2:
                continue
            sums = np.array([[np.bincount(labels, row) for row in part] for part in terms])
            threshold, explained = math.nan, float(_compute_explained(sums).sum())
        elif found := _find_threshold(column, terms):
            threshold, explained = found
        else:
            continue
        if explained > best_explained * (1 + _TIE_TOLERANCE):
            best_split, best_explained = Split(attribute, threshold), explained
    return best_split
