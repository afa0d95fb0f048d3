"""The options and tree construction that M5P and M5Rules share."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyweka_meta.core.capabilities import NUMERIC_TARGET, Capabilities
from pyweka_meta.core.options import Flag, Integer, Number
from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import shuffle_indices
from pyweka_meta.data.sorting import SortedEntries, has_exact_sums, sort_columns
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.filters.encoding import FeatureEncoding, make_target_encoding
from pyweka_meta.formatting.numbers import format_fixed
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.kernels.least_squares import LeastSquares
from pyweka_meta.kernels.model_tree import ModelTreeGrower
from pyweka_meta.learners.trees.gain_builder import find_target_offset
from pyweka_meta.learners.trees.table_access import create_partitioner
from pyweka_meta.learners.trees.tree import Tree
from pyweka_meta.serialization.stored import require_valid

#: In smoothing, a parent's model weighs as much as this many of its child's rows.
_SMOOTHING_WEIGHT = 15
_RIDGE = 1e-8


class M5Tree(NamedTuple):
    """A tree with a linear model at each node."""

    tree: Tree
    #: Of shape (nodes, columns + 1), with the intercept last.
    models: Floats
    #: Each node's RMSE as a percentage of the target's standard deviation; NaN if that is 0.
    errors: Floats
    #: The positions of the rows, as the root's sorts left them.
    root_order: Ints


class M5Rows(NamedTuple):
    """Encoded rows to grow a tree on."""

    data: Instances
    #: The columns that vary in the training set.
    columns: Ints
    #: Those columns' sorted lists, or None if inexact sums need Weka's sort at every node.
    sorted_entries: SortedEntries | None


class M5Base(BaseEstimator):
    """The base class of the learners that build M5 trees."""

    capabilities = Capabilities(targets=NUMERIC_TARGET, weights=False)

    unpruned = Flag("-N", "Do not prune.")
    unsmoothed = Flag("-U", "Do not blend a leaf's model with those above it.")
    regression_tree = Flag("-R", "Put means at the leaves, not regressions.")
    min_rows = Number("-M", 4.0, "Minimum row count of a node that is split.", low=0)
    decimals = Integer("-num-decimal-places", 4, "Decimals in the model's text.", low=0, high=20)

    @property
    def title(self) -> str:
        kind = "regression" if self.regression_tree else "model"
        return f"M5 {'unpruned' if self.unpruned else 'pruned'} {kind}"

    def encode_rows(self, data: Instances) -> tuple[FeatureEncoding, M5Rows]:
        """Return the encoding of the features, and the encoded training rows."""
        data = data.drop_unlabeled()
        if not data.weights.all():
            data = data.take(data.weights > 0)
        if np.any(data.weights != 1):
            data = data.with_weights(data.weights / data.weights.mean())
        encoding = make_target_encoding(data, impute_first=True)
        encoded = encoding.encode_training_data(data)
        # The regressions of a multi-response model share the cache.
        cache = encoded.row_cache
        columns = cache.get_or_compute("M5 columns", lambda: _find_varying_columns(encoded))
        if not has_exact_sums(encoded):
            return encoding, M5Rows(
                encoded.take(shuffle_indices(encoded, JavaRandom(1))), columns, None
            )
        entries = cache.get_or_compute("M5 entries", lambda: sort_columns(encoded, columns))
        return encoding, M5Rows(encoded, columns, entries)

    def build_tree(self, rows: M5Rows) -> M5Tree:
        """Grow, prune and smooth a tree."""
        data, columns, entries = rows
        partitioner = create_partitioner(data, None if entries is None else entries.copy())
        grower = ModelTreeGrower(
            partitioner, data.y - find_target_offset(data, self.as_weka), columns
        )
        nodes = grower.grow_tree(self.min_rows)
        solver = LeastSquares(data.table.values, data.rows, data.y, data.weights, _RIDGE)
        models = grower.fit_models(solver, not self.unpruned, self.regression_tree)
        tree, kept = Tree.from_buffer(nodes)
        rmse = np.sqrt(nodes.get_losses()[kept] / tree.weight)
        return M5Tree(
            tree=tree,
            models=models[kept] if self.unsmoothed else _smooth_models(tree, models[kept]),
            errors=100 * rmse / (grower.target_std or np.nan),
            root_order=grower.root_order,
        )


def _find_varying_columns(data: Instances) -> Ints:
    values = data.features
    return np.flatnonzero((values != values[0]).any(0)).astype(np.int32)


def _smooth_models(tree: Tree, models: Floats) -> Floats:
    """Blend each node's model with those of its ancestors, from the bottom up."""
    smoothed, ancestors = models.copy(), np.arange(len(tree))
    while len(nodes := np.flatnonzero(ancestors)):
        row_counts, parents = tree.weight[ancestors[nodes], None], tree.parent[ancestors[nodes]]
        total = smoothed[nodes] * row_counts + _SMOOTHING_WEIGHT * models[parents]
        smoothed[nodes] = total / (row_counts + _SMOOTHING_WEIGHT)
        ancestors[nodes] = parents
    return smoothed


def build_encoded_header(encoding: FeatureEncoding) -> Header:
    """Return a header with the encoded columns, which the tests of a tree or rule refer to."""
    require_valid(
        len(encoding.names) == len(encoding.sources), "an encoding must have a name for each column"
    )
    return Header("", tuple(map(Attribute, encoding.names)), None)


def format_linear_model(target: str, names: Sequence[str], model: Floats, decimals: int) -> str:
    """Return the equation of ``model``, which has a coefficient for each name and an intercept."""

    def format_signed(value: float) -> str:
        return f"{'-' if value < 0 else '+'} {format_fixed(abs(value), decimals)}"

    lines = [f"{target} = "]
    for index, column in enumerate(np.flatnonzero(model[:-1]).tolist()):
        coefficient = (
            format_signed(model[column]) if index else format_fixed(model[column], decimals)
        )
        lines.append(f"{coefficient} * {names[column]} ")
    return "\n\t".join([*lines, format_signed(model[-1])])


def format_leaf_statistics(row_count: float, error: float, decimals: int) -> str:
    """Return a leaf's row count and percentage error, such as ``28/4.7%``."""
    error_text = "" if math.isnan(error) else f"/{format_fixed(error, decimals)}%"
    return f"{int(row_count)}{error_text}"
