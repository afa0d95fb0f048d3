"""The result of training a learner."""

from typing import NamedTuple

import numpy as np

from pyweka_meta.data.arrays import Floats, Ints, find_predicted_classes, sum_sequentially
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.formatting.numbers import format_java_double
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.fit_cache import get_or_compute, is_fit_cache_enabled
from pyweka_meta.serialization.stored import stored

#: Squares of feature values, and their sums, must stay finite.
MAX_MAGNITUDE = 1e150


class TreeDiagramNode(NamedTuple):
    """A node of a tree that is to be drawn."""

    #: The parent's index in the list, and -1 for the root.
    parent: int
    edge: str
    label: str
    #: The index of the class or learner that a leaf names, and None for a split.
    outcome: int | None
    #: Additional Graphviz attributes.
    extra: str = ""


class DensityScores(NamedTuple):
    """How well a conditional density fits each row's numeric class. All have shape (rows,)."""

    log_densities: Floats
    #: The natural logarithm of the density of the training rows' classes at the same points.
    prior_log_densities: Floats
    #: 1 where the actual value is in the 0.95 region, and 0 elsewhere.
    coverages: Floats
    #: The region's length, divided by the range of the training rows' classes.
    region_sizes: Floats


@stored("Model")
class Model:
    """A trained predictor. Subclasses implement ``compute_predictions`` and ``format_text``."""

    header: Header

    def predict(self, data: Instances) -> Floats:
        """Predict the rows of ``data``.

        Returns
        -------
        ndarray of shape (rows, classes), or (rows, 1) for a numeric class
            An unclassified row is all zero, or NaN for a numeric class. The array may be shared
            with other callers, so it must not be modified.
        """
        if len(data.header.features) != len(self.header.features):
            raise InputError("the data's attributes are not those that the model was trained on")
        check_magnitudes(data)
        if not is_fit_cache_enabled():
            return self.compute_predictions(data)
        key = self, data.table, data.rows.tobytes()
        return get_or_compute(key, lambda: self.compute_predictions(data))

    def compute_predictions(self, data: Instances) -> Floats:
        """Compute the result of ``predict`` for validated data."""
        raise NotImplementedError

    @property
    def has_decision_rule(self) -> bool:
        """Whether ``predict_classes`` may differ by design from the most probable class."""
        return False

    def predict_classes(self, data: Instances, distributions: Floats) -> Ints:
        """Return the class index that the model assigns to each row, given its ``predict`` result."""
        return find_predicted_classes(distributions)

    def score_densities(self, data: Instances) -> DensityScores | None:
        """Score the rows' actual classes, if the model estimates a numeric class's density."""
        return None

    def format_text(self) -> str:
        """Return the model in Weka's layout."""
        raise NotImplementedError

    def find_used_features(self) -> Ints | None:
        """Return the features that predictions and text depend on, or None for all of them.

        A model file omits the labels of the other features.
        """
        return None

    def build_diagram(self) -> list[TreeDiagramNode] | None:
        """Return the nodes in preorder if the model is a tree."""
        return None

    def format_graph(self) -> str | None:
        """Return the output of ``-g``, where Weka's differs from the Graphviz of the diagram."""
        return None

    def get_measures(self) -> dict[str, float]:
        """Return the Experimenter's additional columns."""
        return {}

    def format_summary(self) -> str | None:
        """Return the Experimenter's Summary column."""
        return None


@stored("Constant", prediction="answer")
class ConstantModel(Model):
    """Gives every row the same prediction."""

    prediction: Floats
    preface: str = ""

    @classmethod
    def from_data(cls, data: Instances, preface: str = "") -> ConstantModel:
        """Predict the Laplace-smoothed class frequencies, or the mean of a numeric class."""
        data = data.drop_unlabeled()
        total = data.known_weight
        if data.header.class_attribute.is_nominal:
            prediction = (data.sum_class_weights() + 1) / (total + data.class_count)
        else:
            prediction = sum_sequentially(data.weights * data.y)[None] / (total or 1)
        return cls(data.header, prediction, preface)

    def compute_predictions(self, data: Instances) -> Floats:
        return np.tile(self.prediction, (len(data), 1))

    def find_used_features(self) -> Ints:
        return np.empty(0, np.int32)

    def format_text(self) -> str:
        if self.header.classes:
            value = self.header.classes[self.prediction.argmax()]
        else:
            value = format_java_double(self.prediction[0])
        return f"{self.preface}ZeroR predicts class value: {value}"


def check_magnitudes(data: Instances) -> None:
    """Reject a table with a value that is infinite or beyond ``MAX_MAGNITUDE``."""
    table = data.table
    column = table.cache.get_or_compute(
        "oversized column", lambda: table.find_oversized_column(MAX_MAGNITUDE)
    )
    if column >= 0:
        raise InputError(
            f"attribute {data.header.features[column].name} holds infinity or a value beyond "
            f"{MAX_MAGNITUDE:g}; rescale it, or write ? for an unknown value"
        )
