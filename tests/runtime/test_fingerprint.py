import subprocess
import sys
import types

import cloudpickle
import pytest
import sklearn
from sklearn.pipeline import make_pipeline

from pyweka_meta.runtime.fingerprint import compute_code_fingerprint

SOURCE = """
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

OFFSET = 1

def shift(x):
    return x + OFFSET

class Base(ClassifierMixin, BaseEstimator):
    scale = 2

    @staticmethod
    def get_threshold(default=3):
        return default

class Custom(Base):
    def fit(self, X, y):
        self.words_ = [word for word in "abc" if word in {"a", "b"}]
        return self

    def predict(self, X) -> np.ndarray:
        return shift(np.asarray(X)[:, 0]) * self.scale > 4
"""


def make_estimator(source):
    module = types.ModuleType("user_code")
    exec(source, vars(module))
    return make_pipeline(module.Custom())


@pytest.mark.parametrize(
    ("old", "new"),
    [("OFFSET = 1", "OFFSET = 5"), ("x + ", "x - "), ("= 2", "= 6"), ("=3", "=7"), ("> 4", "> 8")],
)
def test_fingerprint_changes_with_user_code(old, new):
    original, edited = make_estimator(SOURCE), make_estimator(SOURCE.replace(old, new))
    assert compute_code_fingerprint(original) != compute_code_fingerprint(edited)


def test_fingerprint_ignores_comments():
    original, edited = make_estimator(SOURCE), make_estimator(f"# A comment.\n{SOURCE}")
    assert compute_code_fingerprint(original) == compute_code_fingerprint(edited)


def test_fingerprint_changes_with_library_version(monkeypatch):
    estimator = make_estimator(SOURCE)
    original = compute_code_fingerprint(estimator)
    monkeypatch.setattr(sklearn, "__version__", "0.1")
    assert compute_code_fingerprint(estimator) != original


def test_fingerprint_is_equal_in_a_worker_process():
    estimator = make_estimator(SOURCE)
    program = (
        "import pickle, sys; from pyweka_meta.runtime import fingerprint; "
        "print(fingerprint.compute_code_fingerprint(pickle.load(sys.stdin.buffer)))"
    )
    expected = compute_code_fingerprint(estimator)
    output = subprocess.check_output(
        [sys.executable, "-c", program], input=cloudpickle.dumps(estimator)
    )
    assert output.decode().strip() == expected
