from datetime import UTC, datetime

import numpy as np
import pytest

from pyweka_meta import J48, InputError, load, load_model, save
from pyweka_meta.io import streaming
from pyweka_meta.io.loading import load_like, read_like
from pyweka_meta.io.streaming import iter_batches_like

from support.generated import make_mixed_data
from support.reading import INPUTS, list_rows


def test_empty_row_of_a_test_file_is_named(load_text, tmp_path):
    header = load_text("a,b,c\n1,2,x\n").header
    (tmp_path / "test.csv").write_text("a,b\n1,2\n,\n3,4\n,\n")
    with pytest.warns(UserWarning, match="line 3: skipped an empty row"):
        assert len(load_like(tmp_path / "test.csv", header)) == 2


def test_test_file_is_matched_by_name(tmp_path):
    train = load(INPUTS / "clean.arff")
    np.testing.assert_array_equal(
        load_like(INPUTS / "test_label_order.arff", train.header).values, train.values
    )
    path = tmp_path / "test.csv"
    path.write_text("outcome,water,soil,depth\nfailed,3,sand,1\n")
    assert load_like(path, train.header).values.tolist() == [[1, 2, 3, 1]]
    path.write_text("depth,soil,waters,outcome\n1,sand,3,failed\n")
    with pytest.raises(InputError, match="water is absent; is it waters"):
        load_like(path, train.header)
    path.write_text("depth,soil,water,outcome\n1,sand,3,eaten\n")
    with pytest.raises(InputError, match="outcome has the label eaten"):
        load_like(path, train.header)


def test_training_formats_apply_after_saving_the_model(load_text, write_file, tmp_path):
    data = load_text("x;day;c\n1.300,5;13/01/2024;a\n2.300,5;14/01/2024;b\n")
    J48().fit(data).save(tmp_path / "m.model")
    header = load_model(tmp_path / "m.model").model_.header
    february = datetime(2024, 2, 1, tzinfo=UTC).timestamp() * 1000
    for row, x in [
        ("2.300;01/02/2024", 2300),
        ("1,234;01/02/2024", 1.234),
        ("2.5;2024-02-01", 2.5),
    ]:
        test = load_like(write_file(f"x;day\n{row}\n"), header)
        assert test.features.tolist() == [[x, february]]


def test_decimal_point_in_training_makes_a_comma_a_thousands_separator(load_text, write_file):
    header = load_text("x,c\n1.5,a\n").header
    assert load_like(write_file('x\n"1,234"\n'), header).features.tolist() == [[1234]]


def test_labels_match_by_word_and_by_value(load_text, write_file):
    header = load_text("w,zip,c\nyes,007,NA\nno,1234567890123456781,EU\n").header
    path = write_file("w,zip,c\nYES,7,NA\nNo,1234567890123456782,EU\n")
    with pytest.warns(UserWarning, match="1234567890123456782"):
        assert list_rows(load_like(path, header)) == [["yes", "007", "NA"], ["no", None, "EU"]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", "note,id,x\n007,n1,1.50\n1e3,n2,2\n"),
        (
            "t.arff",
            "@attribute note real\n@attribute id {n1,n2}\n@attribute x real\n@data\n007,n1,1.50\n1e3,n2,2",
        ),
    ],
)
def test_new_identifiers_and_extra_columns_are_returned_as_written(
    load_text, write_file, name, text
):
    header = load_text("id,x,c\n" + "".join(f"p{i},{i},a\n" for i in range(9))).header
    with pytest.warns(UserWarning, match="label n1"):
        batch = read_like(write_file(text, name), header, ["id", "note", "x"])
    assert batch.id_cells == [["n1", "n2"], ["007", "1e3"], ["1.50", "2"]]
    assert list_rows(batch.data) == [[None, 1.5, None], [None, 2, None]]
    with pytest.raises(InputError, match="note is not in the training data"):
        load_like(write_file(text, name), header, strict=True)


def test_recoded_feature_is_refused(load_text, write_file):
    header = load_text("sex,c\nM,a\nF,b\n").header
    with pytest.raises(InputError, match="sex has the label male"):
        load_like(write_file("sex\nmale\nfemale\nmale\n"), header)


def test_new_text_reaches_a_string_attribute(load_text, write_file):
    header = load_text("@attribute s string\n@attribute c {a}\n@data\nold,a\n").header
    assert list_rows(load_like(write_file("s,c\nnew,a\n"), header)) == [["new", "a"]]


def test_headerless_test_file_is_matched_by_position(load_text, write_file):
    header = load_text("a,1,2\nb,3,4\n", header=False, class_attribute=0).header
    for text, label in [("b,5,6\n", "b"), ("5,6\n", None)]:
        assert list_rows(load_like(write_file(text), header, header=False)) == [[label, 5, 6]]
    with pytest.raises(InputError, match="-no-header"):
        load_like(write_file("b,5,6\na,7,8\n"), header)


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(streaming, "_CHUNK_BYTES", 300)
    monkeypatch.setattr(streaming, "_MAX_CELL_COUNT", 40)


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.arff", "a.arff.gz"])
def test_batches_equal_the_whole_file(tmp_path, name):
    data = make_mixed_data(3, rows=120)
    data = data.with_weights(np.ones(len(data)))
    save(data, tmp_path / name)
    batches = list(iter_batches_like(tmp_path / name, data.header, [0], batch_rows=4))
    assert max(len(batch.data) for batch in batches) == 4
    np.testing.assert_array_equal(np.vstack([b.data.features for b in batches]), data.features)
    whole = read_like(tmp_path / name, data.header, [0])
    assert [cell for batch in batches for cell in batch.id_cells[0]] == whole.id_cells[0]


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_quoted_cells_and_line_numbers_span_chunks(load_text, write_file, encoding, line_end):
    header = load_text("x,c\n1,a\n").header
    ids = [f"caf\xe9\n{i},\n" * (1 + i % 40) + "z" for i in range(50)]
    text = "id,x\n" + "".join(f'"{cell}",{i}\n' for i, cell in enumerate(ids))
    path = write_file(text.replace("\n", line_end).encode(encoding))
    batches = list(iter_batches_like(path, header, "id"))
    assert [cell for batch in batches for cell in batch.id_cells[0]] == ids
    path = write_file((text + "last,oops\n").replace("\n", line_end).encode(encoding))
    with pytest.raises(InputError, match=f"line {text.count(chr(10)) + 1}: in x, oops"):
        list(iter_batches_like(path, header))


@pytest.mark.usefixtures("small_chunks")
def test_streamed_arff_error_names_its_line(load_text, write_file):
    header = load_text("x,c\n1,a\n").header
    path = write_file("@attribute x real\n@data\n" + "1\n% note\n" * 200 + "oops\n", "a.arff")
    with pytest.raises(InputError, match="line 403: oops"):
        list(iter_batches_like(path, header))


def test_file_without_rows_yields_one_empty_batch(load_text, write_file):
    header = load_text("x,c\n1,a\n").header
    [batch] = iter_batches_like(write_file("id,x\n"), header, "id")
    assert (len(batch.data), batch.id_names, batch.id_cells) == (0, ["id"], [[]])
