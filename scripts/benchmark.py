"""Time pyweka_meta beside its peers, in one run, and print the ratios as Markdown tables.

Usage:
  benchmark.py SUITE... [--data DIR]... [options]

Suites: main, paper, schemes, meta, search, regression, learners, selection, text, filters, shapes,
models, predict, study, reading, scale, python, calls.

Options:
  --data DIR      A directory with the UCI files that the suites name [default: data].
  --weka CMD      Runs a class of Weka 3.9, as in "java -cp weka.jar". Without it Weka is left out.
  --weka36 CMD    The same for Weka 3.6, which alone has Grading and StackingC.
  --baseline CMD  Runs another version of pyweka-meta, as one more peer.
  --only REGEX    Run only the cases whose title matches.
  --no-peers      Leave out every peer but the baseline.
  --inputs DIR    Where generated inputs are kept [default: build/benchmark].
  --timeout S     Stop a peer after this many seconds; its ratio is then a lower bound [default: 900].
  --min-time S    Repeat a command, at most five times, until it has run this long [default: 3].

Each command is a whole process. The programs run in alternation, and the best run of each counts.
"""

import compileall
import re
import subprocess
import sys
from pathlib import Path

from benchmarks.commands import OUR_COMMAND, CaseFactory
from benchmarks.measure import Case, Timing, measure_case
from benchmarks.suites import SUITES
from docopt import docopt

import pyweka_meta

IN_PROCESS_SUITES = {"python": "in_python.py", "calls": "every_call.py"}


def format_peer_cells(peer: Timing, ours: Timing) -> str:
    bound = ">" if peer.timed_out else ""
    ratio = peer.seconds / ours.seconds
    return f"{bound}{peer.seconds:.2f} | {peer.megabytes:.0f} | **{bound}{ratio:.1f}**"


def print_table(cases: list[Case], timeout: float, min_seconds: float) -> None:
    peers = list(dict.fromkeys(name for case in cases for name in case.peers))
    print("| case | s | MB |" + "".join(f" {name} s | MB | ratio |" for name in peers))
    print("|---|--:|--:|" + "--:|--:|--:|" * len(peers))
    for case in cases:
        try:
            ours, timings = measure_case(case, timeout, min_seconds)
        except RuntimeError as error:
            print(f"{case.title}: {error}", file=sys.stderr)
            continue
        cells = [format_peer_cells(timings[n], ours) if n in timings else " | | " for n in peers]
        row = [case.title, f"{ours.seconds:.2f}", f"{ours.megabytes:.0f}", *cells]
        print(f"| {' | '.join(row)} |", flush=True)


def main() -> None:
    options = docopt(__doc__)
    # pip compiles on installation, but an editable install may have no bytecode yet.
    compileall.compile_dir(pyweka_meta.__path__[0], quiet=1)
    input_directory = Path(options["--inputs"]).resolve()
    input_directory.mkdir(parents=True, exist_ok=True)
    directories = [*map(Path, options["--data"])]
    factory = CaseFactory(directories, input_directory, options["--weka"], options["--weka36"])
    pattern = options["--only"] or ""
    for suite in options["SUITE"]:
        print(f"\n## {suite}\n", flush=True)
        if suite in IN_PROCESS_SUITES:
            script = Path(__file__).with_name("benchmarks") / IN_PROCESS_SUITES[suite]
            subprocess.run([sys.executable, script, pattern], check=True)
            continue
        cases = [case for case in SUITES[suite](factory) if re.search(pattern, case.title)]
        for case in cases:
            if options["--no-peers"]:
                case.peers.clear()
            if baseline := options["--baseline"]:
                case.peers["baseline"] = [line.replace(OUR_COMMAND, baseline) for line in case.ours]
        print_table(cases, float(options["--timeout"]), float(options["--min-time"]))


if __name__ == "__main__":
    main()
