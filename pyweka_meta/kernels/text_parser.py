"""Parses ARFF and CSV rows from UTF-8 bytes, which end in a zero byte as all Python bytes do."""

import cython
import numpy as np
from cython.cimports.cpython.unicode import PyUnicode_DecodeUTF8
from cython.cimports.libc.math import NAN, floor
from cython.cimports.libc.stdlib import free, realloc, strtod
from cython.cimports.libc.string import memchr, memcmp

POWERS_OF_TEN = cython.declare(cython.double[23])
for _power in range(23):
    POWERS_OF_TEN[_power] = float(f"1e{_power}")
# Each byte's role in ARFF: 0 part of a token, 1 a blank or comma, 2 the end of a row, 3 a brace.
BYTE_ROLES = cython.declare(cython.uchar[256])
for _code in range(256):
    BYTE_ROLES[_code] = 2 if _code in (0, 10, 37) else 1 if _code <= 32 or _code == 44 else 0
BYTE_ROLES[123] = BYTE_ROLES[125] = 3


class RowError(Exception):
    """Args: the offset in the text, and the cause."""


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _parse_number(text: cython.p_const_uchar, value: cython.p_double) -> cython.Py_ssize_t:
    """Read a decimal number, and return its length: 0 if there is none."""
    negative: cython.bint = text[0] == 45
    offset: cython.Py_ssize_t = negative or text[0] == 43
    mantissa: cython.ulonglong = 0
    digits: cython.Py_ssize_t = 0
    power: cython.Py_ssize_t = 0
    while 48 <= text[offset] <= 57:
        mantissa, digits, offset = mantissa * 10 + (text[offset] - 48), digits + 1, offset + 1
    if text[offset] == 46:
        offset += 1
        while 48 <= text[offset] <= 57:
            mantissa, digits, offset, power = (
                mantissa * 10 + (text[offset] - 48),
                digits + 1,
                offset + 1,
                power - 1,
            )
    if not digits:
        return 0
    if text[offset] | 32 == 101:
        end: cython.Py_ssize_t = offset + 1 + (text[offset + 1] == 45 or text[offset + 1] == 43)
        while 48 <= text[end] <= 57:
            end += 1
            offset, digits = end, 99
    if digits <= 15:
        # Both operands are exact, so the quotient is correctly rounded.
        value[0] = (
            cython.cast(cython.longlong, mantissa) / POWERS_OF_TEN[-power] * (-1 if negative else 1)
        )
        return offset
    after: cython.p_char = cython.NULL
    value[0] = strtod(cython.cast(cython.p_const_char, text), cython.address(after))
    # Under a locale with decimal commas it ends elsewhere, and the caller's fallback reads it.
    return offset if cython.cast(cython.p_const_uchar, after) == text + offset else 0


def count_rows(text: bytes, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> int:
    """Return the number of lines that are neither blank nor comments."""
    chars: cython.p_const_uchar = text
    offset: cython.p_const_uchar = chars + start
    rows: cython.Py_ssize_t = 0
    with cython.nogil:
        while offset and offset < chars + end:
            while BYTE_ROLES[offset[0]] == 1:
                offset += 1
            rows += BYTE_ROLES[offset[0]] != 2
            offset = cython.cast(cython.p_const_uchar, memchr(offset, 10, chars + end - offset))
            offset += offset != cython.NULL
    return rows


@cython.final
@cython.cclass
class ArffRowParser:
    """Parses ARFF rows.

    ``resolve(column, token)`` returns the value of any token but a plain number, or raises
    ValueError. Its results are cached. Column -1 is the row weight.
    """

    text: bytes
    chars: cython.p_const_uchar
    offset: cython.Py_ssize_t
    end: cython.Py_ssize_t
    resolve: object
    is_numeric: cython.uchar[::1]
    # Recent tokens as (column, length, offset), by their hash.
    cached_tokens: cython.longlong[:, ::1]
    cached_values: cython.double[::1]
    # For each column, the number of the last sparse row that listed it.
    last_listed: cython.longlong[::1]
    sparse_row_count = cython.declare(cython.Py_ssize_t, visibility="readonly")
    # The columns of the last row in the order of the text, if it was sparse; else the count is -1.
    listed_columns: cython.int[::1]
    listed_count: cython.Py_ssize_t

    def __init__(
        self, text: bytes, start: int, end: int, is_numeric: object, resolve: object
    ) -> None:
        self.text, self.chars, self.offset, self.end = text, text, start, end
        self.is_numeric, self.resolve = is_numeric, resolve
        slots = 1 << min(16, (end - start).bit_length())
        self.cached_tokens, self.cached_values = np.zeros((slots, 3), np.int64), np.empty(slots)
        self.last_listed = np.zeros(len(is_numeric), np.int64)
        self.listed_columns = np.empty(len(is_numeric), np.int32)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def peek_token(self) -> cython.int:
        """Skip blanks and commas, and return the next character; 0 at the end of the row."""
        offset = self.offset
        while BYTE_ROLES[self.chars[offset]] == 1:
            offset += 1
        self.offset = offset
        return 0 if BYTE_ROLES[self.chars[offset]] == 2 else self.chars[offset]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def raise_error(self, cause: cython.p_const_char) -> cython.int:
        with cython.gil:
            raise RowError(self.offset, cause.decode("ascii"))

    @cython.cfunc
    @cython.with_gil
    @cython.exceptval(-1, check=False)
    def cache_token(
        self, slot: cython.Py_ssize_t, column: cython.Py_ssize_t, length: cython.Py_ssize_t
    ) -> cython.int:
        try:
            token = self.text[self.offset : self.offset + length].decode("utf-8")
            self.cached_values[slot] = self.resolve(column, token)
        except ValueError as error:
            raise RowError(self.offset, str(error)) from None
        self.cached_tokens[slot, 0], self.cached_tokens[slot, 1], self.cached_tokens[slot, 2] = (
            column,
            length,
            self.offset,
        )
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def parse_value(self, column: cython.Py_ssize_t, out: cython.p_double) -> cython.int:
        token = self.chars + self.offset
        length: cython.Py_ssize_t = 0
        if column < 0 or self.is_numeric[column]:
            length = _parse_number(token, out)
            if length and BYTE_ROLES[token[length]] and (column >= 0 or 0 <= out[0] < 1e100):
                self.offset += length
                return 0
        digest: cython.uint = column * 7919
        length = 0
        if token[0] == 39 or token[0] == 34:
            length = 1
            while token[length] != token[0]:
                length += token[length] == 92
                if token[length] == 0 or token[length] == 10:
                    return self.raise_error("a quote is not closed")
                digest, length = digest * 31 + token[length], length + 1
            length += 1
        else:
            while not BYTE_ROLES[token[length]]:
                digest, length = digest * 31 + token[length], length + 1
        if not length:
            return self.raise_error("expected a value, got a brace or the end of the row")
        slot: cython.Py_ssize_t = (digest * 1640531527 >> 16) & (self.cached_tokens.shape[0] - 1)
        entry = cython.address(self.cached_tokens[slot, 0])
        if entry[0] != column or entry[1] != length or memcmp(self.chars + entry[2], token, length):
            self.cache_token(slot, column, length)
        out[0] = self.cached_values[slot]
        self.offset += length
        return 0

    def make_width_error(self, start: int, count: int) -> RowError:
        width = self.is_numeric.shape[0]
        amount = f"only {count}" if count < width else f"more than {count}"
        hint = "; write ? for a missing value" if b",," in self.text[start : self.offset] else ""
        return RowError(start, f"the row has {amount} values for {width} attributes{hint}")

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def parse_dense_row(self, row: cython.p_double) -> cython.int:
        width, start = self.is_numeric.shape[0], self.offset
        count: cython.Py_ssize_t = 0
        while count < width and self.peek_token() and self.chars[self.offset] != 123:
            self.parse_value(count, row + count)
            count += 1
        if count < width or (self.peek_token() and self.chars[self.offset] != 123):
            with cython.gil:
                raise self.make_width_error(start, count)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def parse_sparse_row(self, row: cython.p_double) -> cython.int:
        index: cython.double = 0
        width = self.last_listed.shape[0]
        self.offset += 1
        self.sparse_row_count += 1
        self.listed_count = 0
        while self.peek_token() != 125:
            if not self.peek_token():
                return self.raise_error("the sparse row has no closing brace")
            length = _parse_number(self.chars + self.offset, cython.address(index))
            self.offset += length
            is_integer: cython.bint = (
                length and index == floor(index) and BYTE_ROLES[self.chars[self.offset]]
            )
            if not (is_integer and 0 <= index < width):
                with cython.gil:
                    raise RowError(self.offset, f"a sparse index is not in 0 to {width - 1}")
            column: cython.Py_ssize_t = cython.cast(cython.Py_ssize_t, index)
            if self.last_listed[column] == self.sparse_row_count:
                with cython.gil:
                    raise RowError(self.offset, f"the sparse index {column} is given twice")
            self.last_listed[column] = self.sparse_row_count
            self.listed_columns[self.listed_count] = column
            self.listed_count += 1
            self.peek_token()
            self.parse_value(column, row + column)
        self.offset += 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def parse_line(self, row: cython.p_double, weight: cython.p_double) -> cython.int:
        """Advance to the next line, and return whether this one held a row."""
        has_row: cython.bint = self.peek_token() != 0 and row != cython.NULL
        if has_row:
            if self.chars[self.offset] == 123:
                self.parse_sparse_row(row)
            else:
                self.listed_count = -1
                self.parse_dense_row(row)
            if self.peek_token() == 123:
                self.offset += 1
                self.peek_token()
                self.parse_value(-1, weight)
                if self.peek_token() != 125:
                    self.raise_error("the row's weight has no closing brace")
                self.offset += 1
            if self.peek_token():
                self.raise_error("there is more text after the end of the row")
        if self.offset < self.end and not self.chars[self.offset]:
            self.raise_error("there is a zero byte; is this a text file?")
        while self.offset < self.end and self.chars[self.offset] != 10:
            self.offset += 1
        self.offset += 1
        return has_row

    def parse_rows(self, values: cython.double[:, ::1], weights: cython.double[::1]) -> None:
        """Fill arrays that have ``count_rows`` rows and hold the defaults of sparse rows."""
        row: cython.Py_ssize_t = 0
        with cython.nogil:
            while self.offset < self.end:
                if row == values.shape[0]:
                    self.parse_line(cython.NULL, cython.NULL)
                else:
                    row += self.parse_line(
                        cython.address(values[row, 0]), cython.address(weights[row])
                    )

    def parse_entries(self, weights: cython.double[::1]) -> tuple:
        """Return the values that the rows list, their columns, and the number in each row."""
        # A value takes at least one byte.
        capacity = self.end - self.offset + 1
        values: cython.double[::1] = np.empty(capacity)
        columns: cython.int[::1] = np.empty(capacity, np.int32)
        counts: cython.int[::1] = np.zeros(weights.shape[0], np.int32)
        scratch: cython.double[::1] = np.empty(self.is_numeric.shape[0])
        row: cython.Py_ssize_t = 0
        size: cython.Py_ssize_t = 0
        index: cython.Py_ssize_t
        with cython.nogil:
            while self.offset < self.end:
                if row == weights.shape[0]:
                    self.parse_line(cython.NULL, cython.NULL)
                elif self.parse_line(cython.address(scratch[0]), cython.address(weights[row])):
                    counts[row] = scratch.shape[0] if self.listed_count < 0 else self.listed_count
                    for index in range(counts[row]):
                        columns[size] = (
                            index if self.listed_count < 0 else self.listed_columns[index]
                        )
                        values[size] = scratch[columns[size]]
                        size += 1
                    row += 1
        return np.array(values[:size]), np.array(columns[:size]), np.asarray(counts)


#: Encloses the text of a CSV cell that was in single quotes.
LITERAL = "\ufdd0"

BARE = cython.declare(cython.int, 0)
DOUBLE_QUOTED = cython.declare(cython.int, 1)
SINGLE_QUOTED = cython.declare(cython.int, 2)
QUOTE_UNCLOSED = cython.declare(cython.int, 1)
QUOTE_MISPLACED = cython.declare(cython.int, 2)

Cell = cython.struct(start=cython.Py_ssize_t, end=cython.Py_ssize_t, quoting=cython.int)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _classify_number(text: cython.p_const_uchar, length: cython.Py_ssize_t) -> cython.int:
    """Return -1 for digits that may be an identifier, 0 for no point, 1 for a point that may
    separate thousands, and 2 for a point that must be a decimal mark."""
    sign: cython.Py_ssize_t = text[0] == 45 or text[0] == 43
    end: cython.Py_ssize_t = sign
    while end < length and 48 <= text[end] <= 57:
        end += 1
    if end == length:
        return -1 if length > 15 or (length > 1 and text[0] == 48) else 0
    if text[end] != 46:
        return 0
    return 1 if length == end + 4 and 1 <= end - sign <= 3 and text[sign] != 48 else 2


@cython.final
@cython.cclass
class CsvScanner:
    """Splits CSV rows into cells, under the standard's double quotes and Weka's single quotes."""

    text: bytes
    chars: cython.p_const_uchar
    offset = cython.declare(cython.Py_ssize_t, visibility="readonly")
    end: cython.Py_ssize_t
    separator: cython.uchar
    quote_error: cython.int
    cells: cython.pointer[Cell]
    capacity: cython.Py_ssize_t

    def __init__(self, text: bytes, start: int, end: int, separator: int) -> None:
        self.text, self.chars, self.offset, self.end = text, text, start, end
        self.separator = separator

    def __dealloc__(self):
        free(self.cells)

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def is_boundary(self, offset: cython.Py_ssize_t) -> cython.bint:
        char = self.chars[offset]
        return offset >= self.end or char == self.separator or char == 10

    @cython.cfunc
    @cython.exceptval(check=False)
    def scan_quoted(self, cell: cython.pointer[Cell]) -> cython.bint:
        """Consume the cell at ``cell.start`` if its closing quote ends it."""
        chars, offset = self.chars, cell.start + 1
        is_double: cython.bint = chars[cell.start] == 34
        if is_double:
            while offset < self.end and (chars[offset] != 34 or chars[offset + 1] == 34):
                offset += 1 + (chars[offset] == 34)
        else:
            while offset < self.end and chars[offset] != 39 and chars[offset] != 10:
                offset += 1 + (chars[offset] == 92 and chars[offset + 1] != 10)
        if offset >= self.end or chars[offset] == 10:
            if is_double and not self.quote_error:
                self.quote_error = QUOTE_UNCLOSED
            return False
        after = offset + 1
        while chars[after] == 32 and not self.is_boundary(after):
            after += 1
        if not self.is_boundary(after):
            if is_double and not self.quote_error:
                self.quote_error = QUOTE_MISPLACED
            return False
        cell.start, cell.end, self.offset = cell.start + 1, offset, after
        cell.quoting = DOUBLE_QUOTED if is_double else SINGLE_QUOTED
        return True

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def scan_row(self) -> cython.Py_ssize_t:
        """Fill ``cells`` and return their number. A faulty quote is an ordinary character."""
        chars = self.chars
        count: cython.Py_ssize_t = 0
        self.quote_error = 0
        while True:
            if count == self.capacity:
                grown = realloc(self.cells, (2 * count + 64) * cython.sizeof(Cell))
                if not grown:
                    raise MemoryError
                self.cells, self.capacity = cython.cast(cython.pointer[Cell], grown), 2 * count + 64
            cell, offset = self.cells + count, self.offset
            count += 1
            while offset < self.end and chars[offset] == 32:
                offset += 1
            cell.start, cell.quoting = offset, BARE
            if not ((chars[offset] == 34 or chars[offset] == 39) and self.scan_quoted(cell)):
                while not self.is_boundary(offset):
                    offset += 1
                self.offset = offset
                while offset > cell.start and chars[offset - 1] == 32:
                    offset -= 1
                cell.end = offset
            self.offset += 1
            if self.offset > self.end or chars[self.offset - 1] == 10:
                return count

    @cython.cfunc
    def decode_cell(self, cell: cython.pointer[Cell]) -> str:
        start = cython.cast(cython.p_char, self.chars + cell.start)
        text: str = PyUnicode_DecodeUTF8(start, cell.end - cell.start, "replace")
        if cell.quoting == SINGLE_QUOTED:
            return LITERAL + text + LITERAL
        return text.replace('""', '"') if cell.quoting == DOUBLE_QUOTED else text

    @cython.cfunc
    def decode_row(self, count: cython.Py_ssize_t) -> list:
        return [self.decode_cell(self.cells + column) for column in range(count)]

    def read_row(self) -> list:
        """Return the cells of the next row, or an empty list after the last."""
        return self.decode_row(self.scan_row()) if self.offset < self.end else []

    @cython.cfunc
    @cython.exceptval(check=False)
    def may_be_blank(self, count: cython.Py_ssize_t) -> cython.bint:
        for column in range(count):
            for offset in range(self.cells[column].start, self.cells[column].end):
                char = self.chars[offset]
                if char not in (9, 32, 45, 0xA0, 0xC2):
                    return False
        return True

    def read_rows(
        self,
        numbers: cython.double[:, ::1],
        codes: cython.int[:, ::1],
        row_offsets: cython.longlong[::1],
        point_kinds: cython.int[::1],
        dictionaries: list,
        last_name: bytes,
        keep_row: object,
    ) -> int:
        """Fill the arrays, and return the row count. It stops before a row with an unclosed quote.

        A plain number goes into ``numbers``, and its code is -1 minus its offset in the row. Any
        other cell is NaN, and its code is its index in the column's dictionary. ``point_kinds``
        gets each column's largest ``_classify_number``. ``keep_row(cells, offset)`` decides on
        a row that is blank, has another width, or ends in ``last_name`` as the header does.
        """
        width = numbers.shape[1]
        row: cython.Py_ssize_t = 0
        name: cython.p_const_char = last_name
        name_length: cython.Py_ssize_t = len(last_name)
        while self.offset < self.end and row < numbers.shape[0]:
            row_start = self.offset
            count = self.scan_row()
            if self.quote_error == QUOTE_MISPLACED:
                raise RowError(row_start, "a double quote is not closed where its cell ends")
            if self.quote_error:
                self.offset = row_start
                break
            cell = self.cells + count - 1
            may_be_header: cython.bint = 0 < name_length == cell.end - cell.start and not memcmp(
                self.chars + cell.start, name, name_length
            )
            is_irregular: cython.bint = count != width or may_be_header or self.may_be_blank(count)
            if is_irregular and not keep_row(self.decode_row(count), row_start):
                continue
            for column in range(width):
                if column < count:
                    cell = self.cells + column
                    start, length = self.chars + cell.start, cell.end - cell.start
                    is_number: cython.bint = (
                        length > 0
                        and cell.quoting != SINGLE_QUOTED
                        and _parse_number(start, cython.address(numbers[row, column])) == length
                    )
                    point_kind: cython.int = _classify_number(start, length) if is_number else -1
                    if point_kind >= 0 and cell.start - row_start < 2147483647:
                        codes[row, column] = -1 - (cell.start - row_start)
                        point_kinds[column] = max(point_kinds[column], point_kind)
                        continue
                text = self.decode_cell(self.cells + column) if column < count else ""
                dictionary: dict = dictionaries[column]
                numbers[row, column] = NAN
                codes[row, column] = dictionary.setdefault(text, len(dictionary))
            row_offsets[row] = row_start
            row += 1
        return row


def encode_number_texts(text: bytes, offsets: cython.longlong[::1]) -> tuple:
    """Return the distinct spellings of the numbers at ``offsets``, and each number's index."""
    chars: cython.p_const_uchar = text
    result = np.empty(offsets.shape[0], np.int32)
    codes: cython.int[::1] = result
    value: cython.double = 0
    dictionary: dict = {}
    for index in range(offsets.shape[0]):
        start = chars + offsets[index]
        length = _parse_number(start, cython.address(value))
        spelling = PyUnicode_DecodeUTF8(cython.cast(cython.p_char, start), length, "replace")
        codes[index] = dictionary.setdefault(spelling, len(dictionary))
    return list(dictionary), result
