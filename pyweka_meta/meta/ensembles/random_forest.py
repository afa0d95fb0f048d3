"""RandomForest."""

import numpy as np

from pyweka_meta.core.capabilities import ANY_TARGET, Capabilities
from pyweka_meta.core.options import Flag, Integer, NoEffectInteger
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sorting import sort_like_weka
from pyweka_meta.formatting.numbers import format_aligned
from pyweka_meta.learners.trees.gain_tree import GainTreeModel
from pyweka_meta.learners.trees.random_tree import RandomTree, RandomTreeOptions
from pyweka_meta.meta.ensembles.bagging import BaggingModel, BagOptions

_IMPORTANCE_TITLE = (
    "Attribute importance based on average impurity decrease "
    "(and number of nodes using that attribute)"
)


@register_scheme("weka.classifiers.trees.RandomForest")
class RandomForest(BagOptions, RandomTreeOptions):
    """Bagged random trees (Breiman, 2001)."""

    capabilities = Capabilities(targets=ANY_TARGET, sparse=True)

    importance = Flag("-attribute-importance", "Print each attribute's mean gain.")
    iterations = Integer("-I", 100, "Number of trees.", low=1, high=10**6)
    num_slots = NoEffectInteger("-num-slots", 1, "Accepted; -jobs sets the threads.", low=0)

    def build_model(self, data: Instances) -> BaggingModel:
        options = {name: getattr(self, name) for name in RandomTree.declared_options}
        tree = RandomTree(**options | {"no_capability_checks": True}).resolve_options()
        model = self.train_bags(tree, data, self.iterations, self.seed, as_weights=True)
        model.heading = f"RandomForest\n\n{model.heading}"
        if self.importance:
            model.footer += self._format_importance(model)
        return model

    def _format_importance(self, model: BaggingModel) -> str:
        header, totals = model.header, np.zeros((2, len(model.header.features)))
        for tree in model.members:
            if isinstance(tree, GainTreeModel) and tree.gains is not None:
                totals += tree.gains
        # The class takes part in Weka's sort, which decides the order of ties.
        gains, split_counts = np.insert(totals, header.class_index or 0, 0, 1)
        means = gains / np.maximum(split_counts, 1)
        lines = [
            f"{format_aligned(means[j], 10, self.decimals)} ({int(split_counts[j]):6})  "
            f"{header.attributes[j].name}\n"
            for j in sort_like_weka(means)[::-1]
            if j != header.class_index
        ]
        return f"\n\n{_IMPORTANCE_TITLE}\n\n{''.join(lines)}"
