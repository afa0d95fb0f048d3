"""CVParameterSelection, GridSearch and IterativeClassifierOptimizer."""

from typing import ClassVar

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from pyweka_meta import (
    CVParameterSelection,
    GridSearch,
    IBk,
    InputError,
    IterativeClassifierOptimizer,
    LogitBoost,
    ThresholdSelector,
    cross_validate,
    load_model,
)
from pyweka_meta.core.model import ConstantModel
from pyweka_meta.core.options import Number
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.meta.search import base
from pyweka_meta.meta.search.criteria import STATISTICS

from support.generated import make_mixed_data, make_numeric_target

DATA = make_mixed_data(11, rows=90)
GRID = (
    "-x-property x -x-min 0 -x-max 4 -x-expression I -y-property y -y-min 0 -y-max 4 "
    "-y-expression I -E RMSE"
)


class Bowl(BaseEstimator):
    """Its error grows with the distance of (x, y) from (6, 2)."""

    x = Number("-x", 0.0, "")
    y = Number("-y", 0.0, "")

    def build_model(self, data):
        error = 0.01 * np.hypot(self.x - 6, self.y - 2)
        return ConstantModel(data.header, np.array([1 - error, error]))


class LeakModel(ConstantModel):
    def compute_predictions(self, data):
        self.overlaps.append(np.isin(data.groups, self.train.groups).any())
        if data.times is not None:
            self.overlaps.append(data.times.min() <= self.train.times.max())
        return super().compute_predictions(data)


class LeakDetector(Bowl):
    """Records whether a model is tested on its own groups, or on earlier rows."""

    overlaps: ClassVar = []

    def build_model(self, data):
        model = LeakModel(data.header, np.full(max(data.class_count, 1), 0.5))
        model.train, model.overlaps = data, self.overlaps
        return model


def make_first_class_data():
    data = make_mixed_data(0, rows=20, classes=2)
    return data.with_target(data.header.class_attribute, np.zeros(20))


@pytest.mark.parametrize(
    ("parameter", "as_weka", "expected"),
    [
        ("x 0.1 0.4 4", False, [0.1, 0.2, 0.3, 0.4]),
        ("x 0.1 0.4 4", True, [0.1, 0.2, 0.1 + 0.1 + 0.1]),
        ("x 1 4 3 R", False, [1, 2, 4]),
        ("x 2 2 5", True, [2]),
        ("x 3 9 1", False, [3]),
        ("x 2 A 3", False, [2, 4, 6]),
        ("x 0 I 2", False, [0, 10]),
        ("x 5,1, 3", False, [5, 1, 3]),
    ],
)
def test_parameter_values(parameter, as_weka, expected):
    search = CVParameterSelection(parameters=parameter, folds=2, classifier=Bowl(), as_weka=as_weka)
    values = search.fit(make_first_class_data()).results_["x"].tolist()
    assert values == pytest.approx(expected, abs=1e-15)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ('-P "M 4 2 2"', "LOWER <= UPPER"),
        ('-P "M 2 4"', "NAME LOWER UPPER STEPS"),
        ('-P "M 2 nan 3"', "LOWER <= UPPER"),
        ('-P "M 1 2 1e9"', "may have 100000 points"),
        ('-P "C 0.1 0.4 400" -P "M 1 400 400"', "may have 100000 points, got 160000"),
        ('-P "M 1,2" -P "M 3,4"', "names M twice"),
        ('-P "M 50 A 2"', "must be at least 50, got A = 6"),
    ],
)
def test_invalid_parameters_are_rejected(options, message):
    with pytest.raises(InputError, match=message):
        CVParameterSelection(f"{options} -W J48").fit(DATA)


@pytest.mark.parametrize(
    ("data", "metric"), [(DATA, "log-loss"), (DATA, "auc"), (make_numeric_target(DATA), "mae")]
)
def test_scores_equal_cross_validation_and_the_best_is_trained(data, metric, monkeypatch):
    monkeypatch.setattr(base, "_MAX_BATCH_VALUES", 600)
    counts = [1, 5, 9]
    search = CVParameterSelection("-X 3 -W IBk", parameters={"k": counts}, metric=metric).fit(data)
    expected = [cross_validate(IBk(k=k), data, 3).score(metric) for k in counts]
    np.testing.assert_allclose(search.results_.iloc[:, 2], expected)
    best = (np.argmax if metric == "auc" else np.argmin)(expected)
    assert search.best_params_ == {"k": counts[best]}
    assert search.best_score_ == pytest.approx(expected[best])
    np.testing.assert_array_equal(search.predict(data), IBk(k=counts[best]).fit(data).predict(data))


def test_external_parameters_are_tuned(data):
    grid = {"max_depth": [1, None], "criterion": ["gini", "entropy"]}
    search = CVParameterSelection(parameters=grid, folds=3, classifier=DecisionTreeClassifier())
    assert search.fit(data("iris")).best_params_["max_depth"] is None
    assert len(search.results_) == 4


def test_results_survive_saving(tmp_path):
    search = CVParameterSelection('-P "C 0.1 0.4 2" -P "U 0,0" -X 2 -W J48').fit(DATA)
    search.save(tmp_path / "search.model")
    assert load_model(tmp_path / "search.model").results_.equals(search.results_)


@pytest.mark.parametrize("has_times", [False, True])
@pytest.mark.parametrize(
    ("search_class", "options"),
    [(CVParameterSelection, '-P "x 1,2"'), (GridSearch, GRID), (ThresholdSelector, "")],
)
def test_inner_folds_respect_groups_and_times(search_class, options, has_times):
    keys = np.arange(90, dtype=np.int32) % 15
    data = make_mixed_data(1, rows=90, classes=2).with_fold_keys(keys, keys if has_times else None)
    LeakDetector.overlaps.clear()
    search_class(options, classifier=LeakDetector()).train_model(data)
    assert LeakDetector.overlaps
    assert not any(LeakDetector.overlaps)


@pytest.mark.parametrize("options", ["-R 2", "-percentage 70"])
def test_optimizer_folds_respect_groups(options):
    data = make_mixed_data(1, rows=90, classes=2)
    data = data.with_fold_keys(np.arange(90, dtype=np.int32) % 15, None)
    folds = IterativeClassifierOptimizer(options).resolve_options()._make_folds(data)
    assert len(folds) == (20 if options == "-R 2" else 1)
    assert not any(np.isin(data.groups[test], data.groups[train]).any() for train, test in folds)


@pytest.mark.parametrize(
    ("options", "best_x", "extension_count"),
    [("", 4, 0), ("-extend-grid -max-grid-extensions 1", 5, 1), ("-extend-grid", 6, 3)],
)
def test_grid_search_climbs_as_far_as_it_may_extend(options, best_x, extension_count):
    search = GridSearch(f"{GRID} {options}", classifier=Bowl()).fit(make_first_class_data())
    assert search.best_params_ == {"x": best_x, "y": 2}
    assert search.model_.get_measures()["measureGridExtensionsPerformed"] == extension_count
    assert (search.results_["folds"] == 2).sum() == 25


@pytest.mark.parametrize(("measure", "expected"), [("ACC", 4), ("CC", 4), ("RMSE", 0)])
def test_grid_search_tie_rule(measure, expected):
    search = GridSearch(GRID, classifier=LeakDetector(), measure=measure)
    data = make_first_class_data().with_fold_keys(np.arange(20, dtype=np.int32), None)
    assert search.fit(data).best_params_ == {"x": expected, "y": expected}


def test_grid_search_defaults_suit_a_nominal_class(data):
    iris = data("iris")
    search = GridSearch("-x-min 0 -x-max 1 -y-min -3 -y-max 0 -y-step 3").fit(iris)
    assert "Evaluation: Accuracy" in str(search)
    assert search.score(iris) > 0.95


def test_grid_search_tunes_a_filter_inside_the_folds(data):
    search = GridSearch(
        "-E ACC -filter PrincipalComponents -x-property filter.M -x-min 1 -x-max 2 -x-expression I "
        "-y-property classifier.KNN -y-min 0 -y-max 1 -y-base 5 -W IBk"
    ).fit(data("wine"))
    assert search.best_params_["filter.M"] == 2
    assert "Filter: weka.filters.unsupervised.attribute.PrincipalComponents" in str(search)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-x-min 1 -x-max 1", "-x-max must be -x-min"),
        ("-y-step 0.7", "-y-max must be -y-min"),
        ("-x-step 1e-9", "may have 100000 points"),
        ("-x-expression pow(", "cannot evaluate"),
    ],
)
def test_invalid_grid_is_rejected(options, message):
    with pytest.raises(InputError, match=message):
        GridSearch(options).fit(DATA)


def test_optimizer_scores_equal_cross_validation_of_each_round_count():
    search = IterativeClassifierOptimizer("-F 3 -I 2 -metric log-loss -W LogitBoost -- -I 6")
    expected = [
        cross_validate(LogitBoost(iterations=count), DATA, 3).score("log-loss")
        for count in (0, 2, 4, 6)
    ]
    np.testing.assert_allclose(search.fit(DATA).results_["Log loss"], expected)
    best = LogitBoost(iterations=2 * int(np.argmin(expected))).fit(DATA)
    np.testing.assert_array_equal(search.predict_proba(DATA), best.predict_proba(DATA))


def test_lookahead_ends_the_search():
    search = IterativeClassifierOptimizer("-F 2 -L 3 -W LogitBoost -- -I 1000").fit(DATA)
    assert len(search.results_) == search.best_params_["iterations"] + 4


@pytest.mark.parametrize(
    "name", sorted(set(STATISTICS) - {"Correlation", "Complexity 0", "Coverage"})
)
def test_every_statistic_prefers_some_rounds_to_none(name, data):
    search = IterativeClassifierOptimizer("-F 2 -W LogitBoost -- -I 2", statistic=name.upper())
    assert search.fit(data("iris")).best_params_["iterations"] > 0


def test_information_scores_are_minimized_as_weka(data):
    search = IterativeClassifierOptimizer('-F 2 -metric "KB information" -as-weka')
    assert search.fit(data("iris")).best_params_ == {"iterations": 0}


def test_one_fold_that_stops_early_does_not_end_the_search():
    x, y = np.arange(20.0)[:, None], [0] * 10 + [1] * 10
    search = IterativeClassifierOptimizer("-F 2 -W AdaBoostM1")
    assert search.fit(x, y).score(x, y) == 1
    assert search.set_params(as_weka=True).fit(x, y).best_params_ == {"iterations": 0}


def test_optimizer_reaches_through_a_filter():
    search = IterativeClassifierOptimizer(
        "-F 2 -W FilteredClassifier -- -F Normalize -W LogitBoost"
    )
    plain = IterativeClassifierOptimizer("-F 2").fit(DATA)
    assert search.fit(DATA).best_params_ == plain.best_params_


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-W J48", "must train in rounds"),
        ("-W MultiBoostAB", "must train in rounds"),
        ("-metric Correlation", "does not apply to the nominal class"),
        ("-class-value-index 3", r"below the class count \(3\), got 3"),
    ],
)
def test_invalid_optimizer_options_are_rejected(options, message):
    with pytest.raises(InputError, match=message):
        IterativeClassifierOptimizer(options).fit(DATA)


@pytest.mark.parametrize("keywords", [{"metric": "mcc"}, {"statistic": "MCC"}, {"metric": "auc"}])
def test_metric_and_statistic_stay_distinct_in_the_option_string(keywords):
    original = IterativeClassifierOptimizer(**keywords).resolve_options()
    parsed = IterativeClassifierOptimizer(original.options).resolve_options()
    assert (parsed.statistic, repr(parsed.metric)) == (original.statistic, repr(original.metric))


def test_candidates_are_scored_by_their_own_decision_rule():
    class FixedClassModel(ConstantModel):
        has_decision_rule = True

        def predict_classes(self, data, distributions):
            return np.full(len(data), int(self.preface), np.int32)

    class FixedClass(Bowl):
        def build_model(self, data):
            return FixedClassModel(data.header, np.array([0.1, 0.9]), f"{self.x:g}")

    search = CVParameterSelection('-P "x 1,0" -X 2', classifier=FixedClass())
    assert search.fit(make_first_class_data()).results_["Error"].tolist() == [1, 0]
