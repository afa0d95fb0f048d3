"""Weka's option syntax: splitting a string, joining tokens, and finding flags by name."""

import re
from collections.abc import Collection, Iterable, Sequence

from pyweka_meta.formatting.quoting import escape_text, unescape_text
from pyweka_meta.runtime.errors import InputError, format_suggestion

_TOKEN = re.compile(r'"((?:[^"\\]|\\.)*+)"|(\S+)', re.DOTALL)
#: The dashes that word processors substitute for a flag's hyphen.
_TYPESET_DASH = re.compile(r"^[\u2010-\u2014\u2212](?=[A-Za-z][A-Za-z_-]*$)")
_NEEDS_QUOTES = re.compile(r"""[\s"']""")


def split_options(text: str) -> list[str]:
    """Split at whitespace. A token that begins with a double quote runs to the closing quote.

    >>> split_options('-B "J48 -C 0.1" -X 5')
    ['-B', 'J48 -C 0.1', '-X', '5']
    """
    tokens = []
    for quoted, bare in (match.groups() for match in _TOKEN.finditer(text)):
        if bare and bare.startswith('"'):
            raise InputError(f"a quote is not closed in the options: {text[:200]}")
        tokens.append(bare or unescape_text(quoted))
    return tokens


def join_options(tokens: Iterable[str]) -> str:
    """Return the string that ``split_options`` splits into ``tokens``."""
    return " ".join(
        f'"{escape_text(token)}"' if not token or _NEEDS_QUOTES.search(token) else token
        for token in tokens
    )


class Arguments:
    """Tokens from which options are taken by flag. Those after ``--`` belong to a ``-W`` scheme."""

    def __init__(self, tokens: Sequence[str]) -> None:
        tokens = [_TYPESET_DASH.sub("-", token) for token in tokens]
        end = tokens.index("--") if "--" in tokens else len(tokens)
        self.scheme_tokens = list(tokens[:end])
        #: Starts with ``--``, unless it is empty.
        self._tail = list(tokens[end:])
        self._known_flags: list[str] = []

    def take_flag(self, flag: str) -> bool:
        self._known_flags.append(flag)
        if flag not in self.scheme_tokens:
            return False
        self.scheme_tokens.remove(flag)
        return True

    def take_value(self, flag: str) -> str | None:
        self._known_flags.append(flag)
        if flag not in self.scheme_tokens:
            return None
        index = self.scheme_tokens.index(flag)
        if index + 1 == len(self.scheme_tokens):
            raise InputError(f"{flag} needs a value")
        value = self.scheme_tokens[index + 1]
        del self.scheme_tokens[index : index + 2]
        return value

    def take_values(self, flag: str) -> list[str]:
        """Take every value of a repeatable flag."""
        values = []
        while (value := self.take_value(flag)) is not None:
            values.append(value)
        return values

    def take_passed_on(self) -> list[str]:
        """Take the tokens after ``--``."""
        tokens, self._tail = self._tail[1:], []
        return tokens

    def get_remaining(self) -> list[str]:
        return self.scheme_tokens + self._tail

    def reject_misplaced(self, scheme_flags: Collection[str]) -> None:
        """Reject general flags among the tokens that are about to be passed to a scheme."""
        for token in self.scheme_tokens:
            if token in self._known_flags and token not in scheme_flags:
                raise InputError(f"{token} is given twice")
        if "-t" in self._tail and "-t" in self._known_flags:
            raise InputError("the options after -- belong to the -W scheme, so put -t before it")

    def reject_remaining(self, owner: str) -> None:
        """Reject the tokens that no option of the scheme named ``owner`` has taken."""
        remaining = [token for token in self.scheme_tokens + self._tail[1:] if token]
        if not remaining:
            return
        first = remaining[0]
        if first not in self.scheme_tokens:
            raise InputError(
                f"{owner} has no -W to take the options after --: {' '.join(remaining)}"
            )
        if first in self._known_flags:
            raise InputError(f"{owner}: {first} is given twice")
        if not first.startswith("-"):
            raise InputError(
                f"{owner}: '{first}' belongs to no option; "
                'quote a scheme together with its options, as in -B "J48 -C 0.1"'
            )
        hint = format_suggestion(first, self._known_flags)
        raise InputError(f"{owner} has no option {first}{hint}")
