"""Parses the arguments of the verbs that have ordinary flags, such as ``predict``."""

import re
from typing import Any

from docopt import DocoptExit, docopt

from pyweka_meta.runtime.errors import InputError, format_suggestion


def parse_usage(usage: str, argv: list[str], short_flag_hint: str = "") -> dict[str, Any]:
    """Parse ``argv``, which starts with the verb, by a docopt ``usage`` text.

    A long flag may also have one hyphen, as in Weka's commands. ``short_flag_hint`` is appended to
    the message about an unknown flag with one hyphen.
    """
    verb, flags = argv[0], re.findall(r"^  (?:-h )?(--?[\w-]+)", usage, re.MULTILINE)
    argv = [
        f"-{token}" if f"-{token}" in flags and token.startswith("-") else token for token in argv
    ]
    try:
        options: dict[str, Any] = docopt(usage, argv, default_help=False)
    except DocoptExit as error:
        for token in argv:
            if re.match(r"--?[a-zA-Z]", token) and token.partition("=")[0] not in flags:
                hint = format_suggestion(token, flags) if token[1] == "-" else short_flag_hint
                raise InputError(f"{verb} has no option {token}{hint}") from None
        cause = str(error).partition("\n")[0]
        if "argument" not in cause or "unmatched" in cause:
            pattern = usage.partition("Usage:")[2].strip().partition("\n")[0]
            cause = f"the arguments do not match `{pattern}`"
        raise InputError(f"{verb}: {cause}; see {verb} -h") from None
    for flag, value in options.items():
        if value == "":
            raise InputError(f"{verb}: the value of {flag} is empty")
    return options
