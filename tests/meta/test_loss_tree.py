"""Meta decision trees on losses."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import log_loss, roc_auc_score

import pyweka_meta as pw
from pyweka_meta.meta.combiners.loss_tree import LossTreeGrower
from pyweka_meta.meta.stacking.routing import summarize_meta_tree

from support.generated import make_mixed_data


def make_regional_data(seed, row_count):
    """The class is linear where the first feature is negative, and a step elsewhere."""
    random = np.random.default_rng(seed)
    X = random.uniform(-1, 1, (row_count, 3))
    y = np.where(X[:, 0] < 0, 3 * X[:, 1] + 2 * X[:, 2], 3 * np.sign(X[:, 1]))
    return X, y + random.normal(0, 0.3, row_count)


def predict_members(stack, X):
    return stack.model_.predict_members(stack.make_query_data(X)).swapaxes(0, 1)


@pytest.mark.parametrize("metric", [None, "mae"])
def test_tree_finds_two_regional_experts_and_beats_both(metric):
    options = "-B LinearRegression -B DecisionStump -base-attributes"
    stack = pw.StackingMDT(options, metric=metric).fit(*make_regional_data(0, 600))
    attribute, _, threshold = summarize_meta_tree(stack.model_).leaves[0].path[0].split()
    assert (attribute, float(threshold)) == ("x0", pytest.approx(0, abs=0.05))
    X, y = make_regional_data(1, 2000)
    experts = np.where(X[:, 0] < 0, "LinearRegression", "DecisionStump")
    assert np.mean(stack.explain(X).to_pandas()["learner"] == experts) > (
        0.97 if metric is None else 0.8
    )
    member_errors = np.mean((predict_members(stack, X)[:, :, 0] - y) ** 2, 1)
    assert np.mean((stack.predict(X) - y) ** 2) < 0.5 * member_errors.min()


@pytest.mark.parametrize("seed", range(4))
def test_auc_is_close_to_the_best_member_with_rare_positives(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(4000, 8))
    scores = X[:, 0] + 0.8 * X[:, 1] - 0.6 * X[:, 2] + 0.8 * random.logistic(size=4000)
    y = scores > np.quantile(scores, 0.95)
    stack = pw.StackingMDT(metric="auc").fit(X[:1500], y[:1500])
    best = max(roc_auc_score(y[1500:], p[:, 1]) for p in predict_members(stack, X[1500:]))
    assert roc_auc_score(y[1500:], stack.predict_proba(X[1500:])[:, 1]) > best - 0.01


def test_log_loss_is_below_that_of_every_member(data):
    train, test = data("segment").take(slice(1000)), data("segment").take(slice(1000, None))
    stack = pw.StackingMDT(metric="log-loss").fit(train)
    member_losses = [log_loss(test.y, p) for p in predict_members(stack, test)]
    assert log_loss(test.y, stack.model_.predict(test)) < 0.8 * min(member_losses)


def test_tree_finds_a_band_that_no_single_split_gains():
    x = np.linspace(0, 1, 400)
    losses = np.column_stack([np.abs(x - 0.5) < 0.1, np.abs(x - 0.5) >= 0.1]).astype(float)
    table = pw.Instances([pw.Attribute("x")], x[:, None], class_index=None)
    tree, learners = LossTreeGrower(table, losses, 2, 2.0).grow_tree(0)
    assert learners[tree.branches == 0].tolist().count(1) == 1
    assert sorted(tree.threshold[tree.branches > 0]) == pytest.approx([0.4, 0.6], abs=0.01)
    assert tree.counts[np.arange(len(tree)), learners][tree.branches == 0].sum() <= 2


def test_clearly_better_learner_gets_a_single_leaf():
    losses = np.random.default_rng(0).exponential([1, 2], (500, 2))
    tree, _ = LossTreeGrower(make_mixed_data(0, rows=500), losses, 2, 2.0).grow_tree(0)
    assert len(tree) == 1


@given(seed=st.integers(0, 10**6), missing=st.sampled_from([0, 0.3]), weighted=st.booleans())
def test_leaf_losses_match_the_routed_rows(seed, missing, weighted):
    table = make_mixed_data(seed, rows=40, missing=missing, weighted=weighted)
    losses = np.random.default_rng(seed).exponential(size=(40, 3))
    tree, learners = LossTreeGrower(table, losses, 2, 0).grow_tree(0)
    tree.validate_fields()
    selection = tree.sum_leaf_scores(table, np.eye(3)[learners])[0]
    actual = table.weights @ np.sum(selection * losses, 1)
    expected = tree.counts[np.arange(len(tree)), learners][tree.branches == 0].sum()
    assert actual == pytest.approx(expected)
    assert actual <= table.weights @ losses[:, 0] + 1e-9


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_tree_does_not_depend_on_the_unit_of_the_class(scale):
    X, y = make_regional_data(0, 300)
    predictions = {"linear": 3 * X[:, 1] + 2 * X[:, 2], "step": 3 * np.sign(X[:, 1])}

    def predict_scaled(factor):
        scaled = {name: values * factor for name, values in predictions.items()}
        level_one = pw.LevelOne.from_predictions(scaled, y * factor, task="regression")
        return level_one.fit("MLJ48 -Z 1").predict(scaled) / factor

    np.testing.assert_allclose(predict_scaled(scale), predict_scaled(1))


def test_standalone_tree_minimizes_a_cost():
    labels = ("no", "yes")
    attributes = [pw.Attribute(name, "nominal", labels) for name in ("never", "always", "class")]
    y = np.arange(100) % 5 == 0
    table = pw.Instances(attributes, np.column_stack([np.zeros(100), np.ones(100), y]))
    assert set(pw.MLJ48().fit(table).predict(table)) == {"no"}
    assert set(pw.MLJ48(metric='cost -matrix "[0 1; 9 0]"').fit(table).predict(table)) == {"yes"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ('-metric auc -M "-C 0.1"', "-C .confidence. does not apply with -metric"),
        ('-M "-Z 1"', "-Z .min_z. requires -metric"),
        ("-metric rmse", "rmse does not apply to the nominal class"),
    ],
)
def test_options_without_effect_are_rejected(options, message):
    with pytest.raises(pw.InputError, match=message):
        pw.StackingMDT(f"-X 2 {options}").fit(make_mixed_data(0))
