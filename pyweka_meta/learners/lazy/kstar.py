"""KStar."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from pyweka_meta.core.capabilities import ANY_TARGET, Capabilities
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Choice, Flag, Integer
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, Ints, normalize_rows
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.kernels.kstar import AttributeBlender, shuffle_by_fractions, sum_similarities
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.parallel import make_blocks, map_parallel
from pyweka_meta.serialization.stored import require_valid, stored

MISSING_MODES = ("a", "d", "m", "n")
#: Entropic blending compares the class column with this many shuffled copies.
SHUFFLE_COUNT = 5
#: The number of attribute comparisons in one parallel task.
_TASK_SIZE = 2_000_000


@stored("KStarModel")
class KStarModel(Model):
    """The training rows, and how to blend them.

    Attributes
    ----------
    rows : Instances
    blend : int
        In percent.
    is_entropic : bool
    missing_mode : {"a", "d", "m", "n"}
    as_weka : bool
        Whether the exponent for missing query values compounds, similarities may underflow, and
        dates have probability 0.
    """

    rows: Instances
    blend: int
    is_entropic: bool
    missing_mode: str
    as_weka: bool

    @cached_property
    def _class_columns(self) -> Ints:
        """The true class column and its shuffled copies."""
        labels, random = self.rows.class_indices, JavaRandom(42)
        draws = [random.draw_doubles(len(labels) - 1) for _ in range(SHUFFLE_COUNT)]
        return np.array([labels, *(shuffle_by_fractions(labels, draw) for draw in draws)])

    def _make_blender(self, feature: int, column: Floats) -> AttributeBlender:
        is_known = ~np.isnan(column)
        known, weights = column[is_known], self.rows.weights[is_known]
        distinct, indices = np.unique(known, return_inverse=True)
        counts = np.bincount(indices, weights).astype(float)
        label_count = int(self.header.arity[feature])
        blender = AttributeBlender(known, weights, distinct, counts, label_count, self.blend / 100)
        if self.is_entropic:
            column_count, class_count = SHUFFLE_COUNT + 1, self.rows.class_count
            cell_count = column_count * class_count
            cells = (
                self._class_columns[:, is_known] + np.arange(0, cell_count, class_count)[:, None]
            )
            keys, pairs = np.unique((indices * cell_count + cells).ravel(), return_inverse=True)
            pair_values, pair_cells = np.array(np.divmod(keys, cell_count), np.int32)
            pair_weights = np.bincount(pairs, np.tile(weights, column_count)).astype(float)
            blender.set_class_pairs(
                pair_values, pair_cells, pair_weights, column_count, class_count
            )
        return blender

    def _compute_coefficients(self, columns: Floats, queries: Floats) -> Floats:
        """Return the kernel's coefficients, with shape (queries, features, 3)."""
        coefficients = np.zeros((*queries.shape, 3))

        def fill_feature(feature: int) -> None:
            if self.as_weka and self.header.features[feature].kind == "date":
                coefficients[:, feature, ::2] = -math.inf
                return
            is_known = ~np.isnan(queries[:, feature])
            distinct, indices = np.unique(queries[is_known, feature], return_inverse=True)
            blender = self._make_blender(feature, columns[feature])
            has_missing = bool(self.rows.table.has_missing[feature])
            values = blender.compute_coefficients(distinct, self.missing_mode, has_missing)
            coefficients[is_known, feature] = values[indices]

        map_parallel(fill_feature, range(len(columns)), len(queries) * len(self.rows) > 100_000)
        return coefficients

    def _compute_exponents(self, queries: Floats) -> Floats:
        """Return the power of the running product after each feature, which offsets skipped ones."""
        attribute_count, is_missing = len(self.header.attributes), np.isnan(queries)
        if self.as_weka:
            return np.divide(attribute_count, attribute_count - is_missing.cumsum(1))
        known_counts = (~is_missing).cumsum(1)
        is_last = known_counts == known_counts[:, -1:]
        return np.where(is_last, attribute_count / (known_counts + 1), 1.0)

    def compute_predictions(self, data: Instances) -> Floats:
        rows, queries = self.rows, data.features
        columns = np.ascontiguousarray(rows.features.T)
        coefficients = self._compute_coefficients(columns, queries)
        exponents = self._compute_exponents(queries)
        max_distances = np.where(self.header.arity > 0, 1.0, math.inf)
        if rows.class_count:
            labels, targets = rows.class_indices, np.ones(len(rows))
        else:
            labels, targets = np.zeros(len(rows), np.int32), rows.y
        sums = np.zeros((len(data), (rows.class_count or 1) + 1))

        def sum_block(block: slice) -> None:
            sum_similarities(
                columns,
                max_distances,
                rows.weights,
                labels,
                targets,
                queries[block],
                coefficients[block],
                exponents[block],
                0.0 if self.as_weka else math.inf,
                sums[block],
            )

        map_parallel(sum_block, make_blocks(len(data), 1 + _TASK_SIZE // (columns.size + 1)))
        sums, totals = sums[:, :-1], sums[:, -1:]
        if rows.class_count:
            return normalize_rows(np.where(totals > 0, sums, 1.0))
        default = 0.0 if self.as_weka else np.average(rows.y, weights=rows.weights)
        return np.divide(sums, totals, out=np.full_like(sums, default), where=totals > 0)

    def format_text(self) -> str:
        options = f"-B {self.blend} {'-E ' if self.is_entropic else ''}-M {self.missing_mode} "
        return f"KStar instance-based classifier\n\nKStar options : {options}"

    def validate_fields(self) -> None:
        rows = self.rows
        require_valid(
            isinstance(rows, Instances) and rows.header == self.header,
            "rows must have the model's header",
        )
        require_valid(len(rows) and not np.isnan(rows.y).any(), "every row must have a class")
        require_valid(self.missing_mode in MISSING_MODES, "unknown missing_mode")
        require_valid(rows.class_count or not self.is_entropic, "-E needs a nominal class")


class _Percentage(Integer):
    """An integer that is clamped to the range from 0 to 100."""

    def validate_value(self, value: Any) -> int:
        return min(max(super().validate_value(value), 0), 100)


class _InitialLetter(Choice):
    """A choice that may be given as any word with its letter first."""

    def validate_value(self, value: Any) -> str:
        return super().validate_value(str(value)[:1])


@register_scheme("weka.classifiers.lazy.KStar")
class KStar(BaseEstimator):
    """Every row votes with its probability of transforming into the query (Cleary and Trigg, 1995).

    Examples
    --------
    >>> KStar().fit([[0], [1], [2], [9]], list("aabb")).predict([[8]]).tolist()
    ['b']
    """

    capabilities = Capabilities(targets=ANY_TARGET, weights=False)

    blend = _Percentage("-B", 20, "Percent of the rows that each attribute aims to treat as near.")
    entropic = Flag("-E", "Choose each attribute's blend by class entropy, instead of by -B.")
    missing_mode = _InitialLetter(
        "-M",
        "a",
        "A missing training value has the average probability (a), none (d), the least (m) or 1 (n).",
        MISSING_MODES,
    )

    def check_data(self, data: Instances) -> None:
        super().check_data(data)
        target = data.header.class_attribute
        if self.entropic and not target.is_nominal:
            raise InputError(f"KStar: -E needs a nominal class, but {target.name} is {target.kind}")

    def build_model(self, data: Instances) -> KStarModel:
        rows = data.drop_unlabeled()
        rows = (
            rows.with_weights(np.ones(len(rows))) if self.as_weka else rows.take(rows.weights > 0)
        )
        return KStarModel(
            header=data.header,
            rows=rows,
            blend=self.blend,
            is_entropic=self.entropic,
            missing_mode=self.missing_mode,
            as_weka=self.as_weka,
        )
