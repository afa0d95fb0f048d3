"""Traverses the objects inside an estimator of another library."""

from collections.abc import Callable, Iterable, Iterator
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np


def get_children(value: Any) -> Iterable[Any]:
    """Return the items of a container, or the attribute dict of an object."""
    if isinstance(value, dict):
        return value.values()
    if isinstance(value, list | tuple | set | frozenset):
        return value
    if isinstance(value, np.ndarray):
        return np.asarray(value).flat if value.dtype == object else ()
    if isinstance(value, type | FunctionType | MethodType | ModuleType):
        return ()
    return [vars(value)] if hasattr(value, "__dict__") else ()


def walk_objects(root: Any, is_leaf: Callable[[Any], bool] = lambda value: False) -> Iterator[Any]:
    """Yield ``root`` and each object within it once, without entering those that are leaves."""
    pending, visited = [root], {}
    while pending:
        if id(value := pending.pop()) not in visited:
            visited[id(value)] = value
            yield value
            if not is_leaf(value):
                pending.extend(get_children(value))
