"""Weighted statistics of columns with missing values. ``values`` has shape (rows, columns)."""

from collections.abc import Sequence

import numpy as np

from pyweka_meta.data.arrays import TOLERANCE, Floats
from pyweka_meta.data.attribute import Attribute


def compute_weighted_means(values: Floats, weights: Floats) -> Floats:
    """Return the mean of each column's known values, or 0 if their total weight is 0."""
    is_known = ~np.isnan(values)
    known_weights = (is_known * weights[:, None]).sum(0)
    totals = (np.where(is_known, values, 0) * weights[:, None]).sum(0)
    means = np.zeros(len(totals))
    np.divide(totals, known_weights, out=means, where=known_weights > TOLERANCE)
    return means


def compute_means_and_modes(
    attributes: Sequence[Attribute], values: Floats, weights: Floats
) -> Floats:
    """Return each numeric column's mean, each nominal column's mode, and NaN for the others."""
    fill_values = compute_weighted_means(values, weights)
    for index, attribute in enumerate(attributes):
        if attribute.is_nominal and attribute.labels:
            codes = np.fmax(values[:, index], -1).astype(int) + 1
            fill_values[index] = np.bincount(codes, weights, len(attribute.labels) + 1)[1:].argmax()
        elif not attribute.is_number:
            fill_values[index] = np.nan
    return fill_values


def compute_weighted_moments(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return each column's mean and sample standard deviation.

    The deviation is 0 if the column is constant, or if its known values weigh 1 or less.
    """
    means, known_weights = compute_weighted_means(values, weights), weights @ ~np.isnan(values)
    squares = weights @ np.nan_to_num((values - means) ** 2)
    minima, maxima = compute_extremes(values)
    is_defined = (maxima > minima) & (known_weights > 1)
    variances = np.divide(squares, known_weights - 1, out=np.zeros(len(means)), where=is_defined)
    return means, np.sqrt(variances)


def compute_extremes(values: Floats) -> tuple[Floats, Floats]:
    """Return each column's minimum and maximum, which are infinite if no value is known."""
    return np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
