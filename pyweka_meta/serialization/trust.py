"""Decides which classes and functions a model file may name."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any
lazy import pkgutil

from pyweka_meta.runtime.errors import InputError

#: Every class and function that these modules define is trusted. None of them runs other code.
_TRUSTED_MODULES = frozenset(
    f"sklearn.{name}"
    for name in (
        "_loss._loss",
        "_loss.link",
        "_loss.loss",
        "feature_selection._mutual_info",
        "feature_selection._univariate_selection",
        "gaussian_process.kernels",
        "metrics._classification",
        "metrics._dist_metrics",
        "metrics._ranking",
        "metrics._regression",
        "metrics._scorer",
        "model_selection._search_successive_halving",
        "model_selection._split",
        "neural_network._stochastic_optimizers",
    )
)
#: In addition to skops' own list, which has scikit-learn's estimators, numpy and built-in types.
_TRUSTED_NAMES = frozenset(
    {
        "builtins.object",
        "builtins.range",
        "collections.OrderedDict",
        "collections.defaultdict",
        "functools.partial",
        "lightgbm.sklearn.LGBMClassifier",
        "lightgbm.sklearn.LGBMRegressor",
        "numpy.dtype",
        "numpy.mean",
        "numpy.median",
        "numpy.number",
        "sklearn.calibration._CalibratedClassifier",
        "sklearn.calibration._SigmoidCalibration",
        "sklearn.calibration._TemperatureScaling",
        "sklearn.compose._column_transformer.make_column_selector",
        "sklearn.ensemble._hist_gradient_boosting.binning._BinMapper",
        "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
        "sklearn.gaussian_process._gpc._BinaryGaussianProcessClassifierLaplace",
        "sklearn.impute._iterative.IterativeImputer",
        "sklearn.impute._iterative._ImputerTriplet",
        "sklearn.multiclass._ConstantPredictor",
        "sklearn.neighbors._ball_tree.BallTree",
        "sklearn.neighbors._kd_tree.KDTree",
        "sklearn.tree._tree.Tree",
        "sklearn.utils._bunch.Bunch",
        "sklearn.utils._metadata_requests.MetadataRequest",
        "sklearn.utils._metadata_requests.MethodMetadataRequest",
        "sklearn.utils.validation.check_array",
        "xgboost.sklearn.XGBClassifier",
        "xgboost.sklearn.XGBRFClassifier",
        "xgboost.sklearn.XGBRFRegressor",
        "xgboost.sklearn.XGBRegressor",
    }
)


@dataclass
class LoadContext:
    """The state of one load."""

    #: The versions, by package, of the libraries whose objects the file holds.
    library_versions: dict[str, str] = field(default_factory=dict)


_load_context: ContextVar[LoadContext | None] = ContextVar("load_context", default=None)
_trusted_names: ContextVar[frozenset[str]] = ContextVar("trusted_names", default=frozenset())
_untrusted_names: ContextVar[set[str] | None] = ContextVar("untrusted_names", default=None)


def get_load_context() -> LoadContext | None:
    """Return the context of the load in progress, if any."""
    return _load_context.get()


def get_qualified_name(definition: Any) -> str:
    return f"{definition.__module__}.{definition.__qualname__}"


def import_definition(name: str) -> Any:
    """Import and return the class or function ``module.Name``."""
    module_name, _, attribute = name.rpartition(".")
    try:
        return pkgutil.resolve_name(f"{module_name}:{attribute}")
    except Exception as error:
        # Importing runs the module, which can raise anything.
        raise InputError(f"cannot import {name}: {error}") from error


@contextmanager
def trust_definitions(trusted: Iterable[Any]) -> Iterator[None]:
    """Trust classes, functions or their names for every model that is loaded within the block.

    They are imported at once, because that registers the stored classes of their modules.
    """
    if isinstance(trusted, str) or not isinstance(trusted, Iterable):
        raise InputError(f"trusted must be a list of names or classes, got {trusted!r}")
    names = set()
    for item in trusted:
        definition = import_definition(item) if isinstance(item, str) else item
        if not hasattr(definition, "__qualname__"):
            raise InputError(f"trusted must name classes or functions, got {item!r}")
        names |= {get_qualified_name(definition), str(item)}
    with _trusted_names.set(_trusted_names.get() | names):
        yield


@contextmanager
def enter_load_context() -> Iterator[LoadContext]:
    """Make ``require_trust`` effective within the block."""
    context = LoadContext()
    with _load_context.set(context):
        yield context


def is_trusted_by_default(name: str) -> bool:
    module_name, _, attribute = name.rpartition(".")
    if module_name not in _TRUSTED_MODULES:
        return name in _TRUSTED_NAMES
    # A module's attributes include everything that it imports.
    definition = getattr(import_module(module_name), attribute, None)
    return getattr(definition, "__module__", None) == module_name


def require_trust(names: Iterable[str]) -> None:
    """During a load, reject the names that are trusted neither by default nor by the user."""
    if get_load_context() is None:
        return
    untrusted = sorted(
        n for n in names if n not in _trusted_names.get() and not is_trusted_by_default(n)
    )
    if untrusted:
        raise InputError(
            f"loading would run {', '.join(untrusted)}; if you trust that code and this file, "
            f"give each name with -trust (--trust for predict and show), or pass "
            f"trusted={untrusted} to load_model"
        )


@contextmanager
def collect_untrusted_names() -> Iterator[set[str]]:
    """Yield the set of names, saved within the block, that loading will need trust for."""
    names: set[str] = set()
    with _untrusted_names.set(names):
        yield names


def record_untrusted_name(name: str) -> None:
    """Record a name that is being saved. Reject one that no load could import, such as a lambda."""
    module_name, _, attribute = name.rpartition(".")
    if not hasattr(sys.modules.get(module_name), attribute):
        raise InputError(
            f"{name} cannot be saved, because it cannot be imported by that name; "
            "define it with def or class at the top level of a module"
        )
    if (names := _untrusted_names.get()) is not None:
        names.add(name)
