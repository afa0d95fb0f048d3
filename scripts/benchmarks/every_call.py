"""Times each call of the Python interface, for every classifier and filter, to show any outlier."""

import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import timeit

from inputs import SHAPES, generate_data

from pyweka_meta import FilteredClassifier, InputError, compare, load_model
from pyweka_meta.core.registry import get_entries
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.meta.ensemble import Ensemble


def measure_milliseconds(call: Callable[[], object]) -> str:
    first = timeit(call, number=1)
    again = [timeit(call, number=1) for _ in range(5 if first < 0.3 else 0)]
    return f"{1000 * min([first, *again]):.1f}"


def make_classifiers() -> dict[str, BaseEstimator]:
    found = {}
    for entry in get_entries():
        cls = entry.load_class()
        if entry.kind == "filter":
            found[f"NaiveBayes after {entry.class_name}"] = FilteredClassifier(
                filter=cls(), classifier="NaiveBayes"
            )
        elif entry.kind == "classifier" and entry.name not in ("MLJ48", "SerializedClassifier"):
            bare = issubclass(cls, Ensemble) and cls().get_capabilities().poor_score
            found[entry.name] = cls("-B J48 -B IBk -B NaiveBayes" if bare else "")
    return found


if __name__ == "__main__":
    data = generate_data(SHAPES["mixed"], 3000)
    frame = data.to_pandas()
    X, y, new = frame.iloc[:2000, :-1], frame.iloc[:2000, -1], frame.iloc[2000:, :-1]
    print("| ms | fit 2,000 rows | predict 1,000 | predict 1 | save | load | compare, 3 folds |")
    print("|---|" + "--:|" * 6)
    with TemporaryDirectory() as directory:
        path = Path(directory) / "a.model"
        for name, model in make_classifiers().items():
            calls = [
                partial(model.fit, X, y),
                partial(model.predict, new),
                partial(model.predict, new[:1]),
                partial(model.save, path),
                partial(load_model, path),
                partial(compare, data, [model], runs=1, folds=3, show_progress=False),
            ]
            if re.search(sys.argv[1], name):
                try:
                    cells = " | ".join(map(measure_milliseconds, calls))
                except InputError as error:
                    cells = str(error)
                print(f"| {name} | {cells} |", flush=True)
