"""The attributes of a data set."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyweka_meta.data.arrays import Ints
from pyweka_meta.data.attribute import Attribute, Kind
from pyweka_meta.data.sparse_matrix import to_offsets
from pyweka_meta.serialization.stored import register_stored_type, require_valid


@dataclass(frozen=True)
class Header:
    """A data set without its rows."""

    relation: str
    attributes: tuple[Attribute, ...]
    class_index: int | None

    @cached_property
    def features(self) -> tuple[Attribute, ...]:
        """Every attribute but the class."""
        return tuple(a for i, a in enumerate(self.attributes) if i != self.class_index)

    @cached_property
    def class_attribute(self) -> Attribute:
        if self.class_index is None:
            raise ValueError("the data has no class attribute")
        return self.attributes[self.class_index]

    @property
    def classes(self) -> tuple[str, ...]:
        return self.class_attribute.labels

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(attribute.name for attribute in self.attributes)

    @property
    def target_kind(self) -> str:
        """The class attribute's kind, with a date counted as numeric."""
        return "numeric" if self.class_attribute.is_number else self.class_attribute.kind

    @cached_property
    def arity(self) -> Ints:
        """Each feature's number of labels, and 0 for numbers and dates."""
        return np.array([len(a.labels) for a in self.features], np.int32)

    @cached_property
    def label_offsets(self) -> Ints:
        """Where each feature's labels start among all labels, and then their total count."""
        return to_offsets(self.arity).astype(np.int32)

    @cached_property
    def kinds(self) -> frozenset[Kind]:
        return frozenset(a.kind for a in self.features)

    def to_feature_indices(self, indices: Iterable[int]) -> list[int]:
        """Convert indices of ``attributes`` to indices of ``features``, omitting the class."""
        class_index = len(self.attributes) if self.class_index is None else self.class_index
        return [index - (index > class_index) for index in indices if index != class_index]

    def to_attribute_indices(self, indices: Iterable[int]) -> list[int]:
        """Convert indices of ``features`` to indices of ``attributes``."""
        class_index = len(self.attributes) if self.class_index is None else self.class_index
        return [index + (index >= class_index) for index in indices]

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Header, (self.relation, self.attributes, self.class_index)

    def validate_fields(self) -> None:
        require_valid(self.class_index in range(len(self.attributes)), "bad class index")


_STORED_FIELDS = ("relation", "attributes", "class_index")
register_stored_type("Header", Header, {name: name for name in _STORED_FIELDS})
