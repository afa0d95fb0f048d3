"""Selects the rows of a fold.

These run hundreds of times in one command. They keep the GIL, because the numpy equivalents release it
on every call, and reacquiring it from another thread costs more than the work.
"""

import cython
import numpy as np


def take_rows(
    rows: cython.int[::1],
    y: cython.double[::1],
    weights: cython.double[::1],
    positions: cython.const[cython.int][:],
) -> tuple:
    count: cython.Py_ssize_t = positions.shape[0]
    result = np.empty(count, np.int32), np.empty(count), np.empty(count)
    new_rows: cython.int[::1] = result[0]
    new_y: cython.double[::1] = result[1]
    new_weights: cython.double[::1] = result[2]
    for i in range(count):
        index: cython.Py_ssize_t = positions[i] + (rows.shape[0] if positions[i] < 0 else 0)
        if not 0 <= index < rows.shape[0]:
            raise IndexError(f"there is no row {positions[i]}")
        new_rows[i], new_y[i], new_weights[i] = rows[index], y[index], weights[index]
    return result


def sort_by_table_row(rows: cython.int[::1], table_size: cython.int) -> np.ndarray:
    """The positions sorted by their table rows."""
    result = np.empty(rows.shape[0], np.int32)
    order: cython.int[::1] = result
    starts: cython.int[::1] = np.empty(table_size + 1, np.int32)
    starts[:] = 0
    for i in range(rows.shape[0]):
        starts[rows[i] + 1] += 1
    for row in range(table_size):
        starts[row + 1] += starts[row]
    for i in range(rows.shape[0]):
        order[starts[rows[i]]] = i
        starts[rows[i]] += 1
    return result


def to_class_indices(y: cython.double[::1]) -> np.ndarray:
    result = np.empty(y.shape[0], np.int32)
    labels: cython.int[::1] = result
    for i in range(y.shape[0]):
        labels[i] = cython.cast(cython.int, y[i]) if y[i] >= 0 else -1
    return result


def count_labeled_rows(y: cython.double[::1], weights: cython.double[::1]) -> tuple:
    """The number and the weight of the rows that have a class."""
    count: cython.Py_ssize_t = 0
    total: cython.double = 0
    for i in range(y.shape[0]):
        if y[i] == y[i]:
            count, total = count + 1, total + weights[i]
    return count, total
