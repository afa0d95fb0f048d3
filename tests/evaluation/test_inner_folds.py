"""Groups and time order reach the learners that validate on their own."""

import numpy as np
import pandas
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import RidgeClassifierCV
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

import pyweka_meta as pw
from pyweka_meta.core.registry import as_scheme
from pyweka_meta.evaluation.datasets import LoadOptions, load_dataset

RANDOM = np.random.default_rng(0)
GROUPS = np.repeat(np.arange(60), 3)
CENTERS = RANDOM.normal(size=60)
VALUES = CENTERS + RANDOM.normal(size=60)
#: The rows of a group are near-duplicates, so that a row's own group predicts it perfectly.
FEATURES = pandas.DataFrame({"x": CENTERS[GROUPS] + RANDOM.normal(0, 1e-6, len(GROUPS))})
CLASSES = VALUES[GROUPS] > 0


@pytest.mark.parametrize("key", ["groups", "time"])
@pytest.mark.parametrize("target", [CLASSES, VALUES[GROUPS]], ids=["nominal", "numeric"])
def test_nearest_neighbors_do_not_choose_k_on_duplicates(key, target):
    def choose_k(**keys):
        data = load_dataset(FEATURES.assign(y=target), LoadOptions(**keys))
        return pw.IBk("-K 40 -X").fit(data).model_.k

    assert choose_k() == 1
    assert choose_k(**{key: GROUPS}) > 3


class RecordingClassifier(DummyClassifier):
    splits = []  # noqa: RUF012

    def fit(self, X, y):
        self.training_keys_ = np.asarray(X)[:, 0]
        return super().fit(X, y)

    def score(self, X, y):
        self.splits.append((self.training_keys_, np.asarray(X)[:, 0]))
        return 0


@pytest.mark.parametrize("key", ["groups", "time"])
@pytest.mark.parametrize("wrap", [lambda search: search, make_pipeline], ids=["alone", "pipeline"])
def test_external_search_with_a_fold_count_respects_the_keys(monkeypatch, key, wrap):
    monkeypatch.setattr(RecordingClassifier, "splits", [])
    keys = RANDOM.permutation(GROUPS)
    data = load_dataset(pandas.DataFrame({"key": keys, "y": CLASSES}), LoadOptions(**{key: keys}))
    search = GridSearchCV(RecordingClassifier(), {"strategy": ["prior"]}, cv=3)
    model = as_scheme(wrap(search)).resolve_options().train_model(data)
    assert len(RecordingClassifier.splits) == 3
    for train, test in RecordingClassifier.splits:
        assert not np.isin(test, train).any()
        assert key == "groups" or train.max() < test.min()
    parameters = model.fitted.estimator.get_params()
    assert [
        value for name, value in parameters.items() if name.endswith("__cv") or name == "cv"
    ] == [3]


@pytest.mark.parametrize("key", ["groups", "time"])
@pytest.mark.parametrize(
    "member",
    [
        CalibratedClassifierCV(GaussianNB(), cv=2, ensemble=False),
        TunedThresholdClassifierCV(GaussianNB(), cv=2),
        RidgeClassifierCV(),
        make_pipeline(TargetEncoder(), GaussianNB()),
    ],
    ids=lambda member: type(member).__name__,
)
def test_estimators_with_inner_folds_accept_the_keys(key, member):
    statistics = pw.cross_validate(member, FEATURES.assign(y=CLASSES), 2, **{key: GROUPS})
    assert statistics.total >= 120
