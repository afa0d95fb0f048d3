"""RIPPER's search for one class's rules: building, optimization and deletion."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pyweka_meta.data.arrays import TOLERANCE, Floats, Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sorting import find_numeric_columns, sort_columns
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.kernels.rules import RuleGrower, count_coverage
from pyweka_meta.learners.rules.description_length import Coverage, DescriptionLength, Totals
from pyweka_meta.learners.rules.rule_list import Condition, Rule, RuleList

#: A list ends when its description length exceeds the smallest so far by this many bits.
MAX_SURPLUS_LENGTH = 64


class TrainingSet:
    """The rows of one fit, which ``rows`` arguments index, and the operations that need no class.

    Parameters
    ----------
    data : Instances
        Rows that all have a class.
    class_order : ndarray of shape (classes,)
    random : JavaRandom
    fold_count : int
        One of this many folds is the pruning set.
    min_positive : float
        The least positive weight that a condition must cover.
    """

    def __init__(
        self,
        data: Instances,
        class_order: Ints,
        random: JavaRandom,
        fold_count: int,
        min_positive: float,
    ) -> None:
        self.data, self.random, self.fold_count = data, random, fold_count
        self.values, self.labels = data.features, data.class_indices
        # The smallest integer type makes numpy's stable sort a radix sort.
        rank_type = np.min_scalar_type(len(class_order))
        self._class_ranks = np.argsort(class_order).astype(rank_type)[self.labels]
        self._ranks = data.table.ranks
        codes = self._ranks.codes.take(data.rows, 1)
        rank_counts = np.diff(self._ranks.starts).astype(np.int32)
        numeric = find_numeric_columns(data)
        known_counts = [np.count_nonzero(np.bincount(codes[j])[: rank_counts[j]]) for j in numeric]
        self.condition_count = int(data.table.arity.sum() + 2 * sum(known_counts))
        # Sums of multiples of 1/1024 are exact, so their order cannot decide between conditions.
        has_exact_sums = not np.any(data.weights * 1024 % 1)
        self._grower = RuleGrower(
            np.ascontiguousarray(codes.T),
            rank_counts,
            (data.table.arity > 0).view(np.uint8),
            sort_columns(data, numeric) if has_exact_sums else None,
            min_positive,
        )

    def shuffle_and_stratify(self, rows: Ints) -> Ints:
        """Return ``rows`` shuffled within each class, and distributed evenly over the folds."""
        ranks = self._class_ranks[rows]
        grouped = rows[ranks.argsort(kind="stable")]
        start = 0
        for size in np.bincount(ranks).tolist():
            if size > 1:
                group = slice(start, start + size)
                grouped[group] = self.random.shuffle_indices(grouped[group])
            start += size
        return np.concatenate([grouped[i :: self.fold_count] for i in range(self.fold_count)])

    def split_for_pruning(self, rows: Ints) -> tuple[Ints, Ints]:
        """Return copies of the growing and the pruning part of stratified ``rows``."""
        size = len(rows) * (self.fold_count - 1) // self.fold_count
        return rows[:size].copy(), rows[size:].copy()

    def find_first_rules(self, rules: Sequence[Rule], rows: Ints) -> Ints:
        """Return the first rule that covers each row, or ``len(rules)`` if none does."""
        return RuleList.from_rules(rules).make_matcher().find_first_rules(self.values, rows)

    def grow_rule(self, rule: Rule, rows: Ints, weights: Floats) -> Rule:
        """Return ``rule`` with the conditions grown on ``rows``, which may be reordered."""
        used = [condition.attribute for condition in rule]
        distinct, starts = self._ranks.distinct, self._ranks.starts
        added = [
            Condition(attribute, operator, float(distinct[starts[attribute] + rank]))
            for attribute, operator, rank in self._grower.grow_conditions(rows, weights, used)
        ]
        return [*rule, *added]


class CreditedRule(NamedTuple):
    """A rule, the rows that it is the first to cover, and their weights."""

    rule: Rule
    rows: Ints
    coverage: Coverage


@dataclass
class PartialList:
    """The rules settled so far, and the rows that they leave."""

    uncovered_rows: Ints
    uncovered: Coverage
    credited: list[CreditedRule] = field(default_factory=list)

    @property
    def rules(self) -> list[Rule]:
        return [credited.rule for credited in self.credited]

    @property
    def coverages(self) -> list[Coverage]:
        return [credited.coverage for credited in self.credited]

    @property
    def totals(self) -> Totals:
        return Totals.from_coverages(self.coverages, self.uncovered)

    @property
    def is_complete(self) -> bool:
        """Whether no positive weight is left."""
        return self.uncovered.positive <= TOLERANCE


class ClassRuleLearner:
    """Learns the rules that separate the class ``label`` from all other rows."""

    def __init__(self, training: TrainingSet, label: int, length: DescriptionLength) -> None:
        self._training, self._length = training, length
        weights = training.data.weights
        self._weights = np.column_stack([weights, weights * (training.labels == label)])

    def _count_coverages(self, first_rules: Ints, rule_count: int, rows: Ints) -> list[Coverage]:
        sums = count_coverage(first_rules, rule_count, rows, self._weights)
        return list(map(Coverage._make, sums))

    def start_list(self, rows: Ints) -> PartialList:
        """Return the empty list on ``rows``."""
        return PartialList(rows, self._count_coverages(np.zeros_like(rows), 0, rows)[0])

    def _append_rule(self, rules: PartialList, rule: Rule) -> PartialList:
        rows = rules.uncovered_rows
        first_rules = self._training.find_first_rules([rule], rows)
        covered, uncovered = self._count_coverages(first_rules, 1, rows)
        is_covered = first_rules == 0
        credited = CreditedRule(rule, rows.compress(is_covered), covered)
        return PartialList(rows.compress(~is_covered), uncovered, [*rules.credited, credited])

    def _prune_rule(self, rule: Rule, rows: Ints, by_accuracy: bool) -> Rule:
        matcher = RuleList.from_rules([rule]).make_matcher()
        size = matcher.find_best_prefix(self._training.values, rows, self._weights, by_accuracy)
        return rule[:size]

    def build_list(self, rows: Ints, prune: bool) -> PartialList:
        """Add rules to an empty list on ``rows`` until one is rejected."""
        if not prune:
            return self._extend_list(self.start_list(rows), None)
        stratified = self._training.shuffle_and_stratify(rows)
        rules = self._extend_list(self.start_list(stratified), stratified)
        return rules if rules.credited else self.start_list(rows)

    def _extend_list(self, rules: PartialList, stratified: Ints | None) -> PartialList:
        """Add rules. The first is grown and pruned on ``stratified``; with None, none is pruned."""
        training, length = self._training, self._length
        current_length = least_length = 0.0
        while True:
            if stratified is None:
                rule = training.grow_rule([], rules.uncovered_rows, self._weights)
            else:
                growing, pruning = training.split_for_pruning(stratified)
                rule = training.grow_rule([], growing, self._weights)
                rule = self._prune_rule(rule, pruning, by_accuracy=False)
            extended = self._append_rule(rules, rule)
            current_length += length.compute_data_length(extended.totals)
            current_length += length.compute_theory_length(len(rule))
            current_length -= length.compute_data_length(rules.totals)
            least_length = min(least_length, current_length)
            coverage = extended.credited[-1].coverage
            if (
                current_length > least_length + MAX_SURPLUS_LENGTH
                or coverage.positive <= TOLERANCE
                or (length.check_error_rate and coverage.negative / coverage.total >= 0.5)
            ):
                return rules
            rules = extended
            if rules.is_complete:
                return rules
            if stratified is not None:
                stratified = training.shuffle_and_stratify(rules.uncovered_rows)

    def optimize_list(self, old_rules: Sequence[Rule], rows: Ints) -> PartialList:
        """Run one optimization pass over ``old_rules``, which were learned on ``rows``."""
        training, rules = self._training, self.start_list(rows)
        next_order = rows
        for index, rule in enumerate(old_rules):
            stratified = training.shuffle_and_stratify(next_order)
            if training.find_first_rules([rule], stratified).all():
                rules, next_order = self._append_rule(rules, rule), stratified
                continue
            rule = self._choose_variant(rules, rule, old_rules[index + 1 :], stratified)
            rules = self._append_rule(rules, rule)
            next_order = rules.uncovered_rows
            if rules.is_complete:
                for later_rule in old_rules[index + 2 :]:
                    rules = self._append_rule(rules, later_rule)
                break
        else:
            rules = self._extend_list(rules, training.shuffle_and_stratify(next_order))
        return self._delete_dispensable(rules, rows)

    def _choose_variant(
        self, earlier: PartialList, rule: Rule, later: Sequence[Rule], stratified: Ints
    ) -> Rule:
        """Return the rule, its revision or its replacement, whichever gives the shortest list."""
        training = self._training
        later_rules = training.find_first_rules(later, stratified)
        growing, pruning = training.split_for_pruning(stratified)
        pruning = pruning.compress(later_rules[len(growing) :] == len(later))
        replacement = training.grow_rule([], growing, self._weights)
        covered = growing.compress(training.find_first_rules([rule], growing) == 0)
        revision = training.grow_rule(rule, covered, self._weights)
        variants = [rule]
        for grown in (revision, replacement):
            if (pruned := self._prune_rule(grown, pruning, by_accuracy=True)) not in variants:
                variants.append(pruned)

        def score_variant(variant: Rule) -> float:
            first_rules = training.find_first_rules([variant], stratified) * (later_rules + 1)
            *coverages, uncovered = self._count_coverages(first_rules, len(later) + 1, stratified)
            totals = Totals.from_coverages(earlier.coverages + coverages, uncovered)
            savings = 0.0
            for later_rule, coverage in zip(later, coverages[1:], strict=True):
                saving = self._length.compute_saving(totals, coverage, len(later_rule))
                if saving is not None:
                    savings += saving
                    totals = totals.subtract_rule(coverage)
            data_length = self._length.compute_data_length(totals)
            return data_length - savings + self._length.compute_theory_length(len(variant))

        return rule if len(variants) == 1 else min(variants, key=score_variant)

    def _delete_dispensable(self, rules: PartialList, rows: Ints) -> PartialList:
        totals = rules.totals
        kept = []
        for rule, _, coverage in reversed(rules.credited):
            if self._length.compute_saving(totals, coverage, len(rule)) is None:
                kept.append(rule)
            else:
                totals = totals.subtract_rule(coverage)
        if len(kept) == len(rules.credited):
            return rules
        rules = self.start_list(rows)
        for rule in reversed(kept):
            rules = self._append_rule(rules, rule)
        return rules
