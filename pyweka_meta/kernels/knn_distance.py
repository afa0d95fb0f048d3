"""Exact distances from a query to the training rows.

Exact ties decide which rows vote, so a distance sums its columns in Weka's order. That sum is a
serial dependency chain, so ``LANES`` rows are processed together.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy

EUCLIDEAN = cython.declare(cython.int, 0)
MANHATTAN = cython.declare(cython.int, 1)


def compute_ranges(values: cython.const[cython.double][:, ::1], rows: cython.int[::1]):
    result = np.empty((2, values.shape[1]))
    result[0], result[1] = np.inf, -np.inf
    ranges: cython.double[:, ::1] = result
    with cython.nogil:
        for i in range(rows.shape[0] if values.shape[1] else 0):
            row = cython.address(values[rows[i], 0])
            minimum, maximum = cython.address(ranges[0, 0]), cython.address(ranges[1, 0])
            for j in range(values.shape[1]):
                minimum[j] = row[j] if row[j] < minimum[j] else minimum[j]
                maximum[j] = row[j] if row[j] > maximum[j] else maximum[j]
    return result


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _get_bits(value: cython.double) -> cython.ulonglong:
    bits: cython.ulonglong = 0
    memcpy(cython.address(bits), cython.address(value), 8)
    return bits


def find_first_duplicates(values: cython.const[cython.double][:, ::1], columns: cython.int[::1]):
    result = np.empty(values.shape[0], np.int32)
    first_duplicates: cython.int[::1] = result
    slot_bits: cython.int = int(values.shape[0]).bit_length() + 1
    # A hash table of row indices, with linear probing.
    slots: cython.int[::1] = np.full(2 ** int(slot_bits), -1, np.int32)
    multiplier: cython.ulonglong = 0x9E3779B97F4A7C15
    with cython.nogil:
        for row in range(values.shape[0]):
            digest: cython.ulonglong = 0
            for j in range(columns.shape[0]):
                digest = (digest ^ (digest >> 32) ^ _get_bits(values[row, columns[j]])) * multiplier
            slot: cython.Py_ssize_t = (digest ^ (digest >> 32)) * multiplier >> (64 - slot_bits)
            while slots[slot] >= 0:
                for j in range(columns.shape[0]):
                    column = columns[j]
                    if _get_bits(values[row, column]) != _get_bits(values[slots[slot], column]):
                        break
                else:
                    break
                slot = (slot + 1) & (slots.shape[0] - 1)
            if slots[slot] < 0:
                slots[slot] = row
            first_duplicates[row] = slots[slot]
    return result


@cython.final
@cython.cclass
class DistanceCalculator:
    """A missing value is at the maximum distance. So in each column the query is the interval
    from ``query_lower`` to ``query_upper``, and ``max_difference`` is the difference to NaN."""

    def __init__(
        self,
        values,
        rows,
        query_values,
        query_rows,
        *,
        arity,
        columns,
        distance_kind,
        normalize,
        minima,
        maxima,
        scaled_values,
    ):
        self.values, self.rows, self.scaled_values = values, rows, scaled_values
        self.query_values, self.query_rows = query_values, query_rows
        self.arity, self.columns = arity, columns
        self.distance_kind, self.normalize = distance_kind, normalize
        self.minima, self.maxima = minima, maxima
        width = self.arity.shape[0] + 1
        buffers: cython.double[:, ::1] = np.zeros((7 + LANES, width))
        self.minimum, self.maximum = buffers[0], buffers[1]
        self.origin, self.span = buffers[2], buffers[3]
        self.query_lower, self.query_upper = buffers[4], buffers[5]
        self.max_difference, self.scratch = buffers[6], buffers[7:]
        self.span[:] = 1

    def scale_rows(self):
        result = np.empty((self.rows.shape[0], self.span.shape[0]))
        out: cython.double[:, ::1] = result
        with cython.nogil:
            self.set_query(0)
            for position in range(self.rows.shape[0]):
                self.scale_row(position, 0, self.arity.shape[0], cython.address(out[position, 0]))
        return result

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def set_query_value(
        self, column: cython.int, x: cython.double, range_index: cython.Py_ssize_t
    ) -> cython.void:
        """Widen the column's range to include the query's value ``x``."""
        if self.arity[column]:
            self.query_lower[column] = self.query_upper[column] = x
            self.max_difference[column] = 1
            return
        low: cython.double = self.minima[range_index, column]
        high: cython.double = self.maxima[range_index, column]
        low, high = x if x < low else low, x if x > high else high
        self.minimum[column], self.maximum[column] = low, high
        if self.normalize:
            self.origin[column], self.span[column] = low, high - low if high > low else 1
            x, low, high = (x - low) / self.span[column], 0, 1
        lower, upper = x if x == x else low, x if x == x else high
        self.query_lower[column], self.query_upper[column] = lower, upper
        self.max_difference[column] = max(upper - low, high - lower, 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def set_query(self, query: cython.Py_ssize_t) -> cython.void:
        """Widen the ranges to include the query. Unused columns keep ``max_difference`` 0."""
        range_index: cython.Py_ssize_t = query if self.minima.shape[0] > 1 else 0
        for j in range(self.columns.shape[0]):
            x: cython.double = self.query_values[self.query_rows[query], self.columns[j]]
            self.set_query_value(self.columns[j], x, range_index)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def bound_squared_euclidean(self, distance: cython.double) -> cython.double:
        """Return the maximum squared Euclidean distance of a row at ``distance``."""
        if self.distance_kind == EUCLIDEAN:
            return distance
        factor = 1 if self.distance_kind == MANHATTAN else self.columns.shape[0]
        return distance * distance * factor

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def scale_row(
        self,
        position: cython.int,
        start: cython.Py_ssize_t,
        end: cython.Py_ssize_t,
        out: cython.p_double,
    ) -> cython.void:
        origin, span = cython.address(self.origin[0]), cython.address(self.span[0])
        for j in range(start, end):
            out[j] = (self.values[self.rows[position], j] - origin[j]) / span[j]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def add_differences(
        self,
        positions: cython.p_int,
        count: cython.Py_ssize_t,
        start: cython.Py_ssize_t,
        end: cython.Py_ssize_t,
        distances: cython.p_double,
    ) -> cython.void:
        """Add the columns from ``start`` to ``end`` to the distances of up to ``LANES`` rows."""
        rows = cython.declare(cython.pointer[cython.const[cython.double]][LANES])
        totals = cython.declare(cython.double[LANES])
        for lane in range(LANES):
            totals[lane] = distances[lane]
            if lane >= count:
                rows[lane] = rows[0]
            elif self.scaled_values is not None:
                rows[lane] = cython.address(self.scaled_values[positions[lane], 0])
            else:
                self.scale_row(positions[lane], start, end, cython.address(self.scratch[lane, 0]))
                rows[lane] = cython.address(self.scratch[lane, 0])
        lower, upper = cython.address(self.query_lower[0]), cython.address(self.query_upper[0])
        limit = cython.address(self.max_difference[0])
        # The default distance has a separate loop, so that the compiler vectorizes it.
        if self.distance_kind == EUCLIDEAN:
            for j in range(start, end):
                for lane in range(LANES):
                    difference = compute_difference(rows[lane][j], lower[j], upper[j], limit[j])
                    totals[lane] += difference * difference
        else:
            is_sum: cython.bint = self.distance_kind == MANHATTAN
            for j in range(start, end):
                for lane in range(LANES):
                    difference = compute_difference(rows[lane][j], lower[j], upper[j], limit[j])
                    total = totals[lane]
                    totals[lane] = total + difference if is_sum else max(total, difference)
        for lane in range(LANES):
            distances[lane] = totals[lane]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_distances(
        self,
        positions: cython.p_int,
        count: cython.Py_ssize_t,
        limit: cython.double,
        distances: cython.p_double,
    ) -> cython.void:
        """Fill ``distances``, whose capacity is a multiple of ``LANES``.

        Most rows exceed ``limit`` on the first third of the columns. They get that partial sum.
        """
        width = self.arity.shape[0]
        prefix_width = width // 3 if limit < INFINITY else width
        for group in range((count + LANES - 1) // LANES):
            first = group * LANES
            totals = distances + first
            for lane in range(LANES):
                totals[lane] = 0
            self.add_differences(positions + first, count - first, 0, prefix_width, totals)
            nearest: cython.double = totals[0]
            for lane in range(1, LANES):
                nearest = min(nearest, totals[lane])
            if prefix_width < width and nearest <= limit:
                self.add_differences(positions + first, count - first, prefix_width, width, totals)
