"""C4.5's options and stages, which J48 and MLJ48 share."""

from dataclasses import replace

import numpy as np

from pyweka_meta.core.capabilities import Capabilities
from pyweka_meta.core.options import Flag, Integer, Number
from pyweka_meta.data.arrays import TOLERANCE
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.splitting import get_fold, stratify_indices
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.kernels.c45_grower import WekaOrderRecounter
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.kernels.nodes import NodeBuffer
from pyweka_meta.kernels.pruning import ErrorBasedPruner, collapse_tree, prune_on_holdout
from pyweka_meta.kernels.tree_targets import ClassTargets
from pyweka_meta.learners.trees.c45_builder import (
    Credit,
    SplitOptions,
    compute_pruning_limits,
    create_targets,
    get_column_layout,
    grow_nodes,
)
from pyweka_meta.learners.trees.table_access import create_partitioner
from pyweka_meta.learners.trees.tree import Tree
from pyweka_meta.runtime.errors import InputError


def list_unused_pruning_options(unpruned: bool, reduced_error: bool) -> tuple[str, ...]:
    """Return the options that the selected pruning method ignores."""
    if reduced_error:
        return ("confidence",)
    return "folds", "seed_of_pruning", *(["confidence"] if unpruned else [])


class C45(BaseEstimator):
    """The base class of the learners that grow and prune one C4.5 tree."""

    keep_rows = Flag("-L", "Keep the training rows, and list each node's in the -g graph.")
    no_collapse = Flag("-O", "Keep subtrees that make no fewer training errors than a leaf.")
    unpruned = Flag("-U", "Do not prune.")
    no_raising = Flag("-S", "Do not replace a node by its largest branch when pruning.")
    reduced_error = Flag("-R", "Prune on held-out rows instead of by a pessimistic estimate.")
    binary_splits = Flag("-B", "Test one label against the rest, instead of a branch for each.")
    laplace = Flag("-A", "Add one to each count of a leaf when predicting.")
    no_mdl = Flag("-J", "Do not penalize a numeric attribute for its number of cuts.")
    keep_midpoints = Flag(
        "-doNotMakeSplitPointActualValue", "Leave thresholds midway between two values."
    )
    confidence = Number(
        "-C", 0.25, "Pruning confidence; lower prunes more.", low=0, high=1, exclusive=True
    )
    min_weight = Integer("-M", 2, "Minimum weight of at least two branches of a split.", low=0)
    folds = Integer("-N", 3, "With -R, hold out one of this many folds.", low=2)
    seed_of_pruning = Integer("-Q", 1, "With -R, the seed that orders the growing rows.")

    def check_options(self) -> None:
        if self.unpruned and (self.no_raising or self.reduced_error):
            raise InputError(f"{self.name}: -U cannot be combined with -S or -R")
        if self.confidence != 0.25 and (self.unpruned or self.reduced_error):
            raise InputError(f"{self.name}: -C cannot be combined with -U or -R")
        if (self.folds, self.seed_of_pruning) != (3, 1) and not self.reduced_error:
            raise InputError(f"{self.name}: -N and -Q require -R")

    def get_unused_options(self) -> tuple[str, ...]:
        return list_unused_pruning_options(self.unpruned, self.reduced_error)

    def derive_capabilities(self) -> Capabilities:
        # Under as_weka the sums run in the given row order, which decides their last bits.
        return replace(self.capabilities, order_invariant=not (self.reduced_error or self.as_weka))

    @property
    def title(self) -> str:
        return f"{self.name} {'unpruned' if self.unpruned else 'pruned'} tree"

    def precompute_shared(self, data: Instances) -> None:
        get_column_layout(data)

    def build_tree(self, data: Instances, credit: Credit | None = None) -> Tree:
        """Grow and prune a tree.

        Parameters
        ----------
        data : Instances
        credit : ndarray of shape (table rows, learners), optional
            For a meta decision tree, whether each learner is correct on each row. A row then
            counts towards those learners instead of towards its class.
        """
        return self._finish_tree(self._grow_nodes(data, credit), data, credit)

    def _grow_nodes(self, data: Instances, credit: Credit | None = None) -> NodeBuffer:
        """Run the stages that do not depend on the pruning confidence."""
        options = SplitOptions(
            self.min_weight, self.binary_splits, not self.no_mdl, not self.keep_midpoints
        )
        labeled = data.drop_unlabeled()
        if self.reduced_error and len(labeled) >= self.folds:
            order = stratify_indices(labeled, np.arange(len(labeled), dtype=np.int32), self.folds)
            fold = get_fold(order, self.folds, self.folds - 1)
            growing = labeled.take(JavaRandom(self.seed_of_pruning).shuffle_indices(fold.train))
            nodes, holdout = grow_nodes(growing, data, options, credit), labeled.take(fold.test)
            prune_on_holdout(
                nodes, create_partitioner(holdout), create_targets(holdout, credit), TOLERANCE
            )
            return nodes
        nodes = grow_nodes(labeled, data, options, credit)
        if not self.no_collapse:
            collapse_tree(nodes)
        return nodes

    def _finish_tree(
        self, nodes: NodeBuffer, data: Instances, credit: Credit | None = None
    ) -> Tree:
        """Apply error-based pruning to ``nodes``, in place, and export the tree."""
        if not (self.unpruned or self.reduced_error):
            labeled, has_missing = data.drop_unlabeled(), data.table.has_missing.view(np.uint8)
            pruner = ErrorBasedPruner(
                create_partitioner(labeled), create_targets(labeled, credit), has_missing
            )
            pruner.prune_tree(nodes, *compute_pruning_limits(self.confidence), not self.no_raising)
        if self.as_weka and not self.reduced_error and data.table.has_missing.any():
            labeled = data.drop_unlabeled()
            if isinstance(targets := create_targets(labeled, credit), ClassTargets):
                WekaOrderRecounter(create_partitioner(labeled), targets).recount_tree(nodes)
        tree, _ = Tree.from_buffer(nodes)
        tree.share[tree.weight < TOLERANCE] = 0
        return tree
