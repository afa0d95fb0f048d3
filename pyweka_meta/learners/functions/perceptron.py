"""MultilayerPerceptron."""

from itertools import pairwise

import numpy as np

from pyweka_meta.core.capabilities import ANY_TARGET, Capabilities
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Flag, Integer, NoEffectFlag, Number, Seed, Text
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, Ints, encode_one_hot, normalize_rows
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import shuffle_indices
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.filters.encoding import EncodedColumn, FeatureEncoding, make_indicator_encoding
from pyweka_meta.filters.matrices import multiply_rows
from pyweka_meta.formatting.numbers import format_java_double
from pyweka_meta.kernels.gradient_descent import train_network_epoch
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.memory_limit import check_table_size
from pyweka_meta.serialization.stored import stored

_DEFAULT_EPOCHS = 500
_MAX_LAYER_SIZE = 10_000


def _split_layers(layer_sizes: Ints, weights: Floats) -> list[Floats]:
    """Return each layer's matrix of shape (inputs + 1, outputs), whose last row is the bias."""
    layers, start = [], 0
    for input_count, output_count in pairwise(layer_sizes.tolist()):
        end = start + (input_count + 1) * output_count
        layers.append(weights[start:end].reshape(input_count + 1, output_count))
        start = end
    return layers


def _propagate_forward(x: Floats, layers: list[Floats], linear_output: bool) -> Floats:
    for layer in layers:
        x = multiply_rows(x, layer[:-1]) + layer[-1]
        if not (linear_output and layer is layers[-1]):
            x = 1 / (1 + np.exp(np.minimum(-x, 45)))
    return x


@np.errstate(over="ignore", invalid="ignore")
def _has_diverged(x: Floats, targets: Floats, layers: list[Floats], linear_output: bool) -> bool:
    if not all(np.isfinite(layer).all() for layer in layers):
        return True
    if not linear_output:
        return False
    # The weights of a linear unit can grow without bound, and still be finite at the end.
    largest_output = np.abs(_propagate_forward(x, layers, linear_output)).max()
    return not largest_output <= 10 * max(np.abs(targets).max(), 1)


@stored("Network", encoding="coding", layer_sizes="sizes")
class PerceptronModel(Model):
    """Sigmoid layers. With a numeric class, the last layer is one linear unit."""

    encoding: FeatureEncoding
    layer_sizes: Ints
    weights: Floats
    epochs: int
    target_shift: float = 0.0
    target_scale: float = 1.0

    def compute_predictions(self, data: Instances) -> Floats:
        x, layers = self.encoding.encode_matrix(data), _split_layers(self.layer_sizes, self.weights)
        if self.header.classes:
            return normalize_rows(_propagate_forward(x, layers, linear_output=False))
        outputs = _propagate_forward(x, layers, linear_output=True)
        return self.target_shift + self.target_scale * outputs

    def format_text(self) -> str:
        layers, classes = _split_layers(self.layer_sizes, self.weights), self.header.classes
        # Units are numbered from the outputs, then through the hidden layers from the input side.
        input_names = [f"Attrib {name}" for name in self.encoding.names]
        next_number, texts = layers[-1].shape[1], []
        for layer in layers:
            is_output = layer is layers[-1]
            numbers = (
                range(layer.shape[1])
                if is_output
                else range(next_number, next_number + layer.shape[1])
            )
            activation = "Linear" if is_output and not classes else "Sigmoid"
            lines = []
            for number, (*weights, bias) in zip(numbers, layer.T.tolist(), strict=True):
                lines.append(f"{activation} Node {number}\n    Inputs    Weights\n")
                for name, weight in zip(["Threshold", *input_names], [bias, *weights], strict=True):
                    lines.append(f"    {name}    {format_java_double(weight)}\n")
            texts.append("".join(lines))
            input_names, next_number = [f"Node {number}" for number in numbers], numbers.stop
        outputs = (
            f"Class {label}\n    Input\n    Node {number}\n"
            for number, label in enumerate(classes or [""])
        )
        return "".join([texts[-1], *texts[:-1], *outputs])


@register_scheme("weka.classifiers.functions.MultilayerPerceptron")
class MultilayerPerceptron(BaseEstimator):
    """Sigmoid layers trained by backpropagation. It matches Weka in accuracy, not digits."""

    capabilities = Capabilities(targets=ANY_TARGET, requires_features=True)

    learning_rate = Number("-L", 0.3, "The learning rate.", low=0, high=1)
    momentum = Number("-M", 0.2, "The momentum.", low=0, high=1)
    epochs = Integer(
        "-N", _DEFAULT_EPOCHS, "Maximum passes over the training rows; 0 is the default.", low=0
    )
    validation = Integer("-V", 0, "Percentage of rows held out for early stopping.", low=0, high=99)
    seed = Seed("-S", 0, "Seed of the row order and the initial weights.")
    patience = Integer("-E", 20, "With -V, the limit on consecutive worse epochs.", low=1)
    hidden = Text(
        "-H",
        "a",
        "Comma-separated layer sizes: numbers, i (inputs), o (outputs), t (i+o), a (t/2).",
    )
    gui = Flag("-G", "Not available; rejected.")
    no_auto_build = Flag("-A", "Not available; rejected.")
    label_indices = Flag("-B", "Encode labels as their indices, not as 0/1 columns.")
    raw_class = Flag("-C", "Do not scale a numeric class to the range -1 to 1.")
    raw = Flag("-I", "Do not scale the inputs to the range -1 to 1.")
    no_restart = Flag("-R", "If training diverges, fail instead of restarting at half the rate.")
    decay = Flag("-D", "Divide the learning rate by the epoch number.")
    resume = NoEffectFlag("-resume")

    def check_options(self) -> None:
        if self.gui or self.no_auto_build:
            raise InputError("MultilayerPerceptron: -G and -A need Weka's graphical editor")
        self._parse_layer_sizes(1, 1)

    def _parse_layer_sizes(self, input_count: int, output_count: int) -> Ints:
        total = input_count + output_count
        named_sizes = {"i": input_count, "o": output_count, "t": total, "a": max(total // 2, 1)}
        items = [] if self.hidden.strip() == "0" else self.hidden.split(",")
        sizes = [input_count]
        for item in map(str.strip, items):
            is_size = item.isdecimal() and 0 < float(item) <= _MAX_LAYER_SIZE
            if not is_size and item not in named_sizes:
                raise InputError(
                    "MultilayerPerceptron: -H (hidden) must list layer sizes from 1 to "
                    f"{_MAX_LAYER_SIZE}, or i, o, t or a, got {self.hidden!r}"
                )
            sizes.append(int(item) if is_size else named_sizes[item])
        return np.array([*sizes, output_count], np.int32)

    def _make_encoding(self, data: Instances) -> FeatureEncoding:
        encoding = make_indicator_encoding(data, impute=False)
        if self.label_indices:
            columns = [EncodedColumn(a.name, j) for j, a in enumerate(data.header.features)]
            encoding = FeatureEncoding.from_columns(columns, encoding.fill_before)
        if self.raw:
            return encoding.with_zero_fill()
        x = encoding.encode_matrix(data)
        minima, maxima = np.nan_to_num([np.fmin.reduce(x), np.fmax.reduce(x)])
        return encoding.with_scaling((maxima + minima) / 2, (maxima - minima) / 2)

    def build_model(self, data: Instances) -> PerceptronModel:
        data = data.drop_unlabeled()
        data = data.take(shuffle_indices(data, JavaRandom(self.seed)))
        encoding, shift, scale = self._make_encoding(data), 0.0, 1.0
        if data.class_count:
            targets = encode_one_hot(data.class_indices, data.class_count)
        else:
            if not self.raw_class:
                shift, scale = float(data.y.max() + data.y.min()) / 2, float(np.ptp(data.y)) / 2
            targets = (data.y[:, None] - shift) / (scale or 1)
        x = encoding.encode_matrix(data)
        layer_sizes = self._parse_layer_sizes(x.shape[1], targets.shape[1])
        for input_count, output_count in pairwise(layer_sizes.tolist()):
            check_table_size(input_count, output_count, "a layer of MultilayerPerceptron")
        for rate in self.learning_rate / 2.0 ** np.arange(1 if self.no_restart else 30):
            weights, epochs = self._train_network(x, targets, data, layer_sizes, rate)
            if not _has_diverged(
                x, targets, _split_layers(layer_sizes, weights), not data.class_count
            ):
                return PerceptronModel(
                    header=data.header,
                    encoding=encoding,
                    layer_sizes=layer_sizes,
                    weights=weights,
                    epochs=epochs,
                    target_shift=shift,
                    target_scale=scale,
                )
        raise InputError("MultilayerPerceptron: training diverged; lower -L, or omit -I and -C")

    @np.errstate(over="ignore", invalid="ignore")
    def _train_network(
        self, x: Floats, targets: Floats, data: Instances, layer_sizes: Ints, rate: float
    ) -> tuple[Floats, int]:
        """Return the weights and the epoch count."""
        weight_count = int(np.sum((layer_sizes[:-1] + 1).astype(int) * layer_sizes[1:]))
        weights = (JavaRandom(self.seed).draw_integers(10**6, weight_count) / 10**6 - 0.5) / 10
        velocities, layers = np.zeros(weight_count), _split_layers(layer_sizes, weights)
        linear_output, validation_count = not data.class_count, 0
        if self.validation:
            validation_count = min(max(len(x) * self.validation // 100, 1), len(x) - 1)
        validation, train = slice(validation_count), slice(validation_count, None)
        best_weights, best_error, previous_error, worse_count = weights, np.inf, np.inf, 0
        for epoch in range(1, (self.epochs or _DEFAULT_EPOCHS) + 1):
            train_network_epoch(
                x[train],
                targets[train],
                data.weights[train],
                layer_sizes,
                weights,
                velocities,
                learning_rate=rate / epoch if self.decay else rate,
                momentum=self.momentum,
                linear_output=linear_output,
            )
            # The output bias is the last weight, and divergence reaches it within one row.
            if not np.isfinite(weights[-1]):
                return weights, epoch
            if validation_count:
                outputs = _propagate_forward(x[validation], layers, linear_output)
                error = data.weights[validation] @ ((outputs - targets[validation]) ** 2).sum(1)
                if error < best_error:
                    best_weights, best_error = weights.copy(), error
                worse_count = 0 if error < previous_error else worse_count + 1
                previous_error = error
                if worse_count > self.patience:
                    break
        return best_weights, epoch
