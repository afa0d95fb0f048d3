import numpy as np
from numpy.typing import NDArray

class ReliefSearch:
    def __init__(
        self, columns: NDArray[np.float64], missing_differences: NDArray[np.float64]
    ) -> None: ...
    def find_neighbors(
        self,
        probes: NDArray[np.int32],
        groups: NDArray[np.int32],
        group_count: int,
        k: int,
        sort_by_distance: bool,
    ) -> NDArray[np.int32]: ...
    def sum_differences(
        self, probes: NDArray[np.int32], neighbors: NDArray[np.int32], weights: NDArray[np.float64]
    ) -> NDArray[np.float64]: ...
