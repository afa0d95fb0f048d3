"""Chooses the class that is best for a metric, which need not be the most probable one."""

import numpy as np

from pyweka_meta.data.arrays import Floats, Ints, encode_one_hot
from pyweka_meta.data.instances import Instances
from pyweka_meta.formatting.numbers import format_fixed
from pyweka_meta.meta.combination import Combination
from pyweka_meta.metrics.base import Metric
from pyweka_meta.serialization.stored import require_valid, stored

#: The logarithms of the factors that are tried for a class.
_OFFSETS = np.linspace(-6, 6, 49)
#: Averaging a score over neighboring offsets keeps the search from choosing a chance peak.
_SMOOTHING = np.array([1, 2, 3, 2, 1]) / 9


@stored("DecisionRule")
class DecisionRule(Combination):
    """Keeps the probabilities of ``combination``, and predicts the class of greatest expected gain."""

    combination: Combination
    #: Of shape (classes, classes), by actual and predicted class.
    gains: Floats
    description: str

    @property
    def counts_votes(self) -> bool:
        return self.combination.counts_votes

    def combine(self, distributions: Floats, data: Instances) -> Floats:
        return self.combination.combine(distributions, data)

    @property
    def has_decision_rule(self) -> bool:
        return True

    def predict_classes(self, distributions: Floats) -> Ints:
        return super().predict_classes(compute_expected_gains(distributions, self.gains))

    def get_learner_weights(self) -> Floats | None:
        return self.combination.get_learner_weights()

    def get_parts(self) -> tuple[Combination, ...]:
        return (self.combination,)

    def format_text(self) -> str:
        return f"{self.combination.format_text()}\n{self.description}\n"

    def validate_fields(self) -> None:
        is_square = self.gains.shape == (len(self.gains),) * 2
        require_valid(is_square and np.all(self.gains >= 0), "gains must be square, and at least 0")


def compute_expected_gains(distributions: Floats, gains: Floats) -> Floats:
    """Return each class's expected gain, or its probability in a row where no class gains."""
    scores = np.einsum("...j,jk->...k", distributions, gains)
    return np.where(scores.any(-1, keepdims=True), scores, distributions)


def scores_predicted_classes(metric: Metric, data: Instances) -> bool:
    """Return whether ``metric`` depends on a decision rule."""
    return data.class_count > 1 and not metric.uses_probabilities


def fit_gains(metric: Metric, data: Instances, distributions: Floats) -> Floats:
    """Return the gains of a ``DecisionRule`` for a bound metric of predicted classes.

    Parameters
    ----------
    metric : Metric
        If it has row losses, the rule minimizes their expectation. Otherwise a factor for each
        class is tuned on ``distributions``.
    data : Instances
    distributions : ndarray of shape (rows, classes)
        Out-of-fold predictions for ``data``. Rows of NaN are ignored.
    """
    if metric.get_surrogate(data) is metric:
        return _derive_gains(metric, data)
    is_predicted = ~np.isnan(distributions[:, 0])
    return np.diag(_tune_factors(metric, data.take(is_predicted), distributions[is_predicted]))


def add_decision_rule(
    combination: Combination, gains: Floats, metric: Metric, data: Instances
) -> Combination:
    """Return ``combination`` under a rule, unless ``gains`` favor the most probable class."""
    if np.allclose(gains, gains.max() * np.eye(len(gains)), atol=0):
        return combination
    return DecisionRule(combination, gains, _describe_rule(metric, data, gains))


def _derive_gains(metric: Metric, data: Instances) -> Floats:
    """Return by how much each predicted class is better than the worst, for each actual class."""
    class_count = data.class_count
    row_counts = np.bincount(data.class_indices, minlength=class_count)
    costs = 1 - np.eye(class_count)
    for predicted in range(class_count):
        predictions = encode_one_hot(np.full(len(data), predicted), class_count)
        losses = metric.compute_row_losses(data, predictions)
        totals = np.bincount(data.class_indices, losses, class_count)
        np.divide(totals, row_counts, out=costs[:, predicted], where=row_counts > 0)
    gains: Floats = costs.max(1, keepdims=True) - costs
    return gains


def _tune_factors(metric: Metric, data: Instances, distributions: Floats) -> Floats:
    """Search one class's factor at a time, from the rarest class to the second most common."""
    factors = np.ones(data.class_count)
    class_weights = data.sum_class_weights()
    for index in class_weights.argsort(kind="stable")[:-1]:
        if not class_weights[index]:
            continue
        losses = []
        for offset in _OFFSETS:
            factors[index] = np.exp(offset)
            losses.append(metric.compute_loss(data, distributions * factors))
        padded = np.pad(losses, len(_SMOOTHING) // 2, "edge")
        smoothed = np.convolve(padded, _SMOOTHING, "valid").round(12)
        factors[index] = np.exp(_OFFSETS[np.lexsort((np.abs(_OFFSETS), smoothed))[0]])
    return factors


def _describe_rule(metric: Metric, data: Instances, gains: Floats) -> str:
    prefix = f"Decision rule for {metric.name}:"
    advantages = gains.diagonal() - gains[:, ::-1].diagonal()
    if len(gains) > 2 or np.any(advantages <= 0):
        return f"{prefix} the class with the least expected loss"
    index = int(data.sum_class_weights().argmin())
    threshold = format_fixed(advantages[1 - index] / advantages.sum(), 4)
    return f"{prefix} {data.header.classes[index]} if its probability is above {threshold}"
