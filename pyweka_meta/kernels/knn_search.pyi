import numpy as np
from numpy.typing import NDArray

from pyweka_meta.kernels.knn_distance import DistanceCalculator
from pyweka_meta.kernels.knn_voting import VoteAccumulator

type _Floats = NDArray[np.float64]
type _Ints = NDArray[np.int32]

def link_copies(rows: _Ints, table_size: int) -> tuple[_Ints, _Ints]:
    """Return each table row's first position in ``rows``, and each position's next copy, or -1."""

class NeighborSearch:
    """One thread's search. Call one of the ``set_`` methods, then the ``search_`` methods.

    The position arrays come from ``link_copies``. With ``hold_out``, query i is training row i
    and is not its own neighbor. With ``rank_by_bounds``, bounds are used as the distances.
    """

    def __init__(
        self,
        calculator: DistanceCalculator,
        first_positions: _Ints,
        next_positions: _Ints,
        *,
        k: int,
        skip_identical: bool,
        hold_out: bool,
        rank_by_bounds: bool,
    ) -> None: ...
    def set_accumulator(self, accumulator: VoteAccumulator) -> None: ...
    def set_list_output(
        self, rows: _Ints, distances: _Floats, lengths: _Ints, radii: _Floats
    ) -> None:
        """Write query q's neighbors, and the radius they cover, to index ``q % len(rows)``."""

    def search_all_rows(self, queries: _Ints) -> None: ...
    def search_bounds(
        self,
        queries: _Ints,
        candidate_rows: _Ints,
        bounds: NDArray[np.float32],
        group_minima: NDArray[np.float32],
        initial_limits: NDArray[np.float32],
        unit: float,
    ) -> None:
        """Search the candidates within ``initial_limits``, then those within the k-th distance.

        ``unit * bounds[q, i, g]`` is a lower bound on the squared Euclidean distance to candidate
        ``i * group_count + g``, and ``group_minima`` is the minimum of ``bounds`` over i.
        """

    def search_lists(
        self,
        queries: _Ints,
        list_indices: _Ints,
        starts: NDArray[np.int64],
        rows: _Ints,
        bounds: _Floats,
        radii: _Floats,
        outer_ranges: _Floats,
        inner_ranges: _Floats,
        is_squared_bound: bool,
    ) -> tuple[_Ints, _Ints]:
        """Search candidate lists, and return the unanswered queries.

        The first result has the queries whose lists are too short, and the second those
        for whose ranges the bounds do not hold.
        """
