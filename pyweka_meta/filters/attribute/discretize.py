"""The two Discretize filters."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, Capabilities
from pyweka_meta.core.options import Flag, Integer, Number, Range
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.discretization import find_mdl_cuts
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.filters.base import (
    AttributeFilter,
    ColumnSet,
    Filter,
    Transform,
    list_numeric_columns,
    replace_columns,
)
from pyweka_meta.formatting.numbers import format_fixed
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.serialization.stored import stored

#: Any two doubles differ within this many decimals.
_MAX_DECIMALS = 400

type _OutputColumn = tuple[int, Attribute | None, Floats | None]


@stored("Bins")
class BinColumns(Transform):
    """Each output column bins a source column, or copies it if its attribute and cuts are None."""

    sources: tuple[int, ...]
    attributes: tuple[Attribute | None, ...]
    cuts: tuple[Floats | None, ...]

    def apply(self, data: Instances) -> Instances:
        columns = data.values.T.take(self.sources, 0)
        for column, cuts in zip(columns, self.cuts, strict=True):
            if cuts is not None:
                np.copyto(column, np.searchsorted(cuts, column), where=~np.isnan(column))
        attributes = [
            attribute or data.attributes[source]
            for source, attribute in zip(self.sources, self.attributes, strict=True)
        ]
        old_index = data.header.class_index
        class_index = None if old_index is None else self.sources.index(old_index)
        return replace_columns(data, attributes, columns.T, class_index)

    def find_source_columns(self, columns: ColumnSet) -> ColumnSet:
        return None if columns is None else frozenset(self.sources[index] for index in columns)

    def restrict_to(self, columns: frozenset[int]) -> Transform:
        attributes, cuts = list(self.attributes), list(self.cuts)
        for index, attribute in enumerate(self.attributes):
            if attribute and index not in columns:
                attributes[index] = Attribute(attribute.name, "nominal", ("'All'",))
                cuts[index] = np.empty(0)
        return BinColumns(self.sources, tuple(attributes), tuple(cuts))


class _Discretizer(Filter):
    binary = Flag("-D", "Make one two-valued attribute for each cut.", rank=-2)
    bin_numbers = Flag("-Y", "Label the bins by number, not by their bounds.", rank=-2)
    invert = Flag("-V", "Bin the attributes that -R does not list.", rank=-1)
    attributes = Range("-R", "first-last", "The attributes to bin.")
    precision = Integer(
        "-precision",
        6,
        "Decimals in the labels; more are used if labels would repeat.",
        low=0,
        high=30,
    )
    spread_weight = Flag(
        "-spread-attribute-weight", "With -D, divide an attribute's weight among its cuts."
    )

    def _format_labels(self, cuts: Floats) -> tuple[str, ...]:
        if not len(cuts):
            return ("'All'",)
        if self.bin_numbers:
            return tuple(f"'B{index + 1}of{len(cuts) + 1}'" for index in range(len(cuts) + 1))
        for decimals in range(self.precision, _MAX_DECIMALS):
            bounds = ["-inf", *(format_fixed(cut, decimals) for cut in cuts)]
            labels = [f"'({low}-{high}]'" for low, high in pairwise(bounds)]
            if len(set(labels)) == len(labels):
                break
        return (*labels, f"'({bounds[-1]}-inf)'")

    def _iterate_columns(self, header: Header, cuts: dict[int, Floats]) -> Iterator[_OutputColumn]:
        for source, attribute in enumerate(header.attributes):
            name, weight = attribute.name, attribute.weight
            if source not in cuts:
                yield source, None, None
            elif self.binary and len(cuts[source]) and source != header.class_index:
                weight /= len(cuts[source]) if self.spread_weight else 1
                for number, cut in enumerate(cuts[source][:, None], 1):
                    labels = self._format_labels(cut)
                    binary = Attribute(f"{name}_{number}", "nominal", labels, weight=weight)
                    yield source, binary, cut
            else:
                labels = self._format_labels(cuts[source])
                yield source, Attribute(name, "nominal", labels, weight=weight), cuts[source]

    def _make_transform(self, header: Header, cuts: dict[int, Floats]) -> BinColumns:
        return BinColumns(*zip(*self._iterate_columns(header, cuts), strict=True))


@register_scheme("weka.filters.supervised.attribute.Discretize")
class SupervisedDiscretize(_Discretizer):
    """Bins numbers by the minimum description length of the class (Fayyad and Irani, 1993)."""

    capabilities = Capabilities(attribute_kinds=ANY_ATTRIBUTE)

    count_cuts = Flag("-E", "Penalize a cut by the number of possible cuts, not of rows.", rank=-1)
    kononenko = Flag("-K", "Accept a cut by Kononenko's description length.", rank=-1)

    def build_transform(self, data: Instances) -> Transform:
        columns = list_numeric_columns(data.header, self.attributes, self.invert)
        features = np.array(data.header.to_feature_indices(columns), np.int32)
        cuts = find_mdl_cuts(data, features, self.count_cuts, self.kononenko)
        return self._make_transform(data.header, dict(zip(columns, cuts, strict=True)))


@register_scheme("weka.filters.unsupervised.attribute.Discretize")
class Discretize(_Discretizer, AttributeFilter):
    """Bins numbers by equal width or equal frequency."""

    equal_frequency = Flag("-F", "Give the bins equal weight, not equal width.", rank=-1)
    optimise = Flag(
        "-O", "Choose the number of bins, up to -B, by leave-one-out likelihood.", rank=-1
    )
    bin_count = Integer("-B", 10, "The number of bins.", high=10**5)
    bin_weight = Number("-M", -1.0, "With -F, the target weight of a bin, instead of -B.")

    def check_options(self) -> None:
        if self.equal_frequency and self.optimise:
            raise InputError("Discretize: -O cannot be combined with -F")

    def build_transform(self, data: Instances) -> Transform:
        header, values, cuts = data.header, data.values, {}
        find_cuts = self._find_frequency_cuts if self.equal_frequency else self._find_width_cuts
        listed = list_numeric_columns(header, self.attributes, self.invert)
        for index in set(listed) & set(self.list_columns(header)):
            is_known = np.isfinite(values[:, index])
            cuts[index] = np.empty(0)
            if is_known.any():
                cuts[index] = np.unique(find_cuts(values[is_known, index], data.weights[is_known]))
        return self._make_transform(header, cuts)

    def _find_width_cuts(self, values: Floats, weights: Floats) -> Floats:
        low, span = values.min(), np.ptp(values)
        if not 0 < span < np.inf or self.bin_count < 2:
            return np.empty(0)

        def compute_loss(bin_count: int) -> float:
            width = span / bin_count
            bins = np.searchsorted(low + np.arange(1, bin_count + 1) * width, values)
            bin_weights = np.bincount(bins, weights, bin_count + 1)[:bin_count]
            if bin_weights.min() < 2:
                return np.inf
            return float(-np.sum(bin_weights * np.log((bin_weights - 1) / width)))

        bin_count = self.bin_count
        if self.optimise:
            bin_count = min(range(1, self.bin_count + 1), key=compute_loss)
        width = span / (self.bin_count if self.as_weka else bin_count)
        cuts: Floats = low + width * np.arange(1, bin_count)
        return cuts

    def _find_frequency_cuts(self, values: Floats, weights: Floats) -> Floats:
        distinct, codes = np.unique(values, return_inverse=True)
        # The weight below each boundary between two distinct values.
        *weights_below, total = np.cumsum(np.bincount(codes, weights)).tolist()
        if self.bin_weight > 0:
            cut_count, target = int(total / self.bin_weight), self.bin_weight
        else:
            cut_count, target = self.bin_count - 1, total / max(self.bin_count, 1)
        boundaries: list[int] = []
        binned_weight, candidate = 0.0, -1
        for boundary, weight_below in enumerate(weights_below):
            if weight_below - binned_weight < target:
                candidate = boundary
            elif len(boundaries) < cut_count:
                shortfall = target - (weights_below[candidate] - binned_weight)
                if candidate >= 0 and shortfall < weight_below - binned_weight - target:
                    boundaries.append(candidate)
                    candidate = boundary
                else:
                    boundaries.append(boundary)
                    candidate = -1
                binned_weight = weights_below[boundaries[-1]]
                target = (total - binned_weight) / (cut_count + 1 - len(boundaries))
        if len(boundaries) < cut_count and candidate >= 0:
            boundaries.append(candidate)
        midpoints: Floats = (distinct[:-1] + distinct[1:]) / 2
        return midpoints[boundaries]
