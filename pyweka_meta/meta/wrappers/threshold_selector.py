"""ThresholdSelector."""

from typing import NamedTuple

import numpy as np

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, Capabilities
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Choice, Integer, Number, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.splitting import make_inner_folds
from pyweka_meta.evaluation.folds import predict_out_of_fold
from pyweka_meta.formatting.numbers import format_java_double
from pyweka_meta.meta.wrapper import DelegatingModel, Wrapper, make_learner_option
from pyweka_meta.metrics.curves import Curve
from pyweka_meta.serialization.stored import require_valid, stored

CROSS_VALIDATION, HOLDOUT, TRAINING_DATA = range(3)
_POSITIVE_LABELS = ("yes", "pos", "positive", "1")
_MEASURES = ("FMEASURE", "ACCURACY", "TRUE_POS", "TRUE_NEG", "TP_RATE", "PRECISION", "RECALL")


@stored("Thresholded")
class ThresholdModel(DelegatingModel):
    """Rescales the probability of ``positive_class`` so that ``threshold`` becomes 0.5."""

    positive_class: int
    threshold: float
    #: The probabilities that become 0 and 1.
    low: float
    high: float

    def compute_predictions(self, data: Instances) -> Floats:
        distributions = self.model.predict(data)
        probabilities = distributions[:, self.positive_class]
        breakpoints = [self.low, self.threshold, self.high]
        rescaled = np.interp(probabilities, breakpoints, [0, 0.5, 1])
        rescaled[probabilities == self.threshold] = 0.5
        result = np.empty(distributions.shape)
        result[:] = 1 - rescaled[:, None]
        # A lone class keeps all of the probability.
        result[:, self.positive_class] = rescaled if len(self.header.classes) > 1 else 1
        return np.where(distributions.any(1, keepdims=True), result, 0)

    @property
    def has_decision_rule(self) -> bool:
        return False

    def validate_fields(self) -> None:
        require_valid(self.positive_class in range(len(self.header.classes)), "bad class index")


class _Tuning(NamedTuple):
    threshold: float
    #: The measure at ``threshold``, or NaN if nothing was tuned.
    score: float = np.nan
    low: float = 0.0
    high: float = 1.0


def _compute_measure(curve: Curve, measure: str) -> Floats:
    """Return ``measure`` at each point of ``curve`` that predicts a positive."""
    true_positives, false_positives = curve.true_positives[1:], curve.false_positives[1:]
    positives, true_negatives = true_positives[-1], false_positives[-1] - false_positives
    predicted = true_positives + false_positives
    scores: Floats = {
        "FMEASURE": 2 * true_positives / (predicted + positives),
        "ACCURACY": true_positives + true_negatives,
        "TRUE_POS": true_positives,
        "TRUE_NEG": true_negatives,
        "TP_RATE": true_positives / positives,
        "PRECISION": true_positives / predicted,
        "RECALL": true_positives / positives,
    }[measure]
    return scores


@register_scheme("weka.classifiers.meta.ThresholdSelector")
class ThresholdSelector(Wrapper):
    """Tunes the probability above which one of two classes is predicted."""

    capabilities = Capabilities(attribute_kinds=ANY_ATTRIBUTE, multiclass=False)

    designated_class = Integer(
        "-C",
        5,
        "The class to tune for. 1: the first; 2: the second; 3: the rarer; 4: the more frequent; "
        "5: the first named yes, pos, positive or 1, or else the rarer.",
        low=1,
        high=5,
    )
    folds = Integer("-X", 3, "Number of inner folds.", low=2)
    evaluation_mode = Integer(
        "-E",
        HOLDOUT,
        "The predictions to tune on. 0: all inner folds; 1: one fold; 2: the training rows.",
        low=0,
        high=2,
    )
    range_correction = Integer(
        "-R", 0, "1 stretches the range of the observed probabilities to 0 to 1.", low=0, high=1
    )
    measure = Choice("-M", "FMEASURE", "The measure to maximize.", _MEASURES)
    manual_threshold = Number(
        "-manual", None, "Use this threshold instead of tuning. -1 tunes.", low=-1, high=1
    )
    seed = Seed("-S", 1, "Seed of the inner folds.")
    classifier = make_learner_option("Logistic")

    def build_model(self, data: Instances) -> ThresholdModel:
        data = data.drop_unlabeled()
        positive_class = self._find_positive_class(data)
        model = self.classifier.train_model(data)
        if self.manual_threshold is not None and self.manual_threshold >= 0:
            tuning = _Tuning(self.manual_threshold)
            details = f"User supplied threshold: {format_java_double(tuning.threshold)}\n"
        else:
            rows, distributions = self._predict_tuning_rows(data, model, positive_class)
            tuning = self._tune_threshold(rows, distributions, positive_class)
            details = self._format_tuning(tuning)
        heading = (
            f"Threshold Selector.\nClassifier: {self.classifier.full_name}\n"
            f"Index of designated class: {positive_class}\n{details}"
        )
        return ThresholdModel(
            data.header,
            model,
            heading,
            positive_class=positive_class,
            threshold=tuning.threshold,
            low=tuning.low,
            high=tuning.high,
        )

    def _find_positive_class(self, data: Instances) -> int:
        if self.designated_class <= 2:
            return min(self.designated_class, data.class_count) - 1
        class_weights = data.sum_class_weights()
        if self.designated_class == 4:
            return int(class_weights.argmax())
        if self.designated_class == 5:
            for index, label in enumerate(data.header.classes):
                if label.lower() in _POSITIVE_LABELS:
                    return index
        return int(np.where(class_weights > 0, class_weights, np.inf).argmin())

    def _predict_tuning_rows(
        self, data: Instances, model: Model, positive_class: int
    ) -> tuple[Instances, Floats]:
        if self.evaluation_mode == TRAINING_DATA:
            return data, model.predict(data)
        folds = make_inner_folds(data, self.folds, self.seed)
        if self.evaluation_mode == HOLDOUT:
            # With times, the last fold has the most training rows.
            ordered = folds if data.times is None else folds[::-1]
            is_positive = data.y == positive_class
            usable = (f for f in ordered if is_positive[f.train].any() & is_positive[f.test].any())
            folds = [next(usable, ordered[0])]
        rows, predictions = predict_out_of_fold([self.classifier], data, folds)
        return rows, predictions[:, 0]

    def _tune_threshold(
        self, rows: Instances, distributions: Floats, positive_class: int
    ) -> _Tuning:
        is_weighted = rows.weights > 0
        is_positive = np.equal(rows.y[is_weighted], positive_class)
        if is_positive.all() or not is_positive.any():
            return _Tuning(0.5)
        probabilities = distributions[is_weighted, positive_class]
        curve = Curve.from_scores(probabilities, is_positive, rows.weights[is_weighted])
        scores, thresholds = _compute_measure(curve, self.measure), curve.thresholds[1:]
        # Thresholds descend, and the lowest wins a tie.
        best = len(scores) - 1 - int(scores[::-1].argmax())
        threshold = float(thresholds[best])
        if not self.as_weka:
            # The curve counts rows at the threshold as positive, so they must lie above it.
            threshold = (threshold + float(np.append(thresholds, 0)[best + 1])) / 2
        tuning = _Tuning(threshold, float(scores[best]))
        if not self.range_correction:
            return tuning
        return tuning._replace(low=min(float(thresholds[-1]), threshold), high=float(thresholds[0]))

    def _format_tuning(self, tuning: _Tuning) -> str:
        modes = {
            CROSS_VALIDATION: f"{self.folds}-fold cross-validation",
            HOLDOUT: f"tuning on 1/{self.folds} of the data",
            TRAINING_DATA: "tuning on the training data",
        }
        text = (
            f"Evaluation mode: {modes[self.evaluation_mode]}\n"
            f"Threshold: {format_java_double(tuning.threshold)}\n"
            f"Best value: {format_java_double(tuning.score)}\n"
        )
        if self.range_correction:
            bounds = f"{format_java_double(tuning.low)},{format_java_double(tuning.high)}"
            text += f"Expanding range [{bounds}] to [0, 1]\n"
        return text + f"Measure: {self.measure}\n"
