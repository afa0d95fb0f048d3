"""Keeps the values of unused columns out of model files, and finds models that hold rows."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from pyweka_meta.core.model import ConstantModel, Model
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.validation import MAX_CATEGORY_COUNT
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.serialization.codec import iter_children, walk_stored
from pyweka_meta.serialization.stored import STORED_TYPES_BY_CLASS

_PROBE_ROW_COUNT = 256


def holds_training_rows(model: Model) -> bool:
    """Return whether ``model`` keeps training rows, as nearest neighbors and kernel machines do.

    A stored class that keeps rows other than as Instances has a true ``holds_training_rows``.
    """
    return any(
        len(part) if isinstance(part, Instances) else getattr(part, "holds_training_rows", False)
        for part in walk_stored(model)
    )


def _find_parts(value: Any) -> Iterator[Model | Instances]:
    """Yield the outermost models and data sets within a stored object."""
    for child in iter_children(value):
        if isinstance(child, Model | Instances):
            yield child
        elif not isinstance(child, Header | Attribute):
            yield from _find_parts(child)


def _get_names(header: Header) -> set[str]:
    return {attribute.name for attribute in header.features}


def _find_used_names(model: Model) -> set[str]:
    """Return the names of the features whose labels ``model`` needs."""
    header, parts = model.header, list(_find_parts(model))
    used = set().union(
        *(_find_used_names(p) if isinstance(p, Model) else _get_names(p.header) for p in parts)
    )
    transform = vars(model).get("transform")
    transform = transform if hasattr(transform, "find_used_features") else None
    indices = transform.find_used_features(header) if transform else model.find_used_features()
    if indices is not None:
        used |= {header.features[index].name for index in indices}
        if not transform:
            # Categories stay even if no node tests them, so that test files are checked.
            used |= {a.name for a in header.features if len(a.labels) <= MAX_CATEGORY_COUNT}
        return used
    is_ensemble = not transform and any(
        part.header.features == header.features and not isinstance(part, ConstantModel)
        for part in parts
    )
    return used if is_ensemble else _get_names(header)


def _ignores_label_indices(model: Model, names: set[str]) -> bool:
    """Return whether predictions stay equal when these features arrive as strings."""
    header = model.header
    random, shape = np.random.default_rng(0), (_PROBE_ROW_COUNT, len(header.features))
    numbers = random.normal(size=shape) * 10 ** random.uniform(-1, 4, shape)
    features = np.where([a.is_number for a in header.features], numbers, np.nan)
    features = np.where(header.arity, np.floor(random.random(shape) * header.arity), features)
    attributes = tuple(
        replace(a, kind="string", labels=a.labels[::-1]) if a.name in names else a
        for a in header.attributes
    )
    is_string = np.array([a.name in names for a in header.features])
    reversed_features = np.where(is_string, header.arity - 1 - features, features)
    with np.errstate(all="ignore"):
        try:
            # Copies, because a query can widen IBk's ranges for good.
            expected = deepcopy(model).predict(Instances.from_features(header, features))
        except InputError:
            # An external estimator may reject such rows. It declares what it uses.
            return True
        strings = Instances.from_features(replace(header, attributes=attributes), reversed_features)
        return np.array_equal(deepcopy(model).predict(strings), expected, equal_nan=True)


def make_redactor(model: Model) -> Callable[[Any], Any]:
    """Return the function that strips unneeded labels from the attributes of a model file.

    Strings never need theirs, since a query brings its own. An unused nominal attribute becomes
    a string attribute, which accepts any value.
    """
    unused = set()
    if type(model) in STORED_TYPES_BY_CLASS and "nominal" in model.header.kinds:
        unused = {a.name for a in model.header.features if a.is_nominal} - _find_used_names(model)
    if unused and not _ignores_label_indices(model, unused):
        unused = set()
    redacted = {a.name: a for a in model.header.features if a.name in unused}
    datasets = [part for part in walk_stored(model) if isinstance(part, Instances)]
    in_datasets = {a.name for data in datasets for a in data.attributes if not a.is_number}

    def redact_attribute(value: Any) -> Any:
        if not isinstance(value, Attribute) or not value.labels or value.name in in_datasets:
            return value
        if not value.is_nominal:
            return replace(value, labels=())
        return (
            replace(value, kind="string", labels=()) if redacted.get(value.name) == value else value
        )

    return redact_attribute
