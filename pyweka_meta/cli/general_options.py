"""The options that every learner's command line takes."""

from pyweka_meta.core.options import (
    Choice,
    Flag,
    InputPath,
    Integer,
    NoEffectFlag,
    Number,
    Option,
    OutputPath,
    Range,
    Text,
    Texts,
)
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.evaluation.weka_report import TOGGLES
from pyweka_meta.metrics.base import MetricOption
from pyweka_meta.metrics.cost_matrix import CostMatrixOption
from pyweka_meta.runtime.errors import InputError, format_suggestion


class GeneralOptions(Scheme):
    train_file = InputPath("-t", "The training file: ARFF or CSV.")
    test_file = InputPath("-T", "A test file, instead of cross-validation.")
    class_attribute: Option[str | None] = Option(
        "-c", None, "The class: a name, a position from 1, first, or last (the default)."
    )
    class_type = Choice(
        "-class-type", None, "How to read a class column of numbers.", ("nominal", "numeric")
    )
    ignore = Range("-ignore", None, "Columns to leave out of the model, such as identifiers.")
    groups: Option[str | None] = Option("-groups", None, "A column whose groups stay in one fold.")
    time: Option[str | None] = Option(
        "-time", None, "A column by whose order folds test later rows."
    )
    no_header = Flag("-no-header", "The CSV files have no header row.")
    metric = MetricOption("A metric to add to the report.")
    folds = Integer("-x", None, "Number of cross-validation folds. Default: 10.", low=2)
    seed = Integer("-s", 1, "Seed of the folds or the split.")
    no_cv = Flag("-no-cv", "Do not cross-validate.")
    split_percentage = Number(
        "-split-percentage",
        None,
        "Train on this percentage of the rows, and test on the rest.",
        low=0,
        high=100,
        exclusive=True,
    )
    preserve_order = Flag("-preserve-order", "Split without shuffling.")
    no_training_report = Flag("-v", "Omit the statistics on the training data.")
    no_model = Flag("-o", "Omit the model.")
    no_class_table = Flag("-do-not-output-per-class-statistics", "Omit the table by class.")
    class_table = NoEffectFlag("-i", "Accepted as in Weka 3.6; the table by class is the default.")
    information = Flag("-k", "Add information statistics.")
    toggle = Text(
        "-toggle", "", 'Show or hide statistics by name, as in "Coverage,Region size,Kappa".'
    )
    costs = CostMatrixOption("-m", "A cost matrix to evaluate with.")
    save_file = OutputPath("-d", "Save the model.")
    load_file = InputPath("-l", "Load a model instead of training.")
    trusted = Texts("-trust", "Let model files use this class or function; repeat it for more.")
    shown_attributes = Range("-p", None, "List the predictions, with these attributes; 0 for none.")
    distribution = Flag("-distribution", "With -p, list every class's probability.")
    listing: Option[str | None] = Option(
        "-classifications",
        None,
        'List the predictions by PlainText or CSV, as in "CSV -file out.csv".',
    )
    threshold_file = OutputPath("-threshold-file", "Write one class's ROC points as ARFF or CSV.")
    threshold_label: Option[str | None] = Option(
        "-threshold-label", None, "The class of -threshold-file. Default: the first."
    )
    margins = Flag("-r", "Print only the cumulative distribution of margins.")
    graph = Flag("-g", "Print only the model's graph.")
    plot_file = OutputPath("-plot", "Draw the tree and the evaluation to a PNG, SVG or PDF file.")
    meta_file = OutputPath(
        "-meta-file", "Write a stacking scheme's level-one table as ARFF or CSV."
    )
    no_predictions = Flag("-no-predictions", "Omit the ROC and PRC areas.")
    fold_models = Flag("-output-models-for-training-splits", "Also print each fold's model.")
    batch_training = Flag(
        "-force-batch-training", "With -as-weka, train updateable learners in one batch."
    )
    jobs = Integer("-jobs", None, "Number of threads. Default: all cores.", low=1, high=1024)

    @property
    def name(self) -> str:
        return "the command"

    @property
    def toggled(self) -> frozenset[str]:
        return frozenset(filter(None, (name.strip().lower() for name in self.toggle.split(","))))

    @property
    def cross_validates(self) -> bool:
        return bool(self.train_file) and not (self.test_file or self.split_percentage or self.no_cv)

    def check_options(self) -> None:
        if self.load_file:
            self._check_loading_options()
        elif not self.train_file:
            raise InputError(
                "give a training file with -t, or a model with -l; -h lists the options"
            )
        if self.split_percentage and (self.folds or self.test_file):
            raise InputError("-split-percentage cannot be combined with -x or -T")
        if self.split_percentage and (self.groups or self.time):
            raise InputError("-split-percentage cannot be combined with -groups or -time; use -x")
        if self.preserve_order and not self.split_percentage:
            raise InputError("-preserve-order needs -split-percentage")
        if self.distribution and self.shown_attributes is None:
            raise InputError(
                "-distribution needs -p; with -classifications it goes inside the quotes"
            )
        if self.threshold_label and not self.threshold_file:
            raise InputError("-threshold-label needs -threshold-file")
        if self.fold_models and not (self.split_percentage or self.cross_validates):
            raise InputError("-output-models-for-training-splits needs folds or a split")
        if unknown := self.toggled - TOGGLES.keys():
            name = min(unknown)
            raise InputError(f"-toggle has no statistic {name}{format_suggestion(name, TOGGLES)}")

    def _check_loading_options(self) -> None:
        if self.train_file or self.split_percentage:
            raise InputError("-l cannot be combined with -t or -split-percentage")
        if not (self.test_file or self.graph):
            raise InputError(
                "-l needs a test file with -T; `pyweka-meta show` prints a model alone"
            )
        if self.information or self.meta_file or self.groups or self.time or self.class_type:
            raise InputError("-k, -meta-file, -groups, -time and -class-type need -t")
