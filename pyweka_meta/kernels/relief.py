"""ReliefF's neighbor search and its sums of differences.

``columns`` has shape (features, rows). A numeric column is scaled to [0, 1], and has the entry -1
in ``missing_differences``. A nominal column's entry is its difference where a value is missing.
"""

import cython
import numpy as np
from cython.cimports.libc.math import fabs, isnan
from cython.cimports.pyweka_meta.kernels.sorting import get_position, pack_entry, sort_like_weka


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _compute_difference(
    probe: cython.double, value: cython.double, missing_difference: cython.double
) -> cython.double:
    if not (isnan(probe) or isnan(value)):
        return fabs(probe - value) if missing_difference < 0 else probe != value
    if missing_difference >= 0:
        return missing_difference
    known: cython.double = value if isnan(probe) else probe
    return 1 if isnan(known) else max(known, 1 - known)


@cython.final
@cython.cclass
class ReliefSearch:
    """Finds each probe row's nearest rows in every group, and sums the differences to them."""

    columns: cython.const[cython.double][:, ::1]
    missing_differences: cython.const[cython.double][::1]
    has_missing: cython.uchar[::1]
    #: The rows in which each column is not 0 are ``nonzero_rows[starts[j]:starts[j + 1]]``.
    #: The list is omitted for a dense column.
    nonzero_rows: cython.int[::1]
    starts: cython.longlong[::1]
    is_sparse: cython.uchar[::1]

    def __init__(self, columns: np.ndarray, missing_differences: np.ndarray) -> None:
        self.columns, self.missing_differences = columns, missing_differences
        self.has_missing = np.isnan(columns).any(1).view(np.uint8)
        is_nonzero = columns != 0
        is_sparse = 4 * is_nonzero.sum(1) < columns.shape[1]
        is_nonzero[~is_sparse] = False
        self.nonzero_rows = np.nonzero(is_nonzero)[1].astype(np.int32)
        self.starts = np.append(0, is_nonzero.sum(1).cumsum()).astype(np.int64)
        self.is_sparse = is_sparse.view(np.uint8)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _compute_distances(self, probe_row: cython.int, distances: cython.p_double) -> cython.void:
        row_count: cython.Py_ssize_t = self.columns.shape[1]
        row: cython.Py_ssize_t
        for row in range(row_count):
            distances[row] = 0
        for feature in range(self.columns.shape[0]):
            values: cython.p_const_double = cython.address(self.columns[feature, 0])
            probe: cython.double = values[probe_row]
            missing_difference: cython.double = self.missing_differences[feature]
            if probe == 0 and self.is_sparse[feature]:
                for entry in range(self.starts[feature], self.starts[feature + 1]):
                    row = self.nonzero_rows[entry]
                    distances[row] += _compute_difference(0, values[row], missing_difference)
            elif self.has_missing[feature]:
                for row in range(row_count):
                    distances[row] += _compute_difference(probe, values[row], missing_difference)
            elif missing_difference < 0:
                # These two loops have no branches, so that the compiler vectorizes them.
                for row in range(row_count):
                    distances[row] += fabs(probe - values[row])
            else:
                for row in range(row_count):
                    distances[row] += 1.0 if probe != values[row] else 0.0

    def find_neighbors(
        self,
        probes: cython.const[cython.int][::1],
        groups: cython.const[cython.int][::1],
        group_count: cython.int,
        k: cython.int,
        sort_by_distance: cython.bint,
    ) -> np.ndarray:
        """Return the neighbors, of shape (probes, groups, k), with -1 in the unused slots.

        A row replaces the first of its group's farthest neighbors, and only if it is nearer.
        """
        result = np.full((probes.shape[0], group_count, k), -1, np.int32)
        neighbors: cython.int[:, :, ::1] = result
        distances: cython.double[::1] = np.empty(self.columns.shape[1])
        sizes: cython.int[::1] = np.empty(group_count, np.int32)
        farthest: cython.int[::1] = np.empty(group_count, np.int32)
        limits: cython.double[::1] = np.empty(group_count)
        entries: cython.longlong[:, ::1] = np.empty((2, k + 1), np.int64)
        row: cython.int
        slot: cython.int
        with cython.nogil:
            for index in range(probes.shape[0]):
                self._compute_distances(probes[index], cython.address(distances[0]))
                sizes[:] = 0
                for row in range(self.columns.shape[1]):
                    group: cython.int = groups[row]
                    if row == probes[index] or (
                        sizes[group] == k and distances[row] >= limits[group]
                    ):
                        continue
                    slots: cython.p_int = cython.address(neighbors[index, group, 0])
                    slots[farthest[group] if sizes[group] == k else sizes[group]] = row
                    sizes[group] = min(sizes[group] + 1, k)
                    if sizes[group] == k:
                        limits[group] = -1
                        for slot in range(k):
                            if distances[slots[slot]] > limits[group]:
                                limits[group], farthest[group] = distances[slots[slot]], slot
                for group in range(group_count if sort_by_distance else 0):
                    _sort_neighbors(
                        cython.address(neighbors[index, group, 0]),
                        sizes[group],
                        cython.address(distances[0]),
                        cython.address(entries[0, 0]),
                        cython.address(entries[1, 0]),
                    )
        return result

    def sum_differences(
        self,
        probes: cython.const[cython.int][::1],
        neighbors: cython.const[cython.int][:, ::1],
        weights: cython.const[cython.double][:, ::1],
    ) -> np.ndarray:
        """Return each feature's weighted sum of differences between probes and their neighbors.

        ``neighbors`` and ``weights`` have shape (probes, slots). A slot of weight 0 is skipped.
        """
        result = np.zeros(self.columns.shape[0])
        totals: cython.double[::1] = result
        with cython.nogil:
            for feature in range(self.columns.shape[0]):
                values: cython.p_const_double = cython.address(self.columns[feature, 0])
                missing_difference: cython.double = self.missing_differences[feature]
                total: cython.double = 0
                for index in range(probes.shape[0]):
                    probe: cython.double = values[probes[index]]
                    for slot in range(neighbors.shape[1]):
                        if weights[index, slot] != 0:
                            total += weights[index, slot] * _compute_difference(
                                probe, values[neighbors[index, slot]], missing_difference
                            )
                totals[feature] = total
        return result


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sort_neighbors(
    rows: cython.p_int,
    count: cython.int,
    distances: cython.p_double,
    entries: cython.p_longlong,
    scratch: cython.p_longlong,
) -> cython.void:
    for slot in range(count):
        rank: cython.int = 0
        for other in range(count):
            rank += distances[rows[other]] < distances[rows[slot]]
        entries[slot] = pack_entry(rank, rows[slot])
    sort_like_weka(entries, scratch, count)
    for slot in range(count):
        rows[slot] = get_position(entries[slot])
