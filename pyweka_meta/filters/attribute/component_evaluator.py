"""PrincipalComponents as an attribute evaluator. It is here because it builds on the filter."""

from dataclasses import replace

import numpy as np

from pyweka_meta.attribute_selection.evaluator import AttributeEvaluator, AttributeScores
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.filters.attribute.principal_components import (
    ComponentAnalysis,
    PrincipalComponents,
    analyze_components,
)
from pyweka_meta.formatting.numbers import format_aligned

#: A wider matrix is left out of the report, since its text grows with the square of its width.
_MAX_PRINTED_COLUMNS = 1000


@register_scheme("weka.attributeSelection.PrincipalComponents")
class PrincipalComponentsEval(AttributeEvaluator):
    """Replaces the attributes by principal components, ranked by the variance that they explain."""

    capabilities = replace(AttributeEvaluator.capabilities, requires_class=False)

    center_only = PrincipalComponents.center_only
    variance_covered = PrincipalComponents.variance_covered
    terms_in_name = PrincipalComponents.terms_in_name

    @property
    def name(self) -> str:
        return "PrincipalComponents"

    def score_attributes(self, data: Instances) -> AttributeScores:
        analysis = analyze_components(data, self.center_only)
        options = {name: getattr(self, name) for name in self.declared_options}
        projection = PrincipalComponents(**options).make_projection(analysis)
        projection = replace(projection, relation_suffix="")
        header = projection.apply(data.take(slice(1))).header
        names = [attribute.name for attribute in header.features]
        fractions = (analysis.eigenvalues / analysis.eigenvalues.sum())[: len(names)]
        # A component's merit is the fraction of the variance that is left after it.
        merits = (1 - fractions.cumsum()).round(12) + 0.0
        text = "\tPrincipal Components Attribute Transformer\n\n" + self._format_matrix(analysis)
        return AttributeScores(
            merits, text + _format_components(analysis, fractions, names), projection, header
        )

    def _format_matrix(self, analysis: ComponentAnalysis) -> str:
        if len(analysis.column_names) > _MAX_PRINTED_COLUMNS:
            return ""
        rows = "".join(
            "".join(f"{format_aligned(value, 6, 2)} " for value in row) + "\n"
            for row in (analysis.scaled.T @ analysis.scaled).tolist()
        )
        return f"{'Covariance' if self.center_only else 'Correlation'} matrix\n{rows}\n\n"


def _format_components(analysis: ComponentAnalysis, fractions: Floats, names: list[str]) -> str:
    figures = np.column_stack([analysis.eigenvalues[: len(names)], fractions, fractions.cumsum()])
    lines = ["eigenvalue\tproportion\tcumulative"]
    for row, name in zip(figures.tolist(), names, strict=True):
        lines.append("".join(f"{format_aligned(value, 9, 5)}\t" for value in row) + name)
    if len(analysis.column_names) <= _MAX_PRINTED_COLUMNS:
        lines += ["", "Eigenvectors", "".join(f" V{i + 1}\t" for i in range(len(names)))]
        vectors = analysis.eigenvectors[:, : len(names)].tolist()
        for row, name in zip(vectors, analysis.column_names, strict=True):
            lines.append("".join(f"{format_aligned(value, 7, 4)}\t" for value in row) + name)
    return "\n".join(lines) + "\n"
