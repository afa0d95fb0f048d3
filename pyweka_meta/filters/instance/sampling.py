"""Filters that shuffle or sample the first batch."""

import warnings

import numpy as np

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, Capabilities
from pyweka_meta.core.options import Flag, Number, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import shuffle_indices
from pyweka_meta.filters.instance.base import UNWEIGHTED, RowSelector
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.runtime.errors import InputError


@register_scheme("weka.filters.unsupervised.instance.Randomize")
class Randomize(RowSelector):
    """Shuffles the rows."""

    seed = Seed("-S", 42, "Random seed.")

    def select_rows(self, data: Instances) -> Ints:
        return shuffle_indices(data, JavaRandom(self.seed))


class _Resampler(RowSelector):
    capabilities = UNWEIGHTED

    seed = Seed("-S", 1, "Random seed.")
    percentage = Number(
        "-Z", 100.0, "The sample's size, as a percentage of the rows.", low=0, high=10**5
    )
    no_replacement = Flag("-no-replacement", "Draw each row at most once.")
    invert = Flag("-V", "With -no-replacement, keep the rows that were not drawn.")

    def check_options(self) -> None:
        if self.invert and not self.no_replacement:
            raise InputError("Resample: -V needs -no-replacement")
        if self.no_replacement and self.percentage > 100:
            raise InputError(
                f"Resample: with -no-replacement, -Z must be at most 100, got {self.percentage:g}"
            )

    def _draw_rows(self, rows: Ints, size: int, random: JavaRandom) -> Ints:
        if not self.no_replacement:
            return rows[random.draw_integers(len(rows), size)]
        if size > len(rows):
            warnings.warn(
                f"Resample: a class has only {len(rows)} of the {size} rows requested", stacklevel=2
            )
        shuffled, undrawn_count = rows.tolist(), max(len(rows) - size, 0)
        for last in range(len(rows) - 1, undrawn_count - 1, -1):
            drawn = random.next_int(last + 1)
            shuffled[last], shuffled[drawn] = shuffled[drawn], shuffled[last]
        kept = shuffled[:undrawn_count] if self.invert else shuffled[undrawn_count:]
        return np.array(kept, np.int32)


@register_scheme("weka.filters.supervised.instance.Resample")
class Resample(_Resampler):
    """Draws a random sample from each class."""

    capabilities = Capabilities(attribute_kinds=ANY_ATTRIBUTE, weights=False)

    bias = Number(
        "-B", 0.0, "0 keeps the class proportions, and 1 makes them equal.", low=0, high=1
    )

    def select_rows(self, data: Instances) -> Ints:
        random, strata = JavaRandom(self.seed), data.class_indices
        # Rows without a class are one more stratum. Weka counts them as the first class.
        strata = np.where(strata < 0, 0 if self.as_weka else data.class_count, strata)
        present, samples = np.unique(strata), [data.rows[:0]]
        for stratum in present:
            rows = np.flatnonzero(strata == stratum).astype(np.int32)
            balanced_size = self.bias * len(data) / len(present)
            size = int(self.percentage / 100 * ((1 - self.bias) * len(rows) + balanced_size))
            samples.append(self._draw_rows(rows, size, random))
        return np.concatenate(samples)


@register_scheme("weka.filters.unsupervised.instance.Resample")
class UnsupervisedResample(_Resampler):
    """Draws a random sample of the rows."""

    def select_rows(self, data: Instances) -> Ints:
        rows = np.arange(len(data), dtype=np.int32)
        if not len(rows):
            return rows
        return self._draw_rows(rows, int(len(data) * self.percentage / 100), JavaRandom(self.seed))
