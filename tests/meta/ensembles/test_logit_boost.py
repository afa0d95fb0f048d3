import numpy as np
import pytest
from hypothesis import given, settings

from pyweka_meta import Attribute, InputError, Instances, LogitBoost

from support.generated import generate_data_sets, make_mixed_data

SEPARABLE = Instances(
    [Attribute("x"), Attribute("class", "nominal", ("a", "b"))], [[0, 0], [1, 0], [2, 1], [3, 1]]
)


@pytest.mark.parametrize(
    ("options", "log_odds"), [("", 2), ("-H 0.25", 0.5), ("-Z 1.5", 1.5), ("-I 0", 0)]
)
def test_first_round_takes_a_capped_and_shrunk_newton_step(options, log_odds):
    learner = LogitBoost(options)
    learner.iterations = min(learner.iterations, 1)
    probability = 1 / (1 + np.exp(-log_odds))
    expected = [probability] * 2 + [1 - probability] * 2
    np.testing.assert_allclose(learner.fit(SEPARABLE).predict_proba(SEPARABLE)[:, 0], expected)


def test_estimated_priors_are_the_smoothed_class_frequencies():
    data = SEPARABLE.take(slice(3))
    model = LogitBoost(iterations=0, estimate_priors=True).fit(data)
    np.testing.assert_allclose(model.predict_proba(data)[0], [3 / 5, 2 / 5])


def test_tolerance_stops_training_and_keeps_the_last_round():
    assert len(LogitBoost(tolerance=10).fit(SEPARABLE).model_.members) == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shrinkage", [1, 1000])
def test_saturated_probabilities_stay_correct(shrinkage):
    model = LogitBoost(iterations=80, shrinkage=shrinkage).fit(SEPARABLE)
    np.testing.assert_allclose(model.predict_proba(SEPARABLE)[:, 1], SEPARABLE.y, atol=1e-12)


@settings(max_examples=10)
@given(generate_data_sets())
def test_variants_equal_separate_fits(data):
    variants = [LogitBoost(f"-Q -L 0.05 -I {count}").resolve_options() for count in (3, 0, 9, 1)]
    shared = variants[0].predict_variants(variants, data, data)
    for variant, predictions in zip(variants, shared, strict=True):
        np.testing.assert_array_equal(predictions, variant.train_model(data).predict(data))


def test_weight_percent_resamples_for_a_regressor_without_weights():
    data = make_mixed_data(1, rows=120)
    assert LogitBoost("-P 80 -I 3 -W M5P").fit(data).score(data) > 0.6


def test_resampling_conflicts_with_weight_percent():
    with pytest.raises(InputError, match="-Q cannot be combined with -P 50"):
        LogitBoost("-Q -P 50").fit(SEPARABLE)


def test_base_learner_must_be_a_regressor():
    with pytest.raises(InputError, match=r"must accept a numeric class.*got J48"):
        LogitBoost("-W J48").fit(SEPARABLE)
