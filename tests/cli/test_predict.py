import csv
import io
import runpy
from pathlib import Path

import numpy as np
import pandas
import polars
import pytest
from sklearn.metrics import roc_auc_score

import pyweka_meta as pw

pytestmark = pytest.mark.filterwarnings("ignore:.*(holds training rows|no value of note)")


def read_rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_applied_job_runs_from_the_shell(shell):
    runpy.run_path("examples/make_claims.py")
    commands = [
        "compare claims.csv --class fraud --ignore id --metric auc --groups customer --runs 1 --folds 3 "
        "-W J48 -W boost=lightgbm.LGBMClassifier -W StackingMDT",
        "StackingMDT -t claims.csv -c fraud -ignore id -metric auc -d fraud.model -x 3",
        "predict fraud.model new.csv --id id --output scored.csv",
        "predict fraud.model claims.csv --output all.csv",
    ]
    results = [shell(f"pyweka-meta {command}") for command in commands]
    assert [result.returncode for result in results] == [0] * 4, [r.stderr for r in results]
    assert "boost" in results[0].stdout
    assert "AUC of class yes" in results[1].stdout
    assert "holds training rows" in results[1].stderr
    for library in (pandas, polars):
        scored, new = library.read_csv("scored.csv"), library.read_csv("new.csv")
        assert list(scored.columns) == ["id", "prediction", "probability_no", "probability_yes"]
        assert list(scored["id"]) == list(new["id"])
        expected = pw.load_model("fraud.model").predict_proba(new)[:, 1]
        np.testing.assert_allclose(list(scored["probability_yes"]), expected, atol=1e-12)
    is_fraud = pandas.read_csv("claims.csv")["fraud"] == "yes"
    assert roc_auc_score(is_fraud, pandas.read_csv("all.csv")["probability_yes"]) > 0.7


@pytest.mark.parametrize(("scheme", "name"), [("NaiveBayes", "german"), ("M5P", "cpu")])
def test_predictions_equal_those_of_the_estimator(cli, data, scheme, name):
    cli(f"{scheme} -t data/{name}.arff -no-cv -d a.model")
    rows, estimator = read_rows(cli(f"predict a.model data/{name}.arff")), pw.load_model("a.model")
    expected = estimator.predict(data(name))
    assert (
        np.array([row["prediction"] for row in rows], expected.dtype).tolist() == expected.tolist()
    )
    if not estimator.is_regressor:
        actual = [[float(row[f"probability_{c}"]) for c in estimator.classes_] for row in rows]
        np.testing.assert_array_equal(actual, estimator.predict_proba(data(name)))


def test_explain_gives_the_learner_and_path_of_each_row(cli, data):
    cli("StackingMDT -t data/diabetes.arff -no-cv -v -d a.model")
    rows = read_rows(cli("predict a.model data/diabetes.arff --explain"))
    expected = pw.load_model("a.model").explain(data("diabetes")).to_pandas()
    assert len({row["path"] for row in rows}) > 1
    for column in ("prediction", "learner", "path"):
        assert [row[column] for row in rows] == expected[column].tolist()


def test_identifiers_keep_their_text_and_are_not_formulas(cli):
    Path("train.csv").write_text("x,c\n1,=a\n2,=a\n8,b\n9,b\n")
    Path("new.csv").write_text('other,x,id\n?,1,007\n?,9,"=1+1"\n?,9,"a,""b"""\n')
    cli("NaiveBayes -t train.csv -no-cv -d a.model")
    rows = read_rows(cli("predict a.model new.csv --id id"))
    assert [(row["id"], row["prediction"]) for row in rows] == [
        ("007", "'=a"),
        ("'=1+1", "b"),
        ('a,"b"', "b"),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.model", "do not match"),
        ("a.model data/iris.arff --idd x", "did you mean --id"),
        ("a.model data/iris.arff --explain", "needs a meta decision tree"),
        ("a.model data/wine.arff --output out.csv", "sepal_length is absent"),
        ("a.model data/iris.arff --output mine.csv", "is a data set"),
        ("a.model late_error.csv --output out.csv", "line 100002"),
    ],
)
def test_invalid_arguments_write_nothing(cli, arguments, message):
    cli("J48 -t data/iris.arff -no-cv -d a.model")
    Path("mine.csv").write_text("a,b\n1,2\n3,4\n")
    header = "sepal_length,sepal_width,petal_length,petal_width\n"
    Path("late_error.csv").write_text(header + "1.0,2.0,3.0,4.0\n" * 100_000 + "1,2,3,four\n")
    with pytest.raises(pw.InputError, match=message):
        cli(f"predict {arguments}")
    assert not Path("out.csv").exists()
    assert Path("mine.csv").read_text() == "a,b\n1,2\n3,4\n"


def test_show_describes_the_file(cli):
    cli("IBk -K 3 -t data/iris.arff -no-cv -d a.model")
    text = " ".join(cli("show a.model").split())
    assert "Scheme: weka.classifiers.lazy.IBk -K 3" in text
    assert "Holds training rows: yes" in text
    assert "class (nominal: setosa, versicolor, virginica)" in text
    assert "using 3 nearest" in text
