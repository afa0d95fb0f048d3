"""Chooses learners by rules on the shape of the data, so that a run repeats."""

import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pyweka_meta.core.learner import Learner
from pyweka_meta.core.model import Model
from pyweka_meta.core.registry import as_scheme
from pyweka_meta.data.arrays import Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.meta.auto.columns import MAX_LABEL_COUNT, train_on_strings, train_on_table
from pyweka_meta.meta.level_one import shorten_names
from pyweka_meta.meta.wrappers.filtered import FilteredClassifier

#: From this many rows, the members get other options and RbfRidge joins the classifiers.
_LARGE_ROW_COUNT = 5000
#: With more columns, the learners that are slow on them and gain little leave the pool.
_WIDE_COLUMN_COUNT = 500
#: A learner's sample has at most about this many cells.
_MAX_CELLS = 20_000_000
#: With more classes, Logit may give way to Average.
_MAX_LOGIT_CLASSES = 100


def is_large(data: Instances) -> bool:
    """Return whether the rules for large data apply."""
    return len(data) >= _LARGE_ROW_COUNT


def sample_rows(data: Instances, count: int, seed: int) -> Ints:
    """Return the sorted indices of at most ``count`` rows.

    These are the latest rows if there are times. Otherwise they are random, with the classes in
    proportion and each class present.
    """
    if len(data) <= count:
        return np.arange(len(data), dtype=np.int32)
    if data.times is not None:
        return np.sort(data.times.argsort(stable=True)[-count:]).astype(np.int32)
    order = np.random.default_rng(seed % 2**32).permutation(len(data))
    if data.class_count:
        order = order[data.class_indices[order].argsort(stable=True)]
        sizes = np.bincount(data.class_indices)
        ranks = np.arange(len(data)) - (sizes.cumsum() - sizes).repeat(sizes)
        order = order[(ranks / sizes.repeat(sizes)).argsort(stable=True)]
    return np.sort(order[:count]).astype(np.int32)


def _train_on_all_columns(learner: Learner, data: Instances) -> Model:
    return learner.train_model(data)


class PoolMember(NamedTuple):
    """A learner, with how it is trained."""

    name: str
    learner: Learner
    full_name: str
    #: For AutoStack's own choices, a short form of the learner's options.
    options: str = ""
    #: On more rows it is trained on a sample.
    max_rows: int = sys.maxsize
    #: Whether the mean of its fold models may replace a fit on all rows.
    averages_folds: bool = False
    #: True for AutoStack's own choices, which it seeds, and drops if they fail or do not help.
    is_optional: bool = False
    train_on_columns: Callable[[Learner, Instances], Model] = _train_on_all_columns

    def train_model(self, data: Instances, seed_offset: int) -> Model:
        """Train on ``data``, or on a sample. Each fold has its own ``seed_offset``."""
        seed = (self.learner.get_seed() or 0) + seed_offset
        if len(data) > self.max_rows:
            data = data.take(sample_rows(data, self.max_rows, seed))
            if data.table.source is None or self.is_optional:
                # Learners sort and scan the whole table, so the sample gets its own.
                data = data.with_features(data.header, data.compact_features)
        learner = self.learner.with_seed(seed) if self.is_optional else self.learner
        return self.train_on_columns(learner, data)


def make_given_pool(learners: Sequence[Learner]) -> list[PoolMember]:
    """Return members for the user's ``learners``, which get all rows and columns."""
    full_names = [
        (learner.classifier if isinstance(learner, FilteredClassifier) else learner).full_name
        for learner in learners
    ]
    return list(map(PoolMember, shorten_names(full_names), learners, full_names, strict=True))


def make_fallback_member() -> PoolMember:
    """Return ZeroR, for when no other learner has anything to use or any time to use it."""
    return _make_member("ZeroR", "ZeroR")


def _make_member(
    name: str, spec: str, max_rows: int = sys.maxsize, averages_folds: bool = True
) -> PoolMember:
    learner = as_scheme(spec).resolve_options()
    return PoolMember(
        name=name,
        learner=learner,
        full_name=learner.full_name,
        options=spec.partition(" ")[2],
        max_rows=max_rows,
        averages_folds=averages_folds,
        is_optional=True,
        train_on_columns=train_on_table,
    )


def _count_columns(data: Instances) -> int:
    """Return about how many numeric columns encode the features other than strings."""
    return sum(
        len(attribute.labels) if 2 < len(attribute.labels) <= MAX_LABEL_COUNT else 1
        for attribute in data.header.features
        if attribute.kind != "string"
    )


def _compute_max_rows(column_count: int) -> int:
    return max(_MAX_CELLS // column_count, 1000)


def _make_forest_member(data: Instances, column_count: int) -> PoolMember:
    # On few rows the five fold models together have 100 trees.
    spec = f"RandomForest -I {60 if is_large(data) else 20}"
    return _make_member("RandomForest", spec, min(_compute_max_rows(column_count), 30_000))


def _make_boosting_member(data: Instances, column_count: int) -> PoolMember:
    tree_count = data.class_count if data.class_count > 2 else 1
    fraction = 0.6 if column_count <= _WIDE_COLUMN_COUNT else 0.2
    if is_large(data):
        # A round grows a tree for each class, so many classes get fewer and larger steps.
        options = f"-I {max(3000 // tree_count**1.5, 25):.0f} -L {0.1 if tree_count < 8 else 0.3}"
        options += f" -leaves {31 if len(data) < 100_000 else 127} -M 20 -stop 15"
        options += " -bins 255" if tree_count == 1 else ""
    elif data.class_count:
        options = "-I 25 -L 0.3 -leaves 10" if tree_count > 1 else "-I 50 -L 0.15 -leaves 10"
    else:
        options = "-I 150 -L 0.08 -leaves 12 -M 5 -bins 255"
    spec = f"GradientBoosting {options} -F {fraction}"
    return _make_member("GradientBoosting", spec, 4 * _compute_max_rows(column_count))


def _choose_classifiers(data: Instances, column_count: int) -> list[PoolMember]:
    max_rows = _compute_max_rows(column_count)
    class_count = int(np.count_nonzero(data.sum_class_weights()))
    # The solver's time grows with the square of the rows in a pair of classes.
    svm_rows = min(1500 * class_count, 30_000, max_rows)
    # With many coefficients Logistic takes quasi-Newton steps, and needs more of them.
    step_count = 30 if (column_count + 1) * (data.class_count - 1) > 500 else 7
    # More rows support a narrower kernel.
    svm_options = "-C 10 -G 3" if is_large(data) else "-C 50 -G 0.3"
    logistic_spec = f"Logistic -R 1 -M {step_count}"
    members = [
        _make_member("Logistic", logistic_spec, min(200_000 // class_count, max_rows)),
        _make_boosting_member(data, column_count),
        _make_forest_member(data, column_count),
        _make_member("RbfSVM", f"RbfSVM {svm_options}", svm_rows),
    ]
    if column_count <= _WIDE_COLUMN_COUNT:
        members = [
            _make_member("NaiveBayes", "NaiveBayes -K", 5000, averages_folds=False),
            _make_member("J48", "J48", 30_000),
            *members,
            _make_member("IBk", "IBk -K 30 -X -I", 20_000, averages_folds=False),
        ]
    elif data.header.kinds == {"numeric"} and np.all(data.sparse_features.values >= 0):
        members.insert(0, _make_member("NaiveBayesMultinomial", "NaiveBayesMultinomial"))
    if len(data) > svm_rows or is_large(data):
        members.insert(1, _make_ridge_member("RbfRidge", 0.5, data, column_count))
    return members


def _make_ridge_member(name: str, gamma: float, data: Instances, column_count: int) -> PoolMember:
    spec = f"RbfRidge -G {gamma} -N {1000 if is_large(data) else 300}"
    return _make_member(name, spec, _compute_max_rows(column_count))


def _choose_regressors(data: Instances, column_count: int) -> list[PoolMember]:
    members = [
        _make_ridge_member("RbfRidge-smooth", 0.1, data, column_count),
        _make_boosting_member(data, column_count),
        _make_forest_member(data, column_count),
        _make_ridge_member("RbfRidge-local", 0.7, data, column_count),
    ]
    if column_count <= _WIDE_COLUMN_COUNT:
        members.insert(
            0, _make_member("LinearRegression", "LinearRegression -S 1 -C -R 1", 200_000)
        )
        members.append(_make_member("IBk", "IBk -K 30 -X -I -E", 20_000, averages_folds=False))
    if column_count <= 100:
        members.append(_make_member("M5P", "M5P", 10_000))
    return members


def _choose_text_learners(data: Instances) -> list[PoolMember]:
    words = 'FilteredClassifier -F "StringToWordVector -L -W {}" -W'
    solver = "-S 0 -P" if data.class_count else "-S 11 -C 0.1 -L 0 -Z"
    members = [_make_member("Text-linear", f"{words.format(2000)} LibLINEAR -- {solver}", 20_000)]
    if data.class_count:
        spec = f"{words.format(20_000)} NaiveBayesMultinomial"
        members.insert(0, _make_member("Text-Bayes", spec))
    return members


def choose_combiner(data: Instances) -> str:
    """Return the spec of the meta-learner for ``choose_pool(data)``."""
    # On few rows, selecting among combiners adds more variance than it removes bias.
    if 0 < data.class_count <= _MAX_LOGIT_CLASSES and not is_large(data):
        return "Blend -C Logit -X 3"
    return "Blend"


def choose_pool(data: Instances, seed: int) -> list[PoolMember]:
    """Return the members for ``data``, in the order in which a time limit admits them."""
    members = []
    if "string" in data.header.kinds:
        text_members = _choose_text_learners(data)
        members += [member._replace(train_on_columns=train_on_strings) for member in text_members]
    if column_count := _count_columns(data):
        choose_members = _choose_classifiers if data.class_count else _choose_regressors
        members += choose_members(data, column_count)
    return [
        member._replace(learner=member.learner.with_seed(seed % 2**30))
        for member in members or [make_fallback_member()]
    ]
