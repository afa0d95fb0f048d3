"""Tracks the rows at each node of a tree, for every grower and pruner.

A node has a segment of the ``positions`` and ``weights`` arrays, and the same segment of each
sorted list. Partitioning is stable. Traversals use a heap-allocated stack, because a tree can be
thousands of levels deep.
"""

import cython
import numpy as np
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.libc.stdlib import free, realloc
from cython.cimports.libc.string import memcpy
from cython.cimports.pyweka_meta.kernels.nodes import NodeBuffer
from cython.cimports.pyweka_meta.kernels.sorting import get_position, pack_entry, sort_like_weka
from cython.cimports.pyweka_meta.kernels.sparse_codes import SparseCodes


@cython.final
@cython.cclass
class SegmentStack:
    """The segments that a depth-first traversal has yet to visit."""

    def __dealloc__(self) -> None:
        free(self.items)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def push_segment(self, segment: Segment) -> cython.int:
        if self.size == self.capacity:
            items = realloc(self.items, (2 * self.size + 64) * cython.sizeof(Segment))
            if not items:
                raise MemoryError
            self.items = cython.cast(cython.pointer[Segment], items)
            self.capacity = 2 * self.size + 64
        self.items[self.size] = segment
        self.size += 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def pop_segment(self) -> Segment:
        self.size -= 1
        return self.items[self.size]


@cython.final
@cython.cclass
class Partitioner:
    """Distributes weighted rows over the nodes of a tree.

    To split a node, call ``route_rows``, ``partition_rows`` and, if the children will be searched,
    ``partition_sorted_entries``; then ``get_child`` gives each child's segment.

    Parameters
    ----------
    ranks : (codes, distinct, starts)
        The table's ranked columns. ``codes`` is an array of shape (columns, rows), or SparseCodes.
    arity : array of shape (columns,)
        The label count of each nominal column, and 0 for a numeric one.
    rows, weights : arrays of shape (rows,)
        Table rows and their weights. A position is an index into these.
    sorted_entries : array of shape (lists, rows), or None
        Sorted lists to keep partitioned. They are modified in place.
    """

    def __init__(
        self,
        ranks: object,
        arity: cython.int[::1],
        rows: cython.int[::1],
        weights: cython.double[::1],
        sorted_entries: cython.longlong[:, ::1] | None,
    ) -> None:
        codes, self.distinct, self.value_starts = ranks
        if isinstance(codes, SparseCodes):
            self.sparse_codes = codes
        else:
            self.codes = codes
        self.arity, self.rows, self.row_count = arity, rows, rows.shape[0]
        if sorted_entries is None:
            sorted_entries = np.empty((0, 2 * self.row_count), np.int64)
        self.sorted_entries = sorted_entries
        capacity = sorted_entries.shape[1] + 1
        self.positions, self.weights = np.empty(capacity, np.int32), np.empty(capacity)
        for i in range(self.row_count):
            self.positions[i], self.weights[i] = i, weights[i]
        self.branch_of_row = np.empty(self.row_count + 1, np.int32)
        self.scratch = np.empty(self.row_count + 1, np.int64)
        self.scratch_weights = np.empty(self.row_count + 1)
        max_branch_count: cython.int = 2
        for column in range(arity.shape[0]):
            max_branch_count = max(max_branch_count, arity[column])
        self.branch_weights, self.shares = np.empty((2, max_branch_count))
        self.starts, self.sizes, self.cursors = np.empty((3, max_branch_count), np.int64)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def get_root(self) -> Segment:
        return Segment(0, 0, 0, self.row_count, self.row_count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def get_child(self, parent: Segment, nodes: NodeBuffer, branch: cython.int) -> Segment:
        start, node = self.starts[branch], nodes.first_child[parent.node] + branch
        free_start = max(parent.free_start, self.starts[0] + self.sizes[0])
        return Segment(node, parent.depth + 1, start, start + self.sizes[branch], free_start)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def get_rows(self, segment: Segment) -> WeightedRows:
        """Return a view that is valid until the next ``partition_rows`` or ``reserve_rows``."""
        positions, weights = (
            cython.address(self.positions[segment.start]),
            cython.address(self.weights[segment.start]),
        )
        return WeightedRows(positions, weights, segment.end - segment.start)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def get_codes(self, column: cython.int, segment: Segment) -> cython.p_int:
        """Return a column's ranks by table row, valid for the segment's rows until the next call."""
        if self.sparse_codes is None:
            return cython.address(self.codes[column, 0])
        rows = self.get_rows(segment)
        table_rows = cython.address(self.rows[0]) if rows.count else cython.NULL
        return self.sparse_codes.load_column(column, table_rows, rows.positions, rows.count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sort_rows_like_weka(
        self, segment: Segment, column: cython.int, entries: cython.p_longlong
    ) -> cython.void:
        """Fill ``entries`` with the node's rows sorted by ``column``, and reorder ``positions`` alike.

        ``weights`` is not reordered.
        """
        codes, rows = self.get_codes(column, segment), self.get_rows(segment)
        for i in range(rows.count):
            entries[i] = pack_entry(codes[self.rows[rows.positions[i]]], rows.positions[i])
        sort_like_weka(entries, cython.address(self.scratch[0]), rows.count)
        for i in range(rows.count):
            rows.positions[i] = get_position(entries[i])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def reserve_rows(self, size: cython.Py_ssize_t) -> cython.int:
        if size > self.sorted_entries.shape[1]:
            with cython.gil:
                old_size, new_size = self.sorted_entries.shape[1], size + size // 2
                entries = np.empty((self.sorted_entries.shape[0], new_size), np.int64)
                entries[:, :old_size] = self.sorted_entries
                self.sorted_entries = entries
                padding = new_size - old_size
                self.positions = np.concatenate([self.positions, np.empty(padding, np.int32)])
                self.weights = np.concatenate([self.weights, np.empty(padding)])
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def route_rows(self, segment: Segment, nodes: NodeBuffer) -> cython.int:
        """Set each row's branch under the node's test (-1 if missing), and the branch shares."""
        self.unchecked_work += (segment.end - segment.start) * (self.arity.shape[0] + 4)
        if self.unchecked_work > 10_000_000:
            self.unchecked_work = 0
            with cython.gil:
                PyErr_CheckSignals()
        column, threshold = nodes.attribute[segment.node], nodes.threshold[segment.node]
        labels = cython.address(nodes.label[nodes.first_child[segment.node]])
        self.branch_count = nodes.branch_count[segment.node]
        if self.branch_count != 2:
            self.route_multiway(segment, column, labels)
        elif self.arity[column]:
            label: cython.int = (
                cython.cast(cython.int, threshold) if threshold == threshold else labels[0]
            )
            self.route_binary(segment, column, label, label)
        else:
            self.route_binary(segment, column, 0, self.find_threshold_rank(column, threshold))
        self.compute_shares(segment)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def route_binary(
        self, segment: Segment, column: cython.int, low: cython.int, high: cython.int
    ) -> cython.void:
        """Send the ranks from ``low`` to ``high`` to branch 0, and the others to branch 1."""
        # Ranks, not values: a column of them is compact enough to stay in the cache.
        codes, missing_rank = self.get_codes(column, segment), get_missing_rank(self, column)
        node_rows = self.get_rows(segment)
        branch_of_row = cython.address(self.branch_of_row[0])
        missing_count: cython.Py_ssize_t = 0
        second_count: cython.Py_ssize_t = 0
        known_weight: cython.double = 0
        first_weight: cython.double = 0
        second_weight: cython.double = 0
        for i in range(node_rows.count):
            position, weight = node_rows.positions[i], node_rows.weights[i]
            code = codes[self.rows[position]]
            if code == missing_rank:
                branch_of_row[position] = -1
                missing_count += 1
                continue
            branch: cython.int = (code < low) | (code > high)
            branch_of_row[position], second_count = branch, second_count + branch
            known_weight += weight
            first_weight += weight - weight * branch
            second_weight += weight * branch
        self.sizes[0], self.sizes[1] = node_rows.count - missing_count - second_count, second_count
        self.branch_weights[0], self.branch_weights[1] = first_weight, second_weight
        self.missing_count, self.known_weight = missing_count, known_weight

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def route_multiway(
        self, segment: Segment, column: cython.int, labels: cython.p_const_int
    ) -> cython.void:
        """Route by label. If the node omits branches, ``labels`` has the label of each other one."""
        codes, label_count = self.get_codes(column, segment), self.arity[column]
        node_rows = self.get_rows(segment)
        branch_of_row, branch_of_label = (
            cython.address(self.branch_of_row[0]),
            cython.address(self.cursors[0]),
        )
        sizes, branch_weights = (
            cython.address(self.sizes[0]),
            cython.address(self.branch_weights[0]),
        )
        omits_branches: cython.bint = self.branch_count < label_count
        for branch in range(self.branch_count):
            sizes[branch], branch_weights[branch] = 0, 0
            if omits_branches:
                branch_of_label[labels[branch]] = branch
        missing_count: cython.Py_ssize_t = 0
        known_weight: cython.double = 0
        for i in range(node_rows.count):
            position, weight = node_rows.positions[i], node_rows.weights[i]
            code = codes[self.rows[position]]
            if code == label_count:
                branch_of_row[position] = -1
                missing_count += 1
                continue
            branch = branch_of_label[code] if omits_branches else code
            branch_of_row[position] = branch
            known_weight += weight
            sizes[branch] += 1
            branch_weights[branch] += weight
        self.missing_count, self.known_weight = missing_count, known_weight

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_threshold_rank(self, column: cython.int, threshold: cython.double) -> cython.int:
        """Return the greatest rank whose value is at most ``threshold``, or -1."""
        values = get_distinct_values(self, column)
        low: cython.int = 0
        high: cython.int = get_missing_rank(self, column)
        while low < high:
            middle: cython.int = low + (high - low) // 2
            if values[middle] <= threshold:
                low = middle + 1
            else:
                high = middle
        return low - 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_shares(self, segment: Segment) -> cython.void:
        """Set ``shares`` from ``branch_weights`` and ``known_weight``."""
        for branch in range(self.branch_count):
            if self.known_weight >= 1e-6:
                self.shares[branch] = self.branch_weights[branch] / self.known_weight
            else:
                self.shares[branch] = 1.0 / self.branch_count
        if not self.missing_count:
            return
        # Weka recomputes them with the missing values distributed, which changes their last bits.
        total = self.known_weight
        for i in range(segment.start, segment.end):
            if self.branch_of_row[self.positions[i]] < 0:
                total += self.weights[i]
                for branch in range(self.branch_count):
                    self.branch_weights[branch] += self.shares[branch] * self.weights[i]
        for branch in range(self.branch_count):
            share = self.branch_weights[branch] / total
            self.shares[branch] = share if share > 1e-6 else 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def load_shares(self, nodes: NodeBuffer, node: cython.int) -> cython.void:
        """Replace the shares from ``route_rows`` by those stored in the children of ``node``."""
        for branch in range(self.branch_count):
            self.shares[branch] = nodes.share[nodes.first_child[node] + branch]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sample_branches(self, segment: Segment, min_weight: cython.double) -> cython.void:
        """Send each missing value lighter than ``min_weight`` to one branch instead of to all.

        Branches are drawn in proportion to the shares from the golden-ratio sequence, which
        needs no seed and has lower variance than random draws.
        """
        for i in range(segment.start, segment.end):
            if self.branch_of_row[self.positions[i]] >= 0 or self.weights[i] >= min_weight:
                continue
            self.sampling_point += 0.6180339887498949
            self.sampling_point -= self.sampling_point >= 1
            remainder = self.sampling_point
            branch: cython.int = 0
            for candidate in range(self.branch_count - 1):
                remainder -= self.shares[candidate]
                branch += cython.cast(cython.int, remainder >= 0)
            self.branch_of_row[self.positions[i]] = branch
            self.sizes[branch] += 1
            self.missing_count -= 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def partition_rows(self, segment: Segment, keep_parent: cython.bint) -> cython.int:
        """Group the routed rows by branch, with branch 0 last.

        A missing value goes to every branch with a positive share. Unless ``keep_parent``, the
        children overwrite their parent and the rows after it, so the traversal must be in preorder.
        """
        end = segment.free_start if keep_parent and self.missing_count else segment.start
        for branch in range(self.branch_count - 1, -1, -1):
            self.sizes[branch] += self.missing_count if self.shares[branch] > 0 else 0
            self.starts[branch] = self.cursors[branch] = end
            end += self.sizes[branch]
        # The branchless loops write one element past a branch.
        self.reserve_rows(end + (self.missing_count > 0))
        if self.branch_count == 2 and not self.missing_count:
            self.partition_binary(segment)
            return 0
        count, old_weights = segment.end - segment.start, cython.address(self.scratch_weights[0])
        old_positions = cython.cast(cython.p_int, cython.address(self.scratch[0]))
        positions, weights = cython.address(self.positions[0]), cython.address(self.weights[0])
        cursors = cython.address(self.cursors[0])
        memcpy(old_positions, positions + segment.start, count * cython.sizeof(cython.int))
        memcpy(old_weights, weights + segment.start, count * cython.sizeof(cython.double))
        for i in range(count):
            position = old_positions[i]
            branch = self.branch_of_row[position]
            if branch >= 0:
                index = cursors[branch]
                positions[index], weights[index] = position, old_weights[i]
                cursors[branch] = index + 1
                continue
            for branch in range(self.branch_count):
                if self.shares[branch] > 0:
                    index = cursors[branch]
                    positions[index], weights[index] = (
                        position,
                        self.shares[branch] * old_weights[i],
                    )
                    cursors[branch] = index + 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def partition_binary(self, segment: Segment) -> cython.void:
        """Partition without missing values. Writing to both sides avoids mispredicted branches."""
        rows, branch_of_row = self.get_rows(segment), cython.address(self.branch_of_row[0])
        first_positions = cython.cast(cython.p_int, cython.address(self.scratch[0]))
        first_weights = cython.address(self.scratch_weights[0])
        second_count: cython.Py_ssize_t = 0
        for i in range(rows.count):
            position, weight = rows.positions[i], rows.weights[i]
            rows.positions[second_count] = first_positions[i - second_count] = position
            rows.weights[second_count] = first_weights[i - second_count] = weight
            second_count += branch_of_row[position]
        memcpy(
            rows.positions + second_count,
            first_positions,
            self.sizes[0] * cython.sizeof(cython.int),
        )
        memcpy(
            rows.weights + second_count, first_weights, self.sizes[0] * cython.sizeof(cython.double)
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def partition_sorted_entries(self, segment: Segment) -> cython.void:
        """Repeat the last ``partition_rows`` in every sorted list."""
        count, cursors = segment.end - segment.start, cython.address(self.cursors[0])
        old_entries, branch_of_row = (
            cython.address(self.scratch[0]),
            cython.address(self.branch_of_row[0]),
        )
        for j in range(self.sorted_entries.shape[0]):
            entries = cython.address(self.sorted_entries[j, 0])
            if self.branch_count == 2:
                self.partition_binary_entries(segment, entries)
                continue
            memcpy(old_entries, entries + segment.start, count * cython.sizeof(cython.longlong))
            memcpy(
                cursors,
                cython.address(self.starts[0]),
                self.branch_count * cython.sizeof(cython.longlong),
            )
            for i in range(count):
                entry = old_entries[i]
                branch = branch_of_row[get_position(entry)]
                if branch >= 0:
                    index = cursors[branch]
                    entries[index], cursors[branch] = entry, index + 1
                    continue
                for branch in range(self.branch_count):
                    if self.shares[branch] > 0:
                        index = cursors[branch]
                        entries[index], cursors[branch] = entry, index + 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def partition_binary_entries(self, segment: Segment, entries: cython.p_longlong) -> cython.void:
        first, second = cython.address(self.scratch[0]), entries + self.starts[1]
        branch_of_row = cython.address(self.branch_of_row[0])
        # Both are indexed by the branch plus 1.
        goes_first: cython.Py_ssize_t[3] = [self.shares[0] > 0, 1, 0]
        goes_second: cython.Py_ssize_t[3] = [self.shares[1] > 0, 0, 1]
        if self.missing_count:
            for i in range(segment.start, segment.end):
                entry = entries[i]
                first[0] = second[0] = entry
                first += goes_first[branch_of_row[get_position(entry)] + 1]
                second += goes_second[branch_of_row[get_position(entry)] + 1]
        else:
            second_count: cython.Py_ssize_t = 0
            for i in range(segment.end - segment.start):
                entry = second[i]
                second[second_count] = first[i - second_count] = entry
                second_count += branch_of_row[get_position(entry)]
        memcpy(
            entries + self.starts[0],
            cython.address(self.scratch[0]),
            self.sizes[0] * cython.sizeof(cython.longlong),
        )
