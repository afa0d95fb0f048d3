"""DecisionStump."""

import numpy as np

from pyweka_meta.core.capabilities import ANY_TARGET, Capabilities
from pyweka_meta.core.model import Model
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, Ints, sum_sequentially
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sorting import TieOrder, find_numeric_columns, has_exact_sums, sort_columns
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.formatting.numbers import format_java_double
from pyweka_meta.kernels.cuts import StumpSplitter
from pyweka_meta.kernels.gain_criteria import GainCriterion, InformationGain, VarianceReduction
from pyweka_meta.kernels.tree_targets import ClassTargets
from pyweka_meta.learners.trees.gain_builder import (
    compute_means,
    create_targets,
    find_target_offset,
)
from pyweka_meta.serialization.stored import stored

_MISSING_BRANCH, _ALL_ROWS = 2, 3


@stored("Stump", predictions="answers")
class StumpModel(Model):
    """One test of the feature ``column``."""

    column: int
    #: A threshold, or a label's index.
    point: float
    #: For the left, right and missing branches. Subtraction can leave a probability just below 0.
    predictions: Floats

    def compute_predictions(self, data: Instances) -> Floats:
        values = data.table.values[data.rows, self.column]
        goes_right = values != self.point if self.header.arity[self.column] else values > self.point
        predictions = np.maximum(self.predictions, 0) if self.header.classes else self.predictions
        branches = np.where(np.isnan(values), _MISSING_BRANCH, goes_right)
        selected: Floats = predictions.take(branches, 0)
        return selected

    def find_used_features(self) -> Ints:
        return np.array([self.column], np.int32)

    def _format_tests(self) -> list[str]:
        attribute = self.header.features[self.column]
        if attribute.is_nominal:
            operators, value = ("=", "!="), attribute.labels[int(self.point)]
        else:
            operators, value = ("<=", ">"), format_java_double(self.point)
        return [
            *(f"{attribute.name} {operator} {value}" for operator in operators),
            f"{attribute.name} is missing",
        ]

    def format_text(self) -> str:
        classes = self.header.classes
        branches = list(zip(self._format_tests(), self.predictions, strict=True))
        text = "Decision Stump\n\nClassifications\n\n"
        for test, prediction in branches:
            outcome = classes[prediction.argmax()] if classes else format_java_double(prediction[0])
            text += f"{test} : {outcome}\n"
        if classes:
            text += "\nClass distributions\n\n"
            for test, prediction in branches:
                probabilities = "\t".join(map(format_java_double, prediction))
                text += f"{test}\n{'\t'.join(classes)}\t\n{probabilities}\t\n"
        return text


@register_scheme("weka.classifiers.trees.DecisionStump")
class DecisionStump(BaseEstimator):
    """One test, with a third branch for missing values. The usual learner to boost."""

    capabilities = Capabilities(targets=ANY_TARGET, requires_features=True, poor_score=True)

    def build_model(self, data: Instances) -> StumpModel:
        data = data.drop_unlabeled()
        offset = find_target_offset(data, self.as_weka)
        column, point, statistics, can_split = _create_splitter(data, offset).find_split()
        if data.class_count:
            predictions = _compute_distributions(statistics)
        elif self.as_weka and not can_split:
            predictions = np.zeros((3, 1))
        else:
            means = compute_means(statistics, offset)
            predictions = np.where(np.isnan(means), means[_ALL_ROWS], means)[:_ALL_ROWS, None]
        return StumpModel(data.header, column, point, predictions)


def _create_splitter(data: Instances, offset: float) -> StumpSplitter:
    is_exact, arity = has_exact_sums(data), data.table.arity
    # Inexact sums need Weka's order. It ignores weights and targets, so boosting rounds share it.
    ties: TieOrder = "stable" if is_exact else "chained"
    entries = data.row_cache.get_or_compute(
        ties, lambda: sort_columns(data, find_numeric_columns(data), ties)
    )
    targets, branch_count = create_targets(data, offset), int(arity.max()) + 3
    criterion: GainCriterion
    if isinstance(targets, ClassTargets):
        criterion = InformationGain(targets, data.weights, branch_count, is_exact)
    else:
        criterion = VarianceReduction(
            targets, data.weights, branch_count, is_exact, square_first=True
        )
    return StumpSplitter(criterion, data.table.ranks, arity, data.rows, entries)


def _compute_distributions(counts: Floats) -> Floats:
    """An empty branch predicts as the missing branch, and that, if empty, as all rows."""
    totals = sum_sequentially(counts, 1)
    fallback = _MISSING_BRANCH if totals[_MISSING_BRANCH] > 0 else _ALL_ROWS
    sources = np.where(totals[:_ALL_ROWS] == 0, fallback, np.arange(_ALL_ROWS))
    return counts[sources] / totals[sources, None]
