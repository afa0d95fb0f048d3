"""Threads for folds, bags and blocks of rows.

Maps nest: the folds of a stacking scheme run inside the folds of its evaluation. A thread that
runs out of tasks takes some from the maps nested in its own, so the last outer fold still uses
every core. (An executor's threads would wait on the inner maps instead, and deadlock.)
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from contextvars import ContextVar, copy_context
from functools import cache
from threading import Condition, Lock, Thread, get_ident
from typing import Any

lazy from threadpoolctl import ThreadpoolController

from pyweka_meta.runtime.interrupts import raise_if_interrupted, shutdown_requested

_CELLS_PER_THREAD = 2500

_job_count: ContextVar[int | None] = ContextVar("job_count", default=None)
_current_batch: ContextVar[_Batch | None] = ContextVar("current_batch", default=None)


def get_job_count() -> int:
    """Return the thread count that ``jobs`` has set, or else the number of usable cores."""
    return _job_count.get() or os.process_cpu_count() or 1


@contextmanager
def jobs(count: int | None) -> Iterator[None]:
    """Use ``count`` threads inside the block. Results never depend on it.

    Parameters
    ----------
    count : int or None
        With None, 0 or a negative number, the enclosing setting stays.
    """
    with _job_count.set(count if count and count > 0 else _job_count.get()):
        yield


def limit_jobs_by_size(cells: int) -> AbstractContextManager[None]:
    """Default to few threads for a small table, on which they would only wait for the GIL."""
    return jobs(_job_count.get() or min(get_job_count(), 1 + cells // _CELLS_PER_THREAD))


@cache
def _get_thread_pools(has_scipy: bool) -> Any:
    """Return the loaded native thread pools. scipy loads a second BLAS, so it is in the key."""
    return ThreadpoolController()


class _BlasLimit:
    """Limits BLAS to one thread until its last concurrent user exits, as the limit is global."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._user_count = 0
        self._limits = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._user_count:
                pools = _get_thread_pools("scipy.linalg" in sys.modules)
                self._limits.enter_context(pools.limit(limits=1, user_api="blas"))
            self._user_count += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._user_count -= 1
            if not self._user_count:
                self._limits.close()


_blas_limit = _BlasLimit()


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Run BLAS on one thread, which is faster for small matrices and beside other threads."""
    is_limited = os.environ.get("OPENBLAS_NUM_THREADS") == "1" or _current_batch.get()
    with nullcontext() if is_limited else _blas_limit:
        yield


def _get_sklearn_config() -> dict[str, Any] | None:
    """Return scikit-learn's thread-local configuration, without importing scikit-learn."""
    get_config = getattr(sys.modules.get("sklearn"), "get_config", None)
    return get_config() if get_config else None


class _Batch:
    """The tasks of one map."""

    def __init__(self, function: Callable[[Any], Any], items: list[Any]) -> None:
        self.function = function
        self.items = items
        self.results: list[Any] = [None] * len(items)
        self.errors: dict[int, BaseException] = {}
        self.started_count = 0
        self.finished_count = 0
        self.parent = _current_batch.get()
        self.root: _Batch = self.parent.root if self.parent else self
        self.state_changed: Condition = self.parent.state_changed if self.parent else Condition()
        self.children: list[_Batch] = []
        self.context = copy_context()
        self.thread_id = get_ident()
        self.sklearn_config = _get_sklearn_config()
        self.is_interrupted = False

    def _find_pending_batch(self) -> _Batch | None:
        # Tasks start in order, so the first error is the one that a plain loop would raise.
        if self.started_count < len(self.items) and not self.errors:
            return self
        return next(filter(None, (child._find_pending_batch() for child in self.children)), None)

    def _apply_sklearn_config(self) -> AbstractContextManager[Any]:
        if self.sklearn_config is None or get_ident() == self.thread_id:
            return nullcontext()
        config_context = sys.modules["sklearn"].config_context
        context: AbstractContextManager[Any] = config_context(**self.sklearn_config)
        return context

    def _run_task(self, index: int) -> None:
        _current_batch.set(self)
        try:
            raise_if_interrupted()
            with self._apply_sklearn_config():
                self.results[index] = self.function(self.items[index])
        except Exception as error:
            self.errors[index] = error
        except BaseException:
            self.root.is_interrupted = True
            raise
        finally:
            with self.state_changed:
                self.finished_count += 1
                self.state_changed.notify_all()

    def _run_tasks(self) -> None:
        """Run the tasks of this map and of nested maps until this map is done."""
        while True:
            with self.state_changed:
                batch = None
                while not self.root.is_interrupted and not (batch := self._find_pending_batch()):
                    if self.finished_count == self.started_count:
                        return
                    self.state_changed.wait()
                if batch is None:
                    raise KeyboardInterrupt
                index = batch.started_count
                batch.started_count += 1
            batch.context.copy().run(batch._run_task, index)

    def _run_worker(self) -> None:
        with suppress(KeyboardInterrupt):
            self._run_tasks()

    def run_outermost(self, thread_count: int) -> None:
        workers = []
        with limit_blas_threads():
            try:
                for _ in range(thread_count - 1):
                    worker = Thread(target=self._run_worker, daemon=True)
                    worker.start()
                    workers.append(worker)
                self._run_tasks()
            except BaseException:
                with self.state_changed:
                    self.is_interrupted = True
                    self.state_changed.notify_all()
                raise
            finally:
                # An interrupted command exits without waiting for the running tasks.
                if not shutdown_requested.is_set():
                    for worker in workers:
                        worker.join()

    def run_nested(self, parent: _Batch) -> None:
        with self.state_changed:
            parent.children.append(self)
            self.state_changed.notify_all()
        try:
            self._run_tasks()
        finally:
            with self.state_changed:
                parent.children.remove(self)


def map_parallel[T, R](
    function: Callable[[T], R], items: Iterable[T], worthwhile: bool = True
) -> list[R]:
    """Return ``[function(item) for item in items]``, computed on threads if ``worthwhile``."""
    tasks = list(items)
    if not worthwhile or len(tasks) < 2 or (thread_count := get_job_count()) == 1:
        return [function(task) for task in tasks]
    batch = _Batch(function, tasks)
    if batch.parent:
        batch.run_nested(batch.parent)
    else:
        batch.run_outermost(thread_count)
    # The batch is in a reference cycle, which must not keep the models alive.
    results, batch.results = batch.results, []
    batch.function, batch.items = id, []
    if batch.errors:
        raise batch.errors[min(batch.errors)]
    return results


def stream_parallel[T, R](
    function: Callable[[T], R], items: Sequence[T], at_once: int, worthwhile: bool
) -> Iterator[R]:
    """Apply ``map_parallel`` to ``at_once`` items at a time, so that memory stays bounded."""
    for block in make_blocks(len(items), at_once):
        yield from map_parallel(function, items[block], worthwhile)


def make_blocks(count: int, size: int) -> list[slice]:
    """Return consecutive slices of length ``size`` that cover ``range(count)``."""
    return [slice(start, start + size) for start in range(0, count, size)]
