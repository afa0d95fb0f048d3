import numpy as np
from numpy.typing import NDArray

type _Floats = NDArray[np.float64]
type _Ints = NDArray[np.int32]

def compute_log_gamma(x: float) -> float: ...
def score_extra_parents(
    codes: _Ints,
    label_counts: _Ints,
    weights: _Floats,
    node: int,
    configurations: NDArray[np.int64],
    configuration_count: int,
    candidates: _Ints,
    prior: float,
    is_uniform_prior: bool,
) -> _Floats: ...
def count_table(
    configurations: NDArray[np.int64],
    configuration_count: int,
    labels: _Ints,
    label_count: int,
    weights: _Floats,
    prior: float,
) -> _Floats: ...
def add_table_scores(counts: _Floats, prior: float, scores: _Floats) -> None: ...
