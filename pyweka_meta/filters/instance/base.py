"""The base of the filters that select rows."""

from dataclasses import replace

from pyweka_meta.data.arrays import Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.filters.base import ColumnwiseTransform, Filter, Transform

#: For a filter that ignores row weights, so that FilteredClassifier resamples by them first.
UNWEIGHTED = replace(Filter.capabilities, weights=False)


class RowSelector(Filter):
    """Selects rows of the first batch, and leaves later batches unchanged."""

    changes_rows = True

    def select_rows(self, data: Instances) -> Ints:
        """Return the indices of the output rows."""
        raise NotImplementedError

    def filter_first_batch(self, data: Instances) -> tuple[Transform, Instances]:
        return ColumnwiseTransform(), data.take(self.select_rows(data))
