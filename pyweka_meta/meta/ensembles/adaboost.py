"""AdaBoostM1."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, Capabilities
from pyweka_meta.core.model import ConstantModel, Model
from pyweka_meta.core.options import Flag, Integer, NoEffectFlag, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import (
    TOLERANCE,
    Bools,
    Floats,
    Ints,
    compute_softmax,
    find_predicted_classes,
    sum_sequentially,
)
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import resample_by_weight
from pyweka_meta.data.sorting import sort_like_weka
from pyweka_meta.formatting.numbers import format_hundredths
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.meta.iterative import IterativeLearner, Stage
from pyweka_meta.meta.wrapper import Wrapper, make_learner_option, merge_used_features
from pyweka_meta.serialization.stored import stored

#: How often a round draws a new sample while its member makes no errors.
_MAX_SAMPLES = 10
_ZERO_R_PREFACE = (
    "AdaBoostM1\n==========\n\nWarning: No model could be built, hence ZeroR model is used:\n\n"
)


class _VoteAccumulator:
    """Sums the members' vote weights by the class that each predicts."""

    def __init__(self, data: Instances, class_count: int, as_weka: bool) -> None:
        self._data = data
        self._as_weka = as_weka
        # The last column collects the votes for unclassified rows.
        self._scores = np.zeros((len(data), class_count + 1))

    def add_member(self, member: Model, vote: float) -> None:
        classes = member.predict_classes(self._data, member.predict(self._data))
        if self._as_weka:
            classes = np.maximum(classes, 0)
        self._scores[np.arange(len(classes)), classes] += vote

    def compute_distributions(self) -> Floats:
        return compute_softmax(self._scores[:, :-1])


@stored("Boosted")
class AdaBoostModel(Model):
    """A weighted vote of ``members``. A single member gives its own distributions."""

    members: tuple[Model, ...]
    votes: tuple[float, ...]
    as_weka: bool

    def compute_predictions(self, data: Instances) -> Floats:
        if len(self.members) == 1:
            return self.members[0].predict(data)
        accumulator = _VoteAccumulator(data, len(self.header.classes), self.as_weka)
        for member, vote in zip(self.members, self.votes, strict=True):
            accumulator.add_member(member, vote)
        return accumulator.compute_distributions()

    @property
    def has_decision_rule(self) -> bool:
        return len(self.members) == 1 and self.members[0].has_decision_rule

    def predict_classes(self, data: Instances, distributions: Floats) -> Ints:
        if self.has_decision_rule:
            return self.members[0].predict_classes(data, distributions)
        return super().predict_classes(data, distributions)

    def find_used_features(self) -> Ints | None:
        return merge_used_features(self.header, self.members)

    def format_text(self) -> str:
        if len(self.members) == 1:
            text = self.members[0].format_text()
            return f"AdaBoostM1: No boosting possible, one classifier used!\n{text}\n"
        texts = "".join(
            f"{member.format_text()}\n\nWeight: {format_hundredths(vote)}\n\n"
            for member, vote in zip(self.members, self.votes, strict=True)
        )
        count = f"Number of performed Iterations: {len(self.members)}"
        return f"AdaBoostM1: Base classifiers and their weights: \n\n{texts}{count}\n"


class BoostingRound(NamedTuple):
    """One member, the rows that it misclassifies, and their fraction of the weight."""

    model: Model
    is_wrong: Bools
    error: float

    @property
    def meets_stopping_rule(self) -> bool:
        return self.error < TOLERANCE or 0.5 - self.error < TOLERANCE

    @property
    def odds(self) -> float:
        return (1 - self.error) / self.error


def reweight_rows(weights: Floats, boosting_round: BoostingRound) -> Floats:
    """Multiply the misclassified rows' weights by the round's odds, and restore the total."""
    raised = np.where(boosting_round.is_wrong, weights * boosting_round.odds, weights)
    return raised * sum_sequentially(weights) / sum_sequentially(raised)


def select_heaviest_rows(data: Instances, percent: int) -> Instances:
    """Return the heaviest rows that hold ``percent`` of the weight, without separating ties."""
    if percent >= 100:
        return data
    order = sort_like_weka(data.weights)[::-1]
    weights = data.weights[order]
    is_enough = np.cumsum(weights) > sum_sequentially(data.weights) * (percent / 100)
    can_end = np.append(is_enough[:-1] & (weights[:-1] != weights[1:]), True)
    return data.take(order[: can_end.argmax() + 1])


@register_scheme("weka.classifiers.meta.AdaBoostM1")
class AdaBoostM1(Wrapper, IterativeLearner):
    """Each round raises the weight of the last one's errors (Freund and Schapire, 1996)."""

    capabilities = Capabilities(attribute_kinds=ANY_ATTRIBUTE, requires_features=True)

    resample = Flag("-Q", "Draw a sample by weight each round, instead of passing the weights.")
    weight_percent = Integer(
        "-P", 100, "Train on the heaviest rows that hold this percentage of the weight.", low=1
    )
    resume = NoEffectFlag("-resume", "Accepted; no effect on one run.")
    seed = Seed("-S", 1, "Random seed.")
    iterations = Integer("-I", 10, "The maximum number of rounds.", low=0)
    classifier = make_learner_option("DecisionStump")

    def train_round(self, data: Instances, random: JavaRandom, resample: bool) -> BoostingRound:
        """Train one member on the weighted rows, or with ``resample`` on a sample of them."""
        heaviest = select_heaviest_rows(data, self.weight_percent)
        for _ in range(_MAX_SAMPLES if resample else 1):
            if resample:
                model = self.classifier.train_model(resample_by_weight(heaviest, random))
            else:
                model = self.classifier.with_next_seed(random).train_model(heaviest)
            distributions = model.predict(data)
            classes = model.predict_classes(data, distributions)
            # Weka's error is that of an evaluation, which differs from the model's on a near-tie.
            counted = classes if model.has_decision_rule else find_predicted_classes(distributions)
            is_error = (counted != data.y) & ((counted >= 0) | (not self.as_weka))
            error = float(sum_sequentially(data.weights[is_error]) / sum_sequentially(data.weights))
            if error >= TOLERANCE:
                break
        return BoostingRound(model, classes != data.y, error)

    def iterate_rounds(self, data: Instances) -> Iterator[BoostingRound]:
        """Yield the rounds that the model keeps. Only the first can meet the stopping rule."""
        data, random = data.drop_unlabeled(), JavaRandom(self.seed)
        resample = self.resample or not self.classifier.get_capabilities().weights
        weights = data.weights / sum_sequentially(data.weights) if resample else data.weights
        self.classifier.precompute_shared(data)
        for index in range(self.iterations):
            boosting_round = self.train_round(data.with_weights(weights), random, resample)
            if index == 0 or not boosting_round.meets_stopping_rule:
                yield boosting_round
            if boosting_round.meets_stopping_rule:
                return
            weights = reweight_rows(weights, boosting_round)

    def build_model(self, data: Instances) -> Model:
        members, votes = [], []
        for boosting_round in self.iterate_rounds(data):
            members.append(boosting_round.model)
            if not boosting_round.meets_stopping_rule:
                votes.append(math.log(boosting_round.odds))
        if not members:
            return ConstantModel.from_data(data, _ZERO_R_PREFACE)
        return AdaBoostModel(data.header, tuple(members), tuple(votes), self.as_weka)

    def compute_stages(self, train: Instances, test: Instances) -> Iterator[Stage]:
        yield Stage(ConstantModel.from_data(train).predict(test))
        accumulator = _VoteAccumulator(test, train.class_count, self.as_weka)
        for index, boosting_round in enumerate(self.iterate_rounds(train)):
            if not boosting_round.meets_stopping_rule:
                accumulator.add_member(boosting_round.model, math.log(boosting_round.odds))
            if index == 0:
                yield Stage(boosting_round.model.predict(test), boosting_round.meets_stopping_rule)
            else:
                yield Stage(accumulator.compute_distributions())
