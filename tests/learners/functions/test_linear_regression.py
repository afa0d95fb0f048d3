import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import linregress

from pyweka_meta import Attribute, InputError, Instances, LinearRegression, SimpleLinearRegression


def make_regression_data(x, y, weights=None):
    attributes = [Attribute(f"x{j}") for j in range(x.shape[1])] + [Attribute("y")]
    return Instances(attributes, np.column_stack([x, y]), weights)


def select_reference_columns(x, y, method):
    """Eliminate columns by Akaike's criterion, with a library solver."""
    z, centered = (x - x.mean(0)) / x.std(0), y - y.mean()

    def solve_columns(columns):
        coefficients = np.linalg.solve(z[:, columns].T @ z[:, columns], z[:, columns].T @ centered)
        return coefficients, np.sum((centered - z[:, columns] @ coefficients) ** 2)

    columns = list(range(x.shape[1]))
    factor = (len(y) - len(columns) - 1) / solve_columns(columns)[1]
    best_score = len(y) + len(columns) + 1
    while columns:
        indices = range(len(columns)) if method else [np.abs(solve_columns(columns)[0]).argmin()]
        trials = [columns[:index] + columns[index + 1 :] for index in indices]
        scores = [solve_columns(trial)[1] * factor + 2 * len(columns) for trial in trials]
        if min(scores) >= best_score:
            break
        best_score, columns = min(scores), trials[np.argmin(scores)]
    return columns


@pytest.mark.parametrize(
    ("column_count", "useful_count", "method"), [(8, 3, 0), (8, 3, 2), (140, 20, 0), (104, 99, 2)]
)
def test_elimination_matches_reference(column_count, useful_count, method):
    random = np.random.default_rng(0)
    x = random.normal(size=(300, column_count)) + 0.3 * random.normal(size=(300, 1))
    y = x[:, random.permutation(column_count)[:useful_count]].sum(1) + random.normal(size=300)
    model = LinearRegression(selection=method).train_model(make_regression_data(x, y))
    columns = select_reference_columns(x, y, method)
    assert useful_count <= len(columns) < column_count
    assert model.selected_columns.tolist() == columns
    expected = np.linalg.lstsq(np.column_stack([x[:, columns], np.ones(300)]), y)[0]
    np.testing.assert_allclose([*model.coefficients, model.intercept], expected, atol=1e-7)


def test_large_offsets_do_not_hide_slope():
    x = 1e9 + np.random.default_rng(0).random((40, 1))
    model = LinearRegression().train_model(make_regression_data(x, 3 * x[:, 0]))
    assert model.coefficients.tolist() == pytest.approx([3])


def test_normalized_weights_give_same_line():
    x = np.arange(10.0)[:, None]
    data = make_regression_data(x, 3 * x[:, 0] + 1, np.full(10, 0.1))
    np.testing.assert_allclose(LinearRegression().train_model(data).predict(data)[:, 0], data.y)


@pytest.mark.parametrize("learner", [LinearRegression, SimpleLinearRegression])
def test_additional_stats_match_scipy(learner):
    random = np.random.default_rng(0)
    x = random.normal(50, 4, 30)
    y = 2 * x + random.normal(0, 5, 30)
    text = (
        learner("-additional-stats").train_model(make_regression_data(x[:, None], y)).format_text()
    )
    lines = text.partition("t-Stat\n")[2].splitlines()
    table = [[float(cell) for cell in line.split()[1:]] for line in lines[:2]]
    fit = linregress(x, y)
    expected = [
        [fit.slope, fit.stderr, fit.slope / fit.stderr],
        [fit.intercept, fit.intercept_stderr, fit.intercept / fit.intercept_stderr],
    ]
    np.testing.assert_allclose(table, expected, atol=1e-4)
    assert lines[3] == "Degrees of freedom = 28"
    assert float(lines[4].removeprefix("R^2 value = ")) == pytest.approx(fit.rvalue**2, abs=1e-4)


@given(st.integers(0, 1000), st.sampled_from([0, 0.2]))
def test_simple_regression_selects_column_with_lowest_error(seed, missing_rate):
    random = np.random.default_rng(seed)
    x, weights = random.normal(size=(40, 4)), random.uniform(0.1, 3, 40)
    y = x @ random.normal(size=4)
    x[random.random(x.shape) < missing_rate] = np.nan
    candidates = []
    for column in x.T:
        is_known = ~np.isnan(column)
        line = np.polyfit(column[is_known], y[is_known], 1, w=np.sqrt(weights[is_known]))
        predictions = np.polyval(line, column)
        if not is_known.all():
            predictions[~is_known] = np.average(y[~is_known], weights=weights[~is_known])
        candidates.append(predictions)
    expected = min(candidates, key=lambda predictions: weights @ (predictions - y) ** 2)
    data = make_regression_data(x, y, weights)
    predictions = SimpleLinearRegression().train_model(data).predict(data)
    np.testing.assert_allclose(predictions[:, 0], expected, atol=1e-9)


@pytest.mark.parametrize(("as_weka", "expected"), [(False, 12), (True, 0)])
def test_simple_regression_predicts_mean_for_unforeseen_missing_value(as_weka, expected):
    data = make_regression_data(np.array([[1.0], [2], [3]]), [10, 12, 14])
    model = SimpleLinearRegression(as_weka=as_weka).train_model(data)
    assert model.predict(make_regression_data(np.array([[np.nan]]), [0])).item() == expected


def test_simple_regression_skips_constant_columns():
    data = make_regression_data(np.full((3, 2), 0.1), [1, 2, 6])
    assert SimpleLinearRegression().train_model(data).format_text() == "Predicting constant 3.0\n"


def test_simple_regression_rejects_nominal_attributes():
    data = Instances([Attribute("color", "nominal", ("red",)), Attribute("y")], [[0, 1]])
    with pytest.raises(InputError, match="nominal attribute color"):
        SimpleLinearRegression().train_model(data)
