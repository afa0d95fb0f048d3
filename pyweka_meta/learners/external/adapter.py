"""Any classifier or regressor with scikit-learn's interface as a learner."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
lazy from sklearn.base import clone
lazy from sklearn.utils import get_tags

from pyweka_meta.core.capabilities import (
    ANY_TARGET,
    NOMINAL_TARGET,
    NUMERIC_TARGET,
    PLAIN_ATTRIBUTES,
    Capabilities,
)
from pyweka_meta.core.model import ConstantModel, Model
from pyweka_meta.core.option_parser import Arguments
from pyweka_meta.core.options import Option, Seed
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.arrays import encode_one_hot
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.learners.external.introspection import is_frozen
from pyweka_meta.learners.external.specs import (
    create_estimator,
    format_parameters,
    get_public_name,
    import_class,
)
from pyweka_meta.learners.external.training import fit_external_estimator
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.fingerprint import compute_fingerprint, get_package_name

_TARGETS_BY_TYPE = {"classifier": NOMINAL_TARGET, "regressor": NUMERIC_TARGET}


class _EstimatorOption(Option[Any]):
    def validate_value(self, value: Any) -> Any:
        # A copy, so that a later set_params cannot change the options of a fit.
        try:
            return clone(value, safe=False)
        except (AttributeError, RuntimeError, TypeError) as error:
            raise InputError(f"it cannot be cloned: {error}") from error

    def compute_fingerprints(self, value: Any) -> list[str]:
        return [compute_fingerprint(value)]


def _get_estimator_type(estimator: Any) -> str | None:
    try:
        estimator_type: str | None = get_tags(estimator).estimator_type
    except AttributeError, TypeError, ValueError, IndexError:
        # It has no tags, or invalid parameters, which fit reports.
        return None
    return estimator_type


class ExternalEstimator(BaseEstimator):
    """Gives the estimator the caller's own data where it accepts that, and seeds it."""

    # The caller's row order matters to a seeded estimator and to a time series splitter.
    capabilities = Capabilities(
        targets=ANY_TARGET,
        attribute_kinds=PLAIN_ATTRIBUTES | {"string"},
        requires_features=True,
        order_invariant=True,
    )

    estimator = _EstimatorOption("", None, "The classifier or regressor.")
    seed = Seed("-S", 1, "The random_state of an estimator that has none.", omit_default=True)

    @property
    def name(self) -> str:
        return type(self.estimator).__name__

    @property
    def full_name(self) -> str:
        return get_public_name(type(self.estimator))

    def format_tokens(self, inherits_as_weka: bool = False) -> list[str]:
        return format_parameters(self.estimator) + super().format_tokens(inherits_as_weka)

    def check_options(self) -> None:
        estimator_type = _get_estimator_type(self.estimator)
        if estimator_type not in (None, *_TARGETS_BY_TYPE):
            raise InputError(
                f"{self.name} must be a classifier or regressor, got a {estimator_type}"
            )

    def derive_capabilities(self) -> Capabilities:
        targets = _TARGETS_BY_TYPE.get(_get_estimator_type(self.estimator) or "", ANY_TARGET)
        return replace(self.capabilities, targets=targets)

    def check_data(self, data: Instances) -> None:
        super().check_data(data)
        if data.header.target_kind not in self.derive_capabilities().targets:
            target = data.header.class_attribute
            raise InputError(
                f"{self.name} is a {_get_estimator_type(self.estimator)}, "
                f"but the class {target.name} is {target.kind}"
            )

    def _make_estimator(self) -> Any:
        estimator = clone(self.estimator, safe=False)
        if not hasattr(estimator, "set_params") or is_frozen(estimator):
            return estimator
        parameters = estimator.get_params()
        unseeded = [n for n, v in parameters.items() if n.endswith("random_state") and v is None]
        changes: dict[str, Any] = dict.fromkeys(unseeded, self.seed % 2**32)
        if (
            get_package_name(type(estimator)) == "lightgbm"
            and not {"verbose", "verbosity"} & parameters.keys()
        ):
            # By default it logs to standard output, in the middle of a report.
            changes["verbosity"] = -1
        return estimator.set_params(**changes)

    def build_model(self, data: Instances) -> Model:
        data = data.drop_unlabeled()
        data = data.take(data.weights > 0)
        if data.times is not None:
            data = data.take(data.times.argsort(kind="stable"))
        if data.class_count and np.all(data.y == data.y[0]) and not is_frozen(self.estimator):
            return ConstantModel(
                data.header, encode_one_hot(data.class_indices[0], data.class_count)
            )
        return fit_external_estimator(self._make_estimator, data, self.seed)


def make_external_scheme(name: str, tokens: Sequence[str], kinds: tuple[str, ...]) -> Any:
    """Create the scheme ``package.Class``: an external estimator, or an unregistered scheme."""
    cls = import_class(name)
    if isinstance(cls, type) and issubclass(cls, Scheme):
        if cls.kind not in kinds:
            raise InputError(f"{name} is a {cls.kind}, but a {kinds[0]} is needed here")
        return cls(tokens)
    if not (isinstance(cls, type) and hasattr(cls, "fit") and hasattr(cls, "predict")):
        raise InputError(f"{name} is not a {kinds[0]}: expected a class with fit and predict")
    if "classifier" not in kinds:
        raise InputError(f"{name} is an estimator, but a {kinds[0]} is needed here")
    arguments = Arguments(tokens)
    adapter = ExternalEstimator(estimator=create_estimator(cls, arguments))
    adapter.take_options(arguments)
    arguments.reject_remaining(name)
    return adapter
