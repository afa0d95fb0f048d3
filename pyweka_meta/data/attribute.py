"""A column's name and type."""

import math
from dataclasses import dataclass, field
from typing import Literal

from pyweka_meta.formatting.numbers import format_fixed
from pyweka_meta.formatting.quoting import quote_token
from pyweka_meta.serialization.stored import register_stored_type, require_valid
lazy from pyweka_meta.formatting.dates import format_date

Kind = Literal["numeric", "nominal", "date", "string", "relational"]


@dataclass(frozen=True)
class Attribute:
    """One column.

    Every value is held as a double, and NaN is missing. A date is milliseconds since 1970 in
    UTC. A nominal, string or relational value is an index into ``labels``; for a relational
    attribute those are the ARFF texts of its bags, whose columns are ``children``.
    """

    name: str
    kind: Kind = "numeric"
    labels: tuple[str, ...] = ()
    date_format: str = ""
    weight: float = 1.0
    children: tuple[Attribute, ...] = ()
    #: "." or "," if a CSV file showed it, so that test files are read alike.
    decimal_mark: str = field(default="", compare=False, repr=False)

    @property
    def is_nominal(self) -> bool:
        return self.kind == "nominal"

    @property
    def is_number(self) -> bool:
        return self.kind in ("numeric", "date")

    def format_value(self, value: float, decimals: int | None = 6) -> str:
        """A known value without quotes. ``decimals=None`` keeps every digit."""
        if self.kind == "date":
            return format_date(value, self.date_format)
        if self.kind != "numeric":
            return self.labels[int(value)]
        if decimals is None and math.isfinite(value):
            return repr(float(value)).removesuffix(".0")
        return format_fixed(value, decimals or 0)

    def format_token(self, value: float, decimals: int | None = 6) -> str:
        """A value as an ARFF token."""
        if math.isnan(value):
            return "?"
        text = self.format_value(value, decimals)
        return text if self.kind == "numeric" else quote_token(text)

    def validate_fields(self) -> None:
        require_valid(
            all(isinstance(text, str) for text in (self.name, *self.labels)), "bad attribute"
        )
        require_valid(self.decimal_mark in ("", ".", ","), "bad decimal mark")


_STORED_FIELDS = ("name", "kind", "labels", "date_format", "weight", "children", "decimal_mark")
register_stored_type("Attribute", Attribute, {name: name for name in _STORED_FIELDS})
