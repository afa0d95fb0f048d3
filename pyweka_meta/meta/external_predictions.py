"""Validates predictions that were made outside this package."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pyweka_meta.data.arrays import Floats
from pyweka_meta.runtime.errors import InputError


def stack_predictions(
    predictions: Mapping[str, Any], names: Sequence[str], classes: np.ndarray | None
) -> Floats:
    """Return the predictions of ``names`` as an array of shape (rows, learners, outputs).

    Parameters
    ----------
    predictions : mapping from a name to an array or frame
        Probabilities of shape (rows, classes), predicted classes, or numeric predictions.
    names : sequence of str
    classes : ndarray or None
        The classes in the order of the outputs, and None for a numeric class.
    """
    arrays = []
    for name in names:
        if name not in predictions:
            raise InputError(f"predictions has no entry {name!r}")
        try:
            if classes is None:
                arrays.append(_convert_numbers(predictions[name]))
            else:
                arrays.append(_convert_distributions(predictions[name], classes))
        except (ValueError, TypeError) as error:
            raise InputError(f"the predictions of {name} are invalid: {error}") from None
    row_counts = {len(array) for array in arrays}
    if len(row_counts) != 1:
        raise InputError(
            f"predictions must hold arrays of one length, got the lengths {sorted(row_counts)}"
        )
    return np.stack(arrays, 1)


def _convert_numbers(predictions: Any) -> Floats:
    values = np.asarray(predictions, float)
    if values.ndim == 0 or values.shape[1:] not in ((), (1,)) or np.isinf(values).any():
        raise ValueError(f"expected one finite number for each row, got shape {values.shape}")
    return values.reshape(-1, 1)


def _convert_distributions(predictions: Any, classes: np.ndarray) -> Floats:
    values = np.asarray(predictions)
    if values.ndim == 1:
        matches = values.astype(object)[:, None] == classes.astype(object)
        if not matches.any(1).all():
            unknown = values[~matches.any(1)].tolist()[0]
            raise ValueError(f"{unknown!r} is not one of the classes")
        return np.asarray(matches, float)
    # A frame whose columns are named after the classes may have them in any order.
    columns = getattr(predictions, "column_names", getattr(predictions, "columns", ()))
    titles, labels = list(map(str, columns)), list(map(str, classes.tolist()))
    if sorted(titles) == sorted(labels):
        values = values[:, [titles.index(label) for label in labels]]
    values = values.astype(float)
    if values.shape[1:] != classes.shape or not np.all((values >= 0) & (values <= 1 + 1e-6)):
        raise ValueError(f"expected probabilities of {len(classes)} classes")
    return values
