"""The command weka.experiment.Experiment."""

import warnings

from pyweka_meta.cli.commands.compare import report_failures
from pyweka_meta.core.option_parser import Arguments, split_options
from pyweka_meta.core.options import Flag, InputPath, Integer, NoEffectFlag, Text, Texts
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.experiment.compare import compare
from pyweka_meta.experiment.weka.result_table import WEKA_DECIMALS
from pyweka_meta.experiment.weka.setup import Setup, parse_protocol, parse_result_target, read_setup
from pyweka_meta.io.arff.writer import iter_arff_text
from pyweka_meta.io.atomic_write import check_outputs, write_text
from pyweka_meta.io.csv.writer import iter_csv_text
from pyweka_meta.io.formats import is_csv
from pyweka_meta.runtime.errors import InputError


@register_scheme("weka.experiment.Experiment")
class Experiment(Scheme):
    """Runs a cross-validation experiment, from flags or from the Experimenter's XML file."""

    kind = "command"

    setup_file = InputPath("-l", "An experiment that the Experimenter saved as XML.")
    start = Flag("-r", "Run it. Without this it is only checked.")
    first_run = Integer("-L", 1, "The first run, which is also its seed.")
    last_run = Integer("-U", 10, "The last run.")
    datasets = Texts("-T", "A data set; repeat it for more.")
    producer = Text(
        "-P",
        "weka.experiment.RandomSplitResultProducer",
        "Must be weka.experiment.CrossValidationResultProducer; its options go after --.",
    )
    listener = Text(
        "-D",
        "weka.experiment.CSVResultListener",
        'Where results go, as in "weka.experiment.InstancesResultListener -O out.arff".',
    )
    notes = Text("-N", "", "Accepted; no effect.")
    verbose = NoEffectFlag("-verbose", "Accepted; no effect.")
    jobs = Integer("-jobs", None, "Number of threads. Default: all cores.", low=1, high=1024)

    def _make_setup(self, arguments: Arguments) -> Setup:
        producer = [self.producer, *arguments.take_passed_on()]
        arguments.reject_remaining(self.name)
        if not self.setup_file:
            return Setup(
                datasets=list(self.datasets),
                runs=range(self.first_run, self.last_run + 1),
                class_first=False,
                producer=producer,
                listener=split_options(self.listener) or [""],
                classifiers=[],
            )
        for name in ("first_run", "last_run", "datasets", "producer", "listener"):
            option = self.declared_options[name]
            if (getattr(self, name) or None) != (option.default or None):
                warnings.warn(f"{option.flag} has no effect beside -l", stacklevel=1)
        return read_setup(self.setup_file)

    def run(self, arguments: Arguments) -> int:
        setup = self._make_setup(arguments)
        if not setup.datasets:
            raise InputError(
                "the experiment has no data sets; give them with -T, or an XML file with -l"
            )
        protocol, target = parse_protocol(setup), parse_result_target(setup)
        learners = [learner.resolve_options(self.as_weka) for learner in protocol.learners]
        input_files = [path for learner in learners for path in learner.get_input_files()]
        check_outputs([target.path], [self.setup_file, *setup.datasets, *input_files])
        schemes = {learner.spec.strip(): learner for learner in learners}
        if not self.start:
            plan = f"{len(setup.runs)} x {protocol.fold_count} folds on {' '.join(setup.datasets)}"
            print(f"{plan}; add -r to run:", *schemes, sep="\n")
            return 0
        study = compare(
            setup.datasets,
            schemes,
            metric="rmse" if protocol.positive_index is None else "error",
            positive_class=protocol.positive_index,
            runs=setup.runs,
            folds=protocol.fold_count,
            class_attribute=0 if setup.class_first else None,
            jobs=self.jobs,
            trees=False,
        )
        if study.results:
            table = study.to_instances()
            if target.is_csv or (target.path and is_csv(target.path)):
                write_text(target.path, iter_csv_text(table))
            else:
                write_text(target.path, iter_arff_text(table, WEKA_DECIMALS))
        return report_failures(study)
