"""Ridge regression on standardized columns, with Weka's column elimination.

Level-one columns are exactly collinear, so rounding decides which of two equivalent columns is
removed. The sums and the Cholesky factor therefore keep the textbook order, unlike a library's.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, fabs, sqrt
from cython.cimports.libc.string import memcpy

WEAKEST_FIRST = cython.declare(cython.int, 0)
NO_SELECTION = cython.declare(cython.int, 1)
# With more columns, a removal updates the Cholesky factor in quadratic time instead of
# recomputing it in cubic time. Weka's last bits are reproducible only up to 64 columns.
MAX_REFACTORIZED = cython.declare(cython.int, 96)


@cython.final
@cython.cclass
class LeastSquares:
    def __init__(self, values, rows, y, weights, ridge):
        self.values, self.rows, self.y, self.weights, self.ridge = values, rows, y, weights, ridge
        self.has_unit_weights = bool((weights == 1).all())
        size = self.values.shape[1] + 1
        self.means, self.stds, self.target_products = np.zeros((3, size))
        self.solution, self.scratch, self.coefficients = np.zeros((3, size))
        self.gram = np.zeros((size, size))
        self.factor, self.saved_factor = np.empty((2, size, size))
        indices = np.tile(np.arange(size, dtype=np.int32), (3, 1))
        self.columns, self.selected, self.trial = indices

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def load_rows(
        self, positions: cython.p_int, row_count: cython.Py_ssize_t, column_count: cython.int
    ) -> cython.void:
        """Standardize ``columns[:column_count]`` over some rows, and form their Gram matrix."""
        self.positions, self.row_count, self.column_count = positions, row_count, column_count
        z = cython.address(self.scratch[0])
        running_means = cython.address(self.solution[0])
        square_sums = cython.address(self.stds[0])
        total: cython.double = 0
        for j in range(column_count):
            self.means[j] = running_means[j] = square_sums[j] = 0
            self.gram[j, :column_count] = 0
        for i in range(row_count):
            weight, row = self.weights[positions[i]], self.rows[positions[i]]
            is_first: cython.bint = total == 0
            total += weight
            for j in range(column_count if weight else 0):
                x = self.values[row, self.columns[j]]
                self.means[j] += weight * x
                # Welford's recurrence gives a constant column a deviation of exactly 0.
                running_means[j] = x if is_first else running_means[j]
                step = weight * (x - running_means[j])
                running_means[j] += step / total
                square_sums[j] += step * (x - running_means[j])
        for j in range(column_count):
            self.means[j] /= total
            self.stds[j] = sqrt(max(square_sums[j], 0) / (total - 1)) if total > 1 else 0
        for i in range(row_count):
            root, row = sqrt(self.weights[positions[i]]), self.rows[positions[i]]
            for j in range(column_count):
                x = self.values[row, self.columns[j]] - self.means[j]
                z[j] = x / self.stds[j] * root if self.stds[j] else 0
            for j in range(column_count):
                sums, scale = cython.address(self.gram[j, 0]), z[j]
                for other in range(j, column_count):
                    sums[other] += scale * z[other]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def load_target(self) -> cython.void:
        total: cython.double = 0
        self.y_mean = self.y_square_sum = 0
        self.target_products[: self.column_count] = 0
        for i in range(self.row_count):
            weight, y = self.weights[self.positions[i]], self.y[self.positions[i]]
            total += weight
            self.y_mean += weight * y
            root, row = sqrt(weight), self.rows[self.positions[i]]
            for j in range(self.column_count if y else 0):
                x = self.values[row, self.columns[j]] - self.means[j]
                if self.stds[j]:
                    self.target_products[j] += x / self.stds[j] * root * (y * root)
        self.y_mean /= total
        for i in range(self.row_count):
            deviation = self.y[self.positions[i]] - self.y_mean
            self.y_square_sum += self.weights[self.positions[i]] * deviation * deviation
        self.y_std = sqrt(self.y_square_sum / (total - 1))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def factorize_gram(self, selected: cython.p_int, count: cython.int) -> cython.void:
        """Set ``factor`` to the upper Cholesky factor of the ``selected`` columns, with the ridge."""
        sums = cython.address(self.scratch[0])
        ridge = self.ridge
        j: cython.int = 0
        while j < count:
            for i in range(j, count):
                sums[i] = 0
            for k in range(j):
                factor_row = cython.address(self.factor[k, 0])
                scale = factor_row[j]
                for i in range(j, count):
                    sums[i] += factor_row[i] * scale
            pivot = self.gram[selected[j], selected[j]] + ridge - sums[j]
            if not pivot > 0 and ridge < 1e300:
                # The rounding error exceeds the ridge, so restart with a larger one.
                j, ridge = 0, max(10 * ridge, 1e-12)
                continue
            self.factor[j, j] = sqrt(pivot)
            scale = 1 / self.factor[j, j]
            for i in range(j + 1, count):
                self.factor[j, i] = (self.gram[selected[j], selected[i]] - sums[i]) * scale
            j += 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def downdate_factor(self, index: cython.int) -> cython.void:
        """Set ``factor`` to ``saved_factor`` without column ``index``, by Givens rotations."""
        count = self.selected_count - 1
        # The removed row is rotated into the rows below it.
        removed = cython.address(self.scratch[0])
        memcpy(removed, cython.address(self.saved_factor[index, 1]), 8 * count)
        for j in range(index):
            target, source = (
                cython.address(self.factor[j, 0]),
                cython.address(self.saved_factor[j, 0]),
            )
            memcpy(target + j, source + j, 8 * (index - j))
            memcpy(target + index, source + index + 1, 8 * (count - index))
        for j in range(index, count):
            target = cython.address(self.factor[j, 0])
            source = cython.address(self.saved_factor[j + 1, 1])
            norm = sqrt(source[j] * source[j] + removed[j] * removed[j])
            cosine, sine = source[j] / norm, removed[j] / norm
            for i in range(j, count):
                target[i] = cosine * source[i] + sine * removed[i]
                removed[i] = cosine * removed[i] - sine * source[i]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def solve_factored(self, selected: cython.p_int, count: cython.int) -> cython.void:
        """Set the standardized ``solution``, the ``coefficients`` and the ``intercept``."""
        solution = cython.address(self.solution[0])
        for j in range(count):
            solution[j] = self.target_products[selected[j]]
        for j in range(count):
            solution[j] /= self.factor[j, j]
            factor_row, value = cython.address(self.factor[j, 0]), solution[j]
            for i in range(j + 1, count):
                solution[i] -= factor_row[i] * value
        for j in range(count - 1, -1, -1):
            solution[j] /= self.factor[j, j]
            value = solution[j]
            for i in range(j):
                solution[i] -= self.factor[i, j] * value
        self.intercept = self.y_mean
        for j in range(count):
            self.coefficients[j] = solution[j] / self.stds[selected[j]]
            self.intercept -= self.coefficients[j] * self.means[selected[j]]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def try_removal(self, index: cython.int) -> cython.void:
        """Set ``trial`` to the selected columns without ``selected[index]``, and solve for them."""
        trial, count = cython.address(self.trial[0]), self.selected_count - 1
        for j in range(count):
            trial[j] = self.selected[j + (j >= index)]
        if count > MAX_REFACTORIZED:
            self.downdate_factor(index)
        else:
            self.factorize_gram(trial, count)
        self.solve_factored(trial, count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def accept_trial(self) -> cython.void:
        """Select the columns of ``trial``, whose factor must be the current one."""
        self.selected_count -= 1
        count = self.selected_count
        for j in range(count):
            self.selected[j] = self.trial[j]
        for j in range(count if count > MAX_REFACTORIZED else 0):
            target = cython.address(self.saved_factor[j, j])
            memcpy(target, cython.address(self.factor[j, j]), 8 * (count - j))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_squared_error(
        self, selected: cython.p_int, count: cython.int, exactly: cython.bint
    ) -> cython.double:
        """Return the last solution's unweighted sum of squared errors.

        Unless ``exactly``, it comes from the normal equations where they are accurate.
        """
        total: cython.double = self.y_square_sum
        for j in range(count):
            product = self.target_products[selected[j]]
            total -= self.solution[j] * (product + self.ridge * self.solution[j])
        if self.has_unit_weights and not exactly and total > 1e-4 * self.y_square_sum:
            return total
        total = 0
        for i in range(self.row_count):
            row = self.rows[self.positions[i]]
            prediction: cython.double = 0
            for j in range(count):
                prediction += self.coefficients[j] * self.values[row, self.columns[selected[j]]]
            error = prediction + self.intercept - self.y[self.positions[i]]
            total += error * error
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def get_standardized_size(self, index: cython.int) -> cython.double:
        return fabs(self.coefficients[index] * self.stds[self.selected[index]] / self.y_std)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_extreme_column(self, sign: cython.double) -> cython.int:
        """Return the index of the first largest (``sign`` 1) or smallest (-1) standardized size."""
        index: cython.int = 0
        best: cython.double = -INFINITY
        for j in range(self.selected_count):
            if sign * self.get_standardized_size(j) > best:
                index, best = j, sign * self.get_standardized_size(j)
        return index

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def select_columns(self, method: cython.int, drop_collinear: cython.bint) -> cython.void:
        """Fit the loaded rows, removing columns by Akaike's criterion. ``method`` is ``-S``."""
        selected, trial = cython.address(self.selected[0]), cython.address(self.trial[0])
        self.load_target()
        count: cython.int = 0
        for j in range(self.column_count):
            if self.stds[j]:
                trial[count] = j
                count += 1
        self.factorize_gram(trial, count)
        self.solve_factored(trial, count)
        self.selected_count = count + 1
        self.accept_trial()
        while drop_collinear and self.selected_count:
            index = self.find_extreme_column(1)
            if not self.get_standardized_size(index) > 1.5:
                break
            self.try_removal(index)
            self.accept_trial()
        if method == NO_SELECTION:
            return
        degrees_of_freedom = self.row_count - self.selected_count - 1
        full_error = self.compute_squared_error(selected, self.selected_count, False)
        best_score: cython.double = self.row_count + self.selected_count + 1
        while self.selected_count:
            count = self.selected_count
            start, end = 0, count
            if method == WEAKEST_FIRST:
                start = self.find_extreme_column(-1)
                end = start + 1
            best_index: cython.int = -1
            for index in range(start, end):
                self.try_removal(index)
                error = self.compute_squared_error(trial, count - 1, False)
                score = error / full_error * degrees_of_freedom + 2 * count
                if score < best_score:
                    best_score, best_index = score, index
            if best_index < 0:
                break
            if best_index != end - 1:
                self.try_removal(best_index)
            self.accept_trial()
        self.factorize_gram(selected, self.selected_count)
        self.solve_factored(selected, self.selected_count)

    def compute_column_statistics(self):
        positions: cython.int[::1] = np.arange(self.rows.shape[0] + 1, dtype=np.int32)
        with cython.nogil:
            self.load_rows(cython.address(positions[0]), self.rows.shape[0], self.values.shape[1])
        return np.asarray(self.means), np.asarray(self.stds), np.asarray(self.gram)

    def fit(self, means, stds, gram, method: cython.int, drop_collinear: cython.bint):
        positions: cython.int[::1] = np.arange(self.rows.shape[0] + 1, dtype=np.int32)
        self.means, self.stds, self.gram = means, stds, gram
        self.positions = cython.address(positions[0])
        self.row_count, self.column_count = self.rows.shape[0], self.values.shape[1]
        with cython.nogil:
            self.select_columns(method, drop_collinear)
        count = self.selected_count
        return np.array(self.selected)[:count], np.array(self.coefficients)[:count], self.intercept


def predict_linear(
    values: cython.const[cython.double][:, ::1],
    rows: cython.int[::1],
    models: cython.double[:, ::1],
    model_indices: cython.int[::1],
):
    column_count: cython.Py_ssize_t = values.shape[1]
    if models.shape[1] != column_count + 1:
        raise ValueError(f"models must have {column_count + 1} columns, got {models.shape[1]}")
    result = np.empty((rows.shape[0], 1))
    predictions: cython.double[:, ::1] = result
    with cython.nogil:
        for i in range(rows.shape[0]):
            total: cython.double = 0
            for j in range(column_count):
                total += models[model_indices[i], j] * values[rows[i], j]
            predictions[i, 0] = total + models[model_indices[i], column_count]
    return result


def fit_univariate_lines(
    values: cython.const[cython.double][:, ::1],
    rows: cython.int[::1],
    y: cython.double[::1],
    weights: cython.double[::1],
):
    width: cython.Py_ssize_t = values.shape[1]
    result = np.zeros((4, width))
    lines: cython.double[:, ::1] = result
    # The first index of these three is whether the column's value is missing.
    weight_sums: cython.double[:, ::1] = np.zeros((2, width))
    y_means: cython.double[:, ::1] = np.zeros((2, width))
    y_squares: cython.double[:, ::1] = np.zeros((2, width))
    x_means: cython.double[::1] = np.zeros(width)
    x_squares: cython.double[::1] = np.zeros(width)
    products: cython.double[::1] = np.zeros(width)
    minima: cython.double[::1] = np.full(width, np.inf)
    maxima: cython.double[::1] = np.full(width, -np.inf)
    with cython.nogil:
        for i in range(rows.shape[0]):
            weight, target = weights[i], y[i]
            for j in range(width if weight else 0):
                x = values[rows[i], j]
                is_missing: cython.int = x != x
                weight_sums[is_missing, j] += weight
                y_means[is_missing, j] += weight * target
                if not is_missing:
                    x_means[j] += weight * x
                    minima[j], maxima[j] = min(minima[j], x), max(maxima[j], x)
        for j in range(width):
            x_means[j] /= weight_sums[0, j]
            y_means[0, j] /= weight_sums[0, j]
            y_means[1, j] = y_means[1, j] / weight_sums[1, j] if weight_sums[1, j] else NAN
        for i in range(rows.shape[0]):
            weight, target = weights[i], y[i]
            for j in range(width if weight else 0):
                x = values[rows[i], j] - x_means[j]
                is_missing = x != x
                deviation = target - y_means[is_missing, j]
                y_squares[is_missing, j] += weight * deviation * deviation
                if not is_missing:
                    x_squares[j] += weight * x * x
                    products[j] += weight * x * deviation
        for j in range(width):
            slope = products[j] / x_squares[j]
            error = y_squares[0, j] - slope * products[j] + y_squares[1, j]
            lines[0, j] = error if maxima[j] > minima[j] and x_squares[j] > 0 else INFINITY
            lines[1, j], lines[2, j] = slope, y_means[0, j] - slope * x_means[j]
            lines[3, j] = y_means[1, j]
    return result
