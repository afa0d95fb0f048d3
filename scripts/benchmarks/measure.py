"""Times whole processes.

This process imports nothing large, because a child's peak memory starts at its parent's.
"""

import os
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryFile
from threading import Timer
from time import perf_counter
from typing import NamedTuple

_MAX_RUNS = 5
#: Noise weighs most on the shortest runs, which are ours.
_MIN_RUN_COUNT = 3


class Case(NamedTuple):
    """Each program has a list of command lines, of which two run at a time."""

    title: str
    ours: list[str]
    peers: dict[str, list[str]]


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    timed_out: bool = False


def _time_command(line: str, timeout: float) -> Timing:
    with TemporaryFile() as stderr:
        start = perf_counter()
        child = subprocess.Popen(shlex.split(line), stdout=subprocess.DEVNULL, stderr=stderr)
        timer = Timer(timeout, child.kill)
        timer.start()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = perf_counter() - start
        timer.cancel()
        stderr.seek(0)
        message = stderr.read().decode(errors="replace")
    # Weka's exit status is 0 after an error.
    if seconds < timeout and (status or "exception" in message.lower()):
        raise RuntimeError(f"{line} failed: {message[:500]}")
    return Timing(seconds, usage.ru_maxrss / 1024, seconds >= timeout)


def _time_commands(lines: list[str], timeout: float) -> Timing:
    start = perf_counter()
    with ThreadPoolExecutor(2) as pool:
        timings = list(pool.map(lambda line: _time_command(line, timeout), lines))
    seconds = timings[0].seconds if len(timings) == 1 else perf_counter() - start
    return Timing(seconds, max(t.megabytes for t in timings), any(t.timed_out for t in timings))


def measure_case(
    case: Case, timeout: float, min_seconds: float
) -> tuple[Timing, dict[str, Timing]]:
    """Return our best timing, and each peer's."""
    programs = {"": case.ours} | case.peers
    runs: dict[str, list[Timing]] = {name: [] for name in programs}
    for _ in range(_MAX_RUNS):
        for name, lines in programs.items():
            total_seconds = sum(run.seconds for run in runs[name])
            is_short_run = "pyweka" in lines[0] and total_seconds < 3 * min_seconds
            if total_seconds < min_seconds or (is_short_run and len(runs[name]) < _MIN_RUN_COUNT):
                runs[name].append(_time_commands(lines, timeout if name else 10**5))
    best = {name: min(timings) for name, timings in runs.items()}
    return best.pop(""), best
