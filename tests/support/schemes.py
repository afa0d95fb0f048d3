"""Every registered learner, with options that make it quick and not trivial.

Each ``specs_*.py`` module beside this one may define ``QUICK_OPTIONS`` (options by scheme name, or
None to leave a scheme out), ``NUMERIC_OPTIONS`` (the same for a numeric class), and lists of
further specs as ``VARIANTS`` and ``NUMERIC_VARIANTS``.
"""

from importlib import import_module
from pathlib import Path

from pyweka_meta.core.registry import as_scheme, get_entries

from support.generated import THREE_LEARNERS

_MODULES = [
    import_module(f"support.{p.stem}") for p in sorted(Path(__file__).parent.glob("specs_*.py"))
]


def _collect_options(name):
    return {key: value for m in _MODULES for key, value in getattr(m, name, {}).items()}


def _collect_specs(name):
    return [spec for module in _MODULES for spec in getattr(module, name, [])]


def _wrap_binary(spec):
    name, _, options = spec.partition(" ")
    return f"MultiClassClassifier -W {name} -- {options}"


def _make_specs(target, options):
    specs = [
        f"{entry.name} {options.get(entry.name, '')}".strip()
        for entry in get_entries()
        if entry.kind == "classifier" and options.get(entry.name, "") is not None
    ]
    capabilities = [as_scheme(spec).get_capabilities() for spec in specs]
    return [
        spec if accepted.multiclass or target == "numeric" else _wrap_binary(spec)
        for spec, accepted in zip(specs, capabilities, strict=True)
        if target in accepted.targets
    ]


_OPTIONS = {
    **dict.fromkeys(["Stacking", "StackingC", "Grading", "Vote", "MultiScheme"], THREE_LEARNERS),
    "AutoStack": "-B J48 -B NaiveBayes -B sklearn.svm.SVC -X 2",
    "RandomForest": "-I 5",
    "MultilayerPerceptron": "-N 60",
} | _collect_options("QUICK_OPTIONS")
_NUMERIC_OPTIONS = {
    **_OPTIONS,
    **dict.fromkeys(["Stacking", "Vote", "MultiScheme"], "-B REPTree -B IBk -B LinearRegression"),
    "FilteredClassifier": "-F Standardize -W IBk",
    "Bootstrap": "-W IBk",
    # It accepts only numeric attributes.
    "SimpleLinearRegression": None,
} | _collect_options("NUMERIC_OPTIONS")

CLASSIFIERS = _make_specs("nominal", _OPTIONS)
REGRESSORS = _make_specs("numeric", _NUMERIC_OPTIONS) + _collect_specs("NUMERIC_VARIANTS")
COMBINED = [
    f"Stacking {THREE_LEARNERS} -X 3 -M {entry.name}"
    for entry in get_entries()
    if entry.kind == "combiner" and "nominal" in entry.load_class().capabilities.targets
]
VARIANTS = [
    *_collect_specs("VARIANTS"),
    "J48 -A -R -L",
    "NaiveBayes -K",
    "NaiveBayes -D",
    "StackingMDT -base-attributes",
    "ClassificationViaRegression -W LinearRegression",
    "ClassificationViaRegression -W Bagging -- -W DecisionStump",
    "FilteredClassifier -F Resample",
    "SMO -M -K RBFKernel",
    'FilteredClassifier -F "MultiFilter -F \\"Remove -R 1\\" -F ReplaceMissingValues -F Normalize '
    '-F \\"AddClassification -distribution -W J48\\" -F \\"NumericToNominal -R 1\\""',
    "Bagging -I 2 -W Stacking -- -X 2 -B AdaBoostM1 -B Vote -M Grading",
]
ALL_SPECS = CLASSIFIERS + COMBINED + VARIANTS
