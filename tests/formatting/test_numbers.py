from decimal import ROUND_HALF_UP, Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyweka_meta import Attribute
from pyweka_meta.formatting.dates import format_date, parse_date
from pyweka_meta.formatting.numbers import format_aligned, format_fixed, format_java_double
from pyweka_meta.io.cell_text import make_column_formatter

NUMBERS = st.floats(-1e6, 1e6) | st.integers(-(10**6), 10**6).map(lambda n: n / 64)


@given(NUMBERS, st.integers(0, 6))
def test_fixed_rounds_the_binary_value_half_up(value, decimals):
    exact = Decimal(value).quantize(Decimal(10) ** -decimals, ROUND_HALF_UP)
    assert Decimal(format_fixed(value, decimals)) == exact
    assert make_column_formatter(Attribute("x"), decimals)(np.array([value])) == [
        format_fixed(value, decimals)
    ]


@given(st.floats(allow_nan=False))
def test_full_precision_reads_back(value):
    assert float(format_java_double(value)) == value
    assert float(make_column_formatter(Attribute("x"), None)(np.array([value]))[0]) == value


def test_wekas_odd_forms():
    assert [format_fixed(-1e-9, 3), format_fixed(1e22 / 3, 2), format_aligned(0.5, 8, 4)] == [
        "-0",
        "3333333333333333500000",
        "  0.5   ",
    ]


@pytest.mark.parametrize(
    ("pattern", "text", "seconds"),
    [
        ("yyyyMMddHHmm", "197001020001", 86460),
        ("d MMMM yy h:mm a", "1 January 70 1:00 PM", 46800),
        ("yyyy-MM-dd'T'HH:mm:ssXXX", "1970-01-01T02:00:00+01:00", 3600),
        ("EEE, dd/MM/yyyy ss.SSS", "Thu, 01/01/1970 01.500", 1.5),
    ],
)
def test_dates_in_javas_patterns(pattern, text, seconds):
    assert parse_date(text, pattern) == 1000 * seconds
    assert parse_date(format_date(1000 * seconds, pattern), pattern) == 1000 * seconds
