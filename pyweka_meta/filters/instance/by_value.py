"""Filters that remove rows by their values."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from pyweka_meta.core.options import Flag, Number, Range
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Bools, Ints
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.ranges import resolve_range
from pyweka_meta.data.sparse_matrix import (
    assign_columns,
    copy_column,
)
from pyweka_meta.filters.base import (
    ColumnSet,
    ColumnwiseTransform,
    Filter,
    Position,
    Transform,
    TransformChain,
    replace_columns,
    resolve_position,
)
from pyweka_meta.filters.cells import map_values
from pyweka_meta.filters.instance.base import RowSelector
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.serialization.stored import stored


@stored("RejectRows")
class RejectRows(Transform):
    """Removes the rows whose value in ``column`` matches, or with ``invert`` does not match."""

    column: int
    #: A number matches if it is below this.
    split_point: float
    #: The label indices that match, or None for a numeric attribute.
    labels: tuple[int, ...] | None
    invert: bool
    rejects_missing: bool

    @property
    def rejects_rows(self) -> bool:
        return True

    def find_rejected_rows(self, data: Instances) -> Bools:
        values = data.select_attributes([self.column]).values[:, 0]
        matches = values < self.split_point if self.labels is None else np.isin(values, self.labels)
        return np.where(np.isnan(values), self.rejects_missing, matches != self.invert)

    def apply(self, data: Instances) -> Instances:
        return data.take(~self.find_rejected_rows(data))

    def apply_to_queries(self, data: Instances) -> Instances:
        return data

    def find_source_columns(self, columns: ColumnSet) -> ColumnSet:
        return None if columns is None else columns | {self.column}


@stored("SelectLabels")
class SelectLabels(ColumnwiseTransform):
    """Keeps the label indices ``labels`` of ``column``, in that order. Others become missing."""

    column: int
    labels: tuple[int, ...]

    def apply(self, data: Instances) -> Instances:
        attributes, values = list(data.attributes), data.compact_values
        old_labels = attributes[self.column].labels
        if old_labels:
            new_indices = np.full(len(old_labels) + 1, np.nan)
            new_indices[list(self.labels)] = range(len(self.labels))
            old_indices = np.fmin(copy_column(values, self.column), len(old_labels)).astype(int)
            values = assign_columns(values, {self.column: new_indices[old_indices]})
            labels = tuple(old_labels[index] for index in self.labels)
            attributes[self.column] = replace(attributes[self.column], labels=labels)
        return replace_columns(data, attributes, values, data.header.class_index)


@register_scheme("weka.filters.unsupervised.instance.RemoveWithValues")
class RemoveWithValues(Filter):
    """Removes the rows in which one attribute is below a number, or has one of some labels."""

    changes_rows = True

    split_point = Number("-S", 0.0, "For a numeric attribute, remove the rows below this value.")
    position = Position("-C", "last", "The attribute.")
    labels = Range("-L", "first-last", "For a nominal attribute, the labels whose rows to remove.")
    invert = Flag("-V", "Remove the other rows instead.")
    remove_missing = Flag("-M", "Also remove the rows in which the attribute is missing.")
    modify_header = Flag("-H", "Also remove the labels from the attribute.")
    first_batch_only = Flag("-F", "Keep every row of later batches.")

    def filter_first_batch(self, data: Instances) -> tuple[Transform, Instances]:
        column = resolve_position(self.position, data.header.names)
        attribute = data.attributes[column]
        if not (attribute.is_nominal or attribute.is_number):
            raise InputError(
                f"RemoveWithValues: -C must be numeric or nominal, but {attribute.name} is "
                f"{attribute.kind}"
            )
        labels = self._resolve_labels(attribute) if attribute.is_nominal else None
        rejection = RejectRows(
            column, self.split_point, labels, self.invert, rejects_missing=self.remove_missing
        )
        relabeling: Transform = ColumnwiseTransform()
        if self.modify_header and labels is not None:
            unlisted = sorted(set(range(len(attribute.labels))) - set(labels))
            relabeling = SelectLabels(column, labels if self.invert else tuple(unlisted))
        transform = TransformChain((rejection, relabeling), "")
        return relabeling if self.first_batch_only else transform, transform.apply(data)

    def _resolve_labels(self, attribute: Attribute) -> tuple[int, ...]:
        try:
            return tuple(dict.fromkeys(resolve_range(self.labels, attribute.labels)))
        except InputError:
            raise InputError(
                f"RemoveWithValues: -L must list labels of {attribute.name}, by name or from 1 to "
                f"{len(attribute.labels)}, got {self.labels!r}"
            ) from None


def _iter_row_keys(data: Instances) -> Iterator[bytes]:
    """Yield bytes that are equal for equal rows, in which strings are compared by their text."""
    # Adding 0 gives both zeros one bit pattern.
    matrix, strings = map_values(data, lambda x, _: np.where(np.isnan(x), np.nan, x + 0.0)), {}
    for column, attribute in enumerate(data.attributes):
        if attribute.labels and not attribute.is_nominal:
            first_indices: dict[str, int] = {}
            indices = [first_indices.setdefault(t, i) for i, t in enumerate(attribute.labels)]
            codes = np.fmin(copy_column(matrix, column), len(indices)).astype(int)
            strings[column] = np.array([*indices, np.nan])[codes]
    matrix = assign_columns(matrix, strings)
    if isinstance(matrix, np.ndarray):
        yield from (row.tobytes() for row in matrix)
    else:
        for start, end in pairwise(matrix.row_starts.tolist()):
            yield matrix.columns[start:end].tobytes() + matrix.values[start:end].tobytes()


@register_scheme("weka.filters.unsupervised.instance.RemoveDuplicates")
class RemoveDuplicates(RowSelector):
    """Keeps the first of the rows that are equal in every attribute."""

    def select_rows(self, data: Instances) -> Ints:
        first_indices: dict[bytes, int] = {}
        for index, key in enumerate(_iter_row_keys(data)):
            first_indices.setdefault(key, index)
        return np.fromiter(first_indices.values(), np.int32)
