"""Permutation importance (Breiman, 2001)."""

import numpy as np

from pyweka_meta.core.model import Model
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.meta.combination import predict_votes
from pyweka_meta.metrics.base import Metric
from pyweka_meta.runtime.parallel import map_parallel


def compute_permutation_losses(
    model: Model, data: Instances, metric: Metric, repeats: int, seed: int
) -> Floats:
    """Return how much ``metric`` worsens when a feature is shuffled, in shape (features, repeats)."""

    def compute_loss(rows: Instances) -> float:
        predictions = model.predict(rows)
        if not metric.uses_probabilities:
            predictions = predict_votes(model, rows, predictions)
        return metric.compute_loss(rows, predictions)

    random = np.random.default_rng(seed)
    orders = [random.permutation(len(data)) for _ in range(repeats)]

    def shuffle_feature(feature: int) -> list[float]:
        losses = []
        for order in orders:
            features = data.features
            features[:, feature] = features[order, feature]
            losses.append(compute_loss(data.with_features(data.header, features)))
        return losses

    losses = map_parallel(shuffle_feature, range(len(data.header.features)))
    increases: Floats = np.reshape(losses, (-1, repeats)) - compute_loss(data)
    return increases
