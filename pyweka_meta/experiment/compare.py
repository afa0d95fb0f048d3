"""Compares many schemes on many data sets."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from numbers import Integral
from typing import Any, Never

from pyweka_meta.data.class_column import ClassType
from pyweka_meta.evaluation.datasets import LoadOptions
from pyweka_meta.experiment.dataset_run import DatasetRun
from pyweka_meta.experiment.outer_folds import FoldPlan
from pyweka_meta.experiment.runners.task import Runner, RunnerLostError
from pyweka_meta.experiment.runners.threads import run_on_threads
from pyweka_meta.experiment.schemes import PAPER_SCHEMES, label_schemes
from pyweka_meta.experiment.sources import DataVariant, Source, find_sources
from pyweka_meta.experiment.study import Study
from pyweka_meta.io.input_file import PathLike
from pyweka_meta.metrics.base import as_metric
from pyweka_meta.runtime import parallel
from pyweka_meta.runtime.errors import InputError, format_suggestion
from pyweka_meta.runtime.progress import report_progress
lazy from pyweka_meta.experiment.result_store import ResultStore
lazy from pyweka_meta.experiment.runners.cluster import connect_cluster

#: Our names for the arguments of scikit-learn's functions.
_SKLEARN_ARGUMENTS = {
    "cv": "folds",
    "scoring": "metric",
    "n_jobs": "jobs",
    "pos_label": "positive",
    "random_state": "runs",
    "seed": "runs",
    "target": "class_attribute",
    "task": "class_type",
    "y": "class_attribute",
}


def compare(
    data: Any,
    schemes: Iterable[Any] | Mapping[str, Any] = PAPER_SCHEMES,
    *,
    metric: Any = None,
    positive: Any = None,
    runs: int | range | None = None,
    folds: Any = 10,
    groups: Any = None,
    time: Any = None,
    class_attribute: int | str | None = None,
    class_type: ClassType | None = None,
    ignore: str | Sequence[str | int] | None = None,
    header: bool = True,
    store: PathLike | None = None,
    scheduler: str | None = None,
    jobs: int | None = None,
    as_weka: bool = False,
    trees: bool = True,
    positive_class: int | None = None,
    show_progress: bool = True,
    **unsupported: Never,
) -> Study:
    """Cross-validate each scheme on each data set, with the same folds for every scheme.

    Each distinct fit happens once. A data set or scheme that fails is recorded in
    ``Study.failures``, and the others continue.

    Parameters
    ----------
    data : file, directory, ``"openml:ID"``, Instances or data frame
        Or a list of them, or a mapping from names to them. A frame includes its class column.
    schemes : list of estimators or specs, or a mapping from names to them
        A spec may be named, as in ``"tree=J48 -C 0.1"``. By default the ten schemes of the paper.
    metric : str, Metric or scikit-learn scorer, optional
        What the tables, tests and ranks compare. By default the error rate, or RMSE.
    positive : class label, optional
        The positive class of F1, AUC and average precision. By default the rarer of two.
    runs : int or range, optional
        Run r uses the seed r. By default 10, and 1 with ``time`` or custom folds.
    folds : int, scikit-learn splitter, or list of (train, test) indices
    groups, time : column or array of shape (rows,), optional
        No outer or inner fold splits a group, or trains on rows later than its test rows.
        A column given here is not a feature.
    class_attribute : int or str, optional
        A name, or an index from 0. By default the last column that has no other role.
    class_type : {"nominal", "numeric"}, optional
        Forces the type of the class.
    ignore : str or list, optional
        Columns to leave out.
    header : bool
        False for CSV files without a row of names.
    store : path, optional
        An SQLite file of results. Only what it lacks is computed.
    scheduler : str, optional
        The address of a Dask scheduler. By default the work runs on ``jobs`` threads.
    jobs : int, optional
    as_weka : bool
        Whether to give Weka's results even where they are wrong.
    trees : bool
        Whether to keep the data from which ``Study.to_html`` grows meta decision trees.
    positive_class : int, optional
        ``positive`` as an index from 0.
    show_progress : bool
        Whether a long study shows a progress bar on a terminal.

    Returns
    -------
    Study

    Examples
    --------
    >>> study = compare("data/iris.arff", ["J48", "ZeroR"], runs=1)
    >>> study.errors().round(2).tolist()
    [[4.0, 66.67]]
    """
    _reject_arguments(unsupported)
    _check_runner_arguments(store, scheduler, jobs)
    _check_positive_arguments(positive, positive_class)
    plan = FoldPlan.from_arguments(runs, folds)
    labeled_schemes = label_schemes(schemes, as_weka)
    study = Study(
        labeled_schemes, as_metric("error" if metric is None else metric).resolve_options()
    )
    learners = [scheme.learner for scheme in labeled_schemes]
    options = LoadOptions(
        class_attribute=class_attribute,
        class_type=class_type,
        ignore=ignore,
        groups=groups,
        time=time,
        header=header,
    ).adapt_to_schemes(learners if metric is None else [*learners, study.metric])
    sources = find_sources(data)
    with ExitStack() as stack:
        stack.enter_context(parallel.jobs(jobs))
        result_store = stack.enter_context(closing(ResultStore(store))) if store else None
        runner: Runner = run_on_threads
        if scheduler:
            runner = stack.enter_context(connect_cluster(scheduler, labeled_schemes))
        datasets = _load_sources(sources, options, study)
        if metric is None:
            datasets = _choose_default_metric(datasets, study)
        advance_progress = None
        for source, variant in datasets:
            try:
                run = DatasetRun(study, variant, plan, positive, positive_class)
            except InputError as error:
                if (failure := f"{source.location}: {error}") not in study.failures:
                    study.failures.append(failure)
                continue
            if advance_progress is None:
                total = len(sources) * run.fold_count
                advance_progress = stack.enter_context(
                    report_progress(total, "fold", show_progress)
                )
            try:
                run.evaluate_schemes(source.name, runner, result_store, advance_progress)
            except RunnerLostError as error:
                study.failures.append(f"{error}, so {source.name} and later data sets did not run")
                break
            if trees:
                study.store_tree_data(source.name, variant.schemes, run.data)
    return study


def _reject_arguments(names: Iterable[str]) -> None:
    if (name := next(iter(names), None)) is not None:
        hint = format_suggestion(name, compare.__kwdefaults__ or ())
        if name in _SKLEARN_ARGUMENTS:
            hint = f"; use {_SKLEARN_ARGUMENTS[name]}"
        raise InputError(f"compare has no argument {name}{hint}")


def _check_runner_arguments(store: Any, scheduler: Any, jobs: Any) -> None:
    if store is not None and not (isinstance(store, str | os.PathLike) and os.fspath(store)):
        raise InputError(f"store must be the path of a file, got {store!r}")
    if scheduler is not None and not (isinstance(scheduler, str) and scheduler):
        raise InputError(f"scheduler must be the address of a Dask scheduler, got {scheduler!r}")
    if jobs is not None and not isinstance(jobs, Integral):
        raise InputError(f"jobs must be an integer, got {jobs!r}")


def _check_positive_arguments(positive: Any, positive_class: Any) -> None:
    if positive_class is None:
        return
    if positive is not None:
        raise InputError("positive and positive_class both name the positive class; give one")
    if not isinstance(positive_class, Integral):
        raise InputError(
            f"positive_class must be an index from 0, got {positive_class!r}; "
            "give a label as positive"
        )


type _Datasets = Iterator[tuple[Source, DataVariant]]


def _load_sources(sources: Iterable[Source], options: LoadOptions, study: Study) -> _Datasets:
    for source in sources:
        try:
            variants = source.load_variants(options, study.labeled_schemes)
        except InputError as error:
            study.failures.append(str(error))
        else:
            yield from ((source, variant) for variant in variants)


def _choose_default_metric(datasets: _Datasets, study: Study) -> _Datasets:
    """Yield ``datasets``, having set the study's metric to RMSE if none has a nominal class."""
    loaded: deque[tuple[Source, DataVariant]] = deque()
    for dataset in datasets:
        loaded.append(dataset)
        if dataset[1].data.class_count:
            break
    else:
        study.metric = as_metric("rmse").resolve_options()
    while loaded:
        yield loaded.popleft()
    yield from datasets
