"""The storage, prediction and traversal that all trees share."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from pyweka_meta.core.model import Model, TreeDiagramNode
from pyweka_meta.data.arrays import Bools, Floats, Ints
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.kernels.nodes import NodeBuffer, TreePredictor
from pyweka_meta.learners.trees.table_access import iter_dense_blocks
from pyweka_meta.serialization.stored import require_valid, stored


@stored("Tree")
class Tree:
    """Nodes in breadth-first order.

    Attributes
    ----------
    attribute, threshold : ndarrays of shape (nodes,)
        A numeric test is ``value <= threshold``. A nominal test has a branch for each label if
        its threshold is NaN, and otherwise asks whether the label is ``threshold``.
    branches : ndarray of shape (nodes,)
        The number of children.
    share : ndarray of shape (nodes,)
        The fraction of a missing value that a node gets from its parent.
    weight : ndarray of shape (nodes,)
    counts : ndarray of shape (nodes, statistics)
        The training rows' target statistics, such as their class weights.
    label : ndarray of shape (nodes,), optional
        If given, nominal tests may omit their empty branches, and this is the label that leads to
        each node. A row with an omitted label ends at the node that holds the test.
    """

    attribute: Ints
    threshold: Floats
    branches: Ints
    share: Floats
    weight: Floats
    counts: Floats
    label: Ints | None = None

    @classmethod
    def from_buffer(cls, nodes: NodeBuffer) -> tuple[Tree, Ints]:
        """Return the tree that pruning has left, and the index of each of its nodes in ``nodes``."""
        kept = nodes.find_reachable_nodes()
        return cls(*nodes.get_arrays(kept)), kept

    def __len__(self) -> int:
        return len(self.branches)

    @cached_property
    def first_child(self) -> Ints:
        return self.branches.cumsum(dtype=np.int32) - self.branches + 1

    @cached_property
    def parent(self) -> Ints:
        """Each node's parent. The root is its own."""
        return np.concatenate([[0], np.arange(len(self)).repeat(self.branches)], dtype=np.int32)

    @property
    def leaf_count(self) -> int:
        return int(np.sum(self.branches == 0))

    def get_fallback_nodes(self, is_empty: Bools) -> Ints:
        """Return each node's parent where ``is_empty``, and otherwise the node itself."""
        return np.where(is_empty, self.parent, np.arange(len(self), dtype=np.int32))

    def iter_preorder(self) -> Iterator[tuple[int, int]]:
        """Yield (node, depth) in preorder."""
        first_child, branches, stack = self.first_child.tolist(), self.branches.tolist(), [(0, 0)]
        while stack:
            node, depth = stack.pop()
            yield node, depth
            stack += [(first_child[node] + b, depth + 1) for b in reversed(range(branches[node]))]

    def sum_leaf_scores(
        self, data: Instances, scores: Floats, scale_at_leaves: bool = True, min_fraction: float = 0
    ) -> tuple[Floats, Ints]:
        """Send rows down the tree.

        Parameters
        ----------
        data : Instances
        scores : ndarray of shape (nodes, outputs)
        scale_at_leaves : bool
            Apply a missing value's shares at the leaves, as J48 does, instead of to the sum of
            each subtree. Only the rounding differs.
        min_fraction : float
            A smaller fraction of a row is not divided again, and gets the scores of its node.

        Returns
        -------
        sums : ndarray of shape (rows, outputs)
            The scores of the leaves that a row reaches, weighted by its fraction at each.
        end_nodes : ndarray of shape (rows,)
            A row's leaf, or the first node that tests a value it lacks.
        """
        table, attribute, arity = data.table, self.attribute, data.table.arity
        blocks: Iterable[tuple[Floats, Ints]]
        if data.has_sparse_table:
            columns = self.find_tested_attributes()
            attribute, arity = columns.searchsorted(attribute).astype(np.int32), arity[columns]
            blocks = iter_dense_blocks(data, columns)
        else:
            blocks = [(table.values, data.rows)]
        predictor = TreePredictor(
            attribute, self.threshold, self.first_child, self.branches, self.share, self.label
        )
        parts = [
            predictor.sum_leaf_scores(scores, values, rows, arity, scale_at_leaves, min_fraction)
            for values, rows in blocks
        ]
        if len(parts) == 1:
            return parts[0]
        sums, end_nodes = zip(*parts, strict=True)
        return np.concatenate(sums), np.concatenate(end_nodes)

    def find_tested_attributes(self) -> Ints:
        """Return the ascending indices of the attributes that some node tests."""
        return np.flatnonzero(np.bincount(self.attribute[self.branches > 0])).astype(np.int32)

    def find_end_nodes(self, data: Instances) -> Ints:
        """Return the ``end_nodes`` of ``sum_leaf_scores``."""
        return self.sum_leaf_scores(data, np.empty((len(self), 0)))[1]

    def count_declared_branches(self, arity: Ints) -> Ints:
        """Return each node's number of branches, including the omitted ones."""
        if self.label is None:
            return self.branches
        return np.where(self.branches > 0, np.maximum(arity[self.attribute], 2), 0).astype(np.int32)

    def restore_empty_branches(self, arity: Ints) -> Tree:
        """Return the tree with an all-zero leaf for each omitted branch."""
        if self.label is None:
            return self
        branches = self.count_declared_branches(arity)
        indices = (branches.cumsum() - branches + 1)[self.parent] + self.label
        indices[0] = 0

        def scatter_nodes[T: np.generic](array: np.typing.NDArray[T]) -> np.typing.NDArray[T]:
            result = np.zeros((branches.sum() + 1, *array.shape[1:]), array.dtype)
            result[indices] = array
            return result

        return Tree(
            attribute=scatter_nodes(self.attribute),
            threshold=scatter_nodes(self.threshold),
            branches=scatter_nodes(branches),
            share=scatter_nodes(self.share),
            weight=scatter_nodes(self.weight),
            counts=scatter_nodes(self.counts),
        )

    def validate_fields(self) -> None:
        size = len(self)
        arrays: list[Ints | Floats] = [
            self.attribute,
            self.threshold,
            self.branches,
            self.share,
            self.weight,
        ]
        if self.label is not None:
            arrays.append(self.label)
        require_valid(
            all(array.shape == (size,) for array in arrays),
            f"each array of a tree must have shape ({size},)",
        )
        require_valid(
            self.counts.ndim == 2 and len(self.counts) == size and self.counts.size,
            f"a tree's counts must have {size} non-empty rows, got shape {self.counts.shape}",
        )
        require_valid(
            self.branches.min() >= 0 and self.branches.sum(dtype=int) == size - 1,
            f"a tree's branch counts must be non-negative and sum to {size - 1}",
        )
        require_valid(
            np.all(self.parent[1:] < np.arange(1, size)), "a tree's nodes must follow their parents"
        )
        require_valid(
            np.isfinite(self.counts).all() and np.isfinite(self.weight).all(),
            "a tree's counts and weights must be finite",
        )

    def validate_for(self, header: Header, scores: Floats) -> None:
        """Check the attribute indices and the shape of ``scores``, which the kernel trusts."""
        require_valid(isinstance(self, Tree), f"expected a tree, got {type(self).__name__}")
        require_valid(
            scores.ndim == 2 and len(scores) == len(self),
            f"a tree's scores must have {len(self)} rows, got shape {scores.shape}",
        )
        tested = self.attribute[self.branches > 0]
        require_valid(
            np.all((tested >= 0) & (tested < len(header.features))),
            f"a tree's attribute indices must be between 0 and {len(header.features) - 1}",
        )


@stored("TreeModel")
class TreeModel(Model):
    """A tree with ``scores`` of shape (nodes, outputs). Subclasses format its tests and leaves."""

    tree: Tree
    scores: Floats

    def compute_predictions(self, data: Instances) -> Floats:
        return self.tree.sum_leaf_scores(data, self.scores)[0]

    def find_used_features(self) -> Ints | None:
        return self.tree.find_tested_attributes()

    def format_numeric_condition(self, threshold: float, branch: int) -> str:
        """Return the operator and value of one branch of a numeric test."""
        raise NotImplementedError

    def describe_leaf(self, node: int) -> tuple[int, str]:
        """Return the index of a leaf's outcome, and its text."""
        raise NotImplementedError

    def get_attribute_name(self, node: int) -> str:
        """Return the name of the attribute that ``node`` tests."""
        return self.header.features[int(self.tree.attribute[node])].name

    def format_condition(self, node: int) -> str:
        """Return the condition that leads to ``node`` from its parent, such as ``<= 2.5``."""
        parent = self.tree.parent[node]
        attribute = self.header.features[int(self.tree.attribute[parent])]
        branch = int(node - self.tree.first_child[parent])
        threshold = float(self.tree.threshold[parent])
        if not attribute.is_nominal:
            return self.format_numeric_condition(threshold, branch)
        if math.isnan(threshold):
            return f"= {attribute.labels[branch]}"
        return f"{'!=' if branch else '='} {attribute.labels[int(threshold)]}"

    def format_test(self, node: int) -> str:
        """Return the attribute and condition that lead to ``node``, such as ``size <= 2.5``."""
        return f"{self.get_attribute_name(self.tree.parent[node])} {self.format_condition(node)}"

    def format_outline(self, leaf_prefix: str) -> str:
        """Return the indented lines of Weka's trees, with ``leaf_prefix`` before each leaf's text."""
        parts = []
        for node, depth in self.tree.iter_preorder():
            if depth:
                parts.append(f"\n{'|   ' * (depth - 1)}{self.format_test(node)}")
            if not self.tree.branches[node]:
                parts.append(leaf_prefix + self.describe_leaf(node)[1])
        return "".join(parts)

    def build_diagram(self) -> list[TreeDiagramNode]:
        diagram: list[TreeDiagramNode] = []
        indices: dict[int, int] = {}
        for node, depth in self.tree.iter_preorder():
            indices[node] = len(diagram)
            parent = indices[self.tree.parent[node]] if depth else -1
            edge = self.format_condition(node) if depth else ""
            if self.tree.branches[node]:
                diagram.append(TreeDiagramNode(parent, edge, self.get_attribute_name(node), None))
            else:
                outcome, text = self.describe_leaf(node)
                diagram.append(TreeDiagramNode(parent, edge, text, outcome))
        return diagram

    def get_measures(self) -> dict[str, float]:
        return {
            "measureTreeSize": int(self.tree.count_declared_branches(self.header.arity).sum()) + 1
        }

    def validate_fields(self) -> None:
        Tree.validate_for(self.tree, self.header, self.scores)
