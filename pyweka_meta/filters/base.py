"""A filter learns a transform from its first batch of rows, and later batches reuse it."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, ANY_TARGET, Capabilities
from pyweka_meta.core.options import Flag, NoEffectFlag, Range
from pyweka_meta.data.arrays import Bools, Ints
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.class_check import check_class
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.ranges import resolve_range
from pyweka_meta.data.sparse_matrix import CompactMatrix
from pyweka_meta.estimator.transformer import BaseTransformer
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.serialization.stored import stored, transient_field

#: Indices of attributes, the class included. None means all of them.
type ColumnSet = frozenset[int] | None


@stored("Transform")
class Transform:
    """What a filter has learned from its first batch. Subclasses implement ``apply``."""

    def apply(self, data: Instances) -> Instances:
        """Filter a later batch."""
        return data

    def apply_to_queries(self, data: Instances) -> Instances:
        """Filter rows for prediction: every row is kept, and none depends on the others."""
        return self.apply(data)

    @property
    def rejects_rows(self) -> bool:
        """Whether ``apply`` may remove rows."""
        return False

    def find_rejected_rows(self, data: Instances) -> Bools:
        """Return a mask of the rows that ``apply`` removes, which a model leaves unclassified."""
        return np.zeros(len(data), bool)

    def find_source_columns(self, columns: ColumnSet) -> ColumnSet:
        """Return the input columns that the output ``columns`` depend on."""
        return None

    def restrict_to(self, columns: frozenset[int]) -> Transform:
        """Return a transform that holds no values for output columns other than ``columns``."""
        return self

    def find_used_features(self, header: Header) -> Ints | None:
        """Return the features of the input ``header`` that the output depends on, or None for all."""
        columns = self.find_source_columns(None)
        if columns is None:
            return None
        return np.array(header.to_feature_indices(sorted(columns)), np.int32)


@stored("Columnwise")
class ColumnwiseTransform(Transform):
    """Computes each column from the input column at the same index. This base is the identity."""

    def find_source_columns(self, columns: ColumnSet) -> ColumnSet:
        return columns


@stored("Chain")
class TransformChain(Transform):
    """Applies ``steps`` in order."""

    steps: tuple[Transform, ...]
    #: Appended to the relation name, where Weka records each filter.
    suffix: str
    #: On the result of ``Filter.run``, the filter as ``bind_header`` gives it.
    scheme: Filter | None = transient_field(default=None)

    def apply(self, data: Instances) -> Instances:
        for step in self.steps:
            data = step.apply(data)
        return data.with_relation(data.relation + self.suffix)

    def apply_to_queries(self, data: Instances) -> Instances:
        for step in self.steps:
            data = step.apply_to_queries(data)
        return data

    @property
    def rejects_rows(self) -> bool:
        return any(step.rejects_rows for step in self.steps)

    def find_rejected_rows(self, data: Instances) -> Bools:
        is_rejected = super().find_rejected_rows(data)
        if self.rejects_rows:
            for step in self.steps:
                is_rejected |= step.find_rejected_rows(data)
                data = step.apply_to_queries(data)
        return is_rejected

    def find_source_columns(self, columns: ColumnSet) -> ColumnSet:
        for step in reversed(self.steps):
            columns = step.find_source_columns(columns)
        return columns

    def restrict_to(self, columns: ColumnSet) -> Transform:
        steps = []
        for step in reversed(self.steps):
            steps.append(step if columns is None else step.restrict_to(columns))
            columns = step.find_source_columns(columns)
        chain = TransformChain(tuple(reversed(steps)), self.suffix)
        chain.scheme = self.scheme
        return chain


def replace_columns(
    data: Instances, attributes: Sequence[Attribute], values: CompactMatrix, class_index: int | None
) -> Instances:
    """Return the rows of ``data`` with other columns, keeping weights, groups and times."""
    return Instances(
        attributes, values, data.weights, class_index, data.relation, data.sparse
    ).with_fold_keys(data.groups, data.times)


def list_numeric_columns(header: Header, range_text: str, invert: bool) -> list[int]:
    """Return the ascending indices of the numeric and date attributes in a range."""
    listed = sorted(set(resolve_range(range_text, header.names, invert)))
    return [index for index in listed if header.attributes[index].is_number]


class Position(Range):
    """One attribute or label: a position from 1, ``first``, ``last``, or a name."""

    placeholder = "POSITION"
    python_type = "str | int"


def resolve_position(position: str, names: Sequence[str]) -> int:
    """Return the index in ``names`` that the value of a ``Position`` option stands for."""
    indices = resolve_range(position, names)
    if len(indices) != 1:
        raise InputError(f"expected one position from 1 to {len(names)}, got {position!r}")
    return indices[0]


class Filter(BaseTransformer):
    """A transformation of data sets.

    A subclass implements ``build_transform``, or ``filter_first_batch`` if it treats the first
    batch differently from later ones.

    Examples
    --------
    >>> from pyweka_meta import Attribute, Instances, Normalize
    >>> train = Instances([Attribute("x")], [[2], [4]], class_index=None)
    >>> transform, scaled = Normalize().run(train)
    >>> transform.apply(Instances([Attribute("x")], [[3]], class_index=None)).values.tolist()
    [[0.5]]
    """

    capabilities = Capabilities(
        targets=ANY_TARGET, attribute_kinds=ANY_ATTRIBUTE, requires_class=False
    )

    kind: ClassVar[str] = "filter"

    debug = NoEffectFlag("-output-debug-info")
    no_capability_checks = NoEffectFlag("-do-not-check-capabilities")

    def build_transform(self, data: Instances) -> Transform:
        """Learn the transform from the first batch. ``run`` calls this on a resolved filter."""
        return ColumnwiseTransform()

    def filter_first_batch(self, data: Instances) -> tuple[Transform, Instances]:
        """Compute the result of ``run``, except for the relation name."""
        transform = self.build_transform(data)
        return transform, transform.apply(data)

    def bind_header(self, header: Header) -> Filter:
        """Return, for display, the options that Weka shows after a first batch with ``header``."""
        return self

    def _bind_transform(self, header: Header, transform: Transform) -> Filter:
        return self.bind_header(header)

    def format_relation_suffix(self, header: Header) -> str:
        """Return the text that the filter appends to the relation name of its input ``header``."""
        return f"-{self.full_name}{''.join(token.strip() for token in self.format_tokens(True))}"

    def run(self, data: Instances) -> tuple[TransformChain, Instances]:
        """Learn from the first batch, and filter it.

        Returns
        -------
        transform : Transform
            Its ``apply`` method filters later batches.
        filtered : Instances
        """
        scheme = self.resolve_options()
        if self.capabilities.requires_class:
            check_class(self.name, data.header, self.capabilities.targets)
        transform, filtered = scheme.filter_first_batch(data)
        names = filtered.header.names
        if len(set(names)) < len(names) and len(set(data.header.names)) == len(data.attributes):
            duplicate = next(name for name in names if names.count(name) > 1)
            raise InputError(f"{self.name} would give two attributes the name {duplicate}")
        bound = scheme._bind_transform(data.header, transform)
        chain = TransformChain((transform,), bound.format_relation_suffix(data.header))
        chain.scheme = bound
        return chain, filtered.with_relation(filtered.relation + chain.suffix)


class AttributeFilter(Filter):
    """A filter that leaves the class attribute unchanged by default."""

    include_class = Flag("-unset-class-temporarily", "Treat the class like any other attribute.")

    def list_columns(self, header: Header) -> list[int]:
        """Return the indices of the attributes that the filter may change."""
        skipped = None if self.include_class else header.class_index
        return [index for index in range(len(header.attributes)) if index != skipped]
