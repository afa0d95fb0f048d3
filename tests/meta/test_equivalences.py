"""Each scheme as stacking, against a direct implementation of its formula."""

import numpy as np
import pytest
from hypothesis import given

import pyweka_meta as pw
from pyweka_meta.data.splitting import make_folds
from pyweka_meta.kernels.java_random import JavaRandom

from support.generated import THREE_LEARNERS, copy_to_new_table, generate_data_sets

LEARNERS = [pw.J48(), pw.IBk(), pw.NaiveBayes()]


def predict_separately(train, test):
    """Return predictions of shape (rows, learners, classes), each learner fitted on its own table."""
    return np.stack(
        [
            learner.train_model(copy_to_new_table(train)).predict(copy_to_new_table(test))
            for learner in LEARNERS
        ],
        1,
    )


def predict_out_of_fold(data):
    result = np.empty((len(data), 3, data.class_count))
    for train, test in make_folds(data, 10, 1):
        result[test] = predict_separately(data.take(np.sort(train)), data.take(test))
    return result


def compute_accuracies(data):
    return (predict_out_of_fold(data).argmax(2) == data.class_indices[:, None]).mean(0)


def encode_predicted_classes(distributions):
    return np.eye(distributions.shape[-1])[distributions.argmax(-1)]


def assert_predicts(scheme, data, expected, tolerance=1e-9):
    np.testing.assert_allclose(scheme.train_model(data).predict(data), expected, atol=tolerance)


def clip_and_normalize(responses):
    responses = np.clip(np.column_stack(responses), 0, 1)
    return responses / np.maximum(responses.sum(1, keepdims=True), 1e-300)


@given(generate_data_sets())
def test_voting_is_the_mean_of_distributions(data):
    expected = predict_separately(data, data).mean(1)
    assert_predicts(pw.Stacking(f"{THREE_LEARNERS} -M Average"), data, expected)
    assert_predicts(pw.Vote(THREE_LEARNERS), data, expected)


@given(generate_data_sets())
def test_majority_is_the_mean_of_predictions(data):
    assert_predicts(
        pw.Stacking(f"{THREE_LEARNERS} -M Majority"),
        data,
        encode_predicted_classes(predict_separately(data, data)).mean(1),
    )


@given(generate_data_sets())
def test_selection_returns_the_most_accurate_learner(data):
    expected = predict_separately(data, data)[:, compute_accuracies(data).argmax()]
    assert_predicts(pw.Stacking(f"{THREE_LEARNERS} -M SelectBest"), data, expected)
    assert_predicts(pw.MultiScheme(f"{THREE_LEARNERS} -X 10"), data, expected)


@given(generate_data_sets())
def test_seewalds_grading_weights_votes_by_accuracy(data):
    weights = compute_accuracies(data)
    expected = (encode_predicted_classes(predict_separately(data, data)) * weights[:, None]).sum(
        1
    ) / weights.sum()
    assert_predicts(pw.Stacking(f"{THREE_LEARNERS} -M AccuracyVote"), data, expected)


@given(generate_data_sets())
def test_bagging_is_a_mean_over_bootstraps(data):
    bags = [
        data.take(np.sort(JavaRandom(seed).sample_by_weight(data.weights, len(data))))
        for seed in (1, 2, 3)
    ]
    members = np.stack(
        [pw.J48().train_model(copy_to_new_table(bag)).predict(data) for bag in bags], 1
    )
    copies = '-B "Bootstrap -W J48" ' * 3
    assert_predicts(pw.Stacking(f"{copies} -M Average"), data, members.mean(1))
    assert_predicts(pw.Bagging("-I 3 -W J48"), data, members.mean(1))
    assert_predicts(
        pw.Stacking(f"{copies} -M Majority"), data, encode_predicted_classes(members).mean(1)
    )


@given(generate_data_sets())
def test_stacking_c_regresses_each_class_on_its_own_columns(data):
    level_one, final, responses = predict_out_of_fold(data), predict_separately(data, data), []
    for c in range(data.class_count):
        mean, std = level_one[:, :, c].mean(0), level_one[:, :, c].std(0, ddof=1)
        varies = np.ptp(level_one[:, :, c], axis=0) > 0
        z, queries = (
            ((p[:, :, c] - mean) / np.where(varies, std, np.inf)) for p in (level_one, final)
        )
        slopes = np.linalg.solve(z.T @ z + np.eye(3), z.T @ (data.class_indices == c))
        responses.append(queries @ slopes + np.mean(data.class_indices == c))
    assert_predicts(
        pw.StackingC(f'{THREE_LEARNERS} -M "LinearRegression -S 1 -C -R 1"'),
        data,
        clip_and_normalize(responses),
        1e-6,
    )


@pytest.mark.parametrize(
    ("scheme", "regressor"), [(pw.StackingMM5, pw.M5P), (pw.StackingMLR, pw.LinearRegression)]
)
@given(data=generate_data_sets())
def test_multi_response_stacking_fits_one_regressor_per_class(scheme, regressor, data):
    order = np.concatenate([fold.test for fold in make_folds(data, 10, 1)])
    level_one = predict_out_of_fold(data).reshape(len(data), -1)
    final = predict_separately(data, data).reshape(len(data), -1)
    columns = [pw.Attribute(str(j)) for j in range(level_one.shape[1] + 1)]
    responses = []
    for c in range(data.class_count):
        model = regressor().train_model(
            pw.Instances(columns, np.column_stack([level_one, data.class_indices == c])[order])
        )
        responses.append(model.predict(pw.Instances(columns, np.column_stack([final, data.y]))))
    assert_predicts(scheme(THREE_LEARNERS), data, clip_and_normalize(responses), 1e-6)


def find_reachable_leaves(tree, values, node=0):
    """Return a row's leaf, or several if a value is within rounding error of a threshold."""
    if not tree.branches[node]:
        return [node]
    difference = values[tree.attribute[node]] - tree.threshold[node]
    branches = {int(difference > 1e-12), int(difference > -1e-12)}
    children = [tree.first_child[node] + branch for branch in branches]
    return [leaf for child in children for leaf in find_reachable_leaves(tree, values, child)]


@given(generate_data_sets())
def test_mdt_returns_the_distribution_of_the_learner_in_its_leaf(data):
    model = pw.StackingMDT(f'{THREE_LEARNERS} -M "-U -J"').fit(data)
    tree, final = model.model_.combination.selector.tree, predict_separately(data, data)
    for outputs, actual in zip(final, model.predict_proba(data), strict=True):
        measures = [m for p in outputs for m in (p.max(), -sum(q * np.log2(q) for q in p if q > 0))]
        leaves = find_reachable_leaves(tree, measures)
        expected = outputs[(tree.counts[leaves] + 1e-9 * np.arange(3, 0, -1)).argmax(1)]
        assert np.isclose(actual, expected, atol=1e-9).all(1).any()
    assert_predicts(
        pw.Stacking(f'{THREE_LEARNERS} -M "MLJ48 -U -J"'), data, model.predict_proba(data)
    )


def test_average_skips_the_inner_folds(data, monkeypatch):
    fits, learn = [], pw.J48.build_model
    monkeypatch.setattr(
        pw.J48, "build_model", lambda self, rows: fits.append(1) or learn(self, rows)
    )
    pw.Stacking("-B J48 -M Average").fit(data("iris"))
    assert len(fits) == 1
