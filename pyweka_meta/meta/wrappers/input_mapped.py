"""InputMappedClassifier."""

from dataclasses import replace
from typing import Any

import numpy as np

from pyweka_meta.core.capabilities import Capabilities
from pyweka_meta.core.options import Flag, InputPath
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.alignment import align_column
from pyweka_meta.data.arrays import Floats, normalize_rows
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.dataframes import is_frame
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.unseen_labels import attach_unseen_labels
from pyweka_meta.estimator.saving import load_model
from pyweka_meta.estimator.validation import as_instances, make_instances
from pyweka_meta.io.formats import is_csv
from pyweka_meta.io.loading import load_untyped
from pyweka_meta.meta.wrapper import DelegatingModel, Wrapper, make_learner_option
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.serialization.stored import stored


@stored("AttributeMapper")
class AttributeMapper:
    """Fills a model's attributes from the incoming attributes of the same name."""

    ignore_case: bool
    trim: bool
    #: Whether incoming numbers may stand for labels, as they do where types are not declared.
    converts_numbers: bool = False

    def find_sources(self, incoming: Header, header: Header) -> list[int | None]:
        """Return the index in ``incoming`` of each attribute of ``header``, or None."""

        def normalize_name(name: str) -> str:
            name = name.strip() if self.trim else name
            return name.lower() if self.ignore_case else name

        indices = {normalize_name(name): index for index, name in enumerate(incoming.names)}
        exact_indices = {name: index for index, name in enumerate(incoming.names)}
        return [exact_indices.get(name, indices.get(normalize_name(name))) for name in header.names]

    def is_compatible(self, given: Attribute, expected: Attribute) -> bool:
        if expected.is_number:
            return given.is_number
        return given.kind == expected.kind or self.converts_numbers

    def map_rows(self, data: Instances, header: Header) -> Instances:
        """Return ``data`` under ``header``, with a missing value wherever nothing matches."""
        attributes, columns = list(header.attributes), data.values.T
        values = np.full((len(data), len(attributes)), np.nan)
        is_any_mapped, unseen_labels = not header.features, {}
        for index, source in enumerate(self.find_sources(data.header, header)):
            if source is None or not self.is_compatible(data.attributes[source], attributes[index]):
                continue
            given, expected = data.attributes[source], attributes[index]
            if expected.kind in ("string", "relational") and not given.is_number:
                attributes[index] = expected = replace(expected, labels=given.labels)
            values[:, index], unseen = align_column(given, columns[source], expected)
            if unseen is not None and not given.is_number:
                codes = np.where(np.isnan(values[:, index]), columns[source], np.nan)
                unseen_labels[expected.name] = given, codes
            is_any_mapped |= index != header.class_index
        if not is_any_mapped:
            raise InputError(
                "InputMappedClassifier: no incoming attribute has the name and type of one of "
                f"the model's, such as {header.features[0].name}"
            )
        mapped = Instances(attributes, values, data.weights, header.class_index, data.relation)
        return attach_unseen_labels(mapped, unseen_labels)

    def format_table(self, incoming: Header, header: Header) -> str:
        width = max(16, 12 + max(map(len, header.names)))
        lines = [
            "Attribute mappings:\n",
            f"{'Model attributes':<{width}}\t    Incoming attributes",
            f"{'-' * width}\t    {'-' * 16}",
        ]
        sources = self.find_sources(incoming, header)
        for expected, source in zip(header.attributes, sources, strict=True):
            if source is None:
                match = "- missing (no match)"
            elif self.is_compatible(incoming.attributes[source], expected):
                match = f"{source + 1} {_describe_attribute(incoming.attributes[source])}"
            else:
                match = f"{source + 1} missing (type mis-match)"
            lines.append(f"{_describe_attribute(expected):<{width}}\t--> {match}")
        return "\n".join(lines) + "\n"

    def format_label_warnings(self, incoming: Header, header: Header) -> str:
        """Return a line for each pair of nominal attributes whose label counts differ."""
        sources = self.find_sources(incoming, header)
        pairs = [
            (incoming.attributes[source], expected)
            for expected, source in zip(header.attributes, sources, strict=True)
            if source is not None
        ]
        return "".join(
            f"[InputMappedClassifier] Warning: incoming nominal attribute {given.name} does not "
            f"have the same number of values as model attribute {expected.name}\n"
            for given, expected in pairs
            if given.is_nominal and expected.is_nominal
            if len(given.labels) != len(expected.labels)
        )


def _describe_attribute(attribute: Attribute) -> str:
    return f"({'numeric' if attribute.is_number else attribute.kind}) {attribute.name}"


@stored("InputMapped")
class InputMappedModel(DelegatingModel):
    """A model whose header, if it was loaded from a file, differs from the training data's."""

    mapper: AttributeMapper
    print_table: bool

    def transform_data(self, data: Instances) -> Instances:
        if self.header.features == self.model.header.features:
            return data
        return self.mapper.map_rows(data, self.model.header)

    @property
    def has_decision_rule(self) -> bool:
        return self.model.has_decision_rule and self.header.classes == self.model.header.classes

    def compute_predictions(self, data: Instances) -> Floats:
        predictions, model_classes = super().compute_predictions(data), self.model.header.classes
        if self.header.classes == model_classes:
            return predictions
        # Index -1 is a column of zeros, for the classes that the model lacks.
        indices = [
            model_classes.index(c) if c in model_classes else -1 for c in self.header.classes
        ]
        return normalize_rows(np.pad(predictions, ((0, 0), (0, 1)))[:, indices])

    def format_text(self) -> str:
        if not self.print_table:
            return super().format_text()
        return (
            f"{super().format_text()}\n{self.mapper.format_table(self.header, self.model.header)}"
        )


@register_scheme("weka.classifiers.misc.InputMappedClassifier")
class InputMappedClassifier(Wrapper):
    """Accepts test data that lacks attributes or labels of the training data, or has others.

    Attributes are matched by name. A value is missing if nothing matches its name, type or label.
    """

    ignore_case = Flag("-I", "Ignore letter case in attribute names.")
    suppress_report = Flag("-M", "Do not print the table of mappings.")
    trim = Flag("-trim", "Ignore spaces around attribute names.")
    model_file = InputPath("-L", "Use this saved model, instead of training the base learner.")
    classifier = make_learner_option("ZeroR")

    def derive_capabilities(self) -> Capabilities:
        return self.capabilities if self.model_file else super().derive_capabilities()

    def build_model(self, data: Instances) -> InputMappedModel:
        heading = "InputMappedClassifier:\n\n"
        if self.model_file:
            model = load_model(self.model_file).get_fitted_model()
            self._check_same_target(model.header, data.header)
            heading += f"Model sourced from: {self.model_file}\n\n"
        else:
            model = self.classifier.train_model(data)
        mapper = AttributeMapper(self.ignore_case, self.trim)
        return InputMappedModel(data.header, model, heading, mapper, not self.suppress_report)

    def _check_same_target(self, model_header: Header, header: Header) -> None:
        has_common_class = not header.classes or set(header.classes) & set(model_header.classes)
        if model_header.target_kind != header.target_kind or not has_common_class:
            raise InputError(
                f"{self.model_file}: its class {model_header.class_attribute.name} does not have "
                f"the type or any label of {header.class_attribute.name}"
            )

    def load_test_data(self, path: str, model_header: Header, **read_options: Any) -> Instances:
        """Read and map a command's test file, and print the mapping as Weka does."""
        if not read_options.get("header", True):
            # Columns without names are matched by position.
            return super().load_test_data(path, model_header, **read_options)
        data = load_untyped(path)
        mapper = AttributeMapper(self.ignore_case, self.trim, converts_numbers=is_csv(path))
        mapped = mapper.map_rows(data, model_header)
        print(mapper.format_label_warnings(data.header, model_header), end="")
        if not self.suppress_report and data.attributes != model_header.attributes:
            print(mapper.format_table(data.header, model_header))
        return mapped

    def make_query_data(self, X: Any) -> Instances:
        schema, scheme = self.get_input_schema(), self.get_fitted_scheme()
        data = make_instances(X) if is_frame(X) else as_instances(X)
        if data is None or not schema.has_names:
            return super().make_query_data(X)
        mapper = AttributeMapper(scheme.ignore_case, scheme.trim, converts_numbers=is_frame(X))
        return mapper.map_rows(data, schema.header)
