"""The results of a study, and the statistics computed from them."""

import copy
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from pyweka_meta.data.arrays import Bools, Floats, divide_or_nan
from pyweka_meta.evaluation.significance import (
    PairedTest,
    Ranking,
    run_friedman_test,
    run_paired_test,
    subtract_scores,
)
from pyweka_meta.experiment.outer_folds import FoldSummary
from pyweka_meta.experiment.schemes import LabeledScheme, find_scheme_index
from pyweka_meta.experiment.scoring import SCORE_KEY_PREFIX, is_percentage, is_pooled
from pyweka_meta.metrics.base import Metric
from pyweka_meta.runtime.errors import InputError, format_suggestion

_TEST_WEIGHT = "Number_of_testing_instances"


class DatasetInfo(NamedTuple):
    relation: str
    folds: FoldSummary
    #: The class that the metric describes, if it describes one.
    positive_label: str | None


def average_defined(values: Floats, weights: Floats | float = 1.0) -> Floats:
    """Return the weighted mean along the last axis without NaN values, or NaN if none remain."""
    used_weights = np.where(np.isnan(values), 0, weights)
    means: Floats = divide_or_nan(np.nansum(values * used_weights, -1), used_weights.sum(-1))
    return means


class StudyResults:
    """Fold results by data set and scheme.

    Arrays have shape (datasets, schemes), with NaN where a scheme failed.

    Attributes
    ----------
    metric : Metric
    failures : list of str
        A message for each data set or scheme that failed.
    computed : int
        The number of results, each of one scheme on one fold, that no store provided.
    """

    def __init__(self, labeled_schemes: list[LabeledScheme], metric: Metric) -> None:
        self.labeled_schemes = labeled_schemes
        self.metric = metric
        self.dataset_info: dict[str, DatasetInfo] = {}
        #: By data set and scheme, the values of each of the Experimenter's columns over the folds.
        self.results: dict[tuple[str, str], dict[str, np.ndarray]] = {}
        self._fold_scores: dict[tuple[str, str], Floats] = {}
        self.failures: list[str] = []
        self.computed = 0

    @property
    def datasets(self) -> list[str]:
        """The names of the data sets that were evaluated."""
        return list(self.dataset_info)

    @property
    def schemes(self) -> list[str]:
        """The labels of the schemes."""
        return [scheme.label for scheme in self.labeled_schemes]

    @property
    def fold_description(self) -> str:
        descriptions = dict.fromkeys(info.folds.description for info in self.dataset_info.values())
        return " or ".join(descriptions) or "no folds"

    @property
    def is_regression(self) -> bool:
        return any("Correlation_coefficient" in columns for columns in self.results.values())

    def add_results(
        self, dataset: str, scheme: str, results: Sequence[dict[str, object]], scores: Floats
    ) -> None:
        """Record one scheme's result and score for each fold of a data set."""
        names = dict.fromkeys(name for result in results for name in result)
        self.results[dataset, scheme] = {
            name: np.array([r.get(name) for r in results], object if name == "Summary" else float)
            for name in names
            if not name.startswith(SCORE_KEY_PREFIX)
        }
        self._fold_scores[dataset, scheme] = scores * (100 if is_percentage(self.metric) else 1)

    def drop_failed_schemes(self) -> Self:
        """Return a copy without the schemes that ran on no data set."""
        results, labels = copy.copy(self), {scheme for _, scheme in self.results}
        if labels:
            results.labeled_schemes = [s for s in self.labeled_schemes if s.label in labels]
        return results

    def _stack_folds(self, values: dict[tuple[str, str], Floats]) -> Floats:
        fold_count = max((len(info.folds.ids) for info in self.dataset_info.values()), default=0)
        stacked = np.full((len(self.datasets), len(self.schemes), fold_count), np.nan)
        for row, dataset in enumerate(self.datasets):
            for column, scheme in enumerate(self.schemes):
                fold_values = values.get((dataset, scheme), ())
                stacked[row, column, : len(fold_values)] = fold_values
        return stacked

    def _stack_column(self, name: str) -> Floats:
        return self._stack_folds({key: c[name] for key, c in self.results.items() if name in c})

    def column(self, name: str) -> Floats:
        """Return a column of ``to_pandas`` with shape (datasets, schemes, folds)."""
        names = {name for columns in self.results.values() for name in columns} - {"Summary"}
        if names and name not in names:
            raise InputError(f"there is no numeric column {name}{format_suggestion(name, names)}")
        return self._stack_column(name)

    def fold_scores(self) -> Floats:
        """Return the metric with shape (datasets, schemes, folds), and NaN where it is undefined."""
        return self._stack_folds(self._fold_scores)

    def scores(self) -> Floats:
        """Return the metric's mean over the folds. Error rates and accuracy are in percent."""
        weights = self._stack_column(_TEST_WEIGHT) if is_pooled(self.metric) else 1.0
        return average_defined(self.fold_scores(), weights)

    def standard_deviations(self) -> Floats:
        """Return the sample standard deviation of the metric over the folds."""
        scores = self.fold_scores()
        squares = np.nansum((scores - average_defined(scores)[..., None]) ** 2, 2)
        counts = np.sum(~np.isnan(scores), 2)
        return np.sqrt(np.where(counts > 1, squares / np.maximum(counts - 1, 1), np.nan))

    def count_undefined_folds(self) -> list[int]:
        """Return, for each data set, the number of folds in which some scheme has no score."""
        counts = []
        for dataset in self.datasets:
            scores = [values for (name, _), values in self._fold_scores.items() if name == dataset]
            counts.append(int(np.isnan(np.array(scores)).any(0).sum()))
        return counts

    def errors(self) -> Floats:
        """Return the percentage of rows that were wrong or unclassified, or the mean RMSE."""
        if self.is_regression:
            return average_defined(self._stack_column("Root_mean_squared_error"))
        errors = self._stack_column("Number_incorrect") + self._stack_column("Number_unclassified")
        totals = np.nansum(self._stack_column(_TEST_WEIGHT), 2)
        percentages: Floats = 100 * divide_or_nan(np.nansum(errors, 2), totals)
        return percentages

    def log_losses(self) -> Floats:
        """Return the log loss of all test rows, which is NaN for a numeric class."""
        return average_defined(self._stack_column("Log_loss"), self._stack_column(_TEST_WEIGHT))

    def seconds(self) -> Floats:
        """Return the processor time of one fold, as if the scheme had shared no fit."""
        train_seconds = self._stack_column("UserCPU_Time_training")
        test_seconds = self._stack_column("UserCPU_Time_testing")
        return average_defined(train_seconds + test_seconds)

    @property
    def has_relative_improvements(self) -> bool:
        """Whether the metric is a loss whose best value is 0, so that ratios are meaningful."""
        return not self.metric.bigger_is_better and not np.any(self.scores() < 0)

    def improvements(self, against: str | int | None = None) -> Floats:
        """Return how much better than each scheme the scheme ``against`` is.

        For a loss this is the percentage of it that is saved, and otherwise the difference.
        ``against`` is a label or a number from 1; by default the last scheme.
        """
        scores = self.scores()
        base_scores = scores[:, [find_scheme_index(self.schemes, against)]]
        differences = subtract_scores(scores, base_scores)
        if self.has_relative_improvements:
            fractions: Floats = divide_or_nan(differences, scores)
            return np.where(differences == 0, 0.0, 100 * fractions)
        return -differences if self.metric.bigger_is_better else differences

    def _run_tests(self, against: str | int | None, corrected: bool) -> list[PairedTest]:
        """Test each scheme's loss against the base's, for each data set in turn."""
        base = find_scheme_index(self.schemes, against)
        all_losses = self.fold_scores() * (-1 if self.metric.bigger_is_better else 1)
        test_weights = np.nansum(self._stack_column(_TEST_WEIGHT)[:, base], 1)
        train_sizes = np.nansum(self._stack_column("Number_of_training_instances")[:, base], 1)
        tests = []
        for index, info in enumerate(self.dataset_info.values()):
            losses, size_ratio = all_losses[index, :, : len(info.folds.ids)], info.folds.size_ratio
            if self.labeled_schemes[base].learner.as_weka:
                size_ratio = divide_or_nan(test_weights[index], train_sizes[index])
            else:
                # Repeating a fold, as runs of leave-one-out do, adds no evidence.
                numbers = info.folds.distinct_indices
                losses = np.array([np.bincount(numbers, row) for row in losses])
                losses /= np.bincount(numbers)
            tests += [
                run_paired_test(row, losses[base], size_ratio if corrected else 0) for row in losses
            ]
        return tests

    def p_values(self, against: str | int | None = None, corrected: bool = True) -> Floats:
        """Return the p-value of each scheme's difference in the metric from ``against``.

        The test is Nadeau and Bengio's corrected resampled t-test, or else the plain paired one.
        """
        scores = self.scores()
        is_compared = ~np.isnan(scores + scores[:, [find_scheme_index(self.schemes, against)]])
        p_values = [test.p_value for test in self._run_tests(against, corrected)]
        return np.where(is_compared, np.reshape(p_values, scores.shape), np.nan)

    def outcomes(
        self, against: str | int | None = None, corrected: bool = True, alpha: float = 0.05
    ) -> Floats:
        """Return 1 where ``against`` is significantly better, -1 where it is worse, or else 0."""
        outcomes = [test.get_outcome(alpha) for test in self._run_tests(against, corrected)]
        return np.array(outcomes, float).reshape(len(self.datasets), len(self.schemes))

    def complete(self) -> Bools:
        """Return whether every scheme has a score, for each data set. Only those are averaged."""
        is_complete: Bools = ~np.isnan(self.scores().sum(1))
        return is_complete

    def ranking(self, alpha: float = 0.05) -> Ranking | None:
        """Return Friedman's test, or None without two schemes and two complete data sets."""
        scores = self.scores()[self.complete()]
        if min(scores.shape) < 2:
            return None
        return run_friedman_test(-scores if self.metric.bigger_is_better else scores, alpha)
