"""BestFirst."""

from bisect import insort

from pyweka_meta.attribute_selection.subset_search import (
    SearchResult,
    Subset,
    SubsetScorer,
    SubsetSearch,
    format_merit_line,
)
from pyweka_meta.core.options import Integer
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.header import Header

_BACKWARD, _FORWARD = 0, 1
_DIRECTION_NAMES = ("backward", "forward", "bi-directional")
#: The merit by which a larger subset must exceed the best one.
MIN_IMPROVEMENT = 1e-5


class _MeritCache:
    """Stores merits, and is cleared after more than ``capacity`` additions."""

    def __init__(self, scorer: SubsetScorer, start: Subset, capacity: int) -> None:
        self._scorer, self._capacity = scorer, capacity
        #: The merit of each evaluation.
        self.merits = [scorer.score_subset(start)]
        #: The index in ``merits`` of each cached subset.
        self._indices = {start: 0}
        self._added_count = 0

    def score_neighbors(self, parent: Subset, features: list[int]) -> list[tuple[float, Subset]]:
        # Which subsets miss does not depend on their merits, so they can be evaluated together.
        neighbors = [parent ^ {feature} for feature in features]
        misses: list[int] = []
        indices = []
        for feature, subset in zip(features, neighbors, strict=True):
            if subset not in self._indices:
                if self._added_count > self._capacity:
                    self._indices, self._added_count = {}, 0
                self._indices[subset] = len(self.merits) + len(misses)
                self._added_count += 1
                misses.append(feature)
            indices.append(self._indices[subset])
        self.merits += self._scorer.score_neighbors(parent, misses)
        return [(self.merits[i], subset) for i, subset in zip(indices, neighbors, strict=True)]


@register_scheme("weka.attributeSelection.BestFirst")
class BestFirst(SubsetSearch):
    """Expands the best subset in a short queue, until several expansions bring no improvement."""

    direction = Integer(
        "-D", 1, "0 removes attributes, 1 adds them, and 2 does both.", low=0, high=2
    )
    max_stale_expansions = Integer(
        "-N", 5, "Stop after this many expansions without improvement.", low=1
    )
    cache_size = Integer("-S", 1, "Merits to cache, per attribute.", low=0, omit_default=True)

    def resolve_start(self, header: Header) -> list[int]:
        indices = super().resolve_start(header)
        if indices or self.direction != _BACKWARD:
            return indices
        indices = header.to_attribute_indices(range(len(header.features)))
        # Weka's list has one more item, which is the first attribute.
        return [*indices, 0] if self.as_weka else indices

    def search_subsets(self, scorer: SubsetScorer, header: Header) -> SearchResult:
        best, has_start = self.get_start_subset(header), bool(self.resolve_start(header))
        cache = _MeritCache(scorer, best, self.cache_size * len(header.attributes))
        best_merit = cache.merits[0]
        queue = [(best_merit, best)]
        stale_count, queue_size = 0, self.max_stale_expansions
        while queue and stale_count < self.max_stale_expansions:
            _, parent = queue.pop(0)
            features = self._list_toggled_features(parent, len(header.features))
            stale_count += 1
            for merit, subset in cache.score_neighbors(parent, features):
                if len(queue) < queue_size or merit > queue[-1][0]:
                    insort(queue, (merit, subset), key=lambda item: -item[0])
                    del queue[queue_size:]
                if len(subset) > len(parent):
                    is_better = merit - best_merit > MIN_IMPROVEMENT
                else:
                    is_better = (merit, -len(subset)) > (best_merit, -len(best))
                # The same subset, reached by another path, can differ in its merit's last bit.
                if is_better and subset != best:
                    best, best_merit, stale_count = subset, merit, 0
        text = (
            "\tBest first.\n"
            f"\tStart set: {self.format_start_list(header) if has_start else 'no attributes'}\n"
            f"\tSearch direction: {_DIRECTION_NAMES[self.direction]}\n"
            f"\tStale search after {self.max_stale_expansions} node expansions\n"
            f"\tTotal number of subsets evaluated: {len(cache.merits) - (not has_start)}\n"
        )
        return SearchResult(best, best_merit, text + format_merit_line(best_merit))

    def _list_toggled_features(self, subset: Subset, feature_count: int) -> list[int]:
        features = []
        if self.direction != _BACKWARD:
            features += [feature for feature in range(feature_count) if feature not in subset]
        if self.direction != _FORWARD:
            features += sorted(subset)
        return features
