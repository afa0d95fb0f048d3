"""Logit, a logistic combiner that is shrunk towards equal weights."""

import numpy as np

from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, normalize_rows
from pyweka_meta.data.instances import Instances
from pyweka_meta.formatting.numbers import format_aligned, format_fixed
from pyweka_meta.meta.combiner import Combination, Combiner
from pyweka_meta.meta.combiners.shrunk_softmax import (
    PER_CLASS,
    SHARED,
    fit_shrunk_softmax,
    predict_softmax,
)
from pyweka_meta.meta.combiners.voting import Average
from pyweka_meta.meta.level_one import LevelOne
from pyweka_meta.serialization.stored import stored

#: A class's score also uses the other classes' terms, if that needs at most this many coefficients.
_MAX_CROSS_TERMS = 160


def compute_logit_terms(distributions: Floats) -> Floats:
    """Return log probabilities and margins to the top class, in shape (classes, rows, terms)."""
    margins = distributions.max(2, keepdims=True) - distributions
    terms = np.concatenate([np.log(distributions + 0.01) / 3, -2 * np.sqrt(margins)], 1)
    return terms.transpose(2, 0, 1)


@stored("LogitPool", center="centre", has_cross_terms="cross")
class LogitPool(Combination):
    """A softmax of linear scores of the learners' log probabilities and margins."""

    names: tuple[str, ...]
    center: Floats
    has_cross_terms: bool
    #: Of shape (classes, columns of the design).
    coefficients: Floats
    #: The weights that all classes share, and the prior precisions that were estimated.
    shared: Floats
    precisions: Floats

    reads_attributes = False

    def combine(self, distributions: Floats, data: Instances) -> Floats:
        terms = compute_logit_terms(distributions)
        return predict_softmax(terms, self.center, self.has_cross_terms, self.coefficients)

    def get_learner_weights(self) -> Floats:
        magnitudes: Floats = np.abs(self.shared).reshape(2, -1).sum(0)
        return normalize_rows(magnitudes)

    def format_text(self) -> str:
        rows = zip(self.names, *self.shared.reshape(2, -1), strict=True)
        table = "".join(
            f"{format_aligned(log_weight, 10, 4)}{format_aligned(margin_weight, 10, 4)}  {name}\n"
            for name, log_weight, margin_weight in rows
        )
        return (
            "Logistic pool: the weights that all classes share\n\n"
            f"{'log p':>8}{'gap':>10}\n{table}\n"
            f"Shrinkage: {format_fixed(self.precisions[SHARED], 2)} towards equal weights, "
            f"{format_fixed(self.precisions[PER_CLASS], 2)} on each class's own corrections\n"
        )


@register_scheme("pyweka_meta.Logit")
class Logit(Combiner):
    """Multinomial logistic regression on the learners' probabilities, shrunk towards equal weights.

    A class scores ``sum over learners of a log(p + 0.01) - b sqrt(max p - p)``, with the same a and
    b for all classes, plus small corrections of its own. The marginal likelihood of the training
    rows sets how far the weights may differ from equality, and the corrections from zero.
    """

    def learn_combination(self, level_one: LevelOne) -> Combination:
        terms = compute_logit_terms(level_one.distributions)
        fit = fit_shrunk_softmax(terms, level_one.data, _MAX_CROSS_TERMS)
        if fit is None:
            return Average().learn_combination(level_one)
        return LogitPool(names=level_one.names, **fit._asdict())
