"""Metrics for a nominal class. An unclassified row counts as an error."""

from typing import Self

import numpy as np

from pyweka_meta.core.options import Option
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, encode_one_hot, find_predicted_classes
from pyweka_meta.data.instances import Instances
from pyweka_meta.metrics.base import Metric
from pyweka_meta.metrics.cost_matrix import CostMatrixOption, load_cost_matrix
from pyweka_meta.metrics.curves import Curve
from pyweka_meta.runtime.errors import InputError, format_suggestion
lazy from pyweka_meta.data.alignment import find_label_indices

#: The floor of probabilities in the log loss.
MIN_PROBABILITY = 1e-15


def compute_confusion(data: Instances, predictions: Floats) -> Floats:
    """Return weights by actual and predicted class, with a last column for unclassified rows."""
    width = data.class_count + 1
    cells = data.class_indices * width + find_predicted_classes(predictions) % width
    totals = np.bincount(cells, data.weights, data.class_count * width)
    return totals.reshape(-1, width).astype(float)


def _find_errors(data: Instances, predictions: Floats) -> Floats:
    return np.not_equal(find_predicted_classes(predictions), data.class_indices).astype(float)


@register_scheme("pyweka_meta.metrics.error")
class ErrorRate(Metric):
    """The fraction of rows that are not predicted correctly."""

    title = "Error"

    def compute_row_losses(self, data: Instances, predictions: Floats) -> Floats:
        return _find_errors(data, predictions)


@register_scheme("pyweka_meta.metrics.accuracy")
class Accuracy(ErrorRate):
    """The fraction of rows that are predicted correctly."""

    title = "Accuracy"
    bigger_is_better = True

    def score_rows(self, data: Instances, predictions: Floats) -> float:
        return 1 - super().score_rows(data, predictions)


@register_scheme("pyweka_meta.metrics.balanced-error")
class BalancedError(Metric):
    """The mean of the classes' error rates."""

    title = "Balanced error"

    def compute_row_losses(self, data: Instances, predictions: Floats) -> Floats:
        totals = data.sum_class_weights()
        scales = totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, 1)
        return _find_errors(data, predictions) * scales[data.class_indices]


@register_scheme("pyweka_meta.metrics.kappa")
class Kappa(Metric):
    """Cohen's kappa: agreement with the actual classes beyond chance."""

    title = "Kappa"
    bigger_is_better = True

    def score_rows(self, data: Instances, predictions: Floats) -> float:
        fractions = compute_confusion(data, predictions) / data.weights.sum()
        chance = fractions.sum(1) @ fractions.sum(0)[:-1]
        return (
            float((np.trace(fractions) - chance) / (1 - chance)) if chance < 1 - 1e-12 else np.nan
        )


@register_scheme("pyweka_meta.metrics.mcc")
class MatthewsCorrelation(Metric):
    """The Matthews correlation coefficient, for any number of classes."""

    title = "MCC"
    bigger_is_better = True

    def score_rows(self, data: Instances, predictions: Floats) -> float:
        fractions = compute_confusion(data, predictions) / data.weights.sum()
        actual, predicted = fractions.sum(1), fractions.sum(0)
        covariance = np.trace(fractions) - actual @ predicted[:-1]
        variances = (1 - actual @ actual), (1 - predicted @ predicted)
        return float(covariance / np.sqrt(np.prod(variances))) if min(variances) > 1e-12 else 0.0


class _LabelOption(Option[str | None]):
    placeholder = "LABEL"
    python_type = "str | int | bool"

    def validate_value(self, value: object) -> str:
        return str(value)


class PerClassMetric(Metric):
    """A score of one class against the rest. Without a positive class, the mean over classes."""

    bigger_is_better = True

    positive = _LabelOption(
        "-positive",
        None,
        "The positive class. Default: the rarer of two, and the mean over more than two.",
    )

    def find_positive_class(self, data: Instances) -> int | None:
        """Return the positive class's index, or None for the mean over classes."""
        classes = data.header.classes
        if self.positive is not None:
            index = find_label_indices([self.positive], classes)[0]
            if np.isnan(index):
                hint = format_suggestion(self.positive, classes)
                raise InputError(f"the positive class {self.positive} is not a class label{hint}")
            return int(index)
        if len(classes) != 2:
            return None
        totals = data.sum_class_weights()
        return 0 if totals[0] < totals[1] else 1

    def bind_to_data(self, data: Instances) -> Self:
        metric = super().bind_to_data(data)
        index = metric.find_positive_class(data)
        return metric if index is None else metric.with_options(positive=data.header.classes[index])

    def score_rows(self, data: Instances, predictions: Floats) -> float:
        index = self.find_positive_class(data)
        indices = np.flatnonzero(self.find_averaged_classes(data, predictions)).tolist()
        scores = self.score_classes(data, predictions, indices if index is None else [index])
        return float(np.mean(scores))

    def format_title(self) -> str:
        return self.title if self.positive is None else f"{self.title} of class {self.positive}"

    def find_averaged_classes(self, data: Instances, predictions: Floats) -> np.ndarray:
        return data.sum_class_weights() > 0

    def score_classes(self, data: Instances, predictions: Floats, indices: list[int]) -> Floats:
        raise NotImplementedError


@register_scheme("pyweka_meta.metrics.f1")
class F1(PerClassMetric):
    """The harmonic mean of precision and recall."""

    title = "F1"

    def find_averaged_classes(self, data: Instances, predictions: Floats) -> np.ndarray:
        confusion = compute_confusion(data, predictions)
        return confusion.sum(1) + confusion.sum(0)[:-1] > 0

    def score_classes(self, data: Instances, predictions: Floats, indices: list[int]) -> Floats:
        confusion = compute_confusion(data, predictions)
        totals = confusion.sum(1) + confusion.sum(0)[:-1]
        scores: Floats = 2 * np.diag(confusion) / np.where(totals > 0, totals, 1)
        return scores[indices]


def _compute_areas(data: Instances, predictions: Floats, indices: list[int]) -> Floats:
    curves = (Curve.from_scores(predictions[:, c], data.y == c, data.weights) for c in indices)
    return np.array([curve.compute_areas() for curve in curves])


@register_scheme("pyweka_meta.metrics.auc")
class AreaUnderRoc(PerClassMetric):
    """The area under the ROC curve."""

    title = "AUC"
    uses_probabilities = True

    def score_classes(self, data: Instances, predictions: Floats, indices: list[int]) -> Floats:
        return _compute_areas(data, predictions, indices)[:, 0]


@register_scheme("pyweka_meta.metrics.average-precision")
class AveragePrecision(PerClassMetric):
    """The area under the precision-recall curve, without interpolation."""

    title = "Average precision"
    uses_probabilities = True

    def score_classes(self, data: Instances, predictions: Floats, indices: list[int]) -> Floats:
        return _compute_areas(data, predictions, indices)[:, 1]


@register_scheme("pyweka_meta.metrics.log-loss")
class LogLoss(Metric):
    """The negative natural logarithm of the actual class's probability, floored at 1e-15."""

    title = "Log loss"
    uses_probabilities = True

    def compute_row_losses(self, data: Instances, predictions: Floats) -> Floats:
        probabilities = predictions[np.arange(len(data)), data.class_indices]
        losses: Floats = -np.log(np.maximum(probabilities, MIN_PROBABILITY))
        return losses


@register_scheme("pyweka_meta.metrics.brier")
class BrierScore(Metric):
    """The squared error of the probabilities, summed over classes and halved for two."""

    title = "Brier score"
    uses_probabilities = True

    def compute_row_losses(self, data: Instances, predictions: Floats) -> Floats:
        residuals = predictions - encode_one_hot(data.class_indices, data.class_count)
        losses: Floats = np.einsum("ij,ij->i", residuals, residuals)
        return losses / 2 if data.class_count == 2 else losses


@register_scheme("pyweka_meta.metrics.cost")
class AverageCost(Metric):
    """The mean cost of the predicted classes. An unclassified row has its class's greatest cost."""

    title = "Average cost"

    matrix = CostMatrixOption("-matrix", "The costs, by actual and predicted class.")

    def check_options(self) -> None:
        if self.matrix is None:
            raise InputError('the metric cost needs a matrix, as in "cost -matrix costs.txt"')

    def bind_to_data(self, data: Instances) -> Self:
        metric = super().bind_to_data(data)
        return metric.with_options(matrix=load_cost_matrix(metric.matrix, data.class_count))

    def compute_row_losses(self, data: Instances, predictions: Floats) -> Floats:
        costs = load_cost_matrix(self.matrix, data.class_count)
        costs = np.column_stack([costs, costs.max(1)])
        return costs[data.class_indices, find_predicted_classes(predictions)]
