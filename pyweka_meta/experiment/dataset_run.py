"""Evaluates a study's schemes on one data set, computing only what the store lacks."""

from collections.abc import Callable

import numpy as np

from pyweka_meta.data.source import describe_source
from pyweka_meta.experiment.outer_folds import FoldId, FoldPlan
from pyweka_meta.experiment.results import DatasetInfo, StudyResults
from pyweka_meta.experiment.runners.task import Outcomes, Runner, Task
from pyweka_meta.experiment.scoring import FoldScorer, find_positive_index, is_mean_of_rows
from pyweka_meta.experiment.sources import DataVariant
from pyweka_meta.experiment.store_keys import compute_data_key, compute_scheme_key
from pyweka_meta.experiment.weka.columns import FoldResult
from pyweka_meta.runtime.errors import InputError
lazy from pyweka_meta.experiment.result_store import ResultStore


class DatasetRun:
    """The folds and the metric of one data set. Creating it raises if either does not apply."""

    def __init__(
        self,
        study: StudyResults,
        variant: DataVariant,
        plan: FoldPlan,
        positive_label: object,
        positive_index: int | None,
    ) -> None:
        self._study = study
        self._schemes, data = variant
        self._is_custom = plan.is_custom
        positive_index = find_positive_index(data, positive_label, positive_index)
        self._scorer = FoldScorer.from_data(study.metric, data, positive_index)
        self.data, self._folds = plan.make_folds(data)
        self._summary = plan.summarize_folds(self.data, self._folds)
        self.fold_count = len(self._folds)
        if self._summary.test_row_counts.max() == 1 and not is_mean_of_rows(study.metric):
            alternatives = "error or log-loss" if data.class_count else "mse or mae"
            raise InputError(
                f"the metric {study.metric.name} needs more than one test row in a fold; "
                f"use fewer folds, or the metric {alternatives}"
            )
        self._results: dict[str, dict[FoldId, FoldResult]] = {s.label: {} for s in self._schemes}
        self._failures: dict[str, dict[FoldId, str]] = {s.label: {} for s in self._schemes}

    def evaluate_schemes(
        self,
        name: str,
        runner: Runner,
        store: ResultStore | None,
        advance_progress: Callable[[int], None],
    ) -> None:
        """Add the results and failures of the data set ``name`` to the study."""
        save_fold = self._read_store(store) if store else None

        def record_outcomes(task: Task, outcomes: Outcomes) -> None:
            for label, outcome in outcomes.items():
                if isinstance(outcome, str):
                    self._failures[label][task.fold_id] = outcome
                else:
                    # A stored result keeps its columns, and gains those that it lacked.
                    stored = self._results[label].get(task.fold_id, {})
                    self._results[label][task.fold_id] = outcome | stored
            if save_fold:
                save_fold(task.fold_id, [s for s in outcomes if not isinstance(outcomes[s], str)])
            advance_progress(1)

        tasks = [task for task in map(self._make_task, self._folds) if task.learners]
        advance_progress(self.fold_count - len(tasks))
        runner(self.data, tasks, record_outcomes)
        self._study.computed += sum(len(task.learners) for task in tasks)
        self._add_to_study(name)

    def _read_store(self, store: ResultStore) -> Callable[[FoldId, list[str]], None]:
        """Load the stored results, and return a function that stores some schemes' on one fold."""
        custom_folds = self._folds.values() if self._is_custom else ()
        data_key = compute_data_key(self.data, self._scorer.column_class, custom_folds)
        folds_per_run = max(fold_id.fold for fold_id in self._folds) + 1
        source_types = describe_source(self.data)
        scheme_keys = {
            label: compute_scheme_key(learner, source_types) for label, learner, _ in self._schemes
        }
        for label, key in scheme_keys.items():
            self._results[label] = store.read_results(data_key, key, folds_per_run)

        def save_fold(fold_id: FoldId, labels: list[str]) -> None:
            results = {scheme_keys[label]: self._results[label][fold_id] for label in labels}
            store.write_results(data_key, folds_per_run, fold_id, results)

        return save_fold

    def _read_score(self, label: str, fold_id: FoldId) -> float | None:
        result = self._results[label].get(fold_id)
        return None if result is None else self._scorer.read_score(result)

    def _make_task(self, fold_id: FoldId) -> Task:
        learners = {
            label: learner
            for label, learner, _ in self._schemes
            if self._read_score(label, fold_id) is None
        }
        return Task(fold_id, self._folds[fold_id], learners, self._scorer)

    def _add_to_study(self, name: str) -> None:
        study, class_index = self._study, self._scorer.metric_class
        positive_label = None if class_index is None else self.data.header.classes[class_index]
        study.dataset_info[name] = DatasetInfo(self.data.relation, self._summary, positive_label)
        for label, failures in self._failures.items():
            if failures:
                study.failures.append(f"{name}, {label}: {failures[min(failures)]}")
                continue
            scores = np.array([self._read_score(label, fold_id) for fold_id in self._folds], float)
            if np.isnan(scores).all():
                study.failures.append(
                    f"{name}, {label}: the metric {study.metric.name} is undefined in every fold"
                )
            results = [self._results[label][fold_id] for fold_id in self._folds]
            study.add_results(name, label, results, scores)
