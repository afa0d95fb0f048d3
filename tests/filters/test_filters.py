"""Filters that change columns."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pyweka_meta as pw

from support.generated import generate_data_sets, make_mixed_data


def make_column(*values):
    return pw.Instances([pw.Attribute("x")], np.array([values], float).T, class_index=None)


@given(generate_data_sets(st.integers(30, 70), st.booleans()))
def test_imputed_and_scaled_columns_have_the_target_moments(data):
    numeric = data.header.arity == 0
    filled = pw.ReplaceMissingValues().run(data)[1]
    assert not np.isnan(filled.values).any()
    scaled = pw.Normalize("-S 2 -T -1").run(filled)[1].features[:, numeric]
    np.testing.assert_allclose(
        [scaled.min(0), scaled.max(0)], np.outer([-1, 1], np.ones(numeric.sum()))
    )
    standard = pw.Standardize().run(filled)[1].features[:, numeric]
    np.testing.assert_allclose(data.weights @ standard, 0, atol=1e-9)
    np.testing.assert_allclose(data.weights @ standard**2, data.weights.sum() - 1)


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ("-B 2", ("'(-inf-5]'", "'(5-inf)'")),
        ("-B 2 -F", ("'(-inf-1.5]'", "'(1.5-inf)'")),
        ("-B 2 -Y", ("'B1of2'", "'B2of2'")),
        ("-B 1", ("'All'",)),
    ],
)
def test_bin_labels(options, labels):
    assert pw.Discretize(options).run(make_column(0, 1, 2, 10))[1].attributes[0].labels == labels


def test_later_batch_uses_the_transform_of_the_first():
    transform, _ = pw.NumericToNominal().run(make_column(3, 1, 3))
    np.testing.assert_array_equal(
        transform.apply(make_column(3, 2, 1)).values.ravel(), [1, np.nan, 0]
    )
    transform, kept = pw.RemovePercentage("-P 75").run(make_column(1, 2, 3, 4))
    assert (kept.values.tolist(), len(transform.apply(make_column(1, 2)))) == ([[4]], 2)


def test_supervised_cuts_on_iris(data):
    binned = pw.SupervisedDiscretize().run(data("iris"))[1]
    assert binned.attributes[2].labels == ("'(-inf-2.45]'", "'(2.45-4.75]'", "'(4.75-inf)'")


def test_commands_chain_through_pipes_and_csv(shell):
    run = shell(
        "pyweka-meta Remove -R 1-2 -i data/iris.arff | pyweka-meta CSVSaver -o a.csv && "
        "pyweka-meta CSVLoader a.csv > a.arff && pyweka-meta weka.core.Instances append a.arff a.arff > b.arff && "
        "pyweka-meta weka.core.Instances b.arff"
    )
    assert "Num Instances:  300\nNum Attributes: 3\n" in run.stdout
    np.testing.assert_array_equal(pw.load("a.arff").values, pw.load("data/iris.arff").values[:, 2:])


@pytest.mark.parametrize(("flag", "last"), [("", "1"), ("-as-weka", "1970-01-01")])
def test_scaled_date_is_a_number(cli, working_directory, flag, last):
    (working_directory / "a.arff").write_text(
        "@relation r\n@attribute d date yyyy-MM-dd\n@data\n2020-01-01\n2024-01-01\n"
    )
    assert cli(f"Normalize -i a.arff {flag}").split()[-1] == last


def test_reorder_runs_downwards_and_numbers_copies():
    data = make_mixed_data(0)
    reordered = pw.Reorder("-R last-5,1,1").run(data)[1]
    assert reordered.header.names == ("class_1", "n1_1", "x0_1", "x0_2")
    assert reordered.header.class_index == 0
    np.testing.assert_array_equal(reordered.values, data.values[:, [5, 4, 0, 0]])


@given(generate_data_sets(), st.booleans())
def test_indicators_decode_to_the_labels(data, class_first):
    data = pw.Reorder("-R last-first").run(data)[1] if class_first else data
    expanded = pw.NominalToBinary().run(data)[1]
    np.testing.assert_array_equal(expanded.y, data.y)
    assert expanded.header.class_index == (0 if class_first else len(expanded.attributes) - 1)
    for attribute, column in zip(data.header.features, data.features.T, strict=True):
        indices = [i for i, n in enumerate(expanded.header.names) if n.startswith(attribute.name)]
        decoded = expanded.values[:, indices] @ (range(3) if attribute.is_nominal else [1])
        np.testing.assert_array_equal(decoded, column)


def test_supervised_indicators_follow_the_class_means():
    size = pw.Attribute("size", "nominal", ("large", "small", "medium"))
    data = pw.Instances([size, pw.Attribute("y")], [[0, 9], [1, 1], [2, 5], [np.nan, 3]])
    expanded = pw.SupervisedNominalToBinary().run(data)[1]
    assert expanded.header.names == ("size=medium,large", "size=large", "y")
    np.testing.assert_array_equal(expanded.features, [[1, 1], [0, 0], [1, 0], [np.nan, np.nan]])


def test_row_numbers_continue_in_a_second_batch_but_not_in_queries():
    data = make_column(5, 5)
    transform, numbered = pw.AddID().run(data)
    batches = numbered, transform.apply(data), transform.apply_to_queries(data)
    assert [batch.values[:, 0].tolist() for batch in batches] == [[1, 2], [3, 4], [3, 3]]


@pytest.mark.parametrize(("as_weka", "names"), [(False, ("two",)), (True, ())])
def test_remove_useless_uses_the_fraction_of_its_limit(as_weka, names):
    attributes = [pw.Attribute(name, "nominal", ("a", "b", "c")) for name in ("one", "two", "all")]
    data = pw.Instances(attributes, [[0, 0, 0], [0, 1, 1], [0, 1, 2]], class_index=None)
    assert pw.RemoveUseless("-M 66.7", as_weka=as_weka).run(data)[1].header.names == names


@pytest.mark.parametrize(
    ("scheme", "message"),
    [
        (pw.AddID("-N x0"), "two attributes the name x0"),
        (pw.Add("-L a,b"), "-L needs -T NOM"),
        (pw.Add("-T DAT -F qq"), "-F must be a date pattern"),
        (pw.Reorder(attributes=""), "at least one attribute"),
        (pw.Add("-C 8"), "outside attributes 1 to 7"),
        (pw.Reorder("-R last,last"), "class more than once"),
        (pw.RemoveByName("-E ("), "must be a regular expression"),
    ],
)
def test_invalid_option_is_rejected(scheme, message):
    with pytest.raises(pw.InputError, match=message):
        scheme.run(make_mixed_data(0))
