import gzip
import io
import sqlite3
import zipfile
from contextlib import closing

import pytest

from pyweka_meta import J48, InputError, load, save
from pyweka_meta.io.atomic_write import check_outputs, open_atomic, write_text

from support.paths import ROOT

ARFF = (ROOT / "tests/inputs/clean.arff").read_bytes()
CSV = (ROOT / "tests/inputs/clean.csv").read_bytes()


def make_workbook():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
    return buffer.getvalue()


DATA_SETS = {
    "arff": ARFF,
    "commented-arff": b"% a, b\n" * 500 + ARFF,
    "csv": CSV,
    "gzip": gzip.compress(CSV),
    "utf-16": CSV.decode().replace(",", ";").encode("utf-16"),
    "spaces": CSV.replace(b",", b" "),
    "multi-line-cells": b"text,c\n" + b'"one\ntwo, three\nfour",x\n' * 5,
    "libsvm": b"1 1:0.5 4:2\n-1 2:1\n",
    "workbook": make_workbook(),
    "parquet": b"PAR1\0\0",
}
RESULTS = {
    "folds": b"Key_Dataset,Key_Run\niris,1\niris,2\n",
    "curve": b"@relation ThresholdCurve\n\n@attribute x numeric\n@data\n1\n",
    "level-one": b"training_row,p,class\n1,0.5,a\n2,0.1,b\n",
    "listing": b"inst#,actual,predicted\n1,a,b\n2,a,a\n",
    "scores": b"id,prediction,probability_a,probability_b\n1,a,1,0\n2,b,0,1\n",
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "output.any"


@pytest.mark.parametrize("content", DATA_SETS.values(), ids=DATA_SETS)
def test_only_a_data_set_replaces_a_data_set(path, content):
    path.write_bytes(content)
    model = J48().fit([[0], [1]], ["a", "b"])
    for write in (lambda: check_outputs([path]), lambda: write_text(path, ["x"])):
        with pytest.raises(InputError, match="is a data set"):
            write()
    with pytest.raises(InputError, match="is a data set"):
        model.save(path)
    assert path.read_bytes() == content
    check_outputs([], data_outputs=[path])
    save(load(ROOT / "tests/inputs/clean.arff"), path)
    assert path.read_bytes().startswith(b"@relation")


@pytest.mark.parametrize("content", RESULTS.values(), ids=RESULTS)
def test_results_are_replaced_by_results_but_not_by_a_model(path, content):
    path.write_bytes(content)
    with pytest.raises(InputError, match="is a data set"), open_atomic(path):
        pass
    check_outputs([path])
    write_text(path, ["new"])
    assert path.read_text() == "new"


@pytest.mark.parametrize(
    "content", [b"", b"old", b"<!DOCTYPE html>\na,b\nc,d\n", b"| a | b |\n|---|--:|\n| 1 | 2 |\n"]
)
def test_reports_and_models_are_replaced(path, content):
    path.write_bytes(content)
    for _ in range(2):
        J48().fit([[0], [1]], ["a", "b"]).save(path)
    assert zipfile.is_zipfile(path)


def test_nothing_replaces_a_database(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE results (score)")
    with pytest.raises(InputError, match="is a database"):
        write_text(path, ["x"], replaces_data=True)
    check_outputs([], stores=[path])
    with pytest.raises(InputError, match="another output"):
        check_outputs([path], stores=[path])


def test_nothing_replaces_a_write_protected_file(path):
    path.write_text("old")
    path.chmod(0o444)
    with pytest.raises(InputError, match="write-protected"):
        check_outputs([], data_outputs=[path])
    with pytest.raises(InputError, match="write-protected"):
        write_text(path, ["x"], replaces_data=True)
    assert path.read_text() == "old"


def test_a_data_set_does_not_replace_its_input_through_a_link(path, tmp_path):
    path.write_bytes(ARFF)
    (tmp_path / "link").symlink_to(path)
    with pytest.raises(InputError, match="also an input"):
        check_outputs([], [path], data_outputs=[tmp_path / "link"])


def test_a_failed_write_keeps_the_old_file(path, tmp_path):
    path.write_text("old")
    with pytest.raises(ZeroDivisionError):
        write_text(path, (str(1 / divisor) for divisor in (1, 0)))
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_a_model_is_not_named_csv(tmp_path):
    with pytest.raises(InputError, match="named like a table"):
        check_outputs([], documents=[tmp_path / "model.csv"])
    with pytest.raises(InputError, match="named like a table"):
        J48().fit([[0], [1]], ["a", "b"]).save(tmp_path / "model.csv")
