"""Reads and changes the columns of a data set, without densifying a sparse table."""

from collections.abc import Callable, Iterator

import numpy as np

from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sparse_matrix import CompactMatrix, SparseMatrix, as_dense
from pyweka_meta.runtime.parallel import make_blocks

#: The cells of a sparse table that are dense at one time.
_BLOCK_CELLS = 2**21


def iter_column_blocks(data: Instances, columns: list[int]) -> Iterator[tuple[list[int], Floats]]:
    """Yield blocks of ``columns`` with their values, of shape (rows, columns in the block)."""
    matrix = data.compact_values
    if not isinstance(matrix, SparseMatrix):
        yield columns, matrix.take(np.array(columns, int), 1)
        return
    for block in make_blocks(len(columns), 1 + _BLOCK_CELLS // max(len(data), 1)):
        yield columns[block], matrix.transposed.take(columns[block], 0).to_dense().T.copy()


def map_values(data: Instances, function: Callable[[Floats, np.ndarray], Floats]) -> CompactMatrix:
    """Return ``function(values, column_indices)`` of every cell, the class included.

    The result for a sparse table is sparse if ``function`` maps 0 to 0 in every column.
    """
    matrix, indices = data.compact_values, np.arange(len(data.attributes))
    if not isinstance(matrix, SparseMatrix) or function(np.zeros(len(indices)), indices).any():
        return function(as_dense(matrix), indices)
    values = function(matrix.values, matrix.columns)
    return SparseMatrix.from_entries(values, matrix.entry_rows, matrix.columns, matrix.shape)
