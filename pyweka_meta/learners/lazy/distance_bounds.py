"""Lower bounds on squared Euclidean distances, from one single-precision matrix product.

Every term of the distance is written as an inner product: a difference of numbers, a mismatch of
labels, and the difference to a missing number. The bounds hold under any attribute ranges between
an inner and an outer pair, so one matrix serves every fold and every query that widens a range.
"""

import numpy as np
from numpy.typing import NDArray

from pyweka_meta.data.arrays import Bools, Floats, Ints
from pyweka_meta.data.table import Table
from pyweka_meta.kernels.knn_search import NeighborSearch
from pyweka_meta.learners.lazy.distance import DistanceSettings
from pyweka_meta.runtime.parallel import make_blocks

#: An attribute's labels share this many coordinates. A collision only loosens the bound.
_MAX_BUCKETS = 16
_MIN_SPAN = 1e-300


class CoordinateScaler:
    """Centers and scales the numeric columns so that no difference is overestimated."""

    def __init__(
        self, table: Table, rows: Ints, settings: DistanceSettings, outer_ranges: Floats
    ) -> None:
        self.columns = settings.columns[table.arity[settings.columns] == 0]
        minimum, maximum = outer_ranges[:, self.columns]
        span = np.where(maximum > minimum, maximum - minimum, 1.0)
        #: A power of two that divides the bounds, so that they fit in single precision.
        self.unit = 1.0 if settings.normalize else 4.0 ** np.ceil(np.log2(span.max(initial=1)))
        self.scale = span if settings.normalize else np.sqrt(self.unit)
        sample = np.sort(table.values[rows[:: len(rows) // 64 + 1]][:, self.columns], 0)
        median = sample[np.sum(~np.isnan(sample), 0) // 2, np.arange(len(self.columns))]
        self.center = np.where(np.isnan(median), np.where(maximum >= minimum, minimum, 0), median)

    def select_numeric(self, values: Floats) -> Floats:
        return values if len(self.columns) == values.shape[1] else values[:, self.columns]

    def transform(self, values: Floats) -> Floats:
        coordinates: Floats = (self.select_numeric(values) - self.center) / self.scale
        return coordinates


class DistanceBounds:
    """The embedded training rows, whose product with an embedded query gives the bounds.

    An embedding has two entries for the squared norms, the numeric coordinates, two entries for
    each numeric column with missing values, and the buckets of each nominal column.

    Parameters
    ----------
    table, rows
        The distinct training rows.
    has_missing : ndarray of shape (features,)
        Whether a column has a missing value in a training row or a query.
    settings : DistanceSettings
    outer_ranges, inner_ranges : ndarray of shape (2, features)
    """

    def __init__(
        self,
        table: Table,
        rows: Ints,
        has_missing: Bools,
        settings: DistanceSettings,
        outer_ranges: Floats,
        inner_ranges: Floats,
    ) -> None:
        self.rows, self.normalize = rows, settings.normalize
        self.scaler = CoordinateScaler(table, rows, settings, outer_ranges)
        numeric_columns = self.scaler.columns
        #: Indices into the numeric columns.
        self.with_missing = np.flatnonzero(has_missing[numeric_columns])
        self.outer_ranges = outer_ranges[:, numeric_columns[self.with_missing]]
        self.inner_ranges = inner_ranges[:, numeric_columns[self.with_missing]]
        self.nominal_columns = settings.columns[table.arity[settings.columns] > 0]
        bucket_counts = np.minimum(table.arity[self.nominal_columns], _MAX_BUCKETS)
        numeric_width = 2 + len(numeric_columns) + 2 * len(self.with_missing)
        self.bucket_offsets = numeric_width + np.cumsum(bucket_counts) - bucket_counts
        self.width = numeric_width + int(bucket_counts.sum())
        self.rounding_error = (self.width + 8) * 2.0**-22
        self.group_size = 32 if len(rows) > 4000 else 8
        padded_count = -(-len(rows) // self.group_size) * self.group_size
        self.matrix = np.zeros((padded_count, self.width), np.float32)
        self.matrix[len(rows) :, 0] = 1e30
        for block in make_blocks(len(rows), 200_000 // self.width + 1):
            values = table.values.take(rows[block], 0)
            self._write_embedding(values, self.matrix[block][: len(values)], is_query=False)
        min_block_size = 32 if len(rows) < 10_000 else 64
        self.block_size = min(max(2**19 // padded_count, min_block_size), 512)

    def _bound_missing_differences(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the minimum difference from each value to NaN, and from NaN to NaN."""
        (outer_min, outer_max), (inner_min, inner_max) = self.outer_ranges, self.inner_ranges
        if not self.normalize:
            to_missing = np.fmax(np.fmax(inner_max - values, values - inner_min), 0)
            between_missing = np.fmax(inner_max - inner_min, 0)
            return to_missing / self.scaler.scale, between_missing / self.scaler.scale
        with np.errstate(over="ignore"):
            to_minimum = (values - inner_min) / np.maximum(outer_max - inner_min, _MIN_SPAN)
            to_maximum = 1 - (values - outer_min) / np.maximum(inner_max - outer_min, _MIN_SPAN)
        return np.fmax(np.fmax(to_minimum, to_maximum), 0.5), np.ones(len(outer_min))

    def _write_embedding(self, values: Floats, out: NDArray[np.float32], is_query: bool) -> None:
        z, unit = self.scaler.transform(values), self.scaler.unit
        numeric_end, missing_count = 2 + z.shape[1], len(self.with_missing)
        if missing_count:
            is_missing = np.isnan(z[:, self.with_missing])
            z[np.isnan(z)] = 0
            to_missing, between_missing = self._bound_missing_differences(
                self.scaler.select_numeric(values)[:, self.with_missing]
            )
            corrections = np.where(
                is_missing,
                between_missing**2 if is_query else 0,
                to_missing**2 - z[:, self.with_missing] ** 2,
            )
            parts = (corrections, is_missing) if is_query else (is_missing, corrections)
            out[:, numeric_end : numeric_end + 2 * missing_count] = np.hstack(parts)
        squared_norms = np.einsum("ij,ij->i", z, z) * (1 - self.rounding_error)
        if is_query:
            out[:, 0], out[:, 1], out[:, 2:numeric_end] = 1, squared_norms, z
        else:
            # Every nominal column counts as a mismatch, which a shared bucket cancels.
            mismatches = len(self.nominal_columns) / unit
            allowance = 4 * self.rounding_error * (missing_count + mismatches)
            squared_norms += mismatches - allowance - 1e-30
            out[:, 0], out[:, 1], out[:, 2:numeric_end] = squared_norms, 1, -2 * z
        if len(self.nominal_columns):
            codes = values[:, self.nominal_columns]
            buckets = self.bucket_offsets + np.fmax(codes, 0).astype(int) % _MAX_BUCKETS
            np.put_along_axis(out, buckets, ~np.isnan(codes) * (1 if is_query else -1 / unit), 1)

    def search_block(
        self, search: NeighborSearch, queries: Ints, values: Floats, candidate_count: int
    ) -> None:
        """Answer ``queries``, whose features are ``values``.

        ``candidate_count`` estimates how many rows a query needs. It affects only the speed.
        """
        embedded = np.zeros((len(values), self.width), np.float32)
        self._write_embedding(values, embedded, is_query=True)
        bounds = (embedded @ self.matrix.T).reshape(len(queries), self.group_size, -1)
        minima = bounds.min(1)
        if candidate_count > minima.shape[1]:
            limits = np.full(len(queries), np.inf, np.float32)
        elif candidate_count == 1:
            limits = minima.min(1)
        else:
            limits = np.partition(minima, candidate_count - 1, 1)[:, candidate_count - 1].copy()
        search.search_bounds(queries, self.rows, bounds, minima, limits, self.scaler.unit)
