"""List everything that can be run or nested.

Usage:
  pyweka-meta list
"""

from pyweka_meta.cli.help import get_summary
from pyweka_meta.core.registry import Entry, get_entries
from pyweka_meta.runtime.errors import InputError

_HEADINGS = {
    "classifier": "Learners",
    "combiner": "Combiners, for Stacking -M",
    "metric": "Metrics, for -metric",
    "filter": "Filters",
    "search": "Searches, for IBk -A",
    "distance": "Distances, for a search's -A",
    "kernel": "Kernels, for SMO -K",
    "listing": "Listings, for -classifications",
    "command": "Other commands",
}


def group_entries(include_plugins: bool = True) -> dict[str, list[Entry]]:
    """Return the registered schemes under the heading of their kind."""
    groups: dict[str, list[Entry]] = {heading: [] for heading in _HEADINGS.values()}
    for entry in sorted(get_entries(include_plugins)):
        plural = entry.kind + ("es" if entry.kind.endswith("ch") else "s")
        groups.setdefault(_HEADINGS.get(entry.kind, plural.capitalize()), []).append(entry)
    return groups


def run(argv: list[str]) -> int:
    if argv[1:]:
        raise InputError("list takes no arguments")
    for heading, entries in group_entries().items():
        print(heading)
        for entry in entries:
            print(f"  {entry.full_name}\n      {get_summary(entry.load_class())}")
        print()
    print('Any importable estimator also works, as in -B "sklearn.svm.SVC -C 10".')
    return 0
