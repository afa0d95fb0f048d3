"""The base class and the model of schemes that wrap a single learner."""

from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar

import numpy as np

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, ANY_TARGET, Capabilities
from pyweka_meta.core.learner import Learner
from pyweka_meta.core.member_options import Wrapped
from pyweka_meta.core.model import Model, TreeDiagramNode
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import resample_by_weight
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.meta.inner_folds import has_custom_folds
from pyweka_meta.serialization.stored import stored


def make_learner_option(default: str, role: str = "base learner") -> Wrapped[Learner]:
    """Declare the ``-W`` option with a default scheme. ``role`` names the member in the help."""
    return Wrapped("-W", default, f"The {role}; its options go after --.")


def resample_if_unweighted(step: Scheme, data: Instances, random: JavaRandom) -> Instances:
    """Return a sample by weight if ``step`` cannot use the weights of ``data``, else ``data``."""
    if step.get_capabilities().weights or data.has_equal_weights:
        return data
    return resample_by_weight(data, random)


def merge_used_features(header: Header, members: Iterable[Model]) -> Ints | None:
    """Return the features of ``header`` that any of ``members`` uses, or None for all of them."""
    used = np.empty(0, np.int32)
    for member in members:
        features = member.find_used_features()
        if features is None or member.header.features != header.features:
            return None
        used = np.union1d(used, features).astype(np.int32)
    return used


class Wrapper(BaseEstimator):
    """A scheme around one learner, which accepts only the data that both of them accept.

    A subclass redeclares ``classifier`` for another default, and ``capabilities`` for fewer targets.
    """

    capabilities = Capabilities(targets=ANY_TARGET, attribute_kinds=ANY_ATTRIBUTE)

    #: Whether the member is trained on another kind of class than the wrapper is.
    converts_target: ClassVar[bool] = False
    #: Whether the member is trained on a new table of features, as it is after a filter.
    converts_features: ClassVar[bool] = False

    classifier = make_learner_option("J48")

    def derive_capabilities(self) -> Capabilities:
        wrapper_capabilities = self.capabilities
        derived = wrapper_capabilities.restrict_to([self.classifier.get_capabilities()])
        return replace(
            wrapper_capabilities if self.converts_features else derived,
            targets=wrapper_capabilities.targets if self.converts_target else derived.targets,
            one_class=derived.one_class,
            # A member's splitter needs the caller's row order, which a new table would lose.
            order_invariant=wrapper_capabilities.order_invariant
            or has_custom_folds(self.classifier),
        )

    def precompute_shared(self, data: Instances) -> None:
        if not (self.converts_target or self.converts_features):
            super().precompute_shared(data)


@stored("Delegate")
class DelegatingModel(Model):
    """Gives the predictions of ``model``, and prints its text after ``heading``."""

    model: Model
    heading: str

    def transform_data(self, data: Instances) -> Instances:
        """Return ``data`` as ``model`` expects it."""
        return data

    def compute_predictions(self, data: Instances) -> Floats:
        return self.model.predict(self.transform_data(data))

    @property
    def has_decision_rule(self) -> bool:
        return self.model.has_decision_rule

    def predict_classes(self, data: Instances, distributions: Floats) -> Ints:
        if self.has_decision_rule:
            return self.model.predict_classes(self.transform_data(data), distributions)
        return super().predict_classes(data, distributions)

    def find_used_features(self) -> Ints | None:
        return merge_used_features(self.header, [self.model])

    def format_text(self) -> str:
        return self.heading + self.model.format_text()

    def build_diagram(self) -> list[TreeDiagramNode] | None:
        return self.model.build_diagram()
