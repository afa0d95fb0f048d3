"""Converts a file, Instances or a data frame to the data set that an evaluation runs on."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np

from pyweka_meta.core.capabilities import ANY_TARGET
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.arrays import Ints
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.class_column import (
    ClassType,
    check_class_type,
    choose_class_type,
    convert_class_column,
)
from pyweka_meta.data.column_roles import ColumnList, ColumnRoles, resolve_column_roles
from pyweka_meta.data.dataframes import (
    collect_frame,
    convert_series,
    extract_frame_columns,
    factorize_series,
    from_objects,
    get_column_names,
    get_series,
    is_frame,
    is_series,
    select_columns,
)
from pyweka_meta.data.fold_keys import split_fold_keys
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.source import ClassLabels, attach_source, copy_rows
from pyweka_meta.estimator.targets import encode_groups
from pyweka_meta.estimator.validation import check_trainable
from pyweka_meta.io.loading import TextType, load
from pyweka_meta.runtime.errors import InputError


def _is_column(value: Any) -> bool:
    return isinstance(value, str | Integral)


def _is_array(value: Any) -> bool:
    return isinstance(value, list | tuple | range | np.ndarray) or is_series(value)


@dataclass(frozen=True, kw_only=True)
class LoadOptions:
    """The keywords of ``load``. Here ``groups`` and ``time`` may also be arrays of shape (rows,)."""

    class_attribute: int | str | None = None
    class_type: ClassType | None = None
    ignore: ColumnList | None = None
    groups: Any = None
    time: Any = None
    header: bool = True
    class_type_hint: ClassType | None = None
    text_type: TextType = "string"

    def __post_init__(self) -> None:
        check_class_type(self.class_type)
        if self.class_attribute is not None and not _is_column(self.class_attribute):
            raise InputError(
                "class_attribute must be a column's name or index, "
                f"got {type(self.class_attribute).__name__}"
            )
        ignored: Any = self.ignore
        if not (ignored is None or _is_column(ignored)) and not (
            isinstance(ignored, Iterable) and all(map(_is_column, ignored))
        ):
            raise InputError(
                f"ignore must be a list of column names or indices, got {ignored!r:.80}"
            )
        for name, value in (("groups", self.groups), ("time", self.time)):
            if not (value is None or _is_column(value) or _is_array(value)):
                raise InputError(
                    f"{name} must be a column's name or index, or an array with one value a row, "
                    f"got {value!r:.80}"
                )

    @property
    def fold_key_columns(self) -> dict[str, Any]:
        """``groups`` and ``time`` where they name columns."""
        keys = {"groups": self.groups, "time": self.time}
        return {name: value for name, value in keys.items() if _is_column(value)}

    def adapt_to_schemes(self, schemes: Iterable[Scheme]) -> Self:
        """Return options that read an undeclared class as the learners and the metric require."""
        targets = ANY_TARGET.intersection(*(s.get_capabilities().targets for s in schemes))
        if len(targets) != 1:
            return self
        return replace(self, class_type_hint="numeric" if "numeric" in targets else "nominal")


def _resolve_roles(
    names: list[str], default_class: int | str, options: LoadOptions, source: str
) -> ColumnRoles:
    def resolve_name(column: Any) -> Any:
        # A frame's column may be named by a number, which then takes precedence over positions.
        return names.index(str(column)) if str(column) in names else column

    column = options.class_attribute
    return resolve_column_roles(
        names,
        source,
        class_attribute=default_class if column is None else resolve_name(column),
        ignore=options.ignore,
        **{name: resolve_name(value) for name, value in options.fold_key_columns.items()},
    )


def _convert_class(data: Instances, class_type: ClassType | None, source: str) -> Instances:
    if class_type is None:
        return data
    target = convert_class_column(data.header.class_attribute, data.y, class_type, source)
    return data.with_target(*target)


def _select_instances(data: Instances, options: LoadOptions, source: str) -> Instances:
    declared_class = data.header.class_index
    names = list(data.header.names)
    roles = _resolve_roles(
        names, "last" if declared_class is None else declared_class, options, source
    )
    if len(roles.kept) == len(names) and roles.class_index == declared_class:
        data = copy_rows(data)
    else:
        attributes = [data.attributes[index] for index in roles.kept]
        values = data.compact_values.take(np.array(roles.kept), 1)
        selected = Instances(attributes, values, data.weights, roles.class_index, data.relation)
        data = selected.with_fold_keys(data.groups, data.times)
    data = _convert_class(data, options.class_type, source)
    return split_fold_keys(data, roles.groups_index, roles.time_index, source)


def _attach_class_values(data: Instances, series: Any) -> Instances:
    """Record the caller's own class values, which external estimators are fitted on."""
    attribute = data.header.class_attribute
    values = {str(value): value for value in factorize_series(series)[0]}
    if not attribute.is_nominal or not values.keys() >= set(attribute.labels):
        return data
    classes = [values[label] for label in attribute.labels]
    dtype = object if any(isinstance(value, str) for value in classes) else None
    labels = ClassLabels.from_values(np.array(classes, dtype))
    if labels != attribute.labels:
        return data
    return data.with_target(replace(attribute, labels=labels), data.y)


def _convert_frame(frame: Any, options: LoadOptions, source: str) -> Instances:
    frame = collect_frame(frame)
    roles = _resolve_roles(list(map(str, get_column_names(frame))), "last", options, source)
    assert roles.class_index is not None
    frame = select_columns(frame, roles.kept)
    data = Instances(*extract_frame_columns(frame), class_index=roles.class_index, relation=source)
    target, class_type = data.header.class_attribute, options.class_type
    if class_type is None and target.kind == "numeric":
        class_type = choose_class_type(target.name, data.y, source, options.class_type_hint)
    data = _convert_class(data, class_type, source)
    data = split_fold_keys(data, roles.groups_index, roles.time_index, source)
    data = _attach_class_values(data, get_series(frame, roles.class_index))
    other_roles = roles.class_index, roles.groups_index, roles.time_index
    features = [index for index in range(len(roles.kept)) if index not in other_roles]
    return attach_source(data, select_columns(frame, features)) if features else data


def _rank_times(times: Any, source: str) -> Ints | None:
    if is_series(times):
        attribute, values = convert_series("time", times)
    elif (array := np.asarray(times)).dtype.kind in "Mm":
        attribute, values = Attribute("time"), (array - array[0]) / np.timedelta64(1, "us")
    else:
        attribute, values = from_objects("time", array.tolist())
    column = Instances([attribute], values[:, None], class_index=None)
    return split_fold_keys(column, time=0, source=source).times


def _attach_key_arrays(data: Instances, options: LoadOptions, source: str) -> Instances:
    for name, values in (("groups", options.groups), ("time", options.time)):
        if _is_array(values) and np.shape(values) != (len(data),):
            raise InputError(
                f"{source}: {name} must have one value for each of the {len(data)} rows, "
                f"got shape {np.shape(values)}"
            )
    groups = encode_groups(options.groups, len(data)) if _is_array(options.groups) else data.groups
    times = _rank_times(options.time, source) if _is_array(options.time) else data.times
    return data.with_fold_keys(groups, times)


def load_dataset(origin: Any, options: LoadOptions, name: str = "data") -> Instances:
    """Return trainable data on a table of its own.

    Parameters
    ----------
    origin : path, Instances or data frame
        A frame includes its class column.
    options : LoadOptions
    name : str
        The relation name of a frame, and what messages call data in memory.
    """
    if isinstance(origin, str | os.PathLike):
        name = os.fspath(origin)
        data = load(
            origin,
            options.class_attribute,
            header=options.header,
            class_type=options.class_type,
            ignore=options.ignore,
            class_type_hint=options.class_type_hint,
            text_type=options.text_type,
            **options.fold_key_columns,
        )
    elif isinstance(origin, Instances):
        data = _select_instances(origin, options, name)
    elif is_frame(origin):
        data = _convert_frame(origin, options, name)
    else:
        raise InputError(
            "data must be a path, Instances, or a data frame that includes the class column, "
            f"got {type(origin).__name__}"
        )
    check_trainable(data, name)
    return _attach_key_arrays(data, options, name)
