"""GradientBoosting, RbfSVM and RbfRidge, against the libraries that solve the same problems."""

from dataclasses import replace

import lightgbm
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import scale
from sklearn.svm import SVC

import pyweka_meta as pw
from pyweka_meta.learners.functions import rbf_machines
from pyweka_meta.learners.trees.gradient_boosting import BoostedTrees


@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.sampled_from([0, 0.3]), st.sampled_from([3, 25, 100]))
def test_converted_trees_equal_lightgbm(seed, missing_rate, min_leaf_rows):
    random = np.random.default_rng(seed)
    x = random.normal(size=(160, 4)).round(1)
    y = np.digitize(x[:80, 0] + x[:80, 1], [-1, 1])
    x[:80][random.random((80, 4)) < missing_rate] = np.nan
    x[80:][random.random((80, 4)) < 0.3] = np.nan
    parameters = {"objective": "multiclass", "num_class": 3, "min_data_in_leaf": min_leaf_rows}
    parameters |= {"verbosity": -1, "num_threads": 1, "feature_pre_filter": False}
    booster = lightgbm.train(parameters, lightgbm.Dataset(x[:80], y), 4)
    trees = BoostedTrees.from_lightgbm_text(booster.model_to_string())
    trees.validate_fields()
    assert trees.compute_scores(x, 3) == pytest.approx(booster.predict(x, raw_score=True))


def test_trees_with_a_cycle_are_rejected(data):
    trees = pw.GradientBoosting("-I 2").fit(data("iris")).model_.trees
    with pytest.raises(ValueError, match="invalid child index"):
        replace(trees, children=np.zeros_like(trees.children)).validate_fields()


def test_boosting_stops_early_on_noise():
    random = np.random.default_rng(0)
    model = pw.GradientBoosting("-I 500 -stop 5").fit(random.random((400, 3)), np.arange(400) % 2)
    assert len(model.model_.trees.roots) < 20


@pytest.mark.parametrize("max_gram_rows", [0, 1000])
def test_svm_agrees_with_libsvm(monkeypatch, max_gram_rows):
    monkeypatch.setattr(rbf_machines, "_MAX_GRAM_ROWS", max_gram_rows)
    random = np.random.default_rng(0)
    x = scale(random.normal(size=(300, 3)))
    y = np.digitize(x[:, 0] * x[:, 1] + random.normal(0, 0.2, 300), [-0.4, 0.4])
    expected = SVC(C=5).fit(x, y).predict(x)
    assert np.mean(pw.RbfSVM("-C 5").fit(x, y).predict(x) == expected) > 0.97


def test_ridge_with_all_centers_is_kernel_ridge(monkeypatch):
    monkeypatch.setattr(rbf_machines, "_RIDGES", (0.3,))
    x = np.random.default_rng(0).normal(size=(80, 3))
    x = (x - x.mean(0)) / x.std(0, ddof=1)
    y = np.sin(x).sum(1)
    model = pw.RbfRidge(task="regression").fit(x, y)
    reference = KernelRidge(0.3, kernel="rbf", gamma=model.model_.gamma).fit(x, y - y.mean())
    assert model.predict(x) == pytest.approx(reference.predict(x) + y.mean(), abs=1e-3)
