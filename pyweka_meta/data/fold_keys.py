"""Turns a column into the groups or the time order that folds respect."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from pyweka_meta.data.alignment import parse_label_number
from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.class_column import find_column_index
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sparse_matrix import copy_column
from pyweka_meta.runtime.errors import InputError

_YEAR_FIRST = re.compile(r"\d{4}(?:\W?[QWH]?\d+)*", re.ASCII)


def _rank_values(attribute: Attribute, column: Floats, role: str, source: str) -> Ints:
    if np.any(is_missing := np.isnan(column)):
        raise InputError(
            f"{source}: the {role} {attribute.name} is missing in {is_missing.sum()} rows, first "
            f"in row {is_missing.argmax() + 1}; fill it in, or remove those rows"
        )
    return np.unique(column, return_inverse=True)[1].astype(np.int32)


def _rank_labels(keys: Sequence[Any], column: Floats) -> Floats:
    """Replace each label index in ``column`` by the rank of that label's key."""
    ranks = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    label_ranks = np.array([*map(ranks.get, keys), np.nan])
    return np.asarray(label_ranks[np.fmax(column, -1).astype(int)], float)


def _order_time_labels(attribute: Attribute, column: Floats, source: str) -> Floats:
    """Return sortable values for labels such as ``007``, ``2024-03`` or ``2024-Q1``."""
    for label in attribute.labels:
        if not (label.isdecimal() or _YEAR_FIRST.fullmatch(label)):
            raise InputError(
                f"{source}: the time column {attribute.name} must hold numbers or dates, "
                f"got {label}"
            )
    return _rank_labels([tuple(map(int, re.findall(r"\d+", t))) for t in attribute.labels], column)


def _order_group_labels(attribute: Attribute, column: Floats) -> Floats:
    """Return values in sorted order, so that files, frames and arrays give the same folds."""
    numbers = list(map(parse_label_number, attribute.labels))
    if None in numbers:
        return _rank_labels(attribute.labels, column)
    return _rank_labels(list(zip(numbers, attribute.labels, strict=True)), column)


def split_fold_keys(
    data: Instances,
    groups: int | str | None = None,
    time: int | str | None = None,
    source: str = "the data",
) -> Instances:
    """Remove the named columns, and keep them as ``data.groups`` and ``data.times``.

    Parameters
    ----------
    data : Instances
    groups, time : int or str, optional
        An index from 0; or as text a name or a position from 1. Equal times get equal ranks.
    source : str
        Names the data in messages.
    """
    if groups is None and time is None:
        return data
    header, values = data.header, data.compact_values
    keys, removed = {"group column": data.groups, "time column": data.times}, set()
    for role, choice in zip(list(keys), (groups, time), strict=True):
        if choice is None:
            continue
        index = find_column_index(header.names, choice, source, role)
        attribute, column = header.attributes[index], copy_column(values, index)
        if index == header.class_index:
            raise InputError(f"{source}: {attribute.name} cannot be both the class and the {role}")
        if role == "time column" and not attribute.is_number:
            column = _order_time_labels(attribute, column, source)
        elif not attribute.is_number:
            column = _order_group_labels(attribute, column)
        keys[role] = _rank_values(attribute, column, role, source)
        removed.add(index)
    kept = [index for index in range(len(header.names)) if index not in removed]
    return Instances(
        [header.attributes[index] for index in kept],
        values.take(kept, 1),
        data.weights,
        class_index=None if header.class_index is None else kept.index(header.class_index),
        relation=header.relation,
        sparse=data.sparse,
    ).with_fold_keys(*keys.values())
