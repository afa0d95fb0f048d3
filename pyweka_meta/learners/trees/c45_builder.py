"""Assembles C4.5's kernels for a data set. J48, MLJ48, PART and LMT share this."""

from functools import cache
from typing import NamedTuple
lazy from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from pyweka_meta.data.arrays import Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sorting import SortedEntries, sort_columns
from pyweka_meta.data.table import Table
from pyweka_meta.kernels.c45_criteria import AccuracyCriterion, C45Criterion, EntropyCriterion
from pyweka_meta.kernels.c45_grower import grow_c45_tree
from pyweka_meta.kernels.c45_splitter import C45Splitter
from pyweka_meta.kernels.nodes import NodeBuffer
from pyweka_meta.kernels.tree_targets import ClassTargets, CreditTargets
from pyweka_meta.learners.trees.table_access import create_partitioner, is_mostly_zero
from pyweka_meta.learners.trees.tree import Tree

#: For a meta decision tree: whether each learner (column) is correct on each table row.
type Credit = NDArray[np.bool_] | NDArray[np.float64]

#: Up to this many distinct values, a histogram is faster than a sorted list.
_MAX_HISTOGRAM_VALUES = 32


class SplitOptions(NamedTuple):
    """The options of J48 that affect the choice of a node's test."""

    min_weight: float = 2
    binary_splits: bool = False
    use_mdl: bool = True
    move_thresholds: bool = True


class ColumnLayout(NamedTuple):
    """Which columns have sorted lists, and the histogram cells of the others. See C45Splitter."""

    sorted_columns: Ints
    list_of_column: Ints
    first_cell: Ints
    cells: Ints


def _build_column_layout(table: Table, max_values: int) -> ColumnLayout:
    if is_mostly_zero(table):
        # Columns are evaluated one at a time, so they all share the first cells.
        first_cell = np.zeros(len(table.arity) + 1, np.int32)
        first_cell[-1] = table.arity.max(initial=1)
        no_lists = np.full(len(table.arity), -1, np.int32)
        return ColumnLayout(no_lists[:0], no_lists, first_cell, np.empty((0, 0), np.int32))
    codes, _, starts = table.ranks
    sizes = np.diff(starts)
    has_histogram = (table.arity > 0) | (sizes <= max_values)
    first_cell = np.append(0, np.cumsum((sizes + 1) * has_histogram)).astype(np.int32)
    cells = np.ascontiguousarray(codes[has_histogram].T)
    cells += first_cell[:-1][has_histogram]
    list_of_column = np.where(has_histogram, -1, np.cumsum(~has_histogram) - 1).astype(np.int32)
    return ColumnLayout(
        np.flatnonzero(~has_histogram).astype(np.int32), list_of_column, first_cell, cells
    )


def get_column_layout(data: Instances) -> ColumnLayout:
    """Return the layout for growing on ``data``, which its table caches."""
    # A histogram does not show a row of weight 0, whose value still gives a cut.
    max_values = _MAX_HISTOGRAM_VALUES if data.weights.all() else -1
    return data.table.cache.get_or_compute(
        ("C4.5 column layout", max_values), lambda: _build_column_layout(data.table, max_values)
    )


def create_targets(data: Instances, credit: Credit | None = None) -> ClassTargets | CreditTargets:
    """Return the classes of ``data`` or, for a meta decision tree, its rows of ``credit``."""
    if credit is None:
        return ClassTargets(data.class_indices, data.class_count)
    return CreditTargets(np.ascontiguousarray(credit[data.rows], float))


def create_splitter(
    growing: Instances,
    training: Instances,
    options: SplitOptions,
    layout: ColumnLayout,
    sorted_entries: SortedEntries,
    credit: Credit | None = None,
) -> C45Splitter:
    """Return a splitter for one tree.

    Parameters
    ----------
    growing : Instances
        The rows to grow on. All have a class.
    training : Instances
        The whole training set, on the same table. It supplies the thresholds, and its size
        decides which attributes are many-valued.
    options : SplitOptions
    layout : ColumnLayout
    sorted_entries : ndarray of shape (lists, rows)
        ``growing`` sorted by the layout's sorted columns. The splitter modifies it.
    credit : ndarray of shape (table rows, learners), optional
        If given, the splitter grows a meta decision tree.
    """
    targets = create_targets(growing, credit)
    criterion: C45Criterion = (
        EntropyCriterion(targets)
        if isinstance(targets, ClassTargets)
        else AccuracyCriterion(targets)
    )
    return C45Splitter(
        create_partitioner(growing, sorted_entries),
        criterion,
        list_of_column=layout.list_of_column,
        first_cell=layout.first_cell,
        cells=layout.cells,
        training_rows=training.rows,
        min_weight=options.min_weight,
        binary_splits=options.binary_splits,
        use_mdl=options.use_mdl,
        move_thresholds=options.move_thresholds,
    )


def grow_nodes(
    growing: Instances, training: Instances, options: SplitOptions, credit: Credit | None = None
) -> NodeBuffer:
    """Grow a tree for pruning. The parameters are those of ``create_splitter``."""
    layout = get_column_layout(growing)
    sorted_entries = sort_columns(growing, layout.sorted_columns)
    return grow_c45_tree(
        create_splitter(growing, training, options, layout, sorted_entries, credit)
    )


def grow_unpruned_tree(growing: Instances, training: Instances, options: SplitOptions) -> Tree:
    """Grow a tree without collapsing it. The parameters are those of ``create_splitter``."""
    return Tree.from_buffer(grow_nodes(growing, training, options))[0]


@cache
def compute_pruning_limits(confidence: float) -> tuple[float, float]:
    """Return ``confidence`` in single precision, as Weka has it, and the quantile of 1 minus that."""
    if confidence == 0.25:
        # The default needs no import of statistics, which takes longer than a small tree.
        return 0.25, 0.6744897501960817
    rounded = np.float32(confidence)
    # Pruning ignores the quantile if the confidence is above 0.5.
    probability = min(max(float(1 - rounded), 0.5), 1 - 1e-8)
    return float(rounded), NormalDist().inv_cdf(probability)
