"""Significance tests of differences between schemes.

They use scipy.special alone, because scipy.stats takes a second to import.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy.special import chdtrc, ndtr, stdtr

from pyweka_meta.data.arrays import Floats

#: Scores whose relative difference is below this differ only by rounding.
_RELATIVE_TOLERANCE = 1e-11


class PairedTest(NamedTuple):
    """The result of a two-sided paired t-test."""

    p_value: float
    mean_difference: float

    def get_outcome(self, alpha: float) -> int:
        """Return the sign of the difference if it is significant at ``alpha``, and otherwise 0."""
        return int(np.sign(self.mean_difference)) if self.p_value <= alpha else 0


class Ranking(NamedTuple):
    """The result of Friedman's test."""

    average_ranks: Floats
    chi_square: float
    p_value: float
    #: Nemenyi's test separates two schemes whose average ranks differ by more than this.
    critical_difference: float


def subtract_scores(scores: Floats, other_scores: Floats) -> Floats:
    """Return ``scores - other_scores``, with 0 where they differ only by rounding."""
    with np.errstate(invalid="ignore"):
        differences = scores - other_scores
    is_tie = np.abs(differences) < _RELATIVE_TOLERANCE * np.abs(scores)
    return np.where(is_tie, 0.0, differences)


def run_paired_test(
    scores: Floats, base_scores: Floats, size_ratio: float = 0, as_weka: bool = False
) -> PairedTest:
    """Test whether the mean of ``scores - base_scores`` is zero.

    Parameters
    ----------
    scores, base_scores : ndarray of shape (folds,)
        Pairs with an undefined score are skipped.
    size_ratio : float
        Test rows divided by training rows, for the corrected resampled test (Nadeau and Bengio,
        2003). With 0 it is the plain test.
    as_weka : bool
        Whether a single pair can be significant.
    """
    differences = subtract_scores(scores, base_scores)
    differences = differences[np.isfinite(differences)]
    pair_count = len(differences)
    if not differences.any():
        return PairedTest(1.0, 0.0)
    mean = float(differences.mean())
    if pair_count == 1:
        return PairedTest(0.0 if as_weka else 1.0, mean)
    variance = differences.var(ddof=1)
    if variance == 0:
        return PairedTest(0.0, mean)
    statistic = mean / np.sqrt((1 / pair_count + size_ratio) * variance)
    return PairedTest(float(2 * stdtr(pair_count - 1, -abs(statistic))), mean)


def _compute_range_quantile(count: int, probability: float) -> float:
    """Return a quantile of the range of ``count`` standard normal values."""
    z, widths = np.linspace(-8, 8, 401), np.linspace(0, 12, 1201)
    density = count * np.exp(-z * z / 2) / np.sqrt(2 * np.pi) * (z[1] - z[0])
    cumulative = (ndtr(z) - ndtr(z - widths[:, None])) ** (count - 1) @ density
    return float(np.interp(probability, cumulative, widths))


def run_friedman_test(losses: Floats, alpha: float) -> Ranking:
    """Rank the schemes on each data set, and test whether their average ranks differ.

    Parameters
    ----------
    losses : ndarray of shape (datasets, schemes)
        Lower is better. Tied schemes get their mean rank, and the statistic is corrected for ties.
    alpha : float
        The significance level of the critical difference.
    """
    dataset_count, scheme_count = losses.shape
    differences = subtract_scores(losses[:, :, None], losses[:, None, :])
    ranks = np.sum(differences > 0, 2) + (np.sum(differences == 0, 2) + 1) / 2
    centered = ranks - (scheme_count + 1) / 2
    sum_of_squares = np.sum(centered**2)
    chi_square = 0.0
    if sum_of_squares:
        chi_square = (scheme_count - 1) * np.sum(centered.sum(0) ** 2) / sum_of_squares
    standard_error = np.sqrt(scheme_count * (scheme_count + 1) / (12 * dataset_count))
    return Ranking(
        average_ranks=ranks.mean(0),
        chi_square=chi_square,
        p_value=float(chdtrc(scheme_count - 1, chi_square)),
        critical_difference=_compute_range_quantile(scheme_count, 1 - alpha) * standard_error,
    )
