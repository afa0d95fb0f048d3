"""The C library's exp. numpy's last bit varies with the processor, and that bit decides ties."""

import cython
import numpy as np
from cython.cimports.libc.math import exp


def compute_exponentials(values: np.ndarray) -> np.ndarray:
    result = np.array(values, float, order="C")
    flat: cython.double[::1] = result.reshape(-1)
    with cython.nogil:
        for i in range(flat.shape[0]):
            flat[i] = exp(flat[i])
    return result
