"""AutoStack."""

import math
from dataclasses import asdict, fields, replace
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
lazy import pandas

from pyweka_meta.core.capabilities import Capabilities
from pyweka_meta.core.learner import Learner
from pyweka_meta.core.member_options import Members
from pyweka_meta.core.options import Number
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.splitting import Fold
from pyweka_meta.meta.auto.importance import compute_permutation_losses
from pyweka_meta.meta.auto.model import AutoStackModel
from pyweka_meta.meta.auto.pool import choose_combiner, choose_pool, is_large, make_given_pool
from pyweka_meta.meta.auto.racing import find_useful_learners
from pyweka_meta.meta.auto.report import format_notes, make_leaderboard
from pyweka_meta.meta.auto.training import MemberRun, PoolTrainer, limit_test_rows
from pyweka_meta.meta.combination import Combination
from pyweka_meta.meta.combiners.voting import SelectBest
from pyweka_meta.meta.defaults import replace_default_members
from pyweka_meta.meta.ensemble import LEARNERS_HELP
from pyweka_meta.meta.inner_folds import FoldsOption, split_inner
from pyweka_meta.meta.level_one import LevelOne
from pyweka_meta.meta.stacking.base import make_meta_learner_option
from pyweka_meta.meta.stacking.summary import SummarizedStacking
from pyweka_meta.metrics.base import Metric, bind_metric
from pyweka_meta.runtime.deadline import DeadlineError, call_with_deadline
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.progress import report_progress
lazy from pyweka_meta.meta.auto.explanation import ExpertExplanation
lazy from pyweka_meta.meta.stacking.explanation import make_labeled_query

#: The fractions of a time limit at which the folds end, and at which all work ends.
_FOLDS_TIME_FRACTION = 0.75
_TOTAL_TIME_FRACTION = 0.97
#: The folds of the default pool end once they have tested this many rows, of which this many are
#: outside the largest class.
_SUFFICIENT_TEST_ROWS = 3000
_SUFFICIENT_MINORITY_ROWS = 500
#: A fold of the default pool tests at most this many rows times classes.
_MAX_TEST_OUTPUTS = 120_000
_NOT_USEFUL = "Dropped as weaker than the others"
_NO_WEIGHT = "Dropped for having no weight"


class _PoolOption(Members[Learner]):
    """A list of learners that may be empty."""

    def resolve_value(self, value: Any, as_weka: bool) -> Any:
        is_empty = value is None or (isinstance(value, list | tuple) and not value)
        return [] if is_empty else super().resolve_value(value, as_weka)


def _has_sufficient_rows(tested: Instances) -> bool:
    minority_count = len(tested)
    if tested.class_count:
        minority_count -= int(np.bincount(tested.class_indices).max())
    return len(tested) >= _SUFFICIENT_TEST_ROWS and minority_count >= _SUFFICIENT_MINORITY_ROWS


def _bind_reported_metric(metric: Any, data: Instances) -> Metric:
    return bind_metric(metric or ("accuracy" if data.class_count else None), data)


@register_scheme("pyweka_meta.AutoStack")
class AutoStack(SummarizedStacking):
    """Stacks a pool that suits the data's shape, and chooses its own combiner.

    Examples
    --------
    >>> from pyweka_meta import load
    >>> board = AutoStack().fit(load("data/iris.arff")).leaderboard()
    >>> round(float(board[board.kind == "learner"].weight.sum()), 6)
    1.0
    """

    regression_defaults = {}  # noqa: RUF012

    folds = FoldsOption("-X", 5, "Number of inner folds, or a scikit-learn splitter.", low=2)
    meta_classifier = make_meta_learner_option("Blend")
    classifiers = _PoolOption(
        "-B", None, f"{LEARNERS_HELP} Default: a pool that suits the data's shape."
    )
    time_limit = Number(
        "-time-limit",
        None,
        "Seconds for each fit. Learners that would overrun it get fewer rows, or are dropped.",
        low=0,
        exclusive=True,
    )

    def derive_capabilities(self) -> Capabilities:
        capabilities = super().derive_capabilities()
        if self.classifiers:
            return capabilities
        kinds = capabilities.attribute_kinds - {"relational"}
        return replace(
            capabilities, attribute_kinds=kinds, reads_text=True, sparse=False, poor_score=False
        )

    def precompute_shared(self, data: Instances) -> None:
        if self.time_limit is None:
            super().precompute_shared(data)

    def _make_folds(self, data: Instances) -> list[Fold]:
        folds = split_inner(self.folds, data, self.seed)
        if self.classifiers or not isinstance(self.folds, int):
            return folds
        # With times, the last fold has the most training rows and the most recent test rows.
        ordered = folds if data.times is None else folds[::-1]
        max_rows = max(_MAX_TEST_OUTPUTS // max(data.class_count, 3), _SUFFICIENT_TEST_ROWS)
        return [limit_test_rows(fold, data, max_rows) for fold in ordered]

    def _evaluate_pool(self, trainer: PoolTrainer, folds: list[Fold], metric: Metric) -> None:
        if self.classifiers and self.time_limit is None:
            self.precompute_shared(trainer.data)
            trainer.evaluate_folds(folds)
            return
        for fold in folds:
            if not trainer.evaluate_folds([fold]):
                return
            if self.classifiers:
                continue
            runs = trainer.active_runs
            level_one = trainer.make_level_one(runs)
            is_last = isinstance(self.folds, int) and _has_sufficient_rows(level_one.data)
            if is_last and is_large(trainer.data):
                # On this many rows the combiner can use weak members, and a refit is one fit.
                return
            for run, is_useful in zip(runs, find_useful_learners(level_one, metric), strict=True):
                run.drop_reason = "" if is_useful else _NOT_USEFUL
            if is_last:
                return

    def _combine_members(
        self, trainer: PoolTrainer, metric: Metric, deadline: float
    ) -> tuple[LevelOne, Combination]:
        """Train the meta-learner, and again without the members to which it gives no weight."""
        level_one = trainer.make_level_one(trainer.active_runs)
        try:
            combination = call_with_deadline(partial(self.train_combination, level_one), deadline)
        except DeadlineError:
            combination = SelectBest(metric=metric).resolve_options().learn_combination(level_one)
        weights = combination.get_learner_weights()
        if weights is None or weights.all() or not weights.any():
            return level_one, combination
        for run, weight in zip(trainer.active_runs, weights, strict=True):
            run.drop_reason = "" if weight else _NO_WEIGHT
        return self._combine_members(trainer, metric, deadline)

    def _needs_refit(self, run: MemberRun, trainer: PoolTrainer, has_all_folds: bool) -> bool:
        if trainer.data.times is not None or not isinstance(self.folds, int):
            return True
        if run.member.max_rows <= len(trainer.folds[0].train):
            return False
        return not (has_all_folds and run.member.averages_folds)

    def build_model(self, data: Instances) -> AutoStackModel:
        start, time_limit = perf_counter(), self.time_limit or math.inf
        deadline = start + _TOTAL_TIME_FRACTION * time_limit
        scheme, data = self.adapt_to_data(data), data.drop_unlabeled()
        scheme.get_meta_learner().check_target(data)
        if self.classifiers:
            members = make_given_pool(scheme.get_base_learners())
        else:
            data = data if data.weights.all() else data.take(data.weights > 0)
            # The penalties treat weights as counts, so fractions with sum 1 are scaled up.
            data = data.with_weights(data.weights / min(data.weights.mean(), 1))
            members = choose_pool(data, self.seed)
            scheme = replace_default_members(scheme, {"meta_classifier": choose_combiner(data)})
        metric, folds = _bind_reported_metric(scheme.metric, data), scheme._make_folds(data)
        with report_progress(len(members) * (len(folds) + 1), "fit") as advance:
            trainer = PoolTrainer(members, data, start + _FOLDS_TIME_FRACTION * time_limit, advance)
            scheme._evaluate_pool(trainer, folds, metric)
            level_one, combination = scheme._combine_members(trainer, metric, deadline)
            runs, has_all_folds = trainer.active_runs, len(trainer.folds) == len(folds)
            trainer.refit_members(
                [run for run in runs if self._needs_refit(run, trainer, has_all_folds)], deadline
            )
        learners = [run.member.learner for run in runs]
        summary = scheme.assemble_model(
            learners, tuple(run.get_model() for run in runs), level_one, combination
        )
        if not self.classifiers:
            # The canonical options of a filter would fill several lines.
            summary.options = tuple(run.member.options for run in runs)
        summary.middle = format_notes(trainer.runs, len(data))
        model = AutoStackModel(
            **{field.name: getattr(summary, field.name) for field in fields(summary) if field.init},
            leaderboard=make_leaderboard(trainer, combination, metric),
            metric_title=metric.format_title(),
        )
        model.level_one, model.learners = level_one, learners
        return model

    def leaderboard(self) -> pandas.DataFrame:
        """Return a frame with a row for each learner and combiner that was tried, best first.

        Returns
        -------
        pandas.DataFrame
            ``name``, ``kind`` and ``spec`` identify the row. ``score`` is by ``metric``, or else
            the accuracy or RMSE, on ``tested_rows`` out-of-fold rows; ``attrs["metric"]`` names
            it. ``weight`` is the fraction of the final prediction among rows of that kind.
            ``seconds`` is the elapsed time of a learner's fits, and ``status`` says how it ended.
        """
        model = self.get_fitted_model()
        if not isinstance(model, AutoStackModel):
            raise InputError("this model has no leaderboard frame; fit it again, or print it")
        frame = pandas.DataFrame(map(asdict, model.leaderboard))
        frame.attrs["metric"] = model.metric_title
        return frame

    def permutation_importance(
        self, X: Any, y: Any = None, *, metric: Any = None, repeats: int = 5, seed: int = 1
    ) -> pandas.DataFrame:
        """Return how much the score worsens when each original column is shuffled.

        Parameters
        ----------
        X : Instances, data frame or array of shape (rows, features)
            Rows that the model was not trained on. On its training rows, noise looks important.
        y : array of shape (rows,), optional
            The actual classes, unless ``X`` has them.
        metric : str, optional
            By default the metric of the fit, or else the accuracy or RMSE.
        repeats, seed : int
            The number of shuffles of each column, and their seed.

        Returns
        -------
        pandas.DataFrame
            Indexed by column name, most important first, with ``importance`` and ``std``: the
            mean and the standard deviation over the repeats.
        """
        if repeats < 1:
            raise InputError(f"repeats must be at least 1, got {repeats}")
        data = make_labeled_query(self, X, y).drop_unlabeled()
        if not data.known_weight:
            raise InputError("permutation_importance needs y, or Instances that have a class")
        bound = _bind_reported_metric(metric or self.get_fitted_scheme().metric, data)
        losses = compute_permutation_losses(self.get_fitted_model(), data, bound, repeats, seed)
        names = [attribute.name for attribute in data.header.features]
        frame = pandas.DataFrame({"importance": losses.mean(1), "std": losses.std(1)}, names)
        return frame.sort_values("importance", ascending=False, kind="stable")

    def explain(self, X: Any, y: Any = None) -> ExpertExplanation:
        """Return each row's prediction, every learner's, and the learner that is expert there.

        The meta decision tree names the expert. The prediction comes from the combiner.

        Parameters
        ----------
        X : Instances, data frame or array of shape (rows, features)
        y : array of shape (rows,), optional
            The actual classes, unless ``X`` has them. They add each learner's score in each leaf.
        """
        return ExpertExplanation(self, make_labeled_query(self, X, y))
