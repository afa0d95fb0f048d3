"""A study's metric: its options, its score on one fold, and its value in stored results."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from pyweka_meta.data.alignment import find_label_indices
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances
from pyweka_meta.evaluation.statistics import Statistics
from pyweka_meta.experiment.store_keys import compute_scheme_key
from pyweka_meta.metrics.base import Metric
from pyweka_meta.metrics.classification import (
    Accuracy,
    AreaUnderRoc,
    AveragePrecision,
    BalancedError,
    BrierScore,
    ErrorRate,
    Kappa,
    LogLoss,
    PerClassMetric,
)
from pyweka_meta.metrics.regression import (
    MeanAbsoluteError,
    MeanSquaredError,
    RootMeanSquaredError,
)
from pyweka_meta.runtime.errors import InputError, format_suggestion

#: A result's keys with this prefix hold scores. The others are the Experimenter's columns.
SCORE_KEY_PREFIX = "score "
_AREA_COLUMNS = {AreaUnderRoc: "ROC", AveragePrecision: "PRC"}


def is_percentage(metric: Metric) -> bool:
    """Return whether a study gives the metric in percent."""
    return type(metric) in (ErrorRate, Accuracy, BalancedError)


def has_class_unit(metric: Metric) -> bool:
    """Return whether scores depend on the unit of a numeric class."""
    return type(metric) in (MeanSquaredError, RootMeanSquaredError, MeanAbsoluteError)


def is_pooled(metric: Metric) -> bool:
    """Return whether folds count by their weight. For other metrics they count equally."""
    return type(metric) in (ErrorRate, Accuracy, LogLoss)


def is_mean_of_rows(metric: Metric) -> bool:
    """Return whether the score of a single row is meaningful."""
    if type(metric) in (Accuracy, BalancedError):
        return type(metric) is Accuracy
    return type(metric).score_rows is Metric.score_rows


def find_positive_index(data: Instances, label: Any, index: int | None) -> int | None:
    """Return the index of the class given by ``label`` or by ``index``, or None without either."""
    if label is None and index is None:
        return None
    classes = data.header.classes
    if not classes:
        name = data.header.class_attribute.name
        raise InputError(f"a positive class needs a nominal class, but {name} is numeric")
    if index is not None:
        if not 0 <= index < len(classes):
            raise InputError(f"has {len(classes)} classes, so none has the index {index}")
        return index
    found = find_label_indices([str(label)], classes)[0]
    if np.isnan(found):
        hint = format_suggestion(str(label), classes) or f"; they are {', '.join(classes[:10])}"
        raise InputError(f"the positive class {label} is not among the class labels{hint}")
    return int(found)


class FoldScorer(NamedTuple):
    """A metric bound to one data set."""

    metric: Metric
    #: The key of the score in a fold's result.
    key: str
    class_attribute: Attribute
    #: The class that the Experimenter's one-against-the-rest columns describe.
    column_class: int
    #: The class that the metric describes, if it describes one.
    metric_class: int | None
    #: False if the Experimenter's areas include rows that the metric leaves out.
    has_exact_areas: bool

    @classmethod
    def from_data(cls, metric: Metric, data: Instances, positive_index: int | None) -> Self:
        """Bind ``metric``. By default it describes the rarer class, and the columns the first."""
        metric_class = None
        if isinstance(metric, PerClassMetric) and positive_index is not None:
            if metric.positive is not None and metric.find_positive_class(data) != positive_index:
                raise InputError("the metric's -positive differs from the study's positive class")
            metric = metric.with_options(positive=data.header.classes[positive_index])
        metric = metric.bind_to_data(data)
        if isinstance(metric, PerClassMetric):
            metric_class = metric.find_positive_class(data)
        return cls(
            metric=metric,
            key=SCORE_KEY_PREFIX + compute_scheme_key(metric),
            class_attribute=data.header.class_attribute,
            column_class=positive_index or 0,
            metric_class=metric_class,
            has_exact_areas=not np.isnan(data.y).any(),
        )

    def score_fold(self, statistics: Statistics) -> dict[str, float]:
        """Return the entry to add to a fold's columns. A pooled metric is among them already."""
        if is_pooled(self.metric):
            return {}
        if self.metric_class is not None:
            # F1 would be 0 for every scheme.
            class_weights = statistics.targets.sum_class_weights()
            if not class_weights[self.metric_class]:
                return {self.key: math.nan}
        return {self.key: statistics.score(self.metric)}

    def read_score(self, result: Mapping[str, Any]) -> float | None:
        """Return a fold's score from its result, or None if the fold must be run to get it."""
        if self.key in result:
            return float(result[self.key])
        if not (total := result["Number_of_testing_instances"]):
            return math.nan
        if type(self.metric) is LogLoss:
            return float(result["Log_loss"])
        if is_pooled(self.metric):
            error = float(result["Number_incorrect"] + result["Number_unclassified"]) / total
            return float(1 - error if self.metric.bigger_is_better else error)
        # The Experimenter's columns leave out unclassified rows, which metrics count.
        if result["Number_unclassified"]:
            return None
        score = self._derive_score(result)
        return score if math.isfinite(score) else None

    def _derive_score(self, result: Mapping[str, float]) -> float:
        """Return the score that the Experimenter's columns imply, or NaN if they imply none."""
        metric_type, class_count = type(self.metric), len(self.class_attribute.labels)
        rmse = result["Root_mean_squared_error"]
        if metric_type in (RootMeanSquaredError, MeanSquaredError):
            return rmse if metric_type is RootMeanSquaredError else rmse**2
        if metric_type is MeanAbsoluteError:
            return result["Mean_absolute_error"]
        if metric_type is BrierScore:
            return rmse**2 * (1 if class_count == 2 else class_count)
        if metric_type in _AREA_COLUMNS:
            return self._derive_area(result, _AREA_COLUMNS[metric_type])
        is_builtin = metric_type.__module__ == Kappa.__module__
        if class_count == 2 and is_builtin and not self.metric.uses_probabilities:
            return self._score_confusion(result)
        # Where kappa is undefined, its column holds 1.
        if metric_type is Kappa and result["Kappa_statistic"] != 1:
            return result["Kappa_statistic"]
        return math.nan

    def _derive_area(self, result: Mapping[str, float], curve: str) -> float:
        area = result[f"Area_under_{curve}"]
        if not self.has_exact_areas:
            return math.nan
        if self.metric_class == self.column_class:
            return area
        other_weight = result["Num_true_negatives"] + result["Num_false_positives"]
        if len(self.class_attribute.labels) != 2 or not other_weight:
            return math.nan
        # With two classes, the weighted average determines the other class's area.
        average = result[f"Weighted_avg_area_under_{curve}"]
        return area + (average - area) * result["Number_of_testing_instances"] / other_weight

    def _score_confusion(self, result: Mapping[str, float]) -> float:
        """Score four weighted rows that stand for the cells of a two-class confusion matrix."""
        positive, negative = self.column_class, 1 - self.column_class
        cells = ("true_positives", "false_negatives", "false_positives", "true_negatives")
        actual = [[positive], [positive], [negative], [negative]]
        rows = Instances([self.class_attribute], actual, [result[f"Num_{c}"] for c in cells])
        if self.metric_class is not None and not rows.sum_class_weights()[self.metric_class]:
            return math.nan
        return self.metric.compute_score(rows, np.eye(2)[[positive, negative, positive, negative]])
