"""REPTree."""

import numpy as np

from pyweka_meta.core.capabilities import ANY_TARGET, Capabilities
from pyweka_meta.core.options import Flag, Integer, Number, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, normalize_rows
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import shuffle_indices
from pyweka_meta.data.sorting import TieOrder, find_numeric_columns, sort_columns
from pyweka_meta.data.splitting import get_fold, stratify_indices
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.kernels.gain_grower import BestSplitter, grow_gain_tree
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.kernels.nodes import NodeBuffer
from pyweka_meta.kernels.pruning import prune_on_holdout
from pyweka_meta.learners.trees.gain_builder import WEIGHT, GainSetup, compute_means, create_targets
from pyweka_meta.learners.trees.gain_tree import (
    GainTreeModel,
    RegressionTreeModel,
    compute_mean_losses,
)
from pyweka_meta.learners.trees.table_access import create_partitioner, is_mostly_zero
from pyweka_meta.learners.trees.tree import Tree


@register_scheme("weka.classifiers.trees.REPTree")
class REPTree(BaseEstimator):
    """A decision or regression tree, grown by information gain or variance and pruned on held-out rows."""

    capabilities = Capabilities(targets=ANY_TARGET, requires_features=True)

    min_weight = Integer("-M", 2, "Minimum weight of at least two branches of a split.", low=0)
    min_variance = Number(
        "-V",
        0.001,
        "For a numeric class, the minimum variance of a node that is split, as a fraction of the root's.",
    )
    folds = Integer("-N", 3, "Hold out one of this many folds for pruning.", low=2)
    seed = Seed("-S", 1, "Seed of the hold-out set.")
    max_depth = Integer("-L", -1, "Maximum depth; negative for no limit.")
    unpruned = Flag("-P", "Do not prune.")
    initial_count = Number("-I", 0.0, "Count added to every class of a leaf.", low=0)
    spread_initial_count = Flag("-R", "Divide the -I count among the classes.")

    def build_model(self, data: Instances) -> GainTreeModel:
        growing, holdout = self._split_rows(data.drop_unlabeled())
        setup = GainSetup(growing, self.min_variance, self.as_weka)
        nodes = self._grow_nodes(growing, setup)
        growing_losses = nodes.get_losses()
        holdout_counts = None
        if holdout is not None:
            targets = create_targets(holdout, setup.offset)
            holdout_counts = prune_on_holdout(nodes, create_partitioner(holdout), targets, 0)
        tree, kept = Tree.from_buffer(nodes)
        held_out = np.zeros_like(tree.counts) if holdout_counts is None else holdout_counts[kept]
        # The leaves predict from the growing and the held-out rows together.
        counts = tree.counts + held_out
        is_empty = ~((counts.sum(1) if data.class_count else counts[:, WEIGHT]) > 0)
        tree.share[is_empty] = 0
        scores = self._compute_scores(counts, data, setup.offset)[tree.get_fallback_nodes(is_empty)]
        if not data.class_count:
            variances = compute_mean_losses(growing_losses[kept], tree.weight)
            tree.counts = np.column_stack([scores, tree.weight, variances])
            holdout_errors = compute_mean_losses(nodes.get_losses()[kept], held_out[:, WEIGHT])
            held_out = np.column_stack([held_out[:, WEIGHT], holdout_errors])
        return (GainTreeModel if data.class_count else RegressionTreeModel)(
            header=data.header,
            tree=tree,
            scores=scores,
            heading="REPTree\n============",
            footnote="",
            decimals=self.decimals,
            held_out=held_out,
        )

    def _split_rows(self, data: Instances) -> tuple[Instances, Instances | None]:
        """Return the growing rows, and the hold-out rows if the tree is to be pruned."""
        random = JavaRandom(self.seed)
        order = stratify_indices(data, shuffle_indices(data, random), min(self.folds, len(data)))
        if self.unpruned or len(data) < self.folds:
            return data.take(order), None
        fold = get_fold(order, self.folds, 0)
        growing = data.take(random.shuffle_indices(fold.train))
        if not growing.known_weight and not data.class_count:
            return data.take(order), None
        return growing, data.take(fold.test)

    def _grow_nodes(self, growing: Instances, setup: GainSetup) -> NodeBuffer:
        read_nonzeros = setup.has_exact_sums and is_mostly_zero(growing.table)
        entries = None
        if not read_nonzeros:
            ties: TieOrder = "stable" if setup.has_exact_sums else "weka"
            entries = sort_columns(growing, find_numeric_columns(growing), ties)
        splitter = BestSplitter(
            create_partitioner(growing, entries),
            setup.criterion,
            min_gain=setup.min_gain,
            min_weight=self.min_weight,
            read_nonzeros=read_nonzeros,
        )
        return grow_gain_tree(splitter, self.min_weight, self.max_depth)[0]

    def _compute_scores(self, counts: Floats, data: Instances, offset: float) -> Floats:
        if not data.class_count:
            return compute_means(counts, offset)[:, None]
        added = self.initial_count / (data.class_count if self.spread_initial_count else 1)
        return np.maximum(normalize_rows(counts + added), 0)
