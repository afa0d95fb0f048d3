from pyweka_meta.kernels.entropy cimport XlogxTable
from pyweka_meta.kernels.tree_partitioner cimport WeightedRows
from pyweka_meta.kernels.tree_targets cimport Targets

cdef enum:
    # One more than the greatest number of buckets in select_cut_range.
    MAX_BOUNDARIES = 257

# Rows as the packed entries of sorting.pxd.
cdef struct Entries:
    long long* items
    Py_ssize_t count

cdef class GainCriterion:
    cdef Targets targets
    cdef int width
    cdef bint has_exact_sums
    cdef double best_gain
    cdef double[::1] cells, weight_of_row
    cdef int[::1] statistic_of_slot
    cdef void clear_branches(self, int branch_count) noexcept nogil
    cdef void load_node(self, WeightedRows rows) noexcept nogil
    cdef double sum_counts(self, const double* counts) noexcept nogil
    cdef double compute_loss(self, const double* counts, WeightedRows rows) noexcept nogil
    cdef bint is_pure(self, double loss, double weight) noexcept nogil
    cdef void add_rows(self, Entries entries, int branch) noexcept nogil
    cdef void add_rows_by_rank(self, Entries entries) noexcept nogil
    cdef double get_weight(self, int branch) noexcept nogil
    cdef double compute_impurity(self, int branch_count) noexcept nogil
    cdef double compute_split_impurity(self, int branch_count) noexcept nogil
    cdef double compute_completed_gain(self, Entries missing, const double* shares, int branch_count) noexcept nogil
    cdef Py_ssize_t select_cut_range(self, Entries entries, int max_rank, double min_gain, double impurity) noexcept nogil
    cdef Py_ssize_t find_best_cut(self, Entries entries, int branch_count, double impurity) noexcept nogil

cdef class InformationGain(GainCriterion):
    cdef int[::1] labels, slot_of_row, slot_of_class, cut_sizes, histogram
    cdef double[::1] xlogx_values, cut_scores
    cdef double[:, ::1] buffers
    cdef XlogxTable table
    cdef bint has_integer_counts
    cdef void load_node(self, WeightedRows rows) noexcept nogil
    cdef double sum_counts(self, const double* counts) noexcept nogil
    cdef double compute_loss(self, const double* counts, WeightedRows rows) noexcept nogil
    cdef bint is_pure(self, double loss, double weight) noexcept nogil
    cdef void add_rows(self, Entries entries, int branch) noexcept nogil
    cdef void add_rows_by_rank(self, Entries entries) noexcept nogil
    cdef double get_weight(self, int branch) noexcept nogil
    cdef double compute_impurity(self, int branch_count) noexcept nogil
    cdef double compute_split_impurity(self, int branch_count) noexcept nogil
    cdef double compute_completed_gain(self, Entries missing, const double* shares, int branch_count) noexcept nogil
    cdef Py_ssize_t select_cut_range(self, Entries entries, int max_rank, double min_gain, double impurity) noexcept nogil
    cdef Py_ssize_t find_best_cut(self, Entries entries, int branch_count, double impurity) noexcept nogil
    cdef double score_boundaries(self, Py_ssize_t bucket_count, double* left_scores, double* right_scores) noexcept nogil
    cdef void move_left(self, long long* entries, Py_ssize_t count) noexcept nogil
    cdef Py_ssize_t scan_cuts(self, Entries entries, double weight, double* max_score) noexcept nogil
