import numpy as np
import pytest

from pyweka_meta import Attribute, load_model
from pyweka_meta.core.registry import as_scheme
from pyweka_meta.data.sparse_matrix import SparseMatrix

from support.sparse import make_sparse_pair

SPARSE_SPECS = [
    "NaiveBayes",
    "NaiveBayes -as-weka",
    "IB1",
    "IBk",
    "IBk -K 9 -X -I",
    "IBk -K 200 -F",
    'IBk -K 3 -A "LinearNNSearch -S -A \\"ManhattanDistance -R 1-40\\""',
    'IBk -K 3 -A "LinearNNSearch -A \\"ChebyshevDistance -D\\""',
    "Logistic -R 1",
    "SMO",
    "SMO -N 1 -K RBFKernel",
    "MultiClassClassifier -W SGD -- -E 5",
    "LibLINEAR",
    "LibSVM -Z",
    "Bagging -I 2 -W NaiveBayes",
    "Stacking -X 3 -B NaiveBayes -B IBk -M Logistic",
]


def predict_last_rows(spec, data):
    weights = np.random.default_rng(1).uniform(0.5, 2, len(data))
    train = data.with_weights(weights).take(np.r_[:45, :5])
    return as_scheme(spec).train_model(train).predict(data.take(slice(40, None)))


@pytest.mark.parametrize("is_mixed", [False, True])
@pytest.mark.parametrize("spec", SPARSE_SPECS)
def test_sparse_table_gives_the_dense_predictions_without_densifying(spec, is_mixed, monkeypatch):
    sparse, dense = make_sparse_pair(width=500, is_mixed=is_mixed)
    expected, to_dense = predict_last_rows(spec, dense), SparseMatrix.to_dense

    def densify_small_matrix(matrix):
        assert min(matrix.shape) < 15
        return to_dense(matrix)

    monkeypatch.setattr(SparseMatrix, "to_dense", densify_small_matrix)
    tolerance = 0 if spec.startswith("NaiveBayes") else 1e-12
    np.testing.assert_allclose(predict_last_rows(spec, sparse), expected, rtol=tolerance, atol=0)


@pytest.mark.parametrize("spec", ["NaiveBayes -K", "NaiveBayes -D", "IBk -as-weka", "OneR", "JRip"])
def test_densifying_learner_gives_the_dense_predictions(spec):
    sparse, dense = make_sparse_pair(is_mixed=True)
    np.testing.assert_array_equal(predict_last_rows(spec, sparse), predict_last_rows(spec, dense))


@pytest.mark.parametrize("is_mixed", [False, True])
def test_kernel_densities_with_integer_weights_need_no_dense_table(is_mixed):
    pair = [d.with_weights(np.arange(60.0) % 3) for d in make_sparse_pair(is_mixed=is_mixed)]
    models = [as_scheme("NaiveBayes -K").train_model(data.take(slice(45))) for data in pair]
    assert models[0].format_text() == models[1].format_text()
    np.testing.assert_array_equal(models[0].predict(pair[0]), models[1].predict(pair[1]))
    assert "dense values" not in pair[0].table.cache.values


def test_naive_bayes_with_a_fine_grained_column():
    sparse, dense = make_sparse_pair(row_count=15_000, width=64, is_mixed=True)
    predictions = [as_scheme("NaiveBayes").train_model(d).predict(d) for d in (sparse, dense)]
    np.testing.assert_array_equal(*predictions)


def test_neighbors_predict_a_numeric_class():
    y = np.random.default_rng(2).normal(size=60)
    pair = [data.with_target(Attribute("y"), y) for data in make_sparse_pair(is_mixed=True)]
    np.testing.assert_allclose(*(predict_last_rows("IBk -K 7 -X", data) for data in pair))


@pytest.mark.parametrize("spec", ["IBk -K 3", "SMO -K RBFKernel"])
def test_saved_model_keeps_its_sparse_rows(spec, tmp_path):
    sparse, _ = make_sparse_pair()
    estimator = as_scheme(spec).fit(sparse)
    estimator.save(tmp_path / "a.model")
    loaded = load_model(tmp_path / "a.model")
    np.testing.assert_array_equal(loaded.predict_proba(sparse), estimator.predict_proba(sparse))
