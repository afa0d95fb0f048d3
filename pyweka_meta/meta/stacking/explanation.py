"""The explanation of a meta decision tree's predictions, for Python callers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
lazy import pandas

from pyweka_meta.data.arrays import Floats, encode_one_hot
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.estimator.targets import get_class_column
from pyweka_meta.estimator.validation import as_instances
from pyweka_meta.meta.combiners.meta_tree import LeafSummary, TreeSummary, score_subsets
from pyweka_meta.meta.ensemble import CombinedModel
from pyweka_meta.meta.stacking.routing import route_rows, unwrap_model
from pyweka_meta.metrics.base import as_metric
from pyweka_meta.runtime.errors import InputError


class RowExplanation(NamedTuple):
    """Why one row got its prediction."""

    prediction: Any
    learner: str
    #: The tests that the row passed. A missing value ends the path, and mixes the leaves below.
    path: tuple[str, ...]
    #: Each learner's predicted class with its probability, or its predicted number.
    learner_predictions: dict[str, Any]

    def __str__(self) -> str:
        opinions = ", ".join(
            f"{name} says {value[0]} ({value[1]:.3f})"
            if isinstance(value, tuple)
            else f"{name} says {value:g}"
            for name, value in self.learner_predictions.items()
        )
        reason = " and ".join(self.path) or "it is the best everywhere"
        return f"{self.prediction}, from {self.learner}, because {reason}; {opinions}"


def _predict_learner_classes(model: CombinedModel, data: Instances, outputs: Floats) -> np.ndarray:
    """Return each learner's class index for each row, by the decision rule that applies to it."""
    if not model.combination.has_decision_rule:
        is_calibrated = not model.combination.selects_learner
        votes = outputs if is_calibrated else model.compute_votes(data, outputs)
        return np.asarray(votes.argmax(2))
    return np.maximum(model.combination.predict_classes(outputs), 0)


class Explanation(Sequence[RowExplanation]):
    """A ``RowExplanation`` for each row. ``str`` gives the summary as a table.

    Attributes
    ----------
    learners : tuple of str
    predictions : ndarray of shape (rows,)
    """

    def __init__(self, estimator: BaseEstimator, data: Instances) -> None:
        """Explain ``data``, whose classes and weights are used only by ``summary``."""
        model = estimator.get_fitted_model()
        self._data = data
        self._routes = route_rows(model, data)
        self._classes = None if estimator.is_regressor else estimator.get_header_classes()
        self.learners = self._routes.tree.learners
        self.predictions = estimator.get_layer().predict(data)
        if self._classes is not None:
            stacked, _, rows = unwrap_model(model, data)
            self._learner_classes = _predict_learner_classes(stacked, rows, self._routes.outputs)

    def _get_learner_columns(self, rows: Any) -> list[tuple[np.ndarray, ...]]:
        """Return each learner's classes and their probabilities, or its numbers, for ``rows``."""
        outputs = self._routes.outputs[rows]
        if self._classes is None:
            return [(values,) for values in outputs[:, :, 0].T]
        indices = self._learner_classes[rows]
        probabilities = np.take_along_axis(outputs, indices[:, :, None], 2)[:, :, 0]
        return list(zip(self._classes[indices].T, probabilities.T, strict=True))

    def __len__(self) -> int:
        return len(self._data)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        values = [
            tuple(column.tolist()[0] for column in columns)
            for columns in self._get_learner_columns([index])
        ]
        return RowExplanation(
            prediction=self.predictions[[index]].tolist()[0],
            learner=self.learners[self._routes.learner_indices[index]],
            path=self._routes.tree.get_path(self._routes.nodes[index]),
            learner_predictions={
                name: value if len(value) > 1 else value[0]
                for name, value in zip(self.learners, values, strict=True)
            },
        )

    def _summarize_leaves(self) -> TreeSummary:
        routes, data = self._routes, self._data
        metric = as_metric(routes.tree.metric).resolve_options()
        weight_by_node = np.bincount(routes.nodes, data.weights, len(routes.tree.selector.tree))
        preorder = routes.tree.selector.tree.iter_preorder()
        nodes = [node for node, _ in preorder if weight_by_node[node]]
        scores = np.full((len(nodes), len(self.learners)), np.nan)
        if data.known_weight:
            is_labeled = ~np.isnan(data.y)
            outputs = routes.outputs
            if self._classes is not None and not metric.uses_probabilities:
                outputs = encode_one_hot(self._learner_classes, len(self._classes))
            subsets = ((data.weights * (routes.nodes == node))[is_labeled] for node in nodes)
            scores = score_subsets(metric, data.take(is_labeled), outputs[is_labeled], subsets)
        leaves = []
        for node, leaf_scores in zip(nodes, scores, strict=True):
            is_member = routes.nodes == node
            counts = np.bincount(routes.learner_indices[is_member], data.weights[is_member])
            by_name = dict(zip(self.learners, leaf_scores.tolist(), strict=True))
            leaves.append(
                LeafSummary(
                    path=routes.tree.get_path(node),
                    learner=self.learners[counts.argmax()],
                    share=float(weight_by_node[node] / weight_by_node.sum()),
                    scores={} if np.isnan(leaf_scores).all() else by_name,
                )
            )
        return TreeSummary(self.learners, metric.title, leaves)

    def summary(self) -> list[LeafSummary]:
        """Return one entry for each leaf that some row reaches, in the tree's order."""
        return self._summarize_leaves().leaves

    def to_pandas(self) -> pandas.DataFrame:
        """Return a frame with each row's prediction, learner and path, and each learner's output."""
        columns = {
            "prediction": self.predictions,
            "learner": self._routes.get_learner_names(),
            "path": self._routes.format_paths(),
        }
        for name, arrays in zip(self.learners, self._get_learner_columns(slice(None)), strict=True):
            columns.update(zip((name, f"{name} probability"), arrays, strict=False))
        return pandas.DataFrame(columns)

    def __str__(self) -> str:
        return str(self._summarize_leaves())

    __repr__ = __str__


def make_labeled_query(estimator: BaseEstimator, X: Any, y: Any) -> Instances:
    """Return ``X`` as a fitted ``estimator`` sees it, with any classes and weights that are known."""
    header, data = estimator.get_fitted_model().header, estimator.make_query_data(X)
    data = data.with_missing_class(header)
    if (given := as_instances(X)) is not None:
        data = data.with_weights(given.weights)
        if y is None and given.header.class_index is not None and given.known_weight:
            y = get_class_column(given)
    if y is not None:
        targets = estimator.get_layer().encode_target(y, header)
        if len(targets) != len(data):
            raise InputError(f"X has {len(data)} rows, but y has {len(targets)}")
        if header.classes:
            targets = np.where(targets < 0, np.nan, targets)
        data = data.with_target(header.class_attribute, targets)
    return data


def explain_predictions(estimator: BaseEstimator, X: Any, y: Any) -> Explanation:
    """Explain the predictions of a fitted ``estimator``. ``y`` may be None."""
    return Explanation(estimator, make_labeled_query(estimator, X, y))
