"""Ensembles for a numeric class."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls

import pyweka_meta as pw
from pyweka_meta.core.registry import as_scheme
from pyweka_meta.meta.combiners.shrunk_average import minimize_on_simplex
from pyweka_meta.meta.ensembles.vote import NumericVotingRule

from support.generated import make_mixed_data, make_numeric_target

DATA = make_numeric_target(make_mixed_data(0, rows=120))


@pytest.mark.parametrize(
    ("rule", "function"),
    [("AVG", np.nanmean), ("MIN", np.nanmin), ("MAX", np.nanmax), ("MED", np.nanmedian)],
)
@pytest.mark.filterwarnings("ignore:All-NaN", "ignore:Mean of empty")
def test_vote_rules_ignore_missing_predictions(rule, function):
    random = np.random.default_rng(0)
    predictions = np.where(random.random((200, 4, 1)) < 0.5, np.nan, random.random((200, 4, 1)))
    actual = NumericVotingRule(rule, as_weka=False).combine(predictions, None)
    np.testing.assert_allclose(actual, function(predictions, 1))


def test_wekas_median_of_three_is_the_minimum():
    predictions = np.array([[[2.0], [1.0], [3.0]]])
    assert NumericVotingRule("MED", as_weka=True).combine(predictions, None) == 1


@pytest.mark.parametrize(("rule", "data"), [("MAJ", DATA), ("MED", make_mixed_data(0))])
def test_vote_rejects_a_rule_of_the_other_task(rule, data):
    with pytest.raises(pw.InputError, match=f"must be one of AVG, .* got {rule}"):
        pw.Vote(rule=rule).train_model(data)


@given(seed=st.integers(0, 10**6), size=st.integers(1, 8))
def test_simplex_solution_equals_scipys(seed, size):
    random = np.random.default_rng(seed)
    residuals = (
        random.normal(size=(20, size)) + random.normal(size=(20, 1)) * random.random(size) * 4
    )
    expected = nnls(np.vstack([residuals, np.ones(size)]), np.eye(21)[20])[0]
    actual = minimize_on_simplex(residuals.T @ residuals)
    np.testing.assert_allclose(actual, expected / expected.sum(), atol=1e-7)


def fit_weights(spec, predictions, y):
    level_one = pw.LevelOne.from_predictions(predictions, y, task="regression")
    return level_one.fit(spec).combination.weights


def test_shrunk_average_moves_from_least_squares_to_the_mean():
    random = np.random.default_rng(0)
    y = random.normal(size=5000)
    predictions = {"good": y + random.normal(size=5000), "poor": y + 2 * random.normal(size=5000)}
    assert fit_weights("ShrunkAverage", predictions, y) == pytest.approx([0.8, 0.2], abs=0.02)
    assert fit_weights("ShrunkAverage -R 1e9", predictions, y) == pytest.approx(
        [0.5, 0.5], abs=1e-3
    )


def test_shrunk_average_for_mae_tolerates_outliers():
    random = np.random.default_rng(0)
    y = random.normal(size=1000)
    predictions = {
        "outliers": y + 50 * (np.arange(1000) < 10),
        "noisy": y + random.normal(size=1000),
    }
    assert fit_weights("ShrunkAverage", predictions, y)[0] < 0.1
    assert fit_weights("ShrunkAverage -metric mae", predictions, y)[0] > 0.8


def test_defaults_follow_the_kind_of_class(tmp_path):
    assert "Weighted mean of the predictions" in str(pw.Stacking("-B IBk -B M5P").fit(DATA))
    assert "ZeroR predicts" in str(pw.Stacking("-B IBk -as-weka").fit(DATA))
    pw.StackingMDT().fit(DATA).save(tmp_path / "stack.model")
    refitted = pw.load_model(tmp_path / "stack.model").fit(DATA)
    assert refitted.level_one_.names == ("M5P", "IBk", "LinearRegression")
    assert "trees.M5P" in refitted.format_trained_spec(refitted.model_)


def test_out_of_bag_error_is_the_mean_absolute_error():
    X, y = np.arange(40.0)[:, None], np.arange(40.0)
    bagging = pw.Bagging("-O -I 30 -W IBk", task="regression").fit(X, y)
    assert 0.1 < bagging.model_.get_measures()["measureOutOfBagError"] < 1
    assert f"{bagging.model_.out_of_bag_error:.4f}".rstrip("0") in str(bagging)


@pytest.mark.parametrize(
    ("spec", "data"),
    [
        ("AdditiveRegression -S 0.5", DATA),
        ("Bagging", DATA),
        ("AdaBoostM1", make_mixed_data(0, classes=2)),
    ],
)
def test_shared_rounds_equal_separate_fits(spec, data):
    variants = [as_scheme(spec).with_options(iterations=count) for count in (1, 2, 6)]
    shared = variants[0].predict_variants(variants, data, data)
    for variant, actual in zip(variants, shared, strict=True):
        np.testing.assert_array_equal(actual, variant.train_model(data).predict(data))


def test_additive_regression_does_not_depend_on_the_unit_of_the_class():
    scaled = DATA.with_target(DATA.header.class_attribute, DATA.y * 2.0**-20)
    actual = pw.AdditiveRegression().fit(scaled).predict(scaled) * 2.0**20
    np.testing.assert_allclose(actual, pw.AdditiveRegression().fit(DATA).predict(DATA))


@pytest.mark.parametrize(
    ("weights", "expected"), [([1, 1, 1, 1], 3), ([1, 1, 1, 4], 9), ([1, 2, 1, 1], 2)]
)
def test_additive_regression_starts_from_the_weighted_median(weights, expected):
    regressor = pw.AdditiveRegression("-A -I 0").fit([[0], [1], [2], [3]], [1, 2, 4, 9], weights)
    assert regressor.predict([[0]]) == [expected]


@pytest.mark.parametrize("options", ["", "-A", "-A -K UnivariateKernelEstimator"])
def test_empty_bins_do_not_bias_predictions(options):
    X, y = np.arange(6.0)[:, None], [1000, 1000, 1000.5, 1010, 1010, 1010]
    predictions = pw.RegressionByDiscretization(f"{options} -W IBk").fit(X, y).predict(X)
    assert np.all((predictions > 995) & (predictions < 1015))
    assert predictions[0] < predictions[-1]


def test_discretized_prediction_is_the_mean_of_the_bin():
    X, y = np.arange(8.0)[:, None], [0, 1, 2, 3, 20, 21, 22, 25]
    regressor = pw.RegressionByDiscretization("-B 2").fit(X, y)
    assert regressor.predict([[0], [7]]).tolist() == [1.5, 22]


def test_saved_model_holds_training_classes_only_for_the_median(tmp_path):
    for options, has_density in (("", False), ("-A", True)):
        pw.RegressionByDiscretization(options).fit(DATA).save(tmp_path / "bins.model")
        model = pw.load_model(tmp_path / "bins.model").model_
        assert (model.score_densities(DATA) is not None) == has_density
