"""Encodes attributes as complete numeric columns, for the learners that need them."""

from collections.abc import Sequence
from dataclasses import field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from pyweka_meta.data.arrays import TOLERANCE, Floats, Ints, sum_sequentially
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sorting import sort_like_weka
from pyweka_meta.data.sparse_matrix import CompactMatrix, SparseMatrix, as_dense, copy_column
from pyweka_meta.filters.matrices import Matrix, to_dense
from pyweka_meta.filters.moments import compute_means_and_modes, compute_weighted_means
from pyweka_meta.runtime.memory_limit import check_table_size
from pyweka_meta.serialization.stored import require_valid, stored

#: A matrix is sparse if it has at least this many columns, and at most this fraction of non-zeros.
_MIN_SPARSE_WIDTH = 256
_MAX_SPARSE_DENSITY = 0.1

#: Values, with their rows and columns.
type _Entries = tuple[Floats, np.ndarray, np.ndarray]


class EncodedColumn(NamedTuple):
    """One output column. With neither optional field it copies its source."""

    name: str
    #: The index of the feature that it encodes.
    source: int
    #: The column's value for each label.
    label_values: Floats | None = None
    #: The label for which the column is 1, while it is 0 for all others.
    indicated_label: int = -1


@stored("Coding", label_values="by_label")
class FeatureEncoding:
    """Imputes, expands nominal attributes, scales, and fills the values that are still missing."""

    names: tuple[str, ...]
    sources: Ints
    #: Where each column's values start in ``label_values``, or -1.
    offsets: Ints
    label_values: Floats
    #: By feature.
    fill_before: Floats
    #: By column.
    shift: Floats
    scale: Floats
    fill_after: Floats
    #: Each column's ``EncodedColumn.indicated_label``. Empty means -1 for all.
    indicated_labels: Ints = field(default_factory=lambda: np.empty(0, np.int32))

    @classmethod
    def from_columns(cls, columns: Sequence[EncodedColumn], fill_before: Floats) -> FeatureEncoding:
        """Return an encoding that neither scales nor fills after the expansion."""
        tables = [column.label_values for column in columns]
        sizes = np.array([0 if table is None else len(table) for table in tables], int)
        return cls(
            names=tuple(column.name for column in columns),
            sources=np.array([column.source for column in columns], np.int32),
            offsets=np.where(sizes > 0, np.cumsum(sizes) - sizes, -1).astype(np.int32),
            label_values=np.concatenate([np.empty(0), *(t for t in tables if t is not None)]),
            fill_before=fill_before,
            shift=np.zeros(len(columns)),
            scale=np.ones(len(columns)),
            fill_after=np.full(len(columns), np.nan),
            indicated_labels=np.array([column.indicated_label for column in columns], np.int32),
        )

    @cached_property
    def _labels(self) -> Ints:
        if len(self.indicated_labels):
            return self.indicated_labels
        return np.full(len(self.sources), -1, np.int32)

    def _impute_features(self, data: Instances) -> CompactMatrix:
        features = data.compact_features
        if not data.table.has_missing.any():
            return features
        if not isinstance(features, SparseMatrix):
            return np.where(np.isnan(features), self.fill_before, features)
        values = np.where(
            np.isnan(features.values), self.fill_before[features.columns], features.values
        )
        return SparseMatrix.from_entries(
            values, features.entry_rows, features.columns, features.shape
        )

    def _encode_columns(
        self, features: CompactMatrix, columns: Ints | slice, has_missing: bool
    ) -> Floats:
        sources = self.sources[columns]
        check_table_size(len(features), len(sources), "encoding the attributes as numbers")
        return self._encode_values(as_dense(features.take(sources, 1)), columns, has_missing)

    def _encode_values(self, values: Floats, columns: Ints | slice, has_missing: bool) -> Floats:
        """Encode in place the sources' ``values``, of shape (rows, len(columns))."""
        offsets, labels = self.offsets[columns], self._labels[columns]
        if (has_table := offsets >= 0).any():
            indices = np.fmin(values[:, has_table] + offsets[has_table], len(self.label_values))
            values[:, has_table] = np.append(self.label_values, np.nan)[indices.astype(int)]
        if (is_indicator := labels >= 0).any():
            is_replaced = is_indicator & ~np.isnan(values) if has_missing else is_indicator
            np.copyto(values, values == labels, where=is_replaced)
        values -= self.shift[columns]
        values /= self.scale[columns]
        if has_missing:
            np.copyto(values, self.fill_after[columns], where=np.isnan(values))
        return values

    def encode_matrix(self, data: Instances) -> Floats:
        """Return the dense matrix of shape (rows, columns)."""
        has_missing = bool(data.table.has_missing.any())
        return self._encode_columns(self._impute_features(data), slice(None), has_missing)

    def _list_entries(self, features: CompactMatrix, columns: Ints) -> list[_Entries]:
        """Return the non-zero values of the encoded ``columns``."""
        entries = []
        if isinstance(features, SparseMatrix):
            keeps_zero = self._encode_values(np.zeros((1, len(columns))), columns, True)[0] == 0
            part = features.take(self.sources[columns[keeps_zero]], 1)
            indices = columns[keeps_zero][part.columns]
            values = self._encode_values(part.values[None], indices, has_missing=True)[0]
            is_nonzero, columns = values != 0, columns[~keeps_zero]
            entries.append((values[is_nonzero], part.entry_rows[is_nonzero], indices[is_nonzero]))
        encoded = self._encode_columns(features, columns, has_missing=True)
        rows, positions = np.nonzero(encoded)
        return [*entries, (encoded[rows, positions], rows, columns[positions])]

    def encode_compactly(self, data: Instances) -> Matrix:
        """Return the matrix of ``encode_matrix``, in CSR format if it is wide and mostly 0.

        The encoding must impute, or have ``fill_after`` 0.
        """
        if len(self.sources) < _MIN_SPARSE_WIDTH:
            return self.encode_matrix(data)
        features = self._impute_features(data)
        nonzero_count = np.count_nonzero(
            features.values if isinstance(features, SparseMatrix) else features
        ) + len(data) * np.count_nonzero(self.shift)
        if nonzero_count > _MAX_SPARSE_DENSITY * len(data) * len(self.sources):
            return self.encode_matrix(data)
        is_expanded = np.bincount(self.sources)[self.sources] > 1
        is_implicit = is_expanded & (self._labels >= 0) & (self.shift == 0)
        entries = self._list_entries(features, np.flatnonzero(~is_implicit).astype(np.int32))
        for source in np.unique(self.sources[is_implicit]).tolist():
            indicators = np.flatnonzero(is_implicit & (self.sources == source))
            # The last entry is for a missing value, and for any label above the indicated ones.
            column_of_label = np.full(self._labels[indicators].max() + 2, -1)
            column_of_label[self._labels[indicators]] = indicators
            labels = np.fmin(copy_column(features, source), len(column_of_label) - 1).astype(int)
            rows = np.flatnonzero(column_of_label[labels] >= 0)
            columns = column_of_label[labels[rows]]
            entries.append((1 / self.scale[columns], rows, columns))
        values, rows, columns = map(np.concatenate, zip(*entries, strict=True))
        coordinates = rows.astype(np.int32), columns.astype(np.int32)
        return csr_array((values, coordinates), (len(data), len(self.sources)))

    def encode_instances(self, data: Instances, target: Attribute) -> Instances:
        """Return the encoded rows with their classes and weights, and ``target`` as the class."""
        header = Header(data.relation, (*map(Attribute, self.names), target), len(self.names))
        return data.with_features(header, self.encode_matrix(data))

    def encode_training_data(self, data: Instances) -> Instances:
        """Apply an encoding that does not scale. Rows that it leaves as they are keep their table."""
        is_identity = len(self.sources) == len(data.header.features) and not data.header.arity.any()
        if is_identity and not data.table.has_missing.any():
            return data
        return self.encode_instances(data, data.header.class_attribute)

    def with_scaling(self, shift: Floats, scale: Floats) -> FeatureEncoding:
        """Return a copy that gives ``(value - shift) / scale``, and 0 for a missing value."""
        return replace(
            self, shift=shift, scale=np.where(scale > 0, scale, 1), fill_after=np.zeros(len(shift))
        )

    def with_zero_fill(self) -> FeatureEncoding:
        """Return a copy that gives 0 for a value that is still missing."""
        return self.with_scaling(self.shift, self.scale)

    def with_unit_range(self, data: Instances) -> FeatureEncoding:
        """Return a copy that scales the columns of ``data`` to the range 0 to 1."""
        matrix = self.encode_compactly(data)
        if isinstance(matrix, np.ndarray):
            minima, maxima = np.nan_to_num([np.fmin.reduce(matrix), np.fmax.reduce(matrix)])
        else:
            minima, maxima = to_dense(matrix.nanmin(0)), to_dense(matrix.nanmax(0))
        return self.with_scaling(np.nan_to_num(minima), np.nan_to_num(maxima - minima))

    def with_sparse_unit_variance(self, data: Instances, matrix: csr_array) -> FeatureEncoding:
        """Return a copy that gives unit variance, but centers only the mostly non-zero columns.

        ``matrix`` is the sparse result of ``encode_compactly(data)``.
        """
        weights, total = data.weights, data.weights.sum()
        means = weights @ matrix / total
        shifts = np.where(matrix.count_nonzero(0) > len(data) / 2, means, 0)
        shifted = self.with_scaling(shifts, self.scale).encode_compactly(data)
        square_sums = np.abs(weights @ shifted**2 - total * (means - shifts) ** 2)
        stds = np.sqrt(square_sums / (total - 1 if total > 1 else total))
        # Rounding in the mean must not give a constant column a deviation.
        return self.with_scaling(shifts, np.where(stds > 1e-14 * np.abs(means), stds, 1))

    def validate_fields(self) -> None:
        require_valid(
            np.all(self.offsets < len(self.label_values)), "offsets must index label_values"
        )


def _compute_fill_values(data: Instances) -> Floats:
    """Return the features' means and modes. Sparse columns are summed in the same order."""
    attributes, matrix, weights = data.header.features, data.compact_features, data.weights
    if not isinstance(matrix, SparseMatrix):
        return compute_means_and_modes(attributes, matrix, weights)
    totals = np.bincount(
        matrix.columns, matrix.values * weights[matrix.entry_rows], len(attributes)
    )
    total_weight = sum_sequentially(weights)
    fill_values = totals / total_weight if total_weight > TOLERANCE else np.zeros(len(totals))
    dense_columns = np.flatnonzero((data.table.arity > 0) | data.table.has_missing)
    for columns, block in matrix.iter_dense_columns(dense_columns):
        fill_values[columns] = compute_means_and_modes(
            [attributes[j] for j in columns], block, weights
        )
    return fill_values


def make_indicator_encoding(
    data: Instances, features: Sequence[int] | None = None, impute: bool = True
) -> FeatureEncoding:
    """Return an encoding with a 0/1 column for each label, or only for the second of two.

    Parameters
    ----------
    data : Instances
    features : sequence of int, optional
        The indices of the features to encode; by default all.
    impute : bool
        Whether a missing value becomes the mean or mode of ``data``.
    """
    attributes, columns = data.header.features, []
    for source in range(len(attributes)) if features is None else features:
        name, labels = attributes[source].name, attributes[source].labels
        if not labels:
            columns.append(EncodedColumn(name, source))
        for index in range(1 if len(labels) == 2 else 0, len(labels)):
            columns.append(EncodedColumn(f"{name}={labels[index]}", source, indicated_label=index))
    if impute:
        fill_before = _compute_fill_values(data)
        # A nominal attribute without labels has no mode.
        fill_before[[a.is_nominal and not a.labels for a in attributes]] = 0
    else:
        fill_before = np.full(len(attributes), np.nan)
    return FeatureEncoding.from_columns(columns, fill_before)


def _make_threshold_columns(data: Instances, source: int, values: Floats) -> list[EncodedColumn]:
    attribute, is_known = data.header.features[source], ~np.isnan(values)
    label_count = len(attribute.labels)
    check_table_size(label_count, label_count, f"encoding {attribute.name} as numbers")
    codes, weights = values[is_known].astype(int), data.weights[is_known]
    weight_sums = np.bincount(codes, weights, label_count)
    target_sums = np.bincount(codes, weights * data.y[is_known], label_count)
    overall_mean = target_sums.sum() / weight_sums.sum() if weight_sums.sum() > TOLERANCE else 0
    means = np.full(label_count, float(overall_mean))
    order = sort_like_weka(
        np.divide(target_sums, weight_sums, means, where=weight_sums > TOLERANCE)
    )
    ranks, labels = np.argsort(order), [attribute.labels[index] for index in order]
    return [
        EncodedColumn(
            f"{attribute.name}={','.join(labels[rank:])}", source, (ranks >= rank).astype(float)
        )
        for rank in range(1, label_count)
    ]


def make_target_encoding(data: Instances, impute_first: bool) -> FeatureEncoding:
    """Return an encoding for regression, which ranks labels by their mean target.

    Column i of a nominal attribute is 1 for the labels of rank i and above. With ``impute_first``
    a missing label becomes the mode; otherwise it becomes the means of its columns.
    """
    attributes, weights_key = data.header.features, data.weights.tobytes()
    fill_before = np.full(len(attributes), np.nan)
    if impute_first:
        fill_before = data.row_cache.get_or_compute(
            ("means and modes", weights_key),
            lambda: compute_means_and_modes(attributes, data.features, data.weights),
        )
    columns = []
    for source, attribute in enumerate(attributes):
        if attribute.is_nominal:
            values = data.table.values[data.rows, source]
            values[np.isnan(values)] = fill_before[source]
            columns += _make_threshold_columns(data, source, values)
        else:
            columns.append(EncodedColumn(attribute.name, source))
    encoding = FeatureEncoding.from_columns(columns, fill_before)
    if not impute_first:
        encoding.fill_after = data.row_cache.get_or_compute(
            ("column means", weights_key, encoding.label_values.tobytes()),
            lambda: compute_weighted_means(encoding.encode_matrix(data), data.weights),
        )
    return encoding
