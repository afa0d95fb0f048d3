"""The base classes of the evaluators."""

from typing import ClassVar, NamedTuple

import numpy as np

from pyweka_meta.attribute_selection.subset_search import SubsetScorer
from pyweka_meta.core.capabilities import ANY_TARGET, Capabilities
from pyweka_meta.core.model import MAX_MAGNITUDE, check_magnitudes
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.class_check import check_class
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.transformer import FittedTransform
from pyweka_meta.runtime.errors import InputError

EVALUATOR_KINDS = ("attribute evaluator",)


class AttributeScores(NamedTuple):
    """The merit of each feature, and Weka's description of the evaluator."""

    merits: Floats
    text: str
    #: Of an evaluator that scores new features: the transform that makes them, and their header.
    transform: FittedTransform | None = None
    header: Header | None = None


class Evaluator(Scheme):
    """Judges attributes by how well they predict the class. A row's weight counts as repetition."""

    kind: ClassVar[str] = EVALUATOR_KINDS[0]
    capabilities = Capabilities(targets=ANY_TARGET)

    def check_data(self, data: Instances) -> None:
        """Reject data that is outside the evaluator's capabilities."""
        header, capabilities = data.header, self.get_capabilities()
        if capabilities.requires_class:
            check_class(self.name, header, capabilities.targets)
            self._check_class_values(data)
        if rejected_kinds := header.kinds - capabilities.attribute_kinds:
            attribute = next(a for a in header.features if a.kind in rejected_kinds)
            raise InputError(
                f"{self.name} cannot use the {attribute.kind} attribute {attribute.name}; "
                "remove it, or convert it with a filter"
            )
        check_magnitudes(data)

    def _check_class_values(self, data: Instances) -> None:
        if not data.known_weight:
            raise InputError(f"{self.name} needs a row with a class and a positive weight")
        if np.any(np.abs(data.y) > MAX_MAGNITUDE):
            raise InputError(
                f"the class {data.header.class_attribute.name} holds infinity or a value beyond "
                f"{MAX_MAGNITUDE:g}"
            )


class AttributeEvaluator(Evaluator):
    """Gives each attribute a merit, for Ranker."""

    def score_attributes(self, data: Instances) -> AttributeScores:
        """Score validated data. Call this on a resolved scheme."""
        raise NotImplementedError


class SubsetEvaluator(Evaluator):
    """Gives a set of attributes a merit, for BestFirst and GreedyStepwise."""

    def make_scorer(self, data: Instances) -> SubsetScorer:
        """Prepare to score subsets of validated data. Call this on a resolved scheme."""
        raise NotImplementedError

    def format_text(self, header: Header) -> str:
        """Return Weka's description of the evaluator."""
        raise NotImplementedError
