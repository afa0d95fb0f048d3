import numpy as np
from numpy.typing import NDArray

from pyweka_meta.kernels.gain_criteria import GainCriterion, InformationGain

type _Floats = NDArray[np.float64]
type _Ranks = tuple[NDArray[np.int32], _Floats, NDArray[np.int64]]

class StumpSplitter:
    def __init__(
        self,
        criterion: GainCriterion,
        ranks: _Ranks,
        arity: NDArray[np.int32],
        rows: NDArray[np.int32],
        sorted_entries: NDArray[np.int64],
    ) -> None: ...
    def find_split(self) -> tuple[int, float, _Floats, bool]: ...

def find_mdl_cut_points(
    criterion: InformationGain,
    entries: NDArray[np.int64],
    values: _Floats,
    count_cuts: bool,
    kononenko: bool,
) -> _Floats: ...
def build_one_r_buckets(
    values: _Floats, counts: _Floats, min_count: float
) -> tuple[_Floats, _Floats]: ...
