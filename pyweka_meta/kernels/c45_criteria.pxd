from pyweka_meta.kernels.entropy cimport XlogxTable, compute_xlogx
from pyweka_meta.kernels.tree_partitioner cimport WeightedRows
from pyweka_meta.kernels.tree_targets cimport Targets

# The search of one numeric attribute. The best cut so far lies between low_rank and high_rank.
# A later cut replaces it only if its purity is greater by more than the margin.
cdef struct CutSearch:
    const double* values
    double known_weight, min_side_weight, margin, left_weight, best_purity, best_left_weight
    int cut_count, low_rank, high_rank
    bint use_mdl

# The first pass over a sorted list: purities[start:end] are each within error of the exact ones.
cdef struct PurityScan:
    double max_purity, error
    Py_ssize_t start, end
    int cut_count

# cells[row * width + j] is the cell of a table row in the j-th histogram.
cdef struct Histograms:
    double* counts
    const int* cells
    const int* rows
    Py_ssize_t width

cdef class C45Criterion:
    cdef Targets targets
    cdef double[::1] xlogx_values, weight_of_row
    cdef double[:, ::1] buffers
    cdef double* totals
    cdef double* known
    cdef double* left
    cdef XlogxTable table
    cdef int slot_count, weight_slot, stride
    cdef double scale
    cdef void load_node(self, WeightedRows rows, const double* counts, double weight) noexcept nogil
    cdef void fill_histograms(self, WeightedRows rows, Histograms histograms) noexcept nogil
    cdef void add_row(self, double* cell, int position, double weight) noexcept nogil
    cdef double compute_purity(self, const double* cell, double weight) noexcept nogil
    cdef double compute_cut_purity(self, double left_weight, double known_weight) noexcept nogil
    cdef CutSearch search_sorted(self, CutSearch search, const long long* entries, Py_ssize_t count) noexcept nogil

cdef inline double get_cell_weight(C45Criterion criterion, const double* cell) noexcept nogil:
    cdef double total = 0
    cdef int slot
    for slot in range(criterion.weight_slot, criterion.stride):
        total += cell[slot]
    return total

cdef inline double compute_term(double x, XlogxTable table) noexcept nogil:
    # C4.5's x ln x, which is 0 below 1e-6. A negative table size says that every count is an integer.
    if table.size < 0:
        return table.values[<int>x]
    return 0 if x < 1e-6 else compute_xlogx(x, table)

cdef inline int is_separated(const double* values, int low_rank, int high_rank) noexcept nogil:
    return values[low_rank] + 1e-5 < values[high_rank]

cdef inline int is_valid_cut(CutSearch* search, int low_rank, int high_rank) noexcept nogil:
    return (
        is_separated(search.values, low_rank, high_rank)
        & (search.min_side_weight < search.left_weight)
        & (search.left_weight < search.known_weight - search.min_side_weight)
    )

cdef inline void update_best_cut(CutSearch* search, double purity, int low_rank, int high_rank) noexcept nogil:
    if purity - search.best_purity > search.margin:
        search.best_purity, search.best_left_weight = purity, search.left_weight
        search.low_rank, search.high_rank = low_rank, high_rank

cdef inline void evaluate_cut(C45Criterion criterion, CutSearch* search, int low_rank, int high_rank) noexcept nogil:
    if is_valid_cut(search, low_rank, high_rank):
        search.cut_count += 1
        update_best_cut(
            search, criterion.compute_cut_purity(search.left_weight, search.known_weight), low_rank, high_rank
        )
