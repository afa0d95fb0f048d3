"""A cross-validation experiment as Weka describes it: by flags, or in the Experimenter's XML."""

from typing import NamedTuple
lazy from xml.etree import ElementTree

from pyweka_meta.core.learner import Learner
from pyweka_meta.core.option_parser import Arguments
from pyweka_meta.core.options import Integer
from pyweka_meta.core.registry import LEARNERS, make_scheme
from pyweka_meta.io.input_file import read_bytes
from pyweka_meta.runtime.errors import InputError

_FOLD_COUNT = Integer("-X", 10, "", low=2)
_POSITIVE_CLASS = Integer("-C", 1, "", low=1)
_JAVA_SERIALIZATION_MAGIC = b"\xac\xed"


class Setup(NamedTuple):
    """An experiment. The last three fields hold class names, each followed by its options."""

    datasets: list[str]
    runs: range
    class_first: bool
    producer: list[str]
    listener: list[str]
    classifiers: list[list[str]]


class Protocol(NamedTuple):
    """What the result producer and its split evaluator specify."""

    fold_count: int
    #: The index of the positive class, and None for a numeric class.
    positive_index: int | None
    learners: list[Learner]


class ResultTarget(NamedTuple):
    """What the result listener specifies."""

    #: None means standard output.
    path: str | None
    is_csv: bool


def _check_class_name(name: str, *supported: str) -> None:
    if not name.endswith(supported):
        raise InputError(
            f"only experiments with a {' or '.join(supported)} are available, got {name}"
        )


def _parse_classifier_evaluator(evaluator: Arguments) -> int:
    """Take the options that only ClassifierSplitEvaluator has, and return the positive index."""
    if evaluator.take_value("-I") not in (None, "0"):
        raise InputError("ClassifierSplitEvaluator: -I is not available")
    return int(_POSITIVE_CLASS.resolve_value(_POSITIVE_CLASS.read_value(evaluator), False)) - 1


def parse_protocol(setup: Setup) -> Protocol:
    _check_class_name(setup.producer[0], "CrossValidationResultProducer")
    producer = Arguments(setup.producer[1:])
    fold_count = _FOLD_COUNT.resolve_value(_FOLD_COUNT.read_value(producer), False)
    producer.take_value("-O")
    evaluator_name = producer.take_value("-W") or "ClassifierSplitEvaluator"
    evaluator_name = evaluator_name.rpartition(".")[2]
    if evaluator_name not in ("ClassifierSplitEvaluator", "RegressionSplitEvaluator"):
        raise InputError(
            "the split evaluator must be ClassifierSplitEvaluator or RegressionSplitEvaluator, "
            f"got {evaluator_name}"
        )
    evaluator = Arguments(producer.take_passed_on())
    producer.reject_remaining("CrossValidationResultProducer")
    default_spec = [evaluator.take_value("-W") or "ZeroR", *evaluator.take_passed_on()]
    is_regression = evaluator_name == "RegressionSplitEvaluator"
    positive_index = None if is_regression else _parse_classifier_evaluator(evaluator)
    evaluator.take_flag("-no-size")
    evaluator.reject_remaining(evaluator_name)
    specs = setup.classifiers or [default_spec]
    learners = [make_scheme(name, options, LEARNERS) for name, *options in specs]
    return Protocol(fold_count, positive_index, learners)


def parse_result_target(setup: Setup) -> ResultTarget:
    name, arguments = setup.listener[0], Arguments(setup.listener[1:])
    _check_class_name(name, "CSVResultListener", "InstancesResultListener")
    path = arguments.take_value("-O")
    arguments.reject_remaining(name)
    return ResultTarget(None if path == "-" else path, name.endswith("CSVResultListener"))


def _find_child(parent: ElementTree.Element, name: str) -> ElementTree.Element:
    if (child := parent.find(f"object[@name='{name}']")) is None:
        raise ValueError(f"the element {name} is missing")
    return child


def _read_spec(element: ElementTree.Element) -> list[str]:
    options = element.findall("object[@name='options']/object")
    return [element.get("class", ""), *filter(None, (option.text for option in options))]


def _read_classifiers(root: ElementTree.Element) -> list[list[str]]:
    properties = _find_child(root, "propertyPath").findall("*/object[@name='property']")
    if not properties or properties[-1].text != "classifier":
        raise ValueError("its propertyPath varies something other than the classifier")
    return list(map(_read_spec, _find_child(root, "propertyArray")))


def _read_listener(root: ElementTree.Element) -> list[str]:
    element = _find_child(root, "resultListener")
    spec = _read_spec(element)
    # The options name the file without its directory.
    path = element.findtext("object[@name='outputFile']")
    return spec if path is None else [spec[0], "-O", path]


def read_setup(path: str) -> Setup:
    """Read an experiment that the Experimenter saved as XML."""
    content = read_bytes(path)
    if content.startswith(_JAVA_SERIALIZATION_MAGIC):
        raise InputError(f"{path}: is a binary experiment; save it from the Experimenter as XML")
    try:
        root = ElementTree.fromstring(content)
        values = {child.get("name"): (child.text or "").strip() for child in root}
        has_classifiers = values.get("usePropertyIterator") == "true"
        return Setup(
            datasets=[item.text or "" for item in _find_child(root, "datasets")],
            runs=range(int(values.get("runLower", 1)), int(values.get("runUpper", 10)) + 1),
            class_first=values.get("classFirst") == "true",
            producer=_read_spec(_find_child(root, "resultProducer")),
            listener=_read_listener(root),
            classifiers=_read_classifiers(root) if has_classifiers else [],
        )
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"{path}: is not an experiment that can be run: {error}") from None
