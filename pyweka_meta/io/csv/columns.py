"""Reads the rows of a CSV file into columns of untyped cells."""

import re
import warnings
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.io.csv.layout import CsvLayout, is_blank_row, make_column_names, normalize_cell
from pyweka_meta.io.csv.numbers import is_null_text, parse_number
from pyweka_meta.kernels.text_parser import LITERAL, CsvScanner, RowError, encode_number_texts
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.memory_limit import check_table_size

_TOTALS_LABEL = re.compile(r"(grand )?(totals?|sum|average|mean):?", re.IGNORECASE)
_TOTALS_VALUE = re.compile(r"\W*\d[\d\W]*")


class CsvChunk:
    """The rows in a run of lines.

    Parameters
    ----------
    text : bytes
    layout : CsvLayout
    start : int
        The offset of the first row.
    first_line : int
        The line number of offset 0.
    is_last : bool
        If False, a row with an unclosed quote is left for the next chunk.
    missing : str
        One more text that means a missing value.
    keeps_empty_rows : bool
        Whether a row of empty cells that precedes other rows is a row of missing values.

    Attributes
    ----------
    numbers : ndarray of shape (rows, columns)
    row_offsets : ndarray of shape (rows,)
    end : int
        The offset after the last row that was read.
    empty_row_offset : int or None
        The offset of the first row between others whose cells are all empty.
    """

    def __init__(
        self,
        text: bytes,
        layout: CsvLayout,
        start: int,
        *,
        first_line: int = 1,
        is_last: bool = True,
        missing: str = "?",
        keeps_empty_rows: bool = False,
    ) -> None:
        self.text, self.layout, self.first_line, self.missing = text, layout, first_line, missing
        self.empty_row_offset: int | None = None
        end = self._find_totals_row(start) if is_last else len(text)
        self._kept_rows_end = 0
        if keeps_empty_rows:
            self._kept_rows_end = len(text[:end].rstrip(b'\n "' + layout.separator.encode()))
            if not is_last:
                # Only the next chunk shows whether the empty rows at the end precede others.
                line_end = text.find(b"\n", self._kept_rows_end) + 1 or end
                end = max(line_end, start) if self._kept_rows_end else start
        # A row takes a byte a cell, unless trailing unnamed cells are omitted.
        named_width = max((j for j, cell in enumerate(layout.header_cells) if cell), default=0)
        capacity = min(text.count(b"\n", start, end), (end - start) // max(named_width, 1)) + 2
        check_table_size(capacity, layout.width, layout.source)
        numbers = np.empty((capacity, layout.width))
        codes = np.empty((capacity, layout.width), np.int32)
        row_offsets, point_kinds = np.empty(capacity, np.int64), np.zeros(layout.width, np.int32)
        dictionaries: list[dict[str, int]] = [{} for _ in range(layout.width)]
        last_name = layout.header_cells[-1].strip(LITERAL) if layout.is_header_distinct else ""
        scanner = CsvScanner(text, start, end, ord(layout.separator))
        try:
            count = scanner.read_rows(
                numbers,
                codes,
                row_offsets,
                point_kinds,
                dictionaries,
                last_name.encode(),
                self._filter_row,
            )
        except RowError as error:
            raise self.make_error(*error.args) from None
        self.end = min(scanner.offset, end)
        if is_last and self.end < end:
            raise self.make_error(self.end, "a double quote is not closed")
        self.numbers, self.row_offsets = numbers[:count], row_offsets[:count]
        if not count or (self.empty_row_offset or 0) > self.row_offsets[-1]:
            self.empty_row_offset = None
        if (marker := parse_number(missing, ".")) is not None:
            self.numbers[self.numbers == marker] = np.nan
        self._codes, self._point_kinds = codes[:count], point_kinds.tolist()
        self._dictionaries = dictionaries

    def make_columns(self) -> list[CsvColumn]:
        return [
            CsvColumn(
                chunk=self,
                name=name,
                is_named=bool(self.layout.header_cells[index].strip()),
                numbers=self.numbers[:, index],
                codes=self._codes[:, index],
                texts=self.normalize_cells(list(self._dictionaries[index])),
                point_kind=self._point_kinds[index],
            )
            for index, name in enumerate(make_column_names(self.layout))
        ]

    def normalize_cells(self, cells: list[str]) -> list[str]:
        texts = list(map(normalize_cell, cells))
        return texts if self.missing == "?" else ["" if t == self.missing else t for t in texts]

    def get_line(self, offset: int) -> int:
        return self.first_line + self.text.count(b"\n", 0, offset)

    def make_error(self, offset: int, cause: str) -> InputError:
        return InputError(f"{self.layout.source}, line {self.get_line(offset)}: {cause}")

    def _find_totals_row(self, start: int) -> int:
        """Return the offset of a last row that holds totals, or else the length of the text."""
        text, separator, tail = self.text, self.layout.separator, self.text[-4096:]
        content_end = len(text) - len(tail) + len(tail.rstrip(b"\n " + separator.encode()))
        offset = text.rfind(b"\n", 0, content_end) + 1
        cells = CsvScanner(text, offset, len(text), ord(separator)).read_row()
        label = next(filter(str.strip, cells), "").strip()
        if offset <= start or not _TOTALS_LABEL.fullmatch(label):
            return len(text)
        # "Average" or "sum" in a full row may be a label that first appears there.
        has_only_sums = len(cells) > 1 and all(map(_TOTALS_VALUE.fullmatch, cells[1:]))
        is_totals = "" in cells or (has_only_sums and "total" in label.lower())
        if not is_totals or text.find(label.encode(), start, offset) >= 0:
            return len(text)
        note = "left out the last row, which holds totals"
        warnings.warn(f"{self.layout.source}: {note}", stacklevel=1)
        return offset

    def _filter_row(self, cells: list[str], offset: int) -> bool:
        layout, header = self.layout, self.layout.header_cells
        if offset < self._kept_rows_end and max(len(cells), 1) == layout.width and not any(cells):
            return True
        if is_blank_row(cells) and not (layout.has_sign_labels and cells == ["-"] * layout.width):
            if len(cells) > 1 and self.empty_row_offset is None and not any(cells):
                self.empty_row_offset = offset
            return False
        # Where files were joined, each header may come with its byte-order mark.
        first_cell = cells[0].lstrip("\ufeff").strip('"')
        if layout.is_header_distinct and [first_cell, *cells[1:]] == header:
            warnings.warn(f"{layout.source}: left out a row that repeats the header", stacklevel=1)
            return False
        has_header = any(header)
        if len(cells) >= layout.width and is_blank_row(cells[layout.width :]):
            return True
        if len(cells) < layout.width and has_header and is_blank_row(header[len(cells) :]):
            return True
        reference = "header" if has_header else "first row"
        cause = f"the row has {len(cells)} cells, but the {reference} has {layout.width}"
        if has_header and len(cells) == layout.width + 1 and cells[0] == "1":
            cause += "; if the first is R's row name, write the table with row.names=FALSE"
        raise self.make_error(offset, cause)


@dataclass(kw_only=True)
class CsvColumn:
    """One column's cells, each of which is a plain number or a text."""

    chunk: CsvChunk
    name: str
    is_named: bool
    #: The plain numbers, and NaN for the other cells.
    numbers: Floats
    #: Each text cell's index into ``texts``. For a number it is -1 minus its offset in the row.
    codes: Ints
    #: A text that was in single quotes is enclosed in ``LITERAL``.
    texts: list[str]
    #: 0 if no plain number has a point, 1 if all points may separate thousands, and else 2.
    point_kind: int

    @cached_property
    def words(self) -> list[str]:
        """The texts that are not missing values among numbers."""
        return [text for text in self.texts if not is_null_text(text)]

    @cached_property
    def has_numbers(self) -> bool:
        return bool(np.any(self.codes < 0))

    @cached_property
    def row_counts(self) -> list[int]:
        """The number of rows that hold each text."""
        return list(np.bincount(self.codes[self.codes >= 0], minlength=len(self.texts)).tolist())

    @cached_property
    def word_marks(self) -> str:
        """The decimal marks under which every word is a number."""
        return "".join(
            mark for mark in ".," if all(parse_number(w, mark) is not None for w in self.words)
        )

    @property
    def decimal_marks(self) -> str:
        """The decimal marks under which every cell is a number or missing."""
        return self.word_marks.replace(",", "") if self.point_kind == 2 else self.word_marks

    def map_texts(self, text_values: list[float] | Floats) -> Floats:
        """Return each row's plain number, or else the value given for its text."""
        values = np.append(text_values, np.nan)[np.maximum(self.codes, -1)]
        return np.where(self.codes < 0, self.numbers, values)

    def make_error(self, text: str, cause: str) -> InputError:
        """Return an error that names the first line with ``text``."""
        row = np.argmax(self.codes == self.texts.index(text))
        return self.chunk.make_error(int(self.chunk.row_offsets[row]), cause)

    def to_text_column(self) -> CsvColumn:
        """Return the column with its numbers as they were written, in order of first appearance."""
        if not self.has_numbers:
            return self
        is_number = self.codes < 0
        offsets = self.chunk.row_offsets[is_number] - 1 - self.codes[is_number]
        spellings, number_codes = encode_number_texts(self.chunk.text, offsets)
        codes = self.codes.copy()
        codes[is_number] = number_codes + len(self.texts)
        texts = self.texts + self.chunk.normalize_cells(spellings)
        order: NDArray[np.intp] = np.argsort(np.unique(codes, return_index=True)[1])
        return replace(
            self,
            numbers=np.full(len(codes), np.nan),
            codes=np.argsort(order).astype(np.int32)[codes],
            texts=[texts[index] for index in order.tolist()],
            point_kind=0,
        )

    def list_cells(self) -> list[str]:
        """Return each row's cell as it was written, without its quotes."""
        column = self.to_text_column()
        texts = np.array([text.strip(LITERAL) for text in column.texts], object)
        return list(texts[column.codes].tolist())


def drop_trailing_empty_columns(columns: list[CsvColumn]) -> list[CsvColumn]:
    """Return ``columns`` without those that come from separators at the end of every line."""
    count = len(columns)
    while count and columns[count - 1].texts == [""] and not columns[count - 1].has_numbers:
        count -= 1
    return columns[:count]
