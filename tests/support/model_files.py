"""Reads and edits model files."""

import json
import zipfile


def read_content(path):
    """Return the uncompressed bytes of every member."""
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def rewrite_model(path, edit):
    """Apply ``edit(document, arrays)`` to a model file in place."""
    with zipfile.ZipFile(path) as archive:
        document = json.loads(archive.read("model.json"))
        arrays = bytearray(archive.read("arrays.bin"))
    edit(document, arrays)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model.json", json.dumps(document))
        archive.writestr("arrays.bin", arrays)
