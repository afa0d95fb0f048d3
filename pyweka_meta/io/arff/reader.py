"""Reads ARFF."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.parsed_table import ParsedTable
from pyweka_meta.data.sparse_matrix import (
    MIN_SPARSE_WIDTH,
    CompactMatrix,
    SparseMatrix,
    assign_columns,
    copy_column,
)
from pyweka_meta.io.arff.header import (
    Declarations,
    parse_weight,
    read_declarations,
    unquote_token,
)
from pyweka_meta.kernels.text_parser import ArffRowParser, RowError, count_rows
from pyweka_meta.runtime.errors import InputError, format_suggestion
from pyweka_meta.runtime.memory_limit import check_table_size
from pyweka_meta.runtime.parallel import map_parallel
lazy from pyweka_meta.formatting.dates import parse_date

_CHUNK_BYTES = 2**22
_OMITTED = -1.0
_NUMBER = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?|nan)", re.I | re.A)


class _TokenResolver:
    """Returns the value of each token that is not a plain number, and collects the strings."""

    def __init__(self, attributes: tuple[Attribute, ...]) -> None:
        self.attributes = attributes
        self.indices = [{label: i for i, label in enumerate(a.labels)} for a in attributes]

    def __call__(self, column: int, token: str) -> float:
        if column < 0:
            return parse_weight(token)
        attribute, indices = self.attributes[column], self.indices[column]
        text = unquote_token(token)
        if token == "?" or (token == "<null>" and token not in indices):
            return math.nan
        if attribute.kind == "numeric":
            if not _NUMBER.fullmatch(text.strip()) and text != "?":
                raise ValueError(f"{text[:60]} is not a number, which {attribute.name} needs")
            return math.nan if text == "?" else float(text)
        if attribute.kind == "date":
            return parse_date(text, attribute.date_format)
        if attribute.is_nominal and text not in indices:
            hint = format_suggestion(text[:60], attribute.labels[:1000])
            raise ValueError(f"the label {text[:60]} is not declared for {attribute.name}{hint}")
        if attribute.kind == "relational":
            try:
                read_rows(attribute.children, text.encode(), 0, attribute.name)
            except RowError as error:
                raise ValueError(f"inside {attribute.name}, {error.args[1]}") from None
        return indices.setdefault(text, len(indices))


def _split_chunks(text: bytes, start: int) -> list[tuple[int, int]]:
    """Return runs of whole lines, small enough to share among threads and to keep Ctrl-C quick."""
    offsets = [start]
    while offsets[-1] < len(text):
        offsets.append(text.find(b"\n", offsets[-1] + _CHUNK_BYTES) + 1 or len(text))
    return list(pairwise(offsets))


class _RowReader:
    """Parses the rows in ``text[start:]``, a chunk at a time, into either kind of matrix."""

    def __init__(self, attributes: tuple[Attribute, ...], text: bytes, start: int) -> None:
        self.text, self.chunks = text, _split_chunks(text, start)
        row_counts = map_parallel(lambda chunk: count_rows(text, *chunk), self.chunks)
        self.first_rows = [0, *accumulate(row_counts)]
        self.shape = self.first_rows[-1], len(attributes)
        self.weights, self.resolve = np.ones(self.shape[0]), _TokenResolver(attributes)
        self.is_numeric = np.array([a.kind == "numeric" for a in attributes], np.uint8)
        # Strings are numbered in the order of reading, and dates would only queue for the GIL.
        self.is_parallel = all(a.kind in ("numeric", "nominal") for a in attributes)
        # A sparse row's default is 0 or the first label, but these columns declare no label.
        self.undeclared = [j for j, a in enumerate(attributes) if not a.is_number and not a.labels]
        self.sparse_row_counts: list[int] = []

    def _map_chunks[T](self, parse: Callable[[ArffRowParser, slice], T]) -> list[T]:
        def parse_chunk(index: int) -> T:
            parser = ArffRowParser(self.text, *self.chunks[index], self.is_numeric, self.resolve)
            result = parse(parser, slice(*self.first_rows[index : index + 2]))
            self.sparse_row_counts.append(parser.sparse_row_count)
            return result

        return map_parallel(parse_chunk, range(len(self.chunks)), self.is_parallel)

    def read_dense(self) -> Floats:
        """Return the values, with ``_OMITTED`` where an undeclared column has none."""
        values = np.zeros(self.shape)
        values[:, self.undeclared] = _OMITTED
        self._map_chunks(lambda parser, rows: parser.parse_rows(values[rows], self.weights[rows]))
        return values

    def read_sparse(self) -> CompactMatrix:
        """Return the result of ``read_dense`` as a sparse matrix."""

        def parse(parser: ArffRowParser, rows: slice) -> tuple[np.ndarray, ...]:
            return parser.parse_entries(self.weights[rows])

        values, columns, counts = map(np.concatenate, zip(*self._map_chunks(parse), strict=True))
        rows = np.repeat(np.arange(self.shape[0], dtype=np.int32), counts)
        undeclared = {index: np.full(self.shape[0], _OMITTED) for index in self.undeclared}
        for index, column in undeclared.items():
            column[rows[columns == index]] = values[columns == index]
        matrix = SparseMatrix.from_entries(values, rows, columns, self.shape)
        return assign_columns(matrix, undeclared)


def read_rows(
    attributes: tuple[Attribute, ...], text: bytes, start: int, source: str
) -> ParsedTable:
    """Parse the rows in ``text[start:]``. A fault raises RowError with its offset."""
    reader = _RowReader(attributes, text, start)
    row_count, width = reader.shape
    # A dense row takes two bytes a cell or more, and an entry of a sparse row four or more.
    if width >= MIN_SPARSE_WIDTH and len(text) - start < row_count * width:
        values = reader.read_sparse()
    else:
        check_table_size(row_count, width, source)
        values = reader.read_dense()
    completed, resolve = list(attributes), reader.resolve
    columns = {index: copy_column(values, index) for index in reader.undeclared}
    for index, column in columns.items():
        if (is_omitted := column == _OMITTED).any():
            is_string = attributes[index].kind == "string"
            column[is_omitted] = resolve(index, "''") if is_string else math.nan
        completed[index] = replace(attributes[index], labels=tuple(resolve.indices[index]))
    is_sparse = sum(reader.sparse_row_counts) > row_count / 2
    values = assign_columns(values, columns)
    return ParsedTable(tuple(completed), values, reader.weights, sparse=is_sparse)


def parse_data_section(declarations: Declarations, text: bytes, source: str) -> ParsedTable:
    """Parse the rows from ``declarations.data_offset`` on. A fault raises InputError."""
    start = declarations.data_offset
    try:
        table = read_rows(declarations.attributes, text, start, source)
    except RowError as error:
        offset, cause = error.args
        line = declarations.data_line + text.count(b"\n", start, offset)
        hint = " (the file may be cut short)" if text.find(b"\n", offset) < 0 else ""
        raise InputError(f"{source}, line {line}: {cause}{hint}") from None
    return table._replace(relation=declarations.relation, class_name=declarations.class_name)


def parse_arff(text: bytes, source: str) -> ParsedTable:
    """Parse ``text``, which is UTF-8 with ``\\n`` line ends. ``source`` names it in messages."""
    return parse_data_section(read_declarations(text, source), text, source)
