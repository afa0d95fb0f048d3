"""The combiners with which stacking becomes voting, selection and grading.

Formula numbers are those of Seewald, Towards a Theoretical Framework for Ensemble Classification.
"""

import numpy as np

from pyweka_meta.core.capabilities import ANY_TARGET, Capabilities
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.meta.combiner import Combiner, WeightedMean, WeightedVote
from pyweka_meta.meta.level_one import LevelOne
from pyweka_meta.metrics.base import MetricOption, bind_metric


def _make_weighted_mean(title: str, level_one: LevelOne, weights: Floats) -> WeightedMean:
    if level_one.data.class_count:
        return WeightedVote(title, level_one.names, weights, of_predictions=False)
    return WeightedMean(title, level_one.names, weights)


@register_scheme("pyweka_meta.Average")
class Average(Combiner):
    """The mean of the distributions or numeric predictions (formula 3)."""

    capabilities = Capabilities(targets=ANY_TARGET)
    needs_folds = False

    def learn_combination(self, level_one: LevelOne) -> WeightedMean:
        title = f"Mean of the {'distributions' if level_one.data.class_count else 'predictions'}"
        return _make_weighted_mean(title, level_one, np.ones(len(level_one.names)))


@register_scheme("pyweka_meta.Majority")
class Majority(Combiner):
    """The mean of the predicted classes, each as a one-hot vector (formulas 3 and 4)."""

    needs_folds = False

    def learn_combination(self, level_one: LevelOne) -> WeightedVote:
        names = level_one.names
        title = "Majority of the predictions"
        return WeightedVote(title, names, np.ones(len(names)), of_predictions=True)


@register_scheme("pyweka_meta.SelectBest")
class SelectBest(Combiner):
    """The prediction of the best learner, the first on a tie (formulas 5 to 7)."""

    capabilities = Capabilities(targets=ANY_TARGET)

    metric = MetricOption("What it selects by. Default: the accuracy, or RMSE.")

    def learn_combination(self, level_one: LevelOne) -> WeightedMean:
        if self.metric is None and level_one.data.class_count:
            title, best = "The most accurate learner", int(level_one.accuracies().argmax())
        else:
            metric = bind_metric(self.metric, level_one.data)
            title, best = f"The best learner by {metric.name}", level_one.find_best_learner(metric)
        return _make_weighted_mean(title, level_one, np.eye(len(level_one.names))[best])


@register_scheme("pyweka_meta.AccuracyVote")
class AccuracyVote(Combiner):
    """A vote of the predicted classes, weighted by accuracy (formula 8, normalized)."""

    def learn_combination(self, level_one: LevelOne) -> WeightedVote:
        accuracies = level_one.accuracies()
        weights = accuracies if accuracies.any() else np.ones(len(accuracies))
        title = "Predictions weighted by accuracy"
        return WeightedVote(title, level_one.names, weights, of_predictions=True)
