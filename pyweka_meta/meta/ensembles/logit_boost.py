"""LogitBoost."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, Capabilities
from pyweka_meta.core.model import ConstantModel, Model
from pyweka_meta.core.options import Flag, Integer, NoEffectFlag, NoEffectInteger, Number, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, compute_softmax, sum_sequentially
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import resample_by_weight
from pyweka_meta.formatting.numbers import format_fixed
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.meta.ensembles.adaboost import select_heaviest_rows
from pyweka_meta.meta.iterative import IterativeLearner, Stage
from pyweka_meta.meta.wrapper import Wrapper, make_learner_option
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.parallel import map_parallel
from pyweka_meta.serialization.stored import require_valid, stored

_RESPONSE_ATTRIBUTE = Attribute("'pseudo class'")
_MIN_PARALLEL_ROWS = 2000
_TWO_CLASS_NOTE = (
    "Two-class case: second classifier predicts additive inverse of first classifier "
    "and is not explicitly computed.\n\n"
)


def _count_members(class_count: int) -> int:
    """Return the number of members in one round."""
    return 1 if class_count == 2 else class_count


def _compute_increments(
    members: Sequence[Model], data: Instances, shrinkage: float, class_count: int
) -> Floats:
    """Return what one round adds to the scores of ``data``, with shape (rows, classes)."""
    outputs = shrinkage * np.array([member.predict(data)[:, 0] for member in members])
    if np.isnan(outputs).any():
        raise InputError("LogitBoost: the base learner predicted a missing value")
    if class_count == 2:
        outputs = np.concatenate([outputs, -outputs])
    outputs -= sum_sequentially(outputs) / class_count
    increments: Floats = (outputs * (class_count - 1) / class_count).T
    return increments


@stored("LogitBoost")
class LogitBoostModel(Model):
    """Additive scores for each class, whose softmax is the class distribution."""

    initial_scores: Floats
    #: By round, and within a round by class. Two classes have one member a round.
    members: tuple[Model, ...]
    shrinkage: float
    preface: str

    def get_rounds(self) -> list[tuple[Model, ...]]:
        size = _count_members(len(self.header.classes))
        return [self.members[start : start + size] for start in range(0, len(self.members), size)]

    def compute_predictions(self, data: Instances) -> Floats:
        scores = np.tile(self.initial_scores, (len(data), 1))
        for members in self.get_rounds():
            scores += _compute_increments(members, data, self.shrinkage, scores.shape[1])
        return compute_softmax(scores)

    def format_text(self) -> str:
        if not self.members:
            return self.preface + "LogitBoost: No model built yet."
        target, rounds = self.header.class_attribute, self.get_rounds()
        note = _TWO_CLASS_NOTE if len(target.labels) == 2 else ""
        parts = [self.preface, "LogitBoost: Base classifiers and their weights: \n"]
        for round_number, members in enumerate(rounds, 1):
            parts.append(f"\nIteration {round_number}")
            parts += [
                f"{_format_class(target, index)}\n\n{member.format_text()}\n{note}"
                for index, member in enumerate(members)
            ]
        return "".join(parts) + f"Number of performed iterations: {len(rounds)}\n"

    def validate_fields(self) -> None:
        class_count = len(self.header.classes)
        require_valid(self.initial_scores.shape == (class_count,), "bad initial scores")
        require_valid(len(self.members) % _count_members(class_count) == 0, "bad member count")


def _format_class(target: Attribute, index: int) -> str:
    return f"\n\tClass {index + 1} ({target.name}={target.labels[index]})"


class _Round(NamedTuple):
    members: list[Model]
    has_converged: bool


@register_scheme("weka.classifiers.meta.LogitBoost")
class LogitBoost(Wrapper, IterativeLearner):
    """Additive logistic regression (Friedman, Hastie and Tibshirani, 2000).

    Each round fits one regressor for each class to a Newton step on the log loss.
    """

    capabilities = Capabilities(attribute_kinds=ANY_ATTRIBUTE, requires_features=True)
    converts_target = True

    resample = Flag("-Q", "Draw a sample by weight for each member, instead of passing weights.")
    weight_percent = Integer(
        "-P", 100, "Train on the heaviest rows that hold this percentage of the weight.", low=1
    )
    estimate_priors = Flag("-use-estimated-priors", "Start from the class frequencies.")
    tolerance = Number(
        "-L", -sys.float_info.max, "Stop when the mean log loss changes by less than this."
    )
    shrinkage = Number("-H", 1.0, "The factor on each member's output.", low=0, high=1e6)
    max_response = Number(
        "-Z", 3.0, "The cap on the working response.", low=0, high=1e100, exclusive=True
    )
    pool_size = NoEffectInteger("-O", 1, "Accepted; -jobs sets the threads.")
    thread_count = NoEffectInteger("-E", 1, "Accepted; -jobs sets the threads.")
    resume = NoEffectFlag("-resume")
    seed = Seed("-S", 1, "Seed of the samples.")
    iterations = Integer("-I", 10, "Maximum number of rounds.", low=0)
    classifier = make_learner_option("DecisionStump", "regressor")

    def check_options(self) -> None:
        if "numeric" not in self.classifier.get_capabilities().targets:
            raise InputError(
                "LogitBoost: -W (classifier) must accept a numeric class, as DecisionStump and "
                f"REPTree do, got {self.classifier.name}"
            )
        if self.resample and self.weight_percent != 100:
            raise InputError(f"LogitBoost: -Q cannot be combined with -P {self.weight_percent}")

    def get_unused_options(self) -> tuple[str, ...]:
        return ("weight_percent",) if self.resample else ()

    def derive_capabilities(self) -> Capabilities:
        # Neither limit of a member applies to the ensemble.
        return replace(super().derive_capabilities(), poor_score=False, multiclass=True)

    def format_trained_spec(self, model: Model) -> str:
        learner = self.resolve_options()
        if learner.classifier.get_capabilities().weights or learner.weight_percent != 100:
            return learner.spec
        return learner.with_options(resample=True).spec

    def precompute_shared(self, data: Instances) -> None:
        self.classifier.precompute_shared(data.with_target(_RESPONSE_ATTRIBUTE, data.y))

    def build_model(self, data: Instances) -> LogitBoostModel:
        data = data.drop_unlabeled()
        scores = self._compute_initial_scores(data)
        members = [member for step in self._train_rounds(data) for member in step.members]
        preface = ""
        if self.estimate_priors:
            lines = [
                f"{_format_class(data.header.class_attribute, index)}: "
                f"{format_fixed(score, self.decimals)}\n"
                for index, score in enumerate(scores)
            ]
            preface = f"Initial Fs: \n{''.join(lines)}\n"
        return LogitBoostModel(data.header, scores, tuple(members), self.shrinkage, preface)

    def compute_stages(self, train: Instances, test: Instances) -> Iterator[Stage]:
        train = train.drop_unlabeled()
        scores = np.tile(self._compute_initial_scores(train), (len(test), 1))
        yield Stage(compute_softmax(scores))
        for members, has_converged in self._train_rounds(train):
            scores += _compute_increments(members, test, self.shrinkage, train.class_count)
            yield Stage(compute_softmax(scores), has_converged)

    def _compute_initial_scores(self, data: Instances) -> Floats:
        if not self.estimate_priors:
            return np.zeros(data.class_count)
        logarithms = np.log(ConstantModel.from_data(data).prediction)
        scores: Floats = logarithms - sum_sequentially(logarithms) / data.class_count
        return scores

    def _train_rounds(self, data: Instances) -> Iterator[_Round]:
        random = JavaRandom(self.seed)
        scores = np.tile(self._compute_initial_scores(data), (len(data), 1))
        probabilities = compute_softmax(scores)
        loss = self._compute_loss(data, probabilities)
        # All members share the header of this data set.
        template = data.with_target(_RESPONSE_ATTRIBUTE, data.y)
        for _ in range(self.iterations):
            samples = []
            for responses, weights in zip(
                *self._compute_responses(data, probabilities), strict=True
            ):
                problem = template.with_target(_RESPONSE_ATTRIBUTE, responses).with_weights(weights)
                samples.append(self._select_rows(problem, random))
            members = map_parallel(
                self.classifier.train_model, samples, len(data) >= _MIN_PARALLEL_ROWS
            )
            scores += _compute_increments(members, data, self.shrinkage, data.class_count)
            probabilities = compute_softmax(scores)
            previous_loss, loss = loss, self._compute_loss(data, probabilities)
            has_converged = abs(previous_loss - loss) < self.tolerance
            yield _Round(members, has_converged)
            if has_converged:
                return

    def _compute_loss(self, data: Instances, probabilities: Floats) -> float:
        """Return the mean log loss, or 0 if ``tolerance`` can never stop training."""
        if self.tolerance <= 0:
            return 0.0
        actual = probabilities[np.arange(len(data)), data.class_indices]
        logarithms = np.log(np.maximum(actual, sys.float_info.min))
        return -float(np.average(logarithms, weights=data.weights))

    def _compute_responses(self, data: Instances, probabilities: Floats) -> tuple[Floats, Floats]:
        """Return a round's working responses and weights, each of shape (members, rows)."""
        member_count = _count_members(data.class_count)
        is_positive = np.equal(np.arange(member_count)[:, None], data.class_indices)
        probabilities = np.ascontiguousarray(probabilities.T[:member_count])
        with np.errstate(divide="ignore", over="ignore"):
            responses = 1 / np.where(is_positive, probabilities, -(1 - probabilities))
        responses = responses.clip(-self.max_response, self.max_response)
        weights = data.weights * np.abs((is_positive - probabilities) / responses)
        totals = sum_sequentially(weights, 1)[:, None]
        weights *= data.known_weight / np.where(totals > 0, totals, 1)
        return responses, weights

    def _select_rows(self, problem: Instances, random: JavaRandom) -> Instances:
        problem = select_heaviest_rows(problem, self.weight_percent)
        uses_weights = self.classifier.get_capabilities().weights and not self.resample
        if uses_weights or not problem.known_weight:
            return problem
        return resample_by_weight(problem, random)
