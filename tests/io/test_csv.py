import csv
import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyweka_meta import InputError, load
from pyweka_meta.io.loading import load_untyped

from support.reading import INPUTS, list_rows

CLEAN = (INPUTS / "clean.csv").read_text()


@pytest.mark.filterwarnings("ignore:.*left out")
@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("utf-8-sig"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        "Seed trays,,,\n\n" + CLEAN + ",,,\n,,,\n",
        "Seed trays, spring\n" + CLEAN,
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace(",", " , "),
        CLEAN + "Total,,160,\n",
        "".join(f"{i - 1 if i else ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
        gzip.compress(CLEAN.encode()),
        CLEAN.replace(",", " "),
        CLEAN.replace("\n", "\n-,-,-,-\n", 1),
        CLEAN.replace("\n2,", f"\n\ufeff{CLEAN.splitlines()[0]}\n2,", 1),
    ],
    ids=range(14),
)
def test_spreadsheet_variants_equal_the_clean_file(load_text, content):
    data, clean = load_text(content), load(INPUTS / "clean.csv")
    assert (data.attributes, list_rows(data)) == (clean.attributes, list_rows(clean))


@pytest.mark.parametrize("label", ["é", "ß", "Ω", "\U00016440", "€5"])
def test_valid_utf_8_is_never_read_as_another_encoding(load_text, label):
    assert load_text(f"a,c\n1,{label}x\n").header.classes == (f"{label}x",)


def test_formatted_numbers_late_labels_and_integer_classes(load_text):
    lines = ['"1,200.50",5%,a,2'] * 300 + ["(3),0.5,late,10"]
    data = load_text("price,rate,word,class\n" + "\n".join(lines))
    assert list_rows(data)[0::300] == [[1200.5, 0.05, "a", "2"], [-3, 0.5, "late", "10"]]
    assert list_rows(load_text("a;b;c\n1.234;0,5;x\n2.000,5;1,25;y\n")) == [
        [1234, 0.5, "x"],
        [2000.5, 1.25, "y"],
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('a,c\n"1,234",x\n"2,345",y\n', "line 2: .*decimal comma or a thousands"),
        ("a,c\n01/02/2024,x\n03/04/2024,y\n", "line 2: .*day or the month"),
        (CLEAN.replace("3.75", "3.75cm"), "line 6: in depth, 3.75cm is not a number"),
        (CLEAN.partition("\n")[2], "values, not names"),
        (CLEAN.encode("utf-16-le"), "zero bytes; save it as CSV in UTF-8"),
        (CLEAN.replace("2,loam", '2,"loam'), "line 5: a double quote"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
        ("", "empty"),
        ("sunny,no\nrainy,yes\n" * 2, "values, not names"),
        ("a,c\n13-Jan-75,x\n14-Jan-45,y\n", "line 3: .*either century"),
        (CLEAN.replace("loam", "loam\0", 1), "holds zero bytes"),
        ("a,c\n" + "1,x\n2,y\n#DIV/0!,x\n" * 2, "line 4: in a, #DIV/0! is not a number"),
        ("39,once,low\n50,often,low\n38,often,high\n", "values, not names"),
        ('"a" "b" "c"\n"1" 5.1 3 "x"\n', "line 2: .*R's row name"),
        ("a,c\n" + "".join(f"2024-02-{d},x\n" for d in range(20, 31)), "line 12: .*not a date"),
    ],
    ids=range(15),
)
def test_ambiguous_or_invalid_file_is_refused_with_its_cause(load_text, content, message):
    with pytest.raises(InputError, match=message):
        load_text(content)


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["2024-01-13 13:00:00.250", "2024-01-14 00:00:00.000"], "2024-01-13T13:00:00.250"),
        (["2024-01-13T13:00:00.250001Z", "2024-01-14T00:00:00Z"], "2024-01-13T13:00:00.250"),
        (["2024-01-13 13:00:00.5", "2024-01-14"], "2024-01-13T13:00:00.500"),
        (["2024-01-13", "2024-01-14 08:30"], "2024-01-13"),
        (["01/13/2024 01:00 PM", "1/2/2024 9:00 AM"], "2024-01-13T13:00"),
        ([f"01/{day}/24" for day in range(13, 30)], "2024-01-13"),
        (["1/13/2024  9:00", "1/2/2024 10:00"], "2024-01-13T09:00"),
        (["2024-01-13 10:00:00.5", "2024-01-13 10:00:00+01:00"], "2024-01-13T10:00:00.500"),
        (["13-Jan-24", "2-Feb-24"], "2024-01-13"),
        (["13-01-2024", "02-01-2024"], "2024-01-13"),
        ([f"{day}.01.24" for day in range(13, 30)], "2024-01-13"),
        (["13 January 2024", "2 May 2024"], "2024-01-13"),
    ],
)
def test_common_date_formats_are_detected(load_text, cells, first):
    data = load_text("when,c\n" + "".join(f"{cell},x\n" for cell in cells))
    assert data.attributes[0].kind == "date"
    assert data.values[0, 0] == np.datetime64(first, "ms").astype(float)


@pytest.mark.parametrize(
    "cells",
    [
        ["10.04.01", "10.04.02", "12.04.05"],
        ["10/10/10", "5/10/10", "12/12/12"],
        [f"01.01.{code}" for code in range(10, 30)] + ["84.71.30"],
        [f"2024-01-0{day}" for day in range(1, 10)] + ["never"] * 100,
        ["low", "not at all", "very low risk"],
    ],
    ids=range(5),
)
def test_codes_and_phrases_stay_labels(load_text, cells):
    assert list_rows(load_text("\n".join(["column", *cells]))) == [[cell] for cell in cells]


@pytest.mark.parametrize(
    "content",
    [
        "0,1,2\n0,1,2\n2,1,0\n",
        "id,400,fraud\na,.1,fraud\nb,.3,ok\n",
        "text,spam\nwin a prize,spam\nsee you soon,ham\n",
    ],
)
def test_header_may_look_like_a_row(load_text, content):
    assert len(load_text(content)) == 2


def test_dashes_and_none_can_be_labels(load_text):
    assert list_rows(load_text("a,c\n+,+\n-,-\n")) == [["+", "+"], ["-", "-"]]
    assert list_rows(load_text("a,c\nnone,1\n2,none\n")) == [[None, "1"], [2, "none"]]


def test_full_last_row_is_left_out_only_if_it_is_totals(load_text):
    with pytest.warns(UserWarning, match="totals"):
        assert len(load_text("name,x,c\na,1,0\nb,2,1\nTotal,3,1\n")) == 2
    assert len(load_text("grade,x,c\ngood,1,0\npoor,2,1\naverage,3,1\n")) == 3


def test_unicode_normalization_forms_are_one_label(tmp_path):
    (tmp_path / "a.csv").write_text("x,drink\n1,caf\u00e9\n2,cafe\u0301\n3,tea\n", "utf-8")
    assert load(tmp_path / "a.csv").class_indices.tolist() == [0, 0, 1]


def test_csv_file_of_blank_cells_is_empty(tmp_path):
    (tmp_path / "a.csv").write_text("|\x1d\n")
    with pytest.raises(InputError, match="it is empty"):
        load(tmp_path / "a.csv")


def make_csv(cells, repeat_count=1):
    return "x,c\n" + "".join(f"{i},{cell}\n" for i, cell in enumerate(list(cells) * repeat_count))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("read_file", [load, load_untyped])
@pytest.mark.parametrize(
    "labels",
    [("NA", "EU", "APAC"), ("Europe", "NA"), ("ZA", "NA", "DE"), ("None", "1", "2"), ("0", "none")],
)
def test_null_like_class_is_a_label_where_the_other_cells_show_it(write_file, read_file, labels):
    data = read_file(write_file(make_csv(labels, 4)))
    assert [row[1] for row in list_rows(data)] == list(labels) * 4


@pytest.mark.parametrize("labels", [("YES", "NO", "NA"), ("0", "1", "null"), ("0.5", "2", "None")])
def test_null_like_class_is_never_dropped_silently(load_text, labels):
    with pytest.warns(UserWarning, match=f"c is {labels[2]} in 4 rows"):
        assert np.isnan(load_text(make_csv(labels, 4)).y).tolist() == [False, False, True] * 4


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["Yes", "yes", "yes", "no", "No", "NO"], ("yes", "no")),
        (["New York", "new york", ">50K", ">50K."], ("New York", ">50K")),
        (["y", "Y", "N", "n"], ("y", "N")),
        (["AA", "Aa", "aa"], ("AA", "Aa", "aa")),
        (["AABB", "AaBb", "aabb", "Aaa", "AAA"], ("AABB", "AaBb", "aabb", "Aaa", "AAA")),
        (["a", "A", "b", "B"], ("a", "A", "b", "B")),
        (["x7Kp", "x7kP"], ("x7Kp", "x7kP")),
    ],
)
def test_letter_case_separates_codes_but_not_words(load_text, cells, labels):
    assert load_text(make_csv(cells)).header.classes == labels


@pytest.mark.parametrize(
    "cells",
    [
        ["01234", "00501", "90210"],
        ["1234567890123456781", "1234567890123456782"],
        [*map(str, range(1, 17)), "A", "B", "C", "D"],
        [*map(str, range(1, 23)), "X"] * 2,
        [*map(str, range(5000, 5100)), "C5101", "C5102", "C5103"],
    ],
    ids=["zero-padded", "long", "grades", "chromosomes", "invoices"],
)
def test_identifiers_and_codes_keep_their_text(load_text, cells):
    data = load_text(make_csv(cells), class_attribute="x", class_type="numeric")
    assert [row[1] for row in list_rows(data)] == cells


def test_repeated_and_empty_names_are_numbered(load_text):
    data = load_text("name,x,name,name_2,,name\np,1,q,r,s,t\n")
    assert data.header.names == ("name", "x", "name_3", "name_2", "att5", "name_4")


@pytest.mark.parametrize(
    "rows",
    [
        ["'p','r','a'", "'q','s','b'", "'p','r','b'", "'q','r','a'"],
        ['"p","a"', '"q","b"', '"p","a"'],
        ["see you at noon,ham", "win a free prize now,spam", "call me later today,ham"],
        ["ant,1,0,1,4", "bee,0,0,1,2", "cat,1,1,0,4"],
        ["p17,5.1,yes", "p18,4.9,no", "p19,6.3,no"],
        ["2024-01-05,3,yes", "2024-01-06,1,no", "2024-01-07,7,yes"],
        ["1,5;2,5;a", "0,5;3,5;b", "2,5;1,5;a"],
    ],
)
def test_headerless_file_is_refused_by_default_and_read_on_request(load_text, rows):
    with pytest.raises(InputError, match=r"line 1: the first row holds values.*-no-header"):
        load_text("\n".join(rows))
    data = load_text("\n".join(rows), header=False)
    assert (len(data), data.header.names[:2]) == (len(rows), ("att1", "att2"))


def test_years_are_names(load_text):
    data = load_text("country,2019,2020,group\nx,5,3000,a\ny,4000,7,b\n")
    assert data.header.names == ("country", "2019", "2020", "group")


def test_free_text_is_a_string_attribute_but_names_are_not(load_text):
    rows = [f'"Doe, Mr. John {i}",the parcel came {i} days late,{i % 2}' for i in range(8)]
    text = "name,review,c\n" + "\n".join(rows)
    assert [a.kind for a in load_text(text, text_type="string").attributes] == [
        "nominal",
        "string",
        "nominal",
    ]
    assert load_text(text).header.kinds == {"nominal"}


def test_long_cell_leaves_the_csv_module_unchanged(load_text):
    limit = csv.field_size_limit()
    assert load_text(make_csv(["z" * (limit + 1)])).header.classes == ("z" * (limit + 1),)
    assert csv.field_size_limit() == limit


@given(st.lists(st.text('ab ,;\n"', max_size=6).map("x{}z".format), min_size=1, max_size=6))
def test_cells_written_by_the_csv_module_are_read_back(tmp_path, cells):
    with open(tmp_path / "a.csv", "w", newline="") as file:
        csv.writer(file).writerows([("n", "m", "c"), *((1, 2, cell) for cell in cells)])
    assert [row[2] for row in list_rows(load(tmp_path / "a.csv"))] == cells


def test_full_width_characters_equal_their_ascii_forms(load_text):
    full_width = "".join(chr(ord(character) + 0xFEE0) for character in "1.5grew")
    data = load_text(f"x,c\n2,grew\n{full_width[:3]},{full_width[3:]}\n")
    assert list_rows(data) == [[2, "grew"], [1.5, "grew"]]
