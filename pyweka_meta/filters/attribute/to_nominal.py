"""NumericToNominal and NumericToBinary."""

from dataclasses import replace

import numpy as np

from pyweka_meta.core.options import Flag, Range
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sparse_matrix import (
    assign_columns,
    copy_column,
)
from pyweka_meta.filters.base import (
    AttributeFilter,
    ColumnwiseTransform,
    Filter,
    Transform,
    list_numeric_columns,
    replace_columns,
)
from pyweka_meta.filters.cells import map_values
from pyweka_meta.io.cell_text import make_column_formatter
from pyweka_meta.runtime.memory_limit import check_table_size
from pyweka_meta.serialization.stored import stored


def _format_distinct_values(attribute: Attribute, column: Floats) -> tuple[list[str], np.ndarray]:
    """Return the texts of the sorted distinct values, and each row's index, or -1 if missing."""
    is_known, codes = ~np.isnan(column), np.full(len(column), -1)
    distinct, codes[is_known] = np.unique(column[is_known] + 0.0, return_inverse=True)
    return make_column_formatter(attribute, 6, str)(distinct), codes


@stored("AsLabels")
class ConvertToLabels(ColumnwiseTransform):
    """Replaces the numbers in ``columns`` by the labels of ``attributes`` that have their text."""

    columns: tuple[int, ...]
    attributes: tuple[Attribute, ...]

    def apply(self, data: Instances) -> Instances:
        check_table_size(len(data), len(self.columns), "NumericToNominal")
        attributes, matrix, converted = list(data.attributes), data.compact_values, {}
        for column, attribute in zip(self.columns, self.attributes, strict=True):
            texts, codes = _format_distinct_values(attributes[column], copy_column(matrix, column))
            index_of_label = {label: index for index, label in enumerate(attribute.labels)}
            indices = [index_of_label.get(text, np.nan) for text in texts]
            attributes[column] = attribute
            converted[column] = np.array([*indices, np.nan])[codes]
        values = assign_columns(matrix, converted)
        return replace_columns(data, attributes, values, data.header.class_index)

    def restrict_to(self, columns: frozenset[int]) -> Transform:
        attributes = tuple(
            attribute if column in columns else replace(attribute, labels=())
            for column, attribute in zip(self.columns, self.attributes, strict=True)
        )
        return ConvertToLabels(self.columns, attributes)


@stored("Binarize")
class BinarizeColumns(ColumnwiseTransform):
    """Replaces the numbers in ``columns`` by whether they differ from 0."""

    columns: tuple[int, ...]

    def apply(self, data: Instances) -> Instances:
        attributes = list(data.attributes)
        for index in self.columns:
            name, weight = f"{attributes[index].name}_binarized", attributes[index].weight
            attributes[index] = Attribute(name, "nominal", ("0", "1"), weight=weight)
        is_listed = np.isin(np.arange(len(attributes)), self.columns)
        values = map_values(
            data, lambda x, columns: np.where(is_listed[columns], abs(np.sign(x)), x)
        )
        return replace_columns(data, attributes, values, data.header.class_index)


class _NumericConverter(Filter):
    attributes = Range("-R", "first-last", "The attributes to convert.")
    invert = Flag("-V", "Convert the attributes that -R does not list.")


@register_scheme("weka.filters.unsupervised.attribute.NumericToNominal")
class NumericToNominal(_NumericConverter):
    """Makes each value of a numeric attribute a label. It also applies to the class."""

    def build_transform(self, data: Instances) -> Transform:
        columns = list_numeric_columns(data.header, self.attributes, self.invert)
        matrix, attributes = data.compact_values, []
        for index in columns:
            source = data.attributes[index]
            texts, _ = _format_distinct_values(source, copy_column(matrix, index))
            labels = tuple(dict.fromkeys(texts))
            attributes.append(Attribute(source.name, "nominal", labels, weight=source.weight))
        return ConvertToLabels(tuple(columns), tuple(attributes))


@register_scheme("weka.filters.unsupervised.attribute.NumericToBinary")
class NumericToBinary(_NumericConverter, AttributeFilter):
    """Replaces each number by the label 0 if it is zero, and by the label 1 otherwise."""

    def build_transform(self, data: Instances) -> Transform:
        listed = list_numeric_columns(data.header, self.attributes, self.invert)
        return BinarizeColumns(tuple(sorted(set(listed) & set(self.list_columns(data.header)))))
