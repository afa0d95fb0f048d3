import numpy as np
from numpy.typing import NDArray

type _Floats = NDArray[np.float64]
type _Ints = NDArray[np.int32]

def gather_columns(values: _Floats, rows: _Ints, columns: _Ints) -> _Floats:
    """Return ``values[rows][:, columns].T`` in C order, in one pass over the rows."""

def compute_precision(sorted_values: _Floats) -> float:
    """Return the mean difference of consecutive distinct values, or 0.01 if there is none."""

def compute_precisions_from_ranks(
    codes: _Ints, distinct: _Floats, starts: NDArray[np.int64], rows: _Ints, arity: _Ints
) -> _Floats:
    """Return ``compute_precision`` of every column over ``rows``, without sorting."""

def accumulate_statistics(
    values: _Floats,
    rows: _Ints,
    class_indices: _Ints,
    weights: _Floats,
    class_count: int,
    label_offsets: _Ints,
    precisions: _Floats,
) -> tuple[_Floats, _Floats]:
    """Return add-one counts (labels, classes) and the sums of w, wx, wxx (classes, columns, 3)."""

def collect_kernels(
    values: _Floats,
    rows: _Ints,
    class_indices: _Ints,
    weights: _Floats,
    class_count: int,
    columns: _Ints,
    sorted_positions: _Ints,
    precisions: _Floats,
) -> tuple[NDArray[np.int64], _Floats, _Floats]:
    """Return each (column, class)'s start index, and the kernels' centers and weights.

    Centers are multiples of the precision, in ascending order. ``sorted_positions[j]`` sorts
    ``rows`` by ``columns[j]``.
    """

class LikelihoodCalculator:
    """One thread's view of a model's arrays."""

    def __init__(
        self,
        *,
        prior: _Floats,
        label_offsets: _Ints,
        label_counts: _Floats,
        exponents: _Floats,
        precisions: _Floats,
        weight_sums: _Floats,
        means: _Floats,
        stds: _Floats,
        kernel_starts: NDArray[np.int64],
        kernel_centers: _Floats,
        kernel_weights: _Floats,
        as_weka: bool,
    ) -> None: ...
    def compute_scores(self, values: _Floats, rows: _Ints) -> _Floats:
        """Return the unnormalized class probabilities, shape (rows, classes)."""

    def compute_sparse_scores(
        self, values: _Floats, rows: _Ints, starts: NDArray[np.int64], row_count: int
    ) -> _Floats:
        """Return ``compute_scores`` of a matrix in compressed sparse column format."""
