"""The base class of ensembles that average independently randomized members."""

from collections.abc import Sequence
from typing import Self

from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Integer, NoEffectInteger, Seed
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.meta.ensembles.bagging import BaggingModel, predict_member_counts
from pyweka_meta.meta.wrapper import Wrapper
from pyweka_meta.serialization.stored import stored


@stored("Committee")
class CommitteeModel(BaggingModel):
    """The mean of members that were not trained on bags, and so have no out-of-bag error."""

    def get_measures(self) -> dict[str, float]:
        return {}


class Committee(Wrapper):
    """Averages ``iterations`` members. Member i must not depend on ``iterations``."""

    variant_options = ("iterations",)

    seed = Seed("-S", 1, "Random seed.")
    num_slots = NoEffectInteger("-num-slots", 1, "Accepted; -jobs sets the threads.", low=0)
    iterations = Integer("-I", 10, "Number of members.", low=1, high=10**6)

    def train_members(self, data: Instances) -> Sequence[Model]:
        """Return the ``iterations`` members trained on validated ``data``."""
        raise NotImplementedError

    def build_model(self, data: Instances) -> CommitteeModel:
        return CommitteeModel(data.header, tuple(self.train_members(data)), "", print_members=True)

    def predict_variants(
        self, variants: Sequence[Self], train: Instances, test: Instances
    ) -> list[Floats]:
        return predict_member_counts(variants, train, test)
