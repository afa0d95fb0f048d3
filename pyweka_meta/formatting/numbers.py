"""Numbers as Weka prints them."""

import math
from decimal import ROUND_HALF_UP, Context, Decimal

#: Enough digits for any double.
_EXACT_CONTEXT = Context(prec=800, rounding=ROUND_HALF_UP)


def _format_non_finite(value: float) -> str:
    if math.isnan(value):
        return "NaN"
    return "Infinity" if value > 0 else "-Infinity"


def format_half_up(value: Decimal, decimals: int) -> str:
    return f"{value.quantize(Decimal(1).scaleb(-decimals), context=_EXACT_CONTEXT):f}"


def format_fixed(value: float, decimals: int) -> str:
    """Format with at most ``decimals`` decimals, rounding exact ties away from zero.

    >>> [format_fixed(value, 3) for value in (0.0625, 0.1235, 2.0)]
    ['0.063', '0.123', '2']
    """
    value = float(value)
    if not math.isfinite(value):
        return _format_non_finite(value)
    text = repr(value)
    if "e" in text:
        text = f"{Decimal(text):f}"
    if len(text.partition(".")[2]) > decimals:
        # Python rounds an exact tie to even, and only a dyadic fraction can be one.
        may_tie = (value * 2.0 ** (decimals + 1)).is_integer()
        text = format_half_up(Decimal(value), decimals) if may_tie else f"{value:.{decimals}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def align_decimal_point(text: str, width: int, decimals: int) -> str:
    """Pad a number's text to ``width`` columns, unless its integer part does not fit."""
    integer_part, point, fraction = text.partition(".")
    integer_width = width - decimals - 1 if decimals else width
    if len(integer_part) > integer_width:
        return text
    return (integer_part.rjust(integer_width) + point + fraction).ljust(width)


def format_aligned(value: float, width: int, decimals: int) -> str:
    """Return ``format_fixed`` in a field of ``width`` columns, aligned on the decimal point."""
    return align_decimal_point(format_fixed(value, decimals), width, decimals)


def format_java_double(value: float) -> str:
    """Return Java's text for a double.

    >>> [format_java_double(value) for value in (5, 1e-8, 12500000.0)]
    ['5.0', '1.0E-8', '1.25E7']
    """
    value = float(value)
    if not math.isfinite(value):
        return _format_non_finite(value)
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return repr(value)
    mantissa, exponent = f"{Decimal(repr(value)).normalize():E}".split("E")
    return f"{mantissa if '.' in mantissa else mantissa + '.0'}E{int(exponent)}"


def format_hundredths(value: float) -> str:
    """Round to two decimals, as in a tree's leaves."""
    return format_java_double(math.floor(value * 100 + 0.5) / 100)
