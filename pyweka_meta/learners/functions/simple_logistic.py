"""SimpleLogistic."""

from dataclasses import replace

import numpy as np

from pyweka_meta.core.capabilities import Capabilities
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Flag, Integer
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import TOLERANCE, Floats, Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.filters.encoding import FeatureEncoding, make_indicator_encoding
from pyweka_meta.learners.functions import logit_boost
from pyweka_meta.serialization.stored import stored


@stored("SimpleLogisticModel")
class SimpleLogisticModel(Model):
    """One linear function per class, as ``lines`` of shape (2, classes, columns)."""

    encoding: FeatureEncoding
    lines: Floats
    iteration_count: int
    decimals: int

    def compute_predictions(self, data: Instances) -> Floats:
        matrix = np.ascontiguousarray(self.encoding.encode_matrix(data))
        rows = np.arange(len(data), dtype=np.int32)
        return logit_boost.predict_probabilities(self.lines, matrix, rows)

    def format_text(self) -> str:
        classes, names = self.header.classes, self.encoding.names
        functions = logit_boost.format_lines(self.lines, classes, names, self.decimals)
        return f"SimpleLogistic:\n{functions}"

    def find_used_features(self) -> Ints:
        return np.unique(self.encoding.sources[self.lines[1].any(0)])

    def get_measures(self) -> dict[str, float]:
        slopes = logit_boost.compute_coefficients(self.lines)[1]
        is_used = (np.abs(slopes) >= TOLERANCE).any(0)
        return {
            "measureAttributesUsed": 100 * float(is_used.mean()),
            "measureNumIterations": self.iteration_count,
        }

    def validate_fields(self) -> None:
        logit_boost.validate_lines(self.lines.shape, len(self.header.classes), self.encoding)


@register_scheme("weka.classifiers.functions.SimpleLogistic")
class SimpleLogistic(BaseEstimator):
    """Logistic regression by LogitBoost, where early stopping selects the attributes.

    See Landwehr, Hall and Frank (2005), Logistic model trees.

    Examples
    --------
    >>> model = SimpleLogistic("-I 10").fit([[0], [1], [2], [7], [8], [9]], list("aaabbb"))
    >>> model.predict([[1.5], [6]]).tolist()
    ['a', 'b']
    """

    capabilities = Capabilities(requires_features=True)

    iterations = Integer("-I", 0, "If positive, the number of iterations; otherwise it is chosen.")
    use_training_error = Flag("-S", "Choose the number on the training rows, not by five folds.")
    use_absolute_error = logit_boost.make_absolute_error_option()
    max_iterations = Integer("-M", 500, "Most iterations to try.", low=0, high=10**7)
    max_stale_iterations = Integer(
        "-H", 50, "Stop trying after this many iterations without improvement; 0 means -M.", low=0
    )
    trimming = logit_boost.make_trimming_option()
    use_aic = logit_boost.make_aic_option()

    def check_options(self) -> None:
        # The canonical string shows the replacement, as in Weka.
        vars(self)["max_stale_iterations"] = self.max_stale_iterations or self.max_iterations

    def build_model(self, data: Instances) -> SimpleLogisticModel:
        data = data.drop_unlabeled()
        encoding = make_indicator_encoding(data)
        problem = logit_boost.BoostingProblem(
            data,
            encoding.encode_matrix(data),
            trimming=self.trimming,
            max_iterations=self.max_iterations,
            max_stale_iterations=self.max_stale_iterations,
            as_weka=self.as_weka,
        )
        lines, rows, count = problem.make_zero_lines(), problem.all_rows, self.iterations
        if count <= 0:
            # Weka ignores -P beside -S.
            is_absolute = self.use_absolute_error and not (self.as_weka and self.use_training_error)
            criterion = logit_boost.select_criterion(self.use_aic, is_absolute, self.as_weka)
            count = problem.choose_iterations(lines, rows, criterion, not self.use_training_error)
        count = problem.make_booster(lines, rows).run_iterations(count)
        if not count and not self.as_weka:
            lines = problem.make_frequency_lines(rows)
        # A column's name has its label, which a model file must not hold unless it is used.
        names = np.where(lines[1].any(0), np.array(encoding.names, object), "")
        return SimpleLogisticModel(
            header=data.header,
            encoding=replace(encoding, names=tuple(names)),
            lines=lines,
            iteration_count=count,
            decimals=self.decimals,
        )
