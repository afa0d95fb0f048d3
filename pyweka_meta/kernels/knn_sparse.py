"""Exact nearest neighbor search in sparse rows.

A column in which both rows are 0 adds nothing to their distance. So a row's distance is its
distance to the zero query, corrected in the query's own columns. That estimate differs from the
exact sum only by rounding, and selects the rows whose distance is then summed in Weka's order.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.pyweka_meta.kernels.knn_distance import DistanceCalculator, compute_difference
from cython.cimports.pyweka_meta.kernels.knn_voting import VoteAccumulator

EUCLIDEAN = cython.declare(cython.int, 0)
CHEBYSHEV = cython.declare(cython.int, 2)
# The error of an estimate, relative to the magnitude of its terms.
TOLERANCE = cython.declare(cython.double, 1e-9)


@cython.final
@cython.cclass
class SparseRows:
    values: cython.double[::1]
    indices: cython.int[::1]
    starts: cython.longlong[::1]

    def __init__(self, values, indices, starts):
        self.values, self.indices, self.starts = values, indices, starts


@cython.final
@cython.cclass
class SparseNeighborSearch:
    calculator: DistanceCalculator
    rows: SparseRows
    columns: SparseRows
    queries: SparseRows
    k: cython.Py_ssize_t
    skip_identical: cython.bint
    hold_out: cython.bint
    is_used: cython.uchar[::1]
    # The terms under the zero query: of each entry of rows, of each entry of columns, and by row.
    row_terms: cython.double[::1]
    column_terms: cython.double[::1]
    zero_distances: cython.double[::1]
    # The rows by ascending zero_distances, in which order the sorted list needs few shifts.
    order: cython.longlong[::1]

    # The state of the current query.
    estimates: cython.double[::1]
    # The term of a row that is 0 in each of the query's columns.
    query_terms: cython.double[::1]
    positions: cython.int[::1]
    distances: cython.double[::1]

    def __init__(
        self,
        calculator: DistanceCalculator,
        rows: SparseRows,
        columns: SparseRows,
        queries: SparseRows,
        *,
        k,
        skip_identical,
        hold_out,
    ):
        self.calculator, self.rows, self.columns, self.queries = calculator, rows, columns, queries
        self.k, self.skip_identical, self.hold_out = k, skip_identical, hold_out
        row_count: cython.Py_ssize_t = rows.starts.shape[0] - 1
        width: cython.Py_ssize_t = columns.starts.shape[0] - 1
        self.is_used, self.query_terms = np.zeros(width, np.uint8), np.empty(width)
        self.row_terms, self.column_terms = np.empty((2, rows.values.shape[0]))
        self.zero_distances, self.estimates, self.distances = np.zeros((3, row_count + 1))
        self.positions = np.empty(row_count + 1, np.int32)
        with cython.nogil:
            for j in range(calculator.columns.shape[0]):
                self.is_used[calculator.columns[j]] = True
                calculator.set_query_value(calculator.columns[j], 0, 0)
            for entry in range(rows.values.shape[0]):
                self.row_terms[entry] = self.compute_term(rows.indices[entry], rows.values[entry])
            for column in range(width):
                for index in range(columns.starts[column], columns.starts[column + 1]):
                    self.column_terms[index] = self.compute_term(column, columns.values[index])
                    self.zero_distances[columns.indices[index]] += self.column_terms[index]
        self.order = np.argsort(np.asarray(self.zero_distances)[:row_count], kind="stable")

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_term(self, column: cython.Py_ssize_t, value: cython.double) -> cython.double:
        difference = compute_difference(
            (value - self.calculator.origin[column]) / self.calculator.span[column],
            self.calculator.query_lower[column],
            self.calculator.query_upper[column],
            self.calculator.max_difference[column],
        )
        return difference * difference if self.calculator.distance_kind == EUCLIDEAN else difference

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def set_query(self, query: cython.Py_ssize_t) -> cython.double:
        """Fill ``estimates``, less the returned distance of a row of zeros."""
        zero_row_distance: cython.double = 0
        estimates = cython.address(self.estimates[0])
        is_squared: cython.bint = self.calculator.distance_kind == EUCLIDEAN
        self.estimates[:] = self.zero_distances
        for entry in range(self.queries.starts[query], self.queries.starts[query + 1]):
            column = self.queries.indices[entry]
            if self.is_used[column]:
                self.calculator.set_query_value(column, self.queries.values[entry], 0)
            zero_term = self.query_terms[column] = self.compute_term(column, 0)
            zero_row_distance += zero_term
            origin, span = self.calculator.origin[column], self.calculator.span[column]
            lower, upper = self.calculator.query_lower[column], self.calculator.query_upper[column]
            limit = self.calculator.max_difference[column]
            for index in range(self.columns.starts[column], self.columns.starts[column + 1]):
                term = compute_difference(
                    (self.columns.values[index] - origin) / span, lower, upper, limit
                )
                term *= term if is_squared else 1
                estimates[self.columns.indices[index]] += (
                    term - zero_term - self.column_terms[index]
                )
        return zero_row_distance

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_distance(self, query: cython.Py_ssize_t, row: cython.Py_ssize_t) -> cython.double:
        i: cython.Py_ssize_t = self.rows.starts[row]
        j: cython.Py_ssize_t = self.queries.starts[query]
        row_end, query_end = self.rows.starts[row + 1], self.queries.starts[query + 1]
        is_sum: cython.bint = self.calculator.distance_kind != CHEBYSHEV
        total: cython.double = 0
        term: cython.double
        while i < row_end or j < query_end:
            row_column: cython.int = self.rows.indices[i] if i < row_end else 2147483647
            query_column: cython.int = self.queries.indices[j] if j < query_end else 2147483647
            if row_column == query_column:
                term = self.compute_term(row_column, self.rows.values[i])
            else:
                term = (
                    self.row_terms[i]
                    if row_column < query_column
                    else self.query_terms[query_column]
                )
            i += row_column <= query_column
            j += query_column <= row_column
            total = total + term if is_sum else max(total, term)
        return total

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def insert_row(
        self, row: cython.int, distance: cython.double, count: cython.Py_ssize_t
    ) -> cython.Py_ssize_t:
        """Insert into the sorted list, which keeps the ties with the k-th. Return its length."""
        positions, distances = cython.address(self.positions[0]), cython.address(self.distances[0])
        index = count
        while index and distances[index - 1] > distance:
            positions[index], distances[index] = positions[index - 1], distances[index - 1]
            index -= 1
        positions[index], distances[index] = row, distance
        if count >= self.k and distances[self.k] > distances[self.k - 1]:
            return self.k
        return count + 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_neighbors(self, query: cython.Py_ssize_t) -> cython.Py_ssize_t:
        zero_row_distance = self.set_query(query)
        excluded: cython.Py_ssize_t = query if self.hold_out else -1
        row_count: cython.Py_ssize_t = self.rows.starts.shape[0] - 1
        count: cython.Py_ssize_t = 0
        limit: cython.double = INFINITY
        # Replace the estimates by lower bounds, and find the k-th smallest upper bound.
        for i in range(row_count if self.calculator.distance_kind != CHEBYSHEV else 0):
            row: cython.int = self.order[i]
            estimate = self.estimates[row] + zero_row_distance
            error = TOLERANCE * (self.zero_distances[row] + zero_row_distance + fabs(estimate))
            self.estimates[row] = estimate - error
            may_be_skipped: cython.bint = self.skip_identical and estimate <= error
            if estimate + error < limit and row != excluded and not may_be_skipped:
                count = self.insert_row(row, estimate + error, count)
                limit = self.distances[self.k - 1] if count >= self.k else INFINITY
        count = 0
        for i in range(row_count):
            row = self.order[i]
            is_far: cython.bint = self.estimates[row] > limit
            if row == excluded or (is_far and self.calculator.distance_kind != CHEBYSHEV):
                continue
            distance = self.compute_distance(query, row)
            if distance <= limit and not (self.skip_identical and distance == 0):
                count = self.insert_row(row, distance, count)
                limit = self.distances[self.k - 1] if count >= self.k else limit
        for entry in range(self.queries.starts[query], self.queries.starts[query + 1]):
            if self.is_used[self.queries.indices[entry]]:
                self.calculator.set_query_value(self.queries.indices[entry], 0, 0)
        return count

    def search_rows(self, queries: cython.int[::1], accumulator: VoteAccumulator):
        positions, distances = cython.address(self.positions[0]), cython.address(self.distances[0])
        with cython.nogil:
            for q in range(queries.shape[0]):
                count = self.find_neighbors(queries[q])
                accumulator.add_neighbors(queries[q], positions, distances, count)
