"""Reads input files, gzipped or not, as UTF-8 bytes with ``\\n`` line ends."""

import codecs
import math
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedReader, BytesIO
from typing import Any
lazy import gzip
lazy import zlib

lazy from charset_normalizer import from_bytes

from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.memory_limit import get_memory_limit

PathLike = str | os.PathLike[str]

MAX_UNPACKED_BYTES = 2**31
#: The longest line, or quoted cell, that a streaming reader buffers.
MAX_STREAMED_ROW_BYTES = 2**26
GZIP_SIGNATURE = b"\x1f\x8b"


class EmbeddedFile(str):
    """A path that carries its file's content, because a cluster's worker lacks the client's files."""

    content: bytes


def embed_file(path: str) -> EmbeddedFile:
    embedded = EmbeddedFile(path)
    embedded.content = read_bytes(path)
    return embedded


def describe_path(path: PathLike) -> str:
    """Return the name of an input for messages."""
    return "standard input" if path == "-" else os.fspath(path)


@contextmanager
def _open_binary(path: PathLike) -> Iterator[Any]:
    if path == "-":
        yield sys.stdin.buffer
    elif isinstance(path, EmbeddedFile):
        yield BufferedReader(BytesIO(path.content))
    else:
        try:
            with open(path, "rb") as file:
                yield file
        except OSError as error:
            raise InputError(f"{os.fspath(path)}: {error.strerror}") from None


def read_bytes(path: PathLike) -> bytes:
    """Return a file's content. The path ``-`` is standard input."""
    with _open_binary(path) as file:
        return bytes(file.read())


@contextmanager
def _report_gzip_errors(source: str) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{source}: the gzip file is damaged or cut short ({error})") from None


def _decompress_gzip(compressed: bytes, source: str) -> bytes:
    limit = min(MAX_UNPACKED_BYTES, get_memory_limit())
    with _report_gzip_errors(source):
        # Measured first, so that a file that unpacks to gigabytes is refused without holding them.
        with gzip.open(BytesIO(compressed)) as file:
            if file.seek(limit + 1) > limit:
                raise InputError(
                    f"{source}: unpacks to more than the limit of {limit / 2**30:.1f} GB"
                )
        return gzip.decompress(compressed)


def decode_to_utf8(raw: bytes, source: str) -> bytes:
    """Return a file's content as UTF-8 with ``\\n`` line ends. ``source`` names it in messages."""
    if raw.startswith(GZIP_SIGNATURE):
        raw = _decompress_gzip(raw, source)
    if raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15")):
        raise InputError(f"{source}: is a workbook or an archive; save the data as CSV or ARFF")
    if not raw.isascii():
        # Data is not prose, so the library's language statistics get a sample of one character.
        text = from_bytes(
            raw,
            steps=1,
            chunk_size=1,
            threshold=math.inf,
            cp_isolation=["utf_8", "utf_16", "cp1252"],
            preemptive_behaviour=False,
        ).best()
        if text is None:
            raise InputError(f"{source}: is not text in UTF-8, UTF-16 or Windows-1252")
        raw = str(text).encode()
    return raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in raw else raw


def read_utf8(path: PathLike) -> bytes:
    """Return a whole file as ``decode_to_utf8`` does."""
    return decode_to_utf8(read_bytes(path), describe_path(path))


def iter_utf8_chunks(path: PathLike, chunk_bytes: int) -> Iterator[bytes]:
    """Yield what ``read_utf8`` returns, as runs of whole lines of about ``chunk_bytes`` bytes."""
    source, pending = describe_path(path), b""
    with _open_binary(path) as file, ExitStack() as stack, _report_gzip_errors(source):
        if file.peek(2).startswith(GZIP_SIGNATURE):
            file = stack.enter_context(gzip.open(file))
        if file.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            # Its line ends are two bytes, so it is transcoded before it is cut.
            file = codecs.EncodedFile(file, "utf-8", "utf-16", "replace")
        while block := file.read(chunk_bytes):
            pending += block
            if end := pending.rfind(b"\n") + 1 or pending.rfind(b"\r", 0, -1) + 1:
                yield decode_to_utf8(pending[:end], source)
                pending = pending[end:]
            if len(pending) > MAX_STREAMED_ROW_BYTES:
                raise InputError(f"{source}: a line exceeds {MAX_STREAMED_ROW_BYTES >> 20} MB")
    if pending:
        yield decode_to_utf8(pending, source)
