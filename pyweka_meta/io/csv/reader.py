"""Reads a whole CSV file, inferring the type of each column."""

import warnings
from collections.abc import Mapping, Sequence

import numpy as np

from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.class_column import ClassType
from pyweka_meta.data.parsed_table import ParsedTable
from pyweka_meta.io.csv.columns import CsvChunk, CsvColumn, drop_trailing_empty_columns
from pyweka_meta.io.csv.conversion import (
    DecimalMarkDetector,
    convert_dates,
    convert_labels,
    convert_numbers,
    warn_about_null_classes,
)
from pyweka_meta.io.csv.header_check import check_header_row
from pyweka_meta.io.csv.inference import (
    NONE_TEXTS,
    infer_attribute,
    infer_class_attribute,
    is_na_label,
)
from pyweka_meta.io.csv.layout import detect_layout
from pyweka_meta.io.csv.numbers import MISSING_TEXTS, is_null_text
from pyweka_meta.runtime.errors import InputError


def _has_row_numbers(column: CsvColumn) -> bool:
    numbers = column.numbers[column.codes < 0]
    is_distinct = len(np.unique(numbers)) + len(column.texts) == len(column.codes)
    return is_distinct and bool(np.all(np.floor(numbers) == numbers))


def read_csv_columns(
    text: bytes,
    source: str,
    *,
    separator: str | None = None,
    has_header: bool = True,
    missing: str = "?",
) -> list[CsvColumn]:
    """Return the untyped columns, without empty unnamed ones and unnamed row numbers."""
    layout = detect_layout(text, source, separator, has_header)
    columns = CsvChunk(text, layout, layout.data_offset, missing=missing).make_columns()
    if has_header:
        indices = [j for j, c in enumerate(columns) if c.is_named or c.words or c.has_numbers]
        starts_unnamed = len(indices) > 1 and indices[0] == 0 and not columns[0].is_named
        if starts_unnamed and _has_row_numbers(columns[0]):
            note = "left out the unnamed first column, which numbers the rows"
            warnings.warn(f"{source}: {note}", stacklevel=2)
            del indices[0]
        columns = [columns[index] for index in indices]
        if columns:
            check_header_row(columns, [layout.header_cells[index] for index in indices])
    else:
        columns = drop_trailing_empty_columns(columns)
    if not columns:
        raise InputError(f"{source}: it is empty")
    return columns


def _convert_column(
    column: CsvColumn, attribute: Attribute, decimal_mark: str, null_labels: set[str]
) -> tuple[Attribute, Floats]:
    if attribute.kind == "numeric":
        values, mark = convert_numbers(column, decimal_mark)
        return Attribute(column.name, decimal_mark=mark), values
    if attribute.kind == "date":
        return attribute, convert_dates(column, attribute.date_format)
    if is_na_label(column):
        null_labels = null_labels | {"NA"}
    return convert_labels(column, attribute, null_labels | set(attribute.labels))


def convert_csv_columns(
    columns: Sequence[CsvColumn],
    declared: Mapping[str, Attribute] | None = None,
    *,
    class_index: int | None = None,
    class_type: ClassType | None = None,
    detect_text: bool = True,
) -> ParsedTable:
    """Infer the type of each column that is not ``declared``, and convert its cells.

    Parameters
    ----------
    columns : sequence of CsvColumn
    declared : mapping of str to Attribute, optional
    class_index : int, optional
        The class, in which ``None`` is a label. If it is not given, the last column is read by
        the same rules, so that converting a file first loses no class.
    class_type : {"nominal", "numeric"}, optional
    detect_text : bool
        Whether a column of free text becomes a string attribute.
    """
    declared = declared or {}
    detector = DecimalMarkDetector()
    detector.add_columns((column, "") for column in columns)
    mark = detector.get_mark()
    attributes, values = [], np.empty((len(columns[0].codes), len(columns)))
    for index, column in enumerate(columns):
        is_class = index == (len(columns) - 1 if class_index is None else class_index)
        null_labels = set(NONE_TEXTS if is_class else ())
        if column.name in declared:
            attribute = declared[column.name]
            null_labels = set(filter(is_null_text, column.texts)) - MISSING_TEXTS
        elif is_class and (class_index is not None or not column.words):
            attribute = infer_class_attribute(column, mark or ".", class_type)
        else:
            attribute = infer_attribute(column, mark or ".", detect_text)
        attribute, values[:, index] = _convert_column(column, attribute, mark, null_labels)
        if is_class and (class_index is not None or attribute.is_nominal):
            warn_about_null_classes(column, values[:, index])
        attributes.append(attribute)
    return ParsedTable(tuple(attributes), values)


def parse_csv(text: bytes, source: str) -> ParsedTable:
    """Parse ``text``, which is UTF-8 with ``\\n`` line ends. ``source`` names it in messages."""
    return convert_csv_columns(read_csv_columns(text, source))
