"""SimpleLogistic, and the boosting that it shares with LMT."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyweka_meta import Attribute, Instances, SimpleLogistic
from pyweka_meta.data.arrays import compute_softmax
from pyweka_meta.learners.functions.logit_boost import BoostingProblem

from support.generated import generate_data_sets, make_mixed_data


def boost_directly(matrix, data, iteration_count):
    """Return the probabilities after LogitBoost that fits every column in full."""
    actual, size = np.eye(data.class_count)[data.class_indices], data.class_count
    scores = np.zeros_like(actual)
    for _ in range(iteration_count):
        probabilities = compute_softmax(scores)
        responses = np.clip(np.where(actual, 1 / probabilities, -1 / (1 - probabilities)), -3, 3)
        weights = data.weights[:, None] * (actual - probabilities) / responses
        steps = np.empty_like(scores)
        for c, (z, u) in enumerate(zip(responses.T, weights.T, strict=True)):
            columns = [x - x.mean() for x in matrix.T if np.ptp(x)]
            fits = [np.polyval(np.polyfit(x, z, 1, w=np.sqrt(u)), x) for x in columns]
            steps[:, c] = min(fits, key=lambda fit: u @ (z - fit) ** 2)
        scores += (steps - steps.mean(1, keepdims=True)) * (size - 1) / size
    return compute_softmax(scores)


@given(st.integers(0, 1000), st.integers(2, 4), st.sampled_from([0, 1e6]))
def test_screened_columns_give_the_same_model_as_a_full_search(seed, class_count, offset):
    data = make_mixed_data(
        seed, numeric=6, nominal=0, classes=class_count, missing=0, weighted=True
    )
    data = data.with_features(data.header, data.features + offset)
    predictions = SimpleLogistic("-I 4").train_model(data).predict(data)
    np.testing.assert_allclose(predictions, boost_directly(data.features, data, 4), atol=1e-6)


@given(generate_data_sets())
def test_training_error_chooses_the_first_best_iteration_count(data):
    def count_errors(count):
        predictions = SimpleLogistic(iterations=count).train_model(data).predict(data)
        return np.sum(predictions.argmax(1) != data.y)

    errors = [np.sum(data.y != 0), *map(count_errors, range(1, 7))]
    assert SimpleLogistic("-S -M 6").train_model(data).iteration_count == np.argmin(errors)


def test_iris_gives_wekas_model(data):
    assert str(SimpleLogistic().fit(data("iris"))).splitlines()[2:6] == [
        "Class setosa :",
        "30 + ",
        "[petal_length] * -9.96 +",
        "[petal_width] * -5.73",
    ]


@pytest.mark.parametrize(("as_weka", "expected"), [(False, [0.25, 0.75]), (True, [0.5, 0.5])])
def test_no_iterations_predict_the_class_frequencies(as_weka, expected):
    attributes = [Attribute("x"), Attribute("class", "nominal", ("a", "b"))]
    data = Instances(attributes, [[0, 0], [0, 1], [0, 1], [0, 1]])
    predictions = SimpleLogistic(as_weka=as_weka).train_model(data).predict(data)
    np.testing.assert_allclose(predictions[0], expected)


def test_aic_treats_weights_as_counts():
    data = make_mixed_data(1, missing=0)
    weighted, repeated = data.with_weights(np.full(60, 8.0)), data.take(np.arange(60).repeat(8))

    def count_iterations(options, rows):
        return SimpleLogistic(options).train_model(rows).iteration_count

    assert count_iterations("-A", weighted) == count_iterations("-A", repeated)
    assert count_iterations("-A -as-weka", weighted) == count_iterations("-A", data)
    assert count_iterations("-A", weighted) > count_iterations("-A", data)


def test_training_error_can_be_the_absolute_error(data):
    counts = [
        SimpleLogistic(f"-S -M 20 {options}").train_model(data("vote")).iteration_count
        for options in ("", "-P -as-weka", "-P")
    ]
    assert counts[0] == counts[1] < counts[2]


@pytest.mark.parametrize("as_weka", [False, True])
def test_column_that_varies_only_by_rounding_is_not_fitted(as_weka):
    X = [[0.3, 1], [0.3, 2], [0.3, 4], [0.1 + 0.2, 3], [0.1 + 0.2, 5], [0.1 + 0.2, 6]]
    model = SimpleLogistic("-I 1", as_weka=as_weka).fit(X, list("aaabbb"))
    assert ("[x0]" in str(model)) == as_weka


def test_inner_folds_keep_groups_together():
    groups = np.arange(60, dtype=np.int32) // 4
    data = make_mixed_data(1, missing=0).with_fold_keys(groups, None)
    problem = BoostingProblem(
        data, data.features, trimming=0, max_iterations=1, max_stale_iterations=1, as_weka=False
    )
    folds = problem.split_folds(problem.all_rows[10:])
    assert [len(np.intersect1d(groups[train], groups[test])) for train, test in folds] == [0] * 5


def test_zero_stale_iterations_mean_the_maximum():
    assert SimpleLogistic("-H 0 -M 30").options == "-I 0 -M 30 -H 30 -W 0.0"
