"""Cross-validation of one scheme."""

from numbers import Integral
from typing import Any

from pyweka_meta.core.learner import Learner
from pyweka_meta.core.registry import as_scheme
from pyweka_meta.data.diagnostics import warn_about_identifiers
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.splitting import Fold
from pyweka_meta.evaluation.datasets import LoadOptions, load_dataset
from pyweka_meta.evaluation.folds import evaluate_split, map_folds
from pyweka_meta.evaluation.predictions import Predictions
from pyweka_meta.evaluation.splitters import make_outer_folds
from pyweka_meta.evaluation.statistics import (
    ClassificationStatistics,
    RegressionStatistics,
    compute_statistics,
)
from pyweka_meta.metrics.base import bind_metric
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.parallel import limit_jobs_by_size

_DATA_OPTIONS = ("class_attribute", "class_type", "ignore", "groups", "time", "header")
#: What to write instead of the arguments of scikit-learn's function, and of ``compare``.
_ARGUMENT_HINTS = {
    "cv": "use folds",
    "scoring": "use metric",
    "random_state": "use seed",
    "y": "the class is a column of data, named by class_attribute",
    "positive": 'name the class in the metric, as in metric="f1 -positive yes"',
}


def prepare_cross_validation(
    scheme: Any, data: Any, folds: Any, seed: int, data_options: dict[str, Any]
) -> tuple[Learner, Instances, list[Fold]]:
    """Convert the arguments of ``cross_validate`` to a learner, its data and the folds."""
    if unknown := data_options.keys() - _DATA_OPTIONS:
        name = min(unknown)
        hint = _ARGUMENT_HINTS.get(name, f"the data options are {', '.join(_DATA_OPTIONS)}")
        raise InputError(f"there is no argument {name}; {hint}")
    if not isinstance(seed, Integral):
        raise InputError(f"seed must be an integer, got {seed!r}")
    if len(getattr(folds, "shape", ())) == 1:
        raise InputError(f"folds must not be a column of values; {_ARGUMENT_HINTS['y']}")
    learner = as_scheme(scheme).resolve_options()
    data = load_dataset(data, LoadOptions(**data_options, **learner.get_load_options()))
    warn_about_identifiers(data, "ignore=")
    return learner, *make_outer_folds(data, folds, seed)


def cross_validate(
    scheme: Any,
    data: Any,
    folds: Any = 10,
    seed: int = 1,
    *,
    metric: Any = None,
    **data_options: Any,
) -> ClassificationStatistics | RegressionStatistics:
    """Cross-validate a scheme, by default on the folds of Weka's ``-x folds -s seed``.

    Parameters
    ----------
    scheme : estimator or str
    data : Instances, data frame or path
    folds : int, scikit-learn splitter, or list of (train, test) indices
    seed : int
    metric : str or scorer, optional
        A metric to add to the report, and the default of the result's ``score``.
    class_attribute : int or str, optional
        The class column; by default the last.
    class_type : {"nominal", "numeric"}, optional
        How to read a class column of numbers.
    ignore : str or list of str, optional
        Columns that are not features.
    groups, time : str or array of shape (rows,), optional
        A column, or its values. Outer and inner folds keep groups whole and respect time order.
    header : bool, optional
        False if a CSV file has no header row.

    Examples
    --------
    >>> float(cross_validate("J48", "data/iris.arff").correct)
    144.0
    """
    learner, rows, splits = prepare_cross_validation(scheme, data, folds, seed, data_options)
    bound_metric = None if metric is None else bind_metric(metric, rows)

    def predict_fold(train: Instances, test: Instances) -> Predictions:
        return evaluate_split(learner, train, test).predictions

    with limit_jobs_by_size(len(rows) * len(rows.header.features)):
        parts = map_folds(predict_fold, rows, splits, [learner])
    statistics = compute_statistics(parts, learner.as_weka)
    statistics.metric = bound_metric
    return statistics
