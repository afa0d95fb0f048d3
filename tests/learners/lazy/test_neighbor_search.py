import numpy as np
import pytest
import scipy.spatial  # noqa: F401  (once it is imported, small searches use its tree)
from hypothesis import given, settings
from hypothesis import strategies as st

from pyweka_meta import IB1, Attribute, IBk, Instances
from pyweka_meta.core.candidates import CandidateGroups
from pyweka_meta.learners.lazy import neighbor_model, neighbor_search
from pyweka_meta.learners.lazy.distance import DistanceSettings

from support.generated import copy_to_new_table, generate_data_sets, make_mixed_data


def compute_reference_distances(train, query, distance="Euclidean", raw=False):
    """Apply the definition to one query. Euclidean distances stay squared."""
    both, is_nominal = np.vstack([train.features, query]), train.header.arity > 0
    low, high = np.fmin.reduce(both), np.fmax.reduce(both)
    if not raw:
        scaled = (both - low) / np.where(high > low, high - low, 1)
        both, low, high = np.where(is_nominal, both, scaled), 0, 1
    rows, x = both[:-1], both[-1]
    known = np.fmax(rows, x)
    farthest = np.where(np.isnan(known), high - low, np.maximum(high - known, known - low))
    numeric = np.where(np.isnan(rows - x), farthest, np.abs(rows - x))
    differences = np.where(is_nominal, rows != x, numeric)
    terms = differences**2 if distance == "Euclidean" else differences
    return terms.max(1) if distance == "Chebyshev" else terms.cumsum(1)[:, -1]


def predict_reference(train, test, k, distance="Euclidean", raw=False):
    predictions = []
    for query in test.features:
        distances = compute_reference_distances(train, query, distance, raw)
        is_near = distances <= np.sort(distances)[min(k, len(train)) - 1]
        weights = train.weights[is_near]
        if train.class_count:
            votes = np.bincount(train.class_indices[is_near], weights, train.class_count)
            votes += 1 / len(train)
            predictions.append(votes / votes.sum())
        else:
            predictions.append([np.average(train.y[is_near], weights=weights)])
    return np.array(predictions)


def find_reference_k(train, max_k, inverse_distance):
    errors = np.zeros(max_k)
    for held_out, query in enumerate(train.features):
        distances = compute_reference_distances(train, query)
        distances[held_out] = np.inf
        count = np.sum(distances <= np.sort(distances)[max_k - 1])
        nearest = np.argsort(distances, stable=True)[:count]
        scaled = np.sqrt(np.sqrt(distances[nearest]) ** 2 / len(query))
        weights = train.weights[nearest] * (1 / (scaled + 0.001) if inverse_distance else 1)
        votes = np.eye(train.class_count)[train.class_indices[nearest]] * weights[:, None]
        totals = np.vstack([np.full(train.class_count, 1 / len(train)), votes]).cumsum(0)
        counts_with_ties = np.searchsorted(scaled, scaled[:max_k], "right")
        errors += totals[counts_with_ties].argmax(1) != train.class_indices[held_out]
    return errors.argmin() + 1


def make_duplicated_data(seed, distinct_count):
    """Return 700 rows, of which the first 600 repeat ``distinct_count`` feature vectors."""
    data = make_mixed_data(seed, rows=700, missing=0.03, grid=1)
    values = data.values
    values[:600, :-1] = values[np.arange(600) % distinct_count, :-1]
    return Instances(data.attributes, np.random.default_rng(seed).permutation(values))


def to_regression(data):
    return data.with_target(Attribute("y"), data.y + np.sin(np.arange(len(data))))


@settings(max_examples=20)
@given(
    generate_data_sets(st.integers(60, 200), st.booleans()),
    st.sampled_from([2, 9, 30]),
    st.booleans(),
)
def test_chosen_k_is_smallest_with_fewest_hold_out_errors(data, max_k, inverse_distance):
    learner = IBk(k=max_k, choose_k=True, inverse_distance=inverse_distance).resolve_options()
    learner.precompute_shared(data)
    fold = data.take(slice(len(data) // 5, None))
    expected = find_reference_k(fold, max_k, inverse_distance)
    assert learner.train_model(fold).k == expected
    assert learner.train_model(copy_to_new_table(fold)).k == expected


@settings(max_examples=25)
@given(
    generate_data_sets(st.integers(200, 420), st.booleans()),
    st.sampled_from([1, 3, 25]),
    st.sampled_from(["Euclidean", "Euclidean", "Manhattan", "Chebyshev"]),
    st.booleans(),
    st.booleans(),
)
def test_lists_bounds_and_scan_find_true_neighbors(data, k, distance, raw, is_regression):
    data = to_regression(data) if is_regression else data
    search = f'LinearNNSearch -A "{distance}Distance{" -D" * raw}"'
    learner = IBk(k=k, search=search).resolve_options()
    learner.precompute_shared(data)
    bag = data.take(np.random.default_rng(0).integers(len(data), size=len(data)))
    expected, model = predict_reference(bag, data, k, distance, raw), learner.train_model(bag)
    np.testing.assert_allclose(model.predict(data), expected)
    np.testing.assert_allclose(model.predict(copy_to_new_table(data)), expected)
    np.testing.assert_allclose(model.predict(copy_to_new_table(data.take(slice(3)))), expected[:3])


@pytest.mark.parametrize("grid", [1, 3])
def test_kd_tree_finds_true_neighbors(grid, monkeypatch):
    data, calls = make_mixed_data(1, rows=6000, numeric=2, nominal=0, missing=0, grid=grid), []
    search_tree = neighbor_search.CandidateFinder._search_tree
    monkeypatch.setattr(
        neighbor_search.CandidateFinder,
        "_search_tree",
        lambda *arguments: calls.append(1) or search_tree(*arguments),
    )
    train, test = data.take(slice(4000)), copy_to_new_table(data.take(slice(3900, None)))
    predictions = IBk(k=4).train_model(train).predict(test)
    expected = predict_reference(train, test.take(slice(300)), 4)
    np.testing.assert_allclose(predictions[:300], expected)
    assert calls


@pytest.mark.parametrize("distinct_count", [1, 7, 90])
@pytest.mark.parametrize("is_indexed", [False, True])
def test_equal_rows_are_searched_once_with_same_result(distinct_count, is_indexed, monkeypatch):
    data, query_counts = make_duplicated_data(2, distinct_count), []
    search_neighbors = neighbor_model.search_neighbors

    def count_queries(problem, queries, make_accumulator):
        query_counts.append(len(queries))
        search_neighbors(problem, queries, make_accumulator)

    monkeypatch.setattr(neighbor_model, "search_neighbors", count_queries)
    learner, train = IBk(k=12, choose_k=True).resolve_options(), data.take(slice(100, None))
    if is_indexed:
        learner.precompute_shared(data)
    model = learner.train_model(train)
    assert model.k == find_reference_k(train, 12, inverse_distance=False)
    np.testing.assert_allclose(model.predict(data), predict_reference(train, data, model.k))
    assert query_counts[0] <= 100 + 3 * distinct_count
    assert query_counts[1] <= 100 + distinct_count


def test_equal_queries_see_ranges_widened_between_them_as_weka():
    attributes = [Attribute("x"), Attribute("y"), Attribute("class", "nominal", ("a", "b"))]
    model = IBk(as_weka=True).train_model(Instances(attributes, [[0, 0, 0], [1, 1, 1]]))
    queries = [[0.9, 0.3, 0]] * 400 + [[100, 0, 0]] + [[0.9, 0.3, 0]] * 400
    assert model.predict(Instances(attributes, queries)).argmax(1).tolist() == [1] * 400 + [0] * 401


def test_prediction_depends_on_other_rows_only_as_weka():
    train, queries = [[0, 0], [1, 1]], [[100, 0], [0.9, 0.3]]
    assert IBk().fit(train, ["a", "b"]).predict(queries)[1] == "b"
    assert IBk(as_weka=True).fit(train, ["a", "b"]).predict(queries)[1] == "a"


@given(
    generate_data_sets(st.integers(12, 150), st.booleans()),
    st.sampled_from(["", "-I", "-X", "-X -F -E", "-W 9", "-as-weka"]),
    st.booleans(),
)
def test_k_variants_equal_separate_fits(data, options, is_regression):
    data = to_regression(data) if is_regression else data
    train, test = data.take(slice(5, None)), data.take(slice(8))
    learners = [IBk(options, k=k) for k in (7, 1, 200, 2, 7)]
    candidates = CandidateGroups(learners)
    assert len(candidates.groups) == 1
    for learner, predictions in zip(learners, candidates.predict(train, test), strict=True):
        np.testing.assert_allclose(predictions, learner.train_model(train).predict(test), 1e-12)


def test_table_cache_does_not_grow_with_fits():
    data = make_mixed_data(0, rows=100)
    IBk().resolve_options().precompute_shared(data.take(slice(10)))
    IBk().train_model(data).predict(data)
    entry_count = len(data.table.cache.values)
    for end in range(20, 100, 10):
        IBk().resolve_options().precompute_shared(data.take(slice(end)))
        IBk().train_model(data).predict(data)
    assert len(data.table.cache.values) == entry_count
    all_columns = DistanceSettings(np.arange(5, dtype=np.int32))
    assert len(neighbor_search.get_indexes(data.table, all_columns)) == 4


@given(generate_data_sets(st.integers(12, 200)))
def test_ib1_predicts_class_of_earliest_nearest_row(data):
    IB1().resolve_options().precompute_shared(data)
    train = data.take(np.random.default_rng(0).permutation(len(data))[6:])
    nearest = [compute_reference_distances(train, query).argmin() for query in data.features]
    expected = np.eye(data.class_count)[train.class_indices[nearest]]
    np.testing.assert_array_equal(IB1().train_model(train).predict(data), expected)


@pytest.mark.parametrize(("as_weka", "expected"), [(False, 150), (True, 0)])
def test_votes_without_weight_predict_training_mean(as_weka, expected):
    attributes = [Attribute("x"), Attribute("y")]
    learner = IBk('-F -A "LinearNNSearch -A \\"EuclideanDistance -D\\""', as_weka=as_weka)
    model = learner.train_model(Instances(attributes, [[0, 100], [10, 200]]))
    assert model.predict(Instances(attributes, [[4, 0]])).item() == expected
