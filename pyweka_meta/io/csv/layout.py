"""Finds the table in a CSV file: its separator, its header row and its first data row."""

import re
from collections import Counter
from dataclasses import dataclass

from pyweka_meta.formatting.quoting import unescape_text
from pyweka_meta.io.csv.numbers import is_null_text, parse_number
from pyweka_meta.kernels.text_parser import LITERAL, CsvScanner
from pyweka_meta.runtime.errors import InputError

_SEPARATORS = ("\t", ";", ",", "|")
_SAMPLE_BYTES, _SAMPLE_ROW_COUNT = 200_000, 60
_EXCEL_HINT = re.compile(rb'"?sep=(.)"?[,;\t]*\n')
_FORMULA_GUARD = re.compile(r"(?<=[,; ])\\(?=[=@+-])")


@dataclass(frozen=True, kw_only=True)
class CsvLayout:
    """What the start of a file says about all its rows."""

    source: str
    separator: str
    #: The header's cells, which are all empty if the file has no header row.
    header_cells: list[str]
    header_offset: int
    data_offset: int
    #: Whether a row equal to the header is certainly a repetition of it, and not data.
    is_header_distinct: bool
    #: Whether a row of ``-`` holds labels, because ``+`` occurs too, rather than a rule.
    has_sign_labels: bool

    @property
    def width(self) -> int:
        return len(self.header_cells)


def normalize_cell(cell: str) -> str:
    """Trim a scanned cell. One in single quotes is unescaped instead, and keeps ``LITERAL``."""
    if not cell.startswith(LITERAL):
        return cell.strip()
    return unescape_text(_FORMULA_GUARD.sub("", cell)) if "\\" in cell else cell


def is_blank_row(cells: list[str]) -> bool:
    """Return whether a row is empty, or only a rule of dashes."""
    return not "".join(cells).strip("- \t\xa0")


def _read_sample_rows(text: bytes, start: int, separator: str) -> dict[int, list[str]]:
    """Return the first rows that are not blank, by their offsets."""
    scanner, rows = CsvScanner(text, start, len(text), ord(separator)), dict[int, list[str]]()
    while len(rows) < 3 or (len(rows) < _SAMPLE_ROW_COUNT and scanner.offset < _SAMPLE_BYTES):
        offset = scanner.offset
        if not (cells := scanner.read_row()):
            break
        if not is_blank_row(cells):
            rows[offset] = cells
    return rows


def _find_modal_width(rows: list[list[str]]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (width > 1, widths[width], width), default=0)


def _detect_separator(text: bytes, start: int) -> str:
    """Return the separator that cuts the most rows, the header included, into equally many cells."""

    def count_agreeing_rows(separator: str) -> int:
        rows = list(_read_sample_rows(text, start, separator).values())
        width = _find_modal_width(rows)
        return sum(len(row) == width for row in rows) if width > 1 else 0

    if candidates := [s for s in _SEPARATORS if s.encode() in text[:_SAMPLE_BYTES]]:
        return max(candidates, key=count_agreeing_rows)
    # Spaces are more often inside a single column's labels, unless all rows have as many.
    rows = _read_sample_rows(text, start, " ").values()
    first_width, *widths = [len(row) - (not row[-1]) for row in rows] or [0]
    return " " if first_width > 2 and set(widths) in ({first_width}, {first_width + 1}) else ","


def _count_title_rows(rows: list[list[str]], has_header: bool) -> int:
    filled_counts = [sum(bool(cell.strip()) for cell in row) for row in rows]
    modal_width = _find_modal_width(rows)
    for index, row in enumerate(rows[:-1]):
        is_comment = row[0].startswith("#") and len(row) != modal_width
        # A header may lack the name of an index column, but a title leaves most cells empty.
        filled_count, widest = filled_counts[index], max(filled_counts[index + 1 :])
        is_title = filled_count < widest and (filled_count == 1 or 2 * filled_count <= widest)
        if not (is_comment or (has_header and is_title)):
            return index
    return len(rows) - 1


def _has_word_above_number(header: list[str], row: list[str]) -> bool:
    def is_number(cell: str) -> bool:
        return any(parse_number(cell.strip(), mark) is not None for mark in ".,")

    return any(
        not (is_null_text(name.strip()) or is_number(name)) and is_number(cell)
        for name, cell in zip(header, row, strict=False)
    )


def detect_layout(
    text: bytes, source: str, separator: str | None = None, has_header: bool = True
) -> CsvLayout:
    """Inspect the first rows of ``text``. By default the separator is detected too."""
    start = 0
    if hint := _EXCEL_HINT.match(text):
        start, separator = hint.end(), separator or hint[1].decode("latin-1")
    if b"\0" in text:
        raise InputError(f"{source}: holds zero bytes; save it as CSV in UTF-8")
    separator = separator or _detect_separator(text, start)
    if len(separator) != 1 or separator in '"\n\r' or not separator.isascii():
        raise InputError(f"{source}: {separator!r} cannot separate cells")
    if not (sample := _read_sample_rows(text, start, separator)):
        raise InputError(f"{source}: it is empty")
    title_count = _count_title_rows(list(sample.values()), has_header)
    first_offset = list(sample)[title_count]
    first_row, *other_rows = list(sample.values())[title_count:]
    scanner = CsvScanner(text, first_offset, len(text), ord(separator))
    if has_header:
        scanner.read_row()
    is_header_distinct = has_header and len(first_row) > 1
    return CsvLayout(
        source=source,
        separator=separator,
        header_cells=first_row if has_header else [""] * len(first_row),
        header_offset=first_offset,
        data_offset=min(scanner.offset, len(text)),
        is_header_distinct=is_header_distinct
        and any(_has_word_above_number(first_row, row) for row in other_rows[:1]),
        has_sign_labels=any("+" in row for row in sample.values()),
    )


def make_column_names(layout: CsvLayout) -> list[str]:
    """Return distinct names: ``att3`` for an unnamed third column, ``x_2`` for a second ``x``."""
    written = [normalize_cell(cell).strip(LITERAL) for cell in layout.header_cells]
    reserved, copy_counts = set(written), Counter[str]()
    names: dict[str, None] = {}
    for position, cell in enumerate(written, 1):
        name = stem = cell or f"att{position}"
        while name in names or (name != cell and name in reserved):
            copy_counts[stem] += 1
            name = f"{stem}_{copy_counts[stem] + 1}"
        names[name] = None
    return list(names)
