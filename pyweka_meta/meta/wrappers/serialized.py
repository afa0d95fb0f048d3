"""SerializedClassifier."""

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, ANY_TARGET, Capabilities
from pyweka_meta.core.options import InputPath
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.estimator.saving import PretrainedModel
from pyweka_meta.meta.wrapper import DelegatingModel
from pyweka_meta.runtime.errors import InputError


@register_scheme("weka.classifiers.misc.SerializedClassifier")
class SerializedClassifier(BaseEstimator):
    """Uses a saved model as it is, wherever a learner is expected. Training does not change it."""

    capabilities = Capabilities(targets=ANY_TARGET, attribute_kinds=ANY_ATTRIBUTE)

    model_file = InputPath("-model", "The model file, written by -d or by save.")

    def build_model(self, data: Instances) -> DelegatingModel:
        if not self.model_file:
            raise InputError("SerializedClassifier: -model (model_file) must name a model file")
        model = PretrainedModel.load(self.model_file, data.header)
        heading = f"{self.name}\n{'=' * len(self.name)}\n\nFile: {self.model_file}\n\n"
        return DelegatingModel(data.header, model, heading)
