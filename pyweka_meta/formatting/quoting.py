"""Backslash escapes and quotes, as in ARFF files and option strings."""

import re

_ESCAPES = {
    "\\": "\\\\",
    "'": "\\'",
    '"': '\\"',
    "%": "\\%",
    "\t": "\\t",
    "\n": "\\n",
    "\r": "\\r",
    "\x1e": "\\u001E",
}
_TRANSLATION = str.maketrans(_ESCAPES)
_PLAIN = {written: plain for plain, written in _ESCAPES.items()}
_ESCAPE = re.compile(r"""\\(?:[\\'"%tnr]|u001E)""")
_NEEDS_QUOTES = re.compile(r"""[\x00-\x20,{}\\'"%]""")


def escape_text(text: str) -> str:
    return text.translate(_TRANSLATION)


def unescape_text(text: str) -> str:
    return _ESCAPE.sub(lambda match: _PLAIN[match[0]], text)


def quote_token(text: str) -> str:
    """The text as one ARFF token."""
    return f"'{escape_text(text)}'" if text in ("", "?") or _NEEDS_QUOTES.search(text) else text
