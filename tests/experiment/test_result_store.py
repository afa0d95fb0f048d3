import importlib
import json
import shutil
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Barrier

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import pyweka_meta as pw
from pyweka_meta.experiment import result_store
from pyweka_meta.experiment.result_store import ResultStore
from pyweka_meta.experiment.store_keys import compute_data_key

from support.generated import generate_data_sets
from support.paths import ROOT
from support.studies import make_claims_columns

RELEASED = ROOT / "tests" / "released" / "format-1"
pytestmark = pytest.mark.usefixtures("working_directory")


def count_computed(data, schemes, **arguments):
    study = pw.compare(data, schemes, **{"runs": 1, "folds": 2, "store": "a.db"} | arguments)
    assert not study.failures
    return study.computed


def run_query(query, *parameters):
    with closing(sqlite3.connect("a.db")) as database, database:
        return database.execute(query, parameters).fetchall()


def test_data_key_equals_that_of_release_0_2():
    bag = pw.Attribute("bag", "relational", ("1",), children=(pw.Attribute("x"),))
    day = pw.Attribute("it's", "date", date_format="yyyy", weight=0.5)
    target = pw.Attribute("c", "nominal", ("é", 'a"b'))
    data = pw.Instances([target, bag, day], [[1, 0, 5], [0, 0, np.nan]], [1, 2], class_index=0)
    assert (
        compute_data_key(data, 1)
        == "07aa7eef89f4834e4d6bc51b4f6bae1da92f76004db7cd5f00e8de16d9eab4cf:1"
    )


def test_store_computes_only_what_is_new_or_changed():
    path = Path(shutil.copy("data/iris.arff", "mine.arff"))
    assert count_computed(path, ["J48"]) == 2
    assert count_computed(path, ["J48 -M 2", "IBk"]) == 2
    assert count_computed(path, ["J48"], runs=2) == 2
    assert count_computed(path, ["J48"], folds=4) == 4
    assert count_computed(path, ["J48"], as_weka=True) == 2
    path.write_text(path.read_text().replace("5.1,", "5.2,", 1))
    assert count_computed(path, ["J48"]) == 2


def test_groups_times_and_custom_folds_are_part_of_the_key():
    frame, indices = pd.DataFrame(make_claims_columns())[["amount", "fraud"]], np.arange(240)
    variants = [
        {},
        {"groups": indices // 2},
        {"groups": indices // 3},
        {"time": indices // 2},
        {"folds": KFold(2)},
        {"folds": KFold(2, shuffle=True, random_state=1)},
    ]
    for expected in (2, 0):
        assert [count_computed(frame, "ZeroR", **v) for v in variants] == [expected] * 6


def test_released_store_serves_its_rows_unchanged():
    shutil.copy(RELEASED / "results.db", "a.db")
    study = pw.compare("data/iris.arff", ["J48"], runs=1, store="a.db")
    assert (study.computed, study.errors()[0, 0]) == (0, 4)
    assert Path("a.db").read_bytes() == (RELEASED / "results.db").read_bytes()


@pytest.mark.parametrize(("metric", "expected"), [("log-loss", 0), ("brier", 0), ("auc", 10)])
def test_released_store_computes_only_the_columns_that_it_lacks(metric, expected):
    shutil.copy(RELEASED / "results.db", "a.db")
    query = "SELECT result FROM results ORDER BY fold"
    rows_before = run_query(query)
    studies = [
        pw.compare("data/iris.arff", "J48", metric=metric, runs=1, store=store)
        for store in ("a.db", "a.db", None)
    ]
    assert [study.computed for study in studies] == [expected, 0, 10]
    assert studies[1].fold_scores() == pytest.approx(studies[2].fold_scores())
    for (before,), (after,) in zip(rows_before, run_query(query), strict=True):
        assert json.dumps(json.loads(after) | json.loads(before)) == after


@settings(max_examples=5)
@given(generate_data_sets(weighted=st.booleans()), st.sampled_from(["NaiveBayes", "IBk", "ZeroR"]))
def test_scores_derived_from_stored_columns_equal_computed_scores(data, scheme):
    Path("a.db").unlink(missing_ok=True)
    arguments = {"runs": 1, "folds": 3}
    pw.compare(data, scheme, store="a.db", **arguments)
    for metric in ("auc", "average-precision", "f1", "mcc", "kappa", "balanced-error", "brier"):
        stored = pw.compare(data, scheme, metric=metric, store="a.db", **arguments)
        expected = pw.compare(data, scheme, metric=metric, **arguments).fold_scores()
        assert stored.fold_scores() == pytest.approx(expected, nan_ok=True), metric


def test_two_class_and_numeric_metrics_need_no_new_fits():
    for path, metrics in (
        ("data/vote.arff", ["auc", "average-precision", "f1", "mcc", 'cost -matrix "[0 1; 5 0]"']),
        ("data/cpu.arff", ["mse", "mae"]),
    ):
        assert count_computed(path, "IBk") == 2
        for metric in metrics:
            stored = pw.compare(path, "IBk", metric=metric, runs=1, folds=2, store="a.db")
            expected = pw.compare(path, "IBk", metric=metric, runs=1, folds=2).scores()
            assert stored.computed == 0 and stored.scores() == pytest.approx(expected)


def test_store_serves_the_option_order_of_release_0_1(monkeypatch):
    shutil.copy(RELEASED / "nested-options.db", "a.db")
    assert count_computed("data/iris.arff", ["Bagging -W J48 -- -B -A -M 3"]) == 0
    assert count_computed("data/iris.arff", ["Bagging -I 3 -W J48 -- -B -A -M 10"]) == 2
    monkeypatch.setenv("PYWEKA_AS_WEKA", "1")
    assert count_computed("data/iris.arff", ["Bagging -W J48 -- -B -A -M 3"]) == 2


def test_released_rows_of_a_saved_model_are_kept_but_not_served():
    pw.J48().fit(pw.load("data/iris.arff")).save("a.model")
    scheme = pw.Vote("-P a.model")
    assert [count_computed("data/iris.arff", scheme) for _ in range(2)] == [2, 0]
    run_query("UPDATE results SET scheme = ?", repr([1, *scheme.get_identity()]))
    assert count_computed("data/iris.arff", scheme) == 2
    assert run_query("SELECT count(*) FROM results") == [(4,)]


def test_pipeline_member_is_served_until_its_parameters_change():
    def make_scheme(with_mean):
        member = make_pipeline(StandardScaler(with_mean=with_mean), GaussianNB())
        return pw.Vote(classifiers=["J48", member])

    schemes = map(make_scheme, (True, True, False))
    assert [count_computed("data/iris.arff", scheme) for scheme in schemes] == [2, 0, 2]


def test_members_with_different_lambdas_share_no_results():
    for function in (lambda x: -x, lambda x: x[:, :1]):
        member = make_pipeline(FunctionTransformer(function), GaussianNB())
        assert count_computed("data/iris.arff", {"member": member}) == 2


CUSTOM_ESTIMATOR = """
from sklearn.dummy import DummyClassifier
class Own(DummyClassifier):
    def predict_proba(self, X):
        return super().predict_proba(X) ** {}
"""
CUSTOM_LEARNER = """
from pyweka_meta import ZeroR
class Own(ZeroR):
    def build_model(self, data):
        return super().build_model(data.take(slice({}0)))
"""


@pytest.mark.parametrize("source", [CUSTOM_ESTIMATOR, CUSTOM_LEARNER], ids=["estimator", "learner"])
def test_editing_an_own_class_invalidates_its_results(source, monkeypatch, working_directory):
    monkeypatch.syspath_prepend(working_directory)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    counts = []
    for constant in (1, 1, 22):
        Path("own_module.py").write_text(source.format(constant))
        importlib.invalidate_caches()
        try:
            scheme = pw.Vote(classifiers=[importlib.import_module("own_module").Own()])
            counts.append(count_computed("data/iris.arff", scheme))
        finally:
            del sys.modules["own_module"]
    assert counts == [2, 0, 2]


def test_many_connections_can_create_one_store_at_once():
    barrier = Barrier(6, timeout=60)

    def create_store(path):
        barrier.wait()
        ResultStore(path).close()

    with ThreadPoolExecutor(6) as executor:
        for attempt in range(25):
            list(executor.map(create_store, [f"{attempt}.db"] * 6))
            with closing(ResultStore(f"{attempt}.db")) as store:
                assert store.read_results("data", "scheme", 2) == {}


def test_older_format_is_migrated_and_newer_format_is_refused(monkeypatch):
    shutil.copy(RELEASED / "results.db", "a.db")
    with monkeypatch.context() as patch:
        migrations = [*result_store.MIGRATIONS, ("CREATE TABLE notes (text)",)]
        patch.setattr(result_store, "MIGRATIONS", migrations)
        assert count_computed("data/iris.arff", "J48", folds=10) == 0
        assert run_query("SELECT count(*) FROM notes") == [(0,)]
    with pytest.raises(pw.InputError, match="format 2, from a newer pyweka_meta"):
        ResultStore("a.db")


def test_other_files_are_refused_and_left_unchanged():
    run_query("CREATE TABLE mine (x)")
    shutil.copy("data/iris.arff", "text.db")
    for name in ("a.db", "text.db"):
        content = Path(name).read_bytes()
        with pytest.raises(pw.InputError, match="result store"):
            pw.compare("data/iris.arff", ["J48"], store=name)
        assert Path(name).read_bytes() == content
