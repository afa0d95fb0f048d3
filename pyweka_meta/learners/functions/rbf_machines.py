"""Two learners with an RBF kernel whose width follows from the data.

Unlike SMO's machines, all outputs of a model share one set of vectors, so each kernel value is
computed once.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from pyweka_meta.core.capabilities import ANY_TARGET, Capabilities
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Integer, Number, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, Ints, encode_one_hot, normalize_rows
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sparse_matrix import SparseMatrix
from pyweka_meta.data.splitting import make_inner_folds
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.filters.encoding import FeatureEncoding, make_indicator_encoding
from pyweka_meta.filters.matrices import (
    Matrix,
    compute_squared_norms,
    to_stored_matrix,
)
from pyweka_meta.filters.moments import compute_weighted_moments
from pyweka_meta.kernels.svm_solver import optimize_working_set
from pyweka_meta.learners.functions.svm_kernels import KernelFunction
from pyweka_meta.learners.functions.svm_solver import DualSolution, solve_svm_dual
from pyweka_meta.learners.functions.svm_training import drop_unusable_rows
from pyweka_meta.runtime.deadline import raise_if_expired
from pyweka_meta.runtime.parallel import limit_blas_threads, make_blocks, map_parallel
from pyweka_meta.serialization.stored import stored

#: A pair of classes with up to this many rows is solved from its whole kernel matrix.
_MAX_GRAM_ROWS = 1600
_SVM_TOLERANCE = 0.02
#: The slope of the logistic curve that turns a machine's output into a probability.
_SIGMOID_SLOPE = 3.0
_KERNEL_VALUES_PER_BLOCK = 500_000
#: The scaling and the kernel's width are estimated from about this many rows at most.
_MAX_SCALING_ROWS = 20_000
_RIDGES = (30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.001)


def _fit_scaling(data: Instances, gamma_factor: float) -> tuple[FeatureEncoding, KernelFunction]:
    """Standardize the numeric columns, and divide ``gamma_factor`` by the total variance."""
    data = data.take(slice(None, None, len(data) // _MAX_SCALING_ROWS + 1))
    encoding = make_indicator_encoding(data)
    x = encoding.encode_compactly(data)
    if isinstance(x, np.ndarray):
        is_numeric = encoding.indicated_labels < 0
        means, stds = compute_weighted_moments(x, data.weights)
        encoding = encoding.with_scaling(means * is_numeric, np.where(is_numeric, stds, 1))
    else:
        encoding = encoding.with_unit_range(data)
    x, weights = encoding.encode_compactly(data), data.weights / data.weights.sum()
    variance = weights @ compute_squared_norms(x) - np.sum((weights @ x) ** 2)
    return encoding, KernelFunction("rbf", gamma_factor / variance if variance > 1e-9 else 1.0)


def _iter_kernel_blocks(
    data: Instances, encoding: FeatureEncoding, kernel: KernelFunction, vectors: Matrix
) -> Iterator[tuple[slice, Floats]]:
    """Yield blocks of rows with their kernel values, of shape (rows, vectors)."""
    for block in make_blocks(len(data), _KERNEL_VALUES_PER_BLOCK // (vectors.shape[0] + 1) + 16):
        raise_if_expired()
        yield block, kernel.compute_gram(encoding.encode_compactly(data.take(block)), vectors)


@stored("RbfModel")
class RbfModel(Model):
    """A function of the kernel values between a row and some training rows."""

    encoding: FeatureEncoding
    gamma: float
    vectors: Floats | SparseMatrix
    #: With one row for each vector.
    coefficients: Floats
    biases: Floats

    @property
    def holds_training_rows(self) -> bool:
        return len(self.coefficients) > 0

    def compute_outputs(self, kernel_values: Floats) -> Floats:
        """Return the predictions for ``kernel_values`` of shape (rows, vectors)."""
        outputs = kernel_values @ self.coefficients + self.biases
        return normalize_rows(np.maximum(outputs, 0)) if self.header.classes else outputs

    def compute_predictions(self, data: Instances) -> Floats:
        vectors = self.vectors if isinstance(self.vectors, np.ndarray) else self.vectors.to_scipy()
        kernel = KernelFunction("rbf", self.gamma)
        result = np.empty((len(data), len(self.header.classes) or 1))
        for block, values in _iter_kernel_blocks(data, self.encoding, kernel, vectors):
            result[block] = self.compute_outputs(values)
        return result

    def format_text(self) -> str:
        return f"RBF kernel model\n\nGamma: {self.gamma:.4g}\nVectors: {len(self.coefficients)}\n"


@stored("RbfSvmModel")
class RbfSvmModel(RbfModel):
    """One machine for each pair of classes, coupled by the rule of Price and others (1994).

    The vectors are sorted by class. ``coefficients[v, j]`` is for the machine that separates the
    class of vector v from class j, and ``biases[i, j]`` favors class i over class j.
    """

    #: The classes that had training rows, and where each one's vectors end.
    class_indices: Ints
    class_ends: Ints

    def compute_outputs(self, kernel_values: Floats) -> Floats:
        blocks = map(slice, [0, *self.class_ends[:-1]], self.class_ends, strict=True)
        sums = np.stack([kernel_values[:, b] @ self.coefficients[b] for b in blocks], 1)
        margins = sums - sums.swapaxes(1, 2) + self.biases
        odds_against = np.exp(np.minimum(-_SIGMOID_SLOPE * margins, 50))
        result = np.zeros((len(kernel_values), len(self.header.classes)))
        result[:, self.class_indices] = normalize_rows(1 / odds_against.sum(2))
        return result


def _make_gamma_option() -> Number:
    help_text = "The kernel's gamma, times the total variance of the scaled columns."
    return Number("-G", 1.0, help_text, low=0, high=1e6, exclusive=True)


@register_scheme("pyweka_meta.RbfSVM")
class RbfSVM(BaseEstimator):
    """Support vector machines on standardized attributes, with a kernel width from the data."""

    capabilities = Capabilities(requires_features=True, order_invariant=True)

    cost = Number("-C", 1.0, "The cost of a margin violation.", low=0, exclusive=True)
    gamma = _make_gamma_option()

    @limit_blas_threads()
    def build_model(self, data: Instances) -> RbfSvmModel:
        data = drop_unusable_rows(data)
        data = data.take(data.y.argsort(stable=True))
        encoding, kernel = _fit_scaling(data, self.gamma)
        x = encoding.encode_compactly(data)
        classes, row_classes = np.unique(data.class_indices, return_inverse=True)
        class_rows = [np.flatnonzero(row_classes == index) for index in range(len(classes))]
        coefficients = np.zeros((len(data), len(classes)))
        biases = np.zeros((len(classes), len(classes)))

        def solve_pair(pair: tuple[int, int]) -> None:
            raise_if_expired()
            first, second = pair
            rows = np.concatenate([class_rows[first], class_rows[second]])
            signs = np.where(row_classes[rows] == first, 1.0, -1.0)
            bounds = signs * self.cost * data.weights[rows]
            lower, upper = np.minimum(bounds, 0), np.maximum(bounds, 0)
            if len(rows) > _MAX_GRAM_ROWS:
                solution = solve_svm_dual(
                    x[rows], signs, lower, upper, kernel, _SVM_TOLERANCE, warm_start=False
                )
            else:
                gram = _compute_training_gram(x[rows], kernel)
                solution = _solve_small_dual(gram, signs, lower, upper)
            coefficients[rows, first + second - row_classes[rows]] = signs * solution.coefficients
            biases[first, second], biases[second, first] = solution.bias, -solution.bias

        map_parallel(solve_pair, combinations(range(len(classes)), 2), len(data) > _MAX_GRAM_ROWS)
        support = np.flatnonzero(coefficients.any(1))
        class_sizes = np.bincount(row_classes[support], minlength=len(classes))
        return RbfSvmModel(
            header=data.header,
            encoding=encoding,
            gamma=float(kernel.gamma),
            vectors=to_stored_matrix(x[support]),
            coefficients=coefficients[support],
            biases=biases,
            class_indices=classes,
            class_ends=class_sizes.cumsum().astype(np.int32),
        )


def _compute_training_gram(x: Matrix, kernel: KernelFunction) -> Floats:
    """Return ``kernel.compute_gram(x, x)`` in single precision, which is ample for the solver."""
    if not isinstance(x, np.ndarray):
        return kernel.compute_gram(x, x)
    # Two more columns make one product give -gamma times the squared distances.
    norms, ones = -kernel.gamma * compute_squared_norms(x), np.ones(len(x))
    left = np.column_stack([2 * kernel.gamma * x, norms, ones]).astype(np.float32)
    exponents = left @ np.column_stack([x, ones, norms]).astype(np.float32).T
    # The lower bound avoids subnormal results, which are slow.
    return np.asarray(np.exp(exponents.clip(-60, 0, out=exponents), out=exponents), float)


def _solve_small_dual(gram: Floats, signs: Floats, lower: Floats, upper: Floats) -> DualSolution:
    """Solve the problem of ``solve_svm_dual`` from its whole kernel matrix."""
    coefficients, gradient = np.zeros(len(signs)), signs.copy()
    optimize_working_set(gram, gradient, coefficients, lower, upper, _SVM_TOLERANCE)
    bias = (gradient[coefficients < upper].max() + gradient[coefficients > lower].min()) / 2
    return DualSolution(coefficients, float(bias), evaluation_count=gram.size)


@register_scheme("pyweka_meta.RbfRidge")
class RbfRidge(BaseEstimator):
    """Kernel ridge regression on a sample of centers, in time linear in the rows.

    This is the Nyström method (Williams and Seeger, 2001). The ridge is selected on a held-out
    fifth of the rows. A nominal class is regressed as one indicator for each label.
    """

    capabilities = Capabilities(targets=ANY_TARGET, requires_features=True, order_invariant=True)

    center_count = Integer("-N", 500, "Maximum number of centers.", low=1, high=10**4)
    gamma = _make_gamma_option()
    seed = Seed("-S", 1, "Seed of the centers and the held-out rows.")

    @limit_blas_threads()
    def build_model(self, data: Instances) -> RbfModel:
        data = drop_unusable_rows(data)
        encoding, kernel = _fit_scaling(data, self.gamma)
        center_rows = np.random.default_rng(self.seed % 2**32).permutation(len(data))
        centers = encoding.encode_compactly(data.take(center_rows[: self.center_count]))
        # In this basis the kernel's norm is the Euclidean norm of the coefficients.
        center_gram = kernel.compute_gram(centers, centers)
        identity = np.eye(len(center_gram))
        basis = np.linalg.inv(np.linalg.cholesky(center_gram + 1e-6 * identity)).T
        means = np.average(_encode_targets(data), 0, data.weights)

        def sum_products(rows: Ints) -> tuple[Floats, Floats]:
            subset = data.take(rows)
            roots = np.sqrt(subset.weights / data.weights.mean())[:, None]
            targets = (_encode_targets(subset) - means) * roots
            products, moments = np.zeros(identity.shape), np.zeros((len(identity), len(means)))
            for block, values in _iter_kernel_blocks(subset, encoding, kernel, centers):
                values *= roots[block]
                products += values.T @ values
                moments += values.T @ targets[block]
            return basis.T @ products @ basis, basis.T @ moments

        is_held_out = np.zeros(len(data), bool)
        is_held_out[make_inner_folds(data, 5, self.seed)[-1].test] = True
        (products, moments), (test_products, test_moments) = map_parallel(
            sum_products,
            [np.flatnonzero(mask).astype(np.int32) for mask in (~is_held_out, is_held_out)],
        )

        def compute_test_loss(ridge: float) -> float:
            solution = np.linalg.solve(products + ridge * identity, moments)
            return float(np.sum(solution * (test_products @ solution - 2 * test_moments)))

        ridge = min(_RIDGES, key=compute_test_loss)
        system = products + test_products + ridge * identity
        return RbfModel(
            header=data.header,
            encoding=encoding,
            gamma=float(kernel.gamma),
            vectors=to_stored_matrix(centers),
            coefficients=basis @ np.linalg.solve(system, moments + test_moments),
            biases=means,
        )


def _encode_targets(data: Instances) -> Floats:
    if data.class_count:
        return encode_one_hot(data.class_indices, data.class_count)
    return data.y[:, None]
