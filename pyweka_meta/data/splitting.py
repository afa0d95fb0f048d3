"""Cross-validation folds and train/test splits."""

from typing import NamedTuple

import numpy as np

from pyweka_meta.data.arrays import Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import shuffle_indices
from pyweka_meta.kernels.java_random import JavaRandom, group_by_class
from pyweka_meta.runtime.errors import InputError


class Fold(NamedTuple):
    """Row indices into a data set."""

    train: Ints
    test: Ints


def stratify_indices(data: Instances, order: Ints, fold_count: int) -> Ints:
    """Reorder ``order`` so that each of ``fold_count`` blocks has its fraction of every class."""
    if not data.header.class_attribute.is_nominal:
        return order
    grouped = order[group_by_class(data.class_indices[order])]
    return np.concatenate([grouped[offset::fold_count] for offset in range(fold_count)])


def get_fold(order: Ints, fold_count: int, index: int) -> Fold:
    """Return block ``index`` of ``order`` as the test set, and the other blocks for training."""
    size, remainder = divmod(len(order), fold_count)
    start = index * size + min(index, remainder)
    end = start + size + (index < remainder)
    return Fold(np.concatenate([order[:start], order[end:]]), order[start:end])


def check_fold_count(data: Instances, fold_count: int) -> None:
    if not 2 <= fold_count <= len(data):
        raise InputError(
            f"folds must be between 2 and the row count ({len(data)}), got {fold_count}"
        )


def make_folds(data: Instances, fold_count: int, seed: int | JavaRandom) -> list[Fold]:
    """Return the folds of Weka's ``-x fold_count -s seed``, unless the rows have groups or times.

    With groups, no group is in both parts of a fold. With times, each fold trains on rows that
    are earlier than its test rows, so the earliest rows are in no test part.
    """
    check_fold_count(data, fold_count)
    if data.times is not None:
        return _make_time_folds(data, data.times, fold_count)
    random = seed if isinstance(seed, JavaRandom) else JavaRandom(seed)
    if data.groups is not None:
        return _make_group_folds(data, data.groups, fold_count, random)
    order = stratify_indices(data, shuffle_indices(data, random), fold_count)
    folds = (get_fold(order, fold_count, index) for index in range(fold_count))
    return [Fold(random.shuffle_indices(train), test) for train, test in folds]


def make_inner_folds(data: Instances, fold_count: int, seed: int | JavaRandom) -> list[Fold]:
    """Return as many of ``fold_count`` folds as the rows allow. A single row is tested on itself."""
    if len(data) < 2:
        indices = np.arange(len(data), dtype=np.int32)
        return [Fold(indices, indices)]
    limit = len(data)
    if data.times is not None:
        limit = len(np.unique(data.times)) - 1
    elif data.groups is not None:
        limit = len(np.unique(data.groups))
    if limit < 2:
        raise InputError("the training rows have too few groups or distinct times for inner folds")
    return make_folds(data, min(fold_count, limit), seed)


def _find_rows(mask: np.ndarray) -> Ints:
    return np.flatnonzero(mask).astype(np.int32)


def _make_group_folds(
    data: Instances, groups: Ints, fold_count: int, random: JavaRandom
) -> list[Fold]:
    _, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < fold_count:
        raise InputError(f"folds must be at most the group count ({len(sizes)}), got {fold_count}")
    # A group's stratum is its rarest class, so that rare classes reach every fold.
    strata = np.full(len(sizes), len(data))
    if data.class_count:
        classes = data.class_indices + 1
        rarity_ranks = np.bincount(classes).argsort(kind="stable").argsort()
        np.minimum.at(strata, group_of_row, rarity_ranks[classes])
    order = random.shuffle_indices(np.arange(len(sizes), dtype=np.int32))
    order = order[np.lexsort((-sizes[order], strata[order]))]
    # Dealing back and forth balances the fold sizes.
    cycle = np.concatenate([np.arange(fold_count), np.arange(fold_count)[::-1]])
    fold_of_group = np.empty(len(sizes), int)
    fold_of_group[order] = np.resize(cycle, len(sizes))
    fold_of_row = fold_of_group[group_of_row]
    return [
        Fold(random.shuffle_indices(_find_rows(fold_of_row != i)), _find_rows(fold_of_row == i))
        for i in range(fold_count)
    ]


def _make_time_folds(data: Instances, times: Ints, fold_count: int) -> list[Fold]:
    _, time_of_row, sizes = np.unique(times, return_inverse=True, return_counts=True)
    if len(sizes) <= fold_count:
        raise InputError(
            f"folds must be below the number of distinct times ({len(sizes)}), got {fold_count}"
        )
    # Blocks of about equal size. Equal times stay in one block, and no block is empty.
    offsets = np.arange(1, fold_count + 1)
    starts = np.searchsorted(sizes.cumsum(), offsets * len(data) / (fold_count + 1)) + 1
    starts = np.maximum.accumulate(
        np.minimum(starts - offsets, len(sizes) - 1 - fold_count).clip(0)
    )
    block_of_row = np.searchsorted(starts + offsets, time_of_row, "right")
    order = times.argsort(kind="stable").astype(np.int32)
    folds = []
    for block in offsets:
        train, test = order[block_of_row[order] < block], order[block_of_row[order] == block]
        if data.groups is not None:
            train = train[~np.isin(data.groups[train], data.groups[test])]
            if not len(train):
                raise InputError(
                    f"in fold {block} every earlier row shares a group with a test row"
                )
        folds.append(Fold(train, test))
    return folds


def split_by_percentage(data: Instances, percentage: float, seed: int | None) -> Fold:
    """Train on the first ``percentage`` of the rows, after a shuffle unless ``seed`` is None."""
    size = int(len(data) * percentage / 100 + 0.5)
    order = np.arange(len(data), dtype=np.int32)
    if seed is not None:
        order = JavaRandom(seed).shuffle_indices(order)
    return Fold(order[:size], order[size:])
