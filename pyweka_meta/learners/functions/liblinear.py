"""LibLINEAR, through scikit-learn's copy of the library."""

from dataclasses import replace

import numpy as np

# The public LogisticRegression limits this library to two classes, and deprecates it.
lazy from sklearn.svm._base import _fit_liblinear

from pyweka_meta.core.capabilities import (
    ANY_TARGET,
    NOMINAL_TARGET,
    NUMERIC_TARGET,
    Capabilities,
)
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Flag, Integer, NoEffectFlag, Number
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, Ints, compute_softmax, encode_one_hot
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.filters.encoding import FeatureEncoding
from pyweka_meta.filters.matrices import Matrix, multiply_rows
from pyweka_meta.formatting.numbers import format_aligned, format_java_double
from pyweka_meta.learners.functions.library_adapter import (
    ClassWeights,
    check_solver_target,
    make_library_encoding,
    parse_class_weights,
)
from pyweka_meta.learners.functions.svm_training import (
    NO_SCALING,
    NORMALIZE,
    compute_target_scaling,
    drop_unusable_rows,
)
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.solver_locks import LIBLINEAR_LOCK
from pyweka_meta.serialization.stored import stored

#: By the value of ``-S``: the loss, the penalty, and whether the dual problem is solved.
_SOLVERS = {
    0: ("logistic_regression", "l2", False),
    1: ("squared_hinge", "l2", True),
    2: ("squared_hinge", "l2", False),
    3: ("hinge", "l2", True),
    4: ("hinge", "l2", True),
    5: ("squared_hinge", "l1", False),
    6: ("logistic_regression", "l1", False),
    7: ("logistic_regression", "l2", True),
    11: ("squared_epsilon_insensitive", "l2", False),
    12: ("squared_epsilon_insensitive", "l2", True),
    13: ("epsilon_insensitive", "l2", True),
}
_CRAMMER_SINGER = 4
_FIRST_REGRESSION_SOLVER = 11
#: The library's solvers do not terminate on larger values.
_MAX_MAGNITUDE = 1e30


@stored("LibLINEARModel")
class LibLinearModel(Model):
    """A linear output for each class that has training rows, or one for a numeric class."""

    encoding: FeatureEncoding
    #: Shape (columns + 1, outputs). The last row is the intercept.
    coefficients: Floats
    #: The class of each output.
    output_classes: Ints
    gives_probabilities: bool
    #: The value of the constant column; not positive if there is none.
    bias: float
    solver_text: str

    def compute_predictions(self, data: Instances) -> Floats:
        x = self.encoding.encode_compactly(data)
        outputs: Floats = multiply_rows(x, self.coefficients[:-1]) + self.coefficients[-1]
        if not self.header.classes:
            return outputs
        scores = np.full((len(data), len(self.header.classes)), -np.inf)
        if self.gives_probabilities:
            scores[:, self.output_classes] = -np.logaddexp(0, -outputs)
            return compute_softmax(scores)
        scores[:, self.output_classes] = outputs
        return encode_one_hot(scores.argmax(1), scores.shape[1])

    def format_text(self) -> str:
        names, weights = list(self.encoding.names), self.coefficients[:-1]
        if self.bias > 0:
            names.append(format_java_double(self.bias))
            weights = np.vstack([weights, self.coefficients[-1] / self.bias])
        headings = [f"Model for class {self.header.classes[c]}\n\n" for c in self.output_classes]
        sections = list(zip(headings or [""], weights.T, strict=True))
        parts = [f"LibLINEAR wrapper\n\n{self.solver_text}\n\n"]
        for heading, column in sections[1:] if len(sections) == 2 else sections:
            parts.append(heading)
            for weight, name in zip(column, names, strict=True):
                sign = "-" if weight < 0 else "+"
                parts.append(f"{sign}{format_aligned(abs(weight), 12, 2)} * {name}\n")
            parts.append("\n")
        return "".join(parts)


@register_scheme("weka.classifiers.functions.LibLINEAR")
class LibLINEAR(BaseEstimator):
    """Linear classification and regression by the liblinear library (Fan and others, 2008)."""

    capabilities = Capabilities(
        targets=ANY_TARGET, weights=False, requires_features=True, sparse=True
    )

    solver = Integer(
        "-S",
        1,
        "Logistic: 0 primal, 7 dual, 6 L1. Squared hinge: 1 dual, 2 primal, 5 L1. 3 hinge. "
        "4 Crammer and Singer. Regression: 11 squared primal, 12 squared dual, 13 absolute.",
    )
    cost = Number("-C", 1.0, "The cost of the loss.", low=0, exclusive=True)
    tolerance = Number("-E", 0.001, "The solver's tolerance.", low=0, exclusive=True)
    bias = Number("-B", 1.0, "The value of an added constant column; negative for none.")
    normalize = Flag("-Z", "Scale the columns, and a numeric class, to the range 0 to 1.")
    indicators = NoEffectFlag("-N", "Accepted; labels always become 0/1 columns.")
    keep_missing = Flag("-M", "Count a missing value as 0, instead of imputing it.")
    class_weights = ClassWeights("-W")
    probabilities = Flag("-P", "Give probabilities; only with -S 0, 6 or 7.")
    epsilon = Number("-L", 0.1, "Errors up to this size are free in regression.", low=0)
    max_iterations = Integer("-I", 1000, "Maximum number of solver iterations.", low=1)

    def check_options(self) -> None:
        if self.solver not in _SOLVERS:
            raise InputError(
                f"LibLINEAR: -S (solver) must be 0 to 7 or 11 to 13, got {self.solver}"
            )
        if self.probabilities and "hinge" in _SOLVERS[self.solver][0]:
            raise InputError(f"LibLINEAR: -P (probabilities) needs -S 0, 6 or 7, got {self.solver}")

    def derive_capabilities(self) -> Capabilities:
        is_regression = self.solver >= _FIRST_REGRESSION_SOLVER
        return replace(
            self.capabilities, targets=NUMERIC_TARGET if is_regression else NOMINAL_TARGET
        )

    def check_data(self, data: Instances) -> None:
        super().check_data(data)
        check_solver_target(self, data, nominal="0 to 7", numeric="11, 12 or 13")

    def _fit_coefficients(
        self, x: Matrix, y: Floats, weights: Floats, class_weights: dict[float, float] | None
    ) -> Floats:
        if max(abs(x).max(), np.abs(y).max()) > _MAX_MAGNITUDE:
            raise InputError(f"LibLINEAR: a value is beyond {_MAX_MAGNITUDE:g}; normalize with -Z")
        loss, penalty, dual = _SOLVERS[self.solver]
        with LIBLINEAR_LOCK:
            slopes, intercepts, _ = _fit_liblinear(
                x,
                y,
                C=self.cost,
                fit_intercept=self.bias > 0,
                intercept_scaling=self.bias,
                class_weight=class_weights,
                penalty=penalty,
                dual=dual,
                verbose=0,
                max_iter=self.max_iterations,
                tol=self.tolerance,
                random_state=0,
                multi_class="crammer_singer" if self.solver == _CRAMMER_SINGER else "ovr",
                loss=loss,
                epsilon=self.epsilon,
                sample_weight=weights,
            )
        return np.vstack([slopes.T, np.broadcast_to(intercepts, len(slopes))])

    def build_model(self, data: Instances) -> LibLinearModel:
        data, scaling = drop_unusable_rows(data), NORMALIZE if self.normalize else NO_SCALING
        encoding = make_library_encoding(data, self.normalize, impute=not self.keep_missing)
        x = encoding.encode_compactly(data)
        classes = np.unique(data.class_indices) if data.class_count else np.empty(0, np.int32)
        if not data.class_count:
            shift, scale = compute_target_scaling(data, scaling)
            coefficients = self._fit_coefficients(x, (data.y - shift) / scale, data.weights, None)
            coefficients *= scale
            coefficients[-1] += shift
        elif len(classes) == 1:
            coefficients = np.zeros((x.shape[1] + 1, 1))
        else:
            factors = parse_class_weights(self.class_weights, data)
            class_weights = {float(c): float(factors[c]) for c in classes}
            coefficients = self._fit_coefficients(x, data.y, data.weights, class_weights)
            if coefficients.shape[1] < len(classes):
                # Two classes share one output, which is positive for the second.
                coefficients = np.hstack([-coefficients, coefficients])
        loss, penalty, _ = _SOLVERS[self.solver]
        return LibLinearModel(
            header=data.header,
            encoding=encoding,
            coefficients=coefficients,
            output_classes=classes,
            gives_probabilities=self.probabilities,
            bias=self.bias,
            solver_text=f"Solver {self.solver}: {loss} loss, {penalty} penalty",
        )
