import csv
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

import pyweka_meta as pw

from support.studies import NEEDS_NINE_ATTRIBUTES, make_claims_columns

QUICK = "compare data/iris.arff data/wine.arff -W J48 -W OneR --runs 1"
pytestmark = pytest.mark.usefixtures("working_directory")


def read_csv_rows(path):
    return list(csv.reader(Path(path).read_text().splitlines()))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare data/iris.arff -W Bagging -W J48 -- -C 0.1", "quote a scheme"),
        ("compare data/iris.arff -W J48 -C 0.1", "no option -C; quote a scheme"),
        ("compare -W J48", "do not match `pyweka-meta compare DATA"),
        (f"{QUICK} --store ''", "--store is empty"),
        (f"{QUICK} --scheduler ''", "--scheduler is empty"),
        (f"{QUICK} --metric acu", "no metric named acu"),
        (f"{QUICK} --class-type text", "--class-type must be one of"),
        (f"{QUICK} -W =J48", "name of the scheme J48 is empty"),
        (f"{QUICK} --output mine.arff", "mine.arff: is a data set"),
        (f"{QUICK} --errors a.db", "a.db: is a database"),
        (f"{QUICK} --store a.db --report a.db", "also an input"),
        (f"{QUICK} --diagram ranks.gif", "must end in .png"),
        ("compare data/iris.arff -W J48 -W OneR --diagram a.svg", "at least two data sets"),
    ],
)
def test_invalid_arguments_fail_before_training(cli, monkeypatch, command, message):
    shutil.copy("data/glass.arff", "mine.arff")
    pw.compare("mine.arff", ["ZeroR"], runs=1, store="a.db")
    monkeypatch.setattr(pw.J48, "build_model", lambda *_: pytest.fail("trained a model"))
    with pytest.raises(pw.InputError, match=message):
        cli(command)


def test_metric_groups_ignored_columns_and_named_schemes(cli):
    frame = pd.DataFrame(make_claims_columns())
    frame.to_csv("claims.csv", index=False)
    output = cli(
        "compare claims.csv --class fraud --ignore id --ignore day --metric auc --groups customer "
        "-W ZeroR -W 'boost=lightgbm.LGBMClassifier -n_estimators 5' -W NaiveBayes "
        "--runs 1 --folds 3 --errors scores.csv"
    )
    assert output.startswith("=== AUC, over 3 folds by group ===")
    assert "Positive class: yes (claims)." in output
    expected = pw.compare(
        frame[["customer", "amount", "age", "fraud"]],
        "NaiveBayes",
        metric="auc",
        groups="customer",
        runs=1,
        folds=3,
    )
    heading, (_, zero_r, boost, bayes) = read_csv_rows("scores.csv")
    assert heading == ["dataset", "ZeroR", "boost", "NaiveBayes"]
    assert float(zero_r) == 0.5 and float(boost) > 0.6
    assert float(bayes) == pytest.approx(expected.scores()[0, 0], abs=1e-6)


def test_file_without_a_header_and_with_a_forced_class_type(cli):
    Path("bare.csv").write_text("".join(f"{index},{index % 3}\n" for index in range(30)))
    command = "compare bare.csv --no-header -W ZeroR --runs 1 --output r.csv"
    assert cli(f"{command} --class-type numeric").startswith("=== RMSE")
    assert pd.read_csv("r.csv")["Number_of_testing_instances"].sum() == 30


def test_folds_by_time_refuse_several_runs(cli, capsys):
    pd.DataFrame(make_claims_columns())[["amount", "fraud", "day"]].to_csv("a.csv", index=False)
    assert "over 10 folds by time" in cli("compare a.csv -W J48 --time day")
    assert cli("compare a.csv -W J48 --time day --runs 3", status=1) == ""


def test_bad_file_or_scheme_is_reported_and_the_rest_finish(shell):
    Path("bad.arff").write_text("@relation r\n@attribute x what\n")
    result = shell(
        "pyweka-meta compare bad.arff data/iris.arff data/glass.arff "
        f"-W J48 -W '{NEEDS_NINE_ATTRIBUTES}' --runs 1 --errors e.csv"
    )
    assert result.returncode == 1
    assert "bad.arff, line 2" in result.stderr and "iris, FilteredClassifier" in result.stderr
    _, iris, glass = read_csv_rows("e.csv")
    assert iris == ["iris", "4.00", "?"]
    assert glass[:2] == ["glass", "33.18"] and glass[2] != "?"


@pytest.mark.parametrize("content", ["dataset,x,c\na,1,u\n", "x,c\n1,u\n2\n"])
@pytest.mark.parametrize("data", ["mine", "data/iris.arff"])
def test_output_never_replaces_a_data_set(cli, content, data):
    Path("mine").mkdir()
    Path("mine/a.csv").write_text(content)
    with pytest.raises(pw.InputError, match=r"also an input|is a data set"):
        cli(f"compare {data} -W J48 --errors mine/a.csv")


@pytest.mark.parametrize("name", ["a.arff", "a.tsv", "a.csv.gz"])
def test_output_replaces_an_earlier_output(cli, name):
    cli(f"{QUICK} --metric kappa --output {name} --errors e.csv")
    cli(f"{QUICK} --folds 2 --output {name} --errors e.csv")
    assert len(pw.load(name, "Percent_correct", class_type="numeric")) == 8


def test_unwritable_output_directory_fails_before_training(cli, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    with pytest.raises(pw.InputError, match="cannot be written"):
        cli(f"{QUICK} --errors e.csv")


def test_full_disk_loses_only_its_own_output(cli):
    assert "Average ranks" in cli(f"{QUICK} --errors /dev/full --output r.csv", status=1)
    assert len(pd.read_csv("r.csv")) == 40


def test_scheme_that_always_fails_leaves_the_tables_of_the_others(cli):
    assert cli(f"""{QUICK} -W 'FilteredClassifier -F "Remove -R 99"'""", status=1) == cli(QUICK)


def test_directory_is_read_without_hidden_files_and_earlier_outputs(shell):
    Path("mine").mkdir()
    Path("empty").mkdir()
    shutil.copy("data/iris.arff", os.fsdecode(b"mine/caf\xe9.arff"))
    Path("mine/._iris.arff").write_bytes(b"\0\5\x16\7")
    for _ in range(2):
        result = shell(
            "pyweka-meta compare mine -W J48 --runs 1 --errors mine/e.csv --report r.html"
        )
        assert (result.returncode, result.stderr) == (0, "")
        assert read_csv_rows("mine/e.csv")[1:] == [["caf?", "4.00"]]
    study = pw.compare(["empty", "data/iris.arff"], ["J48"], runs=1)
    assert study.datasets == ["iris"] and "holds no ARFF" in study.failures[0]


@pytest.mark.parametrize(("name", "separator"), [("r.csv", ","), ("r.tsv", "\t")])
def test_fold_results_open_in_pandas_and_the_tester(cli, name, separator):
    with_commas = """-W 'FilteredClassifier -F "Remove -R 1,2"'"""
    cli(f"compare data/iris.arff -W J48 -W 'J48 -M 2' {with_commas} --runs 1 --output {name}")
    frame = pd.read_csv(name, sep=separator)
    assert frame["Key_Dataset"].tolist() == ["iris"] * 20
    assert frame["Percent_correct"][:10].mean() == pytest.approx(96)
    assert "Resultsets: 2" in cli(f"weka.experiment.PairedTTester -t {name}")


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_output_to_standard_output_appends_to_a_log(shell, name):
    shell(f"(echo earlier; pyweka-meta {QUICK} --errors {name}; echo later) >> log")
    lines = Path("log").read_text().splitlines()
    assert lines[:2] == ["earlier", "dataset,J48,OneR"] and lines[-1] == "later"


@pytest.mark.parametrize(("name", "expected"), [("=2+2", "'=2+2"), ("a;=2+2", "a;'=2+2")])
def test_names_in_csv_are_not_formulas(cli, name, expected):
    shutil.copy("data/iris.arff", f"{name}.arff")
    cli(f"compare './{name}.arff' -W J48 --runs 1 --errors e.csv")
    assert read_csv_rows("e.csv")[1] == [expected, "4.00"]
