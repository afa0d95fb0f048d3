"""Normalize, Standardize and Center."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pyweka_meta.core.model import MAX_MAGNITUDE
from pyweka_meta.core.options import Number
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances
from pyweka_meta.filters.base import (
    AttributeFilter,
    ColumnwiseTransform,
    Transform,
    replace_columns,
)
from pyweka_meta.filters.cells import iter_column_blocks, map_values
from pyweka_meta.filters.moments import (
    compute_extremes,
    compute_weighted_moments,
)
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.serialization.stored import stored


@stored("Rescale")
class RescaleColumns(ColumnwiseTransform):
    """Computes ``(x - shift) / divisor * factor + offset`` in ``columns``."""

    columns: Ints
    shift: Floats
    divisor: Floats
    factor: Floats
    offset: Floats
    #: A scaled date would be written as a day in 1970, so it stays a date only under as_weka.
    keeps_dates: bool = True

    def apply(self, data: Instances) -> Instances:
        # These defaults leave the other columns unchanged, even a negative zero.
        parameters = np.tile([[0.0], [1.0], [1.0], [-0.0]], len(data.attributes))
        parameters[:, self.columns] = self.shift, self.divisor, self.factor, self.offset

        def rescale_values(values: Floats, columns: np.ndarray) -> Floats:
            shift, divisor, factor, offset = parameters[:, columns]
            rescaled: Floats = (values - shift) / divisor * factor + offset
            return rescaled

        values, attributes = map_values(data, rescale_values), list(data.attributes)
        for index in () if self.keeps_dates else self.columns.tolist():
            if attributes[index].kind == "date":
                attributes[index] = Attribute(
                    attributes[index].name, weight=attributes[index].weight
                )
        return replace_columns(data, attributes, values, data.header.class_index)

    def restrict_to(self, columns: frozenset[int]) -> Transform:
        is_used = np.isin(self.columns, list(columns))
        return replace(
            self, shift=np.where(is_used, self.shift, 0), divisor=np.where(is_used, self.divisor, 1)
        )


class _Scaler(AttributeFilter):
    def _summarize_columns(
        self, data: Instances, summarize: Callable[[Floats], tuple[Floats, Floats]]
    ) -> tuple[Ints, Floats]:
        """Return the numeric columns to scale, and two statistics of each."""
        columns = [i for i in self.list_columns(data.header) if data.attributes[i].is_number]
        statistics = np.empty((2, len(data.attributes)))
        for block, values in iter_column_blocks(data, columns):
            if (is_oversized := np.any(np.abs(values) > MAX_MAGNITUDE, 0)).any():
                name = data.attributes[block[is_oversized.argmax()]].name
                raise InputError(
                    f"{self.name}: attribute {name} holds infinity or a value beyond "
                    f"{MAX_MAGNITUDE:g}"
                )
            statistics[:, block] = summarize(values)
        return np.array(columns, np.int32), statistics.take(np.array(columns, int), 1)

    def _compute_moments(self, data: Instances) -> tuple[Ints, Floats]:
        return self._summarize_columns(data, lambda x: compute_weighted_moments(x, data.weights))

    def _make_transform(self, columns: Ints, shift: Floats, divisor: Floats) -> RescaleColumns:
        factor, offset = np.ones(len(columns)), np.zeros(len(columns))
        divisor = np.where(divisor > 0, divisor, 1)
        return RescaleColumns(columns, shift, divisor, factor, offset, keeps_dates=self.as_weka)


@register_scheme("weka.filters.unsupervised.attribute.Normalize")
class Normalize(_Scaler):
    """Scales each numeric attribute to the range T to T + S."""

    scale = Number("-S", 1.0, "The width of the range.")
    translation = Number("-T", 0.0, "The start of the range.")

    def build_transform(self, data: Instances) -> Transform:
        columns, (minima, maxima) = self._summarize_columns(data, compute_extremes)
        varies = maxima > minima
        return replace(
            self._make_transform(columns, np.where(varies, minima, 0), maxima - minima),
            factor=varies * self.scale,
            offset=np.where(varies | (not self.as_weka), self.translation, 0),
        )


@register_scheme("weka.filters.unsupervised.attribute.Standardize")
class Standardize(_Scaler):
    """Gives each numeric attribute the mean 0 and the standard deviation 1."""

    def build_transform(self, data: Instances) -> Transform:
        columns, (means, deviations) = self._compute_moments(data)
        return self._make_transform(columns, means, deviations)


@register_scheme("weka.filters.unsupervised.attribute.Center")
class Center(_Scaler):
    """Gives each numeric attribute the mean 0."""

    def build_transform(self, data: Instances) -> Transform:
        columns, (means, _) = self._compute_moments(data)
        return self._make_transform(columns, means, np.ones(len(columns)))
