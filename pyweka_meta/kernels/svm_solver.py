"""Coordinate ascent on the dual problem of a support vector machine.

The problem is to maximize ``targets @ a - a @ K @ a / 2`` subject to ``sum(a) == 0`` and
``lower <= a <= upper``.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.pyweka_meta.kernels.sparse_rows import add_row, dot_row


def optimize_working_set(
    gram: cython.double[:, ::1],
    gradient: cython.double[::1],
    coefficients: cython.double[::1],
    lower: cython.double[::1],
    upper: cython.double[::1],
    tolerance: cython.double,
):
    count: cython.Py_ssize_t = gradient.shape[0]
    diagonal: cython.double[::1] = np.diagonal(gram).copy()
    with cython.nogil:
        for _ in range(100 * count):
            up: cython.Py_ssize_t = 0
            max_gradient: cython.double = -INFINITY
            for i in range(count):
                if (gradient[i] > max_gradient) & (coefficients[i] < upper[i]):
                    up, max_gradient = i, gradient[i]
            down: cython.Py_ssize_t = 0
            best_gain: cython.double = 0
            max_violation: cython.double = 0
            for i in range(count):
                can_decrease: cython.int = coefficients[i] > lower[i]
                violation: cython.double = (max_gradient - gradient[i]) * can_decrease
                max_violation = max(max_violation, violation)
                curvature: cython.double = max(diagonal[up] + diagonal[i] - 2 * gram[up, i], 1e-12)
                gain: cython.double = max(violation, 0) * violation / curvature
                if gain > best_gain:
                    down, best_gain = i, gain
            if not (max_violation > tolerance and best_gain > 0):
                break
            max_increase = upper[up] - coefficients[up]
            max_decrease = coefficients[down] - lower[down]
            step = min(best_gain / (max_gradient - gradient[down]), max_increase, max_decrease)
            coefficients[up] = upper[up] if step == max_increase else coefficients[up] + step
            coefficients[down] = lower[down] if step == max_decrease else coefficients[down] - step
            for i in range(count):
                gradient[i] -= step * (gram[up, i] - gram[down, i])


def estimate_linear_coefficients(
    values: cython.double[::1],
    columns: cython.int[::1],
    row_starts: cython.longlong[::1],
    mean: cython.double[::1],
    targets: cython.double[::1],
    lower: cython.double[::1],
    upper: cython.double[::1],
    tolerance: cython.double,
    max_steps: cython.longlong,
):
    count: cython.Py_ssize_t = targets.shape[0]
    row_count: cython.Py_ssize_t = row_starts.shape[0] - 1
    result = np.zeros(count)
    coefficients: cython.double[::1] = result
    order: cython.int[::1] = np.arange(count, dtype=np.int32)
    # Rows are centered implicitly, so that they stay sparse. The weight vector is
    # weights - total * mean, where weights = coefficients @ rows and total = sum(coefficients).
    weights: cython.double[::1] = np.zeros(mean.shape[0])
    mean_products: cython.double[::1] = np.empty(row_count)
    squared_norms: cython.double[::1] = np.empty(row_count)
    squared_mean: cython.double = np.dot(mean, mean)
    all_values, all_columns = cython.address(values[0]), cython.address(columns[0])
    penalty: cython.double = 1e-12
    total: cython.double = 0
    weights_dot_mean: cython.double = 0
    multiplier: cython.double = 0
    random_state: cython.ulonglong = 1
    multiplicand: cython.ulonglong = 6364136223846793005
    active_count: cython.Py_ssize_t = count
    shrink_limit: cython.double = INFINITY
    restart_limit: cython.double = 0.5
    with cython.nogil:
        for row in range(row_count):
            start, size = row_starts[row], row_starts[row + 1] - row_starts[row]
            mean_products[row] = dot_row(
                all_values + start, all_columns + start, size, cython.address(mean[0])
            )
            squared_norm: cython.double = squared_mean - 2 * mean_products[row]
            for entry in range(start, start + size):
                squared_norm += values[entry] * values[entry]
            squared_norms[row] = max(squared_norm, 0)
            penalty += 0.2 * squared_norms[row] / row_count
        while max_steps > 0:
            max_steps -= active_count + 1
            max_violation: cython.double = 0
            for index in range(active_count - 1, -1, -1):
                random_state = random_state * multiplicand + 1
                other: cython.Py_ssize_t = (random_state >> 32) * (index + 1) >> 32
                i = order[other]
                order[other], order[index] = order[index], i
                row = i if i < row_count else i - row_count
                start, size = row_starts[row], row_starts[row + 1] - row_starts[row]
                row_values, row_columns = all_values + start, all_columns + start
                output = dot_row(row_values, row_columns, size, cython.address(weights[0]))
                output -= weights_dot_mean + total * (mean_products[row] - squared_mean)
                gradient = targets[i] - output - multiplier - penalty * total
                previous = coefficients[i]
                if previous == (upper[i] if gradient > 0 else lower[i]):
                    if fabs(gradient) > shrink_limit:
                        active_count -= 1
                        order[index], order[active_count] = order[active_count], i
                    continue
                max_violation = max(max_violation, fabs(gradient))
                unclipped = previous + gradient / (squared_norms[row] + penalty)
                coefficients[i] = min(max(unclipped, lower[i]), upper[i])
                step = coefficients[i] - previous
                add_row(row_values, row_columns, size, step, cython.address(weights[0]))
                total += step
                weights_dot_mean += step * mean_products[row]
            multiplier += penalty * total
            shrink_limit = max_violation = max(max_violation, fabs(penalty * total))
            if max_violation <= tolerance and active_count == count:
                break
            if max_violation <= max(restart_limit, tolerance):
                # Shrinking is a heuristic, so all variables are checked again at intervals.
                active_count, shrink_limit, restart_limit = count, INFINITY, max_violation / 4
    return result
