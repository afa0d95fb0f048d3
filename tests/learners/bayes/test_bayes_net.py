"""BayesNet."""

import itertools
import math
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyweka_meta import Attribute, BayesNet, InputError, Instances
from pyweka_meta.kernels.bayes_net import compute_log_gamma

from support.generated import make_mixed_data

SEARCHES = st.builds(
    "{} -S {}".format,
    st.sampled_from(["K2 -P 3", "K2 -N -P 2", "K2 -N -mbc -R", "TAN"]),
    st.sampled_from(["BAYES", "BDeu", "MDL", "ENTROPY", "AIC"]),
)


@given(st.floats(1e-6, 20) | st.floats(20, 1e12))
def test_log_gamma_is_accurate(x):
    assert compute_log_gamma(x) == pytest.approx(math.lgamma(x), rel=1e-13, abs=1e-13)


@given(st.integers(0, 1000), SEARCHES, st.integers(0, 4))
def test_prediction_is_the_normalized_joint_probability(seed, search, class_index):
    data = make_mixed_data(seed, rows=40, numeric=0, nominal=4, missing=0, weighted=True)
    data = data.with_class(class_index)
    model, values = BayesNet(search=search).train_model(data), data.values
    joint = np.ones((5, 3))
    for row, label in itertools.product(range(5), range(3)):
        query = values[row].copy()
        query[class_index] = label
        for node, parents in enumerate(map(list, model.parents)):
            weights = data.weights * (values[:, parents] == query[parents]).all(1)
            matching = weights[values[:, node] == query[node]].sum()
            joint[row, label] *= (matching + 0.5) / (weights.sum() + 1.5)
    np.testing.assert_allclose(model.predict(data)[:5], joint / joint.sum(1, keepdims=True))


@given(st.integers(0, 1000), SEARCHES)
def test_structure_search_treats_weights_as_counts(seed, search):
    data = make_mixed_data(seed, rows=40, numeric=0, nominal=4)
    counts = np.random.default_rng(seed).integers(1, 6, 40)
    weighted, repeated = data.with_weights(counts * 1.0), data.take(np.arange(40).repeat(counts))
    learner = BayesNet(search=search)
    assert (
        learner.train_model(weighted).format_text() == learner.train_model(repeated).format_text()
    )


def test_as_weka_search_ignores_weights():
    data = make_mixed_data(1, numeric=0, nominal=4, missing=0)
    heavy = data.with_weights(np.full(len(data), 100.0))
    for as_weka in (False, True):
        learner = BayesNet(search="K2 -S MDL", as_weka=as_weka)
        is_same = learner.train_model(heavy).parents == learner.train_model(data).parents
        assert is_same == as_weka


def test_iris_prints_its_structure(data):
    lines = str(BayesNet("-D").fit(data("iris"))).splitlines()
    assert lines[1:3] == ["not using ADTree", "#attributes=5 #classindex=4"]
    assert lines[4] == "sepal_length(3): class "


def test_nested_options_round_trip():
    package = "weka.classifiers.bayes.net"
    options = BayesNet("-D -Q local.K2 -- -P 2 -N -E SimpleEstimator -- -A 0.1").options
    assert options == (
        f"-D -Q {package}.search.local.K2 -- -P 2 -N -S BAYES "
        f"-E {package}.estimate.SimpleEstimator -- -A 0.10000000149011612"
    )
    assert BayesNet(options).options == options
    assert BayesNet("-- -A 1").resolve_options().estimator.alpha == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-Q K2 -E SimpleEstimator -- -A 1", "K2 has no option -A"),
        ("-Q K2 -- -S BAYS", "must be one of"),
        ("-Q weka.classifiers.bayes.net.search.global.K2", "global.K2|no network search"),
    ],
)
def test_invalid_options_are_rejected(options, message):
    with pytest.raises(InputError, match=message):
        BayesNet(options).resolve_options()


def test_impossible_row_is_unclassified():
    labels = ("a", "b")
    data = Instances([Attribute(name, "nominal", labels) for name in "uvy"], [[0] * 3, [1] * 3])
    model = BayesNet("-- -A 0").train_model(data)
    query = Instances(data.attributes, [[0, 1, np.nan], [1, 1, np.nan]])
    assert model.predict(query).tolist() == [[0, 0], [0, 1]]


def test_graph_escapes_names():
    attributes = [
        Attribute("a<b&c", "nominal", ("<x>", "y")),
        Attribute("y", "nominal", ("p", "q")),
    ]
    graph = BayesNet().train_model(Instances(attributes, [[0, 0], [1, 1]])).format_graph()
    variable = ElementTree.fromstring(graph).find("NETWORK/VARIABLE")
    assert [element.text for element in variable] == ["a<b&c", "<x>", "y"]
