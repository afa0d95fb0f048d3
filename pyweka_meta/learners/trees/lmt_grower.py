"""Grows a logistic model tree, boosting further at every node."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sorting import find_numeric_columns, sort_columns
from pyweka_meta.learners.functions.logit_boost import FOLD_COUNT, BoostingProblem, Criterion
from pyweka_meta.learners.trees.c45_builder import SplitOptions, grow_unpruned_tree
from pyweka_meta.learners.trees.cost_complexity import NodeErrors
from pyweka_meta.learners.trees.residual_split import MIN_BRANCH_ROWS, Split, find_residual_split
from pyweka_meta.learners.trees.tree import Tree
from pyweka_meta.runtime.errors import InputError


@dataclass(kw_only=True, slots=True)
class LogisticNode:
    """A node, with the model that it predicts with if it is or becomes a leaf."""

    errors: NodeErrors
    lines: Floats
    row_count: int
    node_iterations: int
    total_iterations: int
    split: Split | None = None


class _PendingNode(NamedTuple):
    parent: int
    rows: Ints
    held_out: Ints
    #: The parent's boosted model.
    lines: Floats
    #: The matching node of the C4.5 tree.
    c45_node: int


@dataclass(frozen=True, kw_only=True)
class LogisticTreeGrower:
    """Grows unpruned trees on subsets of one problem's rows.

    Attributes
    ----------
    problem : BoostingProblem
    split_data : Instances
        The same rows without missing values, as the tree's tests see them.
    iterations : int
        The iterations at each node. With 0 each node chooses its own by ``criterion``.
    criterion : Criterion
    max_leaf_rows : int
        A node with more rows than this is split if possible.
    """

    problem: BoostingProblem
    split_data: Instances
    iterations: int
    criterion: Criterion
    max_leaf_rows: int
    splits_on_residuals: bool
    moves_thresholds: bool
    as_weka: bool

    def grow_nodes(self, rows: Ints, held_out: Ints) -> list[LogisticNode]:
        """Return the nodes in preorder, with their errors on ``rows`` and on ``held_out``."""
        # C4.5's tests do not depend on the models, so its whole tree is grown in one call.
        c45_tree = None if self.splits_on_residuals else self._grow_c45_tree(rows)
        nodes: list[LogisticNode] = []
        stack = [_PendingNode(-1, rows, held_out, self.problem.make_zero_lines(), 0)]
        while stack:
            pending = stack.pop()
            node, lines = self._boost_node(pending, nodes[pending.parent] if nodes else None)
            nodes.append(node)
            if len(pending.rows) <= self.max_leaf_rows:
                continue
            rows, first_child = pending.rows, 0
            if c45_tree is None:
                node.split = self._find_residual_split(rows, lines)
            elif c45_tree.branches[source := pending.c45_node]:
                node.split = Split(
                    int(c45_tree.attribute[source]), float(c45_tree.threshold[source])
                )
                rows, first_child = self._sort_like_split_search(rows), c45_tree.first_child[source]
            if node.split is None:
                continue
            parts = self._partition_rows(rows, node.split)
            held_out_parts = self._partition_rows(pending.held_out, node.split)
            stack += [
                _PendingNode(len(nodes) - 1, parts[b], held_out_parts[b], lines, first_child + b)
                for b in reversed(range(len(parts)))
            ]
        return nodes

    def _grow_c45_tree(self, rows: Ints) -> Tree:
        options = SplitOptions(
            min_weight=MIN_BRANCH_ROWS, use_mdl=True, move_thresholds=self.moves_thresholds
        )
        tree = grow_unpruned_tree(self.split_data.take(rows), self.split_data, options)
        return tree.restore_empty_branches(self.split_data.header.arity)

    def _boost_node(
        self, pending: _PendingNode, parent: LogisticNode | None
    ) -> tuple[LogisticNode, Floats]:
        """Return the node, and the model that its children start from."""
        problem, rows, lines = self.problem, pending.rows, pending.lines
        count = 0
        if len(rows) >= FOLD_COUNT or parent is None:
            count, lines = self.iterations, lines.copy()
            if not count:
                # A node with too few groups or times for folds keeps its parent's model.
                with suppress(InputError):
                    count = problem.choose_iterations(lines, rows, self.criterion, True)
                if self.criterion == Criterion.UNWEIGHTED_AIC:
                    lines = problem.make_zero_lines()
        booster = problem.make_booster(lines, rows, pending.held_out)
        count = booster.run_iterations(count)
        total_count = count + (parent.total_iterations if parent else 0)
        leaf_lines = lines
        if not total_count and not self.as_weka:
            is_empty = not problem.data.weights[rows].any()
            leaf_lines = parent.lines if parent and is_empty else problem.make_frequency_lines(rows)
            booster = problem.make_booster(leaf_lines, rows, pending.held_out)
        end = len(rows) + len(pending.held_out)
        errors = NodeErrors(
            parent=pending.parent,
            training_errors=booster.sum_losses(Criterion.ERROR_RATE, 0, len(rows)),
            test_errors=booster.sum_losses(Criterion.ERROR_RATE, len(rows), end),
            has_node_model=count > 0,
        )
        node = LogisticNode(
            errors=errors,
            lines=leaf_lines,
            row_count=len(rows),
            node_iterations=count,
            total_iterations=total_count,
        )
        return node, lines

    def _find_residual_split(self, rows: Ints, lines: Floats) -> Split | None:
        responses, weights = self.problem.make_booster(lines, rows).compute_responses()
        data = self.split_data.take(rows)
        return find_residual_split(data.features, data.header.arity, responses, weights)

    def _sort_like_split_search(self, rows: Ints) -> Ints:
        """Return ``rows`` as Weka's sorts leave them, which decides inner folds and tied columns."""
        columns = find_numeric_columns(self.split_data)
        if not len(columns):
            return rows
        entries = sort_columns(self.split_data.take(rows), columns, "chained")
        positions: Ints = entries[-1].astype(np.int32)
        return rows[positions]

    def _partition_rows(self, rows: Ints, split: Split) -> list[Ints]:
        data = self.split_data
        values = data.table.values[data.rows[rows], split.attribute]
        if math.isnan(split.threshold):
            return [rows[values == label] for label in range(data.header.arity[split.attribute])]
        is_left = values <= split.threshold
        return [rows[is_left], rows[~is_left]]
