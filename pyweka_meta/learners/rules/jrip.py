"""JRip."""

from typing import NamedTuple

import numpy as np

from pyweka_meta.core.options import Flag, Integer, NoEffectFlag, Number
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import TOLERANCE, Floats, Ints, normalize_rows, sum_sequentially
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import make_data_random
from pyweka_meta.data.sorting import sort_like_weka
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.formatting.numbers import format_java_double
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.learners.rules.description_length import DescriptionLength
from pyweka_meta.learners.rules.ripper import ClassRuleLearner, TrainingSet
from pyweka_meta.learners.rules.rule_list import Operator, Rule, RuleList, RuleListModel
from pyweka_meta.serialization.stored import require_valid, stored


@stored("JRipModel")
class JRipModel(RuleListModel):
    """A rule list whose last rule has no condition.

    Attributes
    ----------
    labels : ndarray of shape (rules,)
        The class that each rule was learned for.
    coverages : ndarray of shape (rules, 2)
        The training weight that each rule is the first to cover, and the part of other classes.
    """

    labels: Ints
    coverages: Floats

    def format_text(self) -> str:
        lines = []
        for conditions, label, coverage in zip(
            self.rules.format_conditions(self.header), self.labels, self.coverages, strict=True
        ):
            antecedent = " and ".join(f"({condition})" for condition in conditions)
            consequent = f"{self.header.class_attribute.name}={self.header.classes[label]}"
            counts = "/".join(map(format_java_double, coverage))
            lines.append(f"{antecedent} => {consequent} ({counts})\n")
        return f"JRIP rules:\n===========\n\n{''.join(lines)}\nNumber of Rules : {len(lines)}\n"

    def validate_fields(self) -> None:
        super().validate_fields()
        count = len(self.rules)
        require_valid(
            self.labels.shape == (count,) and self.coverages.shape == (count, 2),
            "labels and coverages must have one row per rule",
        )
        require_valid(
            np.isin(self.labels, range(len(self.header.classes))).all(),
            "a rule's class index is out of range",
        )


class _LearnedRule(NamedTuple):
    rule: Rule
    label: int
    #: The training rows that the rule is the first to cover.
    rows: Ints


def _drop_redundant_conditions(rule: Rule) -> Rule:
    """Drop each inequality that a later one implies."""
    kept = []
    for index, (attribute, operator, operand) in enumerate(rule):
        sign = 1 if operator == Operator.GREATER_EQUAL else -1
        later = [c.operand for c in rule[index + 1 :] if c[:2] == (attribute, operator)]
        if not any(sign * other >= sign * operand for other in later):
            kept.append(rule[index])
    return kept


@register_scheme("weka.classifiers.rules.JRip")
class JRip(BaseEstimator):
    """RIPPER: rules for each class in turn, from the rarest to the commonest (Cohen, 1995).

    Examples
    --------
    >>> model = JRip("-P").fit([[1], [2], [3], [4], [5], [6], [7]], list("aaabbbb"))
    >>> print(str(model).splitlines()[3])
    (x0 <= 3) => class=a (3.0/0.0)
    """

    folds = Integer("-F", 3, "Prune each rule on one of this many folds.", low=2, high=10**4)
    min_weight = Number("-N", 2.0, "Least positive weight that a condition must cover.")
    optimizations = Integer("-O", 2, "Number of optimization passes.", low=0)
    # Not a Seed option: Weka's ensembles leave JRip's seed as it is.
    seed = Integer("-S", 1, "Seed of the shuffles.", low=-(2**63), high=2**63 - 1)
    trace = NoEffectFlag("-D")
    no_error_check = Flag("-E", "Keep rules whose error rate is one half or more.")
    unpruned = Flag("-P", "Do not prune or optimize.")

    def build_model(self, data: Instances) -> JRipModel:
        data = data.drop_unlabeled()
        random = make_data_random(data, self.seed)
        class_weights = data.sum_class_weights()
        order = JavaRandom(random.next_seed()).shuffle_indices(np.arange(data.class_count))
        order = order[sort_like_weka(class_weights[order])]
        training = TrainingSet(data, order, random, self.folds, self.min_weight)
        rows = np.arange(len(data), dtype=np.int32)
        learned: list[_LearnedRule] = []
        for rank, label in enumerate(order[:-1].tolist()):
            if class_weights[label] < TOLERANCE:
                continue
            length = DescriptionLength(
                condition_count=training.condition_count,
                false_positive_fraction=float(
                    class_weights[label] / sum_sequentially(class_weights[order[rank:]])
                ),
                check_error_rate=not self.no_error_check,
                as_weka=self.as_weka,
            )
            learner = ClassRuleLearner(training, label, length)
            if not learner.start_list(rows).uncovered.positive:
                continue
            rules = learner.build_list(rows, prune=not self.unpruned)
            for _ in range(0 if self.unpruned else self.optimizations):
                rules = learner.optimize_list(rules.rules, rows)
            learned += [_LearnedRule(item.rule, label, item.rows) for item in rules.credited]
            rows = rules.uncovered_rows
        return _make_model(data, [*learned, _LearnedRule([], int(order[-1]), rows)])


def _make_model(data: Instances, learned: list[_LearnedRule]) -> JRipModel:
    counts, coverages = np.zeros((len(learned), data.class_count)), np.zeros((len(learned), 2))
    for index, (_, label, rows) in enumerate(learned):
        covered = data.take(rows)
        counts[index] = covered.sum_class_weights()
        errors = covered.weights * (covered.y != label)
        coverages[index] = covered.known_weight, sum_sequentially(errors)
        if not counts[index].any():
            counts[index, label] = 1
    rules = RuleList.from_rules([_drop_redundant_conditions(item.rule) for item in learned])
    return JRipModel(
        header=data.header,
        rules=rules,
        scores=normalize_rows(counts),
        missing_fractions=np.zeros(len(rules.operands)),
        labels=np.array([item.label for item in learned], np.int32),
        coverages=coverages,
    )
