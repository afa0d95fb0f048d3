"""Finds the class column, and decides whether its numbers are class codes or measurements."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.ranges import resolve_range
from pyweka_meta.runtime.errors import InputError, format_suggestion

type ClassType = Literal["nominal", "numeric"]

CLASS_TYPE_OPTION = "-class-type (--class-type in compare, class_type= in Python)"

#: Up to this many distinct whole numbers are class codes.
_SMALL_CLASS_COUNT = 20
#: More distinct whole numbers than this are never taken for class codes.
_LARGE_CLASS_COUNT = 50


def find_column_index(
    names: Sequence[str], column: int | str, source: str, role: str = "class"
) -> int:
    """Return the 0-based index of one column.

    Parameters
    ----------
    names : sequence of str
    column : int or str
        An index from 0; or as text a name, ``"first"``, ``"last"`` or a position from 1.
    source, role : str
        The file and the column's purpose, for messages.
    """
    if not isinstance(column, str):
        if not -len(names) <= column < len(names):
            raise InputError(f"{source}: there is no attribute at index {column} to be the {role}")
        return column % len(names)
    if column.isdecimal() or column in ("first", "last"):
        try:
            return resolve_range(column, names)[0]
        except InputError:
            if column in names:
                return names.index(column)
            raise InputError(
                f"{source}: the {role} must be from 1 to {len(names)}, not {column}"
            ) from None
    if column not in names:
        suggestion = format_suggestion(column, names)
        raise InputError(f"{source}: no attribute is named {column}{suggestion}")
    return names.index(column)


def check_class_type(class_type: str | None) -> None:
    if class_type not in (None, "nominal", "numeric"):
        raise InputError(f"class_type must be 'nominal' or 'numeric', got {class_type!r}")


def infer_class_type(column: Floats) -> ClassType | None:
    """Return what a column of numbers is as a class, or None if either reading is plausible.

    >>> infer_class_type(np.array([1.0, 2, 2, 1])), infer_class_type(np.arange(100.0) ** 2)
    ('nominal', 'numeric')
    """
    distinct, row_counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if not np.all(np.isfinite(distinct) & (distinct == np.floor(distinct))):
        return "numeric"
    if len(distinct) <= 5:
        return "nominal"
    span = distinct[-1] - distinct[0] + 1
    is_dense = span <= 2 * len(distinct)
    if len(distinct) <= _SMALL_CLASS_COUNT:
        return "numeric" if row_counts.mean() < 2 and not is_dense else "nominal"
    is_balanced = row_counts.min() >= max(2, row_counts.mean() / 3)
    is_enumeration = distinct[0] in (0, 1) and span == len(distinct)
    if is_balanced and is_enumeration:
        return "nominal" if len(distinct) <= _LARGE_CLASS_COUNT else None
    if len(distinct) > _LARGE_CLASS_COUNT or row_counts.mean() < 5 or distinct[0] < 0:
        return "numeric"
    return "numeric" if is_dense and distinct[0] > 1 and not is_balanced else None


def choose_class_type(
    name: str, column: Floats, source: str, class_type_hint: ClassType | None = None
) -> ClassType:
    """Return the type of an undeclared class column of numbers, or raise if it is ambiguous.

    ``class_type_hint`` is the only type that the learner accepts, if there is just one.
    """
    if class_type_hint == "numeric":
        return "numeric"
    class_type = infer_class_type(column) or class_type_hint
    if class_type is None:
        distinct = np.unique(column[~np.isnan(column)])
        raise InputError(
            f"{source}: the class {name} has {len(distinct)} whole numbers from {distinct[0]:.0f} "
            f"to {distinct[-1]:.0f}, which may be class codes or measurements; set "
            f"{CLASS_TYPE_OPTION} to nominal or numeric"
        )
    return class_type


def convert_class_column(
    attribute: Attribute, column: Floats, class_type: ClassType, source: str
) -> tuple[Attribute, Floats]:
    """Return the attribute and its values as ``class_type``. Labels of numbers are ascending."""
    if attribute.kind == class_type or (attribute.is_number and class_type == "numeric"):
        return attribute, column
    if attribute.kind == "string" and class_type == "nominal":
        return replace(attribute, kind="nominal"), column
    if class_type == "numeric":
        numbers = [_parse_class_label(attribute, label, source) for label in attribute.labels]
        values = np.array([*numbers, np.nan])[np.fmax(column, -1).astype(int)]
        return Attribute(attribute.name, weight=attribute.weight), values
    is_known = ~np.isnan(column)
    distinct, codes = np.unique(column[is_known] + 0.0, return_inverse=True)
    labels = tuple(
        str(int(value))
        if attribute.kind == "numeric" and value.is_integer()
        else attribute.format_value(value, None)
        for value in distinct.tolist()
    )
    values = np.full(len(column), np.nan)
    values[is_known] = codes
    return Attribute(attribute.name, "nominal", labels, weight=attribute.weight), values


def _parse_class_label(attribute: Attribute, label: str, source: str) -> float:
    try:
        return float({"False": "0", "True": "1"}.get(label, label))
    except ValueError:
        raise InputError(
            f"{source}: the class {attribute.name} cannot be numeric, as it has the label {label}"
        ) from None
