"""Fits an external estimator on the least altered form of the data that it accepts.

No tag tells whether a pipeline takes text, missing values or arbitrary classes, so the forms are
tried in order. An estimator rejects its input before it does any work, so that costs little.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.alignment import parse_label_number
from pyweka_meta.data.arrays import Bools, Ints
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import resample_by_weight
from pyweka_meta.data.source import ClassLabels
from pyweka_meta.data.sparse_matrix import copy_column
from pyweka_meta.data.splitting import make_inner_folds
from pyweka_meta.filters.encoding import make_indicator_encoding
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.learners.external.containers import (
    ENCODED_CONTAINERS,
    Container,
    describe_columns,
    get_container,
    get_default_column_types,
)
from pyweka_meta.learners.external.introspection import (
    find_fit_keyword,
    find_fold_counts,
    find_named_classes,
    get_column_selectors,
    has_input_encoder,
    is_frozen,
    lock_solvers,
    may_have_decision_rule,
    may_pass_input_to_lightgbm,
    takes_documents,
)
from pyweka_meta.learners.external.model import ExternalModel, make_member_error
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.interrupts import propagate_interrupts
from pyweka_meta.serialization.external import SerializedEstimator

_PROBE_ROW_COUNT = 5
#: What scikit-learn's ``cv=None`` means.
_DEFAULT_FOLD_COUNT = 5
#: A sparse matrix is offered first from this many columns, and for indicators this many a feature.
_MIN_SPARSE_WIDTH = 1000
_MIN_SPARSE_RATIO = 20


class _Format(NamedTuple):
    container: Container
    column_types: tuple[str, ...] = ()


class _Target(NamedTuple):
    values: np.ndarray
    by_label: bool
    coded_classes: Ints | None = None


def _get_source_classes(header: Header, named_classes: list[Any]) -> np.ndarray:
    """Return the caller's classes. A file's labels become integers, unless a parameter has text."""
    if isinstance(header.classes, ClassLabels):
        return header.classes.values
    numbers = np.array(list(map(parse_label_number, header.classes)), float)
    are_integers = np.all((np.floor(numbers) == numbers) & (np.abs(numbers) < 2**53))
    names_text = any(isinstance(value, str) for value in named_classes)
    if are_integers and len(set(numbers)) == len(numbers) and not names_text:
        return numbers.astype(np.int64)
    return np.array(header.classes)


def _iter_targets(data: Instances, estimator: Any) -> Iterator[_Target]:
    if not data.class_count:
        yield _Target(data.y, by_label=False)
        return
    named_classes = find_named_classes(estimator)
    values = _get_source_classes(data.header, named_classes)[data.class_indices]
    yield _Target(values, by_label=True)
    present, codes = np.unique(data.class_indices, return_inverse=True)
    # XGBoost, for one, takes only the classes 0 to n - 1, all of which must be present.
    if not named_classes and not is_frozen(estimator) and values.tolist() != codes.tolist():
        yield _Target(codes, by_label=False, coded_classes=present)


def _get_nominal_dtype(selectors: list[Any]) -> str:
    """Return the pandas dtype under which the selectors find a file's nominal attributes."""
    included = " ".join(str(getattr(selector, "dtype_include", "")) for selector in selectors)
    if "categor" in included or not ("object" in included or "str" in included):
        return "category"
    return "object" if "object" in included else "str"


def _find_source_format(data: Instances, estimator: Any) -> _Format | None:
    """Return the format with the original columns, if the caller or the estimator has one."""
    header, selectors = data.header, get_column_selectors(estimator)
    has_labels, container = header.arity.any(), get_container(data.table.source)
    if takes_documents(estimator) and len(header.features) == 1:
        return _Format("text", ("str:object",))
    if container == "sparse":
        return _Format(container)
    if container in ("polars", "pyarrow") and may_pass_input_to_lightgbm(estimator):
        # LightGBM aborts the process, instead of raising, on an Arrow column of text or dates.
        return None
    if container:
        return _Format(container, describe_columns(data))
    if is_frozen(estimator) and isinstance(estimator.estimator, Scheme):
        return _Format("instances")
    column_types = get_default_column_types(header, _get_nominal_dtype(selectors))
    selects_names = any(callable(s) or np.asarray(s).dtype.kind in "OU" for s in selectors)
    reads_labels = has_labels and (selectors or has_input_encoder(estimator))
    if selects_names or reads_labels or hasattr(estimator, "feature_names_in_"):
        return _Format("pandas", column_types)
    if selectors or is_frozen(estimator):
        return _Format("objects" if has_labels else "array", column_types)
    if data.has_sparse_table and not has_labels and len(header.features) >= _MIN_SPARSE_WIDTH:
        return _Format("sparse")
    return None


def _list_formats(data: Instances, estimator: Any) -> list[_Format]:
    """Return the formats to try, in order."""
    header, source_format = data.header, _find_source_format(data, estimator)
    formats = [source_format] if source_format else []
    # Encoding would move the columns that a selector or an earlier fit refers to.
    has_fixed_columns = get_column_selectors(estimator) or is_frozen(estimator)
    if source_format and (
        has_fixed_columns or source_format.container == "array" or "string" in header.kinds
    ):
        return formats
    if "string" in header.kinds:
        name = next(a.name for a in header.features if a.kind == "string")
        raise InputError(
            f"{type(estimator).__name__} cannot use the string attribute {name}; leave it out "
            "with -ignore, or convert it with a filter in FilteredClassifier"
        )
    if header.arity.sum() > max(_MIN_SPARSE_WIDTH, _MIN_SPARSE_RATIO * len(header.features)):
        formats.append(_Format("encoded_sparse"))
    return [*formats, _Format("encoded")]


def _find_fill_label(data: Instances, index: int) -> str:
    """Return a feature's most frequent label, unless it occurs once and so identifies a row."""
    if not (attribute := data.header.features[index]).is_nominal:
        return ""
    column = copy_column(data.table.matrix, index)[data.rows]
    counts = np.bincount(column[~np.isnan(column)].astype(int), minlength=1)
    return attribute.labels[counts.argmax()] if counts.max() > 1 else ""


def _locate_missing_values(data: Instances) -> tuple[np.ndarray, np.ndarray]:
    """Return the row index and the feature index of each missing value."""
    if not data.table.has_missing.any():
        return np.empty(0, int), np.empty(0, int)
    matrix = data.sparse_features
    is_missing = np.isnan(matrix.values)
    return matrix.entry_rows[is_missing], matrix.columns[is_missing]


def _iter_unfitted_models(
    data: Instances, estimator: Any, had_missing: Bools
) -> Iterator[ExternalModel]:
    fill_labels = tuple(_find_fill_label(data, index) for index in range(len(had_missing)))
    for container, column_types in _list_formats(data, estimator):
        is_encoded = container in ENCODED_CONTAINERS
        # Means would need a dense copy. In a sparse query, a missing value then becomes 0.
        has_means = container != "sparse" or bool(had_missing.any())
        encoding = make_indicator_encoding(data, None if is_encoded else (), impute=has_means)
        for imputes in (False, True) if had_missing.any() else (False,):
            yield ExternalModel(
                header=data.header,
                encoding=encoding,
                fitted=SerializedEstimator(estimator),
                container=container,
                column_types=column_types,
                fill_labels=() if is_encoded else fill_labels,
                imputes=imputes,
                had_missing=had_missing,
                uses_native_predict=bool(data.class_count) and may_have_decision_rule(estimator),
            )


def _prepare_metadata(
    data: Instances, estimator: Any, seed: int
) -> tuple[Instances, dict[str, Any]]:
    """Return the rows to fit on, resampled if it takes no weights, and the keywords of ``fit``."""
    keywords: dict[str, Any] = {}
    if np.any(data.weights != 1) and not is_frozen(estimator):
        if keyword := find_fit_keyword(estimator, "sample_weight"):
            keywords[keyword] = data.weights
        elif not data.has_equal_weights:
            data = resample_by_weight(data, JavaRandom(seed)).sort_by_table_row()
    if data.groups is not None and (keyword := find_fit_keyword(estimator, "groups")):
        keywords[keyword] = data.groups
    return data, keywords


@contextmanager
def _set_inner_folds(estimator: Any, data: Instances, seed: int) -> Iterator[None]:
    """Replace each fold count, during a fit, by folds that respect the groups and time order."""
    has_fold_keys = data.groups is not None or data.times is not None
    counts = find_fold_counts(estimator, data.times is not None) if has_fold_keys else {}
    for name, count in counts.items():
        folds = make_inner_folds(data, count or _DEFAULT_FOLD_COUNT, seed)
        estimator.set_params(**{name: [(fold.train, fold.test) for fold in folds]})
    yield
    if counts:
        estimator.set_params(**counts)


def fit_external_estimator(
    make_estimator: Callable[[], Any], data: Instances, seed: int
) -> ExternalModel:
    """Return the model of the first form of ``data`` on which a new estimator fits and predicts."""
    prototype = make_estimator()
    data, keywords = _prepare_metadata(data, prototype, seed)
    missing_rows, missing_columns = _locate_missing_values(data)
    had_missing = np.isin(np.arange(len(data.header.features)), missing_columns)
    # An estimator may accept missing values in fit, and then predict NaN.
    probe_rows = data.take(np.unique(missing_rows)[:_PROBE_ROW_COUNT])
    errors = []
    for target in _iter_targets(data, prototype):
        for unfitted in _iter_unfitted_models(data, prototype, had_missing):
            model = replace(
                unfitted,
                fitted=SerializedEstimator(make_estimator()),
                by_label=target.by_label,
                coded_classes=target.coded_classes,
            )
            try:
                with _set_inner_folds(model.fitted.estimator, data, seed):
                    _fit_model(model, data, target.values, keywords, probe_rows)
            except MemoryError:
                raise
            except Exception as error:
                errors.append(error)
            else:
                return model
    # The last form of the features leaves the cause that no conversion removes.
    raise make_member_error(prototype, errors[-1]) from errors[-1]


def _fit_model(
    model: ExternalModel,
    data: Instances,
    y: np.ndarray,
    keywords: dict[str, Any],
    probe_rows: Instances,
) -> None:
    estimator, features = model.fitted.estimator, next(model.iter_inputs(data))
    with propagate_interrupts():
        with lock_solvers(estimator):
            estimator.fit(features, y, **keywords)
        if is_frozen(estimator) and not len(probe_rows):
            probe_rows = data.take(slice(_PROBE_ROW_COUNT))
        if len(probe_rows):
            outputs = model.compute_outputs(next(model.iter_inputs(probe_rows)))
            if not model.imputes and np.isnan(outputs).any():
                raise ValueError("it predicts NaN")
