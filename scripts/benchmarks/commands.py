"""Builds the command lines of a case. Where Weka has the scheme, both programs run the same line."""

import re
import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import Case

from pyweka_meta.core.registry import get_entries

SCRIPT_DIRECTORY = Path(__file__).parent
PYTHON = shlex.quote(sys.executable)
OUR_COMMAND = f"{PYTHON} -m pyweka_meta"
THREE_LEARNERS = "-B J48 -B IBk -B NaiveBayes"
REGRESSION = "ClassificationViaRegression -W LinearRegression"

_WEKA_NAMES = {
    entry.class_name: entry.full_name
    for entry in get_entries(include_plugins=False)
    if entry.full_name.startswith("weka.")
}
#: Weka's nearest command to each scheme that it lacks.
_WEKA_EQUIVALENTS = {
    "StackingMDT": "Stacking -M J48",
    "StackingMLR": f'Stacking -M "{REGRESSION}"',
    "StackingMM5": 'Stacking -M "ClassificationViaRegression -W M5P"',
    "StackingLogit": "Stacking -M Logistic",
}
_THREADED_IN_WEKA = ("Stacking", "Bagging", "RandomForest", "RandomCommittee", "RandomSubSpace")
#: Weka 3.9 has these only as add-ons.
_ONLY_IN_WEKA_36 = re.compile(
    r"Grading|StackingC|GridSearch|ThresholdSelector|MetaCost|RotationForest|MultiBoostAB|Dagging"
    r"|Decorate|OrdinalClassClassifier|IB1|ComplementNaiveBayes"
)


def _expand_names(line: str) -> str:
    """Weka resolves short names slowly, or not at all."""
    return re.sub(r"(?<![\w./-])[A-Z]\w+", lambda name: _WEKA_NAMES.get(name[0], name[0]), line)


class CaseFactory(NamedTuple):
    data_directories: list[Path]
    input_directory: Path
    weka: str | None
    weka36: str | None

    def find_file(self, name: str) -> str:
        """Return the quoted path of a UCI file, or of a generated one such as ``mixed-5000``."""
        name += "" if "." in name else ".arff"
        candidates = [directory / name for directory in self.data_directories]
        path = next(filter(Path.exists, candidates), self.input_directory / name)
        if not path.exists():
            if not re.search(r"-\d+\.", name):
                sys.exit(f"{name} is in no directory given with --data")
            subprocess.run([sys.executable, SCRIPT_DIRECTORY / "inputs.py", path], check=True)
        return shlex.quote(str(path))

    def make_weka_lines(self, line: str, threaded: bool = True) -> list[str]:
        name, _, options = line.partition(" ")
        name, _, our_options = _WEKA_EQUIVALENTS.get(name, name).partition(" ")
        program = self.weka36 if _ONLY_IN_WEKA_36.fullmatch(name) else self.weka
        threads = "-num-slots 2" if threaded and name in _THREADED_IN_WEKA else ""
        arguments = _expand_names(f"{name} {our_options} {threads} {options}")
        return [f"{program} {arguments}"] if program else []

    def make_case(self, title: str, line: str, peers: dict[str, list[str]] | None = None) -> Case:
        weka = {"Weka": lines} if (lines := self.make_weka_lines(line)) else {}
        return Case(title, [f"{OUR_COMMAND} {_expand_names(line)}"], weka | (peers or {}))

    def make_line(self, spec: str, data: str, test: str = "-x 10") -> str:
        name, _, options = spec.partition(" ")
        return f"{name} -t {self.find_file(data)} {test} {options}"

    def make_sklearn_peer(
        self, script: str, data: str, arguments: str = ""
    ) -> dict[str, list[str]]:
        path = shlex.quote(str(SCRIPT_DIRECTORY / script))
        return {"scikit-learn": [f"{PYTHON} {path} {self.find_file(data)} {arguments}"]}

    def iter_sizes(self, specs: Iterable[str], files: tuple[str, str, str]) -> Iterator[Case]:
        """Cross-validate on a small and a medium file. The large one gets a split, for Weka's sake."""
        for spec in specs:
            for data, test in zip(
                files, ("-x 10", "-x 10", "-split-percentage 66 -v"), strict=True
            ):
                title = f"`{spec.replace(THREE_LEARNERS, '...')}`, {data}"
                yield self.make_case(title, self.make_line(spec, data, test))
