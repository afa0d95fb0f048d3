"""Rebuilds the container that an external estimator was trained on from the rows of a data set.

A column's type is a string ``"VALUE_TYPE:DTYPE"``, such as ``"int:category"`` or ``"float:"``.
"""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
lazy import narwhals
lazy import pandas

from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.dataframes import (
    convert_series,
    factorize_series,
    from_objects,
    get_series,
    is_frame,
    is_missing_value,
)
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.source import take_source
from pyweka_meta.data.sparse_matrix import copy_column
from pyweka_meta.data.unseen_labels import UnseenLabels

#: "encoded" is a float matrix with indicator columns, "objects" an object array, and "text" a
#: one-dimensional array of strings.
type Container = Literal[
    "encoded",
    "encoded_sparse",
    "array",
    "sparse",
    "objects",
    "text",
    "instances",
    "pandas",
    "polars",
    "pyarrow",
]
type Column = tuple[Attribute, Floats]

ENCODED_CONTAINERS = ("encoded", "encoded_sparse")
_PARSERS: dict[str, Any] = {"int": int, "float": float, "bool": lambda text: text == "True"}
_PANDAS_TEXT_DTYPES = ("object", "str", "string")


def get_container(source: Any) -> Container | None:
    """Return the kind of a caller's container, or None if there is none."""
    if source is None or isinstance(source, Instances):
        return None
    if is_frame(source):
        library = type(source).__module__.partition(".")[0]
        return library if library in ("polars", "pyarrow") else "pandas"  # type: ignore[return-value]
    if not isinstance(source, np.ndarray):
        return "sparse"
    if source.dtype != object:
        return "array"
    return "text" if source.ndim == 1 else "objects"


def get_default_column_types(header: Header, nominal_dtype: str = "category") -> tuple[str, ...]:
    """Return the column types for data that did not come from a frame. Dates are numbers."""
    return tuple(
        "float:" if a.is_number else f"str:{nominal_dtype if a.is_nominal else 'object'}"
        for a in header.features
    )


def _describe_column(attribute: Attribute, column: Any) -> str:
    if attribute.is_number:
        return "date:" if attribute.kind == "date" else "float:"
    if isinstance(column, np.ndarray):
        values, dtype = [value for value in column if not is_missing_value(value)], "object"
    else:
        values = factorize_series(column)[0]
        dtype = str(getattr(column, "dtype", None) or column.type).lower()
    types = {type(value.item() if isinstance(value, np.generic) else value) for value in values}
    value_type = types.pop().__name__ if len(types) == 1 else "str"
    is_categorical = dtype.startswith(("categor", "enum", "dictionary"))
    return f"{value_type if value_type in _PARSERS else 'str'}:{'category' if is_categorical else dtype}"


def _get_source_column(source: Any, index: int) -> Any:
    if is_frame(source):
        return get_series(source, index)
    return source if source.ndim == 1 else source[:, index]


def describe_columns(data: Instances) -> tuple[str, ...]:
    """Return the type of each column in the caller's container."""
    return data.table.cache.get_or_compute(
        "column types",
        lambda: tuple(
            _describe_column(
                a, None if a.kind == "numeric" else _get_source_column(data.table.source, i)
            )
            for i, a in enumerate(data.header.features)
        ),
    )


def _read_text_column(source: Any, index: int, name: str) -> Column | None:
    """Return a column of the caller's container with all its labels, seen in training or not."""
    if isinstance(source, Instances):
        index = source.header.names.index(name)
        return source.attributes[index], source.values[:, index]
    if is_frame(source):
        return convert_series(name, get_series(source, index))
    if get_container(source) in ("objects", "text"):
        return from_objects(name, _get_source_column(source, index), as_labels=True)
    return None


def read_columns(data: Instances, column_types: Sequence[str], keep_unseen: bool) -> list[Column]:
    """Return each feature's attribute and values, optionally with the text of unseen labels."""
    columns = list(zip(data.header.features, data.features.T, strict=True))
    has_text = [column_type.startswith("str:") for column_type in column_types]
    source = take_source(data) if keep_unseen and any(has_text) else None
    for index in np.flatnonzero(has_text) if source is not None else ():
        column = _read_text_column(source, int(index), columns[index][0].name)
        if column and column[0].labels:
            columns[index] = column
    return columns


def find_unseen_labels(data: Instances) -> UnseenLabels:
    """Return the labels in the caller's container that are missing values in ``data``."""
    indices = np.flatnonzero(data.table.has_missing & (data.header.arity > 0)).tolist()
    source, unseen = take_source(data) if indices else None, {}
    for index in indices if source is not None else ():
        name = data.header.features[index].name
        if (column := _read_text_column(source, index, name)) and column[0].labels:
            is_missing = np.isnan(copy_column(data.table.matrix, index)[data.rows])
            if not np.isnan(column[1][is_missing]).all():
                unseen[name] = column[0], np.where(is_missing, column[1], np.nan)
    return unseen


def _decode_labels(attribute: Attribute, column_type: str) -> list[Any]:
    return list(map(_PARSERS.get(column_type.partition(":")[0], str), attribute.labels))


def _decode_column(attribute: Attribute, values: Floats, column_type: str) -> np.ndarray:
    if column_type == "date:":
        return np.round(values * 1000).astype("datetime64[us]")
    if attribute.is_number:
        return values
    labels = np.array([*_decode_labels(attribute, column_type), None], object)
    return np.asarray(labels[np.fmax(values, -1).astype(int)])


def _make_pandas_column(attribute: Attribute, values: Floats, column_type: str) -> Any:
    dtype = column_type.partition(":")[2]
    if dtype == "category":
        codes = np.fmax(values, -1).astype(int)
        return pandas.Categorical.from_codes(codes, _decode_labels(attribute, column_type))
    series = pandas.Series(_decode_column(attribute, values, column_type))
    series = series.where(series.notna(), np.nan) if series.dtype == object else series
    return series.astype(dtype) if dtype in _PANDAS_TEXT_DTYPES else series.infer_objects()


def _make_series(column: Column, column_type: str, backend: Any) -> Any:
    cells = _decode_column(*column, column_type)
    values = cells.tolist() if cells.dtype == object else cells
    dtype = narwhals.String if column_type.startswith("str:") else None
    series = narwhals.new_series("", values, dtype, backend=backend)
    return series.cast(narwhals.Categorical) if column_type == "str:category" else series


def make_container(
    container: Container,
    names: Sequence[str],
    columns: Sequence[Column],
    column_types: Sequence[str],
) -> Any:
    """Return ``columns`` as an array or a frame."""
    if container == "array":
        return np.column_stack([values for _, values in columns])
    typed_columns = zip(names, columns, column_types, strict=True)
    if container == "pandas":
        return pandas.DataFrame({name: _make_pandas_column(*c, t) for name, c, t in typed_columns})
    if container in ("polars", "pyarrow"):
        series = {name: _make_series(c, t, container) for name, c, t in typed_columns}
        return narwhals.from_dict(series, backend=container).to_native()
    cells = [_decode_column(*c, t).astype(object) for _, c, t in typed_columns]
    return cells[0] if container == "text" else np.column_stack(cells)
