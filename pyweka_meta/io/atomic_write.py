"""Checks output paths, and writes files so that none is ever left half-written."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO
lazy from gzip import GzipFile

from pyweka_meta.io.input_file import PathLike
from pyweka_meta.runtime.errors import InputError
lazy from pyweka_meta.io.overwrite_guard import check_replaceable


def _is_standard_output(path: PathLike) -> bool:
    """Return True also for /dev/stdout, which may lead to a log that must not be replaced."""
    with suppress(OSError):
        return path == "-" or os.path.samestat(os.stat(path), os.fstat(1))
    return False


def _is_same_file(first: PathLike, second: PathLike) -> bool:
    if os.path.exists(first) and os.path.exists(second):
        return os.path.samefile(first, second)
    return os.path.realpath(first) == os.path.realpath(second)


def _check_document_name(path: PathLike) -> None:
    if os.fspath(path).lower().removesuffix(".gz").endswith((".csv", ".tsv", ".arff")):
        raise InputError(f"{os.fspath(path)}: is named like a table, which this output is not")


def check_outputs(
    outputs: Iterable[PathLike | None],
    inputs: Iterable[PathLike | None] = (),
    *,
    documents: Iterable[PathLike | None] = (),
    data_outputs: Iterable[PathLike | None] = (),
    stores: Iterable[PathLike | None] = (),
) -> None:
    """Raise InputError, before any work, if an output cannot be written or would lose a file.

    No output may be an input, another output, a database or a write-protected file.
    None stands for an option that was not given.

    Parameters
    ----------
    outputs : iterable of paths
        Results. They may replace earlier results, but no data set.
    inputs : iterable of paths
    documents : iterable of paths
        Models, figures and HTML reports. They replace no table, and are not named like one.
    data_outputs : iterable of paths
        Data sets, which may replace other data sets.
    stores : iterable of paths
        Databases that are updated in place. Their content is not inspected.
    """
    used_paths = [path for path in inputs if path]
    groups = {"store": stores, "document": documents, "result": outputs, "data": data_outputs}
    for kind, output in ((key, path) for key, paths in groups.items() for path in paths if path):
        name, directory = os.fspath(output), os.path.dirname(os.path.realpath(output))
        if os.path.isdir(output):
            raise InputError(f"{name}: is a directory, not a file to write")
        if not os.path.isdir(directory):
            raise InputError(f"{name}: output directory {os.path.dirname(name)!r} does not exist")
        if output == "-" or (os.path.exists(output) and not os.path.isfile(output)):
            continue
        if any(_is_same_file(output, other) for other in used_paths):
            raise InputError(f"{name}: is also an input or another output; choose a new name")
        used_paths.append(output)
        if _is_standard_output(output) or (kind == "store" and os.path.exists(output)):
            continue
        if not os.access(directory, os.W_OK):
            raise InputError(f"{name}: output directory {directory!r} cannot be written to")
        if os.path.exists(output):
            check_replaceable(
                output, replaces_results=kind != "document", replaces_data=kind == "data"
            )
        if kind == "document":
            _check_document_name(output)


@contextmanager
def _open_replacement(path: PathLike) -> Iterator[BinaryIO]:
    target = os.path.realpath(path)
    temporary = os.path.join(os.path.dirname(target), f".{os.urandom(6).hex()}.part")
    try:
        with open(temporary, "xb") as file:
            if os.path.exists(target):
                os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    finally:
        with suppress(FileNotFoundError):
            os.remove(temporary)


@contextmanager
def open_atomic(
    path: PathLike, *, replaces_results: bool = False, replaces_data: bool = False
) -> Iterator[BinaryIO]:
    """Open a binary file that is moved to ``path`` only once it is complete.

    It never replaces a database or a write-protected file, nor by default a data set: see
    ``check_replaceable`` for the keywords. ``-`` is standard output.
    """
    try:
        if _is_standard_output(path):
            sys.stdout.flush()
            yield sys.stdout.buffer
        elif os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as device:
                yield device
        else:
            if os.path.exists(path):
                check_replaceable(
                    path, replaces_results=replaces_results, replaces_data=replaces_data
                )
            if not (replaces_results or replaces_data):
                _check_document_name(path)
            with _open_replacement(path) as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{os.fspath(path)}: cannot be written: {error.strerror}") from None


def write_text(path: PathLike | None, parts: Iterable[str], *, replaces_data: bool = False) -> None:
    """Write ``parts`` as UTF-8, gzipped if ``path`` ends in ``.gz``. None is standard output.

    The text may replace earlier results, but a data set only if ``replaces_data`` is True.
    """
    if path is None:
        sys.stdout.writelines(parts)
        return
    # A relation name that came from a file name may hold undecodable bytes.
    encoded = (part.encode(errors="replace") for part in parts)
    with open_atomic(path, replaces_results=True, replaces_data=replaces_data) as file:
        if os.fspath(path).lower().endswith(".gz"):
            with GzipFile("", "wb", 6, file, mtime=0) as compressed:
                compressed.writelines(encoded)
        else:
            file.writelines(encoded)
