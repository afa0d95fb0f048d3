"""The split criteria of DecisionStump, REPTree, RandomTree and supervised discretization.

These compare gains exactly, so every sum runs in Weka's order.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, M_LN2, fabs
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.pyweka_meta.kernels.entropy import (
    XlogxTable,
    approximate_xlogx,
    bound_xlogx_error,
    compute_xlogx,
    create_xlogx_table,
)
from cython.cimports.pyweka_meta.kernels.sorting import get_position, get_rank
from cython.cimports.pyweka_meta.kernels.tree_partitioner import WeightedRows
from cython.cimports.pyweka_meta.kernels.tree_targets import (
    SQUARES,
    SUM,
    WEIGHT,
    ClassTargets,
    NumericTargets,
    Targets,
)

from pyweka_meta.kernels.entropy import get_xlogx_values


@cython.cclass
class GainCriterion:
    """Holds one candidate split, and measures its gain. Abstract.

    ``cells[branch * width + slot]`` is a branch's value of the target statistic
    ``statistic_of_slot[slot]``. ``has_exact_sums`` says that no value is missing and that sums do
    not depend on the row order.
    """

    def __init__(
        self,
        targets: Targets,
        weights: np.ndarray,
        max_branch_count: cython.Py_ssize_t,
        has_exact_sums: cython.bint,
    ) -> None:
        self.targets, self.width = targets, targets.statistic_count
        self.weight_of_row, self.has_exact_sums = weights.copy(), has_exact_sums
        self.cells = np.zeros(max_branch_count * self.width)
        self.statistic_of_slot = np.arange(self.width, dtype=np.int32)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def clear_branches(self, branch_count: cython.int) -> cython.void:
        memset(
            cython.address(self.cells[0]),
            0,
            cython.sizeof(cython.double) * branch_count * self.width,
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def load_node(self, rows: WeightedRows) -> cython.void:
        """Restrict the criterion to the rows of one node, with their weights there."""
        for i in range(rows.count):
            self.weight_of_row[rows.positions[i]] = rows.weights[i]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sum_counts(self, counts: cython.p_const_double) -> cython.double:
        """Return the weight of a node with the statistics ``counts``."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_loss(self, counts: cython.p_const_double, rows: WeightedRows) -> cython.double:
        """Return a node's training loss as a leaf."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def is_pure(self, loss: cython.double, weight: cython.double) -> cython.bint:
        """Return whether a node's loss is too small to split it."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_rows(self, entries: Entries, branch: cython.int) -> cython.void:
        """Add all entries to one branch."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_rows_by_rank(self, entries: Entries) -> cython.void:
        """Add each entry to the branch that its rank gives."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def get_weight(self, branch: cython.int) -> cython.double:
        """Return the weight of one branch."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_impurity(self, branch_count: cython.int) -> cython.double:
        """Return the impurity of the union of the branches."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_split_impurity(self, branch_count: cython.int) -> cython.double:
        """Return the impurity that remains after the split."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_completed_gain(
        self, missing: Entries, shares: cython.p_const_double, branch_count: cython.int
    ) -> cython.double:
        """Distribute the rows with a missing value, and return the gain of the split."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def select_cut_range(
        self,
        entries: Entries,
        max_rank: cython.int,
        min_gain: cython.double,
        impurity: cython.double,
    ) -> cython.Py_ssize_t:
        """Shorten the unsorted entries of branch 1 to a range of ranks, and return their count.

        The range has both neighbors of the best cut, unless its gain is below ``min_gain``. The
        rows below the range move to branch 0.
        """
        return entries.count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_best_cut(
        self, entries: Entries, branch_count: cython.int, impurity: cython.double
    ) -> cython.Py_ssize_t:
        """Move the best prefix of the sorted entries from branch 1 to branch 0.

        Returns its length, or 0 if there is no cut. Sets ``best_gain`` to ``impurity`` minus the
        split impurity. The first cut wins a tie.
        """


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _compute_term(x: cython.double, table: XlogxTable, is_integer: cython.bint) -> cython.double:
    return (
        table.values[cython.cast(cython.Py_ssize_t, x)] if is_integer else compute_xlogx(x, table)
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _approximate_term(
    x: cython.double, table: XlogxTable, is_integer: cython.bint
) -> cython.double:
    return (
        table.values[cython.cast(cython.Py_ssize_t, x)]
        if is_integer
        else approximate_xlogx(x, table)
    )


@cython.cclass
class InformationGain(GainCriterion):
    """The impurity is the entropy of the classes, in bits."""

    def __init__(
        self,
        targets: ClassTargets,
        weights: np.ndarray,
        max_branch_count: cython.Py_ssize_t,
        has_exact_sums: cython.bint,
    ) -> None:
        super().__init__(targets, weights, max_branch_count, has_exact_sums)
        row_count, total_weight = len(weights), weights.sum()
        self.labels, self.slot_of_row = targets.labels, np.array(targets.labels)
        self.slot_of_class = np.empty(self.width, np.int32)
        self.buffers = np.zeros((3, self.width))
        self.histogram = np.empty(MAX_BOUNDARIES * self.width, np.int32)
        self.cut_scores, self.cut_sizes = np.empty(row_count + 1), np.empty(row_count + 1, np.int32)
        self.has_integer_counts = has_exact_sums and total_weight <= 4 * row_count
        self.xlogx_values = get_xlogx_values(
            int(total_weight) if self.has_integer_counts else row_count
        )
        self.table = create_xlogx_table(self.xlogx_values)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def load_node(self, rows: WeightedRows) -> cython.void:
        # Absent classes get no slot. They would add exactly 0 to every sum.
        slot_of_class = cython.address(self.slot_of_class[0])
        memset(slot_of_class, 0, self.targets.statistic_count * cython.sizeof(cython.int))
        for i in range(rows.count):
            slot_of_class[self.labels[rows.positions[i]]] = 1
        width: cython.int = 0
        for c in range(self.targets.statistic_count):
            self.statistic_of_slot[width] = c
            slot_of_class[c], width = width, width + slot_of_class[c]
        self.width = width
        for i in range(rows.count):
            position = rows.positions[i]
            self.weight_of_row[position] = rows.weights[i]
            self.slot_of_row[position] = slot_of_class[self.labels[position]]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sum_counts(self, counts: cython.p_const_double) -> cython.double:
        total: cython.double = 0
        for c in range(self.targets.statistic_count):
            total += counts[c]
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_loss(self, counts: cython.p_const_double, rows: WeightedRows) -> cython.double:
        total: cython.double = 0
        largest: cython.double = 0
        for c in range(self.targets.statistic_count):
            total, largest = total + counts[c], max(largest, counts[c])
        return total - largest

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def is_pure(self, loss: cython.double, weight: cython.double) -> cython.bint:
        return fabs(loss) < 1e-6

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_rows(self, entries: Entries, branch: cython.int) -> cython.void:
        cells = cython.address(self.cells[branch * self.width])
        for i in range(entries.count):
            position = get_position(entries.items[i])
            cells[self.slot_of_row[position]] += self.weight_of_row[position]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_rows_by_rank(self, entries: Entries) -> cython.void:
        width: cython.Py_ssize_t = self.width
        for i in range(entries.count):
            position, branch = get_position(entries.items[i]), get_rank(entries.items[i])
            self.cells[branch * width + self.slot_of_row[position]] += self.weight_of_row[position]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def get_weight(self, branch: cython.int) -> cython.double:
        total: cython.double = 0
        for slot in range(self.width):
            total += self.cells[cython.cast(cython.Py_ssize_t, branch) * self.width + slot]
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_impurity(self, branch_count: cython.int) -> cython.double:
        width: cython.Py_ssize_t = self.width
        terms: cython.double = 0
        total: cython.double = 0
        for slot in range(width):
            weight: cython.double = 0
            for branch in range(branch_count):
                weight += self.cells[branch * width + slot]
            terms -= _compute_term(weight, self.table, self.has_integer_counts)
            total += weight
        if fabs(total) < 1e-6:
            return 0
        return (terms + compute_xlogx(total, self.table)) / (total * M_LN2)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_split_impurity(self, branch_count: cython.int) -> cython.double:
        cells = cython.address(self.cells[0])
        terms: cython.double = 0
        total: cython.double = 0
        for _ in range(branch_count):
            weight: cython.double = 0
            for slot in range(self.width):
                terms += _compute_term(cells[slot], self.table, self.has_integer_counts)
                weight += cells[slot]
            terms -= _compute_term(weight, self.table, self.has_integer_counts)
            total += weight
            cells += self.width
        return 0 if fabs(total) < 1e-6 else -terms / (total * M_LN2)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_completed_gain(
        self, missing: Entries, shares: cython.p_const_double, branch_count: cython.int
    ) -> cython.double:
        width: cython.Py_ssize_t = self.width
        for i in range(missing.count):
            position = get_position(missing.items[i])
            cells, weight = (
                cython.address(self.cells[self.slot_of_row[position]]),
                self.weight_of_row[position],
            )
            for branch in range(branch_count):
                cells[branch * width] += shares[branch] * weight
        return self.compute_impurity(branch_count) - self.compute_split_impurity(branch_count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_best_cut(
        self, entries: Entries, branch_count: cython.int, impurity: cython.double
    ) -> cython.Py_ssize_t:
        size = 2 * self.width * cython.sizeof(cython.double)
        cells, best_cells = cython.address(self.cells[0]), cython.address(self.buffers[0, 0])
        weight = self.get_weight(0) + self.get_weight(1)
        min_score: cython.double = -INFINITY
        cut_count = self.scan_cuts(entries, weight, cython.address(min_score))
        # Only the cuts within the running sum's error of the best one get the exact sum.
        min_score -= (
            1e-10 * (weight + fabs(_approximate_term(weight, self.table, self.has_integer_counts)))
            + 1e-12
        )
        min_score -= 0 if self.has_integer_counts else 2 * bound_xlogx_error(2 * weight)
        left_size: cython.Py_ssize_t = 0
        best_size: cython.Py_ssize_t = 0
        self.best_gain = -INFINITY
        for i in range(cut_count):
            if self.cut_scores[i] > min_score:
                self.move_left(entries.items + left_size, self.cut_sizes[i] - left_size)
                left_size = self.cut_sizes[i]
                gain = impurity - self.compute_split_impurity(branch_count)
                if gain > self.best_gain:
                    self.best_gain, best_size = gain, left_size
                    memcpy(best_cells, cells, size)
        if 0 < best_size < left_size:
            memcpy(cells, best_cells, size)
        return best_size

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def select_cut_range(
        self,
        entries: Entries,
        max_rank: cython.int,
        min_gain: cython.double,
        impurity: cython.double,
    ) -> cython.Py_ssize_t:
        """Bound the gain within each of a few buckets of ranks, from one histogram.

        Merging sets never makes them purer, so no cut within a bucket scores above the rows on
        its left plus the rows on its right (Elomaa and Rousu, 1999).
        """
        items, count, width = (
            entries.items,
            entries.count,
            cython.cast(cython.Py_ssize_t, self.width),
        )
        max_bucket_count: cython.Py_ssize_t = min(
            MAX_BOUNDARIES - 1 if count > 2000 else 64, count // 3, 3 * count // width
        )
        if not self.has_integer_counts or max_bucket_count < 8:
            return count
        first_rank: cython.int = 0
        rank_span: cython.int = max_rank - 1
        if rank_span >= max_bucket_count:
            low, high = items[0], items[0]
            for i in range(count):
                low, high = min(low, items[i]), max(high, items[i])
            first_rank, rank_span = get_rank(low), get_rank(high) - get_rank(low)
        shift: cython.int = 0
        while rank_span >> shift >= max_bucket_count:
            shift += 1
        bucket_count: cython.Py_ssize_t = (rank_span >> shift) + 1
        # Row b of the histogram ends up with the class counts of the buckets before b.
        histogram, slot_of_row = (
            cython.address(self.histogram[0]),
            cython.address(self.slot_of_row[0]),
        )
        weight_of_row = cython.address(self.weight_of_row[0])
        memset(histogram, 0, (bucket_count + 1) * width * cython.sizeof(cython.int))
        for i in range(count):
            position, bucket = get_position(items[i]), get_rank(items[i]) - first_rank >> shift
            histogram[(bucket + 1) * width + slot_of_row[position]] += cython.cast(
                cython.int, weight_of_row[position]
            )
        left_scores = cython.declare(cython.double[MAX_BOUNDARIES])
        right_scores = cython.declare(cython.double[MAX_BOUNDARIES])
        min_score = self.score_boundaries(bucket_count, left_scores, right_scores)
        weight = self.get_weight(1)
        min_score = max(min_score, (min_gain - impurity) * weight * M_LN2)
        min_score -= 1e-9 * (weight + self.table.values[cython.cast(cython.Py_ssize_t, weight)])
        first: cython.Py_ssize_t = bucket_count
        last: cython.Py_ssize_t = -1
        for b in range(bucket_count):
            bound = left_scores[b] + right_scores[b + 1]
            if not shift:
                # A bucket of one rank is needed only for the cuts at its two ends.
                bound = max(
                    left_scores[b] + right_scores[b], left_scores[b + 1] + right_scores[b + 1]
                )
            if bound >= min_score:
                first, last = min(first, b), b
        if last < 0:
            return 0
        for slot in range(width):
            self.cells[slot] = histogram[first * width + slot]
            self.cells[width + slot] -= histogram[first * width + slot]
        selected_count: cython.Py_ssize_t = 0
        for i in range(count):
            entry = items[selected_count] = items[i]
            offset = cython.cast(cython.size_t, (get_rank(entry) - first_rank >> shift) - first)
            selected_count += offset <= cython.cast(cython.size_t, last - first)
        return selected_count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score_boundaries(
        self,
        bucket_count: cython.Py_ssize_t,
        left_scores: cython.p_double,
        right_scores: cython.p_double,
    ) -> cython.double:
        """Accumulate the histogram, score both sides of each boundary, and return the best sum."""
        counts, xlogx = cython.address(self.histogram[0]), self.table.values
        width: cython.Py_ssize_t = self.width
        for i in range(bucket_count * width):
            counts[width + i] += counts[i]
        totals = counts + bucket_count * width
        best: cython.double = -INFINITY
        for b in range(bucket_count + 1):
            left_terms: cython.double = 0
            right_terms: cython.double = 0
            left_weight: cython.Py_ssize_t = 0
            right_weight: cython.Py_ssize_t = 0
            for slot in range(width):
                left: cython.Py_ssize_t = counts[slot]
                right: cython.Py_ssize_t = totals[slot] - left
                left_terms, right_terms = left_terms + xlogx[left], right_terms + xlogx[right]
                left_weight, right_weight = left_weight + left, right_weight + right
            left_scores[b] = left_terms - xlogx[left_weight]
            right_scores[b] = right_terms - xlogx[right_weight]
            best = max(best, left_scores[b] + right_scores[b])
            counts += width
        return best

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def move_left(self, entries: cython.p_longlong, count: cython.Py_ssize_t) -> cython.void:
        left, right = cython.address(self.cells[0]), cython.address(self.cells[self.width])
        for i in range(count):
            position = get_position(entries[i])
            slot, weight = self.slot_of_row[position], self.weight_of_row[position]
            left[slot] += weight
            right[slot] -= weight

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scan_cuts(
        self, entries: Entries, weight: cython.double, max_score: cython.p_double
    ) -> cython.Py_ssize_t:
        """Fill ``cut_sizes``, and ``cut_scores`` by a running sum. Return the number of cuts."""
        items, count = entries.items, entries.count
        rank_span: cython.Py_ssize_t = (
            get_rank(items[count - 1]) - get_rank(items[0]) if count else 0
        )
        if not rank_span:
            return 0
        left, right = cython.address(self.buffers[0, 0]), cython.address(self.buffers[1, 0])
        slot_terms, scores = cython.address(self.buffers[2, 0]), cython.address(self.cut_scores[0])
        slot_of_row, weight_of_row = (
            cython.address(self.slot_of_row[0]),
            cython.address(self.weight_of_row[0]),
        )
        table, is_integer, sizes = (
            self.table,
            self.has_integer_counts,
            cython.address(self.cut_sizes[0]),
        )
        has_few_cuts: cython.bint = rank_span * self.width < count // 2
        for slot in range(self.width):
            left[slot], right[slot] = self.cells[slot], self.cells[self.width + slot]
            slot_terms[slot] = _approximate_term(left[slot], table, is_integer)
            slot_terms[slot] += _approximate_term(right[slot], table, is_integer)
        terms: cython.double = 0
        left_weight = self.get_weight(0)
        cut_count: cython.Py_ssize_t = 0
        for i in range(count - 1):
            position = get_position(items[i])
            slot, row_weight = slot_of_row[position], weight_of_row[position]
            left[slot] += row_weight
            right[slot] -= row_weight
            left_weight += row_weight
            is_cut: cython.int = get_rank(items[i]) != get_rank(items[i + 1])
            if has_few_cuts:
                if not is_cut:
                    continue
                terms = 0
                for slot in range(self.width):
                    terms += _approximate_term(left[slot], table, is_integer)
                    terms += _approximate_term(right[slot], table, is_integer)
            else:
                term = _approximate_term(left[slot], table, is_integer)
                term += _approximate_term(right[slot], table, is_integer)
                terms += term - slot_terms[slot]
                slot_terms[slot] = term
            side_terms = _approximate_term(left_weight, table, is_integer)
            side_terms += _approximate_term(weight - left_weight, table, is_integer)
            scores[cut_count], sizes[cut_count] = terms - side_terms, i + 1
            cut_count += is_cut
        best: cython.double = -INFINITY
        for i in range(cut_count):
            best = max(best, scores[i])
        max_score[0] = best
        return cut_count


Moments = cython.struct(total=cython.double, squares=cython.double, weight=cython.double)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _compute_scatter(
    total: cython.double, squares: cython.double, weight: cython.double
) -> cython.double:
    """Return the weighted sum of squared deviations from the mean."""
    return squares - total * total / weight if weight > 0 else 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_moments(
    cell: cython.p_double, y: cython.double, share: cython.double, weight: cython.double
) -> cython.void:
    cell[SUM] += share * y * weight
    cell[SQUARES] += share * y * y * weight
    cell[WEIGHT] += share * weight


@cython.final
@cython.cclass
class VarianceReduction(GainCriterion):
    """The impurity is the weighted sum of squared deviations from the mean.

    A node with a variance below ``min_variance`` is pure. A cut's search adds (y * y) * w if
    ``square_first``, as Weka's stump does, and otherwise y * (y * w), as its trees do.
    """

    y: cython.double[::1]
    min_variance: cython.double
    square_first: cython.bint
    # The statistics of the rows of the last cut search, before any moved.
    cut_totals: cython.double[3]
    has_cut: cython.bint

    def __init__(
        self,
        targets: NumericTargets,
        weights: np.ndarray,
        max_branch_count: cython.Py_ssize_t,
        has_exact_sums: cython.bint,
        *,
        min_variance: cython.double = 0,
        square_first: cython.bint = False,
    ) -> None:
        super().__init__(targets, weights, max_branch_count, has_exact_sums)
        self.y, self.min_variance, self.square_first = targets.y, min_variance, square_first

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sum_counts(self, counts: cython.p_const_double) -> cython.double:
        return counts[WEIGHT]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_loss(self, counts: cython.p_const_double, rows: WeightedRows) -> cython.double:
        recount: cython.double[3] = [0, 0, 0]
        self.targets.count_rows(rows, recount)
        return _compute_scatter(recount[SUM], recount[SQUARES], recount[WEIGHT])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def is_pure(self, loss: cython.double, weight: cython.double) -> cython.bint:
        return loss / weight < self.min_variance

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_rows(self, entries: Entries, branch: cython.int) -> cython.void:
        cell = cython.declare(cython.double[3])
        memcpy(cell, cython.address(self.cells[3 * branch]), 3 * cython.sizeof(cython.double))
        for i in range(entries.count):
            position = get_position(entries.items[i])
            _add_moments(cell, self.y[position], 1, self.weight_of_row[position])
        memcpy(cython.address(self.cells[3 * branch]), cell, 3 * cython.sizeof(cython.double))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_rows_by_rank(self, entries: Entries) -> cython.void:
        self.has_cut = False
        for i in range(entries.count):
            position, branch = get_position(entries.items[i]), get_rank(entries.items[i])
            _add_moments(
                cython.address(self.cells[3 * branch]),
                self.y[position],
                1,
                self.weight_of_row[position],
            )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def get_weight(self, branch: cython.int) -> cython.double:
        return self.cells[3 * branch + WEIGHT]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sum_branches(self, branch_count: cython.int, totals: cython.p_double) -> cython.void:
        for slot in range(3):
            totals[slot] = 0
            for branch in range(branch_count):
                totals[slot] += self.cells[3 * branch + slot]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_impurity(self, branch_count: cython.int) -> cython.double:
        totals = cython.declare(cython.double[3])
        self.sum_branches(branch_count, totals)
        return _compute_scatter(totals[SUM], totals[SQUARES], totals[WEIGHT])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_split_impurity(self, branch_count: cython.int) -> cython.double:
        total: cython.double = 0
        for branch in range(branch_count):
            cell = cython.address(self.cells[3 * branch])
            total += _compute_scatter(cell[SUM], cell[SQUARES], cell[WEIGHT])
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_completed_gain(
        self, missing: Entries, shares: cython.p_const_double, branch_count: cython.int
    ) -> cython.double:
        totals = cython.declare(cython.double[3])
        if self.has_cut:
            memcpy(totals, self.cut_totals, 3 * cython.sizeof(cython.double))
        else:
            self.sum_branches(branch_count, totals)
        for i in range(missing.count):
            position = get_position(missing.items[i])
            y, weight = self.y[position], self.weight_of_row[position]
            _add_moments(totals, y, 1, weight)
            for branch in range(branch_count):
                _add_moments(cython.address(self.cells[3 * branch]), y, shares[branch], weight)
        impurity = _compute_scatter(totals[SUM], totals[SQUARES], totals[WEIGHT])
        return impurity - self.compute_split_impurity(branch_count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_best_cut(
        self, entries: Entries, branch_count: cython.int, impurity: cython.double
    ) -> cython.Py_ssize_t:
        cells = cython.address(self.cells[0])
        memcpy(self.cut_totals, cells + 3, 3 * cython.sizeof(cython.double))
        self.has_cut = True
        left, right = (
            Moments(cells[SUM], cells[SQUARES], cells[WEIGHT]),
            Moments(cells[3 + SUM], cells[3 + SQUARES], cells[3 + WEIGHT]),
        )
        other_scatter: cython.double = 0
        if branch_count == 3:
            other_scatter = _compute_scatter(cells[6 + SUM], cells[6 + SQUARES], cells[6 + WEIGHT])
        best_scatter: cython.double = INFINITY
        best_size: cython.Py_ssize_t = 0
        for i in range(entries.count - 1):
            position = get_position(entries.items[i])
            y, weight = self.y[position], self.weight_of_row[position]
            square = y * y * weight if self.square_first else y * (y * weight)
            left = Moments(left.total + y * weight, left.squares + square, left.weight + weight)
            right = Moments(right.total - y * weight, right.squares - square, right.weight - weight)
            if get_rank(entries.items[i]) == get_rank(entries.items[i + 1]):
                continue
            scatter = _compute_scatter(left.total, left.squares, left.weight)
            scatter += _compute_scatter(right.total, right.squares, right.weight)
            if scatter + other_scatter < best_scatter:
                best_scatter, best_size = scatter + other_scatter, i + 1
                cells[SUM], cells[SQUARES], cells[WEIGHT] = left.total, left.squares, left.weight
                cells[3 + SUM], cells[3 + SQUARES] = right.total, right.squares
                cells[3 + WEIGHT] = right.weight
        self.best_gain = impurity - best_scatter
        return best_size
