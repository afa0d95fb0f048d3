from pyweka_meta.kernels.tree_partitioner cimport WeightedRows

cdef enum:
    # The statistics of a numeric target: the sums of w * y, w * y * y and w.
    SUM = 0
    SQUARES = 1
    WEIGHT = 2

cdef class Targets:
    cdef int statistic_count
    cdef double count_rows(self, WeightedRows rows, double* counts) noexcept nogil
    cdef double compute_prediction(self, const double* counts, double tolerance) noexcept nogil
    cdef double sum_losses(self, WeightedRows rows, double prediction) noexcept nogil

cdef class ClassTargets(Targets):
    cdef int[::1] labels
    cdef double count_rows(self, WeightedRows rows, double* counts) noexcept nogil
    cdef double sum_losses(self, WeightedRows rows, double prediction) noexcept nogil

cdef class CreditTargets(Targets):
    cdef double[:, ::1] credit
    cdef double count_rows(self, WeightedRows rows, double* counts) noexcept nogil
    cdef double sum_losses(self, WeightedRows rows, double prediction) noexcept nogil

cdef class NumericTargets(Targets):
    cdef double[::1] y
    cdef double count_rows(self, WeightedRows rows, double* counts) noexcept nogil
    cdef double compute_prediction(self, const double* counts, double tolerance) noexcept nogil
    cdef double sum_losses(self, WeightedRows rows, double prediction) noexcept nogil
