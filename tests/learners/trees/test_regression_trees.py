import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyweka_meta import Attribute, DecisionStump, Instances, RandomForest, RandomTree
from pyweka_meta.core.registry import as_scheme

from support.generated import generate_data_sets, make_mixed_data, make_numeric_target

SPECS = ["DecisionStump", "REPTree -M 10", "RandomTree -K 3 -M 10", "M5P -R -M 40"]


def make_table(x, y, labels=()):
    attribute = Attribute("x", "nominal" if labels else "numeric", labels)
    return Instances([attribute, Attribute("y")], np.column_stack([x, y]))


def predict_training_rows(spec, data):
    return as_scheme(spec).train_model(data).predict(data)[:, 0]


@pytest.mark.parametrize("spec", SPECS)
@pytest.mark.parametrize(("scale", "offset"), [(1e-5, 0), (1e6, 0), (1, 1e9), (-1, 0)])
def test_predictions_follow_the_unit_and_origin_of_the_class(spec, scale, offset):
    data = make_numeric_target(make_mixed_data(1, rows=300, nominal=0, missing=0))
    shifted = data.with_target(Attribute("target"), data.y * scale + offset)
    actual = (predict_training_rows(spec, shifted) - offset) / scale
    assert np.ptp(actual) > 1
    np.testing.assert_allclose(actual, predict_training_rows(spec, data), atol=1e-5)


@pytest.mark.parametrize("spec", ["REPTree -P", "RandomTree"])
def test_absolute_tolerance_applies_only_as_weka(spec):
    data = make_table(range(8), [1e-4] * 4 + [5e-4] * 4)
    np.testing.assert_allclose(predict_training_rows(spec, data), data.y)
    np.testing.assert_allclose(predict_training_rows(f"{spec} -as-weka", data), 3e-4)


def test_random_tree_counts_rows_twice_only_as_weka():
    data = make_table([np.nan, 0, 0, 0, 1, 1, 1], [5, 0, 0, 0, 10, 10, 10], ("p", "q"))
    assert predict_training_rows("RandomTree", data)[[1, 4]].round(2).tolist() == [0.71, 9.29]
    assert predict_training_rows("RandomTree -as-weka", data)[[1, 4]].round(2).tolist() == [
        2.69,
        7.31,
    ]


def test_empty_leaf_predicts_its_parent_or_nothing():
    data = make_table([0, 0, 1, 1], [1, 1, 5, 5], ("p", "q", "r"))
    queries = make_table([1, 2, np.nan], [0, 0, 0], ("p", "q", "r"))
    np.testing.assert_array_equal(RandomTree().train_model(data).predict(queries), [[5], [3], [3]])
    np.testing.assert_array_equal(
        RandomTree("-U").train_model(data).predict(queries), [[5], [np.nan], [np.nan]]
    )


def test_stump_without_a_cut_predicts_zero_only_as_weka():
    data = make_table([1, 1, 1], [-2, -3, -7])
    assert predict_training_rows("DecisionStump", data).tolist() == [-4] * 3
    assert predict_training_rows("DecisionStump -as-weka", data).tolist() == [0] * 3


def test_stump_predicts_the_mean_of_each_branch():
    data = make_table([1, 2, 3, 4, np.nan], [-1, -3, 10, 12, 100])
    assert DecisionStump().train_model(data).predict(data)[:, 0].tolist() == [-2, -2, 11, 11, 100]


@pytest.mark.parametrize("spec", SPECS)
def test_constant_class_is_predicted_exactly(spec):
    data = make_table(range(100), [0.1] * 100)
    np.testing.assert_allclose(predict_training_rows(spec, data), 0.1, rtol=1e-13)


@given(
    generate_data_sets(weighted=st.booleans()),
    st.sampled_from(["REPTree", "RandomTree", "RandomTree -N 2"]),
)
def test_predictions_lie_within_the_range_of_the_class(data, spec):
    data = make_numeric_target(data)
    predictions = predict_training_rows(spec, data)
    assert data.y.min() - 1e-6 <= predictions.min() <= predictions.max() <= data.y.max() + 1e-6


def test_forest_importance_ranks_the_informative_attribute_first():
    data = make_mixed_data(0, rows=300, nominal=0, missing=0)
    data = data.with_target(Attribute("target"), 5 * data.features[:, 1])
    text = RandomForest("-I 10 -attribute-importance").train_model(data).format_text()
    assert text.splitlines()[-3].endswith("x1")


@pytest.mark.parametrize("spec", ["DecisionStump", "REPTree", "RandomTree", "M5P"])
@pytest.mark.parametrize("name", ["cpu", "progression"])
def test_corrections_leave_wekas_tree_on_ordinary_data(data, spec, name):
    texts = [
        as_scheme(f"{spec} {flag}").train_model(data(name)).format_text()
        for flag in ("", "-as-weka")
    ]
    assert texts[0] == texts[1]
