"""The cells of a decision table, and the cross-validated merit of a subset of the features."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pyweka_meta.attribute_selection.subset_search import Subset
from pyweka_meta.data.arrays import TOLERANCE, Floats, Ints, normalize_rows, sum_sequentially
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.splitting import get_fold, make_inner_folds, stratify_indices
from pyweka_meta.kernels.decision_table import predict_held_out, refine_cells, sum_cells
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.learners.label_codes import get_label_codes
lazy from pyweka_meta.metrics.curves import Curve

#: The folds that replace leave-one-out when the rows have groups or times.
KEYED_FOLD_COUNT = 10


class Cells(NamedTuple):
    """Each row's cell, numbered by first occurrence, and the number of cells."""

    indices: Ints
    size: int

    @classmethod
    def from_row_count(cls, row_count: int) -> Cells:
        return cls(np.zeros(row_count, np.int32), 1)

    def split_by_features(self, codes: Ints, arity: Ints, features: Iterable[int]) -> Cells:
        """Split the cells by the ``features`` of ``codes``, which has shape (features, rows)."""
        indices, size = self
        for feature in features:
            indices, size = refine_cells(indices, size, codes[feature], arity[feature] + 1)
        return Cells(indices, size)


class TableScorer:
    """Builds and scores tables on nominal features. One instance serves one thread.

    Parameters
    ----------
    data : Instances
        Rows that all have a class.
    fold_count : int
        1 holds out each row in turn. Rows with groups or times are held out in fixed blocks.
    measure : {"acc", "rmse", "mae", "auc"}

    Attributes
    ----------
    order : ndarray of shape (rows,)
        The current row order, which each evaluation with several folds shuffles.
    fallback : ndarray of shape (classes,) or (1,)
        The prediction for a row that matches no cell.
    """

    fallback: Floats

    def __init__(self, data: Instances, fold_count: int, measure: str) -> None:
        self.data, self.codes = data, get_label_codes(data)
        self.order = np.arange(len(data), dtype=np.int32)
        self._fold_count, self._measure = fold_count, measure
        self._random = JavaRandom(1)
        self._total_weight = data.known_weight
        self._fold_ends = self.order + 1
        self._reshuffles = False
        if data.groups is not None or data.times is not None:
            folds = make_inner_folds(data, fold_count if fold_count > 1 else KEYED_FOLD_COUNT, 1)
            blocks = [fold.test for fold in folds]
            blocks.append(np.setdiff1d(self.order, np.concatenate(blocks)))
            self.order = np.concatenate(blocks)
            self._fold_ends = np.cumsum([len(block) for block in blocks], dtype=np.int32)
            self._fold_count = len(blocks)
        elif fold_count > 1:
            self._reshuffles = True
            sizes = [len(get_fold(self.order, fold_count, i).test) for i in range(fold_count)]
            self._fold_ends = np.cumsum(sizes, dtype=np.int32)
        self._previous: Subset = frozenset()
        self._base: Subset = frozenset()
        self._base_cells = Cells.from_row_count(len(data))

    def find_cells(self, subset: Subset) -> Cells:
        """Group the rows, starting from the features shared with the previous call."""
        arity, shared = self.data.header.arity, subset & self._previous
        if not self._base <= shared:
            self._base, self._base_cells = frozenset(), Cells.from_row_count(len(self.data))
        self._base_cells = self._base_cells.split_by_features(
            self.codes, arity, shared - self._base
        )
        self._base, self._previous = shared, subset
        return self._base_cells.split_by_features(self.codes, arity, subset - shared)

    def _shuffle_folds(self) -> None:
        if self._reshuffles:
            shuffled = self._random.shuffle_indices(self.order)
            self.order = stratify_indices(self.data, shuffled, self._fold_count)

    def compute_merit(self, subset: Subset) -> float:
        raise NotImplementedError

    def predict_cells(self, cells: Cells) -> Floats:
        """Return each cell's prediction from all of its rows."""
        raise NotImplementedError


class ClassificationScorer(TableScorer):
    """Scores tables of class counts.

    ``priors`` are the smoothed class counts. ``as_weka`` leaves the class of each cell's first row
    without its prior count.
    """

    def __init__(
        self, data: Instances, fold_count: int, measure: str, priors: Floats, as_weka: bool
    ) -> None:
        super().__init__(data, fold_count, measure)
        self.fallback = normalize_rows(priors)
        self._priors, self._first_row_prior = priors, 0.0 if as_weka else 1.0
        self._labels = data.class_indices
        self._predictions = np.empty((len(data), data.class_count))

    def _sum_cells(self, cells: Cells) -> Floats:
        weights, class_count = self.data.weights, len(self._priors)
        return sum_cells(
            *cells, self.order, self._labels, weights, class_count, self._first_row_prior
        )

    def predict_cells(self, cells: Cells) -> Floats:
        return normalize_rows(self._sum_cells(cells))

    def compute_merit(self, subset: Subset) -> float:
        cells = self.find_cells(subset)
        counts = self._sum_cells(cells)
        self._shuffle_folds()
        correct, absolute, squared = predict_held_out(
            counts,
            self._priors,
            cells.indices,
            self.order,
            self._fold_ends,
            self._labels,
            self.data.weights,
            self._predictions,
        )
        match self._measure:
            case "acc":
                return 100 * correct / self._total_weight
            case "mae":
                return -absolute / self._total_weight
            case "rmse":
                return -math.sqrt(squared / self._total_weight)
        return self._compute_mean_roc_area()

    def _compute_mean_roc_area(self) -> float:
        fractions = normalize_rows(self.data.sum_class_weights() + 1)
        merit = 0.0
        for label, scores in enumerate(self._predictions.T):
            area = Curve.from_scores(
                scores, self._labels == label, self.data.weights
            ).compute_areas()[0]
            if not math.isnan(area):
                merit += float(fractions[label] * area)
        return merit


class RegressionScorer(TableScorer):
    """Scores tables of mean targets."""

    def __init__(self, data: Instances, fold_count: int, measure: str) -> None:
        super().__init__(data, fold_count, measure)
        self._weighted_targets = data.weights * data.y
        self.fallback = sum_sequentially(self._weighted_targets)[None] / self._total_weight

    def _sum_cells(self, indices: Ints) -> tuple[Floats, Floats]:
        return np.bincount(indices, self._weighted_targets), np.bincount(indices, self.data.weights)

    def _divide_sums(self, sums: Floats, weights: Floats, min_weight: float) -> Floats:
        means = np.full(len(sums), self.fallback[0])
        return np.divide(sums, weights, out=means, where=weights > min_weight)

    def predict_cells(self, cells: Cells) -> Floats:
        return self._divide_sums(*self._sum_cells(cells.indices), 0)[:, None]

    def compute_merit(self, subset: Subset) -> float:
        cells = self.find_cells(subset)
        held_sums, held_weights = self._weighted_targets, self.data.weights
        if self._fold_count > 1:
            self._shuffle_folds()
            folds = np.empty_like(self.order)
            folds[self.order] = self._fold_ends.searchsorted(np.arange(len(folds)), "right")
            groups = refine_cells(*cells, folds, self._fold_count)[0]
            held_sums, held_weights = (sums[groups] for sums in self._sum_cells(groups))
        sums, weights = (sums.take(cells.indices) for sums in self._sum_cells(cells.indices))
        predictions = self._divide_sums(sums - held_sums, weights - held_weights, TOLERANCE)
        errors = np.abs(predictions - self.data.y)
        if self._measure == "mae":
            return -float((self.data.weights * errors).sum()) / self._total_weight
        return -math.sqrt((self.data.weights * errors**2).sum() / self._total_weight)
