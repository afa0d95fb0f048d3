"""Ordered lists of conjunctive rules: their storage, predictions and text."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np

from pyweka_meta.core.model import Model
from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.formatting.numbers import format_fixed
from pyweka_meta.kernels.rules import RuleMatcher
from pyweka_meta.serialization.stored import require_valid, stored


class Operator(IntEnum):
    """A comparison. The values are part of the model format and of ``kernels.rules``."""

    EQUAL = 0
    NOT_EQUAL = 1
    LESS_EQUAL = 2
    GREATER = 3
    GREATER_EQUAL = 4


_SYMBOLS = ("=", "!=", "<=", ">", ">=")


class Condition(NamedTuple):
    """Compares the feature at index ``attribute`` with a threshold or a label index."""

    attribute: int
    operator: int
    operand: float


type Rule = Sequence[Condition]


def _format_threshold(threshold: float) -> str:
    return format_fixed(threshold, 6)


@stored("RuleList")
class RuleList:
    """Rules in which rule r has the conditions ``offsets[r]:offsets[r + 1]``."""

    attributes: Ints
    operators: Ints
    operands: Floats
    offsets: Ints

    @classmethod
    def from_rules(cls, rules: Sequence[Rule]) -> Self:
        conditions = [condition for rule in rules for condition in rule]
        return cls(
            attributes=np.array([c.attribute for c in conditions], np.int32),
            operators=np.array([c.operator for c in conditions], np.int32),
            operands=np.array([c.operand for c in conditions], float),
            offsets=np.array([0, *accumulate(map(len, rules))], np.int32),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def make_matcher(self) -> RuleMatcher:
        return RuleMatcher(self.attributes, self.operators, self.operands, self.offsets)

    def format_conditions(
        self, header: Header, format_number: Callable[[float], str] = _format_threshold
    ) -> list[list[str]]:
        """Return each rule's conditions as texts such as ``petalwidth <= 0.6``."""
        texts = []
        for index, operator, operand in zip(
            self.attributes.tolist(), self.operators.tolist(), self.operands.tolist(), strict=True
        ):
            attribute = header.features[index]
            value = attribute.labels[int(operand)] if attribute.labels else format_number(operand)
            texts.append(f"{attribute.name} {_SYMBOLS[operator]} {value}")
        return [texts[start:end] for start, end in pairwise(self.offsets.tolist())]

    def validate_against(self, header: Header) -> None:
        """Check the indices that the kernel and ``format_conditions`` rely on."""
        shape = (self.offsets[-1],)
        require_valid(
            self.attributes.shape == self.operators.shape == self.operands.shape == shape,
            "the rule list's arrays differ in length",
        )
        require_valid(
            self.offsets[0] == 0 and np.all(self.offsets[1:] >= self.offsets[:-1]),
            "rule offsets must ascend from 0",
        )
        require_valid(np.isin(self.operators, list(Operator)).all(), "unknown rule operator")
        require_valid(
            np.all((self.attributes >= 0) & (self.attributes < len(header.features))),
            "a rule's attribute index is out of range",
        )
        arity = header.arity[self.attributes]
        require_valid(
            np.all((arity == 0) | ((self.operands >= 0) & (self.operands < arity))),
            "a rule's label index is out of range",
        )


@stored("RuleListModel")
class RuleListModel(Model):
    """Predicts the scores of the first rule that covers a row.

    Attributes
    ----------
    scores : ndarray of shape (rules, classes)
    missing_fractions : ndarray of shape (conditions,)
        The fraction of a row with a missing value that satisfies each condition. The rest of the
        row goes on to the later rules.
    """

    rules: RuleList
    scores: Floats
    missing_fractions: Floats

    def compute_predictions(self, data: Instances) -> Floats:
        return self.rules.make_matcher().combine_scores(
            data.table.values, data.rows, self.scores, self.missing_fractions
        )

    def find_used_features(self) -> Ints:
        return np.unique(self.rules.attributes)

    def get_measures(self) -> dict[str, float]:
        return {"measureNumRules": len(self.rules)}

    def validate_fields(self) -> None:
        RuleList.validate_against(self.rules, self.header)
        require_valid(
            self.scores.shape == (len(self.rules), len(self.header.classes)),
            "scores must have shape (rules, classes)",
        )
        require_valid(
            self.missing_fractions.shape == self.rules.operands.shape,
            "missing_fractions must have one entry per condition",
        )
