"""Filters that keep a part of the first batch, by position."""

import numpy as np

from pyweka_meta.core.capabilities import ANY_TARGET
from pyweka_meta.core.options import Flag, Integer, Number, Range
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Ints
from pyweka_meta.data.class_check import check_class
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.ranges import resolve_range
from pyweka_meta.data.sampling import shuffle_indices
from pyweka_meta.data.splitting import (
    check_fold_count,
    get_fold,
    split_by_percentage,
    stratify_indices,
)
from pyweka_meta.filters.instance.base import UNWEIGHTED, RowSelector
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.runtime.errors import InputError


@register_scheme("weka.filters.unsupervised.instance.RemovePercentage")
class RemovePercentage(RowSelector):
    """Removes the first rows."""

    capabilities = UNWEIGHTED

    percentage = Number("-P", 50.0, "The percentage of rows to remove.", low=0, high=100)
    invert = Flag("-V", "Keep only those rows instead.")

    def select_rows(self, data: Instances) -> Ints:
        first, rest = split_by_percentage(data, self.percentage, None)
        return first if self.invert else rest


@register_scheme("weka.filters.unsupervised.instance.RemoveRange")
class RemoveRange(RowSelector):
    """Removes the rows at the listed positions."""

    invert = Flag("-V", "Keep only those rows instead.")
    rows = Range("-R", "first-last", "The rows to remove, counted from 1.")

    def select_rows(self, data: Instances) -> Ints:
        if not len(data):
            return data.rows
        try:
            kept = resolve_range(self.rows, [""] * len(data), not self.invert)
        except InputError:
            raise InputError(
                f"RemoveRange: -R must list rows from 1 to {len(data)}, got {self.rows!r}"
            ) from None
        return np.unique(np.array(kept, np.int32))


@register_scheme("weka.filters.unsupervised.instance.RemoveFolds")
class RemoveFolds(RowSelector):
    """Keeps one fold of a cross-validation."""

    capabilities = UNWEIGHTED

    shuffle_seed = Integer("-S", 0, "Seed of the shuffle; 0 does not shuffle.")
    invert = Flag("-V", "Keep all the other folds instead.")
    folds = Integer("-N", 10, "The number of folds.", low=2)
    fold = Integer("-F", 1, "The fold to keep, counted from 1.", low=1)

    def check_options(self) -> None:
        if self.fold > self.folds:
            raise InputError(
                f"{self.name}: -F (fold) must be at most -N ({self.folds}), got {self.fold}"
            )

    def _order_rows(self, data: Instances) -> Ints:
        if self.shuffle_seed > 0:
            return shuffle_indices(data, JavaRandom(self.shuffle_seed))
        return np.arange(len(data), dtype=np.int32)

    def select_rows(self, data: Instances) -> Ints:
        check_fold_count(data, self.folds)
        rest, fold = get_fold(self._order_rows(data), self.folds, self.fold - 1)
        return rest if self.invert else fold


@register_scheme("weka.filters.supervised.instance.StratifiedRemoveFolds")
class StratifiedRemoveFolds(RemoveFolds):
    """Keeps one fold of a stratified cross-validation."""

    def _order_rows(self, data: Instances) -> Ints:
        check_class(self.name, data.header, ANY_TARGET)
        return stratify_indices(data, super()._order_rows(data), self.folds)
