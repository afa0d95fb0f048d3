import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import pyweka_meta as pw

X = np.random.default_rng(0).normal(size=(20, 2))


def test_array_gives_an_array_with_the_training_statistics():
    expected = MinMaxScaler().fit(X[:10]).transform(X)
    np.testing.assert_allclose(pw.Normalize().fit(X[:10]).transform(X), expected)


def test_frame_keeps_its_library_index_and_nominal_columns():
    columns = {"x": [1.0, None, 3.0], "word": ["b", None, "b"]}
    frame = pw.ReplaceMissingValues().fit_transform(pd.DataFrame(columns, index=[7, 5, 6]))
    assert frame.loc[5].tolist() == [2, "b"]
    assert frame["word"].dtype == "category"
    assert pw.ReplaceMissingValues().fit_transform(pl.DataFrame(columns)).row(1) == (2, "b")


def test_instances_keep_their_classes(data):
    iris = data("iris")
    expected = pw.Discretize().run(iris)[1]
    actual = pw.Discretize().fit(iris).transform(iris)
    assert actual.header == expected.header
    np.testing.assert_array_equal(actual.values, expected.values)


def test_pipeline_on_a_frame_equals_filtered_classifier(data):
    frame = data("diabetes").to_pandas()
    y = frame.pop("class")
    expected = (
        pw.FilteredClassifier(filter=pw.Discretize(), classifier="NaiveBayes")
        .fit(frame, y)
        .predict_proba(frame)
    )
    actual = make_pipeline(pw.Discretize(), pw.NaiveBayes()).fit(frame, y).predict_proba(frame)
    np.testing.assert_allclose(actual, expected)


def test_set_output_and_feature_names():
    remove = clone(pw.Remove("-R 1").set_output(transform="pandas"))
    assert remove.fit_transform(X).columns.tolist() == ["x1"]
    assert remove.get_feature_names_out(["a", "b"]).tolist() == ["b"]


@pytest.mark.parametrize("row_filter", [pw.Resample(), pw.MultiFilter("-F Randomize -F Normalize")])
def test_filter_that_changes_rows_is_rejected_in_a_pipeline(row_filter):
    with pytest.raises(pw.InputError, match="changes the rows"):
        make_pipeline(row_filter, pw.J48()).fit(X, X[:, 0] > 0)
