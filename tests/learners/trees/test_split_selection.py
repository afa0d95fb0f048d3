"""Compares the cuts that the kernels select with direct computations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import xlogy

from pyweka_meta import J48, M5P, Attribute, DecisionStump, RandomTree, REPTree

from support.generated import make_mixed_data, make_numeric_target

SEEDS = st.integers(0, 10**6)
LOG_WEIGHT_STDS = st.sampled_from([0.5, 3, 6])


def compute_purity(counts):
    return xlogy(counts, counts).sum(-1) - xlogy(counts.sum(-1), counts.sum(-1))


def list_cuts(data, column=0):
    """Return each cut's midpoint, left weight and gain: in bits, or as a sum of squares."""
    order = np.argsort(data.features[:, column])
    x, weights = data.features[order, column], data.weights[order]
    left_weight, total_weight = weights.cumsum()[:-1], weights.sum()
    if data.class_count:
        left = (np.eye(data.class_count)[data.class_indices[order]] * weights[:, None]).cumsum(0)
        total, left = left[-1], left[:-1]
        gains = compute_purity(left) + compute_purity(total - left) - compute_purity(total)
        gains /= total_weight * np.log(2)
    else:
        left = (weights * (data.y[order] - np.average(data.y, weights=data.weights))).cumsum()[:-1]
        gains = left**2 / left_weight + left**2 / (total_weight - left_weight)
    is_cut = x[1:] > x[:-1]
    return ((x[1:] + x[:-1]) / 2)[is_cut], left_weight[is_cut], gains[is_cut]


def make_boosted_data(seed, log_weight_std):
    """Weights as late boosting rounds leave them: most are too small to change a gain."""
    data = make_mixed_data(seed, rows=400, numeric=1, nominal=0, missing=0, grid=12)
    weights = np.exp(np.random.default_rng(seed).normal(0, log_weight_std, len(data)))
    return data.with_weights(weights / weights.mean() * 1000)


@given(SEEDS, LOG_WEIGHT_STDS)
def test_later_c45_cut_must_exceed_the_best_gain_by_the_tolerance(seed, log_weight_std):
    data, best_gain, expected = make_boosted_data(seed, log_weight_std), 0, None
    for midpoint, left_weight, gain in zip(*list_cuts(data), strict=True):
        if 25 <= left_weight <= data.weights.sum() - 25 and gain - best_gain > 1e-6:
            best_gain, expected = gain, midpoint
    tree = J48("-U -O -J -doNotMakeSplitPointActualValue").train_model(data).tree
    assert tree.threshold[0] == pytest.approx(expected, abs=1e-12)


@given(SEEDS, LOG_WEIGHT_STDS)
def test_weighted_stump_has_the_greatest_information_gain(seed, log_weight_std):
    data = make_boosted_data(seed, log_weight_std)
    midpoints, _, gains = list_cuts(data)
    selected = np.abs(midpoints - DecisionStump().train_model(data).point).argmin()
    assert gains[selected] == pytest.approx(gains.max(), abs=1e-12)


@pytest.mark.parametrize(
    "learner", [RandomTree("-K 3 -depth 1"), REPTree("-P -L 1 -M 0")], ids=repr
)
@given(
    seed=SEEDS,
    rows=st.sampled_from([20, 60, 400, 2500]),
    classes=st.sampled_from([0, 2, 3, 12]),
    grid=st.integers(0, 3),
)
def test_root_split_has_the_greatest_gain(learner, seed, rows, classes, grid):
    # Small integer weights take RandomTree's path that bounds gains from a histogram.
    data = make_mixed_data(seed, rows, 3, 0, classes or 2, missing=0, grid=grid)
    data = data.with_weights(np.random.default_rng(seed).integers(1, 4, rows).astype(float))
    data = data if classes else make_numeric_target(data)
    tree = learner.train_model(data).tree
    midpoints, _, gains = list_cuts(data, tree.attribute[0])
    expected = max(list_cuts(data, column)[2].max() for column in range(3))
    assert gains[np.abs(midpoints - tree.threshold[0]).argmin()] == pytest.approx(
        expected, rel=1e-9
    )


@given(SEEDS, st.booleans())
def test_m5_root_minimizes_the_fifth_roots_of_the_variances(seed, has_integer_targets):
    data = make_numeric_target(make_mixed_data(seed, 50, 2, 0, missing=0, grid=1))
    if has_integer_targets:
        data = data.with_target(Attribute("target"), (data.y * 10).round())

    def compute_impurity(column, threshold):
        is_left = data.features[:, column] <= threshold
        if not 11 <= is_left.sum() <= 39:
            return np.inf
        return sum(side.mean() * data.y[side].var() ** 0.2 for side in (is_left, ~is_left))

    tree = M5P("-N -R").train_model(data).tree
    expected = min(compute_impurity(j, x) for j in range(2) for x in data.features[:, j])
    assert compute_impurity(tree.attribute[0], tree.threshold[0]) == pytest.approx(
        expected, abs=2e-6
    )
