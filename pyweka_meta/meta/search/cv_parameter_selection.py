"""CVParameterSelection."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from pyweka_meta.core.learner import Learner
from pyweka_meta.core.option_parser import Arguments, join_options
from pyweka_meta.core.options import Flag, Seed, Texts
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.instances import Instances
from pyweka_meta.formatting.numbers import format_java_double
from pyweka_meta.meta.inner_folds import FoldsOption, make_selection_folds
from pyweka_meta.meta.search.base import (
    Search,
    SearchModel,
    SearchResults,
    check_candidate_count,
    score_candidates,
)
from pyweka_meta.meta.search.criteria import (
    Criterion,
    make_metric_criterion,
    make_statistic_criterion,
)
from pyweka_meta.meta.search.parameters import format_number, set_parameter
from pyweka_meta.meta.wrapper import make_learner_option
from pyweka_meta.metrics.base import MetricOption
from pyweka_meta.runtime.errors import InputError

_SYNTAX = '"NAME LOWER UPPER STEPS [R]" or "NAME VALUE,VALUE,..."'
#: Upper bounds that depend on the data: the attribute count and the first training part's size.
_SYMBOLIC_BOUNDS = ("A", "I")


class _ValueRange(NamedTuple):
    """Evenly spaced values of one parameter."""

    name: str
    lower: float
    upper: float | str
    steps: float
    is_rounded: bool

    def format_option(self) -> str:
        upper = self.upper if isinstance(self.upper, str) else format_java_double(self.upper)
        numbers = f"{format_java_double(self.lower)} {upper} {format_java_double(self.steps)}"
        return f"{self.name} {numbers}{' R' * self.is_rounded}"

    def format_description(self, bounds: Mapping[str, int]) -> str:
        upper = (
            bounds[self.upper] if isinstance(self.upper, str) else format_java_double(self.upper)
        )
        steps = format_java_double(self.steps)
        return f"ranged from {format_java_double(self.lower)} to {upper} with {steps} steps"

    def list_values(self, bounds: Mapping[str, int], as_weka: bool) -> list[str]:
        upper = bounds[self.upper] if isinstance(self.upper, str) else self.upper
        if upper < self.lower:
            raise InputError(
                f"CVParameterSelection: the upper bound of {self.name} must be at least "
                f"{self.lower:g}, got {self.upper} = {upper}"
            )
        increments = np.full(math.ceil(self.steps), (upper - self.lower) / (self.steps - 1 or 1))
        increments[0] = self.lower
        if as_weka:
            # Weka's running sum can step over the upper bound.
            values = increments.cumsum().tolist()
        else:
            offsets = increments[-1] * np.arange(len(increments))
            values = [float(f"{self.lower + offset:.14g}") for offset in offsets]
            upper = float(f"{upper:.14g}")
        return [
            format_number(float(round(value) if self.is_rounded else value))
            for value in values
            if value <= upper
        ]


class _ValueList(NamedTuple):
    """Listed values of one parameter, which need not be numbers."""

    name: str
    values: str

    def format_option(self) -> str:
        return f"{self.name} {self.values}"

    def format_description(self, bounds: Mapping[str, int]) -> str:
        return f"took the values {self.values}"

    def list_values(self, bounds: Mapping[str, int], as_weka: bool) -> list[str]:
        return [value.strip() for value in self.values.split(",")]


def _parse_parameter(text: str) -> _ValueRange | _ValueList:
    """Parse the value of one ``-P``, or raise ValueError."""
    name, *fields = text.split()
    name = name.removeprefix("-")
    if len(fields) == 1 or "," in text:
        return _ValueList(name, " ".join(fields))
    lower, upper, steps, *flags = fields
    if flags not in ([], ["R"]):
        raise ValueError(text)
    bound = upper if upper in _SYMBOLIC_BOUNDS else float(upper)
    parameter = _ValueRange(name, float(lower), bound, float(steps), bool(flags))
    span = parameter.lower * 0 if isinstance(bound, str) else bound - parameter.lower
    if not (0 <= span < math.inf and parameter.steps >= 1):
        raise ValueError(text)
    return parameter


class _ParametersOption(Texts):
    """Ranges or lists of values. Python may also give a dict of lists, as for ``GridSearchCV``."""

    python_type = "Any"

    def validate_value(self, value: Any) -> tuple[str, ...]:
        if isinstance(value, Mapping):
            value = [self._format_entry(name, values) for name, values in value.items()]
        texts = super().validate_value([value] if isinstance(value, str) else value)
        return tuple(map(self._normalize_text, texts))

    def _format_entry(self, name: str, values: Any) -> str:
        is_list = isinstance(values, Sequence | np.ndarray) and not isinstance(values, str)
        texts = list(map(str, values)) if is_list else []
        if not texts or any("," in text for text in texts):
            raise self.make_error(values, "a dict of lists of values without commas")
        # The comma marks a list even if its only value has spaces.
        return f"{name} {','.join(texts * 2 if ' ' in texts[0] and len(texts) == 1 else texts)}"

    def _normalize_text(self, text: str) -> str:
        try:
            parameter = _parse_parameter(text)
        except ValueError:
            raise self.make_error(text, f"{_SYNTAX}, with LOWER <= UPPER and STEPS >= 1") from None
        if isinstance(parameter, _ValueRange):
            check_candidate_count(parameter.steps, self.flag)
        return parameter.format_option()


@register_scheme("weka.classifiers.meta.CVParameterSelection")
class CVParameterSelection(Search):
    """Tries every combination of some option values, and keeps the best (Kohavi, 1995).

    Examples
    --------
    >>> search = CVParameterSelection(parameters={"k": [1, 3]}, folds=2, classifier="IBk")
    >>> search.fit([[0], [1], [2], [3], [8], [9]], list("aaaabb")).best_params_
    {'k': 1}
    """

    parameters = _ParametersOption(
        "-P",
        f"A parameter to tune: {_SYNTAX}. NAME is a flag without its dash, a keyword, or a path "
        "such as kernel.gamma. UPPER may be A (attributes) or I (rows). R rounds. Repeatable.",
    )
    folds = FoldsOption("-X", 10, "Number of inner folds.", low=2)
    seed = Seed("-S", 1, "Seed of the inner folds.")
    metric = MetricOption("What it selects by. Default: the error rate, or RMSE.")
    classifier = make_learner_option("ZeroR")

    def check_options(self) -> None:
        names = [text.split()[0] for text in self.parameters]
        if repeated := {name for name in names if names.count(name) > 1}:
            raise InputError(f"{self.name}: -P (parameters) names {min(repeated)} twice")

    def build_model(self, data: Instances) -> SearchModel:
        data = data.drop_unlabeled()
        criterion = self._make_criterion(data)
        folds = make_selection_folds(data, self.folds, self.seed) if self.parameters else []
        bounds = {"A": len(data.attributes), "I": len(folds[0].train) if folds else 0}
        parameters = [_parse_parameter(text) for text in self.parameters]
        names = tuple(parameter.name for parameter in parameters)
        axes = [dict.fromkeys(p.list_values(bounds, self.as_weka)) for p in parameters]
        check_candidate_count(math.prod(map(len, axes)), self.name)

        points = tuple(product(*axes))
        learners = [self._make_candidate(names, point) for point in points]
        scores = score_candidates(learners, data, folds, criterion) if folds else np.full(1, np.nan)
        best = int(np.argmin([criterion.to_loss(score) for score in scores]))

        options = _format_options(learners[best], names, points[best])
        descriptions = "".join(
            f"Cross-validation Parameter: '-{p.name}' {p.format_description(bounds)}\n"
            for p in parameters
        )
        heading = (
            f"Cross-validated Parameter selection.\nClassifier: {learners[best].full_name}\n"
            f"{descriptions}Classifier Options: {options}\n\n"
        )
        results = SearchResults(
            parameter_names=names,
            parameter_values=points,
            fold_counts=(len(folds),) * len(points),
            metric_title=criterion.title,
            scores=scores,
            best_index=best,
        )
        model = learners[best].train_model(data)
        return SearchModel(data.header, model, heading, results, f"Selected values: {options}\n")

    def _make_criterion(self, data: Instances) -> Criterion:
        if self.metric is not None or not self.as_weka:
            return make_metric_criterion(self.metric, data)
        # Weka does not count unclassified rows as errors.
        return make_statistic_criterion("Incorrect" if data.class_count else "RMSE", data, True)

    def _make_candidate(self, names: Sequence[str], values: Sequence[str]) -> Learner:
        learner = self.classifier
        for name, value in zip(names, values, strict=True):
            learner = set_parameter(learner, name, value)
        return learner


def _format_options(learner: Learner, names: Sequence[str], values: Sequence[str]) -> str:
    """Return the options of ``learner``, with those that were tuned by their flags first."""
    arguments, tuned = Arguments(learner.format_tokens(inherits_as_weka=True)), []
    flags = {o.flag for o in learner.declared_options.values() if not isinstance(o, Flag)}
    for name, value in zip(names, values, strict=True):
        if f"-{name}" in flags:
            arguments.take_value(f"-{name}")
            tuned += [f"-{name}", value]
    return join_options(tuned + arguments.get_remaining())
