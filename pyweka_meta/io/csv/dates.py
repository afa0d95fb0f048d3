"""Recognizes and parses dates as spreadsheets and data frames write them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import islice

from pyweka_meta.formatting.dates import format_date, parse_date

#: Maps a regular expression for a day to the patterns that may have written it.
_DAY_PATTERNS = {
    r"\d{4}[-/]\d\d?[-/]\d\d?": ["yyyy-MM-dd", "yyyy/MM/dd"],
    r"\d\d?[./-]\d\d?[./-]\d{4}": [
        "dd.MM.yyyy",
        "dd/MM/yyyy",
        "MM/dd/yyyy",
        "dd-MM-yyyy",
        "MM-dd-yyyy",
    ],
    r"\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d": ["dd/MM/yy", "MM/dd/yy", "dd.MM.yy"],
    r"\d\d?[ -][A-Za-z]{3,9}[ -]\d{4}": ["dd-MMM-yyyy", "d MMM yyyy"],
    r"\d\d?-[A-Za-z]{3}-\d\d": ["dd-MMM-yy"],
    r"[A-Za-z]{3,9} \d\d?, \d{4}": ["MMM d, yyyy"],
}
_CLOCK_PATTERNS = [
    "HH:mm:ss",
    "HH:mm",
    "HH:mm:ss.SSS",
    "HH:mm:ssX",
    "HH:mm:ss.SSSX",
    "hh:mm a",
    "hh:mm:ss a",
]
_TIME_PATTERNS = ["", *(prefix + clock for clock in _CLOCK_PATTERNS for prefix in ("'T'", " "))]
#: Maps each pattern that is recognized to its part for the day.
_DAY_PARTS = {
    day + time: day for days in _DAY_PATTERNS.values() for day in days for time in _TIME_PATTERNS
}
_TIMESTAMP = re.compile(rf"({'|'.join(_DAY_PATTERNS)})([T ] *\d\d?:\d\d.*)?")
_CODE_LIKE_PATTERNS = ("dd/MM/yy", "MM/dd/yy", "dd.MM.yy")
#: Two-digit years on which Java's and POSIX's rules for the century may disagree.
_AMBIGUOUS_YEAR = re.compile(r"\w+\W\w+\W(?:[45]\d|6[0-8])")
_FRACTION = re.compile(r"(?<=:\d\d\.)\d+")


def _try_parse_date(text: str, pattern: str) -> float | None:
    """A fraction of a second may have any number of digits here, where Java counts milliseconds."""
    if "." in text:
        text = _FRACTION.sub(lambda digits: f"{digits[0]:0<3.3}", text)
    try:
        return parse_date(text, pattern)
    except ValueError:
        return None


def _match_time_pattern(time: str) -> str | None:
    matching = (p for p in _TIME_PATTERNS if _try_parse_date(f"1{time}", f"d{p}") is not None)
    return next(matching, None)


def _choose_time_pattern(times: set[str]) -> str | None:
    """Return the pattern that all ``times`` have, or else one that can hold them all."""
    shapes = set(re.sub(r"\d", "1", "\n".join(times)).split("\n"))
    patterns = set(map(_match_time_pattern, shapes))
    if None in patterns:
        return None
    if len(patterns) == 1:
        return patterns.pop()
    return " HH:mm:ss.SSS" if any("." in shape for shape in shapes) else " HH:mm:ss"


def find_date_patterns(row_counts: Mapping[str, int]) -> list[str]:
    """Given each text's row count, return the patterns that fit the most rows, if over 80%."""
    if not any(map(_TIMESTAMP.fullmatch, islice(row_counts, 20))):
        return []
    timestamps = list(filter(None, map(_TIMESTAMP.fullmatch, row_counts)))
    day_counts: Counter[str] = Counter()
    for timestamp in timestamps:
        day_counts[timestamp[1]] += row_counts[timestamp[0]]
    fit_counts: Counter[str] = Counter()
    for day, count in day_counts.items():
        patterns = next(p for shape, p in _DAY_PATTERNS.items() if re.fullmatch(shape, day))
        fit_counts.update({p: count for p in patterns if _try_parse_date(day, p) is not None})
    best_count, total = max(fit_counts.values(), default=0), sum(row_counts.values())
    best_patterns = [pattern for pattern, count in fit_counts.items() if count == best_count]
    time = _choose_time_pattern({timestamp[2] or "" for timestamp in timestamps})
    if time is None or best_count <= 0.8 * total:
        return []
    # Codes such as 10.04.01 have this shape too, so it takes many, and all of them dates.
    may_be_codes = not time and best_patterns[0] in _CODE_LIKE_PATTERNS
    if may_be_codes and (len(day_counts) <= 12 or best_count < total):
        return []
    return [day + time for day in best_patterns]


def find_ambiguous_date(texts: Sequence[str], patterns: Sequence[str]) -> tuple[str, str] | None:
    """Return a text that can be read in two ways under ``patterns``, and the cause."""
    if len(patterns) > 1:
        return texts[0], "may have the day or the month first"
    has_short_years = bool(patterns) and "yyyy" not in patterns[0]
    if has_short_years and (text := next(filter(_AMBIGUOUS_YEAR.match, texts), None)):
        return text, "may be in either century"
    return None


@lru_cache(64)
def _list_alternative_patterns(pattern: str) -> list[str]:
    days = dict.fromkeys([_DAY_PARTS.get(pattern, "yyyy-MM-dd"), "yyyy-MM-dd"])
    return [day + time for day in days for time in _TIME_PATTERNS]


def parse_date_cell(text: str, pattern: str) -> float:
    """Parse under ``pattern``, with another time of day, or as ISO 8601, since columns mix them.

    An alternative is accepted only if ``pattern`` can write its value without loss.
    """
    if pattern in _DAY_PARTS and (value := _try_parse_date(text, pattern)) is not None:
        return value
    try:
        return parse_date(text, pattern)
    except ValueError:
        for value in (_try_parse_date(text, p) for p in _list_alternative_patterns(pattern)):
            if value is not None and parse_date(format_date(value, pattern), pattern) == value:
                return value
        raise
