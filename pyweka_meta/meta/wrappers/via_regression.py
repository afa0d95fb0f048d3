"""ClassificationViaRegression."""

import numpy as np

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, Capabilities
from pyweka_meta.core.model import Model
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, Ints, normalize_rows
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances
from pyweka_meta.meta.wrapper import Wrapper, make_learner_option, merge_used_features
from pyweka_meta.runtime.parallel import map_parallel
from pyweka_meta.serialization.stored import stored


def make_indicator_data(data: Instances, class_index: int) -> Instances:
    """Return ``data`` with a numeric class that is 1 for ``class_index`` and 0 otherwise."""
    indicator = np.equal(data.y, class_index).astype(float)
    return data.with_target(Attribute(data.header.class_attribute.name), indicator)


def normalize_responses(responses: list[Floats]) -> Floats:
    """Convert each class's regression output, of shape (rows, 1), to class distributions."""
    return normalize_rows(np.clip(np.nan_to_num(np.hstack(responses)), 0, 1))


@stored("Regressions")
class MultiResponseModel(Model):
    """One regression model for each class."""

    members: tuple[Model, ...]

    def compute_predictions(self, data: Instances) -> Floats:
        return normalize_responses([member.predict(data) for member in self.members])

    def find_used_features(self) -> Ints | None:
        return merge_used_features(self.header, self.members)

    def format_text(self) -> str:
        texts = (
            f"Classifier for class with index {index}:\n\n{member.format_text()}\n\n"
            for index, member in enumerate(self.members)
        )
        return "Classification via Regression\n\n" + "".join(texts)


@register_scheme("weka.classifiers.meta.ClassificationViaRegression")
class ClassificationViaRegression(Wrapper):
    """One regression for each class, on an indicator of that class (Frank and others, 1998)."""

    capabilities = Capabilities(attribute_kinds=ANY_ATTRIBUTE)
    converts_target = True

    classifier = make_learner_option("M5P", "regressor")

    def precompute_shared(self, data: Instances) -> None:
        self.classifier.precompute_shared(make_indicator_data(data, 0))

    def build_model(self, data: Instances) -> MultiResponseModel:
        data = data.drop_unlabeled()
        members = map_parallel(
            lambda index: self.classifier.train_model(make_indicator_data(data, index)),
            range(data.class_count),
        )
        return MultiResponseModel(data.header, tuple(members))
