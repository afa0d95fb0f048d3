"""Bootstrap."""

from pyweka_meta.core.options import Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import resample_by_weight
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.meta.wrapper import DelegatingModel, Wrapper


@register_scheme("pyweka_meta.Bootstrap")
class Bootstrap(Wrapper):
    """Trains a learner on a sample drawn with replacement (Seewald's formula 9).

    Stacking N copies of it under Average or Majority is bagging.
    """

    seed = Seed(
        "-S", None, "Seed of the sample. Unseeded copies in one ensemble get 1, 2, 3 and so on."
    )

    def build_model(self, data: Instances) -> DelegatingModel:
        seed = 1 if self.seed is None else self.seed
        model = self.classifier.train_model(resample_by_weight(data, JavaRandom(seed)))
        return DelegatingModel(data.header, model, f"Bootstrap sample with seed {seed}\n\n")
