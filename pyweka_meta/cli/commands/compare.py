"""Compare schemes over data sets by repeated cross-validation.

Usage:
  pyweka-meta compare DATA... [-W SCHEME]... [--ignore COLUMNS]... [options]

DATA is an ARFF or CSV file, a directory of them, or openml:ID. A COLUMN is a name, a position
from 1, first or last.

Options:
  -W SCHEME            A scheme with its options, in quotes; repeat it for more. NAME=SCHEME
                       gives it a name in the tables.
  --paper              Run the ten schemes of the paper's Table 1, and use its paired test.
  --metric METRIC      What to compare: error, accuracy, balanced-error, kappa, mcc, f1, auc,
                       average-precision, log-loss, brier, "cost -matrix FILE", rmse, mse, mae
                       or r2. By default error, and rmse for a numeric class.
  --positive LABEL     The positive class. By default the rarer of two.
  --runs N             Repetitions. Run r has the folds of -s r. By default 10, and 1 by time.
  --folds N            Folds in each run [default: 10].
  --groups COLUMN      Keep the rows that share this column's value in one fold.
  --time COLUMN        Train each fold on rows that are earlier than its test rows.
  --class COLUMN       The class. By default the last column that has no other role.
  --class-type TYPE    Read the class as nominal or as numeric.
  --ignore COLUMNS     Leave out these columns, as in id,3-5.
  --no-header          CSV files have no row of column names.
  --against SCHEME     The scheme that the others are compared with: its name or text, or its
                       number from 1. By default the last.
  --test NAME          corrected (the default) or paired.
  --alpha X            The significance level [default: 0.05].
  --format NAME        Print the tables as text, markdown or latex [default: text].
  --errors FILE        Write the table of scores as CSV.
  --output FILE        Write one row a fold, as CSV or ARFF, with the Experimenter's columns.
  --report FILE        Write an HTML page with the tables, charts and meta decision trees.
  --diagram FILE       Write the critical-difference diagram as SVG, PNG or PDF.
  --store FILE         Keep results in this SQLite file, and run only what it lacks.
  --scheduler ADDRESS  Run on a Dask cluster instead of on threads.
  --jobs N             Number of threads. By default all cores.
  --as-weka            Give Weka's results even where they are wrong.
  -h --help            Show this text.
"""

import sys
from collections.abc import Callable
from typing import Any
lazy import logging

from pyweka_meta.cli.usage import parse_usage
from pyweka_meta.core.options import Choice, Integer, Number, Option
from pyweka_meta.experiment.compare import compare
from pyweka_meta.experiment.reports.formats import TABLE_FORMATS, format_score_csv
from pyweka_meta.experiment.reports.tables import Analysis
from pyweka_meta.experiment.schemes import (
    PAPER_SCHEMES,
    LabeledScheme,
    find_scheme_index,
    label_schemes,
)
from pyweka_meta.experiment.sources import find_sources
from pyweka_meta.experiment.study import Study
from pyweka_meta.io.atomic_write import check_outputs, write_text
from pyweka_meta.io.formats import get_separator
from pyweka_meta.metrics.base import as_metric
from pyweka_meta.runtime.errors import InputError
lazy from pyweka_meta.experiment.reports.charts import draw_critical_difference
lazy from pyweka_meta.experiment.reports.drawing import check_image_path
lazy from pyweka_meta.experiment.weka.result_table import write_result_table
lazy from pyweka_meta.io.overwrite_guard import holds_results

type _Options = dict[str, Any]

_QUOTING_HINT = 'quote a scheme together with its options, as in -W "J48 -C 0.1"'
_VALIDATED_OPTIONS: list[Option[Any]] = [
    Integer("--runs", None, "", low=1, high=10**5),
    Integer("--folds", None, "", low=2),
    Integer("--jobs", None, "", low=1, high=1024),
    Number("--alpha", None, "", low=0, high=1, exclusive=True),
    Choice("--test", None, "", ("corrected", "paired")),
    Choice("--format", None, "", tuple(TABLE_FORMATS)),
    Choice("--class-type", None, "", ("nominal", "numeric")),
]


def _parse_options(argv: list[str]) -> _Options:
    if "--" in argv:
        raise InputError(f"compare takes no --; {_QUOTING_HINT}")
    argv = ["--class" if token == "-c" else token for token in argv]
    options = parse_usage(__doc__ or "", argv, f"; {_QUOTING_HINT}")
    for option in _VALIDATED_OPTIONS:
        if options[option.flag] is not None:
            options[option.flag] = option.validate_value(option.parse_value(options[option.flag]))
    return options


def _collect_schemes(options: _Options) -> list[LabeledScheme]:
    if not (options["--paper"] or options["-W"]):
        raise InputError("compare needs schemes: -W SCHEME, or --paper")
    paper = label_schemes(PAPER_SCHEMES, options["--as-weka"]) if options["--paper"] else []
    given = label_schemes(options["-W"], options["--as-weka"]) if options["-W"] else []
    return paper + [
        scheme._replace(label=f"{scheme.label} (-W)")
        if paper and scheme.label in PAPER_SCHEMES
        else scheme
        for scheme in given
    ]


def _find_inputs(options: _Options, schemes: list[LabeledScheme]) -> dict[str, str]:
    """Return the data sets by name, having checked that every output can be written."""
    tables = [options[flag] for flag in ("--errors", "--output") if options[flag]]
    sources = find_sources(options["DATA"], excluded=[p for p in tables if holds_results(p)])
    inputs = {source.name: source.origin for source in sources}
    input_files = [path for scheme in schemes for path in scheme.learner.get_input_files()]
    if options["--metric"]:
        input_files += as_metric(options["--metric"]).get_input_files()
    check_outputs(
        tables,
        [*inputs.values(), *input_files],
        documents=[options["--report"], options["--diagram"]],
        stores=[options["--store"]],
    )
    if options["--diagram"]:
        check_image_path(options["--diagram"])
        if min(len(inputs), len(schemes)) < 2:
            raise InputError("--diagram needs at least two data sets and two schemes")
    return inputs


def _write_outputs(options: _Options, study: Study, analysis: Analysis) -> None:
    writers: dict[str, Callable[[str], object]] = {
        "--errors": lambda path: write_text(path, [format_score_csv(study, get_separator(path))]),
        "--output": lambda path: write_result_table(study, path),
        "--diagram": lambda path: draw_critical_difference(analysis).save_image(path),
        "--report": lambda path: study.to_html(
            path, against=analysis.against, corrected=analysis.corrected, alpha=analysis.alpha
        ),
    }
    for flag, write_output in writers.items():
        try:
            if options[flag]:
                write_output(options[flag])
        except InputError as error:
            # The other outputs may be on a disk that is not full.
            study.failures.append(str(error))


def report_failures(study: Study) -> int:
    """Print the study's failures, and return the exit status."""
    sys.stdout.flush()
    for failure in study.failures:
        print("pyweka-meta:", " ".join(failure.splitlines()), file=sys.stderr)
    return 1 if study.failures else 0


def run(argv: list[str]) -> int:
    if {"-h", "-help", "--help"} & set(argv):
        print(__doc__, end="")
        return 0
    options = _parse_options(argv)
    schemes = _collect_schemes(options)
    against = options["--against"] or ("StackingMDT" if options["--paper"] else None)
    find_scheme_index([scheme.label for scheme in schemes], against)
    if options["--scheduler"]:
        # Dask logs a traceback for failures that we report in one line.
        logging.disable()
    study = compare(
        _find_inputs(options, schemes),
        schemes,
        metric=options["--metric"],
        positive=options["--positive"],
        runs=options["--runs"],
        folds=options["--folds"],
        groups=options["--groups"],
        time=options["--time"],
        class_attribute=options["--class"],
        class_type=options["--class-type"],
        ignore=",".join(options["--ignore"]) or None,
        header=not options["--no-header"],
        store=options["--store"],
        scheduler=options["--scheduler"],
        jobs=options["--jobs"],
        trees=bool(options["--report"]),
    )
    if study.results:
        test = options["--test"] or ("paired" if options["--paper"] else "corrected")
        analysis = Analysis.from_results(study, against, test == "corrected", options["--alpha"])
        _write_outputs(options, study, analysis)
        print(TABLE_FORMATS[options["--format"]](analysis.build_tables()), end="")
    return report_failures(study)
