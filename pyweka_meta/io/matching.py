"""Reads the rows of a test file in the terms of a training header, a chunk at a time."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from pyweka_meta.data.alignment import (
    align_column,
    find_columns_by_name,
    has_same_encoding,
    replace_string_labels,
)
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.column_roles import ColumnList, resolve_column_list
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.parsed_table import ParsedTable
from pyweka_meta.data.sparse_matrix import (
    SparseMatrix,
    assign_columns,
    concatenate_matrices,
    copy_column,
)
from pyweka_meta.data.unseen_labels import attach_unseen_labels
from pyweka_meta.io.arff.chunks import iter_arff_chunks, split_lines
from pyweka_meta.io.arff.reader import parse_data_section
from pyweka_meta.io.cell_text import make_column_formatter
from pyweka_meta.io.formats import detect_format
from pyweka_meta.io.input_file import PathLike, describe_path
from pyweka_meta.runtime.errors import InputError, format_suggestion
lazy from pyweka_meta.io.c45 import read_c45
lazy from pyweka_meta.io.csv.chunks import assign_column_names, convert_like, iter_csv_chunks
lazy from pyweka_meta.io.csv.conversion import DecimalMarkDetector
lazy from pyweka_meta.io.csv.header_check import NO_HEADER_OPTION
lazy from pyweka_meta.io.libsvm import parse_libsvm

#: A nominal attribute with more labels than this may be an identifier.
_MAX_CATEGORY_COUNT = 5


class Batch(NamedTuple):
    """Rows of a test file."""

    data: Instances
    #: For each ID column, every row's cell as it was written.
    id_cells: list[list[str]]
    id_names: list[str]


class BatchMatcher:
    """Reads one file as batches under ``model_header``. See ``read_like`` for the parameters.

    With ``max_cell_count``, the file is streamed for prediction: the class is not read, and no
    more than about that many values of sparse rows are held at once.
    """

    def __init__(
        self,
        path: PathLike,
        model_header: Header,
        id_columns: ColumnList | None,
        *,
        has_header: bool = True,
        strict: bool = False,
        max_cell_count: int | None = None,
        keeps_empty_rows: bool = False,
    ) -> None:
        self.keeps_empty_rows = keeps_empty_rows
        self.path, self.source, self.header = path, describe_path(path), model_header
        self.id_columns, self.has_header, self.strict = id_columns, has_header, strict
        self.max_cell_count, self.is_streaming = max_cell_count, max_cell_count is not None
        used = model_header.features if self.is_streaming else model_header.attributes
        self.expected = {attribute.name: attribute for attribute in used}
        self._warned_names: set[str] = set()
        self._is_first_batch = True

    def iter_batches(self, chunks: Iterable[bytes]) -> Iterator[Batch]:
        """Yield at least one batch from the decoded runs of whole lines in ``chunks``."""
        chunks = iter(chunks)
        head = next(chunks, b"")
        readers = {
            "arff": self._read_arff,
            "csv": self._read_csv,
            "libsvm": self._read_libsvm,
            "c45": self._read_c45,
        }
        for batch in readers[detect_format(self.path, head)](chain([head], chunks)):
            yield batch
            self._is_first_batch = False

    def _resolve_names(self, names: Sequence[str], unnamed: Iterable[str] = ()) -> list[int]:
        """Check the file's column names, and return the indices of the ID columns."""
        if self._is_first_batch:
            try:
                find_columns_by_name(names, self.header.features)
            except InputError as error:
                raise InputError(f"{self.source}: {error}") from None
            known = {*self.header.names, *unnamed}
            extra_names = [name for name in names if name not in known]
            if self.strict and extra_names:
                cause = f"attribute {extra_names[0]} is not in the training data"
                raise InputError(f"{self.source}: {cause}")
            for name in self.expected.keys() - set(names):
                if hint := format_suggestion(name, extra_names).replace("did you mean", "is it"):
                    warnings.warn(f"{self.source}: the class {name} is absent{hint}", stacklevel=2)
        return resolve_column_list(names, self.id_columns, self.source, "ID column")

    def _read_csv(self, chunks: Iterable[bytes]) -> Iterator[Batch]:
        detector, has_warned = DecimalMarkDetector(), False
        for chunk in iter_csv_chunks(chunks, self.source, self.has_header, self.keeps_empty_rows):
            columns = chunk.make_columns()
            if not self.has_header:
                columns = assign_column_names(columns, self.header)
            names = [column.name for column in columns]
            if self.header.features and set(names).isdisjoint(self.header.names):
                raise InputError(
                    f"{self.source}: the training attribute {self.header.features[0].name} is "
                    f"absent, as are all others; if it has no header row, use {NO_HEADER_OPTION}"
                )
            id_indices = self._resolve_names(names, [c.name for c in columns if not c.is_named])
            if chunk.empty_row_offset is not None and not has_warned:
                line, has_warned = chunk.get_line(chunk.empty_row_offset), True
                note = "skipped an empty row, so later rows are numbered one lower"
                warnings.warn(f"{self.source}, line {line}: {note}", stacklevel=2)
            class_name = (
                None if self.header.class_index is None else self.header.class_attribute.name
            )
            table = convert_like(columns, self.expected, class_name, detector)
            yield Batch(
                self._align_table(table, is_declared=False),
                [columns[index].list_cells() for index in id_indices],
                [names[index] for index in id_indices],
            )

    def _read_arff(self, chunks: Iterable[bytes]) -> Iterator[Batch]:
        for declarations, text in iter_arff_chunks(chunks, self.source, self.max_cell_count):
            attributes = declarations.attributes
            names = [attribute.name for attribute in attributes]
            id_indices = self._resolve_names(names)
            table = written = parse_data_section(declarations, text, self.source)
            if as_text := {index for index in id_indices if attributes[index].is_number}:
                # A second pass, since a number's digits are lost in its value.
                retyped = [
                    Attribute(a.name, "string") if index in as_text else a
                    for index, a in enumerate(attributes)
                ]
                declarations = declarations._replace(attributes=tuple(retyped))
                written = parse_data_section(declarations, text, self.source)
            id_cells = [_list_cells(written, index) for index in id_indices]
            for index, cells in zip(id_indices, id_cells, strict=True):
                if index in as_text:
                    cells[:] = [cell or "0" for cell in cells]
            data = self._align_table(table, is_declared=True)
            yield Batch(data, id_cells, [names[index] for index in id_indices])

    def _read_libsvm(self, chunks: Iterable[bytes]) -> Iterator[Batch]:
        line, width = 1, len(self.header.attributes)
        for chunk in chunks:
            for text in split_lines(chunk, 0, width, self.max_cell_count):
                table = parse_libsvm(text, self.source, line)
                line += text.count(b"\n")
                # An index beyond the largest one in these rows is zero in all of them.
                absent = self.expected.keys() - set(table.names)
                added = [
                    Attribute(name) for name in sorted(absent) if re.fullmatch(r"att_\d+", name)
                ]
                zeros = SparseMatrix.make_zeros(len(table.values), len(added))
                values = concatenate_matrices([table.values, zeros], 1)
                yield self._match_table(
                    table._replace(attributes=(*table.attributes, *added), values=values)
                )

    def _read_c45(self, chunks: Iterable[bytes]) -> Iterator[Batch]:
        yield self._match_table(read_c45(self.path))

    def _match_table(self, table: ParsedTable) -> Batch:
        names = table.names
        id_indices = self._resolve_names(names)
        id_cells = [_list_cells(table, index) for index in id_indices]
        data = self._align_table(table, is_declared=True)
        return Batch(data, id_cells, [names[index] for index in id_indices])

    def _align_table(self, table: ParsedTable, is_declared: bool) -> Instances:
        attributes = list(self.header.attributes)
        indices = {name: index for index, name in enumerate(table.names) if name in self.expected}
        sources = [indices.get(name, -1) for name in self.header.names]
        missing, converted, unseen_labels = np.full(len(table.values), np.nan), {}, {}
        try:
            for index, source in enumerate(sources):
                if source < 0:
                    converted[index] = missing
                    continue
                given = table.attributes[source]
                attributes[index] = replace_string_labels(given, attributes[index])
                if not has_same_encoding(given, attributes[index]):
                    column = copy_column(table.values, source)
                    converted[index], unseen = align_column(given, column, attributes[index])
                    if unseen is not None:
                        self._report_unseen(index, unseen, column, converted[index], is_declared)
                    if unseen is not None and not given.is_number:
                        codes = np.where(np.isnan(converted[index]), column, np.nan)
                        unseen_labels[given.name] = given, codes
        except InputError as error:
            raise InputError(f"{self.source}: {error}") from None
        if table.attributes:
            values = assign_columns(table.values.take(np.maximum(sources, 0), 1), converted)
        else:
            values = np.full((len(missing), len(attributes)), np.nan)
        class_index = self.header.class_index
        data = Instances(
            attributes, values, table.weights, class_index, table.relation, table.sparse
        )
        return attach_unseen_labels(data, unseen_labels)

    def _report_unseen(
        self, index: int, label: str, given: Floats, aligned: Floats, is_declared: bool
    ) -> None:
        """Raise if a new label shows that the file does not fit the model, and else warn once."""
        attribute = self.header.attributes[index]
        codes = given[~np.isnan(given)]
        may_be_identifier = len(attribute.labels) > _MAX_CATEGORY_COUNT
        distinct_count = len(np.unique(codes))
        is_recoded = (
            self._is_first_batch
            and np.isnan(aligned).all()
            and not may_be_identifier
            and distinct_count < len(codes)
        )
        is_identifier = may_be_identifier and distinct_count == len(codes)
        is_mismatch = is_declared and not (is_identifier or self.is_streaming)
        cause = f"attribute {attribute.name} has the label {label}, which the training data lacks"
        if self.strict or index == self.header.class_index or is_recoded or is_mismatch:
            raise InputError(cause)
        if attribute.name not in self._warned_names:
            self._warned_names.add(attribute.name)
            warnings.warn(f"{self.source}: {cause}; it counts as missing", stacklevel=2)


def _list_cells(table: ParsedTable, index: int) -> list[str]:
    return make_column_formatter(table.attributes[index], None, str)(
        copy_column(table.values, index)
    )
