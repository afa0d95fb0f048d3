"""The base class and the model of schemes with a list of base learners."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, ANY_TARGET, Capabilities
from pyweka_meta.core.learner import Learner
from pyweka_meta.core.member_options import Members
from pyweka_meta.core.model import Model, TreeDiagramNode
from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.meta.combination import Combination, predict_votes
from pyweka_meta.meta.wrapper import merge_used_features
from pyweka_meta.runtime.parallel import map_parallel
from pyweka_meta.serialization.stored import stored

#: The base learners of the paper on meta decision trees.
PAPER_LEARNERS = ("J48", "IBk -K 77 -X -I", "NaiveBayes -K")
LEARNERS_HELP = "A base learner with its options; repeat it for more."
_MIN_PARALLEL_ROWS = 1000


def make_learners_option(default: tuple[str, ...], remark: str = "") -> Members[Learner]:
    """Declare the repeatable ``-B`` option with default schemes. ``remark`` extends its help."""
    return Members("-B", default, f"{LEARNERS_HELP} {remark}".rstrip())


@stored("Combined")
class CombinedModel(Model):
    """Base models and the combination of their predictions."""

    members: tuple[Model, ...]
    combination: Combination
    #: The text before the members' texts, and the text between those and the combination's.
    heading: str
    middle: str
    #: What follows each member's text. None omits the members' texts.
    separator: str | None

    def predict_members(self, data: Instances) -> Floats:
        """Return the members' predictions, in shape (rows, members, outputs)."""
        is_large = len(data) > _MIN_PARALLEL_ROWS
        return np.stack(map_parallel(lambda model: model.predict(data), self.members, is_large), 1)

    def compute_votes(self, data: Instances, distributions: Floats) -> Floats:
        """Return ``predict_votes`` for each member, given the result of ``predict_members``."""
        if not any(member.has_decision_rule for member in self.members):
            return distributions
        pairs = zip(self.members, distributions.swapaxes(0, 1), strict=True)
        return np.stack([predict_votes(member, data, output) for member, output in pairs], 1)

    def combine_members(self, data: Instances, distributions: Floats) -> Floats:
        """Return the model's predictions, given the result of ``predict_members``."""
        if self.combination.counts_votes:
            distributions = self.compute_votes(data, distributions)
        return self.combination.combine(distributions, data)

    def compute_predictions(self, data: Instances) -> Floats:
        return self.combine_members(data, self.predict_members(data))

    @property
    def _selects_decision_rule(self) -> bool:
        return self.combination.selects_learner and any(m.has_decision_rule for m in self.members)

    @property
    def has_decision_rule(self) -> bool:
        return self.combination.has_decision_rule or self._selects_decision_rule

    def predict_classes(self, data: Instances, distributions: Floats) -> Ints:
        if self._selects_decision_rule:
            outputs = self.predict_members(data)
            selection = self.combination.compute_selection(outputs, data)
            distributions = np.einsum("ij,ijk->ik", selection, self.compute_votes(data, outputs))
        return self.combination.predict_classes(distributions)

    def find_used_features(self) -> Ints | None:
        if self.combination.reads_attributes is not False:
            return None
        return merge_used_features(self.header, self.members)

    def format_members(self) -> str:
        if self.separator is None:
            return ""
        return "".join(model.format_text() + self.separator for model in self.members)

    def format_text(self) -> str:
        return self.heading + self.format_members() + self.middle + self.combination.format_text()

    def build_diagram(self) -> list[TreeDiagramNode] | None:
        return self.combination.build_diagram()


def train_members(learners: Sequence[Learner], data: Instances) -> tuple[Model, ...]:
    """Train each of ``learners`` on ``data``, in parallel."""
    return tuple(map_parallel(lambda learner: learner.train_model(data), learners))


class Ensemble(BaseEstimator):
    """A scheme over a list of learners, which accepts only the data that all of them accept."""

    capabilities = Capabilities(targets=ANY_TARGET, attribute_kinds=ANY_ATTRIBUTE)

    classifiers = make_learners_option(("ZeroR",))

    def get_base_learners(self) -> list[Learner]:
        """Return the base learners. Those whose seed is unset get the seeds 1, 2, 3 and so on."""
        seeds = count(1)
        return [
            learner.with_seed(next(seeds))
            if learner.get_capabilities().seeded and learner.get_seed() is None
            else learner
            for learner in self.classifiers
        ]

    def derive_capabilities(self) -> Capabilities:
        return self.capabilities.restrict_to(base.get_capabilities() for base in self.classifiers)

    def precompute_shared(self, data: Instances) -> None:
        for learner in self.classifiers:
            learner.precompute_shared(data)


def format_spec_lines(specs: Sequence[str]) -> str:
    """Return each of ``specs`` on an indented line."""
    return "".join(f"\t{spec}\n" for spec in specs)
