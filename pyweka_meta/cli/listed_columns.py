"""Finds the columns that a prediction listing shows, including those that the model lacks."""

import os
from collections.abc import Sequence

import numpy as np

from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.ranges import find_range_names, resolve_range
from pyweka_meta.evaluation.prediction_output import PredictionOutput
from pyweka_meta.io.formats import detect_format
from pyweka_meta.io.input_file import read_utf8
from pyweka_meta.io.loading import load_untyped
lazy from pyweka_meta.io.csv.reader import read_csv_columns
lazy from pyweka_meta.io.streaming import iter_batches_like


def _read_column_names(path: str, has_header: bool) -> Sequence[str]:
    text = read_utf8(path)
    if detect_format(path, text) == "csv":
        return [column.name for column in read_csv_columns(text, path, has_header=has_header)]
    return load_untyped(path).header.names


def resolve_listed_positions(output: PredictionOutput, path: str, has_header: bool) -> None:
    """Replace the positions in ``output`` by the names of those columns of the file ``path``."""
    items = [item for item in output.attributes.split(",") if item != "0"]
    has_positions = not set(items) <= set(find_range_names(output.attributes))
    if has_positions and os.path.isfile(path):
        names = _read_column_names(path, has_header)
        output.set_params(
            attributes=",".join(names[j] for j in resolve_range(",".join(items), names))
        )


def read_listed_cells(
    output: PredictionOutput, path: str, header: Header, test: Instances | None, has_header: bool
) -> dict[str, list[str]]:
    """Return, as written in the file ``path``, the listed columns that ``header`` cannot hold."""
    names = output.find_other_columns(header)
    if test is not None:
        # Labels that the training file lacks have become missing values.
        lacks_values = np.isnan(test.values).any(0)
        shown = output.find_shown_attributes(header)
        names += [
            header.names[j] for j in shown if header.attributes[j].is_nominal and lacks_values[j]
        ]
    if not names or not os.path.isfile(path):
        return {}
    batches = list(iter_batches_like(path, header, names, header=has_header))
    return {
        name: [cell for batch in batches for cell in batch.id_cells[index]]
        for index, name in enumerate(batches[0].id_names)
    }
