import numpy as np
from numpy.typing import NDArray

type _Floats = NDArray[np.float64]
type _Ints = NDArray[np.int32]

def add_tree_outputs(
    features: _Floats,
    roots: _Ints,
    split_features: _Ints,
    thresholds: _Floats,
    children: _Ints,
    leaf_values: _Floats,
    scores: _Floats,
) -> None:
    """Add each row's leaf value in tree t to column ``t % outputs`` of ``scores``.

    A negative entry of ``roots`` or ``children`` is the bitwise complement of a leaf's index.
    The three children of a split are for values up to its threshold, above it, and missing.
    """
