"""Numbers to text, a column at a time."""

import cython
from cython.cimports.cpython.unicode import PyUnicode_DecodeASCII
from cython.cimports.libc.math import fabs, floor, signbit


def format_numbers(
    column: cython.const[cython.double][:], decimals: object, fallback: object
) -> list:
    """Each number with at most ``decimals`` decimals, or exactly if that is None. Ties, extremes
    and missing values go to ``fallback``."""
    digits = cython.declare(cython.char[40])
    exact: cython.bint = decimals is None
    decimal_count: cython.int = 6 if exact else min(decimals, 22)
    scale: cython.double = float(f"1e{decimal_count}")
    result = []
    for i in range(column.shape[0]):
        x: cython.double = fabs(column[i])
        scaled: cython.double = x * scale
        nearest: cython.double = floor(scaled + 0.5)
        plain: cython.bint = nearest / scale == x if exact else fabs(scaled - nearest) < 0.49
        if not (plain and scaled < 1e13):
            result.append(
                repr(column[i]) if exact and x != floor(x) and x == x else fallback(column[i])
            )
            continue
        whole: cython.longlong = cython.cast(cython.longlong, nearest)
        offset: cython.int = 40
        for _ in range(decimal_count):
            if offset < 40 or whole % 10:
                offset -= 1
                digits[offset] = 48 + whole % 10
            whole //= 10
        if offset < 40:
            offset -= 1
            digits[offset] = 46
        while True:
            offset -= 1
            digits[offset], whole = 48 + whole % 10, whole // 10
            if not whole:
                break
        if signbit(column[i]):
            offset -= 1
            digits[offset] = 45
        result.append(
            PyUnicode_DecodeASCII(cython.address(digits[offset]), 40 - offset, cython.NULL)
        )
    return result
