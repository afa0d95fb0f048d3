"""The evaluators that measure each attribute's contingency table with the class."""

from typing import ClassVar

import numpy as np

from pyweka_meta.attribute_selection import contingency
from pyweka_meta.attribute_selection.discrete_features import discretize_features
from pyweka_meta.attribute_selection.evaluator import AttributeEvaluator, AttributeScores
from pyweka_meta.core.capabilities import Capabilities
from pyweka_meta.core.options import Flag
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances

#: A smaller merit is the rounding error of an exact 0.
_MIN_MERIT = 1e-12


class _TableEvaluator(AttributeEvaluator):
    capabilities = Capabilities(sparse=True)

    title: ClassVar[str]
    missing_note: ClassVar[str] = "Missing values treated as separate"

    missing_as_value = Flag("-M", "Count missing as one more value, instead of distributing it.")

    @property
    def binarizes(self) -> bool:
        return False

    def measure_tables(self, tables: Floats) -> Floats:
        raise NotImplementedError

    def _score_tables(self, tables: Floats) -> Floats:
        if not self.missing_as_value:
            tables = contingency.spread_missing(tables, by_complete_rows=True)
        return self.measure_tables(tables)

    def score_attributes(self, data: Instances) -> AttributeScores:
        data = data if self.binarizes else data.drop_unlabeled()
        features = discretize_features(data, self.binarizes)
        merits = features.measure_tables(features.target, self._score_tables)
        if not self.as_weka:
            merits = np.where(merits < _MIN_MERIT, 0, merits)
        text = f"\t{self.title}\n"
        if self.missing_as_value:
            text += f"\t{self.missing_note}\n"
        if self.binarizes:
            text += "\tNumeric attributes are just binarized\n"
        return AttributeScores(merits, text)


class _BinarizingEvaluator(_TableEvaluator):
    binarize = Flag("-B", "Treat a number as zero or non-zero, instead of discretizing it.", rank=1)

    @property
    def binarizes(self) -> bool:
        return self.binarize


@register_scheme("weka.attributeSelection.InfoGainAttributeEval")
class InfoGainAttributeEval(_BinarizingEvaluator):
    """Scores an attribute by its mutual information with the class, in bits."""

    title = "Information Gain Ranking Filter"

    def measure_tables(self, tables: Floats) -> Floats:
        return contingency.compute_information_gains(tables)


@register_scheme("weka.attributeSelection.ChiSquaredAttributeEval")
class ChiSquaredAttributeEval(_BinarizingEvaluator):
    """Scores an attribute by Pearson's chi-squared statistic with the class."""

    title = "Chi-squared Ranking Filter"
    missing_note = "Missing values treated as seperate"  # Weka's spelling.

    def measure_tables(self, tables: Floats) -> Floats:
        return contingency.compute_chi_squares(tables)


@register_scheme("weka.attributeSelection.GainRatioAttributeEval")
class GainRatioAttributeEval(_TableEvaluator):
    """Scores an attribute by its information gain divided by its own entropy."""

    title = "Gain Ratio feature evaluator"

    def measure_tables(self, tables: Floats) -> Floats:
        return contingency.compute_gain_ratios(tables)


@register_scheme("weka.attributeSelection.SymmetricalUncertAttributeEval")
class SymmetricalUncertAttributeEval(_TableEvaluator):
    """Scores an attribute by its information gain divided by its and the class's mean entropy."""

    title = "Symmetrical Uncertainty Ranking Filter"

    def measure_tables(self, tables: Floats) -> Floats:
        return contingency.compute_symmetrical_uncertainties(tables)
