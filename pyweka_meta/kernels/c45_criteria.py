"""The purity measures of C4.5's splitter: entropy for J48, and accuracy for meta decision trees.

A split's gain is the purity of its branches minus that of the node, divided by ``scale``.
"""

import cython
import numpy as np
from cython.cimports.libc.math import M_LN2, log
from cython.cimports.pyweka_meta.kernels.entropy import (
    approximate_xlogx,
    bound_xlogx_error,
    create_xlogx_table,
)
from cython.cimports.pyweka_meta.kernels.sorting import get_position, get_rank
from cython.cimports.pyweka_meta.kernels.tree_partitioner import WeightedRows
from cython.cimports.pyweka_meta.kernels.tree_targets import ClassTargets, CreditTargets, Targets

from pyweka_meta.kernels.entropy import get_xlogx_values

# Added to a purity, indexed by whether the cut is valid.
CUT_PENALTY = cython.declare(cython.double[2], [-1e300, 0])


@cython.cclass
class C45Criterion:
    """Measures the purity of sets of rows at one node. Abstract.

    A cell summarizes a set of rows in ``stride`` numbers: ``slot_count`` counts, and possibly
    more. Those from ``weight_slot`` on sum to its weight. ``totals`` is the node's cell. For the
    current attribute, ``known`` is the cell of the known values and ``left`` that of a cut's left.
    """

    def __init__(self, targets: Targets, row_count: cython.Py_ssize_t) -> None:
        self.targets = targets
        self.xlogx_values = get_xlogx_values(row_count)
        self.table = create_xlogx_table(self.xlogx_values)
        self.weight_of_row = np.empty(row_count + 1)
        self.buffers = np.empty((5, targets.statistic_count + 1))
        self.totals, self.known = (
            cython.address(self.buffers[0, 0]),
            cython.address(self.buffers[1, 0]),
        )
        self.left = cython.address(self.buffers[2, 0])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def load_node(
        self, rows: WeightedRows, counts: cython.p_const_double, weight: cython.double
    ) -> cython.void:
        """Set the cell layout, ``totals``, ``scale`` and ``weight_of_row`` for a node."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def fill_histograms(self, rows: WeightedRows, histograms: Histograms) -> cython.void:
        """Add each row to its cell of each histogram."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_row(
        self, cell: cython.p_double, position: cython.int, weight: cython.double
    ) -> cython.void:
        """Add one row to ``cell``."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_purity(self, cell: cython.p_const_double, weight: cython.double) -> cython.double:
        """Return the purity of ``cell``, whose weight is ``weight``."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_cut_purity(
        self, left_weight: cython.double, known_weight: cython.double
    ) -> cython.double:
        """Return the purity of ``left`` plus that of the rest of ``known``."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def search_sorted(
        self, search: CutSearch, entries: cython.p_const_longlong, count: cython.Py_ssize_t
    ) -> CutSearch:
        """Find the best cut of the sorted ``entries``, starting with an empty ``left``."""


@cython.final
@cython.cclass
class AccuracyCriterion(C45Criterion):
    """The purity is the best learner's weight of correct rows. A cell's last slot is its weight."""

    credit: cython.double[:, ::1]

    def __init__(self, targets: CreditTargets) -> None:
        super().__init__(targets, targets.credit.shape[0])
        self.credit = targets.credit
        self.slot_count = self.weight_slot = targets.statistic_count
        self.stride = self.slot_count + 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def load_node(
        self, rows: WeightedRows, counts: cython.p_const_double, weight: cython.double
    ) -> cython.void:
        for slot in range(self.slot_count):
            self.totals[slot] = counts[slot]
        self.totals[self.weight_slot] = self.scale = weight
        for i in range(rows.count):
            self.weight_of_row[rows.positions[i]] = rows.weights[i]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def fill_histograms(self, rows: WeightedRows, histograms: Histograms) -> cython.void:
        for i in range(rows.count):
            cells = histograms.cells + histograms.rows[rows.positions[i]] * histograms.width
            for j in range(histograms.width):
                cell = histograms.counts + cython.cast(cython.Py_ssize_t, cells[j]) * self.stride
                self.add_row(cell, rows.positions[i], rows.weights[i])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_row(
        self, cell: cython.p_double, position: cython.int, weight: cython.double
    ) -> cython.void:
        for slot in range(self.slot_count):
            cell[slot] += weight * self.credit[position, slot]
        cell[self.weight_slot] += weight

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_purity(self, cell: cython.p_const_double, weight: cython.double) -> cython.double:
        purity: cython.double = 0
        for slot in range(self.slot_count):
            purity = max(purity, cell[slot])
        return purity

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_cut_purity(
        self, left_weight: cython.double, known_weight: cython.double
    ) -> cython.double:
        right_purity: cython.double = 0
        for slot in range(self.slot_count):
            right_purity = max(right_purity, self.known[slot] - self.left[slot])
        return right_purity + self.compute_purity(self.left, left_weight)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def search_sorted(
        self, search: CutSearch, entries: cython.p_const_longlong, count: cython.Py_ssize_t
    ) -> CutSearch:
        for i in range(count - 1):
            position = get_position(entries[i])
            self.add_row(self.left, position, self.weight_of_row[position])
            search.left_weight += self.weight_of_row[position]
            evaluate_cut(
                self, cython.address(search), get_rank(entries[i]), get_rank(entries[i + 1])
            )
        return search


@cython.final
@cython.cclass
class EntropyCriterion(C45Criterion):
    """The purity is sum(n ln n) over the classes, minus the same term of their total.

    Each node renumbers its classes into slots, leaving out the absent ones.
    """

    labels: cython.int[::1]
    slot_of_row: cython.int[::1]
    # The slot of each class, and a cut's left and right counts.
    integer_buffers: cython.int[:, ::1]
    purities: cython.double[::1]
    has_unit_weights: cython.bint

    def __init__(self, targets: ClassTargets) -> None:
        row_count = targets.labels.shape[0]
        super().__init__(targets, row_count)
        self.labels = targets.labels
        self.slot_of_row, self.purities = np.empty(row_count + 1, np.int32), np.empty(row_count + 1)
        self.integer_buffers = np.empty((3, targets.statistic_count), np.int32)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def load_node(
        self, rows: WeightedRows, counts: cython.p_const_double, weight: cython.double
    ) -> cython.void:
        slot_of_class = cython.address(self.integer_buffers[0, 0])
        slot_count: cython.int = 0
        for c in range(self.targets.statistic_count):
            # A class of weight 0 can share any slot.
            slot_of_class[c] = 0
            if counts[c] > 0:
                slot_of_class[c], self.totals[slot_count] = slot_count, counts[c]
                slot_count += 1
        self.slot_count = self.stride = slot_count
        self.scale = weight * M_LN2
        has_unit_weights: cython.bint = True
        for i in range(rows.count):
            position, row_weight = rows.positions[i], rows.weights[i]
            self.weight_of_row[position] = row_weight
            self.slot_of_row[position] = slot_of_class[self.labels[position]]
            has_unit_weights &= row_weight == 1
        self.has_unit_weights = has_unit_weights
        self.table.size = -1 if has_unit_weights else self.xlogx_values.shape[0]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def fill_histograms(self, rows: WeightedRows, histograms: Histograms) -> cython.void:
        stride: cython.Py_ssize_t = self.stride
        for i in range(rows.count):
            position, weight = rows.positions[i], rows.weights[i]
            cells = histograms.cells + histograms.rows[position] * histograms.width
            counts = histograms.counts + self.slot_of_row[position]
            for j in range(histograms.width):
                counts[cells[j] * stride] += weight

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_row(
        self, cell: cython.p_double, position: cython.int, weight: cython.double
    ) -> cython.void:
        cell[self.slot_of_row[position]] += weight

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_purity(self, cell: cython.p_const_double, weight: cython.double) -> cython.double:
        table = self.table
        terms: cython.double = 0
        for slot in range(self.slot_count):
            terms += compute_term(cell[slot], table)
        return terms - compute_term(weight, table)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_cut_purity(
        self, left_weight: cython.double, known_weight: cython.double
    ) -> cython.double:
        left, known, table = self.left, self.known, self.table
        terms: cython.double = 0
        for slot in range(self.slot_count):
            terms += compute_term(left[slot], table) + compute_term(known[slot] - left[slot], table)
        right_weight = known_weight - left_weight
        return terms - (compute_term(left_weight, table) + compute_term(right_weight, table))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def search_sorted(
        self, search: CutSearch, entries: cython.p_const_longlong, count: cython.Py_ssize_t
    ) -> CutSearch:
        if self.has_unit_weights:
            scan = self.scan_unit_weights(search, entries, count)
        else:
            scan = self.scan_any_weights(search, entries, count)
        search.cut_count = scan.cut_count
        max_gain = scan.max_purity + scan.error - search.best_purity
        if search.use_mdl and max_gain <= log(scan.cut_count):
            return search
        return self.refine_best_cut(search, entries, scan)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scan_unit_weights(
        self, search: CutSearch, entries: cython.p_const_longlong, count: cython.Py_ssize_t
    ) -> PurityScan:
        """Fill ``purities`` exactly. Counts index the table, so no step needs a branch."""
        xlogx, slot_of_row = self.table.values, cython.address(self.slot_of_row[0])
        left, right = (
            cython.address(self.integer_buffers[1, 0]),
            cython.address(self.integer_buffers[2, 0]),
        )
        purities, values = cython.address(self.purities[0]), search.values
        for slot in range(self.slot_count):
            left[slot], right[slot] = 0, cython.cast(cython.int, self.known[slot])
        min_size: cython.Py_ssize_t = (
            cython.cast(cython.Py_ssize_t, search.min_side_weight + 1) or 1
        )
        terms: cython.double = search.best_purity + xlogx[count]
        scan: PurityScan = PurityScan(search.best_purity, 0, min_size - 1, count - min_size, 0)
        for i in range(count - min_size):
            slot = slot_of_row[get_position(entries[i])]
            left_count: cython.Py_ssize_t = left[slot]
            right_count: cython.Py_ssize_t = right[slot]
            left[slot], right[slot] = left_count + 1, right_count - 1
            left_step = xlogx[left_count + 1] - xlogx[left_count]
            terms += left_step + (xlogx[right_count - 1] - xlogx[right_count])
            if i + 1 >= min_size:
                is_valid = is_separated(values, get_rank(entries[i]), get_rank(entries[i + 1]))
                purity = terms - (xlogx[i + 1] + xlogx[count - i - 1]) + CUT_PENALTY[is_valid]
                purities[i], scan.cut_count = purity, scan.cut_count + is_valid
                scan.max_purity = max(scan.max_purity, purity)
        return scan

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scan_any_weights(
        self, search: CutSearch, entries: cython.p_const_longlong, count: cython.Py_ssize_t
    ) -> PurityScan:
        """Fill ``purities`` by approximate logarithms.

        The error bound also covers the terms below 1e-6 that ``compute_term`` drops.
        """
        table, purities, known = self.table, cython.address(self.purities[0]), self.known
        left, slot_terms = cython.address(self.buffers[3, 0]), cython.address(self.buffers[4, 0])
        terms: cython.double = 0
        for slot in range(self.slot_count):
            left[slot], slot_terms[slot] = 0, approximate_xlogx(known[slot], table)
            terms += slot_terms[slot]
        error = bound_xlogx_error(2 * search.known_weight) + 3e-5 * (self.slot_count + 1)
        scan: PurityScan = PurityScan(search.best_purity, error, 0, count - 1, 0)
        for i in range(count - 1):
            position = get_position(entries[i])
            slot, weight = self.slot_of_row[position], self.weight_of_row[position]
            moved = left[slot] + weight
            term = approximate_xlogx(moved, table) + approximate_xlogx(known[slot] - moved, table)
            terms += term - slot_terms[slot]
            left[slot], slot_terms[slot] = moved, term
            search.left_weight += weight
            right_term = approximate_xlogx(search.known_weight - search.left_weight, table)
            side_terms = approximate_xlogx(search.left_weight, table) + right_term
            is_valid = is_valid_cut(
                cython.address(search), get_rank(entries[i]), get_rank(entries[i + 1])
            )
            purity = terms - side_terms + CUT_PENALTY[is_valid]
            purities[i], scan.cut_count = purity, scan.cut_count + is_valid
            scan.max_purity = max(scan.max_purity, purity)
        return scan

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def refine_best_cut(
        self, search: CutSearch, entries: cython.p_const_longlong, scan: PurityScan
    ) -> CutSearch:
        """Evaluate exactly the scanned cuts that could be the best."""
        purities = cython.address(self.purities[0])
        first, last = scan.start, scan.start - 1
        min_purity = scan.max_purity - 1000 * search.margin - 2 * scan.error
        running_max = max(min_purity, search.best_purity)
        for i in range(scan.start, scan.end):
            if purities[i] > min_purity:
                # A cut that exceeds all earlier ones by more than the margin replaces any of them.
                first = i if purities[i] - running_max > search.margin + 2 * scan.error else first
                running_max, last = max(running_max, purities[i]), i
        left_count: cython.Py_ssize_t = 0
        for i in range(first, last + 1):
            if purities[i] + scan.error - search.best_purity <= search.margin:
                continue
            if self.has_unit_weights:
                search.left_weight, purity = i + 1, purities[i]
            else:
                for j in range(left_count, i + 1):
                    position = get_position(entries[j])
                    self.add_row(self.left, position, self.weight_of_row[position])
                    search.left_weight += self.weight_of_row[position]
                left_count = i + 1
                purity = self.compute_cut_purity(search.left_weight, search.known_weight)
            update_best_cut(
                cython.address(search), purity, get_rank(entries[i]), get_rank(entries[i + 1])
            )
        return search
