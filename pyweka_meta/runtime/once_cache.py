"""A thread-safe cache."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any


class OnceCache:
    """Computes each value at most once, in whichever thread asks first."""

    def __init__(self) -> None:
        self.values: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, Lock] = {}

    def get_or_compute[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self.values:
            with self._locks.setdefault(key, Lock()):
                if key not in self.values:
                    self.values[key] = compute()
        value: T = self.values[key]
        return value
