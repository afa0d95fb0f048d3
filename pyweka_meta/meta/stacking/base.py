"""Stacking: cross-validates the base learners once, then trains a meta-learner on the result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, ANY_TARGET, NUMERIC_TARGET, Capabilities
from pyweka_meta.core.learner import Learner, get_or_fit
from pyweka_meta.core.member_options import Member
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import NoEffectInteger, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances
from pyweka_meta.meta.combination import Combination
from pyweka_meta.meta.defaults import (
    find_metric_option,
    has_default_members,
    replace_default_members,
    with_default_metric,
)
from pyweka_meta.meta.ensemble import CombinedModel, Ensemble, train_members
from pyweka_meta.meta.inner_folds import FoldsOption, order_for_refit, split_inner
from pyweka_meta.meta.level_one import (
    META_LEARNERS,
    ROW_NUMBER,
    LevelOne,
    MetaLearner,
    as_meta_learner,
    compute_level_one,
    make_level_one,
)
from pyweka_meta.metrics.base import MetricOption
from pyweka_meta.serialization.stored import stored, transient_field
lazy from pyweka_meta.meta.decision_rule import (
    add_decision_rule,
    fit_gains,
    scores_predicted_classes,
)

#: Multi-response linear regression.
MLR = "ClassificationViaRegression -W LinearRegression"
#: The folds on the level-one data that give the predictions on which a threshold is tuned.
_THRESHOLD_FOLDS = 5


def make_meta_learner_option(default: str, **settings: Any) -> Member[Any]:
    """Declare the ``-M`` option with a default meta-learner."""
    help_text = "The meta-learner: a combiner, or any learner."
    return Member("-M", default, help_text, META_LEARNERS, **settings)


@stored("Stacked")
class StackedModel(CombinedModel):
    """The model of a stacking scheme. Until it is saved, it keeps what it was built from."""

    level_one: LevelOne | None = transient_field(default=None)
    learners: Sequence[Learner] = transient_field(default=())


@register_scheme("weka.classifiers.meta.Stacking")
class Stacking(Ensemble):
    """Trains a meta-learner on the base learners' out-of-fold predictions (Wolpert, 1992).

    For a numeric class the default meta-learner is ShrunkAverage.

    Examples
    --------
    >>> from pyweka_meta import load
    >>> stack = Stacking("-B J48 -B NaiveBayes").fit(load("data/iris.arff"))
    >>> stack.level_one_.distributions.shape
    (150, 2, 3)
    >>> stack.with_combiner("SelectBest").meta_classifier
    'SelectBest'
    """

    capabilities = Capabilities(targets=ANY_TARGET, attribute_kinds=ANY_ATTRIBUTE, weights=False)

    meta_heading: ClassVar[str] = "Meta classifier"
    #: For a numeric class, these replace the member options that have their default.
    regression_defaults: ClassVar[Mapping[str, Any]] = {"meta_classifier": "ShrunkAverage"}

    folds = FoldsOption("-X", 10, "Number of inner folds, or a scikit-learn splitter.", low=2)
    meta_classifier = make_meta_learner_option(MLR, weka_default="ZeroR")
    seed = Seed("-S", 1, "Seed of the inner folds.")
    num_slots = NoEffectInteger("-num-slots", 1, "Accepted; -jobs sets the threads.", low=0)
    metric = MetricOption(
        "What the meta-learner optimizes. If it takes no metric, this sets its decision threshold."
    )

    def get_meta_learner(self) -> MetaLearner:
        """Return what is trained on the level-one data. The scheme must be resolved."""
        return as_meta_learner(with_default_metric(self.meta_classifier, self.metric))

    def derive_capabilities(self) -> Capabilities:
        capabilities = super().derive_capabilities()
        accepted = {
            "classifiers": capabilities.targets,
            "meta_classifier": self.get_meta_learner().get_targets(),
        }
        targets = self.capabilities.targets
        for name, member_targets in accepted.items():
            if name in self.regression_defaults and has_default_members(self, name):
                member_targets |= NUMERIC_TARGET
            targets &= member_targets
        return replace(capabilities, targets=targets)

    def adapt_to_data(self, data: Instances) -> Self:
        """Return the resolved scheme with the default members and the metric that suit ``data``."""
        scheme = self.resolve_options()
        if not data.class_count:
            scheme = replace_default_members(scheme, self.regression_defaults)
        if scheme.metric is not None:
            scheme = scheme.with_options(metric=scheme.metric.bind_to_data(data))
        return scheme

    def format_trained_spec(self, model: Model) -> str:
        if model.header.classes:
            return self.spec
        return replace_default_members(self.resolve_options(), self.regression_defaults).spec

    def precompute_shared(self, data: Instances) -> None:
        Ensemble.precompute_shared(self.adapt_to_data(data), data)

    def cross_validate_learners(self, learners: Sequence[Learner], data: Instances) -> LevelOne:
        """Return the level-one data of ``learners`` on the inner folds, in Weka's row order."""
        rows = data.drop_unlabeled()

        def compute_predictions() -> LevelOne:
            return compute_level_one(learners, rows, split_inner(self.folds, rows, self.seed))

        if not isinstance(self.folds, int):
            return compute_predictions()
        return get_or_fit(learners, rows, compute_predictions, ("level one", self.folds, self.seed))

    def _needs_decision_rule(self, data: Instances) -> bool:
        if self.metric is None or find_metric_option(self.meta_classifier) is not None:
            return False
        return scores_predicted_classes(self.metric, data)

    def build_model(self, data: Instances) -> Model:
        scheme = self.adapt_to_data(data)
        meta_learner, learners = scheme.get_meta_learner(), scheme.get_base_learners()
        meta_learner.check_target(data)
        rows = data.drop_unlabeled()
        if meta_learner.needs_folds or scheme._needs_decision_rule(data):
            level_one = scheme.cross_validate_learners(learners, data)
            rows = order_for_refit(rows, level_one.data, self.folds)
            if self.as_weka:
                unweighted = level_one.data.with_weights(np.ones(len(level_one.data)))
                level_one = replace(level_one, data=unweighted)
        else:
            no_predictions = np.empty((0, len(learners), data.class_count or 1))
            level_one = make_level_one(learners, rows.take(slice(0)), no_predictions)
        return scheme.assemble_model(learners, train_members(learners, rows), level_one)

    def train_combination(self, level_one: LevelOne) -> Combination:
        """Train the meta-learner, and a decision rule for the metric if it does not take one."""
        meta_learner, data = self.get_meta_learner(), level_one.data
        combination = meta_learner.train_combination(level_one)
        if self.metric is None or not self._needs_decision_rule(data):
            return combination
        predictions = level_one.cross_predict(meta_learner, _THRESHOLD_FOLDS, self.seed)
        gains = fit_gains(self.metric, data, predictions)
        return add_decision_rule(combination, gains, self.metric, data)

    def assemble_model(
        self,
        learners: Sequence[Learner],
        members: tuple[Model, ...],
        level_one: LevelOne,
        combination: Combination | None = None,
    ) -> StackedModel:
        """Return the model of the trained ``members``. ``combination`` is trained if it is None."""
        model = StackedModel(
            header=level_one.data.header,
            members=members,
            combination=combination or self.train_combination(level_one),
            heading=f"{self.name}\n\nBase classifiers\n\n",
            middle=f"\n\n{self.meta_heading}\n\n",
            separator="\n\n",
        )
        model.level_one = level_one if len(level_one.data) else None
        model.learners = learners
        return model

    def _get_level_one_model(self) -> tuple[StackedModel, LevelOne]:
        model = vars(self).get("model_")
        if not isinstance(model, StackedModel) or model.level_one is None:
            raise AttributeError(
                "level_one_ exists after a fit that used inner folds, and is not saved"
            )
        return model, model.level_one

    @property
    def level_one_(self) -> LevelOne:
        """The level-one data of the last fit, in the order of the caller's rows and of ``classes_``.

        Rows without a class, without weight or in no test fold are absent; see ``row_indices``.
        """
        _, level_one = self._get_level_one_model()
        if self.is_regressor:
            return level_one.to_caller_order(None, None)
        return level_one.to_caller_order(self.classes_, self.get_class_order())

    def with_combiner(self, combiner: Any) -> Stacking:
        """Return a fitted Stacking with another meta-learner. No base learner is refitted."""
        model, level_one = self._get_level_one_model()
        fitted = self.get_fitted_scheme()
        options = {name: getattr(fitted, name) for name in Stacking.declared_options}
        options |= {"classifiers": list(model.learners), "meta_classifier": combiner}
        other = Stacking(**options)
        scheme = other.adapt_to_data(level_one.data)
        return other.copy_fitted_state(
            self, scheme.assemble_model(model.learners, model.members, level_one)
        )

    def make_level_one_table(self, model: Model, data: Instances) -> Instances:
        """Return what the meta-learner of ``model`` saw, after each row's number in ``data``'s file."""
        scheme = self.adapt_to_data(data)
        level_one = model.level_one if isinstance(model, StackedModel) else None
        if level_one is None:
            level_one = scheme.cross_validate_learners(scheme.get_base_learners(), data)
        table = scheme.get_meta_learner().make_input_table(level_one)
        features = np.column_stack([level_one.row_indices + 1, table.features])
        return level_one.make_table([Attribute(ROW_NUMBER), *table.header.features], features)
