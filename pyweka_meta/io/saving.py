"""Writes a data set in the format that the file's name says."""

import os
from collections.abc import Iterator

from pyweka_meta.data.instances import Instances
from pyweka_meta.io.arff.writer import iter_arff_text
from pyweka_meta.io.atomic_write import write_text
from pyweka_meta.io.formats import get_data_suffix, get_separator, is_csv
from pyweka_meta.io.input_file import PathLike
lazy from pyweka_meta.io.csv.writer import check_fits_csv, iter_csv_text, quote_standard_cell
lazy from pyweka_meta.io.libsvm import check_fits_libsvm, iter_libsvm_text


def format_for_path(
    data: Instances, path: PathLike | None, decimals: int | None = None, blank_line: bool = False
) -> Iterator[str]:
    """Return the text of ``data`` for ``path``, or raise at once if its format cannot hold it.

    ``blank_line`` puts one after ARFF's ``@data``, as Weka's filters do.
    """
    if path is not None and is_csv(path):
        check_fits_csv(data, os.fspath(path))
        return iter_csv_text(data, decimals, get_separator(path), cell=quote_standard_cell)
    if path is not None and get_data_suffix(path) == "libsvm":
        check_fits_libsvm(data, os.fspath(path))
        return iter_libsvm_text(data)
    return iter_arff_text(data, decimals, blank_line)


def save(data: Instances, path: PathLike, decimals: int | None = None) -> None:
    """Write a data set. It replaces no database and no write-protected file.

    Parameters
    ----------
    data : Instances
    path : str or path
        A name ending in ``.csv``, ``.tsv`` or ``.libsvm`` gets that format, and any other ARFF.
        A further ``.gz`` compresses it.
    decimals : int, optional
        By default every digit is kept.
    """
    write_text(path, format_for_path(data, path, decimals), replaces_data=True)


def save_table(data: Instances, path: PathLike, decimals: int | None = None) -> None:
    """Write a table of results as ``save`` does, but never over a data set."""
    write_text(path, format_for_path(data, path, decimals))
