"""RandomProjection and PrincipalComponents."""

import numpy as np
import pytest
from hypothesis import given, settings
from sklearn.decomposition import PCA

from pyweka_meta import Attribute, InputError, Instances, PrincipalComponents, RandomProjection

from support.generated import generate_data_sets, make_mixed_data


def make_unlabeled(values):
    attributes = [Attribute(f"x{index}") for index in range(np.shape(values)[1])]
    return Instances(attributes, values, class_index=None)


@pytest.mark.parametrize(
    ("distribution", "magnitudes"), [("Sparse1", {0, 3}), ("sparse2", {1}), ("Gaussian", None)]
)
def test_random_coefficients_have_unit_variance(distribution, magnitudes):
    projection = RandomProjection(distribution=distribution, column_count=60)
    coefficients = projection.run(make_unlabeled(np.eye(60)))[1].values
    assert (coefficients.mean(), coefficients.var()) == pytest.approx((0, 1), abs=0.08)
    if magnitudes:
        assert set(np.round(coefficients**2, 9).flat) == magnitudes


@pytest.mark.parametrize(("impute", "replacement"), [(False, 0), (True, 4)])
def test_missing_value_is_zero_or_the_mean(impute, replacement):
    transform, _ = RandomProjection(impute=impute).run(make_unlabeled([[2, 1], [6, 1]]))
    projected = transform.apply(make_unlabeled([[np.nan, 1], [replacement, 1]])).values
    np.testing.assert_array_equal(projected[0], projected[1])


def test_percent_counts_attributes_before_encoding():
    data = make_mixed_data(1)
    assert RandomProjection(percent=60).run(data)[1].header.names == ("K1", "K2", "K3", "class")
    with pytest.raises(InputError, match="must leave at least 1 of 5 attributes"):
        RandomProjection(percent=10).run(data)


@pytest.mark.parametrize("filter_class", [RandomProjection, PrincipalComponents])
def test_strings_are_rejected(filter_class):
    data = Instances([Attribute("text", "string", ("a",))], [[0]], class_index=None)
    with pytest.raises(InputError, match="string attribute text"):
        filter_class().run(data)


@pytest.mark.parametrize("shape", [(40, 5), (8, 120)])
def test_components_equal_scikit_learn_up_to_sign(shape):
    values = np.random.default_rng(0).normal(size=shape) * np.arange(1, shape[1] + 1)
    projected = PrincipalComponents("-C -R 0.8").run(make_unlabeled(values))[1].values
    expected = PCA(0.8, svd_solver="full").fit_transform(values)
    np.testing.assert_allclose(np.abs(projected), np.abs(expected), atol=1e-8)


@settings(max_examples=15)
@given(generate_data_sets())
def test_components_are_uncorrelated_and_fall_in_variance(data):
    projected = PrincipalComponents("-R 1").run(data)[1]
    covariance = np.atleast_2d(np.cov(projected.features.T))
    variances = np.diag(covariance)
    np.testing.assert_allclose(covariance, np.diag(variances), atol=1e-9)
    assert np.all(np.diff(variances) < 1e-9)
    np.testing.assert_array_equal(projected.y, data.y)


def test_component_names_leave_out_constant_columns():
    data = make_unlabeled([[0.1, 3, -4], [0.1, -3, 4], [np.nan, 0, 0], [0.1, 0, 0]])
    assert PrincipalComponents("-C").run(data)[1].header.names == ("0.8  x2-0.6x1",)
    assert PrincipalComponents("-C -A 1").run(data)[1].header.names == ("0.8  x2...",)
