"""Helpers for the tests of readers and writers."""

import numpy as np

from pyweka_meta.io.arff.reader import read_rows

from support.paths import ROOT

INPUTS = ROOT / "tests" / "inputs"


def decode_value(attribute, value):
    if np.isnan(value):
        return None
    if attribute.kind == "relational":
        return read_rows(
            attribute.children, attribute.labels[int(value)].encode(), 0, ""
        ).values.tolist()
    return value if attribute.is_number else attribute.labels[int(value)]


def list_rows(data):
    return [
        list(map(decode_value, data.attributes, row, strict=False)) for row in data.values.tolist()
    ]
