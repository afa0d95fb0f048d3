import numpy as np
from numpy.typing import NDArray

type _Floats = NDArray[np.float64]
type _Ints = NDArray[np.int32]

class LogitBooster:
    def __init__(
        self,
        matrix: _Floats,
        labels: _Ints,
        weights: _Floats,
        rows: _Ints,
        train_count: int,
        lines: _Floats,
        trimming: float,
        min_spread: float,
    ) -> None: ...
    def sum_losses(self, criterion: int, start: int, end: int) -> float: ...
    def run_iterations(self, limit: int) -> int: ...
    def run_with_early_stopping(
        self, criterion: int, totals: _Floats, max_stale_count: int
    ) -> tuple[int, int]: ...
    def compute_probabilities(self) -> _Floats: ...
    def compute_responses(self) -> _Floats: ...
