"""Array types, and small operations on class distributions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyweka_meta.kernels.exponential import compute_exponentials

Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Bools = NDArray[np.bool_]

UNCLASSIFIED = -1
#: Weka treats two numbers as equal when they differ by less than this.
TOLERANCE = 1e-6


def sum_sequentially(values: Floats, axis: int = 0) -> Floats:
    """Sum from first to last, for results whose last bit decides a tie as in Weka."""
    total: Floats = values.cumsum(axis).take(-1, axis) if values.shape[axis] else values.sum(axis)
    return total


def divide_or_nan(numerator: Any, denominator: Any) -> Any:
    """Divide without a warning: a zero denominator gives NaN or infinity."""
    if isinstance(denominator, float) and denominator:
        return np.divide(numerator, denominator)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.divide(numerator, denominator)


def normalize_rows(scores: Floats) -> Floats:
    """Divide each row by its sum. A row of zeros, which means unclassified, is unchanged."""
    totals = sum_sequentially(scores, -1)[..., None]
    return scores / np.where(totals > 0, totals, 1.0)


def find_predicted_classes(distributions: Floats) -> Ints:
    """Return each row's first largest class, or UNCLASSIFIED if no probability is positive."""
    best = distributions.argmax(-1)
    offsets = np.arange(best.size).reshape(best.shape) * distributions.shape[-1]
    is_positive = distributions.take(offsets + best) > 0
    return np.where(is_positive, best, UNCLASSIFIED).astype(np.int32)


def encode_one_hot(indices: NDArray[np.integer], count: int) -> Floats:
    return np.equal(indices[..., None], np.arange(count)).astype(float)


def compute_softmax(scores: Floats) -> Floats:
    return normalize_rows(compute_exponentials(scores - scores.max(-1, keepdims=True)))
