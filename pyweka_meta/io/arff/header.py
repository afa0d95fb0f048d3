"""Reads the declarations of an ARFF file."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from pyweka_meta.data.attribute import Attribute
from pyweka_meta.formatting.quoting import unescape_text
from pyweka_meta.runtime.errors import InputError, format_suggestion
lazy from pyweka_meta.formatting.dates import DEFAULT_PATTERN, compile_date_pattern

_TOKEN = re.compile(
    r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{}]|[^\x00-\x20,{}%]+""", re.DOTALL
)
_TYPES = ("numeric", "real", "integer", "string", "date", "relational")
_MAX_RELATIONAL_DEPTH = 8


class Declarations(NamedTuple):
    relation: str
    attributes: tuple[Attribute, ...]
    #: The class, where KEEL's ``@outputs`` names one.
    class_name: str | None
    #: The byte offset and the line number of the line after ``@data``.
    data_offset: int
    data_line: int


def unquote_token(token: str) -> str:
    if token[0] not in "'\"":
        return token
    if len(token) < 2 or token[-1] != token[0]:
        raise ValueError("a quote is not closed")
    return unescape_text(token[1:-1]) if "\\" in token else token[1:-1]


def parse_weight(text: str) -> float:
    try:
        weight = float(text)
    except ValueError:
        weight = math.nan
    if not 0 <= weight < 1e100:
        raise ValueError(f"the weight {text} is not a number from 0 to 1e100")
    return weight


class _HeaderParser:
    def __init__(self, text: bytes) -> None:
        self.text, self.offset, self.line = text, 0, 0
        self.relation = "data"
        self.class_name: str | None = None
        self.token_lines = self._iter_token_lines()

    def _iter_token_lines(self) -> Iterator[list[str]]:
        while self.offset < len(self.text):
            end = self.text.find(b"\n", self.offset) + 1 or len(self.text)
            line = self.text[self.offset : end].decode().strip()
            self.offset, self.line = end, self.line + 1
            if "\0" in line:
                raise ValueError("there is a zero byte; save the file as UTF-8")
            if tokens := [token for token in _TOKEN.findall(line) if token[0] != "%"]:
                yield tokens

    def parse_attributes(self, depth: int = 0) -> tuple[Attribute, ...]:
        """Parse up to ``@data``, or inside a relational attribute up to ``@end``."""
        attributes: dict[str, Attribute] = {}
        for keyword, *arguments in self.token_lines:
            keyword = keyword.lower()
            if keyword == ("@end" if depth else "@data"):
                if not attributes:
                    raise ValueError(f"no @attribute comes before {keyword}")
                if arguments and not depth:
                    raise ValueError("the first row must start on the line after @data")
                return tuple(attributes.values())
            if keyword == "@attribute":
                if len(arguments) < 2:
                    raise ValueError("@attribute needs a name and a type")
                if (name := unquote_token(arguments[0])) in attributes:
                    raise ValueError(f"the attribute name {name} is used twice")
                attributes[name] = self.parse_attribute(name, arguments[1:], depth)
            elif keyword == "@relation":
                self.relation = " ".join(map(unquote_token, arguments))
            elif keyword in ("@output", "@outputs"):
                self.class_name = unquote_token(arguments[0]) if len(arguments) == 1 else None
            elif not keyword.startswith("@"):
                raise ValueError(
                    "rows start without an @data line"
                    if attributes
                    else "expected @relation or @attribute; a CSV file needs a name ending in .csv"
                )
            elif keyword not in ("@input", "@inputs"):
                hint = format_suggestion(keyword, ("@relation", "@attribute", "@data"))
                raise ValueError(f"{keyword[:40]} is not expected here{hint}")
        raise ValueError(
            "the file ends without an @data line" if self.text.strip() else "it is empty"
        )

    def parse_attribute(self, name: str, tokens: list[str], depth: int) -> Attribute:
        weight = 1.0
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
            weight, tokens = parse_weight(tokens[-2]), tokens[:-3]
        if tokens[0] == "{":
            return Attribute(name, "nominal", self.parse_labels(name, tokens[1:]), weight=weight)
        kind = re.split(r"[\[(]", tokens[0].lower())[0]
        if kind not in _TYPES:
            hint = format_suggestion(kind, _TYPES) or "; quote a name that holds spaces"
            raise ValueError(f"{tokens[0]} is not an attribute type{hint}")
        if kind == "date":
            pattern = " ".join(map(unquote_token, tokens[1:])) or DEFAULT_PATTERN
            compile_date_pattern(pattern)
            return Attribute(name, "date", date_format=pattern, weight=weight)
        if kind == "relational":
            if depth == _MAX_RELATIONAL_DEPTH:
                raise ValueError(f"relational attributes are nested more than {depth} deep")
            children = self.parse_attributes(depth + 1)
            return Attribute(name, "relational", weight=weight, children=children)
        return Attribute(name, "string" if kind == "string" else "numeric", weight=weight)

    def parse_labels(self, name: str, tokens: list[str]) -> tuple[str, ...]:
        first_line, line_tokens = self.line, tokens
        while "}" not in line_tokens:
            line_tokens = next(self.token_lines, ["@"])
            if line_tokens[0].startswith("@"):
                self.line = first_line
                raise ValueError(f"the labels of {name} have no closing brace")
            tokens += line_tokens
        if tokens.index("}") != len(tokens) - 1 or "{" in tokens:
            raise ValueError(f"there is a stray brace or more text after the labels of {name}")
        labels: dict[str, None] = {}
        for label in map(unquote_token, tokens[:-1]):
            if label in labels:
                raise ValueError(f"the label {label} is declared twice for {name}")
            labels[label] = None
        return tuple(labels)


def read_declarations(text: bytes, source: str) -> Declarations:
    """Parse the header at the start of ``text``. ``source`` names the file in messages."""
    parser = _HeaderParser(text)
    try:
        attributes = parser.parse_attributes()
    except ValueError as error:
        raise InputError(f"{source}, line {max(parser.line, 1)}: {error}") from None
    return Declarations(
        parser.relation, attributes, parser.class_name, parser.offset, parser.line + 1
    )
