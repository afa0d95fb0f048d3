import numpy as np
import pytest

from pyweka_meta import InputError, load, save

from support.reading import list_rows

TABLE = "id,x,day,c,site\nr1,1,2024-03-01,a,7\nr2,2,2024-01-01,b,n\nr3,3,2024-03-01,a,7\n"


def make_target_csv(values):
    return "x,target\n" + "".join(f"{i},{value}\n" for i, value in enumerate(values))


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([3, 5, 6, 7, 8, 9, 4] * 9, "nominal"),
        (list(range(1, 27)) * 5, "nominal"),
        ([i * i for i in range(116)] * 2, "numeric"),
        ([120_000 + 1500 * i for i in range(12)], "numeric"),
        ([*range(18, 60), *[30, 35, 40] * 90], "numeric"),
        ([0.5, 1] * 5, "numeric"),
    ],
    ids=["ratings", "letters", "squares", "prices", "ages", "fractions"],
)
def test_class_type_is_inferred_and_can_be_forced(load_text, values, kind):
    text = make_target_csv(values)
    assert load_text(text).header.target_kind == kind
    assert load_text(text, class_type="numeric").y.tolist() == values
    assert load_text(text, class_type_hint="numeric").y.tolist() == values
    labels = [row[1] for row in list_rows(load_text(text, class_type="nominal"))]
    assert labels == list(map(str, values))


def test_ambiguous_class_names_the_option(load_text):
    text = make_target_csv(list(range(100, 3100, 100)) * 10)
    with pytest.raises(InputError, match=r"30 whole numbers.*-class-type"):
        load_text(text)
    assert load_text(text, class_type_hint="nominal").class_count == 30


def test_class_type_converts_a_declared_class(load_text):
    text = "@attribute c {10,2}\n@data\n2\n?\n10\n"
    np.testing.assert_array_equal(load_text(text, class_type="numeric").y, [2, np.nan, 10])
    with pytest.raises(InputError, match="cannot be numeric, as it has the label a"):
        load_text(TABLE, class_attribute="c", class_type="numeric")


@pytest.mark.parametrize("ignore", ["id,site", "1,last", ["id", 4]])
@pytest.mark.parametrize("name", ["a.csv", "a.arff"])
def test_ignored_columns_are_left_out(load_text, tmp_path, ignore, name):
    save(load_text(TABLE), tmp_path / name)
    header = load(tmp_path / name, ignore=ignore).header
    assert (header.names, header.classes) == (("x", "day", "c"), ("a", "b"))
    assert load(tmp_path / name, "4", ignore=ignore).header == header


def test_errors_in_an_ignored_column_do_not_matter(load_text):
    assert len(load_text("day,c\n01/02/2024,a\n03/04/2024,b\n", ignore="day")) == 2


def test_groups_and_time_are_split_off(load_text):
    data = load_text(TABLE, groups="site", time="day", ignore="id")
    assert data.header.names == ("x", "c")
    assert (data.groups.tolist(), data.times.tolist()) == ([0, 1, 0], [1, 0, 1])
    for labels in [("c", "a", "b"), ("10", "1", "9")]:
        text = "g,c\n" + "".join(f"{label},x\n" for label in labels)
        assert load_text(text, groups="g").groups.tolist() == [2, 0, 1]
    months = load_text("t,c\n2024-10,a\n2023-12,b\n2024-9,a\n", time="t")
    assert months.times.tolist() == [2, 0, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ignore": "idd"}, "did you mean id"),
        ({"ignore": "c", "class_attribute": "c"}, "both the class and ignored"),
        ({"ignore": "first-last"}, "no column remains"),
        ({"time": "id"}, "must hold numbers or dates, got r1"),
        ({"groups": "x"}, "x is missing in 1 rows, first in row 4"),
        ({"class_type": "date"}, "class_type must be"),
    ],
)
def test_invalid_column_roles_are_refused(load_text, options, message):
    with pytest.raises(InputError, match=message):
        load_text(TABLE + "r4,,2024-05-05,b,n\n", **options)
