"""AdditiveRegression."""

from collections.abc import Iterator

import numpy as np

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, NUMERIC_TARGET, Capabilities
from pyweka_meta.core.model import ConstantModel, Model
from pyweka_meta.core.options import Flag, Integer, NoEffectFlag, Number
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import TOLERANCE, Floats, Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.formatting.numbers import format_java_double
from pyweka_meta.meta.iterative import IterativeLearner, Stage
from pyweka_meta.meta.wrapper import Wrapper, make_learner_option, merge_used_features
from pyweka_meta.serialization.stored import stored


def _predict_step(member: Model, data: Instances, shrinkage: float) -> Floats:
    """Return a member's contribution, which is 0 where its prediction is missing."""
    predictions = member.predict(data)
    return np.where(np.isnan(predictions), 0, predictions * shrinkage)


def _compute_weighted_median(values: Floats, weights: Floats) -> float:
    """Return the median, or the mean of the two middle values if they split the weight evenly."""
    order = values.argsort()
    fractions = weights[order].cumsum() / weights.sum()
    middle = np.searchsorted(fractions, [0.5 - 1e-12, 0.5 + 1e-12])
    return float(values[order[middle]].mean())


@stored("AdditiveModel")
class AdditiveModel(Model):
    """An initial prediction plus each member's prediction times ``shrinkage``."""

    initial_prediction: float
    members: tuple[Model, ...]
    shrinkage: float
    learner_name: str

    def compute_predictions(self, data: Instances) -> Floats:
        predictions = np.full((len(data), 1), self.initial_prediction, float)
        for member in self.members:
            predictions += _predict_step(member, data, self.shrinkage)
        return predictions

    def find_used_features(self) -> Ints | None:
        return merge_used_features(self.header, self.members)

    def format_text(self) -> str:
        initial = format_java_double(self.initial_prediction)
        if not self.header.features:
            return (
                "AdditiveRegression\n==================\n\n"
                f"Warning: Non-trivial model could not be built, initial prediction is: {initial}"
            )
        texts = "".join(
            f"\nModel number {index}\n\n{member.format_text()}\n"
            for index, member in enumerate(self.members)
        )
        return (
            f"Additive Regression\n\nInitial prediction: {initial}\n\n"
            f"Base classifier {self.learner_name}\n\n{len(self.members)} models generated.\n{texts}"
        )

    def get_measures(self) -> dict[str, float]:
        return {"measureNumIterations": len(self.members)}


@register_scheme("weka.classifiers.meta.AdditiveRegression")
class AdditiveRegression(Wrapper, IterativeLearner):
    """Each round fits a regressor to the residuals of the rounds before it (Friedman, 1999)."""

    capabilities = Capabilities(targets=NUMERIC_TARGET, attribute_kinds=ANY_ATTRIBUTE)

    shrinkage = Number("-S", 1.0, "The factor of each member's prediction.", low=0)
    absolute_error = Flag("-A", "Start from the median, and stop by the absolute error.")
    resume = NoEffectFlag("-resume", "Accepted; no effect on one run.")
    iterations = Integer("-I", 10, "The maximum number of rounds.", low=0)
    classifier = make_learner_option("DecisionStump", "regressor")

    def _compute_initial_prediction(self, data: Instances) -> float:
        if not self.absolute_error:
            return float(ConstantModel.from_data(data).prediction[0])
        if self.as_weka:
            return float(np.sort(data.y)[max(len(data) // 2 - 1, 0)])
        return _compute_weighted_median(data.y, data.weights)

    def _compute_loss(self, residuals: Floats, weights: Floats) -> float:
        return float(np.sum(weights * (np.abs(residuals) if self.absolute_error else residuals**2)))

    def _iterate_members(self, data: Instances, initial_prediction: float) -> Iterator[Model]:
        residuals = data.y - initial_prediction
        loss = self._compute_loss(residuals, data.weights)
        # Weka's absolute tolerance makes the number of rounds depend on the class's unit.
        tolerance = TOLERANCE if self.as_weka else TOLERANCE * loss / data.known_weight
        self.classifier.precompute_shared(data)
        for _ in range(self.iterations if data.header.features else 0):
            member = self.classifier.train_model(
                data.with_target(data.header.class_attribute, residuals)
            )
            yield member
            residuals = residuals - _predict_step(member, data, self.shrinkage)[:, 0]
            previous_loss, loss = loss, self._compute_loss(residuals, data.weights)
            if previous_loss - loss <= tolerance:
                return

    def build_model(self, data: Instances) -> AdditiveModel:
        data = data.drop_unlabeled()
        initial_prediction = self._compute_initial_prediction(data)
        return AdditiveModel(
            header=data.header,
            initial_prediction=initial_prediction,
            members=tuple(self._iterate_members(data, initial_prediction)),
            shrinkage=self.shrinkage,
            learner_name=self.classifier.full_name,
        )

    def compute_stages(self, train: Instances, test: Instances) -> Iterator[Stage]:
        train = train.drop_unlabeled()
        initial_prediction = self._compute_initial_prediction(train)
        predictions = np.full((len(test), 1), initial_prediction)
        yield Stage(predictions)
        for member in self._iterate_members(train, initial_prediction):
            predictions = predictions + _predict_step(member, test, self.shrinkage)
            yield Stage(predictions)
