"""Pearson correlations between numeric columns and the 0/1 indicators of nominal ones."""

from typing import NamedTuple

import numpy as np

from pyweka_meta.data.arrays import Floats, Ints, divide_or_nan
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances
from pyweka_meta.runtime.memory_limit import check_table_size


class NumericVariables(NamedTuple):
    """Imputed numeric columns with mean 0 and variance 1. A constant column is NaN."""

    #: Of shape (variables, rows).
    scores: Floats
    deviations: Floats


class NominalVariable(NamedTuple):
    """An imputed nominal column, and the fraction of the rows that have each label."""

    codes: Ints
    fractions: Floats

    @property
    def deviations(self) -> Floats:
        """Each indicator's standard deviation, or NaN if it is constant."""
        is_constant = (self.fractions == 0) | (np.count_nonzero(self.fractions) < 2)
        return np.sqrt(np.where(is_constant, np.nan, self.fractions * (1 - self.fractions)))


type Variable = NumericVariables | NominalVariable


class Correlator:
    """Correlates the attributes of a data set, after replacing missing values by means and modes.

    Parameters
    ----------
    data : Instances
        Every row has a class and a positive weight.
    missing_as_label : bool
        Whether a missing label is one more label, instead of the mode.
    row_fractions : ndarray of shape (rows,), optional
        The rows' fractions of each correlation. By default they are proportional to the weights.
    """

    def __init__(
        self, data: Instances, missing_as_label: bool = False, row_fractions: Floats | None = None
    ) -> None:
        self._weights, self._missing_as_label = data.weights, missing_as_label
        self._row_fractions = (
            data.weights / data.weights.sum() if row_fractions is None else row_fractions
        )
        attributes, values = data.header.features, data.features.T
        self.numeric_features = np.flatnonzero([attribute.is_number for attribute in attributes])
        self.numeric = self._standardize_columns(values[self.numeric_features])
        self.nominal = {
            feature: self._encode_labels(attribute, values[feature])
            for feature, attribute in enumerate(attributes)
            if attribute.is_nominal
        }
        self.target: Variable = (
            self._encode_labels(data.header.class_attribute, data.y)
            if data.class_count
            else self._standardize_columns(data.y[None])
        )

    def _standardize_columns(self, values: Floats) -> NumericVariables:
        is_constant = ~(np.fmax.reduce(values, 1) > np.fmin.reduce(values, 1))
        if (is_missing := np.isnan(values)).any():
            totals = np.where(is_missing, 0, values) @ self._weights
            means = divide_or_nan(totals, ~is_missing @ self._weights)
            values = np.where(is_missing, means[:, None], values)
        scores = values - self._average_rows(values)[:, None]
        deviations = np.sqrt(self._average_rows(scores * scores))
        deviations[is_constant | (deviations == 0)] = np.nan
        scores /= deviations[:, None]
        return NumericVariables(scores, deviations)

    def _average_rows(self, values: Floats, factors: Floats | float = 1.0) -> Floats:
        # Unlike BLAS, einsum gives equal columns equal results, so that they tie exactly.
        means: Floats = np.einsum("ij,j->i", values, self._row_fractions * factors)
        return means

    def _encode_labels(self, attribute: Attribute, column: Floats) -> NominalVariable:
        label_count = len(attribute.labels)
        codes = np.fmin(column, label_count).astype(np.int32)
        if label_count and not self._missing_as_label:
            totals = np.bincount(codes, self._weights, label_count)
            codes[codes == label_count] = totals[:label_count].argmax()
        return NominalVariable(codes, self._sum_by_code(codes, self._row_fractions, label_count))

    @staticmethod
    def _sum_by_code(codes: np.ndarray, values: Floats, count: int) -> Floats:
        return np.bincount(codes, values, count).astype(float)

    def get_variable(self, feature: int) -> Variable:
        if feature in self.nominal:
            return self.nominal[feature]
        index = int(self.numeric_features.searchsorted(feature))
        return NumericVariables(*(array[index : index + 1] for array in self.numeric))

    def compute_correlations(self, left: Variable, right: Variable) -> Floats:
        """Return the correlation of each column or indicator of ``left`` with each of ``right``.

        A numeric ``right`` has one column. The correlation is NaN where one side is constant.
        """
        if isinstance(left, NominalVariable):
            if not isinstance(right, NominalVariable):
                return self.compute_correlations(right, left).T
            independent = np.outer(left.fractions, right.fractions)
            covariances = self.compute_joint_fractions(left, right) - independent
            return covariances / np.outer(left.deviations, right.deviations)
        if not isinstance(right, NominalVariable):
            return self._average_rows(left.scores, right.scores[0])[:, None]
        label_count = len(right.fractions)
        covariances = np.empty((len(left.scores), label_count))
        for row, scores in zip(covariances, left.scores, strict=True):
            row[:] = self._sum_by_code(right.codes, self._row_fractions * scores, label_count)
        return covariances / right.deviations

    def compute_joint_fractions(self, left: NominalVariable, right: NominalVariable) -> Floats:
        """Return the fraction of the rows that have each pair of labels."""
        height, width = len(left.fractions), len(right.fractions)
        check_table_size(height, width, "a contingency table of two attributes")
        cells = left.codes * np.intp(width) + right.codes
        return self._sum_by_code(cells, self._row_fractions, height * width).reshape(height, width)


def select_scored_rows(data: Instances) -> Instances:
    """Return the rows that have a class and a positive weight."""
    return data.take(~np.isnan(data.y) & (data.weights > 0))
