"""Generates the same rows as a sparse and as a dense data set."""

import numpy as np

from pyweka_meta import Attribute, Instances
from pyweka_meta.data.sparse_matrix import SparseMatrix


def make_sparse_pair(row_count=60, width=300, is_mixed=False, seed=0):
    """Return counts with three classes. ``is_mixed`` adds labels, fractions and missing values."""
    random = np.random.default_rng(seed)
    y = random.integers(3, size=row_count)
    rates = 0.02 + 0.4 * (np.arange(width) // 4 == y[:, None])
    values = (random.random(rates.shape) < rates) * random.integers(1, 4, rates.shape).astype(float)
    values[0, -1] = 1
    attributes = [Attribute(f"a{index}") for index in range(width)]
    if is_mixed:
        for index in (1, 20):
            attributes[index] = Attribute(f"a{index}", "nominal", ("w", "x", "y", "z"))
        values[:, 4:10] *= random.normal(size=(row_count, 6))
        values[:, 30] = random.normal(5, size=row_count)
        values[:, :8][random.random((row_count, 8)) < 0.05] = np.nan
    attributes.append(Attribute("class", "nominal", ("p", "q", "r")))
    values = np.column_stack([values + 0.0, y])
    return Instances(attributes, SparseMatrix.from_dense(values)), Instances(attributes, values)
