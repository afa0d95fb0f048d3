"""Tells a file's format from its name and its first bytes."""

import os
import re
from typing import Literal

from pyweka_meta.io.input_file import PathLike

type FileFormat = Literal["arff", "csv", "libsvm", "c45"]

_DATA_SUFFIX = re.compile(r"\.(arff|csv|tsv|libsvm)(\.gz)?$", re.IGNORECASE)
_ARFF_START = re.compile(rb"(?:\s|%.*)*+@(?:relation|attribute)\s", re.IGNORECASE)
_ARFF_KEYWORD = re.compile(rb"^\s*@(?:relation|attribute|data)\b", re.IGNORECASE | re.MULTILINE)
_LIBSVM_START = re.compile(
    rb"(?:\s|#.*|[-+\d.eE]+[ \t]*\n)*+[-+\d.eE]+(?:[ \t]+(?:\d+|qid):[-+\d.eE]+)++[ \t]*(?:[#\n]|\Z)"
)
_HEAD_BYTES = 2**16


def get_data_suffix(path: PathLike) -> str:
    """Return ``arff``, ``csv``, ``tsv`` or ``libsvm``, before any ``.gz``; or else ``""``."""
    match = _DATA_SUFFIX.search(os.fspath(path))
    return match[1].lower() if match else ""


def is_csv(path: PathLike) -> bool:
    return get_data_suffix(path) in ("csv", "tsv")


def get_separator(path: PathLike) -> str:
    """Return the separator for writing to ``path``."""
    return "\t" if get_data_suffix(path) == "tsv" else ","


def is_data_file(path: PathLike) -> bool:
    return bool(get_data_suffix(path))


def get_stem(path: PathLike) -> str:
    """Return the file's name without its directory and its data suffix."""
    return _DATA_SUFFIX.sub("", os.path.basename(path))


def detect_format(path: PathLike, text: bytes) -> FileFormat:
    """Return the format of the input ``path``, whose decoded content starts with ``text``."""
    suffix = get_data_suffix(path)
    if suffix == "arff" or _ARFF_START.match(text):
        return "arff"
    if suffix:
        return "libsvm" if suffix == "libsvm" else "csv"
    if os.fspath(path).lower().endswith(".names"):
        return "c45"
    if _LIBSVM_START.match(text):
        return "libsvm"
    return "arff" if _ARFF_KEYWORD.search(text[:_HEAD_BYTES]) else "csv"
