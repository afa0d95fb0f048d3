"""Grows an M5 model tree, fits its linear models, and prunes it."""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, fabs, pow, sqrt
from cython.cimports.libc.string import memcpy
from cython.cimports.pyweka_meta.kernels.least_squares import LeastSquares
from cython.cimports.pyweka_meta.kernels.nodes import NodeBuffer
from cython.cimports.pyweka_meta.kernels.sorting import compute_threshold, get_position, get_rank
from cython.cimports.pyweka_meta.kernels.tree_partitioner import (
    Partitioner,
    Segment,
    SegmentStack,
    get_distinct_values,
)

Moments = cython.struct(count=cython.double, total=cython.double, squares=cython.double)
Cut = cython.struct(merit=cython.double, threshold=cython.double)

# Lower bounds on the fifth root of a float's exponent part, and of its top 10 mantissa bits.
_exponent_roots = cython.declare(
    cython.double[::1], np.append(0, 2 ** (np.arange(-1022, 1025) / 5))
)
_mantissa_roots = cython.declare(
    cython.double[::1], (1 + np.arange(1024) / 1024) ** 0.2 * (1 - 1e-9)
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _bound_fifth_root(x: cython.double) -> cython.double:
    """Return a lower bound on x ** 0.2 within 0.02%, at a fraction of the cost of ``pow``."""
    bits: cython.longlong = 0
    memcpy(cython.address(bits), cython.address(x), 8)
    return _exponent_roots[bits >> 52 & 2047] * _mantissa_roots[bits >> 42 & 1023]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_target(sums: Moments, target: cython.double, sign: cython.double) -> Moments:
    return Moments(
        sums.count + sign, sums.total + sign * target, sums.squares + sign * (target * target)
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _compute_variance(sums: Moments) -> cython.double:
    return fabs((sums.count * sums.squares - sums.total * sums.total) / (sums.count * sums.count))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _compute_node_variance(sums: Moments) -> cython.double:
    """The same as ``_compute_variance``, but rounded as Weka rounds it for a whole node."""
    return fabs((sums.squares - sums.total * sums.total / sums.count) / sums.count)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sum_targets(
    entries: cython.p_longlong, y: cython.p_double, count: cython.Py_ssize_t
) -> Moments:
    sums = Moments(0, 0, 0)
    for i in range(count):
        sums = _add_target(sums, y[get_position(entries[i])], 1)
    return sums


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _find_best_cut(
    entries: cython.p_longlong,
    values: cython.p_double,
    y: cython.p_double,
    node: Moments,
    has_exact_sums: cython.bint,
    min_merit: cython.double,
) -> Cut:
    """Return the first cut of greatest merit, or ``min_merit`` if none exceeds that.

    A fifth root magnifies the rounding error of a variance near 0 until it decides between cuts,
    so inexact sums must run in Weka's order.
    """
    count = cython.cast(cython.Py_ssize_t, node.count)
    margin: cython.Py_ssize_t = max(1, count // 5)
    best, left = Cut(min_merit, 0), _sum_targets(entries, y, margin)
    right = Moments(node.count - left.count, node.total - left.total, node.squares - left.squares)
    if not has_exact_sums:
        node, right = (
            _sum_targets(entries, y, count),
            _sum_targets(entries + margin, y, count - margin),
        )
    node_root = pow(_compute_node_variance(node), 0.2)
    for i in range(margin, count - margin - 1):
        target = y[get_position(entries[i])]
        left, right = _add_target(left, target, 1), _add_target(right, target, -1)
        low, high = values[get_rank(entries[i])], values[get_rank(entries[i + 1])]
        if high - low < 1e-6:
            continue
        left_variance, right_variance = _compute_variance(left), _compute_variance(right)
        bound = left.count * _bound_fifth_root(left_variance)
        bound += right.count * _bound_fifth_root(right_variance)
        if bound > (node_root - best.merit) * node.count:
            continue
        merit = node_root - left.count / node.count * pow(left_variance, 0.2)
        merit -= right.count / node.count * pow(right_variance, 0.2)
        if merit > best.merit:
            best = Cut(merit, compute_threshold(low, high))
    return best


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _penalize_error(
    squared_error: cython.double, count: cython.double, parameter_count: cython.double
) -> cython.double:
    """Return the RMSE, multiplied by M5's penalty for the number of parameters."""
    if count <= parameter_count:
        return sqrt(squared_error / count) * 10
    return sqrt(squared_error / count) * ((count + 2 * parameter_count) / (count - parameter_count))


@cython.final
@cython.cclass
class ModelTreeGrower:
    """Builds one tree: call ``grow_tree``, then ``fit_models``.

    A node's ``weight`` is its row count, and its ``loss`` is its sum of squared errors.

    Parameters
    ----------
    partitioner : Partitioner
        Its columns are numeric and complete. If sums of ``y`` are exact, it has a sorted list for
        each of ``columns``. Without lists, each node is sorted as in Weka.
    y : array of shape (rows,)
    columns : array
        The columns that may be tested.

    Attributes
    ----------
    target_std : float
    root_order : array of shape (rows,)
        The positions as the root's sorts left them.
    """

    partitioner: Partitioner
    nodes: NodeBuffer
    y: cython.double[::1]
    columns: cython.int[::1]
    entries: cython.longlong[::1]
    segment_starts: cython.longlong[::1]
    target_std = cython.declare(cython.double, visibility="readonly")
    root_order = cython.declare(object, visibility="readonly")

    def __init__(
        self, partitioner: Partitioner, y: cython.double[::1], columns: cython.int[::1]
    ) -> None:
        self.partitioner, self.y, self.columns = partitioner, y, columns
        self.nodes = NodeBuffer(1, partitioner.row_count // 2 + 30)
        self.entries = np.empty(partitioner.row_count + 1, np.int64)
        self.segment_starts = np.empty(2 * partitioner.row_count + 1, np.int64)
        self.root_order = np.arange(partitioner.row_count, dtype=np.int32)

    def grow_tree(self, min_rows: cython.double) -> NodeBuffer:
        """Split the nodes with at least ``min_rows`` rows."""
        stack: SegmentStack = SegmentStack()
        root_order: cython.int[::1] = self.root_order
        with cython.nogil:
            stack.push_segment(self.partitioner.get_root())
            while stack.size:
                segment = stack.pop_segment()
                if not self.split_node(segment, min_rows):
                    continue
                for i in range(segment.end if segment.node == 0 else 0):
                    root_order[i] = self.partitioner.positions[i]
                self.partitioner.route_rows(segment, self.nodes)
                self.partitioner.partition_rows(segment, False)
                self.partitioner.partition_sorted_entries(segment)
                stack.push_segment(self.partitioner.get_child(segment, self.nodes, 1))
                stack.push_segment(self.partitioner.get_child(segment, self.nodes, 0))
        return self.nodes

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def split_node(self, segment: Segment, min_rows: cython.double) -> cython.int:
        """Give the node a test if it can be split, and return whether it was."""
        sums = Moments(0, 0, 0)
        for i in range(segment.start, segment.end):
            sums = _add_target(sums, self.y[self.partitioner.positions[i]], 1)
        self.nodes.weight[segment.node] = sums.count
        self.segment_starts[segment.node] = segment.start
        std = sqrt(_compute_node_variance(sums))
        if segment.node == 0:
            self.target_std = std
        if sums.count < max(min_rows, 4) or std < 0.05 * self.target_std or not self.target_std:
            return 0
        is_presorted: cython.bint = self.partitioner.sorted_entries.shape[0] > 0
        best, best_column = Cut(-INFINITY, 0), -1
        for j in range(self.columns.shape[0]):
            column, entries = self.columns[j], cython.address(self.entries[0])
            if is_presorted:
                entries = cython.address(self.partitioner.sorted_entries[j, segment.start])
            else:
                self.partitioner.sort_rows_like_weka(segment, column, entries)
            values, min_merit = get_distinct_values(self.partitioner, column), best.merit + 1e-6
            cut = _find_best_cut(
                entries, values, cython.address(self.y[0]), sums, is_presorted, min_merit
            )
            if cut.merit > min_merit:
                best, best_column = cut, column
        if best_column >= 0:
            self.nodes.split_node(segment.node, best_column, best.threshold, 2)
        return best_column >= 0

    def fit_models(
        self, solver: LeastSquares, prune: cython.bint, constant_models: cython.bint
    ) -> np.ndarray:
        """Return each node's coefficients, with the intercept last, pruning from the bottom up."""
        nodes: NodeBuffer = self.nodes
        width: cython.Py_ssize_t = self.partitioner.arity.shape[0]
        result = np.zeros((nodes.size, width + 1))
        models: cython.double[:, ::1] = result
        is_tested: cython.uchar[:, ::1] = np.zeros((nodes.size, width + 1), np.uint8)
        parameter_counts: cython.int[::1] = np.ones(nodes.size, np.int32)
        with cython.nogil:
            for node in range(nodes.size - 1, -1, -1):
                left, row_count = nodes.first_child[node], nodes.weight[node]
                # A model may use the columns that are tested in the node's unpruned subtree.
                column_count: cython.int = 0
                for column in range(
                    width if nodes.branch_count[node] and not constant_models else 0
                ):
                    if (
                        is_tested[left, column]
                        or is_tested[left + 1, column]
                        or column == nodes.attribute[node]
                    ):
                        is_tested[node, column], solver.columns[column_count] = True, column
                        column_count += 1
                positions = cython.address(self.partitioner.positions[self.segment_starts[node]])
                solver.load_rows(positions, cython.cast(cython.Py_ssize_t, row_count), column_count)
                solver.select_columns(0, True)
                models[node, width] = solver.intercept
                for j in range(solver.selected_count):
                    models[node, solver.columns[solver.selected[j]]] = solver.coefficients[j]
                    parameter_counts[node] += solver.coefficients[j] != 0
                nodes.loss[node] = solver.compute_squared_error(
                    cython.address(solver.selected[0]), solver.selected_count, True
                )
                if not (prune and nodes.branch_count[node]):
                    continue
                subtree_loss = nodes.sum_child_losses(node)
                subtree_parameters = parameter_counts[left] + parameter_counts[left + 1] + 1
                leaf_error = _penalize_error(nodes.loss[node], row_count, parameter_counts[node])
                subtree_error = _penalize_error(subtree_loss, row_count, subtree_parameters)
                if leaf_error <= subtree_error or leaf_error < 1e-5 * self.target_std:
                    nodes.branch_count[node] = 0
                else:
                    nodes.loss[node], parameter_counts[node] = subtree_loss, subtree_parameters
        return result
