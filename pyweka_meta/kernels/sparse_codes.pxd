cimport cython

@cython.final
cdef class SparseCodes:
    cdef long long[::1] row_starts, column_starts
    cdef int[::1] columns, codes, rows_by_column, codes_by_column, zero_codes, dense_column
    cdef int* load_column(self, int column, const int* rows, const int* positions, Py_ssize_t count) noexcept nogil
    cdef int find_code(self, int row, int column) noexcept nogil

@cython.final
cdef class NodeColumns:
    cdef SparseCodes table
    cdef int[::1] rows, touched_columns
    cdef long long[::1] counts, cursors, entries
    cdef double[::1] weights
    cdef Py_ssize_t touched_count
    cdef void count_entries(self, const int* positions, const double* weights, Py_ssize_t count) noexcept nogil
    cdef void gather_entries(self, const int* positions, Py_ssize_t count, const int* columns, int column_count) noexcept nogil
