import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM

from pyweka_meta import Attribute, InputError, LibLINEAR, LibSVM, cross_validate, jobs

from support.generated import make_mixed_data

pytestmark = pytest.mark.filterwarnings("ignore:Liblinear failed to converge")

DATA = make_mixed_data(4, rows=120, nominal=0, missing=0)
BINARY_DATA = make_mixed_data(0, rows=120, nominal=0, classes=2, missing=0)
NUMERIC_DATA = DATA.with_target(Attribute("y"), 10 + DATA.features[:, 0] ** 2 + DATA.y)


@pytest.mark.parametrize(
    ("learner", "reference"),
    [
        (LibSVM(), SVC(gamma="auto")),
        (LibSVM('-K 0 -W "3 1"'), SVC(kernel="linear", class_weight={0: 3})),
        (
            LibSVM("-K 1 -D 2 -G 0.2 -R 1 -C 4"),
            SVC(kernel="poly", degree=2, gamma=0.2, coef0=1, C=4),
        ),
        (LibSVM("-S 1 -N 0.7 -K 2 -G 0.1"), NuSVC(nu=0.7, gamma=0.1)),
        (LibSVM("-K 3 -G 0.05 -R -0.2"), SVC(kernel="sigmoid", gamma=0.05, coef0=-0.2)),
        (LibLINEAR("-B 2"), LinearSVC(intercept_scaling=2)),
        (LibLINEAR('-S 2 -B -1 -W "1 4"'), LinearSVC(fit_intercept=False, class_weight={1: 4})),
        (LibLINEAR("-S 4"), LinearSVC(multi_class="crammer_singer", random_state=0)),
    ],
)
def test_classes_match_scikit_learn(learner, reference):
    expected = reference.fit(DATA.features, DATA.class_indices).predict(DATA.features)
    np.testing.assert_array_equal(learner.train_model(DATA).predict(DATA), np.eye(3)[expected])


@pytest.mark.parametrize(
    ("learner", "reference"),
    [
        (LibSVM("-S 3 -P 0.3"), SVR(gamma="auto", epsilon=0.3)),
        (LibSVM("-S 4 -K 0"), NuSVR(kernel="linear")),
        (LibLINEAR("-S 12"), LinearSVR(loss="squared_epsilon_insensitive", epsilon=0.1)),
    ],
)
def test_regression_matches_scikit_learn(learner, reference):
    expected = reference.fit(DATA.features, NUMERIC_DATA.y).predict(DATA.features)
    predictions = learner.train_model(NUMERIC_DATA).predict(NUMERIC_DATA)
    np.testing.assert_allclose(predictions[:, 0], expected, atol=0.02)


@pytest.mark.parametrize("learner", [LibSVM("-S 3 -Z"), LibLINEAR("-S 11 -Z")])
def test_normalized_regression_follows_unit_of_class(learner):
    rescaled = NUMERIC_DATA.with_target(Attribute("y"), 1024 * NUMERIC_DATA.y)
    np.testing.assert_allclose(
        learner.train_model(rescaled).predict(rescaled),
        1024 * learner.train_model(NUMERIC_DATA).predict(NUMERIC_DATA),
    )


def test_one_class_leaves_outliers_unclassified():
    data = DATA.with_target(Attribute("class", "nominal", ("normal",)), np.zeros(len(DATA)))
    outputs = OneClassSVM(nu=0.2, gamma="auto").fit(DATA.features).decision_function(DATA.features)
    predictions, is_clear = (
        LibSVM("-S 2 -N 0.2").train_model(data).predict(data),
        abs(outputs) > 1e-9,
    )
    np.testing.assert_array_equal(predictions[is_clear, 0], outputs[is_clear] > 0)


@pytest.mark.parametrize("solver", [0, 7])
def test_logistic_probabilities_match_penalized_constant_column(solver):
    x = np.column_stack([BINARY_DATA.features, np.ones(len(BINARY_DATA))])
    expected = LogisticRegression(fit_intercept=False).fit(x, BINARY_DATA.y).predict_proba(x)
    model = LibLINEAR("-P -E 1e-6", solver=solver).train_model(BINARY_DATA)
    np.testing.assert_allclose(model.predict(BINARY_DATA), expected, atol=1e-3)


def test_libsvm_probabilities_are_calibrated_and_skip_absent_class():
    train, test = make_mixed_data(5, rows=900, classes=4), slice(400, None)
    train = train.take(train.y != 1)
    probabilities = LibSVM("-B").train_model(train.take(slice(400))).predict(train.take(test))
    np.testing.assert_allclose(probabilities.sum(1), 1)
    assert not probabilities[:, 1].any()
    accuracy = np.mean(probabilities.argmax(1) == train.y[test])
    assert accuracy > 0.65
    assert probabilities.max(1).mean() == pytest.approx(accuracy, abs=0.06)


@pytest.mark.parametrize("learner", [LibSVM("-B"), LibLINEAR("-S 7 -P -E 0.5")])
def test_results_do_not_depend_on_threads(learner):
    data = make_mixed_data(0, rows=400)
    with jobs(1):
        expected = cross_validate(learner, data, 4).distributions
    with jobs(4):
        np.testing.assert_array_equal(cross_validate(learner, data, 4).distributions, expected)


@pytest.mark.parametrize(
    ("learner", "data", "message"),
    [
        (LibSVM(), NUMERIC_DATA, "-S must be 3 or 4"),
        (LibSVM("-S 2"), DATA, "1 label"),
        (LibSVM("-S 1 -N 1"), DATA, "nu is infeasible"),
        (LibSVM('-W "1 1 1 1"'), DATA, "at most 3 weights"),
        (LibSVM('-W "1 x"'), DATA, "positive numbers"),
        (LibLINEAR("-S 12"), DATA, "-S must be 0 to 7"),
        (LibLINEAR("-S 9"), DATA, "got 9"),
        (LibLINEAR("-P"), DATA, "needs -S 0, 6 or 7"),
    ],
)
def test_unsuitable_options_are_rejected(learner, data, message):
    with pytest.raises(InputError, match=message):
        learner.train_model(data)
