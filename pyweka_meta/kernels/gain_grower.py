"""The splitters and the grower of REPTree and RandomTree."""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, nextafter
from cython.cimports.libc.string import memcpy
from cython.cimports.pyweka_meta.kernels.gain_criteria import Entries, GainCriterion
from cython.cimports.pyweka_meta.kernels.java_random import JavaRandom
from cython.cimports.pyweka_meta.kernels.nodes import NodeBuffer
from cython.cimports.pyweka_meta.kernels.sorting import (
    compute_midpoint,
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
    SegmentStack,
    WeightedRows,
    get_distinct_values,
    get_missing_rank,
)

# A test with at most this many labels keeps its empty branches, which is faster than a lookup.
MAX_DENSE_LABELS = cython.declare(cython.int, 16)

# A numeric split cuts between low_rank and high_rank. The arrays have a value or row per branch.
Split = cython.struct(
    column=cython.int,
    branch_count=cython.int,
    low_rank=cython.int,
    high_rank=cython.int,
    gain=cython.double,
    shares=cython.p_double,
    labels=cython.p_int,
)


@cython.cclass
class GainSplitter:
    """Evaluates attributes at a node, and keeps the best split with a gain above ``min_gain``.

    Subclasses choose the attributes, and supply their rows in ``known`` and ``missing``.
    """

    partitioner: Partitioner
    criterion: GainCriterion
    min_gain: cython.double
    # Below this known weight, missing values are shared equally.
    min_known_weight: cython.double
    buffers: cython.longlong[:, ::1]
    known: Entries
    missing: Entries
    candidate: Split
    best: Split
    shares: cython.double[:, ::1]
    labels: cython.int[:, ::1]
    best_cells: cython.double[::1]
    # With exact sums, the node's statistics by slot and its impurity serve every attribute.
    node_cells: cython.double[::1]
    node_impurity: cython.double

    def __init__(
        self, partitioner: Partitioner, criterion: GainCriterion, min_gain: cython.double
    ) -> None:
        self.partitioner, self.criterion, self.min_gain = partitioner, criterion, min_gain
        max_branch_count = partitioner.shares.shape[0]
        self.buffers = np.empty((2, partitioner.row_count + 1), np.int64)
        self.shares = np.empty((2, max_branch_count))
        self.labels = np.empty((2, max_branch_count), np.int32)
        self.candidate.shares, self.best.shares = (
            cython.address(self.shares[0, 0]),
            cython.address(self.shares[1, 0]),
        )
        self.candidate.labels, self.best.labels = (
            cython.address(self.labels[0, 0]),
            cython.address(self.labels[1, 0]),
        )
        self.best_cells = np.empty(criterion.cells.shape[0])
        self.node_cells = np.empty(criterion.width)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_split(self, segment: Segment) -> cython.bint:
        """Set ``best`` and ``best_cells`` for the loaded node. Return whether to split it."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def get_loss_rows(self, segment: Segment) -> WeightedRows:
        """Return the node's rows in the order in which its loss is summed."""
        return self.partitioner.get_rows(segment)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def load_node(self, segment: Segment, counts: cython.p_double) -> cython.void:
        self.criterion.load_node(self.partitioner.get_rows(segment))
        self.best.column, self.best.gain = -1, self.min_gain
        if self.criterion.has_exact_sums:
            for slot in range(self.criterion.width):
                self.node_cells[slot] = counts[self.criterion.statistic_of_slot[slot]]
                self.criterion.cells[slot] = self.node_cells[slot]
            self.node_impurity = self.criterion.compute_impurity(1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def gather_entries(self, column: cython.int, segment: Segment) -> cython.void:
        """Fill ``known`` and ``missing`` in the node's row order."""
        codes, rows = (
            self.partitioner.get_codes(column, segment),
            cython.address(self.partitioner.rows[0]),
        )
        positions, count = (
            cython.address(self.partitioner.positions[segment.start]),
            segment.end - segment.start,
        )
        known, missing = cython.address(self.buffers[0, 0]), cython.address(self.buffers[1, 0])
        missing_rank = get_missing_rank(self.partitioner, column)
        missing_count: cython.Py_ssize_t = 0
        if self.criterion.has_exact_sums:
            for i in range(count):
                known[i] = pack_entry(codes[rows[positions[i]]], positions[i])
        else:
            for i in range(count):
                rank = codes[rows[positions[i]]]
                known[i - missing_count] = missing[missing_count] = pack_entry(rank, positions[i])
                missing_count += rank == missing_rank
        self.known = Entries(known, count - missing_count)
        self.missing = Entries(missing, missing_count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def use_sorted_entries(
        self, column: cython.int, entries: cython.p_longlong, count: cython.Py_ssize_t
    ) -> cython.void:
        known_count = count_known(entries, count, get_missing_rank(self.partitioner, column))
        self.known = Entries(entries, known_count)
        self.missing = Entries(entries + known_count, count - known_count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def evaluate_numeric(
        self, column: cython.int, is_sorted: cython.bint, wins_tie: cython.bint
    ) -> cython.void:
        """Evaluate the best cut of the ``known`` entries."""
        width, items, impurity = self.criterion.width, self.known.items, self.node_impurity
        if self.criterion.has_exact_sums:
            for slot in range(width):
                self.criterion.cells[slot] = 0
                self.criterion.cells[width + slot] = self.node_cells[slot]
        if not is_sorted:
            max_rank = get_missing_rank(self.partitioner, column)
            count = self.criterion.select_cut_range(self.known, max_rank, self.best.gain, impurity)
            if not count:
                return
            self.known.count = count
            sort_by_rank(items, cython.address(self.partitioner.scratch[0]), count, max_rank)
        if not self.known.count or get_rank(items[0]) == get_rank(items[self.known.count - 1]):
            return
        if not self.criterion.has_exact_sums:
            self.criterion.clear_branches(2)
            self.criterion.add_rows(self.known, 1)
            impurity = self.criterion.compute_impurity(2)
        self.evaluate_cuts(column, impurity, wins_tie)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def evaluate_cuts(
        self, column: cython.int, impurity: cython.double, wins_tie: cython.bint
    ) -> cython.void:
        """Evaluate the best cut of the sorted ``known`` entries, which the criterion has in branch 1."""
        items = self.known.items
        left_size = self.criterion.find_best_cut(self.known, 2, impurity)
        if not left_size or (
            self.criterion.has_exact_sums and self.criterion.best_gain < self.best.gain
        ):
            return
        self.candidate.column, self.candidate.branch_count = column, 2
        self.candidate.low_rank = get_rank(items[left_size - 1])
        self.candidate.high_rank = get_rank(items[left_size])
        self.complete_candidate(wins_tie)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def evaluate_nominal(
        self, column: cython.int, branch_count: cython.int, wins_tie: cython.bint
    ) -> cython.void:
        """Evaluate the split in which the rank of a ``known`` entry is its branch."""
        if not self.known.count:
            return
        self.criterion.clear_branches(branch_count)
        self.criterion.add_rows_by_rank(self.known)
        self.candidate.column, self.candidate.branch_count = column, branch_count
        self.complete_candidate(wins_tie)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def complete_candidate(self, wins_tie: cython.bint) -> cython.void:
        """Distribute the ``missing`` entries, and keep the candidate if it is the best."""
        branch_count, shares = self.candidate.branch_count, self.candidate.shares
        if self.missing.count:
            self.compute_shares()
        if self.criterion.has_exact_sums:
            gain = self.node_impurity - self.criterion.compute_split_impurity(branch_count)
        else:
            gain = self.criterion.compute_completed_gain(self.missing, shares, branch_count)
        if gain > self.best.gain or (wins_tie and gain == self.best.gain):
            if not self.missing.count:
                self.compute_shares()
            self.candidate.gain = gain
            self.best, self.candidate = self.candidate, self.best
            size = cython.sizeof(cython.double) * branch_count * self.criterion.width
            memcpy(
                cython.address(self.best_cells[0]), cython.address(self.criterion.cells[0]), size
            )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_shares(self) -> cython.void:
        branch_count, shares = self.candidate.branch_count, self.candidate.shares
        total: cython.double = 0
        for branch in range(branch_count):
            shares[branch] = self.criterion.get_weight(branch)
            total += shares[branch]
        has_weight: cython.bint = total > 0 and total >= self.min_known_weight
        for branch in range(branch_count):
            shares[branch] = shares[branch] / total if has_weight else 1.0 / branch_count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_threshold(self) -> cython.double:
        """Return the best split's threshold, or NaN for a nominal test."""
        if self.partitioner.arity[self.best.column]:
            return NAN
        values = get_distinct_values(self.partitioner, self.best.column)
        low, high = values[self.best.low_rank], values[self.best.high_rank]
        midpoint = compute_midpoint(low, high)
        # These trees test "less than", and the shared storage tests "at most".
        return nextafter(midpoint if midpoint > low else high, -INFINITY)


@cython.final
@cython.cclass
class BestSplitter(GainSplitter):
    """REPTree's splitter. It evaluates every attribute, the numeric ones in presorted lists.

    The best split is rejected unless two of its branches weigh at least ``min_weight``.
    With ``read_nonzeros``, which needs a sparse table and exact sums, it uses no lists.
    """

    min_weight: cython.double
    node_columns: NodeColumns
    nonzero_columns: cython.int[::1]

    def __init__(
        self,
        partitioner: Partitioner,
        criterion: GainCriterion,
        *,
        min_gain: cython.double,
        min_weight: cython.double,
        read_nonzeros: cython.bint,
    ) -> None:
        super().__init__(partitioner, criterion, min_gain)
        self.min_weight = min_weight
        if read_nonzeros:
            self.node_columns = NodeColumns(partitioner.sparse_codes, partitioner.rows)
            self.nonzero_columns = np.empty(partitioner.arity.shape[0] + 1, np.int32)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def get_loss_rows(self, segment: Segment) -> WeightedRows:
        """Weka sums in the first attribute's order, which can show in a printed variance."""
        rows = self.partitioner.get_rows(segment)
        if self.criterion.has_exact_sums:
            return rows
        self.criterion.load_node(rows)
        self.load_column(0, 0, segment)
        rows.positions = cython.cast(cython.p_int, cython.address(self.partitioner.scratch[0]))
        rows.weights = cython.address(self.partitioner.scratch_weights[0])
        for i in range(rows.count):
            is_known: cython.bint = i < self.known.count
            entry = self.known.items[i] if is_known else self.missing.items[i - self.known.count]
            rows.positions[i] = get_position(entry)
            rows.weights[i] = self.criterion.weight_of_row[get_position(entry)]
        return rows

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def load_column(
        self, column: cython.int, list_index: cython.int, segment: Segment
    ) -> cython.void:
        if self.partitioner.arity[column]:
            self.gather_entries(column, segment)
        else:
            entries = cython.address(self.partitioner.sorted_entries[list_index, segment.start])
            self.use_sorted_entries(column, entries, segment.end - segment.start)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_split(self, segment: Segment) -> cython.bint:
        if self.node_columns is None:
            self.evaluate_dense_columns(segment)
        else:
            self.evaluate_sparse_columns(segment)
        if self.best.column < 0:
            return False
        size = cython.sizeof(cython.double) * self.best.branch_count * self.criterion.width
        memcpy(cython.address(self.criterion.cells[0]), cython.address(self.best_cells[0]), size)
        heavy_count: cython.int = 0
        for branch in range(self.best.branch_count):
            heavy_count += self.criterion.get_weight(branch) >= self.min_weight
        return heavy_count >= 2

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def evaluate_dense_columns(self, segment: Segment) -> cython.void:
        list_index: cython.int = 0
        for column in range(self.partitioner.arity.shape[0]):
            self.load_column(column, list_index, segment)
            if self.partitioner.arity[column]:
                self.evaluate_nominal(column, self.partitioner.arity[column], False)
            else:
                self.evaluate_numeric(column, True, False)
                list_index += 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def evaluate_sparse_columns(self, segment: Segment) -> cython.void:
        """Evaluate the columns with a non-zero value at the node. The others are constant."""
        rows, columns = self.partitioner.get_rows(segment), cython.address(self.nonzero_columns[0])
        self.node_columns.count_entries(rows.positions, rows.weights, rows.count)
        column_count: cython.int = 0
        for column in range(self.partitioner.arity.shape[0]):
            columns[column_count] = column
            column_count += self.node_columns.counts[column] > 0
        self.node_columns.gather_entries(rows.positions, rows.count, columns, column_count)
        entries = cython.address(self.node_columns.entries[0])
        for j in range(column_count):
            column, count = columns[j], self.node_columns.counts[columns[j]]
            if self.partitioner.arity[column]:
                self.gather_entries(column, segment)
                self.evaluate_nominal(column, self.partitioner.arity[column], False)
            elif count == rows.count or self.partitioner.sparse_codes.zero_codes[column]:
                self.gather_entries(column, segment)
                self.evaluate_numeric(column, False, False)
            else:
                self.evaluate_nonnegative(column, Entries(entries, count), rows)
            entries += count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def evaluate_nonnegative(
        self, column: cython.int, nonzeros: Entries, rows: WeightedRows
    ) -> cython.void:
        """Start with all zeros but one on the left. That one gives the cut after the zeros."""
        index: cython.Py_ssize_t = 0
        while (
            index < nonzeros.count and get_position(nonzeros.items[index]) == rows.positions[index]
        ):
            index += 1
        items = cython.address(self.buffers[0, 0])
        items[0] = pack_entry(0, rows.positions[index])
        memcpy(items + 1, nonzeros.items, nonzeros.count * cython.sizeof(cython.longlong))
        max_rank = get_missing_rank(self.partitioner, column)
        sort_by_rank(
            items + 1, cython.address(self.partitioner.scratch[0]), nonzeros.count, max_rank
        )
        self.known, self.missing = Entries(items, nonzeros.count + 1), Entries(items, 0)
        self.criterion.clear_branches(2)
        self.criterion.add_rows(self.known, 1)
        for slot in range(self.criterion.width):
            self.criterion.cells[slot] = (
                self.node_cells[slot] - self.criterion.cells[self.criterion.width + slot]
            )
        self.evaluate_cuts(column, self.node_impurity, False)


@cython.final
@cython.cclass
class RandomSplitter(GainSplitter):
    """RandomTree's splitter. It draws attributes, and sorts the node's rows for each.

    Parameters
    ----------
    max_features : int
        The number of attributes to draw. Drawing continues until one has a gain.
    random_ties : bool
        Break ties by the order of drawing, instead of by attribute index.
    keep_weka_order : bool
        Reorder the node's rows as Weka's sorts do. With inexact sums, that order breaks ties.
    omit_empty_branches : bool
        Give a test with many labels a branch only for those that occur at the node.
    recount_after_missing : bool
        Reproduce Weka's regression bug: for a nominal attribute, all rows after the first
        missing value are distributed as missing too.
    """

    random: JavaRandom
    max_features: cython.int
    random_ties: cython.bint
    keep_weka_order: cython.bint
    omit_empty_branches: cython.bint
    recount_after_missing: cython.bint
    # Drawing permutes this list, and it is not reset between nodes.
    columns: cython.int[::1]

    def __init__(
        self,
        partitioner: Partitioner,
        criterion: GainCriterion,
        *,
        min_gain: cython.double,
        random: JavaRandom,
        max_features: cython.int,
        random_ties: cython.bint,
        keep_weka_order: cython.bint,
        omit_empty_branches: cython.bint,
        recount_after_missing: cython.bint,
    ) -> None:
        super().__init__(partitioner, criterion, min_gain)
        self.random, self.max_features, self.random_ties = random, max_features, random_ties
        self.keep_weka_order, self.omit_empty_branches = keep_weka_order, omit_empty_branches
        self.recount_after_missing, self.min_known_weight = recount_after_missing, 1e-6
        self.columns = np.arange(partitioner.arity.shape[0], dtype=np.int32)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_split(self, segment: Segment) -> cython.bint:
        column_count: cython.int = self.columns.shape[0]
        for drawn_count in range(column_count):
            if drawn_count >= self.max_features and self.best.column >= 0:
                break
            last = column_count - drawn_count - 1
            index = self.random.next_int(last + 1)
            column = self.columns[index]
            self.columns[index], self.columns[last] = self.columns[last], column
            wins_tie: cython.bint = column < self.best.column and not self.random_ties
            if self.partitioner.arity[column]:
                self.evaluate_nominal(column, self.load_nominal(column, segment), wins_tie)
            else:
                self.load_numeric(column, segment)
                self.evaluate_numeric(column, self.keep_weka_order, wins_tie)
        if self.keep_weka_order:
            for i in range(segment.start, segment.end):
                self.partitioner.weights[i] = self.criterion.weight_of_row[
                    self.partitioner.positions[i]
                ]
        return self.best.column >= 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def load_numeric(self, column: cython.int, segment: Segment) -> cython.void:
        if self.keep_weka_order:
            entries = cython.address(self.buffers[0, 0])
            self.partitioner.sort_rows_like_weka(segment, column, entries)
            self.use_sorted_entries(column, entries, segment.end - segment.start)
        else:
            self.gather_entries(column, segment)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def load_nominal(self, column: cython.int, segment: Segment) -> cython.int:
        """Load the entries with their branches as ranks, and return the branch count."""
        self.gather_entries(column, segment)
        if self.recount_after_missing and self.missing.count:
            start = segment.start
            while self.partitioner.positions[start] != get_position(self.missing.items[0]):
                start += 1
            self.missing.count = segment.end - start
            for i in range(self.missing.count):
                self.missing.items[i] = pack_entry(0, self.partitioner.positions[start + i])
        label_count, items = self.partitioner.arity[column], self.known.items
        if not self.omit_empty_branches or label_count <= MAX_DENSE_LABELS:
            return label_count
        sort_by_rank(
            items, cython.address(self.partitioner.scratch[0]), self.known.count, label_count
        )
        branch: cython.int = -1
        previous_label: cython.int = -1
        for i in range(self.known.count):
            branch += get_rank(items[i]) != previous_label
            previous_label = self.candidate.labels[branch] = get_rank(items[i])
            items[i] = pack_entry(branch, get_position(items[i]))
        if branch == 0:
            self.known.count = 0
        return branch + 1


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _apply_split(
    splitter: GainSplitter, nodes: NodeBuffer, segment: Segment, min_divided_weight: cython.double
) -> cython.int:
    """Store the splitter's best split in the node, and partition its rows."""
    best = splitter.best
    first = nodes.split_node(
        segment.node, best.column, splitter.compute_threshold(), best.branch_count
    )
    omits_branches: cython.bint = best.branch_count < splitter.partitioner.arity[best.column]
    for branch in range(best.branch_count):
        nodes.share[first + branch] = best.shares[branch]
        nodes.label[first + branch] = best.labels[branch] if omits_branches else branch
    splitter.partitioner.route_rows(segment, nodes)
    splitter.partitioner.load_shares(nodes, segment.node)
    if min_divided_weight > 0:
        splitter.partitioner.sample_branches(segment, min_divided_weight)
    splitter.partitioner.partition_rows(segment, False)
    splitter.partitioner.partition_sorted_entries(segment)
    # A child's statistics are those of its branch, not a recount of its rows.
    width: cython.Py_ssize_t = splitter.criterion.width
    for branch in range(best.branch_count):
        for slot in range(width if splitter.partitioner.sizes[branch] else 0):
            statistic = splitter.criterion.statistic_of_slot[slot]
            nodes.counts[first + branch, statistic] = splitter.best_cells[branch * width + slot]
    return 0


def grow_gain_tree(
    splitter: GainSplitter,
    min_weight: cython.double,
    max_depth: cython.int,
    min_divided_weight: cython.double = 0,
) -> tuple:
    """Grow a tree in preorder. Each node's ``loss`` is its training loss as a leaf.

    Parameters
    ----------
    min_weight : float
        A node needs twice this weight to be split.
    max_depth : int
        Negative for no limit.
    min_divided_weight : float
        A lighter row with a missing value goes to one branch instead of to all.

    Returns
    -------
    nodes : NodeBuffer
    gains : array of shape (2, columns)
        Each column's sum of gains, and its number of splits.
    """
    partitioner: Partitioner = splitter.partitioner
    criterion: GainCriterion = splitter.criterion
    nodes: NodeBuffer = NodeBuffer(criterion.targets.statistic_count, partitioner.row_count + 30)
    result = np.zeros((2, partitioner.arity.shape[0]))
    gains: cython.double[:, ::1] = result
    stack: SegmentStack = SegmentStack()
    with cython.nogil:
        criterion.targets.count_rows(
            partitioner.get_rows(partitioner.get_root()), cython.address(nodes.counts[0, 0])
        )
        stack.push_segment(partitioner.get_root())
        while stack.size:
            segment = stack.pop_segment()
            counts = cython.address(nodes.counts[segment.node, 0])
            weight = nodes.weight[segment.node] = criterion.sum_counts(counts)
            loss = nodes.loss[segment.node] = criterion.compute_loss(
                counts, splitter.get_loss_rows(segment)
            )
            if (
                weight < 2 * min_weight
                or segment.depth == max_depth
                or criterion.is_pure(loss, weight)
            ):
                continue
            splitter.load_node(segment, counts)
            if not splitter.find_split(segment):
                continue
            gains[0, splitter.best.column] += splitter.best.gain
            gains[1, splitter.best.column] += 1
            _apply_split(splitter, nodes, segment, min_divided_weight)
            for branch in range(partitioner.branch_count - 1, -1, -1):
                if partitioner.sizes[branch]:
                    stack.push_segment(partitioner.get_child(segment, nodes, branch))
    return nodes, result
