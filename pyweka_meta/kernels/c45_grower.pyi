from pyweka_meta.kernels.c45_splitter import C45Splitter
from pyweka_meta.kernels.nodes import NodeBuffer
from pyweka_meta.kernels.tree_partitioner import Partitioner
from pyweka_meta.kernels.tree_targets import ClassTargets, Targets

def grow_c45_tree(splitter: C45Splitter) -> NodeBuffer: ...

class PartialTreeGrower:
    def __init__(
        self,
        splitter: C45Splitter,
        *,
        prune: bool,
        confidence: float,
        z: float,
        holdout: Partitioner | None,
        holdout_targets: Targets | None,
    ) -> None: ...
    def grow_rule(self) -> tuple[list[tuple[int, float, int, float]], list[float]]: ...

class WekaOrderRecounter:
    def __init__(self, partitioner: Partitioner, targets: ClassTargets) -> None: ...
    def recount_tree(self, nodes: NodeBuffer) -> None: ...
