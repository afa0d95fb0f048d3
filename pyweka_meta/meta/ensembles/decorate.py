"""Decorate."""

from collections.abc import Iterator

import numpy as np

from pyweka_meta.core.capabilities import Capabilities
from pyweka_meta.core.model import ConstantModel, Model
from pyweka_meta.core.options import Integer, Number, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Bools, Floats, normalize_rows
from pyweka_meta.data.instances import Instances
from pyweka_meta.filters.moments import compute_weighted_moments
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.meta.averaging import PredictionAverager, average_predictions
from pyweka_meta.meta.iterative import IterativeLearner, Stage
from pyweka_meta.meta.wrapper import Wrapper
from pyweka_meta.metrics.classification import ErrorRate
from pyweka_meta.runtime.memory_limit import check_table_size
from pyweka_meta.serialization.stored import stored

#: Stands for a probability of 0 when probabilities are inverted.
_MIN_PROBABILITY = 1e-100


@stored("Decorate")
class DecorateModel(Model):
    """The mean of the members that did not raise the training error."""

    members: tuple[Model, ...]

    def compute_predictions(self, data: Instances) -> Floats:
        return average_predictions(self.members, self.header, data)

    def format_text(self) -> str:
        texts = "".join(f"{member.format_text()}\n\n" for member in self.members)
        count = f"Number of classifier in the ensemble: {len(self.members)}\n"
        return f"Decorate base classifiers: \n\n{texts}{count}"


class _RowGenerator:
    """Draws each attribute independently from its distribution in the training data."""

    def __init__(self, data: Instances, random: JavaRandom) -> None:
        self._random = random
        features, weights = data.features, data.weights / data.weights.mean()
        self._means, self._deviations = compute_weighted_moments(features, weights)
        self._label_frequencies = {}
        for column in np.flatnonzero(data.header.arity):
            codes = np.fmax(features[:, column], -1).astype(int) + 1
            counts = np.bincount(codes, weights, data.header.arity[column] + 1)[1:]
            self._label_frequencies[column] = counts + 1.0

    def draw_features(self, row_count: int) -> Floats:
        shape = row_count, len(self._means)
        check_table_size(*shape, "drawing Decorate's artificial rows")
        noise = self._random.draw_gaussians(row_count * len(self._means)).reshape(shape)
        features: Floats = self._means + noise * self._deviations
        for column, frequencies in self._label_frequencies.items():
            features[:, column] = self._random.sample_by_weight(frequencies, row_count)
        return features

    def draw_classes(self, probabilities: Floats, is_present: Bools) -> Floats:
        """Draw each row's class with a probability inverse to ``probabilities``."""
        inverses = is_present / np.maximum(probabilities, _MIN_PROBABILITY)
        bounds = normalize_rows(inverses).cumsum(1)[:, :-1]
        draws = self._random.draw_doubles(len(bounds))
        return np.asarray(np.sum(draws[:, None] >= bounds, 1), float)


def _append_rows(data: Instances, features: Floats, y: Floats) -> Instances:
    """Return ``data`` and artificial rows of mean weight, in a table of their own."""
    weights = np.concatenate([data.weights, np.full(len(y), data.weights.mean())])
    combined = Instances.from_features(
        data.header, np.concatenate([data.features, features]), np.concatenate([data.y, y]), weights
    )
    # For a member's inner folds, artificial rows copy the keys of real rows in turn.
    groups, times = (
        None if keys is None else np.resize(keys, len(combined))
        for keys in (data.groups, data.times)
    )
    return combined.with_fold_keys(groups, times)


@register_scheme("weka.classifiers.meta.Decorate")
class Decorate(Wrapper, IterativeLearner):
    """Diversifies members with artificial rows (Melville and Mooney, 2003).

    The artificial rows get the classes that the current ensemble considers unlikely.
    """

    capabilities = Capabilities(requires_features=True)
    converts_features = True

    ensemble_size = Integer("-E", 15, "Maximum number of members.", low=1)
    artificial_fraction = Number(
        "-R", 1.0, "Artificial rows in each trial, as a multiple of the row count.", low=0, high=1e6
    )
    seed = Seed("-S", 1, "Seed of the artificial rows.")
    iterations = Integer("-I", 10, "Maximum number of trials, including the first member.", low=0)

    def build_model(self, data: Instances) -> Model:
        members = tuple(filter(None, self._run_trials(data.drop_unlabeled())))
        return DecorateModel(data.header, members) if members else ConstantModel.from_data(data)

    def compute_stages(self, train: Instances, test: Instances) -> Iterator[Stage]:
        yield Stage(ConstantModel.from_data(train).predict(test))
        averager = PredictionAverager(train.header, len(test))
        for member in self._run_trials(train.drop_unlabeled()):
            if member is not None:
                averager.add_predictions(member.predict(test))
            yield Stage(averager.compute_mean())

    def _run_trials(self, data: Instances) -> Iterator[Model | None]:
        """Yield each trial's member, or None if it raised the error on ``data``."""
        generator = _RowGenerator(data, JavaRandom(self.seed))
        row_count = max(int(self.artificial_fraction * len(data)), 1)
        is_present, error_rate = data.sum_class_weights() > 0, ErrorRate().resolve_options()
        members: list[Model] = []
        totals, error = np.zeros((len(data), data.class_count)), np.inf
        for _ in range(self.iterations):
            train = data
            if members:
                features = generator.draw_features(row_count)
                artificial = Instances.from_features(data.header, features)
                probabilities = average_predictions(members, data.header, artificial)
                train = _append_rows(
                    data, features, generator.draw_classes(probabilities, is_present)
                )
            member = self.classifier.train_model(train)
            trial_totals = totals + member.predict(data)
            trial_error = error_rate.compute_score(data, trial_totals)
            if trial_error > error:
                yield None
                continue
            members.append(member)
            totals, error = trial_totals, trial_error
            yield member
            if len(members) == self.ensemble_size:
                return
