"""A saved model gives from the shell what it gives in Python."""

import io
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas
import polars
import pytest

import pyweka_meta as pw
from pyweka_meta.core.registry import as_scheme

from support.text_tables import make_text_pipeline, make_text_table

pytestmark = pytest.mark.filterwarnings("ignore:.*(training data lacks|different in every row)")


@pytest.fixture
def tables(working_directory):
    train, test = make_text_table(60), make_text_table(20, first_row=60)
    train.to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    return train, test


@pytest.mark.parametrize("other_member", ["NaiveBayes", "IBk"])
def test_new_text_reaches_a_pipeline_beside_a_builtin_member(cli, tables, other_member):
    train, test = tables
    model = pw.Vote(classifiers=[make_text_pipeline(), other_member])
    model.fit(train[["x", "note"]], train["fraud"]).save("a.model")
    scored = pandas.read_csv(io.StringIO(cli("predict a.model test.csv")))
    np.testing.assert_allclose(scored["probability_yes"], model.predict_proba(test)[:, 1])
    listing = cli('Vote -l a.model -T test.csv -classifications "CSV -decimals 9"')
    listed = pandas.read_csv(io.StringIO(listing[listing.index("inst#") :]))
    np.testing.assert_allclose(listed["prediction"], model.predict_proba(test).max(1), atol=1e-8)


@pytest.mark.parametrize(
    ("scheme", "name", "metric", "title"),
    [("StackingMDT", "labor", "brier", "Brier"), ("MultiScheme", "cpu", "r2", "R")],
)
def test_loaded_model_reports_a_metric(cli, data, scheme, name, metric, title):
    cli(f"{scheme} -t data/{name}.arff -no-cv -B REPTree -d a.model")
    plain = cli(f"{scheme} -l a.model -T data/{name}.arff -o").splitlines()
    report = cli(f"{scheme} -l a.model -T data/{name}.arff -o -metric {metric}").splitlines()
    [line] = [line for line in report if line not in plain and not line.startswith("Time")]
    rows, model = data(name), pw.load_model("a.model")
    squared_error = np.mean((model.model_.predict(rows)[:, -1] - rows.y) ** 2)
    expected = squared_error if rows.class_count else 1 - squared_error / rows.y.var()
    assert line.startswith(title)
    assert float(line.split()[-1]) == pytest.approx(expected, abs=1e-4)


def test_positive_class_of_a_loaded_model_is_the_rarer_in_training(cli, tables):
    train, _ = tables
    assert (train["fraud"] == "yes").mean() < 0.5
    train.sort_values("fraud").tail(25).to_csv("mostly_yes.csv", index=False)
    cli("NaiveBayes -t train.csv -ignore id,note -no-cv -d a.model")
    assert "F1 of class yes" in cli("NaiveBayes -l a.model -T mostly_yes.csv -metric f1")


@pytest.mark.parametrize("options", ["-ignore 1,3", "-groups id -ignore note"])
@pytest.mark.parametrize("has_row_numbers", [False, True])
@pytest.mark.filterwarnings("ignore:.*numbers the rows")
def test_listed_positions_count_the_columns_of_the_file(cli, tables, options, has_row_numbers):
    tables[0].to_csv("train.csv", index=has_row_numbers)
    by_position = cli(f"J48 -t train.csv {options} -x 2 -p 1-2")
    assert "(id,x)" in by_position
    assert by_position == cli(f"J48 -t train.csv {options} -x 2 -p id,x")


def test_names_match_under_an_ascii_locale(shell, tables):
    tables[0].rename(columns={"fraud": "fraudé"}).to_csv("données.csv", index=False)
    result = shell(
        "LC_ALL=C PYTHONUTF8=0 PYTHONCOERCECLOCALE=0 "
        "pyweka-meta compare données.csv --class fraudé --ignore id,note -W été=J48 --runs 1"
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert "été" in result.stdout
    assert "données" in result.stdout


@pytest.mark.parametrize("chunk_bytes", [16, 2**20])
@pytest.mark.parametrize(
    ("columns", "empty_row"), [(["x"], ""), (["x"], '""'), (["x", "y"], ","), (["x", "y"], '"",""')]
)
def test_predict_writes_one_row_for_each_inner_row(
    cli, monkeypatch, chunk_bytes, columns, empty_row
):
    monkeypatch.setattr("pyweka_meta.io.streaming._CHUNK_BYTES", chunk_bytes)
    pw.J48().fit(pandas.DataFrame({"x": range(20)}), ["a"] * 10 + ["b"] * 10).save("a.model")
    values = [1, 2, 3, 15, 16, 17, 1, *[None] * 20, 15, None, 2]
    rows = [empty_row if x is None else ",".join([str(x)] * len(columns)) for x in values]
    Path("new.csv").write_text("\n".join([",".join(columns), *rows, *[empty_row] * 20, ""]))
    scored = pandas.read_csv(io.StringIO(cli("predict a.model new.csv")))
    assert scored["probability_b"].tolist() == [0.5 if x is None else x > 9 for x in values]


@pytest.mark.parametrize(
    ("listing", "name", "separator"), [("PlainText", "a.csv", ","), ("CSV", "a.tsv", "\t")]
)
def test_listing_file_has_the_format_of_its_name(cli, tables, listing, name, separator):
    cli(f'J48 -t train.csv -T test.csv -classifications "{listing} -p id -file {name}"')
    assert pandas.read_csv(name, sep=separator)["id"].tolist() == tables[1]["id"].tolist()


@pytest.mark.parametrize("scheme", ["JRip", "PART", "DecisionTable", "SimpleLogistic -I 1"])
def test_model_file_omits_identifiers_that_the_model_does_not_use(working_directory, scheme):
    table = make_text_table(60).assign(x=lambda rows: rows["fraud"].eq("yes") * 1.0)
    features = table[["id", "x"]]
    model = as_scheme(scheme).fit(features, table["fraud"])
    model.save("a.model")
    with ZipFile("a.model") as archive:
        assert not any(b"CL000" in archive.read(name) for name in archive.namelist())
    loaded, queries = pw.load_model("a.model"), features.assign(id=features["id"].str[::-1])
    assert str(loaded) == str(model)
    np.testing.assert_array_equal(loaded.predict_proba(queries), model.predict_proba(features))


@pytest.mark.parametrize("read_csv", [pandas.read_csv, polars.read_csv])
def test_frame_with_unparsed_dates_and_numbers_is_scored_like_its_file(cli, read_csv):
    rows = [f'{day:02}.01.2024,"${day * 400:,}.50",{"ab"[day % 3 == 0]}' for day in range(1, 29)]
    Path("a.csv").write_text("\n".join(["day,price,c", *rows, ""]))
    cli("NaiveBayes -t a.csv -no-cv -d a.model")
    model, frame = pw.load_model("a.model"), read_csv("a.csv")
    assert [attribute.kind for attribute in model.model_.header.features] == ["date", "numeric"]
    scored = pandas.read_csv(io.StringIO(cli("predict a.model a.csv")))
    np.testing.assert_allclose(model.predict_proba(frame)[:, 1], scored["probability_b"])
    with pytest.raises(pw.InputError, match=r"price is nominal.*free is not a number"):
        model.predict(pandas.DataFrame({"day": ["01.01.2024"], "price": ["free"]}))


@pytest.mark.parametrize("scheme", ["StackingMDT", "MultiScheme"])
def test_loaded_model_keeps_the_costs_of_its_metric(cli, tables, scheme):
    Path("a.cost").write_text("2 2\n0 1\n5 0\n")
    options = '-ignore id,note -B NaiveBayes -metric "cost -matrix a.cost" -v -o'
    trained = cli(f"{scheme} -t train.csv -T test.csv {options} -d a.model")
    Path("a.cost").unlink()
    [line] = [line for line in trained.splitlines() if line.startswith("Average cost")]
    assert line in cli(f"{scheme} -l a.model -T test.csv")


def test_feature_of_a_loaded_model_cannot_be_ignored(cli, tables):
    cli("J48 -t train.csv -ignore id,note -no-cv -d a.model")
    cli("J48 -l a.model -T test.csv -ignore id,note")
    with pytest.raises(pw.InputError, match="was trained with x"):
        cli("J48 -l a.model -T test.csv -ignore x")


@pytest.mark.filterwarnings("ignore:.*holds training rows")
def test_show_names_the_members_for_a_numeric_class(cli, tables):
    cli("StackingMDT -t train.csv -c x -ignore id,note -no-cv -d a.model")
    scheme_line = cli("show a.model").splitlines()[0]
    assert "M5P" in scheme_line
    assert "NaiveBayes" not in scheme_line
