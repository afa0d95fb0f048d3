"""ReplaceMissingValues."""

import numpy as np

from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.filters.base import (
    AttributeFilter,
    ColumnwiseTransform,
    Transform,
    replace_columns,
)
from pyweka_meta.filters.cells import iter_column_blocks, map_values
from pyweka_meta.filters.moments import compute_means_and_modes
from pyweka_meta.serialization.stored import stored


@stored("Fill")
class ImputeColumns(ColumnwiseTransform):
    """Replaces each column's missing values by its entry in ``values``."""

    values: Floats

    def apply(self, data: Instances) -> Instances:
        values = map_values(data, lambda x, columns: np.where(np.isnan(x), self.values[columns], x))
        return replace_columns(data, data.attributes, values, data.header.class_index)

    def restrict_to(self, columns: frozenset[int]) -> Transform:
        is_used = np.isin(np.arange(len(self.values)), list(columns))
        return ImputeColumns(np.where(is_used, self.values, np.nan))


@register_scheme("weka.filters.unsupervised.attribute.ReplaceMissingValues")
class ReplaceMissingValues(AttributeFilter):
    """Replaces missing values by the mean or the mode."""

    def build_transform(self, data: Instances) -> Transform:
        columns = self.list_columns(data.header)
        fill_values = np.full(len(data.attributes), np.nan)
        for block, values in iter_column_blocks(data, columns):
            attributes = [data.attributes[index] for index in block]
            fill_values[block] = compute_means_and_modes(attributes, values, data.weights)
        return ImputeColumns(fill_values)
