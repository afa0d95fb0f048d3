"""Options whose values are other schemes."""

from collections.abc import Callable
from typing import Any

from pyweka_meta.core.option_parser import Arguments, join_options, split_options
from pyweka_meta.core.options import Option
from pyweka_meta.core.registry import LEARNERS, Kinds, as_scheme, make_scheme
from pyweka_meta.runtime.errors import InputError


class SchemeOption[S](Option[S]):
    """The base of options whose value is a scheme, its spec, or an external estimator.

    Parameters
    ----------
    flag, default, help
        As for ``Option``. With a default of None the member is optional.
    kinds : tuple of str
        The kinds of scheme that it accepts.
    """

    placeholder = '"SPEC"'
    python_type = "SchemeLike"

    def __init__(
        self, flag: str, default: Any, help: str, kinds: Kinds = LEARNERS, **settings: Any
    ) -> None:
        super().__init__(flag, default, help, **settings)
        self.kinds = kinds

    def parse_value(self, text: str) -> Any:
        return as_scheme(text, self.kinds)

    def get_schemes(self, value: Any) -> list[Any]:
        """Return the schemes in a resolved value."""
        return [] if value is None else [value]

    def map_schemes(self, value: Any, function: Callable[[Any], Any]) -> Any:
        """Return a resolved value with ``function`` applied to each of its schemes."""
        return None if value is None else function(value)

    def resolve_value(self, value: Any, as_weka: bool) -> Any:
        value = self.get_default(as_weka) if value is None else value
        return None if value is None else as_scheme(value, self.kinds).resolve_options(as_weka)

    def format_tokens(self, value: Any, as_weka: bool) -> list[str]:
        specs = [scheme.format_spec(as_weka) for scheme in self.get_schemes(value)]
        return [token for spec in specs for token in (self.flag, spec)]


class Member[S](SchemeOption[S]):
    """One scheme, written with its options in one string: ``-M "J48 -C 0.1"``."""


class Members[S](SchemeOption[list[S]]):
    """One or more schemes: ``-B J48 -B "IBk -K 3"``."""

    python_type = "Sequence[SchemeLike]"

    def read_value(self, arguments: Arguments) -> Any:
        return [self.parse_value(text) for text in arguments.take_values(self.flag)] or None

    def get_schemes(self, value: Any) -> list[Any]:
        return list(value)

    def map_schemes(self, value: Any, function: Callable[[Any], Any]) -> Any:
        return list(map(function, value))

    def resolve_value(self, value: Any, as_weka: bool) -> Any:
        value = self.get_default(as_weka) if value is None else value
        if not isinstance(value, list | tuple) or not value:
            raise self.make_error(value, "a list of one or more schemes")
        return [as_scheme(item, self.kinds).resolve_options(as_weka) for item in value]

    def format_default(self, value: Any) -> str:
        return join_options(value)


class Wrapped[S](SchemeOption[S]):
    """One scheme, with its options at the end: ``-W J48 -- -C 0.1``."""

    placeholder = "NAME"
    rank = 2

    def read_value(self, arguments: Arguments) -> Any:
        spec, passed_on = arguments.take_value(self.flag), arguments.take_passed_on()
        if spec is None and not passed_on:
            return None
        tokens = split_options(self.default if spec is None else spec)
        if not tokens:
            raise InputError(f"{self.flag} needs the name of a scheme")
        return make_scheme(tokens[0], tokens[1:] + passed_on, self.kinds)

    def format_tokens(self, value: Any, as_weka: bool) -> list[str]:
        tokens = value.format_tokens(as_weka)
        return [self.flag, value.full_name, *(["--", *tokens] if tokens else [])]
