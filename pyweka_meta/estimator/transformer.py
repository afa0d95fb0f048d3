"""The transformer layer: a filter as a scikit-learn transformer."""

from typing import Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike
lazy import narwhals
lazy from sklearn import get_config
lazy from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

from pyweka_meta.core.capabilities import NUMERIC_TARGET
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.protocol import EstimatorProtocol
from pyweka_meta.runtime.errors import InputError
lazy from pyweka_meta.data.dataframes import is_frame, make_pandas_frame
lazy from pyweka_meta.data.free_text import convert_free_text
lazy from pyweka_meta.estimator.saved_transformer import SavedTransformer
lazy from pyweka_meta.estimator.targets import encode_target, get_class_column, is_continuous
lazy from pyweka_meta.estimator.validation import (
    InputSchema,
    as_instances,
    make_instances,
    make_training_data,
)
lazy from pyweka_meta.serialization.attachments import Attachment


class FittedTransform(Protocol):
    """What a filter has learned from its first batch."""

    def apply(self, data: Instances) -> Instances: ...


class BaseTransformer(EstimatorProtocol):
    """The base class of every filter.

    Instances give Instances, a frame gives a frame of the same library, and an array gives an
    array or sparse matrix, in which a nominal value is the index of its label. ``set_output`` overrides this.

    Attributes
    ----------
    transform_ : Transform
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (features,)
        Only if the training columns had names.
    """

    routed_metadata: ClassVar = {"fit": ()}
    #: Whether the filter removes, repeats, reorders or reweights rows.
    changes_rows: ClassVar[bool] = False

    transform_: FittedTransform
    _output_names: tuple[str, ...]

    def run(self, data: Instances) -> tuple[FittedTransform, Instances]:
        """Return the transform for later batches, and the filtered first batch."""
        raise NotImplementedError

    def _requires_class(self) -> bool:
        return self.get_capabilities().requires_class or any(
            member._requires_class()
            if isinstance(member, BaseTransformer)
            else member.kind == "classifier"
            for member in self.get_members()
        )

    def _changes_rows(self) -> bool:
        return self.changes_rows or any(
            member._changes_rows()
            for member in self.get_members()
            if isinstance(member, BaseTransformer)
        )

    def _check_row_changes(self, X: Any) -> None:
        if self._changes_rows() and as_instances(X) is None:
            raise InputError(
                f"{self.name} changes the rows or their weights, which a scikit-learn transformer "
                "cannot do; pass Instances, or use it in FilteredClassifier"
            )

    def _fit_first_batch(self, X: Any, y: Any) -> Instances:
        data = as_instances(X)
        if self._requires_class() and (data is None or y is not None):
            is_regression = y is not None and (
                self.get_capabilities().targets == NUMERIC_TARGET or is_continuous(y)
            )
            data = make_training_data(X, y, is_regression=is_regression)[0]
        elif data is None:
            data = make_instances(X)
        if self.reads_text():
            data = convert_free_text(data)
        transform, filtered = self.run(data)
        names = tuple(attribute.name for attribute in filtered.header.features)
        self.set_transform(transform, InputSchema.from_input(X, data.header), names)
        return filtered

    def set_transform(
        self, transform: FittedTransform, schema: InputSchema, output_names: tuple[str, ...]
    ) -> Self:
        """Set every fitted attribute."""
        self.transform_ = transform
        self._output_names = output_names
        self._set_schema(schema)
        return self

    def get_output_container(self) -> str | None:
        """Return the container that ``set_output`` chose, if any."""
        container: str | None = vars(self).get("_sklearn_output_config", {}).get("transform")
        return container

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        """Learn the transform.

        Parameters
        ----------
        X : Instances, liac-arff dict, data frame or array of shape (rows, features)
        y : array of shape (rows,), optional
            Only supervised filters use it. It is numeric if a value is not an integer.
        """
        self._fit_first_batch(X, y)
        return self

    def fit_transform(self, X: Any, y: ArrayLike | None = None) -> Any:
        """Learn the transform, and return the filtered ``X``.

        A filter that changes the rows or their weights needs Instances, because scikit-learn
        cannot pass the changed ``y`` and weights to the next step.
        """
        self._check_row_changes(X)
        filtered = self._fit_first_batch(X, y)
        return self._convert_output(filtered, X)

    def transform(self, X: Any) -> Any:
        """Apply the learned transform to ``X``."""
        self._check_row_changes(X)
        header, given = self.get_input_schema().header, as_instances(X)
        data = self.make_query_data(X)
        if header.class_index is not None:
            data = data.with_missing_class(header)
        if given is not None:
            data = data.with_weights(given.weights).with_fold_keys(given.groups, given.times)
            if header.class_index is not None and given.header.class_index is not None:
                data = data.with_target(header.class_attribute, _align_classes(given, header))
        return self._convert_output(self.transform_.apply(data), X)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Return the output columns' names. ``input_features`` renames the columns of an array."""
        schema = self.get_input_schema()
        names = [attribute.name for attribute in schema.header.features]
        given = names if input_features is None else np.asarray(input_features).tolist()
        if len(given) != len(names):
            raise InputError(
                f"input_features should have length equal to {len(names)}, got {len(given)}"
            )
        if schema.has_names and given != names:
            raise InputError("input_features is not equal to feature_names_in_")
        renamed = dict(zip(names, given, strict=True))
        return np.array([renamed.get(name, name) for name in self._output_names], object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose the output container: "default", "pandas" or "polars"."""
        if transform not in (None, "default", "pandas", "polars"):
            raise InputError(f"transform must be default, pandas or polars, got {transform!r}")
        if transform is not None:
            # sklearn.clone copies the attribute of this name.
            self._sklearn_output_config = {"transform": transform}
        return self

    def _convert_output(self, filtered: Instances, X: Any) -> Any:
        if as_instances(X) is not None:
            return filtered
        backend: Any = self.get_output_container() or get_config()["transform_output"]
        if backend == "default":
            if not is_frame(X):
                is_sparse = filtered.has_sparse_table
                return filtered.sparse_features.to_scipy() if is_sparse else filtered.features
            backend = "pandas" if hasattr(X, "iloc") else narwhals.get_native_namespace(X)
        attributes, values = filtered.header.features, filtered.features
        if backend == "pandas":
            frame = make_pandas_frame(attributes, values)
            return frame.set_axis(X.index) if hasattr(X, "iloc") else frame
        pairs = zip(attributes, values.T, strict=True)
        columns = {a.name: _make_series(a, column, backend) for a, column in pairs}
        return narwhals.from_dict(columns, backend=backend).to_native()

    def _make_fitted_attachment(self) -> Attachment:
        return SavedTransformer.from_transformer(self)

    def __sklearn_tags__(self) -> Any:
        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=self._requires_class()),
            transformer_tags=TransformerTags(),
            input_tags=InputTags(allow_nan=self.get_capabilities().missing_values, sparse=True),
        )


def _align_classes(data: Instances, header: Header) -> np.ndarray:
    if data.header.class_attribute == header.class_attribute or header.class_attribute.is_number:
        return data.y
    indices = encode_target(get_class_column(data), header)
    if (indices < 0).any():
        label = get_class_column(data)[np.argmax(indices < 0)]
        raise InputError(f"the class {label} is not one of the training data's")
    return indices


def _make_series(attribute: Attribute, column: np.ndarray, backend: Any) -> Any:
    if attribute.kind == "numeric":
        return narwhals.new_series(attribute.name, column, backend=backend)
    if attribute.kind == "date":
        times = column.astype("datetime64[ms]")
        return narwhals.new_series(attribute.name, times, backend=backend)
    labels = np.array([*attribute.labels, None], object)[np.fmax(column, -1).astype(int)]
    series = narwhals.new_series(attribute.name, labels.tolist(), narwhals.String, backend=backend)
    if attribute.is_nominal and not series.implementation.is_pyarrow():
        return series.cast(narwhals.Enum(attribute.labels))
    return series
