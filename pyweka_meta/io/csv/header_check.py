"""Refuses a CSV file whose first row is data, since reading it as names would lose that row."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from pyweka_meta.io.csv.columns import CsvColumn
from pyweka_meta.io.csv.layout import normalize_cell
from pyweka_meta.io.csv.numbers import MISSING_TEXTS, is_null_text, parse_number
from pyweka_meta.kernels.text_parser import LITERAL

NO_HEADER_OPTION = "-no-header (--no-header in compare, header=False in Python, -H in CSVLoader)"


def _parse_name(name: str, column: CsvColumn) -> float | None:
    numbers = (parse_number(name, mark) for mark in column.word_marks or ".")
    return next((number for number in numbers if number is not None), None)


def _is_in_range(number: float, column: CsvColumn) -> bool:
    mark = column.word_marks[0]
    parsed = [None if is_null_text(text) else parse_number(text, mark) for text in column.texts]
    values = column.map_texts(np.array(parsed, float))
    return bool(np.any(values <= number) and np.any(values >= number))


def _is_sequence(numbers: list[float]) -> bool:
    """Return whether numeric names look like years, indices or wavelengths."""
    steps = [second - first for first, second in pairwise(numbers)]
    if len(steps) >= 7:
        return min(steps) > 0 or max(steps) < 0
    if len(set(steps)) != 1 or not steps[0]:
        return False
    return len(steps) > 2 or (abs(steps[0]) == 1 and 1900 <= numbers[0] <= 2100)


def _is_data_row(names: list[str], columns: Sequence[CsvColumn]) -> bool:
    if names == [str(index) for index in range(len(names))]:
        return False
    pairs = list(zip(names, columns, strict=True))
    numeric_pairs, label_hits, missing_count, sentence_count = [], 0, 0, 0
    for name, column in pairs:
        is_numeric = bool(column.word_marks) and (column.has_numbers or bool(column.words))
        if name in MISSING_TEXTS:
            missing_count += 1
        elif is_numeric and (number := _parse_name(name, column)) is not None:
            numeric_pairs.append((number, column))
        elif is_numeric and not is_null_text(name):
            return False
        else:
            texts = column.to_text_column().texts
            is_label = name in texts or LITERAL + name + LITERAL in texts
            label_hits += is_label
            is_sentence = len(name.split()) >= 3 and any(len(t.split()) >= 3 for t in texts[:20])
            sentence_count += is_sentence and not is_label
    numbers = [number for number, _ in numeric_pairs]
    value_count = label_hits + len(numbers) + missing_count + (sentence_count if label_hits else 0)
    if value_count == len(names):
        # A pivot table with years as its only names has no class label in its first row.
        return bool(label_hits) or not _is_sequence(numbers)
    if _is_sequence(numbers):
        return False
    if len(set(numbers)) < len(numbers):
        return True
    # An identifier or a rare label occurs in the first row alone, so the rest must be typical.
    range_hits = sum(_is_in_range(number, column) for number, column in numeric_pairs)
    if label_hits and numbers and range_hits == len(numbers):
        return True
    has_fractions = any(not number.is_integer() for number in numbers)
    if has_fractions and range_hits:
        return True
    return label_hits + range_hits >= max(2, 0.6 * len(names))


def check_header_row(columns: Sequence[CsvColumn], header_cells: Sequence[str]) -> None:
    """Raise InputError if ``header_cells`` look like the values in their ``columns``."""
    names = [normalize_cell(cell).strip(LITERAL) for cell in header_cells]
    if _is_data_row(names, columns):
        chunk = columns[0].chunk
        raise chunk.make_error(
            chunk.layout.header_offset,
            f"the first row holds values, not names; add a header row, or use {NO_HEADER_OPTION}",
        )
