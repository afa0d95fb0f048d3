import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyweka_meta import J48, Bagging, IBk, InputError, Stacking, StackingMDT, Vote
from pyweka_meta.core.option_parser import join_options, split_options
from pyweka_meta.core.registry import as_scheme, find_entry, get_entries

LEAVES = st.one_of(
    st.builds(
        J48, confidence=st.floats(0.001, 0.5), min_weight=st.integers(1, 50), laplace=st.booleans()
    ),
    st.builds(
        IBk, k=st.integers(1, 99), search=st.just('LinearNNSearch -A "ManhattanDistance -R 1-2"')
    ),
)
SCHEMES = st.recursive(
    LEAVES,
    lambda inner: st.one_of(
        st.builds(Bagging, classifier=inner, seed=st.integers(-5, 5), as_weka=st.booleans()),
        st.builds(Vote, classifiers=st.lists(inner, min_size=1, max_size=2)),
        st.builds(
            Stacking, classifiers=st.lists(inner, min_size=1, max_size=2), meta_classifier=inner
        ),
    ),
    max_leaves=5,
)


@given(st.lists(st.text()))
def test_joining_and_splitting_are_inverses(tokens):
    assert split_options(join_options(tokens)) == tokens


@given(SCHEMES)
def test_nested_options_round_trip(scheme):
    again = type(scheme)(scheme.options)
    assert again.options == scheme.options
    assert again.resolve_options().get_identity() == scheme.resolve_options().get_identity()


@pytest.mark.parametrize(
    "entry",
    [e for e in get_entries() if e.kind not in ("command", "metric")],
    ids=lambda e: e.class_name,
)
def test_default_options_round_trip(entry):
    options = entry.load_class()().options
    assert entry.load_class()(options).options == options


def test_canonical_strings_match_weka():
    assert J48().spec == "weka.classifiers.trees.J48 -C 0.25 -M 2"
    assert Bagging().options == (
        "-P 100 -S 1 -num-slots 1 -I 10 -W weka.classifiers.trees.REPTree "
        "-- -M 2 -V 0.001 -N 3 -S 1 -L -1 -I 0.0"
    )
    assert Vote().options == '-S 1 -B "weka.classifiers.rules.ZeroR " -R AVG'


@pytest.mark.parametrize("name", ["J48", ".J48", "trees.J48", "weka.classifiers.j48.J48"])
def test_names_may_be_short_or_old(name):
    assert find_entry(name, ("classifier",)).full_name == "weka.classifiers.trees.J48"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("J84", "did you mean J48"),
        ("Stacking -B NaiveBays", "did you mean NaiveBayes"),
        ("J48 -C 1.5", "below 1"),
        ("J48 -C x", "must be a number"),
        ("J48 -C", "needs a value"),
        ("J48 -M 2 -M 3", "given twice"),
        ("J48 -U -S", "cannot be combined"),
        ("IBk -k 3", "did you mean -K"),
        ('Vote -B "J48', "not closed"),
        ("Vote -B J48 0.3", "belongs to no option"),
        ("weka.classifiers.rules.Ridor", "the nearest is JRip"),
        ("weka.clusterers.EM", "a clusterer"),
        ("weka.classifiers.trees.RandomForrest", "did you mean RandomForest"),
        ("FilteredClassifier -F weka.filters.unsupervised.attribute.Wavelet", "which is a filter$"),
        ("FilteredClassifier -F Discretize", "could be .*supervised.* or .*unsupervised"),
        ("Forest", "there is no classifier named Forest"),
        ("StackingMDT -M J48", "must be MLJ48"),
        ("sklearn.svm.SVC -cost 3", "no option -cost"),
        ("sklearn.utils.Bunch", "no estimator"),
        ("Bagging" + " -W Bagging --" * 1000, "nested more than"),
    ],
)
def test_invalid_options_name_the_cause(spec, message):
    with pytest.raises(InputError, match=message):
        as_scheme(spec, ("classifier",)).resolve_options()


def test_as_weka_reaches_members_and_their_defaults():
    member = Vote("-as-weka -B Stacking").resolve_options().classifiers[0]
    assert member.meta_classifier.name == "ZeroR"
    assert Stacking().resolve_options().meta_classifier.name == "ClassificationViaRegression"


def test_nested_parameters_reach_default_members():
    scheme = StackingMDT().set_params(classifiers__1__k=5, meta_classifier__min_weight=9)
    assert "IBk -K 5 -W 0 -X -I" in scheme.options
    assert scheme.get_params()["meta_classifier__min_weight"] == 9
    assert StackingMDT().get_params()["classifiers__1__k"] == 77
