import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyweka_meta import SGD, Attribute, InputError, MultilayerPerceptron
from pyweka_meta.data.sampling import shuffle_indices
from pyweka_meta.kernels.java_random import JavaRandom

from support.generated import make_mixed_data

NEGATIVE_GRADIENTS = [
    lambda y, output: y * (y * output < 1),
    lambda y, output: y / (1 + np.exp(y * output)),
    lambda y, output: y - output,
    lambda y, output: np.sign(y - output) * (abs(y - output) > 0.3),
    lambda y, output: np.clip(y - output, -0.3, 0.3),
]


def make_numeric_data(seed, is_regression):
    data = make_mixed_data(seed, rows=30, nominal=0, classes=2, missing=0)
    return data.with_target(Attribute("y"), data.features.sum(1)) if is_regression else data


@given(st.integers(0, 1000), st.integers(0, 4), st.sampled_from([0, 0.1, 500]))
def test_sgd_weights_match_update_rule(seed, loss, penalty):
    data = make_numeric_data(seed, is_regression=loss > 1)
    learner = SGD("-L 0.05 -E 4 -C 0.3", loss=loss, regularization=penalty, seed=seed)
    shuffled = data.take(shuffle_indices(data, JavaRandom(seed)))
    x = (shuffled.features - data.features.min(0)) / np.ptp(data.features, 0)
    y, weights, bias = shuffled.y if loss > 1 else 2 * shuffled.y - 1, np.zeros(3), 0
    for row in np.tile(np.arange(30), 4):
        step = 0.05 * NEGATIVE_GRADIENTS[loss](y[row], x[row] @ weights + bias)
        weights, bias = (1 - 0.05 * penalty / 30) * weights + step * x[row], bias + step
    np.testing.assert_allclose(learner.train_model(data).weights, [*weights, bias], atol=1e-10)


@pytest.mark.parametrize(
    ("options", "data", "message"),
    [
        ("", make_mixed_data(0), "MultiClassClassifier"),
        ("", make_numeric_data(0, is_regression=True), "must be 2, 3 or 4"),
        ("-F 3", make_numeric_data(0, is_regression=False), "must be 0 or 1"),
        ("-F 2 -N -L 50", make_numeric_data(0, is_regression=True), "diverged"),
    ],
)
def test_sgd_rejects_unsuitable_data(options, data, message):
    with pytest.raises(InputError, match=message):
        SGD(options).train_model(data)


def test_perceptron_fits_nonlinear_numeric_class():
    data = make_mixed_data(0, rows=150, numeric=2, nominal=0, missing=0)
    data = data.with_target(Attribute("y"), 1000 + 50 * np.abs(data.features[:, 0]))
    predictions = MultilayerPerceptron("-H 4").train_model(data).predict(data)
    assert np.std(predictions[:, 0] - data.y) < 0.2 * np.std(data.y)


def test_perceptron_predicts_constant_class_exactly():
    data = make_mixed_data(0).with_target(Attribute("y"), np.full(60, 7.1))
    assert set(MultilayerPerceptron("-N 2").train_model(data).predict(data)[:, 0]) == {7.1}


def test_perceptron_restarts_after_divergence_unless_disabled():
    data = make_numeric_data(0, is_regression=True)
    options = "-H 0 -I -L 1 -M 0.9"
    predictions = MultilayerPerceptron(options).train_model(data).predict(data)
    np.testing.assert_allclose(predictions[:, 0], data.y, atol=0.01)
    with pytest.raises(InputError, match="diverged"):
        MultilayerPerceptron(f"{options} -R").train_model(data)


def test_zero_epochs_means_default_limit():
    data = make_mixed_data(0)
    model = MultilayerPerceptron("-N 0 -V 10").train_model(data)
    assert model.format_text() == MultilayerPerceptron("-V 10").train_model(data).format_text()
    assert 20 < model.epochs < 500
