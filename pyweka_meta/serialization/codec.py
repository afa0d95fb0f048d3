"""Encodes stored objects as JSON values and one block of array bytes, and decodes them."""

import math
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import Any

import numpy as np

from pyweka_meta.runtime.errors import InputError
from pyweka_meta.serialization.annotations import check_field_types
from pyweka_meta.serialization.stored import STORED_TYPES_BY_CLASS, StoredType, require_valid

_DTYPES = ("<f8", "<i4", "<i8", "|b1", "|u1")


def get_stored_fields(value: Any) -> dict[str, Any]:
    """Return the saved fields of a stored object, by Python name."""
    stored_type = STORED_TYPES_BY_CLASS.get(type(value))
    if stored_type is None:
        raise InputError(f"{type(value).__name__} cannot be saved: declare its class with @stored")
    if hasattr(value, "compute_stored_fields"):
        fields: dict[str, Any] = value.compute_stored_fields()
        return fields
    return {name: getattr(value, name) for name in stored_type.fields.values()}


def iter_children(value: Any) -> Iterator[Any]:
    """Yield the stored objects in the fields of a stored object, or in a tuple."""
    if not isinstance(value, list | tuple):
        # A computed field, such as an archive, is never a stored object and is slow to compute.
        names = STORED_TYPES_BY_CLASS[type(value)].fields.values()
        value = [vars(value).get(name) for name in names]
    for item in value:
        if isinstance(item, list | tuple):
            yield from iter_children(item)
        elif type(item) in STORED_TYPES_BY_CLASS:
            yield item


def walk_stored(root: Any) -> Iterator[Any]:
    """Yield ``root`` and each stored object within it, once."""
    pending, visited = [root], {id(root)}
    while pending:
        yield (value := pending.pop())
        for child in iter_children(value) if type(value) in STORED_TYPES_BY_CLASS else ():
            if id(child) not in visited:
                visited.add(id(child))
                pending.append(child)


class Encoder:
    """Lists each object once, after the objects that it refers to.

    Parameters
    ----------
    substitute : callable
        Returns the object to encode in place of a stored object.

    Attributes
    ----------
    objects : list of dict
    arrays : BytesIO
    """

    def __init__(self, substitute: Callable[[Any], Any] = lambda value: value) -> None:
        self.objects: list[dict[str, Any]] = []
        self.arrays = BytesIO()
        self._substitute = substitute
        #: Holds each object too, so that its id is not reused.
        self._indices: dict[int, tuple[int, Any]] = {}

    def encode_value(self, value: Any) -> Any:
        """Return the JSON form of ``value``, adding its objects to ``objects``."""
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": repr(value)}
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, list | tuple):
            return [self.encode_value(item) for item in value]
        if id(value) not in self._indices:
            is_array = isinstance(value, np.ndarray)
            self.objects.append(
                self._encode_array(value) if is_array else self._encode_object(value)
            )
            self._indices[id(value)] = len(self.objects) - 1, value
        return {"object": self._indices[id(value)][0]}

    def _encode_array(self, array: np.ndarray) -> dict[str, Any]:
        dtype, offset = array.dtype.newbyteorder("<"), self.arrays.tell()
        if dtype.str not in _DTYPES:
            raise InputError(f"a saved array's dtype must be one of {_DTYPES}, got {dtype}")
        self.arrays.write(array.astype(dtype, copy=False).tobytes())
        return {"type": "array", "dtype": dtype.str, "shape": array.shape, "offset": offset}

    def _encode_object(self, value: Any) -> dict[str, Any]:
        value = self._substitute(value)
        fields, stored_type = get_stored_fields(value), STORED_TYPES_BY_CLASS[type(value)]
        try:
            check_field_types(stored_type, fields)
        except TypeError as error:
            raise InputError(f"the model could not be loaded again: {error}") from None
        encoded = {key: self.encode_value(fields[name]) for key, name in stored_type.fields.items()}
        return {"type": stored_type.name, "fields": encoded}


class Decoder:
    """Builds the objects that an ``Encoder`` listed, and validates each.

    Parameters
    ----------
    arrays : bytes
    find_type : callable
        Returns the stored type with a given name in files.
    """

    def __init__(self, arrays: bytes, find_type: Callable[[str], StoredType]) -> None:
        self._arrays = arrays
        self._find_type = find_type
        self._objects: list[Any] = []

    def add_object(self, entry: dict[str, Any]) -> None:
        is_array = entry["type"] == "array"
        self._objects.append(self._build_array(entry) if is_array else self._build_object(entry))

    def decode_value(self, value: Any) -> Any:
        """Return the value of a JSON form, whose objects have all been added."""
        if isinstance(value, list):
            return tuple([self.decode_value(item) for item in value])
        if isinstance(value, dict):
            return float(value["float"]) if "float" in value else self._objects[value["object"]]
        return value

    def _build_array(self, entry: dict[str, Any]) -> np.ndarray:
        dtype, shape = entry["dtype"], entry["shape"]
        require_valid(dtype in _DTYPES, f"dtype must be one of {_DTYPES}")
        require_valid(all(0 <= size <= 2**31 for size in shape), "invalid array shape")
        flat = np.frombuffer(self._arrays, dtype, math.prod(shape), entry["offset"])
        return flat.astype(flat.dtype.newbyteorder("=")).reshape(shape)

    def _build_object(self, entry: dict[str, Any]) -> Any:
        stored_type = self._find_type(entry["type"])
        fields = {
            stored_type.fields[key]: self.decode_value(v) for key, v in entry["fields"].items()
        }
        check_field_types(stored_type, fields)
        built = stored_type.factory(**fields)
        if hasattr(built, "validate_fields"):
            built.validate_fields()
        return built
