"""PART."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from pyweka_meta.core.capabilities import Capabilities
from pyweka_meta.core.options import Integer
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import TOLERANCE, Bools, Floats, Ints, normalize_rows
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import shuffle_indices
from pyweka_meta.data.sorting import sort_columns
from pyweka_meta.data.splitting import get_fold, stratify_indices
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.kernels.c45_grower import PartialTreeGrower
from pyweka_meta.kernels.c45_splitter import C45Splitter
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.kernels.nodes import find_majority_classes
from pyweka_meta.kernels.sorting import filter_entries
from pyweka_meta.learners.rules.rule_list import Condition, Operator, RuleList, RuleListModel
from pyweka_meta.learners.trees.c45 import C45, list_unused_pruning_options
from pyweka_meta.learners.trees.c45_builder import (
    SplitOptions,
    compute_pruning_limits,
    create_splitter,
    create_targets,
    get_column_layout,
)
from pyweka_meta.learners.trees.c45_model import format_c45_leaf, format_c45_threshold
from pyweka_meta.learners.trees.table_access import create_partitioner, iter_dense_blocks
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.serialization.stored import require_valid, stored


def _apply_rules(rules: RuleList, scores: Floats, shares: Floats, data: Instances) -> Floats:
    """Return each row's mix of rule scores. Of a sparse table it reads only the tested columns."""
    if not data.has_sparse_table:
        return rules.make_matcher().combine_scores(data.table.values, data.rows, scores, shares)
    columns, attributes = np.unique(rules.attributes, return_inverse=True)
    matcher = replace(rules, attributes=attributes.astype(np.int32)).make_matcher()
    blocks = iter_dense_blocks(data, columns)
    return np.concatenate([matcher.combine_scores(*block, scores, shares) for block in blocks])


@stored("PartModel")
class PartModel(RuleListModel):
    """A decision list. ``counts`` has the class weights of each rule's leaf."""

    counts: Floats
    binary: bool

    def compute_predictions(self, data: Instances) -> Floats:
        return _apply_rules(self.rules, self.scores, self.missing_fractions, data)

    def predict_classes(self, data: Instances, distributions: Floats) -> Ints:
        return find_majority_classes(distributions, TOLERANCE)

    def format_text(self) -> str:
        format_threshold = partial(format_c45_threshold, binary_splits=self.binary)
        rules = self.rules.format_conditions(self.header, format_threshold)
        outcomes = find_majority_classes(self.counts, TOLERANCE).tolist()
        text = "PART decision list\n------------------\n\n"
        for conditions, counts, outcome in zip(rules, self.counts, outcomes, strict=True):
            weight = counts.sum()
            leaf = format_c45_leaf(self.header.classes[outcome], weight, weight - counts[outcome])
            text += f"{' AND\n'.join(conditions)}: {leaf}\n\n"
        return f"{text}Number of Rules  : \t{len(self.rules)}\n"

    def format_summary(self) -> str:
        return f"Number of rules: {len(self.rules)}\n"

    def validate_fields(self) -> None:
        super().validate_fields()
        require_valid(
            self.counts.shape == self.scores.shape, "counts must have shape (rules, classes)"
        )


class _LeafRule(NamedTuple):
    """The path to one leaf of a partial tree."""

    conditions: list[Condition]
    #: The fraction of a missing value that satisfies each condition.
    shares: list[float]
    counts: list[float]

    def remove_covered(self, data: Instances) -> tuple[Instances, Bools]:
        """Return the uncovered fraction of each row, and a mask of the rows that have one."""
        rules = RuleList.from_rules([self.conditions])
        coverage = _apply_rules(rules, np.ones((1, 1)), np.array(self.shares), data)
        remainders = 1 - coverage[:, 0]
        keep = remainders > TOLERANCE
        return data.with_weights(data.weights * remainders).take(keep), keep


def _create_condition(column: int, threshold: float, branch: int, is_nominal: bool) -> Condition:
    if not is_nominal:
        return Condition(column, Operator.GREATER if branch else Operator.LESS_EQUAL, threshold)
    if math.isnan(threshold):
        return Condition(column, Operator.EQUAL, branch)
    return Condition(column, Operator.NOT_EQUAL if branch else Operator.EQUAL, threshold)


@register_scheme("weka.classifiers.rules.PART")
class PART(BaseEstimator):
    """A decision list whose rules are the best leaves of partial C4.5 trees (Frank and Witten, 1998).

    Examples
    --------
    >>> print(PART("-M 1").fit([[1], [2], [3], [4], [5], [6]], list("aaaabb")))  # doctest: +ELLIPSIS
    PART decision list
    ------------------
    <BLANKLINE>
    x0 <= 4: a (4.0)
    <BLANKLINE>
    : b (2.0)
    ...
    """

    capabilities = Capabilities(sparse=True)

    # J48's options, in PART's canonical order.
    unpruned = C45.unpruned
    reduced_error = C45.reduced_error
    binary_splits = C45.binary_splits
    no_mdl = C45.no_mdl
    keep_midpoints = C45.keep_midpoints
    confidence = C45.confidence
    folds = C45.folds
    seed_of_pruning = Integer("-Q", 1, "With -R, the seed that selects the held-out rows.")
    min_weight = Integer("-M", 2, "Minimum weight of a rule.", low=0)

    def check_options(self) -> None:
        if self.unpruned and self.reduced_error:
            raise InputError(f"{self.name}: -U cannot be combined with -R")
        if self.confidence != 0.25 and (self.unpruned or self.reduced_error):
            raise InputError(f"{self.name}: -C cannot be combined with -U or -R")
        if self.folds != 3 and not self.reduced_error:
            raise InputError(f"{self.name}: -N requires -R")

    def get_unused_options(self) -> tuple[str, ...]:
        return list_unused_pruning_options(self.unpruned, self.reduced_error)

    def derive_capabilities(self) -> Capabilities:
        return replace(self.capabilities, order_invariant=not (self.reduced_error or self.as_weka))

    def precompute_shared(self, data: Instances) -> None:
        get_column_layout(data)

    def build_model(self, data: Instances) -> PartModel:
        rules = list(self._generate_rules(data.drop_unlabeled()))
        counts = np.array([rule.counts for rule in rules])
        return PartModel(
            header=data.header,
            rules=RuleList.from_rules([rule.conditions for rule in rules]),
            scores=normalize_rows(counts),
            missing_fractions=np.array([share for rule in rules for share in rule.shares]),
            counts=counts,
            binary=self.binary_splits,
        )

    def _split_rows(self, data: Instances) -> tuple[Instances, Instances | None]:
        """Return the growing rows, and with -R the hold-out rows."""
        if not self.reduced_error or len(data) < self.folds:
            return data, None
        random = JavaRandom(self.seed_of_pruning)
        order = stratify_indices(data, shuffle_indices(data, random), self.folds)
        fold = get_fold(order, self.folds, self.folds - 1)
        return data.take(random.shuffle_indices(fold.train)), data.take(fold.test)

    def _generate_rules(self, training: Instances) -> Iterator[_LeafRule]:
        growing, holdout = self._split_rows(training)
        layout = get_column_layout(growing)
        entries = sort_columns(growing, layout.sorted_columns)
        options = SplitOptions(
            self.min_weight, self.binary_splits, not self.no_mdl, not self.keep_midpoints
        )
        while len(growing):
            splitter = create_splitter(growing, training, options, layout, entries.copy())
            rule = self._grow_rule(splitter, holdout, training.table.arity)
            yield rule
            growing, keep = rule.remove_covered(growing)
            entries = filter_entries(entries, keep)
            if holdout is not None:
                holdout, _ = rule.remove_covered(holdout)

    def _grow_rule(
        self, splitter: C45Splitter, holdout: Instances | None, arity: Ints
    ) -> _LeafRule:
        confidence, z = compute_pruning_limits(self.confidence)
        path, counts = PartialTreeGrower(
            splitter,
            prune=not self.unpruned,
            confidence=confidence,
            z=z,
            holdout=None if holdout is None else create_partitioner(holdout),
            holdout_targets=None if holdout is None else create_targets(holdout),
        ).grow_rule()
        conditions = [
            _create_condition(column, threshold, branch, arity[column] > 0)
            for column, threshold, branch, _ in path
        ]
        return _LeafRule(conditions, [share for *_, share in path], counts)
