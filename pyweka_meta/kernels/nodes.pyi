import numpy as np
from numpy.typing import NDArray

type _Ints = NDArray[np.int32]
type _Floats = NDArray[np.float64]

class NodeBuffer:
    def copy(self) -> NodeBuffer: ...
    def find_reachable_nodes(self) -> _Ints: ...
    def get_arrays(
        self, nodes: _Ints
    ) -> tuple[_Ints, _Floats, _Ints, _Floats, _Floats, _Floats]: ...
    def get_labels(self) -> _Ints: ...
    def get_losses(self) -> _Floats: ...
    def get_weights(self) -> _Floats: ...

def find_majority_classes(counts: _Floats, tolerance: float) -> _Ints: ...

class TreePredictor:
    def __init__(
        self,
        attribute: _Ints,
        threshold: _Floats,
        first_child: _Ints,
        branch_count: _Ints,
        share: _Floats,
        label: _Ints | None,
    ) -> None: ...
    def sum_leaf_scores(
        self,
        scores: _Floats,
        values: _Floats,
        rows: _Ints,
        arity: _Ints,
        scale_at_leaves: bool,
        min_fraction: float,
    ) -> tuple[_Floats, _Ints]: ...
