"""The evaluators, against independent computations of their definitions."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2_contingency
from sklearn.metrics import mutual_info_score, normalized_mutual_info_score

import pyweka_meta as pw
from pyweka_meta.attribute_selection.selection import select_attributes
from pyweka_meta.core.registry import as_scheme, get_entries

from support.generated import generate_data_sets, make_mixed_data, make_numeric_target
from support.sparse import make_sparse_pair

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SPECS = [
    *(entry.name for entry in get_entries() if entry.kind == "attribute evaluator"),
    "InfoGainAttributeEval -B -M",
    "ReliefFAttributeEval -A 3 -K 4 -M 20",
    "CorrelationAttributeEval -D",
    "WrapperSubsetEval -B IBk -F 2 -T -1 -- -K 3",
]


def make_evaluator(spec):
    return as_scheme(spec, ("attribute evaluator",)).resolve_options()


def compute_merits(spec, data):
    return make_evaluator(spec).score_attributes(data).merits


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_table_measures_match_scikit_learn_and_scipy(seed):
    data = make_mixed_data(seed, numeric=0, nominal=1, missing=0)
    x, y = data.features[:, 0].astype(int), data.class_indices
    table = np.zeros((3, 3))
    np.add.at(table, (x, y), 1)
    expected = {
        "InfoGain": mutual_info_score(x, y) / np.log(2),
        "GainRatio": mutual_info_score(x, y) / mutual_info_score(x, x),
        "SymmetricalUncert": normalized_mutual_info_score(x, y),
        "ChiSquared": chi2_contingency(table).statistic,
    }
    for name, value in expected.items():
        assert compute_merits(f"{name}AttributeEval", data) == pytest.approx([value])


def test_missing_values_are_spread_or_counted_as_a_value():
    x, y = pw.Attribute("x", "nominal", ("a", "b")), pw.Attribute("y", "nominal", ("p", "q"))
    data = pw.Instances([x, y], [[0, 0], [1, 1], [np.nan, 0], [np.nan, 1], [0, np.nan]])
    assert compute_merits("InfoGainAttributeEval -M", data) == pytest.approx([0.5])
    assert compute_merits("ChiSquaredAttributeEval", data) == pytest.approx([1])


@settings(max_examples=15)
@given(
    generate_data_sets(),
    st.sampled_from(["InfoGainAttributeEval -B", "CorrelationAttributeEval"]),
)
def test_weight_counts_as_repetition(data, spec):
    counts = np.arange(len(data)) % 3
    repeated = data.take(np.arange(len(data)).repeat(counts))
    weighted = data.with_weights(counts.astype(float))
    np.testing.assert_allclose(
        compute_merits(spec, weighted), compute_merits(spec, repeated), atol=1e-9
    )


def test_negative_correlation_ranks_by_magnitude_except_as_weka():
    data = make_numeric_target(make_mixed_data(0, nominal=0, missing=0))
    data = data.with_target(data.header.class_attribute, -data.y)
    expected = np.corrcoef(data.values.T)[-1, :-1]
    np.testing.assert_allclose(compute_merits("CorrelationAttributeEval", data), abs(expected))
    np.testing.assert_allclose(compute_merits("CorrelationAttributeEval -as-weka", data), expected)


@pytest.mark.parametrize("zero_fraction", [0, 0.8])
def test_relief_matches_its_definition(zero_fraction):
    random = np.random.default_rng(0)
    features, y = random.random((150, 60)), np.arange(150) % 3
    features[random.random(features.shape) < zero_fraction] = 0
    target = pw.Attribute("class", "nominal", ("a", "b", "c"))
    attributes = [*(pw.Attribute(f"x{index}") for index in range(60)), target]
    scaled, expected = (features - features.min(0)) / np.ptp(features, 0), np.zeros(60)
    for probe in range(150):
        differences = abs(scaled - scaled[probe])
        order = differences.sum(1).argsort()[1:]
        for label in range(3):
            mean = differences[order[y[order] == label][:4]].mean(0)
            expected += -mean if label == y[probe] else mean / 2
    data = pw.Instances(attributes, np.column_stack([features, y]))
    np.testing.assert_allclose(compute_merits("ReliefFAttributeEval -K 4", data), expected / 150)


def test_relief_finds_an_interaction_that_information_gain_misses():
    features = np.random.default_rng(0).random((300, 5))
    y = (features[:, 1] > 0.5) ^ (features[:, 3] > 0.5)
    attributes = [*map(pw.Attribute, "abcde"), pw.Attribute("class", "nominal", ("no", "yes"))]
    data = pw.Instances(attributes, np.column_stack([features, y]))
    assert set(select_attributes(data, "ReliefFAttributeEval", "Ranker -N 2").names) == {"b", "d"}
    assert select_attributes(data, "InfoGainAttributeEval", "Ranker -T 0").names == []


@settings(max_examples=15)
@given(generate_data_sets(), st.booleans(), st.data())
def test_cfs_neighbor_merits_equal_those_computed_afresh(data, is_numeric, draws):
    scorer = make_evaluator("CfsSubsetEval").make_scorer(
        make_numeric_target(data) if is_numeric else data
    )
    features = range(len(data.header.features))
    subset = draws.draw(st.frozensets(st.sampled_from(features)))
    expected = [scorer.score_subset(subset ^ {feature}) for feature in features]
    assert scorer.score_neighbors(subset, features) == pytest.approx(expected, abs=1e-12)


def test_cfs_merit_follows_its_formula_in_any_units():
    data = make_numeric_target(make_mixed_data(0, nominal=0, missing=0))
    correlations = abs(np.corrcoef(data.values.T))
    rescaled = data.with_features(data.header, data.features * [1, 1000, 1])
    scorer = make_evaluator("CfsSubsetEval").make_scorer(rescaled)
    for pair in combinations(range(3), 2):
        expected = correlations[-1, pair].sum() / np.sqrt(2 + 2 * correlations[pair])
        assert scorer.score_subset(frozenset(pair)) == pytest.approx(expected)


@pytest.mark.parametrize(("options", "metric"), [("", "accuracy"), ("-metric auc", "auc")])
@pytest.mark.parametrize("has_groups", [False, True])
def test_wrapper_merit_is_the_cross_validated_score(options, metric, has_groups):
    data = make_mixed_data(0)
    data = data.with_fold_keys(np.arange(60, dtype=np.int32) // 4 if has_groups else None, None)
    scorer = make_evaluator(f"WrapperSubsetEval -B J48 -T -1 {options}").make_scorer(data)
    expected = pw.cross_validate("J48", pw.Remove("-R 2,3,5").run(data)[1], 5).score(metric)
    assert scorer.score_subset(frozenset({0, 3})) == pytest.approx(expected)


@pytest.mark.parametrize("spec", SPECS)
def test_options_round_trip_and_results_do_not_depend_on_threads(spec):
    data, evaluator = make_mixed_data(1, rows=140, weighted=True), make_evaluator(spec)
    with pw.jobs(1):
        expected = select_attributes(data, evaluator)
    with pw.jobs(3):
        selection = select_attributes(data, evaluator.spec)
    assert (str(selection), selection.merits) == (str(expected), expected.merits)


@pytest.mark.parametrize("spec", SPECS)
@pytest.mark.parametrize("is_numeric", [False, True])
def test_degenerate_data_gives_finite_merits(spec, is_numeric):
    data = make_mixed_data(1, rows=12)
    data = make_numeric_target(data) if is_numeric else data
    if data.header.target_kind not in make_evaluator(spec).get_capabilities().targets:
        with pytest.raises(pw.InputError, match="needs a nominal class, but target is numeric"):
            select_attributes(data, spec)
        return
    cases = [
        data.take(slice(1)),
        data.select_attributes([5]),
        data.with_features(data.header, np.full((12, 5), np.nan)),
        data.with_features(data.header, np.ones((12, 5))),
        data.with_target(data.header.class_attribute, np.ones(12)),
        data.with_target(data.header.class_attribute, np.where(np.arange(12) < 2, data.y, np.nan)),
        data.with_weights(np.arange(12) % 2.0),
    ]
    for case in cases:
        selection = select_attributes(case, spec)
        assert np.isfinite(list(selection.merits.values())).all()
        assert "NaN" not in str(selection)


@pytest.mark.parametrize(
    "spec", ["InfoGainAttributeEval", "ChiSquaredAttributeEval -B", "CfsSubsetEval"]
)
@pytest.mark.parametrize("seed", range(4))
def test_sparse_table_gives_the_dense_report_without_densifying(spec, seed, monkeypatch):
    weights = np.arange(200) % 3 * (seed - 1) / 2 if seed > 1 else np.ones(200)
    pair = make_sparse_pair(row_count=200, is_mixed=True, seed=seed)
    sparse, dense = (data.with_weights(weights).take(slice(10, None)) for data in pair)
    expected = str(select_attributes(dense, spec))
    monkeypatch.delattr(type(sparse.table.matrix), "to_dense")
    assert str(select_attributes(sparse, spec)) == expected
