"""Converts the ``X``, ``y`` and ``sample_weight`` that Python callers pass to Instances."""

import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
lazy from sklearn.utils import check_array

from pyweka_meta.data.alignment import (
    align_column,
    align_instances,
    find_columns_by_name,
    parse_label_number,
)
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.dataframes import (
    collect_frame,
    extract_frame_columns,
    from_objects,
    get_column_names,
    is_frame,
    select_columns,
    stack_columns,
)
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.source import ClassLabels, attach_source, copy_rows
from pyweka_meta.data.sparse_matrix import CompactMatrix, SparseMatrix, as_dense
from pyweka_meta.estimator.targets import (
    encode_classes,
    encode_groups,
    encode_numbers,
    get_class_values,
)
from pyweka_meta.runtime.errors import InputError
lazy from pyweka_meta.estimator.text_columns import parse_text_column

#: A nominal attribute with more labels may hold identifiers or free text, rather than categories.
MAX_CATEGORY_COUNT = 10


class InputSchema(NamedTuple):
    """How an estimator's training columns were given, which decides how queries are read."""

    header: Header
    #: Whether the columns had names, so that a query's columns are matched by name.
    has_names: bool
    #: Whether they were Instances, so that a numeric array holds label indices, as theirs do.
    has_label_indices: bool

    @classmethod
    def from_input(cls, X: Any, header: Header) -> InputSchema:
        return cls(header, has_names(X), isinstance(X, Instances))


class _Columns(NamedTuple):
    #: None for a numeric array.
    attributes: list[Attribute] | None
    values: CompactMatrix
    #: The container that external estimators receive.
    source: Any


def _is_liac(X: Any) -> bool:
    return isinstance(X, dict) and not hasattr(X, "toarray") and "attributes" in X


def has_names(X: Any) -> bool:
    """Return whether every column of ``X`` has a string as its name."""
    if is_frame(X):
        return all(isinstance(name, str) for name in get_column_names(X))
    return isinstance(X, Instances) or _is_liac(X)


def as_instances(X: Any) -> Instances | None:
    """Return ``X`` as Instances if it is a data set with a header, and otherwise None."""
    if _is_liac(X):
        return Instances.from_liac(X)
    return X if isinstance(X, Instances) else None


def _convert_columns(X: Any) -> _Columns:
    if (data := as_instances(X)) is not None:
        return _Columns(list(data.header.features), data.compact_features, None)
    if is_frame(X) and all((X := collect_frame(X)).shape):
        return _Columns(*extract_frame_columns(X), X)
    if hasattr(X, "toarray"):
        if X.ndim != 2 or not all(X.shape) or X.dtype.kind == "c":
            check_array(X, accept_sparse=True, dtype=None, ensure_all_finite=False)
        return _Columns(None, SparseMatrix.from_scipy(X), X)
    array = np.asarray(X)
    if array.dtype.kind in "OU" and array.size:
        cells = np.asarray(X, object)
        if cells.ndim == 1 and any(isinstance(cell, str) for cell in cells):
            attribute, column = from_objects("x0", cells, as_labels=True)
            return _Columns([replace(attribute, kind="string")], column[:, None], cells)
        array = cells
    if array.ndim != 2 or not array.size or array.dtype.kind == "c":
        # This raises the message that scikit-learn's users know.
        check_array(array, dtype=None, ensure_all_finite=False)
    if array.dtype.kind in "biuf":
        return _Columns(None, np.array(array, float, order="C"), array)
    if array.dtype.kind in "Mm":
        elapsed = array - np.datetime64(0, "ms") if array.dtype.kind == "M" else array
        return _Columns(None, np.array(elapsed / np.timedelta64(1, "ms"), order="C"), None)
    columns = [from_objects(f"x{index}", column) for index, column in enumerate(array.T)]
    return _Columns(*stack_columns(columns, len(array)), array)


def make_instances(X: Any, y: Any = None, is_regression: bool = False) -> Instances:
    """Convert features and an optional target. The result remembers the caller's container."""
    attributes, features, source = _convert_columns(X)
    attributes = attributes or [Attribute(f"x{index}") for index in range(features.shape[1])]
    if y is None:
        data = Instances.from_features(Header("data", tuple(attributes), None), features)
        return attach_source(data, source)
    name = y.name if isinstance(getattr(y, "name", None), str) and y.name else "class"
    while any(attribute.name == name for attribute in attributes):
        name += "_"
    if is_regression:
        target, values = Attribute(name), encode_numbers(y)
    else:
        classes, values = encode_classes(y)
        target = Attribute(name, "nominal", ClassLabels.from_values(classes))
    if len(values) != len(features):
        raise InputError(f"X has {len(features)} rows, but y has {len(values)}")
    header = Header("data", (*attributes, target), len(attributes))
    data = attach_source(Instances.from_features(header, features, values), source)
    if isinstance(X, Instances):
        data = data.with_weights(X.weights).with_fold_keys(X.groups, X.times)
    return data


def convert_weights(sample_weight: Any, row_count: int) -> Floats:
    """Return ``sample_weight`` as a validated array of shape (row_count,)."""
    try:
        weights = np.array(np.asarray(sample_weight), float)
    except TypeError, ValueError:
        raise InputError(f"sample_weight must be numeric, got {sample_weight!r:.100}") from None
    if weights.ndim == 0:
        weights = np.full(row_count, weights)
    if weights.shape != (row_count,):
        raise InputError(f"sample_weight must have shape ({row_count},), got {weights.shape}")
    if not np.all((weights >= 0) & (weights < 1e100)):
        raise InputError("sample_weight has a value that is negative, missing or beyond 1e100")
    return weights


def make_training_data(
    X: Any, y: Any, sample_weight: Any = None, groups: Any = None, is_regression: bool = False
) -> tuple[Instances, np.ndarray]:
    """Convert the arguments of ``fit``.

    Returns
    -------
    data : Instances
        ``data.rows`` are the caller's row indices.
    classes : ndarray of shape (classes,)
        The caller's classes in header order.
    """
    given = as_instances(X)
    if y is not None:
        data = make_instances(X if given is None else given, y, is_regression)
    elif given is None:
        raise InputError("fit requires y to be passed, but the target y is None")
    elif given.header.class_index is None:
        raise InputError("the data has no class attribute")
    elif np.array_equal(given.rows, np.arange(len(given))):
        data = given
    else:
        data = copy_rows(given)
    if groups is not None:
        data = data.with_fold_keys(encode_groups(groups, len(data)), data.times)
    if sample_weight is not None:
        data = data.with_weights(convert_weights(sample_weight, len(data)))
    check_trainable(data)
    if sample_weight is not None and given is None:
        # scikit-learn treats a row of weight 0 as absent, whereas Weka still uses its values.
        data = data.take(data.weights > 0)
    if sample_weight is not None and (total := data.weights.sum()) < 1.001:
        # scikit-learn's AdaBoost passes fractions. Read as counts, they would allow no split.
        data = data.with_weights(data.weights / total * np.count_nonzero(data.weights))
    return data, get_class_values(data.header)


def check_trainable(data: Instances, source: str = "the training data") -> None:
    """Reject data that has no row with both a known class and a positive weight."""
    if not len(data):
        raise InputError(f"{source} has no rows")
    if np.isnan(data.y).all():
        raise InputError(
            f"{source} has no row whose class, {data.header.class_attribute.name}, is known"
        )
    if not data.drop_unlabeled().weights.any():
        raise InputError(f"in {source} the weights of all rows with a class are zero")


def _select_training_columns(frame: Any, schema: InputSchema) -> Any:
    names = list(map(str, get_column_names(frame)))
    expected = [attribute.name for attribute in schema.header.features]
    by_name = schema.has_names if has_names(frame) else set(names) == set(expected)
    if names == expected or not by_name:
        return frame
    indices = find_columns_by_name(names, schema.header.features)
    return select_columns(frame, indices)


def _holds_label_indices(attribute: Attribute, schema: InputSchema) -> bool:
    """Return whether a numeric array's values for ``attribute`` are indices rather than labels."""
    if not attribute.labels:
        return False
    return schema.has_label_indices or all(parse_label_number(t) is None for t in attribute.labels)


def _check_label_indices(attribute: Attribute, column: Floats) -> None:
    invalid = column[~np.isnan(column) & ~np.isin(column, np.arange(len(attribute.labels)))]
    if len(invalid):
        raise InputError(
            f"in a numeric array, {attribute.name} must hold label indices from 0 to "
            f"{len(attribute.labels) - 1}, got {invalid[0]:g}; pass labels in a frame"
        )


def _convert_to_strings(given: Attribute, column: Floats, name: str) -> tuple[Attribute, Floats]:
    if given.is_number:
        texts = [None if np.isnan(x) else given.format_value(x, None) for x in column]
        given, column = from_objects(name, texts, as_labels=True)
    return Attribute(name, "string", given.labels), column


def align_with_source(data: Instances, header: Header) -> Instances:
    """Align ``data`` to ``header``. Unseen labels become missing, except to external estimators."""
    aligned = align_instances(data, header)
    return aligned if aligned.table is data.table else attach_source(aligned, data)


def make_query_data(X: Any, schema: InputSchema, owner: str) -> Instances:
    """Convert ``X``, matching columns by name if both sides have names, and else by position."""
    header, given = schema.header, as_instances(X)
    if given is not None and schema.has_names:
        return align_with_source(given, header)
    attributes, features, source = _convert_columns(
        _select_training_columns(collect_frame(X), schema) if is_frame(X) else X
    )
    if features.shape[1] != len(header.features):
        raise InputError(
            f"X has {features.shape[1]} features, but {owner} is expecting "
            f"{len(header.features)} features as input"
        )
    has_labels = attributes is not None and not all(a.is_number for a in attributes)
    if not has_labels and header.kinds <= {"numeric", "date"}:
        return attach_source(Instances.from_features(header, features), source)
    aligned, features = list(header.features), as_dense(features)
    for index, expected in enumerate(header.features):
        attribute = attributes[index] if attributes else Attribute(expected.name)
        column = features[:, index]
        if attributes is None and _holds_label_indices(expected, schema):
            _check_label_indices(expected, column)
            source = None
        elif expected.kind == "string":
            aligned[index], column = _convert_to_strings(attribute, column, expected.name)
        elif expected.is_number and attribute.labels not in ((), ("False", "True")):
            column = parse_text_column(attribute, column, expected)
        else:
            column, unseen = align_column(attribute, column, expected)
            # Identifiers and free text are new in every query.
            is_category = len(expected.labels) <= MAX_CATEGORY_COUNT
            if is_category and unseen is not None and len(column) > 1 and np.isnan(column).all():
                warnings.warn(f"no value of {expected.name} is one of its labels", stacklevel=4)
        features[:, index] = column
    if header.class_index is not None:
        aligned.insert(header.class_index, header.class_attribute)
    if "string" in header.kinds:
        header = replace(header, attributes=tuple(aligned))
    return attach_source(Instances.from_features(header, features), source)
