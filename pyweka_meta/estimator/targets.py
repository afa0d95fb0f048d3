"""Converts the ``y`` and ``groups`` that Python callers pass."""

from typing import Any

import numpy as np
lazy from sklearn.utils import column_or_1d

from pyweka_meta.data.alignment import align_column
from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.dataframes import factorize_series, is_missing_value, is_series
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.source import ClassLabels
from pyweka_meta.runtime.errors import InputError


def _split_missing(column: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the known values of a column in their natural dtype, and the mask of their rows."""
    if is_series(column) and np.asarray(column).dtype.kind in "fO":
        # numpy would convert nullable integers to floats.
        distinct, codes = factorize_series(column)
        return _split_missing(np.fromiter(distinct, object), name)[0][codes[codes >= 0]], codes >= 0
    array = np.asarray(column)
    if array.dtype.kind == "U" and not isinstance(column, np.ndarray):
        # In a list of strings, numpy converts NaN to "nan".
        array = np.asarray(column, object) if "nan" in array else array
    if array.ndim == 2 and array.shape[1] == 1:
        array = column_or_1d(array, warn=True)
    if array.ndim != 1:
        raise InputError(f"{name} should be a 1d array, got an array of shape {array.shape}")
    if array.dtype.kind != "O":
        is_known = array == array
        return array[is_known], is_known
    cells = array.tolist()
    types = set(map(type, cells))
    if types == {str}:
        return array, np.ones(len(array), bool)
    is_known = np.array([not is_missing_value(cell) for cell in cells], bool)
    values = array[is_known]
    if not any(issubclass(cell_type, str) for cell_type in types):
        values = np.array(values.tolist())
    return values, is_known


def _factorize_column(column: Any, name: str) -> tuple[np.ndarray, Floats]:
    """Return the sorted distinct values, and each row's index among them, or NaN if missing."""
    values, is_known = _split_missing(column, name)
    try:
        if values.dtype.kind == "O":
            # Hashing is much faster than sorting Python objects.
            ranks = {value: rank for rank, value in enumerate(sorted(set(values)))}
            distinct, codes = np.fromiter(ranks, object), np.array([ranks[v] for v in values])
        else:
            distinct, codes = np.unique(values, return_inverse=True)
    except TypeError:
        types = " and ".join(sorted({type(value).__name__ for value in values}))
        raise InputError(f"Unknown label type: {name} holds values of type {types}") from None
    indices = np.full(len(is_known), np.nan)
    indices[is_known] = codes
    return distinct, indices


def is_continuous(y: Any) -> bool:
    """Return whether ``y`` has a number that is not a finite integer."""
    values = _split_missing(y, "y")[0]
    if values.dtype.kind not in "fc":
        return False
    return not np.all(np.isfinite(values) & (values == np.floor(values.real)))


def encode_classes(y: Any) -> tuple[np.ndarray, Floats]:
    """Return the sorted classes, and each row's index among them, or NaN if it is missing."""
    classes, indices = _factorize_column(y, "y")
    if is_continuous(classes):
        raise InputError(
            "Unknown label type: y is continuous or contains infinity; "
            'for a numeric target pass task="regression" to a scheme that supports it'
        )
    return classes, indices


def encode_numbers(y: Any) -> Floats:
    """Return a numeric target as floats, with NaN where it is missing."""
    values, is_known = _split_missing(y, "y")
    numbers = np.full(len(is_known), np.nan)
    try:
        numbers[is_known] = values.astype(
            float, casting="unsafe" if values.dtype == object else "same_kind"
        )
    except TypeError, ValueError:
        raise InputError(f"y must be numeric for regression, got {values[:3].tolist()}") from None
    return numbers


def encode_groups(groups: Any, row_count: int) -> Ints:
    """Return each row's group as its rank among the distinct groups."""
    codes = _factorize_column(groups, "groups")[1]
    if len(codes) != row_count:
        raise InputError(f"X has {row_count} rows, but groups has {len(codes)}")
    if np.isnan(codes).any():
        raise InputError(f"groups has a missing value at index {np.isnan(codes).argmax()}")
    return codes.astype(np.int32)


def encode_target(y: Any, header: Header) -> Floats:
    """Return each class's index in the header: NaN if it is missing, -1 if the header lacks it."""
    classes, codes = _factorize_column(y, "y")
    given = Attribute("y", "nominal", ClassLabels.from_values(classes))
    indices = align_column(given, codes, header.class_attribute)[0]
    return np.where(np.isnan(codes), np.nan, np.fmax(indices, -1))


def get_class_values(header: Header) -> np.ndarray:
    """Return the classes in header order: the caller's own values if known, or else the labels."""
    labels = header.classes
    return labels.values if isinstance(labels, ClassLabels) else np.array(labels, object)


def get_class_column(data: Instances) -> np.ndarray:
    """Return each row's class label (None if it is missing), or its numeric class."""
    if data.header.class_attribute.is_number:
        return data.y
    labels = np.array([*data.header.classes, None], object)
    return np.asarray(labels[data.class_indices])
