"""A progress bar, shown on a terminal and for long runs only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Lock, Timer
from typing import Any

lazy from tqdm import tqdm

_DELAY_SECONDS = 1.0

_active_progress: ContextVar[_Progress | None] = ContextVar("active_progress", default=None)


class _Progress:
    """The state of a bar, which may not be shown yet."""

    def __init__(self, total: int, unit: str) -> None:
        self._lock = Lock()
        self._total, self._unit = total, unit
        self._completed_count = 0
        self._label = ""
        self._bar: Any = None

    def open_bar(self) -> None:
        with self._lock:
            self._bar = tqdm(
                total=self._total,
                initial=self._completed_count,
                unit=self._unit,
                postfix=self._label,
                leave=False,
                smoothing=0.05,
            )

    def add_steps(self, count: int) -> None:
        with self._lock:
            self._completed_count += count
            if self._bar is not None:
                self._bar.update(count)

    def set_label(self, label: str) -> None:
        with self._lock:
            self._label = label
            if self._bar is not None:
                self._bar.set_postfix_str(label)

    def close(self) -> None:
        with self._lock:
            if self._bar is not None:
                self._bar.close()
                self._bar = None


def get_label_setter() -> Callable[[str], None]:
    """Return a function that names the current work on the enclosing bar, from any thread."""
    progress = _active_progress.get()
    return (lambda label: None) if progress is None else progress.set_label


@contextmanager
def report_progress(total: int, unit: str, enabled: bool = True) -> Iterator[Callable[[int], None]]:
    """Yield a function to call, from any thread, with each number of completed steps.

    Where calls nest, only the outermost shows a bar.
    """
    if _active_progress.get() is not None:
        yield lambda count: None
        return
    progress = _Progress(total, unit)
    # A timer shows the bar even while the first step is still running.
    timer = Timer(_DELAY_SECONDS, progress.open_bar)
    timer.daemon = True
    if enabled and sys.stderr is not None and sys.stderr.isatty():
        timer.start()
    try:
        with _active_progress.set(progress):
            yield progress.add_steps
    finally:
        timer.cancel()
        if timer.is_alive():
            timer.join()
        progress.close()
