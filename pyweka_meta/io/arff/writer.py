"""Writes ARFF."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sparse_matrix import as_sparse, assign_columns, copy_column
from pyweka_meta.formatting.numbers import format_java_double
from pyweka_meta.formatting.quoting import quote_token
from pyweka_meta.io.cell_text import (
    format_dense_rows,
    iter_row_blocks,
    join_row_entries,
    make_column_formatter,
)


def _format_declaration(attribute: Attribute) -> str:
    name = quote_token(attribute.name)
    kind: str = attribute.kind
    if attribute.is_nominal:
        kind = "{" + ",".join(map(quote_token, attribute.labels)) + "}"
    elif kind == "date":
        kind += f" {quote_token(attribute.date_format)}"
    line = f"@attribute {name} {kind}"
    line += "\n" if attribute.weight == 1 else f" {{{format_java_double(attribute.weight)}}}\n"
    if attribute.kind == "relational":
        line += "".join(map(_format_declaration, attribute.children)) + f"@end {name}\n"
    return line


def format_arff_header(header: Header) -> str:
    """Return the text from ``@relation`` to ``@data``."""
    declarations = "".join(map(_format_declaration, header.attributes))
    return f"@relation {quote_token(header.relation)}\n\n{declarations}\n@data\n"


class _SparseRowFormatter:
    """Formats rows as ``{index value,...}``, in time proportional to their non-zero values."""

    def __init__(self, attributes: Sequence[Attribute], decimals: int | None) -> None:
        self.format_numbers = make_column_formatter(Attribute("number"), decimals)
        self.formatters = {
            index: make_column_formatter(attribute, decimals)
            for index, attribute in enumerate(attributes)
            if attribute.kind != "numeric"
        }
        self.text_columns = [
            index for index in self.formatters if attributes[index].kind in ("string", "relational")
        ]

    def format_rows(self, data: Instances) -> list[str]:
        matrix = data.compact_values
        # A text is written even if its index is 0, since an omitted one is empty.
        shifted = {index: copy_column(matrix, index) + 1 for index in self.text_columns}
        matrix = as_sparse(assign_columns(matrix, shifted))
        is_written = matrix.values != 0
        values, columns = matrix.values[is_written], matrix.columns[is_written]
        texts = np.array(self.format_numbers(values), object)
        entries = np.flatnonzero(np.isin(columns, list(self.formatters)))
        entries = entries[columns[entries].argsort(kind="stable")]
        distinct, starts = np.unique(columns[entries], return_index=True)
        for column, group in zip(distinct.tolist(), np.split(entries, starts)[1:], strict=True):
            texts[group] = self.formatters[column](values[group] - (column in shifted))
        cells = list(map("{} {}".format, columns.tolist(), texts.tolist(), strict=True))
        rows = join_row_entries(cells, matrix.entry_rows[is_written], len(data), ",")
        return [f"{{{row}}}" for row in rows]


def _make_row_formatter(data: Instances, decimals: int | None) -> Callable[[Instances], list[str]]:
    if data.sparse:
        return _SparseRowFormatter(data.attributes, decimals).format_rows
    formatters = [make_column_formatter(attribute, decimals) for attribute in data.attributes]
    return lambda block: format_dense_rows(block.values, formatters, ",")


def iter_arff_rows(data: Instances, decimals: int | None = None) -> Iterator[str]:
    """Yield the text of the rows in blocks. ``decimals=None`` keeps every digit."""
    if not data.attributes:
        return
    format_rows = _make_row_formatter(data, decimals)
    format_weights = make_column_formatter(Attribute("weight"), decimals)
    for block in iter_row_blocks(data, omit_zeros=data.sparse):
        rows = format_rows(block)
        weighted_rows = np.flatnonzero(block.weights != 1)
        weights = format_weights(block.weights[weighted_rows])
        for row, weight in zip(weighted_rows.tolist(), weights, strict=True):
            rows[row] += f",{{{weight}}}"
        yield "\n".join(rows) + "\n"


def iter_arff_text(
    data: Instances, decimals: int | None = None, blank_line: bool = True
) -> Iterator[str]:
    """Yield the header and the rows, with or without a ``blank_line`` after ``@data``."""
    yield format_arff_header(data.header) + "\n" * blank_line
    yield from iter_arff_rows(data, decimals)
