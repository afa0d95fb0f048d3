"""One command's training and testing."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter
from typing import Any

from pyweka_meta.core.learner import Learner
from pyweka_meta.core.model import Model
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.splitting import Fold
from pyweka_meta.evaluation.folds import evaluate_split
from pyweka_meta.evaluation.predictions import Predictions
from pyweka_meta.runtime.parallel import limit_jobs_by_size, map_parallel
from pyweka_meta.runtime.progress import report_progress


@dataclass(kw_only=True)
class EvaluationRun:
    """What to train and test, and after ``execute_tasks`` the results."""

    learner: Learner
    #: None if ``model`` was loaded.
    train: Instances | None
    test: Instances | None
    #: A single fold is a percentage split.
    folds: list[Fold]
    model: Model | None = None
    needs_model: bool = True
    tests_on_training_data: bool = True
    keeps_fold_texts: bool = False
    needs_densities: bool = False
    is_incremental: bool = False

    training_predictions: list[Predictions] = field(default_factory=list)
    test_predictions: list[Predictions] = field(default_factory=list)
    fold_texts: list[str] = field(default_factory=list)
    build_seconds: float = 0
    training_test_seconds: float = 0
    test_seconds: float = 0

    @property
    def predictions(self) -> list[Predictions]:
        """The held-out predictions, or without them those for the training data."""
        return self.test_predictions or self.training_predictions

    def get_model(self) -> Model:
        assert self.model is not None
        return self.model

    def execute_tasks(self) -> None:
        """Train the full model and the folds' models in parallel."""
        start = perf_counter()
        tasks: list[Callable[[], Any]] = [partial(self._evaluate_fold, fold) for fold in self.folds]
        if self.needs_model or self.tests_on_training_data or not tasks:
            tasks.insert(0, self._evaluate_full_model)
        if self.train is not None and len(self.folds) > 1:
            self.learner.precompute_shared(self.train)
        cell_count = sum(d.table.cell_count for d in (self.train, self.test) if d is not None)
        with limit_jobs_by_size(cell_count), report_progress(len(tasks), "fold") as advance:

            def run_task(task: Callable[[], Any]) -> Any:
                result = task()
                advance(1)
                return result

            results = map_parallel(run_task, tasks)
        if self.folds:
            self.test_seconds = perf_counter() - start
            fold_results = results[-len(self.folds) :]
            self.test_predictions = [predictions for predictions, _ in fold_results]
            self.fold_texts = [text for _, text in fold_results if text is not None]

    def _add_densities(self, predictions: Predictions, model: Model) -> Predictions:
        return predictions.with_densities(model) if self.needs_densities else predictions

    def _predict_timed(self, data: Instances) -> tuple[list[Predictions], float]:
        start, model = perf_counter(), self.get_model()
        predictions = self._add_densities(Predictions.from_model(model, data, self.train), model)
        return [predictions], perf_counter() - start

    def _evaluate_full_model(self) -> None:
        if self.train is not None:
            start, learner = perf_counter(), self.learner
            train = learner.train_incrementally if self.is_incremental else learner.train_model
            self.model = train(self.train)
            self.build_seconds = perf_counter() - start
            if self.tests_on_training_data:
                self.training_predictions, self.training_test_seconds = self._predict_timed(
                    self.train
                )
        if self.test is not None:
            self.test_predictions, self.test_seconds = self._predict_timed(self.test)

    def _evaluate_fold(self, fold: Fold) -> tuple[Predictions, str | None]:
        assert self.train is not None
        result = evaluate_split(
            self.learner, self.train.take(fold.train), self.train.take(fold.test)
        )
        text = result.model.format_text() if self.keeps_fold_texts else None
        return self._add_densities(result.predictions, result.model), text
