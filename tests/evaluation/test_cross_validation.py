import numpy as np
import pandas
import polars
import pytest
from sklearn.metrics import mean_absolute_error, roc_auc_score
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit, cross_val_predict

import pyweka_meta as pw

ROW_COUNT = 240
RANDOM = np.random.default_rng(0)
CUSTOMERS = RANDOM.permutation(np.arange(ROW_COUNT) // 6)
#: The class is random, but constant for a customer, whom the feature identifies.
COLUMNS = {
    "signature": RANDOM.normal(size=40)[CUSTOMERS] + RANDOM.normal(0, 1e-4, ROW_COUNT),
    "customer": [f"c{index}" for index in CUSTOMERS],
    "label": np.array(["no", "yes"])[RANDOM.integers(2, size=40)[CUSTOMERS]].tolist(),
}


@pytest.mark.parametrize("make_frame", [pandas.DataFrame, polars.DataFrame])
def test_groups_stop_the_leak_between_folds(make_frame):
    frame = make_frame(COLUMNS)
    assert pw.cross_validate("IBk", frame, ignore="customer").error < 1
    for options in (
        {"groups": "customer"},
        {"groups": CUSTOMERS, "ignore": "customer"},
        {"groups": "customer", "folds": GroupKFold(5)},
    ):
        assert pw.cross_validate("IBk", frame, **options).error > 20


@pytest.fixture
def training_sets(monkeypatch):
    """The table rows of each (train, test) pair that ZeroR sees, at any depth."""
    pairs, build_model = [], pw.ZeroR.build_model

    def record_rows(self, data):
        model = build_model(self, data)
        predict = model.predict
        model.predict = lambda test: pairs.append((data.rows, test.rows)) or predict(test)
        return model

    monkeypatch.setattr(pw.ZeroR, "build_model", record_rows)
    return pairs


@pytest.mark.parametrize(
    "spec",
    [
        "Stacking -X 3 -B ZeroR -M J48",
        "MultiScheme -X 3",
        "Bagging -I 2 -W Stacking -- -X 2 -M J48",
    ],
)
def test_groups_and_time_order_reach_inner_folds(training_sets, spec):
    frame = pandas.DataFrame(COLUMNS)
    pw.cross_validate(spec, frame, 3, groups="customer")
    assert len(training_sets) >= 12
    assert not any(set(CUSTOMERS[train]) & set(CUSTOMERS[test]) for train, test in training_sets)
    for options in ({"time": np.arange(ROW_COUNT), "folds": 3}, {"folds": TimeSeriesSplit(3)}):
        training_sets.clear()
        pw.cross_validate(spec, frame, ignore="customer", **options)
        assert len(training_sets) >= 12
        assert all(train.max() < test.min() for train, test in training_sets)


def test_splitter_gives_the_predictions_of_scikit_learn(data):
    diabetes, cpu = data("diabetes"), data("progression")
    folds = KFold(4, shuffle=True, random_state=0)
    scores = cross_val_predict(
        pw.NaiveBayes(), diabetes.features, diabetes.y, cv=folds, method="predict_proba"
    )
    statistics = pw.cross_validate("NaiveBayes", diabetes, folds, metric="auc")
    assert statistics.score() == pytest.approx(roc_auc_score(diabetes.y, scores[:, 1]))
    assert "AUC of class tested_positive" in str(statistics)
    predicted = cross_val_predict(pw.LinearRegression(), cpu.features, cpu.y, cv=folds)
    actual = pw.cross_validate("LinearRegression", cpu, folds).score("mae")
    assert actual == pytest.approx(mean_absolute_error(cpu.y, predicted))


def test_correlation_survives_a_large_offset(data):
    rows = data("progression")
    shifted = rows.with_target(rows.header.class_attribute, rows.y + 1e12)
    expected = pw.cross_validate("IBk", rows).compute_correlation()
    assert pw.cross_validate("IBk", shifted).compute_correlation() == pytest.approx(
        expected, abs=1e-4
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": "ten"}, "folds must be an integer, a splitter"),
        ({"folds": GroupKFold(3)}, "groups"),
        ({"folds": KFold(3), "groups": "customer"}, "has a group in both"),
        ({"folds": KFold(3), "time": "signature"}, "later than its test rows"),
        ({"folds": [([0, 1], [1, 2])]}, "also trains on"),
        ({"folds": 50, "groups": "customer"}, r"at most the group count \(40\)"),
        ({"cv": 3}, "no argument cv"),
    ],
)
def test_unsupported_arguments_are_named(options, message):
    with pytest.raises(pw.InputError, match=message):
        pw.cross_validate("J48", pandas.DataFrame(COLUMNS), **options)


def test_learning_curve_ends_at_the_cross_validated_score(data):
    vote = data("vote")
    curve = pw.compute_learning_curve("J48", vote, 5, fractions=[0.02, 1])
    assert curve.row_counts.tolist() == [7, 348]
    assert curve.test_scores[1].mean() == pytest.approx(pw.cross_validate("J48", vote, 5).score())
    assert curve.test_scores[0].mean() > curve.test_scores[1].mean()
    assert curve.plot().axes[0].lines[1].get_ydata().tolist() == curve.to_pandas()["test"].tolist()


def test_regression_plots_show_every_row(data):
    statistics = pw.cross_validate("IBk", data("cpu"))
    points = pw.plot_predictions(statistics).axes[0].collections[0].get_offsets()
    np.testing.assert_array_equal(
        points, np.column_stack([statistics.actual, statistics.predicted])
    )
    points = pw.plot_residuals(statistics).axes[0].collections[0].get_offsets()
    np.testing.assert_array_equal(points[:, 1], statistics.actual - statistics.predicted)
    with pytest.raises(pw.InputError, match="nominal class"):
        pw.plot_roc(statistics)
