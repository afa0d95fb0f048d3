"""Upgrades the document of an older model file, one format at a time."""

from collections.abc import Callable
from typing import Any

type Document = dict[str, Any]


def _migrate_from_1(document: Document) -> None:
    objects = document["objects"]
    for entry in objects:
        if entry["type"] == "SklearnOnFrame":
            entry["type"] = "SklearnModel"
            entry["fields"]["container"] = "pandas"
        elif entry["type"] == "Bayes":
            entry["fields"]["label_totals"] = None
    root = objects[document["root"]["object"]]["fields"]
    header = objects[objects[root["model"]["object"]]["fields"]["header"]["object"]]["fields"]
    # Frames and arrays always got this relation name.
    root["has_label_indices"] = header["relation"] != "data"


#: Each function changes a document of that format, in place, to the next format.
MIGRATIONS: dict[int, Callable[[Document], None]] = {1: _migrate_from_1}
CURRENT_VERSION = max(MIGRATIONS) + 1


def migrate_document(document: Document) -> None:
    """Upgrade ``document`` in place to the current format."""
    for version in range(document["version"], CURRENT_VERSION):
        MIGRATIONS[version](document)
    document["version"] = CURRENT_VERSION
