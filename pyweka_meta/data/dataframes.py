"""Converts data frames (pandas, polars, Arrow) and object arrays to attributes and values.

Frames and series are passed and returned in their own library's type, and read through narwhals.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import narwhals as nw
lazy import pandas

from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.class_column import (
    ClassType,
    check_class_type,
    choose_class_type,
    convert_class_column,
    find_column_index,
)
from pyweka_meta.runtime.errors import InputError

DATE_FORMAT = "yyyy-MM-dd'T'HH:mm:ss.SSS"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
#: Checked first, so that callers who pass these never import narwhals.
_PLAIN_TYPES = (np.ndarray, list, tuple, dict, str, type(None))


def _is_record_batch(candidate: Any) -> bool:
    pyarrow = nw.dependencies.get_pyarrow()
    return pyarrow is not None and isinstance(candidate, pyarrow.RecordBatch)


def is_frame(candidate: Any) -> bool:
    """Return whether ``candidate`` is an eager or lazy data frame of any library."""
    if isinstance(candidate, _PLAIN_TYPES):
        return False
    return bool(
        nw.dependencies.is_into_dataframe(candidate)
        or nw.dependencies.is_into_lazyframe(candidate)
        or _is_record_batch(candidate)
    )


def is_series(candidate: Any) -> bool:
    """Return whether ``candidate`` is a pandas or polars Series, or an Arrow ChunkedArray."""
    return not isinstance(candidate, _PLAIN_TYPES) and nw.dependencies.is_into_series(candidate)


def _check_unique_names(names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        raise InputError(f"the column name {Counter(names).most_common(1)[0][0]} is used twice")


def _wrap_frame(frame: Any) -> nw.DataFrame[Any]:
    if not is_frame(frame):
        raise InputError(f"expected a pandas, polars or Arrow frame, got {type(frame).__name__}")
    if _is_record_batch(frame):
        return nw.from_arrow(frame, backend="pyarrow")
    try:
        wrapped = nw.from_native(frame)
    except nw.exceptions.DuplicateError:
        _check_unique_names([str(name) for name in getattr(frame, "column_names", frame.columns)])
        raise
    eager: nw.DataFrame[Any] = wrapped.collect() if isinstance(wrapped, nw.LazyFrame) else wrapped
    return eager


def collect_frame(frame: Any) -> Any:
    """Return an eager frame. Call it first, so that a lazy frame is computed only once."""
    return frame if nw.dependencies.is_pandas_dataframe(frame) else _wrap_frame(frame).to_native()


def get_column_names(frame: Any) -> list[Any]:
    """Return the column names as they are: those of a pandas frame need not be strings."""
    if nw.dependencies.is_pandas_dataframe(frame):
        return list(frame.columns.tolist())
    return _wrap_frame(frame).columns


def select_columns(frame: Any, indices: Sequence[int]) -> Any:
    """Return the columns at ``indices``, in that order. See also ``find_columns_by_name``."""
    return _wrap_frame(frame)[:, list(indices)].to_native()


def select_rows(frame: Any, indices: NDArray[np.integer]) -> Any:
    """Return the rows of a frame or series at the positions ``indices``."""
    wrapped = nw.from_native(frame, series_only=True) if is_series(frame) else _wrap_frame(frame)
    return wrapped[np.asarray(indices, np.int64)].to_native()


def get_series(frame: Any, index: int) -> Any:
    """Return the column at ``index`` as a series."""
    return _wrap_frame(frame)[:, index].to_native()


def is_missing_value(value: Any) -> bool:
    """Return whether a Python object is None, NaN, or pandas' NA or NaT."""
    return value is None or type(value).__name__ in ("NAType", "NaTType") or bool(value != value)


def _factorize_objects(cells: Iterable[Any]) -> tuple[list[Any], NDArray[np.intp]]:
    indices: dict[Any, int] = {}
    codes = np.array([indices.setdefault(cell, len(indices)) for cell in cells], np.intp)
    is_known = np.array([not is_missing_value(cell) for cell in indices], bool)
    distinct = [cell for cell, known in zip(indices, is_known, strict=True) if known]
    return distinct, np.where(is_known, np.cumsum(is_known) - 1, -1)[codes]


def factorize_series(series: Any) -> tuple[list[Any], NDArray[np.intp]]:
    """Return the distinct values as Python objects, and each row's index among them.

    The index of a missing value is -1. Nullable integers and booleans keep their type.
    """
    if nw.dependencies.is_pandas_series(series):
        codes, distinct = series.factorize()
        return distinct.tolist(), codes
    return _factorize_objects(nw.from_native(series, series_only=True).to_list())


def _encode_labels(
    name: str, distinct: Iterable[Any], codes: NDArray[np.integer], sort: bool = True
) -> tuple[Attribute, Floats]:
    texts = [str(value) for value in distinct]
    labels = tuple(sorted(set(texts)) if sort else dict.fromkeys(texts))
    indices = {label: index for index, label in enumerate(labels)}
    values = np.array([*(indices[text] for text in texts), np.nan])[codes]
    return Attribute(name, "nominal", labels), values


def _to_milliseconds(day: date) -> float:
    moment = day if isinstance(day, datetime) else datetime(day.year, day.month, day.day)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) / timedelta(milliseconds=1)


def _convert_distinct(
    name: str, distinct: list[Any], codes: NDArray[np.intp], parse_text: bool
) -> tuple[Attribute, Floats]:
    if distinct and all(isinstance(value, date) for value in distinct):
        milliseconds = np.array([*map(_to_milliseconds, distinct), np.nan])
        return Attribute(name, "date", date_format=DATE_FORMAT), milliseconds[codes]
    is_number = (isinstance(v, Real | Decimal) and not isinstance(v, bool) for v in distinct)
    if parse_text or all(is_number):
        try:
            return Attribute(name), np.array([*map(float, distinct), np.nan])[codes]
        except ValueError:
            pass
    return _encode_labels(name, distinct, codes)


def from_objects(name: str, cells: Any, as_labels: bool = False) -> tuple[Attribute, Floats]:
    """Convert Python objects to dates or numbers, or to sorted labels if any is neither."""
    try:
        distinct, codes = _factorize_objects(cells)
    except TypeError:
        # scikit-learn's checks expect the message of float() for a dict or a list.
        distinct, codes = [float(cell) for cell in cells], np.arange(len(cells))
    if as_labels:
        return _encode_labels(name, distinct, codes)
    return _convert_distinct(name, distinct, codes, parse_text=True)


def _convert_temporal(name: str, series: nw.Series[Any]) -> tuple[Attribute, Floats]:
    if series.dtype == nw.Duration:
        durations = series.to_numpy().astype("timedelta64[us]")
        return Attribute(name), durations / np.timedelta64(1, "ms")
    microseconds = np.asarray(series.dt.timestamp("us").to_numpy(), float)
    return Attribute(name, "date", date_format=DATE_FORMAT), microseconds / 1000


def convert_series(name: str, series: Any) -> tuple[Attribute, Floats]:
    """Convert one series to an attribute and its values, of shape (rows,).

    Booleans, text and categories are nominal. Categories that the dtype declares keep their
    order, and other labels are sorted. Durations are numbers of milliseconds.
    """
    if nw.dependencies.is_pandas_series(series):
        if isinstance(series.dtype, pandas.CategoricalDtype):
            # narwhals does not expose the order of pandas' unordered categories.
            return _encode_labels(name, series.array.categories, series.array.codes, sort=False)
        if series.dtype.kind == "c":
            raise InputError(f"Complex data not supported, as in column {name}")
        if series.dtype.kind in "iuf":
            return Attribute(name), series.to_numpy(float, na_value=np.nan)
    wrapped = nw.from_native(series, series_only=True)
    dtype = wrapped.dtype
    if dtype.is_integer() or dtype.is_float():
        # Arrow's own cast refuses integers above 2**53.
        return Attribute(name), np.asarray(wrapped.to_numpy(), float)
    if dtype.is_decimal() or dtype.is_boolean():
        attribute = Attribute(name, "nominal", ("False", "True"))
        values = np.asarray(wrapped.cast(nw.Float64).to_numpy(), float)
        return attribute if dtype.is_boolean() else Attribute(name), values
    if dtype in (nw.Date, nw.Datetime, nw.Duration):
        return _convert_temporal(name, wrapped)
    try:
        distinct, codes = factorize_series(series)
    except TypeError:
        raise InputError(f"column {name} must hold one value in each row, got {dtype}") from None
    if isinstance(dtype, nw.Enum):
        indices = [*map(dtype.categories.index, distinct), -1]
        return _encode_labels(name, dtype.categories, np.array(indices)[codes], sort=False)
    if dtype == nw.Categorical:
        return _encode_labels(name, distinct, codes)
    return _convert_distinct(name, distinct, codes, parse_text=False)


def stack_columns(
    columns: Sequence[tuple[Attribute, Floats]], row_count: int
) -> tuple[list[Attribute], Floats]:
    """Return the attributes, and the values as a new array of shape (row_count, columns)."""
    values = np.array([column for _, column in columns], float).reshape(len(columns), row_count)
    return [attribute for attribute, _ in columns], np.ascontiguousarray(values.T)


def extract_frame_columns(frame: Any) -> tuple[list[Attribute], Floats]:
    """Convert a frame to attributes and a new C-ordered array of shape (rows, columns)."""
    frame = collect_frame(frame)
    names = [str(name) for name in get_column_names(frame)]
    _check_unique_names(names)
    if nw.dependencies.is_pandas_dataframe(frame):
        # Wrapping each column would take most of the time of a one-row prediction.
        dtypes = set(frame.dtypes.values)
        if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in dtypes):
            return list(map(Attribute, names)), np.array(frame.to_numpy(), float, order="C")
        all_series = [series for _, series in frame.items()]
    else:
        all_series = [series.to_native() for series in _wrap_frame(frame).iter_columns()]
    return stack_columns(list(map(convert_series, names, all_series, strict=True)), len(frame))


def convert_frame(
    frame: Any, class_column: int | str | None = None, class_type: ClassType | None = None
) -> tuple[list[Attribute], Floats, int]:
    """Convert a frame that includes its class. Return attributes, values and the class index."""
    check_class_type(class_type)
    attributes, values = extract_frame_columns(frame)
    names = [attribute.name for attribute in attributes]
    if class_column is not None and str(class_column) in names:
        index = names.index(str(class_column))
    else:
        index = find_column_index(names, -1 if class_column is None else class_column, "frame")
    if class_type is None and attributes[index].kind == "numeric":
        class_type = choose_class_type(names[index], values[:, index], "frame")
    if class_type is not None:
        attributes[index], values[:, index] = convert_class_column(
            attributes[index], values[:, index], class_type, "frame"
        )
    return attributes, values, index


def _make_pandas_column(attribute: Attribute, column: Floats) -> Any:
    if attribute.kind == "date":
        return np.round(column * 1000).astype("datetime64[us]")
    if attribute.kind == "numeric":
        return column
    labels = pandas.Categorical.from_codes(np.fmax(column, -1).astype(int), attribute.labels)
    return labels if attribute.is_nominal else labels.astype(object)


def make_pandas_frame(attributes: Sequence[Attribute], values: Floats) -> pandas.DataFrame:
    """Return a pandas frame of ``values``, with nominal columns as categories."""
    columns = zip(attributes, values.T, strict=True)
    return pandas.DataFrame({a.name: _make_pandas_column(a, column) for a, column in columns})
