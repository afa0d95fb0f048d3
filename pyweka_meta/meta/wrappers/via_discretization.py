"""RegressionByDiscretization."""

from typing import Any

import numpy as np

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, NUMERIC_TARGET, Capabilities
from pyweka_meta.core.model import DensityScores, Model
from pyweka_meta.core.options import Choice, Flag, Integer
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Bools, Floats, Ints, normalize_rows
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances
from pyweka_meta.meta.wrapper import Wrapper, merge_used_features
from pyweka_meta.meta.wrappers.conditional_density import (
    ESTIMATORS,
    HISTOGRAM,
    ConditionalDensity,
    discretize_values,
)
from pyweka_meta.serialization.stored import stored, transient_field


@stored("DiscretizedRegression")
class DiscretizedRegressionModel(Model):
    """Predicts a number from a classifier's distribution over the bins of the class."""

    model: Model
    spec: str
    #: Each bin's mean class, and whether its probability counts towards the prediction.
    bin_means: Floats
    is_counted: Bools
    #: If present, the prediction is its median.
    median_density: ConditionalDensity | None
    #: For evaluation. It holds the training classes, so it is not saved without need.
    density: ConditionalDensity | None = transient_field(default=None)

    def _predict_bins(self, data: Instances) -> Floats:
        return self.model.predict(data.with_missing_class(self.model.header))

    def _predict_occupied_bins(self, data: Instances, density: ConditionalDensity) -> Floats:
        is_occupied = np.bincount(density.bins, minlength=len(self.bin_means)) > 0
        return normalize_rows(self._predict_bins(data) * is_occupied)

    def compute_predictions(self, data: Instances) -> Floats:
        if self.median_density is None:
            probabilities = normalize_rows(self._predict_bins(data) * self.is_counted)
            predictions = np.sum(probabilities * self.bin_means, 1, keepdims=True)
        else:
            probabilities = self._predict_occupied_bins(data, self.median_density)
            is_classified = probabilities.any(1)
            predictions = np.zeros((len(data), 1))
            predictions[is_classified] = self.median_density.compute_medians(
                probabilities[is_classified]
            )
        return np.where(probabilities.any(1, keepdims=True), predictions, np.nan)

    def score_densities(self, data: Instances) -> DensityScores | None:
        density = self.density or self.median_density
        if density is None:
            return None
        probabilities = self._predict_occupied_bins(data, density)
        is_scored = probabilities.any(1) & ~np.isnan(data.y)
        scores = np.zeros((len(DensityScores._fields), len(data)))
        scores[:, is_scored] = density.score_values(probabilities[is_scored], data.y[is_scored])
        return DensityScores(*scores)

    def find_used_features(self) -> Ints | None:
        return merge_used_features(self.header, [self.model])

    def format_text(self) -> str:
        return (
            "Regression by discretization\n\n"
            f"Class attribute discretized into {len(self.bin_means)} values\n\n"
            f"Classifier spec: {self.spec}\n{self.model.format_text()}"
        )


class _EstimatorOption(Choice):
    """Accepts a density estimator's full or short class name."""

    def validate_value(self, value: Any) -> str:
        return super().validate_value(f"weka.estimators.{str(value).strip().rpartition('.')[2]}")


@register_scheme("weka.classifiers.meta.RegressionByDiscretization")
class RegressionByDiscretization(Wrapper):
    """Bins the class, and predicts the bins' means weighted by a classifier's probabilities."""

    capabilities = Capabilities(
        targets=NUMERIC_TARGET, attribute_kinds=ANY_ATTRIBUTE, weights=False
    )
    converts_target = True

    bin_count = Integer("-B", 10, "The number of bins.", low=1, high=10**4)
    drop_empty_bins = Flag("-E", "Remove the bins that have no rows.")
    equal_frequency = Flag("-F", "Give the bins equal weight, not equal width.")
    absolute_error = Flag("-A", "Predict the median of the estimated density, not the mean.")
    density_estimator = _EstimatorOption("-K", HISTOGRAM, "The density estimator.", ESTIMATORS)

    def build_model(self, data: Instances) -> DiscretizedRegressionModel:
        data = data.drop_unlabeled()
        labels, bins = discretize_values(data.y, data.weights, self.bin_count, self.equal_frequency)
        if self.drop_empty_bins:
            occupied, codes = np.unique(bins, return_inverse=True)
            labels, bins = tuple(labels[index] for index in occupied), codes.astype(np.int32)
        target = Attribute(data.header.class_attribute.name, "nominal", labels)
        model = self.classifier.train_model(data.with_target(target, bins.astype(float)))
        bin_weights = np.bincount(bins, data.weights, len(labels))
        sums = np.bincount(bins, data.weights * data.y, len(labels))
        has_weight = data.weights > 0
        density = ConditionalDensity(
            values=data.y[has_weight],
            weights=data.weights[has_weight],
            bins=bins[has_weight],
            cell_count=self.bin_count,
            estimator=self.density_estimator,
        )
        result = DiscretizedRegressionModel(
            header=data.header,
            model=model,
            spec=self.classifier.format_trained_spec(model),
            bin_means=sums / np.where(bin_weights > 0, bin_weights, 1.0),
            # Weka gives an empty bin the value 0, which biases the predictions towards 0.
            is_counted=(bin_weights > 0) | self.as_weka,
            median_density=density if self.absolute_error else None,
        )
        result.density = density
        return result
