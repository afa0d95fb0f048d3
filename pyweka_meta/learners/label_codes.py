"""Nominal features as integer columns, for the learners that index tables by label."""

import numpy as np

from pyweka_meta.data.arrays import Ints
from pyweka_meta.data.instances import Instances


def get_label_codes(data: Instances) -> Ints:
    """Return label indices of shape (features, rows). A missing value has the index ``arity``."""
    codes = np.empty((len(data.header.features), len(data)), np.int32)
    codes[:] = np.fmin(data.features, data.header.arity).T
    return codes
