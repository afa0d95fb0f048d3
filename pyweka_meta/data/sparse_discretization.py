"""Supervised cut points, in time proportional to the entries of a sparse table."""

from itertools import pairwise

import numpy as np

from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sorting import has_exact_sums
from pyweka_meta.data.sparse_matrix import to_offsets
from pyweka_meta.kernels.cuts import find_mdl_cut_points
from pyweka_meta.kernels.gain_criteria import InformationGain
from pyweka_meta.kernels.tree_targets import ClassTargets


def find_sparse_mdl_cuts(data: Instances, columns: Ints) -> list[Floats]:
    """Return ``find_mdl_cuts(data, columns, count_cuts=True)``.

    That criterion depends on weights and distinct values, but not on the number of rows. So the
    rows of one class in which a column is 0 are merged into one row with their total weight.
    """
    data = data.drop_unlabeled()
    matrix, classes = data.sparse_features.take(columns, 1), data.class_indices
    rows, class_count = matrix.entry_rows, data.class_count
    cells = matrix.columns * np.intp(class_count) + classes[rows]

    def sum_zero_rows(weights: Floats) -> Floats:
        """Return the weight of the rows without an entry, by column and then by class."""
        totals = np.tile(np.bincount(classes, weights, class_count), len(columns))
        return (totals - np.bincount(cells, weights[rows], len(totals))).clip(0).astype(float)

    merged = np.flatnonzero(sum_zero_rows(np.ones(len(data))))
    merged_columns, merged_classes = np.divmod(merged, class_count)
    criterion = InformationGain(
        ClassTargets(np.append(classes, merged_classes).astype(np.int32), class_count),
        np.append(data.weights, sum_zero_rows(data.weights)[merged]),
        2,
        has_exact_sums(data),
    )

    is_known = ~np.isnan(matrix.values)
    values = np.append(matrix.values[is_known], np.zeros(len(merged)))
    entry_columns = np.append(matrix.columns[is_known], merged_columns)
    positions = np.append(rows[is_known], len(data) + np.arange(len(merged)))
    order = np.lexsort((values, entry_columns))
    values, positions = values[order], positions[order]
    starts = to_offsets(np.bincount(entry_columns, minlength=len(columns))).tolist()
    cuts = []
    for start, end in pairwise(starts):
        column = values[start:end]
        is_first = np.ones(len(column), bool)
        np.not_equal(column[1:], column[:-1], out=is_first[1:])
        entries = (is_first.cumsum(dtype=np.int64) - 1) << 32 | positions[start:end]
        cuts.append(find_mdl_cut_points(criterion, entries, column[is_first], True, False))
    return cuts
