"""The outer folds of a study, and what significance tests need to know about them."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np

from pyweka_meta.data.arrays import Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.splitting import Fold
from pyweka_meta.evaluation.splitters import is_splitter, make_outer_folds
from pyweka_meta.runtime.errors import InputError

_DEFAULT_RUN_COUNT = 10


class FoldId(NamedTuple):
    run: int
    #: From 0.
    fold: int


class FoldSummary(NamedTuple):
    """The folds of one data set, without their rows. Arrays have one entry for each of ``ids``."""

    ids: list[FoldId]
    description: str
    test_row_counts: Ints
    #: All test rows divided by all training rows.
    size_ratio: float
    #: Folds that have the same rows have the same number here, and count once in a t-test.
    distinct_indices: Ints
    #: Whether each run is k-fold cross-validation, which trains on all the rows it does not test.
    is_partition: bool


def _is_integer(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _find_distinct_folds(folds: Iterable[Fold]) -> Ints:
    numbers: dict[tuple[bytes, int], int] = {}
    keys = ((np.sort(fold.test).tobytes(), len(fold.train)) for fold in folds)
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int32)


@dataclass(frozen=True)
class FoldPlan:
    """The ``runs`` and ``folds`` arguments of ``compare``."""

    #: None means the default, which depends on whether the folds are random.
    runs: range | None
    #: A count, a splitter, or a list of (train, test) indices.
    folds: Any

    @classmethod
    def from_arguments(cls, runs: Any, folds: Any) -> Self:
        runs = range(1, runs + 1) if _is_integer(runs) and runs > 0 else runs
        if runs is not None and not (isinstance(runs, range) and runs):
            raise InputError(f"runs must be an integer from 1 or a range of seeds, got {runs!r}")
        if _is_integer(folds):
            if folds < 2:
                raise InputError(f"folds must be at least 2, got {folds}")
            return cls(runs, int(folds))
        if isinstance(folds, type | str) or not (is_splitter(folds) or isinstance(folds, Iterable)):
            raise InputError(
                "folds must be an integer, a splitter such as GroupKFold(5), or a list of "
                f"(train, test) indices, got {folds!r}"
            )
        if runs and len(runs) > 1:
            raise InputError(
                f"runs must be 1 when folds is a splitter or a list, got {len(runs)}; "
                "use a splitter that repeats, such as RepeatedStratifiedKFold"
            )
        return cls(runs, folds if is_splitter(folds) else list(folds))

    @property
    def is_custom(self) -> bool:
        return not isinstance(self.folds, int)

    def _choose_runs(self, data: Instances) -> range:
        if not self.is_custom and data.times is None:
            return self.runs or range(1, _DEFAULT_RUN_COUNT + 1)
        if self.runs and len(self.runs) > 1:
            raise InputError(
                f"runs must be 1, because folds by time are not random, got {len(self.runs)}"
            )
        return self.runs or range(1, 2)

    def _get_seeded_folds(self, seed: int) -> Any:
        """Return ``folds`` such that splitting the same rows again gives the same folds."""
        if not hasattr(self.folds, "random_state"):
            return self.folds
        splitter = copy.deepcopy(self.folds)
        if splitter.random_state is None:
            splitter.random_state = seed
        return splitter

    def make_folds(self, data: Instances) -> tuple[Instances, dict[FoldId, Fold]]:
        """Return the data, with any time order that the folds imply, and the folds of every run."""
        folds: dict[FoldId, Fold] = {}
        for run in self._choose_runs(data):
            data, run_folds = make_outer_folds(data, self._get_seeded_folds(run), run)
            folds |= {FoldId(run, index): fold for index, fold in enumerate(run_folds)}
        return data, folds

    def summarize_folds(self, data: Instances, folds: dict[FoldId, Fold]) -> FoldSummary:
        run_count = len({fold_id.run for fold_id in folds})
        if self.is_custom:
            origin = type(self.folds).__name__ if is_splitter(self.folds) else "a list"
            description = f"the folds of {origin}"
        else:
            description = f"{self.folds} folds"
            if run_count > 1:
                description = f"{run_count} runs of {description}"
            fold_keys = {"time": data.times, "group": data.groups}
            if names := [name for name, values in fold_keys.items() if values is not None]:
                description += f" by {' and '.join(names)}"
        test_row_counts = np.array([len(fold.test) for fold in folds.values()], np.int32)
        return FoldSummary(
            ids=list(folds),
            description=description,
            test_row_counts=test_row_counts,
            size_ratio=int(test_row_counts.sum()) / sum(len(fold.train) for fold in folds.values()),
            distinct_indices=_find_distinct_folds(folds.values()),
            is_partition=not self.is_custom and data.times is None,
        )
