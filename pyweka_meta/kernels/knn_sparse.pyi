import numpy as np
from numpy.typing import NDArray

from pyweka_meta.kernels.knn_distance import DistanceCalculator
from pyweka_meta.kernels.knn_voting import VoteAccumulator

class SparseRows:
    """The arrays of a matrix in CSR format."""

    def __init__(
        self, values: NDArray[np.float64], indices: NDArray[np.int32], starts: NDArray[np.int64]
    ) -> None: ...

class SparseNeighborSearch:
    """One thread's search. ``columns`` is the transpose of the training ``rows``."""

    def __init__(
        self,
        calculator: DistanceCalculator,
        rows: SparseRows,
        columns: SparseRows,
        queries: SparseRows,
        *,
        k: int,
        skip_identical: bool,
        hold_out: bool,
    ) -> None: ...
    def search_rows(self, queries: NDArray[np.int32], accumulator: VoteAccumulator) -> None:
        """Pass each query's neighbors, sorted by distance, to ``accumulator``."""
