"""A softmax regression whose classes share one set of weights, up to shrunk corrections.

The marginal likelihood of the training rows sets how far the shared weights may differ from
equality, and the corrections from zero. ``terms`` always has shape (classes, rows, terms).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyweka_meta.data.arrays import Floats, Ints, compute_softmax, encode_one_hot
from pyweka_meta.data.instances import Instances
from pyweka_meta.learners.functions.softmax_fit import compute_softmax_loss, optimize_newton

#: The groups of parameters, each of which has one prior precision.
SHARED, BIAS, PER_CLASS = range(3)
#: The number of coefficients that the hyperprior of a precision counts for.
_HYPERPRIOR_COUNT = 2.0
_MAX_COEFFICIENTS = 2500


class SoftmaxFit(NamedTuple):
    """The result of ``fit_shrunk_softmax``."""

    #: The terms' means, of shape (classes, terms).
    center: Floats
    has_cross_terms: bool
    #: Of shape (classes, columns of the design).
    coefficients: Floats
    #: The weights that all classes share, and each group's estimated precision.
    shared: Floats
    precisions: Floats


def _build_design(terms: Floats, center: Floats, has_cross_terms: bool) -> Floats:
    """Return each class's design matrix: the centered terms, then a column of ones."""
    centered = terms - center[:, None, :]
    if has_cross_terms:
        centered = np.concatenate(centered, 1)[None]
    design = np.concatenate([centered, np.ones((*centered.shape[:2], 1))], 2)
    return np.broadcast_to(design, (len(terms), *design.shape[1:]))


def _compute_scores(design: Floats, coefficients: Floats) -> Floats:
    scores: Floats = np.einsum("cnt,ct->nc", design, coefficients)
    return scores


class _Posterior:
    """The negative log posterior of the shared weights, followed by each class's corrections."""

    def __init__(
        self,
        terms: Floats,
        center: Floats,
        has_cross_terms: bool,
        class_indices: Ints,
        weights: Floats,
    ) -> None:
        self.design = _build_design(terms, center, has_cross_terms)
        self.class_indices = class_indices
        self.weights = weights
        class_count, _, width = self.design.shape
        term_count = center.shape[1]
        self.targets = encode_one_hot(class_indices, class_count)
        # Maps the shared weights to every class's coefficients.
        tying = np.zeros((class_count, width, term_count))
        for index in range(class_count):
            start = index * term_count if has_cross_terms else 0
            tying[index, start : start + term_count] = np.eye(term_count)
        tying[:, -1] = center
        self.tying = tying.reshape(-1, term_count)
        class_groups = [PER_CLASS] * (width - 1) + [BIAS]
        self.groups = np.array([SHARED] * term_count + class_groups * class_count)
        self.prior_mean = (self.groups == SHARED) * 2 / term_count
        # The more learners there are, the less weight each is expected to have.
        self.expected_precisions = np.array([(term_count / 6) ** 2, 0.1, 8 * term_count / 6])
        self.precisions = self.expected_precisions.copy()

    def compute_coefficients(self, point: Floats) -> Floats:
        term_count = self.tying.shape[1]
        coefficients: Floats = self.tying @ point[:term_count] + point[term_count:]
        return coefficients.reshape(len(self.design), -1)

    def _to_parameters(self, by_coefficient: Floats) -> Floats:
        return np.concatenate([self.tying.T @ by_coefficient, by_coefficient])

    def __call__(self, point: Floats) -> tuple[float, Floats, Callable[[], Floats]]:
        scores = _compute_scores(self.design, self.compute_coefficients(point))
        loss, probabilities = compute_softmax_loss(scores, self.class_indices, self.weights)
        gradients = ((probabilities - self.targets).T * self.weights)[:, None, :] @ self.design
        prior_gradient = self.precisions[self.groups] * (point - self.prior_mean)
        return (
            loss + prior_gradient @ (point - self.prior_mean) / 2,
            self._to_parameters(gradients.ravel()) + prior_gradient,
            lambda: self._compute_hessian(probabilities),
        )

    def _compute_hessian(self, probabilities: Floats) -> Floats:
        class_count, row_count, width = self.design.shape
        root_weights = np.sqrt(self.weights)
        scaled = self.design * (probabilities.T * root_weights)[:, :, None]
        flat = scaled.transpose(1, 0, 2).reshape(row_count, -1)
        curvature = -(flat.T @ flat)
        diagonal_blocks = (scaled * root_weights[:, None]).transpose(0, 2, 1) @ self.design
        blocks = curvature.reshape(class_count, width, class_count, width)
        blocks[range(class_count), :, range(class_count)] += diagonal_blocks
        prior_curvature = np.diag(self.precisions[self.groups])
        self.hessian: Floats = (
            self._to_parameters(self._to_parameters(curvature).T) + prior_curvature
        )
        return np.asarray(self.hessian)

    def update_precisions(self, point: Floats) -> None:
        """Apply MacKay's rule: the effective parameter count over the squared distance moved."""
        effective = 1 - self.precisions[self.groups] * np.diag(np.linalg.inv(self.hessian))
        counts = np.maximum(np.bincount(self.groups, effective), 0)
        squares = np.bincount(self.groups, (point - self.prior_mean) ** 2)
        estimates = (counts + _HYPERPRIOR_COUNT) / (
            squares + _HYPERPRIOR_COUNT / self.expected_precisions
        )
        self.precisions[[SHARED, PER_CLASS]] = estimates[[SHARED, PER_CLASS]]


def fit_shrunk_softmax(terms: Floats, data: Instances, max_cross_terms: int) -> SoftmaxFit | None:
    """Fit the classes of ``data``. Return None if it has no weight, or if the model is too large.

    A class's score also uses the other classes' terms if that needs at most ``max_cross_terms``
    coefficients.
    """
    (class_count, _, term_count), weights = terms.shape, data.weights
    if class_count * term_count > _MAX_COEFFICIENTS or not weights.any():
        return None
    # Weights are counts, but fractions with sum 1 must not count as a single row.
    weights = weights / min(weights[weights > 0].mean(), 1)
    center = np.average(terms, 1, weights)
    has_cross_terms = term_count * class_count**2 <= max_cross_terms
    posterior = _Posterior(terms, center, has_cross_terms, data.class_indices, weights)
    point = optimize_newton(posterior, posterior.prior_mean, 3, 0.01)
    for step_count in (1, 1, 1, 6):
        posterior.update_precisions(point)
        point = optimize_newton(posterior, point, step_count, 0.01)
    return SoftmaxFit(
        center=center,
        has_cross_terms=has_cross_terms,
        coefficients=posterior.compute_coefficients(point),
        shared=point[:term_count].copy(),
        precisions=posterior.precisions,
    )


def predict_softmax(
    terms: Floats, center: Floats, has_cross_terms: bool, coefficients: Floats
) -> Floats:
    """Return the probabilities, of shape (rows, classes), given the fields of a ``SoftmaxFit``."""
    design = _build_design(terms, center, has_cross_terms)
    return compute_softmax(_compute_scores(design, coefficients))
