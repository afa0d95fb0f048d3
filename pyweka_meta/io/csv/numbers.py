"""Parses numbers and missing values as spreadsheets show them."""

import math
import re

#: Missing in any column.
MISSING_TEXTS = frozenset({"", "?", "NA", "N/A", "#N/A", "NaN"})
#: Missing among numbers and dates, in any letter case. Elsewhere these may be labels.
_NULL_WORDS = frozenset(
    {"na", "n/a", "n.a.", "nan", "nat", "null", "none", "<na>", "\\n", "-", "--", "."}
    | {"\N{EN DASH}", "\N{EM DASH}"}
)
#: What a spreadsheet shows for a formula that failed.
FORMULA_ERRORS = frozenset({"#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"})

_CURRENCY_SIGNS = "$\u20ac\u00a3\u00a5"
_FORMATTED_NUMBER = re.compile(
    rf"(?P<parenthesis>\()?(?P<sign>[+-]?) ?[{_CURRENCY_SIGNS}]? ?(?P<inner_sign>-?)"
    r"(?P<digits>[\d.,](?:[\d.,]|[ '\u2019](?=\d{3}))*)(?P<exponent>[eE][+-]?\d+)?"
    rf" ?(?P<unit>[%{_CURRENCY_SIGNS}]?)(?(parenthesis)\)|(?P<trailing_sign>-?))",
    re.ASCII,
)
_TO_ASCII = str.maketrans({"\u2212": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " "})
# Full-width digits and punctuation.
_TO_ASCII |= {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
_GROUPED_DIGITS = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group} '\u2019]\d{{3}})+)(?:[{mark}]\d*)?")
    for mark, group in (".,", ",.")
}
_SIMPLE_NUMBER = {mark: re.compile(rf"-?[0-9]+(?:[{mark}][0-9]+)?") for mark in ".,"}


def is_null_text(text: str) -> bool:
    """Return whether ``text`` is a missing value in a column of numbers or dates."""
    return text in MISSING_TEXTS or text.lower() in _NULL_WORDS


def parse_number(text: str, decimal_mark: str) -> float | None:
    """Return the value of a cell such as ``-1,234.50`` or ``12 %``, or None if it is no number.

    >>> parse_number("1.234,5 €", ","), parse_number("(12%)", "."), parse_number("1,5", ".")
    (1234.5, -0.12, None)
    """
    if _SIMPLE_NUMBER[decimal_mark].fullmatch(text):
        return float(text.replace(",", "."))
    if text.lower().lstrip("+-") in ("inf", "infinity"):
        return -math.inf if text[0] == "-" else math.inf
    match = _FORMATTED_NUMBER.fullmatch(text.translate(_TO_ASCII))
    if not match or not _GROUPED_DIGITS[decimal_mark].fullmatch(match["digits"]):
        return None
    digits = re.sub(f"[^0-9{decimal_mark}]", "", match["digits"]).replace(",", ".")
    if digits == "." or len(match["exponent"] or "") > 6:
        return None
    exponent = int((match["exponent"] or "e0")[1:]) - 2 * (match["unit"] == "%")
    is_negative = match["parenthesis"] or "-" in match.group("sign", "inner_sign", "trailing_sign")
    return float(f"{'-' if is_negative else ''}{digits}e{exponent}")
