"""The explanation of a blend, whose meta decision tree describes the learners but does not predict."""

from typing import Any

from pyweka_meta.meta.stacking.explanation import Explanation, RowExplanation


class ExpertRowExplanation(RowExplanation):
    """One row's prediction, with the learner that is most reliable on rows like it."""

    def __str__(self) -> str:
        return super().__str__().replace(", from ", ", by the combiner; the expert is ", 1)


class ExpertExplanation(Explanation):
    """An ``ExpertRowExplanation`` for each row."""

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return item if isinstance(index, slice) else ExpertRowExplanation(*item)
