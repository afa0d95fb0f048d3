from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

def format_numbers(
    column: NDArray[np.float64], decimals: int | None, fallback: Callable[[float], str]
) -> list[str]: ...
