import csv

import arff
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pyweka_meta import Attribute, Instances, load, save

from support.reading import list_rows

TEXTS = st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff"), max_size=6)


@st.composite
def draw_table(draw, texts=TEXTS):
    names = draw(st.lists(texts, min_size=3, max_size=3, unique=True))
    labels = tuple(draw(st.lists(texts, min_size=1, max_size=3, unique=True)))
    number = st.floats(allow_infinity=False)
    label = st.sampled_from([*range(len(labels)), np.nan])
    values = draw(st.lists(st.tuples(number, label, st.integers(0, 1)), min_size=1, max_size=5))
    attributes = [
        Attribute(names[0]),
        Attribute(names[1], "nominal", labels),
        Attribute(names[2], "nominal", ("no", "yes")),
    ]
    return attributes, values


@given(draw_table(), st.booleans(), st.floats(0, 1e6), st.sampled_from(["a.arff", "a.arff.gz"]))
def test_arff_round_trip(tmp_path, table, sparse, weight, name):
    data = Instances(*table, weights=[weight] * len(table[1]), sparse=sparse)
    save(data, tmp_path / name)
    again = load(tmp_path / name)
    assert (again.attributes, list_rows(again), again.weights[0]) == (
        data.attributes,
        list_rows(data),
        weight,
    )


@given(draw_table(st.text("ab ,;'\"=+-@%\\\n?", max_size=5).map(lambda text: text + "z")))
def test_csv_round_trip(tmp_path, table):
    data = Instances(*table)
    save(data, tmp_path / "a.csv")
    again = load(tmp_path / "a.csv")
    assert ([a.name for a in again.attributes], list_rows(again)) == (
        [a.name for a in data.attributes],
        list_rows(data),
    )


def test_csv_holds_no_formula(tmp_path):
    labels = ("=1+1", "@SUM(A1)", "-cmd", "a,=b", "a;+b")
    save(
        Instances([Attribute("=name", "nominal", labels)], [[0], [1], [2], [3], [4]]),
        tmp_path / "a.csv",
    )
    cells = (tmp_path / "a.csv").read_text().replace(";", "\n").replace(",", "\n").split()
    assert not [cell for cell in cells if cell[0] in "=+-@"]


def test_liac_arff_round_trip(data, tmp_path):
    labor = data("labor")
    save(labor, tmp_path / "a.arff")
    content = arff.loads((tmp_path / "a.arff").read_text())
    assert content["data"] == list_rows(labor) == labor.to_liac()["data"]
    assert list_rows(Instances.from_liac(content)) == list_rows(labor)


def test_saved_csv_is_standard_and_keeps_its_labels_apart(tmp_path):
    labels = ("New York", "a,b", 'say "hi"', "it's", "yes", "Yes", "NA")
    data = Instances(
        [Attribute("x"), Attribute("c", "nominal", labels)], [[i, i] for i in range(7)]
    )
    save(data, tmp_path / "a.csv")
    rows = list(csv.reader((tmp_path / "a.csv").read_text().splitlines()))
    assert [row[1] for row in rows[1:5]] == list(labels[:4])
    assert load(tmp_path / "a.csv").header.classes == labels
