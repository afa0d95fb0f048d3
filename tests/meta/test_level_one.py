"""Level-one data as a Python caller sees it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import pyweka_meta as pw
from pyweka_meta.data.splitting import make_folds

from support.generated import (
    THREE_LEARNERS,
    generate_data_sets,
    make_mixed_data,
    make_numeric_target,
)


@settings(max_examples=10)
@given(generate_data_sets())
def test_rows_and_classes_are_in_the_callers_order(data):
    labels = tuple("zaym"[: data.class_count])
    data = data.with_target(pw.Attribute("class", "nominal", labels), data.y)
    data = data.take(np.random.default_rng(0).permutation(len(data)))
    stack = pw.Stacking("-B NaiveBayes -X 3 -M SelectBest").fit(data)
    expected = np.empty((len(data), data.class_count))
    for train, test in make_folds(data, 3, 1):
        expected[test] = pw.NaiveBayes().fit(data.take(train)).predict_proba(data.take(test))
    level_one = stack.level_one_
    np.testing.assert_allclose(level_one.distributions[:, 0], expected, atol=1e-9)
    np.testing.assert_allclose(level_one.cross_predict("Average"), expected, atol=1e-9)
    actual_labels = stack.classes_[level_one.class_indices].tolist()
    assert actual_labels == [labels[index] for index in data.class_indices]


def test_row_indices_omit_rows_without_class_or_weight():
    X, y = np.arange(20.0)[:, None], np.arange(20.0) % 2
    y[3] = np.nan
    stack = pw.Stacking("-B J48 -X 2").fit(X, y, np.arange(20) != 5)
    assert stack.level_one_.row_indices.tolist() == [i for i in range(20) if i not in (3, 5)]


def test_fit_uses_the_training_order_of_the_scheme():
    data = make_mixed_data(0, rows=120)
    stack = pw.Stacking(f"{THREE_LEARNERS} -M REPTree").fit(data)
    assert str(stack).endswith(str(stack.level_one_.fit("REPTree")))


def test_fitted_combiner_rejects_a_tree_on_the_original_attributes():
    level_one = pw.Stacking("-B J48 -X 2").fit(make_mixed_data(0)).level_one_
    with pytest.raises(pw.InputError, match="original attributes"):
        level_one.fit("MLJ48 -base-attributes").predict({"J48": level_one.distributions[:, 0]})


def test_numeric_level_one_has_one_output():
    data = make_numeric_target(make_mixed_data(0))
    level_one = pw.StackingMDT("-X 3").fit(data).level_one_
    assert level_one.distributions.shape == (60, 3, 1)
    np.testing.assert_array_equal(level_one.data.y, data.y)
    with pytest.raises(pw.InputError, match="Logit cannot predict the numeric class"):
        level_one.fit("Logit")


def test_with_combiner_refits_no_base_learner(data, monkeypatch):
    glass = data("glass")
    stack = pw.StackingMDT(THREE_LEARNERS).fit(glass)
    expected = pw.StackingMLR(THREE_LEARNERS).fit(glass).predict_proba(glass)
    monkeypatch.delattr(pw.J48, "build_model")
    other = stack.with_combiner("ClassificationViaRegression -W LinearRegression")
    np.testing.assert_array_equal(other.predict_proba(glass), expected)


def test_external_predictions_are_combined():
    y, is_first_half = np.arange(200) % 2, np.arange(200)[:, None] < 100
    predictions = {
        "my.first": np.where(is_first_half, np.eye(2)[y], [0.4, 0.6]),
        "second": np.where(is_first_half, [0.6, 0.4], np.eye(2)[y]),
    }
    combiner = pw.LevelOne.from_predictions(predictions, y).fit("MLJ48")
    assert combiner.predict(predictions).tolist() == y.tolist()
    assert "my.first:maxProbability" in str(combiner)


def test_external_combiner_applies_its_decision_rule():
    probabilities = np.tile([0.1, 0.3], 500)
    y = (np.random.default_rng(0).random(1000) < probabilities).astype(int)
    predictions = {"model": np.column_stack([1 - probabilities, probabilities])}
    combiner = pw.LevelOne.from_predictions(predictions, y).fit("MLJ48 -metric balanced-error")
    assert combiner.predict(predictions).tolist() == [0, 1] * 500


def test_probability_columns_are_matched_by_class_name():
    predictions = {"model": pd.DataFrame({"yes": [0.1, 0.9], "no": [0.9, 0.1]})}
    assert pw.LevelOne.from_predictions(predictions, ["no", "yes"]).accuracies().tolist() == [1]


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        ({"a": ["no", "maybe"]}, "'maybe' is not one of the classes"),
        ({"a": [[2, -1], [0, 1]]}, "expected probabilities of 2 classes"),
        ({"a": ["no", "yes"], "b": ["no"]}, r"lengths \[1, 2\]"),
        ({"a": ["no"]}, "1 predictions for 2 rows"),
    ],
)
def test_invalid_external_predictions_are_rejected(predictions, message):
    with pytest.raises(pw.InputError, match=message):
        pw.LevelOne.from_predictions(predictions, ["no", "yes"])
