"""The searches for a Bayesian network's structure, and the local scores that they maximize."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from pyweka_meta.core.options import Choice, Flag, Integer
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.kernels.bayes_net import score_extra_parents
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.runtime.memory_limit import check_table_size

#: Each node's parents, in the order in which they were added.
type Structure = list[list[int]]

#: As a candidate parent, it scores the present parents alone.
NO_PARENT = -1


def compute_penalty(score: str, parameter_count: Floats, row_count: float) -> Floats:
    """Return what the score named ``score`` charges for ``parameter_count`` free parameters."""
    if score == "MDL":
        return 0.5 * parameter_count * math.log(row_count)
    return parameter_count * (score == "AIC")


@dataclass(frozen=True, kw_only=True)
class NodeData:
    """Complete nominal data, with a node for each attribute and for the class.

    Attributes
    ----------
    codes : ndarray of shape (nodes, rows)
    label_counts : ndarray of shape (nodes,)
    weights : ndarray of shape (rows,)
    class_index : int
    """

    codes: Ints
    label_counts: Ints
    weights: Floats
    class_index: int

    @property
    def feature_nodes(self) -> list[int]:
        return [node for node in range(len(self.codes)) if node != self.class_index]

    def count_configurations(self, nodes: Sequence[int]) -> int:
        return math.prod(int(self.label_counts[node]) for node in nodes)

    def encode_configurations(self, nodes: Sequence[int]) -> NDArray[np.int64]:
        """Return each row's labels of ``nodes`` as one number, the first most significant."""
        configurations = np.zeros(self.codes.shape[1], np.int64)
        for node in nodes:
            configurations *= self.label_counts[node]
            configurations += self.codes[node]
        return configurations


class NetworkSearch(Scheme):
    """Chooses each node's parents by a local score."""

    kind: ClassVar[str] = "network search"

    markov_blanket = Flag(
        "-mbc", "Make the class a parent of each node outside its Markov blanket."
    )
    score = Choice("-S", "BAYES", "The score.", ("BAYES", "BDeu", "MDL", "ENTROPY", "AIC"))

    def find_structure(self, data: NodeData) -> Structure:
        raise NotImplementedError

    def _score_candidates(
        self, data: NodeData, node: int, parents: list[int], candidates: list[int]
    ) -> Floats:
        """Return the score of ``node`` with each candidate appended to ``parents``."""
        indices = np.array(candidates, np.int32)
        label_count = int(data.label_counts[node])
        configuration_count = data.count_configurations(parents)
        radixes = np.where(indices == NO_PARENT, 1, data.label_counts[indices])
        check_table_size(
            configuration_count * int(radixes.max()),
            label_count,
            f"BayesNet's table for a node with {len(parents) + 1} parents (limit them with -P)",
        )
        scores = score_extra_parents(
            data.codes,
            data.label_counts,
            data.weights,
            node,
            data.encode_configurations(parents),
            configuration_count,
            indices,
            0.5 if self.score == "BAYES" else 0.0,
            self.score == "BDeu",
        )
        parameter_counts = radixes * float(configuration_count * (label_count - 1))
        # Weights that sum to less than 1 must not turn MDL's penalty into a reward.
        return scores - compute_penalty(self.score, parameter_counts, max(data.weights.sum(), 1))


def _make_naive_structure(data: NodeData) -> Structure:
    return [
        [] if node == data.class_index else [data.class_index] for node in range(len(data.codes))
    ]


@register_scheme("weka.classifiers.bayes.net.search.local.K2")
class K2(NetworkSearch):
    """Adds parents greedily from the earlier attributes (Cooper and Herskovits, 1992)."""

    max_parents = Integer("-P", 100000, "Most parents of a node, the class included.", low=0)
    no_naive_start = Flag("-N", "Start without arcs, not with the class as every node's parent.")
    random_order = Flag("-R", "Shuffle the attributes first.")
    order_seed = Integer("-seed", 1, "With -R, the seed of the shuffle.", omit_default=True)

    def find_structure(self, data: NodeData) -> Structure:
        structure = [[] for _ in data.codes] if self.no_naive_start else _make_naive_structure(data)
        features = np.array(data.feature_nodes, np.int32)
        if self.random_order:
            features = JavaRandom(self.order_seed).shuffle_indices(features)
        order = [data.class_index, *features.tolist()]
        for position, node in enumerate(order):
            parents = structure[node]
            while len(parents) < min(self.max_parents, position):
                # NO_PARENT comes first, so a candidate must score strictly higher.
                candidates = [NO_PARENT, *(j for j in order[:position] if j not in parents)]
                best = candidates[self._score_candidates(data, node, parents, candidates).argmax()]
                if best == NO_PARENT:
                    break
                parents.append(best)
        if self.markov_blanket:
            _complete_markov_blanket(structure, data)
        return structure


def _complete_markov_blanket(structure: Structure, data: NodeData) -> None:
    blanket = set()
    for node, parents in enumerate(structure):
        if data.class_index in parents:
            blanket.update([node, *parents])
    for node in data.feature_nodes:
        if node not in blanket:
            blanket.update(structure[node])
            structure[node].append(data.class_index)


@register_scheme("weka.classifiers.bayes.net.search.local.TAN")
class TAN(NetworkSearch):
    """Adds a maximum spanning tree to naive Bayes (Friedman, Geiger and Goldszmidt, 1997)."""

    def find_structure(self, data: NodeData) -> Structure:
        structure, nodes = _make_naive_structure(data), data.feature_nodes
        if len(nodes) < 2:
            return structure
        check_table_size(len(nodes), len(nodes), "TAN's scores of attribute pairs")
        gains = np.empty((len(nodes), len(nodes)))
        for index, node in enumerate(nodes):
            scores = self._score_candidates(data, node, structure[node], [NO_PARENT, *nodes])
            gains[index] = scores[1:] - scores[0]
        for first, second in _find_spanning_tree(gains):
            child, parent = nodes[second], nodes[first]
            if len(structure[child]) > 1:
                child, parent = parent, child
            structure[child].append(parent)
        return structure


def _find_spanning_tree(gains: Floats) -> list[tuple[int, int]]:
    """Return the ordered pairs that Prim's method takes. The lowest pair wins a tie."""
    size = len(gains)
    # One rank per ordered pair encodes both its gain and the tie-break.
    pairs = np.argsort(-gains, axis=None, kind="stable")
    ranks = np.argsort(pairs).reshape(size, size)
    ranks = np.minimum(ranks, ranks.T)
    np.fill_diagonal(ranks, gains.size)
    node = int(ranks.argmin()) // size
    is_outside = np.ones(size, bool)
    best_ranks = ranks[node]
    edges = []
    for _ in range(size - 1):
        is_outside[node] = False
        best_ranks = np.where(is_outside, np.minimum(best_ranks, ranks[node]), gains.size)
        node = int(best_ranks.argmin())
        edges.append(divmod(int(pairs[best_ranks[node]]), size))
    return edges
