"""Logistic."""

from collections.abc import Callable

import numpy as np
lazy from scipy.optimize import minimize
lazy from scipy.sparse import csr_array, hstack

from pyweka_meta.core.capabilities import Capabilities
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Flag, Integer, NoEffectFlag, Number
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, compute_softmax, encode_one_hot
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.filters.attribute.remove import find_informative_columns
from pyweka_meta.filters.encoding import FeatureEncoding, make_indicator_encoding
from pyweka_meta.filters.matrices import Matrix, multiply_rows, to_dense
from pyweka_meta.formatting.numbers import format_fixed, format_java_double
from pyweka_meta.learners.functions.softmax_fit import compute_softmax_loss, optimize_newton
from pyweka_meta.runtime.parallel import make_blocks
from pyweka_meta.serialization.stored import stored

#: With more coefficients than this, a Hessian costs more than the steps that it saves.
_MAX_NEWTON_SIZE = 700


def _append_reference_class(scores: Floats) -> Floats:
    return np.column_stack([scores, np.zeros(len(scores))])


@stored("LogisticModel", encoding="coding")
class LogisticModel(Model):
    """A linear score for each class but the last, whose score is 0."""

    encoding: FeatureEncoding
    #: Shape (columns + 1, classes - 1), on the original scale. The last row is the intercept.
    coefficients: Floats
    ridge: float
    decimals: int

    def compute_predictions(self, data: Instances) -> Floats:
        scores = multiply_rows(self.encoding.encode_compactly(data), self.coefficients[:-1])
        return compute_softmax(_append_reference_class(scores + self.coefficients[-1]))

    def _format_ratio(self, ratio: float) -> str:
        return format_java_double(ratio) if ratio > 1e10 else format_fixed(ratio, self.decimals)

    def format_text(self) -> str:
        names, classes = self.encoding.names, self.header.classes[:-1]
        coefficients = [[format_fixed(c, self.decimals) for c in row] for row in self.coefficients]
        with np.errstate(over="ignore"):
            ratios = [list(map(self._format_ratio, row)) for row in np.exp(self.coefficients[:-1])]
        name_width = 2 + max([9, *map(len, names)])
        measured_rows = [classes, *coefficients[:-1], *ratios]
        cell_width = 2 + max([5, *(len(cell) for row in measured_rows for cell in row)])

        def format_table(rows: list[list[str]]) -> str:
            named_rows = zip(["Variable", *names, "Intercept"], [classes, *rows], strict=False)
            lines = [
                name.ljust(name_width) + "".join(c[:cell_width].rjust(cell_width) for c in row)
                for name, row in named_rows
            ]
            lines.insert(1, "=" * (name_width + len(classes) * cell_width))
            return "\n".join(["Class".rjust(name_width + cell_width), *lines, ""])

        return (
            f"Logistic Regression with ridge parameter of {format_java_double(self.ridge)}\n"
            f"Coefficients...\n{format_table(coefficients)}\n\n"
            f"Odds Ratios...\n{format_table(ratios)}"
        )


def _find_features(data: Instances) -> list[int]:
    """Return the result of ``find_informative_columns`` without densifying a sparse table."""
    if not data.has_sparse_table:
        return find_informative_columns(data)
    minima, maxima = data.sparse_features.compute_ranges()
    is_varying, may_be_identifier = maxima > minima, 2 * data.table.arity > len(data)
    candidates = np.flatnonzero(is_varying & may_be_identifier)
    subset = data.select_attributes(data.header.to_attribute_indices(candidates.tolist()))
    is_used = is_varying & ~may_be_identifier
    is_used[candidates[find_informative_columns(subset)]] = True
    return list(np.flatnonzero(is_used).tolist())


def _build_design(encoding: FeatureEncoding, data: Instances) -> tuple[Matrix, Floats, Floats]:
    """Return the standardized columns followed by ones, and each column's shift and scale."""
    x, weights, total = encoding.encode_compactly(data), data.weights, data.weights.sum()
    ones = np.ones((len(data), 1))
    if not isinstance(x, np.ndarray):
        # The intercept has no penalty, so leaving columns uncentered keeps the optimum.
        scaled = encoding.with_sparse_unit_variance(data, x)
        design = hstack([csr_array(scaled.encode_compactly(data)), ones], "csr")
        return design, scaled.shift, scaled.scale
    means = weights @ x / total
    stds = np.sqrt(weights @ (x - means) ** 2 / (total - 1 if total > 1 else total))
    stds[stds == 0] = 1
    return np.hstack([(x - means) / stds, ones]), means, stds


def _compute_hessian(
    design: Floats, probabilities: Floats, weights: Floats, penalties: Floats
) -> Floats:
    width, score_count = design.shape[1], probabilities.shape[1]
    hessian = np.diag(np.repeat(2 * penalties, score_count))
    by_class = hessian.reshape(width, score_count, width, score_count)
    for block in make_blocks(len(design), 500_000 // len(hessian) + 1):
        weighted = design[block] * np.sqrt(weights[block, None])
        products = (weighted[:, :, None] * probabilities[block, None, :]).reshape(len(weighted), -1)
        hessian -= products.T @ products
        same_class = (weighted.T @ products).reshape(width, width, score_count)
        by_class[:, range(score_count), :, range(score_count)] += same_class.transpose(2, 0, 1)
    return hessian


@register_scheme("weka.classifiers.functions.Logistic")
class Logistic(BaseEstimator):
    """Multinomial logistic regression with a ridge (le Cessie and van Houwelingen, 1992)."""

    capabilities = Capabilities(order_invariant=True, sparse=True)

    conjugate_gradients = NoEffectFlag("-C", "Accepted; the optimum is the same.")
    raw = Flag("-S", "Apply the ridge to the original columns, not the standardized ones.")
    ridge = Number("-R", 1e-8, "The ridge.", low=0)
    max_iterations = Integer("-M", -1, "Maximum number of optimizer steps; negative for no limit.")
    decimals = Integer("-num-decimal-places", 4, "Decimals in the model's text.", low=0, high=20)

    def build_model(self, data: Instances) -> LogisticModel:
        data = data.drop_unlabeled()
        encoding = make_indicator_encoding(data, _find_features(data))
        design, shifts, stds = _build_design(encoding, data)
        penalties = self.ridge / stds**2 if self.raw else np.full(len(stds), self.ridge)
        coefficients = self._fit_coefficients(design, data, np.append(penalties, 0)[:, None])
        coefficients[:-1] /= stds[:, None]
        coefficients[-1] -= shifts @ coefficients[:-1]
        return LogisticModel(data.header, encoding, coefficients, self.ridge, self.decimals)

    def _fit_coefficients(self, design: Matrix, data: Instances, penalties: Floats) -> Floats:
        class_indices, weights, score_count = data.class_indices, data.weights, data.class_count - 1
        start = np.zeros((design.shape[1], score_count))
        log_counts = np.log(data.sum_class_weights() + 1)
        start[-1] = log_counts[:-1] - log_counts[-1]
        targets = encode_one_hot(class_indices, score_count)
        max_steps = self.max_iterations if self.max_iterations >= 0 else 1000
        if not score_count or not max_steps:
            return start

        def evaluate_objective(point: Floats) -> tuple[float, Floats, Callable[[], Floats]]:
            coefficients = point.reshape(start.shape)
            scores = _append_reference_class(design @ coefficients)
            loss, probabilities = compute_softmax_loss(scores, class_indices, weights)
            probabilities = probabilities[:, :-1]
            gradient = design.T @ ((probabilities - targets) * weights[:, None])
            return (
                loss + np.sum(penalties * coefficients**2),
                (gradient + 2 * penalties * coefficients).ravel(),
                lambda: _compute_hessian(to_dense(design), probabilities, weights, penalties),
            )

        if start.size <= _MAX_NEWTON_SIZE:
            optimum = optimize_newton(evaluate_objective, start.ravel(), min(max_steps, 100), 1e-9)
        else:
            optimum = minimize(
                lambda point: evaluate_objective(point)[:2],
                start.ravel(),
                jac=True,
                method="L-BFGS-B",
                options={"maxiter": max_steps, "ftol": 1e-10},
            ).x
        return optimum.reshape(start.shape)
