"""JRip."""

import math
import operator

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pyweka_meta import JRip
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.learners.rules.description_length import compute_subset_length
from pyweka_meta.learners.rules.ripper import TrainingSet
from pyweka_meta.learners.rules.rule_list import Operator

from support.generated import copy_to_new_table, generate_data_sets, make_mixed_data

COMPARISONS = {
    Operator.EQUAL: operator.eq,
    Operator.GREATER_EQUAL: operator.ge,
    Operator.LESS_EQUAL: operator.le,
}


def compute_gain(weights, covered, kept):
    (total, positive), (all_total, all_positive) = weights[kept].sum(0), weights[covered].sum(0)
    return positive * math.log2((positive + 1) / (total + 1) * (all_total + 1) / (all_positive + 1))


@given(generate_data_sets(weighted=st.booleans()), st.sampled_from([1, 0.7]))
def test_each_grown_condition_has_the_greatest_gain(data, scale):
    data = data.with_weights(data.weights * scale)
    values, covered = data.features, np.arange(len(data)) % 3 > 0
    weights = np.column_stack([data.weights, data.weights * (data.y == 0)])
    training = TrainingSet(data, np.arange(data.class_count), JavaRandom(1), 3, 0)
    rule = training.grow_rule([], np.flatnonzero(covered).astype(np.int32), weights)
    for condition in [*rule, None]:
        gains = [
            compute_gain(weights, covered, covered & compare(column, value))
            for column, arity in zip(values.T, data.header.arity, strict=True)
            for value in np.unique(column[covered])
            for compare in ([operator.eq] if arity else [operator.ge, operator.le])
        ]
        if condition is None:
            assert max(gains) < 1e-9
            break
        column = values[:, condition.attribute]
        kept = covered & COMPARISONS[condition.operator](column, condition.operand)
        assert compute_gain(weights, covered, kept) > max(gains) - 1e-9
        covered = kept


@given(generate_data_sets(weighted=st.booleans()), st.sampled_from(["", "-P -E", "-O 0", "-F 2"]))
def test_printed_coverage_is_that_of_the_final_rules(data, options):
    model = JRip(options).train_model(data)
    first_rules = model.rules.make_matcher().find_first_rules(data.table.values, data.rows)
    errors = data.weights * (data.y != model.labels[first_rules])
    expected = [np.bincount(first_rules, w, len(model.rules)) for w in (data.weights, errors)]
    np.testing.assert_allclose(model.coverages.T, expected)
    np.testing.assert_allclose(model.scores.sum(1), 1)


def test_iris_gives_wekas_rules(data):
    assert str(JRip().fit(data("iris"))).splitlines()[3:6] == [
        "(petal_length >= 3) and (petal_width <= 1.6) and (petal_length <= 4.9)"
        " => class=versicolor (47.0/0.0)",
        "(petal_length <= 1.9) => class=setosa (50.0/0.0)",
        " => class=virginica (53.0/3.0)",
    ]


def test_default_rule_without_rows_predicts_its_class():
    model = JRip("-P -E -N 0").fit([[1]] * 5, list("aabbb"))
    assert " => class=b (0.0/0.0)" in str(model)
    assert model.model_.scores[-1].tolist() == [0, 1]


def test_fold_of_a_shared_table_gives_the_same_rules():
    fold = make_mixed_data(5, rows=200).take(np.arange(199, 0, -2))
    assert str(JRip().fit(fold)) == str(JRip().fit(copy_to_new_table(fold)))


def test_ensembles_do_not_reseed_it():
    assert not JRip().get_capabilities().seeded


def test_certain_subset_costs_nothing():
    assert compute_subset_length(4, 4, 1) == 0
    assert compute_subset_length(4, 2, 0.5) == 4
