"""Supervised cut points for numeric features."""

from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sorting import has_exact_sums, sort_columns
from pyweka_meta.kernels.cuts import find_mdl_cut_points
from pyweka_meta.kernels.gain_criteria import InformationGain
from pyweka_meta.kernels.tree_targets import ClassTargets


def find_mdl_cuts(
    data: Instances, columns: Ints, count_cuts: bool = False, kononenko: bool = False
) -> list[Floats]:
    """Discretize features by the minimum description length method (Fayyad and Irani, 1993).

    Parameters
    ----------
    data : Instances
        With a nominal class. Rows without a class are ignored.
    columns : ndarray of shape (n,)
        Indices of numeric features.
    count_cuts : bool
        Charge a cut for the number of possible cuts, instead of for the number of rows.
    kononenko : bool
        Use Kononenko's criterion.

    Returns
    -------
    list of n ndarrays
        Each column's ascending cut points.
    """
    data = data.drop_unlabeled()
    _, distinct, starts = data.table.ranks
    targets = ClassTargets(data.class_indices, data.class_count)
    criterion = InformationGain(targets, data.weights, 2, has_exact_sums(data))
    return [
        find_mdl_cut_points(
            criterion, entries, distinct[starts[j] : starts[j + 1]], count_cuts, kononenko
        )
        for j, entries in zip(columns, sort_columns(data, columns), strict=True)
    ]
