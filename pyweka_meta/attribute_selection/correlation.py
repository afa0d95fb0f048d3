"""CorrelationAttributeEval."""

import numpy as np

from pyweka_meta.attribute_selection.evaluator import AttributeEvaluator, AttributeScores
from pyweka_meta.attribute_selection.pearson import (
    Correlator,
    NominalVariable,
    Variable,
    select_scored_rows,
)
from pyweka_meta.core.options import Flag
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.formatting.numbers import format_fixed


@register_scheme("weka.attributeSelection.CorrelationAttributeEval")
class CorrelationAttributeEval(AttributeEvaluator):
    """Scores an attribute by the magnitude of its Pearson correlation with the class.

    A nominal attribute or class gives the mean over its labels' indicators, weighted by frequency.
    """

    detailed = Flag("-D", "Also print the merit of each label.")

    def _compute_relevances(self, correlator: Correlator, variable: Variable) -> Floats:
        target = correlator.target
        correlations = np.nan_to_num(correlator.compute_correlations(variable, target), nan=1)
        correlations[np.isnan(variable.deviations)] = 0
        if isinstance(target, NominalVariable):
            relevances: Floats = (np.abs(correlations) * target.fractions).sum(1)
            return relevances
        keeps_sign = self.as_weka and not isinstance(variable, NominalVariable)
        return correlations[:, 0] if keeps_sign else np.abs(correlations[:, 0])

    def score_attributes(self, data: Instances) -> AttributeScores:
        data = select_scored_rows(data)
        # Weka uses the weights only to replace missing values.
        uniform = np.full(len(data), 1 / len(data)) if self.as_weka else None
        correlator = Correlator(data, row_fractions=uniform)
        merits = np.zeros(len(data.header.features))
        merits[correlator.numeric_features] = self._compute_relevances(
            correlator, correlator.numeric
        )
        details = ""
        for feature, variable in correlator.nominal.items():
            relevances = self._compute_relevances(correlator, variable)
            merits[feature] = relevances @ variable.fractions
            if self.detailed:
                attribute = data.header.features[feature]
                details += f"\n\n{attribute.name}"
                for label, relevance in zip(attribute.labels, relevances, strict=False):
                    details += f"\n\t{label}: {format_fixed(relevance, 6)}"
        text = "\tCorrelation Ranking Filter"
        if details:
            text += f"\n\tDetailed output for nominal attributes{details}\n"
        return AttributeScores(merits, text)
