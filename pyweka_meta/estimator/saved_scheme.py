"""The stored form of a scheme's options, including those that an option string cannot express."""

from typing import Any

from pyweka_meta.core.member_options import Members, SchemeOption
from pyweka_meta.core.option_parser import Arguments
from pyweka_meta.core.options import Option
from pyweka_meta.core.registry import REGISTERED_CLASSES, as_scheme, find_entry
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.serialization.attachments import Attachment
from pyweka_meta.serialization.stored import require_valid, stored
from pyweka_meta.serialization.trust import (
    get_qualified_name,
    import_definition,
    record_untrusted_name,
    require_trust,
)
lazy from pyweka_meta.serialization.external import SerializedEstimator


def _is_plain(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float)


def _is_round_trip(option: Option[Any], tokens: list[str], value: Any, as_weka: bool) -> bool:
    """Return whether ``tokens`` give ``value`` again."""
    try:
        parsed = option.read_value(Arguments(tokens))
        parsed = option.resolve_value(option.initial if parsed is None else parsed, as_weka)
    except InputError:
        return False
    if _is_plain(value):
        return bool(parsed == value)
    if option.format_tokens(parsed, as_weka) != tokens:
        return False
    return option.compute_fingerprints(parsed) == option.compute_fingerprints(value)


@stored("SavedOption")
class SavedOption:
    """One option, as command-line tokens if they express it, and otherwise as a value."""

    #: The option's keyword. Flags would not do: two options may share one.
    key: str
    tokens: tuple[str, ...] = ()
    value: Any = None
    members: tuple[SavedScheme, ...] = ()

    @classmethod
    def from_value(cls, option: Option[Any], value: Any, as_weka: bool) -> SavedOption:
        key = option.name
        if isinstance(option, SchemeOption):
            return cls(key, members=tuple(map(SavedScheme.from_scheme, option.get_schemes(value))))
        tokens = option.format_tokens(value, as_weka) if option.flag else []
        if option.flag and _is_round_trip(option, tokens, value, as_weka):
            return cls(key, tokens=tuple(tokens))
        return cls(key, value=value if _is_plain(value) else SerializedEstimator(value))

    def get_value(self) -> Any:
        return self.value if _is_plain(self.value) else self.value.estimator

    def restore_value(self, option: Option[Any]) -> Any:
        if self.members:
            members = [member.restore_object() for member in self.members]
            return members if isinstance(option, Members) else members[0]
        return option.read_value(Arguments(self.tokens)) if self.tokens else self.get_value()


@stored("SavedScheme")
class SavedScheme(Attachment):
    """An unfitted scheme."""

    kind: str
    #: The registered name, or ``module.Class`` if ``is_registered`` is false. It is empty for the
    #: adapter of an external estimator.
    name: str
    is_registered: bool
    options: tuple[SavedOption, ...]

    @classmethod
    def from_scheme(cls, scheme: Scheme) -> SavedScheme:
        scheme = scheme.resolve_options()
        is_registered = REGISTERED_CLASSES.get(scheme.full_name) is type(scheme)
        name = scheme.full_name if is_registered else get_qualified_name(type(scheme))
        if name.startswith("pyweka_meta.learners.external."):
            name = ""
        elif not is_registered:
            record_untrusted_name(name)
        options = [
            SavedOption.from_value(option, getattr(scheme, keyword), scheme.as_weka)
            for keyword, option in scheme.declared_options.items()
        ]
        given = [o for o in options if o.tokens or o.members or o.value is not None]
        return cls(scheme.kind, name, is_registered, tuple(given))

    def _create_scheme(self) -> Any:
        if self.is_registered:
            return find_entry(self.name, (self.kind,)).load_class()()
        if not self.name:
            return as_scheme(next(o for o in self.options if o.key == "estimator").get_value())
        require_trust([self.name])
        cls = import_definition(self.name)
        require_valid(issubclass(cls, Scheme), f"{self.name} is not a scheme")
        return cls()

    def restore_object(self) -> Any:
        scheme = self._create_scheme()
        options = scheme.declared_options
        for saved in self.options:
            if saved.key not in options:
                raise InputError(f"{scheme.name} has no option {saved.key} in this version")
            setattr(scheme, saved.key, saved.restore_value(options[saved.key]))
        return scheme
