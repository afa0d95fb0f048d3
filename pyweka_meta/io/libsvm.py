"""Reads and writes libsvm's format: a class value, then ``index:value`` for each non-zero."""

import re
from collections.abc import Iterator

import numpy as np

from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.parsed_table import ParsedTable
from pyweka_meta.data.sparse_matrix import as_sparse, copy_column
from pyweka_meta.formatting.numbers import format_java_double
from pyweka_meta.io.arff.reader import read_rows
from pyweka_meta.io.cell_text import iter_row_blocks, join_row_entries
from pyweka_meta.kernels.text_parser import RowError
from pyweka_meta.runtime.errors import InputError

CLASS_NAME = "class"
MAX_INDEX = 2**22

_IGNORED = re.compile(rb"#.*|\bqid:\d+")
_VALID_LINES = re.compile(rb"(?:[ \t]*+(?:[-+.\w]++(?:[ \t]++\d{1,9}+:[-+.\w]++)*+[ \t]*+)?\n)*+")
_INDEX = re.compile(rb"[ \t](\d++):")
_ROW = re.compile(rb"^[ \t]*+(\S.*)", re.MULTILINE)


def parse_libsvm(text: bytes, source: str, first_line: int = 1) -> ParsedTable:
    """Return the numeric attributes ``att_1`` (or ``att_0``) to the largest index, and ``class``."""
    text = _IGNORED.sub(b"", text) + b"\n"
    valid_lines = _VALID_LINES.match(text)
    if valid_lines and valid_lines.end() < len(text):
        line = first_line + text.count(b"\n", 0, valid_lines.end())
        raise InputError(f"{source}, line {line}: expected a class value, then index:value pairs")
    indices = set(map(int, set(_INDEX.findall(text))))
    class_index = max(indices, default=0) + 1
    if class_index > MAX_INDEX + 1:
        raise InputError(f"{source}: an index must be at most {MAX_INDEX}, got {class_index - 1}")
    attributes = (*(Attribute(f"att_{j}") for j in range(class_index)), Attribute(CLASS_NAME))
    sparse_arff = _ROW.sub(rb"{%d \1}" % class_index, text).replace(b":", b" ")
    try:
        table = read_rows(attributes, sparse_arff, 0, source)
    except RowError as error:
        line = first_line + sparse_arff.count(b"\n", 0, error.args[0])
        raise InputError(f"{source}, line {line}: {error.args[1]}") from None
    table = table._replace(relation=source, sparse=True)
    return table.select_columns(range(0 if 0 in indices else 1, class_index + 1))


def check_fits_libsvm(data: Instances, target: str) -> None:
    """Raise InputError, naming ``target``, if the format would lose a part of ``data``."""
    if any(a.kind in ("string", "relational") for a in data.attributes):
        raise InputError(f"{target}: libsvm's format cannot hold string or relational attributes")
    if np.any(data.weights != 1):
        raise InputError(f"{target}: libsvm's format cannot hold row weights")
    matrix = as_sparse(data.compact_values)
    if len(incomplete_columns := matrix.columns[np.isnan(matrix.values)]):
        name = data.attributes[incomplete_columns.min()].name
        raise InputError(f"{target}: libsvm's format cannot hold the missing values of {name}")


def iter_libsvm_text(data: Instances) -> Iterator[str]:
    """Yield the rows in blocks. A label is written as its index; without a class, the last is."""
    class_index = data.header.class_index
    class_index = len(data.attributes) - 1 if class_index is None else class_index
    for block in iter_row_blocks(data, omit_zeros=True):
        matrix = as_sparse(block.compact_values)
        is_written = (matrix.values != 0) & (matrix.columns != class_index)
        entries = matrix.columns[is_written].tolist(), matrix.values[is_written].tolist()
        cells = [f" {j + 1}:{format_java_double(x)}" for j, x in zip(*entries, strict=True)]
        rows = join_row_entries(cells, matrix.entry_rows[is_written], len(block), "")
        targets = map(format_java_double, copy_column(matrix, class_index).tolist())
        yield "".join(f"{target}{row}\n" for target, row in zip(targets, rows, strict=True))
