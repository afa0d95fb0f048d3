"""The inputs of a nearest neighbor search."""

from typing import NamedTuple

import numpy as np

from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.table import Table
from pyweka_meta.kernels.knn_distance import DistanceCalculator, find_first_duplicates
from pyweka_meta.kernels.knn_search import NeighborSearch, link_copies
from pyweka_meta.learners.lazy.distance import DistanceSettings

#: Merging fewer duplicates than this, or than an eighth of the rows, costs more than it saves.
_MIN_DUPLICATES = 500


class MergedRows(NamedTuple):
    """Rows of a table, where rows with equal features may have the same index."""

    table: Table
    rows: Ints
    #: The results of ``link_copies``.
    first_positions: Ints
    next_positions: Ints

    @property
    def distinct_rows(self) -> Ints:
        return np.flatnonzero(self.first_positions >= 0).astype(np.int32)


def get_first_duplicates(table: Table, columns: Ints) -> Ints | None:
    """Return each row's first row with equal ``columns``, or None if few rows are duplicates."""
    if len(table.values) <= _MIN_DUPLICATES:
        return None

    def find_duplicates() -> Ints | None:
        first_rows = find_first_duplicates(table.values, columns)
        duplicate_count = np.count_nonzero(first_rows != np.arange(len(first_rows)))
        return first_rows if duplicate_count >= max(_MIN_DUPLICATES, len(first_rows) / 8) else None

    return table.cache.get_or_compute(("duplicates", columns.tobytes()), find_duplicates)


def link_rows(table: Table, rows: Ints) -> MergedRows:
    return MergedRows(table, rows, *link_copies(rows, len(table.values)))


def merge_rows(data: Instances, columns: Ints) -> MergedRows:
    """Return the rows of ``data``, so that a search measures equal rows only once."""

    def merge_duplicates() -> MergedRows:
        first_rows = get_first_duplicates(data.table, columns)
        return link_rows(data.table, data.rows if first_rows is None else first_rows[data.rows])

    return data.row_cache.get_or_compute(("merged rows", columns.tobytes()), merge_duplicates)


class SearchProblem(NamedTuple):
    """Which neighbors to find. A query is an index into ``query_rows``."""

    train: MergedRows
    query_table: Table
    query_rows: Ints
    settings: DistanceSettings
    #: The ranges before a query widens them: one row for all queries, or one for each.
    minima: Floats
    maxima: Floats
    k: int
    #: Whether query i is training row i, which is then not its own neighbor.
    hold_out: bool = False
    #: Whether to rank by lower bounds instead of by distances.
    rank_by_bounds: bool = False
    #: The scaled training rows, if no query widens the ranges.
    scaled_values: Floats | None = None

    def make_calculator(self) -> DistanceCalculator:
        return DistanceCalculator(
            self.train.table.values,
            self.train.rows,
            self.query_table.values,
            self.query_rows,
            arity=self.train.table.arity,
            columns=self.settings.columns,
            distance_kind=self.settings.kind,
            normalize=self.settings.normalize,
            minima=self.minima,
            maxima=self.maxima,
            scaled_values=self.scaled_values,
        )

    def make_search(self) -> NeighborSearch:
        """Return a search for one thread."""
        return NeighborSearch(
            self.make_calculator(),
            self.train.first_positions,
            self.train.next_positions,
            k=self.k,
            skip_identical=self.settings.skip_identical,
            hold_out=self.hold_out,
            rank_by_bounds=self.rank_by_bounds,
        )

    def get_query_values(self, queries: Ints) -> Floats:
        values: Floats = self.query_table.values.take(self.query_rows[queries], 0)
        return values
