"""Reads a CSV test file a chunk at a time, with the types and formats of the training file."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.header import Header
from pyweka_meta.data.parsed_table import ParsedTable
from pyweka_meta.io.csv.columns import CsvChunk, CsvColumn, drop_trailing_empty_columns
from pyweka_meta.io.csv.conversion import (
    DecimalMarkDetector,
    convert_dates,
    convert_labels,
    convert_numbers,
    warn_about_null_classes,
)
from pyweka_meta.io.csv.layout import detect_layout
from pyweka_meta.io.csv.numbers import is_null_text
from pyweka_meta.io.formats import get_stem
from pyweka_meta.io.input_file import MAX_STREAMED_ROW_BYTES
from pyweka_meta.runtime.errors import InputError


def iter_csv_chunks(
    texts: Iterable[bytes], source: str, has_header: bool, keeps_empty_rows: bool = False
) -> Iterator[CsvChunk]:
    """Yield the rows in each run of lines. A quoted cell may continue in the next run."""
    layout, pending, line = None, b"", 1
    for text, following in pairwise(chain(texts, [None])):
        text, start = pending + (text or b""), 0
        if layout is None:
            layout = detect_layout(text, source, has_header=has_header)
            start = layout.data_offset
        is_last = following is None or len(pending) > MAX_STREAMED_ROW_BYTES
        chunk = CsvChunk(
            text, layout, start, first_line=line, is_last=is_last, keeps_empty_rows=keeps_empty_rows
        )
        yield chunk
        pending, line = text[chunk.end :], chunk.get_line(chunk.end)


def assign_column_names(columns: list[CsvColumn], header: Header) -> list[CsvColumn]:
    """Name the columns by their positions in the training file, with or without the class."""
    names = {column.name for column in columns}
    is_numbered = all(re.fullmatch(r"att\d+", name) for name in header.names)
    if is_numbered and names.issuperset(attribute.name for attribute in header.features):
        return columns
    for candidates in (columns, drop_trailing_empty_columns(columns)):
        for attributes in (header.attributes, header.features):
            if len(candidates) == len(attributes):
                return [
                    replace(c, name=a.name) for c, a in zip(candidates, attributes, strict=True)
                ]
    raise InputError(
        f"{columns[0].chunk.layout.source}: without a header row it needs the model's "
        f"{len(header.features)} features, with or without the class, got {len(columns)} columns"
    )


def convert_like(
    columns: list[CsvColumn],
    expected: Mapping[str, Attribute],
    class_name: str | None,
    detector: DecimalMarkDetector,
) -> ParsedTable:
    """Convert the ``expected`` columns. Labels are those of the file, and are aligned later."""
    chunk = columns[0].chunk
    pairs = [(column, expected[column.name]) for column in columns if column.name in expected]
    detector.add_columns((column, a.decimal_mark) for column, a in pairs if a.kind == "numeric")
    attributes, values = [], np.empty((len(chunk.numbers), len(pairs)))
    for index, (column, attribute) in enumerate(pairs):
        if attribute.kind == "numeric":
            mark = detector.get_mark(attribute.decimal_mark)
            values[:, index] = convert_numbers(column, mark)[0]
        elif attribute.kind == "date":
            values[:, index] = convert_dates(column, attribute.date_format)
        else:
            null_labels = {t for t in filter(is_null_text, column.texts) if t in attribute.labels}
            attribute, values[:, index] = convert_labels(
                column, replace(attribute, labels=()), null_labels - {""}, merge_spellings=False
            )
        if column.name == class_name:
            warn_about_null_classes(column, values[:, index])
        attributes.append(attribute)
    return ParsedTable(tuple(attributes), values, relation=get_stem(chunk.layout.source))
