"""Views of some of a table's columns."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import pyweka_meta as pw

from support.generated import copy_to_new_table, generate_data_sets, make_mixed_data


@given(generate_data_sets(), st.booleans(), st.data())
def test_subset_equals_a_copy(data, is_ranked, draws):
    indices = draws.draw(st.lists(st.integers(0, len(data.attributes) - 1), unique=True))
    if is_ranked:
        assert data.table.ranks
    subset = data.select_attributes(indices)
    np.testing.assert_array_equal(subset.values, data.values[:, indices])
    expected = copy_to_new_table(subset).table.ranks
    for actual_array, expected_array in zip(subset.table.ranks, expected, strict=True):
        np.testing.assert_array_equal(actual_array, expected_array)


def test_wrapper_search_sorts_each_column_once(monkeypatch):
    data, ranked_columns = make_mixed_data(0), []
    rank_column = type(data.table)._rank_column

    def record_call(table, column):
        ranked_columns.append(column)
        return rank_column(table, column)

    monkeypatch.setattr(type(data.table), "_rank_column", record_call)
    pw.AttributeSelection('-E "WrapperSubsetEval -B J48 -T -1" -S GreedyStepwise').run(data)
    assert sorted(ranked_columns) == list(range(5))
