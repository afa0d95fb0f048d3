"""Locks for liblinear and libsvm, each of which has one random generator for the whole process.

Every fit reseeds that generator and releases the GIL, so unguarded results depend on threads.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition, RLock

LIBLINEAR_LOCK = RLock()


class _SharedLock:
    """A readers-writer lock."""

    def __init__(self) -> None:
        self._condition = Condition()
        self._shared_count = 0

    @contextmanager
    def hold_exclusively(self) -> Iterator[None]:
        with self._condition:
            self._condition.wait_for(lambda: not self._shared_count)
            yield

    @contextmanager
    def hold_shared(self) -> Iterator[None]:
        with self._condition:
            self._shared_count += 1
        try:
            yield
        finally:
            with self._condition:
                self._shared_count -= 1
                self._condition.notify_all()


#: Only a fit with ``probability=True`` draws numbers. Other fits just reseed, and may overlap.
LIBSVM_LOCK = _SharedLock()
