"""Refuses data that would outgrow memory, before any of it is allocated."""

import os
import sys
from contextlib import suppress
from functools import cache
lazy import resource

from pyweka_meta.runtime.errors import InputError

#: Reading and learning hold about this many copies of a table.
COPIES = 4


@cache
def get_memory_limit() -> int:
    """The bytes that one table or one unpacked file may take."""
    limits = [64 * 2**30]
    if sys.platform != "win32":
        limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
        with suppress(OSError, ValueError), open("/sys/fs/cgroup/memory.max") as container:
            limits.append(int(container.read()))
    return min(limit for limit in limits if limit > 0) // COPIES


def check_table_size(rows: int, columns: int, source: str) -> None:
    if 8 * rows * columns > get_memory_limit():
        raise InputError(
            f"{source}: {rows:,} rows of {columns:,} values need {8 * rows * columns / 2**30:.1f} GB "
            f"as a dense table; the limit here is {get_memory_limit() / 2**30:.1f} GB, a quarter of memory"
        )
