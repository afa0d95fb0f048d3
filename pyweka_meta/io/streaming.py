"""Reads a file for prediction in batches, so that memory does not grow with its rows."""

from collections.abc import Iterator

from pyweka_meta.data.column_roles import ColumnList
from pyweka_meta.data.header import Header
from pyweka_meta.io.input_file import PathLike, iter_utf8_chunks
from pyweka_meta.io.matching import Batch, BatchMatcher
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.parallel import make_blocks

_CHUNK_BYTES = 2**20
_MAX_CELL_COUNT = 2**20


def iter_batches_like(
    path: PathLike,
    model_header: Header,
    id_columns: ColumnList | None = None,
    batch_rows: int = 20_000,
    *,
    header: bool = True,
    keeps_empty_rows: bool = False,
) -> Iterator[Batch]:
    """Yield the rows of a CSV, ARFF or libsvm file, gzipped or not, under a training header.

    Other columns are skipped. So is the class, which is missing in every batch. A file without
    rows yields one empty batch.

    Parameters
    ----------
    path : str or path
    model_header : Header
    id_columns : str or list, optional
        Columns of the file, features or not, to return as they were written.
    batch_rows : int
        The largest number of rows in a batch.
    header : bool
        False if a CSV file has no header row.
    keeps_empty_rows : bool
        Whether a CSV row of empty cells that precedes other rows is a row of missing values.

    Raises
    ------
    InputError
        With the file, the line and the cause, possibly after earlier batches were yielded.
    """
    if batch_rows < 1:
        raise InputError(f"batch_rows must be at least 1, got {batch_rows}")
    matcher = BatchMatcher(
        path,
        model_header,
        id_columns,
        has_header=header,
        max_cell_count=_MAX_CELL_COUNT,
        keeps_empty_rows=keeps_empty_rows,
    )
    has_rows = False
    for batch in matcher.iter_batches(iter_utf8_chunks(path, _CHUNK_BYTES)):
        for rows in make_blocks(len(batch.data), batch_rows) if len(batch.data) else ():
            has_rows = True
            id_cells = [cells[rows] for cells in batch.id_cells]
            yield Batch(batch.data.take(rows), id_cells, batch.id_names)
    if not has_rows:
        yield batch
