"""The fold loop, which evaluation, studies, stacking and searches share."""

from collections.abc import Callable, Iterable, Sequence
from time import perf_counter
from typing import NamedTuple

import numpy as np

from pyweka_meta.core.learner import Learner
from pyweka_meta.core.model import Model
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.splitting import Fold
from pyweka_meta.evaluation.predictions import Predictions
from pyweka_meta.runtime.parallel import map_parallel


class SplitResult(NamedTuple):
    """A model, its predictions for the test rows, and the time that each took."""

    model: Model
    predictions: Predictions
    train_seconds: float
    test_seconds: float


def evaluate_split(
    learner: Learner, train: Instances, test: Instances, clock: Callable[[], float] = perf_counter
) -> SplitResult:
    """Train ``learner`` on ``train`` and predict ``test``."""
    start = clock()
    model = learner.train_model(train)
    trained = clock()
    predictions = Predictions.from_model(model, test, train)
    return SplitResult(model, predictions, trained - start, clock() - trained)


def map_folds[R](
    function: Callable[[Instances, Instances], R],
    data: Instances,
    folds: Sequence[Fold],
    learners: Iterable[Learner] = (),
) -> list[R]:
    """Return ``function(train, test)`` for each fold, computed in parallel.

    ``learners`` are those that ``function`` trains. They precompute what their fits share.
    """
    for learner in learners:
        learner.precompute_shared(data)
    return map_parallel(lambda fold: function(data.take(fold.train), data.take(fold.test)), folds)


def predict_out_of_fold(
    learners: Sequence[Learner], data: Instances, folds: Sequence[Fold]
) -> tuple[Instances, Floats]:
    """Cross-validate each learner.

    Returns
    -------
    rows : Instances
        The rows of the test folds, in fold order.
    predictions : ndarray of shape (rows, learners, outputs)
    """

    def predict_fold(train: Instances, test: Instances) -> Floats:
        return np.stack([learner.train_model(train).predict(test) for learner in learners], 1)

    predictions = np.concatenate(map_folds(predict_fold, data, folds, learners))
    return data.take(np.concatenate([fold.test for fold in folds])), predictions
