"""The commands weka.experiment.PairedTTester and PairedCorrectedTTester."""

import time
from typing import ClassVar

from pyweka_meta.core.option_parser import Arguments
from pyweka_meta.core.options import Flag, InputPath, Integer, Number, Range, Text
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.class_column import find_column_index
from pyweka_meta.data.ranges import resolve_range
from pyweka_meta.experiment.weka.tester import ColumnRoles, PairedComparison
from pyweka_meta.experiment.weka.tester_report import TesterReport
from pyweka_meta.io.loading import load_untyped
from pyweka_meta.runtime.errors import InputError


@register_scheme("weka.experiment.PairedTTester")
class PairedTTester(Scheme):
    """Compares the schemes in a result file by the paired t-test."""

    kind = "command"
    corrected: ClassVar[bool] = False

    file = InputPath("-t", "The result file: ARFF or CSV.")
    measure = Text(
        "-c",
        None,
        "The column to compare: a position from 1, or a name. "
        "Default: Percent_correct, and Root_mean_squared_error for a numeric class.",
    )
    base = Integer(
        "-b", None, "The scheme to compare against, from 1. Default: each in turn.", low=1
    )
    scheme_columns = Range("-G", "4-6", "The columns that identify a scheme.")
    dataset_columns = Range("-D", "1", "The columns that identify a data set.")
    run_column = Range("-R", "2", "The column of the run.")
    fold_column = Range("-F", "3", "The column of the fold.")
    alpha = Number("-S", 0.05, "The significance level.", low=0, high=1, exclusive=True)
    deviations = Flag("-V", "Show standard deviations.", alias="-show-stddev")
    summary = Flag("-s", "Count wins over all pairs of schemes.")
    ranking = Flag("-r", "Rank the schemes by wins less losses.")
    csv = Flag("-csv", "Write the tables as CSV.")
    mean_decimals = Integer("-mean-prec", 2, "Decimals of the means.", low=0, high=20)
    deviation_decimals = Integer("-stddev-prec", 2, "Decimals of the deviations.", low=0, high=20)

    def _find_column_roles(self, names: tuple[str, ...]) -> ColumnRoles:
        is_regression = "Correlation_coefficient" in names and "Percent_correct" not in names
        measure = self.measure or (
            "Root_mean_squared_error" if is_regression else "Percent_correct"
        )
        return ColumnRoles(
            dataset=resolve_range(self.dataset_columns, names),
            scheme=resolve_range(self.scheme_columns, names),
            run=resolve_range(self.run_column, names),
            fold=resolve_range(self.fold_column, names),
            measure=find_column_index(names, measure, str(self.file), "column to compare"),
        )

    def _format_heading(self, measure: str, comparison: PairedComparison) -> str:
        return (
            f"Tester:     {self.full_name} -G {self.scheme_columns} -D {self.dataset_columns} "
            f"-R {self.run_column} -S {self.alpha}\n"
            f"Analysing:  {measure}\n"
            f"Datasets:   {len(comparison.datasets)}\n"
            f"Resultsets: {len(comparison.schemes)}\n"
            f"Confidence: {self.alpha} (two tailed)\n"
            "Sorted by:  -\n"
            f"Date:       {time.strftime('%Y-%m-%d %H:%M')}\n\n"
        )

    def run(self, arguments: Arguments) -> int:
        for flag in ("-L", "-html", "-gnuplot", "-significance", "-result-matrix"):
            if arguments.take_flag(flag):
                raise InputError(
                    f"{self.name}: {flag} is not available; compare has --format and --report"
                )
        arguments.reject_remaining(self.name)
        if not self.file:
            raise InputError(f"{self.name} needs a result file: -t FILE")
        results = load_untyped(self.file)
        roles = self._find_column_roles(results.header.names)
        comparison = PairedComparison(results, roles, self.corrected, self.alpha, self.as_weka)
        scheme_count = len(comparison.schemes)
        if self.base and self.base > scheme_count:
            raise InputError(
                f"-b must be at most the scheme count ({scheme_count}), got {self.base}"
            )
        report = TesterReport(
            comparison=comparison,
            as_csv=self.csv,
            show_deviations=self.deviations,
            mean_decimals=self.mean_decimals,
            deviation_decimals=self.deviation_decimals,
        )
        print(self._format_heading(results.header.names[roles.measure], comparison))
        if self.ranking or self.summary:
            print(report.format_ranking() if self.ranking else report.format_summary())
            return 0
        if self.corrected:
            print(report.format_key() + "\n")
        for base in [self.base - 1] if self.base else range(scheme_count):
            print(report.format_table(base))
        return 0


@register_scheme("weka.experiment.PairedCorrectedTTester")
class PairedCorrectedTTester(PairedTTester):
    """Compares the schemes in a result file by the corrected resampled t-test."""

    corrected = True
