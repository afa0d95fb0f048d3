"""M5P."""

from pyweka_meta.core.model import Model, TreeDiagramNode
from pyweka_meta.core.options import NoEffectFlag
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.filters.encoding import FeatureEncoding
from pyweka_meta.formatting.numbers import format_fixed
from pyweka_meta.formatting.quoting import escape_text
from pyweka_meta.kernels.least_squares import predict_linear
from pyweka_meta.learners.trees.m5 import (
    M5Base,
    build_encoded_header,
    format_leaf_statistics,
    format_linear_model,
)
from pyweka_meta.learners.trees.tree import Tree
from pyweka_meta.serialization.stored import stored


@stored("ModelTree", encoding="coding")
class ModelTree(Model):
    """A tree on encoded columns, with the fields of ``M5Tree``."""

    encoding: FeatureEncoding
    tree: Tree
    models: Floats
    errors: Floats
    heading: str
    decimals: int

    def compute_predictions(self, data: Instances) -> Floats:
        encoded = self.encoding.encode_training_data(data)
        leaves = self.tree.find_end_nodes(encoded)
        return predict_linear(encoded.table.values, encoded.rows, self.models, leaves)

    def _format_leaf(self, node: int) -> str:
        return format_leaf_statistics(self.tree.weight[node], self.errors[node], self.decimals - 1)

    def _describe_test(self, node: int) -> tuple[str, bool, str]:
        """Return the parent's column, whether ``node`` is its right child, and its threshold."""
        parent = self.tree.parent[node]
        name = self.encoding.names[int(self.tree.attribute[parent])]
        threshold = format_fixed(self.tree.threshold[parent], self.decimals - 1)
        return name, bool(node != self.tree.first_child[parent]), threshold

    def format_text(self) -> str:
        parts, leaves = [self.heading], []
        for node, depth in self.tree.iter_preorder():
            if depth:
                name, is_right, threshold = self._describe_test(node)
                condition = f"{'> ' if is_right else '<='} {threshold}"
                if name.startswith("["):
                    condition = "true" if is_right else "false"
                parts.append(
                    f"{'' if is_right else '\n'}{'|   ' * (depth - 1)}{name} {condition} : "
                )
            if not self.tree.branches[node]:
                leaves.append(node)
                parts.append(f"LM{len(leaves)} ({self._format_leaf(node)})\n")
        target = self.header.class_attribute.name
        for number, node in enumerate(leaves, 1):
            equation = format_linear_model(
                target, self.encoding.names, self.models[node], self.decimals
            )
            parts.append(f"\nLM num: {number}\n{equation}\n")
        return "".join(parts) + f"\nNumber of Rules : {len(leaves)}"

    def build_diagram(self) -> list[TreeDiagramNode]:
        diagram: list[TreeDiagramNode] = []
        indices: dict[int, int] = {}
        leaf_count = 0
        for node, depth in self.tree.iter_preorder():
            indices[node], parent, edge = len(diagram), -1, ""
            if depth:
                _, is_right, threshold = self._describe_test(node)
                parent, edge = (
                    indices[self.tree.parent[node]],
                    f"{'>' if is_right else '<='}{threshold}",
                )
            if self.tree.branches[node]:
                name = self.encoding.names[int(self.tree.attribute[node])]
                diagram.append(TreeDiagramNode(parent, edge, name, None))
            else:
                leaf_count += 1
                text = f"LM {leaf_count} ({self._format_leaf(node)})"
                diagram.append(TreeDiagramNode(parent, edge, text, 0))
        return diagram

    def format_graph(self) -> str:
        lines = ["digraph M5Tree {"]
        for index, node in enumerate(self.build_diagram()):
            if node.parent >= 0:
                lines.append(f'N{node.parent}->N{index} [label="{node.edge}"]')
            if node.outcome is None:
                lines.append(f'N{index} [label="{escape_text(node.label)}"]')
            else:
                lines.append(f'N{index} [label="{node.label}" shape=box style=filled ]')
        return "\n".join(lines) + "\n}\n"

    def get_measures(self) -> dict[str, float]:
        return {"measureNumRules": self.tree.leaf_count}

    def validate_fields(self) -> None:
        Tree.validate_for(self.tree, build_encoded_header(self.encoding), self.models)


@register_scheme("weka.classifiers.trees.M5P")
class M5P(M5Base):
    """A model tree: linear regressions at the leaves (Quinlan, 1992; Wang and Witten, 1997)."""

    keep_rows = NoEffectFlag("-L", "Accepted; no effect.", rank=1)

    def build_model(self, data: Instances) -> ModelTree:
        encoding, rows = self.encode_rows(data)
        tree, models, errors, _ = self.build_tree(rows)
        note = "" if self.unsmoothed else "(using smoothed linear models)\n"
        return ModelTree(
            header=data.header,
            encoding=encoding,
            tree=tree,
            models=models,
            errors=errors,
            heading=f"{self.title} tree:\n{note}",
            decimals=max(self.decimals, 1),
        )
