"""AddClassification."""

from collections.abc import Iterator

import numpy as np

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, ANY_TARGET, Capabilities
from pyweka_meta.core.learner import Learner
from pyweka_meta.core.member_options import Member
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Flag, InputPath
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sparse_matrix import (
    concatenate_matrices,
)
from pyweka_meta.estimator.saving import PretrainedModel
from pyweka_meta.filters.base import Filter, Transform, replace_columns
from pyweka_meta.serialization.stored import stored


@stored("AppendPredictions")
class AppendPredictions(Transform):
    """Appends the columns of ``model``'s predictions that the flags select."""

    model: Model
    classification: bool
    remove_old_class: bool
    distribution: bool
    error: bool

    def apply(self, data: Instances) -> Instances:
        attributes, values, class_index = (
            data.attributes,
            data.compact_values,
            data.header.class_index,
        )
        if self.remove_old_class:
            attributes, values = data.header.features, data.compact_features
            class_index = len(attributes) if self.classification else None
        compute_columns = self._compute_nominal if data.class_count else self._compute_numeric
        added = dict(compute_columns(data, self.model.predict(data)))
        values = concatenate_matrices([values, *(column[:, None] for column in added.values())], 1)
        return replace_columns(data, (*attributes, *added), values, class_index)

    def _compute_nominal(
        self, data: Instances, distributions: Floats
    ) -> Iterator[tuple[Attribute, Floats]]:
        classes = data.header.classes
        indices = self.model.predict_classes(data, distributions)
        predicted = np.where(indices < 0, np.nan, indices)
        if self.classification:
            yield Attribute("classification", "nominal", classes), predicted
        if self.distribution:
            for label, column in zip(classes, distributions.T, strict=True):
                yield Attribute(f"distribution_{label}"), column
        if self.error:
            yield Attribute("error", "nominal", ("no", "yes")), (predicted != data.y).astype(float)

    def _compute_numeric(
        self, data: Instances, predictions: Floats
    ) -> Iterator[tuple[Attribute, Floats]]:
        predicted = predictions[:, 0]
        if self.classification:
            yield Attribute("classification"), predicted
        if self.distribution:
            yield Attribute("distribution"), predicted
        if self.error:
            yield Attribute("error"), predicted - data.y


@register_scheme("weka.filters.supervised.attribute.AddClassification")
class AddClassification(Filter):
    """Appends the predictions of a learner that is trained on the first batch."""

    capabilities = Capabilities(targets=ANY_TARGET, attribute_kinds=ANY_ATTRIBUTE)

    classification = Flag("-classification", "Add the predicted class.")
    remove_old_class = Flag("-remove-old-class", "Remove the actual class.")
    distribution = Flag("-distribution", "Add each class's probability.")
    error = Flag("-error", "Add whether the prediction is wrong, or its error for a numeric class.")
    model_file = InputPath("-serialized", "Use this saved model instead of training -W.")
    classifier: Member[Learner] = Member("-W", "ZeroR", "The classifier, with its options.")

    def get_unused_options(self) -> tuple[str, ...]:
        return ("classifier",) if self.model_file else ()

    def build_transform(self, data: Instances) -> Transform:
        model = (
            PretrainedModel.load(self.model_file, data.header)
            if self.model_file
            else self.classifier.train_model(data)
        )
        return AppendPredictions(
            model,
            classification=self.classification,
            remove_old_class=self.remove_old_class,
            distribution=self.distribution,
            error=self.error,
        )
