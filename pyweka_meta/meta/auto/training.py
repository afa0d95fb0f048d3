"""Trains a pool fold by fold, so that it has usable models whenever it stops."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import call
from time import perf_counter
from typing import NamedTuple

import numpy as np

from pyweka_meta.core.model import Model
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.splitting import Fold
from pyweka_meta.meta.auto.model import FoldAverageModel
from pyweka_meta.meta.auto.pool import PoolMember, make_fallback_member, sample_rows
from pyweka_meta.meta.combination import predict_votes
from pyweka_meta.meta.level_one import LevelOne, make_level_one
from pyweka_meta.runtime.deadline import DeadlineError, call_with_deadline, raise_if_expired
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.parallel import map_parallel
from pyweka_meta.runtime.progress import get_label_setter

TIMED_OUT = "Dropped to keep the time limit"
FAILED = "Dropped after an error"

#: Under a time limit, a member's first fit is on this many rows, and each next on 4 times as many.
_FIRST_SAMPLE_SIZE = 500
_SAMPLE_GROWTH = 4
#: A fit's time is assumed to grow as this power of the row count.
_TIME_EXPONENT = 1.3
#: A member's first fold may take the remaining time divided by at most this.
_MAX_TIME_DIVISOR = 3


class FoldResult(NamedTuple):
    """A member's model of one fold, and its predictions for the test rows."""

    model: Model
    distributions: Floats
    votes: Floats
    seconds: float


@dataclass(eq=False)
class MemberRun:
    """The state of one member's training."""

    member: PoolMember
    results: list[FoldResult] = field(default_factory=list)
    refitted_model: Model | None = None
    #: The elapsed time of all its fits and predictions.
    seconds: float = 0.0
    #: Why it left the pool, or empty if it has not.
    drop_reason: str = ""
    error: InputError | None = None

    def get_model(self) -> Model:
        """Return the refitted model, or else the mean of the fold models."""
        if self.refitted_model is not None:
            return self.refitted_model
        models = tuple(result.model for result in self.results)
        # An average would lose a model's decision rule.
        if len(models) == 1 or models[0].has_decision_rule:
            return models[0]
        return FoldAverageModel(models[0].header, models)


class PoolTrainer:
    """Cross-validates and refits the members of a pool.

    Parameters
    ----------
    members : sequence of PoolMember
    data : Instances
        Rows that all have a class.
    deadline : float
        The value of ``perf_counter`` at which to stop, or infinity.
    advance : callable
        Receives each number of completed fits.
    """

    def __init__(
        self,
        members: Sequence[PoolMember],
        data: Instances,
        deadline: float,
        advance: Callable[[int], None],
    ) -> None:
        self.runs = [MemberRun(member) for member in members]
        self.folds: list[Fold] = []
        self.data, self._deadline, self._advance = data, deadline, advance
        self._set_label = get_label_setter()

    @property
    def active_runs(self) -> list[MemberRun]:
        return [run for run in self.runs if not run.drop_reason]

    def _evaluate_member(
        self, member: PoolMember, train: Instances, test: Instances, fold_index: int
    ) -> FoldResult:
        self._set_label(member.name)
        start = perf_counter()
        model = member.train_model(train, seed_offset=fold_index)
        distributions = model.predict(test)
        votes = predict_votes(model, test, distributions)
        return FoldResult(model, distributions, votes, perf_counter() - start)

    def _try_member(
        self, member: PoolMember, train: Instances, test: Instances, fold_index: int
    ) -> FoldResult | InputError:
        raise_if_expired()
        try:
            return self._evaluate_member(member, train, test, fold_index)
        except InputError as error:
            if not member.is_optional:
                raise
            return error
        finally:
            self._advance(1)

    def _record_result(self, run: MemberRun, result: FoldResult | InputError) -> None:
        if isinstance(result, InputError):
            run.drop_reason, run.error = FAILED, result
        else:
            run.results.append(result)
            run.seconds += result.seconds

    def _search_sample_size(
        self, run: MemberRun, train: Instances, test: Instances, deadline: float
    ) -> None:
        """Evaluate growing samples, and keep the result of the largest that meets ``deadline``."""
        member, start = run.member, perf_counter()
        full_size = min(len(train), member.max_rows)
        size = full_size if full_size < 2 * _FIRST_SAMPLE_SIZE else _FIRST_SAMPLE_SIZE
        while True:
            candidate = member if size == full_size else member._replace(max_rows=size)
            try:
                result = call_with_deadline(
                    partial(self._try_member, candidate, train, test, 0), deadline
                )
            except DeadlineError:
                break
            run.member, run.results = candidate, []
            self._record_result(run, result)
            if isinstance(result, InputError) or size == full_size:
                break
            self._advance(-1)
            time_ratio = max(deadline - perf_counter(), 0) / (1.2 * result.seconds + 1e-9)
            growth = time_ratio ** (1 / _TIME_EXPONENT)
            if size * growth >= full_size and full_size <= 2 * _SAMPLE_GROWTH * size:
                size = full_size
            elif growth >= 1.5:
                size = int(size * min(growth, _SAMPLE_GROWTH))
            else:
                break
        run.seconds = perf_counter() - start
        if not run.results and not run.drop_reason:
            run.drop_reason = TIMED_OUT

    def _evaluate_first_fold(self, fold: Fold) -> None:
        """Evaluate one member at a time, each within its fraction of the remaining time."""
        train, test = self.data.take(fold.train), self.data.take(fold.test)
        for index, run in enumerate(self.runs):
            divisor = min(len(self.runs) - index, _MAX_TIME_DIVISOR)
            now = perf_counter()
            self._search_sample_size(run, train, test, now + (self._deadline - now) / divisor)

    def _evaluate_in_parallel(self, folds: Sequence[Fold]) -> None:
        runs, tasks = self.active_runs, []
        for index, fold in enumerate(folds, len(self.folds)):
            train, test = self.data.take(fold.train), self.data.take(fold.test)
            tasks += [partial(self._try_member, run.member, train, test, index) for run in runs]
        results = call_with_deadline(partial(map_parallel, call, tasks), self._deadline)
        for run, result in zip(runs * len(folds), results, strict=True):
            self._record_result(run, result)

    def evaluate_folds(self, folds: Sequence[Fold]) -> bool:
        """Evaluate the active members on ``folds``, which must be one fold under a deadline.

        Return false, and change nothing, if the time did not suffice.
        """
        runs = self.active_runs
        seconds = sum(run.results[-1].seconds for run in runs if run.results)
        if not self.folds and self._deadline < math.inf:
            self._evaluate_first_fold(folds[0])
        elif perf_counter() + seconds > self._deadline:
            return False
        else:
            try:
                self._evaluate_in_parallel(folds)
            except DeadlineError:
                if self._deadline == math.inf:
                    # The deadline is that of an enclosing scheme.
                    raise
                return False
        if not self.active_runs:
            self._add_fallback(runs, folds[0])
        self.folds += folds
        return True

    def _add_fallback(self, runs: list[MemberRun], fold: Fold) -> None:
        errors = [run.error for run in runs if run.error is not None]
        if errors and (self.folds or len(errors) == len(runs)):
            raise errors[0]
        warnings.warn("AutoStack: no learner finished within time_limit; using ZeroR", stacklevel=1)
        run = MemberRun(make_fallback_member())
        train, test = self.data.take(fold.train), self.data.take(fold.test)
        self._record_result(run, self._evaluate_member(run.member, train, test, 0))
        self.runs.append(run)

    def make_level_one(self, runs: Sequence[MemberRun]) -> LevelOne:
        """Return the out-of-fold predictions of ``runs``, which have all had the same folds."""
        by_fold = list(zip(*(run.results for run in runs), strict=True))
        has_rule = any(result.model.has_decision_rule for run in runs for result in run.results)

        def join_outputs(get_outputs: Callable[[FoldResult], Floats]) -> Floats:
            return np.concatenate([np.stack(list(map(get_outputs, part)), 1) for part in by_fold])

        level_one = make_level_one(
            [run.member.learner for run in runs],
            self.data.take(np.concatenate([fold.test for fold in self.folds[: len(by_fold)]])),
            join_outputs(lambda result: result.distributions),
            join_outputs(lambda result: result.votes) if has_rule else None,
        )
        return replace(
            level_one,
            names=tuple(run.member.name for run in runs),
            full_names=tuple(run.member.full_name for run in runs),
        )

    def refit_members(self, runs: Sequence[MemberRun], deadline: float) -> None:
        """Train ``runs`` on all rows. Those that would miss ``deadline`` keep their fold models."""
        fold_size = len(self.folds[0].train)

        def refit_member(run: MemberRun) -> None:
            sizes = [min(size, run.member.max_rows) for size in (len(self.data), fold_size)]
            expected_seconds = run.results[0].seconds * (sizes[0] / sizes[1]) ** _TIME_EXPONENT
            start = perf_counter()
            if start + expected_seconds > deadline:
                return
            self._set_label(run.member.name)
            try:
                train_model = partial(run.member.train_model, self.data, len(self.folds))
                run.refitted_model = call_with_deadline(train_model, deadline)
            except DeadlineError:
                pass
            except InputError:
                if not run.member.is_optional:
                    raise
            run.seconds += perf_counter() - start
            self._advance(1)

        map_parallel(refit_member, runs)


def limit_test_rows(fold: Fold, data: Instances, max_rows: int) -> Fold:
    """Return ``fold`` with at most ``max_rows`` test rows."""
    return Fold(fold.train, fold.test[sample_rows(data.take(fold.test), max_rows, 1)])
