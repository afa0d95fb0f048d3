"""Matches new rows to the header that a model was trained on, by name."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sparse_matrix import assign_columns, copy_column
from pyweka_meta.runtime.errors import InputError, format_suggestion
lazy from pyweka_meta.data.labels import make_value_key


def parse_label_number(text: str) -> float | None:
    """Return the number that a label spells, with true as 1 and false as 0; or else None."""
    try:
        return float({"false": 0, "true": 1}.get(text.lower(), text))
    except ValueError:
        return None


@lru_cache(16)
def _index_by_value(labels: tuple[str, ...]) -> dict[Hashable, float]:
    """Map each label's key to its index, or to NaN if the labels tell its spellings apart."""
    indices: dict[Hashable, float] = {}
    for index, key in enumerate(map(make_value_key(labels), labels)):
        indices[key] = np.nan if key in indices else index
    return indices


def find_label_indices(texts: Sequence[str], labels: Sequence[str]) -> Floats:
    """Return each text's index among the labels, or NaN; and one more NaN for index -1.

    Failing an exact match, ``Yes`` is ``yes``, and ``1.0``, ``01`` and ``TRUE`` are ``1``.
    """
    indices: dict[str, float] = {label: index for index, label in enumerate(labels)}
    if unknown := [text for text in texts if text not in indices]:
        by_value, compute_key = _index_by_value(tuple(labels)), make_value_key(labels)
        indices |= {text: by_value.get(compute_key(text), np.nan) for text in unknown}
    return np.array([*map(indices.get, texts), np.nan])


def has_same_encoding(given: Attribute, expected: Attribute) -> bool:
    """Return whether every value of ``given`` means the same as a value of ``expected``."""
    return (given.is_number and expected.is_number) or given == expected


def align_column(
    given: Attribute, column: Floats, expected: Attribute
) -> tuple[Floats, str | None]:
    """Return ``column`` as values of ``expected``, and the first label that it does not have."""
    if has_same_encoding(given, expected) or np.isnan(column).all():
        return column, None
    if expected.kind == "numeric" and given.labels == ("False", "True"):
        return column, None
    if expected.is_number:
        raise InputError(
            f"attribute {expected.name} is {given.kind}, but was {expected.kind} in training"
        )
    is_known = ~np.isnan(column)
    if given.is_number:
        distinct = np.unique(column[is_known])
        texts = tuple(given.format_value(value, None) for value in distinct)
        codes = np.where(is_known, np.searchsorted(distinct, column), -1)
    else:
        texts, codes = given.labels, np.fmax(column, -1).astype(int)
    values = find_label_indices(texts, expected.labels)[codes]
    unseen_rows = np.flatnonzero(is_known & np.isnan(values))
    return values, texts[codes[unseen_rows[0]]] if len(unseen_rows) else None


def replace_string_labels(given: Attribute, expected: Attribute) -> Attribute:
    """Return ``expected``, with the texts of ``given`` if it is not limited to known labels."""
    if expected.kind in ("string", "relational") and not given.is_number:
        return replace(expected, labels=given.labels)
    return expected


def find_columns_by_name(names: Sequence[str], expected: Sequence[Attribute]) -> list[int]:
    """Return the index in ``names`` of each expected attribute, or raise if one is absent."""
    indices = {name: index for index, name in enumerate(names)}
    for attribute in expected:
        if attribute.name not in indices:
            unmatched = indices.keys() - {a.name for a in expected}
            hint = format_suggestion(attribute.name, unmatched).replace("did you mean", "is it")
            raise InputError(f"the training attribute {attribute.name} is absent{hint}")
    return [indices[attribute.name] for attribute in expected]


def align_instances(data: Instances, header: Header) -> Instances:
    """Return the features of ``header``, for prediction. An unseen label becomes missing."""
    if data.header.features == header.features and data.header.class_index is not None:
        return data
    indices = find_columns_by_name(data.header.names, header.features)
    features, adopted, converted = data.compact_values.take(indices, 1), {}, {}
    for target, (index, expected) in enumerate(zip(indices, header.features, strict=True)):
        given = data.attributes[index]
        adopted[expected.name] = expected = replace_string_labels(given, expected)
        if not has_same_encoding(given, expected):
            converted[target] = align_column(given, copy_column(features, target), expected)[0]
    if header.kinds & {"string", "relational"}:
        attributes = tuple(adopted.get(a.name, a) for a in header.attributes)
        header = replace(header, attributes=attributes)
    return Instances.from_features(header, assign_columns(features, converted))
