"""MultiScheme."""

import numpy as np

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, ANY_TARGET, Capabilities
from pyweka_meta.core.options import Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.instances import Instances
from pyweka_meta.meta.ensemble import Ensemble, format_spec_lines
from pyweka_meta.meta.inner_folds import FoldsOption, make_selection_folds, order_for_refit
from pyweka_meta.meta.level_one import LevelOne, compute_level_one
from pyweka_meta.meta.wrapper import DelegatingModel
from pyweka_meta.metrics.base import MetricOption, bind_metric


@register_scheme("weka.classifiers.meta.MultiScheme")
class MultiScheme(Ensemble):
    """Selects the base learner with the least error, or with the best score by a metric."""

    capabilities = Capabilities(targets=ANY_TARGET, attribute_kinds=ANY_ATTRIBUTE, weights=False)

    folds = FoldsOption(
        "-X", 10, "Number of inner folds; 0 selects on training error.", weka_default=0
    )
    seed = Seed("-S", 1, "Seed of the inner folds.")
    metric = MetricOption("What it selects by. Default: the error rate, or RMSE.")

    def _find_least_error(self, level_one: LevelOne) -> int:
        """Select by Weka's criterion, which under ``as_weka`` ignores unclassified rows."""
        data = level_one.data
        weights = data.weights[:, None]
        if data.class_count:
            is_wrong = ~level_one.find_correct()
            if self.as_weka:
                is_wrong &= level_one.distributions.any(2)
            return int((is_wrong * weights).sum(0).argmin())
        if not self.as_weka:
            return level_one.find_best_learner(bind_metric(None, data))
        squares = (level_one.distributions[:, :, 0] - data.y[:, None]) ** 2
        totals = np.sum(~np.isnan(squares) * weights, 0)
        errors = np.full(len(totals), np.inf)
        np.divide(np.nansum(squares * weights, 0), totals, out=errors, where=totals > 0)
        return int(errors.argmin())

    def build_model(self, data: Instances) -> DelegatingModel:
        data, learners = data.drop_unlabeled(), self.get_base_learners()
        metric = None if self.metric is None else self.metric.bind_to_data(data)
        folds = make_selection_folds(data, self.folds, self.seed)
        level_one = compute_level_one(learners, data, folds)
        if metric is None:
            best = learners[self._find_least_error(level_one)]
        else:
            best = learners[level_one.find_best_learner(metric)]
        model = best.train_model(order_for_refit(data, level_one.data, self.folds))
        measure = "error" if metric is None else metric.name
        criterion = f"cross validation {measure}"
        if isinstance(self.folds, int) and self.folds < 2:
            criterion = f"{measure} on training data"
        heading = (
            f"MultiScheme selection using {criterion} from the following:\n"
            f"{format_spec_lines([learner.format_trained_spec(model) for learner in learners])}"
            f"Selected scheme: {best.format_trained_spec(model)}\n\n"
        )
        return DelegatingModel(data.header, model, heading)
