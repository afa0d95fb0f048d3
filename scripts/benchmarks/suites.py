"""The cases of each suite."""

import shlex
from collections.abc import Iterator

from benchmarks.commands import OUR_COMMAND, REGRESSION, THREE_LEARNERS, CaseFactory
from benchmarks.measure import Case

from pyweka_meta.core.registry import get_entries

MAIN_JOB = f"StackingMDT {THREE_LEARNERS}"
PAPER_LEARNERS = '-B J48 -B "IBk -K 77 -X -I" -B "NaiveBayes -K"'
THREE_REGRESSORS = "-B REPTree -B IBk -B LinearRegression"
NOMINAL_FILES = "iris", "image", "mixed-20000"
BINARY_FILES = "heart", "chess", "binary-20000"
NUMERIC_FILES = "cpu", "regression-5000", "regression-20000"


def iter_main_cases(factory: CaseFactory) -> Iterator[Case]:
    for data in ("iris", "german", "image", "chess", "mixed-4000", "waveform", "letter"):
        line = factory.make_line(MAIN_JOB, data)
        peers = factory.make_sklearn_peer("sklearn_stacking.py", data)
        yield factory.make_case(data, line, peers | {"-jobs 1": [f"{OUR_COMMAND} {line} -jobs 1"]})


def iter_paper_cases(factory: CaseFactory) -> Iterator[Case]:
    for data in ("image", "waveform"):
        yield factory.make_case(data, factory.make_line(f"StackingMDT {PAPER_LEARNERS}", data))


def iter_schemes_cases(factory: CaseFactory) -> Iterator[Case]:
    ensembles = [
        "Stacking -M NaiveBayes",
        "StackingC",
        "StackingMLR",
        "StackingMM5",
        "StackingLogit",
    ]
    ensembles += ['Grading -M "IBk -K 10"', "MultiScheme -X 10", "Vote"]
    specs = [f"{spec} {THREE_LEARNERS}" for spec in ensembles]
    specs += ["Bagging", "Bagging -W J48", "AdaBoostM1", "AdaBoostM1 -W J48", "FilteredClassifier"]
    specs += [REGRESSION, "ClassificationViaRegression -W M5P"]
    return factory.iter_sizes(specs, NOMINAL_FILES)


def iter_meta_cases(factory: CaseFactory) -> Iterator[Case]:
    specs = [
        "LogitBoost",
        'CVParameterSelection -P "M 2 10 3" -X 3 -W J48',
        "MultiClassClassifier -W J48",
        "MultiClassClassifierUpdateable -W NaiveBayesUpdateable",
        "RandomCommittee",
        "RandomSubSpace",
        "RandomizableFilteredClassifier",
        "IterativeClassifierOptimizer -F 3",
        "WeightedInstancesHandlerWrapper -W J48",
        "InputMappedClassifier -W J48",
        "RotationForest",
        "MultiBoostAB -W J48",
        "Dagging -W J48",
        "Decorate",
        "OrdinalClassClassifier",
    ]
    yield from factory.iter_sizes(specs, NOMINAL_FILES)
    costs = '-cost-matrix "[0 1; 5 0]"'
    specs = [
        f"CostSensitiveClassifier {costs} -W J48",
        f"MetaCost {costs} -W J48",
        "ThresholdSelector",
    ]
    yield from factory.iter_sizes(specs, BINARY_FILES)


def iter_search_cases(factory: CaseFactory) -> Iterator[Case]:
    for learner, grid in {"J48": "C 0.05 0.5 10", "IBk": "K 1 10 10"}.items():
        for data in ("image", "waveform"):
            line = factory.make_line(
                f'CVParameterSelection -P "{grid}" -W {learner}', data, "-x 10 -v"
            )
            peer = factory.make_sklearn_peer("sklearn_search.py", data, learner)
            yield factory.make_case(f"`{learner}` {grid}, {data}", line, peer)


def iter_regression_cases(factory: CaseFactory) -> Iterator[Case]:
    specs = ["ZeroR", "DecisionStump", "IBk", "REPTree", "RandomTree", "RandomForest -I 30"]
    specs += [
        "LinearRegression",
        "SimpleLinearRegression",
        "M5P",
        "MultilayerPerceptron -N 20",
        "SMOreg",
    ]
    specs += ["Bagging", "AdditiveRegression", "RegressionByDiscretization"]
    specs += ["FilteredClassifier -F Standardize -W REPTree", f"Vote {THREE_REGRESSORS}"]
    specs += [
        f"Stacking -M LinearRegression {THREE_REGRESSORS}",
        f"MultiScheme -X 10 {THREE_REGRESSORS}",
    ]
    return factory.iter_sizes(specs, ("progression", *NUMERIC_FILES[1:]))


def iter_learners_cases(factory: CaseFactory) -> Iterator[Case]:
    specs = ["J48", "IBk", "NaiveBayes", "NaiveBayes -K", "DecisionStump", "OneR", "REPTree"]
    specs += ["RandomTree", "RandomForest", "Logistic", "SMO", "MultilayerPerceptron -N 50"]
    specs += ["PART", "JRip", "DecisionTable", "BayesNet", "NaiveBayesUpdateable", "SimpleLogistic"]
    specs += ["LMT", "KStar", "IB1"]
    yield from factory.iter_sizes(specs, NOMINAL_FILES)
    yield from factory.iter_sizes(["SGD"], BINARY_FILES)
    yield from factory.iter_sizes(["M5Rules"], NUMERIC_FILES)


def iter_selection_cases(factory: CaseFactory) -> Iterator[Case]:
    specs = [
        "CfsSubsetEval",
        "InfoGainAttributeEval",
        "ReliefFAttributeEval",
        "PrincipalComponents",
    ]
    for spec in [*specs, "WrapperSubsetEval -B J48"]:
        for data in ("iris", "image", "mixed-20000"):
            name, _, options = spec.partition(" ")
            yield factory.make_case(
                f"`{spec}`, {data}", f"{name} -i {factory.find_file(data)} {options}"
            )
    yield from factory.iter_sizes(["AttributeSelectedClassifier"], NOMINAL_FILES)


def iter_text_cases(factory: CaseFactory) -> Iterator[Case]:
    spec = "FilteredClassifier -F StringToWordVector -W NaiveBayesMultinomial"
    line = factory.make_line(spec, "ReutersCorn-train", "-x 10 -o -v")
    yield factory.make_case(
        "ReutersCorn", line, factory.make_sklearn_peer("sklearn_text.py", "ReutersCorn-train")
    )


def iter_filters_cases(factory: CaseFactory) -> Iterator[Case]:
    options = {
        "Remove": "-R 1",
        "MultiFilter": "-F Normalize -F Discretize",
        "AddClassification": "-classification -W J48",
        "NumericToNominal": "-R 1",
    }
    for entry in get_entries(include_plugins=False):
        for data in ("iris", "mixed-20000") if entry.kind == "filter" else ():
            arguments = f"-i {factory.find_file(data)} -c last {options.get(entry.class_name, '')}"
            yield factory.make_case(
                f"`{entry.class_name}`, {data}", f"{entry.class_name} {arguments}"
            )


def iter_shapes_cases(factory: CaseFactory) -> Iterator[Case]:
    shapes = "mixed", "nominal", "missing", "classes", "duplicates", "narrow"
    for data in (*(f"{shape}-4000" for shape in shapes), "wide-400"):
        for spec in (MAIN_JOB, "RandomForest"):
            title = f"{spec.split()[0]}, {data}"
            yield factory.make_case(title, factory.make_line(spec, data, "-x 3 -o -v"))


def iter_models_cases(factory: CaseFactory) -> Iterator[Case]:
    our_file, weka_file = (
        shlex.quote(f"{factory.input_directory}/{n}.model") for n in ("ours", "weka")
    )
    for name in ("J48", "RandomForest"):
        lines = {
            "-d": factory.make_line(name, "waveform", "-no-cv -v -o -d MODEL"),
            "-l": f"{name} -l MODEL -T {factory.find_file('waveform')} -o",
        }
        for flag, line in lines.items():
            weka = factory.make_weka_lines(line.replace("MODEL", weka_file), threaded=flag == "-d")
            ours = f"{OUR_COMMAND} {line.replace('MODEL', our_file)}"
            yield Case(f"`{name} {flag}`", [ours], {"Weka": weka} if weka else {})


def iter_predict_cases(factory: CaseFactory) -> Iterator[Case]:
    model, train = (
        shlex.quote(f"{factory.input_directory}/ours.model"),
        factory.find_file("mixed-4000.csv"),
    )
    for name, data in {"StackingMDT": "mixed-1.csv", "RandomForest": "mixed-1000000.csv"}.items():
        yield Case(f"`{name} -d`", [f"{OUR_COMMAND} {name} -t {train} -no-cv -v -d {model}"], {})
        line = f"{OUR_COMMAND} predict {model} {factory.find_file(data)}"
        yield Case(f"`predict`, {name}, {data}", [line], {"list": [f"{OUR_COMMAND} list"]})


def iter_study_cases(factory: CaseFactory) -> Iterator[Case]:
    files = "hypo", "image", "car"
    ensembles = (
        "StackingMDT",
        "StackingMLR",
        "MultiScheme -X 10",
        'Grading -M "IBk -K 10"',
        "Vote -R MAJ",
    )
    specs = [f"{spec} {PAPER_LEARNERS}" for spec in ensembles]
    specs += ["IBk -K 77 -X -I", "AdaBoostM1 -W J48", "Bagging -W J48", "NaiveBayes -K", "J48"]
    lines = [factory.make_line(spec, data, "-x 10 -o -v") for spec in specs for data in files]
    weka = [command for line in lines for command in factory.make_weka_lines(line, threaded=False)]
    ours = f"{OUR_COMMAND} compare {' '.join(map(factory.find_file, files))} --paper --runs 1"
    yield Case("car, image and hypo", [ours], {"Weka": weka} if len(weka) == len(lines) else {})


def iter_reading_cases(factory: CaseFactory) -> Iterator[Case]:
    for data in ("reading-200000", "quoted-200000", "sparse-200000", "reading-200000.csv"):
        yield factory.make_case(data, factory.make_line("ZeroR", data, "-no-cv -v"))


def iter_scale_cases(factory: CaseFactory) -> Iterator[Case]:
    test = f"-T {factory.find_file('numeric-1000')} -v -o"
    for name in ("J48", "NaiveBayes", "RandomTree"):
        for row_count in (10**5, 10**6):
            line = factory.make_line(name, f"numeric-{row_count}", test)
            yield factory.make_case(f"`{name}`, {row_count:,} rows", line)
    peer = factory.make_sklearn_peer("sklearn_stacking.py", "numeric-100000", "-no-cv")
    line = factory.make_line(MAIN_JOB, "numeric-100000", "-no-cv -v")
    yield factory.make_case("`StackingMDT`, 100,000 rows", line, peer)


SUITES = {
    name.removeprefix("iter_").removesuffix("_cases"): function
    for name, function in list(globals().items())
    if name.startswith("iter_")
}
