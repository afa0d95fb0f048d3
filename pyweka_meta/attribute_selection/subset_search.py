"""The base of the searches over subsets of the features."""

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from pyweka_meta.attribute_selection.search import Search
from pyweka_meta.data.header import Header
from pyweka_meta.formatting.numbers import format_aligned

#: Indices into ``Header.features``.
type Subset = frozenset[int]
type MeritFunction = Callable[[Subset], float]


class SubsetScorer:
    """Computes the merits of subsets of one data set. Higher is better."""

    def score_subset(self, subset: Subset) -> float:
        raise NotImplementedError

    def score_neighbors(self, subset: Subset, features: Sequence[int]) -> list[float]:
        """Return the merit of ``subset`` after adding or removing each of ``features`` alone."""
        return [self.score_subset(subset ^ {feature}) for feature in features]

    def extend_subset(self, subset: Subset) -> Subset:
        """Return the features to select, given the best subset that the search found."""
        return subset


class _FunctionScorer(SubsetScorer):
    def __init__(self, compute_merit: MeritFunction) -> None:
        self._compute_merit = compute_merit

    def score_subset(self, subset: Subset) -> float:
        return self._compute_merit(subset)


class SearchResult(NamedTuple):
    """The best subset found, its merit, and Weka's description of the search."""

    subset: Subset
    merit: float
    text: str


def format_merit_line(merit: float) -> str:
    return f"\tMerit of best subset found: {format_aligned(abs(merit), 8, 3)}\n"


class SubsetSearch(Search):
    """Looks for the subset of greatest merit."""

    kind: ClassVar[str] = "subset search"

    def search_subsets(self, scorer: SubsetScorer, header: Header) -> SearchResult:
        """Search the features of ``header``. Call this on a resolved scheme."""
        raise NotImplementedError

    def find_best_subset(self, compute_merit: MeritFunction, header: Header) -> SearchResult:
        """Call ``search_subsets`` with a merit function, which is called in Weka's order."""
        return self.search_subsets(_FunctionScorer(compute_merit), header)

    def get_start_subset(self, header: Header) -> Subset:
        """Return the features among ``resolve_start``."""
        return frozenset(header.to_feature_indices(self.resolve_start(header)))
