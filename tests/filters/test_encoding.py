import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyweka_meta import Attribute, Instances, load_model
from pyweka_meta.core.registry import as_scheme
from pyweka_meta.filters import encoding as encoding_module
from pyweka_meta.filters.encoding import make_indicator_encoding, make_target_encoding

from support.generated import make_mixed_data

COLOR = Attribute("color", "nominal", ("red", "green", "blue"))


def make_wide_data(seed, label_count=400):
    """Return mixed data whose first attribute has many labels."""
    data, random = make_mixed_data(seed, rows=150), np.random.default_rng(seed)
    codes = np.where(random.random(150) < 0.1, np.nan, random.integers(40, size=150) * 3 + data.y)
    attribute = Attribute("code", "nominal", tuple(map(str, range(label_count))))
    return Instances([attribute, *data.attributes], np.column_stack([codes, data.values]))


@pytest.mark.parametrize(("impute", "expected"), [(True, [0, 0, 1, 1]), (False, [np.nan] * 4)])
def test_indicator_encoding_of_missing_values(impute, expected):
    answer = Attribute("answer", "nominal", ("no", "yes"))
    rows = [[2, 1, 0], [2, 1, 0], [0, 0, 0], [np.nan, np.nan, 0]]
    data = Instances([COLOR, answer, Attribute("y")], rows)
    encoding = make_indicator_encoding(data, impute=impute)
    assert encoding.names == ("color=red", "color=green", "color=blue", "answer=yes")
    np.testing.assert_array_equal(encoding.encode_matrix(data)[2:], [[1, 0, 0, 0], expected])


def test_target_encoding_ranks_labels_by_mean_target():
    data = Instances([COLOR, Attribute("y")], [[0, 5], [1, 9], [2, 1], [0, 5], [np.nan, 0]])
    encoding = make_target_encoding(data, impute_first=False)
    assert encoding.names == ("color=red,green", "color=green")
    expected = [[1, 0], [1, 1], [0, 0], [1, 0], [0.75, 0.25]]
    np.testing.assert_array_equal(encoding.encode_matrix(data), expected)


@settings(max_examples=10)
@given(st.integers(0, 1000), st.booleans())
def test_sparse_matrix_equals_dense_matrix(seed, impute):
    train, test = make_wide_data(seed), make_wide_data(seed + 1)
    # A constant indicator is shifted, so it is not sparse.
    train.table.values[:, -1] = 1
    encoding = make_indicator_encoding(train, impute=impute).with_unit_range(train)
    matrix = encoding.encode_compactly(test)
    assert matrix.nnz < 10 * len(test)
    np.testing.assert_array_equal(matrix.toarray(), encoding.encode_matrix(test))
    assert encoding.encode_matrix(train).min() == 0
    assert encoding.encode_matrix(train).max() == 1


@pytest.mark.parametrize(
    "spec",
    [
        "Logistic -R 1",
        "SMO -M -L 1e-6",
        "SMO -M -L 1e-6 -N 1 -K RBFKernel",
        "SMO -M -L 1e-6 -K Puk",
        "LibSVM -B -E 1e-6",
        "LibLINEAR -S 0 -P -E 1e-6",
    ],
)
def test_learners_give_same_results_on_sparse_and_dense_matrices(spec, monkeypatch, tmp_path):
    train, test = make_wide_data(0), make_wide_data(1)
    as_scheme(spec).fit(train).save(tmp_path / "sparse.model")
    sparse_predictions = load_model(tmp_path / "sparse.model").predict_proba(test)
    monkeypatch.setattr(encoding_module, "_MIN_SPARSE_WIDTH", 10**6)
    dense_predictions = as_scheme(spec).fit(train).predict_proba(test)
    np.testing.assert_allclose(sparse_predictions, dense_predictions, atol=2e-3)


def test_nominal_attribute_without_labels_gives_no_nan():
    data = Instances([Attribute("empty", "nominal"), Attribute("y")], [[np.nan, 1], [np.nan, 2]])
    assert make_indicator_encoding(data).encode_matrix(data).tolist() == [[0], [0]]
    assert make_target_encoding(data, impute_first=False).encode_matrix(data).shape == (2, 0)
