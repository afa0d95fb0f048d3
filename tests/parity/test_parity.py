"""Compares our output with Weka's, which scripts/record_parity.py records."""

import gzip
import json
import re
from pathlib import Path

import pytest

from support.paths import ROOT

DIRECTORY = Path(__file__).parent
RECORDINGS = json.loads(gzip.decompress((DIRECTORY / "recorded.json.gz").read_bytes()))
CASES = [
    pytest.param(line, id=f"{path.stem}-{number}")
    for path in sorted(DIRECTORY.glob("*.cases"))
    for number, line in enumerate(path.read_text("utf-8").splitlines(), 1)
]
DECIMAL = re.compile(r"(-?\d+\.\d{3,})")


def extract_confusion_matrices(text):
    return [row.split() for row in re.findall(r"(?m)^([\d. ]+)\|\s+[a-z]+ = ", text)]


@pytest.mark.parametrize("command", CASES)
def test_output_matches_weka(cli, monkeypatch, command):
    monkeypatch.setenv("PYWEKA_AS_WEKA", "1")
    monkeypatch.chdir(ROOT)
    expected = RECORDINGS[command]
    actual = re.sub(r"(?m)^(Time taken[^:]*:).*$", r"\1", cli(command.removeprefix("3.6 ")))
    if command.startswith("3.6 "):
        # That version has another layout.
        assert extract_confusion_matrices(actual) == extract_confusion_matrices(expected) != []
        return
    actual_parts, expected_parts = DECIMAL.split(actual), DECIMAL.split(expected)
    assert "#".join(actual_parts[::2]) == "#".join(expected_parts[::2])
    for ours, wekas in zip(actual_parts[1::2], expected_parts[1::2], strict=True):
        last_digit = 10 ** -len(wekas.partition(".")[2])
        assert float(ours) == pytest.approx(float(wekas), abs=1.5 * last_digit, rel=1e-12)


@pytest.mark.parametrize(
    ("scheme", "percent"), [("SMO", 75.1), ("MultilayerPerceptron -N 50", 72.9)]
)
def test_approximate_learners_are_as_accurate_as_weka(cli, scheme, percent):
    text = cli(f"{scheme} -t data/german.arff -o -v")
    assert float(re.search(r"Correctly.* (\S+) +%", text)[1]) == pytest.approx(percent, abs=2)
