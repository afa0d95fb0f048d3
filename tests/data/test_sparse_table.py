import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import coo_array

from pyweka_meta import J48, Attribute, InputError, Instances, load, save
from pyweka_meta.data.sparse_matrix import (
    SparseMatrix,
    assign_columns,
    concatenate_matrices,
    copy_column,
    insert_column,
)
from pyweka_meta.data.table import SparseTable, Table
from pyweka_meta.io.loading import load_like

from support.sparse import make_sparse_pair

CELLS = st.sampled_from([0.0, 0.0, 0.0, -0.0, 1.0, 2.0, -1.5, np.nan, np.inf])
MATRICES = arrays(float, st.tuples(st.integers(0, 5), st.integers(1, 4)), elements=CELLS)


def assert_same_bits(matrix, expected):
    matrix.validate_fields()
    assert matrix.shape == expected.shape
    assert matrix.to_dense().tobytes() == expected.tobytes()


@given(MATRICES, st.data())
def test_matrix_operations_match_numpy(array, draw):
    matrix = SparseMatrix.from_dense(array)
    assert_same_bits(matrix.transposed, array.T)
    for axis, size in enumerate(array.shape):
        indices = draw.draw(st.lists(st.integers(0, size - 1), max_size=5)) if size else []
        assert_same_bits(matrix.take(indices, axis), array.take(indices, axis))
        joined = concatenate_matrices([matrix, array + 1], axis)
        assert_same_bits(joined, np.concatenate([array, array + 1], axis))
    column = copy_column(matrix, 0)[::-1].copy()
    assert_same_bits(insert_column(matrix, 1, column), np.insert(array, 1, array[::-1, 0], 1))
    assert_same_bits(assign_columns(matrix, {0: column}), assign_columns(array.copy(), {0: column}))


@given(MATRICES)
def test_sparse_table_has_the_ranks_and_key_of_the_dense_table(array):
    array = np.column_stack([np.where(np.isinf(array[:, 0]), 2, np.floor(abs(array[:, 0]))), array])
    arity = np.array([4] + [0] * (array.shape[1] - 1), np.int32)
    dense, sparse = Table(array, arity), SparseTable(SparseMatrix.from_dense(array), arity)
    for actual, expected in zip(sparse.ranks, dense.ranks, strict=True):
        assert (actual.dtype, actual.tobytes()) == (expected.dtype, expected.tobytes())
    assert sparse.has_missing.tolist() == dense.has_missing.tolist()
    assert sparse.find_oversized_column(10) == dense.find_oversized_column(10)
    assert b"".join(sparse.iter_key_buffers()) == b"".join(dense.iter_key_buffers())


@pytest.mark.parametrize(
    ("columns", "row_starts"), [([1, 0], [0, 2]), ([0, 2], [0, 2]), ([0, 1], [0, 3])]
)
def test_invalid_stored_matrix_is_rejected(columns, row_starts):
    matrix = SparseMatrix(np.ones(2), np.array(columns, np.int32), np.array(row_starts), 2)
    with pytest.raises(ValueError, match="must"):
        matrix.validate_fields()


def test_scipy_duplicates_are_summed():
    matrix = coo_array(([1, 2, 0], ([0, 0, 1], [1, 1, 0])), (2, 2))
    data = Instances([Attribute("a"), Attribute("b")], matrix, class_index=None)
    assert data.has_sparse_table
    assert data.values.tolist() == [[0, 3], [0, 0]]


@pytest.mark.parametrize("value", [2, -1, 0.5])
def test_invalid_label_index_is_rejected(value):
    matrix = SparseMatrix.from_dense(np.array([[0, value]], float))
    with pytest.raises(InputError, match="attribute b holds"):
        Instances([Attribute("a"), Attribute("b", "nominal", ("x", "y"))], matrix, class_index=None)


@pytest.mark.parametrize(
    "derive",
    [
        lambda data: data.take(slice(5, 20)),
        lambda data: data.select_attributes([7, 2, len(data.attributes) - 1]),
        lambda data: data.with_class(3),
        lambda data: pickle.loads(pickle.dumps(data.take(slice(9)))),
    ],
)
def test_derived_data_stays_sparse(derive):
    sparse, dense = map(derive, make_sparse_pair(is_mixed=True))
    assert sparse.has_sparse_table
    np.testing.assert_array_equal(sparse.values, dense.values)
    assert sparse.format_row(3) == dense.format_row(3)


@pytest.mark.parametrize(("name", "is_mixed"), [("a.arff", True), ("a.libsvm", False)])
def test_file_round_trip_stays_sparse(tmp_path, name, is_mixed):
    sparse, dense = make_sparse_pair(is_mixed=is_mixed)
    save(sparse, tmp_path / name)
    loaded = load(tmp_path / name)
    for data in (loaded, load_like(tmp_path / name, loaded.header)):
        assert data.has_sparse_table
        np.testing.assert_array_equal(data.values, dense.values)


def test_sparse_file_may_have_dense_rows_unordered_indices_weights_and_strings(tmp_path):
    numbers = "".join(f"@attribute a{index} numeric\n" for index in range(99))
    rows = ["{5 2,0 first,3 0}", "{},{2}", "second" + ",1" * 99, "{0 ?,99 ?}", "{}", "{}"]
    path = tmp_path / "a.arff"
    path.write_text(f"@relation r\n@attribute s string\n{numbers}@data\n" + "\n".join(rows))
    data = load(path)
    expected = np.zeros((6, 100))
    expected[:, 0] = [0, 2, 1, np.nan, 2, 2]
    expected[0, 5], expected[2, 1:], expected[3, 99] = 2, 1, np.nan
    assert data.has_sparse_table
    assert data.attributes[0].labels == ("first", "second", "")
    assert data.weights.tolist() == [1, 2, 1, 1, 1, 1]
    np.testing.assert_array_equal(data.values, expected)
    save(data, path)
    assert "\n{0 first,5 2}\n{0 ''},{2}\n" in path.read_text()


def test_densifying_respects_the_memory_limit(monkeypatch):
    sparse, _ = make_sparse_pair()
    monkeypatch.setattr("pyweka_meta.runtime.memory_limit.get_memory_limit", lambda: 1000)
    with pytest.raises(InputError, match="cannot read sparse data"):
        _ = sparse.table.values


def test_learner_gives_the_model_of_the_dense_table():
    sparse, dense = make_sparse_pair(is_mixed=True)
    assert J48().train_model(sparse).format_text() == J48().train_model(dense).format_text()
