"""GridSearch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from pyweka_meta.core.capabilities import ANY_TARGET, Capabilities
from pyweka_meta.core.learner import Learner
from pyweka_meta.core.member_options import Member
from pyweka_meta.core.options import Choice, Flag, Integer, NoEffectInteger, Number, Seed, Text
from pyweka_meta.core.registry import as_scheme, register_scheme
from pyweka_meta.data.arrays import TOLERANCE
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import shuffle_indices
from pyweka_meta.data.splitting import make_inner_folds
from pyweka_meta.evaluation.predictions import Predictions
from pyweka_meta.filters.base import Filter
from pyweka_meta.filters.multi import AllFilter
from pyweka_meta.formatting.numbers import format_java_double
from pyweka_meta.kernels.java_random import JavaRandom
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
from pyweka_meta.meta.search.expression import evaluate_expression
from pyweka_meta.meta.search.parameters import format_number, set_parameter
from pyweka_meta.meta.wrapper import make_learner_option
from pyweka_meta.meta.wrappers.filtered import FilteredClassifier
from pyweka_meta.metrics.base import MetricOption
from pyweka_meta.runtime.errors import InputError

#: Indices on the x and y axes. An extension of the grid can make them negative.
type Point = tuple[int, int]

#: A search without a limit could follow ties along an axis forever.
MAX_EXTENSIONS = 100

_COARSE_FOLDS, _FINE_FOLDS = 2, 10
_DEFAULT_REGRESSOR, _DEFAULT_CLASSIFIER = "SMOreg -K RBFKernel", "SMO -K RBFKernel"
_MEASURE_TITLES = {
    "CC": "Correlation coefficient",
    "RMSE": "Root mean squared error",
    "RRSE": "Root relative squared error",
    "MAE": "Mean absolute error",
    "RAE": "Root absolute error",
    "COMB": "Combined = (1-abs(CC)) + RRSE + RAE",
    "ACC": "Accuracy",
    "WAUC": "Weighted AUC",
    "KAP": "Kappa",
}
_STATISTIC_NAMES = {"CC": "Correlation", "WAUC": "ROC area", "KAP": "Kappa"}


@dataclass(kw_only=True)
class _Axis:
    """One parameter, with the range of indices that the grid currently covers."""

    name: str
    path: str
    minimum: float
    maximum: float
    step: float
    base: float
    expression: str
    first_index: int = 0
    last_index: int = 0

    def __post_init__(self) -> None:
        step_count = (self.maximum - self.minimum) / self.step
        check_candidate_count(step_count, "GridSearch")
        self.last_index = round(step_count) if step_count > 0 else 0
        if not self.last_index or abs(self.get_coordinate(self.last_index) - self.maximum) > 1e-6:
            raise InputError(
                f"GridSearch: -{self.name}-max must be -{self.name}-min ({self.minimum:g}) plus a "
                f"positive multiple of -{self.name}-step ({self.step:g}), got {self.maximum:g}"
            )

    def get_coordinate(self, index: int) -> float:
        return self.minimum + index * self.step

    def compute_value(self, index: int) -> float:
        variables = {
            "I": self.get_coordinate(index),
            "BASE": self.base,
            "FROM": self.minimum,
            "TO": self.maximum,
            "STEP": self.step,
        }
        return evaluate_expression(self.expression, variables)

    def is_border(self, index: int) -> bool:
        return index in (self.first_index, self.last_index)

    def extend_around(self, index: int) -> None:
        self.first_index = min(self.first_index, index - 1)
        self.last_index = max(self.last_index, index + 1)


class _NoEffectText(Text):
    has_effect = False


@register_scheme("weka.classifiers.meta.GridSearch")
class GridSearch(Search):
    """Tunes two parameters: a 2-fold pass over a grid, then 10-fold hill climbing from its best.

    With ``-filter``, paths start with ``classifier.`` or ``filter.``, as in Weka 3.6.
    """

    measure = Choice(
        "-E", "CC", "What it selects by. CC means ACC for a nominal class.", tuple(_MEASURE_TITLES)
    )
    filter: Member[Filter | None] = Member(
        "-filter", None, "A filter that is applied before the learner.", ("filter",)
    )
    y_property = Text("-y-property", "kernel.gamma", "The path of the second parameter.")
    y_min = Number("-y-min", None, "The first coordinate. Default: -3, or with -filter -10.")
    y_max = Number("-y-max", None, "The last coordinate. Default: 3, or with -filter 10.")
    y_step = Number("-y-step", 1.0, "The distance between coordinates.", low=0, exclusive=True)
    y_base = Number("-y-base", 10.0, "BASE in the expression.")
    y_expression = Text("-y-expression", "pow(BASE,I)", "The value at the coordinate I.")
    x_property = Text("-x-property", "C", "The path of the first parameter.")
    x_min = Number("-x-min", None, "The first coordinate. Default: -3, or with -filter -10.")
    x_max = Number("-x-max", None, "The last coordinate. Default: 3, or with -filter 10.")
    x_step = Number("-x-step", 1.0, "The distance between coordinates.", low=0, exclusive=True)
    x_base = Number("-x-base", 10.0, "BASE in the expression.")
    x_expression = Text("-x-expression", "pow(BASE,I)", "The value at the coordinate I.")
    extend_grid = Flag("-extend-grid", "Grow the grid when the best point is on its border.")
    max_extensions = Integer(
        "-max-grid-extensions",
        3,
        f"How often the grid may grow; -1 means {MAX_EXTENSIONS}.",
        low=-1,
    )
    sample_percent = Number(
        "-sample-size",
        100.0,
        "The percentage of the rows to search on.",
        low=0,
        high=1000,
        exclusive=True,
    )
    traversal = Choice(
        "-traversal",
        "ROW-WISE",
        "With -filter, the order that breaks ties.",
        ("ROW-WISE", "COLUMN-WISE"),
    )
    log_file = _NoEffectText("-log-file", None, "Accepted; results_ holds the scores.")
    num_slots = NoEffectInteger("-num-slots", 1, "Accepted; -jobs sets the threads.", low=0)
    seed = Seed("-S", 1, "Seed of the inner folds and of the sample.")
    metric = MetricOption("What it selects by, instead of -E.")
    classifier = make_learner_option(_DEFAULT_REGRESSOR, "base learner (SMO for a nominal class)")

    def check_options(self) -> None:
        limit = 3.0 if self.filter is None else 10.0
        for name in ("x_min", "x_max", "y_min", "y_max"):
            if getattr(self, name) is None:
                vars(self)[name] = -limit if name.endswith("min") else limit
        for axis in self._make_axes():
            axis.compute_value(0)

    def get_unused_options(self) -> tuple[str, ...]:
        return () if self.extend_grid else ("max_extensions",)

    def _has_default_learner(self) -> bool:
        default = as_scheme(_DEFAULT_REGRESSOR).resolve_options(self.as_weka)
        return bool(self.classifier.get_identity() == default.get_identity())

    def derive_capabilities(self) -> Capabilities:
        capabilities = super().derive_capabilities()
        if self.filter is not None:
            capabilities = replace(self.capabilities, targets=capabilities.targets)
        if self._has_default_learner():
            return replace(capabilities, targets=ANY_TARGET)
        return capabilities

    def precompute_shared(self, data: Instances) -> None:
        """Leave it to ``score_candidates``, which knows the learner that is trained."""

    def _make_axes(self) -> tuple[_Axis, _Axis]:
        x_axis, y_axis = (
            _Axis(
                name=name,
                path=getattr(self, f"{name}_property"),
                minimum=getattr(self, f"{name}_min"),
                maximum=getattr(self, f"{name}_max"),
                step=getattr(self, f"{name}_step"),
                base=getattr(self, f"{name}_base"),
                expression=getattr(self, f"{name}_expression"),
            )
            for name in "xy"
        )
        check_candidate_count((x_axis.last_index + 1) * (y_axis.last_index + 1), self.name)
        return x_axis, y_axis

    def build_model(self, data: Instances) -> SearchModel:
        data, learner = data.drop_unlabeled(), self.classifier
        if data.class_count and self._has_default_learner():
            learner = as_scheme(_DEFAULT_CLASSIFIER).resolve_options(self.as_weka)
        if self.filter is not None:
            wrapper = FilteredClassifier(filter=self.filter, classifier=learner)
            learner = wrapper.resolve_options(self.as_weka)
        climber = _GridClimber(
            self, learner, self._make_axes(), self._draw_sample(data), self._make_criterion(data)
        )
        best = climber.find_best_point()
        x_value, y_value = climber.compute_values(best)
        measures = (
            ("measureX", x_value),
            ("measureY", y_value),
            ("measureGridExtensionsPerformed", float(climber.extension_count)),
        )
        model = climber.make_candidate(best).train_model(data)
        heading = self._format_heading(climber, best)
        return SearchModel(data.header, model, heading, climber.get_results(best), None, measures)

    def _draw_sample(self, data: Instances) -> Instances:
        if self.sample_percent == 100:
            return data
        size = max(int(len(data) * self.sample_percent / 100), 2)
        random = JavaRandom(self.seed)
        if self.as_weka:
            return data.take(random.draw_integers(len(data), size))
        # Copies of one row in different folds would favor the candidates that overfit.
        return data.take(shuffle_indices(data, random)[:size])

    def _make_criterion(self, data: Instances) -> Criterion:
        if self.metric is not None:
            return make_metric_criterion(self.metric, data)
        measure = self.measure
        if data.class_count and measure in ("CC", "COMB") and self.as_weka:
            return Criterion(_MEASURE_TITLES[measure], measure == "CC", lambda parts: math.nan)
        if data.class_count and measure == "CC":
            measure = "ACC"
        if measure == "ACC":
            criterion = make_metric_criterion("accuracy", data)
        elif measure == "COMB":
            criterion = _make_combined_criterion(data, self.as_weka)
        else:
            name = _STATISTIC_NAMES.get(measure, measure)
            criterion = make_statistic_criterion(name, data, self.as_weka)
        return criterion._replace(title=_MEASURE_TITLES[measure])

    def _format_heading(self, climber: _GridClimber, best: Point) -> str:
        learner = climber.apply_values(best)
        if self.filter is not None and isinstance(learner, FilteredClassifier):
            specs = f"Filter: {learner.filter.spec.rstrip()}\nClassifier: {learner.classifier.spec}"
        else:
            specs = f"Classifier: {learner.spec}"
        coordinates = ", ".join(
            format_java_double(axis.get_coordinate(index))
            for axis, index in zip(climber.axes, best, strict=True)
        )
        x_value, y_value = map(format_java_double, climber.compute_values(best))
        extensions = f"Grid-Extensions: {climber.extension_count}\n" if self.extend_grid else ""
        return (
            f"{self.full_name}:\n{specs.rstrip()}\n\n"
            f"X property: {self.x_property}\nY property: {self.y_property}\n\n"
            f"Evaluation: {climber.criterion.title}\nCoordinates: [{coordinates}]\n{extensions}"
            f"Values: {x_value} (X coordinate), {y_value} (Y coordinate)\n\n"
        )


def _make_combined_criterion(data: Instances, as_weka: bool) -> Criterion:
    """Return 1 - |correlation| + RRSE + RAE, without the correlation for a nominal class."""
    errors = [make_statistic_criterion(name, data, as_weka) for name in ("RRSE", "RAE")]

    def compute_score(parts: Sequence[Predictions]) -> float:
        total = sum(criterion.compute_score(parts) for criterion in errors)
        if data.class_count:
            return total
        correlation = make_statistic_criterion("Correlation", data, as_weka).compute_score(parts)
        return 1 - abs(correlation) + total

    return Criterion("COMB", False, compute_score)


class _GridClimber:
    """The state of one search. Each point is scored once for each number of folds."""

    def __init__(
        self,
        search: GridSearch,
        learner: Learner,
        axes: tuple[_Axis, _Axis],
        data: Instances,
        criterion: Criterion,
    ) -> None:
        self._search = search
        self._learner = learner
        self._data = data
        self._scores: dict[tuple[Point, int], float] = {}
        self.axes = axes
        self.criterion = criterion
        self.extension_count = 0

    def compute_values(self, point: Point) -> tuple[float, float]:
        return self.axes[0].compute_value(point[0]), self.axes[1].compute_value(point[1])

    def apply_values(self, point: Point) -> Learner:
        learner = self._learner
        for axis, value in zip(self.axes, self.compute_values(point), strict=True):
            learner = set_parameter(learner, axis.path, format_number(value), truncate=True)
        return learner

    def make_candidate(self, point: Point) -> Learner:
        learner = self.apply_values(point)
        if isinstance(self._search.filter, AllFilter) and isinstance(learner, FilteredClassifier):
            # On its own the learner keeps its seed, and shares work with other candidates.
            return learner.classifier
        return learner

    def find_best_point(self) -> Point:
        search = self._search
        limit = MAX_EXTENSIONS if search.max_extensions < 0 else search.max_extensions
        grid = list(product(*(range(axis.last_index + 1) for axis in self.axes)))
        center, is_flat = self._select_point(grid, _COARSE_FOLDS)
        while not is_flat:
            if any(map(_Axis.is_border, self.axes, center, strict=True)):
                if not search.extend_grid or self.extension_count == limit:
                    break
                for axis, index in zip(self.axes, center, strict=True):
                    axis.extend_around(index)
                self.extension_count += 1
            x, y = center
            neighborhood = list(product((x - 1, x, x + 1), (y - 1, y, y + 1)))
            center, is_flat = self._select_point(neighborhood, _FINE_FOLDS)
            if center == (x, y):
                break
        return center

    def _select_point(
        self, points: Sequence[tuple[int, ...]], fold_count: int
    ) -> tuple[Point, bool]:
        """Return the best of ``points``, and whether all of their scores are equal."""
        ordered = sorted(((x, y) for x, y in points), key=self._get_tie_rank)
        unscored = [point for point in ordered if (point, fold_count) not in self._scores]
        learners = [self.make_candidate(point) for point in unscored]
        folds = make_inner_folds(self._data, fold_count, self._search.seed)
        scores = score_candidates(learners, self._data, folds, self.criterion)
        self._scores |= {(p, fold_count): s for p, s in zip(unscored, scores, strict=True)}
        losses = np.array([self.criterion.to_loss(self._scores[p, fold_count]) for p in ordered])
        # Weka 3.6 has a tolerance on percentages.
        tolerance = 0 if self._search.filter is None or not self._search.as_weka else TOLERANCE
        is_best = losses <= losses.min() + tolerance
        return ordered[np.flatnonzero(is_best)[-1]], bool(is_best.all())

    def _get_tie_rank(self, point: Point) -> Point:
        """Return a key by which the greatest of tied points wins."""
        x, y = point
        if self._search.filter is not None:
            return (x, y) if self._search.traversal == "COLUMN-WISE" else (y, x)
        return (x, y) if self.criterion.bigger_is_better else (-x, -y)

    def get_results(self, best: Point) -> SearchResults:
        keys = sorted(self._scores, key=lambda key: key[::-1])
        return SearchResults(
            parameter_names=(self.axes[0].path, self.axes[1].path),
            parameter_values=tuple(
                tuple(map(format_number, self.compute_values(point))) for point, _ in keys
            ),
            fold_counts=tuple(fold_count for _, fold_count in keys),
            metric_title=self.criterion.title,
            scores=np.array([self._scores[key] for key in keys]),
            best_index=max(index for index, (point, _) in enumerate(keys) if point == best),
        )
