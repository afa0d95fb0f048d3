"""The contract of learners that add one member in each round."""

from collections.abc import Iterator, Sequence
from typing import ClassVar, NamedTuple, Self

from pyweka_meta.core.options import Integer
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.base import BaseEstimator


class Stage(NamedTuple):
    """The predictions of an ensemble after some number of rounds."""

    predictions: Floats
    #: True if this round met the stopping rule and still changed the model.
    stopped: bool = False


class IterativeLearner(BaseEstimator):
    """A learner whose model with fewer ``iterations`` is a prefix of the model with more.

    One run therefore gives the predictions for every number of rounds.
    """

    variant_options: ClassVar[tuple[str, ...]] = ("iterations",)

    iterations: Integer

    def compute_stages(self, train: Instances, test: Instances) -> Iterator[Stage]:
        """Yield the predictions for ``test`` after 0, 1, 2, ... rounds on validated ``train``.

        Stage t equals the predictions of the learner with ``iterations=t``. The generator ends
        after ``iterations`` rounds, or when the stopping rule is met.
        """
        raise NotImplementedError

    def predict_stages(self, train: Instances, test: Instances) -> Iterator[Stage]:
        """Validate ``train`` as ``train_model`` does, and return ``compute_stages``."""
        learner = self.resolve_options()
        if not train.known_weight or not train.header.features:
            return iter([Stage(learner.train_model(train).predict(test))])
        learner.check_data(train)
        return learner.compute_stages(train, test)

    def predict_variants(
        self, variants: Sequence[Self], train: Instances, test: Instances
    ) -> list[Floats]:
        round_counts = [variant.iterations for variant in variants]
        longest = max(variants, key=lambda variant: variant.iterations)
        predictions = {}
        for round_count, stage in enumerate(longest.predict_stages(train, test)):
            if round_count in round_counts:
                predictions[round_count] = stage.predictions
        # A run that stopped early gives its last stage to every longer variant.
        return [predictions.get(count, stage.predictions) for count in round_counts]
