"""What a tree predicts: each kind of target gives a node's statistics, prediction and loss."""

import cython
from cython.cimports.pyweka_meta.kernels.nodes import find_majority
from cython.cimports.pyweka_meta.kernels.tree_partitioner import WeightedRows


@cython.cclass
class Targets:
    """The targets of a set of rows, indexed by position. Abstract."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def count_rows(self, rows: WeightedRows, counts: cython.p_double) -> cython.double:
        """Add the statistics of ``rows`` to ``counts``, and return their weight."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_prediction(
        self, counts: cython.p_const_double, tolerance: cython.double
    ) -> cython.double:
        """Return what a leaf with the statistics ``counts`` predicts."""
        return find_majority(counts, self.statistic_count, tolerance)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sum_losses(self, rows: WeightedRows, prediction: cython.double) -> cython.double:
        """Return the weighted loss of ``prediction`` on ``rows``."""


@cython.cclass
class ClassTargets(Targets):
    """Class indices. The statistics are class weights, and the loss is 0-1."""

    def __init__(self, labels: cython.int[::1], class_count: cython.int) -> None:
        self.labels, self.statistic_count = labels, class_count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def count_rows(self, rows: WeightedRows, counts: cython.p_double) -> cython.double:
        total: cython.double = 0
        for i in range(rows.count):
            total += rows.weights[i]
            counts[self.labels[rows.positions[i]]] += rows.weights[i]
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sum_losses(self, rows: WeightedRows, prediction: cython.double) -> cython.double:
        total: cython.double = 0
        for i in range(rows.count):
            total += rows.weights[i] * (self.labels[rows.positions[i]] != prediction)
        return total


@cython.cclass
class CreditTargets(Targets):
    """For meta decision trees: ``credit[position, learner]`` is 1 where the learner is correct."""

    def __init__(self, credit: cython.double[:, ::1]) -> None:
        self.credit, self.statistic_count = credit, credit.shape[1]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def count_rows(self, rows: WeightedRows, counts: cython.p_double) -> cython.double:
        total: cython.double = 0
        for i in range(rows.count):
            total += rows.weights[i]
            for learner in range(self.statistic_count):
                counts[learner] += rows.weights[i] * self.credit[rows.positions[i], learner]
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sum_losses(self, rows: WeightedRows, prediction: cython.double) -> cython.double:
        total: cython.double = 0
        learner = cython.cast(cython.int, prediction)
        for i in range(rows.count):
            total += rows.weights[i] * (1 - self.credit[rows.positions[i], learner])
        return total


@cython.cclass
class NumericTargets(Targets):
    """Numbers. The statistics are SUM, SQUARES and WEIGHT, and the loss is the squared error."""

    def __init__(self, y: cython.double[::1]) -> None:
        self.y, self.statistic_count = y, 3

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def count_rows(self, rows: WeightedRows, counts: cython.p_double) -> cython.double:
        total: cython.double = 0
        for i in range(rows.count):
            y, weight = self.y[rows.positions[i]], rows.weights[i]
            counts[SUM] += y * weight
            counts[SQUARES] += y * y * weight
            total += weight
        counts[WEIGHT] += total
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_prediction(
        self, counts: cython.p_const_double, tolerance: cython.double
    ) -> cython.double:
        return counts[SUM] / counts[WEIGHT]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sum_losses(self, rows: WeightedRows, prediction: cython.double) -> cython.double:
        total: cython.double = 0
        for i in range(rows.count):
            error = prediction - self.y[rows.positions[i]]
            total += error * error * rows.weights[i]
        return total
