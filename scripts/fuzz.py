"""Fuzz one of our readers with atheris. Anything but a clean result or an InputError is a bug.

Usage:
  fuzz.py (arff | csv | spec | model) [--seconds N]

Options:
  --seconds N  How long to run [default: 600].

Build with PYWEKA_BOUNDS_CHECKS=1 first, so that a stray index in a kernel is caught.
"""

import copy
import json
import os
import shutil
import sys
import tempfile
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import atheris
from docopt import docopt

with atheris.instrument_imports(
    include=["pyweka_meta.io", "pyweka_meta.core"], enable_loader_override=False
):
    from pyweka_meta import InputError, load
    from pyweka_meta.core.registry import as_scheme, get_entries
    from pyweka_meta.estimator.saving import restore_estimator
    from pyweka_meta.io.arff.reader import parse_arff
    from pyweka_meta.io.arff.writer import iter_arff_text
    from pyweka_meta.io.loading import load_untyped

TESTS = Path(__file__).parents[1] / "tests"
ROWS = load(TESTS / "released/format-1/test.arff")
ARCHIVES = [zipfile.ZipFile(path) for path in sorted(TESTS.glob("released/*/*.model"))]
MODELS = [(archive.read("model.json"), archive.read("arrays.bin")) for archive in ARCHIVES]
EDGE_VALUES = [None, True, -1, 0, 1, 2, 7, 10**10, 0.5, "", "<i4", [], [0], {"float": "nan"}]


def read_bytes_as(raw: bytes, suffix: str) -> Any:
    with tempfile.NamedTemporaryFile(suffix=suffix) as file:
        Path(file.name).write_bytes(raw)
        return load_untyped(file.name)


def fuzz_arff(raw: bytes) -> None:
    data = read_bytes_as(raw, ".arff")
    parsed = parse_arff("".join(iter_arff_text(data)).encode(), "output")
    assert parsed.values.shape == data.values.shape


def fuzz_csv(raw: bytes) -> None:
    "".join(iter_arff_text(read_bytes_as(raw, ".csv")))


def fuzz_spec(raw: bytes) -> None:
    if b"." in raw.replace(b"weka.", b""):
        # A dotted name may import any module.
        return
    scheme = as_scheme(raw.decode(errors="ignore"), ("classifier", "filter"))
    assert type(scheme)(scheme.options).options == scheme.options


def list_slots(value: Any) -> list[tuple[Any, Any]]:
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    return [slot for key in keys for slot in [(value, key), *list_slots(value[key])]]


def fuzz_model(raw: bytes) -> None:
    """Changes a valid model's fields and arrays, since random bytes would only fail the zip's checksum."""
    source = atheris.FuzzedDataProvider(raw)
    text, content = source.PickValueInList(MODELS)
    document, arrays = json.loads(text), bytearray(content)
    for _ in range(source.ConsumeIntInRange(1, 3)):
        if source.ConsumeBool():
            offset = source.ConsumeIntInRange(0, len(arrays) - 1)
            arrays[offset] = source.ConsumeIntInRange(0, 255)
        else:
            holder, key = source.PickValueInList(list_slots(document["objects"]))
            values = [*EDGE_VALUES, {"object": source.ConsumeIntInRange(0, 60)}]
            holder[key] = copy.copy(source.PickValueInList(values))
    classifier = restore_estimator(document, bytes(arrays), "input")
    classifier.predict(ROWS)
    str(classifier)


def write_seeds(target: str, corpus: Path) -> None:
    for path in TESTS.glob(f"inputs/*.{target}"):
        shutil.copy(path, corpus)
    for entry in get_entries() if target == "spec" else ():
        if entry.kind in ("classifier", "filter"):
            (corpus / entry.class_name).write_text(entry.load_class()().spec)


def abort_on_unraisable(unraisable: Any) -> None:
    sys.__unraisablehook__(unraisable)
    os.abort()


if __name__ == "__main__":
    options = docopt(__doc__)
    targets = {"arff": fuzz_arff, "csv": fuzz_csv, "spec": fuzz_spec, "model": fuzz_model}
    target = next(name for name in targets if options[name])
    sys.unraisablehook = abort_on_unraisable
    warnings.simplefilter("ignore")

    def run_target(raw: bytes) -> None:
        with suppress(InputError):
            targets[target](raw)

    with tempfile.TemporaryDirectory() as directory:
        write_seeds(target, Path(directory))
        atheris.Setup(
            [sys.argv[0], directory, f"-max_total_time={options['--seconds']}", "-timeout=60"],
            run_target,
        )
        atheris.Fuzz()
