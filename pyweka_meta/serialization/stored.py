"""Declares the classes that a model file may hold, under names that are part of the format."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, dataclass_transform

import numpy as np


class StoredType(NamedTuple):
    """How one class appears in a model file."""

    name: str
    cls: type
    #: Maps each field's name in the file to its Python name.
    fields: Mapping[str, str]
    #: Builds an object from its fields, given as keywords by Python name.
    factory: Callable[..., Any]


STORED_TYPES: dict[str, StoredType] = {}
STORED_TYPES_BY_CLASS: dict[type, StoredType] = {}


def register_stored_type(
    name: str, cls: type, fields: Mapping[str, str], factory: Callable[..., Any] | None = None
) -> None:
    """Declare a stored class that ``stored`` cannot turn into a dataclass."""
    if name in STORED_TYPES and not is_redefinition(STORED_TYPES[name].cls, cls):
        other = STORED_TYPES[name].cls
        raise TypeError(f"stored name {name!r} is taken by {other.__module__}.{other.__qualname__}")
    STORED_TYPES[name] = STORED_TYPES_BY_CLASS[cls] = StoredType(name, cls, fields, factory or cls)


def is_redefinition(old: type, new: type) -> bool:
    """Return whether ``new`` replaces ``old`` in a notebook whose cell was run again."""
    return old.__module__ == new.__module__ == "__main__" and old.__qualname__ == new.__qualname__


def transient_field(*, default: Any, init: bool = False) -> Any:
    """Declare a field that exists after training and is neither saved nor pickled."""
    return dataclasses.field(default=default, init=init, metadata={"transient": True})


def _get_state(self: Any) -> dict[str, Any]:
    transient = {f.name for f in dataclasses.fields(self) if f.metadata.get("transient")}
    return {name: value for name, value in vars(self).items() if name not in transient}


def _set_state(self: Any, state: dict[str, Any]) -> None:
    for name, value in state.items():
        if isinstance(value, np.ndarray):
            # joblib maps large arrays read-only, which the kernels would reject.
            value = np.require(value, requirements=["W", "E"])
        vars(self)[name] = value


@dataclass_transform(eq_default=False, field_specifiers=(dataclasses.field, transient_field))
def stored[C: type](name: str, **file_names: str) -> Callable[[C], C]:
    """Make a class a dataclass that is saved field by field.

    If the class has a ``validate_fields`` method, loading calls it, and it raises on invalid fields.

    Parameters
    ----------
    name : str
        The class's name in model files. It must be unique, and never changes.
    **file_names : str
        The name in model files of each field whose Python name differs. Subclasses inherit these.
    """

    def declare_class(cls: C) -> C:
        cls.__getstate__ = _get_state  # type: ignore[method-assign, assignment]
        cls.__setstate__ = _set_state  # type: ignore[attr-defined]
        dataclasses.dataclass(eq=False, repr=False)(cls)
        saved = [f.name for f in dataclasses.fields(cls) if not f.metadata.get("transient")]
        if unknown := file_names.keys() - set(saved):
            raise TypeError(f"{cls.__name__} has no stored field {min(unknown)!r}")
        inherited = {
            python_name: file_name
            for base in reversed(cls.__mro__)
            if base in STORED_TYPES_BY_CLASS
            for file_name, python_name in STORED_TYPES_BY_CLASS[base].fields.items()
        }
        names = inherited | file_names
        register_stored_type(name, cls, {names.get(field, field): field for field in saved})
        return cls

    return declare_class


def require_valid(condition: object, message: str) -> None:
    """Raise ValueError with ``message`` unless a loaded field satisfies ``condition``."""
    if not condition:
        raise ValueError(message)
