"""The kernel functions of the support vector machines, and the schemes that select them."""

from typing import NamedTuple

import numpy as np

from pyweka_meta.core.options import Flag, NoEffectFlag, NoEffectInteger, Number
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.filters.matrices import Matrix, compute_squared_norms, to_dense
from pyweka_meta.formatting.numbers import format_java_double
from pyweka_meta.runtime.parallel import make_blocks

KERNEL_FAMILIES = ("polynomial", "normalized", "sigmoid", "rbf", "puk")


class KernelFunction(NamedTuple):
    """A kernel of two rows, where p is their inner product and d their squared distance.

    - ``polynomial``: (gamma p + offset) ^ degree
    - ``normalized``: the same, divided by the root of its product for each row with itself
    - ``sigmoid``: tanh(gamma p + offset)
    - ``rbf``: exp(-gamma d)
    - ``puk``: (1 + gamma d) ^ -degree
    """

    family: str = "polynomial"
    gamma: float = 1.0
    degree: float = 1.0
    offset: float = 0.0

    @property
    def is_linear(self) -> bool:
        return self == KernelFunction()

    @property
    def is_translation_invariant(self) -> bool:
        """Whether a machine with a bias is the same after all rows are shifted alike."""
        return self.is_linear or self.family in ("rbf", "puk")

    def compute_gram(self, x: Matrix, vectors: Matrix) -> Floats:
        """Return the kernel values, shape (rows of ``x``, rows of ``vectors``)."""
        values = np.ascontiguousarray(to_dense(x @ vectors.T))
        if self.is_linear:
            return values
        if self.family in ("rbf", "puk"):
            values -= compute_squared_norms(x)[:, None] / 2
            values -= compute_squared_norms(vectors) / 2
            np.minimum(values, 0, out=values)
            values *= 2 * self.gamma
            if self.family == "rbf":
                return np.exp(values, out=values)
            return (1 - values) ** -self.degree
        values *= self.gamma
        values += self.offset
        if self.family == "sigmoid":
            return np.tanh(values, out=values)
        if self.family == "normalized":
            for matrix, view in ((x, values.T), (vectors, values)):
                norms = np.sqrt(self.gamma * compute_squared_norms(matrix) + self.offset)
                view /= np.where(norms > 0, norms, 1)
        if self.degree % 1:
            # A negative number has no fractional power.
            np.maximum(values, 0, out=values)
        return values**self.degree

    def compute_expansion(self, x: Matrix, vectors: Matrix, coefficients: Floats) -> Floats:
        """Return ``compute_gram(x, vectors) @ coefficients``, in bounded memory."""
        if self.is_linear:
            return np.asarray(x @ (coefficients @ vectors))
        result = np.empty(x.shape[0])
        for block in make_blocks(len(result), 10**5 // (len(coefficients) + 1) + 16):
            result[block] = self.compute_gram(x[block], vectors) @ coefficients
        return result


class Kernel(Scheme):
    """The base of the values of SMO's and SMOreg's ``-K``."""

    kind = "kernel"

    cache_size = NoEffectInteger("-C", 250007)
    debug = NoEffectFlag("-output-debug-info", alias="-D")
    no_checks = NoEffectFlag("-no-checks")

    def make_function(self) -> KernelFunction:
        raise NotImplementedError

    def format_formula(self) -> str:
        """Return the kernel's line in SMO's model text."""
        raise NotImplementedError


@register_scheme("weka.classifiers.functions.supportVector.PolyKernel")
class PolyKernel(Kernel):
    """The kernel (x . y) ^ E."""

    exponent = Number("-E", 1.0, "The exponent.", low=0, high=100)
    lower_order = Flag("-L", "Use x . y + 1 in place of x . y.")

    def make_function(self) -> KernelFunction:
        return KernelFunction(degree=self.exponent, offset=float(self.lower_order))

    def format_formula(self) -> str:
        exponent = format_java_double(self.exponent)
        if self.exponent == 1 and self.lower_order:
            return "Linear Kernel with lower order: K(x,y) = <x,y> + 1"
        if self.exponent == 1:
            return "Linear Kernel: K(x,y) = <x,y>"
        if self.lower_order:
            return f"Poly Kernel with lower order: K(x,y) = (<x,y> + 1)^{exponent}"
        return f"Poly Kernel: K(x,y) = <x,y>^{exponent}"


@register_scheme("weka.classifiers.functions.supportVector.NormalizedPolyKernel")
class NormalizedPolyKernel(PolyKernel):
    """The kernel (x . y / sqrt((x . x) (y . y))) ^ E."""

    def make_function(self) -> KernelFunction:
        return super().make_function()._replace(family="normalized")

    def format_formula(self) -> str:
        template = "({}+1)^{}" if self.lower_order else "{}^{}"
        xy, xx, yy = (
            template.format(product, format_java_double(self.exponent))
            for product in ("<x,y>", "<x,x>", "<y,y>")
        )
        suffix = " with lower order" if self.lower_order else ""
        return f"Normalized Poly Kernel{suffix}: K(x,y) = {xy}/({xx}*{yy})^(1/2)"


@register_scheme("weka.classifiers.functions.supportVector.RBFKernel")
class RBFKernel(Kernel):
    """The kernel exp(-G |x - y|^2)."""

    gamma = Number("-G", 0.01, "The kernel's G.", low=0, exclusive=True, rank=1)

    def make_function(self) -> KernelFunction:
        return KernelFunction("rbf", self.gamma)

    def format_formula(self) -> str:
        return f"RBF Kernel: K(x,y) = exp(-{format_java_double(self.gamma)}*(x-y)^2)"


@register_scheme("weka.classifiers.functions.supportVector.Puk")
class Puk(Kernel):
    """The Pearson VII kernel (1 + 4 (2^(1/O) - 1) |x - y|^2 / S^2) ^ -O (Üstün and others, 2006)."""

    omega = Number("-O", 1.0, "The shape O; large values approach the RBF kernel.", low=0.002)
    sigma = Number("-S", 1.0, "The width S.", low=1e-50, high=1e50)

    def make_function(self) -> KernelFunction:
        return KernelFunction("puk", 4 * (2 ** (1 / self.omega) - 1) / self.sigma**2, self.omega)

    def format_formula(self) -> str:
        return "Puk kernel"
