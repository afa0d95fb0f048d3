"""Weka 3.9's text for a set of statistics."""

import math
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pyweka_meta.data.arrays import TOLERANCE, Floats, divide_or_nan
from pyweka_meta.formatting.numbers import format_aligned, format_half_up

if TYPE_CHECKING:
    from pyweka_meta.evaluation.statistics import (
        ClassificationStatistics,
        RegressionStatistics,
        Statistics,
    )

#: The title, the key in ``compute_per_class`` and the width of each column of the class table.
_CLASS_COLUMNS = [
    ("TP Rate", "recall", 9),
    ("FP Rate", "fp rate", 9),
    ("Precision", "precision", 11),
    ("Recall", "recall", 9),
    ("F-Measure", "f", 11),
    ("MCC", "mcc", 9),
    ("ROC Area", "roc", 10),
    ("PRC Area", "prc", 10),
]
_ERROR_LABELS = {
    "mae": "Mean absolute error",
    "rmse": "Root mean squared error",
    "rae": "Relative absolute error",
    "rrse": "Root relative squared error",
}
#: Hidden unless toggled.
_REGION_LABELS = {
    "coverage": "Coverage of cases (0.95 level)",
    "region size": "Mean rel. region size (0.95 level)",
}
#: The names that -toggle takes, and the prefixes of the lines or columns that each hides.
TOGGLES = {
    "correct": ("Correctly",),
    "incorrect": ("Incorrectly",),
    "kappa": ("Kappa",),
    "total cost": ("Total Cost",),
    "average cost": ("Average Cost",),
    "kb relative": ("K&B Relative",),
    "kb information": ("K&B Information",),
    "correlation": ("Correlation",),
    "complexity 0": ("Class complexity | order",),
    "complexity scheme": ("Class complexity | scheme",),
    "complexity improvement": ("Complexity",),
    **{name: (label,) for name, label in _ERROR_LABELS.items()},
    **dict.fromkeys(_REGION_LABELS, ()),
    **{title.lower(): (title,) for title, _, _ in _CLASS_COLUMNS},
}


class ReportOptions(NamedTuple):
    """Which optional parts a report has."""

    information: bool = False
    per_class: bool = True
    areas: bool = True
    costs: Floats | None = None
    toggled: frozenset[str] = frozenset()

    @property
    def needs_densities(self) -> bool:
        return self.information or not self.toggled.isdisjoint(_REGION_LABELS)

    def is_shown(self, text: str) -> bool:
        return not any(text.startswith(TOGGLES[name]) for name in self.toggled)


def _format_line(label: str, value: float, suffix: str = "") -> str:
    return f"{label:35}{format_aligned(value, 12, 4)}{suffix}\n"


def _format_count(statistics: Statistics, label: str, weight: float) -> str:
    percent = format_aligned(statistics.to_percent(weight), 12, 4)
    return _format_line(label, weight, f"     {percent} %")


def _format_bits(label: str, total: float, weight: float) -> str:
    mean = format_aligned(divide_or_nan(total, weight), 12, 4)
    return _format_line(label, total, f" bits{mean} bits/instance")


def format_complexity_lines(statistics: Statistics, prior: float, scheme: float) -> list[str]:
    """Return the three lines on code lengths, given their totals in bits."""
    return [
        _format_bits("Class complexity | order 0", prior, statistics.total),
        _format_bits("Class complexity | scheme", scheme, statistics.classified),
        _format_bits("Complexity improvement     (Sf)", prior - scheme, statistics.classified),
    ]


def _format_information_lines(statistics: ClassificationStatistics) -> list[str]:
    prior, scheme = statistics.compute_complexities()
    score = statistics.compute_information_score()
    mean_score = divide_or_nan(score, statistics.classified)
    relative_score = divide_or_nan(100 * mean_score, divide_or_nan(prior, statistics.total))
    return [
        _format_line("K&B Relative Info Score", relative_score, " %"),
        _format_bits("K&B Information Score", score, statistics.classified),
        *format_complexity_lines(statistics, prior, scheme),
    ]


def _format_summary(
    statistics: Statistics, options: ReportOptions, first_lines: list[str], has_regions: bool
) -> str:
    lines = []
    if statistics.total > 0:
        errors = statistics.compute_errors()
        lines += first_lines
        lines += map(
            _format_line, _ERROR_LABELS.values(), errors, ["", "", " %", " %"], strict=False
        )
        for index, (name, label) in enumerate(_REGION_LABELS.items()):
            if has_regions and name in options.toggled:
                lines.append(_format_line(label, statistics.compute_regions()[index], " %"))
        if statistics.metric is not None:
            lines.append(_format_line(statistics.metric.format_title(), statistics.score()))
        if statistics.unclassified > TOLERANCE:
            lines.append(
                _format_count(statistics, "UnClassified Instances", statistics.unclassified)
            )
    lines.append(_format_line("Total Number of Instances", statistics.total))
    if statistics.ignored > 0:
        lines.append(_format_line("Ignored Class Unknown Instances".ljust(43), statistics.ignored))
    return "".join(filter(options.is_shown, lines))


def format_regression_summary(statistics: RegressionStatistics, options: ReportOptions) -> str:
    lines = [_format_line("Correlation coefficient", statistics.compute_correlation())]
    if options.information and statistics.has_densities:
        lines += format_complexity_lines(statistics, *statistics.compute_complexities())
    return _format_summary(statistics, options, lines, statistics.has_densities)


def format_classification_summary(
    statistics: ClassificationStatistics, options: ReportOptions
) -> str:
    lines = [
        _format_count(statistics, "Correctly Classified Instances", statistics.correct),
        _format_count(statistics, "Incorrectly Classified Instances", statistics.incorrect),
        _format_line("Kappa statistic", statistics.compute_kappa()),
    ]
    if options.costs is not None:
        cost = statistics.compute_total_cost(options.costs)
        lines.append(_format_line("Total Cost", cost))
        lines.append(_format_line("Average Cost", divide_or_nan(cost, statistics.total)))
    if options.information:
        lines += _format_information_lines(statistics)
    return _format_summary(statistics, options, lines, has_regions=True)


def _format_three_decimals(value: float) -> str:
    # The class table rounds the shortest decimal form, whereas the summary rounds the binary value.
    return "?" if math.isnan(value) else format_half_up(Decimal(repr(float(value))), 3)


def _format_class_table(statistics: ClassificationStatistics, options: ReportOptions) -> str:
    columns = [column for column in _CLASS_COLUMNS if options.is_shown(column[0])]
    per_class = statistics.compute_per_class(options.areas)

    def format_row(caption: str, cells: list[str], label: str) -> str:
        padded = (cell.ljust(width) for cell, (_, _, width) in zip(cells, columns, strict=True))
        return f"{caption:17}{''.join(padded)}{label}\n"

    rows = [format_row("", [title for title, _, _ in columns], "Class")]
    for index, label in enumerate(statistics.classes):
        cells = [_format_three_decimals(per_class[key][index]) for _, key, _ in columns]
        rows.append(format_row("", cells, label))
    averages = [statistics.average_over_classes(per_class[key]) for _, key, _ in columns]
    rows.append(format_row("Weighted Avg.", list(map(_format_three_decimals, averages)), ""))
    return "=== Detailed Accuracy By Class ===\n\n" + "".join(rows)


def format_classification_report(
    statistics: ClassificationStatistics, options: ReportOptions
) -> str:
    sections = [format_classification_summary(statistics, options)]
    if options.per_class:
        sections.append(_format_class_table(statistics, options))
    return "\n\n".join([*sections, _format_confusion_matrix(statistics)])


def _format_class_letters(index: int) -> str:
    prefix = _format_class_letters(index // 26 - 1) if index >= 26 else ""
    return prefix + chr(ord("a") + index % 26)


def _format_matrix_rows(matrix: Floats, width: int, decimals: int) -> list[str]:
    distinct = set(matrix.ravel().tolist())
    cells = {value: f" {format_aligned(value, width, decimals)}" for value in distinct}
    return ["".join(map(cells.__getitem__, row)) for row in matrix.tolist()]


def _format_confusion_matrix(statistics: ClassificationStatistics) -> str:
    matrix, classes = statistics.confusion, statistics.classes
    remainders = matrix - np.rint(matrix)
    is_fractional = bool(np.any((remainders if statistics.as_weka else np.abs(remainders)) >= 0.01))
    decimals, fraction_width = (2, 3) if is_fractional else (0, 0)
    digit_count = int(math.log(matrix.max()) / math.log(10) + fraction_width) if matrix.any() else 0
    width = 1 + max(digit_count, int(math.log(len(classes)) / math.log(26)))
    letters = list(map(_format_class_letters, range(len(classes))))
    heading = "".join(
        f" {letter.rjust(width - fraction_width)}{' ' * fraction_width}" for letter in letters
    )
    rows = zip(_format_matrix_rows(matrix, width, decimals), letters, classes, strict=True)
    body = "".join(f"{cells} | {letter.rjust(width)} = {label}\n" for cells, letter, label in rows)
    return f"=== Confusion Matrix ===\n\n{heading}   <-- classified as\n{body}"


def format_cost_matrix(costs: Floats) -> str:
    is_fractional = bool(np.any(np.abs(costs - np.rint(costs)) >= 0.01))
    largest = np.where(costs < 0, -11 * costs, costs).max()
    width = int(math.log(largest) / math.log(10) + (4 if is_fractional else 1)) if largest else 1
    rows = _format_matrix_rows(costs, width, 2 if is_fractional else 0)
    return "".join(row + "\n" for row in rows)


def format_margins(statistics: ClassificationStatistics) -> str:
    """Return the cumulative distribution of margins, as ``-r`` prints it."""
    weights = statistics.compute_margin_histogram()
    percentages = divide_or_nan(100 * weights.cumsum(), statistics.total)
    return "".join(
        f"{format_aligned(index * 2 / 500 - 1, 7, 3)} {format_aligned(percentages[index], 7, 3)}\n"
        for index, weight in enumerate(weights)
        if weight or index == 0
    )
