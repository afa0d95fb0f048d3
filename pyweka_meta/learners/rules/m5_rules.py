"""M5Rules."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyweka_meta.core.model import Model
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.filters.encoding import FeatureEncoding
from pyweka_meta.formatting.numbers import format_fixed
from pyweka_meta.kernels.least_squares import predict_linear
from pyweka_meta.kernels.sorting import filter_entries
from pyweka_meta.learners.rules.rule_list import Condition, Operator, RuleList
from pyweka_meta.learners.trees.m5 import (
    M5Base,
    M5Rows,
    build_encoded_header,
    format_leaf_statistics,
    format_linear_model,
)
from pyweka_meta.learners.trees.tree import Tree
from pyweka_meta.serialization.stored import require_valid, stored


@stored("M5RulesModel")
class M5RulesModel(Model):
    """A decision list on encoded columns, with a linear model for each rule.

    Attributes
    ----------
    models : ndarray of shape (rules, columns + 1)
        Coefficients, with the intercept last.
    row_counts : ndarray of shape (rules,)
    errors : ndarray of shape (rules,)
        RMSE as a percentage of the standard deviation of the rows that were left for the rule.
    """

    encoding: FeatureEncoding
    rules: RuleList
    models: Floats
    row_counts: Floats
    errors: Floats
    heading: str
    decimals: int

    def compute_predictions(self, data: Instances) -> Floats:
        encoded = self.encoding.encode_training_data(data)
        rules = self.rules.make_matcher().find_first_rules(encoded.table.values, encoded.rows)
        return predict_linear(encoded.table.values, encoded.rows, self.models, rules)

    def format_text(self) -> str:
        text = f"{self.heading}:\nNumber of Rules : {len(self.rules)}\n\n"
        target, names = self.header.class_attribute.name, self.encoding.names
        rules = self.rules.format_conditions(
            build_encoded_header(self.encoding),
            lambda value: format_fixed(value, self.decimals - 1),
        )
        for index, conditions in enumerate(rules):
            text += f"Rule: {index + 1}\n"
            if conditions:
                text += f"IF\n\t{'\n\t'.join(conditions)}\nTHEN\n"
            equation = format_linear_model(target, names, self.models[index], self.decimals)
            statistics = format_leaf_statistics(
                self.row_counts[index], self.errors[index], self.decimals - 1
            )
            text += f"\n{equation} [{statistics}]\n\n"
        return text

    def get_measures(self) -> dict[str, float]:
        return {"measureNumRules": len(self.rules)}

    def validate_fields(self) -> None:
        RuleList.validate_against(self.rules, build_encoded_header(self.encoding))
        shape = len(self.rules), len(self.encoding.names) + 1
        require_valid(self.models.shape == shape, f"models must have shape {shape}")
        require_valid(
            len(self.rules) and self.rules.offsets[-2] == self.rules.offsets[-1],
            "the last rule must have no conditions",
        )


class _LeafRule(NamedTuple):
    conditions: list[Condition]
    model: Floats
    row_count: float
    error: float


@register_scheme("weka.classifiers.rules.M5Rules")
class M5Rules(M5Base):
    """Regression rules, each the largest leaf of an M5 tree (Holmes, Hall and Frank, 1999)."""

    def build_model(self, data: Instances) -> M5RulesModel:
        encoding, rows = self.encode_rows(data)
        rules = list(self._generate_rules(rows))
        note = "" if self.unsmoothed else "\n(using smoothed linear models) "
        return M5RulesModel(
            header=data.header,
            encoding=encoding,
            rules=RuleList.from_rules([rule.conditions for rule in rules]),
            models=np.array([rule.model for rule in rules]),
            row_counts=np.array([rule.row_count for rule in rules]),
            errors=np.array([rule.error for rule in rules]),
            heading=f"{self.title} rules {note}",
            decimals=max(self.decimals, 1),
        )

    def _generate_rules(self, rows: M5Rows) -> Iterator[_LeafRule]:
        while len(rows.data):
            tree, models, errors, order = self.build_tree(rows)
            leaves = [node for node, _ in tree.iter_preorder() if not tree.branches[node]]
            leaf = leaves[tree.weight[leaves].argmax()]
            yield _LeafRule(
                _trace_conditions(tree, leaf), models[leaf], tree.weight[leaf], errors[leaf]
            )
            keep = tree.find_end_nodes(rows.data) != leaf
            # Rows with sorted lists are never reordered.
            entries = (
                None if rows.sorted_entries is None else filter_entries(rows.sorted_entries, keep)
            )
            rows = M5Rows(rows.data.take(order[keep[order]]), rows.columns, entries)


def _trace_conditions(tree: Tree, node: int) -> list[Condition]:
    """Return the conditions on the path from the root to ``node``."""
    conditions = []
    while node:
        parent = int(tree.parent[node])
        operator = Operator.LESS_EQUAL if node == tree.first_child[parent] else Operator.GREATER
        conditions.append(Condition(int(tree.attribute[parent]), operator, tree.threshold[parent]))
        node = parent
    return conditions[::-1]
