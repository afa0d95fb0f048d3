"""Decides which spellings are the same label."""

import re
from collections.abc import Callable, Collection, Hashable
from decimal import Decimal, InvalidOperation
from unicodedata import normalize

_SHORT_WORDS = frozenset({"no", "ok", "on", "up", "in", "ja", "si", "s\xed"})
#: Initials that are words if they are a column's only labels.
_INITIAL_PAIRS = ({"y", "n"}, {"t", "f"}, {"m", "f"})
#: Genotypes and credit ratings, such as ``AaBb`` and ``Aaa``, whose letter case has a meaning.
_REPEATED_LETTERS = re.compile(r"(?:([a-z])\1+)+\d?[+-]?")
_IRREGULAR_CASE = re.compile(r"\d[A-Z][a-z]|[a-z][A-Z]")


def _normalize_word(text: str) -> str:
    # An accented letter may be one character or two.
    composed = normalize("NFC", text)
    folded = normalize("NFKC", text).casefold().rstrip(".")
    if folded in _SHORT_WORDS:
        return folded
    if len(folded) < 3 or _REPEATED_LETTERS.fullmatch(folded):
        return composed
    is_random_key = _IRREGULAR_CASE.search(text) and re.search(r"\d", text)
    return composed if is_random_key else folded


def make_spelling_key(labels: Collection[str]) -> Callable[[str], str]:
    """Return a function that is equal for two spellings of one label, in a column of ``labels``.

    Words are compared without letter case and a final full stop. Short codes are not.

    >>> key = make_spelling_key(["yes", "AA"])
    >>> key("Yes") == key("yes"), key("Aa") == key("AA")
    (True, False)
    """
    if len(labels) <= 4 and {label.lower() for label in labels} in _INITIAL_PAIRS:
        return str.lower
    return _normalize_word


def make_value_key(labels: Collection[str]) -> Callable[[str], Hashable]:
    """Like ``make_spelling_key``, and also equal for ``1``, ``1.0``, ``01`` and ``TRUE``."""
    compute_spelling_key = make_spelling_key(labels)

    def compute_key(text: str) -> Hashable:
        try:
            # As floats, long identifiers would be equal.
            number = Decimal({"false": "0", "true": "1"}.get(text.lower(), text))
        except InvalidOperation:
            return compute_spelling_key(text)
        return number if number.is_finite() else compute_spelling_key(text)

    return compute_key
