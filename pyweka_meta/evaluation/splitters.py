"""Folds from scikit-learn's splitters, and from lists of index pairs."""

from collections.abc import Iterable
from inspect import signature
from numbers import Integral
from typing import Any

import numpy as np

from pyweka_meta.data.instances import Instances
from pyweka_meta.data.splitting import Fold, make_folds
from pyweka_meta.runtime.errors import InputError


def is_splitter(folds: Any) -> bool:
    return hasattr(folds, "get_n_splits") and hasattr(folds, "split")


def _run_splitter(splitter: Any, data: Instances) -> list[Any]:
    """Return the splitter's index pairs. It sees the rows in time order, if they have times."""
    order = np.arange(len(data)) if data.times is None else data.times.argsort(kind="stable")
    rows = data.take(order)
    y = rows.class_indices if rows.class_count else rows.y
    takes_groups = rows.groups is not None and "groups" in signature(splitter.split).parameters
    keywords = {"groups": rows.groups} if takes_groups else {}
    try:
        pairs = list(splitter.split(rows.features, y, **keywords))
    except (ValueError, TypeError) as error:
        raise InputError(f"folds={splitter!r}: {error}") from error
    return [(order[train], order[test]) for train, test in pairs]


def make_custom_folds(data: Instances, folds: Any) -> list[Fold]:
    """Return the validated folds of a splitter, or of a list of (train, test) index pairs."""
    if is_splitter(folds):
        folds = _run_splitter(folds, data)
    elif isinstance(folds, str) or not isinstance(folds, Iterable):
        raise InputError(
            f"folds must be an integer, a splitter or a list of (train, test) indices, got {folds!r}"
        )
    indices = np.arange(len(data), dtype=np.int32)
    try:
        result = [
            Fold(indices[np.asarray(train)], indices[np.asarray(test)]) for train, test in folds
        ]
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(f"folds must be (train, test) pairs of row indices: {error}") from None
    if not result or not all(len(fold.train) and len(fold.test) for fold in result):
        raise InputError("folds must each have training rows and test rows")
    for number, (train, test) in enumerate(result, 1):
        if np.isin(test, train).any():
            raise InputError(f"fold {number} tests rows that it also trains on")
    return result


def make_outer_folds(data: Instances, folds: Any, seed: int) -> tuple[Instances, list[Fold]]:
    """Return the data and its folds, from a fold count, a splitter or a list of index pairs.

    If every custom fold trains on rows before its test rows, as with ``TimeSeriesSplit``, the
    returned data has its row order as ``times``, so that inner folds also respect it.
    """
    if isinstance(folds, Integral):
        return data, make_folds(data, int(folds), seed)
    result = make_custom_folds(data, folds)
    for number, (train, test) in enumerate(result, 1):
        if data.groups is not None and np.isin(data.groups[test], data.groups[train]).any():
            raise InputError(
                f"fold {number} has a group in both its training and test rows; "
                "with groups, pass a fold count or a splitter such as GroupKFold"
            )
        if data.times is not None and data.times[train].max() > data.times[test].min():
            raise InputError(
                f"fold {number} trains on rows that are later than its test rows; "
                "with time, pass a fold count or a splitter such as TimeSeriesSplit"
            )
    is_chronological = len(result) > 1 and all(train.max() < test.min() for train, test in result)
    if data.times is None and is_chronological:
        data = data.with_fold_keys(data.groups, np.arange(len(data), dtype=np.int32))
    return data, result
