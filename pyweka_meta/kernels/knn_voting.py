"""Turns a query's sorted neighbors into predictions or hold-one-out errors."""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, fabs, sqrt

UNIFORM = cython.declare(cython.int, 0)
INVERSE_DISTANCE = cython.declare(cython.int, 1)
EARLIEST_ONLY = cython.declare(cython.int, 3)


@cython.final
@cython.cclass
class VoteAccumulator:
    def __init__(
        self,
        y,
        weights,
        *,
        class_count,
        attribute_count,
        weighting,
        squared_distances,
        default_prediction,
    ):
        self.y, self.weights, self.class_count = y, weights, class_count
        self.attribute_count, self.votes = attribute_count or 1, np.empty(class_count or 1)
        self.weighting, self.squared_distances = weighting, squared_distances
        self.default_prediction, self.errors = default_prediction, None

    def set_prediction_output(self, predictions, k_values):
        self.predictions, self.k_values = predictions, k_values

    def set_error_output(self, errors, multiplicities, squared_error):
        self.errors, self.multiplicities = errors, multiplicities
        self.squared_error = squared_error

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_neighbors(
        self,
        query: cython.Py_ssize_t,
        positions: cython.p_int,
        distances: cython.p_double,
        count: cython.Py_ssize_t,
    ) -> cython.void:
        """Process the ``count`` neighbors of ``query``, which are sorted by distance."""
        self.reset_votes()
        if self.errors is not None:
            self.add_hold_out_errors(query, positions, distances, count)
        elif self.weighting == EARLIEST_ONLY:
            earliest = positions[0]
            for i in range(count):
                earliest = min(earliest, positions[i])
            for c in range(self.class_count):
                self.predictions[0, query, c] = c == self.y[earliest]
        else:
            self.write_predictions(query, positions, distances, count)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def reset_votes(self) -> cython.void:
        self.votes[:] = 1.0 / self.y.shape[0] if self.class_count else 0
        self.total = cython.cast(cython.double, self.class_count) / self.y.shape[0]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def scale_distance(self, distance: cython.double) -> cython.double:
        # The root is squared again, because that rounding merges ties as in Weka.
        root = sqrt(distance) if self.squared_distances else distance
        return sqrt(root * root / self.attribute_count)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_vote_factor(self, scaled_distance: cython.double) -> cython.double:
        if self.weighting == UNIFORM:
            return 1
        if self.weighting == INVERSE_DISTANCE:
            return 1 / (scaled_distance + 0.001)
        return max(1 - scaled_distance, 0)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def add_vote(self, position: cython.int, factor: cython.double) -> cython.void:
        vote = factor * self.weights[position]
        self.total += vote
        if self.class_count:
            self.votes[cython.cast(cython.int, self.y[position])] += vote
        else:
            self.votes[0] += self.y[position] * vote

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def get_output(self, index: cython.Py_ssize_t) -> cython.double:
        return self.votes[index] / self.total if self.total > 0 else self.default_prediction

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def write_predictions(
        self,
        query: cython.Py_ssize_t,
        positions: cython.p_int,
        distances: cython.p_double,
        count: cython.Py_ssize_t,
    ) -> cython.void:
        """Write one prediction for each of ``k_values``, once the k-th row's ties have voted."""
        previous_distance: cython.double = NAN
        factor: cython.double = 1
        i: cython.Py_ssize_t = 0
        for k_index in range(self.k_values.shape[0]):
            while i < count and (i < self.k_values[k_index] or distances[i] == previous_distance):
                if self.weighting != UNIFORM and distances[i] != previous_distance:
                    factor = self.compute_vote_factor(self.scale_distance(distances[i]))
                previous_distance = distances[i]
                self.add_vote(positions[i], factor)
                i += 1
            for c in range(self.votes.shape[0]):
                self.predictions[k_index, query, c] = self.get_output(c)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def add_error(
        self,
        query: cython.Py_ssize_t,
        leader: cython.int,
        start: cython.Py_ssize_t,
        end: cython.Py_ssize_t,
    ) -> cython.void:
        """Add the error of the current votes to ``errors[start:end]``."""
        error: cython.double = leader != self.y[query]
        if not self.class_count:
            error = fabs(self.get_output(0) - self.y[query])
            error *= error if self.squared_error else 1
        if error:
            error *= self.multiplicities[query]
            for k_index in range(start, end):
                self.errors[k_index] += error

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def is_independent_of_k(self, positions: cython.p_int, count: cython.Py_ssize_t) -> cython.bint:
        """Return whether every k predicts the nearest row's class.

        That holds if the leading run of that class outweighs all rows of the other classes,
        because a vote's factor never increases with distance.
        """
        nearest_class = self.y[positions[0]]
        margin: cython.double = 0
        i: cython.Py_ssize_t = 0
        while i < count and self.y[positions[i]] == nearest_class:
            margin += 0.999 * self.weights[positions[i]]
            i += 1
        while i < count and margin > 0:
            is_other_class: cython.int = self.y[positions[i]] != nearest_class
            margin -= is_other_class * self.weights[positions[i]]
            i += 1
        return margin > 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_hold_out_errors(
        self,
        query: cython.Py_ssize_t,
        positions: cython.p_int,
        distances: cython.p_double,
        count: cython.Py_ssize_t,
    ) -> cython.void:
        """Add the query's error under every k, unless it is the same for all of them."""
        if self.class_count and count:
            first_factor = self.compute_vote_factor(self.scale_distance(distances[0]))
            # A smaller first vote could be lost in rounding against the prior.
            is_significant: cython.bint = first_factor * self.weights[positions[0]] > 1e-9
            if is_significant and self.is_independent_of_k(positions, count):
                return
        votes = cython.address(self.votes[0])
        previous_distance: cython.double = NAN
        previous_scaled: cython.double = INFINITY
        factor: cython.double = 1
        leader: cython.int = 0
        scored_count: cython.Py_ssize_t = 0
        for i in range(count):
            if distances[i] != previous_distance:
                previous_distance, scaled = distances[i], self.scale_distance(distances[i])
                if scaled != previous_scaled:
                    self.add_error(query, leader, scored_count, i)
                    scored_count, previous_scaled = i, scaled
                    factor = self.compute_vote_factor(scaled)
            self.add_vote(positions[i], factor)
            if self.class_count:
                c: cython.int = cython.cast(cython.int, self.y[positions[i]])
                wins_tie: cython.bint = (votes[c] == votes[leader]) & (c < leader)
                leader = c if (votes[c] > votes[leader]) | wins_tie else leader
        self.add_error(query, leader, scored_count, self.errors.shape[0])
