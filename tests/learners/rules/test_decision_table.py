"""DecisionTable."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyweka_meta import Attribute, DecisionTable, InputError, Instances
from pyweka_meta.learners.rules.table_scoring import Cells, ClassificationScorer, RegressionScorer

from support.generated import make_mixed_data

COLOR = Attribute("color", "nominal", ("red", "green", "blue"))
TARGET = Attribute("class", "nominal", ("a", "b"))
SUBSETS = st.lists(st.frozensets(st.integers(0, 3)), min_size=1, max_size=4)


def find_cell_mates(data, subset):
    """Return the weights, of shape (rows, rows), of the other rows in each row's cell."""
    keys = np.nan_to_num(data.features[:, sorted(subset)], nan=-1)
    return (keys[:, None] == keys).all(2) * data.weights * (1 - np.eye(len(data)))


@given(st.integers(0, 1000), SUBSETS, st.sampled_from(["acc", "mae", "rmse"]))
def test_class_merit_is_that_of_leaving_each_row_out(seed, subsets, measure):
    data = make_mixed_data(seed, rows=30, numeric=0, nominal=4, weighted=True)
    priors, actual = data.sum_class_weights() + 1, np.eye(3)[data.class_indices]
    scorer = ClassificationScorer(data, 1, measure, priors, as_weka=False)
    for subset in subsets:
        counts = find_cell_mates(data, subset) @ actual
        other_rows = priors - actual * data.weights[:, None]
        counts = np.where(counts.any(1, keepdims=True), counts + 1, other_rows)
        errors = counts / counts.sum(1, keepdims=True) - actual
        expected = {
            "acc": 100 * np.average(counts.argmax(1) == data.y, weights=data.weights),
            "mae": -np.average(np.abs(errors).mean(1), weights=data.weights),
            "rmse": -np.sqrt(np.average((errors**2).mean(1), weights=data.weights)),
        }
        assert scorer.compute_merit(subset) == pytest.approx(expected[measure])


@given(st.integers(0, 1000), SUBSETS, st.sampled_from([1, 30]))
def test_numeric_merit_is_that_of_leaving_each_row_out(seed, subsets, fold_count):
    data = make_mixed_data(seed, rows=30, numeric=0, nominal=4, weighted=True)
    data = data.with_target(Attribute("y"), data.y + np.arange(30) / 7)
    scorer = RegressionScorer(data, fold_count, "mae")
    for subset in subsets:
        mates = find_cell_mates(data, subset)
        mates[~mates.any(1)] = data.weights
        errors = np.abs(mates @ data.y / mates.sum(1) - data.y)
        expected = -np.average(errors, weights=data.weights)
        assert scorer.compute_merit(subset) == pytest.approx(expected)


@given(st.integers(0, 1000), st.sampled_from([2, 50, 10**6]))
def test_cells_are_the_distinct_keys_in_order_of_occurrence(seed, arity):
    codes = np.random.default_rng(seed).integers(arity, size=(2, 40), dtype=np.int32).repeat(2, 1)
    cells = Cells.from_row_count(80).split_by_features(codes, np.array([arity, arity]), [0, 1])
    numbers = {}
    expected = [numbers.setdefault(tuple(key), len(numbers)) for key in codes.T]
    assert (cells.indices.tolist(), cells.size) == (expected, len(numbers))


@pytest.mark.parametrize(("as_weka", "expected"), [(False, [1 / 5, 4 / 5]), (True, [1 / 4, 3 / 4])])
def test_cell_counts_every_row(as_weka, expected):
    data = Instances([COLOR, TARGET], [[0, 1]] * 3 + [[1, 0]] * 3)
    predictions = DecisionTable(as_weka=as_weka).train_model(data).predict(data)
    np.testing.assert_allclose(predictions[0], expected)


@pytest.mark.parametrize(("as_weka", "expected"), [(False, 4 / 8), (True, 6 / 10)])
def test_priors_ignore_rows_without_a_class(as_weka, expected):
    data = Instances([COLOR, TARGET], [[0, 1]] * 3 + [[1, 0]] * 3 + [[2, np.nan]] * 2)
    assert DecisionTable(as_weka=as_weka).train_model(data).predict(data)[-1, 0] == expected


def test_unmatched_row_goes_to_its_nearest_neighbor():
    rows = [[0, 0, 0]] * 4 + [[0, 1, 1]] * 3 + [[1, 0, 1]] * 3 + [[1, 1, 0]] * 4 + [[2, 0, 1]] * 2
    attributes = [COLOR, Attribute("shade", "nominal", COLOR.labels), TARGET]
    query = Instances(attributes, [[2, 2, np.nan]])
    options = '-S "BestFirst -D 0"'
    assert DecisionTable(options).fit(Instances(attributes, rows)).predict(query) == ["a"]
    assert DecisionTable(f"-I {options}").fit(Instances(attributes, rows)).predict(query) == ["b"]


def test_numeric_class_predicts_cell_means_and_the_overall_mean():
    data = Instances([COLOR, Attribute("y")], [[0, 1], [0, 3], [1, 10], [1, 14], [2, np.nan]])
    assert DecisionTable().train_model(data).predict(data).ravel().tolist() == [2, 2, 12, 12, 7]
    with pytest.raises(InputError, match="-E auc needs a nominal class"):
        DecisionTable("-E auc").train_model(data)


def test_group_identifier_is_not_selected_when_groups_are_held_out():
    groups = np.arange(12, dtype=np.int32).repeat(3)
    identifier = Attribute("id", "nominal", tuple("abcdefghijkl"))
    data = Instances([identifier, TARGET], np.column_stack([groups, groups % 3 == 0]))
    assert DecisionTable().train_model(data).features.tolist() == [0]
    assert DecisionTable().train_model(data.with_fold_keys(groups, None)).features.tolist() == []
