"""CostSensitiveClassifier, MetaCost and ThresholdSelector."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from pyweka_meta import (
    CostSensitiveClassifier,
    InputError,
    MetaCost,
    NaiveBayes,
    ThresholdSelector,
)

from support.generated import make_mixed_data

X, Y = np.zeros((8, 1)), [0] * 4 + [1] * 4


@pytest.mark.parametrize(("as_weka", "weights"), [(False, (2, 6)), (True, (3, 5))])
def test_diagonal_is_subtracted_by_row_except_as_weka(as_weka, weights):
    model = CostSensitiveClassifier(cost_matrix=[[1, 3], [6, 0]], as_weka=as_weka).fit(X, Y)
    np.testing.assert_allclose(model.predict_proba([[0]])[0], (np.array(weights) + 1) / 10)


@pytest.mark.parametrize("matrix", ["[0 0; 0 0]", "[2 1; 1 0]"])
def test_reweighting_rejects_costs_that_reward_errors(matrix):
    with pytest.raises(InputError, match="no error may cost less"):
        CostSensitiveClassifier(cost_matrix=matrix).fit(X, Y)


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_minimized_cost_is_the_least_expected_cost(seed):
    data, costs = make_mixed_data(seed), np.random.default_rng(seed).random((3, 3))
    model = CostSensitiveClassifier("-M -W NaiveBayes", cost_matrix=costs).fit(data)
    expected = (NaiveBayes().fit(data).predict_proba(data) @ costs).argmin(1)
    np.testing.assert_array_equal(model.predict_proba(data).argmax(1), expected)


def test_cost_file_is_found_by_relation_and_changes_the_identity(working_directory, data):
    vote, identities = data("vote"), set()
    for costs, expected in (("0 9\n1 0", "democrat"), ("0 1\n9 0", "republican")):
        (working_directory / f"{vote.relation}.cost").write_text(f"2 2\n{costs}\n")
        model = CostSensitiveClassifier().fit(vote)
        assert set(model.predict(vote)) == {expected}
        identities.add(CostSensitiveClassifier().get_identity())
    assert len(identities) == 2


def test_missing_costs_fail_on_the_command_line_and_warn_in_python(cli):
    with pytest.raises(InputError, match=r"neither -cost-matrix nor -C .*\.cost does not exist"):
        cli("CostSensitiveClassifier -t data/vote.arff")
    with pytest.raises(InputError, match="does not exist"):
        MetaCost(cost_directory="data").fit(X, Y)
    with pytest.warns(UserWarning, match="every error costs 1"):
        CostSensitiveClassifier().fit(X, Y)


def test_meta_cost_relabels_rows_with_the_cheapest_class():
    y = [0] * 14 + [1] * 6
    model = MetaCost(cost_matrix="[0 1; 9 0]").fit(np.zeros((20, 1)), y)
    np.testing.assert_allclose(model.predict_proba([[0]]), [[1 / 22, 21 / 22]])


def test_manual_threshold_maps_to_one_half():
    data = make_mixed_data(1, classes=2)
    probabilities = NaiveBayes().fit(data).predict_proba(data)[:, 1]
    model = ThresholdSelector("-C 2 -manual 0.2 -W NaiveBayes").fit(data)
    expected = np.where(probabilities > 0.2, 0.5 + (probabilities - 0.2) / 1.6, probabilities / 0.4)
    np.testing.assert_allclose(model.predict_proba(data)[:, 1], expected)


@pytest.mark.parametrize("learner", ["NaiveBayes", "DecisionStump", "J48"])
def test_tuned_threshold_attains_the_best_training_f_measure(learner):
    data = make_mixed_data(7, rows=100, classes=2)
    model = ThresholdSelector(f"-C 2 -E 2 -W {learner}").fit(data)
    scores = model.model_.model.predict(data)[:, 1]
    best = max(f1_score(data.y, scores >= threshold) for threshold in set(scores))
    assert f1_score(data.y, model.predict(data) == "c1") == pytest.approx(best)


@pytest.mark.parametrize(
    ("choice", "labels", "expected"),
    [(1, "ab", 0), (2, "ab", 1), (3, "ab", 1), (4, "ab", 0), (5, "ab", 1), (5, ("Yes", "z"), 0)],
)
def test_designated_class(choice, labels, expected):
    y = [labels[0]] * 5 + [labels[1]] * 3
    model = ThresholdSelector(designated_class=choice, classifier="ZeroR").fit(X, y)
    assert model.model_.positive_class == expected


def test_threshold_selector_rejects_three_classes():
    with pytest.raises(InputError, match="ThresholdSelector"):
        ThresholdSelector().fit(make_mixed_data(1))
