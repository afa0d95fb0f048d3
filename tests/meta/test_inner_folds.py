"""Groups, time order and splitters in inner cross-validation."""

import numpy as np
import pytest
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    PredefinedSplit,
    RepeatedStratifiedKFold,
    TimeSeriesSplit,
)

import pyweka_meta as pw
from pyweka_meta.meta import level_one

from support.generated import make_mixed_data

ROW_COUNT = 80
TIMES = np.arange(ROW_COUNT, dtype=float)[:, None]
CLASSES = np.arange(ROW_COUNT) % 2


@pytest.fixture
def inner_splits(monkeypatch):
    """Records the first feature of the training and test rows of every inner fold."""
    splits, map_folds = [], level_one.map_folds

    def record_folds(function, data, folds, learners):
        splits.extend([data.features[part, 0] for part in fold] for fold in folds)
        return map_folds(function, data, folds, learners)

    monkeypatch.setattr(level_one, "map_folds", record_folds)
    return splits


@pytest.mark.parametrize("scheme", [pw.Stacking, pw.MultiScheme])
@pytest.mark.parametrize("folds", [5, GroupKFold(5)])
def test_groups_stay_in_one_inner_fold(scheme, folds, inner_splits):
    groups = np.arange(ROW_COUNT) // 4
    bagging = pw.Bagging(iterations=2, classifier=scheme("-B IBk", folds=folds))
    bagging.fit(groups[:, None], CLASSES, groups=groups)
    assert len(inner_splits) == 10
    assert not any(np.isin(test, train).any() for train, test in inner_splits)


@pytest.mark.parametrize(
    "wrap_scheme",
    [
        lambda stack: stack,
        lambda stack: pw.Bagging(iterations=2, classifier=stack),
        lambda stack: pw.FilteredClassifier("-F Normalize", classifier=stack),
    ],
    ids=["alone", "bagged", "filtered"],
)
def test_time_series_split_gets_unshuffled_rows(wrap_scheme, inner_splits):
    attributes = [pw.Attribute("time"), pw.Attribute("class", "nominal", ("a", "b"))]
    data = pw.Instances(attributes, np.column_stack([TIMES, CLASSES]))
    pw.cross_validate(wrap_scheme(pw.Stacking("-B J48", folds=TimeSeriesSplit(3))), data, 2)
    assert len(inner_splits) >= 6
    assert all(train.max() < test.min() for train, test in inner_splits)


@pytest.mark.parametrize("scheme", ["Stacking -M Blend", "MultiScheme"])
def test_final_fit_includes_the_earliest_rows(scheme):
    data = make_mixed_data(0, rows=ROW_COUNT, missing=0)
    data = data.with_fold_keys(None, np.arange(ROW_COUNT, dtype=np.int32))
    name, _, options = scheme.partition(" ")
    model = getattr(pw, name)(f"-B IBk -X 3 {options}").fit(data)
    assert "IB1 instance-based" in str(model)
    member = model.model_.members[0] if name == "Stacking" else model.model_
    np.testing.assert_array_equal(member.predict(data).argmax(1), data.class_indices)


def test_earliest_rows_get_no_level_one_row():
    stack = pw.StackingMDT(folds=TimeSeriesSplit(3)).fit(TIMES, CLASSES)
    assert stack.level_one_.row_indices.tolist() == list(range(20, ROW_COUNT))


def test_predefined_folds_count_the_rows_of_weight_zero(inner_splits):
    stack = pw.Stacking("-B J48", folds=PredefinedSplit(np.arange(ROW_COUNT) % 3))
    stack.fit(TIMES, CLASSES, np.arange(ROW_COUNT) >= 10)
    expected = [[row for row in range(10, ROW_COUNT) if row % 3 == fold] for fold in range(3)]
    assert [test.tolist() for _, test in inner_splits] == expected


@pytest.mark.parametrize(
    "folds",
    [
        TimeSeriesSplit(3, gap=2),
        KFold(3, shuffle=True),
        RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=4),
        [(np.arange(40), np.arange(ROW_COUNT) >= 40)],
    ],
)
def test_loaded_model_refits_on_the_same_folds(folds, tmp_path):
    stack = pw.StackingMDT(folds=folds).fit(TIMES, CLASSES)
    stack.save(tmp_path / "stack.model")
    refitted = pw.load_model(tmp_path / "stack.model").fit(TIMES, CLASSES)
    np.testing.assert_array_equal(refitted.level_one_.distributions, stack.level_one_.distributions)


@pytest.mark.parametrize(
    ("folds", "groups", "message"),
    [
        (GroupKFold(3), None, "groups"),
        (KFold(3), CLASSES, "one group in both"),
        ([([0, 1], [1, 2])], None, "also trains on"),
        ([([0, 1], [ROW_COUNT])], None, "must be below 80, got 80"),
        ([([0.5], [1])], None, "list of .train, test. row indices"),
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_invalid_or_leaking_folds_are_rejected(folds, groups, message):
    with pytest.raises(pw.InputError, match=message):
        pw.Stacking("-B J48", folds=folds).fit(TIMES, CLASSES, groups=groups)


@pytest.mark.parametrize("text", ["print(1)", "train_test_split(1)", "KFold(n_splits=1+1)", "x"])
def test_option_string_accepts_only_splitters_with_literals(text):
    with pytest.raises(pw.InputError, match="scikit-learn splitter"):
        pw.Stacking(["-X", text])
