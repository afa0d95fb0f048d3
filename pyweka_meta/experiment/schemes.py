"""The schemes of a study, and their labels."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from pyweka_meta.core.learner import Learner
from pyweka_meta.core.registry import as_scheme
from pyweka_meta.runtime.errors import InputError, format_suggestion

_BASE_LEARNERS = '-B J48 -B "IBk -K 77 -X -I" -B "NaiveBayes -K"'
#: The columns of Table 1 in Zenko, Todorovski and Dzeroski.
PAPER_SCHEMES = {
    "J48": "J48",
    "IBk": "IBk -K 77 -X -I",
    "NaiveBayes": "NaiveBayes -K",
    "Bagging": "Bagging -W J48",
    "Boosting": "AdaBoostM1 -W J48",
    "Voting": f"Vote -R MAJ {_BASE_LEARNERS}",
    "Grading": f'Grading -M "IBk -K 10" {_BASE_LEARNERS}',
    "MultiScheme": f"MultiScheme -X 10 {_BASE_LEARNERS}",
    "StackingMLR": "StackingMLR",
    "StackingMDT": "StackingMDT",
}
#: NAME=SPEC. An equals sign after the first flag belongs to an option's value.
_NAMED_SPEC = re.compile(r"((?:(?!\s-\w)[^=\"])*)=(.*)", re.DOTALL)


class LabeledScheme(NamedTuple):
    """A resolved learner with its label in tables."""

    label: str
    learner: Learner
    #: Whether the user chose the label, which is then never abbreviated.
    is_named: bool


def _make_label(scheme: Any) -> str:
    text = scheme if isinstance(scheme, str) else repr(scheme)
    return re.sub(r"weka\.classifiers\.\w+\.", "", " ".join(text.split()))


def _label_scheme(scheme: Any, name: str | None, as_weka: bool) -> LabeledScheme:
    if isinstance(scheme, LabeledScheme):
        return scheme
    if isinstance(scheme, tuple) and len(scheme) == 2 and isinstance(scheme[0], str):
        name, scheme = scheme
    elif name is None and isinstance(scheme, str) and (match := _NAMED_SPEC.fullmatch(scheme)):
        name, scheme = match[1].strip(), match[2]
    if name == "":
        raise InputError(f"the name of the scheme {_make_label(scheme)} is empty")
    learner = as_scheme(scheme).resolve_options(as_weka)
    return LabeledScheme(name or _make_label(scheme), learner, is_named=name is not None)


def label_schemes(schemes: Any, as_weka: bool) -> list[LabeledScheme]:
    """Resolve one scheme, a list, or a mapping from names to schemes.

    An item of a list may be named, as ``"NAME=SPEC"`` or ``(name, scheme)``.
    """
    if isinstance(schemes, Mapping):
        labeled = [_label_scheme(scheme, str(name), as_weka) for name, scheme in schemes.items()]
    elif isinstance(schemes, str) or hasattr(schemes, "fit"):
        labeled = [_label_scheme(schemes, None, as_weka)]
    elif isinstance(schemes, Iterable):
        labeled = [_label_scheme(scheme, None, as_weka) for scheme in schemes]
    else:
        raise InputError(f"schemes must be a list or a mapping of schemes, got {schemes!r:.80}")
    if not labeled:
        raise InputError("schemes must hold at least one scheme")
    labels = [scheme.label for scheme in labeled]
    for label in labels:
        if labels.count(label) > 1:
            raise InputError(f"the scheme {label} is given twice")
    return labeled


def find_scheme_index(labels: Sequence[str], scheme: str | int | None) -> int:
    """Return the index of a scheme given by label or by number from 1. None means the last."""
    if scheme is None:
        return len(labels) - 1
    text = str(scheme)
    for label in (text, _make_label(text)):
        if label in labels:
            return labels.index(label)
    if text.isdecimal() and 1 <= int(text) <= len(labels):
        return int(text) - 1
    raise InputError(f"{text} is not among the schemes compared{format_suggestion(text, labels)}")
