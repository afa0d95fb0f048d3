"""Prunes grown trees: by training errors, by C4.5's pessimistic estimate, or on held-out rows."""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, pow, sqrt
from cython.cimports.pyweka_meta.kernels.nodes import NodeBuffer, count_errors
from cython.cimports.pyweka_meta.kernels.tree_partitioner import Partitioner, Segment, SegmentStack
from cython.cimports.pyweka_meta.kernels.tree_targets import Targets


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _prune_by_loss(nodes: NodeBuffer, tolerance: cython.double) -> cython.void:
    """From the bottom up, remove each subtree that lowers ``loss`` by at most ``tolerance``."""
    for node in range(nodes.size - 1, -1, -1):
        if nodes.branch_count[node]:
            subtree_loss = nodes.sum_child_losses(node)
            if nodes.loss[node] - subtree_loss <= tolerance:
                nodes.branch_count[node] = 0
            else:
                nodes.loss[node] = subtree_loss


def collapse_tree(nodes: NodeBuffer) -> None:
    """Remove the subtrees that make no fewer training errors than a leaf would."""
    with cython.nogil:
        for node in range(nodes.size - 1, -1, -1):
            leaf_errors = nodes.loss[node] = nodes.count_node_errors(node)
            if nodes.branch_count[node]:
                # C4.5 collapses from the top down, so a parent sees the uncollapsed errors.
                nodes.loss[node] = nodes.sum_child_losses(node)
                if nodes.loss[node] >= leaf_errors - 1e-3:
                    nodes.branch_count[node] = 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _push_children(
    partitioner: Partitioner,
    nodes: NodeBuffer,
    segment: Segment,
    stack: SegmentStack,
    include_empty: cython.bint,
) -> cython.int:
    partitioner.partition_rows(segment, True)
    for branch in range(partitioner.branch_count):
        if include_empty or partitioner.sizes[branch]:
            stack.push_segment(partitioner.get_child(segment, nodes, branch))
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _recount_subtree(
    partitioner: Partitioner,
    targets: Targets,
    nodes: NodeBuffer,
    stack: SegmentStack,
    needs_known: cython.bint,
) -> cython.int:
    """Recompute the counts and shares under the segment on ``stack`` from its rows."""
    while stack.size:
        segment = stack.pop_segment()
        node = segment.node
        nodes.counts[node, :] = 0
        rows = partitioner.get_rows(segment)
        nodes.weight[node] = targets.count_rows(rows, cython.address(nodes.counts[node, 0]))
        nodes.is_recounted[node] = True
        if not nodes.branch_count[node]:
            nodes.first_child[node] = 0
        else:
            partitioner.route_rows(segment, nodes)
            if needs_known and partitioner.known_weight < 1e-6:
                nodes.branch_count[node] = 0
                continue
            for branch in range(partitioner.branch_count):
                nodes.share[nodes.first_child[node] + branch] = partitioner.shares[branch]
            _push_children(partitioner, nodes, segment, stack, True)
    return 0


def refit_tree(nodes: NodeBuffer, partitioner: Partitioner, targets: Targets) -> None:
    """Replace all counts and shares by those of other rows.

    A node where none of these rows has a known value becomes a leaf.
    """
    stack: SegmentStack = SegmentStack()
    with cython.nogil:
        stack.push_segment(partitioner.get_root())
        _recount_subtree(partitioner, targets, nodes, stack, True)


def prune_on_holdout(
    nodes: NodeBuffer, partitioner: Partitioner, targets: Targets, tolerance: cython.double
) -> np.ndarray:
    """Apply reduced-error pruning, and leave each leaf's held-out loss in ``nodes``.

    Returns the held-out rows' statistics, of shape (nodes, statistics).
    """
    result = np.zeros((nodes.size, nodes.statistic_count))
    counts: cython.double[:, ::1] = result
    predictions: cython.double[::1] = np.zeros(nodes.size)
    stack: SegmentStack = SegmentStack()
    with cython.nogil:
        for node in range(nodes.size):
            nodes.loss[node] = 0
            # An empty leaf keeps its parent's prediction.
            if nodes.weight[node] > tolerance:
                predictions[node] = targets.compute_prediction(
                    cython.address(nodes.counts[node, 0]), tolerance
                )
            for branch in range(nodes.branch_count[node]):
                predictions[nodes.first_child[node] + branch] = predictions[node]
        stack.push_segment(partitioner.get_root())
        while stack.size:
            segment = stack.pop_segment()
            node, rows = segment.node, partitioner.get_rows(segment)
            targets.count_rows(rows, cython.address(counts[node, 0]))
            nodes.loss[node] = targets.sum_losses(rows, predictions[node])
            if nodes.branch_count[node]:
                partitioner.route_rows(segment, nodes)
                partitioner.load_shares(nodes, node)
                _push_children(partitioner, nodes, segment, stack, False)
        _prune_by_loss(nodes, tolerance)
    return result


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _compute_excess(
    weight: cython.double, errors: cython.double, confidence: cython.double, z: cython.double
) -> cython.double:
    """Return the upper confidence limit of the errors among ``weight`` rows, minus ``errors``."""
    if confidence > 0.5:
        return 0
    if errors < 1:
        base = weight * (1 - pow(confidence, 1 / weight))
        if not errors:
            return base
        return base + errors * (_compute_excess(weight, 1, confidence, z) - base)
    if errors + 0.5 >= weight:
        return max(weight - errors, 0)
    rate = (errors + 0.5) / weight
    std = sqrt(rate / weight - rate * rate / weight + z * z / (4 * weight * weight))
    return (rate + z * z / (2 * weight) + z * std) / (1 + z * z / weight) * weight - errors


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def estimate_errors(
    weight: cython.double, errors: cython.double, confidence: cython.double, z: cython.double
) -> cython.double:
    """Return C4.5's pessimistic estimate for a leaf. ``z`` is the quantile of 1 - confidence."""
    return 0 if weight < 1e-6 else errors + _compute_excess(weight, errors, confidence, z)


@cython.final
@cython.cclass
class ErrorBasedPruner:
    """C4.5's pruning and subtree raising. A node's ``loss`` is its estimated error.

    ``partitioner`` and ``targets`` hold the rows that the tree was grown on, and ``has_missing``
    says which columns have missing values.
    """

    partitioner: Partitioner
    targets: Targets
    has_missing: cython.uchar[::1]
    nodes: NodeBuffer
    subtree_stack: SegmentStack
    confidence: cython.double
    z: cython.double
    tests_are_known: cython.bint
    counts: cython.double[::1]
    # The start and end of each node's segment.
    bounds: cython.longlong[:, ::1]

    def __init__(
        self, partitioner: Partitioner, targets: Targets, has_missing: cython.uchar[::1]
    ) -> None:
        self.partitioner, self.targets, self.has_missing = partitioner, targets, has_missing
        self.subtree_stack, self.counts = SegmentStack(), np.empty(targets.statistic_count)

    def prune_tree(
        self,
        nodes: NodeBuffer,
        confidence: cython.double,
        z: cython.double,
        raise_subtrees: cython.bint,
    ) -> None:
        """Prune ``nodes`` in place. ``z`` is the normal quantile of 1 - ``confidence``."""
        self.nodes, self.confidence, self.z = nodes, confidence, z
        self.bounds, self.tests_are_known = np.empty((nodes.size, 2), np.int64), True
        stack: SegmentStack = SegmentStack()
        with cython.nogil:
            for node in range(nodes.size):
                if nodes.branch_count[node] and self.has_missing[nodes.attribute[node]]:
                    self.tests_are_known = False
            stack.push_segment(self.partitioner.get_root())
            while stack.size:
                segment = stack.pop_segment()
                node = segment.node
                self.bounds[node, 0], self.bounds[node, 1] = segment.start, segment.end
                if nodes.branch_count[node] and segment.depth >= 0:
                    # Depth -1 marks the second visit, after the children are pruned.
                    stack.push_segment(
                        Segment(node, -1, segment.start, segment.end, segment.free_start)
                    )
                    self.partitioner.route_rows(segment, nodes)
                    _push_children(self.partitioner, nodes, segment, stack, True)
                elif self.prune_node(segment, raise_subtrees):
                    segment.depth = 0
                    self.subtree_stack.push_segment(segment)
                    _recount_subtree(
                        self.partitioner, self.targets, nodes, self.subtree_stack, False
                    )
                    stack.push_segment(segment)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def prune_node(self, segment: Segment, raise_subtrees: cython.bint) -> cython.int:
        """Keep the node's subtree, or replace it by a leaf or by its largest branch (return 1)."""
        node = segment.node
        leaf_loss = self.estimate_leaf(
            cython.address(self.nodes.counts[node, 0]), self.nodes.weight[node]
        )
        self.nodes.loss[node] = leaf_loss
        if not self.nodes.branch_count[node]:
            return 0
        subtree_loss = self.nodes.sum_child_losses(node)
        largest = first = self.nodes.first_child[node]
        for child in range(first, first + self.nodes.branch_count[node]):
            if self.nodes.weight[largest] - self.nodes.weight[child] < 1e-6:
                largest = child
        margin: cython.double = 0.1 + 1e-6
        raised_loss: cython.double = INFINITY
        if raise_subtrees and self.nodes.branch_count[largest]:
            raised_loss = self.estimate_raised(segment, largest, subtree_loss + margin)
        if leaf_loss - min(subtree_loss, raised_loss) < margin:
            self.nodes.branch_count[node] = 0
        elif raised_loss - subtree_loss < margin:
            self.nodes.attribute[node] = self.nodes.attribute[largest]
            self.nodes.threshold[node] = self.nodes.threshold[largest]
            self.nodes.first_child[node] = self.nodes.first_child[largest]
            self.nodes.branch_count[node] = self.nodes.branch_count[largest]
            return 1
        else:
            self.nodes.loss[node] = subtree_loss
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def estimate_leaf(self, counts: cython.p_double, weight: cython.double) -> cython.double:
        errors = count_errors(counts, self.targets.statistic_count, weight)
        return estimate_errors(weight, errors, self.confidence, self.z)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def estimate_raised(
        self, segment: Segment, child: cython.int, limit: cython.double
    ) -> cython.double:
        """Estimate the errors of the subtree ``child`` on all rows of its parent's ``segment``.

        The sum stops as soon as it exceeds ``limit``.
        """
        counts = cython.address(self.counts[0])
        total: cython.double = 0
        if self.tests_are_known:
            # The child's rows stay in their leaves, so only its siblings' rows are routed.
            total = self.nodes.loss[child]
            self.partitioner.reserve_rows(segment.free_start + segment.end - segment.start)
            end = segment.free_start
            for i in range(segment.start, segment.end):
                if not self.bounds[child, 0] <= i < self.bounds[child, 1]:
                    self.partitioner.positions[end] = self.partitioner.positions[i]
                    self.partitioner.weights[end] = self.partitioner.weights[i]
                    end += 1
            segment = Segment(child, 0, segment.free_start, end, end)
        segment.node = child
        self.subtree_stack.push_segment(segment)
        while self.subtree_stack.size and total <= limit:
            segment = self.subtree_stack.pop_segment()
            node = segment.node
            if self.nodes.branch_count[node]:
                self.partitioner.route_rows(segment, self.nodes)
                _push_children(self.partitioner, self.nodes, segment, self.subtree_stack, False)
                continue
            for c in range(self.targets.statistic_count):
                counts[c] = self.nodes.counts[node, c] if self.tests_are_known else 0
            weight = self.targets.count_rows(self.partitioner.get_rows(segment), counts)
            if self.tests_are_known:
                weight += self.nodes.weight[node]
                total -= self.nodes.loss[node]
            total += self.estimate_leaf(counts, weight)
        self.subtree_stack.size = 0
        return max(total, 0)
