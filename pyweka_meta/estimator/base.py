"""A learner as a scikit-learn classifier or regressor."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
lazy from sklearn.utils import InputTags, Tags, TargetTags

from pyweka_meta.core.capabilities import NOMINAL_TARGET, NUMERIC_TARGET, Capabilities
from pyweka_meta.core.learner import Learner
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Choice
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.protocol import EstimatorProtocol
from pyweka_meta.io.input_file import PathLike
from pyweka_meta.metrics.base import Metric
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.parallel import limit_jobs_by_size
lazy from pyweka_meta.data.free_text import convert_free_text
lazy from pyweka_meta.estimator.classifier import ClassifierLayer
lazy from pyweka_meta.estimator.regressor import RegressorLayer
lazy from pyweka_meta.estimator.saving import SavedEstimator, save_model
lazy from pyweka_meta.estimator.targets import get_class_column
lazy from pyweka_meta.estimator.validation import (
    InputSchema,
    as_instances,
    convert_weights,
    make_training_data,
)
lazy from pyweka_meta.plotting.tree_diagram import render_tree_svg
lazy from pyweka_meta.serialization.attachments import Attachment

_TARGETS_BY_TASK = {"classification": NOMINAL_TARGET, "regression": NUMERIC_TARGET}


class _ClassifierMethod[R]:
    """A method that a regressor lacks, since scikit-learn tests for it with ``hasattr``."""

    def __init__(self, function: Callable[..., R]) -> None:
        self.function = function

    def __get__(self, estimator: BaseEstimator | None, owner: type) -> Callable[..., R]:
        if estimator is not None and estimator.is_regressor:
            raise AttributeError(f"{estimator.name} has no {self.function.__name__} as a regressor")
        return self.function.__get__(estimator, owner)  # type: ignore[no-any-return]


class BaseEstimator(Learner, EstimatorProtocol):
    """The base class of every learner.

    It is a regressor if ``task="regression"``, if it or a member supports only numeric classes,
    or if it was fitted on Instances with a numeric class. Otherwise it is a classifier.

    Attributes
    ----------
    model_ : Model
        The trained model. ``str(estimator)`` is its text, as Weka prints it.
    classes_ : ndarray of shape (classes,)
        The sorted classes. Classifiers only.
    class_prior_ : ndarray of shape (classes,)
        Each class's fraction of the training weight. Classifiers only.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (features,)
        Only if the training columns had names.
    """

    routed_metadata: ClassVar = {"fit": ("sample_weight", "groups"), "score": ("sample_weight",)}

    task = Choice(
        "",
        None,
        "What fit(X, y) does, where the scheme can do both.",
        tuple(_TARGETS_BY_TASK),
        rank=3,
    )

    model_: Model
    classes_: np.ndarray
    class_prior_: Floats
    _layer: ClassifierLayer | RegressorLayer
    _fitted_scheme: Self

    def get_capabilities(self) -> Capabilities:
        capabilities = super().get_capabilities()
        if self.task is None:
            return capabilities
        # An enclosing scheme derives its own task from this.
        targets = _TARGETS_BY_TASK[self.resolve_options().task]
        return replace(capabilities, targets=capabilities.targets & targets)

    def _requests_regression(self) -> bool:
        if self.task is not None:
            return str(self.task).lower() == "regression"
        try:
            return self.get_capabilities().targets == NUMERIC_TARGET
        except InputError:
            # scikit-learn expects only fit to report invalid options.
            return self.capabilities.targets == NUMERIC_TARGET

    @property
    def is_regressor(self) -> bool:
        """Whether the fitted model predicts numbers, or before fitting, whether it would."""
        if self.__sklearn_is_fitted__():
            return self.model_.header.class_attribute.is_number
        return self._requests_regression()

    def fit(
        self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None, groups: Any = None
    ) -> Self:
        """Train the model.

        Parameters
        ----------
        X : Instances, liac-arff dict, data frame or array of shape (rows, features)
            Categories, strings and NaN need no encoding.
        y : array of shape (rows,), optional
            Not needed if ``X`` is Instances or a liac-arff dict.
        sample_weight : array of shape (rows,), optional
        groups : array of shape (rows,), optional
            Inner cross-validation, at any depth, keeps the rows of a group in one fold.

        Examples
        --------
        >>> from pyweka_meta import IBk, ZeroR
        >>> IBk().fit([[0.0], [1.0]], ["low", "high"]).predict([[0.9]]).tolist()
        ['high']
        >>> ZeroR(task="regression").fit([[0.0], [1.0]], [1, 4]).predict([[0.9]]).tolist()
        [2.5]
        """
        learner = self.resolve_options()
        data = learner.make_training_data(X, y, sample_weight, groups)
        with limit_jobs_by_size(len(data) * len(data.header.features)):
            model = learner.train_model(data)
        return self.set_trained_model(model, data, InputSchema.from_input(X, model.header))

    def make_training_data(
        self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None, groups: Any = None
    ) -> Instances:
        """Convert the arguments of ``fit`` to Instances whose class suits ``task``."""
        data = make_training_data(X, y, sample_weight, groups, self._requests_regression())[0]
        task, target = self.resolve_options().task, data.header.class_attribute
        if task and data.header.target_kind not in _TARGETS_BY_TASK[task]:
            raise InputError(f"task is {task!r}, but the class {target.name} is {target.kind}")
        if task and not self.get_capabilities().targets:
            raise InputError(f"{self.name} does not support task={task!r} with these options")
        return convert_free_text(data) if self.reads_text() else data

    def set_trained_model(
        self, model: Model, data: Instances, schema: InputSchema | None = None
    ) -> Self:
        """Make the estimator fitted, with ``model`` as the result of ``train_model(data)``."""
        layer_type = RegressorLayer if data.header.class_attribute.is_number else ClassifierLayer
        layer = layer_type(model, layer_type.compute_prior(data))
        self.set_layer(layer, schema or InputSchema(model.header, True, True))
        self._fitted_scheme = self._fitted_scheme._inline_metric_files(data)
        return self

    def _inline_metric_files(self, data: Instances) -> Self:
        """Return the scheme with the costs that its metric reads, so that it needs no file."""
        metrics = {
            name: value.bind_to_data(data)
            for name in self.declared_options
            if isinstance(value := getattr(self, name), Metric) and value.get_input_files()
        }
        return self.with_options(**metrics) if metrics else self

    def copy_fitted_state(self, other: BaseEstimator, model: Model) -> Self:
        """Make the estimator fitted like ``other``, but with a ``model`` for the same header."""
        layer = copy.copy(other.get_layer())
        layer.model = model
        return self.set_layer(layer, other.get_input_schema())

    def set_layer(self, layer: ClassifierLayer | RegressorLayer, schema: InputSchema) -> Self:
        """Set every fitted attribute, and record the current options as those of the fit."""
        for name in ("model_", "classes_", "class_prior_", "_layer", "_schema", "_fitted_scheme"):
            vars(self).pop(name, None)
        self._fitted_scheme = copy.copy(self.resolve_options())
        self.model_, self._layer = layer.model, layer
        vars(self).update(layer.get_fitted_attributes())
        self._set_schema(schema)
        return self

    def get_layer(self) -> ClassifierLayer | RegressorLayer:
        """Return the task layer around the fitted model, or raise NotFittedError."""
        self.get_input_schema()
        return self._layer

    def get_fitted_model(self) -> Model:
        """Return ``model_``, or raise NotFittedError."""
        return self.get_layer().model

    def get_fitted_scheme(self) -> Self:
        """Return an unfitted scheme with the options of the last fit, ignoring later changes."""
        self.get_input_schema()
        return self._fitted_scheme

    def _get_classifier_layer(self) -> ClassifierLayer:
        layer = self.get_layer()
        if not isinstance(layer, ClassifierLayer):
            raise InputError(f"{self.name} was fitted as a regressor, so it has no classes")
        return layer

    def get_class_order(self) -> np.ndarray:
        """Return the header index of each of ``classes_``, to reorder a model's distributions."""
        return self._get_classifier_layer().class_order

    def get_header_classes(self) -> np.ndarray:
        """Return ``classes_`` in header order, to look up a model's class indices."""
        return self._get_classifier_layer().classes

    @_ClassifierMethod
    def predict_proba(self, X: Any) -> Floats:
        """Return the probabilities, of shape (rows, classes), in the order of ``classes_``.

        A row that the scheme leaves unclassified gets the class prior.
        """
        return self._get_classifier_layer().predict_proba(self.make_query_data(X))

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's class or number, as an array of shape (rows,).

        A tie goes to the first class in the header. A row that a regressor leaves unclassified
        gets the training mean.
        """
        return self.get_layer().predict(self.make_query_data(X))

    def score(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy, or R² for a regressor, on the rows whose class is known.

        Instances supply their own classes and weights, unless these are passed.
        """
        layer, data = self.get_layer(), self.make_query_data(X)
        if y is None:
            if (given := as_instances(X)) is None or given.header.class_index is None:
                raise InputError("score needs y, or Instances that have a class")
            y = get_class_column(given)
            sample_weight = given.weights if sample_weight is None else sample_weight
        targets = layer.encode_target(y, layer.model.header)
        if len(targets) != len(data):
            raise InputError(f"X has {len(data)} rows, but y has {len(targets)}")
        weights = convert_weights(1 if sample_weight is None else sample_weight, len(data))
        weights[np.isnan(targets)] = 0
        if not weights.any():
            raise InputError("score needs a row whose class is known")
        return layer.compute_score(data, targets, weights)

    def set_score_request(self, **aliases: bool | str | None) -> Self:
        """Choose the metadata that routing passes to ``score``, as on scikit-learn's estimators."""
        return self._set_request("score", aliases)

    def save(self, path: PathLike) -> None:
        """Write the fitted estimator to a model file, which ``load_model`` and ``-l`` read."""
        save_model(self, path)

    def _make_fitted_attachment(self) -> Attachment:
        return SavedEstimator.from_estimator(self)

    def __str__(self) -> str:
        return self.model_.format_text() if self.__sklearn_is_fitted__() else repr(self)

    def _repr_svg_(self) -> str | None:
        """Draw a fitted tree in a notebook, if matplotlib is installed."""
        if not self.__sklearn_is_fitted__() or (diagram := self.model_.build_diagram()) is None:
            return None
        return render_tree_svg(diagram)

    def __sklearn_tags__(self) -> Any:
        capabilities = self.get_capabilities()
        layer_type = RegressorLayer if self.is_regressor else ClassifierLayer
        return Tags(
            target_tags=TargetTags(required=True),
            input_tags=InputTags(allow_nan=capabilities.missing_values, sparse=True),
            **layer_type.make_tags(capabilities),
        )
