"""The feature values of one file, and what its folds and bags compute only once."""

from collections.abc import Buffer, Iterator, Sequence
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from pyweka_meta.data.arrays import Bools, Floats, Ints
from pyweka_meta.data.sparse_matrix import CompactMatrix, SparseMatrix, copy_column, to_offsets
from pyweka_meta.kernels.table_scans import find_oversized_column
from pyweka_meta.runtime.memory_limit import check_table_size
from pyweka_meta.runtime.once_cache import OnceCache
from pyweka_meta.runtime.parallel import make_blocks, map_parallel

#: Up to this many cells, a sparse table has the same key as its dense copy.
_MAX_DENSE_KEY_SIZE = 2**31


class Ranks(NamedTuple):
    """The sorted columns.

    ``codes[a, row]`` is the rank of a value among column a's distinct values, which are
    ``distinct[starts[a]:starts[a + 1]]``. A missing value has the rank after the last.
    The distinct values of a nominal column are the indices of all its labels.
    """

    codes: Ints
    distinct: Floats
    starts: np.ndarray


class SparseRanks(NamedTuple):
    """``Ranks`` without a code for each zero."""

    #: The code of each entry of ``SparseTable.matrix``.
    entry_codes: Ints
    #: For each column, the code of 0, which is arbitrary if every row has an entry.
    zero_codes: Ints
    distinct: Floats
    starts: np.ndarray


class Table:
    """An immutable matrix of shape (rows, features), which many ``Instances`` view."""

    #: The caller's own frame or array, row for row, for external estimators. See ``data.source``.
    source: Any = None
    #: The values as they are stored. Unlike ``values``, reading this never densifies.
    matrix: CompactMatrix

    def __init__(self, values: CompactMatrix, arity: Ints) -> None:
        is_sparse = isinstance(values, SparseMatrix)
        self.matrix = values if is_sparse else np.ascontiguousarray(values, float)
        self.arity = arity
        self.cache = OnceCache()

    @property
    def values(self) -> Floats:
        """The dense array. A sparse table makes it on first use, within the memory limit."""
        if isinstance(self.matrix, SparseMatrix):
            return self.cache.get_or_compute("dense values", self.matrix.to_dense)
        return self.matrix

    @property
    def row_count(self) -> int:
        return len(self.matrix)

    @property
    def cell_count(self) -> int:
        return len(self.matrix) * len(self.arity)

    @property
    def has_missing(self) -> Bools:
        """Whether each column has a missing value."""
        return self.cache.get_or_compute("missing", self._find_missing_columns)

    def _find_missing_columns(self) -> Bools:
        return np.isnan(self.values).any(0)

    def find_oversized_column(self, limit: float) -> int:
        """Return a column with a value whose magnitude exceeds ``limit``, or -1."""
        return find_oversized_column(self.values, limit)

    def iter_key_buffers(self) -> Iterator[Buffer]:
        """Yield the bytes that identify the values in a result store."""
        yield np.ascontiguousarray(self.values, "<f8").reshape(-1).data

    @property
    def ranks(self) -> Ranks:
        return self.cache.get_or_compute("ranks", self._compute_ranks)

    def select_columns(self, columns: Sequence[int]) -> Table:
        """Return a table of the same rows with only ``columns``, which reuses this table's ranks.

        Callers that select the same columns at the same time share one table, and so its cache.
        """
        key = tuple(columns)
        if key == tuple(range(len(self.arity))) and self.source is None:
            return self
        subsets: WeakValueDictionary[tuple[int, ...], Table] = self.cache.get_or_compute(
            "column subsets", WeakValueDictionary
        )
        return subsets.get(key) or subsets.setdefault(key, self._make_subset(key))

    def _make_subset(self, columns: tuple[int, ...]) -> Table:
        return _ColumnSubset(self, columns)

    def get_column_ranks(self, column: int) -> tuple[Ints, Floats]:
        """Return one column's codes and distinct values, without sorting the other columns."""
        if "ranks" in self.cache.values:
            codes, distinct, starts = self.ranks
            return codes[column], distinct[starts[column] : starts[column + 1]]
        return self.cache.get_or_compute(("ranks", column), lambda: self._rank_column(column))

    def _rank_column(self, column: int) -> tuple[Ints, Floats]:
        values, arity = copy_column(self.matrix, column), self.arity[column]
        known = ~np.isnan(values)
        if arity:
            return np.where(known, values, arity).astype(np.int32), np.arange(arity, dtype=float)
        distinct, ranks = np.unique(values[known], return_inverse=True)
        # 0 and -0 are one value, which Weka prints as it first appears.
        distinct[distinct == 0] = values[values == 0][:1]
        codes = np.full(len(values), len(distinct), np.int32)
        codes[known] = ranks
        return codes, distinct

    def _compute_ranks(self) -> Ranks:
        codes = np.empty(self.values.shape[::-1], np.int32)

        def fill_codes(column: int) -> Floats:
            codes[column], distinct = self._rank_column(column)
            return distinct

        columns = map_parallel(fill_codes, range(len(codes)), worthwhile=len(self.values) > 10_000)
        starts = np.cumsum([0, *map(len, columns)], dtype=np.int64)
        # The extra entry lets a kernel read the "value" of the last column's missing rank.
        return Ranks(codes, np.concatenate([*columns, [np.nan]]), starts)


class SparseTable(Table):
    """A table that stores only its non-zero values. Every result equals that of its dense copy."""

    matrix: SparseMatrix

    @property
    def sparse_ranks(self) -> SparseRanks:
        return self.cache.get_or_compute("sparse ranks", self._compute_sparse_ranks)

    def _find_missing_columns(self) -> Bools:
        has_missing = np.zeros(len(self.arity), bool)
        has_missing[self.matrix.columns[np.isnan(self.matrix.values)]] = True
        return has_missing

    def find_oversized_column(self, limit: float) -> int:
        entry = find_oversized_column(self.matrix.values[None], limit)
        return -1 if entry < 0 else int(self.matrix.columns[entry])

    def iter_key_buffers(self) -> Iterator[Buffer]:
        matrix = self.matrix
        if self.cell_count > _MAX_DENSE_KEY_SIZE:
            yield np.ascontiguousarray(matrix.row_starts, "<i8").data
            yield np.ascontiguousarray(matrix.columns, "<i4").data
            yield np.ascontiguousarray(matrix.values, "<f8").data
            return
        rows = np.arange(len(matrix))
        for block in make_blocks(len(matrix), 2**18 // (matrix.column_count + 1) + 1):
            yield from Table(matrix.take(rows[block], 0).to_dense(), self.arity).iter_key_buffers()

    def _make_subset(self, columns: tuple[int, ...]) -> Table:
        return SparseTable(self.matrix.take(columns, 1), self.arity[np.array(columns, np.intp)])

    def _compute_sparse_ranks(self) -> SparseRanks:
        matrix, arity = self.matrix, self.arity
        is_known = ~np.isnan(matrix.values)
        # Rank the entries together with one 0 for each column that has any, and with every label.
        extra_counts = np.maximum(arity, matrix.has_zeros)
        extra_starts = to_offsets(extra_counts)
        extra_columns = np.repeat(np.arange(len(arity)), extra_counts)
        extra_values = np.arange(len(extra_columns)) - extra_starts[extra_columns]
        columns = np.concatenate([extra_columns, matrix.columns[is_known]])
        values = np.concatenate([extra_values, matrix.values[is_known]])
        order = np.lexsort((values, columns))
        is_first = np.ones(len(order), bool)
        is_first[1:] = (np.diff(columns[order]) != 0) | (values[order[1:]] != values[order[:-1]])
        distinct = np.append(values[order[is_first]], np.nan)
        starts = to_offsets(np.bincount(columns[order[is_first]], minlength=len(arity)))
        codes = np.zeros(len(order) + 1, np.int32)
        codes[order] = is_first.cumsum() - 1 - starts[columns[order]]
        entry_codes = np.diff(starts).astype(np.int32)[matrix.columns]
        entry_codes[is_known] = codes[len(extra_columns) : -1]
        for column in np.unique(matrix.columns[matrix.values == 0]).tolist():
            distinct[starts[column] : starts[column + 1]] = self._rank_column(column)[1]
        zero_codes = np.where(extra_counts > 0, codes[extra_starts[:-1]], 0)
        return SparseRanks(entry_codes, zero_codes, distinct, starts)

    def _compute_ranks(self) -> Ranks:
        check_table_size(*self.matrix.shape, "a step that cannot read sparse data")
        entry_codes, zero_codes, distinct, starts = self.sparse_ranks
        codes = np.zeros(self.matrix.shape[::-1], np.int32)
        codes[zero_codes > 0] = zero_codes[zero_codes > 0, None]
        codes[self.matrix.columns, self.matrix.entry_rows] = entry_codes
        return Ranks(codes, distinct, starts)


class _ColumnSubset(Table):
    """Some columns of ``parent``. The values are gathered, since kernels read contiguous rows."""

    def __init__(self, parent: Table, columns: tuple[int, ...]) -> None:
        indices = np.array(columns, np.intp)
        super().__init__(parent.values.take(indices, 1), parent.arity[indices])
        self._parent, self._columns = parent, columns

    def _rank_column(self, column: int) -> tuple[Ints, Floats]:
        return self._parent.get_column_ranks(self._columns[column])
