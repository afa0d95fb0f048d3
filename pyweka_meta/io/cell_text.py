"""Formats the values of a data set as text, a column at a time."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sparse_matrix import SparseMatrix
from pyweka_meta.formatting.quoting import quote_token
from pyweka_meta.kernels.number_format import format_numbers
from pyweka_meta.runtime.parallel import make_blocks

type ColumnFormatter = Callable[[Floats], list[str]]

_BLOCK_CELL_COUNT = 200_000


def make_column_formatter(
    attribute: Attribute,
    decimals: int | None,
    quote: Callable[[str], str] = quote_token,
    missing: str = "?",
) -> ColumnFormatter:
    """Return a function from a column's values to their texts. ``decimals=None`` is exact."""

    def format_value(value: float) -> str:
        if value != value:
            return missing
        text = attribute.format_value(value, decimals)
        return text if attribute.kind == "numeric" else quote(text)

    if attribute.kind == "numeric":
        return lambda column: format_numbers(column, decimals, format_value)
    if attribute.kind == "date":
        return lambda column: list(map(format_value, column.tolist()))
    tokens = np.array([*map(quote, attribute.labels), missing], object)
    return lambda column: tokens[np.fmax(column, -1).astype(int)].tolist()


def iter_row_blocks(data: Instances, omit_zeros: bool = False) -> Iterator[Instances]:
    """Yield runs of rows whose text, with or without its zeros, is small enough to hold."""
    width, matrix = len(data.attributes), data.table.matrix
    if omit_zeros and isinstance(matrix, SparseMatrix):
        width = len(matrix.values) // max(len(matrix), 1)
    block_size = max(1, _BLOCK_CELL_COUNT // max(width, 1))
    return (data.take(block) for block in make_blocks(len(data), block_size))


def join_row_entries(
    texts: list[str], rows: np.ndarray, row_count: int, separator: str
) -> list[str]:
    """Return each row's ``texts`` as one string. ``rows`` is ascending, with one item a text."""
    starts = rows.searchsorted(np.arange(row_count + 1)).tolist()
    return [separator.join(texts[start:end]) for start, end in pairwise(starts)]


def format_dense_rows(
    values: Floats, formatters: Sequence[ColumnFormatter], separator: str
) -> list[str]:
    columns = [formatter(column) for formatter, column in zip(formatters, values.T, strict=True)]
    return list(map(separator.join, zip(*columns, strict=True)))
