import numpy as np
from numpy.typing import NDArray

type _Floats = NDArray[np.float64]
type _Ints = NDArray[np.int32]

class RuleMatcher:
    def __init__(
        self, attributes: _Ints, operators: _Ints, operands: _Floats, offsets: _Ints
    ) -> None: ...
    def find_first_rules(self, values: _Floats, rows: _Ints) -> _Ints: ...
    def combine_scores(
        self, values: _Floats, rows: _Ints, scores: _Floats, missing_fractions: _Floats
    ) -> _Floats: ...
    def find_best_prefix(
        self, values: _Floats, rows: _Ints, weights: _Floats, by_accuracy: bool
    ) -> int: ...

def count_coverage(
    first_rules: _Ints, rule_count: int, rows: _Ints, weights: _Floats
) -> list[list[float]]: ...

class RuleGrower:
    def __init__(
        self,
        codes: _Ints,
        rank_counts: _Ints,
        is_nominal: NDArray[np.uint8],
        presorted: NDArray[np.int64] | None,
        min_positive: float,
    ) -> None: ...
    def grow_conditions(
        self, rows: _Ints, weights: _Floats, used_attributes: list[int]
    ) -> list[list[int]]: ...
