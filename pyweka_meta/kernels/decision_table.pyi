import numpy as np
from numpy.typing import NDArray

type _Floats = NDArray[np.float64]
type _Ints = NDArray[np.int32]

def refine_cells(
    cells: _Ints, cell_count: int, codes: _Ints, code_count: int
) -> tuple[_Ints, int]: ...
def sum_cells(
    cells: _Ints,
    cell_count: int,
    order: _Ints,
    labels: _Ints,
    weights: _Floats,
    class_count: int,
    first_row_prior: float,
) -> _Floats: ...
def predict_held_out(
    counts: _Floats,
    priors: _Floats,
    cells: _Ints,
    order: _Ints,
    fold_ends: _Ints,
    labels: _Ints,
    weights: _Floats,
    predictions: _Floats,
) -> tuple[float, float, float]: ...
