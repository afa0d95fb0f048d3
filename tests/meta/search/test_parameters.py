import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from pyweka_meta import InputError
from pyweka_meta.core.registry import as_scheme, find_entry
from pyweka_meta.meta.search.expression import evaluate_expression
from pyweka_meta.meta.search.parameters import _PROPERTY_FLAGS, set_parameter


@pytest.mark.parametrize(
    ("spec", "path", "value", "expected"),
    [
        ("J48", "C", "0.1", "J48 -C 0.1"),
        ("J48", "confidence", "0.1", "J48 -C 0.1"),
        ("J48", "ConfidenceFactor", "0.1", "J48 -C 0.1"),
        ("J48", "subtreeRaising", "0", "J48 -S"),
        ("J48", "binarySplits", "true", "J48 -B"),
        ("IBk", "KNN", "3", "IBk -K 3"),
        ("SMO -K RBFKernel", "kernel.gamma", "2", 'SMO -K "RBFKernel -G 2"'),
        ("SMO -K RBFKernel", "K.G", "2", 'SMO -K "RBFKernel -G 2"'),
        ("Bagging -W IBk", "classifier__k", "3", "Bagging -W IBk -- -K 3"),
        ("Vote -B J48 -B IBk", "classifiers[1].K", "3", 'Vote -B J48 -B "IBk -K 3"'),
        ("Vote -B J48 -B IBk", "classifiers__1__k", "3", 'Vote -B J48 -B "IBk -K 3"'),
        ("Bagging", "W", "J48 -U", "Bagging -W J48 -- -U"),
        ("Bagging -W sklearn.svm.SVC", "W.C", "2.5", "Bagging -W sklearn.svm.SVC -- -C 2.5"),
    ],
)
def test_path_reaches_the_option(spec, path, value, expected):
    scheme = as_scheme(spec).resolve_options()
    original = scheme.spec
    assert set_parameter(scheme, path, value).spec == as_scheme(expected).spec
    assert scheme.spec == original


def test_external_pipeline_is_copied_and_set():
    pipeline = make_pipeline(LogisticRegression(tol=1))
    changed = set_parameter(as_scheme(pipeline).resolve_options(), "logisticregression__tol", "5")
    assert (changed.estimator[0].tol, pipeline[0].tol) == (5, 1)


@pytest.mark.parametrize(
    ("spec", "path", "value", "message"),
    [
        ("J48", "confidenc", "0.1", "J48 has no parameter confidenc; did you mean confidence"),
        ("J48", "M", "2.5", "must be an integer, got '2.5'"),
        ("J48", "C.x", "1", "C of J48 is not a scheme"),
        ("J48", "U", "maybe", "must be true, false or a number"),
        ("Vote", "classifiers[1].K", "1", "needs an index below 1"),
        ("sklearn.svm.SVC", "gama", "1", "SVC has no parameter gama; did you mean gamma"),
    ],
)
def test_invalid_path_or_value_is_named(spec, path, value, message):
    with pytest.raises(InputError, match=message):
        set_parameter(as_scheme(spec).resolve_options(), path, value)


@pytest.mark.parametrize("name", _PROPERTY_FLAGS)
def test_property_table_names_declared_flags(name):
    scheme_class = find_entry(name, ("classifier", "filter", "kernel")).load_class()
    declared = {option.flag for option in scheme_class.declared_options.values()}
    assert {flag.removeprefix("!") for flag in _PROPERTY_FLAGS[name].values()} <= declared


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("pow(BASE,I)", 1000),
        ("2*I^2 - -1", 19),
        ("rint(2.5) + floor(-0.5) + abs(-I)", 4),
        ("ifelse(I = 3 & !(I <= 2), 1, log(0))", 1),
        ("ifelse(I > 3 | I >= 4, 1, 2)", 2),
    ],
)
def test_expression_value(text, expected):
    assert evaluate_expression(text, {"BASE": 10, "I": 3}) == expected


@pytest.mark.parametrize(
    "text", ["", "1/0", "9^9^9", "1e308*10", "J", "print(1)", "I.real", "'a'", "-" * 5000 + "1"]
)
def test_invalid_expression_is_rejected(text):
    with pytest.raises(InputError, match="expression"):
        evaluate_expression(text, {"I": 3})
