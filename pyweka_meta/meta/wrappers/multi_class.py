"""MultiClassClassifier and MultiClassClassifierUpdateable."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, Capabilities
from pyweka_meta.core.model import ConstantModel, Model
from pyweka_meta.core.options import Flag, Integer, Number, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import (
    TOLERANCE,
    Bools,
    Floats,
    compute_softmax,
    normalize_rows,
)
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import make_data_random
from pyweka_meta.meta.wrapper import (
    DelegatingModel,
    Wrapper,
    make_learner_option,
    resample_if_unweighted,
)
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.parallel import make_blocks, map_parallel
from pyweka_meta.serialization.stored import require_valid, stored

type _TrainFunction = Callable[[Instances], Model]

ONE_AGAINST_ALL, RANDOM_CODE, EXHAUSTIVE_CODE, ONE_AGAINST_ONE = range(4)
#: An exhaustive code for 16 classes has 32,767 members.
MAX_EXHAUSTIVE_CLASSES = 16

_HEADING = "MultiClassClassifier\n\n"
_MAX_CODE_ATTEMPTS = 101
_COUPLING_TOLERANCE = 1e-3
_MAX_COUPLING_PASSES = 10_000
_COUPLING_BLOCK_VALUES = 2**16
#: Keeps a denominator of zero from giving NaN.
_TINY = 1e-300


def _list_positions(is_positive: Bools) -> list[str]:
    return [str(index + 1) for index in np.flatnonzero(is_positive)]


def make_binary_data(data: Instances, is_positive: Bools) -> Instances:
    """Return labeled ``data`` with a class that says whether the row's class ``is_positive``."""
    positions, target = _list_positions(is_positive), data.header.class_attribute
    suffix = target.labels[is_positive.argmax()] if len(positions) == 1 else "_".join(positions)
    attribute = Attribute(target.name, "nominal", (f"neg_{suffix}", f"pos_{suffix}"))
    return data.with_target(attribute, is_positive[data.class_indices].astype(float))


def _normalize_scores(scores: Floats, prior: Floats) -> Floats:
    """Normalize each row of ``scores``, and replace those that sum to about 0 by ``prior``."""
    return np.where(scores.sum(1, keepdims=True) > TOLERANCE, normalize_rows(scores), prior)


@stored("OutputCode")
class OutputCodeModel(Model):
    """Two-class members, each of which separates one set of classes from the others."""

    members: tuple[Model, ...]
    #: Of shape (members, classes): whether the class is positive for the member.
    code: Bools
    #: "positive" sums the probabilities of positive sides only, "sum" those of both sides, and
    #: "log-loss" their logarithms.
    decoding: str
    prior: Floats

    def compute_predictions(self, data: Instances) -> Floats:
        scores = np.zeros((len(data), len(self.prior)))
        for member, is_positive in zip(self.members, self.code, strict=True):
            probabilities = member.predict(data)
            if self.decoding == "positive":
                scores[:, is_positive] += probabilities[:, 1:]
                continue
            if self.decoding == "log-loss":
                probabilities = np.log(TOLERANCE + (1 - 2 * TOLERANCE) * probabilities)
            scores += probabilities.take(is_positive.astype(int), 1)
        if self.decoding == "log-loss":
            return compute_softmax(scores)
        return _normalize_scores(scores, self.prior)

    def format_text(self) -> str:
        parts = [_HEADING]
        for index, member in enumerate(self.members):
            positions = _list_positions(self.code[index])
            parts.append(
                f"Classifier {index + 1}, using indicator values: Strings: {' '.join(positions)} \n"
                f"Invert: false\nCols: {','.join(positions)}\n\n{member.format_text()}\n\n"
            )
        return "".join(parts)

    def validate_fields(self) -> None:
        shape = len(self.members), len(self.header.classes)
        require_valid(self.code.shape == shape and self.prior.shape == shape[1:], "bad code")


@stored("Pairwise")
class PairwiseModel(Model):
    """One member for each pair of classes, in lexical order, and None for a pair without rows."""

    members: tuple[Model | None, ...]
    #: The weight of each member's training rows.
    pair_weights: Floats
    uses_coupling: bool
    prior: Floats

    def get_pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.prior)), 2))

    def compute_predictions(self, data: Instances) -> Floats:
        scores = np.zeros((len(self.prior), len(data)))
        for (first, second), member, weight in zip(
            self.get_pairs(), self.members, self.pair_weights, strict=True
        ):
            if member is None:
                continue
            probabilities = member.predict(data).T
            if self.uses_coupling:
                scores[first] += weight * probabilities[0]
                scores[second] += weight * (1 - probabilities[0])
            else:
                is_first = probabilities[0] > probabilities[1]
                scores[first] += is_first
                scores[second] += ~is_first
        if self.uses_coupling:
            block_size = max(_COUPLING_BLOCK_VALUES // len(self.members), 1)
            for block in make_blocks(len(data), block_size):
                scores[:, block] = self._couple_wins(scores[:, block])
        return _normalize_scores(np.ascontiguousarray(scores.T), self.prior)

    def _couple_wins(self, wins: Floats) -> Floats:
        """Apply Hastie and Tibshirani's coupling to weighted wins of shape (classes, rows).

        Weka stops short of convergence, so each row stops by its rule. Sums are in Weka's order,
        since its last bits decide between classes with equal wins.
        """
        firsts, seconds = np.triu_indices(len(wins), 1)
        # Each class's terms among those of all first classes followed by all second classes.
        term_indices = np.zeros((len(wins), len(wins)), int)
        term_indices[firsts, seconds], term_indices[seconds, firsts] = np.split(
            np.arange(2 * len(firsts)), 2
        )
        term_indices = term_indices[~np.eye(len(wins), dtype=bool)].reshape(len(wins), -1).T
        weights, active = self.pair_weights[:, None], np.arange(wins.shape[1])
        result, current = np.empty(wins.shape), np.full(wins.shape, 1 / len(wins))
        for _ in range(_MAX_COUPLING_PASSES):
            fractions = current[firsts]
            fractions /= fractions + current[seconds] + _TINY
            terms = np.concatenate([weights * fractions, weights * (1 - fractions)])
            expected = terms[term_indices].sum(0)
            updated = current * (wins / np.where(expected > 0, expected, np.inf))
            has_moved = np.abs(updated - current) > _COUPLING_TOLERANCE
            is_active = np.any(has_moved | ((updated == 0) & (current > 0)), 0)
            current = updated / (updated.sum(0) + _TINY)
            if not is_active.all():
                result[:, active] = current
                active = active[is_active]
                current, wins = current.compress(is_active, 1), wins.compress(is_active, 1)
            if not len(active):
                break
        result[:, active] = current
        return result

    def format_text(self) -> str:
        parts = [_HEADING]
        for index, (first, second) in enumerate(self.get_pairs()):
            member = self.members[index]
            if member is None:
                parts.append(f"Classifier {index + 1} Skipped (no training examples)\n")
            else:
                remark = f"{first + 1} vs {second + 1}"
                parts.append(f"Classifier {index + 1}, {remark}\n{member.format_text()}\n\n")
        return "".join(parts)

    def validate_fields(self) -> None:
        require_valid(self.prior.shape == (len(self.header.classes),), "bad prior")


@stored("SingleBinary")
class SingleBinaryModel(DelegatingModel):
    """The only member that two classes need."""

    def format_text(self) -> str:
        return f"{super().format_text()}\n\n"


class BinaryDecomposition(Wrapper):
    """A wrapper whose members see two classes, however many the data has."""

    capabilities = Capabilities(attribute_kinds=ANY_ATTRIBUTE)

    def derive_capabilities(self) -> Capabilities:
        return replace(super().derive_capabilities(), multiclass=True)


@register_scheme("weka.classifiers.meta.MultiClassClassifier")
class MultiClassClassifier(BinaryDecomposition):
    """Splits a problem with many classes into two-class problems."""

    method = Integer(
        "-M",
        ONE_AGAINST_ALL,
        "0: one against all; 1: a random code; 2: an exhaustive code; 3: one against one.",
        low=0,
        high=3,
    )
    pairwise_coupling = Flag("-P", "With -M 3, couple the pairs' probabilities instead of voting.")
    log_loss_decoding = Flag("-L", "With -M 1 or 2, decode by log loss.")
    width_factor = Number(
        "-R", 2.0, "With -M 1, the number of members for each class.", low=0, high=10_000
    )
    seed = Seed(
        "-S", 1, "Seed of the random code, and of the sample for a learner without weights."
    )
    classifier = make_learner_option("Logistic", "two-class learner")

    def build_model(self, data: Instances) -> Model:
        return self._decompose_and_train(data, self.classifier.train_model)

    def _decompose_and_train(self, data: Instances, train: _TrainFunction) -> Model:
        data = data.drop_unlabeled()
        data = resample_if_unweighted(self.classifier, data, make_data_random(data, self.seed))
        if data.class_count <= 2:
            model = train(data)
            return SingleBinaryModel(data.header, model, f"{_HEADING}Classifier 1\n")
        prior = ConstantModel.from_data(data).prediction
        if self.method == ONE_AGAINST_ONE:
            return self._train_pairs(data, prior, train)
        code = self._make_code(data)
        members = map_parallel(
            lambda is_positive: train(make_binary_data(data, is_positive)),
            code,
        )
        decoding = "log-loss" if self.log_loss_decoding else "sum"
        if self.method == ONE_AGAINST_ALL:
            decoding = "positive"
        return OutputCodeModel(data.header, tuple(members), code, decoding, prior)

    def _make_code(self, data: Instances) -> Bools:
        class_count = data.class_count
        if self.method == ONE_AGAINST_ALL:
            return np.eye(class_count, dtype=bool)
        if self.method == RANDOM_CODE:
            return self._draw_code(data)
        if class_count > MAX_EXHAUSTIVE_CLASSES:
            raise InputError(
                f"{self.name}: -M 2 allows at most {MAX_EXHAUSTIVE_CLASSES} classes, "
                f"got {class_count}; use -M 1"
            )
        # Each member's code is a binary number whose leading digit, that of class 0, is 1.
        numbers = np.arange(2 ** (class_count - 1), 2**class_count - 1)
        code: Bools = (numbers[:, None] >> np.arange(class_count)[::-1]) % 2 == 1
        return code

    def _draw_code(self, data: Instances) -> Bools:
        random = make_data_random(data, self.seed)
        member_count = max(2, int(data.class_count * self.width_factor))
        for _ in range(_MAX_CODE_ATTEMPTS):
            draws = random.draw_doubles(member_count * data.class_count)
            code: Bools = draws.reshape(member_count, -1) >= 0.5
            if all(np.all(code.any(axis) & ~code.all(axis)) for axis in (0, 1)):
                break
        return code

    def _train_pairs(self, data: Instances, prior: Floats, train: _TrainFunction) -> PairwiseModel:
        target, class_indices = data.header.class_attribute, data.class_indices

        def train_pair(pair: tuple[int, int]) -> tuple[Model | None, float]:
            first, second = pair
            rows = data.take((class_indices == first) | (class_indices == second))
            if not len(rows):
                return None, 0.0
            labels = target.labels[first], target.labels[second]
            is_second = np.equal(rows.y, second).astype(float)
            rows = rows.with_target(Attribute(target.name, "nominal", labels), is_second)
            return train(rows), rows.known_weight

        pairs = combinations(range(data.class_count), 2)
        members, weights = zip(*map_parallel(train_pair, pairs), strict=True)
        return PairwiseModel(data.header, members, np.array(weights), self.pairwise_coupling, prior)


@register_scheme("weka.classifiers.meta.MultiClassClassifierUpdateable")
class MultiClassClassifierUpdateable(MultiClassClassifier):
    """MultiClassClassifier under the name of Weka's incremental form. It takes any learner."""

    def train_incrementally(self, data: Instances) -> Model:
        learner = self.resolve_options()
        learner.check_data(data)
        return learner._decompose_and_train(data, learner.classifier.train_incrementally)
