"""IB1."""

import numpy as np

from pyweka_meta.core.capabilities import Capabilities
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.learners.lazy.distance import DistanceSettings
from pyweka_meta.learners.lazy.neighbor_model import EARLIEST_ONLY, NeighborModel
from pyweka_meta.learners.lazy.neighbor_search import build_neighbor_index


def _make_settings(data: Instances) -> DistanceSettings:
    return DistanceSettings(np.arange(len(data.header.features), dtype=np.int32))


@register_scheme("weka.classifiers.lazy.IB1")
class IB1(BaseEstimator):
    """The class of the nearest training row, the earliest on a tie (Aha and Kibler, 1991).

    Examples
    --------
    >>> IB1().fit([[0], [2], [9]], list("bac")).predict([[1]]).tolist()
    ['b']
    """

    capabilities = Capabilities(weights=False, sparse=True)

    def precompute_shared(self, data: Instances) -> None:
        self.check_data(data)
        build_neighbor_index(data, _make_settings(data), k=1)

    def build_model(self, data: Instances) -> NeighborModel:
        train = data.take(~np.isnan(data.y) & (data.weights > 0))
        return NeighborModel.from_data(
            train, _make_settings(data), k=1, weighting=EARLIEST_ONLY, as_weka=self.as_weka
        )
