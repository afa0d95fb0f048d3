"""Explanations, leaf summaries and the text of this package's stacking schemes."""

import numpy as np
import pytest

import pyweka_meta as pw
from pyweka_meta.meta.stacking.routing import grows_meta_tree, route_rows, summarize_meta_tree

from support.generated import make_mixed_data, make_numeric_target


@pytest.mark.parametrize("metric", [None, "log-loss", "f1", "balanced-error"])
def test_explanation_agrees_with_predictions(data, metric):
    german = data("german")  # Its header does not list the classes in sorted order.
    stack = pw.StackingMDT('-X 3 -M "-U -M 100" -base-attributes', metric=metric).fit(german)
    test = german.take(slice(200))
    explanation = stack.explain(test)
    assert [row.prediction for row in explanation] == stack.predict(test).tolist()
    assert all(row.learner_predictions[row.learner][0] == row.prediction for row in explanation)
    assert sum(leaf.share for leaf in explanation.summary()) == pytest.approx(1)
    frame = explanation.to_pandas()
    assert frame.shape == (200, 9)
    assert frame["path"].tolist() == [" and ".join(row.path) for row in explanation]
    leaves = [node for node in stack.model_.build_diagram() if node.outcome is not None]
    assert {row.learner for row in explanation} <= {node.label.split()[0] for node in leaves}


def test_leaf_accuracies_average_to_the_score(data):
    diabetes = data("diabetes")
    stack = pw.StackingMDT().fit(diabetes)
    leaves = stack.explain(diabetes).summary()
    assert len(leaves) > 1
    total = sum(leaf.share * leaf.scores[leaf.learner] for leaf in leaves)
    assert total == pytest.approx(stack.score(diabetes))


def test_numeric_leaf_errors_average_to_the_rmse():
    data = make_numeric_target(make_mixed_data(0, rows=200, missing=0))
    stack = pw.StackingMDT('-X 3 -M "-U -M 20"').fit(data)
    explanation = stack.explain(data)
    assert all(row.learner_predictions[row.learner] == row.prediction for row in explanation)
    total = sum(leaf.share * leaf.scores[leaf.learner] ** 2 for leaf in explanation.summary())
    assert total == pytest.approx(np.mean((stack.predict(data) - data.y) ** 2))


def test_summary_has_no_scores_without_classes():
    data = make_mixed_data(0)
    X = data.features
    stack = pw.StackingMDT("-X 3").fit(X, data.class_indices)
    assert all(leaf.scores == {} for leaf in stack.explain(X).summary())
    with pytest.raises(pw.InputError, match="X has 60 rows, but y has 2"):
        stack.explain(X, [0, 1])


def test_text_shows_scores_tree_and_leaves_before_base_models(data):
    diabetes = data("diabetes")
    summary = str(pw.StackingMDT().fit(diabetes))
    assert "\n   73.8%  J48\n   73.8%  IBk -K 77 -X -I\n   75.1%  NaiveBayes -K\n" in summary
    assert "NaiveBayes:maxProbability <= 0.713085: J48 (161.0/64.0)" in summary
    assert "\n21.0%  J48         60.2%  53.4%  50.9%  " in summary
    assert "Naive Bayes Classifier" not in summary
    full = str(pw.StackingMDT("-print").fit(diabetes))
    assert full.startswith(summary)
    assert "Naive Bayes Classifier" in full


def test_rows_are_routed_through_a_wrapper(data):
    diabetes = data("diabetes")
    model = pw.FilteredClassifier('-F "Remove -R 1" -W StackingMDT -- -M "-U -J"').train_model(
        diabetes
    )
    routes = route_rows(model, diabetes)
    np.testing.assert_array_equal(routes.predictions, model.predict(diabetes))
    leaves = {(" and ".join(leaf.path), leaf.learner) for leaf in summarize_meta_tree(model).leaves}
    assert len(leaves) > 1
    assert set(zip(routes.format_paths(), routes.get_learner_names(), strict=True)) <= leaves


def test_model_without_a_meta_tree_is_rejected():
    data = make_mixed_data(0)
    assert grows_meta_tree(pw.Stacking("-M MLJ48"))
    assert not grows_meta_tree(pw.StackingMLR())
    model = pw.StackingMLR("-X 2").train_model(data)
    assert summarize_meta_tree(model) is None
    with pytest.raises(pw.InputError, match="meta decision tree"):
        route_rows(model, data)
