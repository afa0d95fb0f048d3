"""MultiBoostAB."""

from collections.abc import Iterator

import numpy as np

from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Integer
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import TOLERANCE
from pyweka_meta.data.instances import Instances
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.meta.ensembles.adaboost import (
    AdaBoostM1,
    AdaBoostModel,
    BoostingRound,
    reweight_rows,
)
from pyweka_meta.serialization.stored import stored


@stored("MultiBoost")
class MultiBoostModel(AdaBoostModel):
    """A weighted vote of the members of all subcommittees."""

    def format_text(self) -> str:
        return super().format_text().replace("AdaBoostM1", "MultiBoostAB", 1)


@register_scheme("weka.classifiers.meta.MultiBoostAB")
class MultiBoostAB(AdaBoostM1):
    """AdaBoostM1 in subcommittees, each of which starts from random weights (Webb, 2000).

    A member that is no better than chance is discarded. It ends its subcommittee, as does a member
    without errors.
    """

    # The subcommittees' size depends on iterations, so a shorter run is not a prefix of a longer.
    variant_options = ()

    subcommittees = Integer("-C", 3, "Number of subcommittees.", low=1)

    def iterate_rounds(self, data: Instances) -> Iterator[BoostingRound]:
        data, random = data.drop_unlabeled(), JavaRandom(self.seed)
        resample = self.resample or not self.classifier.get_capabilities().weights
        size = max(self.iterations // self.subcommittees, 1)
        weights, first_round, has_members = data.weights, None, False
        self.classifier.precompute_shared(data)
        for round_number in range(1, self.iterations + 1):
            boosting_round = self.train_round(data.with_weights(weights), random, resample)
            first_round = first_round or boosting_round
            if 0.5 - boosting_round.error >= TOLERANCE:
                has_members = True
                yield boosting_round._replace(error=max(boosting_round.error, TOLERANCE))
            if boosting_round.meets_stopping_rule or round_number % size == 0:
                weights = data.weights * -np.log1p(-random.draw_doubles(len(data)))
                weights *= data.known_weight / weights.sum()
            else:
                weights = reweight_rows(weights, boosting_round)
        if first_round and not has_members:
            yield first_round

    def build_model(self, data: Instances) -> Model:
        model = super().build_model(data)
        if not isinstance(model, AdaBoostModel):
            return model
        return MultiBoostModel(model.header, model.members, model.votes, model.as_weka)
