"""Checks the fields of stored objects against their type annotations."""

from annotationlib import Format
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, Literal, TypeAliasType, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from pyweka_meta.serialization.stored import StoredType

#: The release wrote some booleans as integers and some floats as integers, and Python allows both.
_SCALAR_TYPES: dict[Any, Any] = {bool: int, float: int | float}


@cache
def get_field_types(factory: Callable[..., Any]) -> dict[str, Any]:
    """Return the evaluated annotations of a stored type's factory, by Python name."""
    return get_type_hints(factory, format=Format.FORWARDREF)


def _matches_tuple(value: Any, item_types: tuple[Any, ...]) -> bool:
    if not isinstance(value, tuple | list):
        return False
    if len(item_types) == 2 and item_types[1] is ...:
        if item_types[0] is str:
            return all(isinstance(item, str) for item in value)
        return all(matches_type(item, item_types[0]) for item in value)
    return len(value) == len(item_types) and all(map(matches_type, value, item_types, strict=True))


def _matches_array(value: Any, scalar_type: Any) -> bool:
    if not isinstance(value, np.ndarray):
        return False
    scalar_type = get_origin(scalar_type) or scalar_type
    is_specific = isinstance(scalar_type, type) and issubclass(scalar_type, np.generic)
    return not is_specific or np.issubdtype(value.dtype, scalar_type)


def matches_type(value: Any, annotation: Any) -> bool:
    """Return whether ``value`` has the annotated type. Any, protocols and the like match all."""
    if isinstance(annotation, TypeAliasType):
        return matches_type(value, annotation.__value__)
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Union:
        return any(matches_type(value, argument) for argument in arguments)
    if origin is Literal:
        return isinstance(value, str | int) and value in arguments
    if origin is NDArray:
        return _matches_array(value, arguments[0])
    if origin is tuple:
        return _matches_tuple(value, arguments)
    if origin in (list, Sequence):
        return _matches_tuple(value, (arguments[0], ...))
    cls = origin or annotation
    if cls is Any or not isinstance(cls, type) or getattr(cls, "_is_protocol", False):
        return True
    value = value.item() if isinstance(value, np.generic) else value
    return isinstance(value, _SCALAR_TYPES.get(cls, cls))


def check_field_types(stored_type: StoredType, fields: Mapping[str, Any]) -> None:
    """Raise TypeError if a field, given by its Python name, contradicts its annotation."""
    field_types = get_field_types(stored_type.factory)
    for name, value in fields.items():
        if not matches_type(value, field_types.get(name, Any)):
            actual = (
                f"array of {value.dtype}" if isinstance(value, np.ndarray) else type(value).__name__
            )
            raise TypeError(f"{stored_type.name}.{name} must be {field_types[name]}, got {actual}")
