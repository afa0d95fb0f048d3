"""Grows trees with C4.5's splitter: whole ones for J48, and partial ones for PART.

Also recounts a finished tree in Weka's order of summation.
"""

import cython
import numpy as np
from cython.cimports.libc.math import M_LN2
from cython.cimports.pyweka_meta.kernels.c45_criteria import compute_term
from cython.cimports.pyweka_meta.kernels.c45_splitter import C45Splitter
from cython.cimports.pyweka_meta.kernels.nodes import NodeBuffer
from cython.cimports.pyweka_meta.kernels.pruning import estimate_errors
from cython.cimports.pyweka_meta.kernels.tree_partitioner import Partitioner, Segment, SegmentStack
from cython.cimports.pyweka_meta.kernels.tree_targets import ClassTargets, Targets


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _count_node(splitter: C45Splitter, nodes: NodeBuffer, segment: Segment) -> cython.void:
    rows, counts = (
        splitter.partitioner.get_rows(segment),
        cython.address(nodes.counts[segment.node, 0]),
    )
    nodes.weight[segment.node] = splitter.criterion.targets.count_rows(rows, counts)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _expand_node(
    splitter: C45Splitter, nodes: NodeBuffer, segment: Segment, keep_parent: cython.bint
) -> cython.int:
    """Split a node, and partition and count its rows. Return the branch count; 0 for a leaf."""
    branch_count = splitter.split_node(nodes, segment)
    if branch_count:
        splitter.partitioner.route_rows(segment, nodes)
        splitter.partitioner.partition_rows(segment, keep_parent)
    for branch in range(branch_count):
        child = splitter.partitioner.get_child(segment, nodes, branch)
        nodes.share[child.node] = splitter.partitioner.shares[branch]
        _count_node(splitter, nodes, child)
    return branch_count


def grow_c45_tree(splitter: C45Splitter) -> NodeBuffer:
    """Grow an unpruned tree."""
    partitioner: Partitioner = splitter.partitioner
    nodes: NodeBuffer = NodeBuffer(
        splitter.criterion.targets.statistic_count, partitioner.row_count // 4 + 30
    )
    stack: SegmentStack = SegmentStack()
    with cython.nogil:
        _count_node(splitter, nodes, partitioner.get_root())
        if splitter.can_split(nodes, 0):
            stack.push_segment(partitioner.get_root())
        while stack.size:
            segment = stack.pop_segment()
            old_size = stack.size
            for branch in range(_expand_node(splitter, nodes, segment, False) - 1, -1, -1):
                child = partitioner.get_child(segment, nodes, branch)
                if splitter.can_split(nodes, child.node):
                    stack.push_segment(child)
            if stack.size > old_size:
                partitioner.partition_sorted_entries(segment)
    return nodes


@cython.final
@cython.cclass
class PartialTreeGrower:
    """Grows a partial C4.5 tree (Frank and Witten, 1998), and extracts its rule.

    Children are expanded in order of entropy, and growth ends at the first subtree that pruning
    keeps. A node's ``loss`` is its error as a leaf: on the ``holdout`` rows if there are any, and
    otherwise the pessimistic estimate for ``confidence``, whose normal quantile is ``z``.
    """

    splitter: C45Splitter
    nodes: NodeBuffer
    prune: cython.bint
    confidence: cython.double
    z: cython.double
    holdout: Partitioner
    holdout_targets: Targets
    stack: SegmentStack
    holdout_stack: SegmentStack
    # The branches of the current node in order of expansion, and their entropies.
    branch_order: cython.int[::1]
    entropies: cython.double[::1]

    def __init__(
        self,
        splitter: C45Splitter,
        *,
        prune: cython.bint,
        confidence: cython.double,
        z: cython.double,
        holdout: Partitioner | None,
        holdout_targets: Targets | None,
    ) -> None:
        self.splitter, self.prune, self.confidence, self.z = splitter, prune, confidence, z
        self.holdout, self.holdout_targets = holdout, holdout_targets
        self.nodes = NodeBuffer(splitter.criterion.targets.statistic_count, 200)
        self.stack, self.holdout_stack = SegmentStack(), SegmentStack()
        max_branch_count = splitter.partitioner.shares.shape[0]
        self.branch_order = np.empty(max_branch_count, np.int32)
        self.entropies = np.empty(max_branch_count)

    def grow_rule(self) -> tuple:
        """Return the path to the heaviest expanded leaf, and that leaf's class weights.

        Each condition of the path is (column, threshold, branch, share).
        """
        with cython.nogil:
            self.grow_tree()
        nodes: NodeBuffer = self.nodes
        selected_child: cython.int[::1] = np.zeros(nodes.size, np.int32)
        leaf_weight: cython.double[::1] = nodes.get_weights()
        for i in range(self.stack.size):
            if self.stack.items[i].depth >= 0:
                leaf_weight[self.stack.items[i].node] = -1
        for node in range(nodes.size - 1, -1, -1):
            first = nodes.first_child[node]
            if nodes.branch_count[node]:
                leaf_weight[node], selected_child[node] = -1, first
            for child in range(first, first + nodes.branch_count[node]):
                if self.is_heavy(child) and leaf_weight[child] - leaf_weight[node] > 1e-6:
                    leaf_weight[node], selected_child[node] = leaf_weight[child], child
        conditions = []
        node = 0
        while nodes.branch_count[node]:
            child = selected_child[node]
            branch = child - nodes.first_child[node]
            conditions.append(
                (nodes.attribute[node], nodes.threshold[node], branch, nodes.share[child])
            )
            node = child
        return conditions, [nodes.counts[node, c] for c in range(nodes.statistic_count)]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def grow_tree(self) -> cython.int:
        """Grow the tree, leaving the unexpanded nodes on ``stack``."""
        root = holdout_root = self.splitter.partitioner.get_root()
        if self.holdout is not None:
            holdout_root = self.holdout.get_root()
        _count_node(self.splitter, self.nodes, root)
        self.set_loss(holdout_root, 0)
        self.push_node(root, holdout_root)
        while self.stack.size:
            segment, holdout_segment = self.stack.pop_segment(), self.holdout_stack.pop_segment()
            node = segment.node
            if segment.depth < 0:
                margin = 1e-6 if self.holdout is not None else 0.1 + 1e-6
                if (
                    not self.prune
                    or self.nodes.loss[node] - self.nodes.sum_child_losses(node) >= margin
                ):
                    break
                self.nodes.branch_count[node] = 0
            elif self.splitter.can_split(self.nodes, node):
                self.expand_node(segment, holdout_segment)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def expand_node(self, segment: Segment, holdout_segment: Segment) -> cython.int:
        branch_count = _expand_node(self.splitter, self.nodes, segment, True)
        if not branch_count:
            return 0
        self.splitter.partitioner.partition_sorted_entries(segment)
        if self.holdout is not None:
            self.holdout.route_rows(holdout_segment, self.nodes)
            self.holdout.load_shares(self.nodes, segment.node)
            self.holdout.partition_rows(holdout_segment, True)
        # Depth -1 marks the second visit, when all children have ended as leaves.
        self.push_node(Segment(segment.node, -1, 0, 0, 0), holdout_segment)
        for branch in range(branch_count):
            self.set_loss(self.get_holdout_child(holdout_segment, branch), segment.node)
        for i in range(self.order_branches(segment.node) - 1, -1, -1):
            child = self.splitter.partitioner.get_child(segment, self.nodes, self.branch_order[i])
            self.push_node(child, self.get_holdout_child(holdout_segment, self.branch_order[i]))
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def get_holdout_child(self, parent: Segment, branch: cython.int) -> Segment:
        if self.holdout is None:
            return Segment(self.nodes.first_child[parent.node] + branch, 0, 0, 0, 0)
        return self.holdout.get_child(parent, self.nodes, branch)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def push_node(self, segment: Segment, holdout_segment: Segment) -> cython.int:
        self.stack.push_segment(segment)
        return self.holdout_stack.push_segment(holdout_segment)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def is_heavy(self, node: cython.int) -> cython.bint:
        weight = self.nodes.weight[node]
        return weight > 0 and self.splitter.min_weight - weight <= 1e-6

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def set_loss(self, holdout_segment: Segment, parent: cython.int) -> cython.void:
        node = holdout_segment.node
        weight = self.nodes.weight[node]
        if self.holdout is None:
            errors = self.nodes.count_node_errors(node)
            self.nodes.loss[node] = estimate_errors(weight, errors, self.confidence, self.z)
            return
        counts = cython.address(self.nodes.counts[node if weight >= 1e-6 else parent, 0])
        prediction = self.holdout_targets.compute_prediction(counts, 1e-6)
        rows = self.holdout.get_rows(holdout_segment)
        self.nodes.loss[node] = self.holdout_targets.sum_losses(rows, prediction)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def order_branches(self, node: cython.int) -> cython.int:
        """Insertion-sort the heavy branches by entropy into ``branch_order``; return their count."""
        table = self.splitter.criterion.table
        # The children can have fractional counts even if their parent has none.
        table.size = self.splitter.criterion.xlogx_values.shape[0]
        count: cython.int = 0
        for branch in range(self.nodes.branch_count[node]):
            child = self.nodes.first_child[node] + branch
            if not self.is_heavy(child):
                continue
            weight = self.nodes.weight[child]
            terms = compute_term(weight, table)
            for c in range(self.nodes.statistic_count):
                terms -= compute_term(self.nodes.counts[child, c], table)
            entropy, index = terms / (weight * M_LN2), count
            while index and self.entropies[index - 1] - entropy > 1e-6:
                self.entropies[index] = self.entropies[index - 1]
                self.branch_order[index] = self.branch_order[index - 1]
                index -= 1
            self.entropies[index], self.branch_order[index] = entropy, branch
            count += 1
        return count


@cython.final
@cython.cclass
class WekaOrderRecounter:
    """Recomputes the counts and shares of a finished C4.5 tree in Weka's order of summation.

    Weka re-sorts a node's rows for every numeric attribute, and sums them in the order that
    results. With missing values that changes the last bits of predictions, and so which of them
    tie on an ROC curve. ``partitioner`` and ``targets`` hold the training rows, in their order.
    """

    partitioner: Partitioner
    targets: ClassTargets
    nodes: NodeBuffer
    entries: cython.longlong[::1]
    weight_of_row: cython.double[::1]

    def __init__(self, partitioner: Partitioner, targets: ClassTargets) -> None:
        self.partitioner, self.targets = partitioner, targets
        self.entries = np.empty(partitioner.row_count + 1, np.int64)
        self.weight_of_row = np.empty(partitioner.row_count + 1)

    def recount_tree(self, nodes: NodeBuffer) -> None:
        self.nodes = nodes
        stack: SegmentStack = SegmentStack()
        with cython.nogil:
            stack.push_segment(self.partitioner.get_root())
            while stack.size:
                segment = stack.pop_segment()
                node = segment.node
                nodes.counts[node, :] = 0
                if not nodes.first_child[node]:
                    rows = self.partitioner.get_rows(segment)
                    nodes.weight[node] = self.targets.count_rows(
                        rows, cython.address(nodes.counts[node, 0])
                    )
                    continue
                # A pruned node keeps the totals of its test.
                branch_count = nodes.branch_count[node]
                is_multiway: cython.bint = nodes.threshold[node] != nodes.threshold[node]
                nodes.branch_count[node] = (
                    self.partitioner.arity[nodes.attribute[node]] if is_multiway else 2
                )
                self.recount_test(segment)
                nodes.branch_count[node] = branch_count
                if not branch_count:
                    continue
                self.partitioner.partition_rows(segment, False)
                for branch in range(branch_count - 1, -1, -1):
                    child = self.partitioner.get_child(segment, nodes, branch)
                    nodes.share[child.node] = self.partitioner.shares[branch]
                    # Depth 0 marks the rows that Weka sorted: raising a subtree sorts none in it.
                    child.depth = nodes.is_recounted[node]
                    stack.push_segment(child)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def recount_test(self, segment: Segment) -> cython.int:
        """Reorder the node's rows, and set its counts and the partitioner's shares."""
        node, rows = segment.node, self.partitioner.get_rows(segment)
        self.partitioner.route_rows(segment, self.nodes)
        for i in range(rows.count):
            self.weight_of_row[rows.positions[i]] = rows.weights[i]
        for column in range(self.partitioner.arity.shape[0]):
            if not self.partitioner.arity[column] and not segment.depth:
                self.partitioner.sort_rows_like_weka(
                    segment, column, cython.address(self.entries[0])
                )
            if column == self.nodes.attribute[node] and not self.nodes.is_recounted[node]:
                self.count_known_rows(segment)
                totals = cython.address(self.partitioner.branch_weights[0])
                if not self.partitioner.arity[column]:
                    self.nodes.weight[node] = totals[0] + totals[1]
                elif self.nodes.threshold[node] == self.nodes.threshold[node]:
                    totals[1] = self.nodes.weight[node] - totals[0]
        if self.nodes.is_recounted[node]:
            self.count_known_rows(segment)
        self.partitioner.known_weight = self.nodes.weight[node]
        for i in range(rows.count):
            position = rows.positions[i]
            rows.weights[i] = self.weight_of_row[position]
            if self.partitioner.branch_of_row[position] < 0:
                self.nodes.counts[node, self.targets.labels[position]] += rows.weights[i]
                self.nodes.weight[node] += rows.weights[i]
        self.partitioner.compute_shares(segment)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def count_known_rows(self, segment: Segment) -> cython.void:
        self.nodes.weight[segment.node] = 0
        self.partitioner.branch_weights[: self.partitioner.branch_count] = 0
        for i in range(segment.start, segment.end):
            position = self.partitioner.positions[i]
            branch, weight = self.partitioner.branch_of_row[position], self.weight_of_row[position]
            if branch >= 0:
                self.partitioner.branch_weights[branch] += weight
                self.nodes.counts[segment.node, self.targets.labels[position]] += weight
                self.nodes.weight[segment.node] += weight
