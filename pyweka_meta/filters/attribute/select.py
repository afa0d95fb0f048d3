"""The filter AttributeSelection."""

from dataclasses import replace

from pyweka_meta.attribute_selection.selection import SelectingScheme, Selection, run_selection
from pyweka_meta.core.capabilities import Capabilities
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.filters.attribute.columns import AssignClass
from pyweka_meta.filters.attribute.remove import SelectColumns
from pyweka_meta.filters.base import Filter, Transform, TransformChain


def prepend_evaluator_transform(selection: Selection, keep_selected: Transform) -> Transform:
    """Return ``keep_selected``, preceded by the evaluator's own transform if it has one."""
    if selection.transform is None:
        return keep_selected
    assert isinstance(selection.transform, Transform)
    return TransformChain((selection.transform, keep_selected), "")


@register_scheme("weka.filters.supervised.attribute.AttributeSelection")
class AttributeSelection(SelectingScheme, Filter):
    """Keeps the attributes that are selected on the first batch, followed by the class.

    If the data has no class, its last attribute serves as the class.
    """

    def derive_capabilities(self) -> Capabilities:
        evaluator = self.evaluator.get_capabilities()
        derived = self.capabilities.restrict_to([evaluator])
        return replace(derived, requires_class=evaluator.requires_class)

    def _needs_default_class(self, header: Header) -> bool:
        return header.class_index is None and self.get_capabilities().requires_class

    def build_transform(self, data: Instances) -> Transform:
        if self._needs_default_class(data.header):
            assignment = AssignClass(len(data.attributes) - 1)
            return TransformChain((assignment, self.build_transform(assignment.apply(data))), "")
        selection = run_selection(self.evaluator, self.search, data)
        return prepend_evaluator_transform(selection, SelectColumns(selection.columns))

    def bind_header(self, header: Header) -> Filter:
        if self._needs_default_class(header):
            header = replace(header, class_index=len(header.attributes) - 1)
        return self.with_options(search=self.search.with_start_list(header))
