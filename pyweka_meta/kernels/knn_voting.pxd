cimport cython

@cython.final
cdef class VoteAccumulator:
    cdef double[::1] y, weights, votes, errors, multiplicities
    cdef double[:, :, ::1] predictions
    cdef int[::1] k_values
    cdef int class_count, attribute_count, weighting
    cdef bint squared_distances, squared_error
    cdef double total, default_prediction
    cdef double get_output(self, Py_ssize_t index) noexcept nogil
    cdef void add_neighbors(self, Py_ssize_t query, int* positions, double* distances, Py_ssize_t count) noexcept nogil
    cdef void reset_votes(self) noexcept nogil
    cdef double scale_distance(self, double distance) noexcept nogil
    cdef double compute_vote_factor(self, double scaled_distance) noexcept nogil
    cdef void add_vote(self, int position, double factor) noexcept nogil
    cdef void write_predictions(self, Py_ssize_t query, int* positions, double* distances, Py_ssize_t count) noexcept nogil
    cdef void add_error(self, Py_ssize_t query, int leader, Py_ssize_t start, Py_ssize_t end) noexcept nogil
    cdef bint is_independent_of_k(self, int* positions, Py_ssize_t count) noexcept nogil
    cdef void add_hold_out_errors(self, Py_ssize_t query, int* positions, double* distances, Py_ssize_t count) noexcept nogil
