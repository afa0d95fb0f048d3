"""Calibrates one learner's class probabilities on its out-of-fold predictions."""

import numpy as np

from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.meta.combiners.logit import compute_logit_terms
from pyweka_meta.meta.combiners.shrunk_softmax import fit_shrunk_softmax, predict_softmax
from pyweka_meta.serialization.stored import stored

_MAX_CROSS_TERMS = 250


def _compute_terms(distributions: Floats) -> Floats:
    """Return Logit's terms, and a logarithm that also separates very small probabilities."""
    tail = np.log(distributions.T + 1e-6)[:, :, None] / 10
    return np.concatenate([compute_logit_terms(distributions[:, None]), tail], 2)


@stored("Calibrator")
class Calibrator:
    """Maps a learner's distributions, of shape (rows, classes), to calibrated ones."""

    center: Floats
    has_cross_terms: bool
    coefficients: Floats
    #: The weight of the uniform distribution in the result, which is that of one training row.
    smoothing: float

    def calibrate_distributions(self, distributions: Floats) -> Floats:
        terms = _compute_terms(distributions)
        probabilities = predict_softmax(terms, self.center, self.has_cross_terms, self.coefficients)
        uniform = 1 / int(distributions.shape[1])
        return probabilities * (1 - self.smoothing) + uniform * self.smoothing


def fit_calibrators(distributions: Floats, data: Instances) -> tuple[Calibrator, ...]:
    """Fit one calibrator for each learner in ``distributions``, of shape (rows, learners, classes).

    The result is empty if ``data`` has no weight, or too many classes for the fit.
    """
    calibrators = []
    smoothing = 1 / (1 + int(np.count_nonzero(data.weights)))
    for outputs in distributions.swapaxes(0, 1):
        fit = fit_shrunk_softmax(_compute_terms(outputs), data, _MAX_CROSS_TERMS)
        if fit is None:
            return ()
        calibrators.append(Calibrator(fit.center, fit.has_cross_terms, fit.coefficients, smoothing))
    return tuple(calibrators)
