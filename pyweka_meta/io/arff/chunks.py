"""Cuts a stream of ARFF text into runs of rows."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from pyweka_meta.io.arff.header import Declarations, read_declarations
from pyweka_meta.io.input_file import MAX_STREAMED_ROW_BYTES

_DATA_KEYWORD = re.compile(rb"^[ \t]*@data\b", re.IGNORECASE | re.MULTILINE)


def split_lines(text: bytes, start: int, width: int, max_cell_count: int | None) -> list[bytes]:
    """Cut ``text[start:]`` into runs of lines with at most ``max_cell_count`` values as rows."""
    if max_cell_count is None:
        return [text[start:]]
    line_count = max(1, max_cell_count // width)
    line_ends = np.flatnonzero(np.frombuffer(text, np.uint8)[start:-1] == ord("\n")) + start + 1
    offsets = [start, *line_ends[line_count - 1 :: line_count].tolist()]
    return [text[a:b] for a, b in zip(offsets, [*offsets[1:], len(text)], strict=True)]


def iter_arff_chunks(
    chunks: Iterable[bytes], source: str, max_cell_count: int | None
) -> Iterator[tuple[Declarations, bytes]]:
    """Yield the arguments of ``parse_data_section`` for each run of rows."""
    chunks, head = iter(chunks), b""
    for chunk in chunks:
        head += chunk
        if _DATA_KEYWORD.search(chunk) or len(head) > MAX_STREAMED_ROW_BYTES:
            break
    declarations = read_declarations(head, source)
    start, line = declarations.data_offset, declarations.data_line
    pending: bytes | None = head
    while pending is not None:
        for text in split_lines(pending, start, len(declarations.attributes), max_cell_count):
            yield declarations._replace(data_offset=0, data_line=line), text
            line += text.count(b"\n")
        pending, start = next(chunks, None), 0
