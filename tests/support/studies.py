"""Inputs and helpers for the tests of studies."""

import numpy as np

FILES = ["data/iris.arff", "data/labor.arff", "data/glass.arff"]
#: Fails on data with fewer than nine attributes, such as iris.
NEEDS_NINE_ATTRIBUTES = 'FilteredClassifier -F "Remove -R 9"'


def get_untimed_frame(study):
    frame = study.to_pandas()
    return frame.drop(columns=[name for name in frame if "ime" in name])


def make_claims_columns(row_count=240):
    """Return a table with an identifier, groups, times and a rare class that is not last."""
    random = np.random.default_rng(0)
    amount = random.normal(size=row_count).round(3)
    is_fraud = amount + random.normal(size=row_count) > 1.4
    return {
        "id": [f"claim{index}" for index in range(row_count)],
        "customer": [f"c{index:02}" for index in random.integers(40, size=row_count)],
        "day": random.permutation(row_count).tolist(),
        "amount": amount.tolist(),
        "fraud": np.where(is_fraud, "yes", "no").tolist(),
        "age": random.integers(18, 80, row_count).tolist(),
    }
