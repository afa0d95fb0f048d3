"""SMOreg."""

import numpy as np

from pyweka_meta.core.capabilities import NUMERIC_TARGET, Capabilities
from pyweka_meta.core.member_options import Member
from pyweka_meta.core.options import Integer, NoEffectFlag, NoEffectInteger, Number
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.learners.functions.svm_kernels import Kernel
from pyweka_meta.learners.functions.svm_model import KernelExpansion, SmoRegressionModel
from pyweka_meta.learners.functions.svm_solver import solve_svm_dual
from pyweka_meta.learners.functions.svm_training import (
    compute_target_scaling,
    drop_unusable_rows,
    make_svm_encoding,
)


@register_scheme("weka.classifiers.functions.supportVector.RegSMO")
class RegSMO(Scheme):
    """The loss settings of SMOreg, with the solver's default tolerance."""

    kind = "optimizer"

    round_off = Number("-P", 1e-12, "Accepted; the solver needs no round-off allowance.", low=0)
    epsilon = Number("-L", 0.001, "Errors up to this size, in the scaled class, are free.", low=0)
    seed = NoEffectInteger("-W", 1)

    def get_tolerance(self) -> float:
        return 0.001


@register_scheme("weka.classifiers.functions.supportVector.RegSMOImproved")
class RegSMOImproved(RegSMO):
    """The loss settings of SMOreg, and the solver's tolerance."""

    tolerance = Number("-T", 0.001, "The solver's tolerance.", low=0, exclusive=True)
    first_variant = NoEffectFlag("-V")

    def get_tolerance(self) -> float:
        return self.tolerance


@register_scheme("weka.classifiers.functions.SMOreg")
class SMOreg(BaseEstimator):
    """Epsilon-insensitive support vector regression. It matches Weka in accuracy, not digits."""

    capabilities = Capabilities(
        targets=NUMERIC_TARGET, requires_features=True, order_invariant=True, sparse=True
    )

    cost = Number("-C", 1.0, "The cost of an error beyond epsilon.", low=0, exclusive=True)
    scaling = Integer(
        "-N", 0, "0 normalizes, 1 standardizes, 2 does neither; the class too.", low=0, high=2
    )
    optimizer: Member[RegSMO] = Member(
        "-I", "RegSMOImproved -V", "Epsilon and the tolerance.", ("optimizer",)
    )
    kernel: Member[Kernel] = Member("-K", "PolyKernel", "The kernel.", ("kernel",))

    def build_model(self, data: Instances) -> SmoRegressionModel:
        data, kernel = drop_unusable_rows(data), self.kernel.make_function()
        encoding, name_prefix = make_svm_encoding(data, self.scaling, kernel)
        shift, scale = compute_target_scaling(data, self.scaling)
        x, y, epsilon = (
            encoding.encode_compactly(data),
            (data.y - shift) / scale,
            self.optimizer.epsilon,
        )
        bounds, zeros = self.cost * data.weights, np.zeros(len(data))
        solution = solve_svm_dual(
            x,
            targets=np.concatenate([y - epsilon, y + epsilon]),
            lower=np.concatenate([zeros, -bounds]),
            upper=np.concatenate([bounds, zeros]),
            kernel=kernel,
            tolerance=2 * self.optimizer.get_tolerance(),
            warm_start=len(data) > 500,
        )
        return SmoRegressionModel(
            header=data.header,
            encoding=encoding,
            expansion=KernelExpansion.from_solution(x, solution, kernel),
            target_shift=shift,
            target_scale=scale,
            support_indices=np.flatnonzero(solution.coefficients).astype(np.int32),
            name_prefix=name_prefix,
            evaluation_count=solution.evaluation_count,
        )
