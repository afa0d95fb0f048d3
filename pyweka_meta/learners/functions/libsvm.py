"""LibSVM, through scikit-learn's copy of the library.

The library solves one pair of classes at a time, without probabilities. That uses no random
numbers, so results do not depend on its global generator or on threads.
"""

import os
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
lazy from sklearn.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

from pyweka_meta.core.capabilities import (
    ANY_TARGET,
    NOMINAL_TARGET,
    NUMERIC_TARGET,
    Capabilities,
)
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Flag, Integer, Number, Seed, Text
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, encode_one_hot, normalize_rows
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.filters.encoding import FeatureEncoding
from pyweka_meta.filters.matrices import Matrix, to_dense
from pyweka_meta.learners.functions.library_adapter import (
    ClassWeights,
    check_solver_target,
    make_library_encoding,
    parse_class_weights,
)
from pyweka_meta.learners.functions.logistic import Logistic
from pyweka_meta.learners.functions.svm_kernels import KernelFunction
from pyweka_meta.learners.functions.svm_model import (
    KernelExpansion,
    PairwiseSvmModel,
    SvmRegressionModel,
)
from pyweka_meta.learners.functions.svm_solver import DualSolution
from pyweka_meta.learners.functions.svm_training import (
    NO_SCALING,
    NORMALIZE,
    PairwiseTrainer,
    compute_target_scaling,
    drop_unusable_rows,
)
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.parallel import make_blocks
from pyweka_meta.runtime.solver_locks import LIBSVM_LOCK
from pyweka_meta.serialization.stored import stored

C_SVC, NU_SVC, ONE_CLASS, EPSILON_SVR, NU_SVR = range(5)
_KERNEL_NAMES = ("linear", "poly", "rbf", "sigmoid")
_TEXT = "LibSVM wrapper"


@stored("LibSVMClassifier")
class LibSvmClassifierModel(PairwiseSvmModel):
    """Gives the class with the most votes, or coupled probabilities if it is calibrated."""

    def compute_predictions(self, data: Instances) -> Floats:
        class_count = len(self.header.classes)
        if not self.is_calibrated:
            return encode_one_hot(super().compute_predictions(data).argmax(1), class_count)
        x, result = self.encoding.encode_compactly(data), np.zeros((len(data), class_count))
        for block in make_blocks(len(data), 10**6 // class_count**2 + 1):
            result[block] = self._solve_coupling(x[block])
        return result

    def _solve_coupling(self, x: Matrix) -> Floats:
        """Return the probabilities by the second method of Wu, Lin and Weng (2004)."""
        class_count = len(self.header.classes)
        # The quadratic form, bordered by the constraint that the probabilities sum to 1.
        systems = np.zeros((x.shape[0], class_count + 1, class_count + 1))
        has_rows = np.zeros(class_count, bool)
        for machine in self.machines:
            i, j = machine.first, machine.second
            second = np.clip(machine.predict_second(x), 1e-7, 1 - 1e-7)
            systems[:, i, i] += second**2
            systems[:, j, j] += (1 - second) ** 2
            systems[:, i, j] = systems[:, j, i] = -second * (1 - second)
            has_rows[[i, j]] = True
        systems[:, -1, :-1] = systems[:, :-1, -1] = has_rows
        absent = np.flatnonzero(~has_rows)
        systems[:, absent, absent] = 1
        solutions = np.linalg.solve(systems, np.eye(class_count + 1)[-1])
        return normalize_rows(np.maximum(solutions[:, :-1], 0))

    def format_text(self) -> str:
        return _TEXT


@stored("LibSVMRegressor")
class LibSvmRegressionModel(SvmRegressionModel):
    """A regression with LibSVM's text."""

    def format_text(self) -> str:
        return _TEXT


@stored("LibSVMSingleClass")
class LibSvmSingleClassModel(Model):
    """Predicts one class where the output is positive, and leaves other rows unclassified."""

    encoding: FeatureEncoding
    expansion: KernelExpansion
    class_index: int

    def compute_predictions(self, data: Instances) -> Floats:
        predictions = np.zeros((len(data), len(self.header.classes)))
        outputs = self.expansion.compute_outputs(self.encoding.encode_compactly(data))
        predictions[:, self.class_index] = outputs > 0
        return predictions

    def format_text(self) -> str:
        return _TEXT


def _fit_platt_sigmoid(outputs: Instances) -> Model:
    """Fit a logistic curve to Platt's smoothed targets, each row split between both classes."""
    first_weight, second_weight = outputs.sum_class_weights()
    targets = np.where(outputs.y == 1, 1 - 1 / (second_weight + 2), 1 / (first_weight + 2))
    split_rows = Instances.from_features(
        outputs.header,
        np.tile(outputs.features, (2, 1)),
        np.repeat([0.0, 1.0], len(outputs)),
        np.concatenate([outputs.weights * (1 - targets), outputs.weights * targets]),
    )
    return Logistic().train_model(split_rows)


@register_scheme("weka.classifiers.functions.LibSVM")
class LibSVM(BaseEstimator):
    """Support vector machines by the libsvm library (Chang and Lin, 2011)."""

    capabilities = Capabilities(
        targets=ANY_TARGET, weights=False, requires_features=True, sparse=True
    )

    svm_type = Integer(
        "-S", 0, "0 C-SVC, 1 nu-SVC, 2 one-class, 3 epsilon-SVR, 4 nu-SVR.", low=0, high=4
    )
    kernel_type = Integer("-K", 2, "0 linear, 1 polynomial, 2 RBF, 3 sigmoid.", low=0, high=3)
    degree = Integer("-D", 3, "The polynomial kernel's degree.", low=0)
    gamma = Number("-G", 0.0, "The kernel's gamma; 0 is 1 / the column count.", low=0)
    coef0 = Number("-R", 0.0, "The offset in the polynomial and sigmoid kernels.")
    nu = Number("-N", 0.5, "The nu of types 1, 2 and 4.", low=0, high=1)
    cache_size = Number("-M", 40.0, "The kernel cache in MB.", low=0, exclusive=True)
    cost = Number("-C", 1.0, "The cost of types 0, 3 and 4.", low=0, exclusive=True)
    tolerance = Number("-E", 0.001, "The solver's tolerance.", low=0, exclusive=True)
    epsilon = Number("-P", 0.1, "Errors up to this size are free in type 3.", low=0)
    no_shrinking = Flag("-H", "Do not use the shrinking heuristic.")
    normalize = Flag("-Z", "Scale the columns, and a numeric class, to the range 0 to 1.")
    keep_missing = Flag("-V", "Count a missing value as 0, instead of imputing it.")
    class_weights = ClassWeights("-W")
    probabilities = Flag("-B", "Give probabilities, calibrated by five-fold cross-validation.")
    library_model = Text("-model", "", "Accepted; save the model with -d.", omit_default=True)
    seed = Seed("-seed", 1, "Seed of the folds of -B.")

    def check_options(self) -> None:
        if self.nu == 0 and self.svm_type in (NU_SVC, ONE_CLASS, NU_SVR):
            raise InputError(f"LibSVM: -N (nu) must be above 0 with -S {self.svm_type}")

    def derive_capabilities(self) -> Capabilities:
        targets = NUMERIC_TARGET if self.svm_type >= EPSILON_SVR else NOMINAL_TARGET
        return replace(self.capabilities, targets=targets, one_class=self.svm_type == ONE_CLASS)

    def check_data(self, data: Instances) -> None:
        super().check_data(data)
        check_solver_target(self, data, nominal="0, 1 or 2", numeric="3 or 4")
        if self.svm_type == ONE_CLASS and data.class_count != 1:
            raise InputError(
                f"LibSVM: -S 2 needs a class with 1 label, but "
                f"{data.header.class_attribute.name} has {data.class_count}"
            )

    def _make_kernel(self, x: Matrix, data: Instances, encoding: FeatureEncoding) -> KernelFunction:
        gamma = self.gamma
        if not gamma:
            # Weka counts up to the last non-zero column, and an earlier class as a column.
            used = np.flatnonzero(abs(x).sum(0))
            class_index = data.header.class_index or 0
            last = used[-1] if len(used) else 0
            gamma = 1 / int(last + 1 + (class_index <= encoding.sources[last]))
        kernels = (
            KernelFunction(),
            KernelFunction("polynomial", gamma, self.degree, self.coef0),
            KernelFunction("rbf", gamma),
            KernelFunction("sigmoid", gamma, offset=self.coef0),
        )
        return kernels[self.kernel_type]

    def _make_estimator(self, kernel: KernelFunction) -> Any:
        settings = {
            "kernel": _KERNEL_NAMES[self.kernel_type],
            "degree": self.degree,
            "gamma": kernel.gamma,
            "coef0": self.coef0,
            "tol": self.tolerance,
            "cache_size": self.cache_size,
            "shrinking": not self.no_shrinking,
            # The library's own limit, which scikit-learn removes.
            "max_iter": 10_000_000,
        }
        if self.svm_type == C_SVC:
            return SVC(C=self.cost, random_state=0, **settings)
        if self.svm_type == NU_SVC:
            return NuSVC(nu=self.nu, random_state=0, **settings)
        if self.svm_type == ONE_CLASS:
            return OneClassSVM(nu=self.nu, **settings)
        if self.svm_type == EPSILON_SVR:
            return SVR(C=self.cost, epsilon=self.epsilon, **settings)
        return NuSVR(C=self.cost, nu=self.nu, **settings)

    def build_model(self, data: Instances) -> Model:
        # Weka's canonical options always have -model, with a directory that disables it.
        if self.library_model and not os.path.isdir(self.library_model):
            message = f"LibSVM does not write -model {self.library_model}; save the model with -d"
            warnings.warn(message, stacklevel=1)
        data, scaling = drop_unusable_rows(data), NORMALIZE if self.normalize else NO_SCALING
        encoding = make_library_encoding(data, self.normalize, impute=not self.keep_missing)
        x = encoding.encode_compactly(data)
        kernel = self._make_kernel(x, data, encoding)

        def solve_dual(rows: Matrix, targets: Floats, weights: Floats) -> DualSolution:
            estimator = self._make_estimator(kernel)
            try:
                with LIBSVM_LOCK.hold_shared():
                    estimator.fit(rows, targets, sample_weight=weights)
            except ValueError as error:
                raise InputError(f"LibSVM: {error}") from None
            coefficients = np.zeros(len(targets))
            coefficients[estimator.support_] = to_dense(estimator.dual_coef_)[0]
            return DualSolution(coefficients, float(estimator.intercept_[0]), evaluation_count=-1)

        if not data.class_count:
            shift, scale = compute_target_scaling(data, scaling)
            solution = solve_dual(x, (data.y - shift) / scale, data.weights)
            expansion = KernelExpansion.from_solution(x, solution, kernel)
            return LibSvmRegressionModel(data.header, encoding, expansion, shift, scale)
        if np.ptp(data.y) == 0:
            solution = DualSolution(np.zeros(len(data)), bias=1.0, evaluation_count=-1)
            if self.svm_type == ONE_CLASS:
                solution = solve_dual(x, data.y, data.weights)
            expansion = KernelExpansion.from_solution(x, solution, kernel)
            return LibSvmSingleClassModel(data.header, encoding, expansion, int(data.y[0]))
        class_weights = parse_class_weights(self.class_weights, data)
        trainer = PairwiseTrainer(
            kernel,
            solve_dual,
            calibrate=_fit_platt_sigmoid if self.probabilities else None,
            fold_count=5,
            seed=self.seed,
            cost_factors=class_weights if self.svm_type == C_SVC else None,
        )
        return LibSvmClassifierModel(
            header=data.header,
            encoding=encoding,
            machines=trainer.train_machines(x, data, all),
            kernel_text=_KERNEL_NAMES[self.kernel_type],
            is_calibrated=self.probabilities,
        )
