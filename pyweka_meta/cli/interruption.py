"""Makes Ctrl-C and SIGTERM end a command within a second."""

import os
import signal
import sys
import time
from threading import Thread
from types import FrameType
from typing import NoReturn

from pyweka_meta.runtime.interrupts import shutdown_requested

STATUS, MESSAGE = 130, "pyweka-meta: interrupted"
_HANDLER_TIMEOUT_SECONDS = 0.5


def _handle_signal(signal_number: int, frame: FrameType | None) -> NoReturn:
    shutdown_requested.set()
    raise KeyboardInterrupt


def _run_watchdog(read_descriptor: int) -> None:
    while os.read(read_descriptor, 1)[0] not in (signal.SIGINT, signal.SIGTERM):
        pass
    time.sleep(_HANDLER_TIMEOUT_SECONDS)
    if not shutdown_requested.is_set():
        print(MESSAGE, file=sys.stderr, flush=True)
        os._exit(STATUS)


def stop_promptly() -> None:
    """Install the signal handlers, and a watchdog thread that exits if they do not run in time.

    Python runs a handler only between calls, and one call into a solver can take minutes. The
    watchdog leaves no partial file, because files are written in Python, where handlers do run.
    """
    signal.signal(signal.SIGTERM, _handle_signal)
    # A shell starts background jobs with SIGINT ignored.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _handle_signal)
    if sys.platform == "win32":
        return
    read_descriptor, write_descriptor = os.pipe()
    os.set_blocking(write_descriptor, False)
    signal.set_wakeup_fd(write_descriptor, warn_on_full_buffer=False)
    Thread(target=_run_watchdog, args=(read_descriptor,), daemon=True).start()
