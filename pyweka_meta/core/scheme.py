"""The base of everything that takes options: learners, combiners, filters, metrics and commands."""

import copy
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from inspect import Parameter, Signature
from typing import Any, ClassVar, Self

from pyweka_meta.core.capabilities import Capabilities
from pyweka_meta.core.member_options import Members, SchemeOption
from pyweka_meta.core.option_parser import Arguments, join_options, split_options
from pyweka_meta.core.options import Flag, Option, OutputPath, Seed
from pyweka_meta.core.registry import as_scheme, get_full_name
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.runtime.errors import InputError, format_suggestion

#: Each level of quoting doubles the backslashes, so deeper strings would grow without bound.
MAX_NESTING = 16
_nesting_depth: ContextVar[int] = ContextVar("nesting_depth", default=0)


@contextmanager
def _limit_nesting() -> Iterator[None]:
    if _nesting_depth.get() > MAX_NESTING:
        raise InputError(f"schemes are nested more than {MAX_NESTING} deep")
    with _nesting_depth.set(_nesting_depth.get() + 1):
        yield


class Scheme:
    """Options, given as Weka's option string, as keywords, or both.

    As scikit-learn requires, keywords are stored as given. ``resolve_options`` validates them, and
    returns the copy that does the work.
    """

    #: The registry's category, such as "classifier", "combiner", "filter" or "metric".
    kind: ClassVar[str]
    #: What the class accepts. ``get_capabilities`` also accounts for options and members.
    capabilities: ClassVar[Capabilities] = Capabilities()
    #: In canonical order: a class's own options, then those of its bases.
    declared_options: ClassVar[dict[str, Option[Any]]] = {}
    __signature__: ClassVar[Signature]
    _seed_name: ClassVar[str | None] = None
    #: Values derived from the options. Only a resolved scheme has this dict.
    _derived: dict[str, Any] | None = None

    as_weka = Flag("-as-weka", "Give Weka's results even where they are wrong.", rank=1)

    def __init_subclass__(cls) -> None:
        names: dict[str, None] = {}
        for base in cls.__mro__:
            for name, value in vars(base).items():
                if isinstance(value, Option):
                    # An option that a subclass redeclares keeps its position in the base.
                    names.pop(name, None)
                    names[name] = None
        options = [getattr(cls, name) for name in names]
        options = sorted((o for o in options if isinstance(o, Option)), key=lambda o: o.rank)
        cls.declared_options = {option.name: option for option in options}
        cls._seed_name = next((o.name for o in options if isinstance(o, Seed)), None)
        cls.__signature__ = Signature(
            [Parameter(o.name, Parameter.KEYWORD_ONLY, default=o.initial) for o in options]
        )

    def __init__(self, /, *options: str | Sequence[str], **params: Any) -> None:
        vars(self).update({name: option.initial for name, option in self.declared_options.items()})
        text = options[0] if options else ""
        is_text = isinstance(text, str | list | tuple) and all(isinstance(t, str) for t in text)
        if len(options) > 1 or not is_text:
            raise InputError(
                f"{self.name} takes one option string, or keywords, got {options!r:.200}"
            )
        if text:
            arguments = Arguments(split_options(text) if isinstance(text, str) else text)
            self.take_options(arguments)
            arguments.reject_remaining(self.name)
        self.set_params(**params)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.declared_options:
            vars(self).pop("_derived", None)
        super().__setattr__(name, value)

    def take_options(self, arguments: Arguments, skipped_flags: Collection[str] = ()) -> None:
        """Set the options that are among ``arguments``, and leave the other tokens there."""
        with _limit_nesting():
            for name, option in self.declared_options.items():
                if not option.flag or option.flag in skipped_flags:
                    continue
                if (value := option.read_value(arguments)) is not None:
                    setattr(self, name, value)

    @property
    def name(self) -> str:
        return type(self).__name__

    @property
    def full_name(self) -> str:
        return get_full_name(type(self))

    def resolve_options(self, as_weka: bool = False) -> Self:
        """Return a validated copy, with defaults filled in and members converted to schemes."""
        if self._derived is not None and (self.as_weka or not as_weka):
            return self
        as_weka = bool(as_weka or self.as_weka or os.environ.get("PYWEKA_AS_WEKA") == "1")
        values = {name: getattr(self, name) for name in self.declared_options}
        return type(self).__new__(type(self))._set_resolved(values, as_weka)

    def with_options(self, **values: Any) -> Self:
        """Return a resolved copy in which some options have other values."""
        scheme = self.resolve_options()
        return copy.copy(scheme)._set_resolved(values, scheme.as_weka)

    def _set_resolved(self, values: dict[str, Any], as_weka: bool) -> Self:
        with _limit_nesting():
            for name, value in values.items():
                option = self.declared_options[name]
                try:
                    vars(self)[name] = option.resolve_value(value, as_weka)
                except InputError as error:
                    if isinstance(option, SchemeOption):
                        raise
                    raise InputError(f"{self.name}: {error}") from None
        vars(self).update(as_weka=as_weka, _derived={})
        self.check_options()
        return self

    def _get_derived[T](self, key: str, compute: Callable[[Self], T]) -> T:
        scheme = self.resolve_options()
        derived = vars(scheme)["_derived"]
        if key not in derived:
            derived[key] = compute(scheme)
        return derived[key]  # type: ignore[no-any-return]

    def check_options(self) -> None:
        """Reject combinations of options that conflict. Called on a resolved scheme."""

    def get_unused_options(self) -> tuple[str, ...]:
        """Return the options that others disable, which the canonical string omits."""
        return ()

    def derive_capabilities(self) -> Capabilities:
        """Override this where options or members change ``capabilities``."""
        return self.capabilities

    def get_capabilities(self) -> Capabilities:
        """Return what the scheme accepts with its current options and members."""
        return self._get_derived(
            "capabilities",
            lambda s: replace(s.derive_capabilities(), seeded=s._seed_name is not None),
        )

    def reads_text(self) -> bool:
        """Return whether the scheme, or a member at any depth, uses the words of strings."""
        is_reader = self.get_capabilities().reads_text
        return is_reader or any(member.reads_text() for member in self.get_members())

    def get_seed(self) -> int | None:
        """Return the value of the ``Seed`` option, or None if it is absent or unset."""
        return getattr(self, self._seed_name) if self._seed_name else None

    def with_seed(self, seed: int, keep_explicit: bool = False) -> Self:
        """Return a copy with ``seed``, or the scheme itself if it has no ``Seed`` option.

        With ``keep_explicit``, a seed that the user chose stays, except under ``as_weka``.
        """
        if self._seed_name is None:
            return self
        option = self.declared_options[self._seed_name]
        if keep_explicit and not self.as_weka and self.get_seed() != option.default:
            return self
        return self.with_options(**{option.name: seed})

    def with_next_seed(self, random: JavaRandom, keep_explicit: bool = False) -> Self:
        """Call ``with_seed`` with the next integer of ``random``, which only a seeded scheme draws."""
        return self.with_seed(random.next_seed(), keep_explicit) if self._seed_name else self

    def get_members(self) -> list[Scheme]:
        """Return the resolved schemes directly inside this one."""
        scheme = self.resolve_options()
        return [
            member
            for name, option in self.declared_options.items()
            if isinstance(option, SchemeOption)
            for member in option.get_schemes(getattr(scheme, name))
        ]

    def walk_options(self) -> Iterator[tuple[Option[Any], Any]]:
        """Yield each option with its resolved value: the scheme's own, then its members'."""
        scheme = self.resolve_options()
        for name, option in self.declared_options.items():
            yield option, getattr(scheme, name)
        for member in scheme.get_members():
            yield from member.walk_options()

    def map_options(self, function: Callable[[Option[Any], Any], Any]) -> Self:
        """Return a resolved copy with ``function(option, value)`` as each value, at any depth."""
        scheme = self.resolve_options()
        values = {}
        for name, option in self.declared_options.items():
            value = getattr(scheme, name)
            if isinstance(option, SchemeOption):
                value = option.map_schemes(value, lambda member: member.map_options(function))
            if (value := function(option, value)) is not getattr(scheme, name):
                values[name] = value
        return scheme.with_options(**values) if values else scheme

    def get_input_files(self) -> list[str]:
        """Return the files that the scheme and its members read."""
        return [p for option, value in self.walk_options() for p in option.get_input_files(value)]

    def get_output_files(self) -> list[str]:
        """Return the files that the scheme and its members write."""
        return [v for option, v in self.walk_options() if isinstance(option, OutputPath) and v]

    def embed_input_files(self) -> Self:
        """Return a copy that carries the content of its input files, for a cluster's workers."""
        return self.map_options(lambda option, value: option.embed_input_files(value))

    def get_identity(self) -> tuple[str, ...]:
        """Return the key of the fit cache and the result store: the spec, then fingerprints."""
        return self._get_derived("identity", Scheme._compute_identity)

    def _compute_identity(self) -> tuple[str, ...]:
        scheme = self.map_options(lambda o, value: value if o.has_effect else o.default)
        fingerprints = [
            f for o, value in self.walk_options() for f in o.compute_fingerprints(value)
        ]
        return scheme.format_spec(inherits_as_weka=False), *fingerprints

    def format_tokens(self, inherits_as_weka: bool = False) -> list[str]:
        """Return the canonical options, without ``-as-weka`` if the enclosing scheme has it."""
        scheme = self.resolve_options()
        omitted = (*scheme.get_unused_options(), "as_weka" if inherits_as_weka else "")
        return [
            token
            for name, option in self.declared_options.items()
            if option.flag and name not in omitted
            for token in option.format_tokens(getattr(scheme, name), scheme.as_weka)
        ]

    @property
    def options(self) -> str:
        """The canonical option string, from which the constructor makes an equal scheme."""
        return join_options(self.format_tokens())

    def format_spec(self, inherits_as_weka: bool) -> str:
        return f"{self.full_name} {join_options(self.format_tokens(inherits_as_weka))}"

    @property
    def spec(self) -> str:
        """The full name and canonical options, as Weka prints them."""
        return self.format_spec(inherits_as_weka=True)

    def _get_members_by_path(self) -> dict[str, Any]:
        """Return the members by parameter path, with specs parsed so that they have parameters."""
        members: dict[str, Any] = {}
        for name, option in self.declared_options.items():
            if not isinstance(option, SchemeOption):
                continue
            value = getattr(self, name)
            if value is None:
                value = option.get_default(self.as_weka is True)
            if isinstance(option, Members) and isinstance(value, list | tuple):
                for index, item in enumerate(value):
                    members[f"{name}__{index}"] = _try_parse_spec(item, option)
            else:
                members[name] = _try_parse_spec(value, option)
        return members

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the options by keyword. Nested ones read ``classifier__k`` or ``classifiers__0__k``."""
        params = {name: getattr(self, name) for name in self.declared_options}
        if deep:
            for path, member in self._get_members_by_path().items():
                if hasattr(member, "get_params") and not isinstance(member, type):
                    params |= {f"{path}__{key}": v for key, v in member.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set options by the keywords of ``get_params``."""
        for key in sorted(params, key=lambda key: key.count("__")):
            if key in self.declared_options:
                setattr(self, key, params[key])
            else:
                self._set_nested_param(key, params[key])
        return self

    def _set_nested_param(self, key: str, value: Any) -> None:
        members = self._get_members_by_path()
        path = next((path for path in members if f"{key}__".startswith(f"{path}__")), None)
        if path is None or (key != path and not hasattr(members[path], "set_params")):
            hint = format_suggestion(key, self.declared_options)
            raise InputError(f"{self.name} has no parameter {key}{hint}")
        if key == path:
            members[path] = value
        else:
            members[path].set_params(**{key.removeprefix(f"{path}__"): value})
        name = path.partition("__")[0]
        items = [member for other, member in members.items() if other.startswith(f"{name}__")]
        setattr(self, name, items or members[name])

    def __repr__(self) -> str:
        changed = [
            f"{name}={text}"
            for name, option in self.declared_options.items()
            if (text := repr(getattr(self, name))) != repr(option.initial)
        ]
        return f"{self.name}({', '.join(changed)})"


def _try_parse_spec(value: Any, option: SchemeOption[Any]) -> Any:
    try:
        return as_scheme(value, option.kinds) if isinstance(value, str) else value
    except InputError:
        # scikit-learn expects invalid values to be reported by fit, not by get_params.
        return value
