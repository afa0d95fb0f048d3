"""Assembles the kernels of DecisionStump, REPTree and RandomTree for either kind of class."""

import numpy as np

from pyweka_meta.data.arrays import TOLERANCE, Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sorting import has_exact_sums
from pyweka_meta.kernels.gain_criteria import GainCriterion, InformationGain, VarianceReduction
from pyweka_meta.kernels.tree_targets import ClassTargets, NumericTargets

#: The columns of a numeric target's statistics, as in kernels/tree_targets.pxd.
SUM, SQUARES, WEIGHT = range(3)

#: A mean this many standard deviations from 0 costs raw sums of squares six digits.
_MAX_UNCENTERED_MEAN = 1e3
#: The least gain of a regression split, as a fraction of the variance of all growing rows.
_MIN_RELATIVE_GAIN = 1e-9


def _compute_moments(data: Instances) -> tuple[float, float]:
    """Return the weighted mean and variance of the class."""
    total = data.weights.sum() or 1
    mean = data.weights @ data.y / total
    return float(mean), float(data.weights @ (data.y - mean) ** 2 / total)


def find_target_offset(data: Instances, as_weka: bool) -> float:
    """Return the value to subtract from a numeric class so that sums of squares stay accurate.

    It is 0 unless the class is far from 0, so that ordinary data breaks ties as in Weka.
    """
    if as_weka or data.class_count:
        return 0.0
    mean, variance = _compute_moments(data)
    if abs(mean) <= _MAX_UNCENTERED_MEAN * variance**0.5:
        return 0.0
    # A value of the data keeps integers integral, and makes a constant class exactly 0.
    return float(data.y[np.abs(data.y - mean).argmin()])


def create_targets(data: Instances, offset: float) -> ClassTargets | NumericTargets:
    """Return the classes of ``data``, or its numeric targets minus ``offset``."""
    if data.class_count:
        return ClassTargets(data.class_indices, data.class_count)
    return NumericTargets(data.y - offset)


def compute_means(statistics: Floats, offset: float) -> Floats:
    """Return the mean for each row of numeric ``statistics``, and NaN where its weight is 0."""
    weights = statistics[:, WEIGHT]
    means: Floats = statistics[:, SUM] / np.where(weights > 0, weights, np.nan)
    return means + offset if offset else means


class GainSetup:
    """The criterion and tolerance for growing one tree.

    Parameters
    ----------
    growing : Instances
        The rows to grow on. All have a class.
    min_variance_fraction : float
        A node is pure if its variance is below this fraction of that of ``growing``.
    as_weka : bool
        Use Weka's absolute tolerance, and never center a numeric class.

    Attributes
    ----------
    criterion : GainCriterion
    min_gain : float
        A split needs a greater gain.
    offset : float
        The value subtracted from a numeric class.
    has_exact_sums : bool
    """

    def __init__(self, growing: Instances, min_variance_fraction: float, as_weka: bool) -> None:
        self.offset = find_target_offset(growing, as_weka)
        self.has_exact_sums = has_exact_sums(growing)
        self.min_gain = TOLERANCE
        targets = create_targets(growing, self.offset)
        arguments = growing.weights, int(growing.table.arity.max(initial=2)), self.has_exact_sums
        self.criterion: GainCriterion
        if isinstance(targets, ClassTargets):
            self.criterion = InformationGain(targets, *arguments)
            return
        _, variance = _compute_moments(growing)
        self.criterion = VarianceReduction(
            targets, *arguments, min_variance=min_variance_fraction * variance
        )
        if not as_weka:
            self.min_gain = _MIN_RELATIVE_GAIN * variance
