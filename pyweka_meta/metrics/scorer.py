"""A scikit-learn scorer as a metric."""

from typing import Any

import numpy as np
lazy from sklearn.utils import ClassifierTags, RegressorTags, Tags, TargetTags

from pyweka_meta.core.capabilities import ANY_TARGET, Capabilities
from pyweka_meta.core.options import Option
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.alignment import parse_label_number
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.metrics.base import Metric, as_metric
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.fingerprint import compute_fingerprint


class _ScorerOption(Option[Any]):
    python_type = "Any"

    def validate_value(self, value: Any) -> Any:
        if not callable(value):
            raise self.make_error(value, "a scorer, as from sklearn.metrics.make_scorer")
        return value

    def compute_fingerprints(self, value: Any) -> list[str]:
        return [compute_fingerprint(value)]


def _restore_labels(labels: tuple[str, ...]) -> np.ndarray:
    """Return the labels as the integers or booleans that they were made from, or as strings."""
    if set(labels) <= {"False", "True"}:
        return np.isin(labels, ["True"])
    numbers = list(map(parse_label_number, labels))
    if all(
        n is not None and n.is_integer() and str(int(n)) == s
        for n, s in zip(numbers, labels, strict=True)
    ):
        return np.array(numbers, int)
    return np.array(labels)


class _StoredPredictions:
    """An estimator that returns predictions which have already been made."""

    def __init__(self, predictions: Floats, labels: np.ndarray) -> None:
        order = np.argsort(labels)
        self.classes_ = labels[order]
        self._predictions = predictions[:, order] if len(labels) else predictions

    def fit(self, X: Any, y: Any) -> _StoredPredictions:
        return self

    def predict_proba(self, X: Any) -> Floats:
        return self._predictions

    def predict(self, X: Any) -> np.ndarray:
        if not len(self.classes_):
            return self._predictions[:, 0]
        return np.asarray(self.classes_[self._predictions.argmax(1)])

    def __sklearn_tags__(self) -> Any:
        if len(self.classes_):
            return Tags("classifier", TargetTags(True), classifier_tags=ClassifierTags())
        return Tags("regressor", TargetTags(True), regressor_tags=RegressorTags())


@register_scheme("pyweka_meta.metrics.scorer")
class Scorer(Metric):
    """In Python, any scorer of scikit-learn's ``make_scorer`` or ``get_scorer``."""

    title = "Score"
    capabilities = Capabilities(targets=ANY_TARGET)
    bigger_is_better = True

    scorer = _ScorerOption("", None, "The scorer.")

    @property
    def uses_probabilities(self) -> bool:
        # scikit-learn has no public way to ask which method of an estimator a scorer calls.
        return getattr(self.scorer, "_response_method", None) != "predict"

    def get_surrogate(self, data: Instances) -> Metric:
        # Nothing tells how the scorer weighs the classes, and log loss favors none.
        return as_metric("log-loss" if data.class_count else "rmse")

    def score_rows(self, data: Instances, predictions: Floats) -> float:
        if self.scorer is None:
            raise InputError(
                "the metric scorer has no text form; pass the scorer as metric= in Python"
            )
        labels = _restore_labels(data.header.classes)
        y = labels[data.class_indices] if data.class_count else data.y
        weights = {} if data.has_equal_weights else {"sample_weight": data.weights}
        try:
            return float(self.scorer(_StoredPredictions(predictions, labels), None, y, **weights))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"metric={self.scorer!r} failed as a scorer, which make_scorer(function) creates: {error}"
            ) from error
