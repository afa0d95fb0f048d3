"""Sets a parameter of a learner, at any depth, by its path.

A path is names joined by ``.`` or ``__``, such as ``kernel.gamma`` or ``classifiers[0].K``. A name
is a flag without its dash, a Python keyword, or a property of Weka's class. The rest of a path
that reaches an external estimator is that estimator's own parameter name.
"""

import re
from collections.abc import Sequence
from typing import Any

lazy from sklearn.base import clone

from pyweka_meta.core.member_options import Members, SchemeOption
from pyweka_meta.core.options import Flag, Integer, Option
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.formatting.numbers import format_java_double
from pyweka_meta.runtime.errors import InputError, format_suggestion
lazy from pyweka_meta.learners.external.adapter import ExternalEstimator
lazy from pyweka_meta.learners.external.specs import parse_literal

_C45 = {
    "confidenceFactor": "-C",
    "minNumObj": "-M",
    "numFolds": "-N",
    "reducedErrorPruning": "-R",
    "useMDLcorrection": "!-J",
}
_POLYNOMIAL_KERNEL = {"exponent": "-E", "useLowerOrder": "-L"}
_BOOSTING = {"numIterations": "-I", "weightThreshold": "-P", "useResampling": "-Q"}
#: The flags of Weka's properties, where the Python keyword is not the property in snake case.
#: "!" marks a flag that stands for false.
_PROPERTY_FLAGS = {
    "J48": _C45 | {"useLaplace": "-A", "subtreeRaising": "!-S", "collapseTree": "!-O"},
    "PART": _C45,
    "JRip": {"minNo": "-N", "usePruning": "!-P"},
    "OneR": {"minBucketSize": "-B"},
    "REPTree": {"minNum": "-M", "minVarianceProp": "-V", "numFolds": "-N", "noPruning": "-P"},
    "RandomTree": {"kValue": "-K", "minNum": "-M", "minVarianceProp": "-V", "numFolds": "-N"},
    "M5P": {"minNumInstances": "-M", "useUnsmoothed": "-U", "buildRegressionTree": "-R"},
    "IBk": {"kNN": "-K", "windowSize": "-W", "crossValidate": "-X"},
    "SMO": {"c": "-C", "toleranceParameter": "-L"},
    "SMOreg": {"c": "-C"},
    "PolyKernel": _POLYNOMIAL_KERNEL,
    "NormalizedPolyKernel": _POLYNOMIAL_KERNEL,
    "LibSVM": {"loss": "-P", "eps": "-E"},
    "LibLINEAR": {"eps": "-E", "epsilonParameter": "-L"},
    "SGD": {"lambda": "-R"},
    "Logistic": {"maxIts": "-M"},
    "LinearRegression": {"eliminateColinearAttributes": "!-C"},
    "MultilayerPerceptron": {
        "trainingTime": "-N",
        "validationSetSize": "-V",
        "validationThreshold": "-E",
    },
    "RandomForest": {
        "numIterations": "-I",
        "numTrees": "-I",
        "numFeatures": "-K",
        "bagSizePercent": "-P",
    },
    "Bagging": {"numIterations": "-I", "bagSizePercent": "-P"},
    "AdaBoostM1": _BOOSTING,
    "MultiBoostAB": _BOOSTING | {"numSubCmtys": "-C"},
    "LogitBoost": _BOOSTING | {"zMax": "-Z"},
    "AdditiveRegression": {"numIterations": "-I"},
    "RandomCommittee": {"numIterations": "-I"},
    "RandomSubSpace": {"numIterations": "-I", "subSpaceSize": "-P"},
    "RotationForest": {"numIterations": "-I", "removedPercentage": "-P"},
    "RandomProjection": {"numberOfAttributes": "-N"},
    "PrincipalComponents": {"varianceCovered": "-R", "maximumAttributes": "-M"},
}
_SEPARATOR = re.compile(r"\]?\.|__|\[")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")


def format_number(value: float) -> str:
    """Write a whole number without a decimal point, and any other number as Java does."""
    return (
        str(int(value)) if value.is_integer() and abs(value) < 2**53 else format_java_double(value)
    )


def set_parameter[S: Scheme](scheme: S, path: str, text: str, truncate: bool = False) -> S:
    """Return a copy of a resolved scheme with one parameter changed.

    Parameters
    ----------
    scheme : Scheme
    path : str
    text : str
        The value as in an option string. A flag is set unless it is 0 or false.
    truncate : bool
        Whether an integer option drops a fraction, instead of rejecting it.
    """
    return _set_by_names(scheme, _SEPARATOR.split(path), text, truncate)


def _find_option(scheme: Scheme, name: str) -> tuple[Option[Any] | None, bool]:
    """Return the option that ``name`` stands for, and whether its flag negates the value."""
    options = scheme.declared_options
    by_flag = {option.flag: option for option in options.values()}
    property_name = name[:1].lower() + name[1:]
    flag = _PROPERTY_FLAGS.get(scheme.name, {}).get(property_name, f"-{name}")
    keyword = _WORD_START.sub("_", name).lower()
    # A single letter in the wrong case could name another option, as -K and the keyword k do.
    option = by_flag.get(flag.removeprefix("!")) or options.get(keyword if name[1:] else name)
    return option, flag.startswith("!")


def _set_by_names[S: Scheme](scheme: S, names: Sequence[str], text: str, truncate: bool) -> S:
    name, *rest = names
    option, is_negated = _find_option(scheme, name)
    if option is None or not option.flag:
        if isinstance(scheme, ExternalEstimator):
            return scheme.with_options(estimator=_set_external(scheme, "__".join(names), text))
        known = [*scheme.declared_options, *_PROPERTY_FLAGS.get(scheme.name, ())]
        raise InputError(f"{scheme.name} has no parameter {name}{format_suggestion(name, known)}")
    current = getattr(scheme, option.name)
    if not rest:
        value = _parse_value(option, text, truncate)
        return scheme.with_options(**{option.name: not value if is_negated else value})
    if not isinstance(option, SchemeOption) or current is None:
        raise InputError(f"{name} of {scheme.name} is not a scheme, so it has no {rest[0]}")
    if not isinstance(option, Members):
        return scheme.with_options(**{option.name: _set_by_names(current, rest, text, truncate)})
    if rest[0] not in map(str, range(len(current))) or len(rest) < 2:
        raise InputError(
            f"{name} of {scheme.name} needs an index below {len(current)} and a parameter, "
            f"as in {name}[0].C, got {'.'.join(rest)}"
        )
    members, index = list(current), int(rest[0])
    members[index] = _set_by_names(members[index], rest[1:], text, truncate)
    return scheme.with_options(**{option.name: members})


def _parse_value(option: Option[Any], text: str, truncate: bool) -> Any:
    if isinstance(option, Flag):
        if not isinstance(value := parse_literal(text), int | float):
            raise option.make_error(text, "true, false or a number")
        return bool(value)
    if truncate and isinstance(option, Integer):
        return int(float(text))
    return option.parse_value(text)


def _set_external(scheme: ExternalEstimator, name: str, text: str) -> Any:
    """Return a copy of the wrapped estimator with the parameter ``name`` changed."""
    parameters, value = scheme.estimator.get_params(), parse_literal(text)
    if name not in parameters:
        hint = format_suggestion(name, parameters)
        raise InputError(f"{scheme.name} has no parameter {name}{hint}")
    # To scikit-learn, 1 may be a count where 1.0 is a fraction, and neither is True.
    if isinstance(value, int | float) and isinstance(parameters[name], bool):
        value = bool(value)
    elif value == 1 and isinstance(parameters[name], float):
        value = 1.0
    return clone(scheme.estimator).set_params(**{name: value})
