import numpy as np
from numpy.typing import NDArray

from pyweka_meta.kernels.gain_criteria import GainCriterion
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.kernels.nodes import NodeBuffer
from pyweka_meta.kernels.tree_partitioner import Partitioner

class GainSplitter: ...

class BestSplitter(GainSplitter):
    def __init__(
        self,
        partitioner: Partitioner,
        criterion: GainCriterion,
        *,
        min_gain: float,
        min_weight: float,
        read_nonzeros: bool,
    ) -> None: ...

class RandomSplitter(GainSplitter):
    def __init__(
        self,
        partitioner: Partitioner,
        criterion: GainCriterion,
        *,
        min_gain: float,
        random: JavaRandom,
        max_features: int,
        random_ties: bool,
        keep_weka_order: bool,
        omit_empty_branches: bool,
        recount_after_missing: bool,
    ) -> None: ...

def grow_gain_tree(
    splitter: GainSplitter, min_weight: float, max_depth: int, min_divided_weight: float = 0
) -> tuple[NodeBuffer, NDArray[np.float64]]: ...
