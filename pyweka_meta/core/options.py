"""Option declarations.

One declaration, a class attribute of a scheme, yields the keyword argument, the flag, the help
line, the validation and the option's part of the canonical string. Code that needs a scheme's
seed or files finds them by the option's type, never by its name.
"""

import math
import os
from numbers import Integral, Real
from typing import Any, Self, overload
lazy import hashlib

import numpy as np

from pyweka_meta.core.option_parser import Arguments
from pyweka_meta.data.ranges import normalize_range
from pyweka_meta.formatting.numbers import format_java_double
from pyweka_meta.io.input_file import embed_file, read_bytes
from pyweka_meta.runtime.errors import InputError


class Option[T]:
    """An option with a value.

    Parameters
    ----------
    flag : str
        The command-line flag. An option with an empty flag is a Python keyword only.
    default : object
    help : str
    omit_default : bool
        Whether the canonical string omits the option while it has its default.
    weka_default : object, optional
        The default under ``as_weka``, where that differs. The keyword then defaults to None.
    rank : int, optional
        Options print in order of rank, and within one rank in declaration order.
    """

    placeholder = "TEXT"
    python_type = "str"
    rank = 0
    #: False for options that are accepted only so that Weka's command lines run.
    has_effect = True

    def __init__(
        self,
        flag: str,
        default: Any,
        help: str,
        *,
        omit_default: bool = False,
        weka_default: Any = None,
        rank: int | None = None,
    ) -> None:
        self.flag = flag
        self.default = default
        self.help = help
        self.name = ""
        self.omit_default = omit_default
        self.weka_default = weka_default
        if rank is not None:
            self.rank = rank

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, scheme: None, owner: type) -> Self: ...
    @overload
    def __get__(self, scheme: object, owner: type) -> T: ...
    def __get__(self, scheme: object, owner: type) -> Any:
        # Values are stored in the scheme's __dict__, which takes precedence over this descriptor.
        return self

    @property
    def initial(self) -> Any:
        """The keyword's default."""
        return self.default if self.weka_default is None else None

    def get_default(self, as_weka: bool) -> Any:
        return self.weka_default if as_weka and self.weka_default is not None else self.default

    def read_value(self, arguments: Arguments) -> Any:
        """Take the option's value from ``arguments``, or return None if the flag is absent."""
        text = arguments.take_value(self.flag)
        return None if text is None else self.parse_value(text)

    def parse_value(self, text: str) -> Any:
        return text

    def resolve_value(self, value: Any, as_weka: bool) -> Any:
        """Return the validated value, with None replaced by the default."""
        value = self.get_default(as_weka) if value is None else value
        return None if value is None else self.validate_value(value)

    def validate_value(self, value: Any) -> Any:
        if not isinstance(value, str | os.PathLike):
            raise self.make_error(value, "a string")
        return os.fspath(value)

    def make_error(self, value: Any, constraint: str) -> InputError:
        label = f"{self.flag} ({self.name})" if self.flag and self.name else self.flag or self.name
        return InputError(f"{label} must be {constraint}, got {value!r}")

    def format_value(self, value: Any) -> str:
        return str(value)

    def format_tokens(self, value: Any, as_weka: bool) -> list[str]:
        if value is None or (self.omit_default and value == self.default):
            return []
        return [self.flag, self.format_value(value)]

    def format_help(self) -> str:
        """Return the help text, with the default."""
        if self.default is False or self.default in (None, "", ()):
            return self.help
        default = self.format_default(self.default)
        if self.weka_default is not None:
            default += f"; with -as-weka, {self.format_default(self.weka_default)}"
        return f"{self.help} Default: {default}."

    def format_default(self, value: Any) -> str:
        return str(value)

    def get_input_files(self, value: Any) -> list[str]:
        """Return the paths in a resolved value that the scheme reads."""
        return []

    def embed_input_files(self, value: Any) -> Any:
        """Return the value with its files' content attached, for use on another machine."""
        return value

    def compute_fingerprints(self, value: Any) -> list[str]:
        """Return digests of whatever affects results and is absent from the option's tokens."""
        paths = self.get_input_files(value)
        return [hashlib.sha256(read_bytes(path)).hexdigest() for path in paths]


class Text(Option[str]):
    """Any string."""


class Texts(Option[tuple[str, ...]]):
    """A string option that may be repeated."""

    python_type = "list[str]"

    def __init__(self, flag: str, help: str, **settings: Any) -> None:
        super().__init__(flag, (), help, **settings)

    def read_value(self, arguments: Arguments) -> Any:
        return tuple(arguments.take_values(self.flag)) or None

    def validate_value(self, value: Any) -> tuple[str, ...]:
        if not isinstance(value, list | tuple):
            raise self.make_error(value, "a list")
        return tuple(Option.validate_value(self, item) for item in value)

    def format_tokens(self, value: Any, as_weka: bool) -> list[str]:
        return [token for item in value for token in (self.flag, item)]


class _Path(Option[str | None]):
    placeholder = "FILE"
    python_type = "PathLike"

    def __init__(self, flag: str, help: str, **settings: Any) -> None:
        super().__init__(flag, None, help, **settings)


class OutputPath(_Path):
    """A file that the scheme writes."""


class InputPath(_Path):
    """A file that the scheme reads."""

    def get_input_files(self, value: Any) -> list[str]:
        return [value] if value else []

    def embed_input_files(self, value: Any) -> Any:
        return embed_file(value) if value else value


class InputPaths(Texts):
    """Any number of files that the scheme reads."""

    placeholder = "FILE"
    python_type = "Sequence[PathLike]"

    def get_input_files(self, value: Any) -> list[str]:
        return list(value)

    def embed_input_files(self, value: Any) -> Any:
        return tuple(map(embed_file, value))


class Flag(Option[bool]):
    """An option without a value. ``alias`` is a second flag with the same meaning."""

    placeholder = ""
    python_type = "bool"

    def __init__(self, flag: str, help: str, *, alias: str = "", **settings: Any) -> None:
        super().__init__(flag, False, help, **settings)
        self.alias = alias

    def read_value(self, arguments: Arguments) -> Any:
        if arguments.take_flag(self.flag) or (self.alias and arguments.take_flag(self.alias)):
            return True
        return None

    def validate_value(self, value: Any) -> bool:
        if not isinstance(value, bool | np.bool_):
            raise self.make_error(value, "True or False")
        return bool(value)

    def format_tokens(self, value: Any, as_weka: bool) -> list[str]:
        return [self.flag] if value else []


class Integer(Option[int]):
    """An integer from ``low`` to ``high``."""

    placeholder = "N"
    python_type = "int"

    def __init__(
        self,
        flag: str,
        default: int | None,
        help: str,
        *,
        low: int = -(2**31),
        high: int = 2**31 - 1,
        **settings: Any,
    ) -> None:
        super().__init__(flag, default, help, **settings)
        self.low = low
        self.high = high

    def parse_value(self, text: str) -> int:
        try:
            return int(text)
        except ValueError:
            raise self.make_error(text, "an integer") from None

    def validate_value(self, value: Any) -> int:
        if not isinstance(value, Integral):
            raise self.make_error(value, "an integer")
        if int(value) < self.low:
            raise self.make_error(value, f"at least {self.low}")
        if int(value) > self.high:
            raise self.make_error(value, f"at most {self.high}")
        return int(value)


class Seed(Integer):
    """The seed that an enclosing scheme sets, as on Weka's randomizable classes."""


class Number(Option[float]):
    """A finite real number from ``low`` to ``high``, which ``exclusive`` leaves out."""

    placeholder = "X"
    python_type = "float"

    def __init__(
        self,
        flag: str,
        default: float | None,
        help: str,
        *,
        low: float = -math.inf,
        high: float = math.inf,
        exclusive: bool = False,
        **settings: Any,
    ) -> None:
        super().__init__(flag, default, help, **settings)
        self.low = low
        self.high = high
        self.exclusive = exclusive

    def parse_value(self, text: str) -> float:
        try:
            return float(text)
        except ValueError:
            raise self.make_error(text, "a number") from None

    def validate_value(self, value: Any) -> float:
        if not isinstance(value, Real) or not math.isfinite(value):
            raise self.make_error(value, "a number")
        number = float(value)
        if number < self.low or (self.exclusive and number == self.low):
            relation = "above" if self.exclusive else "at least"
            raise self.make_error(value, f"{relation} {self.low:g}")
        if number > self.high or (self.exclusive and number == self.high):
            relation = "below" if self.exclusive else "at most"
            raise self.make_error(value, f"{relation} {self.high:g}")
        return number

    def format_value(self, value: Any) -> str:
        return format_java_double(value)


class Choice(Option[str]):
    """One of ``choices``, in any letter case."""

    def __init__(
        self, flag: str, default: str | None, help: str, choices: tuple[str, ...], **settings: Any
    ) -> None:
        super().__init__(flag, default, help, **settings)
        self.choices = choices
        self.placeholder = "|".join(choices)

    def validate_value(self, value: Any) -> str:
        for choice in self.choices:
            if choice.lower() == str(value).lower():
                return choice
        raise self.make_error(value, f"one of {', '.join(self.choices)}")


class Range(Option[str]):
    """Attributes by position or name, as in ``1,3-5,last`` or ``id,age``."""

    placeholder = "RANGE"
    python_type = "str | int | Sequence[str]"

    def validate_value(self, value: Any) -> str:
        if isinstance(value, list | tuple):
            value = ",".join(map(str, value))
        return normalize_range(str(value))


class NoEffectFlag(Flag):
    """A flag that is accepted so that Weka's command lines run."""

    has_effect = False

    def __init__(self, flag: str, help: str = "Accepted; no effect.", **settings: Any) -> None:
        super().__init__(flag, help, **settings)


class NoEffectInteger(Integer):
    """An integer option that is accepted so that Weka's command lines run."""

    has_effect = False

    def __init__(
        self, flag: str, default: int, help: str = "Accepted; no effect.", **settings: Any
    ) -> None:
        super().__init__(flag, default, help, **settings)
