"""Converts to and from the dict that liac-arff loads and dumps."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.dataframes import from_objects, is_missing_value, stack_columns
from pyweka_meta.data.header import Header
from pyweka_meta.runtime.errors import InputError


def _convert_nominal(
    name: str, declared: Sequence[Any], cells: list[Any]
) -> tuple[Attribute, Floats]:
    attribute = Attribute(name, "nominal", tuple(map(str, declared)))
    first_cell = next((cell for cell in cells if cell is not None), None)
    if isinstance(first_cell, int) and isinstance(declared[0], str):
        # Loaded with encode_nominal=True.
        return attribute, np.array(cells, float)
    indices = {key: index for index, label in enumerate(declared) for key in (label, str(label))}
    try:
        values = [np.nan if is_missing_value(cell) else indices[cell] for cell in cells]
    except KeyError as error:
        raise InputError(f"the label {error.args[0]} is not declared for {name}") from None
    return attribute, np.array(values, float)


def _convert_column(name: str, declared: Any, cells: list[Any]) -> tuple[Attribute, Floats]:
    if not isinstance(declared, str):
        return _convert_nominal(name, declared, cells)
    is_string = declared.upper() == "STRING"
    attribute, values = from_objects(name, cells, as_labels=is_string)
    if is_string:
        return Attribute(name, "string", attribute.labels), values
    if attribute.is_nominal:
        raise InputError(f"attribute {name} is declared {declared}, but holds text")
    return attribute, values


def convert_liac_dict(content: dict[str, Any]) -> tuple[list[Attribute], Floats]:
    """Return the attributes, and the values as an array of shape (rows, attributes)."""
    declarations, rows = content["attributes"], list(content["data"])
    if rows and isinstance(rows[0], dict):
        defaults = [kind[0] if isinstance(kind, list | tuple) else 0 for _, kind in declarations]
        rows = [[row.get(j, default) for j, default in enumerate(defaults)] for row in rows]
    if any(len(row) != len(declarations) for row in rows):
        raise InputError(
            f"a row does not have one value for each of {len(declarations)} attributes"
        )
    columns = [
        _convert_column(name, declared, [row[index] for row in rows])
        for index, (name, declared) in enumerate(declarations)
    ]
    return stack_columns(columns, len(rows))


def _decode_value(attribute: Attribute, value: float) -> float | str | None:
    if value != value:
        return None
    return value if attribute.is_number else attribute.labels[int(value)]


def _format_type(attribute: Attribute) -> list[str] | str:
    if attribute.is_nominal:
        return list(attribute.labels)
    return "NUMERIC" if attribute.is_number else "STRING"


def make_liac_dict(header: Header, values: Floats, weights: Floats) -> dict[str, Any]:
    """Return liac-arff's dict. It has no dates, which become milliseconds, and no row weights."""
    if np.any(weights != 1):
        raise InputError("liac-arff's dict cannot hold row weights")
    attributes = header.attributes
    return {
        "description": "",
        "relation": header.relation,
        "attributes": [(attribute.name, _format_type(attribute)) for attribute in attributes],
        "data": [list(map(_decode_value, attributes, row, strict=True)) for row in values.tolist()],
    }
