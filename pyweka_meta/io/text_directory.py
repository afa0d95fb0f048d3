"""Reads a directory with one subdirectory of text files for each class."""

import os
import re
from itertools import zip_longest
from pathlib import Path

import numpy as np

from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.parsed_table import ParsedTable
from pyweka_meta.io.input_file import PathLike, read_bytes
from pyweka_meta.runtime.errors import InputError

CLASS_NAME = "@@class@@"


def list_documents(directory: PathLike) -> dict[str, list[Path]]:
    """Return the absolute paths of the files by subdirectory, both in order of name."""
    root = Path(os.path.abspath(directory))
    if not root.is_dir():
        raise InputError(f"{os.fspath(directory)} is not a directory")
    documents = {
        path.name: sorted(file for file in path.iterdir() if file.is_file())
        for path in sorted(root.iterdir())
        if path.is_dir()
    }
    if not documents:
        raise InputError(f"{os.fspath(directory)} must have one subdirectory for each class")
    return documents


def _read_document(path: Path, encoding: str) -> str:
    try:
        return read_bytes(path).decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"-charset must name a text encoding, got {encoding!r}") from None
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding} text; give its encoding with TextDirectoryLoader -charset"
        ) from None


def read_text_directory(
    directory: PathLike, encoding: str = "utf-8", has_file_names: bool = False
) -> ParsedTable:
    """Return one row for each file, taking the classes in rotation."""
    documents = list_documents(directory)
    rows = [
        (path, class_index)
        for paths in zip_longest(*documents.values())
        for class_index, path in enumerate(paths)
        if path is not None
    ]
    codes: dict[str, int] = {}
    columns = [[codes.setdefault(_read_document(path, encoding), len(codes)) for path, _ in rows]]
    attributes = [Attribute("text", "string", tuple(codes))]
    if has_file_names:
        attributes.append(Attribute("filename", "string", tuple(str(path) for path, _ in rows)))
        columns.append(list(range(len(rows))))
    attributes.append(Attribute(CLASS_NAME, "nominal", tuple(documents)))
    columns.append([class_index for _, class_index in rows])
    relation = re.sub(r"[/\\:]", "_", os.path.abspath(directory))
    return ParsedTable(tuple(attributes), np.array(columns, float).T, relation=relation)
