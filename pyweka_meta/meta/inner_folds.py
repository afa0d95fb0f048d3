"""The inner folds of a scheme: a fold count, a scikit-learn splitter, or lists of row indices."""

import ast
import copy
import inspect
from numbers import Integral
from typing import Any
lazy import json

import numpy as np
lazy import joblib
lazy from sklearn import model_selection

from pyweka_meta.core.options import Integer
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.arrays import Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import shuffle_indices
from pyweka_meta.data.splitting import Fold, get_fold, make_inner_folds
from pyweka_meta.evaluation.splitters import is_splitter, make_custom_folds
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.runtime.errors import InputError

_CONSTRAINT = (
    'an integer, a scikit-learn splitter such as "TimeSeriesSplit(n_splits=4)", '
    "or a list of (train, test) row indices"
)


class FoldsOption(Integer):
    """A fold count, a splitter, or a list of ``(train, test)`` indices into the caller's rows.

    Each has a form in the option string, so that it is saved with a model. A splitter is written
    as a call with literal arguments, and only those of ``sklearn.model_selection`` are read back.
    """

    python_type = "Any"

    def parse_value(self, text: str) -> Any:
        try:
            if text.startswith("["):
                return json.loads(text)
            return _parse_splitter(text) if text.endswith(")") else int(text)
        except ValueError, TypeError, SyntaxError, RecursionError:
            raise self.make_error(text[:200], _CONSTRAINT) from None

    def validate_value(self, value: Any) -> Any:
        if isinstance(value, Integral):
            return super().validate_value(value)
        if is_splitter(value):
            if not isinstance(value, model_selection.PredefinedSplit):
                return value
            value = list(value.split())
        if not isinstance(value, list | tuple):
            raise self.make_error(value, _CONSTRAINT)
        try:
            return [Fold(_as_indices(train), _as_indices(test)) for train, test in value]
        except ValueError, TypeError:
            raise self.make_error(f"{value!r:.100}", _CONSTRAINT) from None

    def compute_fingerprints(self, value: Any) -> list[str]:
        return [joblib.hash(value)] if is_splitter(value) else []

    def format_value(self, value: Any) -> str:
        if isinstance(value, int):
            return str(value)
        if isinstance(value, list):
            return json.dumps(value, default=np.ndarray.tolist, separators=(",", ":"))
        return _format_splitter(value)


def _as_indices(part: Any) -> Ints:
    indices = np.asarray(part)
    if indices.dtype == bool:
        indices = np.flatnonzero(indices)
    is_valid = indices.dtype.kind in "iu" and np.all((indices >= 0) & (indices < 2**31))
    if indices.ndim != 1 or (indices.size and not is_valid):
        raise ValueError("row indices must be non-negative integers")
    return indices.astype(np.int32)


def _parse_splitter(text: str) -> Any:
    call = ast.parse(text, mode="eval").body
    if not isinstance(call, ast.Call) or ast.unparse(call.func) not in model_selection.__all__:
        raise ValueError(text)
    splitter_class = getattr(model_selection, ast.unparse(call.func))
    if not is_splitter(splitter_class):
        raise ValueError(text)
    keywords = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
    return splitter_class(*map(ast.literal_eval, call.args), **keywords)


def _format_splitter(splitter: Any) -> str:
    splitter_class = type(splitter)
    name = splitter_class.__name__
    if not splitter_class.__module__.startswith("sklearn.model_selection"):
        return f"{splitter_class.__module__}.{name}()"
    # The repeated splitters keep n_splits in cvargs.
    values = vars(splitter) | vars(splitter).get("cvargs", {})
    arguments = (
        f"{key}={np.asarray(values[key]).tolist()!r}"
        for key, parameter in inspect.signature(splitter_class).parameters.items()
        if values[key] != parameter.default
    )
    return f"{name}({', '.join(arguments)})"


def has_custom_folds(scheme: Scheme) -> bool:
    """Return whether ``scheme`` or a member at any depth has inner folds other than a count."""
    return any(
        isinstance(option, FoldsOption) and not isinstance(value, int)
        for option, value in scheme.walk_options()
    )


def split_inner(folds: Any, data: Instances, seed: int) -> list[Fold]:
    """Return the folds of ``data`` that a resolved ``FoldsOption`` stands for.

    A splitter gets each distinct row once, in the caller's order, however outer folds or a bag
    have shuffled and repeated the rows. A row may be in no test part, or in several.
    """
    if isinstance(folds, int):
        return make_inner_folds(data, folds, seed)
    table_folds = folds if isinstance(folds, list) else _run_splitter(folds, data, seed)
    result = [
        Fold(_find_table_rows(data, train), _find_table_rows(data, test))
        for train, test in table_folds
    ]
    result = [fold for fold in result if len(fold.train) and len(fold.test)]
    if not result:
        raise InputError("no inner fold has both training rows and test rows")
    for fold in result:
        _check_no_leak(fold, data)
    return result


def _run_splitter(splitter: Any, data: Instances, seed: int) -> list[Fold]:
    """Return the splitter's folds as indices into the table of ``data``."""
    distinct = data.take(np.unique(data.rows, return_index=True)[1])
    if getattr(splitter, "random_state", seed) is None:
        splitter = copy.copy(splitter)
        splitter.random_state = seed % 2**32
    pairs = make_custom_folds(distinct, splitter)
    return [Fold(distinct.rows[train], distinct.rows[test]) for train, test in pairs]


def _find_table_rows(data: Instances, table_rows: Ints) -> Ints:
    """Return the indices in ``data`` of all copies of ``table_rows``, in the order given."""
    row_count = data.table.row_count
    if len(table_rows) and table_rows.max() >= row_count:
        raise InputError(
            f"the row indices in folds must be below {row_count}, got {table_rows.max()}"
        )
    ranks = np.full(row_count, -1)
    ranks[table_rows] = np.arange(len(table_rows))
    indices = np.flatnonzero(ranks[data.rows] >= 0)
    order = ranks[data.rows[indices]].argsort(kind="stable")
    return np.asarray(indices[order], np.int32)


def _check_no_leak(fold: Fold, data: Instances) -> None:
    if np.isin(fold.test, fold.train).any():
        raise InputError("an inner fold tests rows that it also trains on")
    if data.groups is not None and np.isin(data.groups[fold.test], data.groups[fold.train]).any():
        raise InputError(
            "an inner fold has one group in both its parts; "
            "set folds to a count, or to a splitter that uses groups, such as GroupKFold"
        )
    if data.times is not None and data.times[fold.train].max() > data.times[fold.test].min():
        raise InputError(
            "an inner fold trains on rows that are later than its test rows; "
            "set folds to a count, or to TimeSeriesSplit"
        )


def make_selection_folds(data: Instances, folds: Any, seed: int) -> list[Fold]:
    """Return the folds on which Weka's MultiScheme and CVParameterSelection compare candidates.

    These are Stacking's test parts, with each training part shuffled by a generator of its own.
    With fewer than two folds, the one fold tests the training rows.
    """
    if isinstance(folds, int) and (folds < 2 or len(data) < 2):
        order = shuffle_indices(data, JavaRandom(seed))
        return [Fold(order, order)]
    inner_folds = split_inner(folds, data, seed)
    if not isinstance(folds, int) or data.groups is not None or data.times is not None:
        return inner_folds
    order = np.concatenate([fold.test for fold in inner_folds])
    blocks = (get_fold(order, len(inner_folds), index) for index in range(len(inner_folds)))
    return [Fold(JavaRandom(1).shuffle_indices(train), test) for train, test in blocks]


def order_for_refit(data: Instances, tested: Instances, folds: Any) -> Instances:
    """Return the rows for the final fit after the inner ``folds`` have tested the rows ``tested``.

    Weka refits in the order of the test parts, which hold every row only for plain folds.
    """
    return tested if isinstance(folds, int) and data.times is None else data
