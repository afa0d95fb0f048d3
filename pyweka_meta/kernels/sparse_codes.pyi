import numpy as np
from numpy.typing import NDArray

type _Compressed = tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int32]]

class SparseCodes:
    def __init__(
        self, by_row: _Compressed, by_column: _Compressed, zero_codes: NDArray[np.int32]
    ) -> None: ...
