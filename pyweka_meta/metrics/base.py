"""The contract of an evaluation metric, and the option that names one."""

from typing import Any, ClassVar, Self

import numpy as np

from pyweka_meta.core.member_options import Member
from pyweka_meta.core.option_parser import join_options
from pyweka_meta.core.registry import as_scheme, get_entries
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.runtime.errors import InputError


class Metric(Scheme):
    """A score of predictions. ``capabilities.targets`` gives the classes that it applies to.

    A subclass implements ``compute_row_losses``, ``score_rows``, or both. In every method
    ``predictions`` has shape (rows, classes), or (rows, 1) for a numeric class.
    """

    kind: ClassVar[str] = "metric"
    #: The name in tables and reports.
    title: ClassVar[str]
    bigger_is_better: ClassVar[bool] = False

    @property
    def uses_probabilities(self) -> bool:
        """False if it depends only on each row's predicted class or value."""
        return False

    @property
    def name(self) -> str:
        return self.full_name.rpartition(".")[2]

    def bind_to_data(self, data: Instances) -> Self:
        """Return the resolved metric for ``data``, with defaults fixed so that all folds agree."""
        target = data.header.class_attribute
        if data.header.target_kind not in self.get_capabilities().targets:
            raise InputError(
                f"the metric {self.name} does not apply to the {target.kind} class {target.name}"
            )
        return self.resolve_options()

    def compute_score(self, data: Instances, predictions: Floats) -> float:
        """Return the weighted score of the rows whose class is known, or NaN if it is undefined."""
        is_scored = ~np.isnan(data.y) & (data.weights > 0)
        if not is_scored.any():
            return np.nan
        if not is_scored.all():
            data, predictions = data.take(is_scored), predictions[is_scored]
        return float(self.resolve_options().score_rows(data, predictions))

    def compute_loss(self, data: Instances, predictions: Floats) -> float:
        """Return the score as a value to minimize, with infinity where it is undefined."""
        score = self.compute_score(data, predictions)
        if np.isnan(score):
            return np.inf
        return -score if self.bigger_is_better else score

    def score_rows(self, data: Instances, predictions: Floats) -> float:
        """Compute the score of rows that all have a class. By default, their mean loss."""
        return float(np.average(self.compute_row_losses(data, predictions), weights=data.weights))

    def compute_row_losses(self, data: Instances, predictions: Floats) -> Floats:
        """Return a loss for each row, all of which have a class. See ``get_surrogate``."""
        raise NotImplementedError

    def get_surrogate(self, data: Instances) -> Metric:
        """Return this metric if it has row losses, and otherwise a related one that has."""
        if type(self).compute_row_losses is not Metric.compute_row_losses:
            return self
        if not data.class_count:
            return as_metric("rmse")
        return as_metric("log-loss" if self.uses_probabilities else "balanced-error")

    def format_title(self) -> str:
        """Return the title, with any options that are needed to interpret the score."""
        return self.title

    def format_spec(self, inherits_as_weka: bool) -> str:
        name = self.full_name.removeprefix("pyweka_meta.metrics.")
        return f"{name} {join_options(self.format_tokens(inherits_as_weka=True))}".rstrip()


#: Other usual names of our metrics, including those of scikit-learn's scorers and of Weka.
_SYNONYMS = {
    "roc-auc": "auc",
    "logloss": "log-loss",
    "neg-log-loss": "log-loss",
    "brier-score": "brier",
    "neg-brier-score": "brier",
    "f-measure": "f1",
    "matthews-corrcoef": "mcc",
    "squared-error": "mse",
    "neg-mean-squared-error": "mse",
    "neg-root-mean-squared-error": "rmse",
    "absolute-error": "mae",
    "neg-mean-absolute-error": "mae",
}


def as_metric(value: Any) -> Metric:
    """Convert a spec such as ``"f1 -positive yes"``, or a scikit-learn scorer, to a metric."""
    if isinstance(value, str):
        name, space, options = value.strip().partition(" ")
        normalized = name.lower().replace("_", "-")
        builtin = _SYNONYMS.get(normalized, normalized)
        full_names = (entry.full_name for entry in get_entries(include_plugins=False))
        if f"pyweka_meta.metrics.{builtin}" in full_names:
            value = builtin + space + options
    if callable(value) and not isinstance(value, type):
        value = as_scheme("scorer", ("metric",)).set_params(scorer=value)
    metric: Metric = as_scheme(value, ("metric",))
    return metric


def bind_metric(value: Any, data: Instances) -> Metric:
    """Return the metric ``value`` bound to ``data``. None means the error rate, or RMSE."""
    if value is None:
        value = "error" if data.class_count else "rmse"
    return as_metric(value).bind_to_data(data)


class MetricOption(Member[Metric | None]):
    """The ``-metric`` option of a scheme that chooses between alternatives. Its default is None."""

    placeholder = '"NAME"'

    def __init__(self, help: str, flag: str = "-metric", **settings: Any) -> None:
        super().__init__(flag, None, help, ("metric",), **settings)

    def parse_value(self, text: str) -> Metric:
        return as_metric(text)

    def resolve_value(self, value: Any, as_weka: bool) -> Any:
        return None if value is None else as_metric(value).resolve_options(as_weka)
