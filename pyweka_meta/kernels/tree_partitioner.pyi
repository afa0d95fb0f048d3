import numpy as np
from numpy.typing import NDArray

from pyweka_meta.kernels.sparse_codes import SparseCodes

class Partitioner:
    def __init__(
        self,
        ranks: tuple[NDArray[np.int32] | SparseCodes, NDArray[np.float64], NDArray[np.int64]],
        arity: NDArray[np.int32],
        rows: NDArray[np.int32],
        weights: NDArray[np.float64],
        sorted_entries: NDArray[np.int64] | None,
    ) -> None: ...
