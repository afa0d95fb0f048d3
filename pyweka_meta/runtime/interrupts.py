"""Keeps Ctrl-C from being lost in a library that catches KeyboardInterrupt."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

#: Set by the command line's signal handler, after which the process only cleans up and exits.
shutdown_requested = threading.Event()


def raise_if_interrupted() -> None:
    """Raise KeyboardInterrupt if the command has received SIGINT or SIGTERM."""
    if shutdown_requested.is_set():
        raise KeyboardInterrupt


@contextmanager
def propagate_interrupts() -> Iterator[None]:
    """Raise KeyboardInterrupt after a block that caught it or converted it to another exception.

    scikit-learn's ``MLPClassifier``, for example, catches it and returns a half-trained model.
    """
    is_interrupted = False

    def handle_signal(signal_number: int, frame: FrameType | None) -> None:
        nonlocal is_interrupted
        is_interrupted = True
        raise KeyboardInterrupt

    installs_handler = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    if installs_handler:
        signal.signal(signal.SIGINT, handle_signal)
    try:
        yield
    finally:
        if installs_handler:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        if is_interrupted:
            raise KeyboardInterrupt
        raise_if_interrupted()
