import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from pyweka_meta import Attribute, Instances
from pyweka_meta.data.sampling import make_data_random
from pyweka_meta.data.sorting import sort_like_weka
from pyweka_meta.data.splitting import make_folds, split_by_percentage
from pyweka_meta.kernels.java_random import JavaRandom

from support.generated import generate_data_sets, make_mixed_data

ELEVEN_ROWS = Instances(
    [Attribute("row"), Attribute("class", "nominal", ("a", "b", "c"))],
    np.column_stack([range(11), [0, 0, 0, 0, 0, 1, 1, 1, np.nan, 2, 2]]),
)


def test_generator_matches_java():
    random = JavaRandom(1)
    assert [random.next_int(10), random.next_int(10), random.next_int(16)] == [5, 8, 6]
    assert JavaRandom(-5).next_int(1000) == 411
    assert make_data_random(ELEVEN_ROWS, 1).next_int(1000) == 592


def test_folds_and_splits_match_weka():
    assert [(f.train.tolist(), f.test.tolist()) for f in make_folds(ELEVEN_ROWS, 3, 1)] == [
        ([3, 7, 8, 2, 6, 4, 10], [0, 1, 9, 5]),
        ([10, 5, 9, 3, 1, 7, 0], [2, 4, 6, 8]),
        ([1, 0, 6, 4, 2, 8, 5, 9], [3, 10, 7]),
    ]
    assert split_by_percentage(ELEVEN_ROWS, 50, 1).test.tolist() == [6, 3, 1, 8, 4]


def test_ties_are_sorted_as_weka_sorts_them():
    keys = np.array([2, 1, 2, 1, 0, 2, 1, 0, 2, 1], float)
    assert sort_like_weka(keys).tolist() == [4, 7, 6, 9, 1, 3, 8, 2, 5, 0]


@given(generate_data_sets(), st.integers(2, 12), st.integers(-(2**31), 2**31 - 1))
def test_folds_partition_the_rows_and_balance_the_classes(data, count, seed):
    folds = make_folds(data, count, seed)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(data)))
    assert all(sorted([*fold.train, *fold.test]) == list(range(len(data))) for fold in folds)
    sizes = np.array([data.take(fold.test).sum_class_weights() for fold in folds])
    assert np.ptp(sizes, axis=0).max() <= 1


@given(generate_data_sets(), st.integers(2, 5), st.integers(0, 99))
def test_group_folds_keep_each_group_in_one_fold(data, fold_count, seed):
    groups = (np.arange(len(data)) * 7 % 11).astype(np.int32)
    folds = make_folds(data.with_fold_keys(groups, None), fold_count, seed)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(data)))
    for train, test in folds:
        assert len(test) and len(train) + len(test) == len(data)
        assert not set(groups[train]) & set(groups[test])


@given(st.lists(st.integers(0, 9), min_size=4, max_size=40), st.integers(2, 6))
def test_time_folds_train_on_all_earlier_rows_only(times, fold_count):
    assume(len(set(times)) > fold_count)
    times = np.array(times, np.int32)
    data = make_mixed_data(0, rows=len(times)).with_fold_keys(None, times)
    folds = make_folds(data, fold_count, 1)
    assert len(folds) == fold_count
    assert len(folds[-1].train) + len(folds[-1].test) == len(data)
    for train, test in folds:
        assert 0 < len(train) == np.sum(times < times[test].min())
        assert times[train].max() < times[test].min()
