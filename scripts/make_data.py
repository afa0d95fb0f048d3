"""Write the data sets in data/, from sources that need no network.

Usage:
  make_data.py [--examples DIR] [--out DIR]

Options:
  --examples DIR  The examples of Debian's weka package [default: /usr/share/doc/weka/examples].
  --out DIR       Where to write [default: data].
"""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import arff
import numpy as np
from docopt import docopt
from sklearn import datasets

import pyweka_meta

UCI = "UCI Machine Learning Repository"
BUNDLED = {
    "iris": (datasets.load_iris, "Iris; R. A. Fisher"),
    "wine": (datasets.load_wine, "Wine; M. Forina, S. Aeberhard"),
    "wdbc": (
        datasets.load_breast_cancer,
        "Breast Cancer Wisconsin (Diagnostic); W. H. Wolberg, W. N. Street, O. L. Mangasarian",
    ),
}
EXAMPLES = {
    "cpu": ("cpu.with.vendor", "Computer Hardware; P. Ein-Dor, J. Feldmesser"),
    "diabetes": ("diabetes", "Pima Indians Diabetes; NIDDK, V. Sigillito"),
    "german": ("credit-g", "Statlog (German Credit Data); H. Hofmann"),
    "glass": ("glass", "Glass Identification; B. German, V. Spiehler"),
    "ionosphere": ("ionosphere", "Ionosphere; V. Sigillito, Johns Hopkins APL"),
    "labor": ("labor", "Labor Relations; Collective Bargaining Review, S. Matwin"),
    "segment": ("segment-challenge", "Image Segmentation; UMass Vision Group, C. Brodley"),
    "soybean": ("soybean", "Soybean (Large); R. S. Michalski, R. L. Chilausky"),
    "vote": ("vote", "Congressional Voting Records; Congressional Quarterly, J. Schlimmer"),
}
LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]

Content = dict[str, Any]


def make_content(names: list[str], classes: list[str], rows: list[list[Any]]) -> Content:
    return {
        "attributes": [*((name, "NUMERIC") for name in names), ("class", classes)],
        "data": rows,
    }


def generate_balance() -> Content:
    rows = [
        [a, b, c, d, "L" if a * b > c * d else "R" if a * b < c * d else "B"]
        for a, b, c, d in itertools.product(range(1, 6), repeat=4)
    ]
    names = ["left-weight", "left-distance", "right-weight", "right-distance"]
    return make_content(names, ["L", "B", "R"], rows)


def generate_tic_tac_toe() -> Content:
    def has_won(board: str, player: str) -> bool:
        return any(all(board[i] == player for i in line) for line in LINES)

    boards, finished = {"b" * 9}, set()
    for player in "xoxoxoxox":
        boards = {b[:i] + player + b[i + 1 :] for b in boards for i in range(9) if b[i] == "b"}
        finished |= {board for board in boards if has_won(board, player) or "b" not in board}
        boards -= finished
    squares = itertools.product(("top", "middle", "bottom"), ("left", "middle", "right"))
    attributes = [(f"{row}-{column}", ["x", "o", "b"]) for row, column in squares]
    rows = [
        [*board, "positive" if has_won(board, "x") else "negative"] for board in sorted(finished)
    ]
    return {"attributes": [*attributes, ("class", ["positive", "negative"])], "data": rows}


def generate_waveform(count: int = 5000) -> Content:
    """Each class is a random mix of two of three triangular waves, with unit noise."""
    random = np.random.default_rng(1)
    waves = np.maximum(6 - np.abs(np.arange(21) - np.array([[6], [14], [10]])), 0)
    classes, mix = random.integers(3, size=count), random.random((count, 1))
    first, second = waves[np.array([[0, 1], [0, 2], [1, 2]])[classes].T]
    values = np.round(mix * first + (1 - mix) * second + random.normal(size=(count, 21)), 2)
    rows = [[*row, str(c)] for row, c in zip(values.tolist(), classes, strict=True)]
    return make_content([f"x{i}" for i in range(1, 22)], ["0", "1", "2"], rows)


def iter_data_sets(examples: Path) -> Iterator[tuple[str, Content, str]]:
    for name, (loader, credit) in BUNDLED.items():
        bunch = loader()
        names = [n.removesuffix(" (cm)").replace(" ", "_") for n in bunch.feature_names]
        classes = bunch.target_names.tolist()
        rows = [[*x, classes[c]] for x, c in zip(bunch.data.tolist(), bunch.target, strict=True)]
        yield (
            name,
            make_content(names, classes, rows),
            f"{credit}. {UCI}, as scikit-learn bundles it.",
        )
    for name, (file, credit) in EXAMPLES.items():
        content = pyweka_meta.load(examples / f"{file}.arff").to_liac()
        yield name, content, f"{credit}. {UCI}, as Weka's examples have it."
    bunch = datasets.load_diabetes(scaled=False)
    attributes = [(name, "NUMERIC") for name in (*bunch.feature_names, "progression")]
    rows = np.column_stack([bunch.data, bunch.target]).tolist()
    credit = "Diabetes progression; Efron, Hastie, Johnstone and Tibshirani (2004), as scikit-learn bundles it."
    yield "progression", {"attributes": attributes, "data": rows}, credit
    yield (
        "balance",
        generate_balance(),
        "Made by the rule of Balance Scale; R. S. Siegler, T. Hume.",
    )
    yield (
        "tic-tac-toe",
        generate_tic_tac_toe(),
        "Made by the rule of Tic-Tac-Toe Endgame; D. W. Aha.",
    )
    yield (
        "waveform",
        generate_waveform(),
        "Drawn by the rule of Breiman, Friedman, Olshen and Stone (1984).",
    )


if __name__ == "__main__":
    options = docopt(__doc__)
    out, lines = Path(options["--out"]), []
    for name, content, credit in iter_data_sets(Path(options["--examples"])):
        text = arff.dumps(content | {"relation": name, "description": credit})
        (out / f"{name}.arff").write_text(text, encoding="utf-8")
        size = f"{len(content['data'])} | {len(content['attributes']) - 1}"
        lines.append(f"| {name}.arff | {size} | {credit} |\n")
    heading = "# Data sets\n\n`scripts/make_data.py` writes these files and this page. "
    heading += "cpu and progression have a numeric class.\n\n"
    table = "| file | rows | attributes | credit |\n|---|--:|--:|---|\n" + "".join(sorted(lines))
    (out / "README.md").write_text(heading + table, encoding="utf-8")
