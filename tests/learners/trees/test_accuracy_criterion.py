"""C4.5 with the criterion of meta decision trees, through MLJ48 on tables of predictions."""

import numpy as np

from pyweka_meta import MLJ48, Attribute, Instances


def make_prediction_table(x, first_correct, second_correct, kind="numeric", labels=()):
    """The class is always yes, so a learner is correct where it predicts yes."""
    predictions = [Attribute(name, "nominal", ("no", "yes")) for name in ("A", "B", "class")]
    values = np.column_stack([x, first_correct, second_correct, np.ones(len(x))])
    return Instances([Attribute("x", kind, labels), *predictions], values)


def format_tree(options, table):
    return str(MLJ48(options).fit(table)).split("-" * 18)[1].split("Number of")[0].strip()


def test_split_assigns_each_side_to_its_best_learner():
    # Impurity 1/2 falls to 0. The correction for 5 cuts is log2(5)/8 = 0.29, which leaves 0.21.
    table = make_prediction_table(range(1, 9), [1] * 4 + [0] * 4, [0] * 4 + [1] * 4)
    assert format_tree("", table) == "x <= 4: A (4.0)\nx > 4: B (4.0)"
    assert MLJ48().fit(table).predict(table).tolist() == ["yes"] * 8


def test_mdl_correction_rejects_small_gain():
    # A is correct on 6 of 8 and the split corrects 2: a gain of 0.25, below the correction of 0.29.
    table = make_prediction_table(range(1, 9), [1] * 6 + [0] * 2, [0] * 6 + [1] * 2)
    assert format_tree("", table) == ": A (8.0/2.0)"
    assert format_tree("-J", table) == "x <= 6: A (6.0)\nx > 6: B (2.0)"


def test_row_counts_for_every_correct_learner():
    table = make_prediction_table(range(6), [1, 1, 1, 1, 0, 0], [1, 1, 1, 1, 1, 0])
    assert format_tree("-U -J", table) == ": B (6.0/1.0)"


def test_first_of_two_perfect_learners_becomes_the_leaf():
    assert format_tree("-U -J", make_prediction_table(range(6), [1] * 6, [1] * 6)) == ": A (6.0)"


def test_missing_value_is_divided_between_branches():
    # The known rows divide 4 to 2, so the seventh goes 2/3 left and 1/3 right, where it is an error.
    x = [0, 0, 0, 0, 1, 1, np.nan]
    table = make_prediction_table(
        x, [1, 1, 1, 1, 0, 0, 1], [0, 0, 0, 0, 1, 1, 0], "nominal", ("p", "q")
    )
    assert format_tree("-U", table) == "x = p: A (4.67)\nx = q: B (2.33/0.33)"
