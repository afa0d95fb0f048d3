"""RIPPER's description lengths, in bits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pyweka_meta.data.arrays import TOLERANCE

_LN2 = math.log(2)


class Coverage(NamedTuple):
    """The weight of a set of rows, and of its positive and its negative rows."""

    total: float
    positive: float
    negative: float


class Totals(NamedTuple):
    """The weight that a rule list covers and leaves, and its errors on both."""

    covered: float
    false_positive: float
    uncovered: float
    false_negative: float

    @classmethod
    def from_coverages(cls, coverages: Sequence[Coverage], uncovered: Coverage) -> Totals:
        covered = false_positive = 0.0
        for coverage in coverages:
            covered += coverage.total
            false_positive += coverage.negative
        return cls(covered, false_positive, uncovered.total, uncovered.positive)

    def subtract_rule(self, rule: Coverage) -> Totals:
        """Return the totals without a rule, whose rows no later rule takes over."""
        return Totals(
            self.covered - rule.total,
            self.false_positive - rule.negative,
            self.uncovered + rule.total,
            self.false_negative + rule.positive,
        )


def _compute_log2(x: float) -> float:
    return math.log(x) / _LN2


def compute_subset_length(
    size: float, subset_size: float, probability: float, certain_length: float = 0.0
) -> float:
    """Return the bits that identify a subset whose elements have the given ``probability``.

    ``certain_length`` is the result for a whole set at probability 1, which has a term 0 log 0.
    """
    if probability >= 1:
        return certain_length + (math.inf if size - subset_size > TOLERANCE else 0)
    length = -subset_size * _compute_log2(probability) if probability > TOLERANCE else 0
    return length - (size - subset_size) * _compute_log2(1 - probability)


@dataclass(frozen=True, kw_only=True)
class DescriptionLength:
    """The code for one class's rule list and its exceptions.

    Attributes
    ----------
    condition_count : int
        The number of possible conditions.
    false_positive_fraction : float
        The expected fraction of the errors that are false positives.
    check_error_rate : bool
        Whether a rule that is wrong half of the time is always dispensable.
    as_weka : bool
        Whether a term 0 log 0 makes a saving undefined, which keeps the rule.
    """

    condition_count: int
    false_positive_fraction: float
    check_error_rate: bool
    as_weka: bool

    def compute_theory_length(self, size: int) -> float:
        """Return the length of a rule with ``size`` conditions."""
        if not size:
            return 0.0
        length = _compute_log2(size)
        if size > 1:
            length += 2 * _compute_log2(length)
        count = self.condition_count
        return 0.5 * (length + compute_subset_length(count, size, size / count))

    def compute_data_length(self, totals: Totals, certain_length: float = 0.0) -> float:
        """Return the length of the exceptions to a rule list."""
        covered, false_positive, uncovered, false_negative = totals
        errors = false_positive + false_negative
        covered_rate = false_positive / covered if covered > TOLERANCE else 0
        uncovered_rate = false_negative / uncovered if uncovered > TOLERANCE else 0
        if covered - uncovered > TOLERANCE:
            covered_rate = self.false_positive_fraction * errors / covered
        elif uncovered > 0:
            uncovered_rate = (1 - self.false_positive_fraction) * errors / uncovered
        return (
            _compute_log2(covered + uncovered + 1)
            + compute_subset_length(covered, false_positive, covered_rate, certain_length)
            + compute_subset_length(uncovered, false_negative, uncovered_rate, certain_length)
        )

    def compute_saving(self, totals: Totals, rule: Coverage, size: int) -> float | None:
        """Return the bits saved by deleting a rule, or None if the rule must stay."""
        certain_length = math.nan if self.as_weka else 0.0
        before = self.compute_data_length(totals, certain_length)
        after = self.compute_data_length(totals.subtract_rule(rule), certain_length)
        saving = before + self.compute_theory_length(size) - after
        is_inaccurate = rule.total > 0 and 0.5 - rule.negative / rule.total < TOLERANCE
        if saving > -TOLERANCE or (self.check_error_rate and is_inaccurate):
            return saving if math.isfinite(saving) else 0.0
        return None
