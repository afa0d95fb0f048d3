import numpy as np
from numpy.typing import NDArray

from pyweka_meta.kernels.c45_criteria import C45Criterion
from pyweka_meta.kernels.tree_partitioner import Partitioner

class C45Splitter:
    def __init__(
        self,
        partitioner: Partitioner,
        criterion: C45Criterion,
        *,
        list_of_column: NDArray[np.int32],
        first_cell: NDArray[np.int32],
        cells: NDArray[np.int32],
        training_rows: NDArray[np.int32],
        min_weight: float,
        binary_splits: bool,
        use_mdl: bool,
        move_thresholds: bool,
    ) -> None: ...
