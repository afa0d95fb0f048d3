"""Gives the tree kernels the ranks of a sparse table, at a cost in its non-zero entries."""

import cython
import numpy as np
from cython.cimports.pyweka_meta.kernels.sorting import pack_entry


@cython.final
@cython.cclass
class SparseCodes:
    """The rank of every cell of a sparse table. It has scratch space, so threads cannot share it.

    Parameters
    ----------
    by_row, by_column : (starts, indices, codes)
        The ranks of the non-zero entries, in CSR and in CSC format.
    zero_codes : array of shape (columns,)
        The rank of 0 in each column.
    """

    def __init__(self, by_row: object, by_column: object, zero_codes: cython.int[::1]) -> None:
        self.row_starts, self.columns, self.codes = by_row
        self.column_starts, self.rows_by_column, self.codes_by_column = by_column
        self.zero_codes = zero_codes
        self.dense_column = np.empty(self.row_starts.shape[0], np.int32)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def load_column(
        self,
        column: cython.int,
        rows: cython.p_const_int,
        positions: cython.p_const_int,
        count: cython.Py_ssize_t,
    ) -> cython.p_int:
        """Return a column's ranks by table row, valid for ``rows[positions[:count]]`` only.

        If ``positions`` is NULL, they are valid for ``rows[:count]``.
        """
        dense, zero_code = cython.address(self.dense_column[0]), self.zero_codes[column]
        start, end = self.column_starts[column], self.column_starts[column + 1]
        # A binary search in a row costs about as much as scattering 16 entries.
        search_rows: cython.bint = 16 * count < end - start
        for i in range(count):
            row = rows[positions[i] if positions else i]
            dense[row] = self.find_code(row, column) if search_rows else zero_code
        for entry in range(start, start if search_rows else end):
            dense[self.rows_by_column[entry]] = self.codes_by_column[entry]
        return dense

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_code(self, row: cython.int, column: cython.int) -> cython.int:
        low, high = self.row_starts[row], self.row_starts[row + 1]
        while low < high:
            middle = low + (high - low) // 2
            if self.columns[middle] == column:
                return self.codes[middle]
            if self.columns[middle] < column:
                low = middle + 1
            else:
                high = middle
        return self.zero_codes[column]


@cython.final
@cython.cclass
class NodeColumns:
    """Groups the non-zero entries of one node's rows by column. A position indexes ``rows``."""

    def __init__(self, table: SparseCodes, rows: cython.int[::1]) -> None:
        self.table, self.rows = table, rows
        column_count = table.zero_codes.shape[0]
        self.touched_columns = np.empty(column_count + 1, np.int32)
        self.counts, self.weights = np.zeros(column_count, np.int64), np.zeros(column_count)
        self.cursors = np.full(column_count, -1, np.int64)
        entry_count: cython.Py_ssize_t = 0
        for i in range(rows.shape[0]):
            entry_count += table.row_starts[rows[i] + 1] - table.row_starts[rows[i]]
        self.entries = np.empty(entry_count + 1, np.int64)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def count_entries(
        self,
        positions: cython.p_const_int,
        weights: cython.p_const_double,
        count: cython.Py_ssize_t,
    ) -> cython.void:
        """Set each column's ``counts`` and ``weights``, and list those with entries."""
        for i in range(self.touched_count):
            column = self.touched_columns[i]
            self.counts[column], self.weights[column], self.cursors[column] = 0, 0, -1
        touched_count: cython.Py_ssize_t = 0
        for i in range(count):
            row, weight = self.rows[positions[i]], weights[i]
            for entry in range(self.table.row_starts[row], self.table.row_starts[row + 1]):
                column = self.touched_columns[touched_count] = self.table.columns[entry]
                touched_count += self.counts[column] == 0
                self.counts[column] += 1
                self.weights[column] += weight
        self.touched_count = touched_count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def gather_entries(
        self,
        positions: cython.p_const_int,
        count: cython.Py_ssize_t,
        columns: cython.p_const_int,
        column_count: cython.int,
    ) -> cython.void:
        """Fill ``entries`` with the counted entries of ``columns``, one column after another."""
        start: cython.Py_ssize_t = 0
        for j in range(column_count):
            if self.counts[columns[j]]:
                self.cursors[columns[j]] = start
                start += self.counts[columns[j]]
        for i in range(count if start else 0):
            row = self.rows[positions[i]]
            for entry in range(self.table.row_starts[row], self.table.row_starts[row + 1]):
                index = self.cursors[self.table.columns[entry]]
                if index >= 0:
                    self.entries[index] = pack_entry(self.table.codes[entry], positions[i])
                    self.cursors[self.table.columns[entry]] = index + 1
