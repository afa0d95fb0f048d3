import numpy as np
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

import pyweka_meta as pw
from pyweka_meta.core.registry import as_scheme

from support.schemes import CLASSIFIERS, REGRESSORS

#: Schemes that use weights only in sums, so that a row of weight 2 equals two rows exactly.
SUMS_WEIGHTS = {"DecisionStump", "J48", "NaiveBayes", "RandomTree", "ZeroR"}
REPETITION_CHECKS = dict.fromkeys(
    [f"check_sample_weight_equivalence_on_{storage}_data" for storage in ("dense", "sparse")],
    "as in Weka, a row is sampled, held out, counted or visited once, whatever its weight",
)
#: One spec for each scheme and task.
CASES = [
    pytest.param(spec, task, id=f"{task}-{spec}")
    for task, specs in [("classification", CLASSIFIERS), ("regression", REGRESSORS)]
    for spec in {spec.split()[0]: spec for spec in reversed(specs)}.values()
]


def make_estimator(spec, task):
    if spec.startswith("RandomSubSpace"):
        # With fewer than the default subspaces, most lack the checks' one informative feature.
        spec = "RandomSubSpace"
    return as_scheme(spec).set_params(task=task if task == "regression" else None)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("spec", "task"), CASES)
def test_estimator_passes_sklearn_checks(spec, task):
    estimator = make_estimator(spec, task)
    expected_failures = {} if estimator.name in SUMS_WEIGHTS else REPETITION_CHECKS
    with pw.jobs(1):
        results = check_estimator(estimator, expected_failed_checks=expected_failures)
    assert sum(result["status"] == "passed" for result in results) > 45


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("spec", "task"), CASES)
def test_row_of_weight_zero_is_absent(spec, task):
    """The half of the repetition checks that holds for every scheme."""
    X = np.random.default_rng(0).random((40, 2))
    y, weights = (X[:, 0] > 0.5).astype(int), np.arange(40) % 4 > 0
    y[~weights] = 1 - y[~weights]
    weighted = make_estimator(spec, task).fit(X, y, weights)
    expected = clone(weighted).fit(X[weights], y[weights]).predict(X)
    np.testing.assert_allclose(weighted.predict(X), expected)
