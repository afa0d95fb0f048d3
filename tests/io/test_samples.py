import json
from datetime import UTC, datetime

import numpy as np
import pytest

from pyweka_meta import J48, InputError, load, save
from pyweka_meta.io.loading import load_like

from support.generated import make_mixed_data
from support.reading import INPUTS, list_rows

EXPECTED = json.loads((INPUTS / "expected.json").read_text())


def describe_type(attribute):
    if attribute.kind == "relational":
        return {"relational": [[child.name, describe_type(child)] for child in attribute.children]}
    return list(attribute.labels) if attribute.is_nominal else attribute.kind


@pytest.mark.parametrize("name", EXPECTED)
def test_sample_files_give_the_expected_rows(name):
    expected = EXPECTED[name]
    if "error_line" in expected:
        with pytest.raises(InputError, match=f"{name}, line {expected['error_line']}: "):
            load(INPUTS / name)
        return
    data = load(INPUTS / name)
    assert [[a.name, describe_type(a)] for a in data.attributes] == expected["attributes"]
    assert list_rows(data) == expected["rows"]
    assert data.weights.tolist() == expected.get("weights", [1] * len(data))


@pytest.mark.parametrize("class_index", [0, 2, -1])
def test_chunk_size_changes_neither_values_nor_error_lines(monkeypatch, tmp_path, class_index):
    save(make_mixed_data(3, rows=200), tmp_path / "a.arff")
    whole = load(tmp_path / "a.arff").values
    monkeypatch.setattr("pyweka_meta.io.arff.reader._CHUNK_BYTES", 50)
    np.testing.assert_array_equal(load(tmp_path / "a.arff", class_index).values, whole)
    lines = (tmp_path / "a.arff").read_text().splitlines()
    lines[150] = lines[190] = "oops"
    (tmp_path / "a.arff").write_text("\n".join(lines))
    with pytest.raises(InputError, match="line 151:"):
        load(tmp_path / "a.arff")


def test_threshold_at_zero_has_the_sign_of_the_first_row():
    for first, other in (0.0, -0.0), (-0.0, 0.0):
        tree = J48().fit([[first]] + [[other]] * 40 + [[1.0]] * 40, [0] * 41 + [1] * 40)
        assert f"x0 <= {first:g}:" in str(tree)


@pytest.mark.parametrize("years_ahead", [-79, -1, 0, 19])
def test_two_digit_years_are_within_80_years_before_and_20_after_today(load_text, years_ahead):
    year = datetime.now(UTC).year + years_ahead
    data = load_text(f"@attribute d date yy-MM-dd\n@data\n{year % 100:02}-06-15\n", "a.arff")
    assert data.y[0] == datetime(year, 6, 15, tzinfo=UTC).timestamp() * 1000


def test_libsvm_file_is_a_data_set(load_text, write_file):
    data = load_text("# digits\n+1 qid:3 1:0.5 3:2 # note\n\n-1\t2:1e1\n-1\n", "train")
    assert data.header.names == ("att_1", "att_2", "att_3", "class")
    assert list_rows(data) == [[0.5, 0, 2, "1"], [0, 10, 0, "-1"], [0, 0, 0, "-1"]]
    assert list_rows(load_like(write_file("1 1:4\n", "a.libsvm"), data.header)) == [[4, 0, 0, "1"]]
    assert load_text("1 0:5 1:6\n", "a.libsvm").header.names == ("att_0", "att_1", "class")


@pytest.mark.parametrize("row", ["1 2:3 4", "1 2:x", "1 2:1 2:2", "1,2 3:4"])
def test_invalid_libsvm_row_names_its_line(load_text, row):
    with pytest.raises(InputError, match="line 3: "):
        load_text(f"1 1:1\n\n{row}\n", "a.libsvm")


def test_c45_pair_is_a_data_set(load_text, write_file):
    names = "good, bad. | classes\n\nage: continuous.\nid: ignore.\nhue: red, dark blue.\n"
    write_file("3.5, 7, dark blue, good.\n?,8,red,bad\n", "a.data")
    assert list_rows(load_text(names, "a.names")) == [
        [3.5, "dark blue", "good"],
        [None, "red", "bad"],
    ]
    write_file("1,7,red,good\n1,7,reed,good\n", "a.data")
    with pytest.raises(InputError, match=r"a\.data, line 2: the label reed"):
        load_text(names, "a.names")
