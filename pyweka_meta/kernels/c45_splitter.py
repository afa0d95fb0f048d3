"""Selects C4.5's test for one node, for J48, MLJ48, PART and LMT.

Nominal attributes and numeric ones with few values are counted into histograms. The others are
searched in the partitioner's sorted lists. For a sparse table, each node sorts its non-zero entries.
"""

import cython
import numpy as np
from cython.cimports.libc.math import M_LN2, NAN, fabs, log2
from cython.cimports.libc.stdlib import calloc, free
from cython.cimports.libc.string import memset
from cython.cimports.pyweka_meta.kernels.c45_criteria import (
    C45Criterion,
    CutSearch,
    Histograms,
    compute_term,
    evaluate_cut,
    get_cell_weight,
)
from cython.cimports.pyweka_meta.kernels.nodes import NodeBuffer
from cython.cimports.pyweka_meta.kernels.sorting import (
    compute_midpoint,
    compute_threshold,
    count_known,
    get_position,
    get_rank,
    pack_entry,
    sort_by_rank,
)
from cython.cimports.pyweka_meta.kernels.sparse_codes import NodeColumns
from cython.cimports.pyweka_meta.kernels.tree_partitioner import (
    Partitioner,
    Segment,
    get_distinct_values,
    get_missing_rank,
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _get_cell(
    splitter: C45Splitter, column: cython.int, rank: cython.Py_ssize_t
) -> cython.p_double:
    index = (splitter.first_cell[column] + rank) * splitter.criterion.stride
    return cython.address(splitter.histograms[index])


@cython.final
@cython.cclass
class C45Splitter:
    """Finds the test with the best gain ratio among those of at least average gain.

    Parameters
    ----------
    partitioner, criterion
        The growing rows, and the purity measure of their targets.
    list_of_column : array of shape (columns,)
        Each column's index among the partitioner's sorted lists, or -1 if it has a histogram.
    first_cell : array of shape (columns + 1,)
        The offset of each column's histogram, which has a cell for each rank.
    cells : array of shape (table rows, histograms)
        Each row's cell in each histogram. It has no columns for a sparse table.
    training_rows : array
        The table rows of the whole training set. They supply the thresholds, and their count
        decides which attributes are many-valued.
    min_weight, binary_splits, use_mdl, move_thresholds
        J48's options.
    """

    def __init__(
        self,
        partitioner: Partitioner,
        criterion: C45Criterion,
        *,
        list_of_column: cython.int[::1],
        first_cell: cython.int[::1],
        cells: cython.int[:, ::1],
        training_rows: cython.int[::1],
        min_weight: cython.double,
        binary_splits: cython.bint,
        use_mdl: cython.bint,
        move_thresholds: cython.bint,
    ) -> None:
        self.partitioner, self.criterion, self.training_rows = partitioner, criterion, training_rows
        self.list_of_column, self.first_cell, self.cells = list_of_column, first_cell, cells
        self.min_weight, self.binary_splits = min_weight, binary_splits
        self.use_mdl, self.move_thresholds = use_mdl, move_thresholds
        self.column_count = partitioner.arity.shape[0]
        self.evaluated_columns = np.arange(self.column_count + 1, dtype=np.int32)
        self.evaluated_count = self.column_count
        if partitioner.sparse_codes is not None:
            self.node_columns = NodeColumns(partitioner.sparse_codes, partitioner.rows)
            self.column_keys = np.empty((2, self.column_count + 1), np.int64)
        self.is_present = np.zeros(partitioner.distinct.shape[0] + self.column_count, np.uint8)
        max_stride: cython.Py_ssize_t = criterion.targets.statistic_count + 1
        self.histograms = np.empty((first_cell[self.column_count] + 1) * max_stride)
        candidates = calloc(self.column_count + 1, cython.sizeof(Candidate))
        if not candidates:
            raise MemoryError
        self.candidates = cython.cast(cython.pointer[Candidate], candidates)
        # Many-valued attributes are left out of the average gain, unless all are many-valued.
        averaged_count: cython.int = 0
        for column in range(self.column_count):
            arity = partitioner.arity[column]
            is_averaged: cython.bint = not arity or 0.3 * training_rows.shape[0] - arity > 1e-6
            self.candidates[column].is_averaged = is_averaged
            averaged_count += is_averaged
        if not averaged_count:
            for column in range(self.column_count):
                self.candidates[column].is_averaged = True

    def __dealloc__(self) -> None:
        free(self.candidates)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def can_split(self, nodes: NodeBuffer, node: cython.int) -> cython.bint:
        """Return whether a node is heavy and impure enough to search for a test."""
        is_heavy: cython.bint = 2 * self.min_weight - nodes.weight[node] <= 1e-6
        return is_heavy and nodes.count_node_errors(node) >= 1e-6

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def split_node(self, nodes: NodeBuffer, segment: Segment) -> cython.int:
        """Give the segment's node its test and children. Return the branch count; 0 for a leaf."""
        self.load_node(nodes, segment)
        if self.node_columns is not None:
            self.evaluate_sparse_columns(segment)
        else:
            for column in range(self.column_count):
                self.evaluate_column(column, segment)
        column = self.select_column()
        if column < 0:
            return 0
        if not self.partitioner.arity[column]:
            nodes.split_node(segment.node, column, self.select_threshold(column), 2)
        elif self.binary_splits:
            nodes.split_node(segment.node, column, self.candidates[column].low_rank, 2)
        else:
            nodes.split_node(segment.node, column, NAN, self.partitioner.arity[column])
        return nodes.branch_count[segment.node]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def load_node(self, nodes: NodeBuffer, segment: Segment) -> cython.void:
        rows, self.node_weight = self.partitioner.get_rows(segment), nodes.weight[segment.node]
        self.criterion.load_node(
            rows, cython.address(nodes.counts[segment.node, 0]), self.node_weight
        )
        if not self.cells.shape[1]:
            return
        counts, cells = cython.address(self.histograms[0]), cython.address(self.cells[0, 0])
        cell_count: cython.Py_ssize_t = self.first_cell[self.column_count]
        memset(counts, 0, cell_count * self.criterion.stride * cython.sizeof(cython.double))
        histograms = Histograms(
            counts, cells, cython.address(self.partitioner.rows[0]), self.cells.shape[1]
        )
        self.criterion.fill_histograms(rows, histograms)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def select_column(self) -> cython.int:
        """Return the column of the best candidate, or -1."""
        gain_sum: cython.double = 0
        averaged_count: cython.int = 0
        for j in range(self.evaluated_count):
            column = self.evaluated_columns[j]
            gain = self.candidates[column].gain
            if gain == gain and self.candidates[column].is_averaged:
                gain_sum += gain
                averaged_count += 1
        if not averaged_count:
            return -1
        min_gain = gain_sum / averaged_count - 1e-3
        best_column: cython.int = -1
        best_ratio: cython.double = 0
        for j in range(self.evaluated_count):
            column = self.evaluated_columns[j]
            ratio = self.candidates[column].gain_ratio
            if self.candidates[column].gain >= min_gain and ratio - best_ratio > 1e-6:
                best_column, best_ratio = column, ratio
        return best_column

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def evaluate_column(self, column: cython.int, segment: Segment) -> cython.void:
        """Set the criterion's ``known`` cell, and from it the column's candidate."""
        known, missing_rank = self.criterion.known, get_missing_rank(self.partitioner, column)
        count: cython.Py_ssize_t = segment.end - segment.start
        known_count: cython.Py_ssize_t = count
        entries: cython.p_longlong = cython.NULL
        if self.list_of_column[column] >= 0:
            entries = cython.address(
                self.partitioner.sorted_entries[self.list_of_column[column], segment.start]
            )
            known_count = self.subtract_missing_rows(entries, count, missing_rank)
        else:
            missing = _get_cell(self, column, missing_rank)
            for slot in range(self.criterion.stride):
                known[slot] = self.criterion.totals[slot] - missing[slot]
            if not self.partitioner.arity[column] and get_cell_weight(self.criterion, missing) > 0:
                for i in range(segment.start, segment.end):
                    row = self.partitioner.rows[self.partitioner.positions[i]]
                    known_count -= self.partitioner.codes[column, row] == missing_rank
        self.candidates[column].gain = NAN
        known_weight = get_cell_weight(self.criterion, known)
        if self.partitioner.arity[column]:
            self.evaluate_nominal(column, known_weight)
        else:
            self.evaluate_numeric(column, known_weight, entries, known_count, 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def evaluate_sparse_columns(self, segment: Segment) -> cython.void:
        """Evaluate only the columns whose non-zero rows are heavy enough to fill a branch."""
        rows = self.partitioner.get_rows(segment)
        self.node_columns.count_entries(rows.positions, rows.weights, rows.count)
        # Without a minimum weight, even a constant nominal column counts in the average gain.
        needs_all: cython.bint = self.min_weight <= 0
        self.evaluated_count = 0
        for j in range(self.column_count if needs_all else self.node_columns.touched_count):
            column: cython.int = j if needs_all else self.node_columns.touched_columns[j]
            weight, min_side = self.node_columns.weights[column], self.min_weight
            if not self.partitioner.arity[column]:
                min_side = min(self.compute_min_side(self.node_weight - weight), 25)
            if weight > min_side - 2e-6:
                self.column_keys[0, self.evaluated_count] = pack_entry(column, 0)
                self.evaluated_count += 1
        keys = cython.address(self.column_keys[0, 0])
        sort_by_rank(
            keys, cython.address(self.column_keys[1, 0]), self.evaluated_count, self.column_count
        )
        columns = cython.address(self.evaluated_columns[0])
        for j in range(self.evaluated_count):
            columns[j] = get_rank(keys[j])
        self.node_columns.gather_entries(rows.positions, rows.count, columns, self.evaluated_count)
        entries = cython.address(self.node_columns.entries[0])
        for j in range(self.evaluated_count):
            count = self.node_columns.counts[columns[j]]
            self.evaluate_sparse_column(columns[j], entries, count, rows.count - count)
            entries += count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def evaluate_sparse_column(
        self,
        column: cython.int,
        entries: cython.p_longlong,
        count: cython.Py_ssize_t,
        zero_count: cython.Py_ssize_t,
    ) -> cython.void:
        """Set a column's candidate from its non-zero ``entries``."""
        missing_rank, stride = get_missing_rank(self.partitioner, column), self.criterion.stride
        sort_by_rank(entries, cython.address(self.partitioner.scratch[0]), count, missing_rank)
        known_count = self.subtract_missing_rows(entries, count, missing_rank)
        known_weight = get_cell_weight(self.criterion, self.criterion.known)
        self.candidates[column].gain = NAN
        # The first cell of the histogram is that of the zeros, for a numeric column too.
        zeros = _get_cell(self, column, 0)
        memset(
            zeros, 0, cython.sizeof(cython.double) * max(self.partitioner.arity[column], 1) * stride
        )
        for slot in range(stride):
            zeros[slot] = self.criterion.known[slot]
        for i in range(known_count):
            position = get_position(entries[i])
            weight = self.criterion.weight_of_row[position]
            self.criterion.add_row(zeros, position, -weight)
            if self.partitioner.arity[column]:
                self.criterion.add_row(
                    _get_cell(self, column, get_rank(entries[i])), position, weight
                )
        if self.partitioner.arity[column]:
            self.evaluate_nominal(column, known_weight)
        else:
            self.evaluate_numeric(column, known_weight, entries, known_count, zero_count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def search_sparse(
        self,
        search: CutSearch,
        column: cython.int,
        entries: cython.p_longlong,
        count: cython.Py_ssize_t,
    ) -> CutSearch:
        """Search the sorted non-zero ``entries``, moving all zeros to the left in one step."""
        zero_rank, zeros = (
            self.partitioner.sparse_codes.zero_codes[column],
            _get_cell(self, column, 0),
        )
        left = self.criterion.left
        negative_count: cython.Py_ssize_t = 0
        while negative_count < count and get_rank(entries[negative_count]) < zero_rank:
            negative_count += 1
        previous_rank: cython.int = -1
        for i in range(count + 1):
            entry: cython.longlong = pack_entry(zero_rank, 0)
            if i != negative_count:
                entry = entries[i if i < negative_count else i - 1]
            if previous_rank >= 0 and get_rank(entry) != previous_rank:
                evaluate_cut(self.criterion, cython.address(search), previous_rank, get_rank(entry))
            previous_rank = get_rank(entry)
            if i == negative_count:
                for slot in range(self.criterion.slot_count):
                    left[slot] += zeros[slot]
                search.left_weight += get_cell_weight(self.criterion, zeros)
            else:
                weight = self.criterion.weight_of_row[get_position(entry)]
                self.criterion.add_row(left, get_position(entry), weight)
                search.left_weight += weight
        return search

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def subtract_missing_rows(
        self, entries: cython.p_longlong, count: cython.Py_ssize_t, missing_rank: cython.int
    ) -> cython.Py_ssize_t:
        """Set the criterion's ``known`` cell from sorted entries, and return their known count."""
        known, known_count = self.criterion.known, count_known(entries, count, missing_rank)
        for slot in range(self.criterion.stride):
            known[slot] = self.criterion.totals[slot]
        for i in range(count - 1, known_count - 1, -1):
            position = get_position(entries[i])
            self.criterion.add_row(known, position, -self.criterion.weight_of_row[position])
        return known_count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def evaluate_nominal(self, column: cython.int, known_weight: cython.double) -> cython.void:
        if self.binary_splits:
            self.evaluate_binary(column, known_weight)
        else:
            self.evaluate_multiway(column, known_weight)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_min_side(self, known_weight: cython.double) -> cython.double:
        """Return the least weight on each side of a numeric cut."""
        min_side = 0.1 * known_weight / self.criterion.targets.statistic_count
        return self.min_weight if min_side - self.min_weight < 1e-6 else min(min_side, 25)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def evaluate_multiway(self, column: cython.int, known_weight: cython.double) -> cython.void:
        """Evaluate the split with a branch for each label."""
        label_count, first = self.partitioner.arity[column], _get_cell(self, column, 0)
        stride: cython.Py_ssize_t = self.criterion.stride
        heavy_count: cython.int = 0
        for label in range(label_count):
            weight = get_cell_weight(self.criterion, first + label * stride)
            heavy_count += weight > self.min_weight - 1e-6
            if heavy_count == 2:
                break
        else:
            return
        purity: cython.double = 0
        terms: cython.double = 0
        for label in range(label_count):
            weight = get_cell_weight(self.criterion, first + label * stride)
            if weight > 0:
                purity += self.criterion.compute_purity(first + label * stride, weight)
                terms += compute_term(weight, self.criterion.table)
        node_purity = self.criterion.compute_purity(self.criterion.known, known_weight)
        gain = self.candidates[column].gain = (purity - node_purity) / self.criterion.scale
        self.candidates[column].gain_ratio = self.compute_gain_ratio(gain, terms, known_weight)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def evaluate_binary(self, column: cython.int, known_weight: cython.double) -> cython.void:
        """Evaluate each label against the others, and keep the best gain ratio."""
        candidate, table = self.candidates + column, self.criterion.table
        known, others = self.criterion.known, self.criterion.left
        node_purity = self.criterion.compute_purity(known, known_weight)
        for label in range(self.partitioner.arity[column]):
            cell = _get_cell(self, column, label)
            weight = get_cell_weight(self.criterion, cell)
            other_weight = known_weight - weight
            if min(weight, other_weight) <= self.min_weight - 1e-6:
                continue
            if candidate.gain != candidate.gain:
                candidate.gain = candidate.gain_ratio = 0
            for slot in range(self.criterion.slot_count):
                others[slot] = known[slot] - cell[slot]
            purity = self.criterion.compute_purity(cell, weight)
            purity += self.criterion.compute_purity(others, other_weight)
            gain = (purity - node_purity) / self.criterion.scale
            terms = compute_term(weight, table) + compute_term(other_weight, table)
            ratio = self.compute_gain_ratio(gain, terms, known_weight)
            if label == 0 or ratio - candidate.gain_ratio > 1e-6:
                candidate.gain, candidate.gain_ratio, candidate.low_rank = gain, ratio, label

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def evaluate_numeric(
        self,
        column: cython.int,
        known_weight: cython.double,
        entries: cython.p_longlong,
        count: cython.Py_ssize_t,
        zero_count: cython.Py_ssize_t,
    ) -> cython.void:
        """Find the cut of greatest gain in ``entries`` or, if that is NULL, in the histogram.

        ``zero_count`` further rows of a sparse table have the value 0, and no entry.
        """
        min_side = self.compute_min_side(known_weight)
        if 2 * min_side - (count + zero_count) > 1e-6:
            return
        node_purity = self.criterion.compute_purity(self.criterion.known, known_weight)
        search: CutSearch = CutSearch(
            values=get_distinct_values(self.partitioner, column),
            known_weight=known_weight,
            min_side_weight=min_side - 1e-6,
            margin=1e-6 * self.criterion.scale,
            left_weight=0,
            best_purity=node_purity,
            best_left_weight=0,
            cut_count=0,
            low_rank=0,
            high_rank=0,
            use_mdl=self.use_mdl,
        )
        for slot in range(self.criterion.slot_count):
            self.criterion.left[slot] = 0
        if zero_count:
            search = self.search_sparse(search, column, entries, count)
        elif entries:
            search = self.criterion.search_sorted(search, entries, count)
        else:
            search = self.search_histogram(search, column)
        gain = (search.best_purity - node_purity) / self.criterion.scale
        if self.use_mdl and gain > 0:
            gain -= log2(search.cut_count) / self.node_weight
        if gain >= 1e-6:
            terms = compute_term(search.best_left_weight, self.criterion.table)
            terms += compute_term(known_weight - search.best_left_weight, self.criterion.table)
            candidate = self.candidates + column
            candidate.gain = gain
            candidate.gain_ratio = self.compute_gain_ratio(gain, terms, known_weight)
            candidate.low_rank, candidate.high_rank = search.low_rank, search.high_rank

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def search_histogram(self, search: CutSearch, column: cython.int) -> CutSearch:
        previous_rank: cython.int = -1
        left, cell = self.criterion.left, _get_cell(self, column, 0)
        for rank in range(get_missing_rank(self.partitioner, column)):
            weight = get_cell_weight(self.criterion, cell)
            if weight > 0:
                if previous_rank >= 0:
                    evaluate_cut(self.criterion, cython.address(search), previous_rank, rank)
                for slot in range(self.criterion.slot_count):
                    left[slot] += cell[slot]
                search.left_weight += weight
                previous_rank = rank
            cell += self.criterion.stride
        return search

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_gain_ratio(
        self, gain: cython.double, branch_terms: cython.double, known_weight: cython.double
    ) -> cython.double:
        """Divide by the split information, in which missing values count as one more branch."""
        table, weight = self.criterion.table, self.node_weight
        missing_term = compute_term(weight - known_weight, table)
        information = (compute_term(weight, table) - branch_terms - missing_term) / M_LN2
        if known_weight <= 1e-6 or fabs(information) < 1e-6:
            return 0
        return gain * weight / information

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def select_threshold(self, column: cython.int) -> cython.double:
        """Return the cut's midpoint, lowered to a value of the training set if so configured."""
        values, candidate = get_distinct_values(self.partitioner, column), self.candidates + column
        low, high = candidate.low_rank, candidate.high_rank
        if not self.move_thresholds:
            return compute_threshold(values[low], values[high])
        is_present = cython.address(self.is_present[self.partitioner.value_starts[column] + column])
        if high > low + 1 and not candidate.has_presence:
            candidate.has_presence = True
            rows, row_count = cython.address(self.training_rows[0]), self.training_rows.shape[0]
            if self.node_columns is None:
                codes = cython.address(self.partitioner.codes[column, 0])
            else:
                codes = self.partitioner.sparse_codes.load_column(
                    column, rows, cython.NULL, row_count
                )
            for i in range(row_count):
                is_present[codes[rows[i]]] = True
        midpoint, threshold = compute_midpoint(values[low], values[high]), values[low]
        for rank in range(low + 1, high):
            if values[rank] > midpoint:
                break
            if is_present[rank]:
                threshold = values[rank]
        return threshold
