"""Data sets for property-based tests."""

import numpy as np
from hypothesis import strategies as st

from pyweka_meta import Attribute, Instances

THREE_LEARNERS = "-B J48 -B IBk -B NaiveBayes"


def make_mixed_data(
    seed, rows=60, numeric=3, nominal=2, classes=3, missing=0.1, weighted=False, grid=2
):
    random = np.random.default_rng(seed)
    y = random.integers(classes, size=rows)
    numbers = np.round(random.normal(y[:, None] * random.random(numeric), 1, (rows, numeric)), grid)
    labels = np.where(
        random.random((rows, nominal)) < 0.4,
        y[:, None] % 3,
        random.integers(3, size=(rows, nominal)),
    )
    features = np.hstack([numbers, labels])
    features[random.random(features.shape) < missing] = np.nan
    attributes = [Attribute(f"x{j}") for j in range(numeric)]
    attributes += [Attribute(f"n{j}", "nominal", ("p", "q", "r")) for j in range(nominal)]
    attributes.append(Attribute("class", "nominal", tuple(f"c{c}" for c in range(classes))))
    weights = random.integers(1, 9, rows) / 4 if weighted else None
    return Instances(attributes, np.column_stack([features, y]), weights)


def make_numeric_target(data, seed=0):
    """Replace the class by a noisy function of it and of the first feature."""
    noise = np.random.default_rng(seed).normal(0, 0.3, len(data))
    y = 10 + data.y + np.nan_to_num(data.features[:, 0]) + noise
    return data.with_target(Attribute("target"), y.round(3))


def generate_data_sets(rows=st.integers(12, 70), weighted=st.just(False)):  # noqa: B008
    return st.builds(
        make_mixed_data,
        seed=st.integers(0, 10**6),
        rows=rows,
        numeric=st.integers(1, 4),
        nominal=st.integers(0, 3),
        classes=st.integers(2, 4),
        missing=st.sampled_from([0, 0.05, 0.3]),
        weighted=weighted,
        grid=st.integers(0, 2),
    )


def copy_to_new_table(data):
    """The same rows in a table of their own, so that nothing can be shared with their file."""
    return Instances(data.attributes, data.values, data.weights, data.header.class_index)
