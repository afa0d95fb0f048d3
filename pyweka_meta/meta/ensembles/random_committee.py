"""RandomCommittee."""

from collections.abc import Sequence

from pyweka_meta.core.model import Model
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import make_data_random
from pyweka_meta.meta.ensemble import train_members
from pyweka_meta.meta.ensembles.committee import Committee
from pyweka_meta.meta.wrapper import make_learner_option, resample_if_unweighted
from pyweka_meta.runtime.errors import InputError


@register_scheme("weka.classifiers.meta.RandomCommittee")
class RandomCommittee(Committee):
    """Averages copies of a randomized learner that differ only in their seeds."""

    classifier = make_learner_option("RandomTree", "base learner, which must have a seed")

    def check_options(self) -> None:
        if not self.classifier.get_capabilities().seeded:
            raise InputError(
                f"RandomCommittee: -W (classifier) must have a seed, got {self.classifier.name}; "
                "use Bagging or RandomSubSpace to randomize it"
            )

    def train_members(self, data: Instances) -> Sequence[Model]:
        random = make_data_random(data, self.seed)
        sample = resample_if_unweighted(self.classifier, data, random)
        learners = [self.classifier.with_next_seed(random) for _ in range(self.iterations)]
        return train_members(learners, sample)
