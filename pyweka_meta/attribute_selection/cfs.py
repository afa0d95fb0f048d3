"""CfsSubsetEval."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pyweka_meta.attribute_selection import contingency
from pyweka_meta.attribute_selection.discrete_features import discretize_features
from pyweka_meta.attribute_selection.evaluator import SubsetEvaluator
from pyweka_meta.attribute_selection.pearson import (
    Correlator,
    NominalVariable,
    Variable,
    select_scored_rows,
)
from pyweka_meta.attribute_selection.subset_search import Subset, SubsetScorer
from pyweka_meta.core.options import Flag, NoEffectFlag, NoEffectInteger
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import TOLERANCE, Floats
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances


class _Associations:
    """Measures how strongly every feature is associated with one attribute."""

    #: Each feature's factor in the merit.
    scales: Floats

    def measure_with(self, feature: int | None) -> Floats:
        """Return the associations with ``feature``, or with the class if that is None."""
        raise NotImplementedError


class _SymmetricalUncertainties(_Associations):
    def __init__(self, data: Instances, missing_as_value: bool) -> None:
        self._features = discretize_features(data)
        self._missing_as_value = missing_as_value
        self.scales = np.ones(len(data.header.features))

    def _measure_tables(self, tables: Floats) -> Floats:
        spread = tables if self._missing_as_value else contingency.spread_missing(tables)
        return contingency.compute_symmetrical_uncertainties(spread)

    def measure_with(self, feature: int | None) -> Floats:
        other = self._features.target if feature is None else self._features.get_column(feature)
        uncertainties = self._features.measure_tables(other, self._measure_tables)
        return np.where(uncertainties < TOLERANCE, float(feature is not None), uncertainties)


class _Correlations(_Associations):
    def __init__(self, data: Instances, missing_as_value: bool, scales_by_deviation: bool) -> None:
        self._correlator = correlator = Correlator(data, missing_as_value)
        self.scales = np.ones(len(data.header.features))
        if scales_by_deviation:
            self.scales[correlator.numeric_features] = correlator.numeric.deviations
            for feature, variable in correlator.nominal.items():
                self.scales[feature] = np.sqrt(
                    np.nansum(variable.fractions * variable.deviations**2)
                )
            self.scales = np.where(self.scales > 0, self.scales, 1)

    def _measure_pair(self, left: Variable, right: Variable, is_class: bool) -> Floats:
        """Return the mean magnitude over labels, for each column of a numeric ``left``."""
        correlations = self._correlator.compute_correlations(left, right)
        magnitudes: Floats = np.nan_to_num(np.abs(correlations), nan=not is_class)
        totals: Floats | float
        if isinstance(left, NominalVariable) and isinstance(right, NominalVariable):
            totals = np.vdot(magnitudes, self._correlator.compute_joint_fractions(left, right))
        elif isinstance(left, NominalVariable):
            totals = left.fractions @ magnitudes
        elif isinstance(right, NominalVariable):
            totals = (magnitudes * right.fractions).sum(1)
        else:
            return magnitudes[:, 0]
        return np.where(totals == 0, float(not is_class), totals).reshape(-1)

    def measure_with(self, feature: int | None) -> Floats:
        correlator, is_class = self._correlator, feature is None
        other = correlator.target if feature is None else correlator.get_variable(feature)
        results = np.empty(len(self.scales))
        results[correlator.numeric_features] = self._measure_pair(
            correlator.numeric, other, is_class
        )
        for index, variable in correlator.nominal.items():
            results[index] = self._measure_pair(variable, other, is_class)[0]
        return results


def _compute_merits(relevances: Floats | float, variances: Floats | float) -> Floats:
    merits: Floats = relevances / np.sqrt(np.where(np.greater(variances, 0), variances, np.inf))
    return merits


class _CfsScorer(SubsetScorer):
    """Computes a feature's associations with all others when it first enters a subset.

    Associations are rounded to single precision, as in Weka. That makes their sums exact, so a
    neighbor's merit can be updated from its parent's without changing a tie.
    """

    def __init__(self, associations: _Associations, adds_local_features: bool) -> None:
        self._associations, self._adds_local_features = associations, adds_local_features
        self._scales = associations.scales
        self._class_associations = associations.measure_with(None).astype(np.float32)
        self._relevances = self._scales * self._class_associations
        self._rows: dict[int, np.ndarray] = {}

    def _get_associations(self, feature: int) -> np.ndarray:
        if feature not in self._rows:
            self._rows[feature] = self._associations.measure_with(feature).astype(np.float32)
            self._rows[feature][feature] = 0
        return self._rows[feature]

    def _sum_terms(self, subset: Subset) -> tuple[float, float, Floats]:
        """Return the merit's numerator and squared denominator, and each feature's cross term."""
        members, redundancies = sorted(subset), np.zeros(len(self._scales))
        for member in members:
            redundancies += self._scales[member] * self._get_associations(member)
        redundancies *= self._scales
        variance = np.sum(self._scales[members] ** 2 + redundancies[members])
        return self._relevances[members].sum(), variance, redundancies

    def score_subset(self, subset: Subset) -> float:
        relevance, variance, _ = self._sum_terms(subset)
        return float(_compute_merits(relevance, variance))

    def score_neighbors(self, subset: Subset, features: Sequence[int]) -> list[float]:
        relevance, variance, redundancies = self._sum_terms(subset)
        signs = np.ones(len(self._scales))
        signs[list(subset)] = -1
        merits = _compute_merits(
            relevance + signs * self._relevances,
            variance + signs * (self._scales**2 + 2 * redundancies),
        )
        neighbor_merits: list[float] = merits[list(features)].tolist()
        return neighbor_merits

    def extend_subset(self, subset: Subset) -> Subset:
        """Add each feature that is associated with the class at least as with any member."""
        if not self._adds_local_features:
            return subset
        members, max_associations = set(subset), np.zeros(len(self._scales), np.float32)
        for member in members:
            np.maximum(max_associations, self._get_associations(member), out=max_associations)
        for feature in np.argsort(-self._class_associations, kind="stable").tolist():
            if feature in members or max_associations[feature] > self._class_associations[feature]:
                continue
            members.add(feature)
            np.maximum(max_associations, self._get_associations(feature), out=max_associations)
        return frozenset(members)


@register_scheme("weka.attributeSelection.CfsSubsetEval")
class CfsSubsetEval(SubsetEvaluator):
    """Prefers attributes that correlate with the class, and not with each other (Hall, 1999)."""

    capabilities = replace(SubsetEvaluator.capabilities, sparse=True)

    missing_as_value = Flag("-M", "Count missing as one more value, instead of distributing it.")
    no_local_features = Flag("-L", "Do not add locally predictive attributes after the search.")
    precompute = NoEffectFlag("-Z")
    pool_size = NoEffectInteger("-P", 1)
    thread_count = NoEffectInteger("-E", 1)
    debug = NoEffectFlag("-D")

    def make_scorer(self, data: Instances) -> SubsetScorer:
        data = select_scored_rows(data)
        associations = (
            _SymmetricalUncertainties(data, self.missing_as_value)
            if data.class_count
            else _Correlations(data, self.missing_as_value, scales_by_deviation=self.as_weka)
        )
        return _CfsScorer(associations, not self.no_local_features)

    def format_text(self, header: Header) -> str:
        text = "\tCFS Subset Evaluator\n"
        if self.missing_as_value:
            text += "\tTreating missing values as a separate value\n"
        if not self.no_local_features:
            text += "\tIncluding locally predictive attributes\n"
        return text
