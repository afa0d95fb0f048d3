"""Sorts rows by their values, from the ranks that a table computes once."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.table import Table
from pyweka_meta.kernels import sorting

#: A row for each sorted column. An entry has a rank in its high half and a position in its low half.
type SortedEntries = NDArray[np.int64]
type TieOrder = Literal["stable", "weka", "chained"]


def find_numeric_columns(data: Instances) -> Ints:
    """Return the indices of the numeric and date features."""
    return np.flatnonzero(data.table.arity == 0).astype(np.int32)


def sort_columns(data: Instances, columns: Ints, ties: TieOrder = "stable") -> SortedEntries:
    """Sort the rows by each of several features, with missing values last.

    Parameters
    ----------
    data : Instances
    columns : ndarray of shape (lists,)
    ties : {"stable", "weka", "chained"}
        The order of equal values: as given; as Weka's sort leaves them; or as Weka's sort leaves
        them when it starts from the previous column's order.

    Returns
    -------
    ndarray of shape (lists, rows)
    """
    if not len(columns):
        return np.empty((0, len(data)), np.int64)
    codes, _, starts = data.table.ranks
    return sorting.sort_columns(codes, starts, columns, data.rows, ties)


def sort_like_weka(keys: Floats) -> Ints:
    """Return an ascending argsort that orders equal keys as Weka's sort does."""
    zero = np.zeros(1, np.int32)
    codes, _, starts = Table(keys[:, None], zero).ranks
    rows = np.arange(len(keys), dtype=np.int32)
    positions: Ints = sorting.sort_columns(codes, starts, zero, rows, "weka")[0].astype(np.int32)
    return positions


def has_exact_sums(data: Instances) -> bool:
    """Return whether a tree's sums of weights and targets are independent of the row order.

    Missing values divide rows into fractions, so they make the sums inexact.
    """
    if data.table.has_missing.any() or (data.weights != np.floor(data.weights)).any():
        return False
    if data.class_count:
        return True
    return bool((data.y == np.floor(data.y)).all() and data.weights @ data.y**2 < 2**53)
