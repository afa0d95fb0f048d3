"""A member gives inside an ensemble what it gives alone."""

import signal
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    GroupKFold,
    TimeSeriesSplit,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBClassifier, XGBRegressor

import pyweka_meta as pw
from pyweka_meta.core.registry import as_scheme
from pyweka_meta.data.sparse_matrix import SparseMatrix

RANDOM = np.random.default_rng(0)
FEATURES = RANDOM.normal(size=(90, 3))
CODES = (FEATURES[:, 0] + 0.7 * RANDOM.normal(size=90) > 0).astype(int)
WITH_MISSING = np.where(RANDOM.random(FEATURES.shape) < 0.2 * CODES[:, None], np.nan, FEATURES)
COLUMNS = {
    "size": FEATURES[:, 1],
    "color": [("red", "green", "blue")[index % 2 + code] for index, code in enumerate(CODES)],
    "note": [f"{('hard', 'soft')[code]} lot{index}" for index, code in enumerate(CODES)],
}
LABELS = [(0, 1), (-1, 1), (2, 1), (2.0, 10.0), (False, True), ("0", "1"), ("10", "9"), ("b", "a")]


def make_vote(member, options=""):
    return pw.Vote(options, classifiers=[member])


def assert_same_as_alone(member, X, y, method="predict_proba", **metadata):
    inside = make_vote(member).fit(X[:60], y[:60], **metadata)
    alone = clone(member).fit(X[:60], y[:60], **metadata)
    np.testing.assert_allclose(
        getattr(inside, method)(X[60:]), getattr(alone, method)(X[60:]), atol=1e-6
    )


def make_text_pipeline():
    parts = (CountVectorizer(), "note"), (OneHotEncoder(), ["color"]), (StandardScaler(), ["size"])
    return make_pipeline(make_column_transformer(*parts), LogisticRegression())


#: Each function takes the classes. The flag tells whether the estimator accepts NaN.
MEMBERS = [
    (lambda labels: LogisticRegression(class_weight={labels[0]: 9}), False),
    (lambda labels: GaussianNB(), False),
    (lambda labels: KNeighborsClassifier(), False),
    (lambda labels: OneVsRestClassifier(LogisticRegression(class_weight={0: 1, 1: 5})), False),
    (
        lambda labels: GridSearchCV(LogisticRegression(), {"class_weight": [{labels[1]: 9}]}, cv=2),
        False,
    ),
    (lambda labels: RandomForestClassifier(3, random_state=0), True),
    (lambda labels: HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=3), True),
    (lambda labels: LGBMClassifier(n_estimators=3, min_child_samples=3, verbose=-1), True),
    (lambda labels: make_pipeline(SimpleImputer(add_indicator=True), LogisticRegression()), True),
    (lambda labels: make_pipeline(pw.Discretize(), pw.NaiveBayes()), True),
]
CONTAINERS = [
    np.asarray,
    lambda values: values.astype(np.float32),
    lambda values: pd.DataFrame(values, columns=list("abc"), index=np.arange(90)[::-1]),
    lambda values: pl.DataFrame(values, list("abc")),
]


@pytest.mark.parametrize(("make_member", "accepts_nan"), MEMBERS, ids=range(len(MEMBERS)))
@settings(max_examples=10)
@given(st.sampled_from(LABELS), st.sampled_from(CONTAINERS))
def test_member_gives_the_probabilities_that_it_gives_alone(
    make_member, accepts_nan, labels, convert
):
    X = convert(WITH_MISSING if accepts_nan else FEATURES)
    assert_same_as_alone(make_member(labels), X, np.array(labels)[CODES])


@pytest.mark.parametrize("labels", LABELS)
def test_threshold_is_kept_in_majority_votes(labels):
    y = np.array(labels)[CODES]
    member = FixedThresholdClassifier(LogisticRegression(), threshold=0.1, pos_label=labels[0])
    expected = clone(member).fit(FEATURES, y).predict(FEATURES)
    assert (expected != LogisticRegression().fit(FEATURES, y).predict(FEATURES)).any()
    for scheme in make_vote(member, "-R MAJ"), as_scheme(member):
        np.testing.assert_array_equal(scheme.fit(FEATURES, y).predict(FEATURES), expected)


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("learner", [LogisticRegression(), pw.J48()], ids=["sklearn", "J48"])
def test_frozen_member_is_not_refitted(learner, labels):
    y = np.array(labels)[CODES]
    fitted = clone(learner).fit(FEATURES[:30], y[:30])
    actual = make_vote(FrozenEstimator(fitted)).fit(FEATURES, y[::-1]).predict_proba(FEATURES)
    np.testing.assert_allclose(actual, fitted.predict_proba(FEATURES))


def test_frozen_members_read_instances(data):
    labor = data("labor")
    fitted = pw.J48().fit(labor.take(slice(25)))
    actual = make_vote(FrozenEstimator(fitted)).fit(labor).predict_proba(labor)
    np.testing.assert_allclose(actual, fitted.predict_proba(labor))
    frame, y = pd.DataFrame(COLUMNS), np.array(["0", "1"])[CODES]
    table = pw.Instances.from_pandas(frame.assign(y=y))
    calibrated = CalibratedClassifierCV(FrozenEstimator(make_text_pipeline().fit(frame, y)))
    actual = make_vote(calibrated).fit(table).predict_proba(table)
    np.testing.assert_allclose(actual, calibrated.fit(frame, y).predict_proba(frame))


def test_frozen_member_with_other_classes_is_rejected():
    frozen = FrozenEstimator(LogisticRegression().fit(FEATURES, CODES + 1))
    with pytest.raises(pw.InputError, match="its class 2 is not one of the classes"):
        make_vote(frozen).fit(FEATURES, CODES)


@pytest.mark.parametrize("make_training_frame", [pd.DataFrame, pl.DataFrame])
def test_text_pipeline_sees_unseen_text_in_any_container(make_training_frame):
    frame = make_training_frame(COLUMNS)
    vote = make_vote(make_text_pipeline()).fit(frame[:60], CODES[:60])
    expected = make_text_pipeline().fit(frame[:60], CODES[:60]).predict_proba(frame)
    reordered = dict(reversed(COLUMNS.items()))
    queries = [convert(reordered) for convert in (pd.DataFrame, pl.DataFrame, pa.table)]
    queries += [
        pw.Instances.from_pandas(queries[0].assign(y=CODES)),
        pd.DataFrame(COLUMNS).to_numpy(),
    ]
    for query in queries:
        np.testing.assert_allclose(vote.predict_proba(query), expected)


def test_documents_and_sparse_matrices_reach_the_member():
    assert_same_as_alone(
        make_pipeline(CountVectorizer(), LogisticRegression()), COLUMNS["note"], CODES
    )
    counts = scipy.sparse.csr_array(CountVectorizer().fit_transform(COLUMNS["note"]))
    assert_same_as_alone(
        make_pipeline(StandardScaler(with_mean=False), LogisticRegression()), counts, CODES
    )


@pytest.mark.parametrize(
    "member",
    [
        HistGradientBoostingClassifier(max_iter=3),
        XGBClassifier(n_estimators=3, enable_categorical=True),
    ],
    ids=["sklearn", "xgboost"],
)
def test_booster_sees_categories(member):
    frame = pd.DataFrame(COLUMNS)[["size", "color"]].astype({"color": "category"})
    assert_same_as_alone(member, frame, CODES)


def test_member_gets_imputed_and_encoded_only_what_it_rejects():
    frame = pd.DataFrame({"size": WITH_MISSING[:, 1], "color": COLUMNS["color"]})
    encoded = pd.get_dummies(frame.fillna({"size": frame["size"].mean()}))
    actual = make_vote(LogisticRegression()).fit(frame, CODES).predict_proba(frame)
    np.testing.assert_allclose(
        actual, LogisticRegression().fit(encoded, CODES).predict_proba(encoded), atol=1e-6
    )
    tree = DecisionTreeClassifier(max_depth=3, random_state=0)
    actual = make_vote(tree).fit(frame, CODES).predict_proba(frame)
    np.testing.assert_allclose(
        actual, tree.fit(pd.get_dummies(frame), CODES).predict_proba(pd.get_dummies(frame))
    )


@pytest.mark.parametrize(
    "member", [XGBClassifier(n_estimators=3), GaussianNB()], ids=["sparse", "dense"]
)
def test_many_labels_are_encoded_sparsely_where_possible(member):
    attributes = [pw.Attribute("x"), pw.Attribute("id", "nominal", tuple(map(str, range(1100))))]
    attributes.append(pw.Attribute("y", "nominal", ("a", "b")))
    table = pw.Instances(attributes, np.column_stack([CODES, np.arange(90), CODES]))
    vote = make_vote(member).fit(table)
    assert vote.score(table) == vote.score(table.take(slice(1))) == 1
    assert (vote.model_.members[0].container == "encoded") == isinstance(member, GaussianNB)


def test_sparse_data_is_never_densified(monkeypatch):
    X = scipy.sparse.random_array((90, 1200), density=0.01, rng=0, format="csr")
    attributes = [
        *(pw.Attribute(f"x{i}") for i in range(1200)),
        pw.Attribute("y", "nominal", ("0", "1")),
    ]
    table = pw.Instances(attributes, scipy.sparse.hstack([X, CODES[:, None]]))
    expected = LogisticRegression().fit(X, CODES).predict_proba(X)
    monkeypatch.delattr(SparseMatrix, "to_dense")
    for arguments in (X, CODES), (table,):
        vote = make_vote(LogisticRegression()).fit(*arguments)
        np.testing.assert_allclose(vote.predict_proba(X), expected)


def test_missing_value_that_first_appears_in_a_query_is_imputed():
    actual = make_vote(LogisticRegression()).fit(FEATURES, CODES).predict_proba(WITH_MISSING)
    imputed = np.where(np.isnan(WITH_MISSING), FEATURES.mean(0), WITH_MISSING)
    np.testing.assert_allclose(
        actual, LogisticRegression().fit(FEATURES, CODES).predict_proba(imputed)
    )


class NearestMean(ClassifierMixin, BaseEstimator):
    """Validates nothing, and needs complete numbers and the classes 0 to n - 1."""

    def fit(self, X, y):
        self.classes_ = np.flatnonzero(np.bincount(y))
        self.means_ = np.array([X[y == code].mean(0) for code in self.classes_])
        return self

    def predict_proba(self, X):
        scores = np.exp(-np.linalg.norm(X[:, None] - self.means_, axis=2))
        return scores / scores.sum(1, keepdims=True)

    def predict(self, X):
        return self.predict_proba(X).argmax(1)


def test_custom_member_gets_the_codes_and_complete_values_that_it_needs():
    imputed = SimpleImputer().fit_transform(WITH_MISSING)
    vote = make_vote(NearestMean()).fit(WITH_MISSING, np.array(["a", "b"])[CODES])
    np.testing.assert_allclose(
        vote.predict_proba(WITH_MISSING), NearestMean().fit(imputed, CODES).predict_proba(imputed)
    )


def test_xgboost_accepts_any_classes():
    member = XGBClassifier(n_estimators=3)
    expected = clone(member).fit(FEATURES, CODES).predict_proba(FEATURES)
    attributes = [*map(pw.Attribute, "abc"), pw.Attribute("y", "nominal", ("p", "q", "r"))]
    table = pw.Instances(attributes, np.column_stack([FEATURES, 2 * CODES]))
    actual = make_vote(member).fit(table).predict_proba(table)
    np.testing.assert_allclose(actual, np.insert(expected, 1, 0, 1), atol=1e-6)


@pytest.mark.parametrize("key", [1, "1"])
def test_class_weight_names_the_labels_of_a_file(key):
    attributes = [*map(pw.Attribute, "abc"), pw.Attribute("y", "nominal", ("1", "0"))]
    table = pw.Instances(attributes, np.column_stack([FEATURES, 1 - CODES]))
    actual = make_vote(LogisticRegression(class_weight={key: 9})).fit(table).predict_proba(table)
    expected = LogisticRegression(class_weight={1: 9}).fit(FEATURES, CODES).predict_proba(FEATURES)
    np.testing.assert_allclose(actual, expected)


@pytest.mark.filterwarnings("ignore:For backward compatibility")
@pytest.mark.parametrize("dtype", [object, "category", "str"])
def test_selector_finds_the_nominal_attributes_of_a_file(dtype):
    table = pw.Instances.from_pandas(
        pd.DataFrame({"size": FEATURES[:, 1], "y": CODES, "copy": np.array(["a", "b"])[CODES]}), "y"
    )
    selector = make_column_transformer((OneHotEncoder(), make_column_selector(dtype_include=dtype)))
    assert make_vote(make_pipeline(selector, LogisticRegression())).fit(table).score(table) == 1


def test_stacked_member_is_refitted_on_rows_in_the_callers_order():
    forest = RandomForestClassifier(3, random_state=0)
    search = GridSearchCV(forest, {"max_depth": [1, 4]}, cv=TimeSeriesSplit(2))
    stack = pw.Stacking(classifiers=[search], meta_classifier="SelectBest", folds=2).fit(
        FEATURES, CODES
    )
    np.testing.assert_allclose(
        stack.predict_proba(FEATURES), search.fit(FEATURES, CODES).predict_proba(FEATURES)
    )


def test_weights_and_groups_reach_the_member():
    weights = 1.0 + np.arange(90) % 3
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    actual = make_vote(pipeline).fit(FEATURES, CODES, weights).predict_proba(FEATURES)
    pipeline.fit(FEATURES, CODES, logisticregression__sample_weight=weights)
    np.testing.assert_allclose(actual, pipeline.predict_proba(FEATURES))
    search = GridSearchCV(LogisticRegression(), {"fit_intercept": [False, True]}, cv=GroupKFold(2))
    for routing in (False, True):
        with sklearn.config_context(enable_metadata_routing=routing):
            assert_same_as_alone(search, FEATURES, CODES, groups=np.arange(60) // 5)


@pytest.mark.parametrize(
    "member",
    [
        Ridge(),
        DecisionTreeRegressor(random_state=0),
        LGBMRegressor(n_estimators=3, verbose=-1),
        XGBRegressor(n_estimators=3),
    ],
    ids=lambda member: type(member).__name__,
)
def test_regressor_gives_what_it_gives_alone(member):
    assert_same_as_alone(member, FEATURES, FEATURES[:, 0] ** 2, "predict")


def test_member_of_the_wrong_type_is_rejected(data):
    with pytest.raises(pw.InputError, match="Ridge is a regressor, but the class class is nominal"):
        make_vote(Ridge()).fit(data("iris"))
    with pytest.raises(pw.InputError, match="KMeans must be a classifier or regressor"):
        make_vote(KMeans()).fit(data("iris"))


@pytest.mark.filterwarnings("ignore:Liblinear failed")
def test_liblinear_results_do_not_depend_on_threads():
    X, y = RANDOM.normal(size=(600, 40)), np.arange(600) % 2
    bagging = pw.Bagging(classifier=LinearSVC(dual=True, max_iter=60))
    results = []
    for thread_count in (1, 4):
        with pw.jobs(thread_count):
            results.append(bagging.fit(X, y).predict_proba(X))
    np.testing.assert_array_equal(*results)


def test_interrupt_that_a_member_catches_ends_the_fit(monkeypatch):
    monkeypatch.setattr(MLPClassifier, "_backprop", lambda *_: signal.raise_signal(signal.SIGINT))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with warnings.catch_warnings(action="ignore"), pytest.raises(KeyboardInterrupt):
            make_vote(MLPClassifier()).fit(FEATURES, CODES)
    finally:
        signal.signal(signal.SIGINT, previous)


def test_unseeded_member_is_seeded(data):
    forest = "sklearn.ensemble.RandomForestClassifier -n_estimators 5"
    spec = f'-X 3 -B "{forest}" -M sklearn.linear_model.LogisticRegression'
    first, second = (
        pw.Stacking(spec).fit(data("labor")).predict_proba(data("labor")) for _ in range(2)
    )
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize(
    "spec",
    [
        "sklearn.svm.SVC -kernel print(1)",
        "sklearn.linear_model.Ridge -alpha 2.0",
        "lightgbm.LGBMClassifier -n_estimators 3 -max_bin 15",
        "xgboost.XGBRegressor -max_depth 2",
    ],
)
def test_spec_round_trips(spec):
    assert as_scheme(spec).spec == spec


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("sklearn.svm.LinearSvc", "did you mean sklearn.svm.LinearSVC"),
        ("sklearn.pipeline.Pipeline", "needs steps"),
        ("lightgbm.LGBMClassifier -n_estimator 3", "did you mean -n_estimators"),
        ("lightgbm.Absent", "cannot import lightgbm.Absent"),
        ("fractions.Fraction", "expected a class with fit and predict"),
    ],
)
def test_invalid_spec_is_named(spec, message):
    with pytest.raises(pw.InputError, match=message):
        as_scheme(spec)


def test_lightgbm_runs_as_a_command_without_logging(shell):
    result = shell(
        "python -m pyweka_meta lightgbm.LGBMClassifier -n_estimators 5 -t data/labor.arff -x 2"
    )
    assert "Correctly Classified" in result.stdout
    assert "[LightGBM]" not in result.stdout + result.stderr


def test_lightgbm_trains_on_arrow_frames_with_text_and_dates(shell):
    # In a child process, since LightGBM aborts the one that gives it such columns.
    script = """
import datetime, numpy, polars, pyweka_meta
from lightgbm import LGBMClassifier
days = [datetime.date(2020, 1, 1 + index % 28) for index in range(60)]
frame = polars.DataFrame({"day": days, "channel": ["web", "phone"] * 30})
categorical = frame.cast({"channel": polars.Categorical})
for X in (frame, categorical, categorical.to_arrow()):
    model = pyweka_meta.Vote(classifiers=[LGBMClassifier(n_estimators=5)]).fit(X, [0, 1] * 30)
    print(model.score(X, [0, 1] * 30))
"""
    result = shell("python -", input=script)
    assert (result.returncode, result.stdout, result.stderr) == (0, "1.0\n" * 3, "")
