"""LinearRegression."""

import numpy as np

from pyweka_meta.core.capabilities import NUMERIC_TARGET, Capabilities
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Flag, Integer, NoEffectFlag, Number
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.filters.encoding import FeatureEncoding, make_target_encoding
from pyweka_meta.formatting.numbers import format_aligned
from pyweka_meta.kernels.least_squares import LeastSquares, predict_linear
from pyweka_meta.learners.functions.regression_analysis import format_regression_analysis
from pyweka_meta.serialization.stored import stored


@stored("Linear", encoding="coding", selected_columns="kept")
class LinearRegressionModel(Model):
    """A linear function of some of the encoded columns."""

    encoding: FeatureEncoding
    selected_columns: Ints
    coefficients: Floats
    intercept: float
    decimals: int
    minimal: bool
    #: The text of ``-additional-stats``.
    analysis: str = ""

    @property
    def selected_names(self) -> list[str]:
        return [self.encoding.names[column] for column in self.selected_columns]

    def compute_predictions(self, data: Instances) -> Floats:
        model = np.zeros((1, len(self.encoding.names) + 1))
        model[0, self.selected_columns], model[0, -1] = self.coefficients, self.intercept
        encoded = self.encoding.encode_training_data(data)
        return predict_linear(
            encoded.table.values, encoded.rows, model, np.zeros(len(data), np.int32)
        )

    def format_text(self) -> str:
        if self.minimal:
            return "Linear Regression: Model built."
        terms = " +\n".join(
            f"{format_aligned(coefficient, 12, self.decimals)} * {name}"
            for coefficient, name in zip(self.coefficients, self.selected_names, strict=True)
        )
        return (
            f"\nLinear Regression Model\n\n{self.header.class_attribute.name} =\n\n"
            f"{terms} +\n{format_aligned(self.intercept, 12, self.decimals)}{self.analysis}"
        )


@register_scheme("weka.classifiers.functions.LinearRegression")
class LinearRegression(BaseEstimator):
    """Ridge regression that eliminates columns by Akaike's information criterion."""

    capabilities = Capabilities(targets=NUMERIC_TARGET)

    selection = Integer(
        "-S", 0, "Column elimination: 0 tries the weakest, 1 none, 2 tries all.", low=0, high=2
    )
    keep_collinear = Flag("-C", "Keep columns whose standardized coefficient is above 1.5.")
    ridge = Number("-R", 1e-8, "The ridge.", low=0)
    minimal = Flag("-minimal", "Do not print the model.")
    additional_stats = Flag("-additional-stats", "Print standard errors, t statistics, R^2 and F.")
    use_qr = NoEffectFlag("-use-qr", "Accepted; the solution is the same.")
    decimals = Integer("-num-decimal-places", 4, "Decimals in the model's text.", low=0, high=20)

    def build_model(self, data: Instances) -> LinearRegressionModel:
        data = data.drop_unlabeled()
        if data.weights.sum() <= 1 + 1e-9:
            # A sample variance needs a total weight above 1.
            data = data.with_weights(data.weights / data.weights[data.weights > 0].mean())
        encoding = make_target_encoding(data, impute_first=False)
        encoded = encoding.encode_training_data(data)
        # The solver does not center the class, so a large offset would cancel its variation.
        offset, span = 0.0, np.ptp(data.y)
        if not self.as_weka and span > 0 and abs(data.y[0]) > 1e4 * span:
            offset = float(data.y[0])
        solver = LeastSquares(
            encoded.table.values, encoded.rows, data.y - offset, data.weights, self.ridge
        )
        # The regressions of all classes share a Gram matrix, unless their encodings differ.
        key = "gram matrix", data.weights.tobytes(), encoding.label_values.tobytes()
        statistics = data.row_cache.get_or_compute(key, solver.compute_column_statistics)
        columns, coefficients, intercept = solver.fit(
            *statistics, self.selection, not self.keep_collinear
        )
        model = LinearRegressionModel(
            header=data.header,
            encoding=encoding,
            selected_columns=columns,
            coefficients=coefficients,
            intercept=intercept + offset,
            decimals=self.decimals,
            minimal=self.minimal,
        )
        if self.additional_stats:
            model.analysis = format_regression_analysis(
                model.selected_names,
                encoded.features[:, columns],
                data.y,
                data.weights,
                np.append(coefficients, model.intercept),
                coefficient_decimals=self.decimals,
                decimals=self.decimals,
            )
        return model
