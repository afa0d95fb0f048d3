"""What all trees share: isolation of folds, storage and prediction."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyweka_meta import J48, RandomTree, load_model
from pyweka_meta.core.registry import as_scheme
from pyweka_meta.data.splitting import make_folds

from support.generated import (
    copy_to_new_table,
    generate_data_sets,
    make_mixed_data,
    make_numeric_target,
)

DATA_SETS = generate_data_sets(st.integers(40, 120), st.booleans())


def assert_fold_is_isolated(spec, data):
    learner = as_scheme(spec, ("classifier",)).resolve_options()
    learner.precompute_shared(data)
    fold = make_folds(data, 3, 1)[0]
    train, test = data.take(np.sort(fold.train)), data.take(fold.test)
    expected = learner.train_model(copy_to_new_table(train)).predict(copy_to_new_table(test))
    np.testing.assert_allclose(learner.train_model(train).predict(test), expected, atol=1e-9)


@pytest.mark.parametrize(
    "spec",
    [
        *("J48", "J48 -B -U", "PART", "REPTree", "RandomTree", "OneR", "DecisionStump"),
        *("NaiveBayes", "NaiveBayes -K", "NaiveBayes -D", "IBk -K 9 -X -I"),
    ],
)
@given(data=DATA_SETS)
def test_classifier_on_a_fold_ignores_the_rest_of_its_table(spec, data):
    assert_fold_is_isolated(spec, data)


@pytest.mark.parametrize("spec", ["REPTree", "RandomTree", "DecisionStump", "M5P", "M5Rules"])
@given(data=DATA_SETS)
def test_regressor_on_a_fold_ignores_the_rest_of_its_table(spec, data):
    assert_fold_is_isolated(spec, make_numeric_target(data))


def predict_recursively(tree, scores, row, arity, node=0):
    if not tree.branches[node]:
        return scores[node]
    value, first = row[tree.attribute[node]], tree.first_child[node]
    if np.isnan(value):
        children = range(first, first + tree.branches[node])
        return sum(
            tree.share[c] * predict_recursively(tree, scores, row, arity, c) for c in children
        )
    branch = int(value if arity[tree.attribute[node]] else value > tree.threshold[node])
    return predict_recursively(tree, scores, row, arity, first + branch)


@given(DATA_SETS)
def test_missing_values_are_summed_like_a_recursion(data):
    model = RandomTree().train_model(data)
    expected = [
        predict_recursively(model.tree, model.scores, row, data.header.arity)
        for row in data.features
    ]
    np.testing.assert_array_equal(model.predict(data), expected)


@pytest.mark.parametrize("learner", [J48("-B -U -O -M 1"), RandomTree()], ids=repr)
def test_tree_with_thousands_of_levels_prints_and_saves(tmp_path, learner):
    x, y = np.arange(4100)[:, None], np.arange(4100) % 2
    x = np.char.add("v", x.astype(str)) if learner.name == "J48" else x
    model = learner.fit(x, y)
    assert max(depth for _, depth in model.model_.tree.iter_preorder()) > 2000
    model.save(tmp_path / "deep.model")
    assert str(load_model(tmp_path / "deep.model")) == str(model)
    assert model.score(x, y) == 1


@pytest.mark.parametrize(
    ("field", "change", "message"),
    [
        ("attribute", lambda array: array + 5, "attribute indices"),
        ("branches", lambda array: array + 1, "branch counts"),
        ("share", lambda array: array[1:], "must have shape"),
        ("label", lambda _: np.zeros(1, np.int32), "must have shape"),
        ("counts", lambda array: array * np.nan, "finite"),
    ],
)
def test_validation_rejects_invalid_tree_arrays(field, change, message):
    model = J48().train_model(make_mixed_data(0))
    tree = replace(model.tree, **{field: change(getattr(model.tree, field))})
    with pytest.raises(ValueError, match=message):
        tree.validate_fields()
        tree.validate_for(model.header, model.scores)


@pytest.mark.parametrize("spec", ["J48", "REPTree", "RandomTree -K 3", "DecisionStump", "OneR"])
def test_model_reports_only_the_features_it_tests(spec):
    y = np.arange(30) % 2
    model = as_scheme(spec).fit(np.column_stack([np.zeros(30), y, np.ones(30)]), y).model_
    assert model.find_used_features().tolist() == [1]
