"""Infers the type of a CSV column from all of its cells."""

import re
from itertools import islice

import numpy as np

from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.class_column import ClassType, infer_class_type
from pyweka_meta.data.free_text import is_free_text
from pyweka_meta.io.csv.columns import CsvColumn
from pyweka_meta.io.csv.numbers import FORMULA_ERRORS, MISSING_TEXTS, is_null_text, parse_number
from pyweka_meta.kernels.text_parser import LITERAL
lazy from pyweka_meta.io.csv.dates import find_ambiguous_date, find_date_patterns

NONE_TEXTS = frozenset({"none", "None", "NONE"})

_REGIONS = frozenset(
    {"EU", "EUR", "EMEA", "APAC", "APJ", "LATAM", "MEA", "MENA", "ANZ", "EUW", "OCE", "ROW"}
    | {"EUROPE", "ASIA", "AFRICA", "OCEANIA"}
)
#: Codes that occur beside NA as a continent or as Namibia.
_COUNTRY_CODES = frozenset({"SA", "AS", "AF", "OC", "ZA", "BW", "US", "GB", "FR", "JP", "CN"})
_CODE = re.compile(r"[A-Za-z]{1,2}|[A-Za-z]+[-_/. ]*\d[\w/. -]*|\d+[A-Z]")
_MAX_CODE_COUNT = 50


def _is_identifier(digits: str) -> bool:
    """Return whether reading ``digits`` as a number would change its text."""
    if digits.startswith("0"):
        return len(digits) > 1
    return len(digits.strip("-+0")) > 15 and repr(float(digits)).removesuffix(".0") != digits


def _has_identifiers(column: CsvColumn) -> bool:
    if column.point_kind or not all(word.lstrip("-").isdecimal() for word in column.words):
        return False
    return any(map(_is_identifier, column.words))


def _has_free_text(column: CsvColumn) -> bool:
    labels = tuple(word.strip(LITERAL) for word in column.words)
    pairs = zip(column.texts, column.row_counts, strict=True)
    row_count = sum(count for text, count in pairs if text not in MISSING_TEXTS)
    return is_free_text(Attribute(column.name, "nominal", labels), row_count)


def _infer_date_or_labels(column: CsvColumn) -> Attribute:
    texts_and_counts = zip(column.texts, column.row_counts, strict=True)
    row_counts = {text: count for text, count in texts_and_counts if not is_null_text(text)}
    # Every date has a digit, and most columns of labels can skip importing the date patterns.
    if not any(re.search(r"\d", text) for text in islice(row_counts, 20)):
        return Attribute(column.name, "nominal")
    patterns = find_date_patterns({text.strip(LITERAL): n for text, n in row_counts.items()})
    if ambiguity := find_ambiguous_date(list(row_counts), patterns):
        text, cause = ambiguity
        raise column.make_error(text, f"{text} in {column.name} {cause}; write dates as 2024-01-31")
    if patterns:
        return Attribute(column.name, "date", date_format=patterns[0])
    return Attribute(column.name, "nominal")


def _infer_mixed_column(column: CsvColumn, decimal_mark: str) -> Attribute:
    """Tell measurements with a typo, whose conversion then names the cell, from labels."""
    parsed = [None if is_null_text(t) else parse_number(t, decimal_mark) for t in column.texts]
    values = column.map_texts(np.array(parsed, float))
    numbers = values[~np.isnan(values)]
    if not len(numbers):
        return _infer_date_or_labels(column)
    word_counts = {
        text: count
        for text, count, number in zip(column.texts, column.row_counts, parsed, strict=True)
        if number is None and not is_null_text(text)
    }
    word_row_count, distinct_count = sum(word_counts.values()), len(np.unique(numbers))
    has_fractions = bool(np.any(np.floor(numbers) < numbers))
    code_count = sum(bool(_CODE.fullmatch(word)) for word in word_counts)
    has_many_codes = code_count >= 3 or (distinct_count <= _MAX_CODE_COUNT and word_row_count > 1)
    if not has_fractions and has_many_codes and code_count > len(word_counts) / 2:
        return Attribute(column.name, "nominal")
    has_single_word = len(numbers) > 4 and word_row_count == 1
    is_measured = (distinct_count > 12 or has_fractions) and len(numbers) > 4 * word_row_count
    return Attribute(column.name, "numeric" if has_single_word or is_measured else "nominal")


def infer_attribute(column: CsvColumn, decimal_mark: str, detect_text: bool) -> Attribute:
    """Return a column's name and type, without labels. ``detect_text`` allows a string type."""
    if not column.texts:
        return Attribute(column.name)
    if not column.words:
        holds_labels = not column.has_numbers and not MISSING_TEXTS.issuperset(column.texts)
        return Attribute(column.name, "nominal" if holds_labels else "numeric")
    if column.word_marks:
        return Attribute(column.name, "nominal" if _has_identifiers(column) else "numeric")
    words = [word for word in column.words if word not in FORMULA_ERRORS]
    if any(all(parse_number(word, mark) is not None for word in words) for mark in ".,"):
        return Attribute(column.name)
    attribute = _infer_mixed_column(column, decimal_mark)
    if attribute.is_nominal and detect_text and _has_free_text(column):
        return Attribute(column.name, "string")
    return attribute


def infer_class_attribute(
    column: CsvColumn, decimal_mark: str, class_type: ClassType | None
) -> Attribute:
    """Like ``infer_attribute``. A numeric result may still hold class codes."""
    if class_type == "numeric" and column.word_marks:
        return Attribute(column.name)
    if class_type == "nominal" and column.words:
        return Attribute(column.name, "nominal")
    has_none_among_numbers = not column.words and not NONE_TEXTS.isdisjoint(column.texts)
    if has_none_among_numbers and (class_type or infer_class_type(column.numbers)) == "nominal":
        return Attribute(column.name, "nominal")
    return infer_attribute(column, decimal_mark, detect_text=False)


def is_na_label(column: CsvColumn) -> bool:
    """Return whether ``NA`` is North America or Namibia, as the column's other labels show."""
    if "NA" not in column.texts:
        return False
    if any(word.upper() in _REGIONS for word in column.words if len(word) > 2 or word.isupper()):
        return True
    is_country_like = all(len(word) == 2 and word.isupper() for word in column.words)
    return is_country_like and not _COUNTRY_CODES.isdisjoint(column.words)
