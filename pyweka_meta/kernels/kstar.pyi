import numpy as np
from numpy.typing import NDArray

type _Floats = NDArray[np.float64]
type _Ints = NDArray[np.int32]

class AttributeBlender:
    def __init__(
        self,
        column: _Floats,
        weights: _Floats,
        distinct: _Floats,
        counts: _Floats,
        label_count: int,
        blend: float,
    ) -> None: ...
    def set_class_pairs(
        self,
        value_indices: _Ints,
        cells: _Ints,
        weights: _Floats,
        column_count: int,
        class_count: int,
    ) -> None: ...
    def compute_coefficients(
        self, queries: _Floats, missing_mode: str, has_missing: bool
    ) -> _Floats: ...

def sum_similarities(
    columns: _Floats,
    max_distances: _Floats,
    weights: _Floats,
    labels: _Ints,
    targets: _Floats,
    queries: _Floats,
    coefficients: _Floats,
    exponents: _Floats,
    max_shift: float,
    sums: _Floats,
) -> None: ...
def shuffle_by_fractions(labels: _Ints, fractions: _Floats) -> _Ints: ...
