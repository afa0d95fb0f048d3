import numpy as np
from numpy.typing import NDArray

type _Floats = NDArray[np.float64]
type _Ints = NDArray[np.int32]

class LeastSquares:
    """Fits ``y`` to subsets of the rows and columns of ``values[rows]``, which has no NaN."""

    def __init__(
        self, values: _Floats, rows: _Ints, y: _Floats, weights: _Floats, ridge: float
    ) -> None: ...
    def compute_column_statistics(self) -> tuple[_Floats, _Floats, _Floats]:
        """Return the means, the deviations and the Gram matrix, which do not depend on ``y``."""

    def fit(
        self, means: _Floats, stds: _Floats, gram: _Floats, method: int, drop_collinear: bool
    ) -> tuple[_Ints, _Floats, float]:
        """Return the selected columns, their coefficients, and the intercept."""

def predict_linear(values: _Floats, rows: _Ints, models: _Floats, model_indices: _Ints) -> _Floats:
    """Apply ``models[model_indices[i]]``, whose intercept is last, to row i; shape (rows, 1)."""

def fit_univariate_lines(values: _Floats, rows: _Ints, y: _Floats, weights: _Floats) -> _Floats:
    """Regress ``y`` on each column alone, and return an array of shape (4, columns).

    Its rows are the squared error (infinite for a constant column), the slope, the intercept, and
    the mean of ``y`` where the column is missing (NaN if it never is).
    """
