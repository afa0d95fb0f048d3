from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

LITERAL: str

class RowError(Exception): ...

def count_rows(text: bytes, start: int, end: int) -> int: ...

class ArffRowParser:
    sparse_row_count: int
    def __init__(
        self,
        text: bytes,
        start: int,
        end: int,
        is_numeric: NDArray[np.uint8],
        resolve: Callable[[int, str], float],
    ) -> None: ...
    def parse_rows(self, values: NDArray[np.float64], weights: NDArray[np.float64]) -> None: ...
    def parse_entries(
        self, weights: NDArray[np.float64]
    ) -> tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.int32]]: ...

class CsvScanner:
    offset: int
    def __init__(self, text: bytes, start: int, end: int, separator: int) -> None: ...
    def read_row(self) -> list[str]: ...
    def read_rows(
        self,
        numbers: NDArray[np.float64],
        codes: NDArray[np.int32],
        row_offsets: NDArray[np.int64],
        point_kinds: NDArray[np.int32],
        dictionaries: list[dict[str, int]],
        last_name: bytes,
        keep_row: Callable[[list[str], int], bool],
    ) -> int: ...

def encode_number_texts(
    text: bytes, offsets: NDArray[np.int64]
) -> tuple[list[str], NDArray[np.int32]]: ...
