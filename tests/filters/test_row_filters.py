"""Filters that select, add or reweight rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pyweka_meta as pw

from support.generated import generate_data_sets, make_mixed_data

CLASS = pw.Attribute("class", "nominal", ("a", "b", "absent"))


def make_numbered_data(classes):
    return pw.Instances([pw.Attribute("x"), CLASS], np.column_stack([range(len(classes)), classes]))


@pytest.mark.parametrize(
    ("scheme", "options"),
    [
        (pw.Resample, "-Z 40 -no-replacement"),
        (pw.UnsupervisedResample, "-Z 40 -no-replacement"),
        (pw.StratifiedRemoveFolds, "-S 3 -F 2"),
        (pw.RemoveFolds, "-S 3 -F 2"),
        (pw.RemovePercentage, "-P 30"),
        (pw.RemoveRange, "-R 3-20,last"),
    ],
)
def test_inverted_selection_is_the_complement(scheme, options):
    data = make_mixed_data(0, rows=90)
    parts = [scheme(options + invert).run(data)[1].rows for invert in ("", " -V")]
    assert min(map(len, parts)) > 0
    assert sorted(np.concatenate(parts)) == list(range(90))


def test_biased_resample_balances_the_classes():
    sample = pw.Resample("-B 1").run(make_mixed_data(0, rows=90))[1]
    assert sample.sum_class_weights().tolist() == [30, 30, 30]


def test_spread_subsample_keeps_unlabeled_rows_out_of_the_counts():
    data = make_numbered_data([0] * 3 + [1] * 9 + [np.nan] * 20)
    sample = pw.SpreadSubsample("-M 2 -W").run(data)[1]
    assert np.bincount(sample.class_indices + 1).tolist() == [20, 3, 6]
    assert sample.sum_class_weights().tolist() == [3, 9, 0]
    assert len(set(sample.rows)) == len(sample)


@pytest.mark.parametrize(
    ("as_weka", "expected"),
    [(False, [2, 2 / 3, 2 / 3, 2 / 3, 1]), (True, np.array([3, 2, 2, 2, 3]) * 5 / 18)],
)
def test_class_balancer_with_absent_and_missing_classes(as_weka, expected):
    balanced = pw.ClassBalancer(as_weka=as_weka).run(make_numbered_data([0, 1, 1, 1, np.nan]))[1]
    np.testing.assert_allclose(balanced.weights, expected)


def test_remove_duplicates_treats_missing_and_signed_zeros_as_equal():
    values = [[0.0, 0], [-0.0, 0], [np.nan, 0], [-np.nan, 0], [0.0, 1]]
    data = pw.Instances([pw.Attribute("x"), CLASS], values)
    assert pw.RemoveDuplicates().run(data)[1].rows.tolist() == [0, 2, 4]


def test_removed_label_is_missing_in_a_later_batch():
    data = make_numbered_data([0, 1, 1])
    transform, filtered = pw.RemoveWithValues("-L a -H -F").run(data)
    assert (len(filtered), filtered.header.classes) == (2, ("b", "absent"))
    np.testing.assert_array_equal(transform.apply(data).y, [np.nan, 0, 0])


def test_rejected_test_row_is_unclassified():
    data = make_numbered_data([0, 0, 0, 0, 1, 1])
    estimator = pw.FilteredClassifier('-F "RemoveWithValues -C 1 -S 2" -W IBk').fit(data)
    assert estimator.model_.predict(data).sum(1).round(9).tolist() == [0, 0, 1, 1, 1, 1]


@given(generate_data_sets(), st.sampled_from([30, 100, 250]))
def test_smote_appends_rows_within_the_range_of_the_smallest_class(data, percentage):
    counts = data.sum_class_weights()
    smallest = np.where(counts > 0, counts, np.inf).argmin()
    enlarged = pw.SMOTE(percentage=percentage).run(data)[1]
    np.testing.assert_array_equal(enlarged.values[: len(data)], data.values)
    added, originals = enlarged.take(slice(len(data), None)), data.take(data.y == smallest)
    assert added.y.tolist() == [smallest] * int(counts[smallest] * percentage / 100)
    assert not (added.features < np.fmin.reduce(originals.features) - 1e-12).any()
    assert not (added.features > np.fmax.reduce(originals.features) + 1e-12).any()


def test_smote_interpolates_towards_the_nearest_neighbor_of_the_same_class():
    color = pw.Attribute("color", "nominal", ("red", "blue"))
    minority = [[0, 0, 0, 0], [1, 2, 0, 0], [100, 200, 1, 0], [101, 202, 1, 0]]
    data = pw.Instances(
        [pw.Attribute("x"), pw.Attribute("y"), color, CLASS], minority + [[0.1, 0, 1, 1]] * 5
    )
    x, y, colors = pw.SMOTE("-K 1 -P 500").run(data)[1].features[len(data) :].T
    np.testing.assert_allclose(y, 2 * x)
    np.testing.assert_array_equal(np.floor(x), 100 * colors)
    assert len(set(x)) == 20


@pytest.mark.parametrize(
    ("scheme", "message"),
    [
        (pw.RemoveRange("-R 9"), "rows from 1 to 3, got '9'"),
        (pw.RemoveWithValues("-L 4"), "labels of class"),
        (pw.RemoveWithValues("-C 1-2"), "expected one position"),
        (pw.SMOTE("-C 4"), "from 0 to 3, got '4'"),
        (pw.RemoveFolds("-N 2 -F 3"), r"at most -N \(2\), got 3"),
    ],
)
def test_invalid_option_is_rejected(scheme, message):
    with pytest.raises(pw.InputError, match=message):
        scheme.run(make_numbered_data([0, 1, 1]))
