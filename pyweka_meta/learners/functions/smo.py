"""SMO."""

import numpy as np

from pyweka_meta.core.capabilities import Capabilities
from pyweka_meta.core.learner import Learner
from pyweka_meta.core.member_options import Member
from pyweka_meta.core.options import Flag, Integer, NoEffectFlag, Number
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.filters.matrices import Matrix
from pyweka_meta.learners.functions.svm_kernels import Kernel
from pyweka_meta.learners.functions.svm_model import PairwiseSvmModel
from pyweka_meta.learners.functions.svm_solver import DualSolution, solve_svm_dual
from pyweka_meta.learners.functions.svm_training import (
    PairwiseTrainer,
    drop_unusable_rows,
    make_svm_encoding,
)


@register_scheme("weka.classifiers.functions.SMO")
class SMO(BaseEstimator):
    """A support vector machine for each pair of classes. It matches Weka in accuracy, not digits."""

    capabilities = Capabilities(requires_features=True, order_invariant=True, sparse=True)

    no_checks = NoEffectFlag("-no-checks", "Accepted; missing values and labels are still handled.")
    cost = Number("-C", 1.0, "The cost of a margin violation.", low=0, exclusive=True)
    tolerance = Number("-L", 0.001, "The solver's tolerance.", low=0, exclusive=True)
    epsilon = Number("-P", 1e-12, "Accepted; the solver needs no round-off allowance.", low=0)
    scaling = Integer("-N", 0, "0 normalizes, 1 standardizes, 2 does neither.", low=0, high=2)
    calibrate = Flag("-M", "Give probabilities, by fitting the calibrator to each machine.")
    calibration_folds = Integer(
        "-V", -1, "Folds for the calibrator's data; -1 uses the training outputs."
    )
    calibration_seed = Integer("-W", 1, "Seed of those folds.")
    kernel: Member[Kernel] = Member("-K", "PolyKernel", "The kernel.", ("kernel",))
    calibrator: Member[Learner] = Member("-calibrator", "Logistic", "The classifier for -M.")

    def precompute_shared(self, data: Instances) -> None:
        """Do nothing, because the calibrator is never trained on these attributes."""

    def build_model(self, data: Instances) -> PairwiseSvmModel:
        data, kernel = drop_unusable_rows(data), self.kernel.make_function()
        encoding, name_prefix = make_svm_encoding(data, self.scaling, kernel)

        def solve_pair(x: Matrix, signs: Floats, weights: Floats) -> DualSolution:
            bounds = signs * self.cost * weights
            lower, upper = np.minimum(bounds, 0), np.maximum(bounds, 0)
            warm_start = len(signs) > 5000 or not isinstance(x, np.ndarray)
            return solve_svm_dual(x, signs, lower, upper, kernel, 2 * self.tolerance, warm_start)

        trainer = PairwiseTrainer(
            kernel,
            solve_pair,
            calibrate=self.calibrator.train_model if self.calibrate else None,
            fold_count=self.calibration_folds,
            seed=self.calibration_seed,
        )
        return PairwiseSvmModel(
            header=data.header,
            encoding=encoding,
            machines=trainer.train_machines(encoding.encode_compactly(data), data, any),
            kernel_text=self.kernel.format_formula(),
            is_calibrated=self.calibrate,
            name_prefix=name_prefix,
        )
