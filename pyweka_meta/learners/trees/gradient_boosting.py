"""Gradient boosting. LightGBM grows the trees, and the model keeps them as plain arrays."""

import re
from typing import Any

import numpy as np
lazy import lightgbm

from pyweka_meta.core.capabilities import ANY_TARGET, Capabilities
from pyweka_meta.core.model import ConstantModel, Model
from pyweka_meta.core.options import Integer, Number, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, Ints, compute_softmax
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.splitting import Fold, make_inner_folds
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.filters.encoding import FeatureEncoding, make_indicator_encoding
from pyweka_meta.kernels.boosted_trees import add_tree_outputs
from pyweka_meta.learners.functions.svm_training import (
    STANDARDIZE,
    compute_target_scaling,
    drop_unusable_rows,
)
from pyweka_meta.runtime.deadline import raise_if_expired
from pyweka_meta.runtime.parallel import get_job_count, make_blocks, map_parallel
from pyweka_meta.serialization.stored import require_valid, stored

#: Early stopping holds out one of this many folds.
_STOPPING_FOLDS = 10
#: With fewer rows, LightGBM's threads cost more than they save.
_MIN_PARALLEL_ROWS = 50_000
_CELLS_PER_BLOCK = 100_000


@stored("BoostedTrees")
class BoostedTrees:
    """Regression trees in the layout of ``add_tree_outputs``."""

    roots: Ints
    split_features: Ints
    thresholds: Floats
    children: Ints
    leaf_values: Floats

    @classmethod
    def from_lightgbm_text(cls, text: str) -> BoostedTrees:
        """Convert LightGBM's text of a model that has only numeric splits."""

        def read_field(name: str, dtype: type) -> np.ndarray:
            lines = re.findall(f"\n{name}=(.*)", text)
            return np.array(" ".join(lines).split(), dtype)

        leaf_counts = read_field("num_leaves", int)
        leaf_starts = leaf_counts.cumsum() - leaf_counts
        split_starts = leaf_starts - np.arange(len(leaf_counts))
        left, right = (
            np.where(
                indices >= 0,
                indices + split_starts.repeat(leaf_counts - 1),
                indices - leaf_starts.repeat(leaf_counts - 1),
            )
            for indices in (read_field("left_child", int), read_field("right_child", int))
        )
        thresholds, flags = read_field("threshold", float), read_field("decision_type", int)
        # A feature without missing values in training reads them as 0.
        is_missing_left = np.where(flags >> 2 == 0, thresholds >= 0, flags & 2)
        children = np.column_stack([left, right, np.where(is_missing_left, left, right)])
        return cls(
            roots=np.where(leaf_counts > 1, split_starts, ~leaf_starts).astype(np.int32),
            split_features=read_field("split_feature", np.int32),
            thresholds=thresholds,
            children=children.astype(np.int32),
            leaf_values=read_field("leaf_value", float),
        )

    def compute_scores(self, features: Floats, output_count: int) -> Floats:
        """Return the sums of the trees, of shape (rows, outputs). Trees cycle through outputs."""
        scores = np.zeros((len(features), output_count))
        splits = self.split_features, self.thresholds, self.children
        add_tree_outputs(features, self.roots, *splits, self.leaf_values, scores)
        return scores

    def validate_fields(self) -> None:
        split_count = len(self.thresholds)
        require_valid(
            self.children.shape == (split_count, 3) and self.split_features.shape == (split_count,),
            "the arrays of the splits must have equal lengths",
        )
        nodes = np.append(self.roots, self.children)
        is_forward = (self.children < 0) | (self.children > np.arange(split_count)[:, None])
        require_valid(
            is_forward.all() and np.all((nodes < split_count) & (~nodes < len(self.leaf_values))),
            "a boosted tree has an invalid child index",
        )


@stored("GradientBoostingModel")
class GradientBoostingModel(Model):
    """A softmax of sums of trees, or one scaled sum for a numeric class."""

    encoding: FeatureEncoding
    trees: BoostedTrees
    #: The classes that had training rows. With two, only the second has trees.
    class_indices: Ints
    target_shift: float = 0.0
    target_scale: float = 1.0

    @property
    def _output_count(self) -> int:
        return len(self.class_indices) if len(self.class_indices) > 2 else 1

    def compute_predictions(self, data: Instances) -> Floats:
        if not len(data):
            return np.zeros((0, len(self.header.classes) or 1))

        def score_block(block: slice) -> Floats:
            features = np.ascontiguousarray(self.encoding.encode_matrix(data.take(block)))
            return self.trees.compute_scores(features, self._output_count)

        blocks = make_blocks(len(data), _CELLS_PER_BLOCK // (len(self.encoding.sources) + 1) + 64)
        scores = np.concatenate(map_parallel(score_block, blocks))
        if not self.header.classes:
            return self.target_shift + self.target_scale * scores
        if self._output_count == 1:
            scores = np.column_stack([np.zeros(len(scores)), scores])
        result = np.zeros((len(data), len(self.header.classes)))
        result[:, self.class_indices] = compute_softmax(scores)
        return result

    def format_text(self) -> str:
        tree_count = len(self.trees.roots)
        return (
            f"Gradient boosting\n\nRounds: {tree_count // self._output_count}\n"
            f"Trees: {tree_count}\nLeaves: {len(self.trees.leaf_values)}\n"
        )

    def validate_fields(self) -> None:
        features = self.trees.split_features
        is_valid = np.all((features >= 0) & (features < len(self.encoding.sources)))
        require_valid(is_valid, "a boosted tree has an invalid feature index")


@register_scheme("pyweka_meta.GradientBoosting")
class GradientBoosting(BaseEstimator):
    """Gradient-boosted trees, grown by LightGBM (Ke and others, 2017)."""

    capabilities = Capabilities(targets=ANY_TARGET, requires_features=True, order_invariant=True)

    rounds = Integer("-I", 100, "Maximum number of rounds.", low=1, high=10**6)
    learning_rate = Number("-L", 0.1, "The learning rate.", low=0, high=10, exclusive=True)
    max_leaves = Integer("-leaves", 31, "Maximum leaves in a tree.", low=2, high=10**5)
    min_leaf_rows = Integer("-M", 8, "Minimum rows in a leaf.", low=1, high=10**9)
    ridge = Number("-R", 0.5, "The L2 penalty on leaf values.", low=0)
    max_bins = Integer("-bins", 63, "Maximum bins of an attribute.", low=2, high=10**4)
    feature_fraction = Number(
        "-F", 1.0, "The fraction of the columns that each tree may use.", low=0.001, high=1
    )
    stopping_rounds = Integer(
        "-stop",
        0,
        "Stop after this many rounds without gain on a held-out tenth; 0 holds out nothing.",
        low=0,
    )
    seed = Seed("-S", 1, "Seed of the column samples and the held-out rows.")

    def _make_parameters(self, data: Instances, class_count: int) -> dict[str, Any]:
        objective = {0: "regression", 2: "binary"}.get(class_count, "multiclass")
        return {
            "objective": objective,
            "num_class": class_count if class_count > 2 else 1,
            "learning_rate": self.learning_rate,
            "num_leaves": self.max_leaves,
            "min_data_in_leaf": self.min_leaf_rows,
            "min_data_in_bin": 1,
            "lambda_l2": self.ridge,
            "max_bin": self.max_bins,
            "feature_fraction": self.feature_fraction,
            "seed": self.seed,
            # These two make the result independent of the thread count.
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": get_job_count() if len(data) >= _MIN_PARALLEL_ROWS else 1,
            "feature_pre_filter": False,
            "verbosity": -1,
        }

    def _grow_trees(
        self, data: Instances, encoding: FeatureEncoding, targets: Floats, class_count: int
    ) -> BoostedTrees:
        parameters = self._make_parameters(data, class_count)
        # LightGBM holds weights in single precision, and its penalties assume a mean of 1.
        weights = data.weights / data.weights.mean()

        def make_dataset(rows: Ints, reference: Any = None) -> Any:
            subset = data.take(rows)
            is_complete = not data.table.has_missing.any()
            x = encoding.encode_compactly(subset) if is_complete else encoding.encode_matrix(subset)
            return lightgbm.Dataset(
                x, targets[rows], reference=reference, weight=weights[rows], params=parameters
            ).construct()

        all_rows = np.arange(len(data), dtype=np.int32)
        fold = Fold(all_rows, all_rows[:0])
        if self.stopping_rounds:
            fold = make_inner_folds(data, _STOPPING_FOLDS, self.seed)[-1]
        training_set = make_dataset(fold.train)
        booster = lightgbm.Booster(parameters, training_set)
        if len(fold.test):
            booster.add_valid(make_dataset(fold.test, training_set), "held-out")
        best_loss, best_round = np.inf, 0
        for round_number in range(1, self.rounds + 1):
            raise_if_expired()
            booster.update()
            if not len(fold.test):
                continue
            if (loss := booster.eval_valid()[0][2]) < best_loss:
                best_loss, best_round = loss, round_number
            elif round_number - best_round >= self.stopping_rounds:
                break
        return BoostedTrees.from_lightgbm_text(booster.model_to_string(num_iteration=best_round))

    def build_model(self, data: Instances) -> Model:
        data = drop_unusable_rows(data)
        encoding = make_indicator_encoding(data, impute=False)
        if np.ptp(data.y) == 0 or not len(encoding.sources):
            return ConstantModel.from_data(data)
        if data.class_count:
            classes, targets = np.unique(data.class_indices, return_inverse=True)
            trees = self._grow_trees(data, encoding, targets.astype(float), len(classes))
            return GradientBoostingModel(data.header, encoding, trees, classes)
        shift, scale = compute_target_scaling(data, STANDARDIZE)
        trees = self._grow_trees(data, encoding, (data.y - shift) / scale, 0)
        return GradientBoostingModel(
            data.header, encoding, trees, np.empty(0, np.int32), shift, scale
        )
