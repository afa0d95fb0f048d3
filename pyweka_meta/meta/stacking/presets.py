"""Stacking schemes that differ only in their default meta-learner."""

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, Capabilities
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.meta.stacking.base import MLR, make_meta_learner_option
from pyweka_meta.meta.stacking.summary import REGRESSION_LEARNERS, SummarizedStacking


@register_scheme("pyweka_meta.StackingMLR")
class StackingMLR(SummarizedStacking):
    """Stacking with one linear regression for each class (Ting and Witten, 1999)."""

    regression_defaults = {  # noqa: RUF012
        "classifiers": REGRESSION_LEARNERS,
        "meta_classifier": "LinearRegression",
    }

    meta_classifier = make_meta_learner_option(MLR)


@register_scheme("pyweka_meta.StackingMM5")
class StackingMM5(SummarizedStacking):
    """Stacking with one model tree for each class: sMM5 (Dzeroski and Zenko, 2002)."""

    regression_defaults = {"classifiers": REGRESSION_LEARNERS, "meta_classifier": "M5P"}  # noqa: RUF012

    meta_classifier = make_meta_learner_option("ClassificationViaRegression -W M5P")


@register_scheme("pyweka_meta.StackingLogit")
class StackingLogit(SummarizedStacking):
    """Stacking with the Logit combiner, a logistic regression shrunk towards equal weights."""

    capabilities = Capabilities(attribute_kinds=ANY_ATTRIBUTE, weights=False)

    meta_classifier = make_meta_learner_option("Logit")
