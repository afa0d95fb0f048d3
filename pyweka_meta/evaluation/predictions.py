"""A model's predictions for some test rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyweka_meta.core.model import ConstantModel, DensityScores, Model
from pyweka_meta.data.arrays import Floats, Ints, find_predicted_classes
from pyweka_meta.data.instances import Instances


class Predictions(NamedTuple):
    data: Instances
    #: Of shape (rows, classes), or (rows, 1) for a numeric class.
    distributions: Floats
    #: ZeroR's prediction from the training rows; None for a loaded model.
    prior: Floats | None
    densities: DensityScores | None = None
    #: The predicted class indices of a model with a decision rule of its own.
    decisions: Ints | None = None

    @property
    def predicted_classes(self) -> Ints:
        if self.decisions is not None:
            return self.decisions
        return find_predicted_classes(self.distributions)

    @classmethod
    def from_split(
        cls, test: Instances, distributions: Floats, train: Instances | None
    ) -> Predictions:
        prior = None if train is None else ConstantModel.from_data(train).prediction
        return cls(test, distributions, prior)

    @classmethod
    def from_model(cls, model: Model, test: Instances, train: Instances | None) -> Predictions:
        predictions = cls.from_split(test, model.predict(test), train)
        if not model.has_decision_rule:
            return predictions
        return predictions._replace(
            decisions=model.predict_classes(test, predictions.distributions)
        )

    def with_densities(self, model: Model) -> Predictions:
        """Add what the information and region statistics of a numeric class need."""
        return self._replace(densities=model.score_densities(self.data))


def stack_priors(parts: Sequence[Predictions]) -> Floats | None:
    """Return each row's prior, which is that of its own fold."""
    priors = [part.prior for part in parts if part.prior is not None]
    return np.repeat(priors, [len(part.data) for part in parts], 0) if priors else None
