"""Vote."""

from dataclasses import replace

import numpy as np

from pyweka_meta.core.capabilities import ANY_TARGET, NOMINAL_TARGET, NUMERIC_TARGET, Capabilities
from pyweka_meta.core.learner import Learner
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Choice, Flag, InputPaths, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Bools, Floats, encode_one_hot, normalize_rows, sum_sequentially
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import make_data_random, resample_by_weight
from pyweka_meta.meta.combination import Combination
from pyweka_meta.meta.defaults import has_default_members
from pyweka_meta.meta.ensemble import CombinedModel, Ensemble, format_spec_lines
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.parallel import map_parallel
from pyweka_meta.serialization.stored import require_valid, stored
lazy from pyweka_meta.estimator.saving import PretrainedModel

_RULE_TITLES = {
    "AVG": "Average",
    "PROD": "Product",
    "MAJ": "Majority Voting",
    "MIN": "Minimum",
    "MAX": "Maximum",
    "MED": "Median",
}
_RULE_TARGETS = dict.fromkeys(_RULE_TITLES, ANY_TARGET) | {
    "PROD": NOMINAL_TARGET,
    "MAJ": NOMINAL_TARGET,
    "MED": NUMERIC_TARGET,
}


@stored("Rule")
class VotingRule(Combination):
    """A fixed rule over class distributions."""

    rule: str
    as_weka: bool

    reads_attributes = False

    @property
    def counts_votes(self) -> bool:
        return self.rule == "MAJ"

    def combine(self, distributions: Floats, data: Instances) -> Floats:
        is_classified = distributions.max(2, keepdims=True) > 0
        match self.rule:
            case "AVG":
                scores = sum_sequentially(distributions, 1)
            case "PROD":
                scores = np.where(is_classified, distributions, 1).prod(1) * is_classified.any(1)
            case "MAJ":
                scores = self._find_majority(distributions, is_classified)
            case "MIN":
                scores = distributions.min(1)
            case _:
                scores = distributions.max(1)
        # Weka normalizes twice, and the last bit can break a tie in the ROC curve.
        return normalize_rows(normalize_rows(scores))

    def _find_majority(self, distributions: Floats, is_classified: Bools) -> Floats:
        is_top = distributions == distributions.max(2, keepdims=True)
        vote_counts = np.sum(is_top & is_classified, 1)
        is_leader = vote_counts == vote_counts.max(1, keepdims=True)
        is_eligible = is_leader | (self.as_weka & (is_leader.sum(1, keepdims=True) > 1))
        means = normalize_rows(sum_sequentially(distributions, 1))
        winners = np.where(is_eligible, means, -1).argmax(1)
        return np.where(is_classified.any(1), encode_one_hot(winners, means.shape[1]), 0)

    def format_text(self) -> str:
        return ""

    def validate_fields(self) -> None:
        require_valid(self.rule in _RULE_TITLES, f"unknown rule {self.rule}")


@stored("NumericRule")
class NumericVotingRule(VotingRule):
    """A fixed rule over the numeric predictions that are not missing."""

    def combine(self, distributions: Floats, data: Instances) -> Floats:
        values = distributions[:, :, 0]
        counts = np.sum(~np.isnan(values), 1, keepdims=True)
        if self.rule == "AVG":
            totals = sum_sequentially(np.nan_to_num(distributions), 1)
            return np.asarray(totals / np.where(counts > 0, counts, np.nan))
        if self.rule != "MED":
            ranks = np.zeros_like(counts) if self.rule == "MIN" else counts - 1
        elif self.as_weka:
            ranks = counts // 2 - 1
        else:
            ranks = np.hstack([(counts - 1) // 2, counts // 2])
        # NaN sorts last, so a row without predictions gives NaN.
        selected = np.take_along_axis(np.sort(values, 1), np.maximum(ranks, 0), 1)
        return np.asarray(selected.mean(1, keepdims=True))


@register_scheme("weka.classifiers.meta.Vote")
class Vote(Ensemble):
    """Combines the predictions by a fixed rule (Kittler and others, 1998)."""

    seed = Seed("-S", 1, "Seed of the sample for members that cannot use weights.")
    rule = Choice(
        "-R",
        "AVG",
        "Mean, product, majority, minimum, maximum, or for a numeric class the median.",
        tuple(_RULE_TITLES),
        rank=1,
    )
    saved_models = InputPaths("-P", "A saved model to use as it is; repeat it for more.", rank=1)
    do_not_print = Flag("-do-not-print", "Leave the members' models out of the text.", rank=1)

    def derive_capabilities(self) -> Capabilities:
        capabilities = super().derive_capabilities()
        return replace(capabilities, targets=capabilities.targets & _RULE_TARGETS[self.rule])

    def get_base_learners(self) -> list[Learner]:
        if self.saved_models and has_default_members(self, "classifiers"):
            return []
        return super().get_base_learners()

    def check_data(self, data: Instances) -> None:
        super().check_data(data)
        kind = data.header.target_kind
        if kind not in _RULE_TARGETS[self.rule]:
            rules = ", ".join(rule for rule, targets in _RULE_TARGETS.items() if kind in targets)
            raise InputError(
                f"Vote: for a {kind} class, -R (rule) must be one of {rules}, got {self.rule}"
            )

    def _train_learners(self, learners: list[Learner], data: Instances) -> list[Model]:
        sample = data
        all_use_weights = all(learner.get_capabilities().weights for learner in learners)
        if not all_use_weights and not data.has_equal_weights:
            sample = resample_by_weight(data, make_data_random(data, self.seed))

        def train_learner(learner: Learner) -> Model:
            return learner.train_model(data if learner.get_capabilities().weights else sample)

        return map_parallel(train_learner, learners)

    def build_model(self, data: Instances) -> CombinedModel:
        learners = self.get_base_learners()
        members = self._train_learners(learners, data.drop_unlabeled())
        pairs = zip(learners, members, strict=True)
        specs = [learner.format_trained_spec(model) for learner, model in pairs]
        for path in self.saved_models:
            pretrained = PretrainedModel.load(path, data.header)
            members.append(pretrained)
            specs.append(pretrained.spec)
        heading = (
            "Vote combines the probability distributions of these base learners:\n"
            f"{format_spec_lines(specs)}using the '{_RULE_TITLES[self.rule]}' combination rule \n"
        )
        rule_class = VotingRule if data.class_count else NumericVotingRule
        return CombinedModel(
            header=data.header,
            members=tuple(members),
            combination=rule_class(self.rule, self.as_weka),
            heading=heading if self.do_not_print else f"{heading}\nAll the models:\n\n",
            middle="",
            separator=None if self.do_not_print else "\n",
        )
