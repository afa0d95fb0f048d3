"""Nearest neighbor search in a sparse table, with the results of the dense search."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.sparse_matrix import SparseMatrix
from pyweka_meta.kernels.knn_distance import DistanceCalculator
from pyweka_meta.kernels.knn_sparse import SparseNeighborSearch, SparseRows
from pyweka_meta.kernels.knn_voting import VoteAccumulator
from pyweka_meta.learners.lazy.distance import DistanceSettings
from pyweka_meta.runtime.parallel import make_blocks, map_parallel

_BLOCK_SIZE = 1000


def _to_kernel_rows(matrix: SparseMatrix) -> SparseRows:
    return SparseRows(matrix.values, matrix.columns, matrix.row_starts)


class SparseProblem(NamedTuple):
    """The training rows, and how to compare a query with them."""

    train: SparseMatrix
    arity: Ints
    settings: DistanceSettings
    #: Each attribute's minimum and maximum, shape (2, features).
    ranges: Floats
    k: int

    def _make_calculator(self) -> DistanceCalculator:
        """Return a calculator that holds the scales of the columns, and no rows."""
        no_values, no_rows = np.empty((0, 0)), np.empty(0, np.int32)
        return DistanceCalculator(
            no_values,
            no_rows,
            no_values,
            no_rows,
            arity=self.arity,
            columns=self.settings.columns,
            distance_kind=self.settings.kind,
            normalize=self.settings.normalize,
            minima=self.ranges[:1],
            maxima=self.ranges[1:],
            scaled_values=None,
        )

    def search_neighbors(
        self, queries: SparseMatrix | None, make_accumulator: Callable[[], VoteAccumulator]
    ) -> None:
        """Pass the neighbors of ``queries``, or else of each held-out row, to accumulators."""
        searched = self.train if queries is None else queries
        rows, columns = _to_kernel_rows(self.train), _to_kernel_rows(self.train.transposed)
        indices = np.arange(len(searched), dtype=np.int32)

        def search_block(block: slice) -> None:
            search = SparseNeighborSearch(
                self._make_calculator(),
                rows,
                columns,
                _to_kernel_rows(searched),
                k=self.k,
                skip_identical=self.settings.skip_identical,
                hold_out=queries is None,
            )
            search.search_rows(indices[block], make_accumulator())

        map_parallel(search_block, make_blocks(len(searched), _BLOCK_SIZE))
