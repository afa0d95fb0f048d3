"""The density of a numeric class, given a distribution over its bins (Frank and Bouckaert, 2009)."""

from functools import cached_property
from statistics import NormalDist

import numpy as np

from pyweka_meta.core.model import DensityScores
from pyweka_meta.core.registry import as_scheme
from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sorting import sort_like_weka
from pyweka_meta.runtime.parallel import make_blocks
from pyweka_meta.serialization.stored import require_valid, stored

HISTOGRAM = "weka.estimators.UnivariateEqualFrequencyHistogramEstimator"
KERNEL = "weka.estimators.UnivariateKernelEstimator"
NORMAL = "weka.estimators.UnivariateNormalEstimator"
ESTIMATORS = (HISTOGRAM, KERNEL, NORMAL)

_GRID_STEPS = 1000
_REGION_MASS = 0.95
_REGION_Z = NormalDist().inv_cdf((1 + _REGION_MASS) / 2)
_MIN_BANDWIDTH = 1e-6
#: Beyond this many training values, a kernel estimate merges those that are close.
_MAX_KERNEL_CENTERS = 1000
_ROWS_PER_BLOCK = 256


def discretize_values(
    values: Floats, weights: Floats, bin_count: int, equal_frequency: bool
) -> tuple[tuple[str, ...], Ints]:
    """Return the labels that the Discretize filter gives ``values``, and each value's bin."""
    column = Instances([Attribute("value")], values[:, None], weights, class_index=None)
    options = f"-B {bin_count}{' -F' if equal_frequency else ''}"
    binned = as_scheme(f"unsupervised.attribute.Discretize {options}", ("filter",)).run(column)[1]
    return binned.attributes[0].labels, binned.features[:, 0].astype(np.int32)


def _compute_normal_log_density(offsets: Floats, std: Floats | float) -> Floats:
    return np.asarray(-0.5 * (offsets / std) ** 2 - np.log(std * np.sqrt(2 * np.pi)))


def _compute_kernel_log_density(
    points: Floats, centers: Floats, fractions: Floats, bandwidth: float
) -> Floats:
    is_used = fractions > 0
    logs = _compute_normal_log_density(points[:, None] - centers[is_used], bandwidth)
    peaks = logs.max(1)
    return np.asarray(peaks + np.log(np.exp(logs - peaks[:, None]) @ fractions[is_used]))


@stored("ConditionalDensity")
class ConditionalDensity:
    """Reweights the training values by the probabilities of their bins, and estimates a density.

    In the methods, ``probabilities`` has shape (rows, bins). Its rows sum to 1, and it is 0 for the
    bins without training weight.
    """

    values: Floats
    #: All positive.
    weights: Floats
    bins: Ints
    #: The number of histogram cells that was asked for.
    cell_count: int
    estimator: str

    def _average_by_bin(self, values: Floats, bin_count: int) -> Floats:
        """Return each bin's weighted mean of ``values``, and 0 for an empty bin."""
        return np.bincount(self.bins, values * self._fractions, bin_count).astype(float)

    @cached_property
    def _fractions(self) -> Floats:
        """Each value's fraction of its bin's weight."""
        return self.weights / np.bincount(self.bins, self.weights)[self.bins]

    @cached_property
    def _cells(self) -> tuple[Floats, Floats]:
        """The histogram's edges, and each bin's distribution over its cells."""
        _, cells = discretize_values(self.values, self.weights, self.cell_count, True)
        order = self.values.argsort()
        ordered, starts = self.values[order], np.flatnonzero(np.diff(cells[order])) + 1
        cuts = (ordered[starts - 1] + ordered[starts]) / 2
        masses = np.zeros((self.bins.max() + 1, len(cuts) + 1))
        np.add.at(masses, (self.bins, np.searchsorted(cuts, self.values)), self._fractions)
        return np.concatenate([ordered[:1], cuts, ordered[-1:]]), masses

    @cached_property
    def _kernel_centers(self) -> tuple[Floats, np.ndarray, Floats]:
        """The kernels' centers, their bins, and their fractions of those bins' weights."""
        if len(self.values) <= _MAX_KERNEL_CENTERS:
            return self.values, self.bins, self._fractions
        _, cells = discretize_values(self.values, self.weights, _MAX_KERNEL_CENTERS, True)
        keys, groups = np.unique([self.bins, cells], axis=1, return_inverse=True)
        fractions = np.bincount(groups, self._fractions).astype(float)
        return np.bincount(groups, self._fractions * self.values) / fractions, keys[0], fractions

    def _compute_moments(self, probabilities: Floats) -> tuple[Floats, Floats]:
        """Return each row's mean and standard deviation, in shape (rows, 1)."""
        bin_count = probabilities.shape[1]
        bin_means = self._average_by_bin(self.values, bin_count)
        bin_variances = self._average_by_bin((self.values - bin_means[self.bins]) ** 2, bin_count)
        means = (probabilities @ bin_means)[:, None]
        variances = np.sum(probabilities * (bin_variances + (bin_means - means) ** 2), 1)
        return means, np.maximum(np.sqrt(variances), _MIN_BANDWIDTH)[:, None]

    def _compute_bandwidths(self, probabilities: Floats) -> Floats:
        stds = self._compute_moments(probabilities)[1]
        return np.asarray(np.maximum(stds * self.weights.sum() ** -0.25, _MIN_BANDWIDTH))

    def _compute_log_densities(self, probabilities: Floats, points: Floats) -> Floats:
        """Evaluate each row's density at its row of ``points``."""
        low, high = self.values.min(), self.values.max()
        if self.estimator == NORMAL or low == high:
            means, stds = self._compute_moments(probabilities)
            return _compute_normal_log_density(points - means, stds)
        bandwidths = self._compute_bandwidths(probabilities)
        if self.estimator == KERNEL:
            centers, bins, fractions = self._kernel_centers
            rows = zip(points, probabilities[:, bins] * fractions, bandwidths[:, 0], strict=True)
            return np.array([_compute_kernel_log_density(x, centers, u, h) for x, u, h in rows])
        (edges, masses), total = self._cells, self.weights.sum()
        heights = probabilities[:, : len(masses)] @ masses * total / np.diff(edges)
        cells = np.searchsorted(edges[1:-1], points, "right")
        inside = np.take_along_axis(np.log(1 / (high - low) + heights), cells, 1)
        distances = np.maximum(low - points, points - high)
        outside = _compute_normal_log_density(distances, bandwidths)
        return np.asarray(np.where(distances > 0, outside, inside) - np.log(total + 2))

    def _integrate_on_grid(self, probabilities: Floats) -> tuple[Floats, Floats]:
        """Return each row's grid, and the mass of each of its steps by the trapezoid rule."""
        margins = _REGION_Z * self._compute_bandwidths(probabilities)
        step_sizes = (np.ptp(self.values) + 2 * margins) / _GRID_STEPS
        grid = self.values.min() - margins + np.arange(_GRID_STEPS + 1) * step_sizes
        densities = np.exp(self._compute_log_densities(probabilities, grid))
        return grid, (densities[:, :-1] + densities[:, 1:]) / 2 * step_sizes

    def compute_medians(self, probabilities: Floats) -> Floats:
        """Return the median of each row's density, in shape (rows, 1)."""
        medians = self._compute_moments(probabilities)[0]
        if self.estimator == NORMAL or np.ptp(self.values) == 0:
            return medians
        for block in make_blocks(len(probabilities), _ROWS_PER_BLOCK):
            grid, masses = self._integrate_on_grid(probabilities[block])
            steps = np.sum(masses.cumsum(1) < 0.5, 1, keepdims=True) + 1
            medians[block] = np.take_along_axis(grid, np.minimum(steps, _GRID_STEPS), 1)
        return medians

    def _score_regions(self, probabilities: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Return whether each row's 0.95 region holds its ``y``, and the region's length."""
        if self.estimator == NORMAL:
            means, stds = self._compute_moments(probabilities)
            is_covered = np.abs(y[:, None] - means) <= _REGION_Z * stds
            return is_covered[:, 0].astype(float), 2 * _REGION_Z * stds[:, 0]
        grid, masses = self._integrate_on_grid(probabilities)
        # The steps of a histogram cell tie, so the sort decides which of them are in the region.
        order = np.array([sort_like_weka(row)[::-1] for row in masses], int).reshape(masses.shape)
        sorted_masses = np.take_along_axis(masses, order, 1)
        is_in_region = np.zeros(masses.shape, bool)
        is_needed = sorted_masses.cumsum(1) - sorted_masses < _REGION_MASS
        np.put_along_axis(is_in_region, order, is_needed, 1)
        holds_y = (grid[:, :-1] <= y[:, None]) & (y[:, None] <= grid[:, 1:])
        lengths = is_in_region.sum(1) * (grid[:, 1] - grid[:, 0])
        return np.any(is_in_region & holds_y, 1).astype(float), lengths

    def score_values(self, probabilities: Floats, y: Floats) -> DensityScores:
        """Score each row's density at its actual class ``y``."""
        bin_weights = np.bincount(self.bins, self.weights, probabilities.shape[1])
        prior = (bin_weights / bin_weights.sum())[None]
        centers, bins, fractions = self._kernel_centers
        bandwidth = float(self._compute_bandwidths(prior)[0, 0])
        scores = np.empty((4, len(y)))
        for block in make_blocks(len(y), _ROWS_PER_BLOCK):
            scores[0, block] = self._compute_log_densities(probabilities[block], y[block, None])[
                :, 0
            ]
            scores[1, block] = _compute_kernel_log_density(
                y[block], centers, prior[0, bins] * fractions, bandwidth
            )
            scores[2:, block] = self._score_regions(probabilities[block], y[block])
        scores[3] /= np.ptp(self.values) or np.nan
        return DensityScores(*scores)

    def validate_fields(self) -> None:
        require_valid(self.estimator in ESTIMATORS, f"unknown density estimator {self.estimator}")
        require_valid(
            self.values.shape == self.weights.shape == self.bins.shape and self.weights.min() > 0,
            "a density needs one positive weight and one bin for each value",
        )
