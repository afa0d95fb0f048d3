import numpy as np
from numpy.typing import NDArray

def get_xlogx_values(max_count: int) -> NDArray[np.float64]: ...
