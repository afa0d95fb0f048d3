cimport cython

cdef enum:
    LANES = 4

cdef inline double compute_difference(double value, double lower, double upper, double limit) noexcept nogil:
    cdef double to_upper = upper - value, to_lower = value - lower
    cdef double difference = to_upper if to_upper > to_lower else to_lower
    return difference if difference < limit else limit

@cython.final
cdef class DistanceCalculator:
    cdef const double[:, ::1] values, query_values, scaled_values
    cdef int[::1] rows, query_rows, columns, arity
    cdef double[:, ::1] minima, maxima, scratch
    cdef double[::1] minimum, maximum, origin, span, query_lower, query_upper, max_difference
    cdef int distance_kind
    cdef bint normalize
    cdef void set_query_value(self, int column, double x, Py_ssize_t range_index) noexcept nogil
    cdef void set_query(self, Py_ssize_t query) noexcept nogil
    cdef double bound_squared_euclidean(self, double distance) noexcept nogil
    cdef void scale_row(self, int position, Py_ssize_t start, Py_ssize_t end, double* out) noexcept nogil
    cdef void add_differences(self, int* positions, Py_ssize_t count, Py_ssize_t start, Py_ssize_t end, double* distances) noexcept nogil
    cdef void compute_distances(self, int* positions, Py_ssize_t count, double limit, double* distances) noexcept nogil
