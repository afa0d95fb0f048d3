import numpy as np
from numpy.typing import NDArray

type _Floats = NDArray[np.float64]
type _Ints = NDArray[np.int32]

class VoteAccumulator:
    """One thread's votes. Call one of the ``set_`` methods before a search.

    ``class_count`` is 0 for a numeric class. ``weighting`` is 0 for uniform votes, 1 for inverse
    distance, 2 for similarity, and 3 to let the earliest nearest row decide alone.
    ``default_prediction`` is for a numeric class whose votes have no weight.
    """

    def __init__(
        self,
        y: _Floats,
        weights: _Floats,
        *,
        class_count: int,
        attribute_count: int,
        weighting: int,
        squared_distances: bool,
        default_prediction: float,
    ) -> None: ...
    def set_prediction_output(self, predictions: _Floats, k_values: _Ints) -> None:
        """Write to ``predictions``, shape (k values, queries, outputs). ``k_values`` ascend."""

    def set_error_output(
        self, errors: _Floats, multiplicities: _Floats, squared_error: bool
    ) -> None:
        """Add to ``errors[k - 1]`` each held-out row's error, times its multiplicity."""
