"""Write a saved model's predictions for the rows of a file, as CSV.

Usage:
  pyweka-meta predict MODEL DATA [--trust NAME]... [options]

DATA needs the model's features, by name. It may lack the class, and may have other columns.
The output has the ID columns, the prediction, and probability_LABEL for each class.

Options:
  --id COLUMNS   Columns to copy to the output, as in id or 1,name.
  --output FILE  By default standard output.
  --explain      Add the learner that the meta decision tree chose, and the path to its leaf.
  --no-header    DATA is a CSV file without a header row.
  --trust NAME   Let the model file use this class or function; repeat it for more.
  --jobs N       Number of threads. By default all cores.
  -h --help      Show this text.
"""

import csv
from collections.abc import Iterable, Iterator
from functools import cache
from io import StringIO

import numpy as np

from pyweka_meta.cli.usage import parse_usage
from pyweka_meta.core.options import Integer
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.estimator.classifier import ClassifierLayer
from pyweka_meta.estimator.saving import load_model
from pyweka_meta.io.atomic_write import check_outputs, write_text
from pyweka_meta.io.cell_text import make_column_formatter
from pyweka_meta.io.csv.writer import escape_formula
from pyweka_meta.io.formats import get_separator
from pyweka_meta.io.matching import Batch
from pyweka_meta.io.streaming import iter_batches_like
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.parallel import jobs
lazy from pyweka_meta.meta.stacking.routing import get_meta_tree, route_rows

_JOBS = Integer("--jobs", None, "", low=1, high=1024)


def _predict_columns(
    estimator: BaseEstimator, batch: Batch, explains: bool
) -> list[tuple[str, list[str]]]:
    """Return the name and the cells of each output column."""
    model, layer, data = estimator.get_fitted_model(), estimator.get_layer(), batch.data
    routes = route_rows(model, data) if explains else None
    predictions = routes.predictions if routes else model.predict(data)
    pairs = zip(batch.id_names, batch.id_cells, strict=True)
    columns = [(name, list(map(escape_formula, cells))) for name, cells in pairs]
    if isinstance(layer, ClassifierLayer):
        classes = model.header.classes
        labels = np.array(list(map(escape_formula, classes)), object)
        columns.append(("prediction", labels[layer.predict_indices(data, predictions)].tolist()))
        format_numbers = make_column_formatter(Attribute("probability"), None)
        probabilities = layer.predict_proba(data, predictions).T
        for index, column in zip(layer.class_order, probabilities, strict=True):
            columns.append((f"probability_{classes[index]}", format_numbers(column)))
    else:
        format_values = make_column_formatter(model.header.class_attribute, None, escape_formula)
        columns.append(("prediction", format_values(layer.predict(data, predictions))))
    if routes:
        escape_repeated = cache(escape_formula)
        columns.append(("learner", list(map(escape_repeated, routes.get_learner_names()))))
        columns.append(("path", list(map(escape_repeated, routes.format_paths()))))
    return columns


def _iter_output(
    estimator: BaseEstimator, batches: Iterable[Batch], explains: bool, separator: str
) -> Iterator[str]:
    for index, batch in enumerate(batches):
        names, columns = zip(*_predict_columns(estimator, batch, explains), strict=True)
        text = StringIO()
        writer = csv.writer(text, delimiter=separator, lineterminator="\n")
        if index == 0:
            if repeated := [name for name in names if names.count(name) > 1]:
                raise InputError(f"--id: the output already has a column named {repeated[0]}")
            writer.writerow(map(escape_formula, names))
        writer.writerows(zip(*columns, strict=True))
        yield text.getvalue()


def run(argv: list[str]) -> int:
    options = parse_usage(__doc__, argv)
    output = options["--output"]
    if output and output.lower().removesuffix(".gz").endswith(".arff"):
        raise InputError(f"{output}: predict writes CSV, so --output must not be named .arff")
    check_outputs([output], [options["MODEL"], options["DATA"]])
    job_count = options["--jobs"] and _JOBS.validate_value(_JOBS.parse_value(options["--jobs"]))
    estimator = load_model(options["MODEL"], options["--trust"])
    model = estimator.get_fitted_model()
    if options["--explain"] and get_meta_tree(model) is None:
        raise InputError(f"--explain needs a meta decision tree, but the model is {estimator.name}")
    batches = iter_batches_like(
        options["DATA"],
        model.header,
        options["--id"],
        header=not options["--no-header"],
        keeps_empty_rows=True,
    )
    separator = get_separator(output) if output else ","
    with jobs(job_count):
        write_text(output, _iter_output(estimator, batches, options["--explain"], separator))
    return 0
