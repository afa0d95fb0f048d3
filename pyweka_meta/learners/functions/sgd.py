"""SGD."""

from dataclasses import replace

import numpy as np

from pyweka_meta.core.capabilities import (
    ANY_TARGET,
    NOMINAL_TARGET,
    NUMERIC_TARGET,
    Capabilities,
)
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Flag, Integer, Number, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, compute_softmax, encode_one_hot
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import shuffle_indices
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.filters.encoding import (
    FeatureEncoding,
    make_indicator_encoding,
    make_target_encoding,
)
from pyweka_meta.filters.matrices import multiply_rows, to_csr_arrays
from pyweka_meta.formatting.numbers import format_aligned
from pyweka_meta.kernels.gradient_descent import train_linear_epochs
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.learners.functions.svm_model import format_signed
from pyweka_meta.learners.functions.svm_training import drop_unusable_rows
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.serialization.stored import require_valid, stored

HINGE, LOG_LOSS = 0, 1
_LOSS_NAMES = (
    "Hinge loss (SVM)",
    "Log loss (logistic regression)",
    "Squared loss (linear regression)",
    "Epsilon insensitive loss (SVM regression)",
    "Huber loss (robust regression)",
)


@stored("SGDModel")
class SgdModel(Model):
    """A linear output, which is the prediction or favors the second class when positive."""

    encoding: FeatureEncoding
    #: One for each column, then the bias.
    weights: Floats
    loss: int
    is_normalized: bool

    def compute_predictions(self, data: Instances) -> Floats:
        x = self.encoding.encode_compactly(data)
        outputs: Floats = multiply_rows(x, self.weights[:-1, None]) + self.weights[-1]
        if len(self.header.classes) == 1:
            return np.ones_like(outputs)
        if self.loss == HINGE:
            return encode_one_hot((outputs[:, 0] > 0).astype(int), 2)
        if self.loss == LOG_LOSS:
            return compute_softmax(np.hstack([np.zeros_like(outputs), outputs]))
        return outputs

    def format_text(self) -> str:
        prefix = "(normalized) " if self.is_normalized else ""
        terms = " + ".join(
            f"{format_aligned(weight, 12, 4)} {prefix}{name}\n"
            for weight, name in zip(self.weights[:-1], self.encoding.names, strict=True)
        )
        return (
            f"Loss function: {_LOSS_NAMES[self.loss]}\n\n{self.header.class_attribute.name} = \n\n"
            f"{'   ' if terms else ''}{terms}{format_signed(self.weights[-1])}"
        )

    def validate_fields(self) -> None:
        require_valid(self.loss in range(len(_LOSS_NAMES)), f"loss must be 0 to 4, got {self.loss}")


@register_scheme("weka.classifiers.functions.SGD")
class SGD(BaseEstimator):
    """A linear model for two classes or a numeric class, by stochastic gradient descent."""

    capabilities = Capabilities(targets=ANY_TARGET, weights=False, multiclass=False, sparse=True)

    loss = Integer(
        "-F",
        0,
        "Two classes: 0 hinge, 1 log loss. Numeric: 2 squared, 3 epsilon-insensitive, 4 Huber.",
        low=0,
        high=4,
    )
    learning_rate = Number("-L", 0.01, "The learning rate.", low=0)
    regularization = Number("-R", 1e-4, "The L2 penalty.", low=0)
    epochs = Integer("-E", 500, "Passes over the training rows.", low=0)
    epsilon = Number("-C", 0.001, "The threshold of losses 3 and 4.", low=0)
    raw = Flag("-N", "Do not scale the columns to the range 0 to 1.")
    keep_missing = Flag("-M", "Count a missing value as 0, instead of imputing it.")
    seed = Seed("-S", 1, "Seed of the row order.")

    def derive_capabilities(self) -> Capabilities:
        targets = NOMINAL_TARGET if self.loss <= LOG_LOSS else NUMERIC_TARGET
        return replace(self.capabilities, targets=targets)

    def check_data(self, data: Instances) -> None:
        super().check_data(data)
        target = data.header.class_attribute
        if data.header.target_kind not in self.get_capabilities().targets:
            raise InputError(
                f"SGD: -F (loss) must be {'0 or 1' if target.is_nominal else '2, 3 or 4'} for the "
                f"{target.kind} class {target.name}, got {self.loss}"
            )

    def build_model(self, data: Instances) -> SgdModel:
        data = drop_unusable_rows(data)
        if data.class_count:
            encoding = make_indicator_encoding(data, impute=not self.keep_missing)
        else:
            encoding = make_target_encoding(data, impute_first=not self.keep_missing)
            encoding = replace(encoding, fill_after=np.full(len(encoding.names), np.nan))
        encoding = encoding.with_zero_fill() if self.raw else encoding.with_unit_range(data)
        data = data.take(shuffle_indices(data, JavaRandom(self.seed)))
        weights = self._fit_weights(data, encoding, np.full(len(data), len(data)), self.epochs)
        return SgdModel(data.header, encoding, weights, self.loss, is_normalized=not self.raw)

    def train_incrementally(self, data: Instances) -> Model:
        learner = self.resolve_options()
        learner.check_data(data)
        data = drop_unusable_rows(data)
        encoding = make_indicator_encoding(data, impute=False).with_zero_fill()
        weights = learner._fit_weights(data, encoding, np.arange(1, len(data) + 1), epoch_count=1)
        return SgdModel(data.header, encoding, weights, learner.loss, is_normalized=False)

    def _fit_weights(
        self, data: Instances, encoding: FeatureEncoding, row_counts: np.ndarray, epoch_count: int
    ) -> Floats:
        """Return the weights. Row i's step divides the penalty by ``row_counts[i]``."""
        weights = np.zeros(len(encoding.names) + 1)
        if not len(data):
            return weights
        train_linear_epochs(
            *to_csr_arrays(encoding.encode_compactly(data)),
            targets=2 * data.y - 1 if data.class_count else data.y,
            learning_rates=self.learning_rate * (data.weights / data.weights.mean()),
            decay_factors=1 - self.learning_rate * self.regularization / row_counts,
            weights=weights,
            loss=self.loss,
            epsilon=self.epsilon,
            epoch_count=epoch_count,
        )
        if not np.isfinite(weights).all():
            raise InputError(
                f"SGD diverged at -L (learning_rate) {self.learning_rate:g}; lower it, or omit -N"
            )
        return weights
