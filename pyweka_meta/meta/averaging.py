"""The mean prediction of many models, as bagging and committees use it."""

from collections.abc import Sequence

import numpy as np

from pyweka_meta.core.model import Model
from pyweka_meta.data.arrays import Floats, normalize_rows
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.runtime.parallel import stream_parallel

_MODELS_PER_BATCH = 8
_MIN_PARALLEL_ROWS = 2000


class PredictionAverager:
    """Accumulates predictions, leaving out those that are unclassified."""

    def __init__(self, header: Header, row_count: int) -> None:
        self._is_nominal = header.class_attribute.is_nominal
        self._totals = np.zeros((row_count, len(header.classes) or 1))
        self._counts = np.zeros((row_count, 1))

    def add_predictions(self, predictions: Floats, rows: np.ndarray | slice = slice(None)) -> None:
        """Add one model's predictions for the distinct ``rows``."""
        if self._is_nominal:
            self._totals[rows] += predictions
        else:
            is_predicted = ~np.isnan(predictions)
            self._totals[rows] += np.where(is_predicted, predictions, 0)
            self._counts[rows] += is_predicted

    def compute_mean(self) -> Floats:
        """Return the mean predictions. A row without any is unclassified."""
        if self._is_nominal:
            return normalize_rows(self._totals)
        return self._totals / np.where(self._counts > 0, self._counts, np.nan)


def average_predictions(members: Sequence[Model], header: Header, data: Instances) -> Floats:
    """Return the mean of the members' predictions, in memory that is independent of their count.

    Parameters
    ----------
    members : sequence of Model
    header : Header
        The training header, which gives the kind of class.
    data : Instances

    Returns
    -------
    ndarray of shape (rows, classes), or (rows, 1) for a numeric class
    """
    averager = PredictionAverager(header, len(data))
    for predictions in stream_parallel(
        lambda member: member.predict(data),
        members,
        _MODELS_PER_BATCH,
        len(data) > _MIN_PARALLEL_ROWS,
    ):
        averager.add_predictions(predictions)
    return averager.compute_mean()
