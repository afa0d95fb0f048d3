"""The transform of filters that replace the features by linear combinations of them."""

from pyweka_meta.core.capabilities import PLAIN_ATTRIBUTES
from pyweka_meta.core.model import check_magnitudes
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.filters.base import Transform
from pyweka_meta.filters.encoding import FeatureEncoding
from pyweka_meta.filters.matrices import multiply_rows
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.memory_limit import check_table_size
from pyweka_meta.serialization.stored import require_valid, stored


@stored("Projection")
class Projection(Transform):
    """Encodes the features and multiplies them by ``coefficients``. The class comes last."""

    encoding: FeatureEncoding
    #: Of shape (encoded columns, outputs).
    coefficients: Floats
    names: tuple[str, ...]
    relation_suffix: str

    def apply(self, data: Instances) -> Instances:
        check_table_size(len(data), len(self.names), "projecting the attributes")
        attributes, class_index = tuple(map(Attribute, self.names)), None
        if data.header.class_index is not None:
            attributes, class_index = (*attributes, data.header.class_attribute), len(attributes)
        header = Header(data.relation + self.relation_suffix, attributes, class_index)
        encoded = self.encoding.encode_compactly(data)
        return data.with_features(header, multiply_rows(encoded, self.coefficients))

    def validate_fields(self) -> None:
        shape = len(self.encoding.sources), len(self.names)
        require_valid(self.coefficients.shape == shape, "bad coefficients")


def check_projectable(data: Instances, owner: str) -> None:
    """Reject the features that the filter named ``owner`` cannot encode as finite numbers."""
    for attribute in data.header.features:
        if attribute.kind not in PLAIN_ATTRIBUTES:
            raise InputError(
                f"{owner} cannot use the {attribute.kind} attribute {attribute.name}; "
                "remove or convert it first"
            )
    check_magnitudes(data)
