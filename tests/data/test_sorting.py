import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pyweka_meta.data.sorting import find_numeric_columns, sort_columns, sort_like_weka
from pyweka_meta.kernels.sorting import filter_entries

from support.generated import generate_data_sets

DATA_SETS = generate_data_sets(st.sampled_from([1, 5, 16, 17, 48, 49, 300, 1500]))


@given(DATA_SETS)
def test_stable_sort_equals_numpy(data):
    columns = find_numeric_columns(data)
    expected = np.argsort(data.features[:, columns].T, kind="stable")
    np.testing.assert_array_equal(sort_columns(data, columns).astype(np.int32), expected)


@given(DATA_SETS)
def test_filtering_sorted_entries_equals_sorting_the_subset(data):
    columns, keep = find_numeric_columns(data), data.y > 0
    actual = filter_entries(sort_columns(data, columns), keep)
    np.testing.assert_array_equal(actual, sort_columns(data.take(keep), columns))


def run_reference_quicksort(keys, order, left, right):
    """Median-of-three quicksort with Hoare's two scans, which the kernel replaces by index lists."""

    def swap_items(a, b):
        order[a], order[b] = order[b], order[a]

    if right <= left:
        return
    center = (left + right) // 2
    for a, b in (left, center), (left, right), (center, right):
        if keys[order[a]] > keys[order[b]]:
            swap_items(a, b)
    if right - left < 3:
        return
    swap_items(center, right - 1)
    pivot, up, down = keys[order[right - 1]], left + 1, right - 2
    while True:
        while keys[order[up]] < pivot:
            up += 1
        while keys[order[down]] > pivot:
            down -= 1
        if up >= down:
            break
        swap_items(up, down)
        up, down = up + 1, down - 1
    swap_items(up, right - 1)
    run_reference_quicksort(keys, order, left, up - 1)
    run_reference_quicksort(keys, order, up + 1, right)


@given(st.lists(st.integers(0, 6), min_size=1, max_size=100))
def test_weka_order_equals_the_reference_quicksort(keys):
    expected = list(range(len(keys)))
    run_reference_quicksort(keys, expected, 0, len(keys) - 1)
    assert sort_like_weka(np.array(keys, float)).tolist() == expected
