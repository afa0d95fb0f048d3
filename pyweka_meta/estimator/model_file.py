"""The container of a model file: a zip of one JSON document and plain arrays."""

import json
import zipfile
import zlib
from collections.abc import Callable
from io import BytesIO
from typing import Any

import pyweka_meta
from pyweka_meta.core.registry import find_stored_type
from pyweka_meta.io.input_file import PathLike, read_bytes
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.memory_limit import get_memory_limit
from pyweka_meta.serialization.codec import Decoder, Encoder
from pyweka_meta.serialization.migrations import CURRENT_VERSION, Document, migrate_document
from pyweka_meta.serialization.stored import StoredType
from pyweka_meta.serialization.trust import require_trust
lazy from pyweka_meta.io.atomic_write import open_atomic

FORMAT, VERSION = "pyweka_meta model", CURRENT_VERSION
_JAVA_SIGNATURES = (b"\xac\xed", b"\x1f\x8b")
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)


def encode_document(root: Any, substitute: Callable[[Any], Any]) -> tuple[Document, bytes]:
    """Return the document and the array bytes of a stored object."""
    encoder = Encoder(substitute)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": pyweka_meta.__version__,
        "root": encoder.encode_value(root),
        "objects": encoder.objects,
    }
    return document, encoder.arrays.getvalue()


def write_document(path: PathLike, document: Document, arrays: bytes) -> None:
    text = json.dumps(document, allow_nan=False)
    with open_atomic(path) as file, zipfile.ZipFile(file, "w") as archive:
        # open_atomic recognizes a model, which it may replace, by this first entry.
        archive.writestr(zipfile.ZipInfo("model.json"), text, zipfile.ZIP_DEFLATED)
        archive.writestr(zipfile.ZipInfo("arrays.bin"), arrays, zipfile.ZIP_DEFLATED, 1)


def read_document(path: PathLike) -> tuple[Any, bytes]:
    """Return the parsed JSON and the array bytes of a model file."""
    content = read_bytes(path)
    if content.startswith(_JAVA_SIGNATURES):
        raise InputError(
            f"{path}: looks like a model of Java Weka; train it again with pyweka-meta"
        )
    if not b"PK\x03\x04".startswith(content[:4]):
        raise InputError(f"{path}: is not a pyweka_meta model")
    try:
        with zipfile.ZipFile(BytesIO(content)) as archive:
            if "model.json" not in archive.namelist():
                raise InputError(f"{path}: is not a pyweka_meta model")
            if sum(member.file_size for member in archive.infolist()) > get_memory_limit():
                raise InputError(f"{path}: unpacks to more than a quarter of memory")
            arrays = archive.read("arrays.bin") if "arrays.bin" in archive.namelist() else b""
            return json.loads(archive.read("model.json")), arrays
    except InputError:
        raise
    except _ZIP_ERRORS:
        raise InputError(f"{path}: the model file is truncated or damaged") from None


def _check_version(document: Any) -> None:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError("is not a pyweka_meta model")
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise ValueError(f"version must be a positive integer, got {version!r}")
    if version > VERSION:
        raise InputError(
            f"has model format {version}, from a newer pyweka_meta; "
            f"this one reads formats up to {VERSION}, so please upgrade"
        )


def _find_type(name: str) -> StoredType:
    try:
        return find_stored_type(name)
    except KeyError:
        raise InputError(
            f"holds the unknown class {name!r:.100}: the file is damaged, or needs a newer "
            "pyweka_meta or a plugin that is not installed"
        ) from None


def decode_document(document: Any, arrays: bytes) -> Any:
    """Return the root object. A damaged document can raise any exception."""
    _check_version(document)
    # Ask once for all names, before an unknown stored class of their modules gets in the way.
    require_trust(document.get("untrusted_names", ()))
    migrate_document(document)
    decoder = Decoder(arrays, _find_type)
    for entry in document["objects"]:
        decoder.add_object(entry)
    return decoder.decode_value(document["root"])
