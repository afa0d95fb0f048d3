"""The two NominalToBinary filters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, ANY_TARGET, Capabilities
from pyweka_meta.core.options import Flag, Range
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.ranges import resolve_range
from pyweka_meta.filters.base import ColumnSet, Filter, Transform, replace_columns
from pyweka_meta.filters.encoding import EncodedColumn, FeatureEncoding, make_target_encoding
from pyweka_meta.serialization.stored import stored


@stored("ExpandLabels")
class ExpandLabels(Transform):
    """Replaces the features by the columns of ``encoding``. The class keeps its relative position."""

    encoding: FeatureEncoding
    #: For each encoded column, its attribute, or None if it copies its source.
    attributes: tuple[Attribute | None, ...]
    #: In the input.
    class_index: int | None

    def _find_output_class_index(self) -> int | None:
        if self.class_index is None:
            return None
        return int(np.sum(self.encoding.sources < self.class_index))

    def apply(self, data: Instances) -> Instances:
        attributes = [
            attribute or data.header.features[source]
            for attribute, source in zip(self.attributes, self.encoding.sources, strict=True)
        ]
        values, class_index = self.encoding.encode_matrix(data), self._find_output_class_index()
        if class_index is not None:
            attributes.insert(class_index, data.header.class_attribute)
            values = np.insert(values, class_index, data.y, 1)
        return replace_columns(data, attributes, values, class_index)

    def find_source_columns(self, columns: ColumnSet) -> ColumnSet:
        if columns is None:
            return None
        sources = self.encoding.sources
        if self.class_index is not None:
            sources = np.sort(np.append(sources + (sources >= self.class_index), self.class_index))
        return frozenset(sources[list(columns)].tolist())

    def restrict_to(self, columns: frozenset[int]) -> Transform:
        # The names of the new attributes contain labels.
        indices = np.arange(len(self.attributes) + 1)
        class_index = self._find_output_class_index()
        indices = indices[:-1] if class_index is None else np.delete(indices, class_index)
        attributes = tuple(
            attribute if attribute is None or index in columns else replace(attribute, name="")
            for index, attribute in zip(indices.tolist(), self.attributes, strict=True)
        )
        return replace(self, attributes=attributes)


class _LabelExpander(Filter):
    nominal_output = Flag(
        "-N", "Make the new attributes nominal, with the labels f and t.", rank=-1
    )
    all_labels = Flag("-A", "Give each of two labels an attribute, not just the second.", rank=-1)
    spread_weight = Flag(
        "-spread-attribute-weight", "Divide an attribute's weight among its new attributes."
    )

    def _is_expanded(self, attribute: Attribute) -> bool:
        is_left_nominal = self.nominal_output and not self.all_labels and len(attribute.labels) <= 2
        return attribute.is_nominal and not is_left_nominal

    def _list_indicators(self, attribute: Attribute, source: int) -> list[EncodedColumn]:
        labels = list(enumerate(attribute.labels))
        if len(labels) <= 2 and not self.all_labels:
            if len(labels) < 2:
                return [EncodedColumn(attribute.name, source)]
            del labels[0]
        return [
            EncodedColumn(f"{attribute.name}={label}", source, indicated_label=index)
            for index, label in labels
        ]

    def _make_transform(
        self, header: Header, expansions: Mapping[int, Sequence[EncodedColumn]]
    ) -> ExpandLabels:
        template = Attribute("", "nominal", ("f", "t")) if self.nominal_output else Attribute("")
        columns: list[EncodedColumn] = []
        attributes: list[Attribute | None] = []
        for source, attribute in enumerate(header.features):
            if source not in expansions:
                columns.append(EncodedColumn("", source))
                attributes.append(None)
            for column in expansions.get(source, ()):
                divisor = len(expansions[source]) if self.spread_weight else 1
                columns.append(column._replace(name="", source=source))
                attributes.append(
                    replace(template, name=column.name, weight=attribute.weight / divisor)
                )
        encoding = FeatureEncoding.from_columns(columns, np.full(len(header.features), np.nan))
        return ExpandLabels(encoding, tuple(attributes), header.class_index)

    def _make_indicator_transform(self, header: Header, sources: Sequence[int]) -> ExpandLabels:
        expansions = {
            source: self._list_indicators(header.features[source], source)
            for source in sources
            if self._is_expanded(header.features[source])
        }
        return self._make_transform(header, expansions)


@register_scheme("weka.filters.unsupervised.attribute.NominalToBinary")
class NominalToBinary(_LabelExpander):
    """Replaces each nominal attribute, except the class, by 0/1 indicators of its labels."""

    attributes = Range("-R", "first-last", "The attributes to convert.")
    invert = Flag("-V", "Convert the attributes that -R does not list.")

    def build_transform(self, data: Instances) -> Transform:
        listed = resolve_range(self.attributes, data.header.names, self.invert)
        return self._make_indicator_transform(data.header, data.header.to_feature_indices(listed))


@register_scheme("weka.filters.supervised.attribute.NominalToBinary")
class SupervisedNominalToBinary(_LabelExpander):
    """Replaces nominal attributes by indicators, which for a numeric class follow its means.

    With a numeric class, k labels are ordered by their mean class value and give k - 1 attributes.
    """

    capabilities = Capabilities(targets=ANY_TARGET, attribute_kinds=ANY_ATTRIBUTE)

    def build_transform(self, data: Instances) -> Transform:
        header = data.header
        if header.class_attribute.is_nominal:
            return self._make_indicator_transform(header, range(len(header.features)))
        if not any(map(self._is_expanded, header.features)):
            return self._make_transform(header, {})
        expansions: dict[int, list[EncodedColumn]] = {
            source: [] for source, attribute in enumerate(header.features) if attribute.is_nominal
        }
        encoding = make_target_encoding(data.drop_unlabeled(), impute_first=False)
        sources, offsets = encoding.sources.tolist(), encoding.offsets.tolist()
        for name, source, offset in zip(encoding.names, sources, offsets, strict=True):
            if source in expansions:
                label_values = encoding.label_values[offset : offset + header.arity[source]]
                expansions[source].append(EncodedColumn(name, source, label_values))
        return self._make_transform(header, expansions)
