"""The classifier layer: what an estimator does when its class is nominal."""

from typing import Any

import numpy as np
lazy from sklearn.utils import ClassifierTags

from pyweka_meta.core.capabilities import Capabilities
from pyweka_meta.core.model import Model
from pyweka_meta.data.arrays import UNCLASSIFIED, Floats, Ints, normalize_rows
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
lazy from pyweka_meta.estimator.targets import encode_target, get_class_values


class ClassifierLayer:
    """Presents a model, whose classes are in header order, with scikit-learn's sorted classes.

    Parameters
    ----------
    model : Model
    prior : ndarray of shape (classes,)
        Each class's fraction of the training weight, in header order.
    classes : ndarray of shape (classes,), optional
        The caller's values in header order; by default those of the model's header.
    """

    def __init__(self, model: Model, prior: Floats, classes: np.ndarray | None = None) -> None:
        self.model = model
        self.prior = prior
        self.classes = get_class_values(model.header) if classes is None else classes
        self.class_order = np.argsort(self.classes, kind="stable")

    @staticmethod
    def compute_prior(data: Instances) -> Floats:
        return normalize_rows(data.sum_class_weights())

    @staticmethod
    def make_tags(capabilities: Capabilities) -> dict[str, Any]:
        tags = ClassifierTags(
            poor_score=capabilities.poor_score, multi_class=capabilities.multiclass
        )
        return {"estimator_type": "classifier", "classifier_tags": tags}

    def get_fitted_attributes(self) -> dict[str, np.ndarray]:
        order = self.class_order
        return {"classes_": self.classes[order], "class_prior_": self.prior[order]}

    def _get_distributions(self, data: Instances, predictions: Floats | None) -> Floats:
        return normalize_rows(self.model.predict(data) if predictions is None else predictions)

    def predict_proba(self, data: Instances, predictions: Floats | None = None) -> Floats:
        """Return the probabilities by sorted class. ``predictions`` spares a ``model.predict``."""
        distributions = self._get_distributions(data, predictions)
        distributions[~distributions.any(1)] = self.prior
        return distributions.take(self.class_order, 1)

    def predict_indices(self, data: Instances, predictions: Floats | None = None) -> Ints:
        """Return each row's predicted class as an index into the header's classes."""
        indices = self.model.predict_classes(data, self._get_distributions(data, predictions))
        return np.where(indices == UNCLASSIFIED, self.prior.argmax(), indices).astype(np.int32)

    def predict(self, data: Instances) -> np.ndarray:
        return np.asarray(self.classes[self.predict_indices(data)])

    @staticmethod
    def encode_target(y: Any, header: Header) -> Floats:
        return encode_target(y, header)

    def compute_score(self, data: Instances, y: Floats, weights: Floats) -> float:
        """Return the accuracy."""
        return float(np.average(self.predict_indices(data) == y, weights=weights))
