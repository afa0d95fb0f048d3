"""What Ranker and the subset searches share."""

import sys
from collections.abc import Sequence
from typing import NamedTuple, Self

from pyweka_meta.core.options import Number, Range
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.header import Header
from pyweka_meta.data.ranges import resolve_range
from pyweka_meta.formatting.numbers import format_aligned

SEARCH_KINDS = ("subset search", "ranking search")
NO_THRESHOLD = -sys.float_info.max


class Ranking(NamedTuple):
    """Features in rank order with their merits, of which the first ``selected_count`` are kept."""

    features: Sequence[int]
    merits: Sequence[float]
    selected_count: int
    #: Weka's description of the search.
    text: str


class Threshold(Number):
    """The option ``-T``, whose default excludes no merit."""

    def __init__(self, help: str) -> None:
        super().__init__("-T", NO_THRESHOLD, help)

    def format_default(self, value: object) -> str:
        return "none"


def format_threshold_line(threshold: float) -> str:
    if threshold == NO_THRESHOLD:
        return ""
    return f"\tThreshold for discarding attributes: {format_aligned(threshold, 8, 4)}\n"


class Search(Scheme):
    """The base class of the searches."""

    start = Range("-P", "", "The attributes to start from.", omit_default=True, rank=-1)

    def resolve_start(self, header: Header) -> list[int]:
        """Return the attribute indices that -P lists."""
        return resolve_range(self.start, header.names)

    def format_start_list(self, header: Header) -> str:
        """Return the positions of ``resolve_start`` without the class, as the report shows them."""
        indices = self.resolve_start(header)
        if not self.as_weka:
            return ",".join(str(index + 1) for index in indices if index != header.class_index)
        # Weka omits the item whose position in the list is the class index.
        items = [str(index + 1) for i, index in enumerate(indices) if i != header.class_index]
        has_trailing_comma = items and len(indices) - 1 == header.class_index
        return ",".join(items) + ("," if has_trailing_comma else "")

    def with_start_list(self, header: Header) -> Self:
        """Return a copy for display, which has the start list as -P, as Weka's has after a search."""
        search = self.with_options()
        vars(search)["start"] = search.format_start_list(header)
        return search
