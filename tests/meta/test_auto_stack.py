"""AutoStack: its pool, its time limit, and what it reports."""

import io
import sys
import threading
import time

import numpy as np
import pandas
import pytest

import pyweka_meta as pw
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.meta.auto import auto_stack, pool
from pyweka_meta.meta.auto.columns import train_on_table
from pyweka_meta.meta.auto.racing import find_useful_learners
from pyweka_meta.metrics.base import bind_metric
from pyweka_meta.runtime import progress
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.serialization.codec import walk_stored

from support.generated import make_mixed_data

BINARY = Attribute("class", "nominal", ("no", "yes"))


def make_data(columns, y, target=BINARY):
    return pw.Instances([*columns, target], np.column_stack([*columns.values(), y]))


def make_linear_data(row_count, seed=0, offset=0.0, noise=0.3):
    random = np.random.default_rng(seed)
    x = random.normal(size=(2, row_count))
    y = x[0] + random.normal(0, noise, row_count) > offset
    return make_data({Attribute("signal"): x[0], Attribute("noise"): x[1]}, y)


def split_data(data):
    return data.take(slice(len(data) // 2)), data.take(slice(len(data) // 2, None))


@pytest.fixture(scope="module")
def fitted():
    return pw.AutoStack().fit(make_linear_data(300))


@pytest.fixture
def slow_learner():
    """A learner that blocks until the test ends."""
    released = threading.Event()

    class Slow(pw.ZeroR):
        def build_model(self, data):
            released.wait(30)
            return super().build_model(data)

    yield Slow()
    released.set()


@pytest.mark.parametrize("scheme", ["StackingLogit", "AutoStack -X 3"])
def test_shuffled_labels_score_at_chance(scheme):
    data = make_mixed_data(0, rows=300, classes=2)
    y = np.random.default_rng(0).permutation(np.arange(300) % 2.0)
    shuffled = data.with_target(data.header.class_attribute, y)
    assert 41 < pw.cross_validate(scheme, shuffled, 3).error < 59


def test_text_is_independent_of_threads_and_of_an_ample_time_limit(data):
    with pw.jobs(1):
        text = str(pw.AutoStack("-X 3").fit(data("labor")))
    with pw.jobs(3):
        assert str(pw.AutoStack("-X 3 -time-limit 1000").fit(data("labor"))) == text
    for part in ("Leaderboard", "learner   RbfSVM", "Chosen: ", "MLJ48 pruned tree"):
        assert part in text


def test_leaderboard_lists_kept_and_dropped_learners(fitted):
    learners = fitted.leaderboard().query("kind == 'learner'").set_index("name")
    kept = learners.loc[list(fitted.level_one_.names)]
    assert kept.score.tolist() == pytest.approx(fitted.level_one_.accuracies())
    assert kept.weight.sum() == pytest.approx(1)
    assert learners.score.is_monotonic_decreasing
    assert (learners.seconds > 0).all()
    dropped = learners.drop(kept.index)
    assert len(dropped) > 0
    assert dropped.status.str.startswith("Dropped").all()
    assert len(fitted.model_.members) == len(kept)


def test_model_file_holds_only_own_classes(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    loaded, test = pw.load_model(tmp_path / "model"), make_linear_data(50, seed=1)
    assert np.array_equal(loaded.predict_proba(test), fitted.predict_proba(test))
    pandas.testing.assert_frame_equal(loaded.leaderboard(), fitted.leaderboard())
    assert "SerializedEstimator" not in {type(part).__name__ for part in walk_stored(loaded.model_)}


def test_permutation_importance_ranks_the_signal_first(fitted):
    test = make_linear_data(300, seed=1)
    importance = fitted.permutation_importance(test, repeats=2).importance
    assert importance["signal"] > 0.3
    assert abs(importance["noise"]) < 0.04
    with pytest.raises(InputError, match="needs y"):
        fitted.permutation_importance(test.features)


def test_explanation_has_the_predictions_of_the_combiner(fitted):
    test = make_linear_data(20, seed=1)
    explanation = fitted.explain(test)
    assert [row.prediction for row in explanation] == fitted.predict(test).tolist()
    assert f"by the combiner; the expert is {explanation[0].learner}" in str(explanation[0])


def test_members_without_weight_are_removed(data):
    model = pw.AutoStack("-B ZeroR -B NaiveBayes -M SelectBest").fit(data("iris"))
    assert len(model.model_.members) == 1
    assert model.leaderboard().set_index("name").weight.to_dict() == {"NaiveBayes": 1, "ZeroR": 0}


def test_given_learners_match_stacking(data):
    options, iris = "-B J48 -B NaiveBayes -X 5 -M Logit", data("iris")
    actual, expected = (
        s(options).fit(iris).predict_proba(iris) for s in (pw.AutoStack, pw.Stacking)
    )
    assert actual == pytest.approx(expected)


def test_small_equal_weights_change_nothing(fitted):
    data = make_linear_data(300)
    model = pw.AutoStack().fit(data.with_weights(np.full(300, 1 / 256)))
    assert model.predict_proba(data) == pytest.approx(fitted.predict_proba(data))


def test_regression_fits_a_curve():
    x = np.random.default_rng(0).uniform(-3, 3, (400, 2))
    y = np.sin(2 * x[:, 0]) + 0.3 * x[:, 1]
    model = pw.AutoStack(task="regression", metric="mae").fit(x[:300], y[:300])
    assert model.score(x[300:], y[300:]) > 0.97
    assert model.leaderboard().query("kind == 'learner'").score.is_monotonic_increasing


def test_metric_tunes_the_threshold():
    train, test = split_data(make_linear_data(1200, offset=1.8, noise=1))
    recalls = [
        np.mean(pw.AutoStack(metric=metric).fit(train).predict(test)[test.y == 1] == "yes")
        for metric in (None, "balanced-error")
    ]
    assert recalls[1] > recalls[0] + 0.2


def test_groups_reach_the_inner_folds():
    random, groups = np.random.default_rng(0), np.arange(300) // 5
    x, y = random.normal(size=(60, 4))[groups], (np.arange(60) % 2)[groups]
    leaky, grouped = (pw.AutoStack("-X 3").fit(x, y, groups=g) for g in (None, groups))
    assert leaky.leaderboard().score.max() > 0.9
    assert grouped.leaderboard().score.max() < 0.75


def test_time_order_reaches_the_inner_folds_and_forces_a_refit():
    data = make_linear_data(240).with_fold_keys(None, np.arange(240, dtype=np.int32))
    model = pw.AutoStack().fit(data)
    assert model.level_one_.row_indices.tolist() == list(range(40, 240))
    assert "Fold models" not in set(model.leaderboard().status)


def test_large_data_gets_one_fold_and_a_refit(monkeypatch):
    monkeypatch.setattr(auto_stack, "_SUFFICIENT_TEST_ROWS", 100)
    monkeypatch.setattr(auto_stack, "_SUFFICIENT_MINORITY_ROWS", 10)
    monkeypatch.setattr(pool, "_LARGE_ROW_COUNT", 500)
    model = pw.AutoStack().fit(make_linear_data(500))
    assert len(model.level_one_.data) == 100
    assert "Refitted" in set(model.leaderboard().status)
    assert model.score(make_linear_data(300, seed=1)) > 0.85


def test_sample_keeps_a_rare_class():
    data = make_data({Attribute("x"): np.arange(1000.0)}, np.arange(1000) == 500)
    rows = pool.sample_rows(data, 10, 1)
    assert len(set(rows)) == 10
    assert 500 in rows


def test_weekday_of_a_date_is_learned():
    days = np.random.default_rng(0).integers(-5000, 20_000, 400)
    is_weekend = pandas.to_datetime(days, unit="D").day_of_week >= 5
    train, test = split_data(make_data({Attribute("when", "date"): days * 86_400_000}, is_weekend))
    assert pw.AutoStack("-X 2").fit(train).score(test) > 0.98


def test_labels_of_high_cardinality_are_learned_without_leaking():
    random = np.random.default_rng(0)
    codes, labels = random.integers(0, 100, 1200), tuple(map(str, range(1200)))
    identifier = {Attribute("id", "nominal", labels): np.arange(1200)}
    train, test = split_data(
        make_data({Attribute("zip", "nominal", labels[:100]): codes, **identifier}, codes % 2)
    )
    assert pw.AutoStack("-X 2").fit(train).score(test) > 0.95
    noise = make_data(identifier, codes % 2)
    assert "Size of the tree : \t1\n" in train_on_table(pw.J48(), noise).format_text()


@pytest.mark.parametrize("target", [BINARY, Attribute("class")])
def test_text_and_numbers_are_both_used(target, tmp_path):
    def make_reviews(seed):
        random = np.random.default_rng(seed)
        is_good, size = random.random(200) < 0.5, random.normal(size=200)
        texts = [f"item {seed}x{i} is {'good' if g else 'bad'}" for i, g in enumerate(is_good)]
        columns = {Attribute("text", "string", tuple(texts)): range(200), Attribute("size"): size}
        return make_data(
            columns, is_good + size > 0.5 if target.labels else is_good + size / 2, target
        )

    pw.AutoStack("-X 3").fit(make_reviews(0)).save(tmp_path / "model")
    model, test = pw.load_model(tmp_path / "model"), make_reviews(1)
    assert (model.permutation_importance(test, repeats=1).importance > 0.05).all()


def test_racing_drops_noise_and_keeps_complementary_learners():
    random = np.random.default_rng(0)
    y, errors = random.normal(size=500), random.normal(size=(2, 500))
    predictions = {"best": y + errors[0] / 4, "opposite": y - errors[0], "noise": 3 * errors[1]}
    level_one = pw.LevelOne.from_predictions(predictions, y, task="regression")
    is_useful = find_useful_learners(level_one, bind_metric(None, level_one.data))
    assert is_useful.tolist() == [True, True, False]


def test_time_limit_abandons_a_slow_first_learner(data, slow_learner):
    iris, start = data("iris"), time.perf_counter()
    model = pw.AutoStack(classifiers=[slow_learner, "NaiveBayes"], time_limit=2).fit(iris)
    assert time.perf_counter() - start < 2.2
    assert model.level_one_.names == ("NaiveBayes",)
    assert "Dropped to keep the time limit" in str(model)


def test_time_limit_without_any_result_warns_and_uses_zero_r(data, slow_learner):
    with pytest.warns(UserWarning, match="no learner finished"):
        model = pw.AutoStack(classifiers=[slow_learner], time_limit=0.2).fit(data("iris"))
    assert model.score(data("iris")) == pytest.approx(1 / 3)


def test_time_limit_trains_on_the_largest_sample_that_fits():
    class SlowOnManyRows(pw.NaiveBayes):
        def build_model(self, data):
            time.sleep(0.0004 * len(data))
            return super().build_model(data)

    model = pw.AutoStack(classifiers=[SlowOnManyRows()], time_limit=1.5).fit(make_linear_data(9000))
    assert "Trained on a sample" in str(model)
    assert model.score(make_linear_data(300, seed=1)) > 0.85


def test_progress_bar_names_the_member(data, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    class WaitsForBar(pw.ZeroR):
        def build_model(self, data):
            deadline = time.perf_counter() + 5
            while "WaitsForBar" not in terminal.getvalue() and time.perf_counter() < deadline:
                time.sleep(0.01)
            return super().build_model(data)

    terminal = Terminal()
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 0)
    pw.AutoStack(classifiers=[WaitsForBar()], folds=2).fit(data("iris"))
    assert "WaitsForBar" in terminal.getvalue()


def test_auto_weka_options_run_auto_stack(data):
    options = "-seed 7 -timeLimit 2 -memLimit 512 -nBestConfigs 3 -metric kappa -parallelRuns 2"
    model, labor = pw.AutoWEKAClassifier(options).fit(data("labor")), data("labor")
    expected = pw.AutoStack("-S 7 -time-limit 120 -metric kappa").fit(labor)
    assert f"It ran:\n{expected.spec}\n" in str(model)
    assert np.array_equal(model.predict_proba(labor), expected.predict_proba(labor))
    assert np.array_equal(model.predict(labor), expected.predict(labor))
