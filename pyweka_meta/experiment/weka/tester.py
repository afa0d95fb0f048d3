"""The statistics of Weka's paired testers, from any Experimenter's result file."""

import warnings
from typing import NamedTuple

import numpy as np

from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.evaluation.significance import run_paired_test
from pyweka_meta.runtime.errors import InputError

TRAIN_SIZE_COLUMN = "Number_of_training_instances"
#: The weight of the test rows.
TEST_SIZE_COLUMN = "Number_of_testing_instances"
#: Our result files have this column when the folds are not those of k-fold cross-validation.
TEST_ROW_COUNT_COLUMN = "Number_of_testing_rows"


class ColumnRoles(NamedTuple):
    """The indices of the columns that a tester reads."""

    dataset: list[int]
    scheme: list[int]
    run: list[int]
    fold: list[int]
    measure: int


def _group_rows(results: Instances, values: Floats, columns: list[int]) -> tuple[list[str], Ints]:
    """Return the distinct keys in order of appearance, and the index of each row's key."""
    attributes = results.attributes
    keys = [
        " ".join(attributes[j].format_token(value) for j, value in zip(columns, row, strict=True))
        for row in values[:, columns].tolist()
    ]
    indices = {key: index for index, key in enumerate(dict.fromkeys(keys))}
    names = [key.replace("weka.classifiers.", "") for key in indices]
    return names, np.array([indices[key] for key in keys], np.int32)


class PairedComparison:
    """Every scheme of a result file tested against every other, on each data set.

    Attributes
    ----------
    datasets, schemes : list of str
    counts, means, standard_deviations : ndarray of shape (datasets, schemes)
    outcomes : ndarray of shape (datasets, base schemes, other schemes)
        1 if the other scheme's mean is significantly larger than the base's, and -1 if smaller.
    """

    def __init__(
        self, results: Instances, roles: ColumnRoles, corrected: bool, alpha: float, as_weka: bool
    ) -> None:
        measure = results.attributes[roles.measure]
        if not measure.is_number or not len(results):
            raise InputError(f"the column {measure.name} holds no numbers to compare")
        self._roles, self._column_names, self._as_weka = roles, results.header.names, as_weka
        # A file without folds has a scheme column in the fold's position.
        self._pair_columns = [j for j in roles.run + roles.fold if j not in roles.scheme]
        values = results.values
        if sort_columns := roles.run + roles.fold:
            values = values[np.lexsort(values.T[sort_columns[::-1]])]
        self.datasets, dataset_indices = _group_rows(results, values, roles.dataset)
        self.schemes, scheme_indices = _group_rows(results, values, roles.scheme)
        shape = len(self.datasets), len(self.schemes)
        self.counts = np.zeros(shape)
        self.means, self.standard_deviations = np.full((2, *shape), np.nan)
        self.outcomes = np.zeros((*shape, shape[1]), int)
        for dataset, name in enumerate(self.datasets):
            blocks = {
                scheme: block
                for scheme in range(shape[1])
                if len(block := values[(dataset_indices == dataset) & (scheme_indices == scheme)])
            }
            self._check_pairs(name, blocks)
            for base, block in blocks.items():
                base_scores = block[:, roles.measure]
                self._summarize_scores(dataset, base, base_scores[~np.isnan(base_scores)])
                size_ratio = self._compute_size_ratio(block) if corrected else 0
                for other in blocks:
                    scores = blocks[other][:, roles.measure]
                    test = run_paired_test(scores, base_scores, size_ratio, as_weka)
                    self.outcomes[dataset, base, other] = test.get_outcome(alpha)

    def _check_pairs(self, dataset: str, blocks: dict[int, Floats]) -> None:
        first = next(iter(blocks.values()))
        for index, scheme in enumerate(self.schemes):
            if (block := blocks.get(index)) is None:
                warnings.warn(f"{dataset} has no results of {scheme}", stacklevel=1)
                continue
            if len(block) != len(first):
                raise InputError(
                    f"{dataset} has {len(block)} results of {scheme}, but {len(first)} of another"
                )
            keys, expected_keys = block[:, self._pair_columns], first[:, self._pair_columns]
            if not np.array_equal(keys, expected_keys, equal_nan=True):
                message = f"on {dataset} the runs or folds of {scheme} differ from another scheme's"
                if not self._as_weka:
                    raise InputError(f"{message}, so they cannot be paired; check -R and -F")
                warnings.warn(message, stacklevel=1)
            if np.isnan(block[:, self._roles.measure]).any():
                warnings.warn(f"on {dataset} pairs with a missing value are left out", stacklevel=1)

    def _compute_size_ratio(self, block: Floats) -> float:
        """Return the ratio of test rows to training rows, which the corrected test needs."""
        totals = dict(zip(self._column_names, block.sum(0), strict=True))

        def divide_by_train_size(column: str) -> float:
            return float(totals.get(column, np.nan) / (totals.get(TRAIN_SIZE_COLUMN) or np.nan))

        # Weka divides a weight by a row count, so its test depends on the scale of the weights.
        weka_ratio = divide_by_train_size(TEST_SIZE_COLUMN)
        if self._as_weka:
            if np.isnan(weka_ratio):
                warnings.warn("the sizes are absent, so -as-weka runs the plain test", stacklevel=1)
            return float(np.nan_to_num(weka_ratio))
        fold_count = self._count_folds(block, trust_position=bool(np.isnan(weka_ratio)))
        fold_ratio = 1 / (fold_count - 1) if fold_count > 1 else np.nan
        for ratio in (divide_by_train_size(TEST_ROW_COUNT_COLUMN), fold_ratio, weka_ratio):
            if not np.isnan(ratio):
                return ratio
        raise InputError(
            f"the corrected test needs the columns {TRAIN_SIZE_COLUMN} and {TEST_SIZE_COLUMN}, "
            "or a column of folds (-F); PairedTTester runs the plain test"
        )

    def _count_folds(self, block: Floats, trust_position: bool) -> int:
        if "Key_Fold" in self._column_names:
            return len(np.unique(block[:, self._column_names.index("Key_Fold")]))
        if not trust_position or not self._roles.fold or self._roles.measure in self._roles.fold:
            return 0
        return len(np.unique(block[:, self._roles.fold], axis=0))

    def _summarize_scores(self, dataset: int, scheme: int, scores: Floats) -> None:
        self.counts[dataset, scheme] = len(scores)
        if len(scores):
            self.means[dataset, scheme] = scores.mean()
        if len(scores) > 1:
            self.standard_deviations[dataset, scheme] = scores.std(ddof=1)
