"""WrapperSubsetEval."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pyweka_meta.attribute_selection.evaluator import SubsetEvaluator
from pyweka_meta.attribute_selection.subset_search import Subset, SubsetScorer
from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, ANY_TARGET, Capabilities
from pyweka_meta.core.learner import Learner
from pyweka_meta.core.member_options import Wrapped
from pyweka_meta.core.options import Choice, Integer, Number, Option
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.splitting import make_inner_folds
from pyweka_meta.evaluation.folds import map_folds
from pyweka_meta.evaluation.predictions import Predictions
from pyweka_meta.evaluation.statistics import (
    ClassificationStatistics,
    RegressionStatistics,
    compute_statistics,
)
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.metrics.base import MetricOption, bind_metric
from pyweka_meta.runtime.errors import InputError, format_suggestion
from pyweka_meta.runtime.fit_cache import disable_fit_cache
from pyweka_meta.runtime.parallel import map_parallel

_MAX_REPETITIONS = 5
#: For each value of -E, its name in the report.
_NOMINAL_TITLES = {
    "DEFAULT": "classification accuracy",
    "ACC": "classification accuracy",
    "RMSE": "RMSE (probability estimates)",
    "MAE": "MAE (probability estimates)",
    "F-MEAS": "F-measure ",
    "AUC": "area under the ROC curve ",
    "AUPRC": "area under the precision-recall curve ",
}
_NUMERIC_TITLES = {
    "DEFAULT": "RMSE",
    "RMSE": "RMSE",
    "MAE": "MAE",
    "CORR-COEFF": "correlation coefficient",
}
#: The keys of ``compute_per_class``.
_PER_CLASS_MEASURES = {"F-MEAS": "f", "AUC": "roc", "AUPRC": "prc"}


class _LearnerOption(Wrapped[Learner]):
    def format_tokens(self, value: Any, as_weka: bool) -> list[str]:
        return [self.flag, value.full_name, "--", *value.format_tokens(as_weka)]


@register_scheme("weka.attributeSelection.WrapperSubsetEval")
class WrapperSubsetEval(SubsetEvaluator):
    """Scores a subset by cross-validating a learner on it (Kohavi and John, 1997)."""

    capabilities = Capabilities(targets=ANY_TARGET, attribute_kinds=ANY_ATTRIBUTE)

    classifier = _LearnerOption("-B", "ZeroR", "The learner; its options go after --.")
    folds = Integer("-F", 5, "The number of folds.", low=2)
    threshold = Number(
        "-T",
        0.01,
        "Repeat, up to 5 times, while deviation / mean exceeds this; negative: do not repeat.",
    )
    fold_seed = Integer("-R", 1, "Seed of the folds.")
    measure = Choice("-E", "DEFAULT", "The measure.", tuple(_NOMINAL_TITLES | _NUMERIC_TITLES))
    positive_class: Option[str | None] = Option(
        "-IRClass", None, "For F-MEAS, AUC and AUPRC, a class label or its position from 1."
    )
    metric = MetricOption("A metric to select by, instead of -E.")

    def check_options(self) -> None:
        if self.metric is not None and self.measure != "DEFAULT":
            raise InputError("WrapperSubsetEval: -metric cannot be combined with -E")

    def derive_capabilities(self) -> Capabilities:
        return self.capabilities.restrict_to([self.classifier.get_capabilities()])

    def format_tokens(self, inherits_as_weka: bool = False) -> list[str]:
        # The learner's name comes first, and its options last.
        tokens = super().format_tokens(inherits_as_weka)
        index = tokens.index("--") - 2
        return [*tokens[index : index + 2], *tokens[:index], *tokens[index + 2 :]]

    def find_positive_class(self, header: Header) -> int | None:
        """Return the class index of -IRClass, or None for the mean over classes."""
        label, classes = self.positive_class, header.classes
        if not label or self.measure not in _PER_CLASS_MEASURES:
            return None
        if label.isdecimal() and int(label) in range(1, len(classes) + 1):
            return int(label) - 1
        if label not in classes:
            raise InputError(
                f"WrapperSubsetEval: -IRClass must be a class label or its position, got {label!r}"
                f"{format_suggestion(label, classes)}"
            )
        return classes.index(label)

    def _format_measure(self, header: Header) -> str:
        if self.metric is not None:
            return self.metric.format_title()
        titles = _NOMINAL_TITLES if header.classes else _NUMERIC_TITLES
        if self.measure not in titles:
            raise InputError(
                f"WrapperSubsetEval: -E {self.measure} does not apply to the "
                f"{header.target_kind} class {header.class_attribute.name}"
            )
        index = self.find_positive_class(header)
        suffix = "" if index is None else f"(class value: {header.classes[index]})"
        return titles[self.measure] + suffix

    def format_text(self, header: Header) -> str:
        options = "".join(f"{token} " for token in self.classifier.format_tokens(True))
        return (
            "\tWrapper Subset Evaluator\n"
            f"\tLearning scheme: {self.classifier.full_name}\n"
            f"\tScheme options: {options}\n"
            f"\tSubset evaluation: {self._format_measure(header)}\n"
            f"\tNumber of folds for accuracy estimation: {self.folds}\n"
        )

    def make_scorer(self, data: Instances) -> SubsetScorer:
        return _WrapperScorer(self, data)


class _WrapperScorer(SubsetScorer):
    """Cross-validates each subset once, on folds that all subsets share."""

    def __init__(self, evaluator: WrapperSubsetEval, data: Instances) -> None:
        self._evaluator, self._data = evaluator, data
        self._metric = None if evaluator.metric is None else bind_metric(evaluator.metric, data)
        self._positive_class = evaluator.find_positive_class(data.header)
        random = JavaRandom(evaluator.fold_seed)
        # Folds by time are the same in every repetition.
        repeats = evaluator.threshold >= 0 and data.times is None
        self._repetitions = [
            make_inner_folds(data, evaluator.folds, random)
            for _ in range(_MAX_REPETITIONS if repeats else 1)
        ]
        self._merits: dict[Subset, float] = {}

    def _predict_fold(self, train: Instances, test: Instances) -> Predictions:
        return Predictions.from_model(self._evaluator.classifier.train_model(train), test, None)

    def _compute_figure(self, parts: Sequence[Predictions]) -> float:
        """Return the measure of one cross-validation. For accuracy that is the error rate."""
        measure, as_weka = self._evaluator.measure, self._evaluator.as_weka
        statistics = compute_statistics(parts, as_weka)
        if self._metric is not None:
            return statistics.score(self._metric)
        if isinstance(statistics, RegressionStatistics) and measure == "CORR-COEFF":
            return statistics.compute_correlation()
        if not isinstance(statistics, ClassificationStatistics) or measure in ("MAE", "RMSE"):
            return float(statistics.compute_errors()[measure != "MAE"])
        if measure in _PER_CLASS_MEASURES:
            values = statistics.compute_per_class(measure != "F-MEAS")[_PER_CLASS_MEASURES[measure]]
            if measure == "F-MEAS" and not as_weka:
                # A class that is never predicted has no precision, and an F-measure of 0.
                values = np.nan_to_num(values)
            if self._positive_class is None:
                return float(statistics.average_over_classes(values))
            return float(values[self._positive_class])
        errors = statistics.incorrect + (0 if as_weka else statistics.unclassified)
        return float(errors / statistics.total) if statistics.total else math.nan

    def _convert_to_merit(self, figure: float) -> float:
        measure = self._evaluator.measure
        if self._metric is not None:
            return figure if self._metric.bigger_is_better else -figure
        if measure in (*_PER_CLASS_MEASURES, "CORR-COEFF"):
            return figure
        return 1 - figure if self._data.class_count and measure in ("DEFAULT", "ACC") else -figure

    def _compute_merit(self, subset: Subset) -> float:
        header = self._data.header
        assert header.class_index is not None
        indices = [*header.to_attribute_indices(sorted(subset)), header.class_index]
        data, figures = self._data.select_attributes(indices), []
        for folds in self._repetitions:
            figures.append(self._compute_figure(map_folds(self._predict_fold, data, folds)))
            mean = float(np.cumsum(figures)[-1]) / len(figures)
            if len(figures) > 1 and not (
                mean and np.std(figures) / mean > self._evaluator.threshold
            ):
                break
        return self._convert_to_merit(mean)

    def _score_subsets(self, subsets: list[Subset]) -> list[float]:
        unscored = [subset for subset in subsets if subset not in self._merits]
        with disable_fit_cache():
            self._merits.update(
                zip(unscored, map_parallel(self._compute_merit, unscored), strict=True)
            )
        return [self._merits[subset] for subset in subsets]

    def score_subset(self, subset: Subset) -> float:
        merit = self._score_subsets([subset])[0]
        # In Weka no subset improves on a start whose merit is undefined.
        return merit if self._evaluator.as_weka else _replace_nan(merit)

    def score_neighbors(self, subset: Subset, features: Sequence[int]) -> list[float]:
        merits = self._score_subsets([subset ^ {feature} for feature in features])
        return list(map(_replace_nan, merits))


def _replace_nan(merit: float) -> float:
    return -math.inf if math.isnan(merit) else merit
