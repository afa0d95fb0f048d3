import pickle

import numpy as np
import pytest
import sklearn
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, StackingClassifier
from sklearn.metrics import get_scorer, r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import pyweka_meta as pw

from support.generated import make_mixed_data


@pytest.fixture
def iris(data):
    return data("iris").features, data("iris").class_indices


def test_estimators_work_inside_sklearn_tools(iris):
    stack = pw.StackingMDT(classifiers=[pw.J48(confidence=0.1), pw.IBk(k=5), SVC()], folds=3)
    assert cross_val_score(make_pipeline(StandardScaler(), stack), *iris, cv=3).mean() > 0.9
    search = GridSearchCV(pw.Vote("-B IBk"), {"classifiers__0__k": [1, 100]}, cv=3).fit(*iris)
    assert search.best_params_ == {"classifiers__0__k": 1}
    assert BaggingClassifier(pw.J48(), random_state=0).fit(*iris).score(*iris) > 0.9
    members = [("a", pw.J48()), ("b", pw.NaiveBayes())]
    assert StackingClassifier(members).fit(*iris).score(*iris) > 0.9
    assert AdaBoostClassifier(pw.J48(), n_estimators=3).fit(*iris).score(*iris) > 0.97


def test_integer_classes_mean_classification_unless_regression_is_chosen(iris):
    classifier = pw.REPTree().fit(*iris)
    assert is_classifier(classifier)
    assert classifier.classes_.tolist() == [0, 1, 2]
    for regressor in pw.REPTree(task="regression"), pw.M5P(), pw.Bagging("-W M5P"):
        assert is_regressor(regressor)
        assert not hasattr(regressor.fit(*iris), "predict_proba")
        assert not hasattr(regressor, "classes_")
        assert regressor.score(*iris) == pytest.approx(
            r2_score(iris[1], regressor.predict(iris[0]))
        )


def test_header_chooses_the_task_of_each_fit(data):
    estimator = pw.IBk().fit(data("iris")).fit(data("cpu"))
    assert is_regressor(estimator)
    assert not hasattr(estimator, "classes_")
    assert estimator.score(data("cpu")) == pytest.approx(
        r2_score(data("cpu").y, estimator.predict(data("cpu")))
    )
    assert is_classifier(estimator.fit(data("iris")))


def test_conflicting_task_is_named(data, iris):
    with pytest.raises(pw.InputError, match='task="regression"'):
        pw.IBk().fit(iris[0], iris[0][:, 0])
    with pytest.raises(pw.InputError, match="task is 'regression', but the class class is nominal"):
        pw.IBk(task="regression").fit(data("iris"))
    with pytest.raises(pw.InputError, match="J48 does not support task='regression'"):
        pw.J48(task="regression").fit(*iris)
    with pytest.raises(pw.InputError, match="y must be numeric"):
        pw.M5P().fit([[0], [1]], ["a", "b"])
    with pytest.raises(pw.InputError, match="task must be one of"):
        pw.IBk(task="ranking").fit(*iris)


def test_classes_are_sorted_after_fit_on_instances_and_after_loading(data, tmp_path):
    german = data("german")
    assert german.header.classes == ("good", "bad")
    X = german.to_pandas()
    y = X.pop("class").astype(str)
    expected = roc_auc_score(y == "good", pw.NaiveBayes().fit(X, y).predict_proba(X)[:, 1])
    fitted = pw.NaiveBayes().fit(german)
    fitted.save(tmp_path / "a.model")
    for estimator in fitted, pw.load_model(tmp_path / "a.model"):
        assert estimator.classes_.tolist() == ["bad", "good"]
        assert estimator.class_prior_.tolist() == [0.3, 0.7]
        assert get_scorer("roc_auc")(estimator, X, y) == pytest.approx(expected)
        assert str(estimator).index("good") < str(estimator).index("bad")


def test_routed_groups_reach_the_inner_folds():
    random = np.random.default_rng(0)
    columns = random.random((60, 3)), random.integers(2, size=60), np.arange(60)
    X, y, groups = (np.repeat(column, 4, 0) for column in columns)

    def compute_inner_accuracy(stack):
        results = cross_validate(
            stack, X, y, cv=GroupKFold(2), params={"groups": groups}, return_estimator=True
        )
        return results["estimator"][0].level_one_.accuracies()[0]

    with sklearn.config_context(enable_metadata_routing=True):
        assert compute_inner_accuracy(pw.Stacking("-B IBk")) < 0.75
        assert compute_inner_accuracy(pw.Stacking("-B IBk").set_fit_request(groups=False)) > 0.95


def test_clone_and_pickle_keep_the_task(iris):
    regressor = pw.IBk(task="regression").fit(*iris)
    assert is_regressor(clone(regressor))
    assert pickle.loads(pickle.dumps(regressor)).score(*iris) == 1


def test_pickle_holds_only_the_training_rows():
    data = make_mixed_data(0, rows=5000)
    assert len(pickle.dumps(pw.IBk().fit(data.take(slice(20))))) < 5000
