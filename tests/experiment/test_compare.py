import socket
from collections import Counter
from gzip import GzipFile, compress
from io import BytesIO

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats
from sklearn.datasets._arff_parser import load_arff_from_gzip_file
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.utils import Bunch

import pyweka_meta as pw
from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, Capabilities
from pyweka_meta.experiment.schemes import PAPER_SCHEMES

from support.studies import FILES, NEEDS_NINE_ATTRIBUTES, make_claims_columns

pytestmark = pytest.mark.usefixtures("working_directory")
CLAIMS = pd.DataFrame(make_claims_columns())


def compute_corrected_p_value(differences, size_ratio):
    variance = (1 / len(differences) + size_ratio) * differences.var(ddof=1)
    return 2 * stats.t.sf(abs(differences.mean()) / np.sqrt(variance), len(differences) - 1)


@pytest.fixture
def recorded_splits(monkeypatch):
    """The table rows of each OneR fit, and of the prediction that followed it."""
    splits, build_model = [], pw.OneR.build_model

    def record_fit(learner, train):
        model = build_model(learner, train)
        model_class, predict = type(model), type(model).compute_predictions

        class RecordingModel(model_class):
            def compute_predictions(self, test):
                splits.append((train.rows, test.rows))
                return predict(self, test)

        model.__class__ = RecordingModel
        return model

    monkeypatch.setattr(pw.OneR, "build_model", record_fit)
    return splits


def test_shared_fits_give_each_schemes_own_result():
    study = pw.compare("data/labor.arff", runs=range(2, 3), folds=3)
    for column, spec in enumerate(PAPER_SCHEMES.values()):
        expected = pw.cross_validate(spec, pw.load("data/labor.arff"), 3, seed=2)
        assert study.errors()[0, column] == pytest.approx(expected.error)
        assert study.scores()[0, column] == pytest.approx(expected.error)
        assert study.log_losses()[0, column] == pytest.approx(expected.score("log-loss"))


def test_each_distinct_fit_happens_once(monkeypatch):
    fit_counts, build_model = Counter(), pw.NaiveBayes.build_model

    def count_fit(learner, data):
        fit_counts[data.rows.tobytes()] += 1
        return build_model(learner, data)

    monkeypatch.setattr(pw.NaiveBayes, "build_model", count_fit)
    pw.compare("data/iris.arff", runs=1, folds=2, jobs=1)
    assert list(fit_counts.values()) == [1] * 2 * 11


def test_p_values_match_scipy():
    study = pw.compare(FILES, ["J48", "IBk", "NaiveBayes"], runs=2)
    correct = study.column("Percent_correct")
    expected = stats.ttest_rel(correct[:, 0], correct[:, 2], axis=1).pvalue
    assert study.p_values(corrected=False)[:, 0] == pytest.approx(expected)
    expected = [compute_corrected_p_value(row[0] - row[2], 1 / 9) for row in correct]
    assert study.p_values()[:, 0] == pytest.approx(expected)


def test_scale_of_row_weights_does_not_affect_p_values():
    iris = pw.load("data/iris.arff")
    study = pw.compare(
        [iris, iris.with_weights(iris.weights * 100)], ["OneR", "NaiveBayes"], runs=1
    )
    assert 0 < study.p_values()[0, 0] < 1
    assert study.p_values()[0] == pytest.approx(study.p_values()[1])


@pytest.mark.parametrize(
    ("metric", "scoring", "scale"),
    [
        ("auc", "roc_auc", 1),
        ("average-precision", "average_precision", 1),
        ("f1", "f1", 1),
        ("mcc", "matthews_corrcoef", 1),
        ("brier", "neg_brier_score", -1),
        ("accuracy", "accuracy", 100),
    ],
)
def test_scores_match_scikit_learn_for_the_rarer_class(metric, scoring, scale):
    frame = CLAIMS[["amount", "age"]].assign(fraud=(CLAIMS["fraud"] == "yes").astype(int))
    member, folds = LogisticRegression(), StratifiedKFold(4)
    study = pw.compare(frame, member, metric=metric, folds=folds)
    expected = cross_val_score(member, frame.iloc[:, :2], frame["fraud"], cv=folds, scoring=scoring)
    assert study.fold_scores()[0, 0] == pytest.approx(scale * expected)
    assert study.scores()[0, 0] == pytest.approx(scale * expected.mean())
    assert study.standard_deviations()[0, 0] == pytest.approx(abs(scale) * expected.std(ddof=1))


def test_metric_direction_drives_outcomes_and_ranks():
    files = ["data/vote.arff", "data/labor.arff"]
    study = pw.compare(files, ["ZeroR", "NaiveBayes"], metric="auc", runs=1, folds=5)
    assert study.scores()[:, 0].tolist() == [0.5, 0.5]
    assert study.outcomes().tolist() == [[1, 0], [1, 0]]
    assert study.improvements()[:, 0] == pytest.approx(study.scores()[:, 1] - 0.5)
    assert study.ranking().average_ranks.tolist() == [2, 1]


def test_positive_class_by_label_and_by_index():
    def run_study(**arguments):
        return pw.compare("data/vote.arff", "OneR", metric="f1", runs=1, folds=3, **arguments)

    data = pw.load("data/vote.arff")
    rarer, commoner = np.argsort(data.sum_class_weights()).tolist()
    by_label = run_study(positive=data.header.classes[commoner])
    assert by_label.fold_scores() == pytest.approx(by_label.column("F_measure"))
    assert by_label.scores() == run_study(positive_class=commoner).scores()
    assert run_study().scores() == run_study(positive_class=rarer).scores() != by_label.scores()
    assert "positive class nobody is not among" in run_study(positive="nobody").failures[0]


def test_folds_without_the_positive_class_are_left_out_and_noted():
    frame = pd.DataFrame({"x": range(40), "y": ["no"] * 37 + ["yes"] * 3})
    study = pw.compare(frame, "IBk", metric="f1", runs=1, folds=5)
    assert np.isnan(study.fold_scores()).sum() == 2
    assert study.scores()[0, 0] == np.nanmean(study.fold_scores())
    assert "F1 is undefined in 2 of 5 folds" in str(study)


def test_fold_level_metric_is_refused_for_single_test_rows():
    study = pw.compare("data/labor.arff", "ZeroR", metric="f1", runs=1, folds=57)
    assert "f1 needs more than one test row" in study.failures[0] and not study.results


def test_numeric_class_is_compared_by_rmse():
    frame = CLAIMS[["age", "day"]].assign(y=CLAIMS["amount"] + CLAIMS["age"] / 10)
    member, folds = LinearRegression(), KFold(4)
    study = pw.compare(frame, ["ZeroR", member], folds=folds)
    scoring = "neg_root_mean_squared_error"
    expected = -cross_val_score(member, frame.iloc[:, :2], frame["y"], cv=folds, scoring=scoring)
    assert study.scores()[0, 1] == study.errors()[0, 1] == pytest.approx(expected.mean())
    assert study.outcomes().tolist() == [[1, 0]]
    assert str(study).startswith("=== RMSE, over the folds of KFold ===")
    assert pw.compare(frame, ["ZeroR", member], folds=folds, metric="r2").outcomes()[0, 0] == 1


def test_default_metric_prefers_the_nominal_data_sets():
    study = pw.compare(["data/cpu.arff", "data/iris.arff"], "ZeroR", runs=1)
    assert study.datasets == ["iris"]
    assert study.failures[0].startswith("data/cpu.arff: the metric error does not apply")


def test_class_type_forces_the_task():
    frame = pd.DataFrame({"x": range(30), "rating": [1, 2, 3] * 10})
    assert pw.compare(frame, "ZeroR", runs=1).metric.name == "error"
    assert pw.compare(frame, "ZeroR", runs=1, class_type="numeric").metric.name == "rmse"
    assert not pw.compare(frame, "ZeroR", runs=1, metric="mae").failures


def test_class_with_one_label_is_refused():
    study = pw.compare(CLAIMS[["amount"]].assign(remark="ok"), "J48", runs=1)
    assert "remark" in study.failures[0] and not study.results


def test_data_in_memory_takes_the_chosen_class():
    vote = pw.load("data/vote.arff")
    inputs = {"file": "data/vote.arff", "instances": vote, "frame": vote.to_pandas()}
    study = pw.compare(inputs, pw.J48(), runs=np.int64(1), class_attribute=0)
    assert study.errors().round(2).tolist() == [[31.91]] * 3


def test_files_and_frames_of_every_library_give_equal_results():
    CLAIMS.to_csv("claims.csv", index=False)
    columns = make_claims_columns()
    inputs = ["claims.csv", CLAIMS, pl.DataFrame(columns), pl.LazyFrame(columns), pa.table(columns)]
    roles = {"class_attribute": "fraud", "ignore": ["id", "day"], "groups": "customer"}
    study = pw.compare(inputs, "NaiveBayes", metric="auc", runs=1, folds=3, **roles)
    assert not study.failures and study.scores()[0, 0] > 0.7
    assert study.scores()[:, 0] == pytest.approx([study.scores()[0, 0]] * 5)
    frame = CLAIMS[["amount", "age", "fraud"]]
    by_array = pw.compare(
        frame, "NaiveBayes", metric="auc", runs=1, folds=3, groups=CLAIMS["customer"]
    )
    assert by_array.scores()[0, 0] == pytest.approx(study.scores()[0, 0])


def test_identifier_column_gets_advice():
    with pytest.warns(UserWarning, match="id is different in every row"):
        pw.compare(CLAIMS, "ZeroR", class_attribute="fraud", runs=1, folds=2)


@pytest.mark.parametrize("folds", [3, GroupKFold(3)], ids=["count", "splitter"])
def test_no_outer_or_inner_fold_splits_a_group(recorded_splits, folds):
    frame, groups = CLAIMS[["customer", "amount", "fraud"]], CLAIMS["customer"].to_numpy()
    study = pw.compare(frame, "StackingMDT -X 2 -B OneR", groups="customer", runs=1, folds=folds)
    assert not study.failures and len(recorded_splits) == 3 * (2 + 1)
    assert not any(set(groups[train]) & set(groups[test]) for train, test in recorded_splits)


@pytest.mark.parametrize(
    "arguments",
    [
        {"time": "day", "folds": 3},
        {"time": CLAIMS["day"].to_numpy().astype("datetime64[D]"), "folds": 3},
        {"time": "day", "folds": TimeSeriesSplit(3)},
        {"folds": TimeSeriesSplit(3)},
    ],
    ids=["column", "array", "column and splitter", "row order"],
)
def test_no_outer_or_inner_fold_trains_on_later_rows(recorded_splits, arguments):
    times = CLAIMS["day"].to_numpy() if "time" in arguments else np.arange(len(CLAIMS))
    study = pw.compare(CLAIMS[["day", "amount", "fraud"]], "StackingMDT -X 2 -B OneR", **arguments)
    assert not study.failures and len(recorded_splits) == 3 * (2 + 1)
    assert all(times[train].max() < times[test].min() for train, test in recorded_splits)


@pytest.mark.parametrize(
    ("arguments", "size_ratio"),
    [
        ({"time": "day", "folds": 5}, 5 / 15),
        ({"folds": ShuffleSplit(5, test_size=0.4, random_state=0)}, 0.4 / 0.6),
    ],
)
def test_correction_uses_the_sizes_of_the_actual_folds(arguments, size_ratio):
    frame = CLAIMS[["day", "amount", "fraud"]]
    study = pw.compare(frame, ["IBk", "NaiveBayes"], metric="brier", **arguments)
    differences = np.subtract(*study.fold_scores()[0])
    assert study.p_values()[0, 0] == pytest.approx(
        compute_corrected_p_value(differences, size_ratio)
    )


def test_repeating_the_same_folds_adds_no_significance():
    frame, groups = CLAIMS[["amount", "fraud"]], np.arange(len(CLAIMS)) % 4
    once, repeated = (
        pw.compare(
            frame, ["ZeroR", "NaiveBayes"], metric="brier", groups=groups, folds=4, runs=runs
        )
        for runs in (1, 5)
    )
    assert repeated.p_values() == pytest.approx(once.p_values())


def test_data_sets_may_have_different_fold_counts():
    frames = [CLAIMS[["amount", "fraud"]].assign(site=np.arange(240) % n) for n in (3, 5)]
    study = pw.compare(frames, ["ZeroR", "IBk"], groups="site", folds=LeaveOneGroupOut())
    assert np.isfinite([study.scores(), study.p_values(), study.seconds()]).all()
    assert len(study.to_pandas()) == 2 * (3 + 5)


class TextReader(pw.ZeroR):
    capabilities = Capabilities(attribute_kinds=ANY_ATTRIBUTE, reads_text=True)

    def build_model(self, data):
        assert "string" in data.header.kinds
        return super().build_model(data)


def test_each_scheme_reads_free_text_as_it_would_alone():
    notes = [f"the car was parked in lot {index} all night" for index in range(len(CLAIMS))]
    CLAIMS[["amount", "fraud"]].assign(note=notes).to_csv("notes.csv", index=False)
    schemes = ["NaiveBayes", TextReader()]
    arguments = {"class_attribute": "fraud", "folds": ShuffleSplit(3), "metric": "brier"}
    with pytest.warns(UserWarning, match="note is different in every row"):
        together = pw.compare("notes.csv", schemes, **arguments).fold_scores()[0]
        alone = [pw.compare("notes.csv", s, **arguments).fold_scores()[0, 0] for s in schemes]
    assert together == pytest.approx(np.array(alone))


def test_schemes_can_be_named():
    schemes = ["my tree=J48 -C 0.1", ("bayes", pw.NaiveBayes()), "weka.classifiers.rules.OneR -B 3"]
    study = pw.compare("data/iris.arff", schemes, runs=1, folds=2)
    assert study.schemes == ["my tree", "bayes", "OneR -B 3"]
    assert study.p_values(against="my tree")[0, 0] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"cv": 5}, "no argument cv; use folds"),
        ({"metrics": "auc"}, "did you mean metric"),
        ({"metric": "nonsense"}, "no metric named nonsense"),
        ({"metric": ["auc", "f1"]}, "is not a metric"),
        ({"runs": 2.5}, "runs must be"),
        ({"runs": 0}, "runs must be"),
        ({"runs": KFold()}, "runs must be"),
        ({"folds": "ten"}, "folds must be"),
        ({"folds": None}, "folds must be"),
        ({"folds": KFold}, "folds must be"),
        ({"folds": KFold(), "runs": 3}, "runs must be 1"),
        ({"store": 3}, "store must be"),
        ({"scheduler": object()}, "scheduler must be"),
        ({"jobs": "all"}, "jobs must be"),
        ({"positive_class": "yes"}, "give a label as positive"),
        ({"positive": "yes", "positive_class": 1}, "give one"),
        ({"class_type": "text"}, "class_type must be"),
        ({"class_attribute": [0, 1]}, "class_attribute must be"),
        ({"ignore": 2.5}, "ignore must be"),
        ({"groups": GroupKFold()}, "groups must be"),
        ({"schemes": None}, "schemes must be"),
        ({"schemes": ["a=J48", "a=IBk"]}, "a is given twice"),
        ({"data": np.zeros((9, 2))}, "data must be"),
        ({"data": {"x": [1, 2]}}, "data must be"),
        ({"data": []}, "data must be"),
    ],
)
def test_unsupported_argument_is_named(arguments, message):
    with pytest.raises(pw.InputError, match=message):
        pw.compare(**{"data": "data/iris.arff", "schemes": ["J48"]} | arguments)


def test_pair_that_did_not_run_gets_no_outcome():
    study = pw.compare(FILES[::2], [NEEDS_NINE_ATTRIBUTES, "J48"], runs=1)
    assert np.isnan(study.p_values()[0, 0]) and study.outcomes()[0, 0] == 0
    assert "error of zero" not in str(study) and "Failed: iris" in str(study)


OPENML_ARFF = (
    b"""@relation sales
@attribute discount {'10% off','none, ever'}
@attribute bought {no,yes}
@data
"""
    + b"'10% off',yes\n'none, ever',no\n" * 5
)


def test_openml_labels_may_hold_percent_signs_and_commas(monkeypatch):
    def parse_local_file(data_id, as_frame, parser="pandas"):
        assert data_id == 61
        columns = {
            name: {"index": str(index), "name": name, "data_type": "nominal"}
            for index, name in enumerate(["discount", "bought"])
        }
        file = GzipFile(fileobj=BytesIO(compress(OPENML_ARFF)))
        frame = load_arff_from_gzip_file(file, parser, "pandas", columns, ["discount"], ["bought"])[
            2
        ]
        return Bunch(frame=frame, target_names=["bought"], details={"name": "sales"})

    for name in ("create_connection", "getaddrinfo"):
        monkeypatch.setattr(socket, name, lambda *_, **__: pytest.fail("used the network"))
    monkeypatch.setattr("sklearn.datasets.fetch_openml", parse_local_file)
    study = pw.compare("openml:61", ["OneR"], runs=1, folds=2)
    assert study.errors().tolist() == [[0]]
    assert study.column("Number_of_testing_instances").sum() == 10
