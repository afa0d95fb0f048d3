"""Converts between an external estimator and a spec such as ``sklearn.svm.SVC -C 10``."""

import ast
import re
import sys
from contextlib import suppress
from importlib import import_module
from inspect import Parameter, signature
from typing import Any

import numpy as np
lazy from sklearn.utils import all_estimators

from pyweka_meta.core.option_parser import Arguments
from pyweka_meta.runtime.errors import InputError, format_suggestion
from pyweka_meta.runtime.fingerprint import get_package_name
from pyweka_meta.serialization.trust import import_definition, require_trust

_JSON_LITERALS = {"true": "True", "false": "False", "null": "None"}
_MEMORY_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def get_public_name(cls: type) -> str:
    """Return the shortest dotted name under which ``cls`` can be imported."""
    parts = cls.__module__.split(".")
    for module_name in (".".join(parts[:end]) for end in range(1, len(parts))):
        if getattr(sys.modules.get(module_name), "__dict__", {}).get(cls.__name__) is cls:
            return f"{module_name}.{cls.__name__}"
    return f"{cls.__module__}.{cls.__name__}"


def import_class(name: str) -> Any:
    """Import ``package.Class``. While a model file loads, only public scikit-learn needs no trust."""
    module_name, _, class_name = name.rpartition(".")
    if not name.startswith("sklearn."):
        require_trust([name])
        return import_definition(name)
    # Other modules, such as sklearn.conftest, have side effects.
    if module_name.removeprefix("sklearn.") in import_module("sklearn").__all__:
        with suppress(AttributeError, ImportError):
            return getattr(import_module(module_name), class_name)
    known = [get_public_name(cls) for _, cls in all_estimators(["classifier", "regressor"])]
    raise InputError(f"scikit-learn has no estimator {name}{format_suggestion(name, known)}")


def parse_literal(text: str) -> Any:
    """Return a Python literal's value, or else the text itself. Nothing is evaluated."""
    try:
        return ast.literal_eval(_JSON_LITERALS.get(text, text))
    except ValueError, SyntaxError, TypeError, MemoryError, RecursionError:
        return text


def _get_defaults(cls: type) -> dict[str, Any]:
    """Return each parameter's default, including those that ``**kwargs`` passes to a base class."""
    parameters = signature(cls).parameters.values()
    defaults = {p.name: p.default for p in parameters if p.kind not in _VARIADIC}
    takes_keywords = any(p.kind is Parameter.VAR_KEYWORD for p in parameters)
    if takes_keywords and hasattr(cls, "get_params") and not _find_required(defaults):
        defaults = cls().get_params(deep=False) | defaults
    return defaults


def _find_required(defaults: dict[str, Any]) -> list[str]:
    return [name for name, default in defaults.items() if default is Parameter.empty]


def create_estimator(cls: type, arguments: Arguments) -> Any:
    """Construct ``cls`` from the ``-parameter value`` pairs that it takes from ``arguments``."""
    defaults = _get_defaults(cls)
    names = list(defaults)
    if get_package_name(cls) == "lightgbm" and arguments.scheme_tokens:
        # Its constructor takes any keyword, and ignores those that are misspelled.
        aliases = import_module("lightgbm.basic")._ConfigAliases._get_all_param_aliases()
        names += [alias for group in aliases.values() for alias in group]
    texts = {name: arguments.take_value(f"-{name}") for name in dict.fromkeys(names)}
    given = {name: parse_literal(text) for name, text in texts.items() if text is not None}
    if missing := [name for name in _find_required(defaults) if name not in given]:
        raise InputError(
            f"{get_public_name(cls)} needs {missing[0]}; build it in Python, and pass the object"
        )
    try:
        return cls(**given)
    except (TypeError, ValueError) as error:
        raise InputError(f"{get_public_name(cls)}: {error}") from error


def format_object(value: Any) -> str:
    """Return ``repr(value)`` without memory addresses, which differ between runs."""
    return _MEMORY_ADDRESS.sub("", repr(value))


def format_parameters(estimator: Any) -> list[str]:
    """Return the tokens of the parameters that differ from their defaults."""
    if not hasattr(estimator, "get_params"):
        return []
    defaults, tokens = _get_defaults(type(estimator)), []
    for name, value in estimator.get_params(deep=False).items():
        value = value.item() if isinstance(value, np.generic) else value
        if name in defaults and repr(value) == repr(defaults[name]):
            continue
        is_bare = isinstance(value, str) and parse_literal(value) == value
        text = value if is_bare else " ".join(format_object(value).split())
        tokens += [f"-{name}", text]
    return tokens
