"""ROC and precision-recall curves."""

from typing import NamedTuple

import numpy as np

from pyweka_meta.data.arrays import Bools, Floats
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances


class Curve(NamedTuple):
    """One point for each distinct score, in descending order, after a point with no positives."""

    thresholds: Floats
    true_positives: Floats
    false_positives: Floats

    @classmethod
    def from_scores(cls, scores: Floats, is_positive: Bools, weights: Floats) -> Curve:
        order = np.argsort(-scores)
        scores, weights = scores[order], weights[order]
        positive_weights = weights * is_positive[order]
        points = np.zeros((3, len(scores) + 1))
        points[:, 1:] = scores, positive_weights.cumsum(), (weights - positive_weights).cumsum()
        points[0, 0] = scores[0] + 1e-5 if len(scores) else 1
        is_last_of_score = np.ones(len(scores) + 1, bool)
        is_last_of_score[1:-1] = scores[1:] != scores[:-1]
        return cls(*points.compress(is_last_of_score, 1))

    def compute_areas(self) -> tuple[float, float]:
        """Return the areas under the ROC and precision-recall curves; NaN where undefined."""
        _, tp, fp = self
        if not tp[-1] > 0:
            return np.nan, np.nan
        roc_area = (fp[1:] - fp[:-1]) @ (tp[1:] + tp[:-1]) / 2
        precision = tp[1:] / np.maximum(tp[1:] + fp[1:], 1e-300)
        prc_area = precision @ (tp[1:] - tp[:-1]) / tp[-1]
        return roc_area / (tp[-1] * fp[-1]) if fp[-1] > 0 else np.nan, prc_area or np.nan

    def to_instances(self) -> Instances:
        """Return the table of Weka's threshold file."""
        threshold, tp, fp = (column[::-1] for column in self)
        positives, negatives = tp[0], fp[0]
        with np.errstate(divide="ignore", invalid="ignore"):
            precision = tp / (tp + fp)
            recall = tp / positives
            sample_size = (tp + fp) / (positives + negatives)
            expected_positives = sample_size * positives
            columns = {
                "True Positives": tp,
                "False Negatives": positives - tp,
                "False Positives": fp,
                "True Negatives": negatives - fp,
                "False Positive Rate": fp / negatives,
                "True Positive Rate": recall,
                "Precision": precision,
                "Recall": recall,
                "Fallout": fp / (tp + fp),
                "FMeasure": 2 * precision * recall / (precision + recall),
                "Sample Size": sample_size,
                "Lift": np.where(expected_positives < 1, np.nan, tp / expected_positives),
                "Threshold": threshold,
            }
        values = np.column_stack(list(columns.values()))
        attributes = list(map(Attribute, columns))
        return Instances(attributes, values, class_index=None, relation="ThresholdCurve")
