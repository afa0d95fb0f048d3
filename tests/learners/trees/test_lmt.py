"""LMT."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyweka_meta import LMT, SimpleLogistic
from pyweka_meta.learners.trees.cost_complexity import (
    CostComplexityPruner,
    NodeErrors,
    choose_alpha,
)
from pyweka_meta.learners.trees.residual_split import find_residual_split

from support.generated import copy_to_new_table, generate_data_sets, make_mixed_data

# A root with one inner child and one leaf.
NODES = [
    NodeErrors(-1, 10, 6, True),
    NodeErrors(0, 3, 1, True),
    NodeErrors(1, 1, 2, True),
    NodeErrors(1, 1, 1, True),
    NodeErrors(0, 2, 1, True),
]


@given(generate_data_sets())
def test_single_leaf_equals_simple_logistic(data):
    expected = SimpleLogistic("-I 3").train_model(data).predict(data)
    np.testing.assert_array_equal(LMT("-I 3 -M 100").train_model(data).predict(data), expected)


@pytest.mark.parametrize("options", ["-I 1", "-I 1 -R", "-I 1 -B", "-C -A", "-I 2 -W 0.1"])
def test_tree_learns_an_interaction_that_no_linear_model_can(options):
    X = np.random.default_rng(0).uniform(-1, 1, (300, 2))
    y = (X[:, 0] > -0.4) == (X[:, 1] > 0.3)
    assert LMT(options).fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.85


def test_fold_of_a_shared_table_gives_the_same_model():
    fold = make_mixed_data(5, rows=300).take(np.arange(299, 0, -2))
    assert str(LMT("-I 1").fit(fold)) == str(LMT("-I 1").fit(copy_to_new_table(fold)))


def test_binary_splits_leave_the_regressions_columns_alone(data):
    rows = data("tic-tac-toe")
    expected = LMT("-I 5 -M 1000").train_model(rows).lines
    np.testing.assert_array_equal(LMT("-I 5 -M 1000 -B").train_model(rows).lines, expected)
    assert not np.array_equal(LMT("-I 5 -M 1000 -B -as-weka").train_model(rows).lines, expected)


@pytest.mark.parametrize("as_weka", [False, True])
def test_node_that_chooses_by_aic_continues_its_parents_model(data, as_weka):
    model = LMT("-C -A -M 100", as_weka=as_weka).train_model(
        data("tic-tac-toe").take(slice(0, None, 2))
    )
    node_counts = model.structure.scores[list(model.structure.leaf_indices), 0]
    column_counts = np.count_nonzero(model.lines[:, 1, 0], axis=1)
    assert np.any(column_counts > node_counts) != as_weka


def test_pruning_sequence_removes_the_weakest_node_first():
    assert CostComplexityPruner(NODES, 10).compute_sequence() == ([0, 0.1, 0.5, 1], [4, 2, 6])
    pruner = CostComplexityPruner(NODES, 10)
    pruner.prune_up_to(0.2)
    assert pruner.children == [[1, 4], [], [], [], []]


def test_chosen_alpha_has_the_least_fold_error():
    folds = [([0, 0.1, 0.5, 1], [0.4, 0.2, 0.6])]
    assert choose_alpha([0, 0.04, 0.64, 1], folds) == pytest.approx(0.16)


@given(st.integers(0, 1000))
def test_residual_split_minimizes_the_sum_of_squares(seed):
    random = np.random.default_rng(seed)
    values = random.permuted(np.tile(np.arange(20.0)[:, None] % 4, 3), axis=0)
    responses, weights = random.normal(size=(2, 20)), random.uniform(0.1, 1, (2, 20))

    def sum_squares(split):
        total, is_left = 0, values[:, split[0]] <= split[1]
        for side in (is_left, ~is_left):
            means = np.average(responses[:, side], 1, weights[:, side], keepdims=True)
            total += np.sum(weights[:, side] * (responses[:, side] - means) ** 2)
        return total

    expected = min(((j, t) for j in range(3) for t in (0.5, 1.5, 2.5)), key=sum_squares)
    assert find_residual_split(values, np.zeros(3, np.int32), responses, weights) == expected
