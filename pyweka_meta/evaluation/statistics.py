"""The statistics of Weka's Evaluation. Counts are sums of row weights, and NaN means undefined."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pyweka_meta.data.arrays import (
    Floats,
    divide_or_nan,
    encode_one_hot,
    sum_sequentially,
)
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.evaluation.predictions import Predictions, stack_priors
from pyweka_meta.metrics.curves import Curve
from pyweka_meta.runtime.parallel import map_parallel
lazy from pyweka_meta.evaluation.weka_report import (
    ReportOptions,
    format_classification_report,
    format_classification_summary,
    format_regression_summary,
)
lazy from pyweka_meta.metrics.base import Metric, bind_metric

#: The smallest positive double, which replaces a probability of 0 in logarithms.
_MIN_DOUBLE = 5e-324


class Statistics:
    """Statistics of predictions pooled over folds. ``str`` gives Weka's report.

    Attributes
    ----------
    total, unclassified, ignored : float
        The weight of the rows that have a class, of those among them without a prediction, and
        of the rows without a class.
    distributions : ndarray of shape (rows, classes), or (rows, 1) for a numeric class
        The predictions in fold order, with the classes in the header's order.
    rows : ndarray of shape (rows,)
        The index of each prediction's row in the table of the data.
    """

    total: float
    classified: float
    unclassified: float
    ignored: float
    #: A metric that the report includes.
    metric: Metric | None = None

    def __init__(self, parts: Sequence[Predictions], as_weka: bool = False) -> None:
        self.parts = parts
        self.as_weka = as_weka
        self.class_attribute = parts[0].data.header.class_attribute
        self.distributions = np.concatenate([part.distributions for part in parts])
        self.weights = np.concatenate([part.data.weights for part in parts])
        self._priors = stack_priors(parts)

    @property
    def rows(self) -> np.ndarray:
        return np.concatenate([part.data.rows for part in self.parts])

    @cached_property
    def targets(self) -> Instances:
        """The classes and weights of the predicted rows, without their features."""
        y = np.concatenate([part.data.y for part in self.parts])
        header = Header("predictions", (self.class_attribute,), 0)
        return Instances.from_features(header, np.empty((len(y), 0)), y, self.weights)

    def score(self, metric: Any = None) -> float:
        """Return a metric, such as ``"auc"``, of the pooled predictions.

        By default it is the metric of the evaluation, or else the error rate or RMSE.
        """
        bound = bind_metric(self.metric if metric is None else metric, self.targets)
        predictions = self.distributions if bound.uses_probabilities else self._get_decisions()
        return bound.compute_score(self.targets, predictions)

    def _get_decisions(self) -> Floats:
        return self.distributions

    def to_percent(self, weight: float) -> float:
        return float(divide_or_nan(100 * weight, self.total))

    def compute_errors(self) -> list[float]:
        """Return the MAE and RMSE, then (if priors are known) both in percent of ZeroR's."""
        errors = self._compute_mae_and_rmse(self.distributions, self.classified)
        if self._priors is None:
            return list(errors)
        divisor = self.total if self.as_weka else self.classified
        baseline = self._compute_mae_and_rmse(self._priors, divisor)
        return [*errors, *divide_or_nan(100 * errors, baseline)]

    def _compute_mae_and_rmse(self, predictions: Floats, divisor: float) -> Floats:
        raise NotImplementedError

    def compute_complexities(self) -> tuple[float, float]:
        """Return the code length in bits of the actual classes under the prior and the scheme."""
        raise NotImplementedError

    def compute_regions(self) -> tuple[float, float]:
        """Return the coverage and the mean relative size of the 0.95 regions, in percent."""
        raise NotImplementedError

    def format_summary(self, options: ReportOptions | None = None) -> str:
        raise NotImplementedError

    def format_report(self, options: ReportOptions | None = None) -> str:
        return self.format_summary(options)

    def __str__(self) -> str:
        return self.format_report()


class ClassificationStatistics(Statistics):
    """Statistics for a nominal class.

    Attributes
    ----------
    confusion : ndarray of shape (classes, classes)
        Weights by actual and predicted class.
    correct, incorrect : float
    """

    def __init__(self, parts: Sequence[Predictions], as_weka: bool = False) -> None:
        super().__init__(parts, as_weka)
        self.classes = self.class_attribute.labels
        self.actual = np.concatenate([part.data.class_indices for part in parts])
        self.predicted = np.concatenate([part.predicted_classes for part in parts])
        size = len(self.classes) + 1
        cells = np.bincount((self.actual + 1) * size + self.predicted + 1, self.weights, size**2)
        table = cells.reshape(size, size).astype(float)
        self.confusion = table[1:, 1:]
        self._unclassified_by_class = table[1:, 0]
        self.total = table[1:].sum()
        self.ignored = table[0].sum()
        self.correct = float(np.trace(self.confusion))
        self.incorrect = float(self.confusion[~np.eye(size - 1, dtype=bool)].sum())
        self.classified = self.confusion.sum()
        self.unclassified = self._unclassified_by_class.sum()
        #: Zero for the rows that lack a class or a prediction.
        self._scored_weights = self.weights * ((self.actual >= 0) & (self.predicted >= 0))

    @property
    def error(self) -> float:
        """The percentage of rows that are not predicted correctly."""
        return self.to_percent(self.incorrect + self.unclassified)

    def _get_decisions(self) -> Floats:
        return encode_one_hot(self.predicted, len(self.classes))

    def compute_kappa(self) -> float:
        """Return Weka's kappa, which leaves out unclassified rows."""
        chance = divide_or_nan(self.confusion.sum(1) @ self.confusion.sum(0), self.classified**2)
        return (
            float((self.correct / self.classified - chance) / (1 - chance)) if chance < 1 else 1.0
        )

    def _compute_mae_and_rmse(self, predictions: Floats, divisor: float) -> Floats:
        errors = np.abs(predictions - encode_one_hot(self.actual, len(self.classes)))
        weights = self._scored_weights
        sums = (weights @ errors).sum(), (weights @ (errors * errors)).sum()
        return np.asarray(np.power(divide_or_nan(sums, divisor * len(self.classes)), [1, 0.5]))

    def _take_actual_class(self, probabilities: Floats) -> Floats:
        return probabilities[np.arange(len(self.actual)), self.actual]

    @cached_property
    def _information_totals(self) -> Floats:
        assert self._priors is not None
        scheme = np.clip(self._take_actual_class(self.distributions), _MIN_DOUBLE, 1)
        prior = np.maximum(self._take_actual_class(self._priors), _MIN_DOUBLE)
        gain = np.log2(scheme) - np.log2(prior)
        loss = np.log2(np.maximum(1 - prior, _MIN_DOUBLE))
        loss -= np.log2(np.maximum(1 - scheme, _MIN_DOUBLE))
        score = np.where(scheme >= prior, gain, loss)
        totals: Floats = np.array([-np.log2(prior), -np.log2(scheme), score]) @ self._scored_weights
        return totals

    def compute_complexities(self) -> tuple[float, float]:
        return self._information_totals[0], self._information_totals[1]

    def compute_information_score(self) -> float:
        """Return Kononenko and Bratko's information score, in total bits."""
        return float(self._information_totals[2])

    def compute_regions(self) -> tuple[float, float]:
        order = np.argsort(self.distributions, 1, kind="stable")[:, ::-1]
        sums = np.take_along_axis(self.distributions, order, 1).cumsum(1)
        sizes = np.minimum(np.sum(sums < 0.95, 1) + 1, len(self.classes))
        is_covered = np.argmax(order == self.actual[:, None], 1) < sizes
        coverage = self.to_percent(float(self._scored_weights @ is_covered))
        return coverage, self.to_percent(self._scored_weights @ sizes / len(self.classes))

    def compute_total_cost(self, costs: Floats) -> float:
        return float(np.sum(self.confusion * costs) + self._unclassified_by_class @ costs.max(1))

    def compute_margin_histogram(self) -> Floats:
        """Return the weight in each of 501 bins from -1 to 1."""
        is_actual = encode_one_hot(self.actual, len(self.classes))
        margins = self._take_actual_class(self.distributions)
        margins -= np.where(is_actual, 0, self.distributions).max(1)
        bins = np.clip(((margins + 1) / 2 * 500).astype(int), 0, 500)
        return np.bincount(bins, self.weights * (self.actual >= 0), 501).astype(float)

    def compute_curve(self, class_index: int) -> Curve:
        rows = slice(None) if self.as_weka or not self.ignored else self.actual >= 0
        scores = self.distributions[rows, class_index]
        return Curve.from_scores(scores, self.actual[rows] == class_index, self.weights[rows])

    def compute_per_class(self, with_areas: bool = True) -> dict[str, Floats]:
        """Return the statistics of each class against the rest, as arrays of shape (classes,)."""
        tp = np.diag(self.confusion)
        positives = self.confusion.sum(1)
        predicted_positives = self.confusion.sum(0)
        errors = self.confusion - np.diag(tp)
        fn, fp = errors.sum(1), errors.sum(0)
        negatives = (1 - np.eye(len(tp))) @ positives
        tn = np.maximum(negatives - fp, 0)
        precision, recall = divide_or_nan(tp, predicted_positives), divide_or_nan(tp, positives)
        f_measure = divide_or_nan(2 * precision * recall, precision + recall)
        mcc_scale = np.sqrt(predicted_positives * positives * negatives * (tn + fn))
        areas = np.full((len(tp), 2), np.nan)
        if with_areas:
            areas[:] = map_parallel(
                lambda index: self.compute_curve(index).compute_areas(),
                range(len(tp)),
                self.distributions.size > 50_000,
            )
        return {
            "tp": tp,
            "fn": fn,
            "fp": fp,
            "tn": tn,
            "recall": recall,
            "fp rate": divide_or_nan(fp, negatives),
            "tn rate": divide_or_nan(tn, negatives),
            "fn rate": divide_or_nan(fn, positives),
            "precision": precision,
            "f": np.where(precision + recall == 0, 0, f_measure),
            "mcc": divide_or_nan(tp * tn - fp * fn, mcc_scale),
            "roc": areas[:, 0],
            "prc": areas[:, 1],
        }

    def average_over_classes(self, values: Floats) -> Any:
        """Average along the last axis, weighted by the classes that have rows."""
        weights = self.confusion.sum(1)
        total = sum_sequentially((values * weights)[..., weights > 0], -1)
        return divide_or_nan(total, self.classified)

    def format_summary(self, options: ReportOptions | None = None) -> str:
        return format_classification_summary(self, options or ReportOptions())

    def format_report(self, options: ReportOptions | None = None) -> str:
        return format_classification_report(self, options or ReportOptions())


class RegressionStatistics(Statistics):
    """Statistics for a numeric class.

    Attributes
    ----------
    actual, predicted : ndarray of shape (rows,)
        NaN where the class is missing or the row is unclassified.
    """

    def __init__(self, parts: Sequence[Predictions], as_weka: bool = False) -> None:
        super().__init__(parts, as_weka)
        self.actual = np.concatenate([part.data.y for part in parts])
        self.predicted = self.distributions[:, 0]
        has_class, has_prediction = ~np.isnan(self.actual), ~np.isnan(self.predicted)
        self._is_scored = has_class & has_prediction
        self._scored_weights = self.weights[self._is_scored]
        self.total = self.weights[has_class].sum()
        self.ignored = self.weights[~has_class].sum()
        self.classified = self._scored_weights.sum()
        self.unclassified = self.weights[has_class & ~has_prediction].sum()

    @property
    def has_densities(self) -> bool:
        return all(part.densities is not None for part in self.parts)

    def compute_correlation(self) -> float:
        """Return the weighted Pearson correlation of the actual and predicted values."""
        weights = self._scored_weights
        if not weights.any():
            return 0.0
        actual, predicted = self.actual[self._is_scored], self.predicted[self._is_scored]
        if not self.as_weka:
            # Weka's raw sums lose the correlation of values that are far from 0.
            actual, predicted = actual - actual[0], predicted - predicted[0]

        def compute_comoment(left: Floats, right: Floats) -> float:
            left_sum, right_sum = (
                sum_sequentially(weights * left),
                sum_sequentially(weights * right),
            )
            products = sum_sequentially(weights * left * right)
            return float(products - left_sum * right_sum / self.classified)

        variances = compute_comoment(actual, actual), compute_comoment(predicted, predicted)
        if np.prod(np.sign(variances)) <= 0:
            return 0.0
        return float(compute_comoment(actual, predicted) / np.sqrt(np.abs(variances)).prod())

    def _compute_mae_and_rmse(self, predictions: Floats, divisor: float) -> Floats:
        errors = np.abs(predictions[:, 0] - self.actual)[self._is_scored]
        sums = self._scored_weights @ errors, self._scored_weights @ (errors * errors)
        return np.asarray(np.power(divide_or_nan(sums, divisor), [1, 0.5]))

    def _sum_densities(self) -> Floats:
        """Return the weighted sum of each field of ``DensityScores``, or NaN without them."""
        scores = [part.densities for part in self.parts if part.densities is not None]
        if not scores:
            return np.full(4, np.nan)
        totals: Floats = np.hstack(scores)[:, self._is_scored] @ self._scored_weights
        return totals

    def compute_complexities(self) -> tuple[float, float]:
        scheme, prior, _, _ = -self._sum_densities() / np.log(2)
        return prior, scheme

    def compute_regions(self) -> tuple[float, float]:
        _, _, covered, sizes = self._sum_densities()
        return self.to_percent(covered), self.to_percent(sizes)

    def format_summary(self, options: ReportOptions | None = None) -> str:
        return format_regression_summary(self, options or ReportOptions())


def compute_statistics(
    parts: Sequence[Predictions], as_weka: bool = False
) -> ClassificationStatistics | RegressionStatistics:
    """Return the statistics that suit the kind of class."""
    if parts[0].data.header.class_attribute.is_nominal:
        return ClassificationStatistics(parts, as_weka)
    return RegressionStatistics(parts, as_weka)
