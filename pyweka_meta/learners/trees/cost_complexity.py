"""Cost-complexity pruning (Breiman et al., 1984), as LMT applies it."""

import math
import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

#: Error weights that differ by less than this are equal.
_ERROR_TOLERANCE = 1e-9


class NodeErrors(NamedTuple):
    """A node of a tree in preorder, with the errors of its own model."""

    #: -1 for the root.
    parent: int
    training_errors: float
    test_errors: float
    #: Sibling leaves without a model of their own count as one leaf.
    has_node_model: bool


class CostComplexityPruner:
    """Turns the weakest inner node into a leaf, one step at a time.

    Parameters
    ----------
    nodes : sequence of NodeErrors
    training_weight : float
        The weight of the rows on which the tree was grown.

    Attributes
    ----------
    children : list of list of int
        Each node's children in the current tree.
    """

    def __init__(self, nodes: Sequence[NodeErrors], training_weight: float) -> None:
        self._nodes, self._training_weight = nodes, training_weight or 1
        self.children: list[list[int]] = [[] for _ in nodes]
        for index, node in enumerate(nodes[1:], 1):
            self.children[node.parent].append(index)
        # Of each subtree: the index after its last node, and the sums over its current leaves.
        self._ends = [index + 1 for index in range(len(nodes))]
        self._errors = [0.0] * len(nodes)
        self._test_errors = [0.0] * len(nodes)
        self._leaf_counts = [1] * len(nodes)
        for index in reversed(range(len(nodes))):
            self._sum_subtree(index)
            if self.children[index]:
                self._ends[index] = self._ends[self.children[index][-1]]
        # The complexity parameters, infinite where there is no inner node, and the outdated ones.
        self._alphas = np.full(len(nodes), math.inf)
        self._outdated = set(range(len(nodes)))
        self._update_alphas()

    def _sum_subtree(self, index: int) -> None:
        node, children = self._nodes[index], self.children[index]
        errors, test_errors = (0.0, 0.0) if children else (node.training_errors, node.test_errors)
        leaf_count, has_shared_leaf = 0, not children
        for child in children:
            errors += self._errors[child]
            test_errors += self._test_errors[child]
            if self.children[child] or self._nodes[child].has_node_model:
                leaf_count += self._leaf_counts[child]
            else:
                has_shared_leaf = True
        self._errors[index], self._test_errors[index] = errors, test_errors
        self._leaf_counts[index] = leaf_count + has_shared_leaf

    def _make_leaf(self, index: int) -> None:
        for descendant in range(index, self._ends[index]):
            self.children[descendant] = []
        self._alphas[index : self._ends[index]] = math.inf
        while index >= 0:
            self._sum_subtree(index)
            self._outdated.add(index)
            index = self._nodes[index].parent

    def _update_alphas(self) -> None:
        """Recompute the parameters, and only then collapse the nodes that reduce no error."""
        outdated, self._outdated = self._outdated, set()
        useless = []
        for index in sorted(outdated):
            if not self.children[index]:
                continue
            reduction = self._nodes[index].training_errors - self._errors[index]
            if reduction <= _ERROR_TOLERANCE:
                useless.append(index)
            elif extra_leaves := self._leaf_counts[index] - 1:
                self._alphas[index] = reduction / self._training_weight / extra_leaves
            else:
                self._alphas[index] = sys.float_info.max
        for index in useless:
            if self.children[index]:
                self._make_leaf(index)

    def _prune_weakest(self) -> float:
        index = int(self._alphas.argmin())
        alpha = float(self._alphas[index])
        self._make_leaf(index)
        self._update_alphas()
        return alpha

    def compute_sequence(self) -> tuple[list[float], list[float]]:
        """Prune to the root. Return each step's parameter plus a closing 1, and its test errors."""
        alphas, test_errors = [0.0], [self._test_errors[0]]
        while self.children[0]:
            alphas.append(self._prune_weakest())
            test_errors.append(self._test_errors[0])
        return [*alphas, 1.0], test_errors

    def prune_up_to(self, max_alpha: float) -> None:
        """Prune while the weakest node's parameter is at most ``max_alpha``."""
        self._update_alphas()
        while self.children[0] and self._alphas.min() <= max_alpha:
            self._prune_weakest()


def choose_alpha(
    alphas: Sequence[float], fold_sequences: Sequence[tuple[Sequence[float], Sequence[float]]]
) -> float:
    """Return the geometric mean of two successive ``alphas`` with the least cross-validated error.

    ``fold_sequences`` holds each fold's parameters and error rates. The last candidate wins a tie.
    """
    candidates = np.sqrt(np.multiply(alphas[:-1], alphas[1:]))
    totals = np.zeros(len(candidates))
    for fold_alphas, error_rates in fold_sequences:
        # The parameters need not ascend; their running maximum exceeds a candidate at the same step.
        steps = np.maximum.accumulate(fold_alphas).searchsorted(candidates, "right") - 1
        totals += np.take(error_rates, steps, mode="clip")
    return float(candidates[::-1][totals[::-1].argmin()])
