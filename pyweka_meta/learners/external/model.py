"""A fitted external estimator as a model."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array

from pyweka_meta.core.model import Model
from pyweka_meta.data.alignment import find_label_indices
from pyweka_meta.data.arrays import Bools, Floats, Ints, compute_softmax, encode_one_hot
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.source import take_source
from pyweka_meta.filters.encoding import FeatureEncoding
from pyweka_meta.learners.external.containers import (
    ENCODED_CONTAINERS,
    Column,
    Container,
    get_container,
    get_default_column_types,
    make_container,
    read_columns,
)
from pyweka_meta.learners.external.specs import format_object
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.interrupts import propagate_interrupts
from pyweka_meta.serialization.external import SerializedEstimator
from pyweka_meta.serialization.object_graph import walk_objects
from pyweka_meta.serialization.stored import stored
lazy from pyweka_meta.estimator.privacy import holds_training_rows

#: The attributes in which scikit-learn's estimators keep training rows.
_ROW_ATTRIBUTES = {"_fit_X", "support_vectors_", "X_train_", "X_fit_", "X_"}


def make_member_error(estimator: Any, error: Exception) -> InputError:
    """Return an external estimator's exception as a message of one line."""
    return InputError(f"{type(estimator).__name__}: {' '.join(str(error).split()) or repr(error)}")


@stored("SklearnModel", encoding="coding")
class ExternalModel(Model):
    """Converts rows to the estimator's input, and its output to the header's classes."""

    #: It has columns only if ``container`` is an encoded one. ``fill_before`` has the means and modes.
    encoding: FeatureEncoding
    fitted: SerializedEstimator
    #: Whether the estimator was fitted on the classes themselves, rather than on integer codes.
    by_label: bool = False
    #: The header index of each code. None means that the codes are the header indices.
    coded_classes: Ints | None = None
    container: Container = "encoded"
    #: Empty means ``get_default_column_types``.
    column_types: tuple[str, ...] = ()
    #: The text that replaces a missing value in each text column. Empty if the input is encoded.
    fill_labels: tuple[str, ...] = ()
    #: Whether missing values were imputed for training.
    imputes: bool = True
    #: The features that had missing values in training.
    had_missing: Bools | None = None
    uses_native_predict: bool = False

    def _get_column_types(self) -> tuple[str, ...]:
        return self.column_types or get_default_column_types(self.header)

    def _impute_column(self, index: int, column: Column) -> Column:
        (attribute, values), fill = column, self.encoding.fill_before[index]
        if self.fill_labels and self._get_column_types()[index].startswith("str:"):
            if self.fill_labels[index] not in attribute.labels and np.isnan(values).any():
                attribute = replace(attribute, labels=(*attribute.labels, self.fill_labels[index]))
            fill = (*attribute.labels, self.fill_labels[index]).index(self.fill_labels[index])
        return attribute, np.where(np.isnan(values), np.nan_to_num(fill), values)

    def _build_input(self, data: Instances, is_imputed: Bools, keep_unseen: bool = True) -> Any:
        if self.container in ENCODED_CONTAINERS:
            fill = np.where(is_imputed, self.encoding.fill_before, np.nan)
            encoding = replace(self.encoding, fill_before=fill)
            if self.container == "encoded":
                return encoding.encode_matrix(data)
            return csr_array(encoding.encode_compactly(data))
        if self.container == "instances":
            return data
        if self.container == "sparse":
            matrix = data.sparse_features.to_scipy()
            fill = np.where(is_imputed, np.nan_to_num(self.encoding.fill_before), np.nan)
            np.copyto(matrix.data, fill[matrix.indices], where=np.isnan(matrix.data))
            return matrix
        column_types = self._get_column_types()
        columns = read_columns(data, column_types, keep_unseen and bool(self.fill_labels))
        columns = [self._impute_column(i, c) if is_imputed[i] else c for i, c in enumerate(columns)]
        names = [attribute.name for attribute in self.header.features]
        return make_container(self.container, names, columns, column_types)

    def iter_inputs(self, data: Instances) -> Iterator[Any]:
        """Yield the rows in the form of the training input, and then with more values imputed."""
        everywhere = np.ones(len(self.header.features), bool)
        has_missing = data.table.has_missing.any()
        is_original = self.fill_labels and not (self.imputes and has_missing)
        if is_original and get_container(data.table.source) == self.container:
            yield take_source(data)
        yield self._build_input(data, everywhere & self.imputes)
        if has_missing and self.fill_labels and data.table.source is not None:
            # If only an unseen label was rejected, the other rows must keep their missing values.
            yield self._build_input(data, everywhere & self.imputes, keep_unseen=False)
        if has_missing and not self.imputes and self.had_missing is not None:
            yield self._build_input(data, ~self.had_missing)
        if has_missing:
            # The table has unseen labels as missing values.
            yield self._build_input(data, everywhere, keep_unseen=False)

    def _apply_to_rows(self, data: Instances, function: Callable[[Any], Floats]) -> Floats:
        """Return the result for the first input that the estimator accepts."""
        errors, result = [], None
        for features in self.iter_inputs(data):
            try:
                with propagate_interrupts():
                    result = function(features)
            except MemoryError:
                raise
            except Exception as error:
                errors.append(error)
                continue
            if not np.isnan(result).any():
                break
        if result is None:
            raise make_member_error(self.fitted.estimator, errors[-1]) from errors[-1]
        return result

    def _find_class_indices(self, classes: Any) -> Ints:
        values = np.ravel(classes)
        if not self.by_label:
            codes = values.astype(np.int32)
            return codes if self.coded_classes is None else self.coded_classes[codes]
        distinct, inverse = np.unique(values, return_inverse=True)
        indices = find_label_indices(list(map(str, distinct.tolist())), self.header.classes)[:-1]
        if np.isnan(indices).any():
            raise InputError(
                f"its class {distinct.tolist()[np.isnan(indices).argmax()]!r} is not one of the "
                f"classes of {self.header.class_attribute.name}, {list(self.header.classes)}"
            )
        return np.asarray(indices[inverse], np.int32)

    def compute_outputs(self, features: Any) -> Floats:
        """Return the predictions, of shape (rows, classes or 1), for the estimator's own input."""
        estimator, class_count = self.fitted.estimator, len(self.header.classes)
        if not class_count:
            return np.asarray(estimator.predict(features), float).reshape(-1, 1)
        is_pairwise = getattr(estimator, "decision_function_shape", "") == "ovo"
        if hasattr(estimator, "predict_proba"):
            scores = np.asarray(estimator.predict_proba(features), float)
        elif hasattr(estimator, "decision_function") and not is_pairwise:
            # Not calibrated, but a combiner learns more from a margin than from a bare label.
            margins = np.asarray(estimator.decision_function(features), float)
            scores = compute_softmax(
                margins if margins.ndim == 2 else np.column_stack([-margins, margins])
            )
        else:
            return encode_one_hot(
                self._find_class_indices(estimator.predict(features)), class_count
            )
        distributions = np.zeros((len(scores), class_count))
        distributions[:, self._find_class_indices(estimator.classes_)] = scores
        return distributions

    def compute_predictions(self, data: Instances) -> Floats:
        if not len(data):
            return np.zeros((0, len(self.header.classes) or 1))
        predictions = self._apply_to_rows(data, self.compute_outputs)
        if len(predictions) != len(data):
            name = type(self.fitted.estimator).__name__
            raise InputError(f"{name} gave {len(predictions)} predictions for {len(data)} rows")
        return np.nan_to_num(predictions) if self.header.classes else predictions

    @property
    def has_decision_rule(self) -> bool:
        return self.uses_native_predict

    def predict_classes(self, data: Instances, distributions: Floats) -> Ints:
        if not self.uses_native_predict or not len(data):
            return super().predict_classes(data, distributions)

        def predict(features: Any) -> Floats:
            return self._find_class_indices(self.fitted.estimator.predict(features)).astype(float)

        return self._apply_to_rows(data, predict).astype(np.int32)

    def find_used_features(self) -> Ints | None:
        """Leave out the text columns, which the estimator reads from each query itself."""
        if self.container == "instances" or not self.fill_labels:
            return None
        is_text = [column_type.startswith("str:") for column_type in self._get_column_types()]
        return np.flatnonzero(np.logical_not(is_text)).astype(np.int32)

    @property
    def holds_training_rows(self) -> bool:
        return any(
            holds_training_rows(part)
            if isinstance(part, Model)
            else isinstance(part, dict) and not _ROW_ATTRIBUTES.isdisjoint(part)
            for part in walk_objects(self.fitted.estimator, lambda part: isinstance(part, Model))
        )

    def format_text(self) -> str:
        return format_object(self.fitted.estimator) + "\n"
