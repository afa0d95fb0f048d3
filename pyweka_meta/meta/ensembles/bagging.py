"""Bagging."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from pyweka_meta.core.learner import Learner
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Flag, Integer, NoEffectFlag, NoEffectInteger, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Bools, Floats, Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import wrap_int32
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.evaluation.predictions import Predictions
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.meta.averaging import PredictionAverager, average_predictions
from pyweka_meta.meta.wrapper import Wrapper, make_learner_option, merge_used_features
from pyweka_meta.runtime.parallel import map_parallel
from pyweka_meta.serialization.stored import stored
lazy from pyweka_meta.evaluation.statistics import compute_statistics
lazy from pyweka_meta.evaluation.weka_report import ReportOptions


@stored("Bags")
class BaggingModel(Model):
    """The mean of ``members``, whose texts stand between ``heading`` and ``footer`` if printed."""

    members: tuple[Model, ...]
    heading: str
    print_members: bool
    footer: str = ""
    #: The error rate or mean absolute error, and -1 if it was not estimated.
    out_of_bag_error: float = -1

    def compute_predictions(self, data: Instances) -> Floats:
        return average_predictions(self.members, self.header, data)

    def find_used_features(self) -> Ints | None:
        return merge_used_features(self.header, self.members)

    def format_text(self) -> str:
        texts = (member.format_text() + "\n\n" for member in self.members)
        members = "All the base classifiers: \n\n" + "".join(texts) if self.print_members else ""
        return self.heading + members + self.footer

    def get_measures(self) -> dict[str, float]:
        return {"measureOutOfBagError": self.out_of_bag_error}


def _predict_out_of_bag(
    members: Sequence[Model], out_of_bag_masks: Sequence[Bools], data: Instances
) -> Predictions:
    """Predict each row by the members whose bag lacks it, leaving out the rows that have none."""
    averager = PredictionAverager(data.header, len(data))
    for member, mask in zip(members, out_of_bag_masks, strict=True):
        averager.add_predictions(member.predict(data.take(mask)), mask)
    means = averager.compute_mean()
    is_predicted = means.any(1) if data.class_count else ~np.isnan(means[:, 0])
    return Predictions.from_split(data.take(is_predicted), means[is_predicted], data)


def predict_member_counts(
    variants: Sequence[Any], train: Instances, test: Instances
) -> list[Floats]:
    """Predict with learners that differ only in ``iterations``, by training the largest once.

    Their models must be a ``BaggingModel`` whose members do not depend on their count.
    """
    model = max(variants, key=lambda variant: variant.iterations).train_model(train)
    if not isinstance(model, BaggingModel):
        return [model.predict(test)] * len(variants)
    counts = [variant.iterations for variant in variants]
    averager, means = PredictionAverager(model.header, len(test)), {}
    for count, member in enumerate(model.members, 1):
        averager.add_predictions(member.predict(test))
        if count in counts:
            means[count] = averager.compute_mean()
    return [means[count] for count in counts]


class BagOptions(BaseEstimator):
    """The options and the training loop that Bagging and RandomForest share."""

    bag_percent = Integer(
        "-P", 100, "Each bag's size, as a percentage of the rows.", low=1, high=100, rank=-1
    )
    out_of_bag = Flag("-O", "Estimate the error from the rows that each bag left out.", rank=-1)
    store_out_of_bag = NoEffectFlag("-store-out-of-bag-predictions", rank=-1)
    out_of_bag_information = Flag(
        "-output-out-of-bag-complexity-statistics", "With -O, add the statistics of -k.", rank=-1
    )
    print_members = Flag("-print", "Print every member's model.", rank=-1)

    variant_options = ("iterations",)

    iterations: Integer

    def predict_variants(
        self, variants: Sequence[Self], train: Instances, test: Instances
    ) -> list[Floats]:
        return predict_member_counts(variants, train, test)

    def train_bags(
        self, base: Learner, data: Instances, count: int, seed: int, as_weights: bool
    ) -> BaggingModel:
        """Train ``base`` on ``count`` bootstrap samples of ``data``.

        With ``as_weights``, a row that is drawn n times is given once, with weight n.
        """
        pool = data if self.as_weka else data.drop_unlabeled()
        bag_size = max(int(len(pool) * (self.bag_percent / 100)), 1)
        seed_generator = JavaRandom(seed)
        learners = [base.with_next_seed(seed_generator) for _ in range(count)]

        def train_bag(index: int) -> tuple[Model, Bools | None]:
            drawn = JavaRandom(wrap_int32(seed + index)).sample_by_weight(pool.weights, bag_size)
            copy_counts = np.bincount(drawn, minlength=len(pool))
            if as_weights:
                bag = pool.with_weights(copy_counts.astype(float)).take(np.flatnonzero(copy_counts))
            else:
                bag = pool.take(drawn).with_weights(np.ones(bag_size))
            return learners[index].train_model(bag), copy_counts == 0 if self.out_of_bag else None

        members, out_of_bag_masks = zip(*map_parallel(train_bag, range(count)), strict=True)
        heading = f"Bagging with {count} iterations and base learner\n\n{base.spec}"
        model = BaggingModel(data.header, members, heading, self.print_members)
        if self.out_of_bag:
            predictions = _predict_out_of_bag(members, out_of_bag_masks, pool)
            statistics = compute_statistics([predictions], self.as_weka)
            summary = statistics.format_summary(
                ReportOptions(information=self.out_of_bag_information)
            )
            model.footer = f"\n\n*** Out-of-bag estimates ***\n\n{summary}"
            if data.class_count:
                model.out_of_bag_error = statistics.score("error")
            else:
                model.out_of_bag_error = float(statistics.compute_errors()[0])
        return model


@register_scheme("weka.classifiers.meta.Bagging")
class Bagging(BagOptions, Wrapper):
    """Averages a learner over samples drawn with replacement (Breiman, 1996)."""

    copies_as_weights = Flag(
        "-represent-copies-using-weights", "Give a row drawn n times once, with weight n."
    )
    seed = Seed("-S", 1, "Seed of the bags.")
    num_slots = NoEffectInteger("-num-slots", 1, "Accepted; -jobs sets the threads.", low=0)
    iterations = Integer("-I", 10, "Number of bags.", low=1, high=10**6)
    classifier = make_learner_option("REPTree")

    def build_model(self, data: Instances) -> BaggingModel:
        return self.train_bags(
            self.classifier, data, self.iterations, self.seed, self.copies_as_weights
        )
