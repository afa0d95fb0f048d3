"""Cost matrices, whose rows are actual classes and whose columns are predicted ones."""

import math
import os
from typing import Any

import numpy as np

from pyweka_meta.core.options import Option
from pyweka_meta.data.arrays import Floats
from pyweka_meta.formatting.numbers import format_java_double
from pyweka_meta.io.input_file import decode_to_utf8, embed_file, read_bytes
from pyweka_meta.runtime.errors import InputError

#: A file's path, or the matrix's rows.
type CostSource = str | tuple[tuple[float, ...], ...]


class CostMatrixOption(Option[CostSource | None]):
    """A cost matrix: a file, a literal such as ``"[0 1; 5 0]"``, or a square array."""

    placeholder = "COSTS"
    python_type = "Any"

    def __init__(self, flag: str, help: str, **settings: Any) -> None:
        super().__init__(flag, None, help, **settings)

    def validate_value(self, value: Any) -> CostSource:
        rows = value
        if isinstance(value, str) and value.lstrip().startswith("["):
            rows = [row.replace(",", " ").split() for row in value.strip(" []").split(";")]
        elif isinstance(value, str | os.PathLike):
            return os.fspath(value)
        try:
            matrix = np.array(rows, float)
        except TypeError, ValueError:
            matrix = np.empty(0)
        if matrix.ndim != 2 or len(matrix) != matrix.shape[1] or not np.isfinite(matrix).all():
            raise self.make_error(value, 'a file, or a square matrix such as "[0 1; 5 0]"')
        return tuple(map(tuple, matrix.tolist()))

    def format_value(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        return "[" + "; ".join(" ".join(map(format_java_double, row)) for row in value) + "]"

    def get_input_files(self, value: Any) -> list[str]:
        return [value] if isinstance(value, str) else []

    def embed_input_files(self, value: Any) -> Any:
        return embed_file(value) if isinstance(value, str) else value


def load_cost_matrix(source: CostSource | None, class_count: int) -> Floats:
    """Return the matrix of shape (class_count, class_count) that an option's value stands for."""
    if isinstance(source, str):
        return _read_cost_file(source, class_count)
    if source is None:
        return 1 - np.eye(class_count)
    if len(source) != class_count:
        raise InputError(
            f"the cost matrix has {len(source)} rows, but there are {class_count} classes"
        )
    return np.array(source)


def _read_cost_file(path: str, class_count: int) -> Floats:
    rows = []
    lines = decode_to_utf8(read_bytes(path), path).decode().split("\n")
    for line_number, line in enumerate(lines, 1):
        try:
            numbers = [float(token) for token in line.partition("%")[0].split()]
        except ValueError:
            numbers = [math.nan]
        if not all(map(math.isfinite, numbers)):
            raise InputError(
                f"{path}, line {line_number}: costs must be numbers, got {line.strip()}"
            )
        if numbers:
            rows.append((line_number, numbers))
    if rows and len(rows[0][1]) == 3:
        return _parse_triples(rows, path, class_count)
    if not rows or rows[0][1] != [class_count, class_count] or len(rows) != class_count + 1:
        raise InputError(
            f"{path}: expected the line '{class_count} {class_count}' and then {class_count} rows"
        )
    for line_number, numbers in rows[1:]:
        if len(numbers) != class_count:
            raise InputError(
                f"{path}, line {line_number}: {len(numbers)} costs for {class_count} classes"
            )
    return np.array([numbers for _, numbers in rows[1:]])


def _parse_triples(rows: list[tuple[int, list[float]]], path: str, class_count: int) -> Floats:
    """Parse Weka's older format, which lists the cells that do not cost 1."""
    costs = 1 - np.eye(class_count)
    for line_number, numbers in rows:
        if len(numbers) != 3 or not set(numbers[:2]) <= set(range(class_count)):
            raise InputError(
                f"{path}, line {line_number}: expected two class indices from 0, and a cost"
            )
        costs[int(numbers[0]), int(numbers[1])] = numbers[2]
    return costs
