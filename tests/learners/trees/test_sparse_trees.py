import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyweka_meta import J48, Attribute, Instances, REPTree
from pyweka_meta.core.registry import as_scheme
from pyweka_meta.data.sparse_matrix import SparseMatrix
from pyweka_meta.learners.trees import table_access

from support.sparse import make_sparse_pair

SPECS = [
    *("J48", "J48 -U -J -M 0", "J48 -B -J", "J48 -R", "J48 -M 30 -J", "J48 -as-weka"),
    *("PART", "PART -R -B", "RandomTree", "RandomTree -N 2", "RandomForest -I 2 -print"),
]


@pytest.mark.parametrize("spec", SPECS)
@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([40, 400]), st.booleans(), st.booleans())
def test_sparse_table_gives_the_dense_model_without_densifying(
    spec, seed, row_count, is_mixed, is_weighted
):
    random = np.random.default_rng(seed)
    rows = random.integers(row_count, size=row_count).astype(np.int32)
    weights = random.integers(0, 9, row_count) / 4 if is_weighted else np.ones(row_count)
    sparse, dense = make_sparse_pair(row_count, 70, is_mixed, seed)
    actual, expected = (
        as_scheme(spec).train_model(data.take(rows).with_weights(weights))
        for data in (sparse, dense)
    )
    assert actual.format_text() == expected.format_text()
    np.testing.assert_array_equal(actual.predict(sparse), expected.predict(dense))
    assert not {"dense values", "ranks"} & sparse.table.cache.values.keys()


@pytest.mark.parametrize("spec", ["REPTree", "RandomTree", "DecisionStump", "M5P", "M5Rules"])
def test_sparse_table_gives_the_dense_regression_tree(spec):
    pair = make_sparse_pair(is_mixed=True)
    texts = [
        as_scheme(spec).train_model(data.with_target(Attribute("y"), data.y * 0.7)).format_text()
        for data in pair
    ]
    assert texts[0] == texts[1]


def test_prediction_is_independent_of_the_block_size(monkeypatch):
    sparse, dense = make_sparse_pair(is_mixed=True)
    model = J48().train_model(dense)
    monkeypatch.setattr(table_access, "_MAX_BLOCK_CELLS", 50)
    np.testing.assert_array_equal(model.predict(sparse), model.predict(dense))
    assert model.predict(sparse.take(slice(0))).shape == (0, 3)


@given(st.integers(0, 10**6), st.booleans(), st.booleans())
def test_rep_tree_reads_only_nonzeros_if_sums_are_exact(seed, is_mixed, is_numeric):
    _, dense = make_sparse_pair(100, 70, is_mixed, seed)
    values = np.nan_to_num(dense.values) + 0.0
    attributes = [*dense.header.features, Attribute("y") if is_numeric else dense.attributes[-1]]
    sparse, dense = (
        Instances(attributes, matrix) for matrix in (SparseMatrix.from_dense(values), values)
    )
    for learner in REPTree(), REPTree("-P -M 1"):
        assert learner.train_model(sparse).format_text() == learner.train_model(dense).format_text()
    assert not {"dense values", "ranks"} & sparse.table.cache.values.keys()
