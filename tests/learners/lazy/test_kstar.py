"""KStar."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyweka_meta import Attribute, InputError, Instances, KStar

from support.generated import generate_data_sets, make_mixed_data

TARGET = Attribute("class", "nominal", ("a", "b"))


def compute_probabilities(column, query, blend):
    """Return P of each known value of a numeric column, by the plain bisection."""
    distances = np.abs(column - query)
    nearest = distances < distances.min() + 1e-5
    target = nearest.sum() + (~nearest).sum() * blend
    scale = 1 / (distances[~nearest].min() - distances.min())
    low, high = 0.005, 16 * scale
    while True:
        probabilities = scale * np.exp(-2 * distances * scale)
        excess = probabilities.sum() ** 2 / (probabilities**2).sum() - target
        if abs(excess) <= 0.01:
            return probabilities
        low, high = (scale, high) if excess > 0 else (low, scale)
        scale = (low + high) / 2


@given(st.integers(0, 1000), st.sampled_from([5, 20, 70]), st.sampled_from("admn"))
def test_prediction_follows_the_definition(seed, blend, mode):
    data = make_mixed_data(seed, rows=80, nominal=0)
    train, test = data.take(slice(5, None)), data.take(slice(5))
    expected = []
    for row in test.features:
        similarities = np.ones(len(train))
        for column, query in zip(train.features.T, row, strict=True):
            if not np.isnan(query):
                is_known = ~np.isnan(column)
                known = compute_probabilities(column[is_known], query, blend / 100)
                similarities[is_known] *= known
                missing = {"a": known.mean(), "d": 0, "m": min(known.min(), 1), "n": 1}
                similarities[~is_known] *= missing[mode]
        sums = np.bincount(train.class_indices, similarities ** (4 / (4 - np.isnan(row).sum())), 3)
        expected.append(sums / sums.sum())
    predictions = KStar(blend=blend, missing_mode=mode).train_model(train).predict(test)
    np.testing.assert_allclose(predictions, expected, atol=1e-9)


@given(generate_data_sets(), st.sampled_from(["", "-E"]))
def test_attribute_order_has_no_effect(data, options):
    order = [*range(len(data.attributes) - 2, -1, -1), -1]
    mirrored = Instances([data.attributes[j] for j in order], data.values[:, order])
    predictions = [KStar(options).train_model(rows).predict(rows) for rows in (data, mirrored)]
    np.testing.assert_allclose(*predictions, atol=1e-9)


@pytest.mark.parametrize(("as_weka", "expected"), [(False, [1, 0]), (True, [0.5, 0.5])])
def test_many_missing_values_do_not_underflow(as_weka, expected):
    values = np.random.default_rng(0).normal(size=(20, 80)) + np.arange(20)[:, None] % 2 * 5
    attributes = [*(Attribute(f"x{j}") for j in range(80)), TARGET]
    data = Instances(attributes, np.column_stack([values, np.arange(20) % 2]))
    query = Instances(attributes, [[np.nan] * 40 + [0] * 41])
    predictions = KStar(as_weka=as_weka).train_model(data).predict(query)
    np.testing.assert_allclose(predictions, [expected], atol=1e-6)


@pytest.mark.parametrize(("as_weka", "expected"), [(False, [0, 0, 1, 1]), (True, [0, 0, 0, 0])])
def test_date_is_a_number(as_weka, expected):
    data = Instances([Attribute("day", "date"), TARGET], [[0, 0], [1, 0], [8, 1], [9, 1]])
    assert KStar(as_weka=as_weka).train_model(data).predict(data).argmax(1).tolist() == expected


def test_weights_count_as_repeated_rows():
    data, counts = make_mixed_data(2), np.arange(60) % 3
    weighted = KStar().train_model(data.with_weights(counts * 1.0))
    repeated = KStar().train_model(data.take(np.arange(60).repeat(counts)))
    np.testing.assert_allclose(weighted.predict(data), repeated.predict(data), atol=1e-9)


def test_numeric_class_is_the_similarity_weighted_mean():
    data = make_mixed_data(3, classes=2)
    numeric = data.with_target(Attribute("y"), 10 * data.y)
    expected = 10 * KStar().train_model(data).predict(data)[:, 1:]
    np.testing.assert_allclose(KStar().train_model(numeric).predict(numeric), expected)
    with pytest.raises(InputError, match="-E needs a nominal class"):
        KStar("-E").train_model(numeric)


def test_options_are_normalized():
    assert KStar("-B 150 -M max").options == "-B 100 -M m"
