"""The keys of a result store. They are a file format: released stores must keep matching them."""

import ast
import hashlib
import re
from collections.abc import Iterable

import numpy as np

from pyweka_meta.core.registry import as_scheme
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.splitting import Fold
from pyweka_meta.runtime.errors import InputError
lazy from pyweka_meta.runtime.fingerprint import compute_code_fingerprint

#: Increment this whenever a change alters the results of a released scheme.
RESULTS_REVISION = 1
#: Marks the keys of schemes that depend on a file or on external code. Releases before 0.3 wrote
#: no marker. Their rows for such schemes may be wrong, so they match no key.
_EXTERNAL_REVISION = "external 1"


def _format_tuple(items: list[str]) -> str:
    return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"


def _format_attributes(attributes: Iterable[Attribute]) -> str:
    return _format_tuple(
        [
            f"Attribute(name={attribute.name!r}, kind={attribute.kind!r}, "
            f"labels={attribute.labels!r}, date_format={attribute.date_format!r}, "
            f"weight={attribute.weight!r}, children={_format_attributes(attribute.children)})"
            for attribute in attributes
        ]
    )


def compute_data_key(
    data: Instances, positive_index: int, custom_folds: Iterable[Fold] = ()
) -> str:
    """Return the key of everything but the scheme and the fold's number that a result depends on.

    Parameters
    ----------
    data : Instances
        A data set with a table of its own.
    positive_index : int
        The class of the Experimenter's one-against-the-rest columns.
    custom_folds : iterable of Fold
        The folds, unless they follow from the data, the fold count and the run.
    """
    header = f"({_format_attributes(data.attributes)}, {data.header.class_index})"
    digest = hashlib.sha256(header.encode())
    for buffer in data.table.iter_key_buffers():
        digest.update(buffer)
    for array in (data.y, data.weights):
        digest.update(np.ascontiguousarray(array, "<f8").reshape(-1).data)
    named_indices = [("groups", data.groups), ("times", data.times)]
    for fold in custom_folds:
        named_indices += [("train", fold.train), ("test", fold.test)]
    for name, indices in named_indices:
        if indices is not None:
            digest.update(f"{name} {len(indices)}".encode())
            digest.update(np.ascontiguousarray(indices, "<i4").data)
    return f"{digest.hexdigest()}:{positive_index}"


def _compute_plugin_fingerprints(scheme: Scheme) -> list[str]:
    """Return a digest of each scheme class, at any depth, that this package does not define."""
    is_builtin = type(scheme).__module__.partition(".")[0] == "pyweka_meta"
    fingerprints = [] if is_builtin else [compute_code_fingerprint(type(scheme))]
    for member in scheme.get_members():
        fingerprints += _compute_plugin_fingerprints(member)
    return fingerprints


def compute_scheme_key(scheme: Scheme, source_types: str = "") -> str:
    """Return the key of a learner or a metric.

    ``source_types`` describes the caller's own frame, which only external code can see.
    """
    spec, *fingerprints = scheme.get_identity()
    if fingerprints := fingerprints + _compute_plugin_fingerprints(scheme):
        fingerprints += [source_types, _EXTERNAL_REVISION]
    return repr([RESULTS_REVISION, spec, *fingerprints])


def _sort_tokens(key: str) -> list[str]:
    return sorted(re.findall(r"""[^\s"'\\\]]+""", key))


def is_reordered_key(stored_key: str, key: str) -> bool:
    """Return whether ``stored_key`` is ``key`` with the option order of release 0.1."""
    # Comparing tokens first ensures that no class is imported merely because a store names it.
    if _sort_tokens(stored_key) != _sort_tokens(key):
        return False
    try:
        revision, spec = ast.literal_eval(stored_key)
        return repr([revision, as_scheme(spec).format_spec(inherits_as_weka=False)]) == key
    except InputError, ValueError, SyntaxError:
        return False
