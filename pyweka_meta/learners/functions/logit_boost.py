"""Linear logistic models fitted by LogitBoost, which SimpleLogistic and LMT share.

A model is an array ``lines`` of shape (2, classes, columns): the summed intercepts and slopes.
"""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from pyweka_meta.core.options import Flag, Number
from pyweka_meta.data.arrays import TOLERANCE, Floats, Ints, normalize_rows, sum_sequentially
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.splitting import get_fold, make_inner_folds, stratify_indices
from pyweka_meta.filters.encoding import FeatureEncoding
from pyweka_meta.formatting.numbers import format_aligned
from pyweka_meta.kernels.logit_boost import LogitBooster
from pyweka_meta.serialization.stored import require_valid

FOLD_COUNT = 5
#: Stands in for the frequency 0, which no finite intercept gives.
_MIN_FREQUENCY = 1e-12
#: A column whose relative standard deviation is below this varies only by rounding.
_MIN_SPREAD = 1e-12
_NO_ROWS = np.empty(0, np.int32)


class Criterion(IntEnum):
    """A loss that chooses the number of iterations. The values are those of the kernel."""

    ERROR_RATE = 0
    ABSOLUTE_ERROR = 1
    AIC = 2
    UNWEIGHTED_AIC = 3


class BoostingProblem:
    """Labeled ``data`` with its numeric ``matrix``. Arguments named ``rows`` index both.

    Parameters
    ----------
    data : Instances
    matrix : ndarray of shape (rows, columns)
    trimming : float
        The fraction of the working weight that each regression may leave out.
    max_iterations, max_stale_iterations : int
        The limits of a search for the number of iterations.
    as_weka : bool
        Whether a column that varies only by rounding may be fitted.
    """

    def __init__(
        self,
        data: Instances,
        matrix: Floats,
        *,
        trimming: float,
        max_iterations: int,
        max_stale_iterations: int,
        as_weka: bool,
    ) -> None:
        self._min_spread = 0.0 if as_weka else _MIN_SPREAD
        self.data, self.matrix = data, np.ascontiguousarray(matrix)
        self.all_rows = np.arange(len(data), dtype=np.int32)
        self._labels, self._trimming = data.class_indices, trimming
        self._max_iterations, self._max_stale_iterations = max_iterations, max_stale_iterations

    def make_zero_lines(self) -> Floats:
        return np.zeros((2, self.data.class_count, self.matrix.shape[1]))

    def make_frequency_lines(self, rows: Ints) -> Floats:
        """Return the model that predicts the class frequencies of ``rows``."""
        lines, class_count = self.make_zero_lines(), self.data.class_count
        frequencies = normalize_rows(self.data.take(rows).sum_class_weights())
        logs = np.log(np.maximum(frequencies, _MIN_FREQUENCY))
        lines[0, :, 0] = (logs - logs.mean()) * class_count / max(class_count - 1, 1)
        return lines

    def make_booster(self, lines: Floats, rows: Ints, held_out: Ints = _NO_ROWS) -> LogitBooster:
        """Return a booster that trains on ``rows`` and updates ``lines`` in place."""
        both = np.concatenate([rows, held_out])
        return LogitBooster(
            self.matrix,
            self._labels,
            self.data.weights,
            both,
            len(rows),
            lines,
            self._trimming,
            self._min_spread,
        )

    def split_folds(self, rows: Ints) -> list[tuple[Ints, Ints]]:
        """Return up to ``FOLD_COUNT`` stratified (training, test) pairs, without a shuffle."""
        fold_count = min(FOLD_COUNT, len(rows))
        if fold_count < 2:
            return []
        if self.data.groups is not None or self.data.times is not None:
            folds = make_inner_folds(self.data.take(rows), fold_count, 1)
            return [(rows[train], rows[test]) for train, test in folds]
        order = stratify_indices(self.data, rows, fold_count)
        return [get_fold(order, fold_count, index) for index in range(fold_count)]

    def choose_iterations(
        self, lines: Floats, rows: Ints, criterion: Criterion, cross_validate: bool
    ) -> int:
        """Return the number of iterations from ``lines`` that minimizes ``criterion`` on ``rows``."""
        totals = np.zeros(self._max_iterations + 1)
        is_aic = criterion >= Criterion.AIC
        folds = self.split_folds(rows) if cross_validate and not is_aic else [(rows, _NO_ROWS)]
        for train, test in folds:
            booster = self.make_booster(lines.copy(), train, test)
            count, best = booster.run_with_early_stopping(
                criterion, totals, self._max_stale_iterations
            )
            if is_aic:
                return best
            totals = totals[: count + 1]
        return int(totals.argmin())


def select_criterion(use_aic: bool, use_absolute_error: bool, as_weka: bool) -> Criterion:
    if use_aic:
        return Criterion.UNWEIGHTED_AIC if as_weka else Criterion.AIC
    return Criterion.ABSOLUTE_ERROR if use_absolute_error else Criterion.ERROR_RATE


def make_aic_option() -> Flag:
    return Flag("-A", "Choose the number of iterations by AIC, instead of by an error.")


def make_absolute_error_option() -> Flag:
    return Flag("-P", "Choose the number of iterations by mean absolute error, not error rate.")


def make_trimming_option() -> Number:
    text = "Fit each regression without the lightest rows, up to this fraction of the weight."
    return Number("-W", 0.0, text, low=0, high=1)


def predict_probabilities(lines: Floats, matrix: Floats, rows: Ints) -> Floats:
    """Return the class probabilities of ``matrix[rows]``, with shape (rows, classes)."""
    labels, weights = np.zeros(len(matrix), np.int32), np.empty(len(matrix))
    return LogitBooster(matrix, labels, weights, rows, 0, lines, 0, 0).compute_probabilities()


def compute_coefficients(lines: Floats) -> tuple[Floats, Floats]:
    """Return the printed intercepts, of shape (classes,), and slopes, of shape (classes, columns)."""
    class_count = lines.shape[1]
    factor = (class_count - 1) / class_count
    return sum_sequentially(lines[0], 1) * factor, lines[1] * factor


def format_lines(lines: Floats, classes: Sequence[str], names: Sequence[str], decimals: int) -> str:
    """Return each class's linear function of the columns ``names``."""
    parts = []
    for label, intercept, slopes in zip(classes, *compute_coefficients(lines), strict=True):
        parts.append(f"\nClass {label} :\n{format_aligned(intercept, decimals + 2, decimals)} + \n")
        terms = [
            f"[{names[j]}] * {format_aligned(slopes[j], decimals + 2, decimals)}"
            for j in np.flatnonzero(np.abs(slopes) >= TOLERANCE).tolist()
        ]
        if terms:
            parts.append(" +\n".join(terms) + "\n")
    return "".join(parts)


def validate_lines(shape: tuple[int, ...], class_count: int, encoding: FeatureEncoding) -> None:
    """Check the ``shape`` of a loaded model, which the kernel relies on."""
    require_valid(
        class_count and shape == (2, class_count, len(encoding.sources)),
        "lines must have shape (2, classes, columns)",
    )
