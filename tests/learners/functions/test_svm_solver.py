import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.svm import SVC, SVR

from pyweka_meta import SMO, Attribute, InputError, Instances, SMOreg
from pyweka_meta.core.registry import as_scheme
from pyweka_meta.learners.functions.svm_solver import solve_svm_dual


def compute_squared_distances(x):
    return ((x[:, None] - x) ** 2).sum(2)


def compute_cosines(products):
    return products / np.sqrt(np.outer(np.diag(products), np.diag(products)))


GRAM_FUNCTIONS = {
    "PolyKernel": lambda x: x @ x.T,
    "PolyKernel -E 2 -L": lambda x: (x @ x.T + 1) ** 2,
    "RBFKernel -G 0.7": lambda x: np.exp(-0.7 * compute_squared_distances(x)),
    "NormalizedPolyKernel -E 3 -L": lambda x: compute_cosines(x @ x.T + 1) ** 3,
    "Puk -O 2 -S 0.7": lambda x: (
        (1 + 4 * (2**0.5 - 1) * compute_squared_distances(x) / 0.7**2) ** -2
    ),
}


def make_kernel(spec):
    return as_scheme(spec, ("kernel",)).resolve_options().make_function()


def assert_matches_libsvm(seed, row_count, spec, to_matrix, warm_start):
    random = np.random.default_rng(seed)
    signs = np.resize([1.0, -1.0, 1.0], row_count)
    x = random.random((row_count, 4)) + 0.2 * signs[:, None]
    costs, kernel, matrix = random.uniform(0.1, 5, row_count), make_kernel(spec), to_matrix(x)
    lower, upper = np.minimum(signs * costs, 0), np.maximum(signs * costs, 0)
    coefficients, bias, _ = solve_svm_dual(matrix, signs, lower, upper, kernel, 1e-5, warm_start)
    gram = GRAM_FUNCTIONS[spec](x)
    expected = SVC(kernel="precomputed", tol=1e-5).fit(gram, signs, costs).decision_function(gram)
    outputs = kernel.compute_expansion(matrix, matrix, coefficients) + bias
    np.testing.assert_allclose(outputs, expected, atol=0.01)
    assert abs(coefficients.sum()) < 1e-9
    assert np.all((lower <= coefficients) & (coefficients <= upper))


@settings(max_examples=25)
@given(
    st.integers(0, 1000),
    st.sampled_from([12, 90, 400]),
    st.sampled_from(list(GRAM_FUNCTIONS)),
    st.sampled_from([np.asarray, csr_array]),
)
def test_solution_matches_libsvm(seed, row_count, spec, to_matrix):
    assert_matches_libsvm(seed, row_count, spec, to_matrix, warm_start=False)


@pytest.mark.parametrize("to_matrix", [np.asarray, csr_array])
@pytest.mark.parametrize("row_count", [2, 12, 1200])
def test_warm_started_linear_solution_matches_libsvm(row_count, to_matrix):
    assert_matches_libsvm(0, row_count, "PolyKernel", to_matrix, warm_start=True)


@pytest.mark.parametrize(
    ("spec", "row_count"), [("PolyKernel", 60), ("PolyKernel", 600), ("RBFKernel -G 0.7", 200)]
)
def test_regression_matches_libsvm_on_normalized_data(spec, row_count):
    random = np.random.default_rng(0)
    x, weights = random.random((row_count, 3)), random.uniform(0.5, 2, row_count)
    y = 500 + 90 * np.sin(3 * x[:, 0]) + 40 * x[:, 1] + random.normal(0, 5, row_count)
    data = Instances(list(map(Attribute, "abcy")), np.column_stack([x, y]), weights)
    model = SMOreg(cost=2, kernel=spec, optimizer="RegSMOImproved -L 0.02 -T 1e-5").train_model(
        data
    )
    gram = GRAM_FUNCTIONS[spec]((x - x.min(0)) / np.ptp(x, 0))
    reference = SVR(kernel="precomputed", C=2, epsilon=0.02, tol=1e-5)
    outputs = reference.fit(gram, (y - y.min()) / np.ptp(y), weights).predict(gram)
    np.testing.assert_allclose(model.predict(data)[:, 0], y.min() + np.ptp(y) * outputs, atol=0.1)


def test_kernel_overflow_is_reported():
    with pytest.raises(InputError, match="overflow"):
        SMO('-N 2 -K "PolyKernel -E 100"').fit([[1e9], [2e9], [3e9]], list("aab"))


def test_text_lists_weights_or_support_vectors():
    x, y = [[0], [1], [3], [4]], list("aabb")
    assert "         4      * (normalized) x0\n -       2     \n" in str(SMO("-C 100").fit(x, y))
    text = str(SMO('-C 100 -N 2 -K "PolyKernel -L"').fit(x, y))
    assert " -       0.5    * <1 > * X]\n +       0.5    * <3 > * X]\n -       2     \n" in text
    assert "Number of support vectors: 2" in text
