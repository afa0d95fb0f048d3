"""SimpleLinearRegression."""

import numpy as np

from pyweka_meta.core.capabilities import NUMERIC_TARGET, Capabilities
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Flag
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.formatting.numbers import format_fixed, format_java_double
from pyweka_meta.kernels.least_squares import fit_univariate_lines
from pyweka_meta.learners.functions.regression_analysis import format_regression_analysis
from pyweka_meta.serialization.stored import require_valid, stored


@stored("SimpleLinearModel")
class SimpleLinearModel(Model):
    """A line in one feature, or the constant ``intercept`` if ``column`` is -1."""

    column: int
    slope: float
    intercept: float
    missing_prediction: float
    #: The text of ``-additional-stats``.
    analysis: str = ""

    def compute_predictions(self, data: Instances) -> Floats:
        if self.column < 0:
            return np.full((len(data), 1), self.intercept)
        x = data.table.values[data.rows, self.column, None]
        return np.where(np.isnan(x), self.missing_prediction, self.intercept + self.slope * x)

    def format_text(self) -> str:
        if self.column < 0:
            return f"Predicting constant {format_java_double(self.intercept)}\n"
        name = self.header.features[self.column].name
        sign, magnitude = ("+", self.intercept) if self.intercept > 0 else ("-", -self.intercept)
        return (
            f"Linear regression on {name}\n\n"
            f"{format_fixed(self.slope, 2)} * {name} {sign} {format_fixed(magnitude, 2)}\n\n"
            f"Predicting {format_fixed(self.missing_prediction, 2)} if attribute value is missing."
            f"{self.analysis}\n"
        )

    def validate_fields(self) -> None:
        feature_count = len(self.header.features)
        require_valid(
            self.column < feature_count, f"column must be below {feature_count}, got {self.column}"
        )


@register_scheme("weka.classifiers.functions.SimpleLinearRegression")
class SimpleLinearRegression(BaseEstimator):
    """A least-squares line in the one attribute that gives the lowest squared error."""

    capabilities = Capabilities(
        targets=NUMERIC_TARGET, attribute_kinds=frozenset({"numeric", "date"}), poor_score=True
    )

    additional_stats = Flag("-additional-stats", "Print standard errors, t statistics, R^2 and F.")

    def build_model(self, data: Instances) -> SimpleLinearModel:
        data = data.drop_unlabeled()
        errors, slopes, intercepts, missing_means = fit_univariate_lines(
            data.table.values, data.rows, data.y, data.weights
        )
        mean = float(data.weights @ data.y / data.weights.sum())
        if np.isinf(errors).all():
            return SimpleLinearModel(
                data.header, column=-1, slope=0.0, intercept=mean, missing_prediction=mean
            )
        column = int(errors.argmin())
        missing_prediction = float(missing_means[column])
        if np.isnan(missing_prediction):
            missing_prediction = 0.0 if self.as_weka else mean
        model = SimpleLinearModel(
            header=data.header,
            column=column,
            slope=float(slopes[column]),
            intercept=float(intercepts[column]),
            missing_prediction=missing_prediction,
        )
        if self.additional_stats:
            x = data.table.values[data.rows, column]
            is_known = ~np.isnan(x)
            model.analysis = format_regression_analysis(
                [data.header.features[column].name],
                x[is_known, None],
                data.y[is_known],
                data.weights[is_known],
                np.array([model.slope, model.intercept]),
                coefficient_decimals=4,
                decimals=5,
            )
        return model
