"""Rankings, the report, the command, and selection inside a learner."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

import pyweka_meta as pw
from pyweka_meta.attribute_selection.selection import select_attributes


def test_command_prints_the_ranking_and_its_stability(cli):
    report = cli('InfoGainAttributeEval -i data/iris.arff -s "Ranker -N 2" -x 3')
    assert "Ranked attributes:\n1.418  3 petal_length\n1.378  4 petal_width\n\n" in report
    assert "Selected attributes: 3,4 : 2\n" in report
    assert "\n 1.406 +- 0.026    1   +- 0      4 petal_width\n" in report


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("-T 0.5", ["petal_length", "petal_width", "sepal_length"]),
        ("-P petal_length -N 1", ["petal_width"]),
        ("-N 9 -T 5", ["petal_length", "petal_width", "sepal_length", "sepal_width"]),
        ("-N 0", []),
    ],
)
def test_ranker_options(data, options, expected):
    assert (
        select_attributes(data("iris"), "InfoGainAttributeEval", f"Ranker {options}").names
        == expected
    )


@pytest.mark.parametrize(("as_weka", "prefix"), [(False, "petal"), (True, "sepal")])
def test_backward_ranking_keeps_the_best_except_as_weka(data, as_weka, prefix):
    evaluator = pw.CfsSubsetEval(as_weka=as_weka)
    selection = select_attributes(data("iris"), evaluator, "GreedyStepwise -B -R -N 2")
    assert set(selection.names) == {f"{prefix}_length", f"{prefix}_width"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("CfsSubsetEval -s Ranker", "needs a search such as BestFirst, got Ranker"),
        ("GainRatioAttributeEval -s BestFirst", "needs a search such as Ranker"),
        ('CfsSubsetEval -s "GreedyStepwise -R -N 5"', r"ranked attributes \(4\), got 5"),
        ("WrapperSubsetEval -E corr-coeff", "does not apply to the nominal class"),
        ("WrapperSubsetEval -E auc -IRClass rose", "must be a class label"),
        ("weka.attributeSelection.PrincipalComponents -x 3", "cannot be cross-validated"),
    ],
)
def test_invalid_command_is_rejected(cli, line, message):
    with pytest.raises(pw.InputError, match=message):
        cli(f"{line} -i data/iris.arff")


def test_selection_inside_the_folds_does_not_find_signal_in_noise():
    attributes = [
        *(pw.Attribute(f"x{i}") for i in range(500)),
        pw.Attribute("y", "nominal", ("a", "b")),
    ]
    features = np.random.default_rng(0).normal(size=(60, 500))
    data = pw.Instances(attributes, np.column_stack([features, np.arange(60) % 2]))
    options = {"evaluator": "CorrelationAttributeEval", "search": "Ranker -N 20"}
    selected_first = pw.AttributeSelection(**options).run(data)[1]
    inside = pw.AttributeSelectedClassifier(classifier="NaiveBayes", **options)
    assert pw.cross_validate("NaiveBayes", selected_first).error < 15
    assert pw.cross_validate(inside, data).error > 35


@pytest.mark.parametrize("evaluator", ["InfoGainAttributeEval", "PrincipalComponents"])
def test_classifier_filter_and_pipeline_agree(data, evaluator, tmp_path):
    iris, options = data("iris"), {"evaluator": evaluator, "search": "Ranker -N 1"}
    pw.AttributeSelectedClassifier(**options).fit(iris).save(tmp_path / "a.model")
    loaded = pw.load_model(tmp_path / "a.model")
    assert len(loaded.model_.model.header.features) == 1
    filtered = pw.FilteredClassifier(filter=pw.AttributeSelection(**options)).fit(iris)
    pipeline = make_pipeline(pw.AttributeSelection(**options), pw.J48()).fit(
        iris.features, iris.class_indices
    )
    np.testing.assert_array_equal(filtered.predict_proba(iris), loaded.predict_proba(iris))
    np.testing.assert_allclose(pipeline.predict_proba(iris.features), loaded.predict_proba(iris))


def test_changing_the_evaluator_changes_the_default_search():
    estimator = pw.AttributeSelectedClassifier().set_params(evaluator="ReliefFAttributeEval")
    assert "Ranker" in estimator.options
