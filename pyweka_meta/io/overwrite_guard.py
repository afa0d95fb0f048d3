"""Decides whether an output may replace the file that already has its name."""

import os
import re
import stat
from collections import Counter
from contextlib import suppress
lazy import zlib

from pyweka_meta.io.input_file import GZIP_SIGNATURE, PathLike
from pyweka_meta.runtime.errors import InputError

_HEAD_BYTES = 2**18

_DATABASE = re.compile(rb"SQLite format 3\0|.{8}DUCK|.{4}Standard (Jet|ACE) DB", re.DOTALL)
#: Parquet, Arrow, NumPy, HDF5, MATLAB, SPSS, Stata, R, old Excel, bzip2, xz, and any zip
#: archive (such as a workbook) but a model file.
_BINARY_DATA = re.compile(
    rb"PAR1|ARROW1|FEA1|\x93NUMPY|\x89HDF|MATLAB 5|\$FL[23]|<stata_dta>|RD[AX]\d|X\n\0\0\0"
    rb"|\xd0\xcf\x11\xe0|BZh\d1AY|\xfd7zXZ|PK\x03\x04(?!.{26}model\.json)",
    re.DOTALL,
)
#: Images, Java's and Python's serialized objects, HTML, LaTeX, dot graphs, and model files.
_DOCUMENT = re.compile(
    rb"\x89PNG|\xff\xd8\xff|%PDF|%!PS|\xac\xed|\x80[\x02-\x05]|PK\x03\x04"
    rb"|\s*+(<!(?i:doctype)|<html|<svg|<\?xml|digraph )|(\s|%.*)*+\\[a-z]+"
)
_MARKDOWN_RULE = re.compile(rb"^\|[ :]*-[ :|-]*\|$", re.MULTILINE)
#: The starts of the tables that the commands write as results.
_RESULT_TABLE = re.compile(
    rb"""
      Key_Dataset\W | @relation\ InstanceResultListener\s        # results of folds
    | dataset[,\t].*\n (?:.*[,\t](?:-?\d+\.\d\d+|\?)\n)+\Z       # mean scores
    | 'True\ Positives'\W | @relation\ ThresholdCurve\s          # threshold curves
    | training_row\W | @relation\ 'Meta\ format'\s               # level-one data
    | \s*inst\#                                                  # prediction listings
    | (?:.*[,\t])? prediction[,\t] (?:["']?probability_|learner[,\t]path\n)  # predict
    | (?:[^,\t\n]*[,\t]){0,3} prediction \n
    """,
    re.VERBOSE,
)
_DECLARED_DATA = re.compile(rb"^\s*@(attribute|data)\b", re.IGNORECASE | re.MULTILINE)
_DATA_NAME = re.compile(r"\.(arff|xrff|csv|tsv|data?|libsvm|svm|jsonl)(\.gz)?$", re.IGNORECASE)
_QUOTED = re.compile(rb'"[^"]*"')


def _read_head(path: PathLike) -> bytes:
    with open(path, "rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith(GZIP_SIGNATURE):
        with suppress(zlib.error):
            return zlib.decompressobj(wbits=31).decompress(head, _HEAD_BYTES)
    return head


def _normalize_head(head: bytes) -> bytes:
    # Without its zero bytes, UTF-16 has the same separators and keywords as ASCII.
    text = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def holds_results(path: PathLike) -> bool:
    """Return whether ``path`` is a table of results that a command wrote."""
    try:
        return os.path.isfile(path) and bool(_RESULT_TABLE.match(_normalize_head(_read_head(path))))
    except OSError:
        return False


def _has_columns(lines: list[bytes]) -> bool:
    """Return whether most lines have equally many separators, or are mostly numbers."""
    for separator in b",;\t|":
        counts = Counter(line.count(separator) for line in lines)
        if any(count and rows >= max(2, 0.6 * len(lines)) for count, rows in counts.items()):
            return True
    tokens = b" ".join(lines).split()
    number_count = sum(bool(re.fullmatch(rb"[-+\d.:eE?]+", token)) for token in tokens)
    widths = Counter(len(line.split()) for line in lines)
    is_rectangular = len(lines) > 2 and max(widths.values()) >= len(lines) - 1 and max(widths) > 2
    return is_rectangular or number_count > 0.6 * len(tokens)


def _is_data_set(path: PathLike, head: bytes, replaces_results: bool) -> bool:
    if _BINARY_DATA.match(head):
        return True
    if _DOCUMENT.match(head):
        return False
    text = _normalize_head(head)
    if _RESULT_TABLE.match(text):
        return not replaces_results
    if _DECLARED_DATA.search(text):
        return True
    if _MARKDOWN_RULE.search(text):
        return False
    lines = [line for line in _QUOTED.sub(b"x", text).splitlines() if line.strip()][:100]
    if len(lines) < 2:
        # The first line of a wide table may be longer than the head.
        return len(head) == _HEAD_BYTES
    return bool(_DATA_NAME.search(os.fspath(path))) or _has_columns(lines)


def check_replaceable(
    path: PathLike, *, replaces_results: bool = False, replaces_data: bool = False
) -> None:
    """Raise InputError if ``path`` is a write-protected file, a database or a data set.

    Data sets are recognized by their content, whatever their names.

    Parameters
    ----------
    path : str or path
    replaces_results : bool
        Whether a table of results that a command wrote may be replaced.
    replaces_data : bool
        Whether any data set may be replaced, because the output is one.
    """
    if not os.path.isfile(path):
        return
    name = os.fspath(path)
    # The mode is checked too, since access() lets the superuser write to any file.
    write_bits = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
    if not (os.stat(path).st_mode & write_bits and os.access(path, os.W_OK)):
        raise InputError(f"{name}: is write-protected; choose another output name")
    if not os.access(path, os.R_OK):
        raise InputError(f"{name}: exists and cannot be read; choose another output name")
    head = _read_head(path)
    if _DATABASE.match(head):
        raise InputError(f"{name}: is a database, which an output would replace")
    if not replaces_data and _is_data_set(path, head, replaces_results):
        raise InputError(
            f"{name}: is a data set, which an output would replace; "
            "choose another name, or delete the file first"
        )
