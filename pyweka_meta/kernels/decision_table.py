"""Groups rows into the cells of a decision table, and predicts held-out rows from those cells."""

import cython
import numpy as np
from cython.cimports.libc.math import fabs

TOLERANCE = cython.declare(cython.double, 1e-6)


def refine_cells(
    cells: cython.const[cython.int][::1],
    cell_count: cython.longlong,
    codes: cython.const[cython.int][::1],
    code_count: cython.longlong,
) -> tuple:
    """Split each row's cell by one more attribute, whose ``codes`` are below ``code_count``.

    Returns the new cells, numbered by first occurrence, and their number.
    """
    row_count: cython.Py_ssize_t = cells.shape[0]
    bit_count: cython.int = 4
    while (cython.cast(cython.longlong, 1) << bit_count) < 2 * row_count:
        bit_count += 1
    slot_count: cython.longlong = cython.cast(cython.longlong, 1) << bit_count
    # A key is its own slot when all keys fit; otherwise slots are hashed and probed linearly.
    is_direct: cython.bint = cell_count * code_count <= slot_count
    slots: cython.int[::1] = np.empty(slot_count, np.int32)
    keys: cython.longlong[::1] = np.empty(0 if is_direct else row_count, np.int64)
    result = np.empty(row_count, np.int32)
    new_cells: cython.int[::1] = result
    multiplier: cython.ulonglong = 0x9E3779B97F4A7C15
    new_count: cython.int = 0
    with cython.nogil:
        slots[: cell_count * code_count if is_direct else slot_count] = -1
        for i in range(row_count):
            key: cython.longlong = cells[i] * code_count + codes[i]
            slot: cython.longlong = key
            if not is_direct:
                slot = (key * multiplier) >> (64 - bit_count)
                while slots[slot] >= 0 and keys[slots[slot]] != key:
                    slot = (slot + 1) & (slot_count - 1)
                if slots[slot] < 0:
                    keys[new_count] = key
            if slots[slot] < 0:
                slots[slot] = new_count
                new_count += 1
            new_cells[i] = slots[slot]
    return result, new_count


def sum_cells(
    cells: cython.const[cython.int][::1],
    cell_count: cython.int,
    order: cython.const[cython.int][::1],
    labels: cython.const[cython.int][::1],
    weights: cython.const[cython.double][::1],
    class_count: cython.int,
    first_row_prior: cython.double,
) -> np.ndarray:
    """Return each cell's class weights plus 1, summed over the rows in ``order``.

    The class of a cell's first row starts at ``first_row_prior`` instead of 1.
    """
    result = np.empty((cell_count, class_count))
    counts: cython.double[:, ::1] = result
    is_started: cython.uchar[::1] = np.zeros(cell_count, np.uint8)
    with cython.nogil:
        for i in range(order.shape[0]):
            row = order[i]
            cell = cells[row]
            if not is_started[cell]:
                is_started[cell] = True
                for c in range(class_count):
                    counts[cell, c] = 1
                counts[cell, labels[row]] = first_row_prior
            counts[cell, labels[row]] += weights[row]
    return result


def predict_held_out(
    counts: cython.double[:, ::1],
    priors: cython.const[cython.double][::1],
    cells: cython.const[cython.int][::1],
    order: cython.const[cython.int][::1],
    fold_ends: cython.const[cython.int][::1],
    labels: cython.const[cython.int][::1],
    weights: cython.const[cython.double][::1],
    predictions: cython.double[:, ::1],
) -> tuple:
    """Fill ``predictions`` from the cells, with each row's fold subtracted from them.

    The folds are the blocks of ``order`` that end at ``fold_ends``. Returns the weighted sums of
    the correct predictions, the absolute errors and the squared errors.
    """
    class_count: cython.Py_ssize_t = counts.shape[1]
    remaining_priors: cython.double[::1] = np.array(priors)
    saved: cython.double[::1] = np.empty(order.shape[0])
    correct: cython.double = 0
    absolute: cython.double = 0
    squared: cython.double = 0
    start: cython.int = 0
    with cython.nogil:
        for fold in range(fold_ends.shape[0]):
            end = fold_ends[fold]
            for i in range(start, end):
                row = order[i]
                saved[i] = counts[cells[row], labels[row]]
                counts[cells[row], labels[row]] -= weights[row]
                remaining_priors[labels[row]] -= weights[row]
            for i in range(start, end):
                row = order[i]
                source: cython.p_double = cython.address(counts[cells[row], 0])
                largest: cython.double = 0
                total: cython.double = 0
                for c in range(class_count):
                    largest = max(largest, source[c])
                    total += source[c]
                if largest - 1 <= TOLERANCE:
                    source = cython.address(remaining_priors[0])
                    total = 0
                    for c in range(class_count):
                        total += source[c]
                best: cython.Py_ssize_t = 0
                row_absolute: cython.double = 0
                row_squared: cython.double = 0
                largest = 0
                for c in range(class_count):
                    probability = source[c] / total
                    predictions[row, c] = probability
                    best = c if probability > largest else best
                    largest = max(largest, probability)
                    is_actual: cython.int = c == labels[row]
                    error = probability - is_actual
                    row_absolute += fabs(error)
                    row_squared += error * error
                is_correct: cython.int = best == labels[row]
                correct += weights[row] * is_correct
                absolute += weights[row] * row_absolute / class_count
                squared += weights[row] * row_squared / class_count
            # Restoring in reverse order leaves the counts bit for bit as they were.
            for i in range(end - 1, start - 1, -1):
                row = order[i]
                counts[cells[row], labels[row]] = saved[i]
                remaining_priors[labels[row]] = priors[labels[row]]
            start = end
    return correct, absolute, squared
