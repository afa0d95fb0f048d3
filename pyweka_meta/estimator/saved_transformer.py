"""The stored form of a fitted filter inside an external estimator, such as a pipeline."""

from typing import TYPE_CHECKING, Any

from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.header import Header
from pyweka_meta.estimator.saved_scheme import SavedScheme
from pyweka_meta.estimator.validation import InputSchema
from pyweka_meta.serialization.attachments import Attachment
from pyweka_meta.serialization.stored import stored

if TYPE_CHECKING:
    from pyweka_meta.estimator.transformer import BaseTransformer


@stored("SavedTransformer")
class SavedTransformer(Attachment):
    """A fitted filter. The header is stored by its parts, since it may have no class."""

    definition: SavedScheme
    transform: Any
    attributes: tuple[Attribute, ...]
    class_index: int | None
    has_names: bool
    has_label_indices: bool
    output_names: tuple[str, ...]
    output_container: str | None

    @classmethod
    def from_transformer(cls, transformer: BaseTransformer) -> SavedTransformer:
        schema = transformer.get_input_schema()
        return cls(
            definition=SavedScheme.from_scheme(transformer),
            transform=transformer.transform_,
            attributes=schema.header.attributes,
            class_index=schema.header.class_index,
            has_names=schema.has_names,
            has_label_indices=schema.has_label_indices,
            output_names=tuple(transformer.get_feature_names_out()),
            output_container=transformer.get_output_container(),
        )

    def restore_object(self) -> BaseTransformer:
        header = Header("data", self.attributes, self.class_index)
        schema = InputSchema(header, self.has_names, self.has_label_indices)
        transformer: BaseTransformer = self.definition.restore_object()
        transformer.set_transform(self.transform, schema, self.output_names)
        return transformer.set_output(transform=self.output_container)
