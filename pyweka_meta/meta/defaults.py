"""Option values that depend on the kind of class, or that an enclosing scheme supplies."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from pyweka_meta.core.member_options import SchemeOption
from pyweka_meta.core.registry import Kinds, as_scheme
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.metrics.base import Metric, MetricOption


@cache
def _format_canonical_spec(spec: str, kinds: Kinds) -> str:
    scheme: Scheme = as_scheme(spec, kinds)
    return scheme.spec


def has_default_members(scheme: Scheme, name: str) -> bool:
    """Return whether a resolved scheme's member option ``name`` equals its default.

    The values are compared, because an option string spells out the defaults.
    """
    option = scheme.declared_options[name]
    assert isinstance(option, SchemeOption)
    members = option.get_schemes(getattr(scheme, name))
    default = option.get_default(scheme.as_weka)
    specs = [default] if isinstance(default, str) else default
    return len(members) == len(specs) and all(
        member.spec == _format_canonical_spec(spec, option.kinds)
        for member, spec in zip(members, specs, strict=True)
    )


def replace_default_members[S: Scheme](scheme: S, replacements: Mapping[str, Any]) -> S:
    """Return ``scheme`` with ``replacements`` for those member options that have their default.

    Weka's own default, which ``as_weka`` selects, is never replaced.
    """
    values = {
        name: value
        for name, value in replacements.items()
        if not (scheme.as_weka and scheme.declared_options[name].weka_default)
        and has_default_members(scheme, name)
    }
    return scheme.with_options(**values) if values else scheme


def find_metric_option(scheme: Scheme) -> MetricOption | None:
    """Return the option by which ``scheme`` takes a metric, if it has one."""
    options = scheme.declared_options.values()
    return next((option for option in options if isinstance(option, MetricOption)), None)


def with_default_metric[S: Scheme](scheme: S, metric: Metric | None) -> S:
    """Return ``scheme`` with ``metric``, unless it takes no metric or has been given one."""
    option = None if metric is None else find_metric_option(scheme)
    if option is None or getattr(scheme, option.name) is not None:
        return scheme
    return scheme.with_options(**{option.name: metric})
