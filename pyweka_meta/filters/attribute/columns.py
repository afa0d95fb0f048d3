"""Filters that reorder or insert attributes, or choose the class."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from pyweka_meta.core.options import Choice, Number, Option, Range, Text
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.attribute import Attribute, Kind
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.ranges import resolve_range
from pyweka_meta.data.sparse_matrix import (
    insert_column,
)
from pyweka_meta.filters.attribute.remove import SelectColumns
from pyweka_meta.filters.base import (
    ColumnSet,
    ColumnwiseTransform,
    Filter,
    Position,
    Transform,
    replace_columns,
    resolve_position,
)
from pyweka_meta.formatting.quoting import escape_text, unescape_text
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.serialization.stored import stored
lazy from pyweka_meta.formatting.dates import format_date

_KIND_OF_TYPE: dict[str, Kind] = {
    "NUM": "numeric",
    "NOM": "nominal",
    "STR": "string",
    "DAT": "date",
}
_DEFAULT_DATE_FORMAT = "yyyy-MM-dd'T'HH:mm:ss"


@stored("CopyColumns")
class CopyColumns(SelectColumns):
    """Keeps ``columns``, which may repeat, and appends each copy's number to its name."""

    def apply(self, data: Instances) -> Instances:
        selected, attributes = super().apply(data), []
        copy_counts: Counter[int] = Counter()
        for column, attribute in zip(self.columns, selected.attributes, strict=True):
            copy_counts[column] += 1
            attributes.append(replace(attribute, name=f"{attribute.name}_{copy_counts[column]}"))
        return replace_columns(
            data, attributes, selected.compact_values, selected.header.class_index
        )


@register_scheme("weka.filters.unsupervised.attribute.Reorder")
class Reorder(Filter):
    """Keeps the listed attributes, in the listed order."""

    attributes = Range("-R", "first-last", "The attributes. A range such as last-3 runs downwards.")

    def check_options(self) -> None:
        if not self.attributes:
            raise InputError("Reorder: -R (attributes) must list at least one attribute")

    def _resolve_item(self, item: str, names: tuple[str, ...]) -> list[int]:
        indices = resolve_range(item, names)
        is_descending = (
            len(indices) > 1 and resolve_range(item.partition("-")[0], names) != indices[:1]
        )
        return indices[::-1] if is_descending else indices

    def build_transform(self, data: Instances) -> Transform:
        items, names = self.attributes.split(","), data.header.names
        columns = tuple(index for item in items for index in self._resolve_item(item, names))
        if columns.count(data.header.class_index) > 1:
            raise InputError(f"Reorder: -R {self.attributes} lists the class more than once")
        return CopyColumns(columns) if len(set(columns)) < len(columns) else SelectColumns(columns)


@stored("AssignClass")
class AssignClass(ColumnwiseTransform):
    """Makes the attribute at ``class_index`` the class."""

    class_index: int | None

    def apply(self, data: Instances) -> Instances:
        return data.with_class(self.class_index)


@register_scheme("weka.filters.unsupervised.attribute.ClassAssigner")
class ClassAssigner(Filter):
    """Chooses the class for the later filters of a MultiFilter."""

    position = Position("-C", "last", "The class; 0 for none.")

    def check_options(self) -> None:
        if self.position == "1":
            vars(self)["position"] = "first"

    def build_transform(self, data: Instances) -> Transform:
        if self.position == "0":
            return AssignClass(None)
        return AssignClass(resolve_position(self.position, data.header.names))


@stored("InsertColumn")
class InsertColumn(Transform):
    """Inserts ``attribute`` at ``index``, with missing values."""

    attribute: Attribute
    index: int

    def insert_values(self, data: Instances, values: Floats | float) -> Instances:
        attributes, class_index = list(data.attributes), data.header.class_index
        attributes.insert(self.index, self.attribute)
        if class_index is not None and class_index >= self.index:
            class_index += 1
        matrix = insert_column(data.compact_values, self.index, np.full(len(data), values, float))
        return replace_columns(data, attributes, matrix, class_index)

    def apply(self, data: Instances) -> Instances:
        return self.insert_values(data, np.nan)

    def find_source_columns(self, columns: ColumnSet) -> ColumnSet:
        if columns is None:
            return None
        return frozenset(column - (column > self.index) for column in columns - {self.index})


@stored("InsertRowNumbers")
class InsertRowNumbers(InsertColumn):
    """Inserts the row numbers, counting from ``first_number``."""

    first_number: int

    def apply(self, data: Instances) -> Instances:
        return self.insert_values(data, np.arange(len(data), dtype=float) + self.first_number)

    def apply_to_queries(self, data: Instances) -> Instances:
        return self.insert_values(data, self.first_number)


def _find_output_index(position: str, data: Instances) -> int:
    return resolve_position(position, (*data.header.names, ""))


@register_scheme("weka.filters.unsupervised.attribute.AddID")
class AddID(Filter):
    """Inserts an attribute that numbers the rows from 1. A second batch continues the count."""

    position = Position("-C", "first", "The new attribute's position in the output.")
    attribute_name = Text("-N", "ID", "The new attribute's name.")

    def filter_first_batch(self, data: Instances) -> tuple[Transform, Instances]:
        index = _find_output_index(self.position, data)
        numbering = InsertRowNumbers(Attribute(self.attribute_name), index, first_number=1)
        return replace(numbering, first_number=len(data) + 1), numbering.apply(data)


class _EscapedText(Text):
    def parse_value(self, text: str) -> str:
        return unescape_text(text)

    def format_value(self, value: Any) -> str:
        return escape_text(value)


@register_scheme("weka.filters.unsupervised.attribute.Add")
class Add(Filter):
    """Inserts an attribute whose values are all missing."""

    attribute_type = Choice("-T", "NUM", "The type.", tuple(_KIND_OF_TYPE), omit_default=True)
    attribute_name = _EscapedText("-N", "unnamed", "The name.")
    labels: Option[str | None] = Option("-L", None, "With -T NOM, the comma-separated labels.")
    date_format = Text("-F", _DEFAULT_DATE_FORMAT, "With -T DAT, the pattern.", omit_default=True)
    position = Position("-C", "last", "The position in the output.")
    weight = Number("-W", 1.0, "The attribute's weight.")

    def _split_labels(self) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, (self.labels or "").split(","))))

    def check_options(self) -> None:
        if self.labels is not None and self.attribute_type != "NOM":
            raise InputError("Add: -L needs -T NOM")
        if self.date_format != _DEFAULT_DATE_FORMAT and self.attribute_type != "DAT":
            raise InputError("Add: -F needs -T DAT")
        if self.attribute_type == "DAT":
            try:
                format_date(0, self.date_format)
            except ValueError as error:
                raise InputError(f"Add: -F must be a date pattern, but {error}") from None
        labels = self._split_labels()
        if len(set(labels)) < len(labels):
            raise InputError(f"Add: -L must not repeat a label, got {self.labels!r}")
        if self.attribute_type == "NOM":
            vars(self)["labels"] = ",".join(labels)

    def format_relation_suffix(self, header: Header) -> str:
        return Filter.format_relation_suffix(self.with_options(date_format=None), header)

    def build_transform(self, data: Instances) -> Transform:
        kind = _KIND_OF_TYPE[self.attribute_type]
        date_format = self.date_format if kind == "date" else ""
        attribute = Attribute(
            self.attribute_name, kind, self._split_labels(), date_format, weight=self.weight
        )
        return InsertColumn(attribute, _find_output_index(self.position, data))
