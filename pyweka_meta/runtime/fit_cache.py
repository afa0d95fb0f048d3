"""Lets the schemes of a study share their fits and predictions."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from time import thread_time
from typing import Any, NamedTuple

from pyweka_meta.runtime.parallel import jobs


class _Entry(NamedTuple):
    value: Any
    seconds: float


class FitCache:
    """The results that one thread has computed for one fold."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, _Entry] = {}
        self._extra_seconds = 0.0

    def get_cpu_time(self) -> float:
        """Return the thread's CPU seconds as if nothing were cached, to time each scheme alone."""
        return thread_time() + self._extra_seconds

    def add_cpu_time(self, seconds: float) -> None:
        self._extra_seconds += seconds

    def get_or_compute[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        if (entry := self._entries.get(key)) is not None:
            self.add_cpu_time(entry.seconds)
        else:
            start = self.get_cpu_time()
            entry = self._entries[key] = _Entry(compute(), self.get_cpu_time() - start)
        value: T = entry.value
        return value


_active_cache: ContextVar[FitCache | None] = ContextVar("fit_cache", default=None)


@contextmanager
def enable_fit_cache() -> Iterator[FitCache]:
    """Inside the block, compute each distinct fit and prediction once, on this thread."""
    cache = FitCache()
    with _active_cache.set(cache), jobs(1):
        yield cache


def disable_fit_cache() -> AbstractContextManager[object]:
    """Inside the block, cache nothing: for searches whose many fits are never repeated."""
    return _active_cache.set(None)


def is_fit_cache_enabled() -> bool:
    return _active_cache.get() is not None


def add_cpu_time(seconds: float) -> None:
    """Charge the scheme being timed with ``seconds`` of work that ran on another thread."""
    if (cache := _active_cache.get()) is not None:
        cache.add_cpu_time(seconds)


def get_or_compute[T](key: Hashable, compute: Callable[[], T]) -> T:
    cache = _active_cache.get()
    return compute() if cache is None else cache.get_or_compute(key, compute)
