"""RandomTree."""

import math

import numpy as np

from pyweka_meta.core.capabilities import ANY_TARGET, Capabilities
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Flag, Integer, Number, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, Ints, sum_sequentially
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import make_data_random, shuffle_indices
from pyweka_meta.data.splitting import get_fold, stratify_indices
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.kernels.gain_grower import RandomSplitter, grow_gain_tree
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.kernels.nodes import NodeBuffer
from pyweka_meta.kernels.pruning import refit_tree
from pyweka_meta.learners.trees.gain_builder import (
    SQUARES,
    SUM,
    GainSetup,
    compute_means,
    create_targets,
)
from pyweka_meta.learners.trees.gain_tree import (
    GainTreeModel,
    RegressionTreeModel,
    compute_mean_losses,
)
from pyweka_meta.learners.trees.table_access import compute_missing_rates, create_partitioner
from pyweka_meta.learners.trees.tree import Tree
from pyweka_meta.runtime.errors import InputError

#: The division of rows is limited if it is expected to exceed both of these.
_MAX_FRAGMENTS_PER_ROW = 8
_MAX_FRAGMENTS = 50_000
#: Under that limit, a row lighter than this fraction of the mean weight is not divided again.
_MIN_DIVIDED_FRACTION = 0.5
#: Nor is a smaller fraction than this of a row in prediction.
_MIN_PREDICTED_FRACTION = 0.05


def _find_min_divided_weight(data: Instances) -> float:
    """Return the least weight at which a missing value is divided among branches; 0 for any."""
    table = data.table
    if not table.has_missing.any():
        return 0.0
    missing_rates = table.cache.get_or_compute(
        "missing rates", lambda: compute_missing_rates(table)
    )
    # Each binary test doubles the rows that lack its value.
    fragments_per_row = (1 + missing_rates[data.rows].mean()) ** math.log2(len(data))
    if (
        fragments_per_row <= _MAX_FRAGMENTS_PER_ROW
        or fragments_per_row * len(data) <= _MAX_FRAGMENTS
    ):
        return 0.0
    return _MIN_DIVIDED_FRACTION * float(data.weights.mean())


class RandomTreeOptions(BaseEstimator):
    """The options that RandomTree and RandomForest share."""

    examined = Integer(
        "-K", 0, "Attributes examined at a node; 0 for log2 of their number, plus 1."
    )
    min_weight = Number("-M", 1.0, "A node needs twice this weight to be split.")
    min_variance = Number(
        "-V",
        0.001,
        "For a numeric class, the minimum variance of a node that is split, as a fraction of the root's.",
    )
    seed = Seed("-S", 1, "Random seed.")
    max_depth = Integer("-depth", 0, "Maximum depth; 0 for no limit.", omit_default=True)
    folds = Integer(
        "-N", 0, "Refit the tree on one of this many folds, held out.", low=0, omit_default=True
    )
    allow_unclassified = Flag("-U", "An empty leaf gives no prediction, instead of its parent's.")
    random_ties = Flag("-B", "Among equal attributes take the first drawn, not the first declared.")

    def check_options(self) -> None:
        if self.folds == 1:
            raise InputError(f"{self.name}: -N must be 0, or at least 2, got 1")


@register_scheme("weka.classifiers.trees.RandomTree")
class RandomTree(RandomTreeOptions):
    """An unpruned decision or regression tree that examines a few random attributes at each node."""

    capabilities = Capabilities(targets=ANY_TARGET, sparse=True, requires_features=True)

    def _count_examined(self, header: Header) -> int:
        feature_count = max(len(header.features), 1)
        if self.examined > 0:
            return min(self.examined, feature_count)
        return int(math.log(feature_count) / math.log(2)) + 1

    def format_trained_spec(self, model: Model) -> str:
        return self.with_options(examined=self._count_examined(model.header)).spec

    def build_model(self, data: Instances) -> GainTreeModel:
        data = data.drop_unlabeled()
        random = make_data_random(data, self.seed)
        growing, holdout = self._split_rows(data, random)
        setup = GainSetup(growing, self.min_variance, self.as_weka)
        # Refitting can fill an empty branch, and -U must find it empty.
        omit_empty_branches = holdout is None and not self.allow_unclassified
        min_divided_weight = 0.0 if self.as_weka else _find_min_divided_weight(growing)
        nodes, gains = self._grow_nodes(
            growing, setup, random, omit_empty_branches, min_divided_weight
        )
        grown = nodes
        if holdout is not None:
            nodes = grown.copy()
            refit_tree(nodes, create_partitioner(holdout), create_targets(holdout, setup.offset))
        tree, kept = Tree.from_buffer(nodes)
        if (
            omit_empty_branches
            and (tree.branches < data.table.arity[tree.attribute])[tree.branches > 0].any()
        ):
            tree.label = nodes.get_labels()[kept]
        if data.class_count:
            scores = self._compute_distributions(tree, is_refitted=holdout is not None)
        else:
            means = compute_means(tree.counts, setup.offset)
            tree.counts = np.column_stack(
                [np.nan_to_num(means), *_describe_leaves(tree, grown, kept)]
            )
            scores = self._fill_empty_means(tree, means)
        return (GainTreeModel if data.class_count else RegressionTreeModel)(
            header=data.header,
            tree=tree,
            scores=scores,
            heading="RandomTree\n==========",
            footnote=f"\nMax depth of tree: {self.max_depth}" if self.max_depth > 0 else "",
            decimals=self.decimals,
            gains=gains,
            min_fraction=_MIN_PREDICTED_FRACTION if min_divided_weight else 0.0,
        )

    def _split_rows(
        self, data: Instances, random: JavaRandom
    ) -> tuple[Instances, Instances | None]:
        """Return the growing rows, and with -N the rows to refit on."""
        if not 2 <= self.folds <= len(data):
            return data, None
        order = stratify_indices(data, shuffle_indices(data, random), self.folds)
        fold = get_fold(order, self.folds, 1)
        growing, holdout = data.take(random.shuffle_indices(fold.train)), data.take(fold.test)
        return (growing, holdout) if holdout.known_weight else (data, None)

    def _grow_nodes(
        self,
        growing: Instances,
        setup: GainSetup,
        random: JavaRandom,
        omit_empty_branches: bool,
        min_divided_weight: float,
    ) -> tuple[NodeBuffer, Floats]:
        splitter = RandomSplitter(
            create_partitioner(growing),
            setup.criterion,
            min_gain=setup.min_gain,
            random=random,
            max_features=self._count_examined(growing.header),
            random_ties=self.random_ties,
            keep_weka_order=not (setup.has_exact_sums or min_divided_weight),
            omit_empty_branches=omit_empty_branches,
            recount_after_missing=self.as_weka and not growing.class_count,
        )
        max_depth = self.max_depth if self.max_depth > 0 else -1
        return grow_gain_tree(splitter, self.min_weight, max_depth, min_divided_weight)

    def _compute_distributions(self, tree: Tree, is_refitted: bool) -> Floats:
        # The grower's weights are already the sums of the counts.
        totals = sum_sequentially(tree.counts, 1) if is_refitted else tree.weight
        is_empty = totals <= 0
        scores: Floats = tree.counts / np.where(is_empty, np.inf, totals)[:, None]
        # Subtracting fractional weights can leave a count just below zero.
        np.maximum(scores, 0, out=scores)
        tree.share[is_empty] = 0
        if self.allow_unclassified or not is_empty.any():
            return scores
        return scores[tree.get_fallback_nodes(is_empty)]

    def _fill_empty_means(self, tree: Tree, means: Floats) -> Floats:
        is_empty = np.isnan(means)
        if self.allow_unclassified:
            # As in Weka, a missing value above an empty leaf leaves the row unclassified.
            tree.share[is_empty] = np.finfo(float).tiny
            return means[:, None]
        tree.share[is_empty] = 0
        return means[tree.get_fallback_nodes(is_empty), None]


def _describe_leaves(tree: Tree, grown: NodeBuffer, kept: Ints) -> tuple[Floats, Floats]:
    """Return the weights and variances that Weka displays for the leaves of a regression tree.

    They are those of the growing rows, even after refitting. ``kept`` indexes ``grown``.
    """
    _, _, grown_branches, _, weights, _ = grown.get_arrays(kept)
    losses = grown.get_losses()[kept]
    weights[tree.weight <= 0] = 0
    # A subtree that refitting replaced by a leaf has its held-out loss, and the root's weight.
    collapsed = (grown_branches > tree.branches) & (tree.weight > 0)
    counts = tree.counts[collapsed]
    losses[collapsed] = counts[:, SQUARES] - counts[:, SUM] ** 2 / tree.weight[collapsed]
    weights[collapsed] = tree.weight[0]
    return weights, compute_mean_losses(losses, weights)
