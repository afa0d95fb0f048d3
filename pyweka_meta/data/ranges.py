"""Lists of attributes, such as ``1,3-5,last`` or ``id,age``."""

import re
from collections.abc import Sequence

from pyweka_meta.runtime.errors import InputError, format_suggestion

_BOUND = r"\s*([0-9]{1,9}|first|last)\s*"
_POSITIONS = re.compile(f"{_BOUND}(?:-{_BOUND})?", re.IGNORECASE)


def _split_items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def normalize_range(text: str) -> str:
    return ",".join(_split_items(text))


def find_range_names(text: str) -> list[str]:
    """Return the items of a range that are names and not positions."""
    return [item for item in _split_items(text) if not _POSITIONS.fullmatch(item)]


def _resolve_item(item: str, names: Sequence[str]) -> range:
    match = _POSITIONS.fullmatch(item)
    if match is None:
        if item not in names:
            raise InputError(
                f"'{item}' is neither an attribute name nor a range such as 1,3-5,last"
                f"{format_suggestion(item, names)}"
            )
        return range(names.index(item), names.index(item) + 1)
    keywords = {"first": 1, "last": len(names)}
    bounds = [keywords[b.lower()] if b.isalpha() else int(b) for b in match.groups() if b]
    if min(bounds) >= 1 and max(bounds) <= len(names):
        return range(min(bounds) - 1, max(bounds))
    if item in names:
        return range(names.index(item), names.index(item) + 1)
    raise InputError(f"the range {item} is outside attributes 1 to {len(names)}")


def resolve_range(text: str, names: Sequence[str], invert: bool = False) -> list[int]:
    """Return the 0-based indices in the order listed, or with ``invert`` all the others.

    An item that is a valid position is read as one, even if an attribute has that name.

    >>> resolve_range("last,1-2", "abcde"), resolve_range("b,3-4", "abcde", invert=True)
    ([4, 0, 1], [0, 4])
    """
    # A name may itself contain commas.
    items = [text] if "," in text and text in names else _split_items(text)
    indices = [index for item in items for index in _resolve_item(item, names)]
    return sorted(set(range(len(names))) - set(indices)) if invert else indices
