import numpy as np
from numpy.typing import NDArray

def take_rows(
    rows: NDArray[np.int32],
    y: NDArray[np.float64],
    weights: NDArray[np.float64],
    positions: NDArray[np.int32],
) -> tuple[NDArray[np.int32], NDArray[np.float64], NDArray[np.float64]]: ...
def sort_by_table_row(rows: NDArray[np.int32], table_size: int) -> NDArray[np.int32]: ...
def to_class_indices(y: NDArray[np.float64]) -> NDArray[np.int32]: ...
def count_labeled_rows(
    y: NDArray[np.float64], weights: NDArray[np.float64]
) -> tuple[int, float]: ...
