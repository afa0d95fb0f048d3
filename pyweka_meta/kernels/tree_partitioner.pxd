cimport cython
from pyweka_meta.kernels.nodes cimport NodeBuffer
from pyweka_meta.kernels.sparse_codes cimport SparseCodes

cdef struct Segment:
    int node, depth
    # The node's rows are at start:end. The arrays are unused from free_start on.
    Py_ssize_t start, end, free_start

cdef struct WeightedRows:
    int* positions
    double* weights
    Py_ssize_t count

@cython.final
cdef class SegmentStack:
    cdef Segment* items
    cdef Py_ssize_t size, capacity
    cdef int push_segment(self, Segment segment) except -1 nogil
    cdef Segment pop_segment(self) noexcept nogil

@cython.final
cdef class Partitioner:
    cdef int[:, ::1] codes
    cdef SparseCodes sparse_codes
    cdef double[::1] distinct
    cdef long long[::1] value_starts
    cdef int[::1] rows, arity, positions, branch_of_row
    cdef double[::1] weights, scratch_weights, branch_weights, shares
    cdef long long[:, ::1] sorted_entries
    cdef long long[::1] scratch, starts, sizes, cursors
    cdef Py_ssize_t row_count, missing_count, unchecked_work
    cdef int branch_count
    cdef double known_weight, sampling_point
    cdef Segment get_root(self) noexcept nogil
    cdef Segment get_child(self, Segment parent, NodeBuffer nodes, int branch) noexcept nogil
    cdef WeightedRows get_rows(self, Segment segment) noexcept nogil
    cdef int* get_codes(self, int column, Segment segment) noexcept nogil
    cdef void sort_rows_like_weka(self, Segment segment, int column, long long* entries) noexcept nogil
    cdef int reserve_rows(self, Py_ssize_t size) except -1 nogil
    cdef int route_rows(self, Segment segment, NodeBuffer nodes) except -1 nogil
    cdef void route_binary(self, Segment segment, int column, int low, int high) noexcept nogil
    cdef void route_multiway(self, Segment segment, int column, const int* labels) noexcept nogil
    cdef int find_threshold_rank(self, int column, double threshold) noexcept nogil
    cdef void compute_shares(self, Segment segment) noexcept nogil
    cdef void load_shares(self, NodeBuffer nodes, int node) noexcept nogil
    cdef void sample_branches(self, Segment segment, double min_weight) noexcept nogil
    cdef int partition_rows(self, Segment segment, bint keep_parent) except -1 nogil
    cdef void partition_binary(self, Segment segment) noexcept nogil
    cdef void partition_sorted_entries(self, Segment segment) noexcept nogil
    cdef void partition_binary_entries(self, Segment segment, long long* entries) noexcept nogil

cdef inline int get_missing_rank(Partitioner partitioner, int column) noexcept nogil:
    return partitioner.value_starts[column + 1] - partitioner.value_starts[column]

cdef inline double* get_distinct_values(Partitioner partitioner, int column) noexcept nogil:
    return &partitioner.distinct[partitioner.value_starts[column]]
