"""A learner, a combiner and a metric that pyweka_meta finds through an entry point."""

import numpy as np

from pyweka_meta import Instances, LevelOne, register_scheme
from pyweka_meta.core.capabilities import Capabilities
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Number
from pyweka_meta.data.arrays import Floats, compute_softmax, encode_one_hot
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.meta.combiner import Combiner, WeightedVote
from pyweka_meta.metrics.base import Metric
from pyweka_meta.serialization.stored import stored


@stored("example_plugin.Centroids")
class CentroidModel(Model):
    #: Of shape (classes, features).
    centroids: Floats
    temperature: float

    def compute_predictions(self, data: Instances) -> Floats:
        distances = np.linalg.norm(data.features[:, None] - self.centroids, axis=2)
        return compute_softmax(-distances / self.temperature)

    def format_text(self) -> str:
        return f"Class centroids\n\n{self.centroids.round(2)}"


@register_scheme("example_plugin.NearestCentroid")
class NearestCentroid(BaseEstimator):
    """Predicts the class whose mean is nearest."""

    capabilities = Capabilities(attribute_kinds=frozenset({"numeric"}), missing_values=False)

    temperature = Number("-temperature", 1.0, "Softens the probabilities.", low=0, exclusive=True)

    def build_model(self, data: Instances) -> CentroidModel:
        weights = encode_one_hot(data.class_indices, data.class_count) * data.weights[:, None]
        centroids = weights.T @ data.features / np.maximum(weights.sum(0), 1e-12)[:, None]
        return CentroidModel(data.header, centroids, self.temperature)


@register_scheme("example_plugin.LogOddsVote")
class LogOddsVote(Combiner):
    """A vote weighted by each learner's log odds of being correct."""

    cap = Number("-C", 0.99, "The upper bound on accuracies.", low=0.5, high=1, exclusive=True)

    def learn_combination(self, level_one: LevelOne) -> WeightedVote:
        accuracies = level_one.accuracies().clip(0.501, self.cap)
        weights = np.log(accuracies / (1 - accuracies))
        return WeightedVote("Log odds", level_one.names, weights, True)


@register_scheme("example_plugin.top-two-error")
class TopTwoError(Metric):
    """The fraction of rows whose class is not among the two most probable."""

    title = "Top-two error"
    uses_probabilities = True

    def compute_row_losses(self, data: Instances, predictions: Floats) -> Floats:
        top_two = np.argsort(-predictions, 1, kind="stable")[:, :2]
        return np.all(top_two != data.class_indices[:, None], 1).astype(float)
