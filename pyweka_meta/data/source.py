"""The caller's own columns and classes, which travel with a data set to external estimators.

The columns belong to the table, so folds, bags and ``with_target`` keep them, and a filter's
output has none. The classes belong to the class attribute, so they also reach a filtered learner
and a meta-learner. Pickling a data set keeps the classes only: send ``take_source`` with it.
"""

from typing import Any, Self

import numpy as np

from pyweka_meta.data.instances import Instances
lazy from pyweka_meta.data.dataframes import is_frame, select_rows


class ClassLabels(tuple[str, ...]):
    """The labels of a class attribute, with the caller's ``values`` of which they are the text."""

    values: np.ndarray

    @classmethod
    def from_values(cls, values: np.ndarray) -> Self:
        labels = cls(map(str, values.tolist()))
        labels.values = values
        return labels


def attach_source(data: Instances, container: Any) -> Instances:
    """Record the frame or array from which the newly created table of ``data`` was converted."""
    data.table.source = container
    return data


def copy_rows(data: Instances) -> Instances:
    """Return the same data on a table of its own, so that ``rows`` counts from 0."""
    return attach_source(data.with_features(data.header, data.compact_features), take_source(data))


def take_source(data: Instances) -> Any:
    """Return the rows of ``data`` in the caller's own container, or None if there is none."""
    source = data.table.source
    if source is None:
        return None
    if isinstance(source, Instances):
        return source.take(data.rows)
    if is_frame(source):
        return select_rows(source, data.rows)
    return source.tocsr()[data.rows] if hasattr(source, "tocsr") else source[data.rows]


def describe_source(data: Instances) -> str:
    """Return the types that external estimators see and the table omits, for a data set's key."""
    source = data.table.source
    if source is None:
        return ""
    dtypes: Any = getattr(source, "dtypes", None)
    if dtypes is None:
        dtypes = getattr(source, "schema", getattr(source, "dtype", None))
    types = list(map(str, dtypes)) if is_frame(source) else str(dtypes)
    return f"{type(source).__module__.partition('.')[0]} {types}"
