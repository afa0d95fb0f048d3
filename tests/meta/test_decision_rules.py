"""A member's own threshold, and the thresholds and choices that a metric sets."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, f1_score
from sklearn.model_selection import FixedThresholdClassifier

import pyweka_meta as pw
from pyweka_meta.core.registry import as_scheme


def make_skewed_data(seed, row_count):
    random = np.random.default_rng(seed)
    y = (random.random(row_count) < 0.1).astype(int)
    return random.normal(size=(row_count, 2)) + 0.8 * y[:, None], y


X, Y = make_skewed_data(0, 600)
TEST_X, TEST_Y = make_skewed_data(1, 2000)
THRESHOLDED = FixedThresholdClassifier(LogisticRegression(), threshold=0.2)


@pytest.mark.parametrize(
    "spec",
    [
        "Vote -R MAJ",
        "Stacking -M Majority",
        "Stacking -X 2 -M AccuracyVote",
        "Stacking -X 2 -M SelectBest",
        "StackingMDT -X 2",
        "Grading -X 2 -M ZeroR",
        "MultiScheme -X 2",
    ],
)
def test_single_member_keeps_its_threshold(spec):
    expected = THRESHOLDED.fit(X, Y).predict(TEST_X)
    scheme = as_scheme(spec).set_params(classifiers=[THRESHOLDED]).fit(X, Y)
    np.testing.assert_array_equal(scheme.predict(TEST_X), expected)


def test_selection_counts_the_errors_of_the_threshold():
    always_positive = FixedThresholdClassifier(LogisticRegression(), threshold=0.0)
    stack = pw.StackingMDT(classifiers=[always_positive, "ZeroR"], folds=2).fit(X, Y)
    assert stack.level_one_.accuracies() == pytest.approx([Y.mean(), 1 - Y.mean()])
    selection = pw.MultiScheme(classifiers=[always_positive, "ZeroR"], folds=2).fit(X, Y)
    assert "Selected scheme: weka.classifiers.rules.ZeroR" in str(selection)


def test_boosting_counts_the_errors_of_the_threshold():
    error = np.mean(THRESHOLDED.fit(X, Y).predict(X) != Y)
    model = pw.AdaBoostM1(classifier=THRESHOLDED, iterations=1).fit(X, Y).model_
    assert model.votes == pytest.approx([np.log((1 - error) / error)])


@pytest.mark.parametrize("spec", ["MultiScheme", "Stacking -M SelectBest"])
def test_metric_decides_the_selection(spec):
    # Biased weights make Logistic less accurate than ZeroR, without changing its ranking.
    biased = LogisticRegression(class_weight="balanced")
    scheme = as_scheme(spec).set_params(classifiers=["ZeroR", biased], folds=3)
    assert not scheme.fit(X, Y).predict(TEST_X).any()
    actual = scheme.set_params(metric="auc").fit(X, Y).predict_proba(TEST_X)
    np.testing.assert_allclose(actual, biased.fit(X, Y).predict_proba(TEST_X), atol=1e-6)


@pytest.mark.parametrize("meta_learner", ["MLJ48", "Blend", "Logit", "Average"])
@pytest.mark.parametrize(
    ("metric", "compute_score"), [("f1", f1_score), ("balanced-error", balanced_accuracy_score)]
)
def test_metric_sets_the_threshold_and_keeps_probabilities(meta_learner, metric, compute_score):
    stack = pw.Stacking(f"-B NaiveBayes -B Logistic -X 3 -M {meta_learner}")
    baseline = compute_score(TEST_Y, stack.fit(X, Y).predict(TEST_X))
    stack.set_params(metric=metric).fit(X, Y)
    assert compute_score(TEST_Y, stack.predict(TEST_X)) > baseline + 0.08
    assert stack.predict_proba(TEST_X)[:, 1].mean() == pytest.approx(0.1, abs=0.03)


def test_cost_matrix_gives_the_class_of_least_expected_cost(tmp_path):
    stack = pw.StackingMDT("-X 3", metric='cost -matrix "[0 1; 4 0]"').fit(X, Y)
    assert "1 if its probability is above 0.2\n" in str(stack)
    stack.save(tmp_path / "stack.model")
    predictions = pw.load_model(tmp_path / "stack.model").predict(TEST_X)
    np.testing.assert_array_equal(predictions, stack.predict_proba(TEST_X)[:, 1] > 0.2)
