"""Saves and loads fitted estimators."""

import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any
lazy from importlib import metadata

import numpy as np

from pyweka_meta.core.model import Model
from pyweka_meta.core.option_parser import split_options
from pyweka_meta.core.registry import LEARNERS, make_scheme
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.alignment import find_columns_by_name
from pyweka_meta.data.arrays import UNCLASSIFIED, Floats, Ints
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.classifier import ClassifierLayer
from pyweka_meta.estimator.model_file import (
    decode_document,
    encode_document,
    read_document,
    write_document,
)
from pyweka_meta.estimator.regressor import RegressorLayer
from pyweka_meta.estimator.saved_scheme import SavedScheme
from pyweka_meta.estimator.validation import InputSchema, align_with_source
from pyweka_meta.io.input_file import PathLike
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.serialization.attachments import Attachment
from pyweka_meta.serialization.codec import Encoder
from pyweka_meta.serialization.stored import require_valid, stored
from pyweka_meta.serialization.trust import (
    LoadContext,
    collect_untrusted_names,
    enter_load_context,
    get_load_context,
    trust_definitions,
)
lazy from pyweka_meta.estimator.privacy import make_redactor

if TYPE_CHECKING:
    from pyweka_meta.estimator.base import BaseEstimator

_DISTRIBUTION_NAMES = {"sklearn": "scikit-learn"}


@stored("SavedClassifier", prior="class_prior", has_names="named")
class SavedEstimator(Attachment):
    """A fitted estimator: the root of a model file."""

    #: The full name and option string. They define the scheme only if ``definition`` is None.
    scheme: str
    options: str
    model: Model
    #: In header order, and empty for a numeric class.
    classes: tuple[str | float, ...]
    prior: Floats
    has_names: bool
    has_label_indices: bool = False
    definition: SavedScheme | None = None
    #: The dtype of classes that are dates or durations, which ``classes`` holds as integers.
    class_dtype: str = ""

    @classmethod
    def from_estimator(cls, estimator: BaseEstimator) -> SavedEstimator:
        layer, schema = estimator.get_layer(), estimator.get_input_schema()
        scheme = estimator.get_fitted_scheme()
        classes = layer.classes if isinstance(layer, ClassifierLayer) else np.empty(0)
        is_temporal = classes.dtype.kind in "Mm"
        values = (classes.astype(np.int64) if is_temporal else classes).tolist()
        if not all(isinstance(value, str | int | float) for value in values):
            values = layer.model.header.classes
        return cls(
            scheme=scheme.full_name,
            options=scheme.options,
            model=layer.model,
            classes=tuple(values),
            prior=layer.prior,
            has_names=schema.has_names,
            has_label_indices=schema.has_label_indices,
            definition=SavedScheme.from_scheme(scheme),
            class_dtype=classes.dtype.str if is_temporal else "",
        )

    def validate_fields(self) -> None:
        """Check that the parts, each of which has validated its own arrays, work together."""
        header = self.model.header
        shape = (len(header.classes) or 1,)
        require_valid(len(self.classes) == len(header.classes), "classes must match the header")
        require_valid(self.prior.shape == shape, f"class_prior must have shape {shape}")
        # Missing, first and last labels. A number could widen IBk's ranges for good.
        probes = np.outer([np.nan, 0, 1], np.where(header.arity, header.arity - 1, np.nan))
        if (context := get_load_context()) and context.library_versions:
            # An external estimator may reject such rows, so probe it only if it is in doubt.
            if not _find_version_changes(context):
                return
            probes[:] = np.nan
        # Two row counts, because a misshapen array may broadcast against one of them.
        for rows in (probes, probes[:2]):
            with np.errstate(all="ignore"):
                predictions = self.model.predict(Instances.from_features(header, rows))
            require_valid(
                predictions.shape == (len(rows), *shape), "predictions have the wrong shape"
            )
            require_valid(
                not header.classes or np.isfinite(predictions).all(), "predictions are not finite"
            )

    def restore_object(self) -> BaseEstimator:
        estimator: BaseEstimator = (
            self.definition.restore_object()
            if self.definition
            else make_scheme(self.scheme, split_options(self.options), LEARNERS)
        )
        schema = InputSchema(self.model.header, self.has_names, self.has_label_indices)
        if not self.classes:
            return estimator.set_layer(RegressorLayer(self.model, self.prior), schema)
        dtype = object if isinstance(self.classes[0], str) else self.class_dtype or None
        layer = ClassifierLayer(self.model, self.prior, np.array(self.classes, dtype))
        return estimator.set_layer(layer, schema)


def check_savable(scheme: Scheme) -> list[str]:
    """Reject, before training, a scheme whose model could not be saved or loaded again.

    Returns
    -------
    list of str
        The names that ``load_model`` will need in ``trusted``.
    """
    with collect_untrusted_names() as names:
        Encoder().encode_value(SavedScheme.from_scheme(scheme))
    return sorted(names)


def save_model(estimator: BaseEstimator, path: PathLike) -> list[str]:
    """Write a model file, and return the names that ``load_model`` will need in ``trusted``."""
    model = estimator.get_fitted_model()
    try:
        with collect_untrusted_names() as names:
            root = SavedEstimator.from_estimator(estimator)
            document, arrays = encode_document(root, make_redactor(model))
    except InputError as error:
        raise InputError(f"{os.fspath(path)}: not saved: {error}") from error
    write_document(path, document | {"untrusted_names": sorted(names)}, arrays)
    return sorted(names)


def _get_installed_version(package: str) -> str | None:
    if version := getattr(sys.modules.get(package), "__version__", None):
        return str(version)
    try:
        return metadata.version(_DISTRIBUTION_NAMES.get(package, package))
    except metadata.PackageNotFoundError, ValueError:
        return None


def _find_version_changes(context: LoadContext) -> list[tuple[str, str, str | None]]:
    """Return the name, saved version and installed version of each library that has changed."""
    return [
        (_DISTRIBUTION_NAMES.get(package, package), saved, installed)
        for package, saved in context.library_versions.items()
        if (installed := _get_installed_version(package)) != saved
    ]


def _describe_failure(error: Exception, context: LoadContext) -> str:
    cause = str(error) if isinstance(error, InputError) else f"{error!r:.200}"
    if not (changes := _find_version_changes(context)):
        return cause if isinstance(error, InputError) else f"the model file is damaged ({cause})"
    versions = "; ".join(
        f"it was saved with {name} {saved}, but {installed or 'none'} is installed"
        for name, saved, installed in changes
    )
    requirements = " ".join(f"{name}=={saved}" for name, saved, _ in changes)
    return f"{versions}. Run pip install {requirements}, or train the model again. Cause: {cause}"


def restore_estimator(
    document: Any, arrays: bytes, source: str, trusted: Iterable[Any] = ()
) -> BaseEstimator:
    """Return the fitted estimator in the content of the model file named ``source``."""
    with trust_definitions(trusted), enter_load_context() as context:
        try:
            root = decode_document(document, arrays)
            require_valid(isinstance(root, SavedEstimator), "the root must be a SavedClassifier")
            estimator: BaseEstimator = root.restore_object()
        except Exception as error:
            # A field of the wrong shape can fail in any way.
            raise InputError(f"{source}: {_describe_failure(error, context)}") from error
    return estimator


def load_model(path: PathLike, trusted: Iterable[Any] = ()) -> BaseEstimator:
    """Return the fitted estimator that ``save`` or ``-d`` wrote.

    Loading never imports or runs code because the file names it.

    Parameters
    ----------
    path : path-like
    trusted : list of str, classes or functions
        Code that the file may use beyond scikit-learn, LightGBM and XGBoost, by names such as
        ``"my_package.MyClassifier"``.

    Raises
    ------
    InputError
        If the file is damaged, has a newer format, is a model of Java Weka, or needs more trust.
    """
    return restore_estimator(*read_document(path), os.fspath(path), trusted)


@stored("Borrowed")
class PretrainedModel(Model):
    """A saved model, applied to data that may order its attributes and labels differently."""

    model: Model
    spec: str

    @classmethod
    def load(cls, path: str, header: Header) -> PretrainedModel:
        """Load the model at ``path``, and check that it suits data with ``header``."""
        estimator = load_model(path)
        saved_header, target = estimator.model_.header, header.class_attribute
        try:
            find_columns_by_name([a.name for a in header.features], saved_header.features)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        if set(saved_header.classes) != set(header.classes):
            raise InputError(f"{path}: its classes are not those of {target.name}")
        return cls(header, estimator.model_, estimator.spec)

    def _get_class_order(self) -> list[int]:
        return [self.model.header.classes.index(label) for label in self.header.classes] or [0]

    def compute_predictions(self, data: Instances) -> Floats:
        predictions = self.model.predict(align_with_source(data, self.model.header))
        return predictions.take(self._get_class_order(), 1)

    @property
    def has_decision_rule(self) -> bool:
        return self.model.has_decision_rule

    def predict_classes(self, data: Instances, distributions: Floats) -> Ints:
        if not self.has_decision_rule:
            return super().predict_classes(data, distributions)
        inverse = np.argsort(self._get_class_order())
        aligned = align_with_source(data, self.model.header)
        indices = self.model.predict_classes(aligned, distributions.take(inverse, 1))
        return np.asarray(np.append(inverse, UNCLASSIFIED)[indices], np.int32)

    def find_used_features(self) -> Ints:
        names = [a.name for a in self.model.header.features if a.is_nominal or a.is_number]
        is_used = [attribute.name in names for attribute in self.header.features]
        return np.flatnonzero(is_used).astype(np.int32)

    def format_text(self) -> str:
        return self.model.format_text()
