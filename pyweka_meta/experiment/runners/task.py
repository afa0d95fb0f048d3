"""A task: one fold of one data set, under every scheme that lacks a result for it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from pyweka_meta.core.learner import Learner
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.splitting import Fold
from pyweka_meta.evaluation.folds import evaluate_split
from pyweka_meta.evaluation.statistics import compute_statistics
from pyweka_meta.experiment.outer_folds import FoldId
from pyweka_meta.experiment.scoring import FoldScorer
from pyweka_meta.experiment.weka.columns import FoldResult, compute_fold_result
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.fit_cache import enable_fit_cache
from pyweka_meta.runtime.interrupts import raise_if_interrupted


class Task(NamedTuple):
    fold_id: FoldId
    fold: Fold
    #: By label.
    learners: dict[str, Learner]
    scorer: FoldScorer


class RunnerLostError(Exception):
    """No further task can run."""


#: By label, each scheme's result or the message of its failure.
type Outcomes = dict[str, FoldResult | str]
type TaskCallback = Callable[[Task, Outcomes], None]
type Runner = Callable[[Instances, Sequence[Task], TaskCallback], None]


def describe_failure(error: Exception) -> str:
    """Return the message of a scheme's failure, unless Ctrl-C caused it."""
    raise_if_interrupted()
    cause: BaseException | None = error
    chain = []
    while cause is not None and cause not in chain:
        if isinstance(cause, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        chain.append(cause)
        cause = cause.__cause__ or cause.__context__
    return str(error) if isinstance(error, InputError) else repr(error)


def precompute_shared(data: Instances, task: Task) -> None:
    """Do once for each learner the work that its fits on all folds share."""
    for label, learner in task.learners.items():
        # A learner that cannot use this data reports that when it is trained.
        with suppress(InputError):
            precompute = partial(learner.precompute_shared, data)
            data.row_cache.get_or_compute(("precomputed", label), precompute)


def _evaluate_learner(
    learner: Learner,
    train: Instances,
    test: Instances,
    scorer: FoldScorer,
    clock: Callable[[], float],
) -> FoldResult:
    split = evaluate_split(learner, train, test, clock)
    predictions = split.predictions
    if not test.class_count:
        predictions = predictions.with_densities(split.model)
    statistics = compute_statistics([predictions], learner.as_weka)
    result = compute_fold_result(split, statistics, len(train), scorer.column_class)
    return result | scorer.score_fold(statistics)


def run_task(data: Instances, task: Task) -> Outcomes:
    """Evaluate the task's learners. Fits that they have in common happen once."""
    precompute_shared(data, task)
    train, test = data.take(task.fold.train), data.take(task.fold.test)
    outcomes: Outcomes = {}
    with enable_fit_cache() as cache:
        for label, learner in task.learners.items():
            try:
                outcomes[label] = _evaluate_learner(
                    learner, train, test, task.scorer, cache.get_cpu_time
                )
            except Exception as error:
                # No failure of one scheme may end the study.
                outcomes[label] = describe_failure(error)
    # An estimator that swallowed Ctrl-C is only partly trained, so its result must not be kept.
    raise_if_interrupted()
    return outcomes
