from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from pyweka_meta import InputError, Instances
from pyweka_meta.data.dataframes import (
    extract_frame_columns,
    factorize_series,
    get_column_names,
    get_series,
    is_frame,
    is_series,
    select_columns,
    select_rows,
)

COLUMNS = {
    "count": [1, None, 3],
    "amount": [Decimal("1.5"), None, Decimal("2.0")],
    "flag": [True, None, False],
    "word": ["z", None, "a"],
    "digits": ["10", None, "2"],
    "day": [date(9999, 12, 31), None, date(1970, 1, 2)],
    "moment": [datetime(9999, 12, 31, tzinfo=UTC), None, datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC)],
    "duration": [timedelta(seconds=1), None, timedelta(days=1)],
    "empty": [None, None, None],
}
LAST_DAY = 253402214400000
FRAME_FACTORIES = {
    "pandas": pd.DataFrame,
    "pandas-nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas-arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "polars-lazy": pl.LazyFrame,
    "arrow": pa.table,
    "arrow-batch": pa.record_batch,
}
for_each_library = pytest.mark.parametrize(
    "make_frame", FRAME_FACTORIES.values(), ids=FRAME_FACTORIES
)


@for_each_library
def test_every_library_gives_the_same_columns(make_frame):
    attributes, values = extract_frame_columns(make_frame(COLUMNS))
    assert [attribute.name for attribute in attributes] == list(COLUMNS)
    assert [attribute.labels or attribute.kind for attribute in attributes] == [
        *("numeric", "numeric", ("False", "True"), ("a", "z"), ("10", "2")),
        *("date", "date", "numeric", "numeric"),
    ]
    expected = [
        [1, 1.5, 1, 1, 0, LAST_DAY, LAST_DAY, 1000, np.nan],
        [np.nan] * 9,
        [3, 2, 0, 0, 1, 86400000, 1000, 86400000, np.nan],
    ]
    np.testing.assert_array_equal(values, expected)


@for_each_library
def test_columns_and_rows_are_selected_by_index(make_frame):
    frame = make_frame({"a": [1, 2, 3], "b": ["x", "y", None]})
    assert is_frame(frame) and not is_series(frame)
    subset = select_rows(select_columns(frame, [1, 0]), np.array([2, 0]))
    assert get_column_names(subset) == ["b", "a"]
    distinct, codes = factorize_series(get_series(subset, 0))
    assert (distinct, codes.tolist()) == (["x"], [-1, 0])


@pytest.mark.parametrize(
    ("frame", "labels"),
    [
        (pd.DataFrame({"c": pd.Categorical(["z", None, "a"], ["z", "q", "a"])}), "zqa"),
        (pl.DataFrame({"c": ["z", None, "a"]}, {"c": pl.Enum(["z", "q", "a"])}), "zqa"),
        (pl.DataFrame({"c": ["z", None, "a"]}, {"c": pl.Categorical}), "az"),
        (pa.table({"c": pa.array(["z", None, "a"]).dictionary_encode()}), "az"),
    ],
)
def test_declared_categories_keep_their_order(frame, labels):
    [attribute], values = extract_frame_columns(frame)
    assert attribute.labels == tuple(labels)
    np.testing.assert_array_equal(values[:, 0], [labels.index("z"), np.nan, labels.index("a")])


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "name a is used twice"),
        (pa.table([[1], [2]], names=["a", "a"]), "name a is used twice"),
        (pl.DataFrame({"a": [[1, 2]]}), "column a must hold one value"),
        (pd.DataFrame({"a": [1j], "b": ["x"]}), "Complex data"),
        ([[1, 2]], "frame, got list"),
    ],
)
def test_invalid_frames_are_refused(frame, message):
    with pytest.raises(InputError, match=message):
        Instances.from_pandas(frame)


def test_dates_survive_a_round_trip_through_pandas():
    data = Instances.from_pandas(pl.DataFrame(COLUMNS), "word")
    np.testing.assert_array_equal(Instances.from_pandas(data.to_pandas(), 3).values, data.values)


@for_each_library
def test_class_type_is_inferred_or_forced(make_frame):
    frame = make_frame({"code": [1, 2, 10] * 20, "price": [i * i for i in range(60)]})
    assert Instances.from_pandas(frame).header.target_kind == "numeric"
    assert Instances.from_pandas(frame, "code").header.classes == ("1", "2", "10")
    assert Instances.from_pandas(frame, "code", "numeric").y.tolist() == [1, 2, 10] * 20
    assert Instances.from_pandas(frame, class_type="nominal").class_count == 60
