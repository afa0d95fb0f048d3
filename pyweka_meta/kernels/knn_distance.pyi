import numpy as np
from numpy.typing import NDArray

type _Floats = NDArray[np.float64]
type _Ints = NDArray[np.int32]

def compute_ranges(values: _Floats, rows: _Ints) -> _Floats:
    """Return each column's minimum and maximum, shape (2, columns); +inf, -inf if all missing."""

def find_first_duplicates(values: _Floats, columns: _Ints) -> _Ints:
    """Return for each row the index of the first row with the same bits in ``columns``."""

class DistanceCalculator:
    """One thread's distances from ``query_values[query_rows]`` to ``values[rows]``.

    ``minima`` and ``maxima`` have one row, or one for each query. ``scaled_values`` is the
    result of ``scale_rows``, and is valid only if no query widens the ranges.
    """

    def __init__(
        self,
        values: _Floats,
        rows: _Ints,
        query_values: _Floats,
        query_rows: _Ints,
        *,
        arity: _Ints,
        columns: _Ints,
        distance_kind: int,
        normalize: bool,
        minima: _Floats,
        maxima: _Floats,
        scaled_values: _Floats | None,
    ) -> None: ...
    def scale_rows(self) -> _Floats:
        """Return the training rows, scaled by the ranges of the first query."""
