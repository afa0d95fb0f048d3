"""Exact nearest neighbor search.

A query's neighbors are its k nearest rows and all rows tied with the k-th. They come from a
candidate list, a matrix of lower bounds, or an exhaustive scan. Bounds only prune distance
computations, so all three methods find the same rows.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, nextafter
from cython.cimports.pyweka_meta.kernels.knn_distance import LANES, DistanceCalculator
from cython.cimports.pyweka_meta.kernels.knn_voting import VoteAccumulator


def link_copies(rows: cython.int[::1], table_size: cython.int):
    result = np.full(table_size, -1, np.int32), np.empty(rows.shape[0], np.int32)
    first_positions: cython.int[::1] = result[0]
    next_positions: cython.int[::1] = result[1]
    with cython.nogil:
        for position in range(rows.shape[0] - 1, -1, -1):
            next_positions[position] = first_positions[rows[position]]
            first_positions[rows[position]] = position
    return result


@cython.final
@cython.cclass
class NeighborSearch:
    calculator: DistanceCalculator
    k: cython.Py_ssize_t
    skip_identical: cython.bint
    hold_out: cython.bint
    rank_by_bounds: cython.bint
    first_positions: cython.int[::1]
    next_positions: cython.int[::1]

    # The state of the current query.
    excluded_position: cython.Py_ssize_t
    bounds_are_exact: cython.bint
    expands_copies: cython.bint
    pending_positions: cython.int[::1]
    pending_distances: cython.double[::1]
    pending_count: cython.Py_ssize_t
    batch_size: cython.Py_ssize_t
    neighbor_positions: cython.int[::1]
    neighbor_distances: cython.double[::1]
    neighbor_count: cython.Py_ssize_t
    kth_distance: cython.double
    # The maximum squared Euclidean distance of a neighbor.
    squared_radius: cython.double

    # The output: an accumulator, or else lists.
    accumulator: VoteAccumulator
    list_rows: cython.int[:, ::1]
    list_distances: cython.double[:, ::1]
    list_lengths: cython.int[::1]
    list_radii: cython.double[::1]

    def __init__(
        self,
        calculator: DistanceCalculator,
        first_positions,
        next_positions,
        *,
        k,
        skip_identical,
        hold_out,
        rank_by_bounds,
    ):
        self.calculator, self.k, self.skip_identical = calculator, k, skip_identical
        self.first_positions, self.next_positions = first_positions, next_positions
        self.hold_out, self.rank_by_bounds = hold_out, rank_by_bounds
        self.pending_positions = np.empty(self.k + LANES + 1, np.int32)
        self.pending_distances = np.empty(self.k + 2 * LANES + 1)
        self.neighbor_positions = np.empty(calculator.rows.shape[0] + 1, np.int32)
        self.neighbor_distances = np.empty(calculator.rows.shape[0] + 1)

    def set_accumulator(self, accumulator: VoteAccumulator):
        self.accumulator = accumulator

    def set_list_output(self, rows, distances, lengths, radii):
        self.list_rows, self.list_distances = rows, distances
        self.list_lengths, self.list_radii = lengths, radii

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def start_query(self, query: cython.Py_ssize_t) -> cython.void:
        self.calculator.set_query(query)
        self.neighbor_count, self.kth_distance, self.squared_radius = 0, INFINITY, INFINITY
        self.excluded_position = query if self.hold_out else -1
        # The first batch is just large enough to give a k-th distance.
        self.batch_size = self.k + self.hold_out
        self.bounds_are_exact, self.expands_copies = self.rank_by_bounds, True

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def add_candidate(self, position: cython.int, bound: cython.double) -> cython.void:
        """Queue a training row. The position -1 is ignored."""
        self.pending_positions[self.pending_count] = position
        self.pending_distances[self.pending_count] = bound
        self.pending_count += position >= 0
        if self.pending_count == self.batch_size:
            self.flush_pending()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def flush_pending(self) -> cython.void:
        """Insert the pending rows, with their copies, into the sorted neighbors."""
        pending_positions = cython.address(self.pending_positions[0])
        pending_distances = cython.address(self.pending_distances[0])
        positions = cython.address(self.neighbor_positions[0])
        distances = cython.address(self.neighbor_distances[0])
        size, count, k = self.pending_count, self.neighbor_count, self.k
        kth_distance = self.kth_distance
        if not self.bounds_are_exact:
            self.calculator.compute_distances(
                pending_positions, size, kth_distance, pending_distances
            )
        for i in range(size):
            position, distance = pending_positions[i], pending_distances[i]
            if distance > kth_distance or (self.skip_identical and distance == 0):
                continue
            if self.expands_copies and self.next_positions[position] >= 0:
                count = self.insert_copies(position, distance, count)
            elif position != self.excluded_position:
                index = count
                while index and distances[index - 1] > distance:
                    positions[index], distances[index] = positions[index - 1], distances[index - 1]
                    index -= 1
                positions[index], distances[index] = position, distance
                count += 1
            if count >= k:
                kth_distance = distances[k - 1]
                while distances[count - 1] > kth_distance:
                    count -= 1
        self.pending_count, self.batch_size = 0, LANES
        self.neighbor_count, self.kth_distance = count, kth_distance
        self.squared_radius = self.calculator.bound_squared_euclidean(kth_distance)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def insert_copies(
        self, first_position: cython.int, distance: cython.double, count: cython.Py_ssize_t
    ) -> cython.Py_ssize_t:
        """Insert all copies of a row with one shift, and return the new neighbor count."""
        positions = cython.address(self.neighbor_positions[0])
        distances = cython.address(self.neighbor_distances[0])
        copy_count: cython.Py_ssize_t = 0
        position = first_position
        # More than k copies displace every farther row, so the exact number is not needed.
        while position >= 0 and copy_count <= self.k:
            copy_count += position != self.excluded_position
            position = self.next_positions[position]
        displaces_rest: cython.bint = copy_count > self.k
        index = count
        while index and distances[index - 1] > distance:
            index -= 1
            if not displaces_rest:
                positions[index + copy_count] = positions[index]
                distances[index + copy_count] = distances[index]
        position = first_position
        while position >= 0:
            if position != self.excluded_position:
                positions[index], distances[index] = position, distance
                index += 1
            position = self.next_positions[position]
        return index if displaces_rest else count + copy_count

    def search_all_rows(self, queries: cython.int[::1]):
        with cython.nogil:
            for q in range(queries.shape[0]):
                self.start_query(queries[q])
                self.expands_copies = False
                for position in range(self.calculator.rows.shape[0]):
                    self.add_candidate(position, 0)
                self.flush_pending()
                self.finish_query(queries[q])

    def search_bounds(
        self,
        queries: cython.int[::1],
        candidate_rows: cython.int[::1],
        bounds: cython.float[:, :, ::1],
        group_minima: cython.float[:, ::1],
        initial_limits: cython.float[::1],
        unit: cython.double,
    ):
        group_count: cython.Py_ssize_t = group_minima.shape[1]
        with cython.nogil:
            for q in range(queries.shape[0]):
                self.start_query(queries[q])
                searched_limit: cython.double = -INFINITY
                limit: cython.double = initial_limits[q]
                while searched_limit < limit:
                    for group in range(group_count):
                        if group_minima[q, group] > limit:
                            continue
                        for i in range(bounds.shape[1]):
                            bound, candidate = bounds[q, i, group], i * group_count + group
                            in_range: cython.bint = (searched_limit < bound) & (bound <= limit)
                            if in_range and candidate < candidate_rows.shape[0]:
                                position = self.first_positions[candidate_rows[candidate]]
                                self.add_candidate(position, bound * unit)
                                limit = min(limit, self.squared_radius / unit)
                    self.flush_pending()
                    searched_limit, limit = limit, self.squared_radius / unit
                self.finish_query(queries[q])

    def search_lists(
        self,
        queries: cython.int[::1],
        list_indices: cython.int[::1],
        starts: cython.longlong[::1],
        rows: cython.int[::1],
        bounds: cython.double[::1],
        radii: cython.double[::1],
        outer_ranges: cython.double[:, ::1],
        inner_ranges: cython.double[:, ::1],
        is_squared_bound: cython.bint,
    ):
        result = np.empty((2, queries.shape[0]), np.int32)
        unanswered: cython.int[:, ::1] = result
        unanswered_counts = cython.declare(cython.Py_ssize_t[2], [0, 0])
        calculator: DistanceCalculator = self.calculator
        with cython.nogil:
            for q in range(queries.shape[0]):
                self.start_query(queries[q])
                list_index = list_indices[q]
                is_exact: cython.bint = not is_squared_bound
                is_valid: cython.bint = radii[list_index] > -1
                for j in range(calculator.columns.shape[0]):
                    column = calculator.columns[j]
                    if calculator.arity[column]:
                        continue
                    low, high = calculator.minimum[column], calculator.maximum[column]
                    outer_low, outer_high = outer_ranges[0, column], outer_ranges[1, column]
                    is_exact &= low == outer_low and high == outer_high
                    is_valid &= low <= inner_ranges[0, column] and high >= inner_ranges[1, column]
                    # Under ranges wider than the outer ones, a distance can be below its bound.
                    is_valid &= not (low < outer_low or high > outer_high)
                self.bounds_are_exact = is_exact
                rounding_factor: cython.double = 1 if is_exact else 1 + 1e-9
                i, end = starts[list_index], starts[list_index + 1] if is_valid else 0
                limit: cython.double = INFINITY
                while i < end and bounds[i] <= limit:
                    size: cython.Py_ssize_t = 0
                    capacity = self.batch_size
                    if is_exact and self.neighbor_count >= self.k:
                        capacity = self.k + LANES
                    # No branch on whether the fold has the row: it would often be mispredicted.
                    while i < end and size < capacity and bounds[i] <= limit:
                        position = self.first_positions[rows[i]]
                        self.pending_positions[size] = position
                        self.pending_distances[size] = bounds[i]
                        size, i = size + (position >= 0), i + 1
                    self.pending_count = size
                    self.flush_pending()
                    limit = self.squared_radius if is_squared_bound else self.kth_distance
                    limit *= rounding_factor
                if is_valid and limit <= radii[list_index]:
                    self.finish_query(queries[q])
                else:
                    cause: cython.int = not is_valid
                    unanswered[cause, unanswered_counts[cause]] = queries[q]
                    unanswered_counts[cause] += 1
        return result[0, : unanswered_counts[0]], result[1, : unanswered_counts[1]]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def finish_query(self, query: cython.Py_ssize_t) -> cython.void:
        if self.accumulator is None:
            self.write_list(query % self.list_rows.shape[0])
        else:
            positions = cython.address(self.neighbor_positions[0])
            distances = cython.address(self.neighbor_distances[0])
            self.accumulator.add_neighbors(query, positions, distances, self.neighbor_count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def write_list(self, slot: cython.Py_ssize_t) -> cython.void:
        length = self.neighbor_count
        radius = self.kth_distance if length < self.calculator.rows.shape[0] else INFINITY
        if length > self.list_rows.shape[1]:
            # The rows tied with the k-th exceed the capacity, so the list ends before them.
            radius = nextafter(self.kth_distance, -INFINITY)
            while length and self.neighbor_distances[length - 1] > radius:
                length -= 1
        self.list_lengths[slot], self.list_radii[slot] = length, radius
        for i in range(length):
            self.list_rows[slot, i] = self.calculator.rows[self.neighbor_positions[i]]
            self.list_distances[slot, i] = self.neighbor_distances[i]
