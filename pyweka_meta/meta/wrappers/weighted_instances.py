"""WeightedInstancesHandlerWrapper."""

import numpy as np

from pyweka_meta.core.options import Flag, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import resample_by_weight
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.meta.wrapper import DelegatingModel, Wrapper, make_learner_option


@register_scheme("weka.classifiers.meta.WeightedInstancesHandlerWrapper")
class WeightedInstancesHandlerWrapper(Wrapper):
    """Gives a learner that cannot use row weights a sample drawn by weight."""

    force_resample = Flag(
        "-force-resample-with-weights", "Draw the sample even if the learner can use weights."
    )
    seed = Seed("-S", 1, "Seed of the sample.")
    classifier = make_learner_option("ZeroR")

    def build_model(self, data: Instances) -> DelegatingModel:
        uses_weights = self.classifier.get_capabilities().weights
        if self.force_resample or (not uses_weights and np.any(data.weights != 1)):
            data = resample_by_weight(data, JavaRandom(self.seed))
        model = self.classifier.train_model(data)
        heading = (
            f"{self.name}\n{'=' * len(self.name)}\n\n"
            f"Force resample with weights: {str(self.force_resample).lower()}\n"
            "Base classifier:\n"
            f"- command-line: {self.classifier.format_trained_spec(model).rstrip()}\n"
            f"- handles instance weights: {str(uses_weights).lower()}\n\n"
        )
        return DelegatingModel(data.header, model, heading)
