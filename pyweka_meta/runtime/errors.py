"""The exception that reports invalid input to users."""

from collections.abc import Iterable
lazy from difflib import get_close_matches


class InputError(ValueError):
    """Invalid data, options or files. The message names the cause in one line."""


def format_suggestion(name: str, known_names: Iterable[str], min_similarity: float = 0.65) -> str:
    """Return ``"; did you mean X?"`` for the most similar known name, or an empty string."""
    by_lower_case = {known.lower(): known for known in known_names}
    matches = get_close_matches(name.lower(), by_lower_case, n=1, cutoff=min_similarity)
    return f"; did you mean {by_lower_case[matches[0]]}?" if matches else ""
