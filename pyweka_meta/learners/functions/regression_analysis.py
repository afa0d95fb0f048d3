"""The table of standard errors that ``-additional-stats`` prints."""

from collections.abc import Sequence

import numpy as np

from pyweka_meta.data.arrays import Floats
from pyweka_meta.formatting.numbers import format_aligned, format_fixed


@np.errstate(divide="ignore", invalid="ignore")
def format_regression_analysis(
    names: Sequence[str],
    x: Floats,
    y: Floats,
    weights: Floats,
    coefficients: Floats,
    *,
    coefficient_decimals: int,
    decimals: int,
) -> str:
    """Return the standard errors, t statistics and goodness of fit of a weighted regression.

    Parameters
    ----------
    names : sequence of str
        The names of the columns of ``x``.
    x : ndarray of shape (rows, columns)
    y, weights : ndarray of shape (rows,)
    coefficients : ndarray of shape (columns + 1,)
        The intercept is last.
    coefficient_decimals, decimals : int
        The decimals of the coefficients, and of the statistics.
    """
    row_count, means = np.count_nonzero(weights), np.average(x, 0, weights)
    degrees_of_freedom = row_count - len(coefficients)
    residual_sum = weights @ (y - x @ coefficients[:-1] - coefficients[-1]) ** 2
    # Centered columns of norm 1 keep the pseudo-inverse accurate under any units.
    centered = (x - means) * np.sqrt(weights[:, None])
    norms = np.linalg.norm(centered, axis=0)
    inverse = np.linalg.pinv(centered / np.where(norms > 0, norms, 1)) / norms[:, None]
    intercept_factor = 1 / weights.sum() + np.sum((means @ inverse) ** 2)
    variance_factors = np.append(np.sum(inverse**2, 1), intercept_factor)
    standard_errors = np.sqrt(variance_factors * residual_sum / degrees_of_freedom)
    r_squared = 1 - residual_sum / (weights @ (y - np.average(y, 0, weights)) ** 2)
    adjusted_r_squared = f_statistic = np.nan
    if names and degrees_of_freedom:
        adjusted_r_squared = 1 - (1 - r_squared) * (row_count - 1) / degrees_of_freedom
        f_statistic = r_squared / len(names) / ((1 - r_squared) / degrees_of_freedom)

    width = 3 + max([8, *map(len, names)])
    lines = [f"{'Variable':{width}}  Coefficient     SE of Coef        t-Stat"]
    for name, value, error in zip([*names, "const"], coefficients, standard_errors, strict=True):
        cells = (
            format_aligned(value, 12, coefficient_decimals),
            format_aligned(error, 12, decimals),
            format_aligned(value / error, 12, decimals),
        )
        lines.append(name.ljust(width) + "   ".join(cells))
    lines += [
        f"\nDegrees of freedom = {degrees_of_freedom}",
        f"R^2 value = {format_fixed(r_squared, decimals)}",
        f"Adjusted R^2 = {format_fixed(adjusted_r_squared, 5)}",
        f"F-statistic = {format_fixed(f_statistic, decimals)}",
    ]
    return "\n\nRegression Analysis:\n\n" + "\n".join(lines)
