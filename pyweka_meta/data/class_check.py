"""Checks that a header has a class that a filter or an evaluator can use."""

from pyweka_meta.data.header import Header
from pyweka_meta.runtime.errors import InputError


def check_class(scheme_name: str, header: Header, targets: frozenset[str]) -> None:
    """Reject a ``header`` whose class is absent, or of a kind that is not in ``targets``."""
    if header.class_index is None:
        raise InputError(f"{scheme_name} needs a class; name one with -c, as in -c last")
    if header.target_kind not in targets:
        target = header.class_attribute
        raise InputError(
            f"{scheme_name} needs a {' or '.join(sorted(targets))} class, "
            f"but {target.name} is {target.kind}"
        )
