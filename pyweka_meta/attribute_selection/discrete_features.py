"""Discretizes features, and counts their contingency tables with another column."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.discretization import find_mdl_cuts
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sorting import find_numeric_columns
from pyweka_meta.data.sparse_discretization import find_sparse_mdl_cuts
from pyweka_meta.data.sparse_matrix import SparseMatrix
from pyweka_meta.runtime.memory_limit import check_table_size
from pyweka_meta.runtime.parallel import make_blocks

#: The number of codes or table cells in one batch, which keeps it in the processor's cache.
_BATCH_SIZE = 2**17


class DiscreteColumn(NamedTuple):
    """Each row's value below ``value_count``, or ``value_count`` itself if it is missing."""

    codes: Ints
    value_count: int


class DiscreteFeatures:
    """The features of a data set with a nominal class, with numeric ones discretized.

    Parameters
    ----------
    data : Instances
    cuts : list of ndarrays, or None
        Each numeric feature's cut points. With None, a number is only zero or non-zero.
    """

    #: The mean number of codes that are stored for a feature.
    _codes_per_feature: int

    def __init__(self, data: Instances, cuts: list[Floats] | None) -> None:
        numeric = find_numeric_columns(data).tolist()
        self._cuts = dict(
            zip(numeric, [None] * len(numeric) if cuts is None else cuts, strict=True)
        )
        self._value_counts = data.header.arity.copy()
        self._value_counts[numeric] = 2 if cuts is None else [len(points) + 1 for points in cuts]
        self._weights = None if (data.weights == 1).all() else data.weights
        self.target = DiscreteColumn(data.class_indices % (data.class_count + 1), data.class_count)
        self._store_codes(data)

    def _encode_values(self, feature: int, values: Floats) -> np.ndarray:
        codes: np.ndarray = values
        if feature in self._cuts:
            cuts = self._cuts[feature]
            codes = values != 0 if cuts is None else cuts.searchsorted(values)
        return np.where(np.isnan(values), self._value_counts[feature], codes)

    def _store_codes(self, data: Instances) -> None:
        raise NotImplementedError

    def _get_codes(self, feature: int) -> Ints:
        raise NotImplementedError

    def _count_tables(
        self, features: np.ndarray, other: DiscreteColumn, shape: tuple[int, int, int]
    ) -> Floats:
        raise NotImplementedError

    def get_column(self, feature: int) -> DiscreteColumn:
        return DiscreteColumn(self._get_codes(feature), int(self._value_counts[feature]))

    def measure_tables(self, other: DiscreteColumn, measure: Callable[[Floats], Floats]) -> Floats:
        """Apply ``measure`` to the table of each feature (rows) against ``other`` (columns)."""
        results, width = np.empty(len(self._value_counts)), other.value_count + 1
        for value_count in np.unique(self._value_counts).tolist():
            height = value_count + 1
            check_table_size(height, width, "a contingency table of two attributes")
            features = np.flatnonzero(self._value_counts == value_count)
            batch_size = 1 + _BATCH_SIZE // max(height * width, self._codes_per_feature)
            for block in make_blocks(len(features), batch_size):
                batch = features[block]
                tables = self._count_tables(batch, other, (len(batch), height, width))
                results[batch] = measure(tables)
        return results


def _count_cells(cells: np.ndarray, weights: Floats | None, shape: tuple[int, int, int]) -> Floats:
    return np.bincount(cells, weights, int(np.prod(shape))).reshape(shape).astype(float)


class _DenseFeatures(DiscreteFeatures):
    def _store_codes(self, data: Instances) -> None:
        self._codes = np.empty((len(self._value_counts), len(data)), np.int32)
        self._codes_per_feature = len(data)
        for feature, values in enumerate(data.features.T):
            self._codes[feature] = self._encode_values(feature, values)

    def _get_codes(self, feature: int) -> Ints:
        codes: Ints = self._codes[feature]
        return codes

    def _count_tables(
        self, features: np.ndarray, other: DiscreteColumn, shape: tuple[int, int, int]
    ) -> Floats:
        table_count, height, width = shape
        cells = self._codes[features] * np.intp(width) + other.codes
        cells += np.arange(table_count)[:, None] * (height * width)
        weights = None if self._weights is None else np.tile(self._weights, table_count)
        return _count_cells(cells.ravel(), weights, shape)


class _SparseFeatures(DiscreteFeatures):
    """Counts only the entries. The rows in which a feature is 0 are the remainder."""

    def _store_codes(self, data: Instances) -> None:
        by_feature = data.sparse_features.transposed
        codes, starts = np.empty(len(by_feature.values)), by_feature.row_starts.tolist()
        self._zero_codes = np.empty(len(by_feature), np.int32)
        for feature in range(len(by_feature)):
            entries = slice(starts[feature], starts[feature + 1])
            encoded = self._encode_values(feature, np.append(by_feature.values[entries], 0))
            codes[entries], self._zero_codes[feature] = encoded[:-1], encoded[-1]
        self._entry_codes = SparseMatrix(
            codes, by_feature.columns, by_feature.row_starts, len(data)
        )
        self._codes_per_feature = len(codes) // max(len(by_feature), 1)

    def _get_codes(self, feature: int) -> Ints:
        entries = self._entry_codes.take([feature], 0)
        codes = np.full(entries.column_count, self._zero_codes[feature], np.int32)
        codes[entries.columns] = entries.values
        return codes

    def _count_tables(
        self, features: np.ndarray, other: DiscreteColumn, shape: tuple[int, int, int]
    ) -> Floats:
        entries = self._entry_codes.take(features, 0)
        rows = entries.columns
        cells = (entries.entry_rows, entries.values.astype(np.intp), other.codes[rows])
        weights = None if self._weights is None else self._weights[rows]
        tables = _count_cells(np.ravel_multi_index(cells, shape), weights, shape)
        remainders = np.bincount(other.codes, self._weights, shape[2]) - tables.sum(1)
        tables[np.arange(len(features)), self._zero_codes[features]] += remainders.clip(0)
        return tables


def discretize_features(data: Instances, binarize: bool = False) -> DiscreteFeatures:
    """Bin the numeric features by description length, or with ``binarize`` as zero or not."""
    numeric = find_numeric_columns(data)
    if data.has_sparse_table:
        return _SparseFeatures(data, None if binarize else find_sparse_mdl_cuts(data, numeric))
    return _DenseFeatures(data, None if binarize else find_mdl_cuts(data, numeric, count_cuts=True))
