"""Filters that even out the classes by removing or reweighting rows."""

import numpy as np

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, ANY_TARGET, Capabilities
from pyweka_meta.core.options import Flag, Integer, Number, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.filters.attribute.discretize import Discretize
from pyweka_meta.filters.base import ColumnwiseTransform, Filter, Transform
from pyweka_meta.kernels.java_random import JavaRandom


def _draw_distinct(random: JavaRandom, bound: int, count: int) -> list[int]:
    """Draw integers below ``bound`` until ``count`` different ones have appeared."""
    drawn: dict[int, None] = {}
    while len(drawn) < count:
        drawn |= dict.fromkeys(random.draw_integers(bound, count - len(drawn)).tolist())
    return list(drawn)


@register_scheme("weka.filters.supervised.instance.SpreadSubsample")
class SpreadSubsample(Filter):
    """Draws a sample in which no class is more than some factor larger than the smallest."""

    capabilities = Capabilities(attribute_kinds=ANY_ATTRIBUTE, weights=False)
    changes_rows = True

    max_ratio = Number("-M", 0.0, "That factor: 1 balances the classes, and 0 is no limit.", low=0)
    max_count = Number("-X", 0.0, "The most rows of any class; 0 is no limit.", low=0)
    seed = Seed("-S", 1, "Random seed.")
    adjust_weights = Flag("-W", "Reweight the rows, so that each class keeps its total weight.")

    def check_options(self) -> None:
        vars(self)["max_count"] = float(int(self.max_count))

    def _compute_sizes(self, counts: np.ndarray) -> np.ndarray:
        sizes = counts
        if self.max_ratio and counts.any():
            smallest = np.where(counts > 0, counts, np.inf).argmin()
            sizes = np.minimum(counts, counts[smallest] * self.max_ratio).astype(int)
            sizes[smallest] = counts[smallest]
        return np.minimum(sizes, self.max_count).astype(int) if self.max_count else sizes

    def filter_first_batch(self, data: Instances) -> tuple[Transform, Instances]:
        classes, random = data.class_indices, JavaRandom(self.seed)
        counts = np.bincount(classes + 1, minlength=data.class_count + 1)[1:]
        sizes, weights = self._compute_sizes(counts), data.weights.copy()
        unlabeled, samples = np.flatnonzero(classes < 0), []
        for class_index in np.flatnonzero(counts):
            rows = np.flatnonzero(classes == class_index)
            total_weight = data.weights[rows].sum()
            if self.as_weka and class_index == classes.max():
                # Weka draws rows without a class as if they belonged to the last class.
                rows, unlabeled = np.append(rows, unlabeled), unlabeled[:0]
            if self.adjust_weights and sizes[class_index]:
                weights[rows] = total_weight / sizes[class_index]
            samples.append(rows[_draw_distinct(random, len(rows), sizes[class_index])])
        indices = np.concatenate([*samples, unlabeled])
        return ColumnwiseTransform(), data.with_weights(weights).take(indices)


@register_scheme("weka.filters.supervised.instance.ClassBalancer")
class ClassBalancer(Filter):
    """Reweights the rows, so that all classes have equal weight and the total is unchanged."""

    capabilities = Capabilities(targets=ANY_TARGET, attribute_kinds=ANY_ATTRIBUTE)
    changes_rows = True

    interval_count = Integer(
        "-num-intervals", 10, "Bins of equal width for a numeric class.", low=1, high=10**5
    )

    def _find_strata(self, data: Instances) -> tuple[Ints, int]:
        """Return each row's class or bin, or -1 if it is missing, and their number."""
        if data.header.class_attribute.is_number:
            assert data.header.class_index is not None
            discretize = Discretize(bin_count=self.interval_count, include_class=True)
            data = discretize.run(data.select_attributes([data.header.class_index]))[1]
        return data.class_indices, data.class_count

    def filter_first_batch(self, data: Instances) -> tuple[Transform, Instances]:
        strata, stratum_count = self._find_strata(data)
        if self.as_weka:
            strata = strata.clip(0)
        totals = np.bincount(strata + 1, data.weights, stratum_count + 1)[1:]
        if not totals.any():
            return ColumnwiseTransform(), data
        target = totals.sum() / (stratum_count if self.as_weka else np.count_nonzero(totals))
        weights = target * data.weights / np.where(totals > 0, totals, 1)[strata]
        return ColumnwiseTransform(), data.with_weights(np.where(strata < 0, data.weights, weights))
