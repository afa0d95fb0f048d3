"""A learner's command line: train or load a model, evaluate it, and print Weka's report."""

import sys
import warnings
from collections.abc import Callable
from functools import cached_property
from typing import cast

import numpy as np

from pyweka_meta.cli.general_options import GeneralOptions
from pyweka_meta.core.member_options import Wrapped
from pyweka_meta.core.registry import as_scheme
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.class_column import ClassType
from pyweka_meta.data.diagnostics import warn_about_identifiers
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.ranges import find_range_names
from pyweka_meta.data.splitting import Fold, make_folds, split_by_percentage
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.estimator.validation import check_trainable
from pyweka_meta.evaluation.predictions import Predictions
from pyweka_meta.evaluation.run import EvaluationRun
from pyweka_meta.evaluation.run_report import (
    describe_test_set,
    format_evaluation_sections,
    format_model_section,
)
from pyweka_meta.evaluation.statistics import ClassificationStatistics, compute_statistics
from pyweka_meta.evaluation.weka_report import ReportOptions, format_cost_matrix, format_margins
from pyweka_meta.io.atomic_write import check_outputs, write_text
from pyweka_meta.io.formats import is_csv
from pyweka_meta.io.loading import load
from pyweka_meta.metrics.base import Metric, MetricOption
from pyweka_meta.metrics.cost_matrix import load_cost_matrix
from pyweka_meta.runtime.errors import InputError, format_suggestion
from pyweka_meta.runtime.parallel import jobs
from pyweka_meta.serialization.trust import trust_definitions
lazy from pyweka_meta.cli.listed_columns import read_listed_cells, resolve_listed_positions
lazy from pyweka_meta.estimator.privacy import holds_training_rows
lazy from pyweka_meta.estimator.saving import check_savable, load_model, save_model
lazy from pyweka_meta.evaluation.plots import save_overview
lazy from pyweka_meta.evaluation.prediction_output import PredictionOutput
lazy from pyweka_meta.io.csv.writer import check_fits_csv
lazy from pyweka_meta.io.saving import save_table
lazy from pyweka_meta.meta.stacking.base import Stacking
lazy from pyweka_meta.plotting.figure import get_image_format
lazy from pyweka_meta.plotting.graphviz import format_dot


class Command(GeneralOptions):
    @cached_property
    def prediction_output(self) -> PredictionOutput | None:
        output: PredictionOutput
        if self.listing is not None:
            output = as_scheme(self.listing, ("listing",))
        elif self.shown_attributes is not None:
            output = as_scheme("PlainText", ("listing",))
            output.set_params(attributes=self.shown_attributes, distribution=self.distribution)
        else:
            return None
        resolved: PredictionOutput = output.resolve_options(self.as_weka)
        return resolved

    def run(self, scheme: BaseEstimator, option_tokens: list[str]) -> int:
        """Run ``scheme``, whose own options were typed as ``option_tokens``."""
        scheme = scheme.resolve_options(self.as_weka)
        self._check_outputs(scheme)
        self._warn_about_unused_options()
        with jobs(self.jobs), trust_definitions(self.trusted):
            if self.load_file:
                scheme, data = self._load_estimator(self.load_file, scheme, option_tokens), None
                header = scheme.model_.header
            else:
                if self.save_file:
                    check_savable(scheme)
                data = self._load_training_data(scheme)
                header = data.header
            self._check_class_options(header)
            report_options = self._make_report_options(header)
            run = self._plan_run(scheme, data, header)
            metric = self._bind_reported_metric(scheme, run)
            cells = self._prepare_listing(header, run)
            run.needs_densities = report_options.needs_densities
            run.execute_tasks()
            output = self.prediction_output
            listing = "".join(output.iter_lines(run.predictions, cells)) if output else ""
            text = self._format_output(run, report_options, metric, listing, option_tokens)
            errors = self._write_files(scheme, run, listing, cells)
        sys.stdout.write(text + "\n")
        if errors:
            raise InputError("; ".join(errors))
        return 0

    def _check_outputs(self, scheme: BaseEstimator) -> None:
        schemes = [self, scheme, *filter(None, [self.prediction_output])]
        documents = [self.save_file, self.plot_file]
        outputs = [path for item in schemes for path in item.get_output_files()]
        for path in filter(None, documents):
            outputs.remove(path)
        inputs = [path for item in schemes for path in item.get_input_files()]
        check_outputs(outputs, inputs, documents=documents)
        if self.meta_file and not isinstance(scheme, Stacking):
            raise InputError(f"-meta-file needs a stacking scheme, got {scheme.name}")
        if self.plot_file:
            get_image_format(self.plot_file)

    def _warn_about_unused_options(self) -> None:
        if self.test_file and self.folds:
            warnings.warn("-x has no effect with -T", stacklevel=1)
        if self.graph + self.margins + (self.prediction_output is not None) > 1:
            warnings.warn(
                "only one is printed: -g, or else the predictions, or else -r", stacklevel=1
            )
        if self.listing is not None and self.shown_attributes is not None:
            warnings.warn("-p has no effect outside the quotes of -classifications", stacklevel=1)

    def _load_estimator(
        self, path: str, scheme: BaseEstimator, option_tokens: list[str]
    ) -> BaseEstimator:
        loaded = load_model(path, self.trusted)
        if option_tokens:
            raise InputError(
                f"a model loaded with -l takes no options, got {' '.join(option_tokens)}"
            )
        if loaded.full_name != scheme.full_name:
            raise InputError(f"{path}: holds a {loaded.name} model, not {scheme.name}")
        header = loaded.model_.header
        name, index = header.class_attribute.name, header.class_index or 0
        synonyms = {None, name, str(index + 1)}
        synonyms |= {k for k, i in (("first", 0), ("last", len(header.features))) if i == index}
        if self.class_attribute not in synonyms:
            warnings.warn(f"-c has no effect with -l: the model predicts {name}", stacklevel=1)
        if ignored := set(find_range_names(self.ignore or "")) & {a.name for a in header.features}:
            raise InputError(f"-ignore: the model in {path} was trained with {min(ignored)}")
        return loaded

    def _load_training_data(self, scheme: BaseEstimator) -> Instances:
        assert self.train_file
        data = load(
            self.train_file,
            self.class_attribute,
            header=not self.no_header,
            class_type=cast("ClassType | None", self.class_type),
            ignore=self.ignore,
            groups=self.groups,
            time=self.time,
            **scheme.get_load_options(),
        )
        try:
            check_trainable(data, "the file")
            scheme.check_data(data)
            scheme.check_training_file(data)
            if data.class_count == 1 and not scheme.get_capabilities().one_class:
                raise InputError(
                    f"the class {data.header.class_attribute.name} has only one label, "
                    f"{data.header.classes[0]}; name the column to predict with -c"
                )
            if self.meta_file and is_csv(self.meta_file):
                check_fits_csv(data, self.meta_file)
        except InputError as error:
            raise InputError(f"{self.train_file}: {error}") from None
        warn_about_identifiers(data)
        return data

    def _check_class_options(self, header: Header) -> None:
        if not header.classes and (self.costs or self.margins or self.threshold_file):
            raise InputError(
                f"-m, -r and -threshold-file need a nominal class, but {header.class_attribute.name} is numeric"
            )
        if self.threshold_label is not None and self.threshold_label not in header.classes:
            hint = format_suggestion(self.threshold_label, header.classes)
            raise InputError(f"-threshold-label: there is no class {self.threshold_label}{hint}")

    def _bind_reported_metric(self, scheme: BaseEstimator, run: EvaluationRun) -> Metric | None:
        """Return the command's metric, or else the one that the scheme optimizes."""
        metric = self.metric
        for name, option in scheme.declared_options.items():
            if metric is None and isinstance(option, MetricOption) and not scheme.as_weka:
                metric = getattr(scheme, name)
        if metric is None:
            return None
        return metric.bind_to_data(_summarize_classes(scheme) if run.train is None else run.train)

    def _prepare_listing(self, header: Header, run: EvaluationRun) -> dict[str, list[str]]:
        """Resolve the listed columns, and return the cells of those that the model lacks."""
        output, path = self.prediction_output, self.test_file or self.train_file
        if output is None or path is None:
            return {}
        if self.train_file and (self.ignore or self.groups or self.time):
            # Positions count the file's columns, as those of -c and -ignore do.
            resolve_listed_positions(output, self.train_file, not self.no_header)
        return read_listed_cells(output, path, header, run.test, not self.no_header)

    def _make_report_options(self, header: Header) -> ReportOptions:
        return ReportOptions(
            information=self.information,
            per_class=not self.no_class_table,
            areas=not self.no_predictions,
            costs=load_cost_matrix(self.costs, len(header.classes)) if self.costs else None,
            toggled=self.toggled,
        )

    def _make_folds(self, data: Instances) -> list[Fold]:
        if self.split_percentage:
            seed = None if self.preserve_order else self.seed
            fold = split_by_percentage(data, self.split_percentage, seed)
            if not (len(fold.train) and len(fold.test)):
                raise InputError(
                    f"{self.train_file}: splitting {len(data)} rows at {self.split_percentage:g}% "
                    "leaves one side empty"
                )
            return [fold]
        if not self.cross_validates:
            return []
        if (fold_count := self.folds or 10) > len(data):
            raise InputError(
                f"{self.train_file}: has {len(data)} rows, too few for {fold_count} folds; use -x or -no-cv"
            )
        return make_folds(data, fold_count, self.seed)

    def _plan_run(
        self, scheme: BaseEstimator, data: Instances | None, header: Header
    ) -> EvaluationRun:
        writes_evaluation = bool(self.plot_file or self.threshold_file)
        evaluates = writes_evaluation or not self.graph
        test = (
            scheme.load_test_data(self.test_file, header, header=not self.no_header)
            if self.test_file and evaluates
            else None
        )
        folds = self._make_folds(data) if data is not None and evaluates else []
        lists_rows = self.prediction_output is not None or self.margins
        prints_reports = not (lists_rows or self.graph)
        lacks_test_rows = test is None and not folds and (lists_rows or writes_evaluation)
        prints_training_report = prints_reports and not self.no_training_report
        writes_model = bool(self.graph or self.save_file or self.plot_file or self.meta_file)
        return EvaluationRun(
            learner=scheme,
            train=data,
            test=test,
            folds=folds,
            model=scheme.model_ if data is None else None,
            needs_model=writes_model or (prints_reports and not self.no_model),
            tests_on_training_data=data is not None and (lacks_test_rows or prints_training_report),
            keeps_fold_texts=self.fold_models,
            is_incremental=scheme.as_weka and not self.batch_training,
        )

    def _compute_classification_statistics(self, run: EvaluationRun) -> ClassificationStatistics:
        return ClassificationStatistics(run.predictions, self.as_weka or run.learner.as_weka)

    def _format_output(
        self,
        run: EvaluationRun,
        report_options: ReportOptions,
        metric: Metric | None,
        listing: str,
        option_tokens: list[str],
    ) -> str:
        if self.graph:
            return _format_graph(run)
        output = self.prediction_output
        if self.margins and not output:
            return format_margins(self._compute_classification_statistics(run))
        costs = ""
        if report_options.costs is not None:
            costs = (
                f"\n=== Evaluation Cost Matrix ===\n\n{format_cost_matrix(report_options.costs)}"
            )
        if output:
            lines = "" if output.suppress else listing
            return f"{costs}\n\n=== Predictions {describe_test_set(run)} ===\n\n{lines}"

        def format_report(parts: list[Predictions]) -> str:
            statistics = compute_statistics(parts, self.as_weka or run.learner.as_weka)
            statistics.metric = metric
            return statistics.format_report(report_options)

        model = "" if self.no_model else format_model_section(run, option_tokens)
        return (
            model
            + costs
            + format_evaluation_sections(run, format_report, not self.no_training_report)
        )

    def _write_files(
        self, scheme: BaseEstimator, run: EvaluationRun, listing: str, cells: dict[str, list[str]]
    ) -> list[str]:
        """Write every output file, and return the errors, so that one failure loses nothing else."""
        output = self.prediction_output

        def write_model(path: str) -> None:
            if run.train is not None:
                scheme.set_trained_model(run.get_model(), run.train)
            if names := save_model(scheme, path):
                flags = " ".join(f"-trust {name}" for name in names)
                warnings.warn(f"{path}: loading it needs {flags}", stacklevel=1)
            if holds_training_rows(run.get_model()):
                warnings.warn(
                    f"{path}: holds training rows, so protect it like the data", stacklevel=1
                )

        def write_level_one(path: str) -> None:
            assert isinstance(scheme, Stacking) and run.train is not None
            save_table(scheme.make_level_one_table(run.get_model(), run.train), path)

        def write_thresholds(path: str) -> None:
            statistics = self._compute_classification_statistics(run)
            index = statistics.classes.index(self.threshold_label) if self.threshold_label else 0
            save_table(statistics.compute_curve(index).to_instances(), path, 6)

        def write_predictions(path: str) -> None:
            assert output is not None
            file_output = output.adapt_to_file()
            lines = (
                [listing]
                if file_output is output
                else file_output.iter_lines(run.predictions, cells)
            )
            write_text(path, [*lines, "\n"])

        def write_plot(path: str) -> None:
            save_overview(
                path, run.get_model().build_diagram(), compute_statistics(run.predictions)
            )

        writers: list[tuple[str | None, Callable[[str], None]]] = [
            (self.save_file, write_model),
            (self.meta_file, write_level_one),
            (self.threshold_file, write_thresholds),
            (output.file if output else None, write_predictions),
            (self.plot_file, write_plot),
        ]
        errors = []
        for path, write in writers:
            try:
                if path:
                    write(path)
            except InputError as error:
                errors.append(str(error))
        return errors


def _summarize_classes(estimator: BaseEstimator) -> Instances:
    """Return one row for each class, weighted as in training, so that defaults are those of -t."""
    header, prior = estimator.model_.header, estimator.get_layer().prior
    classes = np.arange(len(header.classes), dtype=float)
    weights = prior if header.classes else np.empty(0)
    return Instances([header.class_attribute], classes[:, None], weights)


def _format_graph(run: EvaluationRun) -> str:
    if (graph := run.get_model().format_graph()) is not None:
        return graph
    if (nodes := run.get_model().build_diagram()) is None:
        raise InputError(f"-g needs a tree, which this {run.learner.name} model is not")
    return format_dot(_unwrap_learner(run.learner).name, nodes)


def _unwrap_learner(scheme: Scheme) -> Scheme:
    """Return the learner inside any number of ``-W`` wrappers."""
    for name, option in scheme.declared_options.items():
        if isinstance(option, Wrapped):
            return _unwrap_learner(getattr(scheme.resolve_options(), name))
    return scheme
