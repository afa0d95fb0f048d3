"""The charts of a study."""

import math

import numpy as np

from pyweka_meta.data.arrays import Floats
from pyweka_meta.experiment.reports.drawing import (
    BAR_STROKE,
    GRID_STROKE,
    LEADER_STROKE,
    Drawing,
    estimate_text_width,
)
from pyweka_meta.experiment.reports.tables import Analysis
from pyweka_meta.runtime.errors import InputError

_MARGIN = 10
_ROW_HEIGHT = 22
_CLIQUE_SPACING = 9
_MIN_SECONDS = 1e-5


def find_cliques(sorted_ranks: Floats, critical_difference: float) -> list[tuple[int, int]]:
    """Return the first and last index of each maximal run of ranks that do not differ significantly."""
    ends = (np.searchsorted(sorted_ranks, sorted_ranks + critical_difference, "right") - 1).tolist()
    return [
        (start, end)
        for start, end in enumerate(ends)
        if end > start and (start == 0 or end > ends[start - 1])
    ]


def draw_critical_difference(analysis: Analysis) -> Drawing:
    """Draw the schemes on an axis of average ranks, as in Demsar (2006)."""
    if (ranking := analysis.results.ranking(analysis.alpha)) is None:
        raise InputError(
            "a critical-difference diagram needs two schemes that ran on two or more data sets"
        )
    order, headings = np.argsort(ranking.average_ranks, kind="stable"), analysis.headings
    ranks, critical_difference = ranking.average_ranks[order], ranking.critical_difference
    labels = [f"{headings[index]} ({ranking.average_ranks[index]:.2f})" for index in order]
    count, left_count = len(labels), (len(labels) + 1) // 2
    label_offset, axis_y = 21, 70
    left = _MARGIN + max(map(estimate_text_width, labels[:left_count])) + label_offset
    right = left + max(360, 26 * count)

    def compute_x(rank: float) -> float:
        return left + (rank - 1) / (count - 1) * (right - left)

    drawing = Drawing("Critical difference diagram")
    bar_end = compute_x(1 + critical_difference)
    drawing.add_line(left, 28, bar_end, 28, BAR_STROKE)
    drawing.add_text(left, 14, f"critical difference {critical_difference:.2f}", "start")
    drawing.add_line(left, axis_y, right, axis_y)
    for tick in range(1, count + 1):
        drawing.add_line(compute_x(tick), axis_y - 5, compute_x(tick), axis_y)
        drawing.add_text(compute_x(tick), axis_y - 16, str(tick))
    cliques = find_cliques(ranks, critical_difference)
    top = axis_y + 26 + _CLIQUE_SPACING * len(cliques)
    for index, label in enumerate(labels):
        x, is_left = compute_x(ranks[index]), index < left_count
        y = top + _ROW_HEIGHT * (index if is_left else count - 1 - index)
        drawing.add_line(x, axis_y, x, y)
        if is_left:
            drawing.add_line(x, y, left - 15, y)
            drawing.add_text(left - label_offset, y, label, "end")
        else:
            drawing.add_line(x, y, right + 15, y)
            drawing.add_text(right + label_offset, y, label, "start")
    for level, (first, last) in enumerate(cliques):
        y = axis_y + 12 + _CLIQUE_SPACING * level
        drawing.add_line(compute_x(ranks[first]) - 4, y, compute_x(ranks[last]) + 4, y, BAR_STROKE)
    labels_end = right + label_offset + max(map(estimate_text_width, labels[left_count:]))
    drawing.width = max(labels_end, bar_end) + _MARGIN
    drawing.height = top + _ROW_HEIGHT * left_count
    return drawing


def _choose_ticks(values: Floats) -> Floats:
    """Return at most nine evenly spaced round numbers that enclose ``values``."""
    span = max(np.ptp(values), np.abs(values).max() / 1000) or 1
    unit = 10.0 ** math.floor(math.log10(span / 7))
    step = next(factor * unit for factor in (1, 2, 5, 10, 20) if span <= 7 * factor * unit)
    return np.arange(math.floor(values.min() / step), math.floor(values.max() / step) + 2) * step


def draw_score_against_time(analysis: Analysis) -> Drawing:
    """Draw each scheme's average score against its processor time for one fold."""
    results, scores = analysis.results, analysis.average_scores()
    if not np.isfinite(scores).all():
        raise InputError("the chart needs a data set on which every scheme has a score")
    log_seconds = np.log10(np.maximum(results.seconds()[results.complete()].mean(0), _MIN_SECONDS))
    first_power, last_power = math.floor(log_seconds.min()), math.floor(log_seconds.max()) + 1
    ticks = _choose_ticks(scores)
    tick_labels = [f"{tick:zg}" for tick in ticks]
    left = _MARGIN + max(map(estimate_text_width, tick_labels)) + 8
    right, top, bottom = left + 560, 36, 340

    def compute_x(power: float) -> float:
        return float(left + (power - first_power) / (last_power - first_power) * (right - left))

    def compute_y(score: float) -> float:
        return float(bottom - (score - ticks[0]) / (ticks[-1] - ticks[0]) * (bottom - top))

    drawing = Drawing(f"{results.metric.title} against time")
    drawing.add_text(_MARGIN, 12, analysis.score_title, "start")
    drawing.add_text((left + right) / 2, bottom + 40, "processor seconds for one fold (log scale)")
    for power in range(first_power, last_power + 1):
        drawing.add_line(compute_x(power), top, compute_x(power), bottom, GRID_STROKE)
        drawing.add_text(compute_x(power), bottom + 16, f"{10.0**power:g}")
    for tick, label in zip(ticks, tick_labels, strict=True):
        drawing.add_line(left, compute_y(tick), right, compute_y(tick), GRID_STROKE)
        drawing.add_text(left - 8, compute_y(tick), label, "end")
    # The labels form a column at the right, spaced so that none overlap.
    label_y, headings = -math.inf, analysis.headings
    for index in np.argsort(-scores, kind="stable"):
        x, y = compute_x(log_seconds[index]), compute_y(scores[index])
        label_y = max(y, label_y + 16)
        drawing.dots.append((x, y))
        drawing.add_line(x, y, right, y, LEADER_STROKE)
        drawing.add_line(right, y, right + 30, label_y, LEADER_STROKE)
        drawing.add_text(right + 34, label_y, headings[index], "start")
    drawing.width = right + 34 + max(map(estimate_text_width, headings)) + _MARGIN
    drawing.height = max(bottom + 55, label_y + 15)
    return drawing
