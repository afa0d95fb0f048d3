"""The training steps that SMO, SMOreg and LibSVM share."""

from collections.abc import Callable, Iterable
from itertools import combinations

import numpy as np

from pyweka_meta.core.model import Model
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.splitting import make_folds
from pyweka_meta.filters.encoding import FeatureEncoding, make_indicator_encoding
from pyweka_meta.filters.matrices import Matrix
from pyweka_meta.filters.moments import compute_weighted_moments
from pyweka_meta.learners.functions.svm_kernels import KernelFunction
from pyweka_meta.learners.functions.svm_model import OUTPUT_HEADER, BinarySvm, KernelExpansion
from pyweka_meta.learners.functions.svm_solver import DualSolution
from pyweka_meta.runtime.parallel import map_parallel

#: The values of SMO's ``-N``.
NORMALIZE, STANDARDIZE, NO_SCALING = range(3)


def drop_unusable_rows(data: Instances) -> Instances:
    """Return the rows that have a class and a positive weight."""
    return data.take(~np.isnan(data.y) & (data.weights > 0))


def make_svm_encoding(
    data: Instances, scaling: int, kernel: KernelFunction
) -> tuple[FeatureEncoding, str]:
    """Return SMO's encoding under ``scaling``, and the prefix of column names in its text."""
    encoding = make_indicator_encoding(data)
    if scaling == NORMALIZE:
        return encoding.with_unit_range(data), "(normalized) "
    if scaling == NO_SCALING:
        return encoding, ""
    x = encoding.encode_compactly(data)
    if not isinstance(x, np.ndarray) and kernel.is_translation_invariant:
        return encoding.with_sparse_unit_variance(data, x), "(scaled) "
    moments = compute_weighted_moments(encoding.encode_matrix(data), data.weights)
    return encoding.with_scaling(*moments), "(standardized) "


def compute_target_scaling(data: Instances, scaling: int) -> tuple[float, float]:
    """Return the shift and the positive scale of a numeric class under ``scaling``."""
    if scaling == NORMALIZE:
        return float(data.y.min()), float(np.ptp(data.y)) or 1.0
    if scaling == STANDARDIZE:
        mean, std = compute_weighted_moments(data.y[:, None], data.weights)
        return float(mean[0]), float(std[0]) or 1.0
    return 0.0, 1.0


class PairwiseTrainer:
    """Trains one machine for each pair of classes.

    Parameters
    ----------
    kernel : KernelFunction
    solve : callable
        Maps rows, their signs (both of -1 and 1 occur) and their weights to a ``DualSolution``.
    calibrate : callable or None
        Maps a machine's outputs, under ``OUTPUT_HEADER``, to its calibrator.
    fold_count, seed : int
        The cross-validation that gives those outputs. Below 2 folds they are training outputs.
    cost_factors : ndarray of shape (classes,), optional
        Multiply the weights that ``solve`` gets, but not those of the calibrator.
    """

    def __init__(
        self,
        kernel: KernelFunction,
        solve: Callable[[Matrix, Floats, Floats], DualSolution],
        calibrate: Callable[[Instances], Model] | None,
        fold_count: int,
        seed: int,
        cost_factors: Floats | None = None,
    ) -> None:
        self.kernel, self.solve, self.calibrate = kernel, solve, calibrate
        self.fold_count, self.seed, self.cost_factors = fold_count, seed, cost_factors

    def train_machines(
        self, x: Matrix, data: Instances, keep_pair: Callable[[Iterable[bool]], bool]
    ) -> tuple[BinarySvm, ...]:
        """Train on ``x``, the encoded ``data``, the pairs of which ``any`` or ``all`` have rows."""
        class_indices, has_rows = data.class_indices, data.sum_class_weights() > 0

        def train_pair(pair: tuple[int, int]) -> BinarySvm:
            rows = np.flatnonzero((class_indices == pair[0]) | (class_indices == pair[1]))
            signs = np.where(class_indices[rows] == pair[1], 1.0, -1.0)
            return self._train_machine(pair, x[rows], signs, data.weights[rows])

        pairs = combinations(range(data.class_count), 2)
        kept_pairs = [pair for pair in pairs if keep_pair(has_rows[list(pair)])]
        return tuple(map_parallel(train_pair, kept_pairs))

    def _solve_pair(self, x: Matrix, signs: Floats, weights: Floats) -> DualSolution:
        if signs.min() == signs.max():
            return DualSolution(np.zeros(len(signs)), float(signs[0]), evaluation_count=-1)
        return self.solve(x, signs, weights)

    def _train_machine(
        self, pair: tuple[int, int], x: Matrix, signs: Floats, weights: Floats
    ) -> BinarySvm:
        costs = weights
        if self.cost_factors is not None:
            costs = weights * self.cost_factors[np.where(signs > 0, pair[1], pair[0])]
        solution = self._solve_pair(x, signs, costs)
        machine = BinarySvm.from_solution(
            x,
            solution,
            self.kernel,
            first=pair[0],
            second=pair[1],
            weight=float(weights.sum()),
            evaluation_count=solution.evaluation_count,
        )
        if self.calibrate is None or signs.min() == signs.max():
            return machine
        outputs, y = np.zeros(len(signs)), (signs + 1) / 2
        if (fold_count := min(self.fold_count, len(signs))) > 1:
            rows = Instances.from_features(OUTPUT_HEADER, outputs[:, None], y)
            for train, test in make_folds(rows, fold_count, self.seed):
                solution = self._solve_pair(x[train], signs[train], costs[train])
                expansion = KernelExpansion.from_solution(x[train], solution, self.kernel)
                outputs[test] = expansion.compute_outputs(x[test])
        else:
            outputs = machine.compute_outputs(x)
        machine.calibrator = self.calibrate(
            Instances.from_features(OUTPUT_HEADER, outputs[:, None], y, weights)
        )
        return machine
