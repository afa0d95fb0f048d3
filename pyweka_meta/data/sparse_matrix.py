"""A sparse matrix that needs no scipy, and the operations that it shares with a dense array."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from scipy.sparse import csr_array

from pyweka_meta.data.arrays import Bools, Floats, Ints
from pyweka_meta.runtime.memory_limit import check_table_size
from pyweka_meta.serialization.stored import require_valid, stored

type Offsets = NDArray[np.int64]
type CompactMatrix = Floats | SparseMatrix

#: A narrower matrix is held dense, whatever its number of zeros.
MIN_SPARSE_WIDTH = 64


def to_offsets(counts: ArrayLike) -> Offsets:
    """Return the start of each consecutive run of ``counts`` items, followed by their total."""
    return np.cumulative_sum(np.asarray(counts, np.int64), include_initial=True)


@stored("SparseMatrix")
class SparseMatrix:
    """An immutable matrix in compressed sparse row (CSR) format.

    Attributes
    ----------
    values : ndarray of shape (entries,)
        Every value but 0. NaN and -0 are entries, so ``to_dense`` restores every bit.
    columns : ndarray of shape (entries,)
        Ascending within a row.
    row_starts : ndarray of shape (rows + 1,)
        Row i has the entries from ``row_starts[i]`` to ``row_starts[i + 1]``.
    column_count : int

    Examples
    --------
    >>> matrix = SparseMatrix.from_dense(np.array([[0.0, 2.0], [3.0, 0.0]]))
    >>> matrix.take([1], 0).to_dense().tolist()
    [[3.0, 0.0]]
    """

    values: Floats
    columns: Ints
    row_starts: Offsets
    column_count: int

    @classmethod
    def from_entries(
        cls, values: Floats, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]
    ) -> SparseMatrix:
        """Create a matrix from entries in any order, at most one a cell. Zeros are dropped."""
        keys = rows.astype(np.int64) * shape[1] + columns
        order: Any = slice(None) if np.all(keys[1:] > keys[:-1]) else keys.argsort(kind="stable")
        del keys
        values, rows, columns = np.ascontiguousarray(values[order]), rows[order], columns[order]
        if not (is_stored := values.view(np.int64) != 0).all():
            values, rows, columns = values[is_stored], rows[is_stored], columns[is_stored]
        row_starts = to_offsets(np.bincount(rows, minlength=shape[0]))
        return cls(values, np.ascontiguousarray(columns, np.int32), row_starts, shape[1])

    @classmethod
    def make_zeros(cls, row_count: int, column_count: int) -> SparseMatrix:
        row_starts = np.zeros(row_count + 1, np.int64)
        return cls(np.empty(0), np.empty(0, np.int32), row_starts, column_count)

    @classmethod
    def from_dense(cls, array: Floats) -> SparseMatrix:
        rows, columns = np.nonzero(array.view(np.int64))
        return cls.from_entries(array[rows, columns], rows, columns, array.shape)

    @classmethod
    def from_scipy(cls, matrix: Any) -> SparseMatrix:
        """Copy a two-dimensional scipy matrix of any format, summing duplicate entries."""
        copy = csr_array(matrix, copy=True)
        copy.check_format(full_check=True)
        copy.sum_duplicates()
        copy.eliminate_zeros()
        values, columns = np.asarray(copy.data, float), np.asarray(copy.indices, np.int32)
        return cls(values, columns, np.asarray(copy.indptr, np.int64), copy.shape[1])

    @classmethod
    def stack_rows(cls, parts: Sequence[SparseMatrix]) -> SparseMatrix:
        """Return the rows of one or more matrices of equal width."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.columns for part in parts]),
            to_offsets(np.concatenate([np.diff(part.row_starts) for part in parts])),
            parts[0].column_count,
        )

    def __len__(self) -> int:
        return len(self.row_starts) - 1

    def __reduce__(self) -> tuple[Any, ...]:
        fields = self.values, self.columns, self.row_starts, self.column_count
        return _restore_matrix, fields

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.column_count

    @property
    def entry_rows(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.row_starts))

    @property
    def has_zeros(self) -> Bools:
        """Whether each column has a row without an entry."""
        return np.bincount(self.columns, minlength=self.column_count) < len(self)

    @cached_property
    def transposed(self) -> SparseMatrix:
        """The transpose, whose rows list this matrix's columns (CSC format)."""
        # numpy sorts 16-bit keys by radix.
        order = self.columns.astype(np.min_scalar_type(self.column_count)).argsort(kind="stable")
        starts = to_offsets(np.bincount(self.columns, minlength=self.column_count))
        return SparseMatrix(self.values[order], self.entry_rows[order], starts, len(self))

    def to_dense(self) -> Floats:
        """Return a new array, or raise InputError if it would exceed the memory limit."""
        check_table_size(*self.shape, "a step that cannot read sparse data")
        array = np.zeros(self.shape)
        array[self.entry_rows, self.columns] = self.values
        return array

    def iter_dense_columns(self, indices: np.ndarray) -> Iterator[tuple[np.ndarray, Floats]]:
        """Yield runs of ``indices`` with their dense columns, a few megabytes at a time."""
        block_size = 2**20 // (len(self) + 1) + 1
        for start in range(0, len(indices), block_size):
            block = indices[start : start + block_size]
            yield block, np.ascontiguousarray(self.transposed.take(block, 0).to_dense().T)

    def compute_ranges(self) -> Floats:
        """Return each column's least and greatest known value, or else inf and -inf."""
        ranges = np.where(self.has_zeros, 0, [[np.inf], [-np.inf]])
        np.fmin.at(ranges[0], self.columns, self.values)
        np.fmax.at(ranges[1], self.columns, self.values)
        return ranges

    def to_scipy(self) -> csr_array:
        """Return a copy, with the 32-bit indices that most of scikit-learn requires."""
        index_type = np.int32 if len(self.values) < 2**31 else np.int64
        arrays = self.values, self.columns, self.row_starts.astype(index_type)
        return csr_array(arrays, self.shape, copy=True)

    def take(self, indices: ArrayLike, axis: int) -> SparseMatrix:
        """Return the rows (``axis=0``) or columns at the non-negative ``indices``, as numpy does."""
        indices = np.asarray(indices, np.intp)
        if axis == 0:
            starts = self.row_starts[indices]
            counts = self.row_starts[indices + 1] - starts
            row_starts = to_offsets(counts)
            entries = np.repeat(starts - row_starts[:-1], counts)
            entries += np.arange(len(entries))
            values, columns = self.values[entries], self.columns[entries]
            return SparseMatrix(values, columns, row_starts, self.column_count)
        if np.any(indices[1:] <= indices[:-1]):
            part = self.transposed.take(indices, 0)
            return self.from_entries(part.values, part.columns, part.entry_rows, part.shape[::-1])
        new_columns = np.full(self.column_count, -1, np.int32)
        new_columns[indices] = np.arange(len(indices))
        columns = new_columns[self.columns]
        kept = np.flatnonzero(columns >= 0)
        row_starts = kept.searchsorted(self.row_starts).astype(np.int64)
        return SparseMatrix(self.values[kept], columns[kept], row_starts, len(indices))

    def validate_fields(self) -> None:
        starts, columns = self.row_starts, self.columns
        require_valid(
            starts.ndim == 1 and len(starts) and starts[0] == 0 and np.all(np.diff(starts) >= 0),
            "row_starts must ascend from 0",
        )
        require_valid(
            self.values.shape == columns.shape == (starts[-1],),
            "values and columns must have one item an entry",
        )
        require_valid(
            np.all((columns >= 0) & (columns < self.column_count)),
            "columns must be below column_count",
        )
        require_valid(
            np.all((np.diff(columns) > 0) | (np.diff(self.entry_rows) > 0)),
            "columns must ascend within a row",
        )


def _restore_matrix(
    values: Floats, columns: Ints, row_starts: Offsets, column_count: int
) -> SparseMatrix:
    # joblib maps large arrays read-only, which the kernels would reject.
    arrays: list[Any] = [
        np.require(a, requirements=["W", "E"]) for a in (values, columns, row_starts)
    ]
    return SparseMatrix(arrays[0], arrays[1], arrays[2], column_count)


def as_dense(matrix: CompactMatrix) -> Floats:
    return matrix.to_dense() if isinstance(matrix, SparseMatrix) else matrix


def as_sparse(matrix: CompactMatrix) -> SparseMatrix:
    return matrix if isinstance(matrix, SparseMatrix) else SparseMatrix.from_dense(matrix)


def copy_column(matrix: CompactMatrix, index: int) -> Floats:
    """Return one column as a new dense array."""
    if not isinstance(matrix, SparseMatrix):
        return matrix[:, index].copy()
    by_column, column = matrix.transposed, np.zeros(len(matrix))
    entries = slice(*by_column.row_starts[index : index + 2])
    column[by_column.columns[entries]] = by_column.values[entries]
    return column


def split_column(matrix: CompactMatrix, index: int) -> tuple[CompactMatrix, Floats]:
    """Return a copy of the other columns, and the column at ``index``."""
    others = np.delete(np.arange(matrix.shape[1]), index)
    return matrix.take(others, 1), as_dense(matrix.take([index], 1))[:, 0]


def insert_column(matrix: CompactMatrix, index: int, column: Floats) -> CompactMatrix:
    """Return a copy with ``column`` before the column at ``index``."""
    if not isinstance(matrix, SparseMatrix):
        return np.insert(matrix, index, column, 1)
    columns = matrix.columns + (matrix.columns >= index)
    widened = SparseMatrix(matrix.values, columns, matrix.row_starts, matrix.column_count + 1)
    return assign_columns(widened, {index: column})


def assign_columns(matrix: CompactMatrix, columns: Mapping[int, Floats]) -> CompactMatrix:
    """Return ``matrix`` with other values in some columns. A dense one is changed in place."""
    if not isinstance(matrix, SparseMatrix):
        for index, column in columns.items():
            matrix[:, index] = column
        return matrix
    if not columns:
        return matrix
    is_kept = ~np.isin(matrix.columns, list(columns))
    parts = [(matrix.values[is_kept], matrix.entry_rows[is_kept], matrix.columns[is_kept])]
    for index, column in columns.items():
        rows = np.flatnonzero(column.view(np.int64)).astype(np.int32)
        parts.append((column[rows], rows, np.full(len(rows), index, np.int32)))
    values, rows, indices = map(np.concatenate, zip(*parts, strict=True))
    return SparseMatrix.from_entries(values, rows, indices, matrix.shape)


def concatenate_matrices(matrices: Sequence[CompactMatrix], axis: int) -> CompactMatrix:
    """Join matrices as ``np.concatenate`` does. The result is sparse if any of them is."""
    if not any(isinstance(matrix, SparseMatrix) for matrix in matrices):
        return np.concatenate(list(map(as_dense, matrices)), axis)
    parts = list(map(as_sparse, matrices))
    if axis == 0:
        return SparseMatrix.stack_rows(parts)
    offsets = to_offsets([part.column_count for part in parts]).tolist()
    return SparseMatrix.from_entries(
        np.concatenate([part.values for part in parts]),
        np.concatenate([part.entry_rows for part in parts]),
        np.concatenate([part.columns + start for part, start in zip(parts, offsets, strict=False)]),
        (len(parts[0]), offsets[-1]),
    )
