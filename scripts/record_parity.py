"""Record real Weka's output for the command lines in tests/parity/*.cases.

A line is a class name and its arguments. One that starts with 3.6 is recorded with that version.

Usage:
  record_parity.py CLASSPATH [--classpath-3.6 PATH] [--all]

Options:
  --classpath-3.6 PATH  The jar of Weka 3.6 [default: /usr/share/java/weka.jar].
  --all                 Also record the lines that already have a recording.
"""

import gzip
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

from docopt import docopt

ROOT = Path(__file__).parents[1]
RECORDINGS = ROOT / "tests" / "parity" / "recorded.json.gz"


def run_weka(classpath: str, arguments: str) -> str:
    java = ["java", "--add-opens", "java.base/java.lang=ALL-UNNAMED", "-cp", classpath]
    result = subprocess.run(
        [*java, *shlex.split(arguments)], cwd=ROOT, capture_output=True, text=True
    )
    # Weka's exit status is 0 after an error.
    if not result.stdout.strip() or re.search("[Ee]xception", result.stderr):
        sys.exit(f"Weka failed on {arguments}:\n{result.stderr[:1000]}")
    return re.sub(r"(?m)^(Time taken[^:]*:).*$", r"\1", result.stdout)


def main() -> None:
    options = docopt(__doc__)
    previous = {}
    if RECORDINGS.exists() and not options["--all"]:
        previous = json.loads(gzip.decompress(RECORDINGS.read_bytes()))
    outputs = {}
    for path in sorted(RECORDINGS.parent.glob("*.cases")):
        for line in path.read_text("utf-8").splitlines():
            classpath = options["--classpath-3.6" if line.startswith("3.6 ") else "CLASSPATH"]
            outputs[line] = previous.get(line) or run_weka(classpath, line.removeprefix("3.6 "))
    RECORDINGS.write_bytes(gzip.compress(json.dumps(outputs, indent=0).encode(), mtime=0))


if __name__ == "__main__":
    main()
