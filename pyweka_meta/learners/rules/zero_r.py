"""ZeroR."""

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, ANY_TARGET, Capabilities
from pyweka_meta.core.model import ConstantModel
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.base import BaseEstimator


@register_scheme("weka.classifiers.rules.ZeroR")
class ZeroR(BaseEstimator):
    """Predicts the most frequent class, or the mean of a numeric class, for every row."""

    capabilities = Capabilities(targets=ANY_TARGET, attribute_kinds=ANY_ATTRIBUTE, poor_score=True)

    def build_model(self, data: Instances) -> ConstantModel:
        return ConstantModel.from_data(data)
