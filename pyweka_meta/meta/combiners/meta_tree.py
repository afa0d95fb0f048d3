"""A trained meta decision tree, and the summary of its leaves."""

from collections.abc import Iterable, Sequence
from dataclasses import field
from typing import NamedTuple

import numpy as np

from pyweka_meta.core.model import TreeDiagramNode
from pyweka_meta.data.arrays import TOLERANCE, Floats
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances
from pyweka_meta.formatting.numbers import format_hundredths
from pyweka_meta.learners.trees.c45_model import C45Model
from pyweka_meta.meta.combination import Combination
from pyweka_meta.metrics.base import Metric
from pyweka_meta.serialization.stored import require_valid, stored
lazy from pyweka_meta.meta.combiners.calibration import Calibrator

ACCURACY_TITLE = "Accuracy"


def make_meta_attributes(names: Sequence[str], is_numeric: bool) -> list[Attribute]:
    """Return the attributes whose values ``compute_meta_features`` gives."""
    if is_numeric:
        return [*(Attribute(f"{name}:prediction") for name in names), Attribute("disagreement")]
    measures = "maxProbability", "Entropy"
    return [Attribute(f"{name}:{measure}") for name in names for measure in measures]


def compute_meta_features(distributions: Floats, is_numeric: bool) -> Floats:
    """Return what the nodes test, from predictions of shape (rows, learners, outputs).

    For a nominal class these are each learner's largest probability and its entropy in bits. For
    a numeric class they are the predictions and their standard deviation.
    """
    if is_numeric:
        return np.hstack([distributions[:, :, 0], distributions.std(1)])
    values = np.empty((*distributions.shape[:2], 2))
    values[..., 0] = distributions.max(2)
    logarithms = np.log2(np.where(distributions > 0, distributions, 1))
    values[..., 1] = 0.0 - np.einsum("ijk,ijk->ij", distributions, logarithms)
    return values.reshape(len(values), 2 * distributions.shape[1])


def calibrate_outputs(calibrators: Sequence[Calibrator], distributions: Floats) -> Floats:
    """Return each learner's predictions after its calibrator, if there are calibrators."""
    if not calibrators:
        return distributions
    pairs = zip(calibrators, distributions.swapaxes(0, 1), strict=True)
    return np.stack([calibrator.calibrate_distributions(output) for calibrator, output in pairs], 1)


def score_subsets(
    metric: Metric, data: Instances, outputs: Floats, subsets: Iterable[Floats]
) -> Floats:
    """Score each learner on each subset of the rows.

    Parameters
    ----------
    metric : Metric
        A bound metric with row losses.
    data : Instances
        Rows that all have a class.
    outputs : ndarray of shape (rows, learners, outputs)
    subsets : iterable of ndarrays of shape (rows,)
        Each subset's row weights.

    Returns
    -------
    ndarray of shape (subsets, learners)
        NaN for an empty subset.
    """
    by_learner = outputs.swapaxes(0, 1)
    losses = np.array([metric.compute_row_losses(data, output) for output in by_learner])
    # A mean of row losses keeps the class weights of all rows, as the tree does for the balanced
    # error. Other scores, such as RMSE, are computed on the subset.
    overall = [metric.compute_score(data, output) for output in by_learner]
    is_mean = np.allclose(overall, losses @ data.weights / data.weights.sum(), atol=0)
    scores = []
    for weights in subsets:
        if is_mean and weights.any():
            scores.append(losses @ weights / weights.sum())
        else:
            subset = data.with_weights(weights)
            scores.append([metric.compute_score(subset, output) for output in by_learner])
    return np.array(scores)


def format_score(score: float, title: str) -> str:
    """Format an accuracy as a percentage, and any other score with four significant digits."""
    if np.isnan(score):
        return "?"
    if title == ACCURACY_TITLE:
        return f"{score:.1%}"
    return f"{score:.0f}" if 1000 <= abs(score) < 1e12 else f"{score:#.4g}"


@stored("LossTreeModel")
class LossTreeModel(C45Model):
    """A tree that was grown on losses. A leaf shows its weight and its learner's score."""

    #: The spec and the title of the metric of ``leaf_scores``.
    metric: str = field(kw_only=True)
    score_title: str = field(kw_only=True)
    #: Of shape (nodes, learners), and NaN for a split.
    leaf_scores: Floats = field(kw_only=True)

    def format_numeric_condition(self, threshold: float, branch: int) -> str:
        return f"{'>' if branch else '<='} {repr(threshold).removesuffix('.0')}"

    def describe_leaf(self, node: int) -> tuple[int, str]:
        learner = int(self.scores[node].argmax())
        score = format_score(self.leaf_scores[node, learner], self.score_title)
        weight = format_hundredths(self.tree.weight[node])
        return learner, f"{self.outcomes[learner]} ({weight}/{score})"

    def validate_fields(self) -> None:
        super().validate_fields()
        require_valid(
            self.leaf_scores.shape == self.scores.shape, "leaf_scores must be shaped like scores"
        )


class LeafSummary(NamedTuple):
    """The rows that reach one leaf."""

    #: The tests from the root to the leaf.
    path: tuple[str, ...]
    learner: str
    #: The leaf's fraction of the rows' weight.
    share: float
    #: Each learner's score on those rows. It is empty if their classes are unknown.
    scores: dict[str, float]


class TreeSummary(NamedTuple):
    """A tree's leaves in preorder. ``str`` gives a table."""

    learners: tuple[str, ...]
    #: The name of the leaves' scores, such as "Accuracy" or "Log loss".
    score_title: str
    leaves: list[LeafSummary]

    def __str__(self) -> str:
        names = self.learners if any(leaf.scores for leaf in self.leaves) else ()
        rows = [["rows", "trusts", *names, "where"]]
        for path, learner, share, scores in self.leaves:
            cells = (format_score(scores.get(name, np.nan), self.score_title) for name in names)
            rows.append([f"{share:.1%}", learner, *cells, " and ".join(path) or "everywhere"])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join(
            "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows
        )


@stored("MetaTree", selector="chooser")
class MetaTree(Combination):
    """Returns the prediction of the learner that a row's leaf names."""

    #: Its outputs are the learners' weights. A missing value mixes the leaves below its test.
    selector: C45Model
    base_attributes: bool
    #: One for each learner, if the tree was grown for a metric on a nominal class.
    # Quoted, since dataclass would otherwise resolve the lazy import.
    calibrators: "tuple[Calibrator, ...]" = ()  # noqa: UP037

    @property
    def learners(self) -> tuple[str, ...]:
        return self.selector.outcomes

    @property
    def metric(self) -> str:
        """The spec of the metric by which leaves are scored."""
        return self.selector.metric if isinstance(self.selector, LossTreeModel) else "accuracy"

    @property
    def reads_attributes(self) -> bool:
        return self.base_attributes

    @property
    def selects_learner(self) -> bool:
        return not self.calibrators

    def make_selector_data(self, outputs: Floats, data: Instances) -> Instances:
        """Return what the nodes test, given the learners' calibrated ``outputs`` for ``data``."""
        header = self.selector.header
        features = compute_meta_features(outputs, header.class_attribute.is_number)
        if self.base_attributes:
            features = np.hstack([features, data.features])
        return Instances.from_features(header, features)

    def compute_selection(self, distributions: Floats, data: Instances) -> Floats:
        return self.selector.predict(self.make_selector_data(distributions, data))

    def combine(self, distributions: Floats, data: Instances) -> Floats:
        outputs = calibrate_outputs(self.calibrators, distributions)
        selection = self.compute_selection(outputs, data)
        if self.selector.header.class_attribute.is_number:
            # A missing prediction matters only where its learner is selected.
            outputs = np.where(selection[:, :, None] > 0, outputs, 0)
        combined: Floats = np.einsum("ij,ijk->ik", selection, outputs)
        return combined

    def get_path(self, node: int) -> tuple[str, ...]:
        """Return the tests that lead to ``node``. A path ends at a split if its value is missing."""
        selector = self.selector
        is_split = selector.tree.branches[node] > 0
        tests = [f"{selector.get_attribute_name(node)} is missing"] if is_split else []
        while node:
            tests.append(selector.format_test(node))
            node = selector.tree.parent[node]
        return tuple(reversed(tests))

    def summarize_leaves(self) -> TreeSummary:
        """Summarize the out-of-fold rows that the tree was grown on."""
        selector, tree = self.selector, self.selector.tree
        if isinstance(selector, LossTreeModel):
            title, scores = selector.score_title, selector.leaf_scores
        else:
            title, scores = (
                ACCURACY_TITLE,
                tree.counts / np.maximum(tree.weight, TOLERANCE)[:, None],
            )
        leaves = [
            LeafSummary(
                path=self.get_path(node),
                learner=self.learners[selector.scores[node].argmax()],
                share=float(tree.weight[node] / tree.weight[0]),
                scores=dict(zip(self.learners, scores[node].tolist(), strict=True)),
            )
            for node, _ in tree.iter_preorder()
            if not tree.branches[node] and tree.weight[node] > TOLERANCE
        ]
        return TreeSummary(self.learners, title, leaves)

    def get_learner_weights(self) -> Floats:
        tree = self.selector.tree
        weights: Floats = (tree.weight * (tree.branches == 0)) @ self.selector.scores
        return weights / (weights.sum() or 1)

    def format_text(self) -> str:
        return self.selector.format_text()

    def build_diagram(self) -> list[TreeDiagramNode]:
        return self.selector.build_diagram()


def find_meta_tree(combination: Combination) -> MetaTree | None:
    """Return the meta decision tree that ``combination`` is, or is described by."""
    while not isinstance(combination, MetaTree):
        if not (parts := combination.get_parts()):
            return None
        combination = parts[0]
    return combination
