"""The table with one row a fold, as Weka's Experimenter writes it and its testers read it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from pyweka_meta.core.option_parser import join_options
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances
from pyweka_meta.experiment.results import StudyResults
from pyweka_meta.experiment.schemes import LabeledScheme
from pyweka_meta.experiment.weka.tester import TEST_ROW_COUNT_COLUMN
from pyweka_meta.experiment.weka.version_ids import VERSION_IDS
from pyweka_meta.io.arff.writer import iter_arff_text
from pyweka_meta.io.atomic_write import write_text
from pyweka_meta.io.csv.writer import iter_csv_text, quote_rfc_cell
from pyweka_meta.io.formats import get_separator, is_csv
from pyweka_meta.runtime.errors import InputError

#: The decimals in Weka's ARFF results.
WEKA_DECIMALS = 6
_KEY_NAMES = ("Dataset", "Run", "Fold", "Scheme", "Scheme_options", "Scheme_version_ID")


def _make_nominal_column(name: str, cells: Sequence[object]) -> tuple[Attribute, Floats]:
    labels: dict[str, int] = {}
    indices = [
        labels.setdefault(str(cell), len(labels)) if isinstance(cell, str | int) else np.nan
        for cell in cells
    ]
    return Attribute(name, "nominal", tuple(labels) or ("none",)), np.array(indices, float)


def _make_scheme_keys(schemes: Sequence[LabeledScheme]) -> dict[int, tuple[str, str, int]]:
    """Return the three key cells of each distinct scheme, by its index."""
    identities = set()
    keys: dict[int, tuple[str, str, int]] = {}
    for index, (label, learner, _) in enumerate(schemes):
        # A tester would count the folds of a scheme twice if it were written under two labels.
        if learner.get_identity() in identities:
            continue
        identities.add(learner.get_identity())
        options = join_options(learner.format_tokens(inherits_as_weka=True))
        # Options do not show everything that schemes differ in, such as a fitted member.
        if any(key[:2] == (learner.full_name, options) for key in keys.values()):
            options = f"{options} ({label})".lstrip()
        keys[index] = learner.full_name, options, VERSION_IDS.get(learner.name, 1)
    return keys


def build_result_table(study: StudyResults) -> Instances:
    """Return one row for each scheme, data set, run and fold."""
    # A tester would take files with the same relation name for one data set.
    relation_counts = Counter(info.relation for info in study.dataset_info.values())
    has_row_counts = not all(info.folds.is_partition for info in study.dataset_info.values())
    fold_scores = study.fold_scores()
    key_rows: list[tuple[object, ...]] = []
    blocks = []
    for scheme_index, scheme_key in _make_scheme_keys(study.labeled_schemes).items():
        for dataset_index, (name, info) in enumerate(study.dataset_info.items()):
            if (block := study.results.get((name, study.schemes[scheme_index]))) is None:
                continue
            dataset_key = info.relation if relation_counts[info.relation] == 1 else name
            key_rows += [(dataset_key, run, fold + 1, *scheme_key) for run, fold in info.folds.ids]
            block = dict(block)
            if study.metric.name not in ("error", "rmse"):
                scores = fold_scores[dataset_index, scheme_index, : len(info.folds.ids)]
                block[f"Metric_{study.metric.name}"] = scores
            if has_row_counts:
                block[TEST_ROW_COUNT_COLUMN] = info.folds.test_row_counts
            blocks.append(block)
    if not blocks:
        raise InputError("there are no results to write")
    columns = [
        _make_nominal_column(f"Key_{name}", cells)
        for name, cells in zip(_KEY_NAMES, zip(*key_rows, strict=True), strict=True)
    ]
    # Columns that Weka lacks come last, so that scripts can select the others by position.
    names = dict.fromkeys(name for block in blocks for name in block)
    for name in sorted(
        names, key=lambda n: n.startswith(("Log_loss", "Metric_", TEST_ROW_COUNT_COLUMN))
    ):
        values = np.concatenate(
            [block.get(name, np.full(len(block["Date_time"]), np.nan)) for block in blocks]
        )
        is_text = values.dtype == object
        columns.append(
            _make_nominal_column(name, list(values)) if is_text else (Attribute(name), values)
        )
    attributes, arrays = zip(*columns, strict=True)
    return Instances(
        attributes, np.column_stack(arrays), class_index=None, relation="InstanceResultListener"
    )


def write_result_table(study: StudyResults, path: str) -> None:
    """Write the table as ARFF, or as standard CSV if ``path`` has that extension."""
    table = build_result_table(study)
    if is_csv(path):
        write_text(path, iter_csv_text(table, None, get_separator(path), cell=quote_rfc_cell))
    else:
        # Errors in the unit of a numeric class may be too small for a fixed number of decimals.
        write_text(path, iter_arff_text(table, None if study.is_regression else WEKA_DECIMALS))
