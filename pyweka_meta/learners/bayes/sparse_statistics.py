"""NaiveBayes's statistics from a sparse table, equal to those of the dense table in every bit."""

from dataclasses import replace

import numpy as np

from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sparse_matrix import Offsets, SparseMatrix, to_offsets
from pyweka_meta.data.table import SparseTable
from pyweka_meta.kernels.naive_bayes import accumulate_statistics


def _get_value_indices(table: SparseTable) -> tuple[SparseMatrix, np.ndarray]:
    """Return each entry's index among the table's distinct values, and each such value's column."""
    return table.cache.get_or_compute("value indices", lambda: _index_distinct_values(table))


def _index_distinct_values(table: SparseTable) -> tuple[SparseMatrix, np.ndarray]:
    ranks, matrix = table.sparse_ranks, table.matrix
    indices = (ranks.starts[matrix.columns] + ranks.entry_codes).astype(float)
    indices[np.isnan(matrix.values)] = ranks.starts[-1]
    columns = np.repeat(np.arange(matrix.column_count), np.diff(ranks.starts))
    return replace(matrix, values=indices), columns


def compute_sparse_precisions(table: SparseTable, rows: np.ndarray, default: float) -> Floats:
    """Return each feature's mean difference between consecutive distinct values in ``rows``."""
    ranks, width = table.sparse_ranks, len(table.arity)
    index_matrix, value_columns = _get_value_indices(table)
    entries = index_matrix.take(rows, 0)
    is_present = np.zeros(len(ranks.distinct), bool)
    is_present[entries.values.astype(np.intp)] = True
    is_present[(ranks.starts[:-1] + ranks.zero_codes)[entries.has_zeros]] = True
    present = np.flatnonzero(is_present[:-1])
    columns = value_columns[present]
    pairs = np.flatnonzero(columns[1:] == columns[:-1])
    differences = ranks.distinct[present[pairs + 1]] - ranks.distinct[present[pairs]]
    counts = np.bincount(columns[pairs], minlength=width) * (table.arity == 0)
    totals = np.bincount(columns[pairs], differences, width)
    return np.divide(totals, counts, out=np.full(width, default), where=counts > 0)


def collect_sparse_kernels(
    data: Instances, table: SparseTable, precisions: Floats
) -> tuple[Offsets, Floats, Floats]:
    """Return the result of ``collect_kernels``. Row weights must be integers, whose sums are exact."""
    ranks, class_count = table.sparse_ranks, data.class_count
    entries = _get_value_indices(table)[0].take(data.rows, 0)
    rows, group_count = entries.entry_rows, len(precisions) * class_count
    # A group is one class in one column. Each gets an entry for its zeros.
    groups = entries.columns.astype(np.int64) * class_count + data.class_indices[rows]
    zero_weights = np.tile(data.sum_class_weights(), len(precisions))
    zero_weights -= np.bincount(groups, data.weights[rows], group_count)
    zero_indices = np.repeat(ranks.starts[:-1] + ranks.zero_codes, class_count)
    groups = np.concatenate([np.arange(group_count), groups])
    indices = np.concatenate([zero_indices, entries.values.astype(np.int64)])
    weights = np.concatenate([zero_weights, data.weights[rows]])
    is_numeric = np.repeat(table.arity == 0, class_count)
    used = np.flatnonzero((weights > 0) & (indices < ranks.starts[-1]) & is_numeric[groups])
    order = used[(groups[used] * len(ranks.distinct) + indices[used]).argsort(kind="stable")]
    groups = groups[order]
    steps = np.rint(ranks.distinct[indices[order]] / np.repeat(precisions, class_count)[groups])
    is_first = np.ones(len(order), bool)
    is_first[1:] = (groups[1:] != groups[:-1]) | (steps[1:] != steps[:-1])
    starts = to_offsets(np.bincount(groups[is_first], minlength=group_count))
    return starts, steps[is_first], np.bincount(is_first.cumsum() - 1, weights[order]).astype(float)


def accumulate_sparse_statistics(data: Instances, precisions: Floats) -> tuple[Floats, Floats]:
    """Return the result of ``accumulate_statistics``."""
    matrix, table, shape = data.sparse_features, data.table, (data.class_count, len(precisions))
    rows, steps = matrix.entry_rows, precisions[matrix.columns]
    values, weights = np.rint(matrix.values / steps) * steps, data.weights[rows]
    cells = data.class_indices[rows].astype(np.intp) * shape[1] + matrix.columns
    moments = np.empty((*shape, 3))
    moments[..., 0] = data.sum_class_weights()[:, None]
    moments[..., 1] = np.bincount(cells, values * weights, np.prod(shape)).reshape(shape)
    moments[..., 2] = np.bincount(cells, values * values * weights, np.prod(shape)).reshape(shape)
    # In these columns the weight of the zeros is needed, and a subtraction would round otherwise.
    dense_columns = np.flatnonzero((table.arity > 0) | table.has_missing)
    label_counts = [np.empty((0, data.class_count))]
    for columns, block in matrix.iter_dense_columns(dense_columns):
        counts, moments[:, columns] = accumulate_statistics(
            block,
            np.arange(len(data), dtype=np.int32),
            data.class_indices,
            data.weights,
            data.class_count,
            to_offsets(table.arity[columns]).astype(np.int32),
            precisions[columns],
        )
        label_counts.append(counts)
    return np.concatenate(label_counts), moments
