from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyweka_meta import J48, StackingMDT
from pyweka_meta.learners.trees import c45
from pyweka_meta.learners.trees.c45_builder import compute_pruning_limits

from support.generated import generate_data_sets, make_mixed_data


@given(
    generate_data_sets(weighted=st.booleans()), st.sampled_from(["", "-U", "-B", "-R", "-as-weka"])
)
def test_leaves_hold_all_the_weight(data, options):
    tree = J48(options).train_model(data).tree
    assert tree.weight[tree.branches == 0].sum() == pytest.approx(tree.weight[0])
    np.testing.assert_allclose(tree.counts.sum(1), tree.weight, atol=1e-9)


@given(generate_data_sets(st.integers(40, 200), st.booleans()), st.sampled_from(["", "-B", "-U"]))
def test_recounting_in_wekas_order_changes_only_rounding(data, options):
    actual = J48(f"{options} -as-weka").train_model(data).predict(data)
    np.testing.assert_allclose(actual, J48(options).train_model(data).predict(data), atol=1e-9)


@given(
    generate_data_sets(st.integers(40, 200), st.booleans()),
    st.sampled_from(["", "-A -S", "-as-weka"]),
)
def test_confidence_variants_equal_separate_fits(data, options):
    variants = [J48(f"{options} -C {c}").resolve_options() for c in (0.01, 0.45, 0.25, 0.7)]
    train, test = data.take(np.arange(len(data))[:9:-1]), data.take(np.arange(10))
    actual = variants[0].predict_variants(variants, train, test)
    np.testing.assert_array_equal(actual, [v.train_model(train).predict(test) for v in variants])


def test_confidence_variants_grow_one_tree(monkeypatch):
    calls, grow_nodes = [], c45.grow_nodes
    monkeypatch.setattr(c45, "grow_nodes", lambda *args: calls.append(args) or grow_nodes(*args))
    data = make_mixed_data(0, rows=300)
    variants = [J48(confidence=c).resolve_options() for c in (0.01, 0.5)]
    strict, lenient = variants[0].predict_variants(variants, data, data)
    assert len(calls) == 1
    assert not np.allclose(strict, lenient)


def test_pruning_quantile_uses_single_precision():
    assert compute_pruning_limits(0.25) == (0.25, NormalDist().inv_cdf(0.75))
    assert compute_pruning_limits(0.1)[1] == pytest.approx(1.281551429692279, abs=1e-14)


@pytest.mark.parametrize(("rows", "columns", "classes"), [(2000, 2, 1000), (12, 10_000, 2)])
def test_stacking_accepts_many_classes_and_many_attributes(rows, columns, classes):
    y = np.arange(rows) % classes
    X = y[:, None] + np.random.default_rng(0).uniform(0, 0.1, (rows, columns))
    assert StackingMDT("-X 2 -B J48 -B IBk -B NaiveBayes").fit(X, y).score(X, y) == 1
