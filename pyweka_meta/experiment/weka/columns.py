"""One fold's result, under the column names of Weka's Experimenter."""

import time
from typing import Any

import numpy as np

from pyweka_meta.data.arrays import divide_or_nan
from pyweka_meta.evaluation.folds import SplitResult
from pyweka_meta.evaluation.statistics import (
    ClassificationStatistics,
    RegressionStatistics,
    Statistics,
)
from pyweka_meta.metrics.classification import LogLoss

#: Values by column name. All are numbers but Summary.
type FoldResult = dict[str, Any]

_ERROR_COLUMNS = (
    "Mean_absolute_error",
    "Root_mean_squared_error",
    "Relative_absolute_error",
    "Root_relative_squared_error",
)
#: Column names, with the keys of their rates and counts in ``compute_per_class``.
_RATE_COLUMNS = {
    "true_positive": ("recall", "tp"),
    "false_positive": ("fp rate", "fp"),
    "true_negative": ("tn rate", "tn"),
    "false_negative": ("fn rate", "fn"),
}
_RETRIEVAL_COLUMNS = {
    "IR_precision": "precision",
    "IR_recall": "recall",
    "F_measure": "f",
    "matthews_correlation": "mcc",
    "area_under_ROC": "roc",
    "area_under_PRC": "prc",
}
_TIME_COLUMN_SCALES = {"Elapsed_Time": 1, "UserCPU_Time": 1, "UserCPU_Time_millis": 1000}
#: The sizes under Java's serialization have no value here, but scripts count columns.
_SIZE_COLUMNS = ("Serialized_Model_Size", "Serialized_Train_Set_Size", "Serialized_Test_Set_Size")
_LOG_LOSS = LogLoss().resolve_options()


def _capitalize_first(name: str) -> str:
    return name[0].upper() + name[1:]


def _compute_class_columns(statistics: ClassificationStatistics, positive_index: int) -> FoldResult:
    per_class = statistics.compute_per_class()
    columns: FoldResult = {}
    for name, (rate, count) in _RATE_COLUMNS.items():
        columns[f"{_capitalize_first(name)}_rate"] = per_class[rate][positive_index]
        columns[f"Num_{name}s"] = per_class[count][positive_index]
    for name, key in _RETRIEVAL_COLUMNS.items():
        columns[_capitalize_first(name)] = per_class[key][positive_index]
    averaged = {f"{name}_rate": rate for name, (rate, _) in _RATE_COLUMNS.items()}
    averaged |= _RETRIEVAL_COLUMNS
    means = statistics.average_over_classes(np.array([per_class[k] for k in averaged.values()]))
    columns |= {f"Weighted_avg_{name}": mean for name, mean in zip(averaged, means, strict=True)}
    is_present = per_class["tp"] + per_class["fn"] > 0
    columns["Unweighted_macro_avg_F_measure"] = divide_or_nan(
        per_class["f"][is_present].sum(), is_present.sum()
    )
    twice_correct = 2 * per_class["tp"].sum()
    columns["Unweighted_micro_avg_F_measure"] = divide_or_nan(
        twice_correct, twice_correct + per_class["fn"].sum() + per_class["fp"].sum()
    )
    return columns


def _compute_entropy_columns(statistics: Statistics) -> FoldResult:
    prior, scheme = statistics.compute_complexities()
    return {
        "SF_prior_entropy": prior,
        "SF_scheme_entropy": scheme,
        "SF_entropy_gain": prior - scheme,
        "SF_mean_prior_entropy": divide_or_nan(prior, statistics.total),
        "SF_mean_scheme_entropy": divide_or_nan(scheme, statistics.classified),
        "SF_mean_entropy_gain": divide_or_nan(prior - scheme, statistics.classified),
    }


def _compute_classification_columns(
    statistics: ClassificationStatistics, positive_index: int
) -> FoldResult:
    counts = {
        "correct": statistics.correct,
        "incorrect": statistics.incorrect,
        "unclassified": statistics.unclassified,
    }
    entropies = _compute_entropy_columns(statistics)
    information = statistics.compute_information_score()
    mean_information = divide_or_nan(information, statistics.classified)
    return {
        **{f"Number_{name}": count for name, count in counts.items()},
        **{f"Percent_{name}": statistics.to_percent(count) for name, count in counts.items()},
        "Kappa_statistic": statistics.compute_kappa(),
        **dict(zip(_ERROR_COLUMNS, statistics.compute_errors(), strict=True)),
        **entropies,
        "KB_information": information,
        "KB_mean_information": mean_information,
        "KB_relative_information": divide_or_nan(
            100 * mean_information, entropies["SF_mean_prior_entropy"]
        ),
        **_compute_class_columns(statistics, positive_index),
    }


def _compute_regression_columns(statistics: RegressionStatistics) -> FoldResult:
    return {
        **dict(zip(_ERROR_COLUMNS, statistics.compute_errors(), strict=True)),
        "Correlation_coefficient": statistics.compute_correlation(),
        "Number_unclassified": statistics.unclassified,
        "Percent_unclassified": statistics.to_percent(statistics.unclassified),
        **_compute_entropy_columns(statistics),
    }


def compute_fold_result(
    split: SplitResult,
    statistics: ClassificationStatistics | RegressionStatistics,
    train_row_count: int,
    positive_index: int,
) -> FoldResult:
    """Return the columns of ClassifierSplitEvaluator or RegressionSplitEvaluator, in order."""
    columns: FoldResult = {
        "Date_time": time.strftime("%Y%m%d.%H%M", time.gmtime()),
        "Number_of_training_instances": train_row_count,
        "Number_of_testing_instances": statistics.total,
    }
    extra_columns = {}
    if isinstance(statistics, ClassificationStatistics):
        columns |= _compute_classification_columns(statistics, positive_index)
        test, distributions = split.predictions.data, split.predictions.distributions
        extra_columns["Log_loss"] = _LOG_LOSS.compute_score(test, distributions)
    else:
        columns |= _compute_regression_columns(statistics)
    for name, scale in _TIME_COLUMN_SCALES.items():
        columns[f"{name}_training"] = scale * split.train_seconds
        columns[f"{name}_testing"] = scale * split.test_seconds
    columns |= dict.fromkeys(_SIZE_COLUMNS, np.nan)
    coverage, region_size = statistics.compute_regions()
    columns["Coverage_of_Test_Cases_By_Regions"] = coverage
    columns["Size_of_Predicted_Regions"] = region_size
    return {
        **{name: float(value) for name, value in columns.items()},
        "Summary": split.model.format_summary(),
        **{name: float(value) for name, value in split.model.get_measures().items()},
        **extra_columns,
    }
