"""Naive Bayes: sufficient statistics, and the product of likelihoods."""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, M_PI, exp, fabs, log, pow, rint
from cython.cimports.pyweka_meta.kernels.normal_cdf import compute_normal_cdf

MIN_LIKELIHOOD = cython.declare(cython.double, 1e-75)
# Below this ratio of precision to standard deviation, the series in multiply_fine_grained is
# as accurate as the difference of two values of the distribution function.
MAX_SERIES_STEP = cython.declare(cython.double, 0.002)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _compute_precision(sorted_values: cython.p_double, count: cython.Py_ssize_t) -> cython.double:
    """Return the mean difference of consecutive distinct values, summed in Weka's order."""
    total: cython.double = 0
    difference_count: cython.Py_ssize_t = 0
    for i in range(1, count):
        difference = sorted_values[i] - sorted_values[i - 1]
        # NaN sorts last, and fails the comparison.
        total += difference if difference > 0 else 0
        difference_count += difference > 0
    return total / difference_count if difference_count else 0.01


def gather_columns(
    values: cython.const[cython.double][:, ::1], rows: cython.int[::1], columns: cython.int[::1]
):
    result = np.empty((columns.shape[0], rows.shape[0]))
    gathered: cython.double[:, ::1] = result
    with cython.nogil:
        for i in range(rows.shape[0]):
            for j in range(columns.shape[0]):
                gathered[j, i] = values[rows[i], columns[j]]
    return result


def compute_precision(sorted_values: cython.double[::1]):
    return _compute_precision(cython.address(sorted_values[0]), sorted_values.shape[0])


def compute_precisions_from_ranks(
    codes: cython.int[:, ::1],
    distinct: cython.double[::1],
    starts: cython.longlong[::1],
    rows: cython.int[::1],
    arity: cython.int[::1],
):
    result = np.full(arity.shape[0], 0.01)
    precisions: cython.double[::1] = result
    present: cython.uchar[::1] = np.zeros(distinct.shape[0] + arity.shape[0], np.uint8)
    present_values: cython.double[::1] = np.empty(rows.shape[0] + 1)
    with cython.nogil:
        for column in range(arity.shape[0]):
            if arity[column]:
                continue
            is_present = cython.address(present[starts[column] + column])
            for i in range(rows.shape[0]):
                is_present[codes[column, rows[i]]] = True
            count: cython.Py_ssize_t = 0
            for rank in range(starts[column + 1] - starts[column]):
                present_values[count] = distinct[starts[column] + rank]
                count += is_present[rank]
            precisions[column] = _compute_precision(cython.address(present_values[0]), count)
    return result


def accumulate_statistics(
    values: cython.const[cython.double][:, ::1],
    rows: cython.int[::1],
    class_indices: cython.int[::1],
    weights: cython.double[::1],
    class_count: cython.int,
    label_offsets: cython.int[::1],
    precisions: cython.double[::1],
):
    column_count: cython.Py_ssize_t = values.shape[1]
    result = (
        np.ones((label_offsets[column_count], class_count)),
        np.zeros((class_count, column_count, 3)),
    )
    counts: cython.double[:, ::1] = result[0]
    moments: cython.double[:, :, ::1] = result[1]
    with cython.nogil:
        # A nominal column's first moment is the total of its label counts, which start at 1.
        for c in range(class_count):
            for column in range(column_count):
                moments[c, column, 0] = label_offsets[column + 1] - label_offsets[column]
        for i in range(rows.shape[0]):
            row, c, weight = rows[i], class_indices[i], weights[i]
            for column in range(column_count):
                x: cython.double = values[row, column]
                if x != x:
                    continue
                if label_offsets[column + 1] > label_offsets[column]:
                    counts[label_offsets[column] + cython.cast(cython.int, x), c] += weight
                    moments[c, column, 0] += weight
                else:
                    x = rint(x / precisions[column]) * precisions[column]
                    sums = cython.address(moments[c, column, 0])
                    sums[0] += weight
                    sums[1] += x * weight
                    sums[2] += x * x * weight
    return result


def collect_kernels(
    values: cython.const[cython.double][:, ::1],
    rows: cython.int[::1],
    class_indices: cython.int[::1],
    weights: cython.double[::1],
    class_count: cython.int,
    columns: cython.int[::1],
    sorted_positions: cython.int[:, ::1],
    precisions: cython.double[::1],
):
    sizes = np.zeros(precisions.shape[0] * class_count + 1, np.int64)
    kernel_counts: cython.longlong[::1] = sizes
    class_sizes = np.bincount(np.asarray(class_indices) + 1, minlength=class_count + 1)
    class_starts: cython.longlong[::1] = np.cumsum(class_sizes)
    scratch: cython.double[:, ::1] = np.empty((2, rows.shape[0] + 1))
    result = np.empty((2, columns.shape[0] * rows.shape[0] + 1))
    kernels: cython.double[:, ::1] = result
    total_count: cython.Py_ssize_t = 0
    with cython.nogil:
        for j in range(columns.shape[0]):
            column = columns[j]
            counts = cython.address(kernel_counts[column * class_count + 1])
            for i in range(rows.shape[0]):
                position = sorted_positions[j, i]
                step = rint(values[rows[position], column] / precisions[column])
                if step != step or weights[position] == 0:
                    continue
                c = class_indices[position]
                index = class_starts[c] + counts[c]
                if counts[c] and scratch[0, index - 1] == step:
                    scratch[1, index - 1] += weights[position]
                else:
                    scratch[0, index], scratch[1, index] = step, weights[position]
                    counts[c] += 1
            for c in range(class_count):
                for index in range(class_starts[c], class_starts[c] + counts[c]):
                    kernels[0, total_count] = scratch[0, index]
                    kernels[1, total_count] = scratch[1, index]
                    total_count += 1
    return np.cumsum(sizes), result[0, :total_count].copy(), result[1, :total_count].copy()


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _multiply_scores(
    scores: cython.p_double, factors: cython.p_double, class_count: cython.int
) -> cython.void:
    largest: cython.double = 0
    for c in range(class_count):
        scores[c] *= factors[c]
        largest = max(largest, scores[c])
    if largest < 1e-75 or largest > 1e150:
        for c in range(class_count):
            scores[c] *= 1e75 if largest < 1 else 2.0**-400


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _multiply_rows(
    scores: cython.p_double,
    row_count: cython.int,
    factors: cython.p_double,
    class_count: cython.int,
) -> cython.void:
    # A constant class count lets the compiler unroll the inner loops.
    if class_count == 2:
        for i in range(row_count):
            _multiply_scores(scores + 2 * i, factors, 2)
    elif class_count == 3:
        for i in range(row_count):
            _multiply_scores(scores + 3 * i, factors, 3)
    else:
        for i in range(row_count):
            _multiply_scores(scores + class_count * i, factors, class_count)


@cython.final
@cython.cclass
class LikelihoodCalculator:
    as_weka: cython.bint
    class_count: cython.int
    prior: cython.double[::1]
    label_offsets: cython.int[::1]
    label_factors: cython.double[:, ::1]
    exponents: cython.double[::1]
    precisions: cython.double[::1]
    weight_sums: cython.double[:, ::1]
    means: cython.double[:, ::1]
    stds: cython.double[:, ::1]
    kernel_starts: cython.longlong[::1]
    kernel_centers: cython.double[::1]
    kernel_weights: cython.double[::1]
    # By class, the kernel masses at up to mass_cache_radius steps from a center; -1 if unknown.
    mass_cache: cython.double[:, ::1]
    mass_cache_radius: cython.int
    # Values are rounded to a grid, so a direct-mapped cache holds the factors by grid step.
    cached_factors: cython.double[:, ::1]
    cached_steps: cython.double[::1]
    cached_columns: cython.int[::1]

    def __init__(
        self,
        *,
        prior,
        label_offsets,
        label_counts,
        exponents,
        precisions,
        weight_sums,
        means,
        stds,
        kernel_starts,
        kernel_centers,
        kernel_weights,
        as_weka,
    ):
        self.as_weka, self.class_count, self.prior = as_weka, len(prior), prior
        self.label_offsets, self.label_factors = label_offsets, label_counts.copy()
        self.exponents, self.precisions = exponents, precisions
        self.weight_sums, self.means, self.stds = weight_sums, means, stds
        self.kernel_starts, self.kernel_centers = kernel_starts, kernel_centers
        self.kernel_weights = kernel_weights
        for column in range(self.precisions.shape[0]):
            start, end = self.label_offsets[column], self.label_offsets[column + 1]
            for c in range(self.class_count):
                total: cython.double = 0
                for label in range(start, end):
                    total += self.label_factors[label, c]
                for label in range(start, end):
                    likelihood = self.label_factors[label, c] / total
                    self.label_factors[label, c] = self.to_factor(likelihood, column)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def to_factor(self, likelihood: cython.double, column: cython.Py_ssize_t) -> cython.double:
        """Apply the attribute weight, and clip the result."""
        if self.exponents[column] != 1:
            likelihood = pow(likelihood, self.exponents[column])
        return min(likelihood, 1e100) if likelihood > MIN_LIKELIHOOD else MIN_LIKELIHOOD

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_mass(
        self, offset: cython.double, column: cython.int, c: cython.int
    ) -> cython.double:
        """Return a normal distribution's mass on the grid cell at ``offset`` from its mean."""
        if not self.as_weka:
            # In the upper tail the distribution function rounds to 1 at both ends.
            offset = -fabs(offset)
        half_step, std = self.precisions[column] / 2, self.stds[column, c]
        upper = compute_normal_cdf((offset + half_step) / std)
        return upper - compute_normal_cdf((offset - half_step) / std)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sum_kernels(self, step: cython.double, column: cython.int, c: cython.int) -> cython.double:
        """Sum outwards from ``step``. As in Weka, a direction ends when the rest is under 1%."""
        start = self.kernel_starts[column * self.class_count + c]
        end = self.kernel_starts[column * self.class_count + c + 1]
        lower, upper = start, end
        while lower < upper:
            middle = (lower + upper) // 2
            if self.kernel_centers[middle] < step:
                lower = middle + 1
            else:
                upper = middle
        radius = self.mass_cache_radius
        masses = cython.address(self.mass_cache[c, radius])
        total: cython.double = 0
        remaining_weight = self.weight_sums[column, c]
        for direction in range(1, -2, -2):
            i = lower if direction > 0 else lower - 1
            while start <= i < end:
                offset = self.kernel_centers[i] - step
                is_cacheable: cython.bint = fabs(offset) <= radius
                mass: cython.double = -1
                if is_cacheable:
                    mass = masses[cython.cast(cython.int, offset)]
                if mass < 0:
                    mass = self.compute_mass(offset * self.precisions[column], column, c)
                    if is_cacheable:
                        masses[cython.cast(cython.int, offset)] = mass
                total += mass * self.kernel_weights[i]
                remaining_weight -= self.kernel_weights[i]
                if mass * remaining_weight < total * 0.01 or (mass == 0 and total == 0):
                    break
                i += direction
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_factors(
        self, step: cython.double, column: cython.int, out: cython.p_double
    ) -> cython.void:
        """Write each class's factor for the value ``step * precision``."""
        precision, weights = self.precisions[column], cython.address(self.weight_sums[column, 0])
        uses_kernels: cython.bint = self.kernel_starts.shape[0] > 0
        pooled_sum: cython.double = 0
        total_weight: cython.double = 0
        for c in range(self.class_count):
            if uses_kernels and weights[c] > 0:
                out[c] = self.sum_kernels(step, column, c) / (weights[c] * precision)
            else:
                out[c] = self.compute_mass(step * precision - self.means[column, c], column, c)
                out[c] /= 1 if uses_kernels else precision
            pooled_sum += out[c] * weights[c]
            total_weight += weights[c]
        for c in range(self.class_count):
            if not self.as_weka and weights[c] == 0:
                # A class without a known value gets the pooled likelihood, which is neutral.
                out[c] = pooled_sum / total_weight if total_weight > 0 else 1
            out[c] = self.to_factor(out[c], column)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def is_fine_grained(self, column: cython.int) -> cython.bint:
        """Return whether ``multiply_fine_grained`` is accurate for the column."""
        is_nominal: cython.bint = self.label_offsets[column + 1] > self.label_offsets[column]
        if is_nominal or self.as_weka or self.kernel_starts.shape[0] or self.exponents[column] != 1:
            return False
        for c in range(self.class_count):
            std = self.stds[column, c]
            if std < 1e-90 or self.precisions[column] > MAX_SERIES_STEP * std:
                return False
        return True

    def multiply_fine_grained(
        self,
        values: cython.const[cython.double][:, ::1],
        rows: cython.int[::1],
        columns: cython.int[::1],
        value_columns: cython.int[::1],
        scores: cython.double[:, ::1],
    ):
        """Multiply ``scores`` by the likelihoods of columns whose values rarely repeat.

        ``value_columns`` are their indices in ``values``.
        The logarithm of a cell's mass is a power series in z squared, so a row needs one
        exponential for each class, and no distribution function.
        """
        series: cython.double[:, :, ::1] = np.empty((columns.shape[0], self.class_count, 4))
        factors: cython.double[::1] = np.empty(self.class_count)
        min_log: cython.double = log(MIN_LIKELIHOOD)
        with cython.nogil:
            for j in range(columns.shape[0]):
                for c in range(self.class_count):
                    std, terms = self.stds[columns[j], c], cython.address(series[j, c, 0])
                    h2 = pow(self.precisions[columns[j]] / std, 2)
                    terms[0] = -log(std) - log(2 * M_PI) / 2 - h2 / 24 + h2 * h2 / 1440
                    terms[1] = -0.5 + h2 / 24 - h2 * h2 / 720
                    terms[2], terms[3] = -h2 * h2 / 2880, 1 / std
            for i in range(rows.shape[0]):
                for c in range(self.class_count):
                    factors[c] = 0
                for j in range(columns.shape[0]):
                    column = columns[j]
                    x = rint(values[rows[i], value_columns[j]] / self.precisions[column])
                    x *= self.precisions[column]
                    for c in range(self.class_count if x == x else 0):
                        terms = cython.address(series[j, c, 0])
                        z = (x - self.means[column, c]) * terms[3]
                        logarithm = terms[0] + z * z * (terms[1] + z * z * terms[2])
                        factors[c] += logarithm if logarithm > min_log else min_log
                largest: cython.double = -INFINITY
                for c in range(self.class_count):
                    largest = max(largest, factors[c])
                for c in range(self.class_count):
                    scores[i, c] *= exp(factors[c] - largest)

    def start_scores(self, row_count: cython.Py_ssize_t, column_size: cython.Py_ssize_t) -> tuple:
        """Allocate the caches for about ``column_size`` values a column.

        Returns the prior for each row, and which columns are fine-grained.
        """
        max_slots: cython.int = 500_000 // self.class_count
        if self.kernel_centers.shape[0]:
            self.mass_cache_radius = min(8192, 4 * column_size, max_slots)
        self.mass_cache = np.empty((self.class_count, 2 * self.mass_cache_radius + 1))
        slot_count = min(4093, 4 * row_count + 1, max_slots + 1)
        # The extra slot is for the value 0.
        self.cached_factors = np.empty((slot_count + 1, self.class_count))
        self.cached_steps = np.empty(slot_count)
        self.cached_columns = np.full(slot_count, -1, np.int32)
        is_fine_grained: cython.uchar[::1] = np.empty(self.precisions.shape[0], np.uint8)
        for column in range(is_fine_grained.shape[0]):
            is_fine_grained[column] = self.is_fine_grained(column)
        # Not np.tile: for one row it would return a view of the model's prior.
        return np.repeat([np.asarray(self.prior)], row_count, 0), np.asarray(is_fine_grained)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def multiply_value(
        self, scores: cython.p_double, column: cython.int, x: cython.double
    ) -> cython.void:
        arity = self.label_offsets[column + 1] - self.label_offsets[column]
        if x != x or (arity and (x < 0 or x >= arity)):
            return
        if arity:
            label = self.label_offsets[column] + cython.cast(cython.int, x)
            factors = cython.address(self.label_factors[label, 0])
        else:
            step = rint(x / self.precisions[column])
            key: cython.uint = 0
            if fabs(step) < 2e9:
                key = cython.cast(cython.longlong, step + 2e9)
            slot = key % cython.cast(cython.uint, self.cached_steps.shape[0])
            factors = cython.address(self.cached_factors[slot, 0])
            if self.cached_columns[slot] != column or self.cached_steps[slot] != step:
                self.cached_columns[slot], self.cached_steps[slot] = column, step
                self.compute_factors(step, column, factors)
        _multiply_scores(scores, factors, self.class_count)

    def compute_scores(self, values: cython.const[cython.double][:, ::1], rows: cython.int[::1]):
        result, is_fine_grained = self.start_scores(rows.shape[0], rows.shape[0])
        scores: cython.double[:, ::1] = result
        is_done: cython.uchar[::1] = is_fine_grained
        if len(columns := np.flatnonzero(is_fine_grained).astype(np.int32)):
            self.multiply_fine_grained(values, rows, columns, columns, scores)
        with cython.nogil:
            for column in range(is_done.shape[0]):
                if is_done[column]:
                    continue
                self.mass_cache[:, :] = -1
                for i in range(rows.shape[0]):
                    self.multiply_value(
                        cython.address(scores[i, 0]), column, values[rows[i], column]
                    )
        return result

    def compute_sparse_scores(
        self,
        values: cython.double[::1],
        rows: cython.int[::1],
        starts: cython.longlong[::1],
        row_count: cython.int,
    ):
        result, is_fine_grained = self.start_scores(
            row_count, values.shape[0] // starts.shape[0] + 1
        )
        scores: cython.double[:, ::1] = result
        is_done: cython.uchar[::1] = is_fine_grained
        columns: cython.int[::1] = np.flatnonzero(is_fine_grained).astype(np.int32)
        dense: cython.double[:, ::1] = np.zeros((row_count, columns.shape[0]))
        for j in range(columns.shape[0]):
            for entry in range(starts[columns[j]], starts[columns[j] + 1]):
                dense[rows[entry], j] = values[entry]
        if columns.shape[0]:
            all_rows = np.arange(row_count, dtype=np.int32)
            all_columns = np.arange(columns.shape[0], dtype=np.int32)
            self.multiply_fine_grained(dense, all_rows, columns, all_columns, scores)
        if not row_count:
            return result
        class_count, first_scores = self.class_count, cython.address(scores[0, 0])
        with cython.nogil:
            for column in range(is_done.shape[0]):
                if is_done[column]:
                    continue
                self.mass_cache[:, :] = -1
                if self.label_offsets[column + 1] > self.label_offsets[column]:
                    zero_factors = cython.address(self.label_factors[self.label_offsets[column], 0])
                else:
                    zero_factors = cython.address(
                        self.cached_factors[self.cached_steps.shape[0], 0]
                    )
                    self.compute_factors(0, column, zero_factors)
                # Zeros are multiplied in too, since the product's rounding and underflow depend
                # on the order of its factors.
                start: cython.int = 0
                for entry in range(starts[column], starts[column + 1] + 1):
                    end = rows[entry] if entry < starts[column + 1] else row_count
                    _multiply_rows(
                        first_scores + start * class_count, end - start, zero_factors, class_count
                    )
                    if end < row_count:
                        self.multiply_value(cython.address(scores[end, 0]), column, values[entry])
                    start = end + 1
        return result
