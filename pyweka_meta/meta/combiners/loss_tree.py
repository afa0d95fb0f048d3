"""Grows a tree on a matrix of losses. Each leaf names the learner to trust there."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.learners.trees.tree import Tree
from pyweka_meta.metrics.base import Metric

_MAX_BINS = 256
_MAX_DEPTH = 12
#: Above this depth, a split that gains nothing itself may lead to one that does, as for a band.
_LOOKAHEAD_DEPTH = 2
#: The standard errors by which such a split must change the difference between two learners.
_LOOKAHEAD_CONTRAST = 3.5
_TEST_BLOCKS = 10


@dataclass
class _Node:
    weight: float
    #: Each learner's weighted loss.
    losses: Floats
    #: The fraction of a missing value that it gets from its parent.
    share: float
    learner: int
    attribute: int = 0
    threshold: float = np.nan
    children: tuple[_Node, ...] = ()


class _Split(NamedTuple):
    score: float
    attribute: int
    #: The last bin of the first branch, or for a nominal attribute its only bin.
    bin_index: int


def _bin_column(values: Floats, arity: int) -> tuple[Ints, int]:
    """Return each value's bin, and the bin count, which is also the code of a missing value."""
    is_known = ~np.isnan(values)
    if arity:
        return np.where(is_known, values, arity).astype(np.int32), arity
    ordered = np.sort(values[is_known])
    upper_ends = np.unique(ordered)
    if len(upper_ends) > _MAX_BINS:
        upper_ends = np.unique(ordered[np.arange(1, _MAX_BINS + 1) * len(ordered) // _MAX_BINS - 1])
    # NaN sorts after every number.
    return np.searchsorted(upper_ends, values).astype(np.int32), len(upper_ends)


def _find_shortest_threshold(low: float, high: float) -> float:
    """Return the midpoint, rounded to the fewest digits that keep it in ``[low, high)``."""
    candidates = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 18))
    return next((value for value in candidates if low <= value < high), low)


class LossTreeGrower:
    """Splits a node where another learner than the node's is significantly better.

    A row's gain from learner m is its weight times the loss of the node's learner minus that
    of m. A branch scores the greatest ``sum(gains) - min_z * sqrt(sum(gains ** 2))`` of any learner.
    The second sum includes one large gain from all the data. Without it, a branch that happens to
    lack a rare class would seem to gain with certainty. A branch keeps its parent's learner unless
    its score is positive.

    Parameters
    ----------
    data : Instances
        The attributes that nodes may test. A nominal test is one label against the rest.
    losses : ndarray of shape (rows, learners)
    min_weight : float
        The minimum weight of each branch.
    min_z : float
        The number of standard errors that a split must gain.
    """

    def __init__(self, data: Instances, losses: Floats, min_weight: float, min_z: float) -> None:
        self._values = data.features
        self._weights = data.weights
        self._arity = data.header.arity
        self._losses = losses
        # Scaling keeps the squared gains finite.
        self._scale = float(np.abs(losses).max(initial=0)) or 1.0
        self._min_weight = max(min_weight, 1e-9)
        self._min_z = min_z
        weighted = (losses * data.weights[:, None] / self._scale)[data.weights > 0]
        #: A large gain for each pair of learners, in shape (learners, learners).
        self._large_gains = np.array(
            [np.quantile(np.abs(column[:, None] - weighted), 0.99, 0) for column in weighted.T]
        )
        self._bins = list(map(_bin_column, self._values.T, self._arity, strict=True))

    def grow_tree(self, root_learner: int, max_depth: int = _MAX_DEPTH) -> tuple[Tree, Ints]:
        """Return the tree, whose ``counts`` are the weighted losses, and each node's learner."""
        rows = np.flatnonzero(self._weights > 0)
        nodes = [self._create_node(rows, self._weights[rows], 1.0, root_learner)]
        self._split_node(nodes[0], rows, self._weights[rows], 0, max_depth)
        index = 0
        while index < len(nodes):
            nodes += nodes[index].children
            index += 1
        tree = Tree(
            attribute=np.array([node.attribute for node in nodes], np.int32),
            threshold=np.array([node.threshold for node in nodes]),
            branches=np.array([len(node.children) for node in nodes], np.int32),
            share=np.array([node.share for node in nodes]),
            weight=np.array([node.weight for node in nodes]),
            counts=np.array([node.losses for node in nodes]),
        )
        return tree, np.array([node.learner for node in nodes], np.int32)

    def _create_node(self, rows: np.ndarray, weights: Floats, share: float, learner: int) -> _Node:
        losses = np.einsum("i,ij->j", weights, self._losses[rows])
        return _Node(float(weights.sum()), losses, share, learner)

    def _compute_gains(self, rows: np.ndarray, weights: Floats, learner: int) -> Floats:
        """Return each learner's gain over ``learner``, in shape (learners, rows)."""
        losses = self._losses[rows].T
        return np.asarray((losses[learner] - losses) * weights / self._scale)

    def _compute_bounds(self, sums: Floats, squares: Floats, learner: int) -> Floats:
        """Return lower bounds of summed gains, whose last axis but one is that of the learners."""
        variances = np.abs(squares) + self._large_gains[learner, :, None] ** 2
        return np.asarray(sums - self._min_z * np.sqrt(variances))

    def _select_learner(self, rows: np.ndarray, weights: Floats, parent_learner: int) -> int:
        gains = self._compute_gains(rows, weights, parent_learner)
        sums, squares = gains.sum(1, keepdims=True), np.sum(gains**2, 1, keepdims=True)
        is_better = self._compute_bounds(sums, squares, parent_learner) > 0
        return int(np.where(is_better, sums, -1).argmax()) if is_better.any() else parent_learner

    def _split_node(
        self, node: _Node, rows: np.ndarray, weights: Floats, depth: int, max_depth: int
    ) -> None:
        split = self._find_split(rows, weights, node.learner, depth) if depth < max_depth else None
        if split is None:
            return
        codes, bin_count = self._bins[split.attribute]
        codes, is_nominal = codes[rows], self._arity[split.attribute] > 0
        is_missing = codes == bin_count
        is_first = codes == split.bin_index if is_nominal else codes <= split.bin_index
        is_second = ~is_first & ~is_missing
        children = []
        for is_member in (is_first, is_second):
            fraction = float(weights[is_member].sum() / weights[~is_missing].sum())
            is_reached = is_member | is_missing
            child_weights = np.where(is_missing, weights * fraction, weights)[is_reached]
            child_rows = rows[is_reached]
            learner = self._select_learner(child_rows, child_weights, node.learner)
            children.append(self._create_node(child_rows, child_weights, fraction, learner))
            self._split_node(children[-1], child_rows, child_weights, depth + 1, max_depth)
        if all(not child.children and child.learner == node.learner for child in children):
            return
        node.attribute, node.children = split.attribute, tuple(children)
        if is_nominal:
            node.threshold = float(split.bin_index)
        else:
            values = self._values[rows, split.attribute]
            low, high = values[is_first].max(), values[is_second].min()
            node.threshold = _find_shortest_threshold(float(low), float(high))

    def _find_split(
        self, rows: np.ndarray, weights: Floats, learner: int, depth: int
    ) -> _Split | None:
        gains = self._compute_gains(rows, weights, learner)
        if not np.any(gains > 0):
            return None
        learner_count = len(gains)
        columns = np.vstack([weights, gains, gains**2])
        sums, squares = slice(1, 1 + learner_count), slice(1 + learner_count, None)
        direct = _Split(1e-9 * float(np.abs(gains).mean()), -1, 0)
        lookahead = _Split(_LOOKAHEAD_CONTRAST, -1, 0)
        for attribute, (codes, bin_count) in enumerate(self._bins):
            codes = codes[rows]
            histogram = np.array([np.bincount(codes, c, bin_count + 1)[:-1] for c in columns])
            total = histogram.sum(1, keepdims=True)
            first = histogram if self._arity[attribute] else histogram.cumsum(1)
            is_allowed = np.minimum(first[0], total[0] - first[0]) >= self._min_weight
            bins = np.flatnonzero(is_allowed & (histogram[0] > 0))
            if not len(bins):
                continue
            first = first[:, bins]
            sides = np.stack([first, total - first])
            bounds = self._compute_bounds(sides[:, sums], sides[:, squares], learner)
            scores = bounds.max(1).clip(0).sum(0)
            direct = _choose_split(direct, scores, attribute, bins)
            if depth < _LOOKAHEAD_DEPTH:
                fractions = first[0] / total[0]
                variances = total[squares] * fractions * (1 - fractions) + 1e-300
                contrasts = np.abs(first[sums] - fractions * total[sums]) / np.sqrt(variances)
                lookahead = _choose_split(lookahead, contrasts.max(0), attribute, bins)
        return next((split for split in (direct, lookahead) if split.attribute >= 0), None)


def _choose_split(best: _Split, scores: Floats, attribute: int, bins: np.ndarray) -> _Split:
    """Return the best of an attribute's cuts if it beats ``best``, and otherwise ``best``."""
    index = int(scores.argmax())
    if scores[index] <= best.score:
        return best
    return _Split(float(scores[index]), attribute, int(bins[index]))


def is_significantly_better(
    metric: Metric, data: Instances, predictions: Floats, baseline: Floats, min_z: float
) -> bool:
    """Compare two sets of predictions by a metric without row losses, on stratified blocks of rows."""
    order = data.y.argsort(kind="stable")
    differences = []
    for offset in range(_TEST_BLOCKS):
        rows = order[offset::_TEST_BLOCKS]
        block = data.take(rows)
        losses = [metric.compute_loss(block, outputs[rows]) for outputs in (baseline, predictions)]
        if np.isfinite(losses).all():
            differences.append(losses[0] - losses[1])
    if len(differences) < 2:
        return False
    standard_error = np.std(differences, ddof=1) / np.sqrt(len(differences))
    return bool(np.mean(differences) > min_z * standard_error)
