"""StringToNominal and NominalToString."""

from dataclasses import replace

import numpy as np

from pyweka_meta.core.options import Flag, Range
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Ints
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.ranges import resolve_range
from pyweka_meta.data.sparse_matrix import assign_columns, copy_column
from pyweka_meta.filters.base import ColumnwiseTransform, Filter, Transform, replace_columns
from pyweka_meta.serialization.stored import require_valid, stored


@stored("StringsToLabels")
class StringsToLabels(ColumnwiseTransform):
    """Gives each of ``columns`` its nominal attribute. Any other text becomes missing."""

    columns: Ints
    attributes: tuple[Attribute, ...]

    def apply(self, data: Instances) -> Instances:
        attributes, values, converted = list(data.attributes), data.compact_values, {}
        for index, attribute in zip(self.columns.tolist(), self.attributes, strict=True):
            codes = {label: code for code, label in enumerate(attribute.labels)}
            new_codes = np.array(
                [*(codes.get(t, np.nan) for t in attributes[index].labels), np.nan]
            )
            converted[index] = new_codes[np.fmax(copy_column(values, index), -1).astype(int)]
            attributes[index] = attribute
        values = assign_columns(values, converted)
        return replace_columns(data, attributes, values, data.header.class_index)

    def validate_fields(self) -> None:
        require_valid(self.columns.shape == (len(self.attributes),), "one attribute a column")


@stored("LabelsToStrings")
class LabelsToStrings(ColumnwiseTransform):
    """Makes each of ``columns`` a string attribute."""

    columns: Ints

    def apply(self, data: Instances) -> Instances:
        return data.with_string_attributes(self.columns.tolist())


@register_scheme("weka.filters.unsupervised.attribute.StringToNominal")
class StringToNominal(Filter):
    """Makes string attributes nominal, with the first batch's texts in order of appearance."""

    columns = Range("-R", "last", "The string attributes to convert.")
    invert = Flag("-V", "Convert the string attributes outside -R.")

    def build_transform(self, data: Instances) -> Transform:
        listed = sorted(set(resolve_range(self.columns, data.header.names, self.invert)))
        columns = [index for index in listed if data.attributes[index].kind == "string"]
        values, attributes = data.compact_values, []
        for index in columns:
            attribute, column = data.attributes[index], copy_column(values, index)
            texts = (attribute.labels[int(code)] for code in column[~np.isnan(column)].tolist())
            attributes.append(
                replace(attribute, kind="nominal", labels=tuple(dict.fromkeys(texts)))
            )
        return StringsToLabels(np.array(columns, np.int32), tuple(attributes))


@register_scheme("weka.filters.unsupervised.attribute.NominalToString")
class NominalToString(Filter):
    """Makes nominal attributes string attributes that hold their labels' texts."""

    columns = Range("-C", "last", "The nominal attributes to convert.")

    def build_transform(self, data: Instances) -> Transform:
        listed = sorted(set(resolve_range(self.columns, data.header.names)))
        columns = [index for index in listed if data.attributes[index].is_nominal]
        return LabelsToStrings(np.array(columns, np.int32))
