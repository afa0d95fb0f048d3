"""Digests of Python objects and of their code, for the identity of schemes that hold them."""

import hashlib
import os
import pickle
import site
import sys
from contextlib import suppress
from functools import cache, cached_property
from io import BytesIO
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any
lazy from importlib import metadata

import numpy as np
lazy import joblib

_ROOT_PACKAGE = __name__.partition(".")[0]
_SCALARS = (str, bytes, int, float, complex, type(None), np.generic)


def get_package_name(definition: Any) -> str:
    """Return the top-level package of a class, function or module."""
    is_module = isinstance(definition, ModuleType)
    return str(definition.__name__ if is_module else definition.__module__).partition(".")[0]


@cache
def _is_installed(path: str) -> bool:
    directories = [*site.getsitepackages(), site.getusersitepackages()]
    return any(
        Path(os.path.realpath(path)).is_relative_to(os.path.realpath(d)) for d in directories
    )


def get_library_version(package: str) -> str | None:
    """Return the version of an imported, installed package, and None for the user's own code."""
    module = sys.modules.get(package)
    if package == "__main__" or not _is_installed(getattr(module, "__file__", None) or os.devnull):
        return None
    if version := getattr(module, "__version__", None):
        return str(version)
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(package)
    return None


class _DefinitionCollector(pickle.Pickler):
    """Finds the classes and functions in an object graph, which pickle knows how to traverse."""

    def __init__(self) -> None:
        super().__init__(BytesIO(), pickle.HIGHEST_PROTOCOL, buffer_callback=lambda buffer: False)
        self.definitions: dict[int, Any] = {}

    def reducer_override(self, value: Any) -> Any:
        if value is tuple:
            return NotImplemented
        if isinstance(value, type | FunctionType | ModuleType):
            self.definitions[id(value)] = value
            return tuple, ()
        self.definitions[id(type(value))] = type(value)
        return NotImplemented


def find_definitions(value: Any) -> list[Any]:
    """Return the classes, functions and modules that ``value`` holds or is an instance of."""
    collector = _DefinitionCollector()
    # An object such as a lock ends the traversal. It cannot be saved or sent to a worker either.
    with suppress(TypeError, pickle.PicklingError):
        collector.dump(value)
    return list(collector.definitions.values())


def _get_names(code: CodeType) -> set[str]:
    nested = (_get_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*nested)


class _CodeDescriber:
    """Describes a library by its version, and user code by its bytecode and what that refers to.

    Source text would not do: a notebook has none, and a file may have changed since its import.
    """

    def __init__(self) -> None:
        self.lines: set[str] = set()
        self._visited: set[int] = set()

    def _is_user_code(self, definition: Any) -> bool:
        package = get_package_name(definition)
        if package == _ROOT_PACKAGE or (
            package in sys.stdlib_module_names and package != "__main__"
        ):
            return False
        if (version := get_library_version(package)) is not None:
            self.lines.add(f"{package} {version}")
        return version is None

    def add_definition(self, definition: Any) -> None:
        if id(definition) in self._visited:
            return
        self._visited.add(id(definition))
        if isinstance(definition, type):
            self._add_class(definition)
        elif self._is_user_code(definition) and isinstance(definition, FunctionType):
            self._add_function(definition)

    def _add_class(self, cls: type) -> None:
        if not self._is_user_code(cls):
            return
        self.lines.add(f"{cls.__name__}({self._describe_value(cls.__bases__)})")
        for name, member in vars(cls).items():
            is_bookkeeping = name.startswith(("__", "_abc_")) and not isinstance(
                member, FunctionType
            )
            if not is_bookkeeping and not name.startswith("__annotate"):
                self.lines.add(f"{cls.__name__}.{name} = {self._describe_value(member)}")

    def _add_function(self, function: FunctionType) -> None:
        names = _get_names(function.__code__)
        references = {
            name: function.__globals__[name] for name in names & function.__globals__.keys()
        }
        for name, value in list(references.items()):
            if isinstance(value, ModuleType) and self._is_user_code(value):
                references |= {
                    f"{name}.{key}": vars(value)[key] for key in names & vars(value).keys()
                }
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            with suppress(ValueError):
                references[name] = cell.cell_contents
        references.pop("__classdict__", None)
        parts = function.__code__, function.__defaults__, function.__kwdefaults__, references
        self.lines.add(f"{function.__qualname__}: {self._describe_value(parts)}")

    def _describe_value(self, value: Any, depth: int = 0) -> str:
        if isinstance(value, _SCALARS) or depth > 20:
            return repr(value) if depth <= 20 else "..."
        if isinstance(value, type | FunctionType | ModuleType):
            self.add_definition(value)
            return value.__name__
        if isinstance(value, np.ndarray) and value.dtype != object:
            return hashlib.sha256(value.tobytes()).hexdigest()
        if isinstance(value, CodeType):
            value = value.co_code, value.co_consts, value.co_names
        elif isinstance(value, property):
            value = value.fget, value.fset
        elif isinstance(value, cached_property):
            value = (value.func,)
        elif "__wrapped__" in getattr(value, "__dict__", ()) or isinstance(
            value, staticmethod | classmethod
        ):
            value = (value.__wrapped__,)
        if isinstance(value, dict | set | frozenset):
            items = value.items() if isinstance(value, dict) else value
            return repr(sorted(self._describe_value(item, depth + 1) for item in items))
        if isinstance(value, list | tuple):
            return f"[{', '.join(self._describe_value(item, depth + 1) for item in value)}]"
        return self._describe_value(type(value))


def compute_code_fingerprint(value: Any) -> str:
    """Return a digest of the code that ``value`` runs, without its parameters and data.

    It changes with the version of any library whose classes or functions ``value`` holds, and
    with any edit to the user's own. It is equal across processes, and after cloudpickle.
    """
    describer = _CodeDescriber()
    for definition in find_definitions(value):
        describer.add_definition(definition)
    return hashlib.sha256("\n".join(sorted(describer.lines)).encode(errors="replace")).hexdigest()


def compute_fingerprint(value: object) -> str:
    """Return a digest of an object's state and code. One that cannot be pickled matches none."""
    try:
        return f"{joblib.hash(value)}-{compute_code_fingerprint(value)[:32]}"
    except pickle.PicklingError, TypeError:
        return os.urandom(16).hex()
