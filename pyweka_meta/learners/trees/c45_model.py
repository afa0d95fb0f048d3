"""The model of J48 and MLJ48."""

import numpy as np

from pyweka_meta.core.model import TreeDiagramNode
from pyweka_meta.data.arrays import TOLERANCE, Floats, Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.formatting.numbers import format_fixed, format_hundredths, format_java_double
from pyweka_meta.kernels.nodes import find_majority_classes
from pyweka_meta.learners.trees.tree import TreeModel
from pyweka_meta.serialization.stored import stored
lazy from pyweka_meta.io.arff.writer import iter_arff_text


def format_c45_threshold(threshold: float, binary_splits: bool) -> str:
    """Format a threshold as Weka does, which depends on the option -B."""
    return format_java_double(threshold) if binary_splits else format_fixed(threshold, 6)


def format_c45_leaf(outcome: str, weight: float, errors: float) -> str:
    """Return a leaf's text, such as ``yes (48.0/1.0)``."""
    errors_text = f"/{format_hundredths(errors)}" if errors > TOLERANCE else ""
    return f"{outcome} ({format_hundredths(weight)}{errors_text})"


@stored("C45Model")
class C45Model(TreeModel):
    """A C4.5 tree. Its leaves name ``outcomes``: classes, or in a meta decision tree learners."""

    title: str
    outcomes: tuple[str, ...]
    binary: bool
    #: With -A, the scores before smoothing, which decide J48's predicted class.
    unsmoothed: Floats | None = None
    #: With -L, the training rows.
    rows: Instances | None = None

    def predict_classes(self, data: Instances, distributions: Floats) -> Ints:
        if self.unsmoothed is not None:
            distributions = self.tree.sum_leaf_scores(data, self.unsmoothed)[0]
        return find_majority_classes(distributions, TOLERANCE)

    def find_used_features(self) -> Ints | None:
        return super().find_used_features() if self.rows is None else None

    def format_numeric_condition(self, threshold: float, branch: int) -> str:
        return f"{'>' if branch else '<='} {format_c45_threshold(threshold, self.binary)}"

    def describe_leaf(self, node: int) -> tuple[int, str]:
        weight, counts = self.tree.weight[node], self.tree.counts
        source = node if weight > TOLERANCE else self.tree.parent[node]
        outcome = int(find_majority_classes(counts[source : source + 1], TOLERANCE)[0])
        return outcome, format_c45_leaf(
            self.outcomes[outcome], weight, weight - counts[node, outcome]
        )

    def format_text(self) -> str:
        return (
            f"{self.title}\n------------------\n{self.format_outline(': ')}\n\n"
            f"Number of Leaves  : \t{self.tree.leaf_count}\n\n"
            f"Size of the tree : \t{len(self.tree)}\n"
        )

    def build_diagram(self) -> list[TreeDiagramNode]:
        diagram = super().build_diagram()
        if self.rows is None:
            return diagram
        for index, (node, _) in enumerate(self.tree.iter_preorder()):
            fractions = self.tree.sum_leaf_scores(self.rows, self._mark_subtree(node))[0][:, 0]
            rows = self.rows.with_weights(self.rows.weights * fractions).take(fractions > 0)
            document = "".join(iter_arff_text(rows, 6, blank_line=False)).removesuffix("\n")
            diagram[index] = diagram[index]._replace(extra=f"data =\n{document}\n,\n")
        return diagram

    def _mark_subtree(self, root: int) -> Floats:
        """Return scores that are 1 in the subtree of ``root``, and 0 elsewhere."""
        marks = np.zeros((len(self.tree), 1))
        marks[root] = 1
        for node in range(root + 1, len(self.tree)):
            marks[node] = marks[self.tree.parent[node]]
        return marks

    def get_measures(self) -> dict[str, float]:
        leaves = self.tree.leaf_count
        return super().get_measures() | {"measureNumLeaves": leaves, "measureNumRules": leaves}

    def format_summary(self) -> str:
        return f"Number of leaves: {self.tree.leaf_count}\nSize of the tree: {len(self.tree)}\n"

    def validate_fields(self) -> None:
        super().validate_fields()
        if self.unsmoothed is not None:
            self.tree.validate_for(self.header, self.unsmoothed)
