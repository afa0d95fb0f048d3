"""The properties that every learner has."""

import numpy as np
import pytest

from pyweka_meta import Attribute, InputError, Instances, cross_validate, jobs, load_model
from pyweka_meta.core.registry import as_scheme

from support.generated import copy_to_new_table, make_mixed_data, make_numeric_target
from support.schemes import ALL_SPECS, REGRESSORS

pytestmark = [
    pytest.mark.filterwarnings("ignore:MLJ48 finds no"),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]
DATA = make_mixed_data(3, rows=50, weighted=True)
NUMERIC_DATA = make_numeric_target(DATA)

classifiers = pytest.mark.parametrize("spec", ALL_SPECS)
regressors = pytest.mark.parametrize("spec", REGRESSORS)
learners = pytest.mark.parametrize(
    ("spec", "data"),
    [
        *(pytest.param(spec, DATA, id=spec) for spec in ALL_SPECS),
        *(pytest.param(spec, NUMERIC_DATA, id=f"numeric {spec}") for spec in REGRESSORS),
    ],
)


def replace_values(data, column, value, rows=slice(None)):
    values = data.values
    values[rows, column] = value
    return Instances(data.attributes, values)


def predict_outputs(estimator, data):
    return estimator.predict_proba(data) if data.class_count else estimator.predict(data)


def assert_valid_predictions(estimator, data):
    outputs = predict_outputs(estimator, data)
    assert str(estimator)
    if data.class_count:
        assert outputs.shape == (len(data), data.class_count)
        assert outputs.min() >= 0
        np.testing.assert_allclose(outputs.sum(1), 1)
    else:
        assert outputs.shape == (len(data),)
        assert np.isfinite(outputs).all()


@learners
def test_options_round_trip_and_results_do_not_depend_on_threads(spec, data):
    scheme = as_scheme(spec)
    with jobs(1):
        first = cross_validate(scheme, data, 3)
    with jobs(3):
        second = cross_validate(type(scheme)(scheme.options), copy_to_new_table(data), 3)
    # With row weights, IBk's last bit depends on the order in which a search meets tied neighbors.
    np.testing.assert_allclose(first.distributions, second.distributions, rtol=1e-12, atol=0)
    assert "NaN" not in str(first)


@learners
def test_prediction_does_not_depend_on_other_test_rows(spec, data):
    estimator = as_scheme(spec).fit(data)
    test = make_mixed_data(4, rows=12)
    test = test if data.class_count else make_numeric_target(test)
    with_outlier = Instances(test.attributes, np.vstack([[1e4, -1e4, 1e4, 0, 0, 0], test.values]))
    expected = predict_outputs(estimator, test)
    np.testing.assert_allclose(predict_outputs(estimator, with_outlier)[1:], expected, atol=1e-9)
    for index in range(3):
        actual = predict_outputs(estimator, test.take([index]))
        np.testing.assert_allclose(actual, expected[[index]], atol=1e-9)
    assert predict_outputs(estimator, test.take(slice(0))).shape == (0, *expected.shape[1:])


@classifiers
def test_single_class_is_predicted(spec):
    data = replace_values(DATA, -1, 1)
    estimator = as_scheme(spec).fit(data)
    assert_valid_predictions(estimator, data)
    assert set(estimator.predict(data)) == {"c1"}


@classifiers
def test_class_without_rows_is_not_predicted(spec):
    data = DATA.take(DATA.y > 0)
    assert "c0" not in as_scheme(spec).fit(data).predict(data)


@regressors
def test_constant_target_is_predicted(spec):
    data = replace_values(NUMERIC_DATA, -1, 7.5)
    np.testing.assert_allclose(as_scheme(spec).fit(data).predict(data), 7.5, atol=0.1)


@regressors
def test_saved_regressor_predicts_identically(spec, tmp_path):
    estimator = as_scheme(spec).fit(NUMERIC_DATA)
    estimator.save(tmp_path / "a.model")
    loaded = load_model(tmp_path / "a.model")
    np.testing.assert_array_equal(loaded.predict(NUMERIC_DATA), estimator.predict(NUMERIC_DATA))
    assert (str(loaded), loaded.options) == (str(estimator), estimator.options)


def keep_one_label(data):
    target = Attribute("class", "nominal", ("only",)) if data.class_count else Attribute("y")
    return data.with_target(target, np.zeros(len(data)))


DEGENERATE_DATA = {
    "one row": lambda data: data.take(slice(1)),
    "four rows": lambda data: data.take(slice(4)),
    "constant features": lambda data: replace_values(data, slice(0, 5), 1),
    "all features missing": lambda data: replace_values(data, slice(0, 5), np.nan),
    "two labeled rows": lambda data: replace_values(data, -1, np.nan, slice(2, None)),
    "huge values": lambda data: replace_values(data, 1, 1e140, slice(3)),
    "zero weights": lambda data: data.with_weights((np.arange(50) % 3 == 0).astype(float)),
    "small weights": lambda data: data.with_weights(np.full(50, 1e-3)),
    "one label": keep_one_label,
}


@learners
@pytest.mark.parametrize("case", DEGENERATE_DATA)
def test_degenerate_data_gives_valid_predictions(spec, data, case):
    data = DEGENERATE_DATA[case](data)
    try:
        estimator = as_scheme(spec).fit(data)
    except InputError as error:
        # A scikit-learn member may reject it.
        assert "SVC" in str(error)
    else:
        assert_valid_predictions(estimator, data)


@learners
def test_invalid_data_is_rejected(spec, data):
    cases = [
        (data.take(slice(0)), "no rows"),
        (replace_values(data, -1, np.nan), "no row whose class"),
        (data.with_weights(np.zeros(50)), "zero"),
        (replace_values(data, 1, np.inf, 0), "x1 holds infinity"),
        (replace_values(data, 1, 1e308, 0), "x1 holds infinity or a value beyond"),
    ]
    for invalid, message in cases:
        with pytest.raises(InputError, match=message):
            as_scheme(spec).fit(invalid).predict(invalid)
