cimport cython

@cython.final
cdef class LeastSquares:
    cdef const double[:, ::1] values
    cdef double[::1] weights, y, means, stds, target_products, solution, scratch, coefficients
    cdef double[:, ::1] gram, factor, saved_factor
    cdef int[::1] rows, columns, selected, trial
    cdef int* positions
    cdef Py_ssize_t row_count
    cdef int column_count, selected_count
    cdef bint has_unit_weights
    cdef double ridge, y_mean, y_std, y_square_sum, intercept
    cdef void load_rows(self, int* positions, Py_ssize_t row_count, int column_count) noexcept nogil
    cdef void load_target(self) noexcept nogil
    cdef void factorize_gram(self, int* selected, int count) noexcept nogil
    cdef void downdate_factor(self, int index) noexcept nogil
    cdef void solve_factored(self, int* selected, int count) noexcept nogil
    cdef void try_removal(self, int index) noexcept nogil
    cdef void accept_trial(self) noexcept nogil
    cdef double compute_squared_error(self, int* selected, int count, bint exactly) noexcept nogil
    cdef double get_standardized_size(self, int index) noexcept nogil
    cdef int find_extreme_column(self, double sign) noexcept nogil
    cdef void select_columns(self, int method, bint drop_collinear) noexcept nogil
