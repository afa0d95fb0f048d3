"""Times the Python interface beside scikit-learn, inside one process."""

import re
import sys
from collections.abc import Callable, Iterator
from functools import cache
from time import perf_counter

import pandas
from inputs import SHAPES, generate_data
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn_stacking import make_stacking

from pyweka_meta import J48, IBk, NaiveBayes, RandomForest, StackingMDT

Call = Callable[[], object]
THREE_LEARNERS = "-B J48 -B IBk -B NaiveBayes"


def measure_best_times(*calls: Call) -> list[float]:
    """The calls alternate in batches, so that a peer's spinning threads disturb only one run."""
    runs: list[list[float]] = [[] for _ in calls]
    for turn in (1, 2, 3):
        for call, times in zip(calls, runs, strict=True):
            while sum(times) < turn and len(times) < 100 * turn:
                start = perf_counter()
                call()
                times.append(perf_counter() - start)
    return [min(times) for times in runs]


def iter_cases(shape: str, rows: int) -> Iterator[tuple[str, str, Call, Call]]:
    data = generate_data(SHAPES[shape], rows + rows // 10)
    X, new, y = data.features[:rows], data.features[rows:], data.class_indices[:rows]
    # On small data scikit-learn is quicker without its threads.
    jobs = 2 if rows > 10**4 else None

    def pair_calls(ours: Callable, peer: Callable) -> tuple[Call, Call]:
        return lambda: ours().fit(X, y).predict(new), lambda: peer().fit(X, y).predict(new)

    yield (
        "IBk, fit and predict",
        "KNeighborsClassifier",
        *pair_calls(IBk, lambda: KNeighborsClassifier(1, n_jobs=jobs)),
    )
    if shape != "numeric":
        return
    yield (
        "J48, fit",
        "DecisionTreeClassifier",
        lambda: J48().fit(X, y),
        lambda: DecisionTreeClassifier().fit(X, y),
    )
    yield "NaiveBayes, fit and predict", "GaussianNB", *pair_calls(NaiveBayes, GaussianNB)
    forests = pair_calls(
        lambda: RandomForest("-I 20"), lambda: RandomForestClassifier(20, n_jobs=jobs)
    )
    yield "20 random trees, fit and predict", "RandomForestClassifier", *forests
    ours, peer = (
        cache(lambda: StackingMDT(THREE_LEARNERS).fit(X, y)),
        cache(lambda: make_stacking().fit(X, y)),
    )
    if rows <= 10**4:
        yield (
            "StackingMDT, fit and predict",
            "StackingClassifier",
            *pair_calls(lambda: StackingMDT(THREE_LEARNERS), make_stacking),
        )
    frame = pandas.DataFrame(X).add_prefix("x")
    yield (
        "J48, fit on a frame",
        "J48 on an array",
        lambda: J48().fit(frame, y),
        lambda: J48().fit(X, y),
    )
    if re.search(sys.argv[1], "StackingMDT, predict one row") and ours() and peer():
        one = new[:1]
        yield (
            "StackingMDT, predict one row",
            "StackingClassifier",
            lambda: ours().predict(one),
            lambda: peer().predict(one),
        )


if __name__ == "__main__":
    print("| case | data | ms | peer | ms | ratio |\n|---|---|--:|---|--:|--:|")
    for shape in ("numeric", "narrow"):
        for rows in (1000, 100_000):
            for title, peer_name, *calls in iter_cases(shape, rows):
                if re.search(sys.argv[1], title):
                    our_seconds, peer_seconds = measure_best_times(*calls)
                    cells = f"{1000 * our_seconds:.2f} | {peer_name} | {1000 * peer_seconds:.2f}"
                    cells += f" | **{peer_seconds / our_seconds:.2f}**"
                    print(f"| {title} | {shape}-{rows} | {cells} |", flush=True)
