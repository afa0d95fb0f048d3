from typing import Literal

import numpy as np
from numpy.typing import NDArray

def sort_columns(
    codes: NDArray[np.int32],
    starts: NDArray[np.int64],
    columns: NDArray[np.int32],
    rows: NDArray[np.int32],
    ties: Literal["stable", "weka", "chained"],
) -> NDArray[np.int64]: ...
def filter_entries(entries: NDArray[np.int64], keep: NDArray[np.bool_]) -> NDArray[np.int64]: ...
