"""Grading."""

import numpy as np

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, Capabilities
from pyweka_meta.core.learner import Learner
from pyweka_meta.core.member_options import Member
from pyweka_meta.core.model import Model
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, encode_one_hot, sum_sequentially
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances
from pyweka_meta.meta.combination import Combination, predict_votes
from pyweka_meta.meta.level_one import LevelOne, TableMetaLearner
from pyweka_meta.meta.stacking.base import Stacking
from pyweka_meta.runtime.parallel import map_parallel
from pyweka_meta.serialization.stored import stored

_GRADE = Attribute("PredConf", "nominal", ("0", "1"))


@stored("Graders", class_weights="class_sizes")
class GradedVote(Combination):
    """A vote of the learners whose grader, in ``members``, predicts that they are correct."""

    members: tuple[Model, ...]
    #: A tie goes to the class with the most training weight.
    class_weights: Floats

    reads_attributes = True

    @property
    def counts_votes(self) -> bool:
        return True

    def combine(self, distributions: Floats, data: Instances) -> Floats:
        grades = np.stack([predict_votes(m, data, m.predict(data)) for m in self.members], 1)
        incorrect, correct = grades[..., 0], grades[..., 1]
        is_approved = correct > incorrect
        is_decided = np.any(is_approved | (correct + incorrect == 0), 1, keepdims=True)
        weights = np.where(is_decided, correct * is_approved, 1 - incorrect)
        classes = encode_one_hot(distributions.argmax(2), distributions.shape[2])
        votes = sum_sequentially(classes * weights[..., None], 1)
        leaders = np.where(votes == votes.max(1, keepdims=True), self.class_weights, -1)
        return encode_one_hot(leaders.argmax(1), votes.shape[1])

    def format_text(self) -> str:
        return "".join(member.format_text() + "\n\n" for member in self.members)


class _GraderLearner(TableMetaLearner):
    """Trains one grader for each base learner, on the original attributes."""

    def learn_combination(self, level_one: LevelOne) -> GradedVote:
        data = level_one.data
        grades = np.equal(level_one.votes.argmax(2).T, level_one.class_indices).astype(float)
        graders = map_parallel(
            lambda y: self.learner.train_model(data.with_target(_GRADE, y.copy())), grades
        )
        return GradedVote(tuple(graders), data.sum_class_weights())


@register_scheme("weka.classifiers.meta.Grading")
class Grading(Stacking):
    """Graders predict where each learner is correct, and the approved learners vote.

    The method is Seewald and Furnkranz's (2001).
    """

    capabilities = Capabilities(attribute_kinds=ANY_ATTRIBUTE, weights=False)
    meta_heading = "Meta classifiers"

    meta_classifier: Member[Learner] = Member(
        "-M", "IBk -K 10", "The grader.", weka_default="ZeroR"
    )
    # Its output is one class, for which no threshold can be set.
    metric = None

    def get_meta_learner(self) -> TableMetaLearner:
        return _GraderLearner(self.meta_classifier)

    def precompute_shared(self, data: Instances) -> None:
        self.meta_classifier.precompute_shared(data)
        super().precompute_shared(data)
