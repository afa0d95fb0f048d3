"""Finds schemes by name, and imports a scheme's module only when the scheme is used.

A scheme registers where it is defined. ``scheme_index`` lists this package's registrations, so
that a lookup imports nothing else. Other packages name their modules in the entry point group
``pyweka_meta.schemes``, which is read when a name is not in the index.
"""

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple
lazy from importlib.metadata import entry_points

from pyweka_meta.core.option_parser import split_options
from pyweka_meta.core.scheme_index import SCHEMES, STORED_MODULES
from pyweka_meta.runtime.errors import InputError, format_suggestion
lazy from pyweka_meta.core.unsupported_classes import describe_unsupported_class
lazy from pyweka_meta.serialization.stored import STORED_TYPES, StoredType, is_redefinition

type Kinds = tuple[str, ...]

#: Weka calls every learner a classifier, whatever its target.
LEARNERS: Kinds = ("classifier",)
ENTRY_POINT_GROUP = "pyweka_meta.schemes"
_EXTERNAL_ADAPTER = "pyweka_meta.learners.external.adapter"
#: Short names that stand for one of several Weka classes.
_DEFAULT_FULL_NAMES = {
    "NominalToBinary": "weka.filters.unsupervised.attribute.NominalToBinary",
    "PrincipalComponents": "weka.filters.unsupervised.attribute.PrincipalComponents",
    "Resample": "weka.filters.supervised.instance.Resample",
}


class Entry(NamedTuple):
    """A registered scheme, which may not have been imported yet."""

    kind: str
    full_name: str
    module: str
    class_name: str

    @property
    def name(self) -> str:
        return self.full_name.rpartition(".")[2]

    def load_class(self) -> Any:
        if self.full_name not in REGISTERED_CLASSES:
            import_module(self.module)
        return REGISTERED_CLASSES[self.full_name]


#: The schemes whose modules have been imported, by full name.
REGISTERED_CLASSES: dict[str, Any] = {}
_full_names: dict[type, str] = {}
_entries = {row[1]: Entry(*row) for row in SCHEMES}


def register_scheme[C: type](full_name: str) -> Callable[[C], C]:
    """Return a class decorator that makes a scheme available by name.

    Parameters
    ----------
    full_name : str
        Weka's class name, or ``package.Name``. Its last component is the short name.
    """

    def register(cls: C) -> C:
        entry = Entry(cls.kind, full_name, cls.__module__, cls.__name__)  # type: ignore[attr-defined]
        previous = REGISTERED_CLASSES.get(full_name)
        is_duplicate = previous is not None and not is_redefinition(previous, cls)
        if is_duplicate or _entries.get(full_name, entry) != entry:
            raise TypeError(f"scheme name {full_name!r} is taken by {_entries[full_name].module}")
        _entries[full_name] = entry
        REGISTERED_CLASSES[full_name] = cls
        _full_names[cls] = full_name
        return cls

    return register


@cache
def _import_plugins() -> None:
    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        try:
            entry_point.load()
        except Exception as error:
            raise InputError(f"cannot import the plugin {entry_point.value}: {error!r}") from error


def get_entries(include_plugins: bool = True) -> list[Entry]:
    """Return every registered scheme, or only those that this package defines."""
    if not include_plugins:
        return [entry for entry in _entries.values() if entry.module.startswith("pyweka_meta.")]
    _import_plugins()
    return list(_entries.values())


def get_full_name(cls: type) -> str:
    return _full_names.get(cls) or f"{cls.__module__}.{cls.__name__}"


def find_stored_type(name: str) -> StoredType:
    """Return the stored class with this name in model files, or raise KeyError."""
    if name in STORED_MODULES:
        import_module(STORED_MODULES[name])
    elif name not in STORED_TYPES:
        _import_plugins()
    return STORED_TYPES[name]


def _match_entries(name: str, kinds: Kinds, include_plugins: bool) -> list[Entry]:
    entries = [entry for entry in get_entries(include_plugins) if entry.kind in kinds]
    suffix = "." + name.removeprefix(".")
    matches = [entry for entry in entries if f".{entry.full_name}".endswith(suffix)]
    if (
        not matches
        and "classifier" in kinds
        and name.startswith(("weka.classifiers.", "pyweka_meta."))
    ):
        # Weka has moved its classifiers between packages, as in weka.classifiers.j48.J48.
        matches = [entry for entry in entries if entry.name == name.rpartition(".")[2]]
    return [e for e in matches if e.full_name == _DEFAULT_FULL_NAMES.get(name)] or matches


def _try_find_entry(name: str, kinds: Kinds) -> Entry | None:
    matches = _match_entries(name, kinds, False) or _match_entries(name, kinds, True)
    if len(matches) > 1:
        raise InputError(f"{name} could be {' or '.join(entry.full_name for entry in matches)}")
    return matches[0] if matches else None


def find_entry(name: str, kinds: Kinds) -> Entry:
    """Return the scheme with this full name, short name, or last components of a full name."""
    if entry := _try_find_entry(name, kinds):
        return entry
    short_name = name.rpartition(".")[2]
    for entry in get_entries():
        if name in (entry.name, entry.full_name) and entry.kind not in kinds:
            raise InputError(
                f"{name} is of the kind {entry.kind!r}, but {kinds[0]!r} is needed here"
            )
    names = [entry.name for entry in get_entries() if entry.kind in kinds]
    if description := describe_unsupported_class(name, names):
        raise InputError(description)
    hint = format_suggestion(short_name, names) or "; see `pyweka-meta list`"
    raise InputError(f"there is no {kinds[0]} named {name}{hint}")


def _is_importable_path(name: str) -> bool:
    package, dot, _ = name.partition(".")
    if not dot or not package.isidentifier() or package in ("weka", "pyweka_meta", "__main__"):
        return False
    return find_spec(package) is not None


def make_scheme(name: str, tokens: Sequence[str], kinds: Kinds) -> Any:
    """Create a scheme from its name and option tokens. ``package.Class`` names an external one."""
    if _is_importable_path(name) and not _try_find_entry(name, kinds):
        return import_module(_EXTERNAL_ADAPTER).make_external_scheme(name, tokens, kinds)
    return find_entry(name, kinds).load_class()(tokens)


def as_scheme(value: Any, kinds: Kinds = LEARNERS) -> Any:
    """Convert a spec such as ``"J48 -C 0.1"``, or an external estimator, to a scheme."""
    if isinstance(value, str):
        if not (tokens := split_options(value)):
            raise InputError(f"the name of a {kinds[0]} is missing")
        return make_scheme(tokens[0], tokens[1:], kinds)
    if not isinstance(value, type):
        if getattr(type(value), "kind", None) in kinds:
            return value
        if "classifier" in kinds and hasattr(value, "fit") and hasattr(value, "predict"):
            return import_module(_EXTERNAL_ADAPTER).ExternalEstimator(estimator=value)
    raise InputError(f"{value!r} is not a {kinds[0]}")
