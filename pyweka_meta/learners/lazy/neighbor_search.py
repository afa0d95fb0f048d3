"""Selects the method that finds each query's neighbors. All methods find the same rows.

1. The rows of a cross-validated table have candidate lists, computed once for all folds.
2. With few dimensions and many rows, a k-d tree proposes the candidates.
3. Otherwise a matrix of lower bounds does. A few queries use an exhaustive scan.
"""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.spatial import KDTree

from pyweka_meta.data.arrays import Bools, Floats, Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.table import Table
from pyweka_meta.kernels.knn_distance import compute_ranges
from pyweka_meta.kernels.knn_search import NeighborSearch
from pyweka_meta.kernels.knn_voting import VoteAccumulator
from pyweka_meta.learners.lazy.distance import EUCLIDEAN, DistanceSettings
from pyweka_meta.learners.lazy.distance_bounds import CoordinateScaler, DistanceBounds
from pyweka_meta.learners.lazy.search_problem import (
    MergedRows,
    SearchProblem,
    link_rows,
    merge_rows,
)
from pyweka_meta.runtime.memory_limit import get_memory_limit
from pyweka_meta.runtime.once_cache import OnceCache
from pyweka_meta.runtime.parallel import make_blocks, map_parallel

#: The lists serve a fold whose ranges include each column's fifth smallest and largest value.
_INNER_RANGE_RANK = 5
#: Up to this many pairs, an exhaustive scan is as fast as computing bounds.
_MAX_SCAN_PAIRS = 4000
#: A table keeps this many indexes for one distance, and drops the oldest.
_MAX_INDEXES = 4


class CandidateLists(NamedTuple):
    """The arguments of ``NeighborSearch.search_lists``.

    List i is ``rows[starts[i]:starts[i + 1]]``, sorted by lower bound. It has every row whose
    bound is within ``radii[i]``. The radius -1 marks a row without a list.
    """

    starts: NDArray[np.int64]
    rows: Ints
    bounds: Floats
    radii: Floats
    #: The bounds hold under ranges between these two.
    outer_ranges: Floats
    inner_ranges: Floats
    #: If not, the bounds are the exact distances under ``outer_ranges``.
    is_squared_bound: bool


def _make_empty_ranges(table: Table) -> Floats:
    return compute_ranges(table.values, np.empty(0, np.int32))


def _is_tree_faster(problem: SearchProblem, row_count: int, query_count: int) -> bool:
    # Importing scipy takes as long as bounding about 400 million pairs.
    min_pairs = 2e6 if "scipy.spatial" in sys.modules else 4e8
    if query_count * row_count < min_pairs or query_count < 200:
        return False
    table, columns = problem.train.table, problem.settings.columns
    is_unsupported = (table.arity > 0) | table.has_missing | problem.query_table.has_missing
    if problem.settings.kind != EUCLIDEAN or not len(columns) or is_unsupported[columns].any():
        return False
    return bool(len(columns) <= np.log2(row_count / (4 * problem.k + 40)))


class CandidateFinder:
    """Answers blocks of queries with a k-d tree or with distance bounds."""

    def __init__(
        self, problem: SearchProblem, query_count: int, inner_ranges: Floats | None = None
    ) -> None:
        self.problem, self.cache = problem, OnceCache()
        # The search adds the other copies of each row.
        self.rows = problem.train.distinct_rows
        minimum, maximum = compute_ranges(problem.query_table.values, problem.query_rows)
        self.outer_ranges = np.array(
            [np.minimum(minimum, problem.minima[-1]), np.maximum(maximum, problem.maxima[-1])]
        )
        if inner_ranges is None:
            inner_ranges = np.array([problem.minima[0], problem.maxima[0]])
        self.inner_ranges = inner_ranges
        self.tree = None
        if _is_tree_faster(problem, len(self.rows), query_count):
            table = problem.train.table
            self.scaler = CoordinateScaler(table, self.rows, problem.settings, self.outer_ranges)
            points = self.scaler.transform(table.values.take(self.rows, 0))
            self.tree = KDTree(points, leafsize=24, compact_nodes=False, balanced_tree=False)
        self.block_size = 1024 if self.tree else self.bounds.block_size

    @property
    def bounds(self) -> DistanceBounds:
        return self.cache.get_or_compute("bounds", self._build_bounds)

    def _build_bounds(self) -> DistanceBounds:
        table, settings = self.problem.train.table, self.problem.settings
        has_missing = table.has_missing | self.problem.query_table.has_missing
        return DistanceBounds(
            table, self.rows, has_missing, settings, self.outer_ranges, self.inner_ranges
        )

    def _search_tree(
        self, search: NeighborSearch, queries: Ints, values: Floats, length: int
    ) -> Ints:
        """Search each query's ``length`` nearest points, and return the unanswered queries."""
        assert self.tree is not None
        length = min(length, len(self.rows))
        distances, indices = self.tree.query(self.scaler.transform(values), length)
        bounds = np.maximum(distances.reshape(-1, length) - 1e-12, 0) ** 2 * self.scaler.unit
        lists = CandidateLists(
            starts=np.arange(len(queries) + 1, dtype=np.int64) * length,
            rows=self.rows[indices.ravel()],
            bounds=bounds.ravel(),
            radii=np.nextafter(bounds[:, -1], -np.inf),
            outer_ranges=self.outer_ranges,
            inner_ranges=_make_empty_ranges(self.problem.train.table),
            is_squared_bound=True,
        )
        list_indices = np.arange(len(queries), dtype=np.int32)
        return np.concatenate(search.search_lists(queries, list_indices, *lists))

    def search_queries(
        self, search: NeighborSearch, problem: SearchProblem, queries: Ints, candidate_count: int
    ) -> None:
        """Answer ``queries`` of ``problem``, whose training rows are among this finder's."""
        if self.tree:
            for surplus in (1, 2 * candidate_count + 16, 16 * candidate_count + 256):
                values = problem.get_query_values(queries)
                queries = self._search_tree(search, queries, values, candidate_count + surplus)
                if not len(queries):
                    return
        for block in make_blocks(len(queries), self.bounds.block_size):
            values = problem.get_query_values(queries[block])
            self.bounds.search_block(search, queries[block], values, candidate_count)


class NeighborIndex(NamedTuple):
    """The candidate lists of a table's rows, for up to ``k`` neighbors."""

    k: int
    is_indexed: Bools
    covers_table: bool
    lists: CandidateLists
    #: For the queries whose lists are too short.
    finder: CandidateFinder


def get_indexes(table: Table, settings: DistanceSettings) -> list[NeighborIndex]:
    """Return the table's mutable list of indexes for one distance."""
    key = "neighbors", settings.columns.tobytes(), settings.kind, settings.normalize
    return table.cache.get_or_compute(key, list)


def _find_index(train: MergedRows, settings: DistanceSettings, k: int) -> NeighborIndex | None:
    for index in get_indexes(train.table, settings):
        if index.k >= k and (index.covers_table or index.is_indexed[train.rows].all()):
            return index
    return None


def _compute_inner_ranges(table: Table, rows: Ints, columns: Ints) -> Floats:
    inner_ranges = _make_empty_ranges(table)
    for column in columns:
        values = table.values[rows, column]
        known = np.sort(values[~np.isnan(values)])
        if len(known) >= _INNER_RANGE_RANK:
            inner_ranges[:, column] = known[_INNER_RANGE_RANK - 1], known[-_INNER_RANGE_RANK]
    return inner_ranges


def build_neighbor_index(data: Instances, settings: DistanceSettings, k: int) -> None:
    """List each row's nearest rows once, for all folds and bags of dense ``data``."""
    if data.has_sparse_table:
        return
    table, columns, merged = data.table, settings.columns, merge_rows(data, settings.columns)
    if _find_index(merged, settings, k):
        return
    rows, length = merged.distinct_rows, 2 * k + 14
    columns_with_missing = columns[(table.has_missing & (table.arity == 0))[columns]]
    # The distance to a missing number depends on the fold's ranges, so only bounds can be shared.
    rank_by_bounds = len(columns_with_missing) > 0
    is_too_large = 12 * length * len(rows) > get_memory_limit() / 4
    if not len(rows) or is_too_large or (rank_by_bounds and settings.kind != EUCLIDEAN):
        return
    outer_ranges = compute_ranges(table.values, rows)
    inner_ranges = _compute_inner_ranges(table, rows, columns_with_missing)
    problem = SearchProblem(
        train=link_rows(table, rows),
        query_table=table,
        query_rows=rows,
        settings=settings._replace(skip_identical=False),
        minima=outer_ranges[:1],
        maxima=outer_ranges[1:],
        k=length,
        rank_by_bounds=rank_by_bounds,
    )
    finder, capacity = CandidateFinder(problem, len(rows), inner_ranges), 3 * length + 16
    block_size, all_queries = finder.block_size, np.arange(len(rows), dtype=np.int32)

    def list_block(block: slice) -> tuple[NDArray[Any], ...]:
        queries, search = all_queries[block], problem.make_search()
        neighbors = np.empty((block_size, capacity), np.int32)
        bounds = np.empty((block_size, capacity))
        lengths, radii = np.zeros(block_size, np.int32), np.empty(block_size)
        search.set_list_output(neighbors, bounds, lengths, radii)
        finder.search_queries(search, problem, queries, length)
        is_used = np.arange(capacity) < lengths[:, None]
        return neighbors[is_used], bounds[is_used], lengths[: len(queries)], radii[: len(queries)]

    parts = map_parallel(list_block, make_blocks(len(rows), block_size))
    neighbors, bounds, lengths, radii = map(np.concatenate, zip(*parts, strict=True))
    is_indexed = merged.first_positions >= 0
    all_lengths, all_radii = np.zeros(len(is_indexed) + 1, np.int64), np.full(len(is_indexed), -1.0)
    all_lengths[rows + 1], all_radii[rows] = lengths, np.maximum(radii, -0.5)
    lists = CandidateLists(
        starts=all_lengths.cumsum(),
        rows=neighbors,
        bounds=bounds,
        radii=all_radii,
        outer_ranges=outer_ranges,
        inner_ranges=inner_ranges,
        is_squared_bound=rank_by_bounds,
    )
    indexes = get_indexes(table, settings)
    indexes.append(NeighborIndex(k, is_indexed, bool(is_indexed.all()), lists, finder))
    del indexes[:-_MAX_INDEXES]


def search_neighbors(
    problem: SearchProblem, queries: Ints, make_accumulator: Callable[[], VoteAccumulator]
) -> None:
    """Find the neighbors of ``queries``, and pass them to one new accumulator for each block."""
    row_count, candidate_count = len(problem.train.rows), problem.k + problem.hold_out

    def make_search() -> NeighborSearch:
        search = problem.make_search()
        search.set_accumulator(make_accumulator())
        return search

    def search_index(index: NeighborIndex, block: Ints) -> Ints:
        search = make_search()
        too_short, uncovered = search.search_lists(block, problem.query_rows[block], *index.lists)
        if len(too_short) * row_count < _MAX_SCAN_PAIRS:
            search.search_all_rows(too_short)
        else:
            index.finder.search_queries(search, problem, too_short, 2 * candidate_count + 4)
        return uncovered

    shares_table = problem.query_table is problem.train.table
    if shares_table and (index := _find_index(problem.train, problem.settings, problem.k)):
        blocks = make_blocks(len(queries), 200_000 // (problem.k + 20) + 1)
        remaining = map_parallel(lambda block: search_index(index, queries[block]), blocks)
        queries = np.concatenate([queries[:0], *remaining])
    if len(queries) > 6 and len(queries) * row_count > 4 * _MAX_SCAN_PAIRS:
        finder = CandidateFinder(problem, len(queries))

        def search_block(block: slice) -> None:
            finder.search_queries(make_search(), problem, queries[block], candidate_count)

        map_parallel(search_block, make_blocks(len(queries), finder.block_size))
    elif len(queries):
        make_search().search_all_rows(queries)
