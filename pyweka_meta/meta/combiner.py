"""The base class of combiners, and the weighted combinations that most of them return."""

from typing import ClassVar

import numpy as np

from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.arrays import (
    Floats,
    encode_one_hot,
    find_predicted_classes,
    normalize_rows,
    sum_sequentially,
)
from pyweka_meta.data.instances import Instances
from pyweka_meta.formatting.numbers import format_fixed
from pyweka_meta.meta.combination import Combination
from pyweka_meta.meta.level_one import MetaLearner
from pyweka_meta.serialization.stored import stored

__all__ = ["Combination", "Combiner", "WeightedMean", "WeightedVote"]


class Combiner(Scheme, MetaLearner):
    """A scheme that learns from level-one data how to merge the base learners' predictions.

    A subclass declares its options and implements ``learn_combination``. It accepts a nominal
    class, unless its ``capabilities`` name other targets.
    """

    kind: ClassVar[str] = "combiner"

    def get_targets(self) -> frozenset[str]:
        return self.get_capabilities().targets


@stored("WeightedMean")
class WeightedMean(Combination):
    """A weighted mean of numeric predictions, which leaves out those that are missing.

    Parameters
    ----------
    title : str
    names : tuple of str
        The learners' names.
    weights : ndarray of shape (learners,)
    """

    title: str
    names: tuple[str, ...]
    weights: Floats

    reads_attributes = False

    def combine(self, distributions: Floats, data: Instances) -> Floats:
        weights = ~np.isnan(distributions) * self.weights[:, None]
        totals = weights.sum(1)
        sums: Floats = sum_sequentially(np.nan_to_num(distributions) * weights, 1)
        return sums / np.where(totals > 0, totals, np.nan)

    def get_learner_weights(self) -> Floats:
        return normalize_rows(self.weights)

    def format_text(self) -> str:
        rows = zip(self.names, self.get_learner_weights(), strict=True)
        lines = (f"{format_fixed(weight, 4):8}{name}\n" for name, weight in rows)
        return f"{self.title}\n\n{''.join(lines)}"


@stored("WeightedVote")
class WeightedVote(WeightedMean):
    """A weighted mean of class distributions.

    Parameters
    ----------
    title, names, weights
        As for ``WeightedMean``.
    of_predictions : bool
        Whether each learner's whole weight goes to its predicted class.
    """

    of_predictions: bool

    @property
    def counts_votes(self) -> bool:
        return self.of_predictions

    @property
    def selects_learner(self) -> bool:
        return bool(np.count_nonzero(self.weights) == 1)

    def compute_selection(self, distributions: Floats, data: Instances) -> Floats:
        return np.broadcast_to(self.weights, distributions.shape[:2])

    def combine(self, distributions: Floats, data: Instances) -> Floats:
        if self.of_predictions:
            classes = find_predicted_classes(distributions)
            distributions = encode_one_hot(classes, distributions.shape[2])
        return normalize_rows(sum_sequentially(distributions * self.weights[:, None], 1))
