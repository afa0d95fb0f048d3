"""IterativeClassifierOptimizer."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pyweka_meta.core.learner import Learner
from pyweka_meta.core.option_parser import Arguments
from pyweka_meta.core.options import Choice, Flag, Integer, NoEffectInteger, Number, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import wrap_int32
from pyweka_meta.data.splitting import (
    Fold,
    get_fold,
    make_inner_folds,
    split_by_percentage,
    stratify_indices,
)
from pyweka_meta.evaluation.folds import map_folds
from pyweka_meta.evaluation.predictions import Predictions
from pyweka_meta.formatting.numbers import format_java_double
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.meta.inner_folds import FoldsOption, split_inner
from pyweka_meta.meta.iterative import IterativeLearner, Stage
from pyweka_meta.meta.search.base import Search, SearchModel, SearchResults
from pyweka_meta.meta.search.criteria import (
    STATISTICS,
    Criterion,
    make_metric_criterion,
    make_statistic_criterion,
)
from pyweka_meta.meta.wrapper import make_learner_option
from pyweka_meta.meta.wrappers.filtered import FilteredClassifier
from pyweka_meta.metrics.base import MetricOption
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.parallel import map_parallel

_LOWERCASE_STATISTICS = {name.lower() for name in STATISTICS}


class _StatisticOption(Choice):
    """Takes its flag only if the value names one of Weka's statistics, and leaves any metric."""

    def __init__(self, default: str) -> None:
        help = f"What it selects by: {', '.join(STATISTICS)}."
        super().__init__("-metric", default, help, tuple(STATISTICS))
        self.placeholder = '"NAME"'

    def read_value(self, arguments: Arguments) -> Any:
        text = Arguments(arguments.scheme_tokens).take_value(self.flag)
        is_statistic = text is not None and text.lower() in _LOWERCASE_STATISTICS
        return super().read_value(arguments) if is_statistic else None


def _predict_stages(learner: Learner, train: Instances, test: Instances) -> Iterator[Stage]:
    if isinstance(learner, FilteredClassifier):
        member = learner.prepare_member(train)
        filtered_test = member.transform.apply_to_queries(test.with_missing_class(train.header))
        return _predict_stages(member.learner, member.data, filtered_test)
    assert isinstance(learner, IterativeLearner)
    return learner.predict_stages(train, test)


def _limit_rounds(learner: Learner, round_count: int) -> Learner:
    if isinstance(learner, FilteredClassifier):
        return learner.with_options(classifier=_limit_rounds(learner.classifier, round_count))
    return learner.with_options(iterations=round_count)


@register_scheme("weka.classifiers.meta.IterativeClassifierOptimizer")
class IterativeClassifierOptimizer(Search):
    """Chooses the number of boosting rounds, up to the base learner's own -I.

    Each inner fold trains once, and is scored after every round.
    """

    average_folds = Flag("-A", "Average the metric over the folds, instead of pooling predictions.")
    lookahead = Integer("-L", 50, "Stop after this many rounds without improvement.", low=1)
    pool_size = NoEffectInteger("-P", 1, "Accepted; -jobs sets the threads.")
    thread_count = NoEffectInteger("-E", 1, "Accepted; -jobs sets the threads.")
    step_size = Integer("-I", 1, "Evaluate only at multiples of this many rounds.", low=1)
    folds = FoldsOption("-F", 10, "Number of inner folds.", low=2)
    runs = Integer("-R", 1, "Number of repetitions of the inner folds.", low=1, high=1000)
    split_percent = Number(
        "-percentage",
        0.0,
        "If not 0, one split with this percentage for training.",
        low=0,
        high=100,
    )
    preserve_order = Flag("-order", "Do not shuffle the rows for -percentage.")
    statistic = _StatisticOption("RMSE")
    metric = MetricOption("Any other metric to select by, such as log-loss.")
    class_index = Integer(
        "-class-value-index",
        None,
        "The class, from 0, of a per-class statistic. Default: the weighted average.",
        low=-1,
    )
    seed = Seed("-S", 1, "Seed of the inner folds.")
    classifier = make_learner_option("LogitBoost", "boosting scheme")

    def check_options(self) -> None:
        if self.statistic != "RMSE":
            # A chosen statistic takes precedence over the metric that a study gives every scheme.
            vars(self)["metric"] = None
        learner = self.classifier
        while isinstance(learner, FilteredClassifier):
            learner = learner.classifier
        if not isinstance(learner, IterativeLearner) or not learner.variant_options:
            raise InputError(
                f"{self.name}: -W (classifier) must train in rounds, as LogitBoost, AdaBoostM1 and "
                f"AdditiveRegression do, got {learner.name}; use CVParameterSelection"
            )
        if self.split_percent == 100:
            raise InputError(f"{self.name}: -percentage (split_percent) must be below 100, got 100")

    def get_unused_options(self) -> tuple[str, ...]:
        return () if self.metric is None else ("statistic",)

    def format_tokens(self, inherits_as_weka: bool = False) -> list[str]:
        tokens, metric = super().format_tokens(inherits_as_weka), self.resolve_options().metric
        metric_index = tokens.index("-metric") + 1
        if metric is not None and tokens[metric_index].lower() in _LOWERCASE_STATISTICS:
            # Its short name would be read back as the statistic.
            tokens[metric_index] = metric.full_name
        # Weka names the base learner before -L, apart from its options.
        start, learner_index = tokens.index("-L"), tokens.index("-W")
        tokens[start:start] = [tokens.pop(learner_index), tokens.pop(learner_index)]
        return tokens

    def build_model(self, data: Instances) -> SearchModel:
        labeled = data.drop_unlabeled()
        criterion, folds = self._make_criterion(labeled), self._make_folds(labeled)
        scores: dict[int, float] = {}
        best_count, best_score = 0, self._get_initial_score(criterion)
        for round_count, parts in enumerate(self._iterate_rounds(labeled, folds)):
            if round_count % self.step_size == 0:
                score = scores[round_count] = self._compute_score(criterion, parts)
                if criterion.to_loss(score) < criterion.to_loss(best_score):
                    best_count, best_score = round_count, score
            if round_count - best_count >= self.lookahead:
                break

        results = SearchResults(
            parameter_names=("iterations",),
            parameter_values=tuple((str(round_count),) for round_count in scores),
            fold_counts=(len(folds),) * len(scores),
            metric_title=criterion.title,
            scores=np.array(list(scores.values())),
            best_index=best_count // self.step_size,
        )
        heading = (
            f"Best value found: {format_java_double(best_score)}\n"
            f"Best number of iterations found: {best_count}\n\n\n\n"
        )
        measures = ("measureBestNumIts", float(best_count)), ("measureBestVal", best_score)
        model = _limit_rounds(self.classifier, best_count).train_model(data)
        return SearchModel(data.header, model, heading, results, None, measures)

    def _get_initial_score(self, criterion: Criterion) -> float:
        if not self.as_weka:
            return math.nan
        return math.ulp(0) if criterion.bigger_is_better else float(np.finfo(float).max)

    def _make_criterion(self, data: Instances) -> Criterion:
        if self.metric is not None:
            return make_metric_criterion(self.metric, data)
        class_index = None if self.class_index == -1 else self.class_index
        if class_index is not None and class_index >= data.class_count > 0:
            raise InputError(
                f"{self.name}: -class-value-index (class_index) must be below the class count "
                f"({data.class_count}), got {class_index}"
            )
        return make_statistic_criterion(self.statistic, data, self.as_weka, class_index)

    def _compute_score(self, criterion: Criterion, parts: Sequence[Predictions]) -> float:
        if not self.average_folds:
            return criterion.compute_score(parts)
        scores = [criterion.compute_score([part]) for part in parts]
        if not self.as_weka:
            # A fold that lacks a class can leave a metric undefined in every round.
            scores = [score for score in scores if not math.isnan(score)] or scores
        return sum(scores) / len(scores)

    def _make_folds(self, data: Instances) -> list[Fold]:
        has_keys = data.groups is not None or data.times is not None
        if self.split_percent:
            seed = None if self.preserve_order else self.seed
            fold = split_by_percentage(data, self.split_percent, seed)
            if has_keys or not (len(fold.train) and len(fold.test)):
                fold_count = max(round(100 / (100 - self.split_percent)), 2)
                return make_inner_folds(data, fold_count, self.seed)[-1:]
            return [fold]
        if has_keys or not isinstance(self.folds, int) or len(data) < 2:
            seeds = [wrap_int32(self.seed + run) for run in range(self.runs)]
            return [fold for seed in seeds for fold in split_inner(self.folds, data, seed)]
        # Each run shuffles the order that the previous one left, with the same generator.
        random, fold_count = JavaRandom(self.seed), min(self.folds, len(data))
        order, folds = np.arange(len(data), dtype=np.int32), []
        for _ in range(self.runs):
            order = stratify_indices(data, random.shuffle_indices(order), fold_count)
            for index in range(fold_count):
                train, test = get_fold(order, fold_count, index)
                folds.append(Fold(random.shuffle_indices(train), test))
        return folds

    def _iterate_rounds(
        self, data: Instances, folds: Sequence[Fold]
    ) -> Iterator[list[Predictions]]:
        """Yield the predictions of all folds after 0, 1, 2, ... rounds."""

        def start_fold(train: Instances, test: Instances) -> tuple[Iterator[Stage], Predictions]:
            stages = _predict_stages(self.classifier, train, test)
            prior_data = train if self.average_folds else data
            return stages, Predictions.from_split(test, next(stages).predictions, prior_data)

        runs, initial = zip(*map_folds(start_fold, data, folds, [self.classifier]), strict=True)
        parts = list(initial)
        while True:
            yield parts
            stages = map_parallel(lambda run: next(run, None), runs)
            has_stopped = [stage is None or stage.stopped for stage in stages]
            # Weka ends the search with the first fold that stops, even in its first round.
            if not any(stages) or (self.as_weka and any(has_stopped)):
                return
            parts = [
                part if stage is None else part._replace(distributions=stage.predictions)
                for part, stage in zip(parts, stages, strict=True)
            ]
