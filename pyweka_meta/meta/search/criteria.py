"""What a search optimizes: a metric, or one of the statistics that Weka's options name."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyweka_meta.data.arrays import divide_or_nan
from pyweka_meta.data.instances import Instances
from pyweka_meta.evaluation.predictions import Predictions
from pyweka_meta.evaluation.statistics import ClassificationStatistics, compute_statistics
from pyweka_meta.metrics.base import Metric, bind_metric
from pyweka_meta.runtime.errors import InputError


class Criterion(NamedTuple):
    """A score of predictions that are pooled over folds. NaN means undefined."""

    title: str
    bigger_is_better: bool
    compute_score: Callable[[Sequence[Predictions]], float]

    def to_loss(self, score: float) -> float:
        """Return ``score`` as a value to minimize, with infinity where it is undefined."""
        if np.isnan(score):
            return np.inf
        return -score if self.bigger_is_better else score


class _Statistic(NamedTuple):
    bigger_is_better: bool
    #: Takes the statistics of the predictions. It may return one value for each class.
    compute: Callable[[Any], Any]
    #: The only kind of class that it applies to, if any.
    target_kind: str | None = "nominal"


def _make_per_class_statistic(key: str, bigger_is_better: bool = True) -> _Statistic:
    with_areas = key in ("roc", "prc")
    return _Statistic(bigger_is_better, lambda s: s.compute_per_class(with_areas)[key])


def _compute_total_cost(statistics: ClassificationStatistics) -> float:
    # Without a matrix Weka charges nothing, which makes all candidates equal.
    return 0.0 if statistics.as_weka else float(statistics.incorrect + statistics.unclassified)


def _compute_relative_information(statistics: ClassificationStatistics) -> float:
    mean_score = divide_or_nan(statistics.compute_information_score(), statistics.classified)
    prior_entropy = statistics.compute_complexities()[0] / statistics.total
    return float(divide_or_nan(100 * mean_score, prior_entropy))


def _count_errors(statistics: ClassificationStatistics) -> float:
    return float(statistics.incorrect + (0 if statistics.as_weka else statistics.unclassified))


STATISTICS = {
    "Correct": _Statistic(True, lambda s: s.correct),
    "Incorrect": _Statistic(False, _count_errors),
    "Kappa": _Statistic(True, lambda s: s.compute_kappa()),
    "Total cost": _Statistic(False, _compute_total_cost),
    "Average cost": _Statistic(False, lambda s: _compute_total_cost(s) / s.total),
    "KB relative": _Statistic(True, _compute_relative_information),
    "KB information": _Statistic(True, lambda s: s.compute_information_score()),
    "Correlation": _Statistic(True, lambda s: s.compute_correlation(), "numeric"),
    "Complexity 0": _Statistic(False, lambda s: s.compute_complexities()[0]),
    "Complexity scheme": _Statistic(False, lambda s: s.compute_complexities()[1]),
    "Complexity improvement": _Statistic(True, lambda s: np.subtract(*s.compute_complexities())),
    "MAE": _Statistic(False, lambda s: s.compute_errors()[0], None),
    "RMSE": _Statistic(False, lambda s: s.compute_errors()[1], None),
    "RAE": _Statistic(False, lambda s: s.compute_errors()[2], None),
    "RRSE": _Statistic(False, lambda s: s.compute_errors()[3], None),
    "Coverage": _Statistic(True, lambda s: s.compute_regions()[0]),
    "Region size": _Statistic(False, lambda s: s.compute_regions()[1]),
    "TP rate": _make_per_class_statistic("recall"),
    "FP rate": _make_per_class_statistic("fp rate", bigger_is_better=False),
    "Precision": _make_per_class_statistic("precision"),
    "Recall": _make_per_class_statistic("recall"),
    "F-measure": _make_per_class_statistic("f"),
    "MCC": _make_per_class_statistic("mcc"),
    "ROC area": _make_per_class_statistic("roc"),
    "PRC area": _make_per_class_statistic("prc"),
}


def make_statistic_criterion(
    name: str, data: Instances, as_weka: bool, class_index: int | None = None
) -> Criterion:
    """Return the criterion for a key of ``STATISTICS``.

    A per-class statistic is that of ``class_index``, or if that is None the weighted average.
    """
    statistic, target = STATISTICS[name], data.header.class_attribute
    if statistic.target_kind not in (None, data.header.target_kind):
        raise InputError(
            f"the metric {name} does not apply to the {target.kind} class {target.name}"
        )

    def compute_score(parts: Sequence[Predictions]) -> float:
        statistics = compute_statistics(parts, as_weka)
        score = statistic.compute(statistics)
        if np.ndim(score) and isinstance(statistics, ClassificationStatistics):
            is_averaged = class_index is None
            score = statistics.average_over_classes(score) if is_averaged else score[class_index]
        return float(score)

    # Weka minimizes the two information scores.
    is_reversed = as_weka and name.startswith("KB ")
    return Criterion(name, statistic.bigger_is_better and not is_reversed, compute_score)


def make_metric_criterion(metric: Metric | str | None, data: Instances) -> Criterion:
    """Return the criterion for a metric. None means the error rate, or RMSE."""
    bound = bind_metric(metric, data)
    return Criterion(
        bound.title, bound.bigger_is_better, lambda parts: compute_statistics(parts).score(bound)
    )
