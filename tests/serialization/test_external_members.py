import sys

import numpy as np
import pandas as pd
import pytest
import scipy.stats
import sklearn
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import clone, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import RFE, SelectKBest, mutual_info_classif
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    RandomizedSearchCV,
    StratifiedKFold,
    TunedThresholdClassifierCV,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import SVC
from xgboost import XGBClassifier, XGBRegressor

import pyweka_meta as pw
from pyweka_meta.estimator.privacy import holds_training_rows
from pyweka_meta.estimator.saving import check_savable

from support.model_files import read_content, rewrite_model

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(60, 3)), columns=list("abc"))
Y = (X["a"] + RANDOM.normal(size=60) > 0).astype(int)
FRAME = X.assign(
    color=pd.Categorical(np.array(["red", "green"])[Y]),
    mail=[f"p{i}@example.org" for i in range(60)],
)
LOGISTIC = LogisticRegression()
MEMBERS = {
    "lightgbm": LGBMClassifier(n_estimators=3, min_child_samples=3),
    "lightgbm regressor": LGBMRegressor(n_estimators=3, min_child_samples=3),
    "xgboost": XGBClassifier(n_estimators=3),
    "xgboost in a pipeline": make_pipeline(SimpleImputer(), XGBRegressor(n_estimators=3)),
    "gradient boosting": GradientBoostingRegressor(n_estimators=3),
    "selectors": make_pipeline(
        KNNImputer(), SelectKBest(k=2), SelectKBest(mutual_info_classif, k="all"), RFE(LOGISTIC)
    ),
    "grid search": GridSearchCV(
        LOGISTIC, {"tol": [0.1, 0.01]}, scoring=make_scorer(f1_score), cv=StratifiedKFold(2)
    ),
    "random search": RandomizedSearchCV(
        LOGISTIC, {"tol": scipy.stats.loguniform(0.01, 0.1)}, n_iter=2, cv=2, scoring="roc_auc"
    ),
    "fixed threshold": FixedThresholdClassifier(LOGISTIC, threshold=0.1),
    "tuned threshold": TunedThresholdClassifierCV(LOGISTIC, cv=2, thresholds=5),
    "calibration": CalibratedClassifierCV(SVC(), cv=2),
    "frozen J48": FrozenEstimator(pw.J48().fit(X[:30], Y[:30])),
    "our filter": make_pipeline(pw.Discretize(), pw.NaiveBayes()),
    "search over ours": GridSearchCV(pw.IBk(), {"k": [1, 5]}, cv=2),
}
FRAME_MEMBERS = {
    "categories": make_pipeline(
        make_column_transformer(("passthrough", ["a", "color"])).set_output(transform="pandas"),
        HistGradientBoostingClassifier(max_iter=3),
    ),
    "columns": make_pipeline(
        make_column_transformer(
            (SimpleImputer(), make_column_selector(dtype_include=np.number)),
            (OneHotEncoder(), ["color"]),
            (TfidfVectorizer(), "mail"),
        ),
        LOGISTIC,
    ),
}
PLUGIN = """
from sklearn.naive_bayes import GaussianNB
from pyweka_meta import Average

class Custom(GaussianNB):
    pass

class CustomCombiner(Average):
    pass
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.model"


def predict(estimator, features):
    if is_regressor(estimator):
        return estimator.predict(features)
    return np.column_stack([estimator.predict_proba(features), estimator.predict(features)])


@pytest.mark.parametrize("name", MEMBERS | FRAME_MEMBERS)
def test_member_is_loaded_without_trust_and_can_be_refitted(name, path):
    features = X if name in MEMBERS else FRAME
    vote = pw.Vote(classifiers=[(MEMBERS | FRAME_MEMBERS)[name]])
    assert check_savable(vote) == []
    vote.fit(features, Y).save(path)
    loaded = pw.load_model(path)
    for other in loaded, clone(loaded).fit(features, Y):
        np.testing.assert_array_equal(predict(other, features), predict(vote, features))


def test_boosters_are_saved_in_their_portable_formats(path):
    vote = pw.Vote(classifiers=[MEMBERS["lightgbm"], MEMBERS["xgboost"]]).fit(X, Y)
    vote.save(path)
    lightgbm, xgboost = (member.fitted.estimator for member in vote.model_.members)
    assert lightgbm.booster_.model_to_string().encode() in read_content(path)
    assert xgboost.get_booster().save_raw("ubj") in read_content(path)


def test_column_that_a_pipeline_drops_is_not_saved(path):
    pw.Vote(classifiers=[FRAME_MEMBERS["categories"]]).fit(FRAME, Y).save(path)
    assert b"example.org" not in read_content(path)


def test_later_changes_to_a_member_are_not_saved(path):
    vote = pw.Vote(classifiers=[LogisticRegression(max_iter=200)]).fit(X, Y)
    vote.set_params(classifiers__0__max_iter=300).save(path)
    assert pw.load_model(path).classifiers[0].estimator.max_iter == 200


def test_splitter_and_scorer_are_saved(path):
    splitter = StratifiedKFold(2, shuffle=True, random_state=4)
    scheme = pw.MultiScheme("-B J48 -B IBk", metric=make_scorer(f1_score))
    stack = pw.Stacking(classifiers=[scheme], folds=splitter).fit(X, Y)
    stack.save(path)
    refitted = clone(pw.load_model(path)).fit(X, Y)
    assert repr(refitted.folds) == repr(splitter)
    np.testing.assert_array_equal(refitted.predict_proba(X), stack.predict_proba(X))


@pytest.mark.parametrize(
    ("member", "expected"), [(KNeighborsClassifier(), True), (SVC(), True), (LOGISTIC, False)]
)
def test_members_with_training_rows_are_found(member, expected):
    assert holds_training_rows(pw.Vote(classifiers=[member]).fit(X, Y).model_) is expected


def test_lambda_is_rejected_before_training_and_the_old_file_stays(path):
    pw.J48().fit(X, Y).save(path)
    previous = path.read_bytes()
    vote = pw.Vote(classifiers=[make_pipeline(FunctionTransformer(lambda x: x), LOGISTIC)])
    with pytest.raises(pw.InputError, match="<lambda> cannot be saved"):
        check_savable(vote)
    with pytest.raises(pw.InputError, match="not saved"):
        vote.fit(X, Y).save(path)
    assert path.read_bytes() == previous
    assert list(path.parent.iterdir()) == [path]


@pytest.fixture
def user_module(tmp_path, monkeypatch):
    (tmp_path / "user_module.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("user_module", None)


@pytest.mark.usefixtures("user_module")
@pytest.mark.parametrize(
    ("flag", "name"), [("-B", "user_module.Custom"), ("-M", "user_module.CustomCombiner")]
)
@pytest.mark.parametrize("claimed_names", [None, []])
def test_user_class_is_imported_only_when_trusted(path, flag, name, claimed_names):
    stack = pw.Stacking(f"-X 2 -B J48 {flag} {name}").fit(X, Y)
    assert check_savable(stack) == [name]
    stack.save(path)
    if claimed_names is not None:
        rewrite_model(path, lambda document, _: document.update(untrusted_names=claimed_names))
    del sys.modules["user_module"]
    with pytest.raises(pw.InputError, match=rf"trusted=\['{name}'\]"):
        pw.load_model(path)
    assert "user_module" not in sys.modules
    np.testing.assert_array_equal(
        pw.load_model(path, trusted=[name]).predict_proba(X), stack.predict_proba(X)
    )


@pytest.mark.usefixtures("user_module")
def test_option_string_of_a_file_imports_nothing(path):
    def name_user_class(document, _):
        fields = document["objects"][document["root"]["object"]]["fields"]
        fields.update(definition=None, options="-B user_module.Custom")

    pw.Vote().fit(X, Y).save(path)
    rewrite_model(path, name_user_class)
    with pytest.raises(pw.InputError, match=r"loading would run user_module\.Custom"):
        pw.load_model(path)
    assert "user_module" not in sys.modules


def test_failure_under_another_version_names_both_versions(path, monkeypatch):
    vote = pw.Vote(classifiers=[LOGISTIC]).fit(X, Y)
    installed = sklearn.__version__
    with monkeypatch.context() as patch:
        patch.setattr(sklearn, "__version__", "1.0.2")
        vote.save(path)
        # As if the other version had stored its coefficients under another name.
        del vote.model_.members[0].fitted.estimator.coef_
        vote.save(path.with_name("incompatible.model"))
    assert pw.load_model(path).score(X, Y) > 0.6
    message = (
        f"scikit-learn 1.0.2, but {installed} is installed. Run pip install scikit-learn==1.0.2"
    )
    with pytest.raises(pw.InputError, match=message):
        pw.load_model(path.with_name("incompatible.model"))
