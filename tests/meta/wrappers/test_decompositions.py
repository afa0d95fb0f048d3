"""MultiClassClassifier and OrdinalClassClassifier."""

import numpy as np
import pytest

from pyweka_meta import (
    InputError,
    MultiClassClassifier,
    MultiClassClassifierUpdateable,
    NaiveBayes,
    OrdinalClassClassifier,
)

from support.generated import make_mixed_data

DATA = make_mixed_data(2, rows=90, classes=4)


@pytest.mark.parametrize("method", range(4))
def test_two_classes_need_one_member(method):
    data = make_mixed_data(2, classes=2)
    model = MultiClassClassifier(method=method, classifier="NaiveBayes").fit(data)
    expected = NaiveBayes().fit(data).predict_proba(data)
    np.testing.assert_array_equal(model.predict_proba(data), expected)


def test_exhaustive_code_has_every_split_once():
    code = MultiClassClassifier("-M 2 -W ZeroR").fit(DATA).model_.code
    rows = ["".join(str(int(bit)) for bit in row) for row in code]
    assert rows == ["1000", "1001", "1010", "1011", "1100", "1101", "1110"]


def test_exhaustive_code_rejects_many_classes(data):
    with pytest.raises(InputError, match="at most 16 classes, got 19"):
        MultiClassClassifier("-M 2").fit(data("soybean"))


@pytest.mark.parametrize("seed", range(5))
def test_random_code_splits_every_member_and_class(seed):
    code = MultiClassClassifier(f"-M 1 -R 1.5 -S {seed} -W ZeroR").fit(DATA).model_.code
    assert code.shape == (6, 4)
    assert set(code.sum(0)) <= set(range(1, 6))
    assert set(code.sum(1)) <= {1, 2, 3}


def test_coupling_recovers_consistent_pairwise_probabilities():
    # NaiveBayes's pairwise probabilities are ratios of its multiclass ones.
    data = make_mixed_data(2, rows=90, numeric=0, nominal=3, classes=4)
    coupled = MultiClassClassifier("-M 3 -P -W NaiveBayes").fit(data).predict_proba(data)
    np.testing.assert_allclose(coupled, NaiveBayes().fit(data).predict_proba(data), atol=0.01)


def test_pair_without_rows_is_skipped():
    model = MultiClassClassifier("-M 3 -W J48").fit(DATA.take(DATA.y > 1))
    assert "Classifier 1 Skipped (no training examples)\nClassifier 2, 1 vs 3" in str(model)


def test_two_class_learner_becomes_multiclass(data):
    iris = data("iris")
    assert MultiClassClassifier("-M 3 -W SGD -- -E 50").fit(iris).score(iris) > 0.9


def test_updateable_form_trains_its_default_learner():
    np.testing.assert_array_equal(
        MultiClassClassifierUpdateable("-M 1").fit(DATA).predict_proba(DATA),
        MultiClassClassifier("-M 1").fit(DATA).predict_proba(DATA),
    )


def test_ordinal_probabilities_are_differences_of_the_cuts():
    model = OrdinalClassClassifier("-W ZeroR").fit(np.zeros((8, 1)), [0, 0, 0, 0, 1, 1, 1, 2])
    # ZeroR gives P(y > 0) = 5/10 and P(y > 1) = 2/10.
    np.testing.assert_allclose(model.predict_proba([[0]]), [[0.5, 0.3, 0.2]])
