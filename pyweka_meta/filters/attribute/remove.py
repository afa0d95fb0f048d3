"""Filters that remove attributes."""

import re
from collections.abc import Iterable

import numpy as np

from pyweka_meta.core.options import Choice, Flag, Number, Range, Text
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.ranges import resolve_range
from pyweka_meta.filters.base import ColumnSet, ColumnwiseTransform, Filter, Transform
from pyweka_meta.filters.cells import iter_column_blocks
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.serialization.stored import stored


@stored("Keep")
class SelectColumns(Transform):
    """Keeps the attributes at ``columns``, in that order."""

    columns: tuple[int, ...]

    def apply(self, data: Instances) -> Instances:
        return data.select_attributes(self.columns)

    def find_source_columns(self, columns: ColumnSet) -> ColumnSet:
        return frozenset(self.columns if columns is None else (self.columns[i] for i in columns))


def select_with_class(header: Header, columns: Iterable[int]) -> SelectColumns:
    """Return the transform that keeps ``columns`` and the class, in their original order."""
    class_columns = () if header.class_index is None else (header.class_index,)
    return SelectColumns(tuple(sorted({*columns, *class_columns})))


def format_run_list(indices: Iterable[int]) -> str:
    """Return 0-based ``indices`` as a range of positions.

    >>> format_run_list([0, 1, 2, 6, 4])
    '1-3,7,5'
    """
    runs: list[list[int]] = []
    for index in indices:
        if runs and runs[-1][1] == index:
            runs[-1][1] = index + 1
        else:
            runs.append([index + 1, index + 1])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)


@register_scheme("weka.filters.unsupervised.attribute.Remove")
class Remove(Filter):
    """Removes the listed attributes."""

    invert = Flag("-V", "Keep only those listed, in the order listed.")
    attributes = Range("-R", "", "The attributes to remove.", omit_default=True)

    def build_transform(self, data: Instances) -> Transform:
        kept = resolve_range(self.attributes, data.header.names, not self.invert)
        if len(set(kept)) < len(kept):
            raise InputError(f"Remove: -R {self.attributes} names an attribute twice")
        if len(kept) == len(data.attributes):
            return ColumnwiseTransform()
        return SelectColumns(tuple(kept))


@register_scheme("weka.filters.unsupervised.attribute.RemoveType")
class RemoveType(Filter):
    """Removes the attributes of one type, except the class."""

    invert = Flag("-V", "Remove those of every other type instead.")
    attribute_type = Choice(
        "-T", "string", "The type.", ("nominal", "numeric", "string", "date", "relational")
    )

    def build_transform(self, data: Instances) -> Transform:
        has_type = np.array([a.kind == self.attribute_type for a in data.attributes])
        return select_with_class(data.header, np.flatnonzero(has_type == self.invert).tolist())


@register_scheme("weka.filters.unsupervised.attribute.RemoveByName")
class RemoveByName(Filter):
    """Removes the attributes whose name matches a regular expression, except the class."""

    expression = Text("-E", "^.*id$", "The regular expression, which must match the whole name.")
    invert = Flag("-V", "Remove those that do not match instead.")

    def check_options(self) -> None:
        try:
            re.compile(self.expression)
        except re.PatternError as error:
            raise InputError(
                f"RemoveByName: -E must be a regular expression, got {self.expression!r} ({error})"
            ) from None

    def _select_columns(self, header: Header) -> SelectColumns:
        matches = np.array([bool(re.fullmatch(self.expression, name)) for name in header.names])
        return select_with_class(header, np.flatnonzero(matches == self.invert).tolist())

    def build_transform(self, data: Instances) -> Transform:
        return self._select_columns(data.header)

    def format_relation_suffix(self, header: Header) -> str:
        kept = self._select_columns(header).columns
        listed = kept if self.invert else sorted(set(range(len(header.attributes))) - set(kept))
        equivalent = Remove(invert=self.invert, attributes=format_run_list(listed))
        return equivalent.format_relation_suffix(header) + super().format_relation_suffix(header)


def _count_distinct_values(values: Floats) -> np.ndarray:
    ordered = np.sort(values, 0)
    counts: np.ndarray = (~np.isnan(ordered[:1])).sum(0) + np.sum(ordered[1:] > ordered[:-1], 0)
    return counts


def find_informative_columns(data: Instances) -> list[int]:
    """Return the features that vary, except nominal ones that are distinct in over 99% of rows."""
    distinct_counts = _count_distinct_values(data.features)
    is_identifier = (data.header.arity > 0) & (100 * distinct_counts > 99 * len(data))
    indices: list[int] = np.flatnonzero((distinct_counts > 1) & ~is_identifier).tolist()
    return indices


@register_scheme("weka.filters.unsupervised.attribute.RemoveUseless")
class RemoveUseless(Filter):
    """Removes constant attributes, and nominal ones that differ in nearly every row."""

    max_distinct_percentage = Number(
        "-M", 99.0, "The greatest percentage of distinct values in a nominal attribute.", low=0
    )

    def check_options(self) -> None:
        if self.as_weka:
            vars(self)["max_distinct_percentage"] = float(int(self.max_distinct_percentage))

    def build_transform(self, data: Instances) -> Transform:
        distinct_counts, known_counts = np.zeros((2, len(data.attributes)))
        for block, values in iter_column_blocks(data, list(range(len(data.attributes)))):
            distinct_counts[block] = _count_distinct_values(values)
            known_counts[block] = (~np.isnan(values)).sum(0)
        percentages = distinct_counts / np.maximum(known_counts, 1) * 100
        is_nominal = np.array([attribute.is_nominal for attribute in data.attributes])
        is_identifier = is_nominal & (percentages > self.max_distinct_percentage)
        is_kept = (distinct_counts > 1) & ~is_identifier
        return select_with_class(data.header, np.flatnonzero(is_kept).tolist())
