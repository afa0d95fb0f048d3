"""PrincipalComponents."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pyweka_meta.core.capabilities import PLAIN_ATTRIBUTES
from pyweka_meta.core.options import Flag, Integer, Number
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Bools, Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.filters.attribute.projection import Projection, check_projectable
from pyweka_meta.filters.base import Filter
from pyweka_meta.filters.encoding import FeatureEncoding, make_indicator_encoding
from pyweka_meta.formatting.numbers import format_aligned
from pyweka_meta.runtime.errors import InputError


def compute_principal_axes(centered: Floats) -> tuple[Floats, Floats]:
    """Return the eigendecomposition of ``centered.T @ centered``, by falling eigenvalue.

    Returns
    -------
    eigenvalues : ndarray of shape (components,)
    eigenvectors : ndarray of shape (columns, components)
        Each has unit length, and its entry of largest magnitude is positive. There are as many
        components as columns, or for a wide matrix as rows.
    """
    row_count, column_count = centered.shape
    if column_count > max(row_count, 100):
        _, singular_values, transposed = np.linalg.svd(centered, full_matrices=False)
        eigenvalues, eigenvectors = singular_values**2, transposed.T
    else:
        eigenvalues, eigenvectors = np.linalg.eigh(centered.T @ centered)
        eigenvalues, eigenvectors = eigenvalues[::-1].clip(0), eigenvectors[:, ::-1]
    if not column_count:
        return eigenvalues, eigenvectors
    largest = eigenvectors[np.abs(eigenvectors).argmax(0), np.arange(len(eigenvalues))]
    return eigenvalues, eigenvectors * np.sign(largest)


class ComponentAnalysis(NamedTuple):
    """The principal components of the encoded columns that vary."""

    #: Imputes, encodes, centers and scales all columns.
    encoding: FeatureEncoding
    #: Whether each encoded column varies. The other fields cover only those that do.
    is_used: Bools
    column_names: list[str]
    #: Of shape (rows, columns). ``scaled.T @ scaled`` is the correlation or covariance matrix.
    scaled: Floats
    eigenvalues: Floats
    #: Of shape (columns, components).
    eigenvectors: Floats


def analyze_components(data: Instances, center_only: bool) -> ComponentAnalysis:
    """Decompose the correlations of the features, or with ``center_only`` their covariances."""
    if not np.any(data.weights > 0):
        raise InputError("principal components need at least one row with a positive weight")
    data = data.take(data.weights > 0)
    weights = data.weights / data.weights.mean()
    encoding = make_indicator_encoding(data.with_weights(weights))
    matrix, features = encoding.encode_matrix(data), data.features
    # The imputed mean of a constant column may differ from it in the last bit.
    source_varies = np.fmax.reduce(features) > np.fmin.reduce(features)
    is_used = source_varies[encoding.sources] & (np.ptp(matrix, 0) > 0)

    means = weights @ matrix / len(data)
    centered = (matrix - means) * np.sqrt(weights / max(len(data) - 1, 1))[:, None]
    scales = np.ones(len(means)) if center_only else np.linalg.norm(centered, axis=0)
    is_used &= scales > 0
    scaled = centered[:, is_used] / scales[is_used]
    eigenvalues, eigenvectors = compute_principal_axes(scaled)
    return ComponentAnalysis(
        encoding=encoding.with_scaling(means, scales),
        is_used=is_used,
        column_names=[encoding.names[index] for index in np.flatnonzero(is_used)],
        scaled=scaled,
        eigenvalues=eigenvalues,
        eigenvectors=eigenvectors,
    )


def format_component_name(coefficients: Floats, names: Sequence[str], term_count: int) -> str:
    """List the ``term_count`` largest terms of a component, or all if that is below 1."""
    indices = np.argsort(-np.abs(coefficients), kind="stable")
    if term_count > 0:
        indices = indices[:term_count]
    terms = [
        f"{'+' if rank and coefficients[index] >= 0 else ''}"
        f"{format_aligned(coefficients[index], 5, 3)}{names[index]}"
        for rank, index in enumerate(indices.tolist())
    ]
    return "".join(terms) + ("..." if len(indices) < len(names) else "")


@register_scheme("weka.filters.unsupervised.attribute.PrincipalComponents")
class PrincipalComponents(Filter):
    """Replaces the attributes by their leading principal components.

    Missing values are imputed, nominal attributes become indicators, and constant columns are
    left out.
    """

    capabilities = replace(Filter.capabilities, attribute_kinds=PLAIN_ATTRIBUTES, weights=False)

    variance_covered = Number(
        "-R", 0.95, "Keep components until they hold this fraction of the variance.", low=0, high=1
    )
    terms_in_name = Integer("-A", 5, "The most terms in a component's name; -1 lists all.")
    max_components = Integer("-M", -1, "The most components to keep; -1 sets no limit.")
    center_only = Flag("-C", "Do not scale the attributes: use covariances, not correlations.")

    def build_transform(self, data: Instances) -> Projection:
        check_projectable(data, self.name)
        return self.make_projection(analyze_components(data, self.center_only))

    def make_projection(self, analysis: ComponentAnalysis) -> Projection:
        """Return the projection onto the components of ``analysis`` that the options keep."""
        eigenvectors = analysis.eigenvectors[:, : self._count_components(analysis.eigenvalues)]
        coefficients = np.zeros((len(analysis.is_used), eigenvectors.shape[1]))
        coefficients[analysis.is_used] = eigenvectors
        names = [
            format_component_name(vector, analysis.column_names, self.terms_in_name)
            for vector in eigenvectors.T
        ]
        return Projection(
            analysis.encoding, coefficients, _make_unique(names), "_principal components"
        )

    def _count_components(self, eigenvalues: Floats) -> int:
        totals = eigenvalues.cumsum()
        count = int(np.count_nonzero(totals < self.variance_covered * totals[-1:])) + 1
        return min(count, self.max_components) if self.max_components > 0 else count


def _make_unique(names: Sequence[str]) -> tuple[str, ...]:
    """Append its position to a name that an earlier component has, as short names may."""
    unique: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        unique[f"{name}_{number}" if name in unique else name] = None
    return tuple(unique)
