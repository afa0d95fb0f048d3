"""How trees read a table: densely, or by its non-zero entries if it has few."""

from collections.abc import Iterator
from functools import partial
from typing import TypeGuard

import numpy as np

from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sorting import SortedEntries
from pyweka_meta.data.sparse_matrix import Offsets, as_dense, to_offsets
from pyweka_meta.data.table import SparseTable, Table
from pyweka_meta.kernels.sparse_codes import SparseCodes
from pyweka_meta.kernels.tree_partitioner import Partitioner
from pyweka_meta.runtime.parallel import make_blocks

#: Above this fraction of non-zero cells, the dense kernels are faster and need no more memory.
_MAX_SPARSE_DENSITY = 0.25
_MAX_BLOCK_CELLS = 2**20


def is_mostly_zero(table: Table) -> TypeGuard[SparseTable]:
    """Return whether trees grow on the non-zero entries of ``table``."""
    return (
        isinstance(table, SparseTable)
        and len(table.matrix.values) < _MAX_SPARSE_DENSITY * table.cell_count
    )


def _group_codes_by_column(table: SparseTable) -> tuple[Offsets, Ints, Ints]:
    matrix = table.matrix
    order = matrix.columns.argsort(kind="stable")
    starts = to_offsets(np.bincount(matrix.columns, minlength=matrix.column_count))
    return starts, matrix.entry_rows[order], table.sparse_ranks.entry_codes[order]


def create_partitioner(data: Instances, sorted_entries: SortedEntries | None = None) -> Partitioner:
    """Return a partitioner of the rows of ``data``. It modifies ``sorted_entries`` in place."""
    table = data.table
    if not is_mostly_zero(table):
        return Partitioner(table.ranks, table.arity, data.rows, data.weights, sorted_entries)
    entry_codes, zero_codes, distinct, starts = table.sparse_ranks
    by_row = table.matrix.row_starts, table.matrix.columns, entry_codes
    by_column = table.cache.get_or_compute(
        "codes by column", partial(_group_codes_by_column, table)
    )
    ranks = SparseCodes(by_row, by_column, zero_codes), distinct, starts
    return Partitioner(ranks, table.arity, data.rows, data.weights, sorted_entries)


def compute_missing_rates(table: Table) -> Floats:
    """Return the fraction of missing values in each row of ``table``."""
    if isinstance(table, SparseTable):
        counts = np.bincount(
            table.matrix.entry_rows[np.isnan(table.matrix.values)], minlength=table.row_count
        )
    else:
        counts = np.isnan(table.values).sum(1)
    return counts / len(table.arity)


def iter_dense_blocks(data: Instances, columns: Ints) -> Iterator[tuple[Floats, Ints]]:
    """Yield the ascending ``columns`` of consecutive blocks of rows, as a kernel's values and rows."""
    matrix = data.table.matrix
    blocks = make_blocks(len(data), _MAX_BLOCK_CELLS // (len(columns) + 1) + 1)
    for block in blocks or [slice(0)]:
        values = as_dense(matrix.take(data.rows[block], 0).take(columns, 1))
        yield values, np.arange(len(values), dtype=np.int32)
