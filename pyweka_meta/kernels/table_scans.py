"""Single passes over a whole table, where numpy would need several, or a copy."""

import cython
import numpy as np
from cython.cimports.libc.math import fabs
from cython.cimports.libc.string import memmove


def remove_column(table: np.ndarray, column: cython.Py_ssize_t) -> np.ndarray:
    """The other columns, moved together within the table's own memory."""
    rows: cython.Py_ssize_t = table.shape[0]
    width: cython.Py_ssize_t = table.shape[1]
    flat: cython.double[::1] = table.reshape(-1)
    with cython.nogil:
        for i in range(rows):
            # What lies between this row's dropped cell and the next row's.
            dropped = cython.address(flat[i * width + column])
            kept = width - 1 if i + 1 < rows else width - 1 - column
            memmove(dropped - i, dropped + 1, kept * cython.sizeof(cython.double))
    return table.reshape(-1)[: rows * (width - 1)].reshape(rows, width - 1)


def find_invalid_label_column(
    values: cython.const[cython.double][:, ::1], sizes: cython.int[::1]
) -> int:
    """A column with a known value that is no whole number below its size, or -1.

    The size -1 exempts a column.
    """
    columns: cython.int[::1] = np.flatnonzero(np.asarray(sizes) >= 0).astype(np.int32)
    for i in range(values.shape[0]):
        for j in range(columns.shape[0]):
            x = values[i, columns[j]]
            if x == x and not (0 <= x < sizes[columns[j]] and cython.cast(cython.int, x) == x):
                return columns[j]
    return -1


def find_oversized_column(values: cython.const[cython.double][:, ::1], limit: cython.double) -> int:
    """A column with a value of greater magnitude, or -1."""
    for i in range(values.shape[0]):
        for j in range(values.shape[1]):
            if fabs(values[i, j]) > limit:
                return j
    return -1
