"""IBk's search and distance options."""

from typing import ClassVar, NamedTuple

import numpy as np

from pyweka_meta.core.member_options import Member
from pyweka_meta.core.options import Flag, NoEffectFlag, Range
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.arrays import Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.ranges import resolve_range

EUCLIDEAN, MANHATTAN, CHEBYSHEV = range(3)


class DistanceSettings(NamedTuple):
    """The distance options in the form that the kernels take."""

    #: The indices of the features to compare.
    columns: Ints
    kind: int = EUCLIDEAN
    normalize: bool = True
    skip_identical: bool = False


class Distance(Scheme):
    """The options that all distance functions share."""

    kind = "distance"
    distance_kind: ClassVar[int]

    raw = Flag("-D", "Do not scale numeric attributes to the range 0 to 1.")
    attributes = Range("-R", "first-last", "The attributes to compare.")
    invert = Flag("-V", "Compare the attributes that are not in -R.")


@register_scheme("weka.core.EuclideanDistance")
class EuclideanDistance(Distance):
    """The square root of the sum of squared differences."""

    distance_kind = EUCLIDEAN


@register_scheme("weka.core.ManhattanDistance")
class ManhattanDistance(Distance):
    """The sum of the absolute differences."""

    distance_kind = MANHATTAN


@register_scheme("weka.core.ChebyshevDistance")
class ChebyshevDistance(Distance):
    """The largest absolute difference."""

    distance_kind = CHEBYSHEV


@register_scheme("weka.core.neighboursearch.LinearNNSearch")
class LinearNNSearch(Scheme):
    """An exact nearest neighbor search."""

    kind = "search"

    distance: Member[Distance] = Member("-A", "EuclideanDistance", "The distance.", ("distance",))
    statistics = NoEffectFlag("-P")
    skip_identical = Flag("-S", "Ignore rows at distance 0.")

    def get_distance_settings(self, data: Instances) -> DistanceSettings:
        """Return the settings for the attributes of ``data``."""
        header, distance = data.header, self.distance

        def select_columns() -> Ints:
            names = header.names
            is_used = np.zeros(len(names), bool)
            is_used[resolve_range(distance.attributes, names, distance.invert)] = True
            if self.as_weka:
                is_used &= [attribute.kind != "date" for attribute in header.attributes]
            is_feature = np.arange(len(names)) != header.class_index
            return np.flatnonzero(is_used[is_feature]).astype(np.int32)

        # The key holds option values, because every fit has a new copy of this scheme.
        key = "distance", distance.attributes, distance.invert, self.as_weka, header.class_index
        columns = data.table.cache.get_or_compute(key, select_columns)
        return DistanceSettings(
            columns, distance.distance_kind, not distance.raw, self.skip_identical
        )
