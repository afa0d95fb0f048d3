"""IBk."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from pyweka_meta.core.capabilities import ANY_TARGET, Capabilities
from pyweka_meta.core.member_options import Member
from pyweka_meta.core.model import check_magnitudes
from pyweka_meta.core.options import Flag, Integer
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.splitting import make_inner_folds
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.learners.lazy.distance import LinearNNSearch
from pyweka_meta.learners.lazy.neighbor_model import (
    INVERSE_DISTANCE,
    SIMILARITY,
    UNIFORM,
    NeighborModel,
)
from pyweka_meta.learners.lazy.neighbor_search import build_neighbor_index
from pyweka_meta.runtime.errors import InputError
lazy from pyweka_meta.evaluation.folds import map_folds

_WINDOW_CAPABILITIES = Capabilities(targets=ANY_TARGET, sparse=True)
#: With groups or times, -X uses this many folds, since a row's own group would be its neighbors.
_INNER_FOLD_COUNT = 5


@register_scheme("weka.classifiers.lazy.IBk")
class IBk(BaseEstimator):
    """The k nearest neighbors vote, with all rows tied with the k-th (Aha and Kibler, 1991).

    Examples
    --------
    >>> IBk("-K 3 -I").fit([[0], [1], [2], [9]], list("aabb")).predict([[8]]).tolist()
    ['b']
    """

    capabilities = Capabilities(targets=ANY_TARGET, sparse=True, order_invariant=True)
    variant_options = ("k",)

    k = Integer("-K", 1, "Number of neighbors; with -X, the maximum.", low=1)
    window = Integer("-W", 0, "Keep only this many of the last rows; 0 keeps all.", low=0)
    choose_k = Flag("-X", "Choose k by holding out each training row in turn.")
    squared_error = Flag("-E", "With -X and a numeric class, minimize the squared error.")
    inverse_distance = Flag("-I", "Weight each vote by 1 / distance.")
    similarity = Flag("-F", "Weight each vote by 1 - distance.")
    search: Member[LinearNNSearch] = Member(
        "-A", "LinearNNSearch", "The search and its distance.", ("search",)
    )

    def check_options(self) -> None:
        if self.inverse_distance and self.similarity:
            raise InputError("IBk: -I (inverse_distance) cannot be combined with -F (similarity)")

    def derive_capabilities(self) -> Capabilities:
        return _WINDOW_CAPABILITIES if self.window else self.capabilities

    def precompute_shared(self, data: Instances) -> None:
        if not self.window:
            self.check_data(data)
            settings = self.search.get_distance_settings(data)
            build_neighbor_index(data, settings, min(self.k, len(data)))

    def build_model(self, data: Instances) -> NeighborModel:
        train, target = data.drop_unlabeled(), data.header.class_attribute
        if self.window:
            train = train.take(slice(-self.window, None))
        if self.as_weka and target.kind == "date":
            # Weka predicts 0 for a date.
            train = train.with_target(target, np.zeros(len(train)))
        weighting = UNIFORM
        if self.inverse_distance:
            weighting = INVERSE_DISTANCE
        elif self.similarity:
            weighting = SIMILARITY
        model = NeighborModel.from_data(
            train,
            self.search.get_distance_settings(data),
            k=self.k,
            weighting=weighting,
            window=self.window,
            as_weka=self.as_weka,
        )
        if self.choose_k and self.k > 1:
            model.k = int(self._compute_errors_by_k(model).argmin()) + 1
        return model

    def _compute_errors_by_k(self, model: NeighborModel) -> Floats:
        """Return the validation error of each k from 1 to ``model.k``."""
        data = model.train
        keys = data.groups if data.times is None else data.times
        # With too few groups or distinct times, there are no inner folds.
        if keys is None or len(np.unique(keys)) < (2 if data.times is None else 3):
            return model.compute_hold_out_errors(self.squared_error)
        learner = self.with_options(k=model.k, choose_k=False, window=0)
        k_values = range(1, min(model.k, len(data)) + 1)

        def sum_errors(train: Instances, test: Instances) -> Floats:
            predictions = learner.build_model(train).predict_for_k_values(test, k_values)
            if test.class_count:
                return np.asarray((predictions.argmax(2) != test.class_indices) @ test.weights)
            errors = np.abs(predictions[..., 0] - test.y)
            losses = np.nan_to_num(errors ** (2 if self.squared_error else 1))
            return np.asarray(losses @ test.weights)

        folds = make_inner_folds(data, _INNER_FOLD_COUNT, 1)
        return np.sum(map_folds(sum_errors, data, folds), 0)

    def predict_variants(
        self, variants: Sequence[Self], train: Instances, test: Instances
    ) -> list[Floats]:
        k_values = [variant.k for variant in variants]
        model = self.with_options(k=max(k_values), choose_k=False).train_model(train)
        if not isinstance(model, NeighborModel):
            return [model.predict(test)] * len(variants)
        if self.choose_k:
            errors = self._compute_errors_by_k(model)
            k_values = [int(errors[:k].argmin()) + 1 for k in k_values]
        check_magnitudes(test)
        distinct_k_values = sorted(set(k_values))
        predictions = model.predict_for_k_values(test, distinct_k_values)
        return [predictions[distinct_k_values.index(k)] for k in k_values]
