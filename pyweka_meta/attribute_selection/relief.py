"""ReliefFAttributeEval."""

import numpy as np

from pyweka_meta.attribute_selection.evaluator import AttributeEvaluator, AttributeScores
from pyweka_meta.core.options import Flag, Integer
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import TOLERANCE, Floats, Ints, normalize_rows
from pyweka_meta.data.instances import Instances
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.kernels.relief import ReliefSearch
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.parallel import make_blocks, map_parallel

#: The probes of one task. It is fixed, so that the sums do not depend on the number of threads.
_BLOCK_SIZE = 128
_DEFAULT_SIGMA = 2


def _scale_to_unit_range(columns: Floats, min_range: float) -> Floats:
    minima = np.fmin.reduce(columns, -1, keepdims=True)
    ranges = np.fmax.reduce(columns, -1, keepdims=True) - minima
    scaled: Floats = (columns - minima) / np.where(ranges > min_range, ranges, np.inf)
    return scaled


@register_scheme("weka.attributeSelection.ReliefFAttributeEval")
class ReliefFAttributeEval(AttributeEvaluator):
    """Scores an attribute by how it separates neighboring rows of different classes.

    This is ReliefF (Kononenko, 1994), or RReliefF for a numeric class.
    """

    weight_by_rank = Flag("-W", "Weight the neighbors by their rank in distance.")
    probe_count = Integer("-M", -1, "The number of rows to sample; -1 uses all.")
    sampling_seed = Integer("-D", 1, "With -M, the seed of the sample.")
    k = Integer("-K", 10, "The number of neighbors in each class.", low=1)
    sigma = Integer("-A", None, "The width of -W's weights, which it implies. Default: 2.", low=1)

    def check_options(self) -> None:
        if self.probe_count == 0:
            raise InputError("ReliefFAttributeEval: -M (probe_count) must not be 0")
        if self.weight_by_rank or self.sigma:
            vars(self).update(weight_by_rank=True, sigma=self.sigma or _DEFAULT_SIGMA)

    @property
    def _min_range(self) -> float:
        return TOLERANCE if self.as_weka else 0

    def _draw_probes(self, row_count: int) -> Ints:
        if self.probe_count not in range(row_count):
            return np.arange(row_count, dtype=np.int32)
        random = JavaRandom(self.sampling_seed)
        draws = [abs(random.next_seed()) % row_count for _ in range(self.probe_count)]
        return np.array(draws, np.int32)

    def _make_search(self, data: Instances) -> ReliefSearch:
        columns, arity = np.ascontiguousarray(data.features.T), data.header.arity
        columns[arity == 0] = _scale_to_unit_range(columns[arity == 0], self._min_range)
        if self.as_weka:
            columns[[attribute.kind == "date" for attribute in data.header.features]] = 0
        return ReliefSearch(columns, np.where(arity > 0, 1 - 1 / np.maximum(arity, 1), -1))

    def _find_neighbors(
        self, search: ReliefSearch, data: Instances, probes: Ints
    ) -> tuple[Ints, Floats]:
        """Return neighbors and their weights, both of shape (probes, classes or 1, slots)."""
        group_count, groups = data.class_count or 1, np.zeros(len(data), np.int32)
        if data.class_count:
            # Rows without a class form a last group, whose neighbors are discarded.
            groups = data.class_indices % (group_count + 1)
        slot_count = min(self.k, int(np.bincount(groups).max()))
        neighbors = search.find_neighbors(
            probes, groups, group_count + 1, slot_count, self.weight_by_rank
        )
        neighbors = np.ascontiguousarray(neighbors[:, :-1])
        weights = np.where(neighbors >= 0, data.weights[neighbors], 0)
        if self.weight_by_rank:
            weights *= np.exp(-((np.arange(slot_count) / self.sigma) ** 2))
        return neighbors, normalize_rows(weights) * data.weights[probes, None, None]

    def _score_nominal(self, search: ReliefSearch, data: Instances, probes: Ints) -> Floats:
        """Return each feature's differences to other classes, minus those to the same class."""
        neighbors, weights = self._find_neighbors(search, data, probes)
        classes, priors = data.class_indices[probes], data.sum_class_weights() / data.weights.sum()
        factors = np.ones(weights.shape[:2])
        if data.class_count > 2:
            factors = priors / np.where(priors < 1, 1 - priors, 1)[classes, None]
        factors[np.arange(len(probes)), classes] = -1
        weights *= factors[..., None]
        shape = len(probes), -1
        return search.sum_differences(probes, neighbors.reshape(shape), weights.reshape(shape))

    def _score_numeric(self, search: ReliefSearch, data: Instances, probes: Ints) -> Floats:
        """Return the sums of the class's differences, of each feature's, and of their products."""
        neighbors, weights = self._find_neighbors(search, data, probes)
        neighbors, weights = neighbors[:, 0], weights[:, 0]
        y = _scale_to_unit_range(data.y, self._min_range)
        differences = np.abs(y[neighbors] - y[probes, None])
        # A missing class differs from a known one as much as possible.
        differences = np.where(
            np.isnan(differences), np.maximum(y, 1 - y)[probes, None], differences
        )
        weighted = weights * differences
        return np.array(
            [
                np.full(len(data.header.features), weighted.sum()),
                search.sum_differences(probes, neighbors, weights),
                search.sum_differences(probes, neighbors, weighted),
            ]
        )

    def _compute_merits(self, data: Instances) -> Floats:
        data = data.take((data.weights > 0) & (self.as_weka | ~np.isnan(data.y)))
        search, probes = self._make_search(data), self._draw_probes(len(data))
        probe_weight = data.weights[probes].sum()
        probes = probes[~np.isnan(data.y[probes])]
        score_probes = self._score_nominal if data.class_count else self._score_numeric
        sums = map_parallel(
            lambda block: score_probes(search, data, probes[block]),
            make_blocks(len(probes), _BLOCK_SIZE),
        )
        merits = np.zeros(len(data.header.features))
        if data.class_count:
            return sum(sums, merits) / probe_weight
        class_sums, feature_sums, product_sums = sum(sums, np.zeros((3, len(merits))))
        np.divide(product_sums, class_sums, out=merits, where=class_sums > 0)
        remainders = probe_weight - class_sums
        merits -= (feature_sums - product_sums) / np.where(remainders > 0, remainders, np.inf)
        return merits

    def score_attributes(self, data: Instances) -> AttributeScores:
        text = (
            "\tReliefF Ranking Filter\n"
            f"\tInstances sampled: {'all' if self.probe_count == -1 else self.probe_count}\n"
            f"\tNumber of nearest neighbours (k): {self.k}\n"
        )
        if self.weight_by_rank:
            text += (
                "\tExponentially decreasing (with distance) influence for\n"
                f"\tnearest neighbours. Sigma: {self.sigma}\n"
            )
        else:
            text += "\tEqual influence nearest neighbours\n"
        return AttributeScores(self._compute_merits(data), text)
