import numpy as np
from numpy.typing import NDArray

from pyweka_meta.kernels.tree_targets import ClassTargets, NumericTargets

class GainCriterion: ...

class InformationGain(GainCriterion):
    def __init__(
        self,
        targets: ClassTargets,
        weights: NDArray[np.float64],
        max_branch_count: int,
        has_exact_sums: bool,
    ) -> None: ...

class VarianceReduction(GainCriterion):
    def __init__(
        self,
        targets: NumericTargets,
        weights: NDArray[np.float64],
        max_branch_count: int,
        has_exact_sums: bool,
        *,
        min_variance: float = 0,
        square_first: bool = False,
    ) -> None: ...
