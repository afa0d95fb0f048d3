"""The properties that every filter has."""

import zipfile

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

import pyweka_meta as pw
from pyweka_meta.core.registry import as_scheme, get_entries

from support.generated import copy_to_new_table, make_mixed_data
from support.sparse import make_sparse_pair

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

#: Options with which a filter has an effect on the generated data, by Python class name.
OPTIONS = {
    "Add": "-T NOM -L a,b -C 2",
    "AddClassification": "-classification -distribution -W J48",
    "AttributeSelection": '-E InfoGainAttributeEval -S "Ranker -N 2"',
    "MultiFilter": '-F ReplaceMissingValues -F Normalize -F "Remove -R 1"',
    "NominalToString": "-C 4",
    "NonSparseToSparse": "-M",
    "RandomProjection": "-N 2",
    "Remove": "-R 1",
    "RemoveByName": "-E x1",
    "RemoveRange": "-R 1-3",
    "RemoveType": "-T nominal",
    "RemoveWithValues": "-C 4 -L 1 -H",
    "Reorder": "-R last-first",
    "SpreadSubsample": "-M 1 -W",
}
CLASSES = {e.class_name: e.load_class() for e in get_entries() if e.kind == "filter"}
#: For the arrays of scikit-learn's checks, which have only numeric columns, and maybe just one.
ARRAY_OPTIONS = {
    "AddClassification": "-distribution -W J48",
    "MultiFilter": "-F ReplaceMissingValues -F Normalize",
    "Remove": "",
}
#: These address the class or a nominal attribute by position, or number the rows.
NOT_FOR_ARRAYS = {"Add", "AddID", "ClassAssigner", "NominalToString", "StringToNominal"}

TRAIN, TEST = make_mixed_data(3, rows=50), make_mixed_data(4, rows=12)

filters = pytest.mark.parametrize("name", CLASSES)


def make_filter(name):
    return CLASSES[name](OPTIONS.get(name, ""))


def format_rows(data):
    return [data.format_row(index) for index in range(len(data))]


def assert_same_data(actual, expected):
    assert actual.header == expected.header
    np.testing.assert_array_equal(actual.values, expected.values)
    np.testing.assert_array_equal(actual.weights, expected.weights)


@filters
def test_options_round_trip(name):
    scheme = make_filter(name)
    restored = as_scheme(scheme.spec, ("filter",))
    assert restored.spec == scheme.spec
    assert_same_data(restored.run(TRAIN)[1], scheme.run(TRAIN)[1])


@filters
def test_other_rows_of_the_table_do_not_leak(name):
    values = np.vstack([[1e4, -1e4, 1e4, 0, 0, 0], TRAIN.values])
    view = pw.Instances(TRAIN.attributes, values).take(slice(1, None))
    transform, filtered = make_filter(name).run(view)
    expected_transform, expected = make_filter(name).run(copy_to_new_table(view))
    assert_same_data(filtered, expected)
    assert_same_data(transform.apply(TEST), expected_transform.apply(TEST))
    np.testing.assert_array_equal(view.values, TRAIN.values)


@filters
def test_query_row_does_not_depend_on_other_rows(name):
    transform, filtered = make_filter(name).run(TRAIN)
    together = transform.apply_to_queries(TEST)
    alone = [transform.apply_to_queries(TEST.take([index])) for index in range(len(TEST))]
    assert format_rows(together) == [row for data in alone for row in format_rows(data)]
    assert together.header.names == filtered.header.names
    assert len(transform.apply(TEST.take(slice(0)))) == 0


@filters
def test_groups_and_times_stay_with_their_rows(name):
    indices = np.arange(len(TRAIN), dtype=np.int32)
    scheme = make_filter(name)
    filtered = scheme.run(TRAIN.with_fold_keys(indices % 10, indices))[1]
    np.testing.assert_array_equal(filtered.groups, filtered.times % 10)
    np.testing.assert_array_equal(filtered.y, TRAIN.y[filtered.times])
    is_unchanged = np.array_equal(filtered.times, indices) and (filtered.weights == 1).all()
    assert is_unchanged or scheme.changes_rows


@filters
def test_saved_filtered_classifier_predicts_identically(name, tmp_path):
    member = "FilteredClassifier -F RemoveType" if name == "NominalToString" else "NaiveBayes"
    estimator = pw.FilteredClassifier(filter=make_filter(name), classifier=member).fit(TRAIN)
    estimator.save(tmp_path / "a.model")
    loaded = pw.load_model(tmp_path / "a.model")
    np.testing.assert_array_equal(loaded.predict_proba(TEST), estimator.predict_proba(TEST))
    assert str(loaded) == str(estimator)


@filters
@pytest.mark.parametrize("case", ["no rows", "one row", "all missing", "constant"])
def test_degenerate_data_is_filtered_or_rejected(name, case):
    data = {
        "no rows": TRAIN.take(slice(0)),
        "one row": TRAIN.take(slice(1)),
        "all missing": pw.Instances(TRAIN.attributes, np.full((12, 6), np.nan)),
        "constant": pw.Instances(TRAIN.attributes, np.ones((12, 6))),
    }[case]
    try:
        transform, filtered = make_filter(name).run(data)
    except pw.InputError as error:
        assert "row" in str(error)
    else:
        assert transform.apply(TEST).header.names == filtered.header.names


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [name for name in CLASSES if name not in NOT_FOR_ARRAYS])
def test_filter_is_a_transformer_or_rejects_arrays(name):
    scheme = CLASSES[name](ARRAY_OPTIONS.get(name, OPTIONS.get(name, "")))
    if scheme.changes_rows:
        with pytest.raises(pw.InputError, match="changes the rows"):
            scheme.fit_transform(TRAIN.features, TRAIN.y)
    else:
        with pw.jobs(1):
            assert sum(result["status"] == "passed" for result in check_estimator(scheme)) > 30


@pytest.mark.parametrize(
    "first", ["AllFilter", "ReplaceMissingValues", "NominalToBinary", "NumericToNominal", "AddID"]
)
def test_model_file_holds_no_value_of_a_removed_column(first, tmp_path):
    attributes = [
        pw.Attribute("secret_name", "nominal", tuple(f"patient{i}" for i in range(len(TRAIN)))),
        pw.Attribute("secret_number"),
        *TRAIN.attributes,
    ]
    numbers = np.arange(len(TRAIN))
    data = pw.Instances(attributes, np.column_stack([numbers, numbers + 7654300, TRAIN.values]))
    steps = pw.MultiFilter(filters=[first, "RemoveByName -E secret.*"])
    estimator = pw.FilteredClassifier(filter=steps).fit(data)
    estimator.save(tmp_path / "a.model")
    with zipfile.ZipFile(tmp_path / "a.model") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert b"secret_name" in content
    assert b"patient" not in content
    assert b"76543" not in content
    loaded = pw.load_model(tmp_path / "a.model")
    np.testing.assert_array_equal(loaded.predict_proba(data), estimator.predict_proba(data))


#: Their output is dense, or they read whole columns.
DENSIFYING = {
    "Center",
    "Standardize",
    "Discretize",
    "SupervisedDiscretize",
    "NominalToBinary",
    "SupervisedNominalToBinary",
    "PrincipalComponents",
    "RandomProjection",
    "SMOTE",
    "Normalize",
}


@filters
def test_sparse_and_dense_tables_give_the_same_rows(name):
    sparse, dense = make_sparse_pair(is_mixed=True, width=100)
    scheme = CLASSES[name]("-C 2 -L 1 -H") if name == "RemoveWithValues" else make_filter(name)
    scheme = CLASSES[name]("-C 2") if name == "NominalToString" else scheme
    filtered, expected = scheme.run(sparse)[1], scheme.run(dense)[1]
    assert filtered.header == expected.header
    np.testing.assert_allclose(filtered.values, expected.values, atol=1e-12)
    assert (
        filtered.has_sparse_table
        or name in DENSIFYING
        or len(filtered.attributes) < 64
        or name == "MultiFilter"
    )
