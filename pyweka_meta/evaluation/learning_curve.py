"""How a scheme's score changes with the number of training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import pandas

from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import shuffle_indices
from pyweka_meta.evaluation.cross_validation import prepare_cross_validation
from pyweka_meta.evaluation.folds import evaluate_split, map_folds
from pyweka_meta.evaluation.predictions import Predictions
from pyweka_meta.evaluation.statistics import compute_statistics
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.metrics.base import bind_metric
from pyweka_meta.plotting.figure import PLAIN, create_figure
from pyweka_meta.runtime.errors import InputError


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """The result of ``compute_learning_curve``. ``str`` gives a table.

    Attributes
    ----------
    title : str
        The metric's title.
    row_counts : ndarray of shape (sizes,)
        The mean number of training rows.
    train_scores, test_scores : ndarray of shape (sizes, folds)
        NaN where the metric is undefined on a fold.
    """

    title: str
    row_counts: Floats
    train_scores: Floats
    test_scores: Floats

    def _summarize(self) -> dict[str, Floats]:
        columns = {"rows": self.row_counts}
        for name, scores in {"train": self.train_scores, "test": self.test_scores}.items():
            defined = np.ma.masked_invalid(scores)
            columns[name] = defined.mean(1).filled(np.nan)
            columns[f"{name} std"] = defined.std(1).filled(np.nan)
        return columns

    def to_pandas(self) -> pandas.DataFrame:
        """Return each size's mean scores, and their standard deviations over the folds."""
        return pandas.DataFrame(self._summarize())

    def plot(self) -> Any:
        """Return a matplotlib Figure of the mean scores, with bands of one standard deviation."""
        columns, figure = self._summarize(), create_figure(6, 4)
        axes = figure.add_subplot()
        for name in ("train", "test"):
            mean, std = columns[name], columns[f"{name} std"]
            axes.plot(self.row_counts, mean, marker="o", label=name)
            axes.fill_between(self.row_counts, mean - std, mean + std, alpha=0.2)
        axes.set(title="Learning curve", xlabel="training rows")
        axes.set_ylabel(self.title, **PLAIN)
        axes.legend()
        return figure

    def __str__(self) -> str:
        columns = self._summarize()
        lines = [self.title, "".join(f"{name:>11}" for name in columns)]
        for row_count, *scores in zip(*columns.values(), strict=True):
            lines.append(f"{row_count:11.0f}" + "".join(f"{score:11.4f}" for score in scores))
        return "\n".join(lines)


def _order_for_subsets(train: Instances, seed: int) -> Ints:
    """Return an order whose prefixes are the latest rows, or else stratified random samples."""
    if train.times is not None:
        return train.times.argsort(kind="stable")[::-1].astype(np.int32)
    order = shuffle_indices(train, JavaRandom(seed))
    classes = train.class_indices[order] if train.class_count else np.zeros(len(train), np.int32)
    quantiles = np.empty(len(order))
    for class_index in np.unique(classes):
        is_member = classes == class_index
        quantiles[is_member] = np.linspace(0, 1, is_member.sum(), endpoint=False)
    return order[quantiles.argsort(kind="stable")]


def compute_learning_curve(
    scheme: Any,
    data: Any,
    folds: Any = 10,
    seed: int = 1,
    *,
    metric: Any = None,
    fractions: Sequence[float] = (0.1, 0.2, 0.4, 0.7, 1.0),
    **data_options: Any,
) -> LearningCurve:
    """Cross-validate a scheme on growing parts of each fold's training rows.

    Parameters
    ----------
    scheme, data, folds, seed, **data_options
        As for ``cross_validate``.
    metric : str or scorer, optional
        By default the error rate, or RMSE.
    fractions : sequence of float
        The sizes, as fractions of a fold's training rows.
    """
    if not len(fractions) or min(fractions) <= 0 or max(fractions) > 1:
        raise InputError(f"fractions must be above 0 and at most 1, got {fractions!r}")
    learner, rows, splits = prepare_cross_validation(scheme, data, folds, seed, data_options)
    bound_metric = bind_metric(metric, rows)

    def score_fold(train: Instances, test: Instances) -> list[tuple[float, ...]]:
        order, results = _order_for_subsets(train, seed), []
        for fraction in fractions:
            subset = train.take(np.sort(order[: max(round(fraction * len(train)), 1)]))
            model, predictions, _, _ = evaluate_split(learner, subset, test)
            parts = Predictions.from_model(model, subset, subset), predictions
            results.append(
                (len(subset), *(compute_statistics([p]).score(bound_metric) for p in parts))
            )
        return results

    sizes, train_scores, test_scores = np.array(map_folds(score_fold, rows, splits, [learner])).T
    return LearningCurve(bound_metric.format_title(), sizes.mean(1), train_scores, test_scores)
