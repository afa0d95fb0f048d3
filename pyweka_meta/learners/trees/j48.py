"""J48."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from pyweka_meta.core.capabilities import Capabilities
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import TOLERANCE, Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.learners.trees.c45 import C45
from pyweka_meta.learners.trees.c45_model import C45Model
from pyweka_meta.learners.trees.tree import Tree


@register_scheme("weka.classifiers.trees.J48")
class J48(C45):
    """The C4.5 decision tree (Quinlan, 1993).

    Examples
    --------
    >>> tree = J48("-M 1").fit([[1], [2], [3], [4], [5], [6]], list("aaabbb"))
    >>> print(tree.model_.format_outline(": "))
    <BLANKLINE>
    x0 <= 3: a (3.0)
    x0 > 3: b (3.0)
    """

    capabilities = Capabilities(sparse=True)
    variant_options = ("confidence",)

    def build_model(self, data: Instances) -> C45Model:
        return self._create_model(self.build_tree(data), data)

    def predict_variants(
        self, variants: Sequence[Self], train: Instances, test: Instances
    ) -> list[Floats]:
        """Grow one tree, and prune a copy of it with each variant's confidence."""
        if not train.known_weight:
            return super().predict_variants(variants, train, test)
        self.check_data(train)
        if self.get_capabilities().order_invariant:
            train = train.sort_by_table_row()
        nodes = self._grow_nodes(train)
        trees = (variant._finish_tree(nodes.copy(), train) for variant in variants)
        return [self._create_model(tree, train).predict(test) for tree in trees]

    def _create_model(self, tree: Tree, data: Instances) -> C45Model:
        sources = tree.get_fallback_nodes(tree.weight < TOLERANCE)
        counts, weight = tree.counts[sources], tree.weight[sources, None]
        frequencies = counts / np.where(weight > 0, weight, 1)
        return C45Model(
            header=data.header,
            tree=tree,
            scores=(counts + 1) / (weight + data.class_count) if self.laplace else frequencies,
            title=self.title,
            outcomes=data.header.classes,
            binary=self.binary_splits,
            unsmoothed=frequencies if self.laplace else None,
            rows=data.drop_unlabeled() if self.keep_rows else None,
        )
