"""Stores objects of other libraries through skops, which builds only trusted types."""

import copy
import re
import zipfile
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import skops.io

from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.fingerprint import get_library_version, get_package_name
from pyweka_meta.serialization.attachments import Attachment, make_attachment
from pyweka_meta.serialization.object_graph import get_children, walk_objects
from pyweka_meta.serialization.stored import register_stored_type, require_valid
from pyweka_meta.serialization.trust import (
    get_load_context,
    is_trusted_by_default,
    record_untrusted_name,
    require_trust,
)

#: In the archive, ``{_PLACEHOLDER_KEY: index}`` stands for an attachment.
_PLACEHOLDER_KEY = "pyweka_meta attachment"
_SKLEARN_VERSION = re.compile(r'"_sklearn_version": \{.*?"content": "\\"([^"\\]+)', re.DOTALL)


def _import_skops() -> Any:
    try:
        return skops.io
    except ImportError:
        raise InputError(
            "saving or loading an external estimator needs: pip install skops"
        ) from None


def _check_nodes(
    left: np.ndarray, right: np.ndarray, features: np.ndarray, is_split: np.ndarray, width: int
) -> None:
    splits = np.flatnonzero(is_split)
    for children in (left[is_split], right[is_split]):
        is_valid = np.all((children > splits) & (children < len(is_split)))
        require_valid(is_valid, "a scikit-learn tree has an invalid child index")
    require_valid(len(is_split), "a scikit-learn tree has no nodes")
    is_valid = np.all((features[is_split] >= 0) & (features[is_split] < width))
    require_valid(is_valid, "a scikit-learn tree has an invalid feature index")


def _check_trees(value: Any, width: int, visited: set[int]) -> None:
    """Validate the indices of each tree, which scikit-learn follows without checking them."""
    if id(value) in visited:
        return
    visited.add(id(value))
    match get_package_name(type(value)), type(value).__name__:
        case "sklearn", "Tree":
            require_valid(value.node_count <= value.capacity, "a scikit-learn tree is truncated")
            left, right = value.children_left, value.children_right
            _check_nodes(left, right, value.feature, left != -1, width)
        case "sklearn", "TreePredictor":
            nodes = value.nodes
            is_split = nodes["is_leaf"] == 0
            _check_nodes(nodes["left"], nodes["right"], nodes["feature_idx"], is_split, width)
        case _:
            if isinstance(value, dict):
                width = value.get("n_features_in_", width)
            for child in get_children(value):
                _check_trees(child, width, visited)


def _replace_objects(root: Any, replacements: dict[int, Any]) -> Any:
    """Return a copy of ``root`` in which the objects with these ids are replaced."""
    return copy.deepcopy(root, memo=replacements) if replacements else root


def _read_sklearn_version(archive: bytes) -> dict[str, str]:
    """Return the version that scikit-learn recorded itself, which is all that format 1 has."""
    with zipfile.ZipFile(BytesIO(archive)) as members:
        match = _SKLEARN_VERSION.search(members.read("schema.json").decode())
    return {"sklearn": match[1]} if match else {}


class SerializedEstimator:
    """An estimator, scorer or splitter of another library, whose stored fields are computed."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def compute_stored_fields(self) -> dict[str, Any]:
        """Return the fields to save, or raise InputError if they could not be loaded again."""
        attachments: dict[int, Attachment] = {}
        packages = set()
        for value in walk_objects(self.estimator, lambda value: id(value) in attachments):
            packages.add(get_package_name(type(value)))
            if (attachment := make_attachment(value)) is not None:
                attachments[id(value)] = attachment
        skops_io = _import_skops()
        placeholders = {key: {_PLACEHOLDER_KEY: index} for index, key in enumerate(attachments)}
        try:
            archive = skops_io.dumps(_replace_objects(self.estimator, placeholders))
            names = skops_io.get_untrusted_types(data=archive)
            for name in names:
                if not is_trusted_by_default(name):
                    record_untrusted_name(name)
            skops_io.loads(archive, trusted=names)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{type(self.estimator).__name__} cannot be saved: {error}") from error
        versions = [
            (name, get_library_version(name)) for name in sorted(packages - {"pyweka_meta"})
        ]
        return {
            "archive": np.frombuffer(archive, np.uint8),
            "attachments": tuple(attachments.values()),
            "versions": tuple((name, version) for name, version in versions if version),
        }


def _decode_estimator(
    archive: NDArray[np.uint8],
    attachments: tuple[Attachment, ...] = (),
    versions: tuple[tuple[str, str], ...] = (),
) -> SerializedEstimator:
    content, skops_io = archive.tobytes(), _import_skops()
    if context := get_load_context():
        context.library_versions |= dict(versions) or _read_sklearn_version(content)
    names = skops_io.get_untrusted_types(data=content)
    require_trust(names)
    estimator = skops_io.loads(content, trusted=names)
    _check_trees(estimator, 0, set())
    replacements = {
        id(value): attachments[value[_PLACEHOLDER_KEY]].restore_object()
        for value in (walk_objects(estimator) if attachments else ())
        if isinstance(value, dict) and _PLACEHOLDER_KEY in value
    }
    return SerializedEstimator(_replace_objects(estimator, replacements))


register_stored_type(
    "Foreign",
    SerializedEstimator,
    {name: name for name in ("archive", "attachments", "versions")},
    factory=_decode_estimator,
)
