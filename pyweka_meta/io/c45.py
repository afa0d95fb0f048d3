"""Reads C4.5's pair of files, STEM.names and STEM.data."""

import math
import os
import re
from collections.abc import Iterator

import numpy as np

from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.parsed_table import ParsedTable
from pyweka_meta.io.input_file import PathLike, read_utf8
from pyweka_meta.runtime.errors import InputError, format_suggestion

_SKIPPED_TYPES = (["ignore"], ["label"])


def get_c45_paths(path: PathLike) -> tuple[str, str]:
    """Return the names file and the data file, given either or their stem."""
    stem = re.sub(r"\.(names|data)$", "", os.fspath(path))
    return f"{stem}.names", f"{stem}.data"


def _iter_fields(path: str) -> Iterator[tuple[int, list[str]]]:
    for line, text in enumerate(read_utf8(path).decode().split("\n"), 1):
        content = text.partition("|")[0].strip().removesuffix(".")
        if fields := [field.strip() for field in re.split(r"[,:\t]", content) if field.strip()]:
            yield line, fields


def _read_names(path: str) -> tuple[list[Attribute | None], str]:
    """Return each column's attribute, or None if it is skipped; and the name of the class."""
    lines = list(_iter_fields(path))
    if len(lines) < 2:
        raise InputError(f"{path}: expected a line of classes, then a line for each attribute")
    columns: dict[str, Attribute | None] = {}
    for line, (name, *labels) in lines[1:]:
        if not labels or name in columns:
            cause = "is declared twice" if labels else "needs continuous, ignore or its labels"
            raise InputError(f"{path}, line {line}: the attribute {name[:60]} {cause}")
        if labels == ["continuous"]:
            columns[name] = Attribute(name)
        elif labels in _SKIPPED_TYPES:
            columns[name] = None
        else:
            columns[name] = Attribute(name, "nominal", tuple(dict.fromkeys(labels)))
    classes = lines[0][1]
    if len(classes) == 1 and columns.get(classes[0]):
        return list(columns.values()), classes[0]
    name = "Class_2" if "Class" in columns else "Class"
    return [*columns.values(), Attribute(name, "nominal", tuple(dict.fromkeys(classes)))], name


def _parse_field(attribute: Attribute, field: str) -> float:
    if field == "?":
        return math.nan
    if field in attribute.labels:
        return attribute.labels.index(field)
    if attribute.is_nominal:
        hint = format_suggestion(field, attribute.labels)
        raise ValueError(f"the label {field} is not declared for {attribute.name}{hint}")
    try:
        return float(field)
    except ValueError:
        raise ValueError(f"{field} is not a number, which {attribute.name} needs") from None


def read_c45(path: PathLike) -> ParsedTable:
    """Read the pair of files that ``path`` belongs to."""
    names_path, data_path = get_c45_paths(path)
    columns, class_name = _read_names(names_path)
    rows = []
    for line, fields in _iter_fields(data_path):
        try:
            if len(fields) != len(columns):
                raise ValueError(f"the row has {len(fields)} values for {len(columns)} columns")
            rows.append([_parse_field(a, f) for a, f in zip(columns, fields, strict=True) if a])
        except ValueError as error:
            raise InputError(f"{data_path}, line {line}: {error}") from None
    attributes = tuple(filter(None, columns))
    values = np.array(rows, float).reshape(len(rows), len(attributes))
    relation = os.path.basename(names_path).removesuffix(".names")
    return ParsedTable(attributes, values, relation=relation, class_name=class_name)
