"""LogitBoost with one simple linear regression per class and iteration.

A model is an array ``lines[2, class, column]`` of summed intercepts and slopes. Collinear columns
tie but for rounding, so the sums that choose a column run in Weka's order. A vectorized pass
first bounds every column's gain, and only the columns that can win get those sums.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, exp, fabs, log, sqrt
from cython.cimports.libc.string import memset
from cython.cimports.pyweka_meta.kernels.sorting import get_position, pack_entry, sort_like_weka

MAX_RESPONSE = cython.declare(cython.double, 3)
#: Bounds the relative rounding error of a sum over the rows.
SUM_ERROR = cython.declare(cython.double, 1e-10)

# The values of learners.functions.logit_boost.Criterion.
ERROR_RATE = cython.declare(cython.int, 0)
ABSOLUTE_ERROR = cython.declare(cython.int, 1)
AIC = cython.declare(cython.int, 2)

# A regression on one column, which is -1 if there is none, and its residual sum of squares.
Line = cython.struct(
    column=cython.int, intercept=cython.double, slope=cython.double, error=cython.double
)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _add_lines(
    scores: cython.double[:, ::1],
    columns: cython.const[cython.double][:, ::1],
    lines: cython.pointer[Line],
    means: cython.p_double,
    start: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
) -> cython.void:
    """Add one line per class, centered over the classes, to the scores of rows ``start:end``."""
    class_count: cython.double = scores.shape[0]
    for i in range(start, end):
        means[i] = 0
    for c in range(scores.shape[0]):
        x = cython.address(columns[lines[c].column, 0])
        intercept, slope = lines[c].intercept, lines[c].slope
        for i in range(start, end):
            means[i] += intercept + slope * x[i]
    for i in range(start, end):
        means[i] /= class_count
    for c in range(scores.shape[0]):
        x, target = cython.address(columns[lines[c].column, 0]), cython.address(scores[c, 0])
        intercept, slope = lines[c].intercept, lines[c].slope
        for i in range(start, end):
            target[i] += (intercept + slope * x[i] - means[i]) * (class_count - 1) / class_count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sum_tile(
    tile: cython.p_double,
    weights: cython.p_double,
    products: cython.p_double,
    count: cython.Py_ssize_t,
    result: cython.p_double,
) -> cython.void:
    """Write the sums of u x, u x x and u z x for four interleaved columns, in that order."""
    sums = cython.declare(cython.double[12])
    for j in range(12):
        sums[j] = 0
    for i in range(count):
        weight, product = weights[i], products[i]
        # This branch also makes the compiler vectorize across the columns, not across the rows.
        if weight == 0:
            continue
        for j in range(4):
            x = tile[4 * i + j]
            sums[j] += weight * x
            sums[4 + j] += weight * x * x
            sums[8 + j] += product * x
    for j in range(12):
        result[j] = sums[j]


@cython.final
@cython.cclass
class LogitBooster:
    """Boosts a model on the first ``train_count`` of ``rows``, and tracks its scores on all.

    Parameters
    ----------
    matrix : float array of shape (all rows, columns)
    labels, weights : arrays of shape (all rows,)
    rows : int array
    train_count : int
    lines : float array of shape (2, classes, columns)
        The initial model, which is updated in place.
    trimming : float
        The fraction of the working weight that each regression may leave out.
    min_spread : float
        A column is constant unless its standard deviation exceeds this fraction of its mean.
    """

    train_count: cython.Py_ssize_t
    trimming: cython.double
    min_spread: cython.double
    lines: cython.double[:, :, ::1]
    labels: cython.int[::1]
    weights: cython.double[::1]
    columns: cython.double[:, ::1]
    # The centered training values in tiles of four columns, and each tile's sums.
    tiles: cython.double[:, ::1]
    tile_sums: cython.double[:, ::1]
    gain_bounds: cython.double[::1]
    # Both are classes by rows.
    scores: cython.double[:, ::1]
    probabilities: cython.double[:, ::1]
    # The regression in progress: z, u and u z by row, and the rows that it is fitted on.
    responses: cython.double[::1]
    working_weights: cython.double[::1]
    products: cython.double[::1]
    order: cython.int[::1]
    row_buffer: cython.double[::1]
    line_buffer: cython.uchar[::1]
    new_lines: cython.pointer[Line]

    def __init__(
        self,
        matrix: cython.const[cython.double][:, ::1],
        labels: cython.const[cython.int][::1],
        weights: cython.const[cython.double][::1],
        rows: cython.const[cython.int][::1],
        train_count: cython.Py_ssize_t,
        lines: cython.double[:, :, ::1],
        trimming: cython.double,
        min_spread: cython.double,
    ) -> None:
        size: cython.Py_ssize_t = rows.shape[0] + 1
        class_count, tile_count = lines.shape[1], (matrix.shape[1] + 3) // 4
        self.train_count, self.lines = train_count, lines
        self.trimming, self.min_spread = trimming, min_spread
        self.labels, self.order = np.empty(size - 1, np.int32), np.empty(size, np.int32)
        self.weights, self.row_buffer = np.empty(size), np.empty(size)
        self.responses, self.working_weights = np.empty(size), np.empty(size)
        self.products, self.columns = np.empty(size), np.empty((matrix.shape[1], size))
        self.tiles = np.zeros((tile_count, 4 * train_count + 1))
        self.tile_sums, self.gain_bounds = np.empty((tile_count, 12)), np.empty(matrix.shape[1])
        self.scores = np.empty((class_count, size))
        self.probabilities = np.empty((class_count, size))
        self.line_buffer = np.empty(class_count * cython.sizeof(Line), np.uint8)
        self.new_lines = cython.cast(cython.pointer[Line], cython.address(self.line_buffer[0]))
        with cython.nogil:
            for i in range(rows.shape[0]):
                row = rows[i]
                self.labels[i], self.weights[i], self.order[i] = labels[row], weights[row], i
                for j in range(matrix.shape[1]):
                    self.columns[j, i] = matrix[row, j]
            # Centering on a data value makes a constant column exactly 0.
            for j in range(matrix.shape[1]):
                for i in range(train_count):
                    self.tiles[j // 4, 4 * i + j % 4] = self.columns[j, i] - self.columns[j, 0]
            self.recompute_scores(0, rows.shape[0])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def recompute_scores(self, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.void:
        """Compute the scores of rows ``start:end`` from the model, column by column."""
        for c in range(self.scores.shape[0]):
            memset(cython.address(self.scores[c, start]), 0, 8 * (end - start))
        for j in range(self.columns.shape[0]):
            is_used: cython.bint = False
            for c in range(self.scores.shape[0]):
                self.new_lines[c] = Line(j, self.lines[0, c, j], self.lines[1, c, j], 0)
                is_used |= self.lines[0, c, j] != 0 or self.lines[1, c, j] != 0
            if is_used:
                means = cython.address(self.row_buffer[0])
                _add_lines(self.scores, self.columns, self.new_lines, means, start, end)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def update_probabilities(self, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.void:
        largest, totals = cython.address(self.row_buffer[0]), cython.address(self.products[0])
        for i in range(start, end):
            largest[i], totals[i] = -INFINITY, 0
        for c in range(self.scores.shape[0]):
            scores = cython.address(self.scores[c, 0])
            for i in range(start, end):
                largest[i] = scores[i] if scores[i] > largest[i] else largest[i]
        for c in range(self.scores.shape[0]):
            scores = cython.address(self.scores[c, 0])
            probabilities = cython.address(self.probabilities[c, 0])
            for i in range(start, end):
                probabilities[i] = exp(scores[i] - largest[i])
                totals[i] += probabilities[i]
        for c in range(self.scores.shape[0]):
            probabilities = cython.address(self.probabilities[c, 0])
            for i in range(start, end):
                probabilities[i] /= totals[i]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def fill_responses(self, label: cython.int) -> cython.double:
        """Set one class's working responses and weights, and return the sum of the weights."""
        probabilities = cython.address(self.probabilities[label, 0])
        responses, weights = cython.address(self.responses[0]), cython.address(self.weights[0])
        working, labels = cython.address(self.working_weights[0]), cython.address(self.labels[0])
        count, limit = self.train_count, MAX_RESPONSE
        # Separate loops without branches are vectorized. With y of 0 or 1, the magnitude of the
        # response is 1 / p or 1 / (1 - p).
        for i in range(count):
            is_positive: cython.int = labels[i] == label
            working[i] = is_positive
            magnitude = 1 / fabs(probabilities[i] - (1 - is_positive))
            responses[i] = magnitude if magnitude < limit else limit
        for i in range(count):
            responses[i] *= 2 * working[i] - 1
            working[i] = weights[i] * ((working[i] - probabilities[i]) / responses[i])
        total: cython.double = 0
        for i in range(count):
            total += working[i]
        return total

    @cython.cfunc
    @cython.with_gil
    @cython.exceptval(-1, check=False)
    def trim_rows(self) -> cython.Py_ssize_t:
        """Put the heaviest rows in ``order``, zero the other weights, and return the count."""
        count = self.train_count
        working = np.asarray(self.working_weights)[:count]
        ranks: cython.longlong[::1] = np.unique(working, return_inverse=True)[1].astype(np.int64)
        scratch: cython.longlong[::1] = np.empty(count, np.int64)
        kept: cython.Py_ssize_t = 0
        total: cython.double = 0
        fraction: cython.double = 0
        with cython.nogil:
            for i in range(count):
                ranks[i] = pack_entry(ranks[i], i)
                total += self.working_weights[i]
            sort_like_weka(cython.address(ranks[0]), cython.address(scratch[0]), count)
            for i in range(count - 1, -1, -1):
                row = get_position(ranks[i])
                if fraction < 1 - self.trimming:
                    fraction += self.working_weights[row] / total
                    self.order[kept] = row
                    kept += 1
                else:
                    self.working_weights[row] = 0
        return kept

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def bound_gains(
        self, total: cython.double, mean: cython.double, squares: cython.double
    ) -> cython.double:
        """Fill ``gain_bounds`` with upper bounds, and return a lower bound of the best gain.

        The arguments are the sum of u, the mean of z, and the sum of u z z.
        """
        for tile in range(self.tiles.shape[0]):
            _sum_tile(
                cython.address(self.tiles[tile, 0]),
                cython.address(self.working_weights[0]),
                cython.address(self.products[0]),
                self.train_count,
                cython.address(self.tile_sums[tile, 0]),
            )
        best: cython.double = 0
        for j in range(self.columns.shape[0]):
            sums = cython.address(self.tile_sums[j // 4, j % 4])
            variance, variance_error = sums[4] - sums[0] * sums[0] / total, SUM_ERROR * sums[4]
            covariance = fabs(sums[8] - sums[0] * mean)
            error = SUM_ERROR * sqrt(sums[4] * squares)
            if sums[4] == 0:
                self.gain_bounds[j] = 0
            elif variance > variance_error:
                upper, lower = covariance + error, max(covariance - error, 0.0)
                self.gain_bounds[j] = upper * upper / (variance - variance_error)
                min_deviation = 2 * self.min_spread * (self.columns[j, 0] + sums[0] / total)
                if variance > total * min_deviation * min_deviation:
                    best = max(best, lower * lower / (variance + variance_error))
            else:
                self.gain_bounds[j] = INFINITY
        return best - SUM_ERROR * squares

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def fit_column(
        self,
        column: cython.int,
        count: cython.Py_ssize_t,
        total: cython.double,
        mean: cython.double,
    ) -> Line:
        """Regress the responses, whose weighted mean is ``mean``, on one column."""
        x, order = cython.address(self.columns[column, 0]), cython.address(self.order[0])
        weights = cython.address(self.working_weights[0])
        responses = cython.address(self.responses[0])
        x_mean: cython.double = 0
        for i in range(count):
            x_mean += weights[order[i]] * x[order[i]]
        x_mean /= total
        covariance: cython.double = 0
        variance: cython.double = 0
        response_variance: cython.double = 0
        for i in range(count):
            row = order[i]
            x_offset, response_offset = x[row] - x_mean, responses[row] - mean
            covariance += weights[row] * response_offset * x_offset
            variance += weights[row] * x_offset * x_offset
            response_variance += weights[row] * response_offset * response_offset
        slope = covariance / variance
        intercept = mean - slope * x_mean
        min_deviation = self.min_spread * x_mean
        if not (variance > total * min_deviation * min_deviation and fabs(intercept) < INFINITY):
            return Line(-1, 0, 0, INFINITY)
        return Line(column, intercept, slope, response_variance - slope * covariance)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def fit_class(self, label: cython.int) -> cython.int:
        """Set ``new_lines[label]`` to the best line, and return whether there is one."""
        count = self.train_count
        factor = count / self.fill_responses(label)
        if not 0 < factor < INFINITY:
            return False
        weights = cython.address(self.working_weights[0])
        responses, products = cython.address(self.responses[0]), cython.address(self.products[0])
        for i in range(count):
            weights[i] *= factor
        if self.trimming > 0:
            count = self.trim_rows()
        for i in range(self.train_count):
            products[i] = weights[i] * responses[i]
        total: cython.double = 0
        mean: cython.double = 0
        squares: cython.double = 0
        for i in range(count):
            row = self.order[i]
            total += weights[row]
            mean += products[row]
            squares += products[row] * responses[row]
        mean /= total
        least_gain = self.bound_gains(total, mean, squares)
        best: Line = Line(-1, 0, 0, INFINITY)
        for column in range(self.columns.shape[0]):
            if self.gain_bounds[column] >= least_gain:
                line: Line = self.fit_column(column, count, total, mean)
                if line.error < best.error:
                    best = line
        self.new_lines[label] = best
        return best.column >= 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def run_iteration(self) -> cython.int:
        """Add one line per class, and return True; or change nothing if a class has none."""
        self.update_probabilities(0, self.train_count)
        for c in range(self.scores.shape[0]):
            if not self.fit_class(c):
                return False
        for c in range(self.scores.shape[0]):
            self.lines[0, c, self.new_lines[c].column] += self.new_lines[c].intercept
            self.lines[1, c, self.new_lines[c].column] += self.new_lines[c].slope
        means = cython.address(self.row_buffer[0])
        _add_lines(self.scores, self.columns, self.new_lines, means, 0, self.labels.shape[0])
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def is_misclassified(self, row: cython.Py_ssize_t) -> cython.bint:
        label = self.labels[row]
        rival: cython.double = -INFINITY
        for c in range(self.scores.shape[0]):
            score = -INFINITY if c == label else self.scores[c, row]
            rival = score if score > rival else rival
        if fabs(rival - self.scores[label, row]) > 1e-9:
            return rival > self.scores[label, row]
        # A near tie is decided as a prediction decides it, not by the running sums.
        for c in range(self.scores.shape[0]):
            self.scores[c, self.labels.shape[0]] = self.scores[c, row]
        self.recompute_scores(row, row + 1)
        self.update_probabilities(row, row + 1)
        best: cython.int = 0
        for c in range(self.scores.shape[0]):
            self.scores[c, row] = self.scores[c, self.labels.shape[0]]
            if self.probabilities[c, row] > self.probabilities[best, row]:
                best = c
        return best != label

    @cython.ccall
    @cython.nogil
    @cython.exceptval(check=False)
    def sum_losses(
        self, criterion: cython.int, start: cython.Py_ssize_t, end: cython.Py_ssize_t
    ) -> cython.double:
        """Return the weighted sum of the losses of rows ``start:end``.

        The criteria above ABSOLUTE_ERROR give the deviance, and those above AIC ignore weights.
        """
        total: cython.double = 0
        if criterion != ERROR_RATE:
            self.update_probabilities(start, end)
        for i in range(start, end):
            loss: cython.double = 0
            if criterion == ERROR_RATE:
                loss = self.is_misclassified(i)
            elif criterion == ABSOLUTE_ERROR:
                for c in range(self.scores.shape[0]):
                    loss += fabs(self.probabilities[c, i] - (c == self.labels[i]))
                loss /= self.scores.shape[0]
            else:
                loss = -2 * log(self.probabilities[self.labels[i], i])
            total += loss if criterion > AIC else loss * self.weights[i]
        return total

    def run_iterations(self, limit: cython.int) -> int:
        """Run up to ``limit`` iterations, and return how many were possible."""
        count: cython.int = 0
        with cython.nogil:
            while count < limit and self.run_iteration():
                count += 1
        return count

    def run_with_early_stopping(
        self, criterion: cython.int, totals: cython.double[::1], max_stale_count: cython.int
    ) -> tuple:
        """Add the criterion after iteration t to ``totals[t]``, until those stop falling.

        The criterion is measured on the held-out rows, or on the training rows if there are none.
        Returns the number of iterations run, and the one with the lowest total before the last.
        """
        end: cython.Py_ssize_t = self.labels.shape[0]
        start: cython.Py_ssize_t = self.train_count if self.train_count < end else 0
        weight: cython.double = 0
        for i in range(start, end):
            weight += self.weights[i]
        count: cython.int = 0
        best: cython.int = 0
        with cython.nogil:
            while True:
                loss = self.sum_losses(criterion, start, end)
                totals[count] += loss + 2 * count if criterion >= AIC else loss / (weight or 1)
                if count - best - 1 > max_stale_count:
                    break
                if count == 1 or totals[count] < totals[best]:
                    best = count
                if count + 1 == totals.shape[0] or not self.run_iteration():
                    break
                count += 1
        return count, best

    def compute_probabilities(self) -> np.ndarray:
        """Return the class probabilities, with shape (rows, classes)."""
        with cython.nogil:
            self.update_probabilities(0, self.labels.shape[0])
        return np.asarray(self.probabilities)[:, : self.labels.shape[0]].T.copy()

    def compute_responses(self) -> np.ndarray:
        """Return the working responses and unscaled weights, with shape (2, classes, rows)."""
        result = np.empty((2, self.scores.shape[0], self.train_count))
        self.update_probabilities(0, self.train_count)
        for c in range(self.scores.shape[0]):
            self.fill_responses(c)
            result[0, c] = self.responses[: self.train_count]
            result[1, c] = self.working_weights[: self.train_count]
        return result
