import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from pyweka_meta import Attribute, InputError, Instances
from pyweka_meta.metrics.base import as_metric, bind_metric


def make_classification(seed, class_count):
    random = np.random.default_rng(seed)
    y = np.concatenate([np.arange(class_count), random.integers(class_count, size=40)])
    # Few distinct values, so that scores tie.
    scores = random.integers(1, 6, (len(y), class_count)) + 2.0 * np.eye(class_count)[y]
    target = Attribute("class", "nominal", tuple("abcd"[:class_count]))
    data = Instances([target], y[:, None], random.integers(1, 9, len(y)) / 4)
    return data, scores / scores.sum(1, keepdims=True)


def score(spec, data, predictions):
    return bind_metric(spec, data).compute_score(data, predictions)


@given(st.integers(0, 10**6), st.integers(2, 4))
def test_classification_metrics_match_scikit_learn(seed, class_count):
    data, probabilities = make_classification(seed, class_count)
    y, predicted, weights = (
        data.class_indices,
        probabilities.argmax(1),
        {"sample_weight": data.weights},
    )
    indicators = np.eye(class_count)[y]
    expected = {
        "error": metrics.zero_one_loss(y, predicted, **weights),
        "accuracy": metrics.accuracy_score(y, predicted, **weights),
        "balanced-error": 1 - metrics.balanced_accuracy_score(y, predicted, **weights),
        "kappa": metrics.cohen_kappa_score(y, predicted, **weights),
        "mcc": metrics.matthews_corrcoef(y, predicted, **weights),
        "log-loss": metrics.log_loss(y, probabilities, **weights),
        "brier": metrics.brier_score_loss(y, probabilities, **weights),
        "auc": metrics.roc_auc_score(indicators, probabilities, **weights),
        "f1 -positive a": metrics.f1_score(y == 0, predicted == 0, **weights),
        "average-precision -positive b": metrics.average_precision_score(
            y == 1, probabilities[:, 1], **weights
        ),
    }
    if class_count > 2:
        expected["f1"] = metrics.f1_score(y, predicted, average="macro", **weights)
        expected["average-precision"] = metrics.average_precision_score(
            indicators, probabilities, **weights
        )
    assert {spec: score(spec, data, probabilities) for spec in expected} == pytest.approx(expected)


@given(st.integers(0, 10**6))
def test_regression_metrics_match_scikit_learn(seed):
    y, noise, weights = np.random.default_rng(seed).random((3, 30))
    data = Instances([Attribute("y")], y[:, None], weights)
    functions = {
        "rmse": metrics.root_mean_squared_error,
        "squared-error": metrics.mean_squared_error,
        "MAE": metrics.mean_absolute_error,
        "r2": metrics.r2_score,
    }
    for spec, function in functions.items():
        expected = function(y, y + noise, sample_weight=weights)
        assert score(spec, data, (y + noise)[:, None]) == pytest.approx(expected)


def test_cost_is_the_mean_over_the_confusion_matrix(tmp_path):
    data, probabilities = make_classification(0, 2)
    confusion = metrics.confusion_matrix(
        data.y, probabilities.argmax(1), sample_weight=data.weights
    )
    expected = (confusion * [[0, 1], [5, 0]]).sum() / confusion.sum()
    (tmp_path / "costs.txt").write_text("2 2\n0 1\n5 0\n")
    for matrix in ('"[0 1; 5 0]"', tmp_path / "costs.txt"):
        assert score(f"cost -matrix {matrix}", data, probabilities) == pytest.approx(expected)


@pytest.mark.parametrize(("y", "expected"), [([0, 1, 1], "a"), ([0, 0, 1], "b")])
def test_default_positive_class_is_the_rarer(y, expected):
    data = Instances([Attribute("class", "nominal", ("a", "b"))], np.array(y)[:, None])
    assert bind_metric("f1", data).positive == expected


def test_unlabeled_rows_are_ignored_and_unclassified_rows_are_errors():
    data = Instances([Attribute("class", "nominal", ("a", "b"))], [[0], [1], [np.nan]])
    assert score("error", data, np.array([[1.0, 0], [0, 0], [1, 0]])) == 0.5


@pytest.mark.parametrize("labels", [("1", "0"), ("yes", "no"), ("True", "False")])
def test_scorer_gets_classes_in_sorted_order(labels):
    data, probabilities = make_classification(1, 2)
    data = data.with_target(Attribute("class", "nominal", labels), data.y)
    expected = score("auc", data, probabilities)
    assert score(metrics.get_scorer("roc_auc"), data, probabilities) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("rmse", "does not apply to the nominal class"),
        ("aucc", "did you mean auc"),
        ("f1 -positive z", "z is not a class label"),
        ("cost", "needs a matrix"),
        ('cost -matrix "[0 1 1; 1 0 1; 1 1 0]"', "3 rows, but there are 2 classes"),
        (metrics.f1_score, "make_scorer"),
    ],
)
def test_invalid_metric_names_the_cause(spec, message):
    with pytest.raises(InputError, match=message):
        score(spec, *make_classification(0, 2))


def test_metrics_without_row_losses_have_surrogates():
    data, _ = make_classification(0, 2)
    names = [as_metric(spec).get_surrogate(data).name for spec in ("auc", "f1", "brier")]
    assert names == ["log-loss", "balanced-error", "brier"]
