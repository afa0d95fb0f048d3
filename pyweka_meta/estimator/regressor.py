"""The regressor layer: what an estimator does when its class is numeric."""

from typing import Any

import numpy as np
lazy from sklearn.utils import RegressorTags

from pyweka_meta.core.capabilities import Capabilities
from pyweka_meta.core.model import ConstantModel, Model
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
lazy from pyweka_meta.estimator.targets import encode_numbers


class RegressorLayer:
    """Presents a model as a scikit-learn regressor.

    Parameters
    ----------
    model : Model
    prior : ndarray of shape (1,)
        The weighted mean of the training targets.
    """

    def __init__(self, model: Model, prior: Floats) -> None:
        self.model = model
        self.prior = prior

    @staticmethod
    def compute_prior(data: Instances) -> Floats:
        return ConstantModel.from_data(data).prediction

    @staticmethod
    def make_tags(capabilities: Capabilities) -> dict[str, Any]:
        tags = RegressorTags(poor_score=capabilities.poor_score)
        return {"estimator_type": "regressor", "regressor_tags": tags}

    def get_fitted_attributes(self) -> dict[str, np.ndarray]:
        return {}

    def predict(self, data: Instances, predictions: Floats | None = None) -> Floats:
        """Return one number for each row. ``predictions`` spares a ``model.predict``."""
        values = (self.model.predict(data) if predictions is None else predictions)[:, 0]
        return np.where(np.isnan(values), self.prior[0], values)

    @staticmethod
    def encode_target(y: Any, header: Header) -> Floats:
        return encode_numbers(y)

    def compute_score(self, data: Instances, y: Floats, weights: Floats) -> float:
        """Return R². As in scikit-learn, a constant target scores 1 if it is met, and else 0."""
        y = np.where(weights > 0, y, 0)
        error = weights @ (y - self.predict(data)) ** 2
        variation = weights @ (y - np.average(y, weights=weights)) ** 2
        return float(1 - error / variation if variation else error == 0)
