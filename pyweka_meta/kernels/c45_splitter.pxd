cimport cython
from pyweka_meta.kernels.c45_criteria cimport C45Criterion, CutSearch
from pyweka_meta.kernels.nodes cimport NodeBuffer
from pyweka_meta.kernels.sparse_codes cimport NodeColumns
from pyweka_meta.kernels.tree_partitioner cimport Partitioner, Segment

# One attribute's best split. The gain is NaN if it has none.
cdef struct Candidate:
    double gain, gain_ratio
    # The ranks on the two sides of a numeric cut. A binary nominal test has its label in low_rank.
    int low_rank, high_rank
    bint is_averaged, has_presence

@cython.final
cdef class C45Splitter:
    cdef Partitioner partitioner
    cdef C45Criterion criterion
    cdef double min_weight, node_weight
    cdef bint binary_splits, use_mdl, move_thresholds
    cdef int column_count, evaluated_count
    # The columns that have a candidate at the current node, in ascending order.
    cdef int[::1] evaluated_columns
    # Only for a sparse table.
    cdef NodeColumns node_columns
    cdef long long[:, ::1] column_keys
    cdef int[::1] list_of_column, first_cell, training_rows
    cdef int[:, ::1] cells
    cdef double[::1] histograms
    cdef unsigned char[::1] is_present
    cdef Candidate* candidates
    cdef bint can_split(self, NodeBuffer nodes, int node) noexcept nogil
    cdef int split_node(self, NodeBuffer nodes, Segment segment) except -1 nogil
    cdef void load_node(self, NodeBuffer nodes, Segment segment) noexcept nogil
    cdef int select_column(self) noexcept nogil
    cdef void evaluate_column(self, int column, Segment segment) noexcept nogil
    cdef void evaluate_sparse_columns(self, Segment segment) noexcept nogil
    cdef void evaluate_sparse_column(self, int column, long long* entries, Py_ssize_t count, Py_ssize_t zero_count) noexcept nogil
    cdef CutSearch search_sparse(self, CutSearch search, int column, long long* entries, Py_ssize_t count) noexcept nogil
    cdef Py_ssize_t subtract_missing_rows(self, long long* entries, Py_ssize_t count, int missing_rank) noexcept nogil
    cdef void evaluate_nominal(self, int column, double known_weight) noexcept nogil
    cdef double compute_min_side(self, double known_weight) noexcept nogil
    cdef void evaluate_multiway(self, int column, double known_weight) noexcept nogil
    cdef void evaluate_binary(self, int column, double known_weight) noexcept nogil
    cdef void evaluate_numeric(self, int column, double known_weight, long long* entries, Py_ssize_t count, Py_ssize_t zero_count) noexcept nogil
    cdef CutSearch search_histogram(self, CutSearch search, int column) noexcept nogil
    cdef double compute_gain_ratio(self, double gain, double branch_terms, double known_weight) noexcept nogil
    cdef double select_threshold(self, int column) noexcept nogil
