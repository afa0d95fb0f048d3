"""A wall-clock deadline for work that cannot be interrupted."""

import math
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import Context, ContextVar
from threading import TIMEOUT_MAX, Thread
from time import perf_counter, thread_time

from pyweka_meta.runtime.fit_cache import add_cpu_time
from pyweka_meta.runtime.interrupts import raise_if_interrupted
from pyweka_meta.runtime.parallel import get_job_count, jobs

_deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)


class DeadlineError(Exception):
    """The deadline passed before the work was done."""


def raise_if_expired() -> None:
    """End a long loop if its caller has stopped waiting for it, or the command is interrupted."""
    raise_if_interrupted()
    if perf_counter() > _deadline.get():
        raise DeadlineError


def call_with_deadline[T](function: Callable[[], T], deadline: float) -> T:
    """Return ``function()``, or raise DeadlineError when ``perf_counter()`` reaches ``deadline``.

    With a finite deadline, ``function`` runs on a daemon thread. After the deadline that thread
    continues until ``function`` returns or calls ``raise_if_expired``, and its result is discarded.
    """
    if deadline == math.inf:
        return function()
    if perf_counter() >= deadline:
        raise DeadlineError
    future, job_count = Future[tuple[T, float]](), get_job_count()
    thread_deadline = min(deadline, _deadline.get())

    def run_function() -> None:
        try:
            with jobs(job_count), _deadline.set(thread_deadline):
                future.set_result((function(), thread_time()))
        except BaseException as error:
            future.set_exception(error)

    start = perf_counter()
    # In an empty context, the threads of enclosing maps cannot take on abandoned work.
    Thread(target=run_function, daemon=True, context=Context()).start()
    if not wait([future], min(deadline - perf_counter(), TIMEOUT_MAX)).done:
        add_cpu_time(perf_counter() - start)
        raise DeadlineError
    result, cpu_seconds = future.result()
    add_cpu_time(cpu_seconds)
    return result
