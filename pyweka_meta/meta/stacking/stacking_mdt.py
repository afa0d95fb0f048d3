"""StackingMDT."""

from typing import Any

from pyweka_meta.core.member_options import Member
from pyweka_meta.core.options import Flag
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.meta.combiners.mlj48 import MLJ48
from pyweka_meta.meta.defaults import with_default_metric
from pyweka_meta.meta.stacking.summary import REGRESSION_LEARNERS, SummarizedStacking
from pyweka_meta.runtime.errors import InputError
lazy from pyweka_meta.meta.stacking.explanation import Explanation, explain_predictions


class _TreeOption(Member[MLJ48]):
    """Accepts ``"MLJ48 -M 5"``, and also the bare ``"-M 5"``."""

    def parse_value(self, text: str) -> Any:
        return super().parse_value(f"MLJ48 {text}" if text.lstrip().startswith("-") else text)


@register_scheme("pyweka_meta.StackingMDT")
class StackingMDT(SummarizedStacking):
    """Stacking with a meta decision tree (Zenko, Todorovski and Dzeroski).

    The tree tests each base learner's confidence, and its leaves name the learner to trust. With a
    metric or a numeric class, it is grown on the learners' losses.

    Examples
    --------
    >>> from pyweka_meta import load
    >>> data = load("data/iris.arff")
    >>> model = StackingMDT("-B J48 -B IBk -B NaiveBayes").fit(data)
    >>> model.predict(data)[:2].tolist()
    ['setosa', 'setosa']
    """

    regression_defaults = {"classifiers": REGRESSION_LEARNERS}  # noqa: RUF012

    meta_classifier = _TreeOption("-M", "MLJ48", "MLJ48 with its options.")
    base_attributes = Flag("-base-attributes", "Let the tree also test the original attributes.")

    def check_options(self) -> None:
        if not isinstance(self.meta_classifier, MLJ48):
            raise InputError(
                f"StackingMDT: -M must be MLJ48; for {self.meta_classifier.name} use Stacking -M"
            )

    def get_meta_learner(self) -> MLJ48:
        learner = with_default_metric(self.meta_classifier, self.metric)
        return learner.with_options(base_attributes=True) if self.base_attributes else learner

    def explain(self, X: Any, y: Any = None) -> Explanation:
        """Return each row's learner, the path to its leaf, and every learner's prediction.

        Parameters
        ----------
        X : Instances, data frame or array of shape (rows, features)
        y : array of shape (rows,), optional
            The actual classes, unless ``X`` has them. They add each learner's score in each leaf.
        """
        return explain_predictions(self, X, y)
