import numpy as np
from numpy.typing import NDArray

from pyweka_meta.kernels.least_squares import LeastSquares
from pyweka_meta.kernels.nodes import NodeBuffer
from pyweka_meta.kernels.tree_partitioner import Partitioner

class ModelTreeGrower:
    @property
    def target_std(self) -> float: ...
    @property
    def root_order(self) -> NDArray[np.int32]: ...
    def __init__(
        self, partitioner: Partitioner, y: NDArray[np.float64], columns: NDArray[np.int32]
    ) -> None: ...
    def grow_tree(self, min_rows: float) -> NodeBuffer: ...
    def fit_models(
        self, solver: LeastSquares, prune: bool, constant_models: bool
    ) -> NDArray[np.float64]: ...
