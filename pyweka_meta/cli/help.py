"""Help texts, generated from the option declarations."""

import inspect
import textwrap

from pyweka_meta.core.scheme import Scheme

_INDENT = " " * 24


def get_summary(cls: type) -> str:
    """Return the first paragraph of a class's docstring, on one line."""
    return " ".join((inspect.getdoc(cls) or "").split("\n\n")[0].split())


def _format_options(scheme: Scheme, omitted_flags: list[str]) -> str:
    text = ""
    for option in scheme.declared_options.values():
        if option.flag and option.flag not in omitted_flags:
            usage = f"  {option.flag} {option.placeholder}".rstrip()
            text += (
                usage.ljust(len(_INDENT))
                if len(usage) < len(_INDENT) - 1
                else f"{usage}\n{_INDENT}"
            )
            lines = textwrap.wrap(option.format_help(), 75, break_on_hyphens=False)
            text += f"\n{_INDENT}".join(lines) + "\n"
    return text


def format_help(scheme: Scheme, command: Scheme) -> str:
    text = f"{scheme.full_name}\n\n{textwrap.fill(get_summary(type(scheme)), 99)}\n\n"
    text += f"Options of {scheme.name}:\n{_format_options(scheme, [])}"
    if command is not scheme:
        scheme_flags = [option.flag for option in scheme.declared_options.values()]
        text += f"\nGeneral options:\n{_format_options(command, scheme_flags)}"
    return text
