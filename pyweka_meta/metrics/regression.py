"""Metrics for a numeric class. An unclassified row counts as a prediction of the mean."""

import numpy as np

from pyweka_meta.core.capabilities import NUMERIC_TARGET, Capabilities
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.metrics.base import Metric


def _compute_residuals(data: Instances, predictions: Floats) -> Floats:
    values = predictions[:, 0]
    if np.isnan(values).any():
        values = np.where(np.isnan(values), np.average(data.y, weights=data.weights), values)
    return values - data.y


@register_scheme("pyweka_meta.metrics.mse")
class MeanSquaredError(Metric):
    """The mean squared error."""

    title = "MSE"
    capabilities = Capabilities(targets=NUMERIC_TARGET)

    def compute_row_losses(self, data: Instances, predictions: Floats) -> Floats:
        return _compute_residuals(data, predictions) ** 2


@register_scheme("pyweka_meta.metrics.rmse")
class RootMeanSquaredError(MeanSquaredError):
    """The root of the mean squared error."""

    title = "RMSE"

    def score_rows(self, data: Instances, predictions: Floats) -> float:
        return float(np.sqrt(super().score_rows(data, predictions)))


@register_scheme("pyweka_meta.metrics.r2")
class RSquared(MeanSquaredError):
    """One minus the mean squared error divided by the variance of the actual values."""

    title = "R²"
    bigger_is_better = True

    def score_rows(self, data: Instances, predictions: Floats) -> float:
        if np.ptp(data.y) == 0:
            return np.nan
        mean = np.average(data.y, weights=data.weights)
        variance = np.average((data.y - mean) ** 2, weights=data.weights)
        return float(1 - super().score_rows(data, predictions) / variance)


@register_scheme("pyweka_meta.metrics.mae")
class MeanAbsoluteError(Metric):
    """The mean absolute error."""

    title = "MAE"
    capabilities = Capabilities(targets=NUMERIC_TARGET)

    def compute_row_losses(self, data: Instances, predictions: Floats) -> Floats:
        return np.abs(_compute_residuals(data, predictions))
