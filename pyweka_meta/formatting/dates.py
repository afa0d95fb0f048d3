"""Dates in the patterns of Java's SimpleDateFormat, always in UTC and English."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

DEFAULT_PATTERN = "yyyy-MM-dd'T'HH:mm:ss"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NAIVE_EPOCH, _MILLISECOND = datetime(1970, 1, 1), timedelta(milliseconds=1)
#: Patterns that the standard library parses many times faster, with their texts' shapes.
_ISO_SHAPES = {
    "yyyy-MM-dd": "0000-00-00",
    "yyyy-MM-dd HH:mm": "0000-00-00 00:00",
    "yyyy-MM-dd HH:mm:ss": "0000-00-00 00:00:00",
    "yyyy-MM-dd HH:mm:ss.SSS": "0000-00-00 00:00:00.000",
    "yyyy-MM-dd'T'HH:mm:ss": "0000-00-00T00:00:00",
    "yyyy-MM-dd'T'HH:mm:ss.SSS": "0000-00-00T00:00:00.000",
}
_MASK_DIGITS = str.maketrans("123456789", "000000000")
_MONTHS = re.findall(
    r"\w+",
    """January February March April May June July August September
    October November December""",
)
_DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EST": -5, "EDT": -4, "CST": -6}
_ZONES |= {"CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_PATTERN_PART = re.compile(r"'((?:[^']|'')+)'|('')|(([A-Za-z])\4*)|([^'])", re.DOTALL)
_NUMERIC_LETTERS = "yYMLdDHkKhmsSu"


@lru_cache(64)
def _split_pattern(pattern: str) -> list[tuple[str, str]]:
    """Return pairs of a field such as ``yyyy`` and a literal text, one of them empty."""
    tokens = []
    for inside, quote, field, letter, literal in _PATTERN_PART.findall(pattern):
        if letter and letter not in _NUMERIC_LETTERS + "EazZXG":
            raise ValueError(f"the date pattern {pattern} uses the unsupported letter {letter}")
        tokens.append((field, inside.replace("''", "'") or quote[:1] or literal))
    return tokens


def _is_numeric(field: str) -> bool:
    return (
        bool(field) and field[0] in _NUMERIC_LETTERS and not (field[0] in "ML" and len(field) > 2)
    )


@lru_cache(64)
def compile_date_pattern(pattern: str) -> re.Pattern[str]:
    parts, tokens = [], _split_pattern(pattern)
    for (field, literal), (following, _) in zip(tokens, [*tokens[1:], ("", "")], strict=False):
        if not field:
            parts.append(re.escape(literal))
        elif _is_numeric(field):
            width = len(field) if _is_numeric(following) else "1,9"
            parts.append(f" *+([0-9]{{{width}}}+)")
        elif field[0] in "zZX":
            parts.append(r"((?:GMT|UTC)?[+-]\d\d?(?::?\d\d)?|[A-Z]++)")
        else:
            parts.append("([A-Za-z]++)")
    # Times are UTC anyway, so a final Z may stand outside the pattern.
    return re.compile("".join(parts) + "Z?")


def _parse_zone_offset(text: str) -> timedelta:
    if match := re.search(r"([+-]\d\d?):?(\d\d)?$", text):
        return timedelta(hours=int(match[1]), minutes=int(match[1][0] + (match[2] or "0")))
    return timedelta(hours=_ZONES[text])


def parse_date(text: str, pattern: str) -> float:
    """Return milliseconds since 1970, or raise ValueError.

    >>> parse_date("2 Jan 1970", "d MMM yyyy")
    86400000.0
    """
    if pattern in _ISO_SHAPES and text.translate(_MASK_DIGITS) == _ISO_SHAPES[pattern]:
        with suppress(ValueError):
            return (datetime.fromisoformat(text) - _NAIVE_EPOCH) / _MILLISECOND
    if match := compile_date_pattern(pattern).fullmatch(text.strip()):
        fields = [field for field, _ in _split_pattern(pattern) if field]
        with suppress(KeyError, OverflowError, ValueError):
            return _compute_milliseconds(dict(zip(fields, match.groups(), strict=True)))
    raise ValueError(f"{text} is not a date in the pattern {pattern}")


def _expand_year(numbers: dict[str, int]) -> int:
    """Put a two-digit year within 80 years before and 20 years after today, as Java does."""
    today = datetime.now(UTC)
    earliest = today.year - 80, today.month, today.day
    year = earliest[0] // 100 * 100 + numbers["y"]
    return year + 100 if (year, numbers.get("M", 1), numbers.get("d", 1)) <= earliest else year


def _compute_milliseconds(field_texts: dict[str, str]) -> float:
    numbers: dict[str, int] = {}
    zone_offset, has_short_year = timedelta(), False
    for field, text in field_texts.items():
        letter = {"Y": "y", "L": "M"}.get(field[0], field[0])
        if _is_numeric(field):
            numbers[letter] = int(text)
            has_short_year |= letter == "y" and len(field) <= 2 and len(text) == 2
        elif letter == "M":
            numbers["M"] = [month[:3] for month in _MONTHS].index(text[:3].title()) + 1
        elif letter == "a":
            numbers["a"] = ["AM", "PM"].index(text.upper())
        elif letter in "zZX":
            zone_offset = _parse_zone_offset(text)
    if numbers.get("h", 0) > 12 or numbers.get("K", 0) > 11 or numbers.get("k", 0) > 24:
        raise ValueError
    clock_hour = numbers.get("h", numbers.get("K", 0)) % 12 + 12 * numbers.get("a", 0)
    moment = datetime(
        year=_expand_year(numbers) if has_short_year else numbers.get("y", 1970),
        month=numbers.get("M", 1),
        day=numbers.get("d", 1),
        hour=numbers.get("H", numbers.get("k", clock_hour) % 24),
        minute=numbers.get("m", 0),
        second=numbers.get("s", 0),
        microsecond=numbers.get("S", 0) * 1000,
        tzinfo=UTC,
    )
    if "d" not in numbers:
        moment += timedelta(days=numbers.get("D", 1) - 1)
    return (moment - zone_offset - _EPOCH) / _MILLISECOND


def format_date(milliseconds: float, pattern: str) -> str:
    """Return the text of a time, given in milliseconds since 1970."""
    moment = _EPOCH + timedelta(milliseconds=int(milliseconds))
    numbers = {
        "y": moment.year,
        "Y": moment.year,
        "M": moment.month,
        "L": moment.month,
        "d": moment.day,
    }
    numbers |= {
        "H": moment.hour,
        "k": moment.hour or 24,
        "K": moment.hour % 12,
        "h": moment.hour % 12 or 12,
    }
    numbers |= {"m": moment.minute, "s": moment.second, "S": moment.microsecond // 1000}
    numbers |= {"D": moment.timetuple().tm_yday, "u": moment.isoweekday()}
    words = {
        "M": _MONTHS[moment.month - 1],
        "L": _MONTHS[moment.month - 1],
        "E": _DAYS[moment.weekday()],
    }
    constants = {
        "a": "AM" if moment.hour < 12 else "PM",
        "z": "UTC",
        "Z": "+0000",
        "X": "Z",
        "G": "AD",
    }

    def format_field(field: str) -> str:
        if _is_numeric(field):
            number = moment.year % 100 if field in ("yy", "YY") else numbers[field[0]]
            return str(number).zfill(len(field))
        return constants.get(field[0]) or words[field[0]][: None if len(field) > 3 else 3]

    return "".join(
        format_field(field) if field else literal for field, literal in _split_pattern(pattern)
    )
