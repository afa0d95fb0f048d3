"""What an external estimator needs, found from its parameters and those of its parts."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
lazy from sklearn import get_config
lazy from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object
lazy from sklearn.utils.validation import has_fit_parameter

from pyweka_meta.core.scheme import Scheme
from pyweka_meta.runtime.fingerprint import get_package_name
from pyweka_meta.runtime.parallel import jobs
from pyweka_meta.runtime.solver_locks import LIBLINEAR_LOCK, LIBSVM_LOCK
from pyweka_meta.serialization.object_graph import walk_objects

_CLASS_PARAMETERS = ("class_weight", "pos_label", "constant", "classes_")
_ENCODERS = {"OneHotEncoder", "OrdinalEncoder", "TargetEncoder"}
_VECTORIZERS = {"CountVectorizer", "HashingVectorizer"}
_THRESHOLD_WRAPPERS = {"BaseThresholdClassifier"}
#: They need every row in a test fold, which folds in time order do not give.
_PARTITION_CONSUMERS = {"_BaseStacking", "CalibratedClassifierCV", "TargetEncoder"}
#: Their classifiers predict the most probable class, apart from the exceptions listed here.
_ARGMAX_PACKAGES = ("sklearn", "lightgbm", "xgboost")


def inherits_from(value: Any, class_names: set[str]) -> bool:
    """Test the type by name, so that no module is imported for it."""
    return any(cls.__name__ in class_names for cls in type(value).__mro__)


def is_frozen(estimator: Any) -> bool:
    return inherits_from(estimator, {"FrozenEstimator"})


def _walk_parts(estimator: Any) -> Iterator[Any]:
    return walk_objects(estimator, lambda part: isinstance(part, Scheme))


def _find_parameter_values(estimator: Any, suffixes: tuple[str, ...]) -> Iterator[Any]:
    """Yield the values of parameters at any depth, including the candidates of a search."""
    for part in _walk_parts(estimator):
        for name, value in part.items() if isinstance(part, dict) else ():
            if isinstance(name, str) and name.endswith(suffixes):
                yield from value if isinstance(value, list | tuple | np.ndarray) else [value]


def find_named_classes(estimator: Any) -> list[Any]:
    """Return the class values that parameters such as ``class_weight`` and ``pos_label`` name."""
    named: list[Any] = []
    for value in _find_parameter_values(estimator, _CLASS_PARAMETERS):
        if isinstance(value, dict):
            named.extend(value)
        elif np.isscalar(value) and value not in ("balanced", "balanced_subsample"):
            named.append(value)
    return named


def get_input_step(estimator: Any) -> Any:
    """Return the innermost part that receives the estimator's own input."""
    if isinstance(steps := getattr(estimator, "steps", None), list) and steps:
        return get_input_step(steps[0][1])
    inner = vars(estimator).get("estimator") if hasattr(estimator, "__dict__") else None
    return estimator if inner is None else get_input_step(inner)


def get_column_selectors(estimator: Any) -> list[Any]:
    """Return how each ColumnTransformer that receives the estimator's input selects columns."""
    step = get_input_step(estimator)
    if inherits_from(step, {"ColumnTransformer"}):
        return [columns for _, _, columns in step.transformers]
    branches = getattr(step, "transformer_list", None) or getattr(step, "estimators", None)
    if not isinstance(branches, list):
        return []
    return [
        s
        for branch in branches
        if isinstance(branch, tuple)
        for s in get_column_selectors(branch[1])
    ]


def has_input_encoder(estimator: Any) -> bool:
    """Return whether the estimator is meant for nominal attributes that are not encoded yet."""
    step = get_input_step(estimator)
    return inherits_from(step, _ENCODERS) or isinstance(step, Scheme)


def takes_documents(estimator: Any) -> bool:
    """Return whether the estimator's input is a sequence of strings."""
    return inherits_from(get_input_step(estimator), _VECTORIZERS)


def may_pass_input_to_lightgbm(estimator: Any) -> bool:
    """Return whether LightGBM is a part, and no selector or encoder converts the input first."""
    if get_column_selectors(estimator) or has_input_encoder(estimator):
        return False
    return any(get_package_name(type(part)) == "lightgbm" for part in _walk_parts(estimator))


def _uses_platt_scaling(estimator: Any) -> bool:
    return any(value is True for value in _find_parameter_values(estimator, ("probability",)))


def may_have_decision_rule(estimator: Any) -> bool:
    """Return whether ``predict`` may give a class other than the most probable."""
    return _uses_platt_scaling(estimator) or any(
        inherits_from(part, _THRESHOLD_WRAPPERS)
        or (hasattr(type(part), "predict") and get_package_name(type(part)) not in _ARGMAX_PACKAGES)
        for part in _walk_parts(estimator)
    )


def find_fit_keyword(estimator: Any, metadata: str) -> str | None:
    """Return the keyword by which ``fit`` takes "sample_weight" or "groups", or None."""
    if get_config()["enable_metadata_routing"]:
        routing = get_routing_for_object(estimator)
        if isinstance(routing, MetadataRouter):
            return metadata if routing.consumes("fit", [metadata]) else None
    if inherits_from(estimator, {"Pipeline"}):
        name, last_step = estimator.steps[-1]
        keyword = find_fit_keyword(last_step, metadata)
        return keyword and f"{name}__{keyword}"
    if inherits_from(estimator, {"BaseSearchCV"}):
        if metadata == "groups":
            return metadata if inherits_from(estimator.cv, {"GroupsConsumerMixin"}) else None
        return find_fit_keyword(estimator.estimator, metadata)
    return metadata if has_fit_parameter(estimator, metadata) else None


def find_fold_counts(estimator: Any, is_chronological: bool) -> dict[str, int | None]:
    """Return, by parameter name, each ``cv`` by which the estimator would split its rows itself."""
    if type(estimator).__name__ == "Pipeline" and get_package_name(type(estimator)) == "sklearn":
        return {
            f"{step_name}__{name}": count
            for step_name, step in estimator.steps
            for name, count in find_fold_counts(step, is_chronological).items()
        }
    if isinstance(estimator, Scheme) or not hasattr(estimator, "set_params"):
        return {}
    if is_chronological and inherits_from(estimator, _PARTITION_CONSUMERS):
        return {}
    count = vars(estimator).get("cv", "absent")
    return {"cv": count} if count is None or isinstance(count, int) else {}


@contextmanager
def lock_solvers(estimator: Any) -> Iterator[None]:
    """Hold the locks of the process-wide random generators that fitting ``estimator`` uses."""
    parts = list(_walk_parts(estimator))
    solvers = _find_parameter_values(estimator, ("solver",))
    locks: list[Any] = []
    if "liblinear" in solvers or any(inherits_from(p, {"LinearSVC", "LinearSVR"}) for p in parts):
        locks.append(LIBLINEAR_LOCK)
    if any(inherits_from(part, {"BaseLibSVM"}) for part in parts):
        is_random = _uses_platt_scaling(estimator)
        locks.append(LIBSVM_LOCK.hold_exclusively() if is_random else LIBSVM_LOCK.hold_shared())
    with ExitStack() as stack:
        for lock in locks:
            stack.enter_context(lock)
        # Another thread that ran a nested task could wait for these locks forever.
        stack.enter_context(jobs(1 if locks else None))
        yield
