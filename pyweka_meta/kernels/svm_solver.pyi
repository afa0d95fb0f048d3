import numpy as np
from numpy.typing import NDArray

type _Floats = NDArray[np.float64]
type _Ints = NDArray[np.int32]

def optimize_working_set(
    gram: _Floats,
    gradient: _Floats,
    coefficients: _Floats,
    lower: _Floats,
    upper: _Floats,
    tolerance: float,
) -> None:
    """Update pairs of ``coefficients`` in place until no KKT violation exceeds ``tolerance``.

    Pairs are selected by the second-order rule of Fan, Chen and Lin (2005).
    """

def estimate_linear_coefficients(
    values: _Floats,
    columns: _Ints,
    row_starts: NDArray[np.int64],
    mean: _Floats,
    targets: _Floats,
    lower: _Floats,
    upper: _Floats,
    tolerance: float,
    max_steps: int,
) -> _Floats:
    """Return approximate dual coefficients for the linear kernel on a non-empty CSR matrix.

    This is dual coordinate descent with shrinking (Hsieh and others, 2008). An augmented
    Lagrangian drives the sum of the coefficients towards 0, but not exactly to it. There are one
    or two coefficients for each row, and ``mean`` is the mean row.
    """
