"""GreedyStepwise."""

from collections.abc import Iterator

from pyweka_meta.attribute_selection.search import Ranking, Threshold, format_threshold_line
from pyweka_meta.attribute_selection.subset_search import (
    SearchResult,
    Subset,
    SubsetScorer,
    SubsetSearch,
    format_merit_line,
)
from pyweka_meta.core.options import Flag, Integer, NoEffectFlag, NoEffectInteger
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.header import Header
from pyweka_meta.runtime.errors import InputError

_ADDITION_ORDER = (
    "\n\tRanking is the order that attributes were added, starting \n\twith no attributes. The "
    "merit scores in the left column\n\tare the goodness of the subset after the adding the\n\t"
    "corresponding attribute in the right column to the subset.\n"
)
_REMOVAL_ORDER = (
    "\n\tRanking is the order that attributes were removed, starting \n\twith all attributes. The "
    "merit scores in the left\n\tcolumn are the goodness of the remaining attributes in the\n\t"
    "subset after removing the corresponding in the right column\n\tattribute from the subset.\n"
)
_REVERSE_REMOVAL_ORDER = (
    "\n\tRanking is the reverse of the order that attributes were removed.\n\tEach merit is that "
    "of the subset of the attribute and all above it.\n"
)


@register_scheme("weka.attributeSelection.GreedyStepwise")
class GreedyStepwise(SubsetSearch):
    """Adds or removes the best single attribute, for as long as the merit improves."""

    backward = Flag("-B", "Start from all attributes and remove them.", rank=-2)
    conservative = Flag("-C", "Keep adding attributes while the merit does not fall.", rank=-2)
    ranking = Flag("-R", "In attribute selection, rank the attributes by order of selection.")
    threshold = Threshold("With -R, the merit that the selected subset must exceed.")
    selected_count = Integer("-N", -1, "With -R, the number of attributes to keep; -1 keeps all.")
    num_slots = NoEffectInteger("-num-slots", 1)
    debug = NoEffectFlag("-D")

    @property
    def _accepts_ties(self) -> bool:
        return self.backward or self.conservative

    def get_start_subset(self, header: Header) -> Subset:
        if self.backward and not self.start:
            return frozenset(range(len(header.features)))
        return super().get_start_subset(header)

    def _iterate_steps(self, scorer: SubsetScorer, header: Header) -> Iterator[tuple[int, float]]:
        """Yield the feature and the resulting merit of each best step, until none is left."""
        subset, feature_count = self.get_start_subset(header), len(header.features)
        while features := [j for j in range(feature_count) if (j in subset) == self.backward]:
            steps = list(zip(features, scorer.score_neighbors(subset, features), strict=True))
            feature, merit = max(steps[::-1] if self._accepts_ties else steps, key=lambda s: s[1])
            subset ^= {feature}
            yield feature, merit

    def _format_heading(self, header: Header) -> str:
        direction, start = ("backwards", "all") if self.backward else ("forwards", "no")
        start_text = self.format_start_list(header) if self.start else f"{start} attributes"
        return f"\tGreedy Stepwise ({direction}).\n\tStart set: {start_text}\n"

    def search_subsets(self, scorer: SubsetScorer, header: Header) -> SearchResult:
        best = self.get_start_subset(header)
        best_merit = scorer.score_subset(best)
        for feature, merit in self._iterate_steps(scorer, header):
            if not (merit >= best_merit if self._accepts_ties else merit > best_merit):
                break
            best, best_merit = best ^ {feature}, merit
        text = self._format_heading(header) + format_merit_line(best_merit)
        return SearchResult(best, best_merit, text)

    def rank_features(self, scorer: SubsetScorer, header: Header) -> Ranking:
        """Take every step, and rank the features by the order of the steps."""
        steps = list(self._iterate_steps(scorer, header))
        features, merits = [step[0] for step in steps], [step[1] for step in steps]
        explanation = _REMOVAL_ORDER if self.backward else _ADDITION_ORDER
        if self.backward and not self.as_weka:
            # The feature that is removed last is the best one.
            merits = [scorer.score_subset(self.get_start_subset(header)), *merits][:-1]
            features, merits, explanation = features[::-1], merits[::-1], _REVERSE_REMOVAL_ORDER
        text = self._format_heading(header) + explanation + format_threshold_line(self.threshold)
        return Ranking(features, merits, self._count_selected(merits), text)

    def _count_selected(self, merits: list[float]) -> int:
        if self.selected_count > len(merits):
            raise InputError(
                f"GreedyStepwise: -N must be at most the number of ranked attributes "
                f"({len(merits)}), got {self.selected_count}"
            )
        if self.selected_count >= 0:
            return self.selected_count
        sizes = [size for size, merit in enumerate(merits, 1) if merit > self.threshold]
        return len(sizes) if self.as_weka else max(sizes, default=0)
