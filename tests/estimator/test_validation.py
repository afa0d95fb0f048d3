import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.pipeline import make_pipeline

import pyweka_meta as pw
from pyweka_meta.data.source import copy_rows, describe_source, take_source
from pyweka_meta.estimator.targets import get_class_values


@pytest.fixture
def iris(data):
    return data("iris").features, data("iris").class_indices


@pytest.mark.filterwarnings("ignore:no value of pension")
def test_frame_gives_the_results_of_instances(data):
    labor = data("labor")
    frame = labor.to_pandas()
    y = frame.pop("class")
    expected = pw.NaiveBayes().fit(labor).predict_proba(labor)
    model = pw.NaiveBayes().fit(frame, y)
    as_text = frame.astype(dict.fromkeys(frame.select_dtypes("category"), object))
    for query in frame, as_text[frame.columns[::-1]], labor.to_liac(), labor.features:
        np.testing.assert_allclose(model.predict_proba(query), expected)
    unseen, missing = (model.predict_proba(frame.assign(pension=value)) for value in ("new", None))
    np.testing.assert_array_equal(unseen, missing)
    with pytest.raises(pw.InputError, match="pension is absent"):
        model.predict(frame.drop(columns="pension"))


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_columns_are_matched_by_name(iris, make_frame):
    columns = dict(zip("abcd", iris[0].T, strict=True))
    model = pw.IBk().fit(make_frame(columns), iris[1])
    assert model.feature_names_in_.tolist() == list("abcd")
    assert (
        model.score(make_frame({"extra": iris[1]} | dict(reversed(columns.items()))), iris[1]) == 1
    )


def test_numbered_columns_and_arrays_of_dates_match_their_training(iris):
    frame, y = pd.DataFrame(iris[0]), iris[1]
    assert pw.IBk().fit(frame, y).score(frame[[3, 2, 1, 0]], y) == 1
    days = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=150)})
    assert pw.J48().fit(days, y).score(days.to_numpy("datetime64[ns]"), y) == 1


def test_numeric_array_holds_label_indices_after_fit_on_instances():
    frame, y = pd.DataFrame({"grade": pd.Categorical([1, 2, 3] * 4)}), list("abc") * 4
    data = pw.Instances.from_pandas(frame.assign(y=y))
    model = pw.J48().fit(data)
    assert model.predict(data.features).tolist() == model.predict(frame).tolist() == y
    assert model.predict(data.features[1:2]).tolist() == ["b"]
    with pytest.raises(pw.InputError, match="grade must hold label indices from 0 to 2, got 3"):
        model.predict(frame.to_numpy(float))
    assert pw.J48().fit(frame, y).predict(frame.to_numpy(float)).tolist() == y


def test_booleans_match_numbers_and_text(tmp_path):
    flags = pd.DataFrame({"flag": [True, False] * 5, "x": 0.5})
    numbers, y = flags.astype(float), ["yes", "no"] * 5
    (tmp_path / "a.csv").write_text("flag,x,c\n" + "TRUE,0.5,yes\nFALSE,0.5,no\n" * 5)
    for train in (flags, y), (numbers, y), (pw.load(tmp_path / "a.csv"),):
        model = pw.J48().fit(*train)
        assert [model.score(X, y) for X in (flags, numbers, flags.values)] == [1] * 3


@pytest.mark.parametrize("classes", [[1, 2], [False, True], ["a", "b"]], ids=str)
@pytest.mark.parametrize(
    "make_column",
    [list, lambda y: pd.Series(pd.array(y)), pl.Series, lambda y: pa.chunked_array([y])],
)
def test_nullable_classes_keep_their_type(classes, make_column):
    y = make_column([classes[1], None, classes[0]])
    model = pw.IBk().fit([[0], [1], [2]], y)
    assert repr(model.classes_.tolist()) == repr(classes)
    assert model.score([[0], [1], [2]], y) == 1


def test_score_counts_the_known_classes_of_any_type(iris):
    X, y = iris
    assert pw.IBk().fit(pw.Instances.from_pandas(pd.DataFrame(X).assign(c=y))).score(X, y) == 1
    halved = [f"c{c}" if i % 2 else np.nan for i, c in enumerate(y)]
    model = pw.IBk().fit(X, halved)
    assert (model.classes_.tolist(), model.score(X, halved)) == (["c0", "c1", "c2"], 1)
    assert model.score(X[:2], ["c0", "unseen"]) == 0.5
    for typed in pd.to_datetime(y, unit="D"), pd.Categorical(y), y > 0, y.astype(str), y * 1.0:
        assert pw.IBk().fit(X, pd.Series(typed)).score(X, pd.Series(typed)) == 1


def test_weights_that_sum_to_one_are_scaled_to_average_one(iris):
    weighted = pw.J48().fit(*iris, np.full(150, 1 / 150))
    np.testing.assert_allclose(
        weighted.predict_proba(iris[0]), pw.J48().fit(*iris).predict_proba(iris[0])
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": [0]}, "X has 2 rows, but y has 1"),
        ({"y": np.array([0, "a"], object)}, "y holds values of type int and str"),
        ({"y": [[0, 1], [1, 0]]}, r"y should be a 1d array, got an array of shape \(2, 2\)"),
        ({"sample_weight": [1]}, r"sample_weight must have shape \(2,\)"),
        ({"sample_weight": [1, -1]}, "sample_weight has a value that is negative"),
        ({"sample_weight": "balanced"}, "sample_weight must be numeric"),
        ({"groups": [1]}, "X has 2 rows, but groups has 1"),
        ({"groups": ["a", None]}, "groups has a missing value at index 1"),
    ],
)
def test_invalid_argument_is_named(arguments, message):
    with pytest.raises(pw.InputError, match=message):
        pw.J48().fit([[0], [1]], **{"y": [0, 1]} | arguments)


def test_source_and_classes_follow_the_rows():
    frame = pd.DataFrame({"word": list("abcd")})
    data = pw.J48().make_training_data(frame, [5, -1, 5, -1])
    fold = data.take(np.array([3, 0])).with_weights(np.ones(2))
    for subset in fold, copy_rows(fold), fold.with_target(pw.Attribute("t"), np.zeros(2)):
        assert take_source(subset)["word"].tolist() == ["d", "a"]
    assert get_class_values(pickle.loads(pickle.dumps(fold)).header).tolist() == [-1, 5]
    categorical = pw.J48().make_training_data(frame.astype("category"), [5, -1, 5, -1])
    assert describe_source(categorical) != describe_source(data)


def test_text_scheme_reads_unseen_documents(tmp_path):
    notes = [f"the parcel came {('late', 'early')[i % 2]} on day {i}" for i in range(40)]
    frame, y = pd.DataFrame({"note": notes}), np.arange(40) % 2
    schemes = [
        pw.FilteredClassifier("-F StringToWordVector -W J48"),
        make_pipeline(pw.StringToWordVector(), pw.J48()),
    ]
    for scheme in schemes:
        for X in frame, notes:
            assert scheme.fit(X[:20], y[:20]).score(X[20:], y[20:]) == 1
    schemes[0].fit(frame[:20], y[:20]).save(tmp_path / "a.model")
    assert pw.load_model(tmp_path / "a.model").score(frame[20:], y[20:]) == 1
