"""Converts a CSV column's cells to the values of an attribute."""

import math
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

import numpy as np

from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.labels import make_spelling_key
from pyweka_meta.io.csv.columns import CsvColumn
from pyweka_meta.io.csv.numbers import MISSING_TEXTS, is_null_text, parse_number
from pyweka_meta.kernels.text_parser import LITERAL
lazy from pyweka_meta.io.csv.dates import parse_date_cell


class DecimalMarkDetector:
    """Lets the columns that parse under one decimal mark decide for cells such as ``1,234``."""

    def __init__(self) -> None:
        self._votes: set[str] = set()
        self._fallback = ""

    def add_columns(self, columns: Iterable[tuple[CsvColumn, str]]) -> None:
        """Count the evidence of each column, given with its decimal mark in training, if any."""
        for column, training_mark in columns:
            marks = column.decimal_marks
            if len(marks) == 1 and marks != training_mark:
                self._votes.add(marks)
            elif marks and column.point_kind and column.chunk.layout.separator == ",":
                self._fallback = "."

    def get_mark(self, training_mark: str = "") -> str:
        """Return the file's decimal mark, or ``""`` if nothing shows it."""
        if len(self._votes) == 1:
            return next(iter(self._votes))
        return training_mark or ("" if self._votes else self._fallback)


def _parse_texts(column: CsvColumn, parse: Callable[[str], float]) -> Floats:
    values = []
    for text in column.texts:
        try:
            values.append(math.nan if is_null_text(text) else parse(text.strip(LITERAL)))
        except ValueError as error:
            raise column.make_error(text, f"in {column.name}, {error}") from None
    return column.map_texts(values) if values else column.numbers


def convert_numbers(column: CsvColumn, file_mark: str) -> tuple[Floats, str]:
    """Return the values, and the decimal mark that was applied (``""`` if none was needed)."""
    marks = column.decimal_marks or column.word_marks
    is_ambiguous = len(marks) == 2 and not file_mark
    if is_ambiguous and (word := next((word for word in column.words if "," in word), None)):
        raise column.make_error(
            word,
            f"{word} in {column.name} has either a decimal comma or a thousands separator; "
            "save the numbers without the latter",
        )
    mark = marks if len(marks) == 1 else file_mark or "." * bool(column.point_kind)
    if mark == "," and column.point_kind:
        # Beside decimal commas, 1.234 is over a thousand.
        column = column.to_text_column()

    def parse_cell(text: str) -> float:
        if (value := parse_number(text, mark or ".")) is None:
            raise ValueError(f"{text} is not a number like the others; correct it or write ?")
        return value

    return _parse_texts(column, parse_cell), mark


def convert_dates(column: CsvColumn, pattern: str) -> Floats:
    return _parse_texts(column.to_text_column(), lambda text: parse_date_cell(text, pattern))


def _merge_spellings(column: CsvColumn, texts: list[str], declared: Collection[str]) -> list[str]:
    """Replace each text by the declared, or else the most frequent, spelling of its word."""
    all_texts = {*texts, *declared}
    is_ascii = all(map(str.isascii, all_texts))
    if is_ascii and len({text.lower().rstrip(".") for text in all_texts}) == len(all_texts):
        return texts
    compute_key = make_spelling_key(all_texts - {""})
    counts: Counter[str] = Counter()
    for text, count in zip(texts, column.row_counts, strict=True):
        counts[text] += count
    spellings: dict[str, str] = {}
    for text in (*declared, *dict(counts.most_common())):
        spellings.setdefault(compute_key(text), text)
    return [
        text if text in declared or text.startswith(LITERAL) else spellings[compute_key(text)]
        for text in texts
    ]


def convert_labels(
    column: CsvColumn,
    attribute: Attribute,
    null_labels: Collection[str] = (),
    merge_spellings: bool = True,
) -> tuple[Attribute, Floats]:
    """Return a nominal or string attribute, whose new labels follow its own, and the values.

    ``null_labels`` are texts such as ``NA`` that are labels here, and not missing values.
    """
    holds_codes = bool(column.word_marks) and (column.has_numbers or bool(column.words))
    is_missing = is_null_text if holds_codes else MISSING_TEXTS.__contains__
    column = column.to_text_column()
    texts = ["" if is_missing(t) and t not in null_labels else t for t in column.texts]
    indices = {label: index for index, label in enumerate(attribute.labels)}
    if merge_spellings and attribute.is_nominal:
        texts = _merge_spellings(column, texts, indices)
    codes = [indices.setdefault(t.strip(LITERAL), len(indices)) if t else math.nan for t in texts]
    return replace(attribute, labels=tuple(indices)), np.array(codes, float)[column.codes]


def warn_about_null_classes(column: CsvColumn, values: Floats) -> None:
    """Warn of rows without a class whose cell is a word, which the user may mean as a class."""
    codes = column.codes[np.isnan(values) & (column.codes >= 0)]
    counts = Counter(column.texts[code] for code in codes.tolist())
    for text in sorted(counts.keys() - {"", "?"}):
        warnings.warn(
            f"{column.chunk.layout.source}: {column.name} is {text} in {counts[text]} rows, which "
            f"is read as a missing class; if it is a class, write it in single quotes: '{text}'",
            stacklevel=2,
        )
