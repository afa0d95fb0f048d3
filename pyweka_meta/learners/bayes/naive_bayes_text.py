"""The two text layouts of a naive Bayes model."""

import math
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from pyweka_meta.data.arrays import Floats, sum_sequentially
from pyweka_meta.formatting.numbers import format_aligned, format_fixed, format_java_double
from pyweka_meta.learners.bayes.naive_bayes_estimates import NaiveBayesEstimates


class _Section(NamedTuple):
    """One attribute's part of the table, and the minimum widths that it requires."""

    rows: list[tuple[str, list[str]]]
    caption_width: int
    cell_width: int


def _get_label_counts(model: NaiveBayesEstimates, column: int) -> Floats:
    offsets = model.header.label_offsets
    return model.label_counts[offsets[column] : offsets[column + 1]]


def _get_kernels(
    model: NaiveBayesEstimates, column: int, class_index: int
) -> tuple[Floats, Floats]:
    index = column * len(model.prior) + class_index
    kernels = slice(model.kernel_starts[index], model.kernel_starts[index + 1])
    return model.kernel_centers[kernels] * model.precisions[column], model.kernel_weights[kernels]


def _format_cells(values: Floats) -> list[str]:
    return [format_fixed(value, 4) for value in values]


def _make_nominal_section(model: NaiveBayesEstimates, column: int) -> _Section:
    labels, counts = model.header.features[column].labels, _get_label_counts(model, column)
    totals = sum_sequentially(counts) if model.label_totals is None else model.label_totals[column]
    table = np.vstack([counts, totals]).tolist()
    cells = [list(map(format_java_double, row)) for row in table]
    return _Section(
        rows=list(zip([*labels, "[total]"], cells, strict=True)),
        caption_width=max((len(label) + 2 for label in labels), default=0),
        cell_width=max(len(cell) for row in cells for cell in row),
    )


def _make_normal_section(model: NaiveBayesEstimates, column: int) -> _Section:
    means, precision = model.means[column], model.precisions[column]
    rows = [
        ("mean", _format_cells(means)),
        ("std. dev.", _format_cells(model.stds[column])),
        ("weight sum", _format_cells(model.weight_sums[column])),
        ("precision", [format_fixed(precision, 4)] * len(means)),
    ]
    exponents = np.log(np.maximum(np.abs(means), precision)) / math.log(10)
    return _Section(rows, 0, int(np.where(exponents < 0, 1, exponents).max() + 6))


def _make_kernel_section(model: NaiveBayesEstimates, column: int) -> _Section:
    cells_by_class = [
        [
            f"{format_fixed(center, 4)} ({format_fixed(weight, 1)})"
            for center, weight in zip(*_get_kernels(model, column, class_index), strict=True)
        ]
        for class_index in range(len(model.prior))
    ]
    kernel_counts = list(map(len, cells_by_class))
    rows = [
        ("[# kernels]", list(map(str, kernel_counts))),
        ("[std. dev]", _format_cells(model.stds[column])),
        ("[precision]", [format_fixed(model.precisions[column], 4)] * len(model.prior)),
    ]
    placeholders = ["--" if count else "0" for count in kernel_counts]
    for number, cells in enumerate(zip_longest(*cells_by_class), 1):
        filled = [cell or other for cell, other in zip(cells, placeholders, strict=True)]
        rows.append((f"K{number}: mean (weight)", filled))
    return _Section(
        rows=rows,
        caption_width=len(f"K{max(kernel_counts)}: mean (weight)"),
        cell_width=max((len(cell) for cells in cells_by_class for cell in cells), default=0),
    )


def format_table(model: NaiveBayesEstimates) -> str:
    """Return Weka's default layout, with one column for each class."""
    features, classes = model.header.features, model.header.classes
    make_numeric_section = _make_kernel_section if model.uses_kernels else _make_normal_section
    sections = [
        (_make_nominal_section if attribute.is_nominal else make_numeric_section)(model, column)
        for column, attribute in enumerate(features)
    ]
    priors = [f"({format_fixed(prior, 2)})" for prior in model.prior]
    caption_width = 2 + max(
        [12, *(len(a.name) for a in features), *(s.caption_width for s in sections)]
    )
    cell_width = 1 + max([*map(len, [*classes, *priors]), *(s.cell_width for s in sections)])

    def format_line(caption: str, width: int, cells: Sequence[str]) -> str:
        return caption.ljust(width) + "".join(cell.rjust(cell_width) for cell in cells)

    lines = [
        "Naive Bayes Classifier\n",
        "Class".rjust(caption_width + cell_width),
        format_line("Attribute", caption_width, classes),
        format_line("", caption_width, priors),
        "=" * (caption_width + len(classes) * cell_width + 1),
    ]
    for attribute, section in zip(features, sections, strict=True):
        lines.append(attribute.name)
        for caption, cells in section.rows:
            lines.append(format_line(f"  {caption}", caption_width + 1, cells))
        lines.append("")
    return "\n".join(lines) + "\n"


def _format_estimator(model: NaiveBayesEstimates, column: int, class_index: int) -> str:
    if model.header.arity[column]:
        counts = _get_label_counts(model, column)[:, class_index]
        total = float(sum_sequentially(counts))
        *cells, total_text = (
            format_fixed(count, 2) if total > 1 else format_java_double(count)
            for count in [*counts, total]
        )
        return f"Discrete Estimator. Counts =  {' '.join(cells)}  (Total = {total_text})"
    std, precision = model.stds[column, class_index], format_java_double(model.precisions[column])
    if not model.uses_kernels:
        mean = format_fixed(model.means[column, class_index], 4)
        weight = format_fixed(model.weight_sums[column, class_index], 4)
        return (
            f"Normal Distribution. Mean = {mean} StandardDev = {format_fixed(std, 4)} "
            f"WeightSum = {weight} Precision = {precision}"
        )
    centers, weights = _get_kernels(model, column, class_index)
    text = (
        f"{len(centers)} Normal Kernels. \n"
        f"StandardDev = {format_aligned(std, 6, 4)} Precision = {precision}  \n"
    )
    text += f"Means = {' '.join(map(format_java_double, centers))}" if len(centers) else "Mean = 0"
    if np.any(weights != 1):
        text += f"\nWeights =  {' '.join(map(format_java_double, weights))}"
    return text


def format_by_class(model: NaiveBayesEstimates) -> str:
    """Return the layout of ``-O``, with one paragraph for each class."""
    parts = ["Naive Bayes Classifier"]
    for class_index, label in enumerate(model.header.classes):
        prior = format_aligned(model.prior[class_index], 4, 2)
        parts.append(f"\n\nClass {label}: Prior probability = {prior}\n\n")
        for column, attribute in enumerate(model.header.features):
            if attribute.weight > 0:
                estimator = _format_estimator(model, column, class_index)
                parts.append(f"{attribute.name}:  {estimator}\n")
    return "".join(parts)
