import numpy as np
from numpy.typing import NDArray

def compute_exponentials(values: NDArray[np.float64]) -> NDArray[np.float64]: ...
