"""BestFirst and GreedyStepwise."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyweka_meta import Attribute
from pyweka_meta.core.registry import as_scheme
from pyweka_meta.data.header import Header

SPECS = [
    "BestFirst",
    "BestFirst -D 0",
    "BestFirst -D 2 -P 1-3",
    "GreedyStepwise",
    "GreedyStepwise -B",
]


def run_search(spec, compute_merit, class_index=5):
    header = Header("data", tuple(map(Attribute, "abcdef")), class_index)
    search = as_scheme(spec, ("subset search",)).resolve_options()
    return search.find_best_subset(compute_merit, header)


@given(
    st.sampled_from(SPECS),
    st.lists(st.sampled_from([-2, -1, 1, 3]), min_size=5, max_size=5),
    st.integers(0, 5),
)
def test_additive_merit_selects_the_positive_features(spec, values, class_index):
    def compute_merit(subset):
        return sum(values[j] for j in subset)

    result = run_search(spec, compute_merit, class_index)
    assert result.subset == {j for j, value in enumerate(values) if value > 0}


def test_best_first_crosses_a_plateau_that_stops_greedy_search():
    def compute_merit(subset):
        return float({0, 3} <= subset)

    assert run_search("BestFirst", compute_merit).subset == {0, 3}
    assert run_search("GreedyStepwise", compute_merit).subset == set()
    assert run_search("GreedyStepwise -C", compute_merit).subset == set(range(5))


def test_printed_count_is_the_number_of_cache_misses():
    calls = []
    result = run_search("BestFirst", lambda subset: calls.append(subset) or -len(subset))
    assert f"subsets evaluated: {len(calls) - 1}\n" in result.text
    assert len(calls) > len(set(calls))


@pytest.mark.parametrize(
    ("options", "class_index", "expected"),
    [("", 1, "1,3,4,5,6"), ("-as-weka", 1, "1,4,5,6,1"), ("-as-weka", 5, "1,2,3,4,5,")],
)
def test_start_list_omits_only_the_class(options, class_index, expected):
    assert (
        f"Start set: {expected}\n" in run_search(f"BestFirst -D 0 {options}", len, class_index).text
    )
