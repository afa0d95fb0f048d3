"""LMT."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from pyweka_meta.core.capabilities import Capabilities
from pyweka_meta.core.model import Model, TreeDiagramNode
from pyweka_meta.core.options import Flag, Integer
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import TOLERANCE, Floats, Ints
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.filters.encoding import FeatureEncoding, make_indicator_encoding
from pyweka_meta.formatting.numbers import format_fixed
from pyweka_meta.kernels.nodes import find_majority_classes
from pyweka_meta.learners.functions import logit_boost
from pyweka_meta.learners.trees.cost_complexity import CostComplexityPruner, choose_alpha
from pyweka_meta.learners.trees.lmt_grower import LogisticNode, LogisticTreeGrower
from pyweka_meta.learners.trees.tree import Tree, TreeModel
from pyweka_meta.runtime.parallel import map_parallel
from pyweka_meta.serialization.stored import require_valid, stored
lazy from pyweka_meta.plotting.graphviz import format_dot

MAX_ITERATIONS = 200
MAX_STALE_ITERATIONS = 50


@stored("LmtStructure")
class LmtStructure(TreeModel):
    """The tests of a logistic model tree, under the header that they see.

    ``scores`` has each node's own number of iterations, and the number from the root down to it.
    """

    @cached_property
    def leaf_indices(self) -> dict[int, int]:
        """Each leaf's position among the leaves, in preorder."""
        leaves = [node for node, _ in self.tree.iter_preorder() if not self.tree.branches[node]]
        return {node: index for index, node in enumerate(leaves)}

    def format_numeric_condition(self, threshold: float, branch: int) -> str:
        return f"{'>' if branch else '<='} {format_fixed(threshold, 6)}"

    def describe_leaf(self, node: int) -> tuple[int, str]:
        index, (added, total) = self.leaf_indices[node], self.scores[node]
        return index, f"LM_{index + 1}:{added:.0f}/{total:.0f} ({self.tree.weight[node]:.0f})"


def _encode_views(
    data: Instances, encoding: FeatureEncoding, tests_columns: bool, recodes_columns: bool
) -> tuple[Instances, Floats]:
    """Return the rows as the tests see them, and the matrix that the regressions see."""
    if not tests_columns:
        matrix = encoding.encode_matrix(data)
        if data.table.has_missing.any():
            features = data.features
            np.copyto(features, encoding.fill_before, where=np.isnan(features))
            data = data.with_features(data.header, features)
        return data, np.ascontiguousarray(matrix)
    columns = encoding.encode_instances(data, data.header.class_attribute)
    columns = data.with_features(columns.header, columns.table.values)
    matrix = columns.table.values
    if recodes_columns:
        # Weka encodes the leading columns again as if they were the original attributes.
        sources = encoding.sources
        values, labels = (
            matrix.take(sources, 1),
            np.arange(len(sources)) - sources.searchsorted(sources),
        )
        matrix = np.where(data.header.arity[sources] > 2, np.trunc(values) == labels, values)
    return columns, matrix


@stored("LmtModel")
class LmtModel(Model):
    """A tree with a logistic model in each leaf.

    Attributes
    ----------
    structure : LmtStructure
    encoding : FeatureEncoding
    lines : ndarray of shape (leaves, 2, classes, columns)
    tests_columns : bool
        Whether the tests see the encoded columns instead of the attributes.
    recodes_columns : bool
        Whether the regressions see those columns encoded a second time, as in Weka.
    """

    structure: LmtStructure
    encoding: FeatureEncoding
    lines: Floats
    tests_columns: bool
    recodes_columns: bool
    decimals: int

    def compute_predictions(self, data: Instances) -> Floats:
        tested, matrix = _encode_views(
            data, self.encoding, self.tests_columns, self.recodes_columns
        )
        nodes = self.structure.tree.sum_leaf_scores(tested, self.structure.scores)[1]
        order = nodes.argsort(kind="stable").astype(np.int32)
        leaves, starts = np.unique(nodes[order], return_index=True)
        predictions = np.empty((len(data), len(self.header.classes)))
        for leaf, rows in zip(leaves.tolist(), np.split(order, starts)[1:], strict=True):
            lines = self.lines[self.structure.leaf_indices[leaf]]
            predictions[rows] = logit_boost.predict_probabilities(lines, matrix, rows)
        return predictions

    def predict_classes(self, data: Instances, distributions: Floats) -> Ints:
        return find_majority_classes(distributions, TOLERANCE)

    def format_text(self) -> str:
        tree = self.structure.tree
        parts = [
            f"Logistic model tree \n------------------\n{self.structure.format_outline(': ')}\n\n"
            f"Number of Leaves  : \t{tree.leaf_count}\n\nSize of the Tree : \t{len(tree)}\n"
        ]
        classes, names = self.header.classes, self.encoding.names
        for node, depth in tree.iter_preorder():
            parts.append("\n" if depth else "")
            if (index := self.structure.leaf_indices.get(node)) is not None:
                functions = logit_boost.format_lines(
                    self.lines[index], classes, names, self.decimals
                )
                parts.append(f"LM_{index + 1}:{functions}")
        return "".join(parts)

    def build_diagram(self) -> list[TreeDiagramNode]:
        return self.structure.build_diagram()

    def format_graph(self) -> str:
        return format_dot("LM", self.build_diagram()).replace("style=filled ]\n", "style=filled]\n")

    def get_measures(self) -> dict[str, float]:
        tree = self.structure.tree
        return {"measureTreeSize": len(tree), "measureNumLeaves": tree.leaf_count}

    def validate_fields(self) -> None:
        logit_boost.validate_lines(self.lines.shape[1:], len(self.header.classes), self.encoding)
        require_valid(len(self.lines) == self.structure.tree.leaf_count, "every leaf needs a model")
        width = len(self.encoding.names if self.tests_columns else self.header.features)
        require_valid(
            len(self.structure.header.features) == width,
            "the tree's header must have the features that its tests see",
        )


def _export_tree(
    header: Header, nodes: Sequence[LogisticNode], children: Sequence[Sequence[int]]
) -> tuple[LmtStructure, Floats]:
    """Return the structure in which the ``nodes`` have these ``children``, and its leaves' models."""
    order = [0]
    for index in order:
        order += children[index]
    splits = [nodes[index].split if children[index] else None for index in order]
    row_counts = np.array([nodes[index].row_count for index in order], float)
    tree = Tree(
        attribute=np.array([split.attribute if split else -1 for split in splits], np.int32),
        threshold=np.array([split.threshold if split else math.nan for split in splits]),
        branches=np.array([len(children[index]) for index in order], np.int32),
        share=np.zeros(len(order)),
        weight=row_counts,
        counts=row_counts[:, None].copy(),
    )
    iterations = [(nodes[index].node_iterations, nodes[index].total_iterations) for index in order]
    lines = np.array([nodes[index].lines for index in sorted(order) if not children[index]])
    return LmtStructure(header, tree, np.array(iterations, float)), lines


@register_scheme("weka.classifiers.trees.LMT")
class LMT(BaseEstimator):
    """A tree with boosted logistic models in its leaves (Landwehr, Hall and Frank, 2005).

    Examples
    --------
    >>> X = [[x] for x in range(60)]
    >>> LMT("-I 5").fit(X, ["a"] * 20 + ["b"] * 20 + ["a"] * 20).predict([[5], [30], [55]]).tolist()
    ['a', 'b', 'a']
    """

    capabilities = Capabilities(weights=False, requires_features=True)

    binary_splits = Flag("-B", "Split on the indicator columns of nominal attributes.")
    split_on_residuals = Flag("-R", "Split on LogitBoost's working responses, not on the class.")
    choose_per_node = Flag("-C", "Choose the number of iterations at every node, not just once.")
    use_absolute_error = logit_boost.make_absolute_error_option()
    iterations = Integer("-I", -1, "If positive, the iterations at each node; otherwise chosen.")
    max_leaf_rows = Integer("-M", 15, "Split only nodes with more rows than this.", low=0)
    trimming = logit_boost.make_trimming_option()
    use_aic = logit_boost.make_aic_option()
    keep_midpoints = Flag(
        "-doNotMakeSplitPointActualValue", "Leave thresholds midway between two values."
    )

    def _make_grower(self, tested: Instances, matrix: Floats) -> LogisticTreeGrower:
        problem = logit_boost.BoostingProblem(
            tested,
            matrix,
            trimming=self.trimming,
            max_iterations=MAX_ITERATIONS,
            max_stale_iterations=MAX_STALE_ITERATIONS,
            as_weka=self.as_weka,
        )
        criterion = logit_boost.select_criterion(
            self.use_aic, self.use_absolute_error, self.as_weka
        )
        iterations = max(self.iterations, 0)
        if self.iterations < 0 and not self.choose_per_node:
            lines = problem.make_zero_lines()
            iterations = problem.choose_iterations(lines, problem.all_rows, criterion, True)
        return LogisticTreeGrower(
            problem=problem,
            split_data=tested,
            iterations=iterations,
            criterion=criterion,
            max_leaf_rows=self.max_leaf_rows,
            splits_on_residuals=self.split_on_residuals,
            moves_thresholds=not self.keep_midpoints,
            as_weka=self.as_weka,
        )

    def build_model(self, data: Instances) -> LmtModel:
        data = data.drop_unlabeled()
        encoding = make_indicator_encoding(data)
        recodes_columns = bool(self.binary_splits and self.as_weka and data.header.arity.max() > 2)
        tested, matrix = _encode_views(data, encoding, self.binary_splits, recodes_columns)
        grower = self._make_grower(tested, matrix)
        nodes, children = _grow_pruned_tree(grower)
        structure, lines = _export_tree(tested.header, nodes, children)
        return LmtModel(
            header=data.header,
            structure=structure,
            encoding=encoding,
            lines=lines,
            tests_columns=self.binary_splits,
            recodes_columns=recodes_columns,
            decimals=self.decimals,
        )


def _grow_pruned_tree(grower: LogisticTreeGrower) -> tuple[list[LogisticNode], list[list[int]]]:
    """Return the nodes of the tree on all rows, and their children after cross-validated pruning."""
    problem = grower.problem

    def compute_fold_sequence(fold: tuple[Ints, Ints]) -> tuple[list[float], list[float]]:
        training_weight, test_weight = (problem.data.take(rows).known_weight for rows in fold)
        errors = [node.errors for node in grower.grow_nodes(*fold)]
        alphas, test_errors = CostComplexityPruner(errors, training_weight).compute_sequence()
        return alphas, [error / (test_weight or 1) for error in test_errors]

    folds = problem.split_folds(problem.all_rows)
    nodes = grower.grow_nodes(problem.all_rows, problem.all_rows[:0])
    errors, weight = [node.errors for node in nodes], problem.data.known_weight
    pruner = CostComplexityPruner(errors, weight)
    if pruner.children[0]:
        alphas, _ = CostComplexityPruner(errors, weight).compute_sequence()
        sequences = map_parallel(compute_fold_sequence, folds, len(problem.data) > 500)
        pruner.prune_up_to(choose_alpha(alphas, sequences))
    return nodes, pruner.children
