"""The models of SMO, SMOreg and LibSVM."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from pyweka_meta.core.model import Model
from pyweka_meta.data.arrays import Floats, Ints, normalize_rows
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sparse_matrix import SparseMatrix
from pyweka_meta.filters.encoding import FeatureEncoding
from pyweka_meta.filters.matrices import Matrix, to_dense, to_stored_matrix
from pyweka_meta.formatting.numbers import format_aligned, format_fixed, format_java_double
from pyweka_meta.learners.functions.svm_kernels import KERNEL_FAMILIES, KernelFunction
from pyweka_meta.learners.functions.svm_solver import DualSolution
from pyweka_meta.runtime.parallel import stream_parallel
from pyweka_meta.serialization.stored import require_valid, stored

#: The header of a calibrator's data.
OUTPUT_HEADER = Header(
    "outputs", (Attribute("output"), Attribute("class", "nominal", ("first", "second"))), 1
)


def format_signed(value: float) -> str:
    """Return a term's sign and magnitude in the layout of Weka's linear models."""
    return f" {'+' if value > 0 else '-'} {format_aligned(abs(value), 12, 4)}"


@stored("KernelExpansion", kernel_parameters="shape")
class KernelExpansion:
    """A weighted sum of kernel values, plus a bias. A linear one has a single vector."""

    vectors: Floats | SparseMatrix
    coefficients: Floats
    bias: float
    kernel_parameters: tuple[Any, ...]

    @classmethod
    def from_solution(
        cls, x: Matrix, solution: DualSolution, kernel: KernelFunction, **fields: Any
    ) -> Self:
        """Keep the support vectors among the rows of ``x``. ``fields`` are for a subclass."""
        support = np.flatnonzero(solution.coefficients)
        vectors, coefficients = x[support], solution.coefficients[support]
        if kernel.is_linear:
            vectors, coefficients = (coefficients @ vectors)[None], np.ones(1)
        return cls(to_stored_matrix(vectors), coefficients, solution.bias, tuple(kernel), **fields)

    @cached_property
    def kernel(self) -> KernelFunction:
        if len(self.kernel_parameters) == len(KernelFunction._fields):
            return KernelFunction(*self.kernel_parameters)
        # The files of version 0.2 have no family, and gamma 0 for a polynomial.
        gamma, degree, offset = self.kernel_parameters
        return (
            KernelFunction("rbf", gamma) if gamma else KernelFunction(degree=degree, offset=offset)
        )

    @property
    def holds_training_rows(self) -> bool:
        return not self.kernel.is_linear and len(self.coefficients) > 0

    def get_vectors(self) -> Matrix:
        return self.vectors if isinstance(self.vectors, np.ndarray) else self.vectors.to_scipy()

    def compute_outputs(self, x: Matrix) -> Floats:
        return self.kernel.compute_expansion(x, self.get_vectors(), self.coefficients) + self.bias

    def validate_fields(self) -> None:
        family = self.kernel.family
        require_valid(family in KERNEL_FAMILIES, f"unknown kernel family {family!r}")


@stored("Machine")
class BinarySvm(KernelExpansion):
    """Separates two classes. A positive output is for the second."""

    first: int
    second: int
    #: The weight of the training rows of both classes.
    weight: float = 0
    calibrator: Model | None = None
    evaluation_count: int = -1

    def predict_second(self, x: Matrix) -> Floats:
        """Return each row's probability of the second class: 0 or 1 without a calibrator."""
        outputs = self.compute_outputs(x)
        if self.calibrator is None:
            return (outputs > 0).astype(float)
        return self.calibrator.predict(Instances.from_features(OUTPUT_HEADER, outputs[:, None]))[
            :, 1
        ]

    def _format_weights(self, names: list[str]) -> str:
        weights = zip(to_dense(self.get_vectors())[0].tolist(), names, strict=True)
        terms = [f"{format_aligned(w, 12, 4)} * {name}\n" for w, name in weights if w]
        heading = "Machine linear: showing attribute weights, not support vectors.\n\n"
        return heading + ("   " if terms else "") + " + ".join(terms)

    def _format_support_vectors(self) -> str:
        vectors = to_dense(self.get_vectors())
        distinct, indices = np.unique(vectors, return_inverse=True)
        texts = np.array([format_fixed(value, 6) + " " for value in distinct.tolist()], object)
        lines = (
            f"{format_signed(coefficient)} * <{''.join(row)}> * X]\n"
            for coefficient, row in zip(self.coefficients, texts[indices].tolist(), strict=True)
        )
        return "".join(lines).removeprefix(" + ")

    def format_text(self, names: list[str]) -> str:
        """Return the machine in Weka's layout, where ``names`` are the column names."""
        if self.kernel.is_linear:
            text = self._format_weights(names) + format_signed(self.bias)
        else:
            text = self._format_support_vectors() + format_signed(self.bias)
            text += f"\n\nNumber of support vectors: {len(self.coefficients)}"
        text += f"\n\nNumber of kernel evaluations: {self.evaluation_count}"
        if self.calibrator is not None:
            text += f"\n\nCalibration model fit to the output:\n{self.calibrator.format_text()}"
        return f"BinarySMO\n\n{text}"


@stored("Machines", encoding="coding", kernel_text="kernel", is_calibrated="calibrated")
class PairwiseSvmModel(Model):
    """One machine for each pair of classes, combined by votes or by pairwise coupling."""

    encoding: FeatureEncoding
    machines: tuple[BinarySvm, ...]
    kernel_text: str
    is_calibrated: bool
    #: Precedes each column name in the text.
    name_prefix: str = ""

    def compute_predictions(self, data: Instances) -> Floats:
        x, class_count = self.encoding.encode_compactly(data), len(self.header.classes)
        if not self.machines:
            return np.full((len(data), class_count), 1 / class_count)
        wins = np.zeros((len(data), class_count))
        outcomes = stream_parallel(
            lambda machine: machine.predict_second(x), self.machines, 32, len(data) > 2000
        )
        for machine, second_probability in zip(self.machines, outcomes, strict=True):
            weight = machine.weight if self.is_calibrated else 1
            wins[:, machine.first] += weight * (1 - second_probability)
            wins[:, machine.second] += weight * second_probability
        if self.is_calibrated and class_count > 2:
            return self._couple_pairs(wins)
        return normalize_rows(wins)

    def _couple_pairs(self, wins: Floats) -> Floats:
        """Return the probabilities by Hastie and Tibshirani's pairwise coupling (1998)."""
        probabilities = normalize_rows(wins + 1e-12)
        for _ in range(100):
            denominators = np.full(wins.shape, 1e-300)
            for machine in self.machines:
                pair_sum = probabilities[:, machine.first] + probabilities[:, machine.second]
                term = machine.weight / (pair_sum + 1e-300)
                denominators[:, machine.first] += term
                denominators[:, machine.second] += term
            probabilities = normalize_rows(wins / denominators)
        return probabilities

    def format_text(self) -> str:
        classes = self.header.classes
        names = [self.name_prefix + name for name in self.encoding.names]
        texts = {(m.first, m.second): m.format_text(names) for m in self.machines}
        parts = [f"SMO\n\nKernel used:\n  {self.kernel_text}\n\n"]
        for first, first_label in enumerate(classes):
            for second in range(first + 1, len(classes)):
                text = texts.get((first, second), "BinarySMO: No model built yet.\n")
                parts.append(
                    f"Classifier for classes: {first_label}, {classes[second]}\n\n{text}\n\n"
                )
        return "".join(parts)


@stored("SupportVectorRegression")
class SvmRegressionModel(Model):
    """Predicts ``target_shift + target_scale * output``."""

    encoding: FeatureEncoding
    expansion: KernelExpansion
    target_shift: float
    target_scale: float

    def compute_predictions(self, data: Instances) -> Floats:
        outputs = self.expansion.compute_outputs(self.encoding.encode_compactly(data))
        return (self.target_shift + self.target_scale * outputs)[:, None]


@stored("SMOregModel")
class SmoRegressionModel(SvmRegressionModel):
    """A regression with SMOreg's text."""

    #: The support vectors' indices among the training rows.
    support_indices: Ints
    name_prefix: str
    evaluation_count: int

    def format_text(self) -> str:
        expansion = self.expansion
        if expansion.kernel.is_linear:
            heading = "weights (not support vectors):"
            weights = zip(to_dense(expansion.get_vectors())[0], self.encoding.names, strict=True)
            lines = [
                f" {'-' if weight < 0 else '+'} {format_aligned(abs(weight), 12, 4)} "
                f"* {self.name_prefix}{name}"
                for weight, name in weights
            ]
        else:
            heading = "Support vectors:"
            terms = zip(expansion.coefficients, self.support_indices, strict=True)
            lines = [f"{'+' if c > 0 else ''}{format_java_double(c)} * k[{i}]" for c, i in terms]
        body = "\n".join([heading, *lines, format_signed(expansion.bias)])
        return f"SMOreg\n\n{body}\n\n\n\nNumber of kernel evaluations: {self.evaluation_count}"

    def get_measures(self) -> dict[str, float]:
        return {"measureKernelEvaluations": self.evaluation_count, "measureCacheHits": -1}
