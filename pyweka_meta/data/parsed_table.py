"""What a reader has parsed, before a class is chosen."""

from collections.abc import Sequence
from typing import NamedTuple

from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.sparse_matrix import CompactMatrix


class ParsedTable(NamedTuple):
    attributes: tuple[Attribute, ...]
    #: Of shape (rows, attributes).
    values: CompactMatrix
    weights: Floats | None = None
    relation: str = "data"
    sparse: bool = False
    #: The class, if the file names one.
    class_name: str | None = None

    @property
    def names(self) -> list[str]:
        return [attribute.name for attribute in self.attributes]

    def select_columns(self, indices: Sequence[int]) -> ParsedTable:
        if list(indices) == list(range(len(self.attributes))):
            return self
        attributes = tuple(self.attributes[index] for index in indices)
        return self._replace(attributes=attributes, values=self.values.take(indices, 1))
