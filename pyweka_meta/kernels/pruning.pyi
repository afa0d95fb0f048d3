import numpy as np
from numpy.typing import NDArray

from pyweka_meta.kernels.nodes import NodeBuffer
from pyweka_meta.kernels.tree_partitioner import Partitioner
from pyweka_meta.kernels.tree_targets import Targets

def collapse_tree(nodes: NodeBuffer) -> None: ...
def refit_tree(nodes: NodeBuffer, partitioner: Partitioner, targets: Targets) -> None: ...
def prune_on_holdout(
    nodes: NodeBuffer, partitioner: Partitioner, targets: Targets, tolerance: float
) -> NDArray[np.float64]: ...

class ErrorBasedPruner:
    def __init__(
        self, partitioner: Partitioner, targets: Targets, has_missing: NDArray[np.uint8]
    ) -> None: ...
    def prune_tree(
        self, nodes: NodeBuffer, confidence: float, z: float, raise_subtrees: bool
    ) -> None: ...
