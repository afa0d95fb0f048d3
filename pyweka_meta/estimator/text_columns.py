"""Parses a frame's text column that was numbers or dates in training, as a CSV reader would."""

import math

import numpy as np

from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.io.csv.numbers import is_null_text, parse_number
from pyweka_meta.runtime.errors import InputError
lazy from pyweka_meta.io.csv.dates import parse_date_cell


def _parse_cell(text: str, expected: Attribute) -> float:
    if is_null_text(text):
        return math.nan
    if expected.kind == "date":
        return parse_date_cell(text, expected.date_format)
    if (value := parse_number(text, expected.decimal_mark or ".")) is None:
        raise ValueError(f"{text} is not a number")
    return value


def parse_text_column(given: Attribute, column: Floats, expected: Attribute) -> Floats:
    """Return the values of the numeric or date attribute ``expected`` that the labels spell."""
    is_known = ~np.isnan(column)
    codes, inverse = np.unique(column[is_known].astype(int), return_inverse=True)
    try:
        parsed = [_parse_cell(given.labels[code].strip(), expected) for code in codes.tolist()]
    except ValueError as error:
        raise InputError(
            f"attribute {expected.name} is {given.kind}, but was {expected.kind} in training: {error}"
        ) from None
    values = np.full(len(column), np.nan)
    values[is_known] = np.array(parsed, float)[inverse]
    return values
