"""A data set."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.header import Header
from pyweka_meta.data.sparse_matrix import (
    CompactMatrix,
    SparseMatrix,
    as_dense,
    as_sparse,
    insert_column,
    split_column,
)
from pyweka_meta.data.table import SparseTable, Table
from pyweka_meta.kernels.number_format import format_numbers
from pyweka_meta.kernels.row_selection import (
    count_labeled_rows,
    sort_by_table_row,
    take_rows,
    to_class_indices,
)
from pyweka_meta.kernels.table_scans import find_invalid_label_column
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.once_cache import OnceCache
from pyweka_meta.serialization.stored import register_stored_type
lazy from pyweka_meta.data.dataframes import convert_frame, make_pandas_frame
lazy from pyweka_meta.data.liac import convert_liac_dict, make_liac_dict

if TYPE_CHECKING:
    import pandas

    from pyweka_meta.data.class_column import ClassType

#: Rows are copied instead if a column subset of their table would be this many times as large.
_MAX_VIEW_OVERHEAD = 32


class Instances:
    """Weighted rows under a header. A data set is immutable: methods return new ones.

    Parameters
    ----------
    attributes : sequence of Attribute
    values : array or sparse matrix of shape (rows, attributes)
        Numbers, label indices, and NaN for missing values.
    weights : array of shape (rows,), optional
    class_index : int or None
        The index of the class attribute; by default the last.
    relation : str
    sparse : bool
        Whether to write the rows in ARFF's sparse form, as for sparse ``values``. It changes no
        result.

    Attributes
    ----------
    y : ndarray of shape (rows,)
        The class column, all NaN if there is no class.
    table, rows
        Row i has the features ``table.values[rows[i]]``. Folds and bags share one table,
        which is a ``SparseTable`` if the values were sparse.
    groups, times : ndarray of shape (rows,) or None
        Each row's group and its rank in time, which folds at every depth respect.

    Examples
    --------
    >>> data = Instances([Attribute("size"), Attribute("ripe", "nominal", ("no", "yes"))],
    ...                  [[3.5, 0], [6.0, 1]])
    >>> len(data), data.header.classes
    (2, ('no', 'yes'))
    """

    header: Header
    table: Table
    rows: Ints
    y: Floats
    weights: Floats
    sparse: bool
    groups: Ints | None = None
    times: Ints | None = None
    #: For results that depend on the rows and their order, but not on classes or weights.
    row_cache: OnceCache

    def __init__(
        self,
        attributes: Sequence[Attribute],
        values: ArrayLike | SparseMatrix,
        weights: ArrayLike | None = None,
        class_index: int | None = -1,
        relation: str = "data",
        sparse: bool = False,
    ) -> None:
        matrix = _to_matrix(values)
        if len(matrix.shape) != 2 or matrix.shape[1] != len(attributes):
            raise InputError(
                f"values must have shape (rows, {len(attributes)}), got {matrix.shape}"
            )
        if class_index is None:
            features = matrix if isinstance(matrix, SparseMatrix) else matrix.copy()
            y = np.full(len(matrix), np.nan)
        elif -len(attributes) <= class_index < len(attributes):
            class_index %= len(attributes)
            features, y = split_column(matrix, class_index)
        else:
            raise InputError(
                f"class_index must be below the attribute count ({len(attributes)}), got {class_index}"
            )
        self._set_arrays(Header(relation, tuple(attributes), class_index), features, y, weights)
        self.sparse |= sparse

    @classmethod
    def from_features(
        cls,
        header: Header,
        features: CompactMatrix,
        y: Floats | None = None,
        weights: ArrayLike | None = None,
    ) -> Instances:
        """Create a data set that owns ``features``, the columns other than the class, uncopied."""
        data = cls.__new__(cls)
        y = np.full(len(features), np.nan) if y is None else y
        data._set_arrays(header, features, y, weights)
        return data

    def _set_arrays(
        self, header: Header, features: CompactMatrix, y: Floats, weights: ArrayLike | None
    ) -> None:
        self.header = header
        self.sparse = isinstance(features, SparseMatrix)
        self.row_cache = OnceCache()
        self.table = (SparseTable if self.sparse else Table)(features, header.arity)
        self.rows = np.arange(len(features), dtype=np.int32)
        self.y = np.array(y, float)
        self.weights = np.ones(len(y)) if weights is None else np.array(weights, float)
        # Kernels index by these values without checking them.
        if features.shape != (len(y), len(header.features)) or self.weights.shape != y.shape:
            raise InputError("the features, classes and weights differ in shape")
        if weights is not None and not np.all((self.weights >= 0) & (self.weights < 1e100)):
            raise InputError("a row weight is negative, missing or beyond 1e100")
        if header.kinds - {"numeric", "date"}:
            _check_labels(header.features, self.table.matrix)
        if header.class_index is not None:
            _check_labels([header.class_attribute], self.y[:, None])

    def _copy_with(self, **fields: Any) -> Instances:
        data = Instances.__new__(Instances)
        data.__dict__.update(self.__dict__, **fields)
        return data

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<Instances {self.relation!r}: {len(self)} rows, {len(self.attributes)} attributes>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Only this view's rows: a pickled model must not carry the rest of its table.
        arguments = self.header, self.compact_features, self.y, self.weights
        return Instances.from_features, arguments, {"groups": self.groups, "times": self.times}

    @property
    def attributes(self) -> tuple[Attribute, ...]:
        return self.header.attributes

    @property
    def relation(self) -> str:
        return self.header.relation

    @property
    def class_count(self) -> int:
        """The number of classes, and 0 for a numeric class."""
        return len(self.header.classes)

    @property
    def has_sparse_table(self) -> bool:
        return isinstance(self.table, SparseTable)

    @property
    def compact_features(self) -> CompactMatrix:
        """A copy of every column but the class, which is sparse if the table is."""
        return self.table.matrix.take(self.rows, 0)

    @property
    def compact_values(self) -> CompactMatrix:
        """A copy of every column, including the class, which is sparse if the table is."""
        if self.header.class_index is None:
            return self.compact_features
        return insert_column(self.compact_features, self.header.class_index, self.y)

    @property
    def sparse_features(self) -> SparseMatrix:
        """A sparse copy of every column but the class."""
        return as_sparse(self.compact_features)

    @property
    def features(self) -> Floats:
        """A dense copy of every column but the class."""
        return as_dense(self.compact_features)

    @property
    def values(self) -> Floats:
        """A dense copy of every column, including the class."""
        return as_dense(self.compact_values)

    @property
    def class_indices(self) -> Ints:
        """Each row's class index, with -1 where the class is missing."""
        return to_class_indices(self.y)

    @property
    def has_equal_weights(self) -> bool:
        return bool(np.all(self.weights == self.weights[:1]))

    @property
    def known_weight(self) -> float:
        """The weight of the rows that have a class, summed from first to last."""
        return count_labeled_rows(self.y, self.weights)[1]

    def sum_class_weights(self) -> Floats:
        totals = np.bincount(self.class_indices + 1, self.weights, self.class_count + 1)
        return totals[1:].astype(float)

    def take(self, indices: np.ndarray | slice) -> Instances:
        """Return the rows at ``indices`` (or under a mask), in that order, sharing this table."""
        if not isinstance(indices, np.ndarray) or indices.dtype != np.int32:
            indices = np.arange(len(self), dtype=np.int32)[indices]
        rows, y, weights = take_rows(self.rows, self.y, self.weights, indices)
        subset = self._copy_with(rows=rows, y=y, weights=weights, row_cache=OnceCache())
        if self.groups is not None:
            subset.groups = self.groups[indices]
        if self.times is not None:
            subset.times = self.times[indices]
        return subset

    def select_attributes(self, indices: Sequence[int]) -> Instances:
        """Return the attributes at ``indices``, in that order, sharing this table's ranks.

        The result has no class unless ``indices`` lists it, which it may do only once.
        """
        old_index = self.header.class_index
        header = Header(
            self.relation,
            tuple(self.attributes[index] for index in indices),
            indices.index(old_index) if old_index in indices else None,
        )
        data = self
        if len(self) * _MAX_VIEW_OVERHEAD < self.table.row_count:
            data = self.with_features(self.header, self.compact_features)
        return data._copy_with(
            header=header,
            table=data.table.select_columns(self.header.to_feature_indices(indices)),
            y=np.full(len(self), np.nan) if header.class_index is None else self.y,
            sparse=self.sparse,
            row_cache=OnceCache(),
        )

    def drop_unlabeled(self) -> Instances:
        """Return the rows whose class is known."""
        if count_labeled_rows(self.y, self.weights)[0] == len(self):
            return self
        return self.take(~np.isnan(self.y))

    def sort_by_table_row(self) -> Instances:
        order = self.row_cache.get_or_compute(
            "table order", lambda: sort_by_table_row(self.rows, self.table.row_count)
        )
        return self.take(order)

    def with_weights(self, weights: Floats) -> Instances:
        return self._copy_with(weights=weights)

    def with_fold_keys(self, groups: Ints | None, times: Ints | None) -> Instances:
        """Return the same rows with these ``groups`` and ``times``."""
        return self._copy_with(groups=groups, times=times)

    def with_features(self, header: Header, features: CompactMatrix) -> Instances:
        """Return the same classes, weights, groups and times, with other features."""
        data = Instances.from_features(header, features, self.y, self.weights)
        return data.with_fold_keys(self.groups, self.times)

    def with_target(self, attribute: Attribute, y: Floats) -> Instances:
        """Return the same features with another class column."""
        if self.header.class_index is not None and attribute is self.header.class_attribute:
            return self._copy_with(y=y)
        attributes = tuple(
            attribute if index == self.header.class_index else old
            for index, old in enumerate(self.attributes)
        )
        return self._copy_with(header=replace(self.header, attributes=attributes), y=y)

    def with_missing_class(self, header: Header) -> Instances:
        """Return the same features with the class attribute of ``header``, and every class missing."""
        index, features = header.class_index, self.header.features
        attributes = (*features[:index], header.class_attribute, *features[index:])
        y = np.full(len(self), np.nan)
        return self._copy_with(header=replace(header, attributes=attributes), y=y)

    def with_string_attributes(self, indices: Sequence[int]) -> Instances:
        """Return the same values, with the nominal attributes at ``indices`` as strings."""
        attributes = list(self.attributes)
        for index in indices:
            attributes[index] = replace(attributes[index], kind="string")
        return self._copy_with(header=replace(self.header, attributes=tuple(attributes)))

    def with_relation(self, relation: str) -> Instances:
        return self._copy_with(header=replace(self.header, relation=relation))

    def with_class(self, class_index: int | None) -> Instances:
        """Return the same columns with another attribute, or none, as the class."""
        if class_index == self.header.class_index:
            return self
        data = Instances(
            self.attributes,
            self.compact_values,
            self.weights,
            class_index,
            self.relation,
            self.sparse,
        )
        return data.with_fold_keys(self.groups, self.times)

    def format_row(self, index: int) -> str:
        """Return one row as dense ARFF, without its weight."""
        row = as_dense(self.table.matrix.take([self.rows[index]], 0))[0]
        class_index = self.header.class_index
        if class_index is not None:
            row = np.concatenate([row[:class_index], self.y[index : index + 1], row[class_index:]])
        numbers = format_numbers(row, 6, Attribute("").format_token)
        cells = zip(self.attributes, numbers, row.tolist(), strict=True)
        return ",".join(
            [text if a.kind == "numeric" else a.format_token(value) for a, text, value in cells]
        )

    def to_pandas(self) -> pandas.DataFrame:
        """Return a frame of every column, with nominal ones as categories."""
        return make_pandas_frame(self.attributes, self.values)

    @staticmethod
    def from_pandas(
        frame: Any, class_column: int | str | None = None, class_type: ClassType | None = None
    ) -> Instances:
        """Convert a pandas, polars or Arrow frame that includes the class.

        Parameters
        ----------
        frame : data frame
        class_column : int or str, optional
            A name, or an index from 0. By default the last column.
        class_type : {"nominal", "numeric"}, optional
            By default a small set of whole numbers is nominal, and measurements are numeric.
        """
        attributes, values, class_index = convert_frame(frame, class_column, class_type)
        return Instances(attributes, values, class_index=class_index)

    def to_liac(self) -> dict[str, Any]:
        """Return the dict that liac-arff's ``dump`` takes."""
        return make_liac_dict(self.header, self.values, self.weights)

    @staticmethod
    def from_liac(content: dict[str, Any]) -> Instances:
        """Convert the dict that liac-arff's ``load`` returns."""
        return Instances(*convert_liac_dict(content), relation=content.get("relation", "data"))


def _to_matrix(values: ArrayLike | SparseMatrix) -> CompactMatrix:
    if isinstance(values, SparseMatrix):
        return values
    if hasattr(values, "tocsr") and np.ndim(values) == 2:
        return SparseMatrix.from_scipy(values)
    return np.asarray(values, float)


def _find_invalid_sparse_column(matrix: SparseMatrix, sizes: Ints) -> int:
    values, limits = matrix.values, sizes[matrix.columns]
    is_invalid = (limits >= 0) & ((values < 0) | (values >= limits) | (values > np.floor(values)))
    invalid = np.append(matrix.columns[is_invalid], np.flatnonzero(matrix.has_zeros & (sizes == 0)))
    return int(invalid[0]) if len(invalid) else -1


def _check_labels(attributes: Sequence[Attribute], matrix: CompactMatrix) -> None:
    sizes = np.array([-1 if a.is_number else len(a.labels) for a in attributes], np.int32)
    if isinstance(matrix, SparseMatrix):
        column = _find_invalid_sparse_column(matrix, sizes)
    else:
        column = find_invalid_label_column(matrix, sizes)
    if column >= 0:
        name = attributes[column].name
        raise InputError(f"attribute {name} holds a value that is not a label's index")


def _restore_instances(
    header: Header, compact_features: CompactMatrix, y: Floats, weights: Floats
) -> Instances:
    return Instances.from_features(header, compact_features, y, weights)


register_stored_type(
    "Instances",
    Instances,
    {"header": "header", "features": "compact_features", "y": "y", "weights": "weights"},
    factory=_restore_instances,
)
