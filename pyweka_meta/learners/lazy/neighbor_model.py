"""The model of IBk and IB1: the training rows, and how their neighbors vote."""

from collections.abc import Callable, Sequence

import numpy as np

from pyweka_meta.core.model import Model
from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.kernels.knn_distance import compute_ranges
from pyweka_meta.kernels.knn_voting import VoteAccumulator
from pyweka_meta.learners.lazy.distance import EUCLIDEAN, DistanceSettings
from pyweka_meta.learners.lazy.neighbor_search import search_neighbors
from pyweka_meta.learners.lazy.search_problem import (
    SearchProblem,
    get_first_duplicates,
    merge_rows,
)
from pyweka_meta.serialization.stored import require_valid, stored
lazy from pyweka_meta.learners.lazy.sparse_search import SparseProblem

UNIFORM, INVERSE_DISTANCE, SIMILARITY, EARLIEST_ONLY = range(4)
_WEIGHTING_TEXTS = ("", " inverse-distance-weighted", " similarity-weighted")


def _group_equal_queries(keys: Sequence[Floats | Ints]) -> tuple[Ints, Ints]:
    """Return the first query of each group with equal ``keys``, and each query's group."""
    order = np.lexsort(keys)
    is_first = np.ones(len(order), bool)
    is_first[1:] = np.any([np.diff(key[order]) != 0 for key in keys], 0)
    groups = np.empty(len(order), np.int32)
    groups[order] = is_first.cumsum() - 1
    return order[is_first].astype(np.int32), groups


@stored(
    "Neighbours",
    train="rows",
    distance_kind="distance",
    normalize="normalise",
    keeps_widened_ranges="drifting",
)
class NeighborModel(Model):
    """Predicts by the votes of the nearest training rows."""

    train: Instances
    #: Each attribute's minimum and maximum, shape (2, features).
    ranges: Floats
    k: int
    weighting: int
    columns: Ints
    distance_kind: int
    normalize: bool
    skip_identical: bool
    window: int
    #: As in Weka: a query widens the ranges for all later queries.
    keeps_widened_ranges: bool
    #: For a numeric class, the prediction where the neighbors' votes have no weight.
    default_prediction: float = 0.0

    @classmethod
    def from_data(
        cls,
        train: Instances,
        settings: DistanceSettings,
        *,
        k: int,
        weighting: int,
        window: int = 0,
        as_weka: bool,
    ) -> NeighborModel:
        """Store ``train``, all of whose rows have a class."""
        default_prediction = 0.0
        if not train.class_count and not as_weka and train.known_weight:
            default_prediction = float(np.average(train.y, weights=train.weights))
        if train.has_sparse_table:
            ranges = train.sparse_features.compute_ranges()
        else:
            ranges = compute_ranges(train.table.values, train.rows)
        return cls(
            header=train.header,
            train=train,
            ranges=ranges,
            k=k,
            weighting=weighting,
            columns=settings.columns,
            distance_kind=settings.kind,
            normalize=settings.normalize,
            skip_identical=settings.skip_identical,
            window=window,
            keeps_widened_ranges=as_weka,
            default_prediction=default_prediction,
        )

    @property
    def _settings(self) -> DistanceSettings:
        return DistanceSettings(
            self.columns, self.distance_kind, self.normalize, self.skip_identical
        )

    def _make_sparse_problem(self, k: int) -> SparseProblem:
        train = self.train
        matrix = train.row_cache.get_or_compute("sparse features", lambda: train.sparse_features)
        return SparseProblem(
            matrix, train.table.arity, self._settings, self.ranges, min(k, len(train))
        )

    def _make_problem(self, data: Instances, k: int) -> SearchProblem:
        first_rows = get_first_duplicates(data.table, self.columns)
        return SearchProblem(
            train=merge_rows(self.train, self.columns),
            query_table=data.table,
            query_rows=data.rows if first_rows is None else first_rows[data.rows],
            settings=self._settings,
            minima=self.ranges[:1],
            maxima=self.ranges[1:],
            k=min(k, len(self.train)),
        )

    def _make_accumulator(self) -> VoteAccumulator:
        return VoteAccumulator(
            self.train.y,
            self.train.weights,
            class_count=self.train.class_count,
            attribute_count=len(self.header.features),
            weighting=self.weighting,
            squared_distances=self.distance_kind == EUCLIDEAN,
            default_prediction=self.default_prediction,
        )

    def _widen_ranges(self, problem: SearchProblem, data: Instances) -> SearchProblem:
        """Give each query the ranges that the earlier ones left, and keep the last ranges."""
        minimum, maximum = compute_ranges(data.table.values, data.rows)
        if np.all(minimum >= self.ranges[0]) and np.all(maximum <= self.ranges[1]):
            return problem
        minima = np.fmin(np.fmin.accumulate(data.features), self.ranges[0])
        maxima = np.fmax(np.fmax.accumulate(data.features), self.ranges[1])
        self.ranges = np.array([minima[-1], maxima[-1]])
        return problem._replace(minima=minima, maxima=maxima)

    def compute_predictions(self, data: Instances) -> Floats:
        predictions: Floats = self.predict_for_k_values(data, [self.k])[0]
        return predictions

    def predict_for_k_values(self, data: Instances, k_values: Sequence[int]) -> Floats:
        """Predict with each of the ascending ``k_values``, in one search.

        Returns
        -------
        ndarray of shape (k values, rows, classes), or (k values, rows, 1) for a numeric class
        """
        predictions = np.empty((len(k_values), len(data), self.train.class_count or 1))

        def make_accumulator() -> VoteAccumulator:
            accumulator = self._make_accumulator()
            accumulator.set_prediction_output(predictions, np.array(k_values, np.int32))
            return accumulator

        if self.train.has_sparse_table and not self.keeps_widened_ranges:
            sparse_problem = self._make_sparse_problem(k_values[-1])
            sparse_problem.search_neighbors(data.sparse_features, make_accumulator)
            return predictions
        problem = self._make_problem(data, k_values[-1])
        if self.keeps_widened_ranges:
            problem = self._widen_ranges(problem, data)
        if problem.query_rows is data.rows:
            search_neighbors(problem, np.arange(len(data), dtype=np.int32), make_accumulator)
            return predictions
        keys = [problem.query_rows]
        if len(problem.minima) > 1:
            is_widened = np.zeros(len(data), bool)
            for limits in (problem.minima, problem.maxima):
                is_widened[1:] |= np.any(limits[1:] != limits[:-1], 1)
            keys.append(is_widened.cumsum(dtype=np.int32))
        queries, groups = _group_equal_queries(keys)
        search_neighbors(problem, queries, make_accumulator)
        return predictions.take(queries[groups], 1)

    def _search_held_out_rows(
        self, multiplicities: Floats, make_accumulator: Callable[[], VoteAccumulator]
    ) -> None:
        """Search one of each group of equal rows, and write the group's size to ``multiplicities``."""
        train = self.train
        if train.has_sparse_table:
            self._make_sparse_problem(self.k).search_neighbors(None, make_accumulator)
            return
        problem = self._make_problem(train, self.k)._replace(hold_out=True)
        problem = problem._replace(scaled_values=problem.make_calculator().scale_rows())
        queries = np.arange(len(train), dtype=np.int32)
        if problem.query_rows is not train.rows:
            queries, groups = _group_equal_queries([problem.query_rows, train.y, train.weights])
            multiplicities[queries] = np.bincount(groups)
        search_neighbors(problem, queries, make_accumulator)

    def compute_hold_out_errors(self, squared_error: bool) -> Floats:
        """Return the total hold-one-out error of each k from 1 to ``self.k``, less a constant."""
        multiplicities, block_errors = np.ones(len(self.train)), []

        def make_accumulator() -> VoteAccumulator:
            accumulator, errors = self._make_accumulator(), np.zeros(min(self.k, len(self.train)))
            accumulator.set_error_output(errors, multiplicities, squared_error)
            block_errors.append(errors)
            return accumulator

        self._search_held_out_rows(multiplicities, make_accumulator)
        # Sorted, so that the sum does not depend on the order in which the threads started.
        totals: Floats = np.sort(block_errors, 0).sum(0)
        return totals

    def format_text(self) -> str:
        if self.weighting == EARLIEST_ONLY:
            return "IB1 classifier"
        text = (
            f"IB1 instance-based classifier\nusing {self.k}{_WEIGHTING_TEXTS[self.weighting]} "
            "nearest neighbour(s) for classification\n"
        )
        if self.window:
            text += f"using a maximum of {self.window} (windowed) training instances\n"
        return text

    def get_measures(self) -> dict[str, float]:
        return {} if self.weighting == EARLIEST_ONLY else {"measureKNN": self.k}

    def validate_fields(self) -> None:
        train, feature_count = self.train, len(self.header.features)
        require_valid(
            isinstance(train, Instances) and train.header == self.header,
            "the training rows must have the model's header",
        )
        require_valid(
            len(train) and not np.isnan(train.y).any(),
            "there must be training rows, each with a class",
        )
        target = self.header.class_attribute
        require_valid(target.is_nominal or target.is_number, f"the class cannot be {target.kind}")
        require_valid(self.k > 0, f"k must be positive, got {self.k}")
        require_valid(self.weighting in range(4), f"weighting must be 0 to 3, got {self.weighting}")
        if self.weighting == EARLIEST_ONLY:
            require_valid(
                target.is_nominal and not self.skip_identical,
                "IB1 must have a nominal class, and cannot skip identical rows",
            )
        require_valid(
            self.ranges.shape == (2, feature_count),
            f"ranges must have shape (2, {feature_count}), got {self.ranges.shape}",
        )
        require_valid(
            np.all((self.columns >= 0) & (self.columns < feature_count)),
            f"columns must be indices below {feature_count}",
        )
