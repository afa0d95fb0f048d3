from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyweka_meta import Attribute, Instances, RandomForest, RandomTree, load_model

from support.generated import make_mixed_data, make_numeric_target


def add_many_valued_attribute(data, label_count, seed=0):
    labels = np.random.default_rng(seed).integers(label_count, size=len(data))
    attribute = Attribute("zip", "nominal", tuple(f"z{i}" for i in range(label_count)))
    return Instances([attribute, *data.attributes], np.column_stack([labels, data.values]))


@given(st.integers(0, 10**6), st.sampled_from([17, 200]), st.sampled_from([0, 0.1]))
def test_omitting_empty_branches_changes_no_text_or_prediction(seed, label_count, missing):
    data = add_many_valued_attribute(make_mixed_data(seed, 200, missing=missing), label_count, seed)
    values = data.values
    values[np.random.default_rng(seed).random(len(data)) < missing, 0] = np.nan
    data = Instances(data.attributes, values)
    train = data.take(np.arange(100))
    # -U stores every branch, and differs only in the scores of empty leaves.
    model, full = RandomTree().train_model(train), RandomTree("-U").train_model(train)
    full = replace(full, scores=full.scores[full.tree.get_fallback_nodes(full.tree.weight == 0)])
    assert model.format_text() == full.format_text()
    assert model.build_diagram() == full.build_diagram()
    assert model.get_measures() == {"measureTreeSize": len(full.tree)}
    np.testing.assert_array_equal(model.predict(data), full.predict(data))


@pytest.mark.parametrize("is_numeric", [False, True])
def test_tree_size_is_independent_of_the_label_count(tmp_path, is_numeric):
    data = add_many_valued_attribute(make_mixed_data(0, 300, missing=0), 5000)
    data = make_numeric_target(data) if is_numeric else data
    estimator = RandomTree("-K 6").fit(data)
    assert estimator.model_.get_measures()["measureTreeSize"] > 5000
    assert len(estimator.model_.tree) < 600
    estimator.save(tmp_path / "zip.model")
    loaded = load_model(tmp_path / "zip.model")
    assert str(loaded) == str(estimator)
    np.testing.assert_array_equal(loaded.predict(data), estimator.predict(data))


def test_division_of_rows_is_limited_only_with_very_many_missing_values():
    for rows, missing in (300, 0.5), (3000, 0.1):
        data = make_mixed_data(0, rows, missing=missing)
        assert str(RandomTree().fit(data)) == str(RandomTree("-as-weka").fit(data))
    data = make_mixed_data(0, 3000, numeric=6, missing=0.5)
    train, test = data.take(np.arange(2500)), data.take(np.arange(2500, 3000))
    limited, exact = (RandomForest(f"-I 8 {flag}").train_model(train) for flag in ("", "-as-weka"))
    assert limited.members[0].min_fraction > exact.members[0].min_fraction == 0
    expected = np.eye(3)[test.class_indices]
    losses = [np.mean((model.predict(test) - expected) ** 2) for model in (limited, exact)]
    assert losses[0] == pytest.approx(losses[1], rel=0.03)
    np.testing.assert_allclose(limited.members[0].predict(test).sum(1), 1)


def test_forest_has_no_negative_probability():
    model = RandomForest("-I 5").train_model(make_mixed_data(0, rows=400, missing=0.3))
    assert min(tree.scores.min() for tree in model.members) == 0


def test_midpoint_of_zero_has_no_sign():
    assert "x0 < 0 :" in str(RandomTree().fit([[-1.0], [1.0]], ["a", "b"]))


def test_graph_has_wekas_layout():
    model = RandomTree().fit([[-1.0], [1.0]], ["a", "b's"]).model_
    assert model.format_graph().splitlines() == [
        "digraph RandomTree {",
        "edge [style=bold]",
        'N0 [label="1: x0"]',
        'N0->N1 [label=" < 0"]',
        'N1 [label="2 : a (1/0)" shape=box]',
        'N0->N2 [label=" >= 0"]',
        'N2 [label="3 : b\\\'s (1/0)" shape=box]',
        "",
        "}",
    ]


def test_holdout_without_weight_is_not_used_for_refitting():
    data = make_mixed_data(0, rows=9, missing=0)
    for weights in np.eye(9):
        predictions = RandomTree("-N 2").train_model(data.with_weights(weights)).predict(data)
        np.testing.assert_array_equal(predictions.argmax(1), data.y[weights > 0].repeat(9))
        assert predictions.any(1).all()
