"""Figures of a model and of its evaluation. Each public function returns a matplotlib Figure."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pyweka_meta.core.model import TreeDiagramNode
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.evaluation.statistics import (
    ClassificationStatistics,
    RegressionStatistics,
    Statistics,
)
from pyweka_meta.formatting.numbers import format_fixed
from pyweka_meta.plotting.figure import PLAIN, create_figure, save_figure
from pyweka_meta.plotting.tree_diagram import POINTS_PER_INCH, draw_tree, draw_tree_figure
from pyweka_meta.plotting.tree_layout import TreeLayout
from pyweka_meta.runtime.errors import InputError

_MAX_CLASS_LABELS = 30
_MAX_CURVES = 10
_PANEL_WIDTH, _PANEL_HEIGHT = 5.5, 5


def _draw_confusion(axes: Any, statistics: ClassificationStatistics) -> None:
    matrix, classes = statistics.confusion, statistics.classes
    axes.imshow(matrix, cmap="Blues", vmin=0)
    axes.set(title="Confusion matrix", xlabel="predicted", ylabel="actual")
    if len(classes) > _MAX_CLASS_LABELS:
        return
    size = 9 if len(classes) <= 10 else 5
    axes.set_xticks(range(len(classes)), classes, rotation=40, ha="right", size=size, **PLAIN)
    axes.set_yticks(range(len(classes)), classes, size=size, **PLAIN)
    for row, column in np.argwhere(matrix):
        color = "white" if matrix[row, column] > matrix.max() / 2 else "black"
        text = format_fixed(matrix[row, column], 1)
        axes.text(column, row, text, ha="center", va="center", size=size, color=color)


def _draw_roc(axes: Any, statistics: ClassificationStatistics) -> None:
    lines, labels = [], []
    for index in sorted(np.argsort(-statistics.confusion.sum(1), kind="stable")[:_MAX_CURVES]):
        curve = statistics.compute_curve(index)
        if not np.isnan(area := curve.compute_areas()[0]):
            _, tp, fp = curve
            lines += axes.plot(fp / fp[-1], tp / tp[-1], linewidth=1.4)
            labels.append(f"{statistics.classes[index]} ({area:.3f})")
    axes.plot([0, 1], [0, 1], color="0.75", linestyle=":")
    title = "ROC curves"
    if len(statistics.classes) > _MAX_CURVES:
        title += f" of the {_MAX_CURVES} largest classes"
    axes.set(title=title, xlabel="false positive rate", ylabel="true positive rate", aspect="equal")
    legend = axes.legend(lines, labels, title="class (area)", loc="lower right", fontsize=8)
    for text in legend.get_texts():
        text.set(**PLAIN)


def _draw_points(axes: Any, x: np.ndarray, y: np.ndarray) -> None:
    opacity = float(np.clip(30 / np.sqrt(len(x) + 1), 0.05, 0.7))
    axes.scatter(x, y, s=12, alpha=opacity, linewidths=0, rasterized=len(x) > 5000)


def _draw_predictions(axes: Any, statistics: RegressionStatistics) -> None:
    _draw_points(axes, statistics.actual, statistics.predicted)
    low, high = min(*axes.get_xlim(), *axes.get_ylim()), max(*axes.get_xlim(), *axes.get_ylim())
    axes.plot([low, high], [low, high], color="0.6", linestyle=":")
    axes.set(xlabel="actual", ylabel="predicted", xlim=(low, high), ylim=(low, high))
    axes.set_title(f"Predicted against actual {statistics.class_attribute.name}", **PLAIN)


def _draw_residuals(axes: Any, statistics: RegressionStatistics) -> None:
    _draw_points(axes, statistics.predicted, statistics.actual - statistics.predicted)
    axes.axhline(0, color="0.6", linestyle=":")
    axes.set(title="Residuals", xlabel="predicted", ylabel="actual - predicted")


def _plot_panel[S](
    draw: Callable[[Any, S], None], statistics: Statistics, expected: type[S]
) -> Any:
    if not isinstance(statistics, expected):
        kind = "nominal" if expected is ClassificationStatistics else "numeric"
        raise InputError(f"statistics must be the result of cross_validate on a {kind} class")
    figure = create_figure(_PANEL_WIDTH, _PANEL_HEIGHT)
    draw(figure.add_subplot(), statistics)
    return figure


def plot_tree(estimator: BaseEstimator) -> Any:
    """Draw a fitted tree, or a stacking scheme's meta-level tree."""
    if (nodes := estimator.get_fitted_model().build_diagram()) is None:
        raise InputError(f"this {estimator.name} model is not a tree")
    return draw_tree_figure(nodes)


def plot_confusion(statistics: Statistics) -> Any:
    """Draw the confusion matrix of a result of ``cross_validate``."""
    return _plot_panel(_draw_confusion, statistics, ClassificationStatistics)


def plot_roc(statistics: Statistics) -> Any:
    """Draw each class's ROC curve from a result of ``cross_validate``."""
    return _plot_panel(_draw_roc, statistics, ClassificationStatistics)


def plot_predictions(statistics: Statistics) -> Any:
    """Draw the predicted against the actual values from a result of ``cross_validate``."""
    return _plot_panel(_draw_predictions, statistics, RegressionStatistics)


def plot_residuals(statistics: Statistics) -> Any:
    """Draw the residuals against the predicted values from a result of ``cross_validate``."""
    return _plot_panel(_draw_residuals, statistics, RegressionStatistics)


def save_overview(path: str, nodes: list[TreeDiagramNode] | None, statistics: Statistics) -> None:
    """Save the tree, if there is one, above the two figures that suit the class."""
    layout = TreeLayout(nodes) if nodes else None
    tree_width, tree_height = (layout.width, layout.height) if layout else (0, 0)
    width = max(tree_width / POINTS_PER_INCH, 2 * _PANEL_WIDTH)
    height = tree_height / POINTS_PER_INCH + _PANEL_HEIGHT
    figure = create_figure(width, height)
    panels_width = 2 * _PANEL_WIDTH / width
    # The margin holds axis labels, which the layout engine misplaces beside a square image.
    margin = 0.25 / height
    figure.get_layout_engine().set(
        rect=((1 - panels_width) / 2, margin, panels_width, _PANEL_HEIGHT / height - 1.5 * margin)
    )
    left, right = figure.subplots(1, 2)
    if isinstance(statistics, ClassificationStatistics):
        _draw_confusion(left, statistics)
        _draw_roc(right, statistics)
    elif isinstance(statistics, RegressionStatistics):
        _draw_predictions(left, statistics)
        _draw_residuals(right, statistics)
    if layout:
        draw_tree(figure, layout)
    save_figure(figure, path)
