"""Advice on training data that is valid but probably not what the user meant."""

import warnings

import numpy as np

from pyweka_meta.data.instances import Instances

#: With fewer rows, distinct labels are not evidence of an identifier.
_MIN_ROW_COUNT = 20


def warn_about_identifiers(data: Instances, ignore_option: str = "-ignore") -> None:
    """Warn of each nominal feature that has a different label in every row."""
    if len(data) < _MIN_ROW_COUNT:
        return
    for index in np.flatnonzero(data.header.arity >= len(data)):
        attribute = data.header.features[index]
        if attribute.is_nominal and len(np.unique(data.features[:, index])) == len(data):
            warnings.warn(
                f"{attribute.name} is different in every row, so it cannot help to predict; "
                f"leave it out with {ignore_option}",
                stacklevel=2,
            )
