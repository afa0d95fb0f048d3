"""The search that CVParameterSelection, GridSearch and IterativeClassifierOptimizer share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
lazy import pandas

from pyweka_meta.core.candidates import CandidateGroups
from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, ANY_TARGET, Capabilities
from pyweka_meta.core.learner import Learner
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.splitting import Fold
from pyweka_meta.evaluation.folds import evaluate_split, map_folds
from pyweka_meta.evaluation.predictions import Predictions
from pyweka_meta.meta.search.criteria import Criterion
from pyweka_meta.meta.wrapper import DelegatingModel, Wrapper
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.parallel import make_blocks, map_parallel
from pyweka_meta.serialization.stored import require_valid, stored
lazy from pyweka_meta.learners.external.specs import parse_literal

MAX_CANDIDATES = 100_000
#: The number of predicted values that a search holds at once.
_MAX_BATCH_VALUES = 2**25


@stored("SearchResults")
class SearchResults:
    """The candidates that a search scored, in the order in which it did."""

    parameter_names: tuple[str, ...]
    #: By candidate and parameter, as written in an option string.
    parameter_values: tuple[tuple[str, ...], ...]
    fold_counts: tuple[int, ...]
    metric_title: str
    scores: Floats
    best_index: int

    def validate_fields(self) -> None:
        count = len(self.parameter_values)
        require_valid(self.scores.shape == (count,) == (len(self.fold_counts),), "bad scores")
        require_valid(self.best_index in range(count), "bad best index")


@stored("Searched")
class SearchModel(DelegatingModel):
    """The winning candidate, trained on all rows."""

    results: SearchResults
    summary: str | None = None
    measures: tuple[tuple[str, float], ...] = ()

    def get_measures(self) -> dict[str, float]:
        return dict(self.measures)

    def format_summary(self) -> str | None:
        return self.summary


class Search(Wrapper):
    """The base class of schemes that score candidates on inner folds and train the best.

    Attributes
    ----------
    results_ : pandas.DataFrame
        One row for each scored candidate: its parameters, ``folds``, its score under the metric's
        title, and ``selected``.
    best_params_ : dict
        The selected value of each parameter.
    best_score_ : float
        The selected candidate's inner score. It is optimistic, since it was the best of many.
    """

    capabilities = Capabilities(targets=ANY_TARGET, attribute_kinds=ANY_ATTRIBUTE, weights=False)

    def _get_results(self) -> SearchResults:
        model = self.get_fitted_model()
        assert isinstance(model, SearchModel)
        return model.results

    @property
    def results_(self) -> pandas.DataFrame:
        results = self._get_results()
        rows = [
            [*map(parse_literal, values), fold_count, score, index == results.best_index]
            for index, (values, fold_count, score) in enumerate(
                zip(results.parameter_values, results.fold_counts, results.scores, strict=True)
            )
        ]
        columns = [*results.parameter_names, "folds", results.metric_title, "selected"]
        return pandas.DataFrame(rows, columns=columns)

    @property
    def best_params_(self) -> dict[str, Any]:
        results = self._get_results()
        values = map(parse_literal, results.parameter_values[results.best_index])
        return dict(zip(results.parameter_names, values, strict=True))

    @property
    def best_score_(self) -> float:
        results = self._get_results()
        return float(results.scores[results.best_index])


def check_candidate_count(count: float, owner: str) -> None:
    """Reject a grid with more than ``MAX_CANDIDATES`` points."""
    if count > MAX_CANDIDATES:
        raise InputError(f"{owner}: the grid may have {MAX_CANDIDATES} points, got {count:.6g}")


def score_candidates(
    learners: Sequence[Learner], data: Instances, folds: Sequence[Fold], criterion: Criterion
) -> Floats:
    """Return each learner's score on its predictions pooled over ``folds``.

    All learners see the same fold objects, so they share each fold's sorted columns and neighbors.
    Those that differ only in ``variant_options`` also share one fit.
    """
    value_count = sum(len(fold.test) for fold in folds) * max(data.class_count, 1)
    batches = make_blocks(len(learners), max(_MAX_BATCH_VALUES // value_count, 1))
    scores = [_score_batch(learners[batch], data, folds, criterion) for batch in batches]
    return np.concatenate([np.empty(0), *scores])


def _score_batch(
    learners: Sequence[Learner], data: Instances, folds: Sequence[Fold], criterion: Criterion
) -> list[float]:
    candidates = CandidateGroups(learners)

    def predict_fold(train: Instances, test: Instances) -> list[Predictions]:
        if not learners[0].variant_options:
            # There is no work to share, and a model can apply a decision rule of its own.
            return map_parallel(lambda c: evaluate_split(c, train, test).predictions, learners)
        arrays = candidates.predict(train, test)
        first = Predictions.from_split(test, arrays[0], train)
        return [first._replace(distributions=array) for array in arrays]

    representatives = [learners[group[-1]] for group in candidates.groups]
    parts_by_fold = map_folds(predict_fold, data, folds, representatives)
    return [criterion.compute_score(parts) for parts in zip(*parts_by_fold, strict=True)]
