"""Runs the command lines of Auto-WEKA's classifier with AutoStack."""

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, ANY_TARGET, Capabilities
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Choice, NoEffectInteger, Number, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.meta.auto.auto_stack import AutoStack
from pyweka_meta.meta.wrapper import DelegatingModel

#: Each of Auto-WEKA's metrics that has an equivalent, with ours for a nominal and a numeric class.
_METRICS = {
    "errorRate": (None, None),
    "correct": (None, "accuracy"),
    "incorrect": (None, "error"),
    "pctCorrect": (None, "accuracy"),
    "pctIncorrect": (None, "error"),
    "kappa": ("kappa", "kappa"),
    "areaUnderROC": ("auc", "auc"),
    "areaAboveROC": ("auc", "auc"),
    "fMeasure": ("f1", "f1"),
    "meanAbsoluteError": ("mae", "mae"),
    "relativeAbsoluteError": ("mae", "mae"),
    "rootMeanSquaredError": ("brier", "rmse"),
    "rootRelativeSquaredError": ("brier", "rmse"),
    "correlationCoefficient": ("r2", "r2"),
}


@register_scheme("weka.classifiers.meta.AutoWEKAClassifier")
class AutoWEKAClassifier(BaseEstimator):
    """Takes Auto-WEKA's options, and runs AutoStack in place of its search."""

    capabilities = Capabilities(targets=ANY_TARGET, attribute_kinds=ANY_ATTRIBUTE, weights=False)

    seed = Seed("-seed", 123, "Seed of the inner folds and the learners.")
    time_limit = Number(
        "-timeLimit", 15.0, "Minutes for each fit. It usually ends sooner.", low=0, exclusive=True
    )
    memory_limit = NoEffectInteger("-memLimit", 1024)
    best_config_count = NoEffectInteger("-nBestConfigs", 1)
    metric = Choice("-metric", "errorRate", "What it optimizes.", tuple(_METRICS))
    parallel_runs = NoEffectInteger("-parallelRuns", 1, "Accepted; -jobs sets the threads.")

    def derive_capabilities(self) -> Capabilities:
        return AutoStack().get_capabilities()

    def build_model(self, data: Instances) -> Model:
        metric = _METRICS[self.metric][0 if data.class_count else 1]
        stack = AutoStack(time_limit=60 * self.time_limit, seed=self.seed, metric=metric)
        heading = f"{self.name} did not run Auto-WEKA's search. It ran:\n{stack.spec}\n\n"
        return DelegatingModel(data.header, stack.train_model(data), heading)
