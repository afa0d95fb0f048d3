"""Ranker."""

from typing import ClassVar

import numpy as np

from pyweka_meta.attribute_selection.search import Ranking, Search, Threshold, format_threshold_line
from pyweka_meta.core.options import Integer, Range
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.header import Header
from pyweka_meta.data.sorting import sort_like_weka


@register_scheme("weka.attributeSelection.Ranker")
class Ranker(Search):
    """Orders attributes by their individual merits, and keeps the best."""

    kind: ClassVar[str] = "ranking search"

    start = Range("-P", "", "The attributes to ignore.", omit_default=True, rank=-1)
    threshold = Threshold("Without -N, the merit that an attribute must exceed.")
    selected_count = Integer("-N", -1, "The number of attributes to keep; -1 keeps all above -T.")

    def rank_features(self, merits: Floats, header: Header) -> Ranking:
        """Rank the features of ``header`` by ``merits``, of shape (features,)."""
        ignored = header.to_feature_indices(self.resolve_start(header))
        features = np.delete(np.arange(len(merits)), np.array(ignored, int))
        features = features[sort_like_weka(merits[features])[::-1]]
        selected_count = min(self.selected_count, len(features))
        if selected_count < 0:
            selected_count = int(np.sum(merits[features] > self.threshold))
        text = "\tAttribute ranking.\n"
        if self.start:
            text += f"\tIgnored attributes: {self.format_start_list(header)}\n"
        text += format_threshold_line(self.threshold)
        return Ranking(features.tolist(), merits[features].tolist(), selected_count, text)
